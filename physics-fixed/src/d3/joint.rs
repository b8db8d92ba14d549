//! Joints as a game describes them.

use bytemuck::TransparentWrapper;
use retick::math::{Fx, Vec3};
use retick::{Entity, Stage, World};

use super::bodies::missing_body;
use crate::error::PhysicsError;
use crate::format::MAX_REACH;
use crate::joint::{Flex, JointBreak, Limits, Motor, Spring};
use crate::material::BodyKind;
use crate::pipeline::{self, Broken, Load};
use crate::solid::{
    Axle, Drive, Dynamics, Joint, JointKind, JointOptions, Reaction, Settings, Solid, transform_of,
};

/// A new joint, described in the world as the bodies stand now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JointDef {
    /// The default is a ball.
    pub kind: JointKind,
    /// Where the joint holds the first body and the second, each within 500 m of that body.
    pub anchors: [Vec3; 2],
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
    pub fn at(kind: JointKind, anchor: Vec3) -> Self {
        Self { kind, anchors: [anchor; 2], ..Self::default() }
    }

    /// A wheel whose hub is at `anchor`, on a suspension along `axis`. [`JointOptions::axle`] has
    /// its motor and steering.
    pub fn wheel(
        anchor: Vec3,
        axis: Vec3,
        axle: Vec3,
        suspension: Spring,
        motor: Option<Motor>,
    ) -> Self {
        let options = JointOptions {
            axle: Some(Axle { axis: axle, steer: Fx::ZERO, motor }),
            ..JointOptions::default()
        };
        Self {
            spring: Some(suspension),
            options,
            ..Self::at(JointKind::Prismatic { axis }, anchor)
        }
    }

    /// A weld that gives, along and about its anchor.
    pub fn soft_weld(anchor: Vec3, linear_flex: Option<Flex>, angular_flex: Option<Flex>) -> Self {
        Self {
            options: JointOptions { linear_flex, angular_flex, ..JointOptions::default() },
            ..Self::at(JointKind::Weld, anchor)
        }
    }

    /// A motor joint, which acts at `anchor`.
    pub fn motor(anchor: Vec3, drive: Drive) -> Self {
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
    def.kind.freedom().check(def.limits, def.motor, def.spring, reach)?;
    def.options.check(def.kind.freedom())?;

    let JointDef { mut kind, mut limits, motor, spring, collide, mut options, .. } = *def;
    for axis in kind.axis_mut().into_iter().chain(options.axle.as_mut().map(|axle| &mut axle.axis))
    {
        PhysicsError::require(*axis != Vec3::ZERO, "a joint's axis", "other than zero")?;
        *axis = a.rotation.inverse() * axis.normalize();
    }
    if let JointKind::Cone { swing, .. } = kind {
        PhysicsError::require(
            (Fx::ZERO..=Fx::from_int(3)).contains(&swing),
            "a cone's swing",
            "0 to 3 radians",
        )?;
    } else if kind == JointKind::Distance && (limits, motor, spring) == (None, None, None) {
        let length = def.anchors[0].distance(def.anchors[1]);
        limits = Some(Limits { min: length, max: length });
    }
    let reference = a.rotation.inverse() * b.rotation;
    stage
        .insert(entity, Joint { bodies, kind, anchors, limits, motor, spring, collide, reference });
    pipeline::join::<Solid, 3, 3>(
        stage,
        entity,
        bodies,
        (options != JointOptions::default()).then_some(options),
    );
    Ok(())
}

/// What `joint` did to its second body at the end of the last step in which it was awake.
pub fn joint_reaction(world: &World, joint: Entity) -> Option<Reaction> {
    let [force, torque] = world.get::<Load<3, 3>>(joint)?.reaction(&Settings::units_of(world));
    Some(Reaction { force, torque })
}

/// The joints that gave way in the last step.
pub fn broken_joints(world: &World) -> &[JointBreak] {
    Broken::<3>::peel_slice(world.list())
}
