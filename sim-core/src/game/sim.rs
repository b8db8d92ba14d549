//! What a game's methods are handed: the stage, the inputs and a place for events.

use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};

use super::events::{Emit, Entry, What};
use super::{Game, Stage};
use crate::State;
use crate::ids::{Entity, Player, Players};
use crate::math::Fx;
use crate::world::Column;
use crate::world::builtin::Teleports;
use crate::world::column::typed;
use crate::world::schema::{Kind, MAX_BLEND_LANES};

/// A view lag counts in this many steps to a tick.
pub const VIEW_LAG_STEPS: u8 = 4;

/// What one seat gives to one tick.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SeatInput<I> {
    /// The player's input.
    pub input: I,
    /// How far before the start of the tick the player saw Relay entities, in quarters of a tick.
    pub view_lag: u8,
}

/// A tick in progress. It dereferences to a [`Stage`], to change the world, and through that to the
/// [`World`](crate::World), to read it.
pub struct Sim<G: Game> {
    pub(crate) stage: Stage,
    pub(crate) config: G::Config,
    pub(crate) inputs: Vec<SeatInput<G::Input>>,
    pub(crate) events: Vec<G::Event>,
    pub(crate) verified: bool,
    pub(crate) guessed: Players,
    /// Set once the tick has asked something that a verified tick could answer otherwise.
    pub(crate) asked: AtomicBool,
    /// Set once the tick has read a view lag.
    pub(crate) looked_back: AtomicBool,
}

impl<G: Game> Deref for Sim<G> {
    type Target = Stage;

    #[inline]
    fn deref(&self) -> &Stage {
        &self.stage
    }
}

impl<G: Game> DerefMut for Sim<G> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<G: Game> Sim<G> {
    pub(crate) fn new(stage: Stage, config: G::Config) -> Self {
        let inputs = vec![SeatInput::default(); stage.seats().into()];
        let (asked, looked_back) = Default::default();
        Self {
            stage,
            config,
            inputs,
            events: Vec::new(),
            verified: true,
            guessed: Players::NONE,
            asked,
            looked_back,
        }
    }

    /// The match's settings.
    #[inline]
    pub fn config(&self) -> &G::Config {
        &self.config
    }

    /// A player's input on this tick; the default for an empty seat.
    #[inline]
    pub fn input_of(&self, player: Player) -> G::Input {
        self.inputs.get(player.index()).map(|seat| seat.input).unwrap_or_default()
    }

    /// Whether this tick is final. A predicted tick that asks is always run again, so ask only when
    /// the answer matters.
    pub fn is_verified(&self) -> bool {
        self.asked.store(true, Ordering::Relaxed);
        self.verified
    }

    /// Whether a player's input is a guess. It never is on a verified tick, and a predicted tick that
    /// asks is always run again.
    pub fn is_guessed(&self, player: Player) -> bool {
        !self.is_verified() && self.guessed.contains(player)
    }

    /// Tells the view of an event. Its source is the entity being visited, and it carries the current key.
    pub fn emit(&mut self, event: G::Event) -> Emit<'_> {
        let stage = &mut self.stage;
        let entry = Entry::about(stage.source, stage.key, What::Event(self.events.len()));
        self.events.push(event);
        Emit(stage.log.push_mut(Entry { kind: event.variant().into(), ..entry }))
    }

    /// Like [`Stage::with_scratch`], for work that needs the inputs or emits events.
    pub fn with_scratch<S: Default + Send + Sync + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut S) -> R,
    ) -> R {
        let mut scratch = self.stage.take_scratch::<S>();
        let result = work(self, &mut scratch);
        self.stage.scratch.push(scratch);
        result
    }

    /// Each [tracked](Stage::track) `T` as `player` saw it when giving this tick's input, interpolated
    /// as the view did it. An entity may have been despawned since. It is empty if `T` is not tracked.
    pub fn seen_by<T: State>(&self, player: Player) -> impl Iterator<Item = (Entity, T)> {
        self.looked_back.store(true, Ordering::Relaxed);
        let lag = self.inputs.get(player.index()).map_or(0, |seat| seat.view_lag);
        let (whole, steps) = (u32::from(lag / VIEW_LAG_STEPS), lag % VIEW_LAG_STEPS);
        let [(newer, newer_ago), (older, older_ago)] = [whole, whole + 1].map(|ticks| self.past::<T>(ticks));
        let teleports = [newer_ago, older_ago].map(|ticks| self.past::<Teleports>(ticks).0);
        let share = Fx::from_ratio(steps.into(), VIEW_LAG_STEPS.into());
        newer.iter().map(move |(entity, &value)| {
            let (mut value, mut lanes) = (value, [Fx::ZERO; MAX_BLEND_LANES]);
            let [now, before] = teleports.map(|counts| counts.get(entity).map(|count| count.0));
            if let Some(older) = older.get(entity).filter(|_| steps > 0 && now == before) {
                older.difference(&value, &mut lanes);
                lanes[..T::BLEND_LANES].iter_mut().for_each(|lane| *lane *= share);
                value.nudge(&lanes);
            }
            (entity, value)
        })
    }

    /// `T` as it was `ticks` before the start of this tick, or as near to that as is kept, and how
    /// many ticks that is.
    fn past<T: State>(&self, ticks: u32) -> (&Column<T>, u32) {
        let live = self.schema.find::<T>(Kind::Component);
        let Some(tracked) = self.schema.tracked.iter().find(|tracked| Some(tracked.live) == live) else {
            return (Column::EMPTY, 0);
        };
        let ticks = ticks.min(tracked.slots as u32 - 1);
        (typed(self.store(tracked.first + self.tick().back(1 + ticks).0 as usize % tracked.slots)), ticks)
    }
}
