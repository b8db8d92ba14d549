//! A door, a ragdoll, a car and a pile of hulls, built from one description in both engines.

use rapier3d::prelude::{
    ColliderBuilder, GenericJointBuilder, JointAxesMask, JointAxis, PhysicsWorld, Pose,
    RigidBodyBuilder, RigidBodyHandle, Rotation, SharedShape, Vector,
};
use retick::prelude::*;
use retick::{Dice, Sandbox};
use retick_benches::physics3d::rapier::{shape, vector};
use retick_benches::physics3d::scene::Scene;
use retick_physics::BodyKind;
use retick_physics::d3::{
    self, Body, BodyDef, Hull, JointDef, JointKind, Limits, Motor, Shape, Spring,
};

/// Ours and then rapier's.
type Both<T> = [T; 2];

struct Twins {
    ours: Sandbox<Scene>,
    theirs: PhysicsWorld,
    bodies: Vec<(Entity, RigidBodyHandle)>,
    /// Each joint's bodies, and its anchor in each.
    anchors: Vec<[(usize, Vector); 2]>,
}

fn v(x: impl Into<f64>, y: impl Into<f64>, z: impl Into<f64>) -> Vec3 {
    [x.into(), y.into(), z.into()].map(Fx::from_f64).into()
}

fn dynamic(position: Vec3, shape: Shape) -> BodyDef {
    BodyDef::new(BodyKind::Dynamic, position, shape)
}

/// The same joint, between frames that are unturned. A wheel must have its axle along x and its
/// suspension along y.
fn joint_of(def: &JointDef, anchors: Both<Vector>) -> GenericJointBuilder {
    let (mut joint, axis) = match def.kind {
        JointKind::Revolute { axis } => {
            (GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES), axis)
        }
        JointKind::Cone { axis, swing } => {
            let ball = GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES);
            let coupled = ball.coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z);
            (coupled.limits(JointAxis::AngY, [0.0, swing.to_f32()]), axis)
        }
        _ => (
            GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES - JointAxesMask::LIN_Y),
            Vec3::X,
        ),
    };
    if let Some(Limits { min, max }) = def.limits {
        joint = joint.limits(JointAxis::AngX, [min.to_f32(), max.to_f32()]);
    }
    if let Some(Spring { hertz, damping_ratio, .. }) = def.spring {
        let (rate, axis) = (
            (hertz * Fx::TAU).to_f32(),
            if def.options.axle.is_some() { JointAxis::LinY } else { JointAxis::AngX },
        );
        joint = joint.motor_position(axis, 0.0, rate * rate, 2.0 * damping_ratio.to_f32() * rate);
    }
    if let Some(Motor { speed, max_force }) = def.options.axle.and_then(|axle| axle.motor) {
        joint = joint
            .motor_velocity(JointAxis::AngX, speed.to_f32(), 1e5)
            .motor_max_force(JointAxis::AngX, max_force.to_f32());
    }
    let [first, second] = anchors
        .map(|at| Pose::from_parts(at, Rotation::from_rotation_arc(Vector::X, vector(axis))));
    joint.local_frame1(first).local_frame2(second).contacts_enabled(false)
}

impl Twins {
    /// Body 0 is a floor whose top is at y = 0.
    fn new() -> Self {
        let (ours, mut theirs) =
            (Sandbox::new(Scene { gravity: -10, bodies: Vec::new() }, (), 1), PhysicsWorld::new());
        theirs.gravity = Vector::Y * -10.0;
        let mut twins = Self { ours, theirs, bodies: Vec::new(), anchors: Vec::new() };
        twins.add(BodyDef::new(BodyKind::Static, -Vec3::Y, Shape::cuboid(v(100, 1, 100))));
        twins
    }

    fn spawn(&mut self) -> Entity {
        self.ours.edit(|sim| sim.spawn(Prefab::new("item")).id()).unwrap()
    }

    fn add(&mut self, def: BodyDef) -> usize {
        let entity = self.spawn();
        self.ours.edit(|sim| d3::add_body(sim, entity, &def)).unwrap().unwrap();
        let hull = |hull: Hull| {
            SharedShape::convex_hull(
                &hull.corners().iter().copied().map(vector).collect::<Vec<_>>(),
            )
        };
        let shape = def.hull.and_then(hull).unwrap_or_else(|| shape(&def.collider.shape));
        let body = if def.kind == BodyKind::Static {
            RigidBodyBuilder::fixed()
        } else {
            RigidBodyBuilder::dynamic()
        };
        let body = body
            .translation(vector(def.position))
            .linvel(vector(def.velocity))
            .angvel(vector(def.angular_velocity));
        let collider =
            ColliderBuilder::new(shape).friction(def.collider.material.friction.to_f32());
        self.bodies.push((entity, self.theirs.insert(body.can_sleep(false), collider).0));
        self.bodies.len() - 1
    }

