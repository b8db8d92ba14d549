//! All that decides one tick.

use core::fmt;

use crate::State;
use crate::game::{Game, SeatInput};
use crate::state::PlayerData;
use crate::state::ids::{Player, Players, PredictionKey};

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
    /// Whether that restart also ends a match that is not finished.
    pub abandons: bool,
    /// What players bring from this tick on.
    pub player_data: Vec<(Player, PlayerData)>,
}

impl<G: Game> Record<G> {
    /// A record with nobody present.
    pub fn new(seats: u16) -> Self {
        Self {
            players: Players::NONE,
            inputs: vec![SeatInput::default(); seats.into()],
            commands: Vec::new(),
            restart: None,
            abandons: false,
            player_data: Vec::new(),
        }
    }

    /// Takes out all that holds for one tick only, which leaves the roster and the inputs.
    #[inline]
    pub fn clear_one_shots(&mut self) {
        self.commands.clear();
        self.player_data.clear();
        (self.restart, self.abandons) = (None, false);
    }

    /// Whether both are equal but for their view lags.
    #[doc(hidden)]
    #[inline]
    pub fn same_but_for_view_lags(&self, other: &Self) -> bool {
        self.players == other.players
            && self.inputs.len() == other.inputs.len()
            && self
                .inputs
                .iter()
                .zip(&other.inputs)
                .all(|(ours, theirs)| ours.input.same(&theirs.input))
            && same(&self.commands, &other.commands)
            && self.restart.same(&other.restart)
            && self.abandons == other.abandons
            && same(&self.player_data, &other.player_data)
    }
}

impl<G: Game> Clone for Record<G> {
    fn clone(&self) -> Self {
        Self {
            players: self.players,
            inputs: self.inputs.clone(),
            commands: self.commands.clone(),
            restart: self.restart,
            abandons: self.abandons,
            player_data: self.player_data.clone(),
        }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        (self.players, self.restart, self.abandons) =
            (source.players, source.restart, source.abandons);
        // Both are empty on nearly every tick.
        if !(self.player_data.is_empty() && source.player_data.is_empty()) {
            self.player_data.clone_from(&source.player_data);
        }
        self.inputs.clone_from(&source.inputs);
        self.commands.clone_from(&source.commands);
    }
}

impl<G: Game> PartialEq for Record<G> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.same_but_for_view_lags(other)
            && self
                .inputs
                .iter()
                .zip(&other.inputs)
                .all(|(ours, theirs)| ours.view_lag == theirs.view_lag)
    }
}

#[inline]
fn same<T: State>(left: &[T], right: &[T]) -> bool {
    #[inline(never)]
    fn all_same<T: State>(left: &[T], right: &[T]) -> bool {
        left.iter().zip(right).all(|(left, right)| left.same(right))
    }
    // Both are empty on nearly every tick.
    left.len() == right.len() && (left.is_empty() || all_same(left, right))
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
            .field("abandons", &self.abandons)
            .field("player_data", &self.player_data)
            .finish()
    }
}
