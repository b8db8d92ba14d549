//! Runners: moving, being hurt, falling and coming back.

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::Layers;
use retick_physics::d3::{
    self, Body, BodyDef, Character, Collider, Controller, Filter, Hit, Space,
};

use crate::level::{self, CRATES, RUNNERS, SCENERY};
use crate::{Aim, Dash, Event, Pad};

/// A player's runner. It has a kinematic body, off which crates and grenades bounce.
pub const RUNNER: Prefab = Prefab::new("runner");

pub(crate) const GRAVITY: Fx = fx!(20);
const RUN_SPEED: Fx = fx!(18);
const JUMP_SPEED: Fx = fx!(9);
/// How fast the velocity nears the wanted one, in metres a second squared.
const GROUND_GRIP: Fx = fx!(90);
const AIR_GRIP: Fx = fx!(25);
const DASH_COOLDOWN_TICKS: u32 = 75;
const FALLEN_TICKS: u32 = 90;
/// The impulse that a runner gives a crate, for each metre a second at which they meet.
const SHOVE: Fx = fx!(14);

/// A player in the arena.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Runner {
    /// Where they are and how they move.
    #[state(blend)]
    pub character: Character,
    /// Where they last looked.
    pub aim: Aim,
    /// Up to [`Runner::FULL_HEALTH`]. At 0 they fall.
    pub health: u8,
    /// How many others they have felled.
    pub score: u16,
    /// Runs while they are fallen.
    pub fallen: Timer,
    /// Runs until they can dash again.
    pub dash: Timer,
    /// Runs until they can fire again.
    pub rifle: Timer,
    /// Runs until they can throw again.
    pub grenade: Timer,
}

/// Where a runner who is up can be shot. It is small, as its past is kept for the rifle.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Silhouette {
    /// The middle of the capsule.
    #[state(blend)]
    pub at: Vec3,
}

impl Runner {
    /// What they start with.
    pub const FULL_HEALTH: u8 = 100;
    /// The speed of a dash, in metres a second: a metre in each tick.
    pub const DASH_SPEED: Fx = fx!(60);
    /// From the middle of the capsule up to the camera.
    pub const EYE_HEIGHT: Fx = fx!(0.7);

    /// Their size, and what they can climb.
    pub fn controller() -> Controller {
        Controller::default()
    }

    /// Whether they can act and be hurt.
    pub fn is_up(&self) -> bool {
        self.health > 0
    }

    /// Where the camera is, and where shots start.
    pub fn eye(&self) -> Vec3 {
        self.character.position + Vec3::Y * Self::EYE_HEIGHT
    }

    /// Moves a runner in one jump, which no view smooths over.
    pub fn put(stage: &mut Stage, runner: Entity, at: Vec3) {
        if let Some(own) = stage.get_mut::<Self>(runner) {
            own.character = Character::at(at);
            follow(stage, runner, at);
            stage.teleport(runner);
        }
    }

    fn steer(&mut self, cx: &mut Cx<Dash>, pad: Pad, seconds: Fx) {
        let facing = Aim { pitch: 0, ..pad.aim }.rotation();
        let wish = (facing * vec3(pad.right, 0, -pad.forward)).normalize();
        let Character { velocity, ground, .. } = &mut self.character;
        let grip = if ground.is_some() { GROUND_GRIP } else { AIR_GRIP };
        let mut level =
            Vec3 { y: Fx::ZERO, ..*velocity }.move_towards(wish * RUN_SPEED, grip * seconds);
        if pad.dash && self.dash.is_done() && wish != Vec3::ZERO {
            (level, self.dash) = (wish * Self::DASH_SPEED, Timer::ticks(DASH_COOLDOWN_TICKS));
            cx.emit(Event::Dashed);
        }
        let rise =
            if pad.jump && ground.is_some() { JUMP_SPEED } else { velocity.y - GRAVITY * seconds };
        (*velocity, self.aim) = (Vec3 { y: rise, ..level }, pad.aim);
    }

