//! A game that is nothing but physics, and short ways to fill it.

use retick::engine::Mode;
use retick::prelude::*;
use retick::{Dice, Sandbox};
use retick_physics::d3::{
    self, Body, BodyDef, Collider, Hull, JointDef, MeshDef, PartDef, Settings, Shape,
};
use retick_physics::{BodyKind, Material};

pub struct Physics;

impl Game for Physics {
    type Config = Settings;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("physics", 1)
    }

    fn setup(&self, settings: &Settings, sim: &mut Sim<Self>) {
        d3::setup(sim, *settings).unwrap();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        d3::step(sim);
    }
}

pub const THING: Prefab = Prefab::new("thing");

pub struct Rig(pub Sandbox<Physics>);

impl Rig {
    pub fn with(settings: Settings) -> Self {
        Self(Sandbox::new(Physics, settings, 1))
    }

    /// With gravity, and sleep off.
    pub fn new() -> Self {
        Self::with(Settings { sleep: false, ..Settings::default() })
    }

    pub fn weightless() -> Self {
        Self::with(Settings { gravity: Vec3::ZERO, sleep: false, ..Settings::default() })
    }

    pub fn world(&self) -> &World {
        &self.0.world
    }

    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Sim<Physics>) -> R) -> R {
        self.0.edit(edit).unwrap()
    }

    pub fn add(&mut self, def: BodyDef) -> Entity {
        self.edit(|sim| {
            let entity = sim.spawn(THING).id();
            d3::add_body(sim, entity, &def).map(|()| entity).unwrap()
        })
    }

    pub fn spawn(&mut self) -> Entity {
        self.edit(|sim| sim.spawn(THING).id())
    }

    pub fn attach(&mut self, body: Entity, def: PartDef) -> Entity {
        let part = self.spawn();
        self.edit(|sim| d3::attach(sim, body, part, &def)).unwrap();
        part
    }

    pub fn join(&mut self, a: Entity, b: Entity, def: JointDef) -> Entity {
        let joint = self.spawn();
        self.edit(|sim| d3::add_joint(sim, joint, [a, b], &def)).unwrap();
        joint
    }

    pub fn add_mesh(&mut self, def: &MeshDef) -> Entity {
        self.edit(|sim| {
            let entity = sim.spawn(THING).id();
            d3::add_mesh(sim, entity, def).map(|()| entity).unwrap()
        })
    }

    /// A box whose top is the plane y = 0.
    pub fn floor(&mut self) -> Entity {
        self.add(fixed(v(0, -1, 0), Shape::cuboid(v(200, 1, 200))))
    }

    /// A square mesh around the origin, of `cells` by `cells` squares.
    pub fn terrain(
        &mut self,
        cells: u32,
        cell: f64,
        material: Material,
        height: impl Fn(f64, f64) -> f64,
    ) -> Entity {
        let along = |step: u32| (f64::from(step) - f64::from(cells) / 2.0) * cell;
        let corner = |at: u32| (along(at % (cells + 1)), along(at / (cells + 1)));
        let vertices: Vec<_> =
            (0..(cells + 1).pow(2)).map(corner).map(|(x, z)| v(x, height(x, z), z)).collect();
        let firsts = (0..cells * cells).map(|square| square + square / cells);
        let triangles: Vec<_> = firsts
            .flat_map(|at| [[at, at + cells + 1, at + 1], [at + 1, at + cells + 1, at + cells + 2]])
            .collect();
        self.add_mesh(&MeshDef {
            vertices: &vertices,
            triangles: &triangles,
            material,
            ..MeshDef::default()
        })
    }

    pub fn run(&mut self, ticks: u32) {
        self.0.run(ticks).unwrap();
    }

    /// Runs ticks on which the runner's policies apply.
    pub fn predict(&mut self, ticks: u32) {
        let Sandbox { runner, world, record, .. } = &mut self.0;
        for _ in 0..ticks {
            runner
                .step(world, record, Mode::Predicted { guessed: Players::NONE, held: None })
                .unwrap();
        }
    }

    pub fn body(&self, entity: Entity) -> Body {
        *self.world().get(entity).unwrap()
    }

    pub fn bodies(&self, entities: &[Entity]) -> Vec<Body> {
        entities.iter().map(|&entity| self.body(entity)).collect()
    }

    /// Drops `count` shapes of every kind over `centre`.
    pub fn heap(&mut self, count: u32, centre: Vec3, seed: u64) -> Vec<Entity> {
        let mut draws = 0;
        let mut dice = Dice::new(seed, 0, &mut draws);
        let defs = (0..count).map(|at| {
            let position = centre
                + v(
                    f64::from(at % 3) * 1.2,
                    1.0 + f64::from(at / 9) * 1.3,
                    f64::from(at / 3 % 3) * 1.2,
                );
            let collider = made_of(any_shape(&mut dice), 0.5, if at % 4 == 0 { 0.5 } else { 0.0 });
            let velocity = any_vector(&mut dice, 2.0);
            BodyDef {
                rotation: any_rotation(&mut dice),
                velocity,
                angular_damping: fx!(1),
                ..dynamic(position, collider)
            }
        });
        defs.collect::<Vec<_>>().into_iter().map(|def| self.add(def)).collect()
    }
}

