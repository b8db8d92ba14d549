//! Where a match is played: offline, on a simulated network, over UDP or from a file. None of it
//! needs a window.

mod offline;
mod online;
mod playback;
mod simulated;
#[cfg(test)]
mod tests;

use std::time::Duration;

use retick_netcode::SessionError;
use retick_netcode::transport::Address;

use crate::node::{Hands, Node};
use crate::playable::Playable;

pub use offline::Offline;
pub use online::{Online, sleep};
pub use playback::{Playback, game_of};
pub use simulated::Simulated;

pub trait Venue: 'static {
    type Game: Playable;
    type Address: Address;

    /// The node that is shown.
    fn node(&self) -> &Node<Self::Game, Self::Address>;
    fn node_mut(&mut self) -> &mut Node<Self::Game, Self::Address>;
    /// Lets `elapsed` pass.
    fn update(&mut self, elapsed: Duration, hands: Hands<Self::Game>) -> Result<(), SessionError>;
    /// A few words for the overlay's heading.
    fn title(&self) -> &str;
}
