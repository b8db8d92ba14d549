//! Sessions joined by hand, so that every datagram passes through the fuzzer on its way.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use retick::mix;
use retick_netcode::{Session, SessionBuilder, Transport};

use super::game::{Race, bot};

pub type Builder = SessionBuilder<Race, u16>;

#[derive(Clone)]
pub struct Datagram {
    pub from: u16,
    pub to: u16,
    pub bytes: Vec<u8>,
}

struct Port {
    address: u16,
    inbox: VecDeque<Datagram>,
    sent: Vec<Datagram>,
    seed: u64,
}

impl Transport for Port {
    type Address = u16;

    fn send(&mut self, &to: &u16, bytes: &[u8]) -> io::Result<()> {
        assert!(bytes.len() <= retick_netcode::MAX_DATAGRAM_BYTES);
        self.sent.push(Datagram { from: self.address, to, bytes: bytes.to_vec() });
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, u16)>> {
        Ok(self.inbox.pop_front().map(|Datagram { from, bytes, .. }| {
            let len = bytes.len().min(buffer.len());
            buffer[..len].copy_from_slice(&bytes[..len]);
            (len, from)
        }))
    }

    fn entropy(&mut self) -> [u8; 32] {
        std::array::from_fn(|at| mix(self.seed, at as u64) as u8)
    }
}

/// A node's address is its place.
#[derive(Default)]
pub struct Stage {
    nodes: Vec<(Session<Race, u16>, Port)>,
    pub now: Duration,
    starts: u64,
}

impl Stage {
    /// Starts a process at the next address, or in place of an earlier one.
    pub fn start(&mut self, address: u16, builder: Builder) {
        self.starts += 1;
        let port = Port { address, inbox: VecDeque::new(), sent: Vec::new(), seed: self.starts };
        let node = (builder.start().unwrap(), port);
        match self.nodes.get_mut(usize::from(address)) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
    }

    pub fn session(&mut self, address: u16) -> &mut Session<Race, u16> {
        &mut self.nodes[usize::from(address)].0
    }

    pub fn deliver(&mut self, datagram: Datagram) {
        if let Some((_, port)) = self.nodes.get_mut(usize::from(datagram.to)) {
            port.inbox.push_back(datagram);
        }
    }

    /// Updates every node once, and returns what they sent.
    pub fn step(&mut self) -> Vec<Datagram> {
        self.now += Duration::from_micros(16_667);
        let mut sent = Vec::new();
        for (session, port) in &mut self.nodes {
            session.update(self.now, port, bot).unwrap();
            session.take_events().for_each(drop);
            sent.append(&mut port.sent);
        }
        sent
    }

    pub fn step_undisturbed(&mut self) {
        self.step().into_iter().for_each(|datagram| self.deliver(datagram));
    }
}
