//! A client's part of the world, which each patch takes one tick further.

use super::events::{EventCodec, ViewPlace};
use super::plan::{ReplicationPlan, SentStore};
use super::rows::{self, RowBuffer};
use super::survey::{HAS_MORE, IS_REMOVED};
use super::whole::ExampleRows;
use super::{CHECK_TICKS, Freshness, Op, globals, is_checked};
use crate::State;
use crate::game::events::{Occurrence, What};
use crate::math::mix::mix;
use crate::state::bytes::Reader;
use crate::state::ids::{Entity, Prefab};
use crate::world::builtin::{self, ENTITIES, Match, PARENTS, STALE, Stale};
use crate::world::consistency::check_consistency;
use crate::world::store::Store;
use crate::world::{MAX_WORLD_BYTES, World};

/// An entity of the tick that is being read.
#[derive(Clone, Copy)]
struct ViewMember {
    entity: Entity,
    prefab: Prefab,
    /// What the client had of it, unless the patch has all of it.
    old: Option<Freshness>,
    is_held: bool,
}

/// The rows that a patch gives for one component: a member's place, and where its bytes begin
/// unless it is removed.
type Edits = Vec<(usize, Option<usize>)>;

/// The receiving end of a [`Viewer`](super::Viewer). After an error it holds nothing of use until
/// it is opened again.
pub struct Scope {
    plan: ReplicationPlan,
    blank: World,
    /// The tick before the last, the last, and room for the next.
    worlds: [World; 3],
    /// For each entity of the last.
    freshness: Vec<Freshness>,
    /// The stores that are not sent, but that a predicted tick needs.
    reckoned: World,
    examples: ExampleRows,
    codec: EventCodec,
    members: Vec<ViewMember>,
    edits: Vec<Edits>,
    bytes: Vec<u8>,
    sources: Vec<(Entity, RowSource)>,
    rooms: [RowBuffer; 2],
}

#[derive(Clone, Copy)]
enum RowSource {
    /// This row of the last tick.
    Kept(usize),
    Foreseen(Freshness),
    Bytes(usize),
}

impl Scope {
    /// One for the match of `start`, of which it keeps the header and the config.
    pub fn new<E: State>(start: &World) -> Self {
        let (plan, blank) = (ReplicationPlan::of(start), start.emptied());
        let mut first = blank.clone();
        let config = builtin::config::<()>().0;
        first.store_mut(config).copy_from(start.store(config));
        first.seal();
        Self {
            edits: vec![Vec::new(); plan.components.len()],
            plan,
            worlds: [blank.clone(), first, blank.clone()],
            freshness: Vec::new(),
            reckoned: blank.clone(),
            blank,
            examples: ExampleRows::default(),
            codec: EventCodec::new::<E>(),
            members: Vec::new(),
            bytes: Vec::new(),
            sources: Vec::new(),
            rooms: Default::default(),
        }
    }

    /// The view as of the last patch.
    pub fn world(&self) -> &World {
        &self.worlds[1]
    }

    /// Corrupts it, to prove that the next patches find that out.
    pub fn tamper(&mut self) {
        crate::engine::tamper(&mut self.worlds[1]);
    }

    /// Takes a viewer's first patch. It is `None` if that is damaged.
    pub fn open<E: State>(&mut self, patch: &[u8]) -> Option<()> {
        for world in self.worlds.iter_mut().chain([&mut self.reckoned]) {
            world.copy_from(&self.blank);
        }
        self.freshness.clear();
        self.examples = ExampleRows::default();
        self.read::<E>(patch, true, &mut Vec::new())
    }

    /// Takes the next, and adds what happened to `occurrences`. It is `None` if the patch is
    /// damaged, or this view is not the one that it was written for.
    pub fn advance<E: State>(
        &mut self,
        patch: &[u8],
        occurrences: &mut Vec<Occurrence<E>>,
    ) -> Option<()> {
        self.read(patch, false, occurrences)?;
        let before = &self.worlds[0];
        for tracked in &before.schema.tracked {
            let past = tracked.first + before.tick().0 as usize % tracked.slots;
            self.reckoned.store_mut(past).copy_from(before.store(tracked.live));
        }
        self.reckoned.seal();
        Some(())
    }

