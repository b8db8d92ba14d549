//! Answers ggrs's requests to save, load and advance, and tells the view of each event once.

use ggrs::{GgrsRequest, InputStatus};
use retick::engine::{History, Mode, Runner, WorldHasher};
use retick::{
    Game, Misuse, Occurrence, Order, Player, Players, PredictionKey, Record, SeatInput, Tick, World,
};

use super::input::Packed;
use super::sessions::Shape;
use crate::timeline::Ledger;
use crate::timeline::verify::announce_changes;

/// Verified worlds kept. It is more than a ggrs spectator runs in one call.
const HISTORY_TICKS: usize = 64;

pub(super) struct Worlds<G: Game> {
    pub runner: Runner<G>,
    pub ledger: Ledger<G::Event>,
    pub history: History,
    pub head: Tick,
    pub verified: Tick,
    /// What happened on each tick of the history.
    occurrences: Vec<Vec<Occurrence<G::Event>>>,
    hasher: Option<WorldHasher>,
    record: Record<G>,
}

impl<G: Game> Worlds<G> {
    pub fn new(runner: Runner<G>, start: &World, shape: &Shape) -> Self {
        let (history, mut ledger) = (History::new(start, HISTORY_TICKS + shape.window_ticks), Ledger::new());
        ledger.confirm_replacement(None, start);
        Self {
            runner,
            ledger,
            occurrences: vec![Vec::new(); history.capacity()],
            history,
            head: Tick(0),
            verified: Tick(0),
            hasher: shape.wants_hashes.then(WorldHasher::default),
            record: Record::new(start.seats()),
        }
    }

    /// `confirmed` is the last tick whose inputs are all known.
    pub fn answer<C>(&mut self, requests: Vec<GgrsRequest<C>>, confirmed: Tick) -> Result<(), Misuse>
    where
        C: ggrs::Config<Input = Packed<G>, State = ()>,
    {
        for request in requests {
            match request {
                // Each tick ran on a copy of the one before, so it is saved already.
                GgrsRequest::SaveGameState { cell, frame } => {
                    let hash = self.hasher.as_mut().map(|hasher| hasher.hash(self.history.world(self.head)));
                    cell.save(frame, Some(()), hash.map(u128::from));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.head = Tick(frame as u32);
                    self.ledger.roll_back(self.head + 1);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.unpack(&inputs);
                    self.step(confirmed)?;
                }
            }
        }
        while self.verified < confirmed.min(self.head) {
            self.verify_next();
        }
        self.ledger.cancel_lapsed(self.history.world(self.verified), self.history.world(self.head));
        Ok(())
    }

    fn unpack(&mut self, inputs: &[(Packed<G>, InputStatus)]) {
        let (record, game) = (&mut self.record, self.runner.game());
        record.players = Players::NONE;
        record.commands.clear();
        for (player, (packed, status)) in (0..).map(Player).zip(inputs) {
            if *status == InputStatus::Disconnected {
                continue;
            }
            record.players.insert(player);
            record.inputs[player.index()] = SeatInput { input: game.sanitize(packed.input), view_lag: 0 };
            // Whatever it sent, a player issues commands for its own seat only.
            let own = |order: &Order<_>| Order { key: PredictionKey { player, ..order.key }, ..*order };
            record.commands.extend(packed.orders.iter().flatten().map(own));
        }
    }

    fn step(&mut self, confirmed: Tick) -> Result<(), Misuse> {
        self.head += 1;
        self.runner.step(self.history.prepare(self.head), &self.record, Mode::Verified)?;
        let occurrences = &mut self.occurrences[self.head.0 as usize % self.history.capacity()];
        occurrences.clear();
        occurrences.extend(self.runner.occurrences());
        if self.head > confirmed {
            occurrences.iter().for_each(|&occurrence| self.ledger.predict(self.head, occurrence));
        }
        Ok(())
    }

    fn verify_next(&mut self) {
        let (before, tick) = (self.verified, self.verified + 1);
        announce_changes(&mut self.ledger, self.history.world(before), self.history.world(tick));
        for &occurrence in &self.occurrences[tick.0 as usize % self.history.capacity()] {
            self.ledger.confirm(tick, occurrence);
        }
        self.verified = tick;
    }
}
