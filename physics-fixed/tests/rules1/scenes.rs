//! The scenes of the stored samples. Release 0.1.0 ran this very file to write them, so it must not
//! change.

use retick::math::{Quat, Transform2, Transform3};
use retick::prelude::*;
use retick_physics::{BodyKind, Layers, Material, d2, d3};

/// The tick of each stored snapshot, and the last tick.
pub const SAVED_AT: u32 = 90;
pub const TICKS: u32 = 600;

const THING: Prefab = Prefab::new("thing");

/// Every answer of a query and every event, folded into the world's hash.
#[derive(State, Clone, Copy, Default)]
struct Heard(u64);

fn hear(stage: &mut Stage, numbers: &[Fx]) {
    let heard = stage.resource_mut::<Heard>();
    heard.0 = numbers.iter().fold(heard.0, |hash, number| retick::mix(hash, number.raw() as u64));
}

#[derive(Clone, Copy)]
pub struct Scene {
    pub name: &'static str,
    setup: fn(&mut Sim<Self>),
    tick: fn(&mut Sim<Self>),
}

pub const SCENES: [Scene; 2] = [
    Scene { name: "flat", setup: set_up_flat, tick: tick_flat },
    Scene { name: "solid", setup: set_up_solid, tick: tick_solid },
];

impl Game for Scene {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new(self.name, 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.resource_mut::<Heard>();
        (self.setup)(sim);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        (self.tick)(sim);
        let body = sim.entities()[sim.tick().0 as usize % sim.entities().len()];
        let middle = sim.entities()[sim.entities().len() / 2];
        match sim.tick().0 {
            200 => sim.clock().set_scale(Fx::HALF),
            220 => sim.clock().set_scale(Fx::ONE),
            230..240 => sim.clock_of(body).unwrap().stop_for(9),
            240..244 => sim.clock_of(body).unwrap().set_scale(fx!(0.75)),
            400..412 => _ = sim.despawn(middle),
            _ => {}
        }
    }
}

fn add_flat(stage: &mut Stage, def: d2::BodyDef) -> Entity {
    let entity = stage.spawn(THING).id();
    // A refusal is part of the rules too.
    let refused = d2::add_body(stage, entity, &def).is_err();
    hear(stage, &[Fx::from_int(refused.into())]);
    entity
}

fn flat_shapes() -> [d2::Shape; 5] {
    let points = [vec2(fx!(-0.5), 0), vec2(fx!(0.5), 0), vec2(0, fx!(0.6))];
    [
        d2::Shape::circle(fx!(0.3)),
        d2::Shape::rectangle(fx!(0.7), fx!(0.05)),
        d2::Shape::capsule(fx!(0.3), fx!(0.15)),
        d2::Shape::polygon(&points).unwrap(),
        d2::Shape::Polygon { radius: fx!(0.1), points: retick::List::from_slice(&points).unwrap() },
    ]
}

