//! Grenades: small fast bodies that bounce, and then throw back whatever can see them.

use retick::math::Transform3;
use retick::prelude::*;
use retick_physics::d3::{self, Body, BodyDef, Collider, Filter, Hit, Shape, Space};
use retick_physics::{BodyKind, ContactPhase, Material};

use crate::level::{self, CRATES, GRENADES, RUNNERS, SCENERY};
use crate::{Aim, Dash, Event, Runner, runners};

/// A grenade, owned by its thrower.
pub const GRENADE: Prefab = Prefab::new("grenade");

const COOLDOWN_TICKS: u32 = 100;
const FUSE_TICKS: u32 = 70;
const THROW_SPEED: Fx = fx!(32);
/// Far enough from the eye to clear the thrower's capsule.
const ARM: Fx = fx!(0.8);
/// What a blast does at its centre. All three fall to nothing at its edge.
const DAMAGE: i32 = 90;
const CRATE_IMPULSE: Fx = fx!(350);
const RUNNER_SPEED: Fx = fx!(22);

/// What a grenade has besides its body.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grenade {
    /// Runs until it goes off.
    pub fuse: Timer,
}

impl Grenade {
    /// Its own radius.
    pub const RADIUS: Fx = fx!(0.12);
    /// The radius of its blast.
    pub const REACH: Fx = fx!(7);
}

pub(crate) fn throw(cx: &mut Cx<Dash>, aim: Aim) {
    let (thrower, owner, direction) = (cx.entity(), cx.owner(), aim.direction());
    let Some(runner) = cx.get_mut::<Runner>(thrower) else { return };
    runner.grenade = Timer::ticks(COOLDOWN_TICKS);
    let (eye, shape) = (runner.eye(), Shape::sphere(Grenade::RADIUS));
    let velocity = (runner.character.velocity + direction * THROW_SPEED).clamp_length(fx!(200));
    // It must not appear on the far side of a wall.
    let wall = Space::in_tick(cx, |space| {
        space.cast_shape(
            &shape,
            Transform3::from_position(eye),
            direction * ARM,
            level::seeing(SCENERY),
        )
    });
    let position = eye + direction * wall.ok().flatten().map_or(ARM, |wall| wall.distance);
    let material = Material { restitution: fx!(0.45), ..Material::default() };
    let def = BodyDef::new(
        BodyKind::Dynamic,
        position,
        Collider { material, ..level::in_layer(GRENADES, shape) },
    );
    let grenade =
        cx.spawn(GRENADE).owner(owner).with(Grenade { fuse: Timer::ticks(FUSE_TICKS) }).id();
    if d3::add_body(
        cx,
        grenade,
        &BodyDef { velocity, mass: Some(fx!(0.5)), angular_damping: fx!(4), ..def },
    )
    .is_err()
    {
        cx.despawn(grenade);
    }
}

pub(crate) fn burn(sim: &mut Sim<Dash>) {
    sim.each2(|cx, grenade: &mut Grenade, body: &mut Body| {
        let own = d3::events(cx).iter().filter(|event| {
            event.phase == ContactPhase::Began && event.other(cx.entity()).is_some()
        });
        if let Some(speed) = own.map(|event| event.speed).max().filter(|&speed| speed > fx!(2)) {
            cx.emit(Event::Bounced(speed));
        }
        if grenade.fuse.advance(cx.pace()) {
            let key = cx.key_of(cx.entity());
            cx.with_key(key, |cx| explode(cx, body.position));
            cx.despawn_self();
        }
    });
}

/// Working memory for a blast.
#[derive(Default)]
struct Caught(Vec<Hit>);

fn explode(cx: &mut Cx<Dash>, centre: Vec3) {
    cx.emit(Event::Blast(centre));
    let mut caught =
        Stage::with_scratch(cx, |_, caught: &mut Caught| std::mem::take(&mut caught.0));
    Space::in_tick(cx, |space| {
        let (ball, pose) = (Shape::sphere(Grenade::REACH), Transform3::from_position(centre));
        space
            .overlap(&ball, pose, level::seeing(CRATES | RUNNERS), &mut caught)
            .expect("the blast is in range");
        caught.retain(|hit| {
            space
                .cast_ray(
                    centre,
                    hit.point - centre,
                    Filter { ignore: Some(hit.body), ..level::seeing(SCENERY) },
                )
                .is_none()
        });
    });
    for hit in &caught {
        let force = (-hit.distance / Grenade::REACH).min(Fx::ONE);
        let away = (Vec3::Y / 2 - hit.normal).normalize() * force;
        d3::apply_impulse_at(cx, hit.body, away * CRATE_IMPULSE, hit.point);
        if let Some(runner) = cx.get_mut::<Runner>(hit.body) {
            runner.character.velocity += away * RUNNER_SPEED;
            let thrower = cx.owner();
            runners::hurt(cx, hit.body, (force * DAMAGE).ceil_int() as u8, thrower);
        }
    }
    Stage::with_scratch(cx, |_, kept: &mut Caught| kept.0 = caught);
}