    fn join(&mut self, ends: [usize; 2], def: JointDef) {
        let (entity, [a, b]) = (self.spawn(), ends.map(|end| self.bodies[end]));
        self.ours.edit(|sim| d3::add_joint(sim, entity, [a.0, b.0], &def)).unwrap().unwrap();
        let anchors =
            ends.map(|end| (end, vector(def.anchors[0]) - self.poses(end)[1].translation));
        self.theirs.insert_impulse_joint(a.1, b.1, joint_of(&def, anchors.map(|anchor| anchor.1)));
        self.anchors.push(anchors);
    }

    fn run(&mut self, ticks: u32) {
        self.ours.run(ticks).unwrap();
        (0..ticks).for_each(|_| self.theirs.step());
    }

    fn poses(&self, body: usize) -> Both<Pose> {
        let (entity, handle) = self.bodies[body];
        [
            crate::pose(d3::transform_of(&self.ours.world, entity).unwrap()),
            *self.theirs.bodies[handle].position(),
        ]
    }

    fn velocities(&self, body: usize) -> Both<Vector> {
        let (entity, handle) = self.bodies[body];
        [
            vector(self.ours.world.get::<Body>(entity).unwrap().velocity),
            self.theirs.bodies[handle].linvel(),
        ]
    }

    /// The mean of the positions, and the greatest speed, of the bodies from `first` on.
    fn summary(&self, first: usize) -> Both<(Vector, f32)> {
        let bodies = first..self.bodies.len();
        [0, 1].map(|side| {
            let sum: Vector = bodies.clone().map(|body| self.poses(body)[side].translation).sum();
            (
                sum / bodies.len() as f32,
                bodies.clone().map(|body| self.velocities(body)[side].length()).fold(0.0, f32::max),
            )
        })
    }

    fn widest_joint(&self) -> Both<f32> {
        [0, 1].map(|side| {
            let gap = |ends: &[(usize, Vector); 2]| {
                let [a, b] = ends.map(|(body, anchor)| self.poses(body)[side] * anchor);
                a.distance(b)
            };
            self.anchors.iter().map(gap).fold(0.0, f32::max)
        })
    }
}

/// The angles of a pushed door on a spring, tick by tick. Its stop is at 1.2.
fn door_angles(spin: i32) -> Vec<Both<f32>> {
    let mut twins = Twins::new();
    let door = dynamic(v(0.5, 1.1, 0), Shape::cuboid(v(0.5, 1, 0.04)));
    let (velocity, angular_velocity) = (v(0, 0, -spin) / 2, v(0, spin, 0));
    let door = twins.add(BodyDef { velocity, angular_velocity, ..door });
    let spring = Some(Spring { rest: fx!(0), hertz: fx!(1), damping_ratio: fx!(0.5) });
    let limits = Some(Limits { min: fx!(-1), max: fx!(1.2) });
    let hinge = JointDef::at(JointKind::Revolute { axis: Vec3::Y }, v(0, 1.1, 0));
    twins.join([0, door], JointDef { limits, spring, ..hinge });
    let tick = |_| {
        twins.run(1);
        assert!(twins.widest_joint()[0] < 0.005);
        twins.poses(door).map(|pose| pose.rotation.to_scaled_axis().y)
    };
    (0..420).map(tick).collect()
}

#[test]
fn a_door_on_a_spring_swings_as_in_rapier() {
    let angles = door_angles(4);
    assert!(angles.iter().any(|[ours, _]| *ours > 0.8));
    assert!(angles.iter().all(|[ours, theirs]| (ours - theirs).abs() < 0.05));
}

/// Both engines spring back a little from a stop, each by its own softness, so the swings that
/// follow are not compared.
#[test]
fn a_slammed_door_halts_at_its_stop_and_closes_as_in_rapier() {
    let angles = door_angles(12);
    let speeds = || angles.array_windows().map(|[before, after]| after[0] - before[0]);
    let widest = angles.iter().map(|[ours, _]| *ours).fold(0.0, f32::max);
    let hit = speeds().position(|speed| speed < 0.0).unwrap();
    let (arrival, rebound) = (speeds().nth(hit - 2).unwrap(), -speeds().nth(hit + 1).unwrap());
    assert!((widest - 1.2).abs() < 0.02 && rebound < arrival / 5.0, "{widest} {rebound}");
    assert!(angles.last().unwrap().iter().all(|angle| angle.abs() < 0.01));
}