fn set_up_flat(sim: &mut Sim<Scene>) {
    use d2::{BodyDef, Collider, JointDef, JointKind, Shape};
    d2::setup(sim, d2::Settings::default()).unwrap();
    let ground = sim.spawn(THING).id();
    let points = [
        vec2(-20, 30),
        vec2(-20, 2),
        vec2(-12, 0),
        vec2(-4, 1),
        vec2(0, 0),
        vec2(20, 0),
        vec2(20, 30),
    ];
    d2::add_chain(
        sim,
        ground,
        &d2::ChainDef { points: &points, closed: true, ..Default::default() },
    )
    .unwrap();
    let slab = Collider::from(Shape::rectangle(fx!(2), fx!(0.1)));
    add_flat(sim, BodyDef::new(BodyKind::Static, vec2(-8, 3), Collider { one_way: true, ..slab }));
    add_flat(sim, BodyDef::new(BodyKind::Static, vec2(3, 1), Collider { sensor: true, ..slab }));
    add_flat(sim, BodyDef::new(BodyKind::Static, vec2(6, fx!(0.1)), slab));
    add_flat(
        sim,
        BodyDef::new(BodyKind::Static, vec2(0, 0), Shape::segment(vec2(11, 0), vec2(11, 3))),
    );
    add_flat(
        sim,
        BodyDef {
            angular_velocity: fx!(2),
            ..BodyDef::new(BodyKind::Kinematic, vec2(-14, 4), slab)
        },
    );
    add_flat(
        sim,
        BodyDef::new(BodyKind::Dynamic, vec2(0, 9), Shape::rectangle(fx!(0.2), fx!(0.001))),
    );
    let lively =
        Collider { material: Material { restitution: fx!(1.5), ..Material::default() }, ..slab };
    add_flat(sim, BodyDef::new(BodyKind::Static, vec2(0, 5), lively));
    for level in 0..4 {
        let at = vec2(16, Fx::HALF + Fx::from_int(level));
        add_flat(sim, BodyDef::new(BodyKind::Dynamic, at, Shape::rectangle(Fx::HALF, Fx::HALF)));
    }
    for (number, shape) in (0..15).zip(flat_shapes().into_iter().cycle()) {
        let mut def = BodyDef::new(BodyKind::Dynamic, vec2(number - 15, 7 + number % 3), shape);
        def.collider.material.restitution = Fx::from_ratio((number % 3).into(), 3);
        def.collider.layers = Layers::new(1 << (number % 2), if number == 7 { 1 } else { 3 });
        (def.linear_damping, def.lock_rotation) =
            (Fx::from_ratio((number % 2).into(), 4), number == 6);
        let (body, part) = (add_flat(sim, def), sim.spawn(THING).id());
        let shape = Shape::Circle { radius: fx!(0.2), centre: vec2(fx!(0.4), fx!(0.3)) };
        if number % 4 == 1 {
            d2::attach(sim, body, part, &Collider { sensor: number == 5, ..shape.into() }).unwrap();
        }
    }
    let kinds = [
        JointKind::Revolute,
        JointKind::Distance,
        JointKind::Prismatic { axis: Vec2::X },
        JointKind::Weld,
    ];
    for (row, kind) in (0..).zip(kinds) {
        let mut previous = ground;
        for link in 0..3 {
            let at = vec2(link + 2, 14 - 3 * row);
            let body = add_flat(
                sim,
                BodyDef::new(BodyKind::Dynamic, at, Shape::rectangle(fx!(0.4), fx!(0.1))),
            );
            let mut def = JointDef {
                anchors: [at - Vec2::X / 2, at - Vec2::X / 4],
                ..JointDef::at(kind, at)
            };
            match (kind, link) {
                (JointKind::Weld, _) => {}
                (_, 0) => {
                    def.spring =
                        Some(d2::Spring { rest: fx!(0.2), hertz: fx!(3), damping_ratio: Fx::ONE })
                }
                (_, 1) => def.limits = Some(d2::Limits { min: Fx::ZERO, max: fx!(0.4) }),
                _ => def.motor = Some(d2::Motor { speed: fx!(0.1), max_force: fx!(9) }),
            }
            let joint = sim.spawn(THING).id();
            d2::add_joint(sim, joint, [previous, body], &def).unwrap();
            previous = body;
        }
    }
    for x in [-9, -2, 8] {
        let walker = add_flat(
            sim,
            BodyDef::new(BodyKind::Kinematic, vec2(x, 5), Shape::capsule(fx!(0.4), fx!(0.3))),
        );
        sim.insert(walker, Vec2::ZERO);
    }
}

fn tick_flat(sim: &mut Sim<Scene>) {
    let (tick, way) = (sim.tick().0, sim.dice().direction());
    let shape = flat_shapes()[tick as usize % 5];
    if tick % 50 == 0 {
        let def = d2::BodyDef::new(BodyKind::Dynamic, vec2(10, 8), shape);
        add_flat(
            sim,
            d2::BodyDef { velocity: vec2(way.x * 90, -90), angular_velocity: way.y * 40, ..def },
        );
    }
    sim.each(|cx, stride: &mut Vec2| {
        let walker = cx.entity();
        *stride =
            vec2(if tick % 240 < 120 { fx!(0.07) } else { fx!(-0.07) }, stride.y - fx!(0.003));
        let moved = d2::move_character(cx, walker, &d2::Controller::default(), *stride).unwrap();
        if moved.ground.is_some() {
            stride.y = if tick % 70 == 0 { fx!(0.14) } else { Fx::ZERO };
        }
    });
    d2::step(sim);
    let (from, filter) = (vec2(-6, 5), d2::Filter { sensors: tick % 2 == 0, ..Default::default() });
    let (pose, mut hits) = (Transform2::new(from + way * 5, Rot2::from_direction(way)), Vec::new());
    d2::Space::in_tick(sim, |space| {
        space.overlap(&shape, pose, filter, &mut hits).unwrap();
        hits.extend(space.cast_ray(from, way * 30, filter));
        hits.extend(space.cast_shape(&shape, pose, way.perp() * 30, filter).unwrap());
        hits.extend(space.nearest(pose.position, fx!(4), filter));
    });
    for event in d2::events(sim).to_vec() {
        hear(sim, &[event.speed]);
        hits.extend(d2::Space::of(sim).between(event.a, event.b));
    }
    for hit in hits {
        hear(sim, &[hit.distance, hit.point.x, hit.point.y, hit.normal.x, hit.normal.y]);
        if tick % 16 == 0 {
            d2::apply_impulse_at(sim, hit.body, hit.normal / 4, hit.point);
        }
    }
}

fn add_solid(stage: &mut Stage, def: d3::BodyDef) {
    let entity = stage.spawn(THING).id();
    let refused = d3::add_body(stage, entity, &def).is_err();
    hear(stage, &[Fx::from_int(refused.into())]);
}

fn solid_shapes() -> [d3::Shape; 4] {
    [
        d3::Shape::sphere(fx!(0.3)),
        d3::Shape::capsule(fx!(0.3), fx!(0.2)),
        d3::Shape::cuboid(vec3(8, 1, 4) / 10),
        d3::Shape::cuboid(vec3(3, 3, 3) / 10),
    ]
}

