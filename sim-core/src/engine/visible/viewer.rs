//! A server's account of what one client or spectator has, from which it writes each tick's patch.

use super::budget::{PatchBudget, WantedChange};
use super::events::{NamedEntity, ViewPlace};
use super::globals::{self, SentGlobal};
use super::survey::{GONE, Survey, UpdateVariant};
use super::whole::ExampleRows;
use super::{CHECK_TICKS, Freshness, Op};
use crate::State;
use crate::game::sight::Grade;
use crate::game::{Game, Vantage};
use crate::math::Fx;
use crate::math::mix::mix;
use crate::state::bytes::put_varint;
use crate::state::ids::{Entity, Players, Prefab};

/// What is behind something stays in a view for one part in this many of a second.
const LINGER_PARTS: u16 = 4;

/// However overdrawn a budget is, one entity that waits goes every so many ticks.
const TURN_TICKS: u32 = 16;

/// An entity that is missing from a view is worse than a stale one, so its wait counts so many
/// times.
const ARRIVAL_HASTE: u32 = 8;

/// How much one patch may take.
#[derive(Clone, Copy, Debug)]
pub enum PatchLimit {
    /// Entities wait once it has so many bytes.
    Bytes(usize),
    /// All that it takes to leave nothing stale.
    Exact,
}

/// An entity that the viewer has, or is waiting for.
#[derive(Clone, Copy)]
struct ViewEntry {
    row: u32,
    /// Its place in the viewer's own list, if it has a freshness.
    place: u32,
    /// For how long it has been waiting, or obscured.
    waited_ticks: u32,
    freshness: Option<Freshness>,
    is_obscured: bool,
    is_confidant: bool,
}

impl ViewEntry {
    fn is_witnessed(&self) -> bool {
        self.freshness.is_some() && !self.is_obscured
    }

    fn is_current(&self) -> bool {
        matches!(self.freshness, Some(Freshness::Fresh | Freshness::Steady))
    }

    fn variant(&self) -> UpdateVariant {
        UpdateVariant {
            is_steady: self.freshness == Some(Freshness::Steady),
            is_confidant: self.is_confidant,
        }
    }
}

/// One link's view.
#[derive(Default)]
pub struct Viewer {
    has_opened: bool,
    /// By row, in the surveyed world and in the one before.
    entries: Vec<ViewEntry>,
    last_entries: Vec<ViewEntry>,
    /// Each of both, with its row now, and what it needs.
    steps: Vec<(ViewEntry, Option<Op>)>,
    budget: PatchBudget,
    globals: Vec<SentGlobal>,
    room: globals::GlobalBuffers,
    examples: ExampleRows,
    /// A running mean of what a whole entity takes.
    whole_bytes: u32,
    heard: Players,
}

impl Viewer {
    /// The players whose inputs go with the last patch.
    pub fn heard(&self) -> Players {
        self.heard
    }

    /// Writes the patch of the surveyed tick. The first opens the view, and each later one must be
    /// of the next tick.
    pub fn patch<G: Game>(
        &mut self,
        (survey, game): (&mut Survey, &G),
        (vantage, radius): (Vantage, Option<Fx>),
        limit: PatchLimit,
        out: &mut Vec<u8>,
    ) {
        core::mem::swap(&mut self.entries, &mut self.last_entries);
        let moved = core::mem::take(&mut survey.moved);
        let held = self.last_entries.iter().filter(|entry| entry.freshness.is_some());
        let seen_before = held.map(|entry| moved[entry.row as usize]);
        let (world, sight_index, findings) = survey.for_looking();
        findings.look(
            game,
            (world, sight_index),
            (vantage, radius),
            seen_before.filter(|&row| row != GONE),
        );
        let linger_ticks =
            if let PatchLimit::Exact = limit { 0 } else { world.tick_rate() / LINGER_PARTS };
        (self.heard, survey.moved) = (findings.heard.intersection(world.humans()), moved);
        self.plan(survey, vantage.seats(), linger_ticks.into());
        let bytes = if let PatchLimit::Bytes(bytes) = limit { bytes } else { usize::MAX };
        let is_turn = survey.world().tick().0.is_multiple_of(TURN_TICKS);
        self.budget.grant(&survey.sight_index, &survey.findings.eyes, bytes.max(is_turn.into()));

        survey.write_header(!self.has_opened, out);
        let mut check = self.write_entities(survey, out);
        self.write_globals(survey, vantage, out);
        if self.has_opened {
            let plays = |player| vantage == Vantage::Everything || vantage.seats().contains(player);
            survey.events.write(plays, |named| self.witness(survey, named), out);
        }
        // Ends the events.
        out.push(0);
        if survey.world().tick().0.is_multiple_of(CHECK_TICKS) {
            check = self.globals.iter().map(SentGlobal::hash).fold(check, mix);
            check = mix(check, globals::hash_header(survey.world()));
        }
        (check as u16).append_to(out);
        self.has_opened = true;
    }

