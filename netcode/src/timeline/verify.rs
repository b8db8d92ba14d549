//! Settling the next tick, by promoting its prediction or by running its record, and verifying it.

use retick::engine::{Mode, tamper};

use retick::{Game, Misuse, Tick, What, World};

use super::{Hashes, Ledger, Timeline};
use crate::event::Event;

impl<G: Game> Timeline<G> {
    pub(super) fn settle_next(&mut self) -> Result<(), Misuse> {
        let (tick, slot) = (self.settled + 1, self.guess_slot(self.settled + 1));
        let guess = &self.guesses[slot];
        let promoted =
            tick <= self.head && !self.diverged && guess.is_exact && guess.assumed(self.log.record(tick));
        if promoted {
            self.counts.promoted_ticks += 1;
        } else {
            self.diverge();
            self.rerun_ticks += u32::from(tick <= self.head);
            self.runner.expect_reruns_after(tick);
            self.runner.step(self.history.prepare(tick), self.log.record(tick), Mode::Verified)?;
            self.guesses[slot].occurrences.clear();
            self.guesses[slot].occurrences.extend(self.runner.occurrences());
        }
        (self.settled, self.head) = (tick, self.head.max(tick));
        if tick > self.verified {
            self.note_occurrences(tick, slot, promoted);
            self.verify_through(self.final_through.max(self.truth.final_tick()));
        }
        let chain = self.take_truth_if_due(tick);
        if self.tamper_at.take_if(|at| *at <= tick).is_some() {
            self.diverge();
            tamper(self.history.world_mut(tick));
        }
        let hashes = self.log.hashes(tick.back(1)).then(self.hasher.hash(self.history.world(tick)));
        self.log.set_hashes(tick, Hashes { chain: chain.unwrap_or(hashes.chain), ..hashes });
        Ok(())
    }

    /// Keeps what happened on a tick that has just settled. If it cannot be verified yet, the view hears of
    /// it as a prediction, so that no sound waits for the other peers.
    #[inline]
    fn note_occurrences(&mut self, tick: Tick, slot: usize, was_predicted: bool) {
        for &occurrence in &self.guesses[slot].occurrences {
            self.unconfirmed.push_back((tick, occurrence));
            if !was_predicted && tick > self.final_through {
                self.ledger.predict(tick, occurrence);
            }
        }
    }

    /// Tells the view that the settled ticks up to `last` are final.
    #[inline]
    pub(super) fn verify_through(&mut self, last: Tick) {
        while self.verified < last.min(self.settled) {
            let tick = self.verified + 1;
            announce_changes(&mut self.ledger, self.history.world(self.verified), self.history.world(tick));
            while let Some((_, occurrence)) = self.unconfirmed.pop_front_if(|(at, _)| *at == tick) {
                self.ledger.confirm(tick, occurrence);
                if let (What::Disappeared(_), Some(entity)) = (occurrence.what, occurrence.source) {
                    self.runner.policies_mut().set(entity, None);
                }
            }
            self.verified = tick;
        }
    }
}

/// Tells of the changes to the roster and the match between two verified worlds.
#[inline]
pub(crate) fn announce_changes<E: Copy>(ledger: &mut Ledger<E>, before: &World, after: &World) {
    let (tick, events) = (after.tick(), &mut ledger.events);
    let began = |world: &World| world.tick().back(world.match_ticks());
    if began(before) != began(after) {
        events.push(Event::Restarted { tick: began(after) + 1 });
    }
    let (were, are) = (before.humans(), after.humans());
    were.without(are).iter().for_each(|player| events.push(Event::Left { player, tick }));
    are.without(were).iter().for_each(|player| events.push(Event::Joined { player, tick }));
    ledger.announce_finish(after);
}
