//! What a game's methods are handed: the stage, the inputs and a place for events.

use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};

use super::events::{Emit, LogEntry, What};
use super::{Game, Stage};
use crate::State;
use crate::state::ids::{Player, Players};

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
///
/// ```
/// use retick::{Sandbox, prelude::*};
///
/// #[derive(State, Clone, Copy)]
/// struct Walker {
///     x: i32,
/// }
///
/// struct Walk;
///
/// impl Game for Walk {
///     type Config = ();
///     type Input = i8;
///     type Command = ();
///     type Event = ();
///
///     fn id(&self) -> GameId {
///         GameId::new("walk", 1)
///     }
///     fn setup(&self, _: &(), sim: &mut Sim<Self>) {
///         sim.register::<Walker>();
///     }
///     fn join(&self, sim: &mut Sim<Self>, player: Player) {
///         sim.spawn(Prefab::new("walker")).owner(player).with(Walker { x: 0 });
///     }
///     fn tick(&self, sim: &mut Sim<Self>) {
///         sim.each(|cx, walker: &mut Walker| walker.x += i32::from(cx.input()));
///     }
/// }
///
/// let mut game = Sandbox::new(Walk, (), 1);
/// game.set_input(Player(0), 2);
/// game.run(3)?;
/// let (_, walker) = game.world.find_owned::<Walker>(Player(0)).unwrap();
/// assert_eq!(walker.x, 6);
/// # Ok::<(), retick::Misuse>(())
/// ```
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

    /// Whether a player's input is a guess. It never is on a verified tick, and a predicted tick
    /// that asks is always run again.
    pub fn is_guessed(&self, player: Player) -> bool {
        !self.is_verified() && self.guessed.contains(player)
    }

    /// Tells the view of an event. Its source is the entity being visited, and it carries the
    /// current key.
    pub fn emit(&mut self, event: G::Event) -> Emit<'_> {
        let stage = &mut self.stage;
        let entry = LogEntry::about(stage.source, stage.key, What::Event(self.events.len()));
        self.events.push(event);
        Emit(stage.log.push_mut(LogEntry { kind: event.variant().into(), ..entry }))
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
}