    /// Keeps what is never sent from this client's own prediction of the next patch's tick.
    pub fn reckon_from(&mut self, predicted: &World) {
        for &number in &self.blank.schema.visibility.reckoned {
            self.reckoned.store_mut(number).copy_from(predicted.store(number));
        }
        self.reckoned.seal();
    }

    /// Adds that, and the tracked past, to a copy of the view from which a tick is about to be
    /// predicted.
    pub fn complete(&self, world: &mut World) {
        let schema = &self.blank.schema;
        let pasts =
            schema.tracked.iter().flat_map(|tracked| tracked.first..tracked.first + tracked.slots);
        for number in pasts.chain(schema.visibility.reckoned.iter().copied()) {
            world.copy_store_from(number, &self.reckoned);
        }
        world.seal();
    }

    fn read<E: State>(
        &mut self,
        patch: &[u8],
        is_opening: bool,
        told: &mut Vec<Occurrence<E>>,
    ) -> Option<()> {
        let (reader, [_, last, next], room) =
            (&mut Reader(patch), &mut self.worlds, &mut self.rooms[0]);
        next.copy_from(last);
        globals::foresee_header((!is_opening).then_some(last), room);
        rows::read(&last.schema.header.words, room, reader)?;
        next.header = Match::decode(room.bytes()).ok()?;
        // An opening tick must leave room to count on.
        let is_next = if is_opening {
            next.tick().0 < i32::MAX as u32
        } else {
            next.tick() == last.tick() + 1
        };
        is_next.then_some(())?;

        let (first_told, mut departures) = (told.len(), Vec::new());
        self.read_entities(reader, told, &mut departures)?;
        self.build_entities()?;
        (0..self.plan.components.len()).try_for_each(|place| self.build_component(place))?;
        let ([_, last, next], mut first) = (&mut self.worlds, 0);
        while let Some(place) = reader.count(self.plan.globals.len())?.checked_sub(1) {
            // Places must ascend, so no store is read twice.
            first = (place >= first).then_some(place + 1)?;
            let part = &self.plan.globals[place];
            let stores = (next.store_mut(part.number), last.store(part.number));
            globals::read_rows(part, stores, &mut self.rooms[0], reader)?;
        }
        next.seal();
        told[first_told..]
            .iter_mut()
            .for_each(|new| new.key = new.source.and_then(|it| next.key_of(it)));
        let entity_at = |listed| match listed {
            ViewPlace::Now(place) => next.entities().get(place as usize).copied(),
            ViewPlace::Before(place) => last.entities().get(place as usize).copied(),
        };
        self.codec.read(reader, entity_at, told)?;
        told.append(&mut departures);

        (reader.value() == Some(self.check() as u16) && reader.0.is_empty() && self.is_sound())
            .then_some(())?;
        // Only now that the whole patch has passed does the new tick become the view.
        self.worlds.rotate_left(1);
        self.freshness.clear();
        self.freshness.extend(self.members.iter().map(|member| match member.old {
            _ if member.is_held => Freshness::Stale,
            Some(_) => Freshness::Steady,
            None => Freshness::Fresh,
        }));
        Some(())
    }

