//! The scenes of 2D physics.

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d2::{
    self, BodyDef, ChainDef, Collider, Controller, Filter, JointDef, JointKind, Limits, Motor,
    Shape, Space, Spring,
};

use super::{Staged, play};

fn add(stage: &mut Stage, def: &BodyDef) -> Entity {
    let entity = stage.spawn(Prefab::new("body")).id();
    d2::add_body(stage, entity, def).expect("the scene's bodies are in range");
    entity
}

fn set_up_a_bowl(stage: &mut Stage) -> Entity {
    d2::setup(stage, d2::Settings::default()).expect("the defaults are in range");
    let points = [vec2(-14, 20), vec2(-9, 2), vec2(0, 0), vec2(9, 2), vec2(14, 20)];
    let bowl = stage.spawn(Prefab::new("bowl")).id();
    let chain = ChainDef { points: &points, ..ChainDef::default() };
    d2::add_chain(stage, bowl, &chain).expect("the bowl is in range");
    bowl
}

/// Every shape falls into a bowl that a paddle stirs, and rays kick what they hit.
pub fn pile_2d(ticks: u32, engine_rules: u16) -> u64 {
    let setup = |sim: &mut Sim<Staged>| {
        set_up_a_bowl(sim);
        let paddle =
            BodyDef::new(BodyKind::Kinematic, vec2(0, 3), Shape::rectangle(fx!(2), fx!(0.2)));
        add(sim, &BodyDef { angular_velocity: fx!(1.5), ..paddle });
        let wedge = Shape::polygon(&[vec2(fx!(-0.5), 0), vec2(fx!(0.5), 0), vec2(0, fx!(0.7))])
            .expect("it is convex");
        let shapes = [
            Shape::circle(fx!(0.4)),
            Shape::rectangle(fx!(0.45), fx!(0.3)),
            Shape::capsule(fx!(0.25), fx!(0.2)),
            wedge,
        ];
        for (number, shape) in (0..120).zip(shapes.into_iter().cycle()) {
            let mut def =
                BodyDef::new(BodyKind::Dynamic, vec2(number % 13 - 6, 6 + number / 13), shape);
            def.velocity = sim.dice().direction() * fx!(2);
            def.collider.material.restitution = sim.dice().between(Fx::ZERO, fx!(0.6));
            add(sim, &def);
        }
    };
    let tick = |sim: &mut Sim<Staged>| {
        let way = sim.dice().direction();
        if let Some(hit) = Space::in_tick(sim, |space| {
            space.cast_ray(vec2(0, 9), way * fx!(20), Filter::default())
        }) {
            d2::apply_impulse_at(sim, hit.body, hit.normal * fx!(0.5), hit.point);
        }
        d2::step(sim);
    };
    play(Staged { setup, tick }, ticks, engine_rules)
}

/// Chains of every kind of joint, with limits, motors and springs, swing into each other.
pub fn joints_2d(ticks: u32, engine_rules: u16) -> u64 {
    let setup = |sim: &mut Sim<Staged>| {
        let bowl = set_up_a_bowl(sim);
        let kinds = [
            JointKind::Revolute,
            JointKind::Distance,
            JointKind::Prismatic { axis: Vec2::X },
            JointKind::Weld,
        ];
        for (row, kind) in (0..).zip(kinds) {
            let mut previous = bowl;
            for link in 0..8 {
                let at = vec2(link - 4, 12 - 2 * row);
                let body = add(
                    sim,
                    &BodyDef::new(BodyKind::Dynamic, at, Shape::rectangle(fx!(0.4), fx!(0.15))),
                );
                let mut def = JointDef::at(kind, at - vec2(fx!(0.5), 0));
                match (kind, link % 4) {
                    (JointKind::Distance, _) => def.anchors = [at - Vec2::X, at],
                    (JointKind::Weld, _) => {}
                    (_, 0) => {
                        def.spring =
                            Some(Spring { rest: Fx::ZERO, hertz: fx!(2), damping_ratio: fx!(0.3) })
                    }
                    (_, 1) => def.motor = Some(Motor { speed: fx!(0.3), max_force: fx!(20) }),
                    _ => def.limits = Some(Limits { min: fx!(-0.4), max: fx!(0.4) }),
                }
                let joint = sim.spawn(Prefab::new("joint")).id();
                d2::add_joint(sim, joint, [previous, body], &def)
                    .expect("the scene's joints are in range");
                previous = body;
            }
        }
    };
    play(Staged { setup, tick: |sim| d2::step(sim) }, ticks, engine_rules)
}

/// Characters run and jump over slopes, a one-way shelf, a sensor and crates, and cast shapes as
/// they go.
pub fn walkers_2d(ticks: u32, engine_rules: u16) -> u64 {
    const WALKER: Prefab = Prefab::new("walker");
    let setup = |sim: &mut Sim<Staged>| {
        set_up_a_bowl(sim);
        let slab = Collider::from(Shape::rectangle(fx!(2), fx!(0.1)));
        add(sim, &BodyDef::new(BodyKind::Static, vec2(-3, 3), Collider { one_way: true, ..slab }));
        add(sim, &BodyDef::new(BodyKind::Static, vec2(3, 2), Collider { sensor: true, ..slab }));
        for place in -2..=2 {
            let block = Shape::rectangle(fx!(0.3), fx!(0.3));
            add(sim, &BodyDef::new(BodyKind::Dynamic, vec2(3 * place, 5), block));
            let walker = sim.spawn(WALKER).with(Vec2::ZERO).id();
            let def = BodyDef::new(
                BodyKind::Kinematic,
                vec2(3 * place + 1, 7),
                Shape::capsule(fx!(0.4), fx!(0.3)),
            );
            d2::add_body(sim, walker, &def).expect("the walker is in range");
        }
    };
    let tick = |sim: &mut Sim<Staged>| {
        sim.each(|cx, stride: &mut Vec2| walk(cx, stride));
        d2::step(sim);
    };
    play(Staged { setup, tick }, ticks, engine_rules)
}

fn walk(cx: &mut Cx<Staged>, stride: &mut Vec2) {
    let walker = cx.entity();
    if cx.dice().chance(fx!(0.02)) {
        stride.x = cx.dice().between(fx!(-0.12), fx!(0.12));
    }
    stride.y -= fx!(0.003);
    let moved =
        d2::move_character(cx, walker, &Controller::default(), *stride).expect("it has a body");
    let (pose, others) = (
        d2::transform_of(cx, walker).unwrap_or_default(),
        Filter { ignore: Some(walker), ..Filter::default() },
    );
    let ahead = Space::in_tick(cx, |space| {
        space.cast_shape(&Shape::circle(fx!(0.2)), pose, vec2(stride.x * 20, 0), others)
    });
    if moved.ground.is_some() {
        stride.y = ahead.ok().flatten().map_or(Fx::ZERO, |hit| fx!(0.14) - hit.distance / 50);
    }
}
