//! Retick's side of the session rows, with every setting at its default.

use std::hint::black_box;
use std::io;
use std::time::Duration;

use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::{Event, Session, Transport};

use super::SCRIPT_TICKS;
use super::link::{Address, Mailbag, Node};

/// A node's end of the link.
#[derive(Default)]
pub struct Socket {
    /// What has arrived.
    pub inbox: Mailbag,
    /// What has been sent.
    pub outbox: Mailbag,
}

impl Socket {
    /// See [`Node::deliver`].
    pub fn deliver(&mut self, from: Address, datagram: &[u8]) {
        self.inbox.put(from, |bytes| bytes.extend_from_slice(datagram));
    }

    /// See [`Node::collect`].
    pub fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8])) {
        while let Some((to, datagram)) = self.outbox.take() {
            carry(to, datagram);
        }
    }
}

impl Transport for Socket {
    type Address = Address;

    #[inline]
    fn send(&mut self, to: &Address, datagram: &[u8]) -> io::Result<()> {
        self.outbox.put(*to, |bytes| bytes.extend_from_slice(datagram));
        Ok(())
    }

    #[inline]
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, Address)>> {
        Ok(self.inbox.take().map(|(from, datagram)| {
            buffer[..datagram.len()].copy_from_slice(datagram);
            (datagram.len(), from)
        }))
    }
}

/// The time at which a frame begins.
#[inline]
pub fn time_of(frame: u32) -> Duration {
    Duration::from_nanos(u64::from(frame) * 1_000_000_000 / 60)
}

/// A peer in a match of `minimal`.
pub struct RetickPeer {
    session: Session<Minimal, Address>,
    socket: Socket,
    script: Vec<Pad>,
}

impl RetickPeer {
    /// The peer that plays `script`, by tick, on `seat`.
    pub fn new(seat: u8, players: u8, script: Vec<Pad>) -> Self {
        let builder = Session::peer(Minimal, Rules::default()).window_ticks(8).local(seat);
        let others = (0..players).filter(|&other| other != seat);
        let session = others.fold(builder, |builder, other| builder.remote(other, other)).start();
        Self { session: session.expect("every seat is listed"), socket: Socket::default(), script }
    }
}

impl Node for RetickPeer {
    fn frame(&mut self, frame: u32) {
        let script = &self.script;
        self.session
            .update(time_of(frame), &mut self.socket, |request| {
                script[request.tick.0 as usize % SCRIPT_TICKS]
            })
            .expect("the game and the link are sound");
        for event in self.session.take_events() {
            assert!(!matches!(black_box(&event), Event::Desync(_) | Event::Ended(_)), "{event:?}");
        }
    }

    fn ticks(&self) -> u32 {
        self.session.predicted().tick().0
    }

    fn deliver(&mut self, from: Address, datagram: &[u8]) {
        self.socket.deliver(from, datagram);
    }

    fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8])) {
        self.socket.collect(carry);
    }
}
