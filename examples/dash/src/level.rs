//! The arena: rolling ground in a closed box, a tower with stairs and a lift, and stacks of crates.

use retick::prelude::*;
use retick_physics::d3::{self, Body, BodyDef, Collider, Filter, MeshDef, Shape};
use retick_physics::{BodyKind, Layers};

use crate::Dash;

/// The ground, which is one mesh.
pub const GROUND: Prefab = Prefab::new("ground");
/// A static box.
pub const BLOCK: Prefab = Prefab::new("block");
/// The platform that goes up and down beside the tower.
pub const LIFT: Prefab = Prefab::new("lift");
/// A loose box.
pub const CRATE: Prefab = Prefab::new("crate");

/// From the middle of the arena to each wall.
pub const HALF_WIDTH: i32 = 48;
const HEIGHT: i32 = 30;
const CELL: i32 = 4;
const TOWER_HEIGHT: Fx = fx!(3);
const STAIRS: i32 = 10;
const LIFT_PERIOD_SECONDS: i32 = 6;
/// Crates stand on a grid of this many places each way, one in each of the ground's inner cells.
const PLACES: u32 = 16;
const MAX_CRATES: u32 = 4096;

pub(crate) const SCENERY: u32 = 1;
pub(crate) const CRATES: u32 = 2;
pub(crate) const RUNNERS: u32 = 4;
pub(crate) const GRENADES: u32 = 8;

/// Marks the lift.
#[derive(State, Clone, Copy)]
struct Lift;

pub(crate) fn in_layer(member: u32, shape: Shape) -> Collider {
    Collider { layers: Layers::new(member, u32::MAX), ..shape.into() }
}

pub(crate) fn seeing(mask: u32) -> Filter {
    Filter { mask, ..Filter::default() }
}

/// The middle is flat, and hills rise toward the walls.
fn height_at(x: i32, z: i32) -> Fx {
    let swell = (Fx::from_int(x) / 5).sin() * (Fx::from_int(z) / 6).cos() + Fx::ONE;
    swell * (x.abs().max(z.abs()) - 32).max(0) / 6
}

/// A place in the air over the hills, from which a runner drops in.
pub(crate) fn drop_point(mut dice: retick::Dice) -> Vec3 {
    let ring = dice.direction();
    let at = ring / ring.abs().max_element() * 42;
    vec3(at.x, 6, at.y)
}

pub(crate) fn build(sim: &mut Sim<Dash>) {
    lay_ground(sim);
    let mut block = |centre: Vec3, half: Vec3| {
        add(
            sim,
            BLOCK,
            BodyDef::new(BodyKind::Static, centre, in_layer(SCENERY, Shape::cuboid(half))),
        );
    };
    for side in [-1, 1] {
        block(vec3(side * (HALF_WIDTH + 1), HEIGHT / 2, 0), vec3(1, HEIGHT, HALF_WIDTH + 2));
        block(vec3(0, HEIGHT / 2, side * (HALF_WIDTH + 1)), vec3(HALF_WIDTH + 2, HEIGHT, 1));
    }
    block(vec3(0, HEIGHT + 1, 0), vec3(HALF_WIDTH, 1, HALF_WIDTH));
    block(Vec3::ZERO, vec3(3, TOWER_HEIGHT, 3));
    for step in 1..STAIRS {
        let top = TOWER_HEIGHT * (STAIRS - step) / STAIRS;
        block(vec3(fx!(2.75) + fx!(0.5) * step, 0, 0), vec3(fx!(0.25), top, 1));
    }
    let deck = in_layer(SCENERY, Shape::cuboid(vec3(fx!(1.5), 2, 1)));
    let lift = add(
        sim,
        LIFT,
        BodyDef::new(BodyKind::Kinematic, vec3(fx!(-4.5), lift_height(Fx::ZERO), 0), deck),
    );
    sim.insert(lift, Lift);
    stack_crates(sim);
}

fn add(stage: &mut Stage, prefab: Prefab, def: BodyDef) -> Entity {
    let entity = stage.spawn(prefab).id();
    d3::add_body(stage, entity, &def).expect("the level is in range");
    entity
}

fn lay_ground(stage: &mut Stage) {
    let along = || (-HALF_WIDTH..=HALF_WIDTH).step_by(CELL as usize);
    let vertices: Vec<Vec3> =
        along().flat_map(|z| along().map(move |x| vec3(x, height_at(x, z), z))).collect();
    let row = along().count() as u32;
    let corners = (0..row * (row - 1)).filter(|corner| corner % row != row - 1);
    let triangles: Vec<_> =
        corners.flat_map(|at| [[at, at + row, at + 1], [at + 1, at + row, at + row + 1]]).collect();
    let ground = stage.spawn(GROUND).id();
    let def = MeshDef {
        vertices: &vertices,
        triangles: &triangles,
        layers: Layers::new(SCENERY, u32::MAX),
        ..MeshDef::default()
    };
    d3::add_mesh(stage, ground, &def).expect("the ground is a sound mesh");
}

/// Stacks are three high, or higher if the places run out.
fn stack_crates(sim: &mut Sim<Dash>) {
    let centre = |step: u32| (step as i32 * 2 + 1 - PLACES as i32) * CELL / 2;
    let all = (0..PLACES * PLACES).map(|place| (centre(place % PLACES), centre(place / PLACES)));
    let mut places: Vec<_> = all.filter(|(x, z)| x.abs() > 8 || z.abs() > 4).collect();
    sim.dice().shuffle(&mut places);
    let crates = u32::from(sim.config().bodies).min(MAX_CRATES);
    let height = crates.div_ceil(places.len() as u32).max(3);
    for number in 0..crates {
        let ((x, z), level) = (places[(number / height) as usize], (number % height) as i32);
        let collider = in_layer(CRATES, Shape::cuboid(Vec3::splat(Fx::HALF)));
        let def =
            BodyDef::new(BodyKind::Dynamic, vec3(x, Fx::HALF + Fx::from_int(level), z), collider);
        add(sim, CRATE, BodyDef { mass: Some(fx!(20)), ..def });
    }
}

/// The height of the lift's centre. Its deck goes from the ground to the top of the tower.
fn lift_height(seconds: Fx) -> Fx {
    (Fx::ONE - (Fx::TAU * (seconds / LIFT_PERIOD_SECONDS).fract()).cos()) * TOWER_HEIGHT / 2
        - fx!(1.95)
}

pub(crate) fn drive_lift(sim: &mut Sim<Dash>) {
    let rate = i32::from(sim.tick_rate());
    let goal = lift_height(Fx::from_ratio(sim.match_ticks().into(), rate.into()));
    sim.each2(|_, _: &mut Lift, body: &mut Body| body.velocity.y = (goal - body.position.y) * rate);
}
