//! Joints as a game describes them.

use retick::math::{Fx, Rot2, Vec2};
use retick::{Entity, Stage, State};

use super::bodies::{transform_of, wake};
use super::{Body, Dynamics, Settings};
use crate::format::MAX_REACH;
use crate::{BodyKind, PhysicsError};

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
        /// The direction of the slide: in the world in a [`JointDef`], and in the first body's frame in a [`Joint`].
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

/// A new joint, described in the world as the bodies stand now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JointDef {
    /// The default is revolute.
    pub kind: JointKind,
    /// Where the joint holds the first body and the second, each within 500 m of that body.
    pub anchors: [Vec2; 2],
    /// The default is none.
    pub limits: Option<Limits>,
    /// The default is none.
    pub motor: Option<Motor>,
    /// The default is none.
    pub spring: Option<Spring>,
    /// Whether the two bodies still collide. The default is no.
    pub collide: bool,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl JointDef {
    /// A joint that holds both bodies at one point.
    pub fn at(kind: JointKind, anchor: Vec2) -> Self {
        Self { kind, anchors: [anchor; 2], ..Self::default() }
    }
}

/// A joint, as a component of an entity of its own. Despawn that to break it, which wakes its bodies.
///
/// A game may change it, and should then [wake](Body::wake) a body. It does nothing once a body is gone.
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
    pub(super) reference: Rot2,
}

/// The bodies of a joint that was whole at the last step. It outlives the joint, so that they can be let go.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bond(pub [Entity; 2]);

impl Bond {
    /// Has a prediction area cull the two together, unless one is of the level.
    pub fn tether(self, stage: &mut Stage) {
        let roots = self.0.map(|body| stage.root_of(body));
        if roots[0] != roots[1] && self.0.iter().all(|&body| stage.has::<Body>(body)) {
            stage.tether(roots[1], Some(roots[0]));
        }
    }

    pub fn untether(self, stage: &mut Stage) {
        for body in self.0 {
            let eldest = std::iter::successors(Some(body), |&child| stage.parent_of(child)).last();
            stage.tether(eldest.unwrap_or(body), None);
        }
    }
}

/// The impulses that start the next step's solver.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct JointLoad {
    /// Holds the anchors together, or in `x` holds one on its axis.
    pub point: Vec2,
    pub angle: Fx,
    pub spring: Fx,
    pub motor: Fx,
    pub lower: Fx,
    pub upper: Fx,
}

/// Makes `entity` a joint between two bodies. They are then culled together by a prediction area.
pub fn add_joint(
    stage: &mut Stage,
    entity: Entity,
    bodies: [Entity; 2],
    def: &JointDef,
) -> Result<(), PhysicsError> {
    if !stage.contains(entity) {
        return Err(PhysicsError::NoSuchEntity(entity));
    }
    if stage.has::<Joint>(entity) {
        return Err(PhysicsError::AlreadyAdded(entity));
    }
    let [a, b] = bodies.map(|body| transform_of(stage, body).ok_or(PhysicsError::NoBody(body)));
    let (a, b) = (a?, b?);
    let dynamic =
        |body: &Entity| stage.get::<Dynamics>(*body).is_some_and(|held| held.kind == BodyKind::Dynamic);
    if bodies[0] == bodies[1] || !bodies.iter().any(dynamic) {
        return Err(PhysicsError::JointNeedsTwoBodies);
    }
    let anchors = [a.inverse_transform_point(def.anchors[0]), b.inverse_transform_point(def.anchors[1])];
    let reach = Settings::units_of(stage).length_fx(MAX_REACH);
    PhysicsError::require(
        anchors.iter().all(|at| at.length() <= reach),
        "an anchor",
        "within 500 m of its body",
    )?;
    def.check(reach)?;

    let JointDef { mut kind, mut limits, motor, spring, collide, .. } = *def;
    if let JointKind::Prismatic { axis } = &mut kind {
        *axis = a.rotation.inverse() * axis.normalize();
    } else if kind == JointKind::Distance && (limits, motor, spring) == (None, None, None) {
        let length = def.anchors[0].distance(def.anchors[1]);
        limits = Some(Limits { min: length, max: length });
    }
    let reference = a.rotation.inverse() * b.rotation;
    stage.insert(entity, Joint { bodies, kind, anchors, limits, motor, spring, collide, reference });
    stage.insert(entity, JointLoad::default());
    bodies.into_iter().for_each(|body| wake(stage, body));
    Bond(bodies).tether(stage);
    stage.edit_list(|bonds| bonds.push(Bond(bodies)));
    Ok(())
}

impl JointDef {
    fn check(&self, reach: Fx) -> Result<(), PhysicsError> {
        let (range, allowed) = match self.kind {
            JointKind::Revolute => (Fx::from_int(-3)..=Fx::from_int(3), "-3 to 3 radians, the least first"),
            JointKind::Distance => (Fx::ZERO..=reach, "0 to 500 m, the least first"),
            JointKind::Prismatic { axis } => {
                PhysicsError::require(axis != Vec2::ZERO, "a prismatic joint's axis", "other than zero")?;
                (-reach..=reach, "-500 to 500 m, the least first")
            }
            JointKind::Weld => {
                let plain = (self.limits, self.motor, self.spring) == (None, None, None);
                return PhysicsError::require(plain, "a weld's limits, motor or spring", "None");
            }
        };
        let ordered = |Limits { min, max }| min <= max && range.contains(&min) && range.contains(&max);
        PhysicsError::require(self.limits.is_none_or(ordered), "a joint's limits", allowed)?;
        PhysicsError::require(
            self.motor.is_none_or(|motor| motor.max_force >= Fx::ZERO),
            "max_force",
            "0 or more",
        )?;
        let Some(Spring { rest, hertz, damping_ratio }) = self.spring else { return Ok(()) };
        PhysicsError::require(
            range.contains(&rest),
            "a spring's rest",
            "within the range of the joint's limits",
        )?;
        PhysicsError::require(
            hertz > Fx::ZERO && hertz <= Fx::from_int(1000),
            "a spring's hertz",
            "above 0, to 1,000",
        )?;
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_int(100)).contains(&damping_ratio),
            "damping_ratio",
            "0 to 100",
        )
    }
}
