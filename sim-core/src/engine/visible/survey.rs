//! A server's last three worlds, and what changed in the newest. Each change is encoded once, and
//! only if a viewer is likely to need it.

use core::ops::{ControlFlow, Range};

use super::events::TickEvents;
use super::globals::{self, EncodedGlobal};
use super::plan::ReplicationPlan;
use super::rows::{self, RowBuffer};
use crate::State;
use crate::game::events::Occurrence;
use crate::game::sight::{Findings, SightIndex};
use crate::state::bytes::put_varint;
use crate::state::ids::Tick;
use crate::world::World;
use crate::world::builtin::Match;
use crate::world::store::try_for_each_unlike;

/// In place of the row of an entity that is gone.
pub(super) const GONE: u32 = u32::MAX;

/// In an update, these bits go below the place of each component.
pub(super) const HAS_MORE: usize = 1;
pub(super) const IS_REMOVED: usize = 2;

/// Whether the viewer has an entity's course, and whether it may see its secrets.
#[derive(Clone, Copy)]
pub(super) struct UpdateVariant {
    pub is_steady: bool,
    pub is_confidant: bool,
}

impl UpdateVariant {
    /// That of most of what a viewer has.
    const USUAL: Self = Self { is_steady: true, is_confidant: false };

    #[inline]
    fn slot(self) -> usize {
        usize::from(self.is_steady) * 2 + usize::from(self.is_confidant)
    }
}

#[derive(Clone, Copy, Default)]
struct Change {
    /// The components that changed on this tick and on the last, as the bits of their places modulo
    /// 64.
    written: [u64; 2],
    is_old: bool,
}

/// In place of an update that has not been encoded, and of one in which all is as foreseen. Any
/// other is its place in `updates`, after those two.
const UNENCODED: u32 = 0;
const AS_FORESEEN: u32 = 1;
/// Marks an update that was encoded ahead, and that no viewer has asked for yet.
const UNASKED: u32 = 1 << 31;

/// What all viewers of one match share.
pub struct Survey {
    pub(super) plan: ReplicationPlan,
    /// The newest is last.
    worlds: [World; 3],
    has_begun: bool,
    pub(super) sight_index: SightIndex,
    pub(super) findings: Findings,
    /// For each entity of the last tick, its row now.
    pub(super) moved: Vec<u32>,
    /// By row. The second is spare.
    changes: [Vec<Change>; 2],
    /// The components that coast, and so can depart from that without changing.
    coasting: u64,
    /// For each variant, by row. Every viewer reads these, so they are kept small.
    update_codes: [Vec<u32>; 4],
    /// Working memory.
    asked: Vec<u32>,
    /// By row: its place in `digests` plus one if this tick's check covers it, or else 0.
    checked: Vec<u32>,
    /// For each component, how far its rows were last found from those of their entities.
    row_offsets: Vec<usize>,
    updates: Vec<Range<usize>>,
    bytes: Vec<u8>,
    /// Of those entities, without their secrets and with them, once a viewer has needed it.
    digests: Vec<[Option<u64>; 2]>,
    pub(super) globals: Vec<EncodedGlobal>,
    pub(super) events: TickEvents,
    rooms: [RowBuffer; 3],
}

impl Survey {
    /// One for the match of `start`, which has surveyed no tick.
    pub fn new(start: &World) -> Self {
        let plan = ReplicationPlan::of(start);
        let coasts = plan.components_for(true).filter(|(_, part)| part.coast.is_some());
        Self {
            coasting: coasts.fold(0, |bits, (place, _)| bits | 1 << (place % 64)),
            globals: plan.globals.iter().map(|_| EncodedGlobal::new()).collect(),
            row_offsets: vec![0; plan.components.len()],
            plan,
            worlds: [(); 3].map(|()| start.emptied()),
            has_begun: false,
            sight_index: SightIndex::default(),
            findings: Findings::default(),
            moved: Vec::new(),
            changes: Default::default(),
            update_codes: Default::default(),
            asked: Vec::new(),
            checked: Vec::new(),
            updates: Vec::new(),
            bytes: Vec::new(),
            digests: Default::default(),
            events: TickEvents::default(),
            rooms: Default::default(),
        }
    }

