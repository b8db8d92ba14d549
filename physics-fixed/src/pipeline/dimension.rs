//! All that the pipeline asks of a dimension. It holds vectors with three parts: in the plane z is
//! 0, and spins are about z.

use retick::columns::StoreId;
use retick::math::{Fx, Quat, Vec3};
use retick::{Entity, State, World};

use super::changes::Versions;
use crate::format::Units;
use crate::joint::{Flex, Limits, Motor, Spring};
use crate::lanes::Quad;
use crate::material::{BodyKind, Layers, Material};
use crate::solver::StoredContact;
use crate::vector::V3;

/// A rotation in Q2.30: a cosine and a sine, or a quaternion.
pub(crate) type Turn = Quad;

/// A dimension's settings, as a step reads them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StepSettings {
    pub units: Units,
    pub gravity: Vec3,
    pub sleep: bool,
    pub bounce_threshold: Fx,
}

/// How a body answers to forces, in the game's units.
pub(crate) struct BodyDynamics {
    pub kind: BodyKind,
    pub can_sleep: bool,
    pub lock_rotation: bool,
    pub mass: Fx,
    pub centre: Vec3,
    /// The radius of gyration about each principal axis, and how those lie in the body.
    pub gyration: Vec3,
    pub axes: Quat,
    pub gravity_scale: Fx,
    pub damping: [Fx; 2],
}

/// A collider in integer form.
pub(crate) struct ColliderForm<S: Dimension> {
    pub shape: S::Shape,
    /// Where the shape's origin is in its body.
    pub origin: V3,
    pub material: Material,
    pub layers: Layers,
    pub sensor: bool,
    pub one_way: bool,
    /// Stands for all that it was made from.
    pub digest: u64,
}

/// What a shape measures, about its origin.
pub(crate) struct ShapeSize {
    /// A point well inside it, and how far its surface is from there at least.
    pub middle: V3,
    pub thickness: i64,
    /// By how much it is rounded.
    pub radius: i64,
    /// Whether it is a ball about its origin.
    pub is_ball: bool,
}

/// A static collider or one triangle of a mesh, turned as in the world.
pub(crate) struct Placed<S: Dimension> {
    pub form: ColliderForm<S>,
    pub entity: Entity,
    pub body: Entity,
    /// Its entity's row among the scenery, and its place among that entity's triangles.
    pub row: u32,
    pub facet: u32,
    pub position: Vec3,
    pub turn: Turn,
}

/// How two shapes lie, and how the first moves as the second sees it.
#[derive(Clone, Copy)]
pub(crate) struct Approach {
    /// From the first one's origin to the second's.
    pub offset: V3,
    pub travel: V3,
    /// Within this they have a contact, whichever way they go.
    pub margin: i64,
}

/// Where two shapes touch, or will within the tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manifold {
    /// From the first to the second.
    pub normal: V3,
    /// On the first, from its origin, each with the gap that is left. Of four, the first two lie
    /// across from each other.
    pub points: [(V3, i64); 4],
    pub count: usize,
    /// How far the first moves until they meet.
    pub moved: V3,
}

/// What acts on one freedom of a joint, in the game's units.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Freedom {
    /// With its most force, if it has one.
    pub spring: Option<(Spring, Option<Fx>)>,
    pub motor: Option<Motor>,
    pub limits: Option<Limits>,
}

/// What holds a joint's anchors together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pin {
    pub flex: Option<Flex>,
    /// The velocity in the first body's frame, and the most force.
    pub drive: Option<(Vec3, Fx)>,
}

/// Any joint, as its freedoms. See [`JointPlan`](crate::solver::JointPlan).
#[derive(Clone, Copy, Default)]
pub(crate) struct Blueprint {
    pub anchors: [Vec3; 2],
    pub collide: bool,
    pub pin: Option<Pin>,
    pub slides: [Freedom; 3],
    pub turns: [Freedom; 3],
    pub radial: bool,
    pub aligned: bool,
    /// The force and the torque that break it.
    pub strength: [Option<Fx>; 2],
}

/// The axes of a joint's freedoms in the world, and the angle of each turn in Q30.
#[derive(Default)]
pub(crate) struct JointFrames {
    pub slides: [V3; 3],
    pub turns: [V3; 3],
    pub second_axis: V3,
    pub angles: V3,
}

