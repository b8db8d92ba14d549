//! Joints as a game describes them.

use retick::math::{Fx, Vec2};
use retick::{Entity, Stage};

use crate::flat::{Dynamics, Joint, JointKind, Limits, Motor, Settings, Spring, transform_of, wake};
use crate::format::MAX_REACH;
use crate::rules1::flat::{Bond, JointLoad};
use crate::{BodyKind, PhysicsError};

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
