//! A joint as the world holds it, and its freedoms.

use retick::math::{Fx, Quat, Vec3};
use retick::{Entity, State};

use crate::joint::{DriveOf, FreedomKind, JointOptionsOf, Limits, Motor, ReactionOf, Spring};
use crate::pipeline::{Blueprint, Freedom, JointFrames, Pin};
use crate::vector::V3;

/// What a joint leaves free. Its [`Limits`], [`Motor`] and [`Spring`] act on that freedom. Angles
/// are 0 as it is made.
///
/// An axis is in the world in a [`JointDef`](crate::d3::JointDef), and in the first body's frame in
/// a [`Joint`].
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// The anchors stay together, and the bodies turn any way. It is a [`JointKind::Cone`] about y
    /// that swings freely.
    #[default]
    Ball,
    /// A ball whose swing is limited, as a shoulder. The limits, the motor's speed and the spring's
    /// rest are of the twist about the axis. The motor also resists the swing, and the spring draws
    /// it back.
    Cone {
        /// The middle of the cone.
        axis: Vec3,
        /// How far the second body's axis may leave it: 0 to 3 radians.
        swing: Fx,
    },
    /// The anchors stay together, and the bodies turn about one axis.
    #[doc(alias = "hinge")]
    Revolute {
        /// A positive angle is anticlockwise, seen from its tip.
        axis: Vec3,
    },
    /// The anchors keep their distance, which is fixed unless the joint has limits, a motor or a
    /// spring.
    Distance,
    /// The second anchor slides along an axis through the first, and the bodies do not turn on each
    /// other.
    #[doc(alias = "slider")]
    Prismatic {
        /// The direction of the slide.
        axis: Vec3,
    },
    /// Nothing is free.
    #[doc(alias = "fixed")]
    Weld,
}

/// Lets the second body of a prismatic joint spin as a wheel.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axle {
    /// What it spins about. It is given and held as the axis of a [`JointKind`] is.
    pub axis: Vec3,
    /// How far that is turned about the direction of the slide, in radians.
    pub steer: Fx,
    /// Drives or brakes the spin.
    pub motor: Option<Motor>,
}

/// How a motor joint moves.
pub type Drive = DriveOf<Vec3, Vec3>;
/// What makes a joint a wheel, a soft weld or a motor joint, or lets it break.
pub type JointOptions = JointOptionsOf<Vec3, Vec3, Axle>;
/// The force and the torque in a joint.
pub type Reaction = ReactionOf<Vec3, Vec3>;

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
    pub anchors: [Vec3; 2],
    /// The range of the freedom.
    pub limits: Option<Limits>,
    /// What drives the freedom.
    pub motor: Option<Motor>,
    /// What pulls on the freedom.
    pub spring: Option<Spring>,
    /// Whether the two bodies still collide.
    pub collide: bool,
    /// The second body's rotation from the first's, at the angle 0.
    pub(crate) reference: Quat,
}

impl JointKind {
    pub(crate) fn freedom(self) -> FreedomKind {
        match self {
            Self::Ball | Self::Cone { .. } | Self::Revolute { .. } => FreedomKind::Angle,
            Self::Distance => FreedomKind::Distance,
            Self::Prismatic { .. } => FreedomKind::Slide,
            Self::Weld => FreedomKind::None,
        }
    }

    pub(crate) fn axis_mut(&mut self) -> Option<&mut Vec3> {
        match self {
            Self::Cone { axis, .. } | Self::Revolute { axis } | Self::Prismatic { axis } => {
                Some(axis)
            }
            Self::Ball | Self::Distance | Self::Weld => None,
        }
    }
}

/// Three axes at right angles, of which the first is `axis`. Any vector will do.
fn frame_of(axis: Vec3) -> [Vec3; 3] {
    let first = axis.try_normalize().unwrap_or(Vec3::X);
    let second = if first == Vec3::X {
        Vec3::Y
    } else {
        V3::from_direction(first).perpendicular().to_direction()
    };
    [first, second, first.cross(second)]
}