    /// Sets the steps and the wants, by walking what the viewer had beside what it sees.
    fn plan(&mut self, survey: &mut Survey, seats: Players, linger_ticks: u32) {
        self.steps.clear();
        self.budget.wants.clear();
        let (found, mut next) = (core::mem::take(&mut survey.findings.found), 0);
        for at in 0..self.last_entries.len() {
            let entry = ViewEntry {
                row: survey.moved[self.last_entries[at].row as usize],
                ..self.last_entries[at]
            };
            // Both lists ascend by row, so what is new to the viewer goes in before this entry.
            while let Some(&row) =
                found.get(next).filter(|&&row| row < entry.row && entry.row != GONE)
            {
                self.plan_arrival(survey, row, seats);
                next += 1;
            }
            let is_found = found.get(next) == Some(&entry.row);
            next += usize::from(is_found);
            let obscured_ticks = if entry.is_obscured { entry.waited_ticks + 1 } else { 0 };
            match entry.freshness {
                _ if is_found && survey.findings.grade(entry.row) == Grade::Seen => {
                    self.plan_seen(survey, entry, seats)
                }
                None => {}
                Some(_) if is_found && obscured_ticks < linger_ticks => {
                    let obscured =
                        ViewEntry { is_obscured: true, waited_ticks: obscured_ticks, ..entry };
                    self.steps.push((obscured, entry.is_current().then_some(Op::Hold)));
                }
                // A despawn behind cover is told as leaving the view, or it would give that away.
                Some(_) if entry.row == GONE && !entry.is_obscured => {
                    self.steps.push((entry, Some(Op::Despawn)))
                }
                Some(_) => self.steps.push((entry, Some(Op::Leave))),
            }
        }
        found[next..].iter().for_each(|&row| self.plan_arrival(survey, row, seats));
        survey.findings.found = found;
    }

    fn plan_arrival(&mut self, survey: &mut Survey, row: u32, seats: Players) {
        if survey.findings.grade(row) == Grade::Seen {
            let (place, waited_ticks, freshness, is_obscured, is_confidant) = Default::default();
            self.plan_seen(
                survey,
                ViewEntry { row, place, waited_ticks, freshness, is_obscured, is_confidant },
                seats,
            );
        }
    }

    #[inline(always)]
    fn plan_seen(&mut self, survey: &mut Survey, old: ViewEntry, seats: Players) {
        let owner = survey.sight_index.owner(old.row);
        let is_confidant = owner.is_some_and(|owner| survey.findings.confidants.contains(owner));
        let waited_ticks = if old.is_obscured { 0 } else { old.waited_ticks };
        let entry = ViewEntry { is_confidant, waited_ticks, is_obscured: false, ..old };
        let (op, bytes) = match old.freshness {
            None if self.has_opened && survey.is_new(old.row) => (Op::Spawn, self.whole_bytes),
            None => (Op::Enter, self.whole_bytes),
            Some(_) if !old.is_current() || is_confidant != old.is_confidant => {
                (Op::Renew, self.whole_bytes)
            }
            Some(_) => match survey.update(old.row, old.variant()).len() {
                0 => return self.steps.push((entry, None)),
                bytes => (Op::Update, bytes as u32),
            },
        };
        let is_urgent = owner.is_some_and(|owner| seats.contains(owner));
        // An estimate. At the opening no whole entity has been measured yet.
        let bytes = if self.has_opened { bytes + 2 } else { 64 };
        let haste = if old.freshness.is_none() { ARRIVAL_HASTE } else { 1 };
        self.budget.wants.push(WantedChange {
            row: old.row,
            bytes,
            waited_ticks: waited_ticks.saturating_mul(haste),
            is_urgent,
            is_granted: false,
        });
        self.steps.push((entry, Some(op)));
    }

