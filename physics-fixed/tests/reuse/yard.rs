//! Stacks that fall asleep, chains, sensors and drifters, to which every input does one of many
//! things.

use retick::mix;
use retick::prelude::*;

const THING: Prefab = Prefab::new("thing");

#[derive(Clone, Copy)]
pub struct Yard;

#[derive(State, Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    pub is_solid: bool,
}

impl Game for Yard {
    type Config = Plan;
    /// The seed of a deed, or 0 for none.
    type Input = u64;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("yard", 1)
    }

    fn setup(&self, plan: &Plan, sim: &mut Sim<Self>) {
        if plan.is_solid { solid::build(sim, plan.seed) } else { flat::build(sim, plan.seed) }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let Plan { seed, is_solid } = *sim.config();
        let scripted = Some(mix(seed, sim.tick().0.into())).filter(|deed| deed % 3 == 0);
        let deeds =
            Vec::from_iter(sim.players().iter().map(|player| sim.input_of(player)).chain(scripted));
        for deed in deeds.into_iter().filter(|&deed| deed != 0) {
            let act = if is_solid { solid::act } else { flat::act };
            act(sim, &mut Dice(deed));
        }
        let step = if is_solid { retick_physics::d3::step } else { retick_physics::d2::step };
        (0..1 + u32::from(seed % 7 == 5)).for_each(|_| step(sim));
    }
}

/// Unlike the world's dice, these leave no trace in it.
pub struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = mix(self.0, 1);
        (self.0 % u64::from(bound.max(1))) as u32
    }
}

fn tenths(dice: &mut Dice, most: u32) -> Fx {
    Fx::from_ratio(i64::from(dice.below(2 * most + 1)) - i64::from(most), 10)
}

