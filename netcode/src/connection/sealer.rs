//! The sending half of a link: it numbers datagrams, seals them and holds them for the transport.

use retick::State;

use super::outbox::Outbox;
use super::seal::Seal;
use crate::protocol::bits::BitWriter;
use crate::protocol::datagram::{
    DatagramBody, DatagramKind, FRAGMENT_BYTES, Fragment, HEADER_BYTES,
};
use crate::protocol::handshake::{Cookie, Handshake, Probe};
use crate::transport::MAX_DATAGRAM_BYTES;

pub(super) struct Sealer {
    seal: Seal,
    /// The one source of numbers, and so of nonces.
    last_number: u64,
    outbox: Outbox<()>,
    /// Holds a packet while it is cut into fragments.
    spill: Vec<u8>,
    bytes_sent: u64,
}

impl Sealer {
    pub fn new(seal: Seal) -> Self {
        Self { seal, last_number: 0, outbox: Outbox::new(), spill: Vec::new(), bytes_sent: 0 }
    }

    #[inline]
    pub fn seal(&self) -> &Seal {
        &self.seal
    }

    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    /// Returns the length of the datagram.
    pub fn send(&mut self, body: DatagramBody) -> usize {
        let (out, _) = self.outbox.draft();
        out.extend_from_slice(&[0; HEADER_BYTES]);
        body.encode(out);
        self.commit(body.kind())
    }

    /// Sends the packet that `write` makes, in fragments if need be, and returns its length. One
    /// that needs more fragments than can be counted is not sent.
    #[inline]
    pub fn send_packet(&mut self, write: impl FnOnce(BitWriter)) -> usize {
        let (out, start) = self.outbox.draft();
        out.extend_from_slice(&[0; HEADER_BYTES]);
        write(BitWriter::new(out));
        let len = out.len() - start - HEADER_BYTES;
        if HEADER_BYTES + len + Seal::OVERHEAD_BYTES <= MAX_DATAGRAM_BYTES {
            self.commit(DatagramKind::Packet);
        } else {
            self.fragment_draft();
        }
        len
    }

    #[cold]
    fn fragment_draft(&mut self) {
        let ((out, start), mut packet) = (self.outbox.draft(), core::mem::take(&mut self.spill));
        out[start + HEADER_BYTES..].clone_into(&mut packet);
        out.truncate(start);
        let count = u8::try_from(packet.len().div_ceil(FRAGMENT_BYTES)).unwrap_or(0);
        for (bytes, index) in packet.chunks(FRAGMENT_BYTES).zip(0..count) {
            self.send(DatagramBody::Fragment(Fragment { index, count, bytes }));
        }
        self.spill = packet;
    }

    #[inline(always)]
    fn commit(&mut self, kind: DatagramKind) -> usize {
        self.last_number += 1;
        let (out, start) = self.outbox.draft();
        out[start..start + HEADER_BYTES].copy_from_slice(&kind.header(self.last_number));
        self.seal.seal(self.last_number, out, start, HEADER_BYTES);
        let len = self.outbox.commit(());
        self.bytes_sent += len as u64;
        len
    }

    pub fn send_probe(&mut self, name: u64, cookie: Cookie, is_deaf: bool) {
        self.last_number += 1;
        let probe = Probe { number: self.last_number, cookie, is_deaf };
        self.spill.clear();
        probe.append_to(&mut self.spill);
        self.seal.seal(probe.number, &mut self.spill, 0, Probe::SIZE);
        Handshake::Probe(probe, &self.spill).encode(name, self.outbox.draft().0);
        self.bytes_sent += self.outbox.commit(()) as u64;
    }

    #[inline]
    pub fn drain(&mut self, mut send: impl FnMut(&[u8])) {
        self.outbox.drain(|(), datagram| send(datagram));
    }

    /// Frees the buffers, which must be empty or never be wanted.
    pub fn shrink(&mut self) {
        (self.outbox, self.spill) = (Outbox::new(), Vec::new());
    }
}
