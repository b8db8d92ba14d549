//! The messages that travel reliably: full frames, and the evidence of a desync.

use retick::engine::{Reader, put_varint};
use retick::{Difference, Entity, Game, Record, State, Tick};

use super::records::{read_record, write_record};
use super::values::field;
use super::{Reject, require};

/// The most hashes in one message.
pub(crate) const MAX_HASHES: u32 = 1024;
/// Each name and value of a finding is cut to this.
const TEXT_BYTES: usize = 256;

/// A verified world, with all that it takes to go on from it.
pub(crate) struct FullFrame<'a, G: Game> {
    pub tick: Tick,
    pub hash: u64,
    pub chain: u64,
    pub is_repair: bool,
    pub record: Record<G>,
    /// Against the starting world.
    pub delta: &'a [u8],
}

/// The low halves of the hashes of consecutive ticks.
#[derive(Clone)]
pub(crate) struct HashList {
    pub first: Tick,
    pub hashes: Vec<u32>,
}

impl HashList {
    pub fn at(&self, tick: Tick) -> Option<u32> {
        self.hashes.get(tick.0.checked_sub(self.first.0)? as usize).copied()
    }
}

pub(crate) enum ReliableMessage<'a, G: Game> {
    FullFrame(FullFrame<'a, G>),
    Hashes {
        list: HashList,
        from_follower: bool,
    },
    /// The sender's world on the first bad tick as a delta against the starting one, or nothing.
    Evidence {
        tick: Tick,
        delta: &'a [u8],
    },
    /// Asks for a full frame.
    Resync,
    /// What a follower found in its host's evidence, with the host's value first.
    Finding {
        tick: Tick,
        difference: Option<Difference>,
    },
}

/// The part of a message that has a fixed length.
#[derive(State, Clone, Copy)]
enum Opening {
    FullFrame { tick: Tick, hash: u64, chain: u64, is_repair: bool },
    Hashes { first: Tick, from_follower: bool },
    Evidence { tick: Tick },
    Resync,
    Finding { tick: Tick, entity: Option<Entity> },
}

impl<'a, G: Game> ReliableMessage<'a, G> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match *self {
            Self::FullFrame(FullFrame { tick, hash, chain, is_repair, ref record, delta }) => {
                Opening::FullFrame { tick, hash, chain, is_repair }.append_to(&mut out);
                write_record(&mut out, record, &Record::new(record.inputs.len() as u16));
                out.extend_from_slice(delta);
            }
            Self::Hashes { ref list, from_follower } => {
                Opening::Hashes { first: list.first, from_follower }.append_to(&mut out);
                list.hashes.iter().for_each(|hash| hash.append_to(&mut out));
            }
            Self::Evidence { tick, delta } => {
                Opening::Evidence { tick }.append_to(&mut out);
                out.extend_from_slice(delta);
            }
            Self::Resync => Opening::Resync.append_to(&mut out),
            Self::Finding { tick, ref difference } => {
                let entity = difference.as_ref().and_then(|found| found.entity);
                Opening::Finding { tick, entity }.append_to(&mut out);
                difference.iter().for_each(|found| write_difference(&mut out, found));
            }
        }
        out
    }

    /// `seats` is how many the match has.
    pub fn decode(bytes: &'a [u8], seats: u16) -> Result<Self, Reject> {
        let mut reader = Reader(bytes);
        let (opening, mut body) = (field(&mut reader)?, reader.0);
        Ok(match opening {
            Opening::FullFrame { tick, hash, chain, is_repair } => {
                require(tick.0 < i32::MAX as u32, Reject::OutOfRange)?;
                let mut record = Record::new(seats);
                read_record(&mut body, &mut record)?;
                Self::FullFrame(FullFrame { tick, hash, chain, is_repair, record, delta: body })
            }
            Opening::Hashes { first, from_follower } => {
                require(body.len() <= 4 * MAX_HASHES as usize, Reject::OverAllowance)?;
                let hashes =
                    body.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
                Self::Hashes { list: HashList { first, hashes }, from_follower }
            }
            Opening::Evidence { tick } => Self::Evidence { tick, delta: body },
            Opening::Resync => Self::Resync,
            Opening::Finding { tick, .. } if body.is_empty() => {
                Self::Finding { tick, difference: None }
            }
            Opening::Finding { tick, entity } => {
                Self::Finding { tick, difference: Some(read_difference(entity, &mut reader)?) }
            }
        })
    }
}

fn write_difference(out: &mut Vec<u8>, found: &Difference) {
    for text in [&found.component, &found.field, &found.values[0], &found.values[1]] {
        let text = &text[..text.floor_char_boundary(TEXT_BYTES)];
        put_varint(out, text.len() as u64);
        out.extend_from_slice(text.as_bytes());
    }
}

fn read_difference(entity: Option<Entity>, reader: &mut Reader) -> Result<Difference, Reject> {
    // It ends up in the host's log, so it must not hold control characters.
    let mut text = || {
        let len = reader.count(TEXT_BYTES).ok_or(Reject::OutOfRange)?;
        let bytes = reader.take(len).ok_or(Reject::Truncated)?;
        Ok::<_, Reject>(String::from_utf8_lossy(bytes).replace(char::is_control, " "))
    };
    Ok(Difference::new(entity, text()?, text()?, [text()?, text()?]))
}
