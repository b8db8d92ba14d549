//! Verified and predicted ticks: one type, with no IO, under every session.
//!
//! One ring holds every kind of world, and three counters part it: `verified <= settled <= head`.
//! Ticks up to `settled` were run from whole records, and are never run again. Those after it rest
//! on guesses. So promoting a predicted tick only moves a counter.
//!
//! A settled tick is verified once its record is known to be the match's for good. That is at once,
//! except where others could go on without this node: among peers, and under a host that may be
//! succeeded. Enough of them must be known to hold it first.

mod ahead;
mod incoming;
mod log;
mod matcher;
mod notices;
mod partial;
mod predict;
mod takes;
pub(crate) mod verify;

use std::collections::VecDeque;

use retick::engine::{Between, Easing, History, Role, Runner, Soft, SoftSettings, WorldHasher};

use retick::math::Fx;
use retick::{Entity, Game, Misuse, Occurrence, Players, Record, Tick, World};

use incoming::IncomingWorld;
pub(crate) use log::{Hashes, RecordLog, roomy_record};
pub(crate) use notices::NoticeTracker;
use partial::{Given, PartialView};
use predict::Guess;
pub(crate) use predict::Predictor;
pub(crate) use takes::Takes;

use crate::event::{Event, EventQueue};

/// Fewer worlds than this are not worth letting go while the ring has room for them.
const FEWEST_KEPT_TICKS: u32 = 32;

/// Every node has room for this many records past its settled tick.
pub(crate) const LEAST_BACKLOG_TICKS: u32 = 256;

/// The sizes and settings of a timeline.
pub(crate) struct TimelineSize {
    pub window_ticks: u32,
    /// Verified worlds kept, besides the window.
    pub history_ticks: u32,
    /// Confirmed records that can wait to be verified.
    pub backlog_ticks: u32,
    pub soft: SoftSettings,
    /// `None` shows rollbacks as they are.
    pub ease_within: Option<Fx>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub rollbacks: u64,
    pub resimulated_ticks: u64,
    pub last_rollback_ticks: u32,
    pub promoted_ticks: u64,
    pub predicted_entity_steps: u64,
}

pub(crate) struct Timeline<G: Game> {
    pub runner: Runner<G>,
    pub start: World,
    pub notices: NoticeTracker<G::Event>,
    pub soft: Soft,
    pub easing: Easing,
    pub counts: Counts,
    pub tamper_at: Option<Tick>,
    pub takes: Takes<G>,
    log: RecordLog<G>,
    history: History,
    guesses: Vec<Guess<G>>,
    hasher: WorldHasher,
    /// The view has heard that the ticks up to here are final, so running them again is silent.
    verified: Tick,
    settled: Tick,
    head: Tick,
    /// The records up to here will never be taken back.
    final_through: Tick,
    /// What happened on the ticks that are settled but not verified, in order.
    unconfirmed: VecDeque<(Tick, Occurrence<G::Event>)>,
    /// No world before this one was computed from the present past.
    oldest: Tick,
    /// How many worlds before the verified one can still be needed. The ring has room for more, as
    /// the lead varies.
    kept_ticks: u32,
    /// The worlds before this one have been let go.
    released_before: Tick,
    backlog_ticks: u32,
    /// The predicted worlds no longer follow from the settled one.
    diverged: bool,
    /// Something has arrived that may change a guess.
    doubted: bool,
    /// The predicted ticks that this rollback has run again so far, as verified ones.
    rerun_ticks: u32,
    incoming: IncomingWorld,
    /// What blends in the last two worlds, as it was before this update's rollback, while
    /// `stashed`.
    before_rollback: Option<[World; 2]>,
    stashed: bool,
    ahead: Option<Box<[World; 2]>>,
    scratch: Record<G>,
    size: TimelineSize,
    /// For each confirmed tick that is not to be run, what settles it.
    given: VecDeque<Given<G::Event>>,
    /// The last tick that a replay gave.
    pub last_given: Tick,
    partial: Option<Box<PartialView<G::Event>>>,
}

