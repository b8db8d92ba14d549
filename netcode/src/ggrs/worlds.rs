//! Answers ggrs's requests to save, load and advance, and tells the view of each event once.

use ggrs::{GgrsRequest, InputStatus};
use retick::engine::{History, Mode, Runner, WorldHasher};
use retick::{
    Game, Misuse, Occurrence, Order, Player, Players, PredictionKey, Record, SeatInput, Tick, World,
};

use super::checks::{Checkpoint, Checks};
use super::input::Packed;
use super::sessions::SessionShape;
use crate::Event;
use crate::timeline::NoticeTracker;
use crate::timeline::verify::announce_changes;

/// Verified worlds kept. It is more than a ggrs spectator runs in one call.
const HISTORY_TICKS: usize = 64;

pub(super) struct Worlds<G: Game> {
    pub runner: Runner<G>,
    pub notices: NoticeTracker<G::Event>,
    pub history: History,
    pub head: Tick,
    pub verified: Tick,
    pub checks: Checks,
    /// One for each tick of the history.
    notes: Vec<Notes<G>>,
    hasher: Option<WorldHasher>,
    record: Record<G>,
}

/// What a tick left beside its world.
struct Notes<G: Game> {
    occurrences: Vec<Occurrence<G::Event>>,
    checkpoints: Vec<(Player, Checkpoint)>,
    /// Every seat that was kicked up to this tick.
    kicked: Players,
}

impl<G: Game> Worlds<G> {
    pub fn new(runner: Runner<G>, start: &World, shape: &SessionShape) -> Self {
        let (history, mut notices) =
            (History::new(start, HISTORY_TICKS + shape.window_ticks), NoticeTracker::new());
        notices.confirm_replacement(None, start);
        let notes =
            |_| Notes { occurrences: Vec::new(), checkpoints: Vec::new(), kicked: Players::NONE };
        Self {
            runner,
            notices,
            checks: Checks::new(start),
            notes: (0..history.capacity()).map(notes).collect(),
            history,
            head: Tick(0),
            verified: Tick(0),
            hasher: shape.wants_hashes.then(WorldHasher::default),
            record: Record::new(start.seats()),
        }
    }

    fn slot(&self, tick: Tick) -> usize {
        tick.0 as usize % self.notes.len()
    }

    /// The seats that were kicked up to a tick of the history.
    pub fn kicked(&self, tick: Tick) -> Players {
        self.notes[self.slot(tick)].kicked
    }

    /// `confirmed` is the last tick whose inputs are all known.
    pub fn answer<C>(
        &mut self,
        requests: Vec<GgrsRequest<C>>,
        confirmed: Tick,
    ) -> Result<(), Misuse>
    where
        C: ggrs::Config<Input = Packed<G>, State = ()>,
    {
        for request in requests {
            match request {
                // Each tick ran on a copy of the one before, so it is saved already.
                GgrsRequest::SaveGameState { cell, frame } => {
                    let hash = self
                        .hasher
                        .as_mut()
                        .map(|hasher| hasher.hash(self.history.world(self.head)));
                    cell.save(frame, Some(()), hash.map(u128::from));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.head = Tick(frame as u32);
                    self.notices.roll_back(self.head + 1);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.unpack(&inputs);
                    self.step(confirmed)?;
                }
            }
        }
        self.history.present(self.head);
        while self.verified < confirmed.min(self.head) {
            self.verify_next();
        }
        self.notices
            .cancel_lapsed(self.history.world(self.verified), self.history.world(self.head));
        Ok(())
    }

    /// Makes the record of the tick after the head.
    fn unpack(&mut self, inputs: &[(Packed<G>, InputStatus)]) {
        let connected =
            (0..).map(Player).zip(inputs).filter(|(_, input)| input.1 != InputStatus::Disconnected);
        let (before, slot) = (self.kicked(self.head), self.slot(self.head + 1));
        let kickers = connected.clone().filter(|(player, _)| !before.contains(*player));
        let (record, notes, world) =
            (&mut self.record, &mut self.notes[slot], self.history.world(self.head));
        notes.kicked = kickers.fold(before, |kicked, (_, (packed, _))| kicked.union(packed.kicks));
        notes.checkpoints.clear();
        record.players = Players::NONE;
        record.commands.clear();
        for (player, (packed, _)) in connected.filter(|(player, _)| !notes.kicked.contains(*player))
        {
            record.players.insert(player);
            let input = self.runner.game().sanitize(packed.input);
            record.inputs[player.index()] = SeatInput { input, view_lag: 0 };
            notes.checkpoints.extend(packed.checkpoint.map(|checkpoint| (player, checkpoint)));
            // Whatever it sent, a player issues commands for its own seat only.
            let own =
                |order: &Order<_>| Order { key: PredictionKey { player, ..order.key }, ..*order };
            let orders = packed.orders.iter().flatten().map(own);
            record
                .commands
                .extend(orders.filter(|order| order.key.number > world.last_command(player)));
        }
        record.commands.sort_by_key(|order| (order.key.player, order.key.number));
    }

    fn step(&mut self, confirmed: Tick) -> Result<(), Misuse> {
        self.head += 1;
        self.runner.expect_reruns_after(confirmed);
        self.runner.step_boxed(self.history.prepare(self.head), &self.record, Mode::Verified)?;
        let slot = self.slot(self.head);
        let occurrences = &mut self.notes[slot].occurrences;
        occurrences.clear();
        occurrences.extend(self.runner.occurrences());
        if self.head > confirmed {
            occurrences.iter().for_each(|&occurrence| self.notices.predict(self.head, occurrence));
        }
        Ok(())
    }

    fn verify_next(&mut self) {
        let (before, tick) = (self.verified, self.verified + 1);
        announce_changes(&mut self.notices, self.history.world(before), self.history.world(tick));
        let notes = &self.notes[self.slot(tick)];
        notes.occurrences.iter().for_each(|&occurrence| self.notices.confirm(tick, occurrence));
        self.checks.note(self.history.world(tick));
        for &(player, checkpoint) in &notes.checkpoints {
            if let Some(desync) = self.checks.compare(player, checkpoint) {
                self.notices.events.push(Event::Desync(Box::new(desync)));
            }
        }
        self.verified = tick;
    }
}
