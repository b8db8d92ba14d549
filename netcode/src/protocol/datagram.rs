//! What one datagram of a link holds, inside its seal.

use retick::engine::{Reader, put_varint};
use retick::{State, Tick};

use super::values::field;
use super::{Reject, require};

/// Two bits of kind, which are 0 only in a handshake, and the low bits of the datagram's number.
pub(crate) const HEADER_BYTES: usize = 2;
const NUMBER_BITS: u32 = 14;
const NUMBER_MASK: u16 = (1 << NUMBER_BITS) - 1;

/// The payload of every fragment but a packet's last.
pub(crate) const FRAGMENT_BYTES: usize = 1132;
/// The payload of every chunk but a message's last.
pub(crate) const CHUNK_BYTES: usize = 1112;
/// The most that the items of one bundle take, with their lengths.
pub(crate) const BUNDLE_BYTES: usize = 1112;

const CHUNK: u8 = 0;
const ACKNOWLEDGEMENT: u8 = 1;
const FAREWELL: u8 = 2;
const BUNDLE: u8 = 3;

#[derive(Clone, Copy)]
pub(crate) enum DatagramKind {
    Packet = 1,
    Fragment = 2,
    Control = 3,
}

impl DatagramKind {
    #[inline]
    pub fn header(self, number: u64) -> [u8; HEADER_BYTES] {
        ((self as u16) << NUMBER_BITS | number as u16 & NUMBER_MASK).to_be_bytes()
    }

    /// Whether a datagram says that it is of this kind.
    #[inline]
    pub fn is_of(self, datagram: &[u8]) -> bool {
        datagram
            .first_chunk()
            .is_some_and(|&it| u16::from_be_bytes(it) >> NUMBER_BITS == self as u16)
    }
}

/// The first number from `oldest` on that has the header's low bits.
#[inline]
pub(crate) fn number_of(header: [u8; HEADER_BYTES], oldest: u64) -> u64 {
    oldest + (u64::from(u16::from_be_bytes(header)).wrapping_sub(oldest) & u64::from(NUMBER_MASK))
}

/// Why one end closes a link.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Farewell {
    /// The sender is going, and the match may go on without it. It has verified this tick.
    Goodbye { verified: Tick },
    /// The receiver was removed on purpose.
    Kicked,
    /// The sender goes on without the receiver.
    Dropped { with_majority: bool },
    /// The sender has lost touch with the majority. Unlike a goodbye, this cedes nothing.
    NoMajority,
    /// The sender stops at a desync. This cedes nothing either.
    Desync,
    /// The receiver needs the world, which is too large to be sent.
    WorldTooLarge,
    /// The answer to a goodbye or a kick.
    Heard,
}

/// A piece of a packet that is too long for one datagram.
#[derive(Clone, Copy)]
pub(crate) struct Fragment<'a> {
    /// Below `count`.
    pub index: u8,
    pub count: u8,
    pub bytes: &'a [u8],
}

/// A piece of a message.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub message: u64,
    pub count: usize,
    /// Below `count`.
    pub index: usize,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy)]
pub(crate) struct Acknowledgement<'a> {
    /// The message that is awaited.
    pub message: u64,
    pub first_missing: usize,
    /// A bit for each chunk from there on that has come.
    pub held: &'a [u8],
}

/// Small items that arrive once and in order, and the acknowledgement of those that go the other
/// way.
#[derive(Clone, Copy)]
pub(crate) struct Bundle<'a> {
    /// The number of the next item that the sender will take.
    pub awaited: u64,
    /// The number of the first item here.
    pub first: u64,
    /// Each item after its length.
    pub bytes: &'a [u8],
}

