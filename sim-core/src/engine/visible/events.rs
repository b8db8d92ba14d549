//! A tick's events: who is told of each, and how it is written.

use core::ops::Range;

use super::rows::{self, RowBuffer};
use crate::State;
use crate::game::events::{Audience, Occurrence, What};
use crate::state::Word;
use crate::state::bytes::{Reader, put_varint};
use crate::state::ids::{Entity, Player, PredictionKey};
use crate::world::World;

const VERIFIED_ONLY: u64 = 1;
const HAS_KEY: u64 = 2;

/// An entity that an event names, by its row in this tick's world or in the last one's.
#[derive(Clone, Copy)]
pub(super) enum NamedEntity {
    Present(u32),
    Despawned(u32),
    /// It was in neither.
    Unknown,
}

/// Where a viewer has an entity: in its list after this tick, or in the one before.
#[derive(Clone, Copy)]
pub(super) enum ViewPlace {
    Now(u32),
    Before(u32),
}

struct EncodedEvent {
    /// The source and the subject.
    parties: [Option<(Entity, NamedEntity)>; 2],
    /// The other entities in it.
    named: Range<usize>,
    bytes: Range<usize>,
    key: Option<PredictionKey>,
    /// What `Emit::kind` added, and `VERIFIED_ONLY`.
    marks: u64,
    audience: Audience,
}

/// One tick's, encoded once for all viewers.
#[derive(Default)]
pub(super) struct TickEvents {
    all: Vec<EncodedEvent>,
    named: Vec<NamedEntity>,
    bytes: Vec<u8>,
    codec: Option<EventCodec>,
}

/// An event is written against zeros.
pub(super) struct EventCodec {
    words: Vec<Word>,
    zeros: RowBuffer,
    room: RowBuffer,
}

impl EventCodec {
    pub fn new<E: State>() -> Self {
        let mut words = Vec::new();
        E::LAYOUT.words(0, &mut words);
        Self { words, zeros: RowBuffer::zeros(E::SIZE), room: RowBuffer::default() }
    }

    /// Reads a viewer's events. `entity_at` looks into its lists.
    pub fn read<E: State>(
        &mut self,
        reader: &mut Reader,
        entity_at: impl Fn(ViewPlace) -> Option<Entity>,
        out: &mut Vec<Occurrence<E>>,
    ) -> Option<()> {
        // The marks are written plus one, so that a 0 ends the events.
        while let Some(marks) = reader.varint()?.checked_sub(1) {
            // 0 is nobody and 1 is an id in full. Then come the places of this tick's list and the
            // last one's, in turn.
            let mut party = || match reader.count(u32::MAX as usize)? as u32 {
                0 => Some(None),
                1 => reader.value().map(Some),
                code if code % 2 == 0 => entity_at(ViewPlace::Now(code / 2 - 1)).map(Some),
                code => entity_at(ViewPlace::Before(code / 2 - 1)).map(Some),
            };
            let (source, subject) = (party()?, party()?);
            let mut key =
                || Some(PredictionKey { player: reader.value()?, number: reader.varint()? as u32 });
            let key = if marks & HAS_KEY == 0 { None } else { Some(key()?) };
            self.room.set(self.zeros.bytes());
            rows::read(&self.words, &mut self.room, reader)?;
            let event = E::decode(self.room.bytes()).ok()?;
            out.push(Occurrence {
                subject,
                // The low byte of a kind is the event's variant, which is not sent twice.
                kind: marks >> 2 << 8 | u64::from(event.variant()),
                verified_only: marks & VERIFIED_ONLY != 0,
                ..Occurrence::about(source, key, What::Event(event))
            });
        }
        Some(())
    }
}

impl TickEvents {
    pub fn take<E: State>(
        &mut self,
        occurrences: impl Iterator<Item = Occurrence<E>>,
        [last, now]: [&World; 2],
    ) {
        self.all.clear();
        self.named.clear();
        self.bytes.clear();
        let EventCodec { words, zeros, room } = self.codec.get_or_insert_with(EventCodec::new::<E>);
        let name = |entity| {
            let despawned =
                || last.row_of(entity).map_or(NamedEntity::Unknown, NamedEntity::Despawned);
            now.row_of(entity).map_or_else(despawned, NamedEntity::Present)
        };
        for Occurrence { what, source, subject, key, kind, verified_only, audience } in occurrences
        {
            let What::Event(event) = what else { continue };
            let firsts = [self.named.len(), self.bytes.len()];
            event.encode(room.resized(E::SIZE));
            E::LAYOUT.find_all(room.bytes(), &mut |entity| self.named.push(name(entity)));
            rows::write(words, room, zeros, &mut self.bytes);
            self.all.push(EncodedEvent {
                parties: [source, subject].map(|party| party.map(|entity| (entity, name(entity)))),
                named: firsts[0]..self.named.len(),
                bytes: firsts[1]..self.bytes.len(),
                key,
                marks: kind >> 8 << 2 | u64::from(verified_only),
                audience,
            });
        }
    }

    /// Writes those that a viewer is told. `witness` says where it has an entity that it sees, and
    /// `plays` whether it sees as a seat does.
    pub fn write(
        &self,
        plays: impl Fn(Player) -> bool,
        witness: impl Fn(NamedEntity) -> Option<ViewPlace>,
        out: &mut Vec<u8>,
    ) {
        for event in &self.all {
            let (key, named) =
                (event.key.filter(|key| plays(key.player)), &self.named[event.named.clone()]);
            let mut all =
                event.parties.iter().flatten().map(|party| party.1).chain(named.iter().copied());
            let is_told = match event.audience {
                Audience::All => true,
                Audience::Only(player) => plays(player),
                Audience::Witnesses if all.clone().next().is_none() => key == event.key,
                // What came and went within the tick was seen by nobody but whoever made it.
                Audience::Witnesses => all.all(|it| {
                    witness(it).is_some() || matches!(it, NamedEntity::Unknown) && key.is_some()
                }),
            };
            if !is_told {
                continue;
            }
            put_varint(out, (event.marks | if key.is_some() { HAS_KEY } else { 0 }) + 1);
            for party in event.parties {
                match party.map(|(entity, named)| (entity, witness(named))) {
                    None => out.push(0),
                    Some((entity, None)) => (1_u8, entity).append_to(out),
                    Some((_, Some(ViewPlace::Now(place)))) => {
                        put_varint(out, 2 + 2 * u64::from(place))
                    }
                    Some((_, Some(ViewPlace::Before(place)))) => {
                        put_varint(out, 3 + 2 * u64::from(place))
                    }
                }
            }
            if let Some(key) = key {
                key.player.append_to(out);
                put_varint(out, key.number.into());
            }
            out.extend_from_slice(&self.bytes[event.bytes.clone()]);
        }
    }
}
