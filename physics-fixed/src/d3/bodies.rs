//! Starting the physics, and adding, finding, pushing and removing bodies.

use retick::math::{Fx, Quat, Vec3};
use retick::{Entity, Stage, World};

use crate::format::{TOP_SPEED, Units};
use crate::rules1::solid::Contact;
use crate::solid::{
    Body, Collider, ControllerOptions, Dynamics, Facet, OneWay, Scenery, Settings, transform_of,
};
use crate::{BodyKind, ContactEvent, PhysicsError};

/// What [`add_body`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyDef {
    /// How it moves. The default is dynamic.
    pub kind: BodyKind,
    /// Its centre, up to 4,000 km along each axis.
    pub position: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// Up to 400 m/s.
    pub velocity: Vec3,
    /// Radians a second. A step holds the body's rim to 400 m/s.
    pub angular_velocity: Vec3,
    /// Its shape and surface.
    pub collider: Collider,
    /// In place of the density times the volume.
    pub mass: Option<Fx>,
    /// How much of the world's gravity it feels. The default is 1.
    pub gravity_scale: Fx,
    /// The rate per second at which its velocity decays.
    pub linear_damping: Fx,
    /// The rate per second at which its spin decays.
    pub angular_damping: Fx,
    /// Whether contacts and impulses cannot turn it.
    pub lock_rotation: bool,
    /// Whether it may fall asleep. The default is yes.
    pub can_sleep: bool,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl Default for BodyDef {
    fn default() -> Self {
        Self::new(BodyKind::Dynamic, Vec3::ZERO, Collider::default())
    }
}

impl BodyDef {
    /// A body at rest, from a shape or a whole collider.
    pub fn new(kind: BodyKind, position: Vec3, collider: impl Into<Collider>) -> Self {
        Self {
            kind,
            position,
            rotation: Quat::IDENTITY,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            collider: collider.into(),
            mass: None,
            gravity_scale: Fx::ONE,
            linear_damping: Fx::ZERO,
            angular_damping: Fx::ZERO,
            lock_rotation: false,
            can_sleep: true,
            __more: (),
        }
    }

    fn dynamics(&self, units: &Units) -> Result<Dynamics, PhysicsError> {
        let Self { kind, lock_rotation, can_sleep, gravity_scale, linear_damping, angular_damping, .. } =
            *self;
        let mass = self.mass.unwrap_or_else(|| self.collider.material.density * self.collider.shape.volume());
        if kind == BodyKind::Dynamic && mass <= Fx::ZERO {
            return Err(PhysicsError::ZeroMass);
        }
        PhysicsError::require(
            self.velocity.length() <= units.speed_fx(TOP_SPEED + 1),
            "velocity",
            "400 m/s or less",
        )?;
        PhysicsError::require(linear_damping.min(angular_damping) >= Fx::ZERO, "damping", "0 or more")?;
        Ok(Dynamics { kind, lock_rotation, can_sleep, mass, gravity_scale, linear_damping, angular_damping })
    }
}

/// Declares the components of 3D physics. Call it in `Game::setup`, before adding bodies.
pub fn setup(stage: &mut Stage, settings: Settings) -> Result<(), PhysicsError> {
    Units::check(settings.units_per_metre, settings.substeps)?;
    PhysicsError::require(settings.bounce_threshold >= Fx::ZERO, "bounce_threshold", "0 or more")?;
    *stage.resource_mut() = settings;
    stage.register::<Body>();
    stage.register::<Collider>();
    stage.register::<Dynamics>();
    stage.register::<Scenery>();
    stage.register_list::<Facet>();
    stage.register_list::<Contact>();
    stage.register_list::<ContactEvent>();
    stage.declare_additions(|stage| {
        stage.register::<ControllerOptions>();
        stage.register::<OneWay>();
    });
    crate::character::declare::<retick::math::Transform3>(stage);
    Ok(())
}

/// Whether `entity` can become a body with this pose.
pub(super) fn check_place(
    world: &World,
    entity: Entity,
    position: Vec3,
    rotation: Quat,
) -> Result<(), PhysicsError> {
    if !world.declares::<Dynamics>() {
        return Err(PhysicsError::NotSetUp);
    }
    if !world.contains(entity) {
        return Err(PhysicsError::NoSuchEntity(entity));
    }
    if transform_of(world, entity).is_some() {
        return Err(PhysicsError::AlreadyAdded(entity));
    }
    let inside = position.abs().max_element().raw() <= Settings::units_of(world).world_limit();
    PhysicsError::require(inside, "position", "within 4,000 km of the origin along each axis")?;
    PhysicsError::require(
        (rotation.dot(rotation) - Fx::ONE).abs() < Fx::from_ratio(1, 500),
        "rotation",
        "of unit length",
    )
}

/// Gives `entity` a [`Body`], a [`Collider`] and [`Dynamics`], or [`Scenery`] if it is static.
pub fn add_body(stage: &mut Stage, entity: Entity, def: &BodyDef) -> Result<(), PhysicsError> {
    let (units, BodyDef { position, rotation, velocity, angular_velocity, collider, .. }) =
        (Settings::units_of(stage), *def);
    check_place(stage, entity, position, rotation)?;
    collider.shape.check(&units)?;
    collider.material.check()?;
    if def.kind == BodyKind::Static {
        stage.insert(entity, Scenery { position, rotation, collider });
    } else {
        stage.insert(entity, def.dynamics(&units)?);
        stage.insert(entity, collider);
        stage.insert(entity, Body { position, rotation, velocity, angular_velocity, still_ticks: 0 });
    }
    Ok(())
}

/// Takes the body or the mesh from `body` and leaves the entity. Despawning does as much.
pub fn remove_body(stage: &mut Stage, body: Entity) {
    stage.remove::<Body>(body);
    stage.remove::<Collider>(body);
    stage.remove::<Dynamics>(body);
    stage.remove::<Scenery>(body);
}
