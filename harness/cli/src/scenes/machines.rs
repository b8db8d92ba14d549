//! What engine rules 1 lack, in both dimensions of one world.

use retick::prelude::*;
use retick_physics::d2::{Flex, Limits, Motor, Spring};
use retick_physics::{BodyKind, Group, Locks, d2, d3};

use super::{Staged, play};

const SPRING: Spring = Spring { rest: Fx::ZERO, hertz: fx!(4), damping_ratio: fx!(0.7) };
const MOTOR: Option<Motor> = Some(Motor { speed: fx!(-4), max_force: fx!(3) });
const FLEX: Option<Flex> = Some(Flex { hertz: fx!(3), damping_ratio: fx!(0.5) });

fn spawn(stage: &mut Stage) -> Entity {
    stage.spawn(Prefab::new("thing")).id()
}

/// A chain of every new joint hangs over a conveyor in each dimension, among hulls and compound
/// bodies. Forces and explosions shake them until some joints break.
pub fn machines(ticks: u32) -> u64 {
    let setup = |sim: &mut Sim<Staged>| {
        set_up_flat(sim).expect("the scene is in range");
        set_up_solid(sim).expect("the scene is in range");
    };
    let tick = |sim: &mut Sim<Staged>| {
        let (way, tick) = (sim.dice().direction(), sim.tick().0 as usize);
        let body = sim.entities()[tick % sim.entities().len()];
        d2::apply_force_at(sim, body, way * 9, Vec2::Y);
        d3::apply_force_at(sim, body, way.extend(way.x) * 9, Vec3::Y);
        if tick % 90 == 60 {
            let (centre, radius, impulse) = (way * 2, fx!(7), fx!(4));
            _ = d2::explode(sim, &d2::Explosion { centre, radius, impulse, ..Default::default() });
            _ = d3::explode(
                sim,
                &d3::Explosion {
                    centre: centre.extend(way.y),
                    radius,
                    impulse,
                    ..Default::default()
                },
            );
        }
        d2::step(sim);
        d3::step(sim);
    };
    play(Staged { setup, tick }, ticks, 2)
}

fn set_up_flat(stage: &mut Stage) -> Result<(), retick_physics::PhysicsError> {
    use d2::{BodyDef, JointDef, Shape};
    d2::setup(stage, d2::Settings::default())?;
    let mut previous = spawn(stage);
    let mut floor = BodyDef::new(BodyKind::Static, -Vec2::Y, Shape::rectangle(fx!(60), fx!(1)));
    floor.collider.material.restitution = fx!(1.1);
    d2::add_body(stage, previous, &floor)?;
    stage.insert(previous, d2::Surface { rolling_resistance: fx!(0.1), conveyor: fx!(1) });
    for link in 0..12 {
        let (at, body, joint) = (vec2(link - 6, 4), spawn(stage), spawn(stage));
        let shape = [Shape::circle(fx!(0.4)), Shape::rectangle(fx!(0.4), fx!(0.001))]
            [link as usize % 5 / 4];
        d2::add_body(
            stage,
            body,
            &BodyDef {
                asleep: true,
                mass: Some(fx!(0.5)),
                ..BodyDef::new(BodyKind::Dynamic, at, shape)
            },
        )?;
        stage.insert(body, Group::Apart(link as u32 % 3));
        stage.insert(body, Locks { x: link == 7, ..Locks::default() });
        let drive = d2::Drive {
            velocity: Vec2::X / 9,
            angular_velocity: fx!(1),
            max_force: fx!(30),
            max_torque: fx!(2),
        };
        let defs = [
            JointDef::soft_weld(at, FLEX, FLEX),
            JointDef::wheel(at, Vec2::Y, SPRING, MOTOR),
            JointDef::motor(at, drive),
        ];
        let mut def = defs[link as usize % 3];
        def.options.break_force = Some(fx!(90));
        d2::add_joint(stage, joint, [previous, body], &def)?;
        previous = body;
    }
    Ok(())
}

fn set_up_solid(stage: &mut Stage) -> Result<(), retick_physics::PhysicsError> {
    use d3::{BodyDef, JointDef, JointKind, Shape};
    d3::setup(stage, d3::Settings::default())?;
    let mut previous = spawn(stage);
    d3::add_body(
        stage,
        previous,
        &BodyDef::new(BodyKind::Static, -Vec3::Y, Shape::cuboid(vec3(60, 1, 60))),
    )?;
    stage.insert(previous, d3::Surface { rolling_resistance: fx!(0.1), conveyor: Vec3::Z });
    for link in 0..16 {
        let (at, [body, part, joint]) =
            (vec3(link % 8 - 4, 2 + link / 8, 0), [(); 3].map(|()| spawn(stage)));
        let points =
            [(); 9].map(|()| Vec3::ZERO.map(|_| stage.dice().between(fx!(-0.45), fx!(0.45))));
        d3::add_body(
            stage,
            body,
            &BodyDef::of_hull(BodyKind::Dynamic, at, d3::Hull::new(&points)?),
        )?;
        d3::attach(
            stage,
            body,
            part,
            &d3::PartDef::at(Vec3::Z / 3, Shape::capsule(fx!(0.2), fx!(0.2))),
        )?;
        let (axis, limits) = (vec3(1, link % 3, 1), Some(Limits { min: fx!(-0.3), max: fx!(0.5) }));
        let mut def = [
            JointDef { spring: Some(SPRING), ..JointDef::at(JointKind::Ball, at) },
            JointDef { limits, ..JointDef::at(JointKind::Cone { axis, swing: fx!(0.6) }, at) },
            JointDef { limits, motor: MOTOR, ..JointDef::at(JointKind::Revolute { axis }, at) },
            JointDef { limits, ..JointDef::at(JointKind::Prismatic { axis }, at) },
            JointDef { anchors: [at - Vec3::X, at], ..JointDef::at(JointKind::Distance, at) },
            JointDef::at(JointKind::Weld, at),
            JointDef::soft_weld(at, FLEX, FLEX),
            JointDef::wheel(at, Vec3::Y, Vec3::Z, SPRING, MOTOR),
        ][link as usize % 8];
        def.options.break_force = Some(fx!(150));
        d3::add_joint(stage, joint, [previous, body], &def)?;
        previous = body;
    }
    Ok(())
}
