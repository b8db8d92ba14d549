//! A point on the path between two nodes, from which a test sees and changes what they send.

use crate::fixture::{Match, collect, send};
use crate::targets::forger::{Forger, PROBE, is_handshake};

/// Each end knows the other by this address.
pub const TAP: u16 = 200;

pub struct Tap {
    pub near: u16,
    pub far: u16,
    /// All that has passed, and whether `near` sent it.
    pub seen: Vec<(bool, Vec<u8>)>,
    /// It speaks for `near`.
    pub forger: Forger,
}

impl Tap {
    pub fn between(near: u16, far: u16) -> Self {
        Self { near, far, seen: Vec::new(), forger: Forger::default() }
    }

    /// Runs a frame. In place of each datagram, it sends on those that `pass` gives.
    pub fn step_with(
        &mut self,
        rig: &mut Match,
        mut pass: impl FnMut(&mut Forger, bool, &[u8]) -> Vec<Vec<u8>>,
    ) {
        rig.step();
        for (from, datagram) in collect(rig, TAP) {
            let is_near = from == self.near;
            for passed in pass(&mut self.forger, is_near, &datagram) {
                send(rig, TAP, if is_near { self.far } else { self.near }, &passed);
            }
            self.seen.push((is_near, datagram));
        }
    }

    pub fn step(&mut self, rig: &mut Match) {
        self.step_with(rig, |_, _, datagram| vec![datagram.to_vec()]);
    }

    pub fn run(&mut self, rig: &mut Match, frames: u32) {
        (0..frames).for_each(|_| self.step(rig));
    }

    /// Runs a frame of a link in the clear, in which `speak` stands in for each of `near`'s sealed
    /// datagrams.
    pub fn step_as_rogue(
        &mut self,
        rig: &mut Match,
        mut speak: impl FnMut(&mut Forger, &[u8]) -> Vec<Vec<u8>>,
    ) {
        self.step_with(rig, |forger, is_near, datagram| {
            forger.observe(datagram, is_near);
            match is_near {
                true if datagram[0] == PROBE => Vec::new(),
                true if !is_handshake(datagram) => speak(forger, datagram),
                _ => vec![datagram.to_vec()],
            }
        });
    }

    /// Lets the real node speak, under the forger's numbers.
    pub fn step_honestly(&mut self, rig: &mut Match) {
        self.step_as_rogue(rig, |forger, datagram| vec![forger.reseal(datagram, |_| {})]);
    }
}

/// The fields of a packet, lowest bit first.
#[derive(Default)]
pub struct Bits(Vec<bool>);

impl Bits {
    pub fn put(mut self, value: u32, width: u32) -> Self {
        self.0.extend((0..width).map(|bit| value >> bit & 1 == 1));
        self
    }

    pub fn flags(self, flags: &[u32]) -> Self {
        flags.iter().fold(self, |bits, &flag| bits.put(flag, 1))
    }

    pub fn number(self, value: u32) -> Self {
        let width = (value + 1).ilog2();
        self.put(0, width).put(1, 1).put(value + 1, width)
    }

    pub fn signed(self, value: i32) -> Self {
        self.number((value << 1 ^ value >> 31) as u32)
    }

    /// An order to plant a flag, without its seat.
    pub fn order(self, number: u32) -> Self {
        self.number(number).number(0).flags(&[1]).number(1).put(1, 8)
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0
            .chunks(8)
            .map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit)))
            .collect()
    }
}
