//! A joint as the world holds it, and its freedoms.

use retick::math::{Fx, Rot2, Vec2};
use retick::{Entity, State};

use super::geometry::Local;
use crate::joint::{DriveOf, FreedomKind, JointOptionsOf, Limits, Motor, ReactionOf, Spring};
use crate::pipeline::{Blueprint, Freedom, JointFrames, Pin};

/// What a joint leaves free. Its [`Limits`], [`Motor`] and [`Spring`] act on that one freedom.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// The anchors stay together and the bodies turn. The angle is 0 as the joint is made.
    #[default]
    Revolute,
    /// The anchors keep their distance, which is fixed unless the joint has limits, a motor or a
    /// spring.
    Distance,
    /// The second anchor slides along an axis through the first, and the bodies do not turn on each
    /// other.
    Prismatic {
        /// The direction of the slide: in the world in a [`JointDef`](crate::d2::JointDef), and in
        /// the first body's frame in a [`Joint`].
        axis: Vec2,
    },
    /// Nothing is free.
    Weld,
}

/// Lets the second body of a prismatic joint spin as a wheel.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axle {
    /// Drives or brakes the spin.
    pub motor: Option<Motor>,
}

/// How a motor joint moves.
pub type Drive = DriveOf<Vec2, Fx>;
/// What makes a joint a wheel, a soft weld or a motor joint, or lets it break.
pub type JointOptions = JointOptionsOf<Vec2, Fx, Axle>;
/// The force and the torque in a joint.
pub type Reaction = ReactionOf<Vec2, Fx>;

/// A joint, as a component of an entity of its own. Despawn that to break it, which wakes its
/// bodies.
///
/// A game may change it. It does nothing once a body is gone.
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

impl JointKind {
    pub(crate) fn freedom(self) -> FreedomKind {
        match self {
            Self::Revolute => FreedomKind::Angle,
            Self::Distance => FreedomKind::Distance,
            Self::Prismatic { .. } => FreedomKind::Slide,
            Self::Weld => FreedomKind::None,
        }
    }
}

impl Joint {
    pub(super) fn blueprint(&self, options: &JointOptions) -> Blueprint {
        let (own, free) = (Freedom::new(self.limits, self.motor, self.spring), Freedom::default());
        let (anchors, strength) = (
            self.anchors.map(|anchor| anchor.extend(Fx::ZERO)),
            [options.break_force, options.break_torque],
        );
        let plain = Blueprint { anchors, collide: self.collide, strength, ..Blueprint::default() };
        match self.kind {
            JointKind::Revolute => {
                Blueprint { pin: Some(Pin::default()), turns: [own, free, free], ..plain }
            }
            JointKind::Distance => Blueprint { slides: [own, free, free], radial: true, ..plain },
            JointKind::Prismatic { .. } => {
                let spin = options
                    .axle
                    .map_or(Freedom::LOCKED, |axle| Freedom::new(None, axle.motor, None));
                Blueprint {
                    slides: [own, Freedom::LOCKED, free],
                    turns: [spin, free, free],
                    ..plain
                }
            }
            JointKind::Weld => {
                let motor = options.drive.map(|drive| Motor {
                    speed: drive.angular_velocity,
                    max_force: drive.max_torque,
                });
                let pin = Pin {
                    flex: options.linear_flex,
                    drive: options
                        .drive
                        .map(|drive| (drive.velocity.extend(Fx::ZERO), drive.max_force)),
                };
                Blueprint {
                    pin: Some(pin),
                    turns: [Freedom::welded(options.angular_flex, motor), free, free],
                    ..plain
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn frames(&self, [first, second]: [Local; 2], needs_angle: bool) -> JointFrames {
        let mut frames = JointFrames::default();
        if let JointKind::Prismatic { axis } = self.kind {
            let axis = Local::from_rotation(Rot2 { cos: axis.x, sin: axis.y }).rotated(first);
            (frames.slides[0], frames.slides[1]) = (axis.into(), axis.perp().into());
        }
        if needs_angle {
            let rest = Local::from_rotation(self.reference).rotated(first);
            frames.angles.0[0] = Local::new(second.along(rest), second.along(rest.perp())).angle();
        }
        frames
    }
}