impl Joint {
    pub(super) fn blueprint(&self, options: &JointOptions) -> Blueprint {
        let (own, locked, free) = (
            Freedom::new(self.limits, self.motor, self.spring),
            Freedom::LOCKED,
            Freedom::default(),
        );
        let strength = [options.break_force, options.break_torque];
        let plain = Blueprint {
            anchors: self.anchors,
            collide: self.collide,
            strength,
            aligned: true,
            ..Blueprint::default()
        };
        let pinned = Blueprint { pin: Some(Pin::default()), ..plain };
        match self.kind {
            JointKind::Ball | JointKind::Cone { .. } => {
                let limits = if let JointKind::Cone { swing, .. } = self.kind {
                    Some(Limits { min: -swing.abs(), max: swing.abs() })
                } else {
                    None
                };
                let (friction, spring) = (
                    self.motor.map(|motor| Motor { speed: Fx::ZERO, ..motor }),
                    self.spring.map(|spring| Spring { rest: Fx::ZERO, ..spring }),
                );
                let swing = Freedom::new(limits, friction, spring);
                Blueprint { turns: [own, swing, swing], aligned: false, ..pinned }
            }
            JointKind::Revolute { .. } => Blueprint { turns: [own, locked, locked], ..pinned },
            JointKind::Distance => Blueprint { slides: [own, free, free], radial: true, ..plain },
            JointKind::Prismatic { .. } => {
                let spin = options.axle.map_or(locked, |axle| Freedom::new(None, axle.motor, None));
                Blueprint { slides: [own, locked, locked], turns: [spin, locked, locked], ..plain }
            }
            JointKind::Weld => {
                let motor = |axis: usize| {
                    options.drive.map(|drive| Motor {
                        speed: drive.angular_velocity[axis],
                        max_force: drive.max_torque,
                    })
                };
                let pin = Pin {
                    flex: options.linear_flex,
                    drive: options.drive.map(|drive| (drive.velocity, drive.max_force)),
                };
                Blueprint {
                    pin: Some(pin),
                    turns: [0, 1, 2].map(|axis| Freedom::welded(options.angular_flex, motor(axis))),
                    ..plain
                }
            }
        }
    }

    pub(super) fn frames(&self, options: &JointOptions, [first, second]: [Quat; 2]) -> JointFrames {
        let own = frame_of(
            { self.kind }
                .axis_mut()
                .map_or(if self.kind == JointKind::Ball { Vec3::Y } else { Vec3::X }, |axis| *axis),
        );
        let slides = own.map(|axis| first * axis);
        // How the second body is turned from where the first would have it.
        let off = second * (first * self.reference.normalize()).inverse();
        let (mut turns, mut second_axis) = (slides, off * slides[0]);
        if let (JointKind::Prismatic { .. }, Some(axle)) = (self.kind, options.axle) {
            let (straight, steered) =
                (frame_of(axle.axis), first * Quat::from_axis_angle(own[0], axle.steer));
            (turns, second_axis) =
                (straight.map(|axis| steered * axis), off * (first * straight[0]));
        }
        let twist = (off.xyz().dot(turns[0]).atan2(off.w) * 2).wrap_angle();
        let mut angles = Vec3::new(twist, Fx::ZERO, Fx::ZERO);
        if let JointKind::Ball | JointKind::Cone { .. } = self.kind {
            let across = turns[0].cross(second_axis);
            let (swing, about) = (
                across.length().atan2(turns[0].dot(second_axis)),
                across.try_normalize().unwrap_or(turns[1]),
            );
            turns[0] = (turns[0] + second_axis).try_normalize().unwrap_or(turns[0]);
            // Near the cone, one freedom is the swing itself. Near its middle that has no steady
            // direction.
            if matches!(self.kind, JointKind::Cone { swing: most, .. } if swing * 2 > most) {
                (turns[1], turns[2]) = (about, turns[0].cross(about));
            }
            (angles.y, angles.z) = (swing * about.dot(turns[1]), swing * about.dot(turns[2]));
        }
        let narrow = V3::from_direction;
        JointFrames {
            slides: slides.map(narrow),
            turns: turns.map(narrow),
            second_axis: narrow(second_axis),
            angles: narrow(angles),
        }
    }
}
