//! A scene in Box2D, through the `boxdd` crate and its snapshots.

use boxdd::{BodyBuilder, BodyId, BodyType, Foundation, MotionLocks, Position, Result, ShapeDef, Snapshot};
use boxdd::{RecordingLimits, SurfaceMaterial, Vec2, World, WorldBuilder, shapes};

use super::scene::{Item, Outline, Scene, float, walking_speed};
use crate::rollback::{Engine, RING};

/// Box2D with a scene loaded.
pub struct Box2d {
    world: World,
    bodies: Vec<BodyId>,
    walkers: Vec<BodyId>,
    saved: [Option<Snapshot>; RING],
}

fn add(foundation: &Foundation, world: &mut World, item: &Item) -> Result<BodyId> {
    let def = BodyBuilder::from(foundation.body_def())
        .body_type(if item.dynamic { BodyType::Dynamic } else { BodyType::Static })
        .position(Position::new(float(item.position.x), float(item.position.y)))
        .linear_velocity(Vec2::new(float(item.velocity.x), float(item.velocity.y)))
        .motion_locks(MotionLocks::new(false, false, item.outline == Outline::Capsule));
    let id = world.create_body(def.build()?)?;
    let material = SurfaceMaterial::new()
        .with_friction(float(item.friction))?
        .with_restitution(float(item.restitution))?;
    let shape = ShapeDef::builder().density(1.0).material(material).build()?;
    let (mut body, a, b) = (world.body(id)?, float(item.size.x), float(item.size.y));
    match item.outline {
        Outline::Box => body.create_polygon(&shape, &shapes::box_polygon(a, b)?)?,
        Outline::Circle => body.create_circle(&shape, &shapes::circle([0.0, 0.0], a)?)?,
        Outline::Capsule => body.create_capsule(&shape, &shapes::capsule([0.0, -a], [0.0, a], b)?)?,
    };
    Ok(id)
}

impl Box2d {
    /// Loads `scene`.
    pub fn new(scene: &Scene) -> Self {
        Self::load(scene).expect("Box2D takes the scene")
    }

    fn load(scene: &Scene) -> std::result::Result<Self, Box<dyn std::error::Error>> {
        let foundation = Foundation::initialize_default()?;
        let def = WorldBuilder::from(foundation.world_def())
            .gravity([0.0, scene.gravity as f32])
            .enable_sleep(false);
        let (mut world, mut walkers) = (foundation.create_world(def.build()?)?, Vec::new());
        let mut bodies = Vec::new();
        for item in &scene.items {
            let body = add(foundation, &mut world, item)?;
            bodies.push(body);
            walkers.extend((item.outline == Outline::Capsule).then_some(body));
        }
        Ok(Self { world, bodies, walkers, saved: Default::default() })
    }

    /// `boxdd` hides a snapshot's size. An empty recording is a snapshot and a short header, so this
    /// finds the least limit on bytes under which one can be made.
    pub fn snapshot_bytes(&mut self) -> u64 {
        let mut fits = |bytes: u64| {
            let session = RecordingLimits::new(bytes).and_then(|limits| self.world.start_recording(limits));
            session.and_then(|session| session.finish()).is_ok()
        };
        (0..24)
            .rev()
            .fold(0, |too_few, bit| if fits(too_few | 1 << bit) { too_few } else { too_few | 1 << bit })
            + 1
    }

    /// Where each body is, in the scene's order.
    pub fn positions(&mut self) -> Vec<[f32; 2]> {
        let position =
            |&id: &BodyId| self.world.body(id).and_then(|body| body.position()).expect("it exists");
        self.bodies.iter().map(position).map(|at| [at.x, at.y]).collect()
    }

    fn try_step(&mut self, tick: u32) -> Result<()> {
        for (walker, &id) in self.walkers.iter().enumerate() {
            let mut body = self.world.body(id)?;
            let falling = body.linear_velocity()?.y;
            body.set_linear_velocity([walking_speed(walker, tick) as f32, falling])?;
        }
        self.world.step(1.0 / 60.0, 4).map(drop)
    }
}

impl Engine for Box2d {
    fn step(&mut self, tick: u32) {
        self.try_step(tick).expect("Box2D steps");
    }

    fn save(&mut self, tick: u32) {
        self.saved[tick as usize % RING] = Some(self.world.snapshot().expect("the world is idle"));
    }

    fn restore(&mut self, tick: u32) {
        let saved = self.saved[tick as usize % RING].as_ref().expect("that tick was saved");
        self.world.restore(saved).expect("the snapshot is this world's");
    }
}
