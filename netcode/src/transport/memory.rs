//! A perfect network inside one process.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::Transport;

/// As in a real socket, datagrams that nobody reads are dropped past a bound.
const MAX_QUEUED_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
struct SocketQueue {
    /// The sender and length of each datagram in `bytes`.
    datagrams: VecDeque<(u16, usize)>,
    bytes: VecDeque<u8>,
}

/// Delivers at once and in order, between sockets whose addresses are numbers. For a network that
/// loses and delays, see `retick-harness`.
#[derive(Clone, Debug, Default)]
pub struct MemoryNetwork(Arc<Mutex<BTreeMap<u16, SocketQueue>>>);

/// One end of a [`MemoryNetwork`].
#[derive(Debug)]
pub struct MemorySocket {
    network: MemoryNetwork,
    address: u16,
}

impl MemoryNetwork {
    /// A socket at `address`. Whatever was waiting there is dropped.
    pub fn socket(&self, address: u16) -> MemorySocket {
        self.with_inboxes(|inboxes| inboxes.insert(address, SocketQueue::default()));
        MemorySocket { network: self.clone(), address }
    }

    fn with_inboxes<R>(&self, work: impl FnOnce(&mut BTreeMap<u16, SocketQueue>) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Transport for MemorySocket {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) -> io::Result<()> {
        self.network.with_inboxes(|inboxes| {
            if let Some(inbox) =
                inboxes.get_mut(to).filter(|inbox| inbox.bytes.len() < MAX_QUEUED_BYTES)
            {
                inbox.datagrams.push_back((self.address, datagram.len()));
                inbox.bytes.extend(datagram);
            }
        });
        Ok(())
    }

    fn write_address(&self, address: &u16, out: &mut Vec<u8>) {
        out.extend(address.to_le_bytes());
    }

    fn read_address(&self, bytes: &[u8], _: &u16) -> Option<u16> {
        bytes.try_into().ok().map(u16::from_le_bytes)
    }

    /// Nothing leaves the process, so it is enough that no two sessions draw the same.
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    fn entropy(&mut self) -> [u8; 32] {
        use core::sync::atomic::{AtomicU64, Ordering};
        static DRAWN: AtomicU64 = AtomicU64::new(0);
        let count = DRAWN.fetch_add(1, Ordering::Relaxed).to_le_bytes();
        core::array::from_fn(|at| count[at % 8])
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, u16)>> {
        Ok(self.network.with_inboxes(|inboxes| {
            let inbox = inboxes.get_mut(&self.address)?;
            let (from, len) = inbox.datagrams.pop_front()?;
            buffer.iter_mut().zip(inbox.bytes.drain(..len)).for_each(|(slot, byte)| *slot = byte);
            Some((len.min(buffer.len()), from))
        }))
    }
}
