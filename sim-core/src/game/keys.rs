//! Running commands, and labelling what they cause with their keys.

use super::spawn::Spawner;
use super::{Game, Sim, Stage};
use crate::state::ids::{PredictionKey, Reason, Verdict};
use crate::world::builtin::{VERDICTS, VERDICTS_KEPT, Verdicts};

impl Stage {
    /// The key that labels what is spawned and emitted now. Store it to label later work.
    #[inline]
    pub fn key(&self) -> Option<PredictionKey> {
        self.key
    }

    fn record_verdict(&mut self, key: PredictionKey, verdict: Verdict) {
        let seats = self.world.builtin_mut(VERDICTS);
        let row =
            seats.rows().iter().position(|seat| seat.player == key.player).unwrap_or_else(|| {
                let latest = [Verdict::Accepted; VERDICTS_KEPT as usize];
                seats.values.push(Verdicts { player: key.player, last_number: 0, latest });
                seats.rows().len() - 1
            });
        let seat = seats.row_mut(row);
        seat.last_number = key.number;
        seat.latest[(key.number % VERDICTS_KEPT) as usize] = verdict;
    }
}

impl<G: Game> Sim<G> {
    /// Labels what `work` spawns and emits with `key`: the later steps of what a command began.
    pub fn with_key<R>(
        &mut self,
        key: Option<PredictionKey>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let outer = core::mem::replace(&mut self.stage.key, key);
        let result = work(self);
        self.stage.key = outer;
        result
    }

    /// Like [`with_key`](Self::with_key), and makes the key the spawner too, with a run of counts
    /// for each `part`. So what a later step spawns keeps its id even if an earlier command falls.
    pub(crate) fn as_part_of_key(
        &mut self,
        key: Option<PredictionKey>,
        part: u32,
        work: impl FnOnce(&mut Self),
    ) {
        let outer = self.stage.spawner;
        // 256 counts to a part, after the command's own. An id that is taken is passed over by
        // `spawn`.
        let keyed = key.map(|key| Spawner::Key(key, part.wrapping_add(1) << 8));
        self.stage.spawner = keyed.unwrap_or(Spawner::Prefab);
        self.with_key(key, work);
        self.stage.spawner = outer;
    }

    /// Gives `key` its verdict, unless it is not the next of its seat. With no action it expires.
    pub(crate) fn settle(
        &mut self,
        game: &G,
        key: PredictionKey,
        after: Option<u32>,
        action: Option<&G::Command>,
    ) {
        if self.last_command(key.player).checked_add(1) != Some(key.number) {
            return;
        }
        let seated = Some(key.player) == self.server() || self.players().contains(key.player);
        let verdict = match action.filter(|_| seated && self.finished_at().is_none()) {
            None => Verdict::Expired,
            Some(_)
                if after.is_some_and(|number| {
                    self.verdict(PredictionKey { number, ..key }) != Some(Verdict::Accepted)
                }) =>
            {
                Verdict::Rejected(Reason::DEPENDENCY)
            }
            Some(action) => self.with_key(Some(key), |sim| sim.check_and_apply(game, key, action)),
        };
        self.stage.record_verdict(key, verdict);
    }

    fn check_and_apply(&mut self, game: &G, key: PredictionKey, action: &G::Command) -> Verdict {
        if let Err(reason) = game.check(self, key.player, action) {
            return Verdict::Rejected(reason);
        }
        self.stage.spawner = Spawner::Key(key, 0);
        game.apply(self, key.player, action);
        self.stage.spawner = Spawner::Prefab;
        Verdict::Accepted
    }
}
