//! Joints as a game describes them.

use bytemuck::TransparentWrapper;
use retick::math::Vec2;
use retick::{Entity, Stage, World};

use super::bodies::missing_body;
use crate::error::PhysicsError;
use crate::flat::{
    Axle, Drive, Dynamics, Flat, Joint, JointKind, JointOptions, Reaction, Settings, transform_of,
};
use crate::format::MAX_REACH;
use crate::joint::{Flex, JointBreak, Limits, Motor, Spring};
use crate::material::BodyKind;
use crate::pipeline::{self, Broken, Load};
use crate::rules::EngineRules;
use crate::rules1;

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
    /// What makes it a wheel, a soft weld or a motor joint, or lets it break. The default is none
    /// of those.
    pub options: JointOptions,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl JointDef {
    /// A joint that holds both bodies at one point.
    pub fn at(kind: JointKind, anchor: Vec2) -> Self {
        Self { kind, anchors: [anchor; 2], ..Self::default() }
    }

    /// A wheel whose hub is at `anchor`, on a suspension along `axis`. [`JointOptions::axle`] has
    /// its motor.
    pub fn wheel(anchor: Vec2, axis: Vec2, suspension: Spring, motor: Option<Motor>) -> Self {
        let options = JointOptions { axle: Some(Axle { motor }), ..JointOptions::default() };
        Self {
            spring: Some(suspension),
            options,
            ..Self::at(JointKind::Prismatic { axis }, anchor)
        }
    }

    /// A weld that gives, along and about its anchor.
    pub fn soft_weld(anchor: Vec2, linear_flex: Option<Flex>, angular_flex: Option<Flex>) -> Self {
        Self {
            options: JointOptions { linear_flex, angular_flex, ..JointOptions::default() },
            ..Self::at(JointKind::Weld, anchor)
        }
    }

    /// A motor joint, which acts at `anchor`.
    pub fn motor(anchor: Vec2, drive: Drive) -> Self {
        Self {
            options: JointOptions { drive: Some(drive), ..JointOptions::default() },
            ..Self::at(JointKind::Weld, anchor)
        }
    }
}

/// Makes `entity` a joint between two bodies. They are then culled together by a prediction area.
///
/// # Errors
/// If the entity is gone or is a joint already, `bodies` are not two bodies of which one or both
/// are dynamic, or a field is out of range or does not suit the kind of joint.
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
    let [a, b] =
        bodies.map(|body| transform_of(stage, body).ok_or_else(|| missing_body(stage, body)));
    let (a, b) = (a?, b?);
    let dynamic = |body: &Entity| {
        stage.get::<Dynamics>(*body).is_some_and(|held| held.kind == BodyKind::Dynamic)
    };
    if bodies[0] == bodies[1] || !bodies.iter().any(dynamic) {
        return Err(PhysicsError::JointNeedsTwoBodies);
    }
    let anchors =
        [a.inverse_transform_point(def.anchors[0]), b.inverse_transform_point(def.anchors[1])];
    let reach = Settings::units_of(stage).length_fx(MAX_REACH);
    PhysicsError::require(
        anchors.iter().all(|at| at.length() <= reach),
        "an anchor",
        "within 500 m of its body",
    )?;
    PhysicsError::require(
        def.kind != JointKind::Prismatic { axis: Vec2::ZERO },
        "a prismatic joint's axis",
        "other than zero",
    )?;
    def.kind.freedom().check(def.limits, def.motor, def.spring, reach)?;
    def.options.check(def.kind.freedom())?;

    let JointDef { mut kind, mut limits, motor, spring, collide, .. } = *def;
    if let JointKind::Prismatic { axis } = &mut kind {
        *axis = a.rotation.inverse() * axis.normalize();
    } else if kind == JointKind::Distance && (limits, motor, spring) == (None, None, None) {
        let length = def.anchors[0].distance(def.anchors[1]);
        limits = Some(Limits { min: length, max: length });
    }
    let reference = a.rotation.inverse() * b.rotation;
    stage
        .insert(entity, Joint { bodies, kind, anchors, limits, motor, spring, collide, reference });
    match EngineRules::of(stage) {
        EngineRules::One => rules1::flat::join(stage, entity, bodies),
        EngineRules::Live => pipeline::join::<Flat, 2, 1>(
            stage,
            entity,
            bodies,
            (def.options != JointOptions::default()).then_some(def.options),
        ),
    }
    Ok(())
}

/// What `joint` did to its second body at the end of the last step in which it was awake.
pub fn joint_reaction(world: &World, joint: Entity) -> Option<Reaction> {
    let [force, torque] = world.get::<Load<2, 1>>(joint)?.reaction(&Settings::units_of(world));
    Some(Reaction { force: Vec2::new(force.x, force.y), torque: torque.z })
}

/// The joints that gave way in the last step.
pub fn broken_joints(world: &World) -> &[JointBreak] {
    Broken::<2>::peel_slice(world.list())
}