    /// The last that it surveyed.
    pub fn tick(&self) -> Option<Tick> {
        self.has_begun.then(|| self.world().tick())
    }

    #[inline]
    pub(super) fn world(&self) -> &World {
        &self.worlds[2]
    }

    /// The world, beside what looking at it changes.
    pub(super) fn for_looking(&mut self) -> (&World, &mut SightIndex, &mut Findings) {
        (&self.worlds[2], &mut self.sight_index, &mut self.findings)
    }

    /// Takes the next tick. Each viewer must then be given its patch; only a new one can follow a
    /// gap in the ticks.
    pub fn take<E: State>(
        &mut self,
        world: &World,
        occurrences: impl Iterator<Item = Occurrence<E>>,
    ) {
        self.worlds.rotate_left(1);
        self.worlds[2].copy_from(world);
        self.worlds[2].unshare();
        self.has_begun = true;
        self.updates.clear();
        self.bytes.clear();
        self.digests.clear();
        self.follow_entities();
        self.note_writes();
        self.encode_ahead();
        let [_, last, now] = &self.worlds;
        self.checked.clear();
        self.checked.extend(now.entities().iter().map(|&entity| {
            if !super::is_checked(entity, now.tick()) {
                return 0;
            }
            self.digests.push([None; 2]);
            self.digests.len() as u32
        }));
        self.sight_index.rebuild(now);
        self.events.take(occurrences, [last, now]);
        self.globals
            .iter_mut()
            .zip(&self.plan.globals)
            .for_each(|(global, part)| global.refresh(part, now));
    }

    fn follow_entities(&mut self) {
        self.changes.swap(0, 1);
        let ([_, last, now], [changes, old_changes]) = (&self.worlds, &mut self.changes);
        let (entities, mut cursor, mut next) = (now.column::<crate::Prefab>(), 0, 0);
        changes.clear();
        changes.resize(now.entities().len(), Change::default());
        self.moved.clear();
        self.moved.resize(last.entities().len(), GONE);
        // Entities keep their order, but for one that was despawned and spawned again. It and all
        // after it count as new.
        let old = last.column::<crate::Prefab>();
        for (row, &entity) in entities.entities().iter().enumerate() {
            if let Some(was) = old.row_near(entity, &mut cursor).filter(|&was| was >= next) {
                (self.moved[was], next) = (row as u32, was + 1);
                changes[row] = Change { written: [0, old_changes[was].written[0]], is_old: true };
            }
        }
    }

    fn note_writes(&mut self) {
        let [_, last, now] = &self.worlds;
        let (entities, changes) = (now.column::<crate::Prefab>(), &mut self.changes[0]);
        for (place, part) in self.plan.components_for(true) {
            // A component that coasts is always compared, so its writes need not be found.
            if part.coast.is_none() && !now.shares_store(last, part.number) {
                let mut cursor = 0;
                _ = try_for_each_unlike(
                    last.store(part.number),
                    now.store(part.number),
                    |entity| {
                        if let Some(row) = entities.row_near(entity, &mut cursor) {
                            changes[row].written[0] |= 1 << (place % 64);
                        }
                        ControlFlow::Continue(())
                    },
                );
            }
        }
    }

    /// Encodes the usual update of each entity for which one was asked on the last tick. In the order
    /// of their rows that is far quicker than in the order in which the viewers ask.
    fn encode_ahead(&mut self) {
        let (slot, mut rows) = (UpdateVariant::USUAL.slot(), core::mem::take(&mut self.asked));
        let last_codes = self.update_codes[slot].iter().zip(&self.moved);
        rows.clear();
        rows.extend(
            last_codes
                .filter(|&(code, &row)| (AS_FORESEEN..UNASKED).contains(code) && row != GONE)
                .map(|(_, &row)| row),
        );
        for codes in &mut self.update_codes {
            codes.clear();
            codes.resize(self.worlds[2].entities().len(), UNENCODED);
        }
        for &row in &rows {
            self.update_codes[slot][row as usize] =
                self.encode_update(row, UpdateVariant::USUAL) | UNASKED;
        }
        self.asked = rows;
    }

