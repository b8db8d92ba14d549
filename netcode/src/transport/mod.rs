//! Datagrams in and out. Sessions do no IO of their own: a transport is handed to each update.

mod memory;
// No socket can be opened there, so a program that tries does not compile.
#[cfg(not(target_family = "wasm"))]
mod udp;

use core::fmt::Debug;
use core::hash::Hash;
use std::io;

pub use memory::{MemoryNetwork, MemorySocket};
#[cfg(not(target_family = "wasm"))]
pub use udp::Udp;

/// No datagram is longer, so that none is split on its way, even inside a WebRTC data channel.
pub const MAX_DATAGRAM_BYTES: usize = 1152;

/// What a session needs of an address. Every type with these traits is one.
pub trait Address: Clone + Eq + Hash + Debug + Send + Sync + 'static {}

impl<A: Clone + Eq + Hash + Debug + Send + Sync + 'static> Address for A {}

/// Carries datagrams. It may lose, repeat, reorder and damage them.
pub trait Transport {
    /// Where a datagram goes to or comes from.
    type Address: Address;

    /// Sends one datagram without blocking. One that cannot be delivered is lost, not an error.
    fn send(&mut self, to: &Self::Address, datagram: &[u8]) -> io::Result<()>;

    /// Moves one waiting datagram into `buffer`, without blocking, and returns its length and
    /// sender.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, Self::Address)>>;

    /// Whether strangers could read or forge what travels to and from `address`. A session with no
    /// secret and no token refuses such an address unless the game allows it. The default suits a
    /// transport that stays in the process or secures its own links; one that wraps another must
    /// pass the question on.
    fn is_exposed(&self, _address: &Self::Address) -> bool {
        false
    }

    /// Whether another machine could reach this end with no leave from the game. The same holds for
    /// it as for [`is_exposed`](Self::is_exposed).
    fn listens_beyond_loopback(&self) -> bool {
        false
    }

    /// Appends `address` to `out`, in at most
    /// [`MAX_ADDRESS_BYTES`](crate::limits::MAX_ADDRESS_BYTES), so that another node can dial it.
    /// Host migration needs this, and so do peers that join by [invitation](crate::Invitation). The
    /// default writes nothing.
    fn write_address(&self, _address: &Self::Address, _out: &mut Vec<u8>) {}

    /// Reads what [`write_address`](Self::write_address) wrote on the node at `via`. The bytes can
    /// be anything.
    fn read_address(&self, _bytes: &[u8], _via: &Self::Address) -> Option<Self::Address> {
        None
    }

    /// Bytes from a cryptographic generator. A session draws them once, and all its keys, cookies
    /// and nonces come from them, so **they must never repeat**. The default asks the operating
    /// system; override it in a simulation.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    fn entropy(&mut self) -> [u8; 32] {
        system_entropy()
    }

    /// Bytes from a cryptographic generator, such as `crypto.getRandomValues`. **They must never
    /// repeat.** This target has no operating system, and so no default.
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    fn entropy(&mut self) -> [u8; 32];
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) fn system_entropy() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// The transport of an offline session.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoNetwork;

impl Transport for NoNetwork {
    type Address = ();

    fn send(&mut self, (): &(), _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn receive(&mut self, _: &mut [u8]) -> io::Result<Option<(usize, ())>> {
        Ok(None)
    }

    fn entropy(&mut self) -> [u8; 32] {
        [0; 32]
    }
}
