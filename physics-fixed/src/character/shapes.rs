//! What the controller needs of a dimension.

use retick::math::{Fx, Vec3};
use retick::{Entity, Stage, State, World};

use crate::error::PhysicsError;
use crate::format::Units;
use crate::material::BodyKind;

/// The pose of a body. Its type stands for its dimension, so this is also the way to that
/// dimension's bodies.
pub(crate) trait BodyPose: State + PartialEq {
    /// The component that has a body's kind.
    type Dynamics: State;
    /// How far a character keeps from what it touches, as a local length.
    const SKIN: i32;
    /// Whether it can move along z.
    const HAS_DEPTH: bool;

    fn position(self) -> Vec3;
    fn to_world(self, own: Vec3) -> Vec3;
    fn to_own(self, point: Vec3) -> Vec3;
    fn toward(self, to: Self, share: Fx) -> Self;
    /// In radians, and not negative.
    fn turn_to(self, to: Self) -> Fx;

    fn units(world: &World) -> Units;
    /// Of a body that can move or of a piece of the level.
    fn of(world: &World, body: Entity) -> Option<Self>;
    /// `None` for the level.
    fn kind_of(world: &World, body: Entity) -> Option<BodyKind>;
    fn is_kinematic(dynamics: &Self::Dynamics) -> bool;
    fn velocity_at(world: &World, body: Entity, point: Vec3) -> Vec3;
    /// Moves a body by hand, and wakes it.
    fn place(stage: &mut Stage, body: Entity, position: Vec3);
    fn set_velocity(stage: &mut Stage, body: Entity, velocity: Vec3);
    /// The impulse along `direction` at `point` that speeds a dynamic body up by 1 there.
    fn inertia_at(world: &World, body: Entity, point: Vec3, direction: Vec3) -> Fx;
    fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec3, point: Vec3);

    /// Lends the shapes that the first collider of `body` can meet.
    fn with_shapes<R>(
        stage: &mut Stage,
        body: Entity,
        work: impl FnOnce(&World, &dyn Shapes<Self>) -> R,
    ) -> Result<R, PhysicsError>;
}

/// The pieces that one character can meet.
pub(crate) trait Shapes<P> {
    /// No more than the distance from the character's middle to its surface.
    fn thickness(&self) -> Fx;
    /// How far the character reaches from its position along a unit vector.
    fn reach_along(&self, direction: Vec3) -> Fx;
    /// No less than that, for any direction.
    fn reach(&self) -> Fx;
    /// Visits, in any order, at least those that it comes within `margin` of on its way.
    fn visit_near(&self, from: Vec3, way: Vec3, margin: Fx, visit: &mut dyn FnMut(&dyn Piece<P>));
    /// Visits those of one body that can move.
    fn visit_body(&self, body: Entity, visit: &mut dyn FnMut(&dyn Piece<P>));
}

/// A convex collider, link of a chain or triangle. Given a pose, it is there, and otherwise where
/// its body is.
pub(crate) trait Piece<P> {
    fn label(&self) -> Label;
    /// No less than how far it reaches from its body's position.
    fn reach(&self) -> Fx;
    /// `None` if the two are over 1,000 m apart, or the shape is out of range.
    fn gap(&self, pose: Option<P>, tester: Tester, at: Vec3) -> Option<PieceGap>;
    /// Its point that is nearest to the tester.
    fn nearest(&self, pose: Option<P>, tester: Tester, at: Vec3) -> Option<Vec3>;
    fn sides(&self, pose: Option<P>) -> Sides;
    /// Whether `normal` is that of a flat side, rather than of a corner or a curve.
    fn has_face(&self, pose: Option<P>, normal: Vec3) -> bool;
    /// Whether it has the character's own shape.
    fn is_alike(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub collider: Entity,
    pub body: Entity,
    /// Breaks ties: the level first, then the oldest.
    pub rank: (bool, u32, u32),
}

/// What a gap is measured from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tester {
    Character,
    Point,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PieceGap {
    /// Negative in overlap. It is convex in the tester's position, which casts rely on.
    pub distance: Fx,
    /// Out of the piece.
    pub normal: Vec3,
}

/// From where a piece is solid.
#[derive(Clone, Copy)]
pub(crate) enum Sides {
    All,
    /// A link of a chain, with its normal.
    Front(Vec3),
    /// A one-way platform, with its up.
    Top(Vec3),
}

/// Where a character met something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CharacterHit {
    pub label: Label,
    pub point: Vec3,
    pub normal: Vec3,
    /// How far the character went in the cast that found it.
    pub distance: Fx,
}
