//! UDP that can be made worse on purpose, to try a game on a bad network.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use retick_netcode::transport::Udp;
use retick_netcode::{MAX_DATAGRAM_BYTES, Transport};

/// More are lost, as in a router's queue.
const MAX_HELD_DATAGRAMS: usize = 4096;

/// A UDP socket that loses and delays what it sends.
pub struct Link {
    socket: Udp,
    loss_percent: u8,
    delay: Duration,
    sent: u64,
    held: VecDeque<Held>,
}

struct Held {
    due: Instant,
    to: SocketAddr,
    len: usize,
    bytes: [u8; MAX_DATAGRAM_BYTES],
}

impl Link {
    /// With no loss and no delay, it is just the socket.
    pub fn new(socket: Udp, loss_percent: u8, delay: Duration) -> Self {
        Self { socket, loss_percent, delay, sent: 0, held: VecDeque::new() }
    }

    fn release(&mut self) -> io::Result<()> {
        while let Some(held) = self.held.pop_front_if(|held| held.due <= Instant::now()) {
            self.socket.send(&held.to, &held.bytes[..held.len])?;
        }
        Ok(())
    }
}

impl Transport for Link {
    type Address = SocketAddr;

    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) -> io::Result<()> {
        self.sent += 1;
        if retick::mix(1, self.sent) % 100 < u64::from(self.loss_percent) {
            return Ok(());
        }
        if self.delay.is_zero() || datagram.len() > MAX_DATAGRAM_BYTES {
            return self.socket.send(to, datagram);
        }
        if self.held.len() < MAX_HELD_DATAGRAMS {
            let mut bytes = [0; MAX_DATAGRAM_BYTES];
            bytes[..datagram.len()].copy_from_slice(datagram);
            self.held.push_back(Held {
                due: Instant::now() + self.delay,
                to: *to,
                len: datagram.len(),
                bytes,
            });
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, SocketAddr)>> {
        self.release()?;
        self.socket.receive(buffer)
    }

    fn is_exposed(&self, address: &SocketAddr) -> bool {
        self.socket.is_exposed(address)
    }

    fn listens_beyond_loopback(&self) -> bool {
        self.socket.listens_beyond_loopback()
    }

    fn write_address(&self, address: &SocketAddr, out: &mut Vec<u8>) {
        self.socket.write_address(address, out);
    }

    fn read_address(&self, bytes: &[u8], via: &SocketAddr) -> Option<SocketAddr> {
        self.socket.read_address(bytes, via)
    }
}

impl Drop for Link {
    /// What is on its way still arrives once its sender has gone.
    fn drop(&mut self) {
        for held in &self.held {
            _ = self.socket.send(&held.to, &held.bytes[..held.len]);
        }
    }
}
