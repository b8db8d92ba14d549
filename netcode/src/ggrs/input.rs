//! What ggrs carries for each player and tick: an input, with commands, kicks and a hash packed
//! beside it.

use core::marker::PhantomData;

use retick::{Game, Order, Players, State};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::checks::Checkpoint;
use crate::transport::Address;

/// The commands of one player that can ride one input. Any more ride the next.
pub const COMMANDS_PER_TICK: usize = 4;

/// The [`ggrs::Config`] of a game `G` whose sockets have addresses of type `A`.
pub struct Config<G, A = std::net::SocketAddr>(PhantomData<fn() -> (G, A)>);

impl<G: Game, A: Address> ggrs::Config for Config<G, A> {
    type Input = Packed<G>;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// The adapter keeps the worlds itself, so that saving one copies only what changed.
    type State = ();
    type Address = A;
}

impl<G, A> core::fmt::Debug for Config<G, A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Config")
    }
}

type Orders<G> = [Option<Order<<G as Game>::Command>>; COMMANDS_PER_TICK];

type WithoutOrders<G> = (<G as Game>::Input, (Players, Option<Checkpoint>));

/// An input and what rides on it. Every one has the same length, as ggrs requires.
///
/// ggrs sends only what changed since the input before. So each part stays until it is replaced,
/// which costs half of what clearing it would, and the world ignores an order that it has run.
pub struct Packed<G: Game> {
    pub(super) input: G::Input,
    pub(super) kicks: Players,
    pub(super) checkpoint: Option<Checkpoint>,
    /// An order's place is its number, modulo their count.
    pub(super) orders: Orders<G>,
}

impl<G: Game> Packed<G> {
    pub(super) fn without_orders(&self) -> WithoutOrders<G> {
        (self.input, (self.kicks, self.checkpoint))
    }
}

impl<G: Game> Clone for Packed<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G: Game> Copy for Packed<G> {}

impl<G: Game> Default for Packed<G> {
    fn default() -> Self {
        Self {
            input: G::Input::default(),
            kicks: Players::NONE,
            checkpoint: None,
            orders: [None; _],
        }
    }
}

impl<G: Game> PartialEq for Packed<G> {
    fn eq(&self, other: &Self) -> bool {
        self.without_orders().same(&other.without_orders()) && self.orders.same(&other.orders)
    }
}

impl<G: Game> Serialize for Packed<G> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        (self.without_orders(), self.orders).append_to(&mut bytes);
        bytes.serialize(serializer)
    }
}

impl<'de, G: Game> Deserialize<'de> for Packed<G> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Vec::<u8>::deserialize(deserializer)?;
        if bytes.len() != <(WithoutOrders<G>, Orders<G>)>::SIZE {
            return Err(Error::invalid_length(bytes.len(), &"this game's input and commands"));
        }
        let ((input, (kicks, checkpoint)), orders) =
            State::decode(&bytes).map_err(Error::custom)?;
        Ok(Self { input, kicks, checkpoint, orders })
    }
}