    /// Sets the members and the edits.
    fn read_entities<E>(
        &mut self,
        reader: &mut Reader,
        arrivals: &mut Vec<Occurrence<E>>,
        departures: &mut Vec<Occurrence<E>>,
    ) -> Option<()> {
        self.members.clear();
        self.bytes.clear();
        self.edits.iter_mut().for_each(Vec::clear);
        // The first of the last tick's entities that the patch has not dealt with.
        let mut next = 0;
        loop {
            // The bound keeps the count of those passed over within the last tick's entities.
            let code =
                reader.count((self.freshness.len() - next) << Op::BITS | Op::Spawn as usize)?;
            let op = Op::ALL[code % Op::ALL.len()];
            let passed = if op == Op::End { self.freshness.len() - next } else { code >> Op::BITS };
            for row in next..next + passed {
                self.members.push(self.old_member(row)?);
            }
            next += passed;
            let member = match op {
                Op::End => return Some(()),
                Op::Enter | Op::Spawn => {
                    let (entity, prefab) = (reader.value()?, self.examples.read_prefab(reader)?);
                    ViewMember { entity, prefab, old: None, is_held: false }
                }
                _ => self.old_member(next).inspect(|_| next += 1)?,
            };
            let about = |what: fn(Prefab) -> What<E>| {
                Occurrence::about(member.entity, None, what(member.prefab))
            };
            match op {
                Op::Update => self.read_update(member, reader)?,
                Op::Hold => self.members.push(ViewMember { is_held: true, ..member }),
                Op::Leave => departures.push(about(What::LeftView)),
                Op::Despawn => departures.push(about(What::Disappeared)),
                Op::End | Op::Renew | Op::Enter | Op::Spawn => {
                    arrivals.extend((op == Op::Enter).then(|| about(What::CameIntoView)));
                    arrivals.extend((op == Op::Spawn).then(|| about(What::Appeared)));
                    let (edits, bytes, at) = (&mut self.edits, &mut self.bytes, self.members.len());
                    let stage =
                        |place: usize, row: &RowBuffer| stage(&mut edits[place], at, row, bytes);
                    self.examples.read_rows(&self.plan.components, member.prefab, reader, stage)?;
                    self.members.push(ViewMember { old: None, is_held: false, ..member });
                }
            }
        }
    }

    fn old_member(&self, row: usize) -> Option<ViewMember> {
        let (all, freshness) = (self.worlds[1].builtin(ENTITIES), *self.freshness.get(row)?);
        let (entity, prefab) = (all.entities()[row], all.rows()[row]);
        Some(ViewMember {
            entity,
            prefab,
            old: Some(freshness),
            is_held: freshness == Freshness::Stale,
        })
    }

    fn read_update(&mut self, member: ViewMember, reader: &mut Reader) -> Option<()> {
        let ([before, last, _], [room, spare], mut first) = (&self.worlds, &mut self.rooms, 0);
        let before = (member.old == Some(Freshness::Steady)).then_some(before);
        loop {
            let code = reader.count(usize::MAX)?;
            let (place, at) = (code >> 2, self.members.len());
            let part =
                self.plan.components.get(place).filter(|_| place >= first && !member.is_held)?;
            first = place + 1;
            if code & IS_REMOVED == 0 {
                part.foresee(member.entity, last, before, [room, spare]);
                rows::read(&part.info.words, room, reader)?;
                stage(&mut self.edits[place], at, room, &mut self.bytes)?;
            } else {
                self.edits[place].push((at, None));
            }
            if code & HAS_MORE == 0 {
                self.members.push(member);
                return Some(());
            }
        }
    }

    fn build_entities(&mut self) -> Option<()> {
        let (next, members) = (&mut self.worlds[2], &self.members);
        if !members.iter().map(|member| member.entity).eq(next.store(ENTITIES.0).index().iter()) {
            let all = next.builtin_mut(ENTITIES);
            all.clear();
            for member in members {
                // A server may send an id twice, or ids that were chosen to collide.
                all.row_of(member.entity).is_none().then_some(())?;
                all.entry(member.entity, member.prefab);
                (!all.index.is_crowded_at(member.entity)).then_some(())?;
            }
        }
        let held = members.iter().filter(|member| member.is_held).map(|member| member.entity);
        if !held.clone().eq(next.store(STALE.0).index().iter()) {
            let stale = next.builtin_mut(STALE);
            stale.clear();
            held.for_each(|entity| _ = stale.entry(entity, Stale));
        }
        Some(())
    }