pub fn n(value: impl Into<f64>) -> Fx {
    Fx::from_f64(value.into())
}

pub fn v(x: impl Into<f64>, y: impl Into<f64>, z: impl Into<f64>) -> Vec3 {
    Vec3::new(n(x), n(y), n(z))
}

pub fn cube(half: f64) -> Shape {
    Shape::cuboid(v(half, half, half))
}

pub fn ball(radius: f64) -> Shape {
    Shape::sphere(n(radius))
}

pub fn material(friction: f64, restitution: f64) -> Material {
    Material { friction: n(friction), restitution: n(restitution), ..Material::default() }
}

pub fn made_of(shape: Shape, friction: f64, restitution: f64) -> Collider {
    Collider { material: material(friction, restitution), ..shape.into() }
}

pub fn dynamic(position: Vec3, collider: impl Into<Collider>) -> BodyDef {
    BodyDef::new(BodyKind::Dynamic, position, collider)
}

pub fn moving(position: Vec3, velocity: Vec3, collider: impl Into<Collider>) -> BodyDef {
    BodyDef { velocity, ..dynamic(position, collider) }
}

pub fn fixed(position: Vec3, collider: impl Into<Collider>) -> BodyDef {
    BodyDef::new(BodyKind::Static, position, collider)
}

pub fn any_vector(dice: &mut Dice, reach: f64) -> Vec3 {
    Vec3::ZERO.map(|_| dice.between(n(-reach), n(reach)))
}

pub fn any_rotation(dice: &mut Dice) -> Quat {
    Quat::from_scaled_axis(any_vector(dice, 3.0))
}

/// At most 0.6 from its centre.
pub fn any_shape(dice: &mut Dice) -> Shape {
    let kind = dice.below(3);
    let size = Vec3::ZERO.map(|_| dice.between(fx!(0.15), fx!(0.3)));
    [Shape::sphere(size.x * 2), Shape::capsule(size.x, size.y), Shape::cuboid(size)][kind as usize]
}

pub fn any_hull(dice: &mut Dice) -> Hull {
    let points: Vec<_> = (0..dice.int(6, 20)).map(|_| any_vector(dice, 0.5)).collect();
    Hull::new(&points).unwrap()
}

#[track_caller]
pub fn assert_near(found: Fx, expected: f64, bound: f64) {
    assert!(
        (found.to_f64() - expected).abs() <= bound,
        "{found} is not within {bound} of {expected}"
    );
}

#[track_caller]
pub fn assert_close(found: Vec3, expected: Vec3, bound: f64) {
    assert!(
        found.distance(expected) <= n(bound),
        "{found:?} is not within {bound} of {expected:?}"
    );
}
