//! The topology whose records come from a replay, in which a player can take a seat over.

use retick::{Game, Order, Player, Players, Record, SeatInput, Tick, World};

use crate::event::{Desync, Event, Node};
use crate::pacing::Pacer;
use crate::play::{CommandKeys, Status};
use crate::replay::{Replay, ReplayCursor, ReplayError};
use crate::timeline::Timeline;

pub(crate) struct Playback<G: Game> {
    replay: Replay<G>,
    cursor: ReplayCursor<G>,
    /// Whether the world is still the recorded one, so that the stored hashes apply.
    is_faithful: bool,
    /// The seats that were taken over.
    seats: Players,
    /// What those give to the next tick.
    own: Option<LocalTick<G>>,
}

struct LocalTick<G: Game> {
    inputs: Vec<SeatInput<G::Input>>,
    commands: Vec<Order<G::Command>>,
}

impl<G: Game> Playback<G> {
    pub fn new(replay: Replay<G>) -> Self {
        Self {
            replay,
            cursor: ReplayCursor::in_take(0),
            is_faithful: false,
            seats: Players::NONE,
            own: None,
        }
    }

    pub fn replay(&self) -> &Replay<G> {
        &self.replay
    }

    pub fn seats(&self) -> Players {
        self.seats
    }

    pub fn status(&self) -> Status {
        if self.seats.is_empty() { Status::Watching } else { Status::Playing }
    }

    /// Makes a seat a local one from the next tick on.
    pub fn take_over(&mut self, player: Player) {
        self.seats.insert(player);
        self.resume(false);
    }

    /// Hands every seat back to the recording, whose world the timeline has been given.
    pub fn hand_back(&mut self) {
        self.seats = Players::NONE;
        self.resume(true);
    }

    fn record(&mut self, tick: Tick) -> Option<&Record<G>> {
        self.cursor.record(&self.replay, tick)
    }

    /// Has the next seek go to a tick of that take.
    pub fn turn_to(&mut self, take: usize) {
        (self.cursor, self.is_faithful) =
            (ReplayCursor::in_take(take.min(self.replay.takes() - 1)), false);
    }

    /// The recorded world of `tick`, or of the nearest before it. It is run from the keyframe
    /// before it, or from the present world if that is nearer.
    pub fn world_at(
        &mut self,
        timeline: &mut Timeline<G>,
        tick: Tick,
    ) -> Result<World, ReplayError> {
        let take = self.cursor.take();
        self.replay.tune(take, &mut timeline.runner, &timeline.start)?;
        let keyframe = self.replay.keyframe_before(take, tick);
        let mut world = match timeline.verified() {
            present if self.is_faithful && (keyframe..=tick).contains(&present) => {
                timeline.world(present).clone()
            }
            _ => self
                .replay
                .world_from(take, keyframe, &timeline.start)?
                .ok_or(ReplayError::CutShort)?,
        };
        while world.tick() < tick
            && self.cursor.step(&self.replay, &mut timeline.runner, &mut world)?
        {}
        Ok(world)
    }

    /// Goes on from a world; `is_faithful` if it is a recorded one.
    pub fn resume(&mut self, is_faithful: bool) {
        (self.is_faithful, self.own) = (is_faithful, None);
    }

    /// Reports, once, a hash that is not the recorded one.
    pub fn check_hash(&mut self, timeline: &mut Timeline<G>) {
        let Some((tick, stored)) = self.cursor.stored_hash().filter(|_| self.is_faithful) else {
            return;
        };
        if timeline.hashes(tick).is_some_and(|hashes| hashes.world != stored) {
            self.is_faithful = false;
            timeline.tell(Event::Desync(Box::new(Desync {
                tick,
                with: Node::Host,
                differences: Vec::new(),
                snapshots: None,
            })));
        }
    }

    /// Takes a jump in the recording, and says whether ticks may run.
    pub fn pace(&mut self, timeline: &mut Timeline<G>, pacer: &mut Pacer) -> bool {
        let next = timeline.head() + 1;
        if !self.seats.is_empty() || !pacer.is_due() || self.record(next).is_some() {
            return true;
        }
        // Every keyframe and tuning was checked at the start, so this fails only at the end.
        if let Ok(Some(world)) = self.cursor.jump(&self.replay, next, &timeline.start)
            && self.replay.tune(self.cursor.take(), &mut timeline.runner, &timeline.start).is_ok()
        {
            timeline.replace(&world);
            self.resume(true);
        }
        pacer.rest_on_head();
        false
    }

    pub fn next_input_tick(&self, timeline: &Timeline<G>) -> Option<Tick> {
        (!self.seats.is_empty() && self.own.is_none()).then(|| timeline.head() + 1)
    }

    pub fn put_inputs(&mut self, inputs: &[SeatInput<G::Input>], keys: &mut CommandKeys<G>) {
        let own = self.own.insert(LocalTick { inputs: inputs.to_vec(), commands: Vec::new() });
        self.seats
            .iter()
            .for_each(|player| keys.take_for(player, |order| own.commands.push(order)));
    }

    pub fn before_tick(&mut self, timeline: &mut Timeline<G>) {
        self.check_hash(timeline);
        let (head, local, own) = (timeline.head(), self.seats, self.own.take());
        match self
            .cursor
            .view_after(&self.replay, timeline.world(head))
            .filter(|_| local.is_empty())
        {
            Some(Ok((world, occurrences))) => return timeline.confirm_world(world, occurrences),
            // It rests on the last tick that is whole.
            Some(Err(_)) => return,
            None => {}
        }
        let (players, recorded) = (timeline.world(head).humans(), self.record(head + 1));
        if recorded.is_none() && own.is_none() {
            return;
        }
        timeline.confirm(|_, record| {
            match recorded {
                Some(recorded) => record.clone_from(recorded),
                // Past the end, the other players stand still.
                None => *record = Record { players, ..Record::new(record.inputs.len() as u16) },
            }
            own.into_iter().for_each(|own| own.overwrite(record, local));
        });
    }
}

impl<G: Game> LocalTick<G> {
    fn overwrite(mut self, record: &mut Record<G>, seats: Players) {
        record.players = record.players.union(seats);
        seats.iter().zip(self.inputs).for_each(|(seat, input)| record.inputs[seat.index()] = input);
        record.commands.retain(|order| !seats.contains(order.key.player));
        record.commands.append(&mut self.commands);
    }
}