/// The yard in one dimension, over what `flat` and `solid` below define.
macro_rules! yard {
    () => {
        use retick::prelude::*;
        use retick_physics::{BodyKind, Group, Locks};

        use super::{Dice, THING, tenths};

        fn any_vector(dice: &mut Dice, most_tenths: u32) -> Vector {
            vector(
                tenths(dice, most_tenths),
                tenths(dice, most_tenths),
                tenths(dice, most_tenths / 4),
            )
        }

        fn any<T: State>(world: &World, dice: &mut Dice) -> Option<Entity> {
            let entities = world.column::<T>().entities();
            entities.get(dice.below(entities.len() as u32) as usize).copied()
        }

        fn add(sim: &mut Stage, def: &BodyDef) -> Entity {
            let entity = sim.spawn(THING).id();
            _ = add_body(sim, entity, def);
            entity
        }

        fn join(sim: &mut Stage, bodies: [Entity; 2], dice: &mut Dice) {
            let Some(anchor) = transform_of(sim, bodies[1]).map(|pose| pose.position) else {
                return;
            };
            let kind = [JointKind::default(), JointKind::Weld][dice.below(2) as usize];
            let mut def = JointDef { collide: dice.below(2) == 0, ..JointDef::at(kind, anchor) };
            def.options.break_force = (dice.below(2) == 0).then_some(Fx::from_int(30));
            let joint = sim.spawn(THING).id();
            _ = add_joint(sim, joint, bodies, &def);
        }

        fn spawn_near(sim: &mut Stage, at: Vector, dice: &mut Dice) {
            let collider = Collider { sensor: dice.below(5) == 0, ..shape(dice).into() };
            let kind = if dice.below(6) == 0 { BodyKind::Kinematic } else { BodyKind::Dynamic };
            let (speed, at) = ([0, 30, 30, 900][dice.below(4) as usize], at + any_vector(dice, 15));
            let velocity = any_vector(dice, speed);
            add(sim, &BodyDef { velocity, asleep: speed == 0, ..BodyDef::new(kind, at, collider) });
        }

        fn change_source(sim: &mut Stage, body: Entity, dice: &mut Dice) -> Option<()> {
            match dice.below(7) {
                0 => sim.get_mut::<Collider>(any::<Collider>(sim, dice)?)?.shape = shape(dice),
                1 => sim.get_mut::<Collider>(body)?.sensor ^= true,
                2 => sim.get_mut::<Dynamics>(body)?.mass *= Fx::TWO,
                3 => {
                    let kinds = [BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static];
                    sim.get_mut::<Dynamics>(body)?.kind = kinds[dice.below(3) as usize];
                }
                4 => _ = sim.insert(body, Group::Apart(1)),
                5 => _ = sim.insert(body, Locks { x: true, ..Locks::default() }),
                _ => {
                    _ = sim.insert(
                        body,
                        Surface { rolling_resistance: Fx::HALF, ..Surface::default() },
                    )
                }
            }
            Some(())
        }

        fn change_everything(sim: &mut Stage, dice: &mut Dice) -> Option<()> {
            match dice.below(8) {
                0 => sim.resource_mut::<Settings>().gravity.y += tenths(dice, 10),
                1 => sim.get_mut::<Scenery>(any::<Scenery>(sim, dice)?)?.position.y -= fx!(0.01),
                2 => sim.clock().stop_for(1),
                3 => _ = sim.insert(any::<Scenery>(sim, dice)?, Group::Apart(2)),
                _ => {}
            }
            Some(())
        }

        /// Whatever the index of the bodies has seen before, it must answer as a scan does.
        fn cast(sim: &mut Stage, from: Vector, ray: Vector) -> Option<Hit> {
            let hit = Space::in_tick(sim, |space| space.cast_ray(from, ray, Filter::default()));
            assert_eq!(hit, Space::of(sim).cast_ray(from, ray, Filter::default()));
            hit
        }

        pub fn act(sim: &mut Stage, dice: &mut Dice) -> Option<()> {
            let body = any::<Body>(sim, dice)?;
            let at = sim.get::<Body>(body)?.position;
            let ray = any_vector(dice, 60);
            let beyond = at + ray / 4;
            let neighbour = (dice.below(2) == 0).then(|| cast(sim, beyond, ray)).flatten();
            match dice.below(20) {
                0..3 => sim.get_mut::<Body>(body)?.velocity += any_vector(dice, 40),
                3 => sim.get_mut::<Body>(body)?.position += any_vector(dice, 30),
                4 => apply_force(sim, body, any_vector(dice, 900)),
                5 => apply_impulse(sim, neighbour?.body, ray),
                6..9 => spawn_near(sim, at, dice),
                9 => _ = sim.despawn(any::<Collider>(sim, dice)?),
                10 => _ = sim.remove::<Body>(body).map(|state| sim.insert(body, state)),
                11 | 12 => join(sim, [neighbour?.body, body], dice),
                13 if dice.below(2) == 0 => _ = sim.despawn(any::<Joint>(sim, dice)?),
                13 => sim.get_mut::<Joint>(any::<Joint>(sim, dice)?)?.bodies[0] = neighbour?.body,
                14 => {
                    let part = sim.spawn(THING).id();
                    add_part(sim, body, part, dice);
                }
                15 if dice.below(2) == 0 => sim.clock_of(body)?.stop_for(3),
                15 => sim.clock_of(body)?.set_scale(Fx::HALF),
                16..19 => change_source(sim, body, dice)?,
                _ => change_everything(sim, dice)?,
            }
            cast(sim, sim.get::<Body>(body)?.position - ray * 3, ray * 8);
            Some(())
        }

        pub fn build(sim: &mut Stage, seed: u64) {
            let dice = &mut Dice(seed);
            setup(sim, Settings { sleep: seed % 5 != 4, ..Settings::default() }).unwrap();
            let floor = add_floor(sim);
            for place in -15..15 {
                let at = |height: Fx| vector(Fx::from_int(3 * place), height, Fx::ZERO);
                let mut below = floor;
                for storey in 0..1 + dice.below(3) as i32 {
                    let def = BodyDef::new(
                        BodyKind::Dynamic,
                        at(Fx::HALF + Fx::from_int(storey)),
                        crate_shape(),
                    );
                    let body = add(sim, &def);
                    if place % 4 == 0 {
                        join(sim, [below, body], dice);
                    }
                    below = body;
                }
                let sensor = Collider { sensor: true, ..shape(dice).into() };
                let drifter = BodyDef::new(BodyKind::Dynamic, at(fx!(4.5)), shape(dice));
                match dice.below(6) {
                    0 => add(sim, &BodyDef::new(BodyKind::Static, at(fx!(1.5)), sensor)),
                    1 if seed % 2 == 0 => {
                        add(sim, &BodyDef::new(BodyKind::Kinematic, at(fx!(3)), sensor))
                    }
                    _ => add(
                        sim,
                        &BodyDef {
                            velocity: any_vector(dice, 20),
                            gravity_scale: fx!(0.02),
                            ..drifter
                        },
                    ),
                };
            }
        }
    };
}

