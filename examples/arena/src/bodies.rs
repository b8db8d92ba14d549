//! The rigid bodies: the walls, the loose balls and the fighters' own.

use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, Settings, Shape};
use retick_physics::{BodyKind, Material};

use crate::{Arena, Fighter, floor};

/// A loose ball.
pub const BALL: Prefab = Prefab::new("ball");
/// One of the four walls.
pub const WALL: Prefab = Prefab::new("wall");
/// Every ball's.
pub const BALL_RADIUS: Fx = fx!(0.4);

const BALL_MATERIAL: Material =
    Material { friction: fx!(0.05), restitution: fx!(0.9), density: fx!(1) };
/// Far heavier than a ball, and too smooth to catch on a wall.
const FIGHTER_MATERIAL: Material =
    Material { friction: fx!(0), restitution: fx!(0), density: fx!(20) };
const WALL_HALF_THICKNESS: Fx = fx!(2);
const IN_RANGE: &str = "the arena is within the physics' ranges";

pub(crate) fn setup(sim: &mut Sim<Arena>) {
    // The floor is seen from above, and even slow balls bounce.
    let settings =
        Settings { gravity: Vec2::ZERO, bounce_threshold: fx!(0.05), ..Settings::default() };
    d2::setup(sim, settings).expect(IN_RANGE);
    let (half_width, balls) = (sim.config().half_width(), sim.config().bodies);
    build_walls(sim, half_width);
    deal_balls(sim, half_width, balls.into());
}

fn build_walls(stage: &mut Stage, half_width: Fx) {
    let middle = half_width + WALL_HALF_THICKNESS;
    for outward in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
        let half_size = (outward * WALL_HALF_THICKNESS + outward.perp() * middle).abs();
        let def = BodyDef::new(
            BodyKind::Static,
            outward * middle,
            Shape::rectangle(half_size.x, half_size.y),
        );
        let wall = stage.spawn(WALL).id();
        d2::add_body(stage, wall, &def).expect(IN_RANGE);
    }
}

/// Each ball starts somewhere in its own cell of a grid, so that none overlap.
fn deal_balls(stage: &mut Stage, half_width: Fx, count: i32) {
    let columns = Fx::from(count).sqrt().ceil_int();
    let half_cell = half_width / columns;
    for number in 0..count {
        let middle = (vec2(number % columns, number / columns) * 2 + Vec2::ONE) * half_cell
            - Vec2::splat(half_width);
        let at = middle + floor::anywhere(stage.dice(), half_cell - BALL_RADIUS);
        let velocity = stage.dice().direction() * stage.dice().between(fx!(1), fx!(3));
        let ball = stage.spawn(BALL).id();
        d2::add_body(stage, ball, &BodyDef { velocity, ..disc(at, BALL_RADIUS, BALL_MATERIAL) })
            .expect(IN_RANGE);
    }
}

fn disc(at: Vec2, radius: Fx, material: Material) -> BodyDef {
    BodyDef::new(BodyKind::Dynamic, at, Collider { material, ..Shape::circle(radius).into() })
}

pub(crate) fn add_fighter(stage: &mut Stage, fighter: Entity) {
    let def = BodyDef {
        lock_rotation: true,
        can_sleep: false,
        ..disc(Vec2::ZERO, Fighter::RADIUS, FIGHTER_MATERIAL)
    };
    d2::add_body(stage, fighter, &def).expect(IN_RANGE);
}

/// Sends each ball within `radius` away from `centre`.
pub(crate) fn scatter_balls(stage: &mut Stage, centre: Vec2, radius: Fx, speed: Fx) {
    stage.with_scratch(|stage, caught: &mut Vec<Entity>| {
        let near = stage.iter::<Body>().filter(|(_, body)| body.position.is_within(centre, radius));
        // A frozen ball is at its live state, which has had this blast already.
        let is_loose =
            |&entity: &Entity| stage.prefab_of(entity) == Some(BALL) && !stage.is_frozen(entity);
        caught.extend(near.map(|(entity, _)| entity).filter(is_loose));
        for ball in caught.drain(..) {
            if let Some(body) = stage.get_mut::<Body>(ball) {
                body.velocity += (body.position - centre).normalize() * speed;
            }
        }
    });
}
