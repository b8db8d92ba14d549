//! A game that only steps the physics, and short ways to fill it and read it.

use retick::engine::Mode;

use retick::Sandbox;
use retick::prelude::*;
use retick_physics::d2::{self, Body, BodyDef, Collider, JointDef, Settings, Shape};
use retick_physics::{BodyKind, ContactEvent, Material};

pub struct Stepper(Settings);

impl Game for Stepper {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("lab", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        d2::setup(sim, self.0).unwrap();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        d2::step(sim);
    }
}

pub fn num(value: f64) -> Fx {
    Fx::from_raw((value * 2_f64.powi(32)).round() as i64)
}

pub fn real(value: Fx) -> f64 {
    value.raw() as f64 / 2_f64.powi(32)
}

pub fn at(x: f64, y: f64) -> Vec2 {
    Vec2::new(num(x), num(y))
}

pub fn ball(radius: f64) -> Shape {
    Shape::circle(num(radius))
}

pub fn block(half_width: f64, half_height: f64) -> Shape {
    Shape::rectangle(num(half_width), num(half_height))
}

pub fn made_of(shape: Shape, friction: f64, restitution: f64) -> Collider {
    Collider {
        material: Material {
            friction: num(friction),
            restitution: num(restitution),
            density: Fx::ONE,
        },
        ..shape.into()
    }
}

pub fn dynamic(x: f64, y: f64, collider: impl Into<Collider>) -> BodyDef {
    BodyDef::new(BodyKind::Dynamic, at(x, y), collider)
}

pub fn kinematic(x: f64, y: f64, collider: impl Into<Collider>) -> BodyDef {
    BodyDef::new(BodyKind::Kinematic, at(x, y), collider)
}

pub fn fixed(x: f64, y: f64, collider: impl Into<Collider>) -> BodyDef {
    BodyDef::new(BodyKind::Static, at(x, y), collider)
}

pub fn moving(def: BodyDef, x: f64, y: f64) -> BodyDef {
    BodyDef { velocity: at(x, y), ..def }
}

#[track_caller]
pub fn assert_near(value: Fx, expected: f64, tolerance: f64) {
    assert!(
        (real(value) - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

pub struct Lab(pub Sandbox<Stepper>);

impl Lab {
    pub fn with(settings: Settings) -> Self {
        Self(Sandbox::new(Stepper(settings), (), 1))
    }

    /// With gravity, and without sleep.
    pub fn new() -> Self {
        Self::with(Settings { sleep: false, ..Settings::default() })
    }

    pub fn weightless() -> Self {
        Self::with(Settings { gravity: Vec2::ZERO, sleep: false, ..Settings::default() })
    }

    /// Adds a floor whose top is at y = 0.
    pub fn floored(mut self) -> Self {
        self.add(fixed(0.0, -1.0, block(200.0, 1.0)));
        self
    }

    pub fn world(&self) -> &World {
        &self.0.world
    }

    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Sim<Stepper>) -> R) -> R {
        self.0.edit(edit).unwrap()
    }

    pub fn spawn(&mut self) -> Entity {
        self.edit(|sim| sim.spawn(Prefab::new("thing")).id())
    }

    pub fn add(&mut self, def: BodyDef) -> Entity {
        let entity = self.spawn();
        self.edit(|sim| d2::add_body(sim, entity, &def)).unwrap();
        entity
    }

    pub fn attach(&mut self, body: Entity, collider: impl Into<Collider>) -> Entity {
        let part = self.spawn();
        self.edit(|sim| d2::attach(sim, body, part, &collider.into())).unwrap();
        part
    }

    pub fn join(&mut self, a: Entity, b: Entity, def: JointDef) -> Entity {
        let joint = self.spawn();
        self.edit(|sim| d2::add_joint(sim, joint, [a, b], &def)).unwrap();
        joint
    }

    pub fn chain(&mut self, points: &[Vec2], friction: f64) -> Entity {
        let (entity, collider) = (self.spawn(), made_of(Shape::default(), friction, 0.0));
        self.edit(|sim| {
            d2::add_chain(sim, entity, &d2::ChainDef { points, collider, ..Default::default() })
        })
        .unwrap();
        entity
    }

    /// Runs predicted ticks, so that policies apply, and returns their contact events.
    pub fn run(&mut self, ticks: u32) -> Vec<ContactEvent> {
        let (Sandbox { runner, world, record, .. }, mut events) = (&mut self.0, Vec::new());
        for _ in 0..ticks {
            runner
                .step(world, record, Mode::Predicted { guessed: Players::first(0), held: None })
                .unwrap();
            events.extend_from_slice(d2::events(world));
        }
        events
    }

    pub fn freeze(&mut self, entity: Entity, frozen: bool) {
        self.0.runner.policies_mut().set(entity, frozen.then_some(Policy::Relay));
    }

    pub fn body(&self, entity: Entity) -> Body {
        *self.world().get(entity).unwrap()
    }

    pub fn bodies(&self) -> &[Body] {
        self.world().column::<Body>().rows()
    }

    /// A new runner, with nothing in its scratch memory, on a snapshot of this world.
    pub fn restored(&self) -> Self {
        let mut fresh = Self::with(self.0.runner.game().0);
        fresh.0.world.restore(&self.world().snapshot()).unwrap();
        fresh
    }

    /// A column of boxes that stands on y = 0.
    pub fn stack(&mut self, x: f64, side: f64, count: u32) -> Vec<Entity> {
        (0..count)
            .map(|level| {
                self.add(dynamic(x, side * (f64::from(level) + 0.5), block(side / 2.0, side / 2.0)))
            })
            .collect()
    }

    /// A bin about `origin`, and in it every kind of shape, a compound body, a bullet and a jointed
    /// pair.
    pub fn jumble(&mut self, origin: Vec2) -> Vec<Entity> {
        let place = |def: BodyDef| BodyDef { position: def.position + origin, ..def };
        for (x, y, shape) in [
            (0.0, -0.5, block(5.0, 0.5)),
            (-4.5, 9.0, block(0.5, 9.0)),
            (4.5, 9.0, block(0.5, 9.0)),
        ] {
            self.add(place(fixed(x, y, shape)));
        }
        let wedge = Shape::polygon(&[at(-0.4, -0.3), at(0.5, -0.2), at(0.0, 0.4)]).unwrap();
        let shapes = [ball(0.4), block(0.4, 0.3), Shape::capsule(num(0.2), num(0.25)), wedge];
        let mut bodies: Vec<_> = (0..42_u32)
            .map(|index| {
                let (x, y) = (f64::from(index % 6) * 1.2 - 3.1, f64::from(index / 6) * 1.2 + 1.0);
                let collider = made_of(shapes[index as usize % 4], 0.5, f64::from(index % 3) * 0.3);
                self.add(place(moving(dynamic(x, y, collider), f64::from(index % 5) - 2.0, 0.0)))
            })
            .collect();
        self.attach(bodies[1], Shape::Circle { radius: num(0.2), centre: at(0.3, 0.3) });
        self.join(
            bodies[2],
            bodies[3],
            JointDef::at(d2::JointKind::Revolute, origin + at(-0.1, 1.0)),
        );
        bodies.push(self.add(place(moving(dynamic(0.0, 15.0, ball(0.1)), 20.0, -200.0))));
        bodies
    }
}
