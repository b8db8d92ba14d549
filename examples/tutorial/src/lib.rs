//! Sumo: push the others out of the ring. Whoever has fallen least when time is up wins.

pub mod bot;

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d2::{self, Body, BodyDef, Settings, Shape};

/// The settings of a match, which every node must agree on.
#[derive(State, Clone, Copy)]
pub struct Rules {
    /// Decides where wrestlers enter the ring.
    pub seed: u64,
    /// The length of the match.
    pub ticks: u32,
}

/// What a player holds.
#[derive(State, Clone, Copy, Default)]
pub struct Stick {
    /// From -1, left, to 1.
    pub x: i8,
    /// From -1, down, to 1.
    pub y: i8,
}

/// The one command: a lunge the way the stick points.
#[derive(State, Clone, Copy)]
pub struct Charge;

/// What the view hears of.
#[derive(State, Clone, Copy, Debug, PartialEq)]
pub enum Sound {
    /// A wrestler charged.
    Grunt,
    /// This player left the ring.
    Gong(Player),
}

/// A player's avatar. Its position and velocity are in the physics' `Body`.
#[derive(State, Clone, Copy, Default)]
pub struct Wrestler {
    /// The score: how often it has left the ring.
    pub falls: u16,
    rest: Timer,
}

/// Why a charge is rejected: the last one was less than a second ago.
pub const TIRED: Reason = Reason(1);

const WRESTLER: Prefab = Prefab::new("wrestler");
const BALL: Prefab = Prefab::new("ball");
const RING_RADIUS: Fx = fx!(3);

/// The game. It has no fields, because all that changes is in the world.
pub struct Sumo;

impl Game for Sumo {
    type Config = Rules;
    type Input = Stick;
    type Command = Charge;
    type Event = Sound;

    fn id(&self) -> GameId {
        GameId::new("sumo", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.seed(rules.seed);
        d2::setup(sim, Settings { gravity: Vec2::ZERO, ..Settings::default() })
            .expect("settings in range");
        sim.prefab(WRESTLER).with(Wrestler::default());
        sim.prefab(BALL).policy(Policy::SoftCorrection);
        let ball = sim.spawn(BALL).id();
        add_disc(sim, ball, Vec2::ZERO, fx!(0.25));
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let wrestler = sim.spawn(WRESTLER).owner(player).id();
        let position = sim.dice().direction() * 2;
        add_disc(sim, wrestler, position, fx!(0.5));
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn sanitize(&self, stick: Stick) -> Stick {
        Stick { x: stick.x.signum(), y: stick.y.signum() }
    }

    fn check(&self, sim: &Sim<Self>, player: Player, _: &Charge) -> Result<(), Reason> {
        match sim.find_owned::<Wrestler>(player) {
            Some((_, wrestler)) if wrestler.rest.is_done() => Ok(()),
            _ => Err(TIRED),
        }
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, _: &Charge) {
        let Some((entity, &wrestler)) = sim.find_owned::<Wrestler>(player) else { return };
        sim.insert(entity, Wrestler { rest: Timer::ticks(60), ..wrestler });
        let impulse = heading(sim.input_of(player)) * 10;
        d2::apply_impulse(sim, entity, impulse);
        sim.emit(Sound::Grunt).source(entity);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each2(|cx, wrestler: &mut Wrestler, body: &mut Body| {
            wrestler.rest.advance(cx.pace());
            body.velocity += heading(cx.input()) * fx!(0.15);
            if !body.position.is_within(Vec2::ZERO, RING_RADIUS) {
                fall(cx, wrestler, body);
            }
        });
        d2::step(sim);
        if sim.match_ticks() >= sim.config().ticks {
            sim.finish();
        }
    }
}

fn fall(cx: &mut Cx<Sumo>, wrestler: &mut Wrestler, body: &mut Body) {
    wrestler.falls += 1;
    body.position = cx.dice().direction() * 2;
    body.velocity = Vec2::ZERO;
    cx.teleport_self();
    if let Some(player) = cx.owner() {
        cx.emit(Sound::Gong(player)).verified_only();
    }
}

fn heading(stick: Stick) -> Vec2 {
    vec2(stick.x, stick.y).normalize()
}

fn add_disc(sim: &mut Sim<Sumo>, entity: Entity, position: Vec2, radius: Fx) {
    let disc = BodyDef::new(BodyKind::Dynamic, position, Shape::circle(radius));
    d2::add_body(sim, entity, &BodyDef { linear_damping: fx!(1.5), ..disc })
        .expect("a body in range");
}