/// The parts of a timeline that hold worlds.
struct TimelineWorlds {
    start: World,
    history: History,
    soft: Soft,
    easing: Easing,
    before_rollback: Option<[World; 2]>,
    incoming: IncomingWorld,
}

impl TimelineWorlds {
    fn new(start: World, size: &TimelineSize) -> Self {
        let mut history = History::new(&start, (size.history_ticks + size.window_ticks) as usize);
        let easing = Easing::new(&start, size.ease_within.unwrap_or(Fx::ZERO));
        // From here on every copy of the level is a share of the ring's.
        let start = history.keep(start.tick());
        Self {
            history,
            soft: Soft::new(&start, size.soft, size.window_ticks as usize),
            before_rollback: (size.ease_within.is_some() && easing.has_work())
                .then(|| [start.clone(), start.clone()]),
            easing,
            incoming: IncomingWorld::new(&start),
            start,
        }
    }
}

impl<G: Game> Timeline<G> {
    pub fn new(runner: Runner<G>, start: World, size: TimelineSize) -> Self {
        let (seats, hash, mut notices) = (start.seats(), start.hash(), NoticeTracker::new());
        notices.confirm_replacement(None, &start);
        let TimelineWorlds { start, history, soft, easing, before_rollback, incoming } =
            TimelineWorlds::new(start, &size);
        let guess = |_| Guess {
            record: log::roomy_record(seats),
            is_exact: false,
            looked_back: false,
            occurrences: Vec::with_capacity(32),
        };
        let mut log = RecordLog::new(seats, history.capacity() + size.backlog_ticks as usize);
        log.set_hashes(Tick(0), Hashes::default().then(hash));
        Self {
            runner,
            notices,
            soft,
            before_rollback,
            easing,
            counts: Counts::default(),
            tamper_at: None,
            takes: Takes::new(),
            log,
            history,
            guesses: (0..size.window_ticks.max(1).next_power_of_two()).map(guess).collect(),
            hasher: WorldHasher::default(),
            verified: Tick(0),
            head: Tick(0),
            oldest: Tick(0),
            kept_ticks: size.history_ticks.max(FEWEST_KEPT_TICKS),
            released_before: Tick(0),
            settled: Tick(0),
            final_through: Tick(u32::MAX),
            unconfirmed: VecDeque::with_capacity(256),
            backlog_ticks: size.backlog_ticks,
            diverged: false,
            doubted: false,
            rerun_ticks: 0,
            incoming,
            stashed: false,
            ahead: None,
            scratch: log::roomy_record(seats),
            size,
            given: VecDeque::new(),
            last_given: Tick(0),
            partial: None,
            start,
        }
    }

    #[inline]
    pub fn log(&self) -> &RecordLog<G> {
        &self.log
    }

    /// The newest tick whose world is final.
    #[inline]
    pub fn verified(&self) -> Tick {
        self.verified
    }

    /// The newest tick that was run from its whole record. Prediction starts from here.
    #[inline]
    pub fn settled(&self) -> Tick {
        self.settled
    }

    /// Lets ticks be verified up to this one, and no further. With none set, all are as they
    /// settle.
    #[inline]
    pub fn set_final_through(&mut self, tick: Tick) {
        self.final_through = tick;
    }

    /// The same for a word that can come out of order.
    #[inline]
    pub fn raise_final_through(&mut self, tick: Tick) {
        self.final_through = self.final_through.max(tick);
    }

    /// The roster of the verified tick, and of each record since.
    pub fn open_rosters(&self) -> impl Iterator<Item = Players> {
        (self.verified.0..=self.log.last().0).map(|tick| self.log.record(Tick(tick)).players)
    }

    /// Takes back every prediction, and the records after `tick`, which must not be final.
    pub fn rewind_to(&mut self, tick: Tick) {
        debug_assert!(tick >= self.verified);
        // The ring is about to seem to reach further back than it does.
        self.oldest = self.oldest();
        self.log.truncate(tick);
        self.settled = self.settled.min(tick);
        self.unconfirmed.retain(|(at, _)| *at <= self.settled);
        self.notices.roll_back(self.settled + 1);
        self.drop_incoming();
        self.soft.reseed();
        (self.head, self.diverged, self.ahead) = (self.settled, false, None);
    }

