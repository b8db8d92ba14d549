//! All that decides one tick.

use core::fmt;

use crate::State;
use crate::game::{Game, SeatInput};
use crate::state::ids::{Players, PredictionKey};

/// A command on its way into a tick.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order<C> {
    /// Its label.
    pub key: PredictionKey,
    /// The number of an earlier key of the same seat, with which it falls.
    pub after: Option<u32>,
    /// What to do, or `None` if it came too late and only expires.
    pub action: Option<C>,
}

/// All that decides one tick: who is present, their inputs and the commands.
pub struct Record<G: Game> {
    /// The roster. Those who were not in the last one join, and those who are missing leave.
    pub players: Players,
    /// One for each seat; the default for an empty one.
    pub inputs: Vec<SeatInput<G::Input>>,
    /// Run in this order.
    pub commands: Vec<Order<G::Command>>,
    /// If the match is finished, a new one starts on this tick with this config.
    pub restart: Option<G::Config>,
}

impl<G: Game> Record<G> {
    /// A record with nobody present.
    pub fn new(seats: u8) -> Self {
        Self {
            players: Players::NONE,
            inputs: vec![SeatInput::default(); seats.into()],
            commands: Vec::new(),
            restart: None,
        }
    }

    /// Whether both are equal but for their view lags.
    #[doc(hidden)]
    #[inline]
    pub fn same_but_for_view_lags(&self, other: &Self) -> bool {
        self.players == other.players
            && self.inputs.len() == other.inputs.len()
            && self.inputs.iter().zip(&other.inputs).all(|(ours, theirs)| ours.input.same(&theirs.input))
            && same(&self.commands, &other.commands)
            && self.restart.same(&other.restart)
    }
}

impl<G: Game> Clone for Record<G> {
    fn clone(&self) -> Self {
        Self {
            players: self.players,
            inputs: self.inputs.clone(),
            commands: self.commands.clone(),
            restart: self.restart,
        }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        (self.players, self.restart) = (source.players, source.restart);
        self.inputs.clone_from(&source.inputs);
        self.commands.clone_from(&source.commands);
    }
}

impl<G: Game> PartialEq for Record<G> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.same_but_for_view_lags(other)
            && self.inputs.iter().zip(&other.inputs).all(|(ours, theirs)| ours.view_lag == theirs.view_lag)
    }
}

#[inline]
fn same<T: State>(left: &[T], right: &[T]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.same(right))
}

impl<G: Game> fmt::Debug for Record<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn describe<T: State>(value: &T) -> String {
            let mut bytes = Vec::new();
            value.append_to(&mut bytes);
            T::LAYOUT.describe(&bytes)
        }
        f.debug_struct("Record")
            .field("players", &self.players)
            .field("inputs", &self.inputs.iter().map(describe).collect::<Vec<_>>())
            .field("commands", &self.commands.iter().map(describe).collect::<Vec<_>>())
            .field("restart", &describe(&self.restart))
            .finish()
    }
}