/// A dimension's bodies.
pub(crate) trait Kinetic: State {
    fn position(&self) -> Vec3;
    fn turn(&self) -> Turn;
    /// The linear and the angular velocity.
    fn velocities(&self) -> [Vec3; 2];
    /// The raw words of the rotation.
    fn rotation_words(&self) -> [i64; 4];
    fn set_position(&mut self, position: Vec3);
    fn set_turn(&mut self, turn: Turn);
    fn set_velocities(&mut self, velocities: [Vec3; 2]);
    /// How long it has been still.
    fn still_ticks(&self) -> u16;
    /// Also wakes it.
    fn set_still_ticks(&mut self, ticks: u16);
    fn sleeps(&self) -> bool;
    fn fall_asleep(&mut self);
}

/// In place of a body's still ticks: it is to start asleep. Its first step, without gravity, finds
/// what it rests on.
pub(crate) const DOZING: u16 = u16::MAX - 1;

pub(crate) trait Dimension: Default + Send + Sync + Sized + 'static {
    const AXES: usize;
    /// The most that a body turns in a tick, in 128ths of a radian: if it is free, and if it has a
    /// joint.
    const TOP_TURNS: [i64; 2];
    const UNTURNED: Turn;

    type Body: Kinetic;
    type Contact: StoredContact;
    type Part: State;
    type Joint: State;
    type JointOptions: State + Default;
    /// All that a [`BodyDynamics`] and a [`ColliderForm`] are made from, to tell when they change.
    type BodySource: Copy + PartialEq + Send + Sync;
    type ColliderSource: Copy + PartialEq + Send + Sync;
    /// A shape, whose corners may lie in a pool.
    type Shape: Clone + Default + Send + Sync;
    type Corner: Copy + Default + Send + Sync;
    /// A shape together with its pool.
    type View<'a>: Copy;
    /// Working memory for [`Dimension::meet_level`].
    type Seams: Default + Send + Sync;

    // The world.

    fn settings(world: &World) -> StepSettings;
    fn body_table_versions(world: &World) -> Versions<9>;
    /// The components that a moving body is built from, beside its [`Part`](Self::Part)s.
    fn source_stores(world: &World) -> Vec<Option<StoreId>>;
    fn scenery_versions(world: &World) -> Versions;
    /// The stores that those are the versions of.
    fn scenery_stores(world: &World) -> Vec<Option<StoreId>>;
    /// Of the further components that a static collider can have. Moving bodies share their stores.
    fn level_extra_versions(world: &World) -> Versions;
    /// Stands for those that static colliders do have.
    fn level_extra_digest(world: &World) -> u64;
    /// Each further collider of a moving body, with that body.
    fn parts(world: &World) -> impl Iterator<Item = [Entity; 2]>;
    fn body_of(part: &Self::Part) -> Entity;
    fn body_source(world: &World, body: Entity, cursor: &mut usize) -> Option<Self::BodySource>;
    fn collider_source(
        world: &World,
        collider: Entity,
        cursor: &mut usize,
    ) -> Option<Self::ColliderSource>;
    /// `first` is the body's first shape.
    fn dynamics(
        source: &Self::BodySource,
        first: Option<&Self::Shape>,
        units: &Units,
    ) -> BodyDynamics;
    /// None for a shape that is out of range.
    fn form(
        world: &World,
        collider: Entity,
        source: &Self::ColliderSource,
        units: &Units,
        pool: &mut Vec<Self::Corner>,
    ) -> Option<ColliderForm<Self>>;
    fn visit_level(
        world: &World,
        units: &Units,
        pool: &mut Vec<Self::Corner>,
        visit: impl FnMut(Placed<Self>, &[Self::Corner]),
    );
    /// The row among the scenery and the pose of a static body or collider.
    fn scenery(world: &World, entity: Entity) -> Option<(usize, Vec3, Turn)>;
    /// The rolling resistance and the conveyor that an entity has.
    fn surface(world: &World, entity: Entity) -> Option<(Fx, Vec3)>;

    // Rotations.

    fn rotate(turn: Turn, vector: V3) -> V3;
    /// Where a turn takes x, y and z.
    fn axes(turn: Turn) -> [V3; 3];
    /// This turn, and then one by `angle` in Q30.
    fn turned(turn: Turn, angle: V3) -> Turn;
    /// A body's agility about the world's axes, as the solver takes it.
    fn agility(turn: Turn, axes: Quat, own: [i32; 3]) -> [[i32; 3]; 2];
    /// What being lopsided adds in a tick to how far a body turns, and the spin that it then has.
    fn wobble(
        _: Turn,
        _axes: Quat,
        _agility: [i32; 3],
        _angle: V3,
        _spin: Vec3,
        _: &Units,
    ) -> Option<(V3, Vec3)> {
        None
    }

    // Shapes.

    fn view<'a>(shape: &'a Self::Shape, pool: &'a [Self::Corner]) -> Self::View<'a>;
    /// Adds a turned copy to `out`.
    fn turn_shape(
        shape: &Self::Shape,
        pool: &[Self::Corner],
        turn: Turn,
        out: &mut Vec<Self::Corner>,
    ) -> Self::Shape;
    fn point(pool: &mut Vec<Self::Corner>) -> Self::Shape;
    fn size(shape: Self::View<'_>) -> ShapeSize;
    /// How far the surface is from `point` at most.
    fn reach_from(shape: Self::View<'_>, point: V3) -> i64;
    /// How far it reaches from its origin along `direction`.
    fn reach(shape: Self::View<'_>, direction: V3) -> i64;
    /// The middle and the half extents of the least box around a shape that is turned to `axes`, less
    /// its rounding, in Q50. None if a turned box around it will do as well.
    fn tight_box(_: &Self::Shape, _pool: &[Self::Corner], _axes: &[V3; 3]) -> Option<[V3; 2]> {
        None
    }
    /// The normal of the face that `point` is furthest outside of, if that is quick to find.
    fn face_toward(_shape: Self::View<'_>, _point: V3) -> Option<V3> {
        None
    }
    /// Whether a shape of the level knows its neighbours, and so has no seams to catch a body on.
    fn is_seamless(_: &Self::Shape) -> bool {
        false
    }
    /// Whether `point` is on the open side of a one-sided shape.
    fn is_behind(_shape: Self::View<'_>, _point: V3) -> bool {
        false
    }
    /// The velocity of a conveyor where its surface faces `outward`.
    fn belt(conveyor: V3, turn: Turn, outward: V3) -> V3;
    /// No more than the distance between two shapes, negative in overlap, and a direction from the
    /// first along which it holds.
    fn separation(shapes: [Self::View<'_>; 2], offset: V3) -> (i64, V3);
    fn manifold(shapes: [Self::View<'_>; 2], approach: &Approach, out: &mut Manifold) -> bool;
    /// The manifolds of a body with several pieces of the level, without the ghosts of the seams
    /// between them. `pieces` gives each leaf's shape and owner.
    fn meet_level<'a>(
        body: Self::View<'a>,
        approaches: &[(u32, Approach)],
        pieces: impl Fn(u32) -> (Self::View<'a>, u32),
        seams: &mut Self::Seams,
        out: &mut Vec<(u32, Manifold)>,
    );

    // Joints.

    fn joined(joint: &Self::Joint) -> [Entity; 2];
    fn blueprint(joint: &Self::Joint, options: &Self::JointOptions) -> Blueprint;
    /// `angles` says whether those are wanted.
    fn frames(
        joint: &Self::Joint,
        options: &Self::JointOptions,
        turns: [Turn; 2],
        angles: bool,
    ) -> JointFrames;
}

/// One value for each axis of motion, and 0 for the one that the plane lacks.
#[inline(always)]
pub(crate) fn per_axis<S: Dimension, T: Default>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), if S::AXES == 3 { value(2) } else { T::default() }]
}

/// One value for each axis of spin.
#[inline(always)]
pub(crate) fn per_spin<S: Dimension, T: Default>(value: impl Fn(usize) -> T) -> [T; 3] {
    if S::AXES == 3 {
        [value(0), value(1), value(2)]
    } else {
        [T::default(), T::default(), value(2)]
    }
}

impl Freedom {
    pub const LOCKED: Self =
        Self { spring: None, motor: None, limits: Some(Limits { min: Fx::ZERO, max: Fx::ZERO }) };

    pub fn new(limits: Option<Limits>, motor: Option<Motor>, spring: Option<Spring>) -> Self {
        Self { spring: spring.map(|spring| (spring, None)), motor, limits }
    }

    /// A turn of a weld. `drive` is its speed and its most torque, and it has either a spring or a
    /// motor to use that.
    pub fn welded(flex: Option<Flex>, drive: Option<Motor>) -> Self {
        match (flex, drive) {
            (None, None) => Self::LOCKED,
            (None, motor) => Self::new(None, motor, None),
            (Some(Flex { hertz, damping_ratio }), _) => {
                let spring = Spring { rest: Fx::ZERO, hertz, damping_ratio };
                Self {
                    spring: Some((spring, drive.map(|drive| drive.max_force))),
                    ..Self::default()
                }
            }
        }
    }
}