#[test]
fn a_car_accelerates_and_rides_as_in_rapier() {
    let mut twins = Twins::new();
    let chassis = twins.add(dynamic(v(0, 0.8, 0), Shape::cuboid(v(0.8, 0.2, 1.8))));
    for (x, z) in [(-1.0, -1.3), (1.0, -1.3), (-1.0, 1.3), (1.0, 1.3)] {
        let (hub, spring) =
            (v(x, 0.4, z), Spring { rest: fx!(0), hertz: fx!(4), damping_ratio: fx!(0.7) });
        let wheel = twins.add(dynamic(hub, Shape::sphere(fx!(0.4))));
        twins.join(
            [chassis, wheel],
            JointDef::wheel(
                hub,
                Vec3::Y,
                Vec3::X,
                spring,
                Some(Motor { speed: fx!(20), max_force: fx!(1) }),
            ),
        );
    }
    for _ in 0..6 {
        twins.run(60);
        let ([ours, theirs], speeds) =
            (twins.poses(chassis).map(|pose| pose.translation), twins.velocities(chassis));
        println!("car: at {ours} and {theirs}, speeds {speeds:?}");
        assert!(ours.distance(theirs) < 0.01 * theirs.z + 0.02 && (ours.y - theirs.y).abs() < 0.01);
        assert!(speeds[0].distance(speeds[1]) < 0.1);
    }
    assert!((twins.velocities(chassis)[0].z - 8.0).abs() < 0.05);
}

/// Ten capsules, upright and thrown forward.
fn ragdoll(twins: &mut Twins, velocity: Vec3) {
    let mut limb = |x: f64, y: f64, half: f64, radius: f64| {
        twins.add(BodyDef {
            velocity,
            ..dynamic(v(x, y + 1.0, 0), Shape::capsule(Fx::from_f64(half), Fx::from_f64(radius)))
        })
    };
    let (torso, head) = (limb(0.0, 1.25, 0.15, 0.15), limb(0.0, 1.7, 0.02, 0.11));
    let chains = [(0.1, 0.95), (-0.1, 0.95), (0.25, 1.5), (-0.25, 1.5)]
        .map(|(x, top)| (x, top, limb(x, top - 0.22, 0.14, 0.06), limb(x, top - 0.66, 0.14, 0.05)));
    let cone = |swing: Fx, at: Vec3| JointDef {
        limits: Some(Limits { min: fx!(-0.4), max: fx!(0.4) }),
        ..JointDef::at(JointKind::Cone { axis: Vec3::Y, swing }, at + Vec3::Y)
    };
    twins.join([torso, head], cone(fx!(0.5), v(0, 1.57, 0)));
    for (x, top, upper, lower) in chains {
        twins.join([torso, upper], cone(fx!(1.2), v(x, top, 0)));
        let hinge = JointDef::at(JointKind::Revolute { axis: Vec3::X }, v(x, top + 0.56, 0));
        twins.join(
            [upper, lower],
            JointDef { limits: Some(Limits { min: fx!(0), max: fx!(2) }), ..hinge },
        );
    }
}

#[test]
fn a_thrown_ragdoll_holds_together_and_comes_to_lie_near_rapiers() {
    let (mut gaps, mut apart) = ([0.0; 2], 0.0);
    for throw in 0..8 {
        let (mut twins, mut widest) = (Twins::new(), [0_f32; 2]);
        ragdoll(&mut twins, v(throw % 3 - 1, 0, throw - 4) + v(0.2, 0, 0.5));
        for _ in 0..360 {
            twins.run(1);
            widest = [0, 1].map(|side| widest[side].max(twins.widest_joint()[side]));
        }
        let [ours, theirs] = twins.summary(1);
        println!("ragdoll: {ours:?} and {theirs:?}, widest joints {widest:?}");
        assert!(ours.0.y < 0.3 && ours.1 < 0.3 && twins.widest_joint()[0] < 0.005);
        (gaps, apart) = (
            [0, 1].map(|side| gaps[side] + widest[side] / 8.0),
            apart + ours.0.distance(theirs.0) / 8.0,
        );
    }
    println!("ragdolls: mean widest joints {gaps:?}, and {apart} m apart");
    // A fall is chaotic, so they need only lie within half a body of each other.
    assert!(gaps[0] < gaps[1] + 0.01 && apart < 0.9);
}

#[test]
fn a_pile_of_hulls_settles_as_high_as_in_rapier() {
    let (mut twins, mut draws) = (Twins::new(), 0);
    let dice = &mut Dice::new(3, 0, &mut draws);
    for (side, half) in [(Vec3::X, v(0.5, 9, 3)), (Vec3::Z, v(3, 9, 0.5))] {
        [-2, 2].into_iter().for_each(|far| {
            _ = twins.add(BodyDef::new(
                BodyKind::Static,
                side * far * fx!(1.1),
                Shape::cuboid(half),
            ))
        });
    }
    for number in 0..90 {
        let points: Vec<_> = (0..12).map(|_| crate::any_vector(dice, 1).normalize() / 2).collect();
        let position = vec3(number % 3 - 1, number / 9 + 1, number / 3 % 3 - 1) * fx!(1.05);
        twins.add(BodyDef::of_hull(BodyKind::Dynamic, position, Hull::new(&points).unwrap()));
    }
    twins.run(420);
    let [ours, theirs] = twins.summary(5);
    println!("hulls: {ours:?} and {theirs:?}");
    assert!((ours.0.y / theirs.0.y - 1.0).abs() < 0.1 && ours.1 < 0.05);
}