mod flat {
    use retick_physics::d2::*;

    type Vector = Vec2;

    fn vector(x: Fx, y: Fx, _: Fx) -> Vec2 {
        Vec2::new(x, y)
    }

    fn crate_shape() -> Shape {
        Shape::rectangle(Fx::HALF, Fx::HALF)
    }

    fn shape(dice: &mut Dice) -> Shape {
        let size = fx!(0.5) + tenths(dice, 4);
        [Shape::circle(size), Shape::rectangle(size, fx!(0.2)), Shape::capsule(size, fx!(0.3))]
            [dice.below(3) as usize]
    }

    fn add_part(sim: &mut Stage, body: Entity, part: Entity, dice: &mut Dice) {
        let shape =
            shape(dice).transformed(retick::math::Transform2::from_position(any_vector(dice, 10)));
        _ = attach(sim, body, part, &Collider { sensor: dice.below(3) == 0, ..shape.into() });
    }

    fn add_floor(sim: &mut Stage) -> Entity {
        let (floor, points) =
            (sim.spawn(THING).id(), Vec::from_iter((-20..=20).map(|at| vec2(3 * at, 0))));
        add_chain(sim, floor, &ChainDef { points: &points, ..ChainDef::default() }).unwrap();
        floor
    }

    yard!();
}

mod solid {
    use retick_physics::d3::*;

    type Vector = Vec3;

    fn vector(x: Fx, y: Fx, z: Fx) -> Vec3 {
        Vec3::new(x, y, z)
    }

    fn crate_shape() -> Shape {
        Shape::cuboid(Vec3::splat(Fx::HALF))
    }

    fn shape(dice: &mut Dice) -> Shape {
        let size = fx!(0.5) + tenths(dice, 4);
        let plank = Shape::cuboid(Vec3::new(size, fx!(0.2), fx!(0.3)));
        [Shape::sphere(size), plank, Shape::capsule(size, fx!(0.3))][dice.below(3) as usize]
    }

    fn add_part(sim: &mut Stage, body: Entity, part: Entity, dice: &mut Dice) {
        let collider = Collider { sensor: dice.below(3) == 0, ..shape(dice).into() };
        _ = attach(sim, body, part, &PartDef::at(any_vector(dice, 10), collider));
    }

    fn add_floor(sim: &mut Stage) -> Entity {
        let vertices =
            Vec::from_iter((-20..=20).flat_map(|at| [vec3(3 * at, 0, -20), vec3(3 * at, 0, 20)]));
        let strips = (0..40).flat_map(|at| {
            [[2 * at, 2 * at + 1, 2 * at + 2], [2 * at + 1, 2 * at + 3, 2 * at + 2]]
        });
        let (floor, triangles) = (sim.spawn(THING).id(), Vec::from_iter(strips));
        add_mesh(
            sim,
            floor,
            &MeshDef { vertices: &vertices, triangles: &triangles, ..MeshDef::default() },
        )
        .unwrap();
        floor
    }

    yard!();
}
