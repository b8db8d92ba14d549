//! Starting the physics, and adding, finding, pushing and removing bodies.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, Stage, World};

use crate::error::PhysicsError;
use crate::events::ContactEvent;
use crate::format::{MAX_REACH, TOP_SPEED, Units};
use crate::material::BodyKind;
use crate::pipeline::{self, DOZING};
use crate::rules1::solid::Contact;
use crate::solid::mass::{self, MassSpread};
use crate::solid::{
    Body, Collider, ControllerOptions, Dynamics, Facet, Hull, Inertia, Joint, OneWay, Part,
    Scenery, Settings, Shape, Solid, Surface, body_of, transform_of,
};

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
    /// In place of the collider's shape.
    pub hull: Option<Hull>,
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
    /// Whether it sleeps from its first step on, until something disturbs it. The default is no.
    pub asleep: bool,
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
            asleep: false,
            hull: None,
            __more: (),
        }
    }

    /// A body at rest whose shape is a convex hull.
    pub fn of_hull(kind: BodyKind, position: Vec3, hull: Hull) -> Self {
        Self { hull: Some(hull), ..Self::new(kind, position, Shape::Mesh) }
    }

    fn dynamics(&self, own_mass: Fx, units: &Units) -> Result<Dynamics, PhysicsError> {
        let Self {
            kind,
            lock_rotation,
            can_sleep,
            gravity_scale,
            linear_damping,
            angular_damping,
            ..
        } = *self;
        let mass = self.mass.unwrap_or(own_mass);
        if kind == BodyKind::Dynamic && mass <= Fx::ZERO {
            return Err(PhysicsError::ZeroMass);
        }
        PhysicsError::require(
            self.velocity.length() <= units.speed_fx(TOP_SPEED + 1),
            "velocity",
            "400 m/s or less",
        )?;
        PhysicsError::require(
            linear_damping.min(angular_damping) >= Fx::ZERO,
            "damping",
            "0 or more",
        )?;
        Ok(Dynamics {
            kind,
            lock_rotation,
            can_sleep,
            mass,
            gravity_scale,
            linear_damping,
            angular_damping,
        })
    }
}