    /// Moves, and shoves the crates in the way.
    fn advance(&mut self, cx: &mut Cx<Dash>, seconds: Fx) {
        let filter =
            Filter { ignore: Some(cx.entity()), ..level::seeing(SCENERY | CRATES | RUNNERS) };
        let (velocity, mut met) = (self.character.velocity, None::<Hit>);
        Space::in_tick(cx, |space| {
            space.move_character(&Self::controller(), &mut self.character, seconds, filter, |hit| {
                _ = met.get_or_insert(*hit)
            })
        })
        .expect("the controller is in range");
        if let Some(hit) = met.filter(|hit| hit.normal.y < Fx::HALF) {
            let closing =
                (d3::velocity_at(cx, hit.body, hit.point) - velocity).dot(hit.normal).max(Fx::ZERO);
            d3::apply_impulse_at(cx, hit.body, hit.normal * -(closing * SHOVE), hit.point);
        }
    }
}

/// Brings the body and the silhouette to where the character is.
fn follow(stage: &mut Stage, runner: Entity, at: Vec3) {
    stage.insert(runner, Silhouette { at });
    if let Some(body) = stage.get_mut::<Body>(runner) {
        body.position = at;
    }
}

/// A fallen runner is in no layer, so nothing meets them.
fn set_solid(stage: &mut Stage, runner: Entity, solid: bool) {
    if let Some(collider) = stage.get_mut::<Collider>(runner) {
        collider.layers = Layers::new(if solid { RUNNERS } else { 0 }, u32::MAX);
    }
}

pub(crate) fn enter(sim: &mut Sim<Dash>, player: Player) {
    let runner = sim.spawn(RUNNER).owner(player).id();
    let def = BodyDef::new(BodyKind::Kinematic, Vec3::ZERO, Runner::controller().shape());
    d3::add_body(sim, runner, &def).expect("a runner is in range");
    sim.as_entity(runner, drop_in);
}

fn drop_in(cx: &mut Cx<Dash>) -> Vec3 {
    let (runner, at) = (cx.entity(), level::drop_point(cx.dice()));
    Runner::put(cx, runner, at);
    set_solid(cx, runner, true);
    if let Some(runner) = cx.get_mut::<Runner>(runner) {
        runner.health = Runner::FULL_HEALTH;
    }
    at
}

pub(crate) fn run(sim: &mut Sim<Dash>) {
    sim.each(|cx, runner: &mut Runner| {
        let (entity, pace, pad) = (cx.entity(), cx.pace(), cx.input());
        for cooldown in [&mut runner.dash, &mut runner.rifle, &mut runner.grenade] {
            cooldown.advance(pace);
        }
        if runner.is_up() {
            let seconds = cx.tick_seconds() * pace;
            runner.steer(cx, pad, seconds);
            runner.advance(cx, seconds);
            follow(cx, entity, runner.character.position);
        } else if runner.fallen.advance(pace) {
            let at = drop_in(cx);
            cx.emit(Event::Respawned(at));
        }
    });
}

/// The entity being visited hurts `victim`, on behalf of `player`.
pub(crate) fn hurt(cx: &mut Cx<Dash>, victim: Entity, damage: u8, player: Option<Player>) {
    let Some(runner) = cx.get_mut::<Runner>(victim).filter(|runner| runner.is_up()) else { return };
    runner.health = runner.health.saturating_sub(damage);
    let falls = !runner.is_up();
    if falls {
        runner.fallen = Timer::ticks(FALLEN_TICKS);
    }
    cx.emit(Event::Hit(damage)).subject(victim);
    if falls {
        set_solid(cx, victim, false);
        cx.remove::<Silhouette>(victim);
        let scorer = player.filter(|&player| cx.owner_of(victim) != Some(player));
        cx.emit(Event::Fell(scorer)).source(victim).verified_only();
        let victor = scorer.and_then(|player| crate::bot::avatar(cx, player));
        if let Some(victor) = victor.and_then(|victor| cx.get_mut::<Runner>(victor)) {
            victor.score = victor.score.saturating_add(1);
        }
    }
}
