//! What moves on the floor: the fighters' bodies and the loose balls. They bounce off the walls only.

use retick::prelude::*;

use crate::{Arena, floor};

/// A loose ball.
pub const BALL: Prefab = Prefab::new("ball");
/// One of the four walls.
pub const WALL: Prefab = Prefab::new("wall");

#[derive(State, Clone, Copy, Default)]
struct Body {
    #[state(position, blend)]
    at: Vec2,
    #[state(blend)]
    velocity: Vec2,
}

pub(crate) fn setup(sim: &mut Sim<Arena>) {
    sim.register::<Body>();
    let rules = *sim.config();
    for _ in 0..rules.bodies {
        let (at, velocity) = (floor::anywhere(sim.dice(), rules.half_width()), sim.dice().direction());
        sim.spawn(BALL).with(Body { at, velocity });
    }
}

pub(crate) fn add_fighter(stage: &mut Stage, fighter: Entity) {
    stage.insert(fighter, Body::default());
}

pub(crate) fn place_of(world: &World, entity: Entity) -> Option<Vec2> {
    world.get::<Body>(entity).map(|body| body.at)
}

pub(crate) fn place(stage: &mut Stage, entity: Entity, at: Vec2) {
    stage.insert(entity, Body { at, velocity: Vec2::ZERO });
}

pub(crate) fn drive(stage: &mut Stage, entity: Entity, velocity: Vec2) {
    if let Some(body) = stage.get_mut::<Body>(entity) {
        body.velocity = velocity;
    }
}

pub(crate) fn scatter_balls(sim: &mut Sim<Arena>, centre: Vec2, radius: Fx, speed: Fx) {
    sim.each(|cx, body: &mut Body| {
        if body.at.is_within(centre, radius) && cx.prefab_of(cx.entity()) == Some(BALL) {
            body.velocity = (body.at - centre).normalize() * speed;
        }
    });
}

pub(crate) fn step(sim: &mut Sim<Arena>) {
    let (half_width, seconds) = (sim.config().half_width(), sim.tick_seconds());
    sim.each(|cx, body: &mut Body| {
        body.at += body.velocity * (seconds * cx.pace());
        for axis in 0..2 {
            if body.at[axis].abs() > half_width {
                body.at[axis] = body.at[axis].clamp(-half_width, half_width);
                body.velocity[axis] = -body.velocity[axis];
            }
        }
    });
}
