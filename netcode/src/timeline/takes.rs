//! What a recorder has to know when a session without links goes on from another world.

use retick::{Game, Record, Tick};

use super::Timeline;

/// A *take* is the play from one such world to the next.
pub(crate) struct Takes<G: Game> {
    /// The number of the present one.
    pub present: u64,
    /// The last that ran any tick, and its number.
    ended: (u64, Vec<Played<G>>),
}

/// A verified tick of a take that has ended.
pub(crate) struct Played<G: Game> {
    pub tick: Tick,
    pub record: Record<G>,
    pub hash: u64,
}

impl<G: Game> Takes<G> {
    pub(super) fn new() -> Self {
        Self { present: 0, ended: (0, Vec::new()) }
    }

    /// The ticks of `take` after `last`, which it ran too late to be pulled.
    pub fn rest_of(&self, take: u64, last: Tick) -> &[Played<G>] {
        let (ended, ticks) = &self.ended;
        let first = ticks.iter().position(|played| *ended == take && played.tick == last + 1);
        &ticks[first.unwrap_or(ticks.len())..]
    }
}

impl<G: Game> Timeline<G> {
    /// The ticks so far were run by a game that is no more, so no recording may start before this
    /// one.
    pub fn begin_take(&mut self) {
        self.end_take();
        self.oldest = self.verified;
    }

    /// Keeps the records that the log is about to forget.
    pub(super) fn end_take(&mut self) {
        let first = self.log.first().max(self.oldest) + 1;
        if first <= self.verified {
            let played = |tick| Played {
                tick,
                record: self.log.record(tick).clone(),
                hash: self.log.hashes(tick).world,
            };
            self.takes.ended =
                (self.takes.present, (first.0..=self.verified.0).map(Tick).map(played).collect());
        }
        self.takes.present += 1;
    }
}