    fn build_component(&mut self, place: usize) -> Option<()> {
        let (part, [before, last, next]) = (&self.plan.components[place], &mut self.worlds);
        let (old, mut edits) = (last.store(part.number), self.edits[place].iter().peekable());
        if old.len() == 0 && edits.peek().is_none() {
            return Some(());
        }
        self.sources.clear();
        let (mut cursor, mut cursor_before) = (0, 0);
        for (at, member) in self.members.iter().enumerate() {
            let kept = member.old.and_then(|freshness| {
                Some((freshness, old.index().row_near(member.entity, &mut cursor)?))
            });
            // Edits are in the order of the members, so one pass pairs them.
            let source = match (edits.next_if(|edit| edit.0 == at), kept) {
                (Some(&(_, bytes)), _) => bytes.map(RowSource::Bytes),
                (None, None) => None,
                (None, Some((_, row))) if member.is_held => {
                    Some(RowSource::Kept(row)).filter(|_| {
                        // What it hung on may have gone while it was stale.
                        part.number != PARENTS.0
                            || next.contains(last.builtin(PARENTS).rows()[row].0)
                    })
                }
                (None, Some((freshness, row))) => Some(
                    match moves(
                        part,
                        freshness,
                        (old, row),
                        before.store(part.number),
                        &mut cursor_before,
                    ) {
                        true => RowSource::Foreseen(freshness),
                        false => RowSource::Kept(row),
                    },
                ),
            };
            self.sources.extend(source.map(|source| (member.entity, source)));
        }
        let entities = self.sources.iter().map(|source| source.0);
        let is_reshaped = !entities.clone().eq(old.index().iter());
        if !is_reshaped && self.sources.iter().all(|source| matches!(source.1, RowSource::Kept(_)))
        {
            return Some(());
        }
        let (store, [room, spare]) = (next.store_mut(part.number), &mut self.rooms);
        if is_reshaped {
            store.clear();
            entities.for_each(|entity| store.index_mut().push(entity));
        }
        self.sources.iter().enumerate().try_for_each(|(row, &(entity, source))| match source {
            RowSource::Kept(kept) => {
                store.copy_row(row, (old, kept));
                Some(())
            }
            RowSource::Bytes(start) => {
                store.decode_row(row, &self.bytes[start..][..part.info.row_bytes]).ok()
            }
            RowSource::Foreseen(freshness) => {
                part.foresee(
                    entity,
                    last,
                    (freshness == Freshness::Steady).then_some(&*before),
                    [room, spare],
                );
                store.decode_row(row, room.bytes()).ok()
            }
        })
    }

    /// The hash that ends a patch. It must fold the same values in the same order as
    /// `Viewer::patch`.
    fn check(&mut self) -> u64 {
        let (next, room) = (&self.worlds[2], &mut self.rooms[0]);
        let covered = self
            .members
            .iter()
            .filter(|member| !member.is_held && is_checked(member.entity, next.tick()));
        let check =
            covered.map(|member| self.plan.digest(next, member.entity, true, room)).fold(0, mix);
        if !next.tick().0.is_multiple_of(CHECK_TICKS) {
            return check;
        }
        let hashes =
            self.plan.globals.iter().map(|part| globals::hash_of(part, next, &mut self.bytes));
        mix(hashes.fold(check, mix), globals::hash_header(next))
    }

    /// A server can send anything, and a tick must be able to run on it.
    fn is_sound(&self) -> bool {
        let ([_, last, next], config) = (&self.worlds, builtin::config::<()>().0);
        let stores = next.schema.stores.iter().enumerate();
        let bytes: usize =
            stores.map(|(number, info)| next.store(number).len() * (info.row_bytes + 8)).sum();
        bytes <= MAX_WORLD_BYTES
            && next.store(config).len() == 1
            && check_consistency(next, last).is_ok()
    }
}

fn stage(edits: &mut Edits, member: usize, row: &RowBuffer, bytes: &mut Vec<u8>) -> Option<()> {
    edits.push((member, Some(bytes.len())));
    bytes.extend_from_slice(row.bytes());
    (bytes.len() <= MAX_WORLD_BYTES).then_some(())
}

/// Whether a row may be foreseen as other than it is.
#[inline]
fn moves(
    part: &SentStore,
    freshness: Freshness,
    (last, row): (&dyn Store, usize),
    before: &dyn Store,
    cursor: &mut usize,
) -> bool {
    let mut earlier = || before.index().row_near(last.index().entity(row), cursor);
    part.coast.is_some()
        || freshness == Freshness::Steady
            && earlier().is_some_and(|was| !last.same_row(row, (before, was)))
}