    /// The last tick that can be run while the ring still holds the verified world and the one
    /// before.
    #[inline]
    pub fn last_in_reach(&self) -> Tick {
        self.verified + (self.history.capacity() as u32 - 2)
    }

    /// Whether no new tick can run until more of the settled ones are verified.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.verified < self.settled && self.head >= self.last_in_reach()
    }

    /// Whether the next tick can run, when no more than `window_ticks` may rest on guesses.
    #[inline]
    pub fn may_advance(&self, window_ticks: u32) -> bool {
        let lead = self.head.since(self.settled);
        (lead < window_ticks || lead == 0 && self.log.last() > self.head) && !self.is_full()
    }

    #[inline]
    pub fn events(&mut self) -> &mut EventQueue<G::Event> {
        &mut self.notices.events
    }

    pub fn tell(&mut self, event: Event<G::Event>) {
        self.notices.events.push(event);
    }

    /// The newest tick that has been run at all.
    #[inline]
    pub fn head(&self) -> Tick {
        self.head
    }

    /// The oldest tick whose world is held.
    #[inline]
    pub fn oldest(&self) -> Tick {
        self.oldest
            .max(self.released_before)
            .max(self.head.back(self.history.capacity() as u32 - 1))
    }

    /// The world of `tick`, or the nearest that is held.
    #[inline]
    pub fn world(&self, tick: Tick) -> &World {
        self.history.world(tick.min(self.head).max(self.oldest()))
    }

    pub fn settled_world(&self, tick: Tick) -> Option<&World> {
        (self.oldest()..=self.settled).contains(&tick).then(|| self.history.world(tick))
    }

    #[inline]
    pub fn hashes(&self, tick: Tick) -> Option<Hashes> {
        (self.log.first().max(self.oldest)..=self.settled)
            .contains(&tick)
            .then(|| self.log.hashes(tick))
    }

    /// The last tick whose record there is room for.
    #[inline]
    pub fn last_with_room(&self) -> Tick {
        self.settled + self.backlog_ticks
    }

    /// Confirms the next tick. `fill` must overwrite every part of the record.
    #[inline]
    pub fn confirm(&mut self, fill: impl FnOnce(&G, &mut Record<G>)) {
        self.doubted = true;
        self.confirm_known(fill);
    }

    /// Like [`confirm`](Self::confirm), for a record that the predictor already gives, so no guess
    /// changes.
    #[inline]
    pub fn confirm_known(&mut self, fill: impl FnOnce(&G, &mut Record<G>)) {
        fill(self.runner.game(), self.log.push());
    }

    /// Has the next reconcile check its guesses.
    #[inline]
    pub fn doubt(&mut self) {
        self.doubted = true;
    }

    /// Has the next reconcile predict again under new policies, from fresh live state for `entity`
    /// or for all.
    pub fn policies_changed(&mut self, entity: Option<Entity>) {
        match entity {
            Some(entity) => self.soft.forget(entity),
            None => self.soft.reseed(),
        }
        self.diverge();
    }

    /// Has the next reconcile run every predicted tick again.
    pub fn predict_afresh(&mut self) {
        self.diverge();
    }

    /// The newest verified world, beside the queue of events.
    #[inline]
    pub fn verified_with_events(&mut self) -> (&World, &mut EventQueue<G::Event>) {
        (self.history.world(self.verified), &mut self.notices.events)
    }

    /// Sets `roles` to that of each entity of the head.
    #[inline]
    pub fn assign_roles(&mut self, roles: &mut Vec<Role>) {
        self.runner.policies_mut().assign(self.history.world(self.head), roles);
    }

    /// The easing to change, beside the worlds that it needs.
    pub fn easing_with_worlds(&mut self, ticks: [Tick; 4]) -> (&mut Easing, [&World; 4]) {
        let held = ticks.map(|tick| tick.min(self.head).max(self.oldest()));
        (&mut self.easing, held.map(|tick| self.history.world(tick)))
    }

    /// Settles up to `budget` confirmed ticks, none past `limit`, then runs again whichever
    /// predicted ticks were wrong. It does that once, however many records arrived.
    #[inline]
    pub fn reconcile(
        &mut self,
        predictor: &dyn Predictor<G>,
        limit: Tick,
        budget: u32,
    ) -> Result<(), Misuse> {
        debug_assert!(self.verified <= self.settled && self.settled <= self.head);
        let target = self.log.last().min(limit).min(self.settled + budget);
        let before = (self.verified, self.settled);
        self.verify_through(self.final_through);
        // A patch that does not fit takes the later records back.
        while self.settled < target.min(self.last_in_reach()).min(self.log.last()) {
            self.settle_next()?;
        }
        let advanced = before.1 < self.settled;
        // With nothing predicted, soft entities have no error left to correct.
        if self.settled == self.head {
            self.soft.reseed();
        } else if advanced && !self.soft.is_empty() {
            self.soft.compare(self.history.world(self.settled));
        }
        let doubted = core::mem::take(&mut self.doubted);
        let first_wrong = if self.diverged {
            Some(self.settled + 1)
        } else {
            doubted.then(|| self.first_wrong(predictor)).flatten()
        };
        if let Some(first) = first_wrong {
            self.resimulate(predictor, first)?;
        }
        if before != (self.verified, self.settled) || first_wrong.is_some() {
            self.history.present(self.head);
            self.cancel_lapsed();
        }
        Ok(())
    }

    #[inline]
    fn cancel_lapsed(&mut self) {
        if !self.notices.has_open() {
            return;
        }
        let [verified, settled, head] =
            [self.verified, self.settled, self.head].map(|at| self.history.world(at));
        self.notices.cancel_lapsed_behind(verified, settled, head);
    }

    /// Runs one new tick: settled if its record is there and all before it are settled.
    #[inline]
    pub fn advance(&mut self, predictor: &dyn Predictor<G>) -> Result<(), Misuse> {
        if self.settled == self.head && self.log.last() > self.head {
            self.settle_next()?;
            self.diverged = false;
            self.cancel_lapsed();
            return Ok(());
        }
        self.head += 1;
        self.predict(predictor, self.head, false)?;
        self.soft.steer(&mut self.history, self.runner.roles(), self.head, self.settled);
        self.hasher.foresee(self.history.world(self.head));
        self.history.rest();
        Ok(())
    }

    #[inline]
    fn guess_slot(&self, tick: Tick) -> usize {
        // The length is a power of two, and at least the window.
        tick.0 as usize & (self.guesses.len() - 1)
    }

    /// The predicted worlds are about to be overwritten.
    fn diverge(&mut self) {
        if !core::mem::replace(&mut self.diverged, true) {
            self.begin_rollback(self.settled + 1);
        }
    }

    fn begin_rollback(&mut self, first: Tick) {
        self.notices.roll_back(first);
        if first <= self.head {
            self.stash_last_two();
        }
    }

    #[inline]
    fn stash_last_two(&mut self) {
        let last_two = [self.head.back(1).max(self.oldest()), self.head];
        if let Some(stash) = &mut self.before_rollback {
            stash
                .iter_mut()
                .zip(last_two)
                .for_each(|(kept, tick)| self.easing.keep(&mut self.history, tick, kept));
            self.stashed = true;
        }
    }

    /// Has the easing hide what this update's rollback moved. The view is `progress` of the way to
    /// the head.
    #[inline]
    pub fn ease_rollback(&mut self, progress: Fx) {
        if core::mem::take(&mut self.stashed)
            && let Some([from, to]) = &self.before_rollback
            && (self.oldest()..=self.head).contains(&to.tick())
        {
            let progress = if to.tick() == self.head { progress } else { Fx::ONE };
            let [new_from, new_to] =
                [from.tick().max(self.oldest()), to.tick()].map(|tick| self.history.world(tick));
            let moments =
                [(from, to), (new_from, new_to)].map(|(from, to)| Between { from, to, progress });
            self.easing.absorb(moments, &self.soft);
        }
    }
}
