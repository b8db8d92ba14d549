//! The session whose records come from a replay, in which a player can take a seat over.

use retick::engine::Mode;

use retick::{Game, Order, Players, Record, SeatInput, Tick, World};

use super::base::Base;
use super::role::{Parts, Role};
use crate::event::{Desync, Event, Node};
use crate::replay::{Cursor, Replay, ReplayError};
use crate::timeline::Predictor;

pub(super) struct Playback<G: Game> {
    pub replay: Replay<G>,
    cursor: Cursor<G>,
    /// Whether the world is still the recorded one, so that the stored hashes apply.
    is_faithful: bool,
    /// What the seats that were taken over give to the next tick.
    own: Option<Own<G>>,
}

struct Own<G: Game> {
    inputs: Vec<SeatInput<G::Input>>,
    commands: Vec<Order<G::Command>>,
}

impl<G: Game> Playback<G> {
    pub fn new(replay: Replay<G>) -> Self {
        Self { replay, cursor: Cursor::in_take(0), is_faithful: false, own: None }
    }

    fn record(&mut self, tick: Tick) -> Option<&Record<G>> {
        self.cursor.record(&self.replay, tick)
    }

    /// Has the next seek go to a tick of that take.
    pub fn turn_to(&mut self, take: usize) {
        (self.cursor, self.is_faithful) = (Cursor::in_take(take.min(self.replay.takes() - 1)), false);
    }

    /// The recorded world of `tick`, or of the nearest before it. It is run from the keyframe before it,
    /// or from the present world if that is nearer.
    pub fn world_at(&mut self, base: &mut Base<G, ()>, tick: Tick) -> Result<World, ReplayError> {
        let (timeline, take) = (&mut base.timeline, self.cursor.take());
        let keyframe = self.replay.keyframe_before(take, tick);
        let mut world = match timeline.verified() {
            present if self.is_faithful && (keyframe..=tick).contains(&present) => {
                timeline.world(present).clone()
            }
            _ => self.replay.world_from(take, keyframe, &timeline.start)?.ok_or(ReplayError::CutShort)?,
        };
        while world.tick() < tick
            && let Some(record) = self.record(world.tick() + 1)
        {
            timeline.runner.step(&mut world, record, Mode::Verified)?;
        }
        Ok(world)
    }

    /// Goes on from a world; `is_faithful` if it is a recorded one.
    pub fn resume(&mut self, is_faithful: bool) {
        (self.is_faithful, self.own) = (is_faithful, None);
    }

    /// Reports, once, a hash that is not the recorded one.
    fn check_hash(&mut self, base: &mut Base<G, ()>) {
        let Some((tick, stored)) = self.cursor.stored_hash().filter(|_| self.is_faithful) else { return };
        if base.timeline.hashes(tick).is_some_and(|hashes| hashes.world != stored) {
            self.is_faithful = false;
            base.tell(Event::Desync(Box::new(Desync {
                tick,
                with: Node::Host,
                differences: Vec::new(),
                snapshots: None,
            })));
        }
    }
}

impl<G: Game> Predictor<G> for Playback<G> {}

impl<G: Game> Role<G, ()> for Playback<G> {
    fn settle(&mut self, parts: &mut Parts<G, ()>) -> Tick {
        self.check_hash(&mut parts.base);
        parts.base.timeline.head()
    }

    fn pace(&mut self, Parts { base, .. }: &mut Parts<G, ()>) -> bool {
        let next = base.timeline.head() + 1;
        if !base.local.is_empty() || !base.pacer.is_due() || self.record(next).is_some() {
            return true;
        }
        // Every keyframe was checked at the start, so there is none only at the end.
        if let Ok(Some(world)) = self.cursor.jump(&self.replay, next, &base.timeline.start) {
            base.timeline.replace(&world);
            self.resume(true);
        }
        base.pacer.rest_on_head();
        false
    }

    fn next_input_tick(&self, base: &Base<G, ()>) -> Option<Tick> {
        (!base.local.is_empty() && self.own.is_none()).then(|| base.timeline.head() + 1)
    }

    fn put_inputs(&mut self, base: &mut Base<G, ()>, _: Tick, inputs: &[SeatInput<G::Input>]) {
        let own = self.own.insert(Own { inputs: inputs.to_vec(), commands: Vec::new() });
        base.local.iter().for_each(|player| base.keys.take_for(player, |order| own.commands.push(order)));
    }

    fn before_tick(&mut self, base: &mut Base<G, ()>) {
        self.check_hash(base);
        let (head, local, own) = (base.timeline.head(), base.local, self.own.take());
        let (players, recorded) = (base.timeline.world(head).players(), self.record(head + 1));
        if recorded.is_none() && own.is_none() {
            return;
        }
        base.timeline.confirm(|_, record| {
            match recorded {
                Some(recorded) => record.clone_from(recorded),
                // Past the end, the other players stand still.
                None => *record = Record { players, ..Record::new(record.inputs.len() as u8) },
            }
            own.into_iter().for_each(|own| own.overwrite(record, local));
        });
    }
}

impl<G: Game> Own<G> {
    fn overwrite(mut self, record: &mut Record<G>, seats: Players) {
        record.players = record.players.union(seats);
        seats.iter().zip(self.inputs).for_each(|(seat, input)| record.inputs[seat.index()] = input);
        record.commands.retain(|order| !seats.contains(order.key.player));
        record.commands.append(&mut self.commands);
    }
}
