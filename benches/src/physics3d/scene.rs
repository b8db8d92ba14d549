//! The 3D scenes, laid out by seeded dice. Each is a Retick game as it stands.

use retick::Dice;
use retick::prelude::*;
use retick_physics::d3::{self, BodyDef, Collider, Settings, Shape};
use retick_physics::{BodyKind, Material};

/// Bodies under gravity.
#[derive(Clone)]
pub struct Scene {
    /// Along y.
    pub gravity: i32,
    /// The walls, and then the loose bodies.
    pub bodies: Vec<BodyDef>,
}

/// Slabs around a room with these half extents, whose centre is the origin.
fn walls(half: Vec3, material: Material, roofed: bool) -> Vec<BodyDef> {
    let sides = [(0, -1), (0, 1), (2, -1), (2, 1), (1, -1), (1, 1)];
    let wall = |(axis, side): (usize, i32)| {
        let (mut position, mut extents) = (Vec3::ZERO, half + Vec3::ONE);
        (position[axis], extents[axis]) = ((half[axis] + Fx::HALF) * side, Fx::HALF);
        BodyDef::new(
            BodyKind::Static,
            position,
            Collider { material, ..Shape::cuboid(extents).into() },
        )
    };
    sides.into_iter().take(if roofed { 6 } else { 5 }).map(wall).collect()
}

impl Scene {
    /// 1,000 bouncing spheres that fill a tenth of a box, at up to 5 m/s along each axis.
    pub fn swarm() -> Self {
        let material = Material { friction: Fx::ZERO, restitution: Fx::ONE, density: Fx::ONE };
        let (mut bodies, mut draws) = (walls(Vec3::splat(fx!(8.682)), material, true), 0);
        let mut dice = Dice::new(1, 0, &mut draws);
        bodies.extend((0..1000).map(|number| {
            let position = (vec3(number % 10, number / 10 % 10, number / 100)
                - Vec3::splat(fx!(4.5)))
                * fx!(1.7);
            let def = BodyDef::new(
                BodyKind::Dynamic,
                position,
                Collider { material, ..Shape::sphere(Fx::HALF).into() },
            );
            BodyDef { velocity: Vec3::ZERO.map(|_| dice.between(fx!(-5), fx!(5))), ..def }
        }));
        Self { gravity: 0, bodies }
    }

    /// 250 boxes and 250 spheres, 0.5 to 1 m across, that fall into a bin and settle about five
    /// deep.
    pub fn pile() -> Self {
        let (mut bodies, mut draws) =
            (walls(vec3(fx!(4.25), 10, fx!(4.25)), Material::default(), false), 0);
        let mut dice = Dice::new(2, 0, &mut draws);
        bodies.extend((0..500).map(|number| {
            let position = vec3(number % 7 - 3, number / 49 - 8, number / 7 % 7 - 3) * fx!(1.15);
            let size = Vec3::ZERO.map(|_| dice.between(fx!(0.25), fx!(0.5)));
            let shape = if number % 2 == 0 { Shape::sphere(size.x) } else { Shape::cuboid(size) };
            let velocity = vec3(dice.between(fx!(-1), fx!(1)), 0, dice.between(fx!(-1), fx!(1)));
            BodyDef { velocity, ..BodyDef::new(BodyKind::Dynamic, position, shape) }
        }));
        Self { gravity: -10, bodies }
    }
}

impl Game for Scene {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("scene3d", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        let settings =
            Settings { gravity: vec3(0, self.gravity, 0), sleep: false, ..Settings::default() };
        d3::setup(sim, settings).expect("the settings are in range");
        for def in &self.bodies {
            let entity = sim.spawn(Prefab::new("item")).id();
            d3::add_body(sim, entity, def).expect("the scene is in range");
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        d3::step(sim);
    }
}
