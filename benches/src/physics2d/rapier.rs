//! A scene in rapier, with `enhanced-determinism`, saved by cloning.

use rapier2d::prelude::*;

use super::scene::{Item, Outline, Scene, float, walking_speed};
use crate::rollback::{Engine, RING, Steerable};

/// All of rapier's state. Its pipeline is working memory, and is not saved.
#[derive(Clone, Default, serde::Serialize)]
struct State {
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    bodies: RigidBodySet,
    colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
    ccd_solver: CCDSolver,
}

/// rapier with a scene loaded.
pub struct Rapier {
    gravity: Vector,
    pipeline: PhysicsPipeline,
    moving: Vec<RigidBodyHandle>,
    walkers: Vec<RigidBodyHandle>,
    live: State,
    saved: Vec<State>,
}

fn collider(item: &Item) -> ColliderBuilder {
    let (a, b) = (float(item.size.x), float(item.size.y));
    let shape = match item.outline {
        Outline::Box => ColliderBuilder::cuboid(a, b),
        Outline::Circle => ColliderBuilder::ball(a),
        Outline::Capsule => ColliderBuilder::capsule_y(a, b),
    };
    let shape = shape.friction(float(item.friction)).restitution(float(item.restitution));
    shape.restitution_combine_rule(CoefficientCombineRule::Max)
}

impl Rapier {
    /// Loads `scene`. rapier's defaults are 60 Hz and 4 substeps.
    pub fn new(scene: &Scene) -> Self {
        let (mut live, mut moving, mut walkers) = (State::default(), Vec::new(), Vec::new());
        for item in &scene.items {
            let [position, velocity] =
                [item.position, item.velocity].map(|at| Vector::new(float(at.x), float(at.y)));
            if !item.dynamic {
                live.colliders.insert(collider(item).translation(position));
                continue;
            }
            let walks = item.outline == Outline::Capsule;
            let body =
                RigidBodyBuilder::dynamic().translation(position).linvel(velocity).can_sleep(false);
            let body = live.bodies.insert(if walks { body.lock_rotations() } else { body });
            live.colliders.insert_with_parent(collider(item), body, &mut live.bodies);
            moving.push(body);
            walkers.extend(walks.then_some(body));
        }
        let gravity = Vector::new(0.0, scene.gravity as f32);
        Self {
            gravity,
            pipeline: PhysicsPipeline::new(),
            moving,
            walkers,
            live,
            saved: vec![State::default(); RING],
        }
    }

    /// The size of the state as rapier's manual serialises it.
    pub fn snapshot_bytes(&self) -> u64 {
        bincode::serialized_size(&self.live).expect("rapier's state can be serialised")
    }
}

impl Steerable for Rapier {
    fn steer(&mut self, body: usize, change: &dyn Fn([f32; 2]) -> [f32; 2]) {
        let body = &mut self.live.bodies[self.moving[body]];
        let [x, y] = change([body.linvel().x, body.linvel().y]);
        body.set_linvel(Vector::new(x, y), true);
    }
}

impl Engine for Rapier {
    fn step(&mut self, tick: u32) {
        let live = &mut self.live;
        for (walker, &handle) in self.walkers.iter().enumerate() {
            let body = &mut live.bodies[handle];
            body.set_linvel(Vector::new(walking_speed(walker, tick) as f32, body.linvel().y), true);
        }
        self.pipeline.step(
            self.gravity,
            &IntegrationParameters::default(),
            &mut live.islands,
            &mut live.broad_phase,
            &mut live.narrow_phase,
            &mut live.bodies,
            &mut live.colliders,
            &mut live.impulse_joints,
            &mut live.multibody_joints,
            &mut live.soft_bodies,
            &mut live.ccd_solver,
            &(),
            &(),
        );
    }

    fn save(&mut self, tick: u32) {
        self.saved[tick as usize % RING].clone_from(&self.live);
    }

    fn restore(&mut self, tick: u32) {
        self.live.clone_from(&self.saved[tick as usize % RING]);
    }
}