    /// Takes the steps that were granted, and returns the entities' part of the check.
    fn write_entities(&mut self, survey: &mut Survey, out: &mut Vec<u8>) -> u64 {
        self.entries.clear();
        let mut wants = self.budget.wants.iter();
        let (mut passed, mut place, mut check) = (0, 0, 0);
        for &(mut entry, mut op) in &self.steps {
            if let Some(Op::Update | Op::Renew | Op::Enter | Op::Spawn) = op {
                // `plan_seen` made one want for each of these steps, in their order.
                let is_granted = wants.next().is_some_and(|want| want.is_granted);
                entry.waited_ticks =
                    if is_granted { 0 } else { entry.waited_ticks.saturating_add(1) };
                op = if is_granted { op } else { entry.is_current().then_some(Op::Hold) };
            }
            match op {
                Some(op) => put_varint(out, core::mem::take(&mut passed) << Op::BITS | op as u64),
                None => passed += u64::from(entry.freshness.is_some()),
            }
            entry.freshness = match op {
                Some(Op::Leave | Op::Despawn | Op::End) => continue,
                None if !entry.is_current() => entry.freshness,
                None => Some(Freshness::Steady),
                Some(Op::Hold) => Some(Freshness::Stale),
                Some(Op::Update) => {
                    out.extend_from_slice(survey.update(entry.row, entry.variant()));
                    Some(Freshness::Steady)
                }
                Some(Op::Renew | Op::Enter | Op::Spawn) => {
                    let (start, world) = (out.len(), survey.world());
                    let whole = identity(survey, entry.row);
                    if entry.freshness.is_none() {
                        whole.0.append_to(out);
                        self.examples.write_prefab(whole.1, out);
                    }
                    self.examples.write_rows(
                        (&survey.plan, world),
                        whole,
                        entry.row as usize,
                        entry.is_confidant,
                        out,
                    );
                    self.whole_bytes =
                        (3 * self.whole_bytes + (out.len() - start) as u32).div_ceil(4);
                    Some(Freshness::Fresh)
                }
            };
            if entry.is_current() && survey.is_checked(entry.row) {
                check = mix(check, survey.digest(entry.row, entry.is_confidant));
            }
            self.entries.push(ViewEntry { place, ..entry });
            place += u32::from(entry.freshness.is_some());
        }
        debug_assert!(wants.next().is_none(), "each want has its step");
        out.push(Op::End as u8);
        check
    }

    fn write_globals(&mut self, survey: &Survey, vantage: Vantage, out: &mut Vec<u8>) {
        self.globals.resize_with(survey.globals.len(), SentGlobal::new);
        let entries = &self.entries;
        let sees = |row| {
            survey.findings.grade(row) == Grade::Seen
                && find(entries, row).is_some_and(ViewEntry::is_current)
        };
        for (place, (held, part)) in self.globals.iter_mut().zip(&survey.plan.globals).enumerate() {
            let owners =
                if part.is_the_engines() { vantage.seats() } else { survey.findings.confidants };
            held.update((place, part, &survey.globals[place]), (owners, sees), &mut self.room, out);
        }
        out.push(0);
    }

    #[inline]
    fn witness(&self, survey: &Survey, named: NamedEntity) -> Option<ViewPlace> {
        let place = |entries, row| {
            find(entries, row).filter(|entry| entry.is_witnessed()).map(|entry| entry.place)
        };
        match named {
            NamedEntity::Present(row) if survey.findings.grade(row) == Grade::Seen => {
                place(&self.entries, row).map(ViewPlace::Now)
            }
            NamedEntity::Despawned(row) => place(&self.last_entries, row).map(ViewPlace::Before),
            _ => None,
        }
    }
}

fn find(entries: &[ViewEntry], row: u32) -> Option<&ViewEntry> {
    entries.binary_search_by_key(&row, |entry| entry.row).ok().map(|at| &entries[at])
}

fn identity(survey: &Survey, row: u32) -> (Entity, Prefab) {
    let all = survey.world().column::<Prefab>();
    (all.entities()[row as usize], all.rows()[row as usize])
}
