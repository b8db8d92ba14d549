//! Running ticks on guessed records, and running them again when a guess was wrong.

use retick::engine::Mode;

use retick::{Game, Misuse, Occurrence, Players, Record, Tick, What};

use super::{RecordLog, Timeline};

/// Guesses the records of ticks that are not confirmed yet.
pub(crate) trait Predictor<G: Game> {
    /// Overwrites `record` with the best guess for `tick`, and returns whose inputs are guessed.
    fn predict(&self, game: &G, log: &RecordLog<G>, tick: Tick, record: &mut Record<G>) -> Players;
}

/// What one predicted tick assumed, and what came of it.
pub(super) struct Guess<G: Game> {
    pub record: Record<G>,
    pub is_exact: bool,
    pub looked_back: bool,
    pub occurrences: Vec<Occurrence<G::Event>>,
}

impl<G: Game> Guess<G> {
    /// Whether `record` would have run the same. View lags drift, and only the rare tick reads
    /// them.
    #[inline]
    pub fn assumed(&self, record: &Record<G>) -> bool {
        if self.looked_back {
            self.record == *record
        } else {
            self.record.same_but_for_view_lags(record)
        }
    }
}

impl<G: Game> Timeline<G> {
    #[inline]
    pub(super) fn first_wrong(&mut self, predictor: &dyn Predictor<G>) -> Option<Tick> {
        (self.settled.0 + 1..=self.head.0).map(Tick).find(|&tick| {
            guess_record(predictor, self.runner.game(), &self.log, tick, &mut self.scratch);
            !self.guesses[self.guess_slot(tick)].assumed(&self.scratch)
        })
    }

    pub(super) fn resimulate(
        &mut self,
        predictor: &dyn Predictor<G>,
        first: Tick,
    ) -> Result<(), Misuse> {
        if !core::mem::take(&mut self.diverged) {
            self.begin_rollback(first);
        }
        let ticks = (self.head + 1).since(first);
        (0..ticks).try_for_each(|offset| self.predict(predictor, first + offset, true))?;
        let ticks = ticks + core::mem::take(&mut self.rerun_ticks);
        if ticks > 0 {
            self.counts.rollbacks += 1;
            self.counts.resimulated_ticks += u64::from(ticks);
            self.counts.last_rollback_ticks = ticks;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn predict(
        &mut self,
        predictor: &dyn Predictor<G>,
        tick: Tick,
        again: bool,
    ) -> Result<(), Misuse> {
        let slot = self.guess_slot(tick);
        let guess = &mut self.guesses[slot];
        let guessed =
            guess_record(predictor, self.runner.game(), &self.log, tick, &mut guess.record);
        let held = Some(&self.soft).filter(|soft| again && !soft.is_empty());
        let world = self.history.prepare(tick);
        if let Some(partial) = self.partial.as_ref().filter(|_| tick == self.settled + 1) {
            partial.scope.complete(world);
        }
        held.inspect(|soft| soft.overlay(world));
        self.runner.expect_reruns_after(self.settled);
        let outcome =
            self.runner.step_boxed(world, &guess.record, Mode::Predicted { guessed, held })?;
        // What this tick wrote to a soft entity was already counted when the tick was new.
        held.filter(|_| tick == self.head).inspect(|soft| soft.overlay(world));
        guess.is_exact = outcome.is_exact && held.is_none();
        guess.looked_back = outcome.looked_back;
        self.runner.copy_occurrences(&mut guess.occurrences);
        if self.partial.is_some() {
            // The server tells of no other seat's keys, so a prediction that had one could never be
            // confirmed.
            let local = self.runner.policies().local();
            guess
                .occurrences
                .iter_mut()
                .for_each(|it| it.key = it.key.filter(|key| local.contains(key.player)));
        }
        if tick > self.verified {
            for &occurrence in &guess.occurrences {
                // No rollback repeats what a soft entity did, so its next event is not that one,
                // moved.
                let is_soft = occurrence.source.is_some_and(|source| self.soft.holds(source));
                if !again && is_soft && matches!(occurrence.what, What::Event(_)) {
                    self.notices.predict_new(tick, occurrence);
                } else {
                    self.notices.predict(tick, occurrence);
                }
            }
        }
        self.counts.predicted_entity_steps += outcome.entities_run as u64;
        Ok(())
    }
}

#[inline]
pub(super) fn guess_record<G: Game>(
    predictor: &dyn Predictor<G>,
    game: &G,
    log: &RecordLog<G>,
    tick: Tick,
    record: &mut Record<G>,
) -> Players {
    if tick <= log.last() {
        record.clone_from(log.record(tick));
        Players::NONE
    } else {
        predictor.predict(game, log, tick, record)
    }
}
