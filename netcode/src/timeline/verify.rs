//! Settling the next tick, by promoting its prediction or by running its record, and verifying it.

use retick::engine::{Mode, tamper};

use retick::{Game, Misuse, Tick, What, World};

use super::notices::are_alike;
use super::{Hashes, NoticeTracker, Timeline};
use crate::event::{Event, EventQueue};

impl<G: Game> Timeline<G> {
    pub(super) fn settle_next(&mut self) -> Result<(), Misuse> {
        let (tick, slot) = (self.settled + 1, self.guess_slot(self.settled + 1));
        let guess = &self.guesses[slot];
        let was_foreseen =
            tick <= self.head && !self.diverged && guess.assumed(self.log.record(tick));
        let is_exact = guess.is_exact;
        // A tick is given, promoted or run, in that order of preference.
        if let Some(given) = self.given.pop_front() {
            let Some(()) = self.take_given(tick, given) else { return Ok(()) };
            self.rerun_ticks += u32::from(tick <= self.head);
        } else if was_foreseen && is_exact {
            self.counts.promoted_ticks += 1;
        } else {
            self.runner.expect_reruns_after(tick);
            if was_foreseen && tick < self.head && self.soft.is_empty() {
                self.check_prediction(tick)?;
            } else {
                self.diverge();
                self.runner.step_boxed(
                    self.history.prepare(tick),
                    self.log.record(tick),
                    Mode::Verified,
                )?;
            }
            self.rerun_ticks += u32::from(self.diverged && tick <= self.head);
            self.runner.copy_occurrences(&mut self.guesses[slot].occurrences);
        }
        (self.settled, self.head) = (tick, self.head.max(tick));
        // A repair runs verified ticks again, and those have been told of.
        if tick > self.verified {
            self.note_occurrences(tick, slot, !self.diverged);
            self.verify_through(self.final_through.max(self.incoming.final_tick()));
        }
        // Before the hash, which must be of the world that is kept.
        let chain = self.take_incoming_if_due(tick);
        if self.tamper_at.take_if(|at| *at <= tick).is_some() {
            core::hint::cold_path();
            self.diverge();
            tamper(self.history.world_mut(tick));
        }
        let hashes = self.log.hashes(tick.back(1)).then(self.hasher.hash(self.history.world(tick)));
        self.log.set_hashes(tick, Hashes { chain: chain.unwrap_or(hashes.chain), ..hashes });
        Ok(())
    }

    /// Runs a tick whose record was guessed right, but in which something was frozen. If that thing
    /// turns out to have been at rest, the predictions after it stand.
    #[inline(never)]
    fn check_prediction(&mut self, tick: Tick) -> Result<(), Misuse> {
        self.stash_last_two();
        let (runner, record) = (&mut self.runner, self.log.record(tick));
        let is_same = self
            .history
            .rerun(tick, |world| runner.step_boxed(world, record, Mode::Verified).map(drop))?;
        if is_same
            && are_alike(
                &self.guesses[self.guess_slot(tick)].occurrences,
                self.runner.occurrences(),
            )
        {
            self.counts.resimulated_ticks += 1;
        } else {
            self.diverged = true;
            self.notices.roll_back(tick);
        }
        Ok(())
    }

    /// Lets go of what `verified`, which has just moved on by one, leaves behind.
    #[inline]
    fn retire_worlds(&mut self) {
        let in_ring = self.head.back(self.history.capacity() as u32 - 1);
        self.history.settle(self.verified.back(2));
        if let Some(tick) = self
            .verified
            .0
            .checked_sub(self.kept_ticks + 1)
            .map(Tick)
            .filter(|&tick| tick >= in_ring)
        {
            self.history.release(tick);
            self.released_before = tick + 1;
        }
    }

    /// Keeps what happened on a tick that has just settled. If it cannot be verified yet, the view
    /// hears of it as a prediction, so that no sound waits for the other peers.
    #[inline]
    fn note_occurrences(&mut self, tick: Tick, slot: usize, was_predicted: bool) {
        for &occurrence in &self.guesses[slot].occurrences {
            self.unconfirmed.push_back((tick, occurrence));
            if !was_predicted && tick > self.final_through {
                self.notices.predict(tick, occurrence);
            }
        }
    }

    /// Tells the view that the settled ticks up to `last` are final.
    #[inline]
    pub(super) fn verify_through(&mut self, last: Tick) {
        while self.verified < last.min(self.settled) {
            let tick = self.verified + 1;
            announce_changes(
                &mut self.notices,
                self.history.world(self.verified),
                self.history.world(tick),
            );
            while let Some((_, occurrence)) = self.unconfirmed.pop_front_if(|(at, _)| *at == tick) {
                self.notices.confirm(tick, occurrence);
                if let (What::Disappeared(_), Some(entity)) = (occurrence.what, occurrence.source) {
                    self.runner.policies_mut().set(entity, None);
                }
            }
            self.verified = tick;
            self.retire_worlds();
        }
    }
}

/// Tells of the changes to the roster and the match between two verified worlds.
#[inline]
pub(crate) fn announce_changes<E: Copy>(
    notices: &mut NoticeTracker<E>,
    before: &World,
    after: &World,
) {
    if began(before) != began(after) || !after.keeps_roster_of(before) {
        announce_restart_and_roster(&mut notices.events, before, after);
    }
    notices.announce_finish(after);
}

#[inline]
fn began(world: &World) -> Tick {
    world.tick().back(world.match_ticks())
}

#[cold]
fn announce_restart_and_roster<E>(events: &mut EventQueue<E>, before: &World, after: &World) {
    if began(before) != began(after) {
        events.push(Event::Restarted { tick: began(after) + 1 });
    }
    let (tick, were, are) = (after.tick(), before.humans(), after.humans());
    were.without(are).iter().for_each(|player| events.push(Event::Left { player, tick }));
    are.without(were).iter().for_each(|player| events.push(Event::Joined { player, tick }));
}