impl<'a> Bundle<'a> {
    pub fn items(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut reader = Reader(self.bytes);
        core::iter::from_fn(move || reader.bytes())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum DatagramBody<'a> {
    Packet(&'a [u8]),
    Fragment(Fragment<'a>),
    Chunk(Chunk<'a>),
    Acknowledgement(Acknowledgement<'a>),
    Farewell(Farewell),
    Bundle(Bundle<'a>),
}

impl<'a> DatagramBody<'a> {
    pub fn kind(&self) -> DatagramKind {
        match self {
            Self::Packet(_) => DatagramKind::Packet,
            Self::Fragment(_) => DatagramKind::Fragment,
            Self::Chunk(_) | Self::Acknowledgement(_) | Self::Farewell(_) | Self::Bundle(_) => {
                DatagramKind::Control
            }
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let mut control = |tag: u8, numbers: &[u64], bytes: &[u8]| {
            out.push(tag);
            numbers.iter().for_each(|&number| put_varint(out, number));
            out.extend_from_slice(bytes);
        };
        match *self {
            Self::Chunk(Chunk { message, count, index, bytes }) => {
                control(CHUNK, &[message, count as u64, index as u64], bytes);
            }
            Self::Acknowledgement(Acknowledgement { message, first_missing, held }) => {
                control(ACKNOWLEDGEMENT, &[message, first_missing as u64], held);
            }
            Self::Bundle(Bundle { awaited, first, bytes }) => {
                control(BUNDLE, &[awaited, first], bytes)
            }
            Self::Farewell(farewell) => (FAREWELL, farewell).append_to(out),
            Self::Packet(bytes) => out.extend_from_slice(bytes),
            Self::Fragment(Fragment { index, count, bytes }) => {
                out.extend_from_slice(&[index, count]);
                out.extend_from_slice(bytes);
            }
        }
    }

    #[inline]
    pub fn decode(header: [u8; HEADER_BYTES], body: &'a [u8]) -> Result<Self, Reject> {
        match header[0] >> 6 {
            kind if kind == DatagramKind::Packet as u8 => Ok(Self::Packet(body)),
            kind if kind == DatagramKind::Fragment as u8 => Self::decode_fragment(body),
            _ => Self::decode_control(&mut Reader(body)),
        }
    }

    fn decode_fragment(body: &'a [u8]) -> Result<Self, Reject> {
        let &[index, count, ref bytes @ ..] = body else { return Err(Reject::Truncated) };
        require(is_piece(index.into(), count.into(), bytes, FRAGMENT_BYTES), Reject::OutOfRange)?;
        Ok(Self::Fragment(Fragment { index, count, bytes }))
    }

    fn decode_control(reader: &mut Reader<'a>) -> Result<Self, Reject> {
        let number = |reader: &mut Reader| reader.varint().ok_or(Reject::Truncated);
        let place =
            |reader: &mut Reader| usize::try_from(number(reader)?).or(Err(Reject::OutOfRange));
        Ok(match field(reader)? {
            CHUNK => {
                let (message, count, index) = (number(reader)?, place(reader)?, place(reader)?);
                require(is_piece(index, count, reader.0, CHUNK_BYTES), Reject::OutOfRange)?;
                Self::Chunk(Chunk { message, count, index, bytes: reader.0 })
            }
            ACKNOWLEDGEMENT => {
                let (message, first_missing) = (number(reader)?, place(reader)?);
                Self::Acknowledgement(Acknowledgement { message, first_missing, held: reader.0 })
            }
            FAREWELL => Self::Farewell(field(reader)?),
            BUNDLE => {
                let bundle =
                    Bundle { awaited: number(reader)?, first: number(reader)?, bytes: reader.0 };
                while !reader.0.is_empty() {
                    reader.bytes().ok_or(Reject::Truncated)?;
                }
                Self::Bundle(bundle)
            }
            _ => return Err(Reject::UnknownKind),
        })
    }
}

/// Only the last piece may be short.
fn is_piece(index: usize, count: usize, bytes: &[u8], full_bytes: usize) -> bool {
    index < count && (bytes.len() == full_bytes || index + 1 == count && bytes.len() < full_bytes)
}
