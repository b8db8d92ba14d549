//! What limits, drives and softens a joint, in either dimension.

use retick::math::Fx;
use retick::{Entity, State};

use crate::error::PhysicsError;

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

/// How a weld gives, whatever the masses.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flex {
    /// The natural frequency.
    pub hertz: Fx,
    /// 0 rings, and 1 settles without overshoot.
    pub damping_ratio: Fx,
}

/// Makes a weld a motor joint, which moves its second body on its first with a bounded force.
///
/// With velocities of zero it is friction, as for a game seen from above. With a [`Flex`] it also
/// draws the anchors together, as a cursor drags a body.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriveOf<V, W> {
    /// Of the second anchor, in the first body's frame.
    pub velocity: V,
    /// In radians a second, in the first body's frame.
    pub angular_velocity: W,
    /// The most force that it uses.
    pub max_force: Fx,
    /// The most torque that it uses.
    pub max_torque: Fx,
}

/// A further component of a joint's entity. A game may change it.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct JointOptionsOf<V, W, X> {
    /// Lets the second body of a prismatic joint spin, which makes it a wheel on a suspension.
    pub axle: Option<X>,
    /// Softens how a weld holds the anchors together.
    pub linear_flex: Option<Flex>,
    /// Softens how a weld holds the angle.
    pub angular_flex: Option<Flex>,
    /// Makes a weld a motor joint.
    pub drive: Option<DriveOf<V, W>>,
    /// The joint breaks in a step that ends with a greater force on it.
    pub break_force: Option<Fx>,
    /// The joint breaks in a step that ends with a greater torque on it.
    pub break_torque: Option<Fx>,
}

impl<V, W, X> Default for JointOptionsOf<V, W, X> {
    fn default() -> Self {
        Self {
            axle: None,
            linear_flex: None,
            angular_flex: None,
            drive: None,
            break_force: None,
            break_torque: None,
        }
    }
}

/// What a joint did to its second body at the end of the last step. The first felt the opposite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReactionOf<V, W> {
    /// Along the world's axes, at the anchor.
    pub force: V,
    /// About the anchor.
    pub torque: W,
}

/// A joint gave way. Its entity has lost its joint, and is the game's to despawn.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JointBreak {
    /// The joint's entity.
    pub joint: Entity,
    /// The bodies that it held.
    pub bodies: [Entity; 2],
}

impl Flex {
    fn check(self) -> Result<(), PhysicsError> {
        let audible = self.hertz > Fx::ZERO && self.hertz <= Fx::from_int(1000);
        PhysicsError::require(audible, "a spring's hertz", "above 0, to 1,000")?;
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_int(100)).contains(&self.damping_ratio),
            "damping_ratio",
            "0 to 100",
        )
    }
}

/// The one freedom of a kind of joint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FreedomKind {
    Angle,
    Distance,
    Slide,
    None,
}

impl FreedomKind {
    /// Checks what acts on the freedom. `reach` is 500 m in the game's units.
    pub fn check(
        self,
        limits: Option<Limits>,
        motor: Option<Motor>,
        spring: Option<Spring>,
        reach: Fx,
    ) -> Result<(), PhysicsError> {
        let (range, allowed) = match self {
            Self::Angle => (Fx::from_int(-3)..=Fx::from_int(3), "-3 to 3 radians, the least first"),
            Self::Distance => (Fx::ZERO..=reach, "0 to 500 m, the least first"),
            Self::Slide => (-reach..=reach, "-500 to 500 m, the least first"),
            Self::None => {
                let plain = (limits, motor, spring) == (None, None, None);
                return PhysicsError::require(plain, "a weld's limits, motor or spring", "None");
            }
        };
        let ordered =
            |Limits { min, max }| min <= max && range.contains(&min) && range.contains(&max);
        PhysicsError::require(limits.is_none_or(ordered), "a joint's limits", allowed)?;
        PhysicsError::require(
            motor.is_none_or(|motor| motor.max_force >= Fx::ZERO),
            "max_force",
            "0 or more",
        )?;
        let Some(Spring { rest, hertz, damping_ratio }) = spring else { return Ok(()) };
        PhysicsError::require(
            range.contains(&rest),
            "a spring's rest",
            "within the range of the joint's limits",
        )?;
        Flex { hertz, damping_ratio }.check()
    }
}

impl<V: Copy, W: Copy, X> JointOptionsOf<V, W, X> {
    pub(crate) fn check(&self, freedom: FreedomKind) -> Result<(), PhysicsError> {
        PhysicsError::require(
            self.axle.is_none() || freedom == FreedomKind::Slide,
            "a joint's axle",
            "None unless it is prismatic",
        )?;
        let rigid = self.linear_flex.or(self.angular_flex).is_none() && self.drive.is_none();
        PhysicsError::require(
            rigid || freedom == FreedomKind::None,
            "a joint's flex or drive",
            "None unless it is a weld",
        )?;
        let most = self.drive.map(|drive| drive.max_force.min(drive.max_torque));
        let signed = [most, self.break_force, self.break_torque]
            .into_iter()
            .flatten()
            .any(|most| most < Fx::ZERO);
        PhysicsError::require(!signed, "a joint's most or breaking force or torque", "0 or more")?;
        [self.linear_flex, self.angular_flex].into_iter().flatten().try_for_each(Flex::check)
    }
}
