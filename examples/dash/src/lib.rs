//! A small first-person arena on [`retick_physics::d3`], with runners who cross it in two seconds.
//!
//! | Prefab | Policy | Because |
//! |---|---|---|
//! | [`RUNNER`] | `PredictedIfOwned` | the others are shown, and shot at, where they truly were |
//! | [`GRENADE`] | `Full` | one's own must leave the hand at once |
//! | [`CRATE`] | `SoftCorrection` | a tumbling box is costly to rewind, and an error in it is easy to hide |
//! | [`LIFT`] | `Full`, never culled | it depends on nobody, so a guess is always right |
//!
//! Give each local player an [`area`]. Lengths are in metres, and up is y.

pub mod bot;
mod grenades;
mod level;
mod rifle;
mod runners;

use retick::Area;
use retick::prelude::*;
use retick_physics::d3;

pub use grenades::{GRENADE, Grenade};
pub use level::{BLOCK, CRATE, GROUND, HALF_WIDTH, LIFT};
pub use runners::{RUNNER, Runner, Silhouette};

/// The game. It never finishes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dash;

/// The match's settings.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Seeds where crates stand and runners appear.
    pub seed: u64,
    /// How many crates there are. The arena has room for 4,096.
    pub bodies: u16,
}

impl Default for Rules {
    fn default() -> Self {
        Self { seed: 0, bodies: 48 }
    }
}

/// A direction of view.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aim {
    /// In 65,536ths of a turn, from negative z toward negative x.
    pub yaw: u16,
    /// Upward, in the same unit, up to a quarter turn either way.
    pub pitch: i16,
}

impl Aim {
    const TURN: i32 = 1 << 16;
    const UPRIGHT: i16 = 1 << 14;

    /// The nearest to `direction`.
    pub fn along(direction: Vec3) -> Self {
        let steps = |radians: Fx| (radians / Fx::TAU * Self::TURN).round_int();
        let pitch = direction.y.atan2(vec2(direction.x, direction.z).length());
        Self { yaw: steps((-direction.x).atan2(-direction.z)) as u16, pitch: steps(pitch) as i16 }
    }

    /// What turns a camera that looks along negative z to look this way.
    pub fn rotation(self) -> Quat {
        let about = |axis, steps: i32| Quat::from_axis_angle(axis, Fx::TAU * steps / Self::TURN);
        about(Vec3::Y, self.yaw.into()) * about(Vec3::X, self.sanitized().pitch.into())
    }

    /// Its direction, of length one.
    pub fn direction(self) -> Vec3 {
        self.rotation() * -Vec3::Z
    }

    fn sanitized(self) -> Self {
        Self { pitch: self.pitch.clamp(-Self::UPRIGHT, Self::UPRIGHT), ..self }
    }
}

/// What a player holds.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// Where they look.
    pub aim: Aim,
    /// -1, 0 or 1.
    pub forward: i8,
    /// -1, 0 or 1.
    pub right: i8,
    /// Jumps whenever there is ground to jump from.
    pub jump: bool,
    /// Dashes whenever that is ready.
    pub dash: bool,
}

/// What a player does once.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Fires the rifle, which hits the others where the shooter saw them.
    Fire(Aim),
    /// Throws a grenade.
    Throw(Aim),
}

/// An [`Action`] is rejected for this reason while its player has no runner, or a fallen one.
pub const FALLEN: Reason = Reason(1);
/// An [`Action`] is rejected for this reason while its weapon is not ready.
pub const NOT_READY: Reason = Reason(2);

/// What the view hears of.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The source's shot ran from the first point to the second.
    Shot(Vec3, Vec3),
    /// The source did this much damage to the subject.
    Hit(u8),
    /// A grenade struck something at this speed.
    Bounced(Fx),
    /// A grenade went off here.
    Blast(Vec3),
    /// The source dashed.
    Dashed,
    /// The source fell, to this player if to any other. Verified only.
    Fell(Option<Player>),
    /// The source is back, here.
    Respawned(Vec3),
}

/// The prediction area for `player`. It is wider than a grenade's blast plus a round trip at top
/// speed.
pub fn area(world: &World, player: Player) -> Option<Area> {
    bot::avatar(world, player).map(|runner| Area::around(runner, fx!(24)))
}

impl Game for Dash {
    type Config = Rules;
    type Input = Pad;
    type Command = Action;
    type Event = Event;

    fn id(&self) -> GameId {
        GameId::new("dash", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        let settings =
            d3::Settings { gravity: Vec3::Y * -runners::GRAVITY, ..d3::Settings::default() };
        d3::setup(sim, settings).expect("the settings are in range");
        sim.prefab(RUNNER).policy(Policy::PredictedIfOwned).with(Runner::default());
        sim.prefab(GRENADE).policy(Policy::Full);
        sim.prefab(CRATE).policy(Policy::SoftCorrection);
        sim.prefab(LIFT).always_predicted();
        sim.register::<Grenade>();
        sim.track::<Silhouette>(rifle::TRACKED_TICKS);
        level::build(sim);
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        runners::enter(sim, player);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        if let Some(runner) = bot::avatar(sim, player) {
            sim.despawn(runner);
        }
    }

    fn sanitize(&self, pad: Pad) -> Pad {
        Pad {
            aim: pad.aim.sanitized(),
            forward: pad.forward.signum(),
            right: pad.right.signum(),
            ..pad
        }
    }

    fn check(&self, sim: &Sim<Self>, player: Player, action: &Action) -> Result<(), Reason> {
        let (_, runner) =
            sim.find_owned::<Runner>(player).filter(|(_, runner)| runner.is_up()).ok_or(FALLEN)?;
        let cooldown = if let Action::Fire(_) = action { runner.rifle } else { runner.grenade };
        if cooldown.is_done() { Ok(()) } else { Err(NOT_READY) }
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, action: &Action) {
        let runner = bot::avatar(sim, player).expect("the command was checked");
        sim.as_entity(runner, |cx| match *action {
            Action::Fire(aim) => rifle::fire(cx, player, aim),
            Action::Throw(aim) => grenades::throw(cx, aim),
        });
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        level::drive_lift(sim);
        d3::step(sim);
        grenades::burn(sim);
        runners::run(sim);
    }
}
