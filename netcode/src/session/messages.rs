//! The messages that travel reliably: full frames, and the evidence of a desync.

use retick::engine::{DeltaCodec, Reader, put_varint};

use retick::{Difference, Entity, Game, Record, State, Tick};

use crate::timeline::{Hashes, Timeline};
use crate::wire::records::{read_record, write_record};

/// The most hashes in one message.
pub(super) const MAX_HASHES: u32 = 1024;
/// Each name and value of a finding is cut to this.
const TEXT_BYTES: usize = 256;

/// How a message begins. What follows is said for each.
#[derive(State, Clone, Copy)]
pub(super) enum Message {
    /// The record of `tick`, then its world as a delta against the starting one.
    FullFrame { tick: Tick, hash: u64, chain: u64, is_repair: bool },
    /// The low halves of the sender's hashes from `first` on.
    Hashes { first: Tick, from_follower: bool },
    /// The sender's world on the first bad tick as a delta against the starting one, or nothing.
    Evidence { tick: Tick },
    /// Asks for a full frame.
    Resync,
    /// What a follower found in its host's evidence: a component, a field and two values, or nothing.
    Finding { tick: Tick, entity: Option<Entity> },
}

impl Message {
    pub fn begin(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes);
        bytes
    }

    /// The full frame of a verified tick, if that is still held.
    pub fn full_frame<G: Game>(timeline: &Timeline<G>, tick: Tick, is_repair: bool) -> Option<Vec<u8>> {
        let (world, Hashes { world: hash, chain }) =
            timeline.verified_world(tick).zip(timeline.hashes(tick))?;
        let mut bytes = Self::FullFrame { tick, hash, chain, is_repair }.begin();
        write_record(&mut bytes, timeline.log().record(tick), &Record::new(world.seats()));
        DeltaCodec::default().encode(world, &timeline.start, &mut bytes);
        Some(bytes)
    }

    pub fn finding(tick: Tick, difference: Option<&Difference>) -> Vec<u8> {
        let mut bytes = Self::Finding { tick, entity: difference.and_then(|found| found.entity) }.begin();
        for text in difference
            .iter()
            .flat_map(|found| [&found.component, &found.field, &found.values[1], &found.values[0]])
        {
            let text = &text[..text.floor_char_boundary(TEXT_BYTES)];
            put_varint(&mut bytes, text.len() as u64);
            bytes.extend_from_slice(text.as_bytes());
        }
        bytes
    }
}

/// Decodes the body of a full frame into the timeline's spare world, and returns its record.
pub(super) fn read_full_frame<G: Game>(
    timeline: &mut Timeline<G>,
    tick: Tick,
    hash: u64,
    mut body: &[u8],
) -> Option<Record<G>> {
    let mut record = Record::new(timeline.start.seats());
    read_record(&mut body, &mut record)?;
    timeline.decode_truth(body, None, tick).ok()?;
    (timeline.decoded_hash() == hash && tick.0 < i32::MAX as u32).then_some(record)
}

pub(super) fn read_finding(entity: Option<Entity>, body: &[u8]) -> Option<Difference> {
    let mut reader = Reader(body);
    // It ends up in the host's log, so it must not hold control characters.
    let mut text = || {
        let len = reader.count(TEXT_BYTES)?;
        Some(String::from_utf8_lossy(reader.take(len)?).replace(char::is_control, " "))
    };
    Some(Difference::new(entity, text()?, text()?, [text()?, text()?]))
}
