//! A 3D scene in rapier, with `enhanced-determinism`, saved by cloning.

use rapier3d::prelude::*;
use retick::math::{Fx, Vec3};
use retick_physics::{BodyKind, d3};

use super::scene::Scene;
use crate::rollback::{Engine, RING};

/// rapier's state, without the pipeline's working memory.
#[derive(Clone, Default)]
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

/// rapier3d with a scene loaded.
pub struct Rapier {
    gravity: Vector,
    pipeline: PhysicsPipeline,
    live: State,
    saved: Vec<State>,
}

/// The same vector in floats.
pub fn vector(ours: Vec3) -> Vector {
    Vector::from_array(ours.to_array().map(Fx::to_f32))
}

/// The same sphere, capsule or box.
pub fn shape(ours: &d3::Shape) -> SharedShape {
    match *ours {
        d3::Shape::Sphere { radius } => SharedShape::ball(radius.to_f32()),
        d3::Shape::Capsule { half_segment, radius } => {
            SharedShape::capsule_y(half_segment.to_f32(), radius.to_f32())
        }
        d3::Shape::Cuboid { half } => {
            SharedShape::cuboid(half.x.to_f32(), half.y.to_f32(), half.z.to_f32())
        }
        other => panic!("no scene holds a {other:?}"),
    }
}

impl Rapier {
    /// Loads `scene`, whose bodies start unturned. rapier's defaults are 60 Hz and 4 substeps.
    pub fn new(scene: &Scene) -> Self {
        let mut live = State::default();
        for def in &scene.bodies {
            let collider = ColliderBuilder::new(shape(&def.collider.shape))
                .friction(def.collider.material.friction.to_f32())
                .restitution(def.collider.material.restitution.to_f32())
                .restitution_combine_rule(CoefficientCombineRule::Max);
            if def.kind == BodyKind::Static {
                live.colliders.insert(collider.translation(vector(def.position)));
            } else {
                let body = RigidBodyBuilder::dynamic()
                    .translation(vector(def.position))
                    .linvel(vector(def.velocity));
                let body = live.bodies.insert(body.can_sleep(false));
                live.colliders.insert_with_parent(collider, body, &mut live.bodies);
            }
        }
        let gravity = Vector::Y * scene.gravity as f32;
        Self {
            gravity,
            pipeline: PhysicsPipeline::new(),
            live,
            saved: vec![State::default(); RING],
        }
    }

    /// The position and the velocity of each loose body.
    pub fn motions(&self) -> impl Iterator<Item = [Vector; 2]> {
        self.live.bodies.iter().map(|(_, body)| [body.translation(), body.linvel()])
    }
}

impl Engine for Rapier {
    fn step(&mut self, _: u32) {
        let State {
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            colliders,
            impulse_joints,
            multibody_joints,
            soft_bodies,
            ccd_solver,
        } = &mut self.live;
        let parameters = IntegrationParameters::default();
        self.pipeline.step(
            self.gravity,
            &parameters,
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            colliders,
            impulse_joints,
            multibody_joints,
            soft_bodies,
            ccd_solver,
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
