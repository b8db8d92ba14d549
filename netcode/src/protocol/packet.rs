//! What every packet opens with. One packet goes over each link on each tick, and none is resent.

use super::Reject;
use super::bits::{BitReader, BitWriter};
use super::datagram::FRAGMENT_BYTES;

/// The longest packet that can be sent at all.
pub(crate) const MAX_PACKET_BYTES: usize = u8::MAX as usize * FRAGMENT_BYTES;
/// Inputs and records that do not fit in this wait for a later packet.
pub(crate) const PACKET_BUDGET_BYTES: usize = 3 * FRAGMENT_BYTES;
/// Stamps are milliseconds, and wrap at about 16 s.
pub(crate) const STAMP_BITS: u32 = 14;

/// What a packet is, by who sends it to whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PacketKind {
    /// From a peer to a peer.
    Member,
    /// From a host to a client, a spectator or a peer that is joining.
    Frame,
    /// The other way.
    Follow,
}

/// What the two ends measure their link with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamps {
    pub sent_ms: u32,
    /// The receiver's latest stamp plus the time for which it was held, which leaves only the trip.
    pub echo_ms: Option<u32>,
    /// Of the receiver's datagrams.
    pub loss_percent: u8,
}

impl Stamps {
    #[cold]
    fn encode(self, bits: &mut BitWriter) {
        bits.bits(self.sent_ms, STAMP_BITS);
        bits.optional(self.echo_ms, |bits, echo_ms| bits.bits(echo_ms, STAMP_BITS));
        bits.number(self.loss_percent.into());
    }

    #[cold]
    fn decode(bits: &mut BitReader) -> Result<Self, Reject> {
        Ok(Self {
            sent_ms: bits.bits(STAMP_BITS)?,
            echo_ms: bits.optional(|bits| bits.bits(STAMP_BITS))?,
            loss_percent: bits.count(100)? as u8,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PacketOpening {
    /// A packet with stamps also has the slow-changing fields of its kind.
    pub stamps: Option<Stamps>,
    pub kind: PacketKind,
}

impl PacketOpening {
    #[inline(always)]
    pub fn encode(self, bits: &mut BitWriter) {
        bits.flag(self.stamps.is_some());
        if let Some(stamps) = self.stamps {
            bits.aside(|bits| stamps.encode(bits));
        }
        if !bits.flag(self.kind == PacketKind::Member) {
            bits.flag(self.kind == PacketKind::Frame);
        }
    }

    #[inline(always)]
    pub fn decode(bits: &mut BitReader) -> Result<Self, Reject> {
        let stamps = bits.optional(|bits| bits.aside(Stamps::decode))?;
        let kind = match bits.flag()? {
            true => PacketKind::Member,
            false if bits.flag()? => PacketKind::Frame,
            false => PacketKind::Follow,
        };
        Ok(Self { stamps, kind })
    }
}

/// A packet that can be sent.
pub(crate) trait Encode {
    const KIND: PacketKind;

    /// Writes all that follows the opening, and finishes the writer.
    fn encode(&self, bits: BitWriter);
}
