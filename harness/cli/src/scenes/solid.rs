//! The scene of 3D physics.

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d3::{self, BodyDef, Filter, MeshDef, Shape, Space};

use super::{Staged, play};

fn add(stage: &mut Stage, def: &BodyDef) {
    let entity = stage.spawn(Prefab::new("body")).id();
    d3::add_body(stage, entity, def).expect("the scene's bodies are in range");
}

/// Every shape falls into a funnel of triangles that a paddle stirs, and cast capsules kick what
/// they meet.
pub fn pile_3d(ticks: u32, engine_rules: u16) -> u64 {
    let setup = |sim: &mut Sim<Staged>| {
        d3::setup(sim, d3::Settings::default()).expect("the defaults are in range");
        let vertices =
            &[Vec3::ZERO, vec3(-20, 9, -20), vec3(20, 9, -20), vec3(20, 9, 20), vec3(-20, 9, 20)];
        let (funnel, triangles) =
            (sim.spawn(Prefab::new("funnel")).id(), &[[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4]]);
        d3::add_mesh(sim, funnel, &MeshDef { vertices, triangles, ..MeshDef::default() })
            .expect("the funnel is sound");
        let paddle = BodyDef::new(
            BodyKind::Kinematic,
            vec3(0, 2, 0),
            Shape::cuboid(vec3(2, fx!(0.3), fx!(0.1))),
        );
        add(sim, &BodyDef { angular_velocity: Vec3::Y, ..paddle });
        let shapes = [
            Shape::sphere(fx!(0.4)),
            Shape::cuboid(vec3(9, 6, 5) / 20),
            Shape::capsule(fx!(0.25), fx!(0.2)),
        ];
        for (number, shape) in (0..75).zip(shapes.into_iter().cycle()) {
            let place = vec3(number % 5 - 2, 3 + number / 25, number / 5 % 5 - 2) * fx!(1.3);
            let mut def = BodyDef::new(BodyKind::Dynamic, place, shape);
            def.angular_velocity = sim.dice().direction().extend(Fx::ONE);
            def.collider.material.restitution = sim.dice().between(Fx::ZERO, fx!(0.6));
            add(sim, &def);
        }
    };
    let tick = |sim: &mut Sim<Staged>| {
        let (aside, probe) = (sim.dice().direction() * 3, Shape::capsule(fx!(0.2), fx!(0.1)));
        let from = retick::math::Transform3::from_position(vec3(0, 9, 0));
        let cast = |space: &Space| {
            space.cast_shape(&probe, from, vec3(aside.x, -9, aside.y), Filter::default())
        };
        if let Ok(Some(hit)) = Space::in_tick(sim, cast) {
            d3::apply_impulse_at(sim, hit.body, hit.normal * fx!(0.5), hit.point);
        }
        d3::step(sim);
    };
    play(Staged { setup, tick }, ticks, engine_rules)
}
