//! A joint as the world holds it.

use retick::math::{Fx, Rot2, Vec2};
use retick::{Entity, State};

/// What a joint leaves free. Its [`Limits`], [`Motor`] and [`Spring`] act on that one freedom.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// The anchors stay together and the bodies turn. The angle is 0 as the joint is made.
    #[default]
    Revolute,
    /// The anchors keep their distance, which is fixed unless the joint has limits, a motor or a spring.
    Distance,
    /// The second anchor slides along an axis through the first, and the bodies do not turn on each other.
    Prismatic {
        /// The direction of the slide: in the world in a [`JointDef`](crate::d2::JointDef), and in the first body's frame in a [`Joint`].
        axis: Vec2,
    },
    /// Nothing is free.
    Weld,
}

/// The range of a joint's freedom: a length, or an angle within 3 radians of 0.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The least value.
    pub min: Fx,
    /// The greatest value.
    pub max: Fx,
}

/// Drives a joint's freedom at a speed. With a speed of 0 it is friction.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motor {
    /// In units or radians a second.
    pub speed: Fx,
    /// The most force, or torque, that it uses.
    pub max_force: Fx,
}

/// Pulls a joint's freedom toward a value, whatever the masses.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spring {
    /// The length or angle at rest.
    pub rest: Fx,
    /// The natural frequency.
    pub hertz: Fx,
    /// 0 rings, and 1 settles without overshoot.
    pub damping_ratio: Fx,
}

/// A joint, as a component of an entity of its own. Despawn that to break it, which wakes its bodies.
///
/// A game may change it, and should then [wake](super::Body::wake) a body. It does nothing once a body is gone.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Joint {
    /// The two bodies.
    pub bodies: [Entity; 2],
    /// What it leaves free.
    pub kind: JointKind,
    /// Each in the frame of its body.
    pub anchors: [Vec2; 2],
    /// The range of the freedom.
    pub limits: Option<Limits>,
    /// What drives the freedom.
    pub motor: Option<Motor>,
    /// What pulls on the freedom.
    pub spring: Option<Spring>,
    /// Whether the two bodies still collide.
    pub collide: bool,
    /// The second body's rotation from the first's, at the angle 0.
    pub(crate) reference: Rot2,
}