    /// Whether the entity was spawned on this tick.
    pub(super) fn is_new(&self, row: u32) -> bool {
        !self.changes[0][row as usize].is_old
    }

    #[inline]
    pub(super) fn is_checked(&self, row: u32) -> bool {
        self.checked[row as usize] != 0
    }

    /// The rows of an entity that are not as foreseen, or nothing.
    #[inline(always)]
    pub(super) fn update(&mut self, row: u32, variant: UpdateVariant) -> &[u8] {
        let code = match self.update_codes[variant.slot()][row as usize] {
            UNENCODED => self.encode_update(row, variant),
            code => code & !UNASKED,
        };
        self.update_codes[variant.slot()][row as usize] = code;
        match code.checked_sub(AS_FORESEEN + 1) {
            Some(place) => &self.bytes[self.updates[place as usize].clone()],
            None => &[],
        }
    }

    #[inline(never)]
    fn encode_update(
        &mut self,
        row: u32,
        UpdateVariant { is_steady, is_confidant }: UpdateVariant,
    ) -> u32 {
        let ([before, last, now], [actual, expected, spare]) = (&self.worlds, &mut self.rooms);
        let (entity, [written, written_last]) =
            (now.entities()[row as usize], self.changes[0][row as usize].written);
        // A row that changed on the last tick is foreseen to go on, so it departs from that by
        // keeping still.
        let (doubtful, start, mut last_opening) =
            (written | written_last | self.coasting, self.bytes.len(), None);
        for (place, part) in self.plan.components_for(is_confidant) {
            if doubtful >> (place % 64) & 1 == 0 {
                continue;
            }
            let present =
                part.row_beside(now, (entity, row as usize), &mut self.row_offsets[place]);
            let was = last.store(part.number).index().row_near(entity, &mut present.unwrap_or(0));
            if let Some(found) = present {
                part.encode(now, found, actual);
                part.foresee_row(was, last, is_steady.then_some(before), [expected, spare]);
            }
            let had_one = was.is_some();
            if had_one == present.is_some() && (!had_one || actual.bytes() == expected.bytes()) {
                continue;
            }
            if let Some(at) = last_opening.replace(self.bytes.len()) {
                // A varint starts with its lowest bits, so the mark can be added afterwards.
                self.bytes[at] |= HAS_MORE as u8;
            }
            put_varint(
                &mut self.bytes,
                (place << 2 | if present.is_some() { 0 } else { IS_REMOVED }) as u64,
            );
            if present.is_some() {
                rows::write(&part.info.words, actual, expected, &mut self.bytes);
            }
        }
        if last_opening.is_none() {
            return AS_FORESEEN;
        }
        self.updates.push(start..self.bytes.len());
        self.updates.len() as u32 + AS_FORESEEN
    }

    /// Of an entity that [is checked](Self::is_checked).
    pub(super) fn digest(&mut self, row: u32, is_confidant: bool) -> u64 {
        let (plan, world, room) = (&self.plan, &self.worlds[2], &mut self.rooms[0]);
        let digest = || plan.digest(world, world.entities()[row as usize], is_confidant, room);
        let known = &mut self.digests[self.checked[row as usize] as usize - 1];
        *known[usize::from(is_confidant)].get_or_insert_with(digest)
    }

    pub(super) fn write_header(&mut self, is_opening: bool, out: &mut Vec<u8>) {
        let ([_, last, now], [actual, expected, _]) = (&self.worlds, &mut self.rooms);
        globals::public_header(now).encode(actual.resized(Match::SIZE));
        globals::foresee_header((!is_opening).then_some(last), expected);
        rows::write(&now.schema.header.words, actual, expected, out);
    }
}