/// Declares the components of 3D physics. Call it in `Game::setup`, before adding bodies.
///
/// # Errors
/// If a setting is out of range.
pub fn setup(stage: &mut Stage, settings: Settings) -> Result<(), PhysicsError> {
    Units::check(settings.units_per_metre, settings.substeps)?;
    PhysicsError::require(settings.bounce_threshold >= Fx::ZERO, "bounce_threshold", "0 or more")?;
    *stage.resource_mut() = settings;
    stage.register::<Body>();
    stage.register::<Collider>();
    stage.register::<Dynamics>();
    stage.register::<Scenery>();
    retick::columns::leave_in_pages::<Scenery>(stage);
    stage.register_list::<Facet>();
    stage.register_list::<Contact>();
    stage.register_list::<ContactEvent>();
    stage.declare_additions(|stage| {
        stage.register::<ControllerOptions>();
        stage.register::<OneWay>();
        stage.register::<Hull>();
        stage.register::<Inertia>();
        stage.register::<Part>();
        stage.register::<Surface>();
        stage.register::<Joint>();
        pipeline::register::<Solid, 3, 3>(stage);
    });
    let reads = [
        core::any::TypeId::of::<Settings>(),
        core::any::TypeId::of::<Dynamics>(),
        core::any::TypeId::of::<Inertia>(),
    ];
    pipeline::share::<Solid>(stage, &reads);
    stage.reach::<Collider>(|world, collider| collider.shape.reach(&Settings::units_of(world)));
    stage.reach::<Scenery>(|world, scenery| {
        scenery.collider.shape.reach(&Settings::units_of(world))
    });
    stage.reach::<Hull>(|_, hull| {
        hull.corners().iter().map(|corner| corner.length()).max().unwrap_or_default()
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
    if body_of(world, entity).is_some() {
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

/// A collider that has been checked, with its mass and how that is spread.
struct Weighed {
    collider: Collider,
    hull: Option<Hull>,
    mass: Fx,
    inertia: Inertia,
}

impl Weighed {
    fn new(
        mut collider: Collider,
        hull: Option<Hull>,
        units: &Units,
    ) -> Result<Self, PhysicsError> {
        let (volume, inertia) = mass::of_shape(&collider.shape, hull.as_ref(), units)?;
        collider.material.check(units)?;
        collider.shape = if hull.is_some() { Shape::Mesh } else { collider.shape };
        Ok(Self { collider, hull, mass: collider.material.density * volume, inertia })
    }

    /// Gives it to `entity`, as scenery if it has a pose.
    fn insert(&self, stage: &mut Stage, entity: Entity, fixed: Option<Transform3>) {
        match fixed {
            Some(Transform3 { position, rotation }) => {
                stage.insert(entity, Scenery { position, rotation, collider: self.collider })
            }
            None => stage.insert(entity, self.collider),
        };
        self.hull.map(|hull| stage.insert(entity, hull));
    }
}

/// Makes `entity` a body. One that moves gets a [`Body`], [`Dynamics`] and a [`Collider`]; a static
/// one, [`Scenery`].
///
/// # Errors
/// If [`setup`] has not been called, the entity is gone or is a body or a collider already, a field
/// is out of range, the shape is degenerate, or a dynamic body would have no mass.
pub fn add_body(stage: &mut Stage, entity: Entity, def: &BodyDef) -> Result<(), PhysicsError> {
    let (units, &BodyDef { position, rotation, velocity, angular_velocity, .. }) =
        (Settings::units_of(stage), def);
    check_place(stage, entity, position, rotation)?;
    let weighed = Weighed::new(def.collider, def.hull, &units)?;
    if def.kind == BodyKind::Static {
        weighed.insert(stage, entity, Some(Transform3::new(position, rotation)));
        return Ok(());
    }
    stage.insert(entity, def.dynamics(weighed.mass, &units)?);
    weighed.insert(stage, entity, None);
    let still_ticks = if def.asleep { DOZING } else { 0 };
    stage.insert(entity, Body { position, rotation, velocity, angular_velocity, still_ticks });
    if def.hull.is_some() {
        stage.insert(entity, weighed.inertia);
    }
    Ok(())
}

/// One more collider for a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartDef {
    /// Its shape and surface.
    pub collider: Collider,
    /// In place of the collider's shape.
    pub hull: Option<Hull>,
    /// Where it is in the body's frame: within 500 m of the body's origin.
    pub placement: Transform3,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl PartDef {
    /// A shape or a whole collider at `position` in the body, unturned.
    pub fn at(position: Vec3, collider: impl Into<Collider>) -> Self {
        Self {
            collider: collider.into(),
            placement: Transform3::from_position(position),
            ..Self::default()
        }
    }
}

/// Makes `part` one more collider of `body`, and its child. A solid part adds its mass to the
/// body's.
///
/// Despawning the part takes the collider away, and leaves the body's [`Dynamics`] and [`Inertia`]
/// as they are.
///
/// # Errors
/// If [`setup`] has not been called, `body` is no body, `part` is gone or is a body or a collider
/// already, or the part is degenerate or out of range.
pub fn attach(
    stage: &mut Stage,
    body: Entity,
    part: Entity,
    def: &PartDef,
) -> Result<(), PhysicsError> {
    let (units, placement) = (Settings::units_of(stage), def.placement);
    check_place(stage, part, Vec3::ZERO, placement.rotation)?;
    let pose = transform_of(stage, body).ok_or_else(|| missing_body(stage, body))?;
    let weighed = Weighed::new(def.collider, def.hull, &units)?;
    PhysicsError::require(
        units.length(placement.position.length()) <= MAX_REACH,
        "a part's placement",
        "within 500 m of its body",
    )?;
    if let Some(&dynamics) =
        stage.get::<Dynamics>(body).filter(|_| !def.collider.sensor && weighed.mass > Fx::ZERO)
    {
        let held = stage
            .get::<Inertia>(body)
            .copied()
            .or_else(|| mass::plain_inertia(stage, body, &units))
            .unwrap_or_default();
        let mass = dynamics.mass + weighed.mass;
        let both = MassSpread::of(&held, &units)
            .with(MassSpread::of(&weighed.inertia.placed(placement), &units), weighed.mass / mass);
        stage.insert(body, Dynamics { mass, ..dynamics });
        stage.insert(body, both.inertia(&units));
    }
    weighed.insert(stage, part, stage.has::<Scenery>(body).then(|| pose * placement));
    stage.insert(part, Part { body: body_of(stage, body).unwrap_or(body), placement });
    stage.set_parent(part, Some(body));
    stage.get_mut::<Body>(body).filter(|body| body.is_asleep()).map(Body::wake);
    Ok(())
}

/// Takes the physics from a body or a mesh and all its parts, and leaves the entities. Despawning
/// needs no such call.
pub fn remove_body(stage: &mut Stage, body: Entity) {
    for entity in stage.held_by(body, |part: &Part| Some(part.body)).into_iter().chain([body]) {
        stage.remove::<Part>(entity);
        stage.remove::<Collider>(entity);
        stage.remove::<Scenery>(entity);
        stage.remove::<Hull>(entity);
    }
    stage.remove::<Body>(body);
    stage.remove::<Dynamics>(body);
    stage.remove::<Inertia>(body);
}

/// Why `entity` will not do for a call that found no body there, or none that moves.
pub(super) fn missing_body(world: &World, entity: Entity) -> PhysicsError {
    if world.has::<Scenery>(entity) {
        PhysicsError::StaticBody(entity)
    } else if world.has::<Part>(entity) {
        PhysicsError::PartOfBody(entity)
    } else {
        PhysicsError::NoBody(entity)
    }
}
