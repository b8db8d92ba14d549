//! The network that both libraries are measured on: in memory, with a fixed delay and seeded loss.
//!
//! Datagrams move only between frames, so a timed frame does no more than read one [`Mailbag`] and
//! fill another.

use std::collections::VecDeque;

use retick::mix;

/// A node's place in its match.
pub type Address = u8;

/// Datagrams, each with the address of its other end.
pub struct Mailbag {
    bytes: Vec<u8>,
    ends: Vec<(Address, usize)>,
    taken: usize,
}

impl Default for Mailbag {
    /// With room for a frame's worth, so that filling it allocates nothing.
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(1 << 14), ends: Vec::with_capacity(256), taken: 0 }
    }
}

impl Mailbag {
    /// Adds the datagram that `write` appends.
    #[inline]
    pub fn put(&mut self, address: Address, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push((address, self.bytes.len()));
    }

    /// The oldest datagram.
    #[inline]
    pub fn take(&mut self) -> Option<(Address, &[u8])> {
        let Some(&(address, end)) = self.ends.get(self.taken) else {
            self.bytes.clear();
            self.ends.clear();
            self.taken = 0;
            return None;
        };
        let start = self.taken.checked_sub(1).map_or(0, |last| self.ends[last].1);
        self.taken += 1;
        Some((address, &self.bytes[start..end]))
    }
}

/// One player's library, as the link and the loop see it.
pub trait Node {
    /// Does all that a game asks of its library in the `frame`th sixtieth of a second.
    fn frame(&mut self, frame: u32);
    /// The ticks that it has run, predicted ones included.
    fn ticks(&self) -> u32;
    /// Hands it a datagram for its next frame.
    fn deliver(&mut self, from: Address, datagram: &[u8]);
    /// Hands `carry` each datagram that it has sent.
    fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8]));
}

struct Flight {
    lands_at_frame: u32,
    from: Address,
    to: Address,
    datagram: Vec<u8>,
}

/// Joins the nodes of one match.
#[derive(Default)]
pub struct Link {
    /// Each way.
    pub delay_frames: u32,
    /// The share of datagrams that never arrive.
    pub loss_percent: u64,
    /// Picks which.
    pub seed: u64,
    /// Payloads only, lost ones included.
    pub bytes_sent: u64,
    /// Lost ones included.
    pub packets_sent: u64,
    flights: VecDeque<Flight>,
}

impl Link {
    /// A link that loses nothing yet.
    pub fn new(round_trip_ms: u32, seed: u64) -> Self {
        Self { delay_frames: round_trip_ms * 60 / 2000, seed, ..Self::default() }
    }

    /// Takes what was sent on `frame`, and delivers what is due on the next.
    pub fn carry<N: Node>(&mut self, frame: u32, nodes: &mut [N]) {
        for (from, node) in (0..).zip(&mut *nodes) {
            node.collect(&mut |to, datagram| {
                self.bytes_sent += datagram.len() as u64;
                self.packets_sent += 1;
                if mix(self.seed, self.packets_sent) % 100 >= self.loss_percent {
                    let (lands_at_frame, datagram) = (frame + self.delay_frames, datagram.to_vec());
                    self.flights.push_back(Flight { lands_at_frame, from, to, datagram });
                }
            });
        }
        while let Some(flight) =
            self.flights.pop_front_if(|flight| flight.lands_at_frame <= frame + 1)
        {
            nodes[usize::from(flight.to)].deliver(flight.from, &flight.datagram);
        }
    }
}