fn set_up_solid(sim: &mut Sim<Scene>) {
    use d3::{BodyDef, Collider, Shape};
    d3::setup(sim, d3::Settings::default()).unwrap();
    let height = |x: i32, z: i32| {
        if x.abs().max(z.abs()) == 2 { fx!(9) } else { Fx::from_ratio(x.min(0).into(), 2) }
    };
    let vertices: Vec<_> = (0..25)
        .map(|at| (at % 5 - 2, at / 5 - 2))
        .map(|(x, z)| vec3(x * 8, height(x, z), z * 8))
        .collect();
    let squares = (0..16).map(|square| square + square / 4);
    let triangles: Vec<_> =
        squares.flat_map(|at| [[at, at + 5, at + 1], [at + 1, at + 5, at + 6]]).collect();
    let ground = sim.spawn(THING).id();
    d3::add_mesh(
        sim,
        ground,
        &d3::MeshDef { vertices: &vertices, triangles: &triangles, ..Default::default() },
    )
    .unwrap();
    let slab = Collider::from(Shape::cuboid(vec3(2, fx!(0.1), 1)));
    add_solid(
        sim,
        BodyDef::new(BodyKind::Static, vec3(-2, 1, 0), Collider { sensor: true, ..slab }),
    );
    add_solid(sim, BodyDef::new(BodyKind::Static, vec3(3, fx!(0.1), -3), slab));
    add_solid(sim, BodyDef::new(BodyKind::Static, vec3(3, fx!(0.1), -5), slab));
    add_solid(
        sim,
        BodyDef {
            angular_velocity: Vec3::Y,
            ..BodyDef::new(BodyKind::Kinematic, vec3(-5, 0, -3), slab)
        },
    );
    add_solid(sim, BodyDef::new(BodyKind::Dynamic, vec3(0, 9, 0), Shape::sphere(fx!(0.001))));
    for level in 0..3 {
        let at = vec3(6, Fx::HALF + Fx::from_int(level), 6);
        add_solid(sim, BodyDef::new(BodyKind::Dynamic, at, Shape::cuboid(Vec3::ONE / 2)));
    }
    for (number, shape) in (0..16).zip(solid_shapes().into_iter().cycle()) {
        let mut def = BodyDef::new(
            BodyKind::Dynamic,
            vec3(number % 3 - 4, 2 + number / 3, number % 2),
            shape,
        );
        def.collider.material.restitution = Fx::from_ratio((number % 3).into(), 3);
        def.angular_velocity = sim.dice().direction().extend(Fx::ONE) * 3;
        (def.angular_damping, def.lock_rotation) = (Fx::from_int(number % 2), number == 6);
        add_solid(sim, def);
    }
    for at in [vec3(-5, 2, -3), vec3(2, 2, 0)] {
        sim.spawn(THING).with(d3::Character::at(at));
    }
}

fn tick_solid(sim: &mut Sim<Scene>) {
    let (tick, way) = (sim.tick().0, sim.dice().direction().extend(fx!(-0.4)));
    let (shape, way) = (solid_shapes()[tick as usize % 4], vec3(way.x, way.z, way.y));
    if tick % 75 == 0 {
        let def = d3::BodyDef::new(BodyKind::Dynamic, vec3(6, 8, 6), shape);
        add_solid(
            sim,
            d3::BodyDef {
                velocity: vec3(way.x * 5, -120, way.z * 5),
                angular_velocity: way * 30,
                ..def
            },
        );
    }
    d3::step(sim);
    let (filter, mut hits) =
        (d3::Filter { sensors: tick % 2 == 0, ..Default::default() }, Vec::new());
    let pose = Transform3::new(vec3(-3, 2, 0) + way * 3, Quat::from_scaled_axis(way));
    d3::Space::in_tick(sim, |space| {
        space.overlap(&shape, pose, filter, &mut hits).unwrap();
        hits.extend(space.cast_ray(vec3(-2, 2, 0), way * 30, filter));
        hits.extend(space.cast_shape(&shape, pose, way * 30, filter).unwrap());
        hits.extend(space.nearest(pose.position, fx!(4), filter));
    });
    sim.each(|cx, character: &mut d3::Character| {
        let jump = character.ground.is_some() && tick % 70 == 0;
        let rise = if jump { fx!(4) } else { character.velocity.y - fx!(0.2) };
        character.velocity = vec3(0, rise, if tick % 300 < 150 { -3 } else { 3 });
        d3::Space::in_tick(cx, |space| {
            let (controller, seconds) = (d3::Controller::default(), Fx::from_ratio(1, 60));
            space.move_character(&controller, character, seconds, d3::Filter::default(), |hit| {
                hits.push(*hit)
            })
        })
        .unwrap();
    });
    for event in d3::events(sim).to_vec() {
        hear(sim, &[event.speed]);
    }
    for hit in hits {
        hear(sim, [[hit.distance; 3], hit.point.to_array(), hit.normal.to_array()].as_flattened());
        if tick % 16 == 0 {
            d3::apply_impulse_at(sim, hit.body, hit.normal / 8, hit.point);
        }
    }
}
