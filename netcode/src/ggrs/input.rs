//! What ggrs carries for each player and tick: an input with commands packed beside it.

use core::marker::PhantomData;

use retick::{Game, Order, State};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::transport::Address;

/// The commands of one player that can ride one input. Any more ride the next.
pub const COMMANDS_PER_TICK: usize = 4;

/// The [`ggrs::Config`] of a game `G` whose sockets have addresses of type `A`.
pub struct Config<G, A = std::net::SocketAddr>(PhantomData<fn() -> (G, A)>);

impl<G: Game, A: Address> ggrs::Config for Config<G, A> {
    type Input = Packed<G>;
    type InputPredictor = Packed<G>;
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

/// An input and its commands. Every one has the same length, as ggrs requires; unused room is zeros,
/// which ggrs compresses away.
pub struct Packed<G: Game> {
    pub(super) input: G::Input,
    pub(super) orders: Orders<G>,
}

impl<G: Game> Packed<G> {
    pub(super) fn bare(input: G::Input) -> Self {
        Self { input, orders: [None; _] }
    }
}

/// An input is guessed to be held, and a command is never guessed.
impl<G: Game> ggrs::InputPredictor<Self> for Packed<G> {
    fn predict(previous: Self) -> Self {
        Self::bare(previous.input)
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
        Self::bare(G::Input::default())
    }
}

impl<G: Game> PartialEq for Packed<G> {
    fn eq(&self, other: &Self) -> bool {
        self.input.same(&other.input) && self.orders.same(&other.orders)
    }
}

impl<G: Game> Serialize for Packed<G> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        (self.input, self.orders).append_to(&mut bytes);
        bytes.serialize(serializer)
    }
}

impl<'de, G: Game> Deserialize<'de> for Packed<G> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Vec::<u8>::deserialize(deserializer)?;
        if bytes.len() != <(G::Input, Orders<G>)>::SIZE {
            return Err(Error::invalid_length(bytes.len(), &"this game's input and commands"));
        }
        let (input, orders) = State::decode(&bytes).map_err(Error::custom)?;
        Ok(Self { input, orders })
    }
}
