//! Setting the physics up, and adding, pushing and removing bodies.

use retick::math::{Fx, Rot2, Vec2};
use retick::{Entity, Prefab, Stage, World};

use crate::error::PhysicsError;
use crate::events::ContactEvent;
use crate::flat::geometry::{Corner, MAX_OUTLINE};
use crate::flat::mass::MassSpread;
use crate::flat::{
    Body, Collider, Dynamics, Flat, Joint, Part, Scenery, Settings, Shape, Surface, body_of, wake,
};
use crate::format::{TOP_SPEED, Units};
use crate::material::BodyKind;
use crate::pipeline::{self, DOZING};
use crate::rules1::flat::{Bond, Contact, JointLoad};

/// A new body with its first collider. Set what matters and take the rest from
/// `BodyDef::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyDef {
    /// The default is dynamic.
    pub kind: BodyKind,
    /// Within 4,000 km of the origin along each axis.
    pub position: Vec2,
    /// The default is unturned.
    pub rotation: Rot2,
    /// At most 400 m/s.
    pub velocity: Vec2,
    /// In radians a second. A step limits it to a quarter turn a tick.
    pub angular_velocity: Fx,
    /// The first collider. [`attach`] adds more.
    pub collider: Collider,
    /// Replaces the mass that the collider's density gives.
    pub mass: Option<Fx>,
    /// Replaces the centre of mass that the collider's shape gives.
    pub centre_of_mass: Option<Vec2>,
    /// -100 to 100. The default is 1.
    pub gravity_scale: Fx,
    /// The velocity falls at this rate, per second. The default is 0.
    pub linear_damping: Fx,
    /// The angular velocity falls at this rate, per second. The default is 0.
    pub angular_damping: Fx,
    /// Whether contacts and joints cannot turn the body.
    pub lock_rotation: bool,
    /// The default is yes.
    pub can_sleep: bool,
    /// Whether it sleeps from its first step on, until something disturbs it. The default is no.
    pub asleep: bool,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl Default for BodyDef {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            position: Vec2::ZERO,
            rotation: Rot2::IDENTITY,
            velocity: Vec2::ZERO,
            angular_velocity: Fx::ZERO,
            collider: Collider::default(),
            mass: None,
            centre_of_mass: None,
            gravity_scale: Fx::ONE,
            linear_damping: Fx::ZERO,
            angular_damping: Fx::ZERO,
            lock_rotation: false,
            can_sleep: true,
            asleep: false,
            __more: (),
        }
    }
}

impl BodyDef {
    /// A body of this kind and shape or collider at `position`, with the defaults for the rest.
    pub fn new(kind: BodyKind, position: Vec2, collider: impl Into<Collider>) -> Self {
        Self { kind, position, collider: collider.into(), ..Self::default() }
    }
}

/// Declares the physics' stores and takes its settings. Call it in `Game::setup`, before adding a
/// body.
///
/// # Errors
/// If a setting is out of range.
pub fn setup(stage: &mut Stage, settings: Settings) -> Result<(), PhysicsError> {
    Units::check(settings.units_per_metre, settings.substeps)?;
    let strongest = settings.units(stage).speed_fx(TOP_SPEED) * Fx::from_ratio(5, 2);
    PhysicsError::require(settings.gravity.length() <= strongest, "gravity", "1,000 m/s² or less")?;
    PhysicsError::require(settings.bounce_threshold >= Fx::ZERO, "bounce_threshold", "0 or more")?;
    *stage.resource_mut() = settings;
    stage.register::<Body>();
    stage.register::<Dynamics>();
    stage.register::<Collider>();
    stage.register::<Part>();
    stage.register::<Scenery>();
    retick::columns::leave_in_pages::<Scenery>(stage);
    stage.register::<Joint>();
    // These are the stores of rules 1. Those of the live engine are additions, so that stored
    // worlds still load.
    stage.register::<JointLoad>();
    stage.register_list::<Bond>();
    stage.register_list::<Contact>();
    stage.register_list::<ContactEvent>();
    stage.declare_additions(|stage| {
        stage.register::<Surface>();
        pipeline::register::<Flat, 2, 1>(stage);
    });
    pipeline::share::<Flat>(
        stage,
        &[core::any::TypeId::of::<Settings>(), core::any::TypeId::of::<Dynamics>()],
    );
    stage.reach::<Collider>(|_, collider| collider.shape.reach());
    stage.reach::<Scenery>(|_, scenery| scenery.collider.shape.reach());
    crate::character::declare::<retick::math::Transform2>(stage);
    Ok(())
}

/// Makes `entity` a body. One that moves gets a [`Body`], [`Dynamics`] and a [`Collider`]; a static
/// one, [`Scenery`].
///
/// # Errors
/// If [`setup`] has not been called, the entity is gone or is a body or a collider already, a field
/// is out of range, the shape is degenerate, or a dynamic body would have no mass.
pub fn add_body(stage: &mut Stage, entity: Entity, def: &BodyDef) -> Result<(), PhysicsError> {
    let units = Settings::units_of(stage);
    check_unused(stage, entity)?;
    check_position(def.position, &units)?;
    let unit = (def.rotation.direction().length() - Fx::ONE).abs() < Fx::from_ratio(1, 1000);
    PhysicsError::require(unit, "rotation", "of unit length")?;
    let spread = checked_spread(&def.collider, &units)?;
    let BodyDef { kind, position, rotation, velocity, angular_velocity, collider, .. } = *def;
    if kind == BodyKind::Static {
        stage.insert(entity, Scenery { position, rotation, collider, part_of: None });
        return Ok(());
    }
    // A little over, so that a direction times the top speed passes.
    PhysicsError::require(
        velocity.length() <= units.speed_fx(TOP_SPEED + 1),
        "velocity",
        "400 m/s or less",
    )?;
    let dynamics = Dynamics {
        kind,
        lock_rotation: def.lock_rotation,
        can_sleep: def.can_sleep,
        mass: def.mass.unwrap_or(spread.mass),
        centre_of_mass: def.centre_of_mass.unwrap_or(spread.centre),
        gyration: spread.gyration,
        gravity_scale: def.gravity_scale,
        linear_damping: def.linear_damping,
        angular_damping: def.angular_damping,
    };
    dynamics.check(&units)?;
    let still_ticks = if def.asleep { DOZING.into() } else { 0 };
    stage.insert(
        entity,
        Body { position, rotation, velocity, angular_velocity, still_ticks, asleep: 0 },
    );
    stage.insert(entity, dynamics);
    stage.insert(entity, collider);
    Ok(())
}

/// Makes `part` one more collider of `body`, and its child. A solid part adds its mass to the
/// body's.
///
/// Despawning the part takes the collider away and leaves the body's [`Dynamics`] as they are.
///
/// # Errors
/// If [`setup`] has not been called, `body` is no body, `part` is gone or is a body or a collider
/// already, or the part is degenerate or out of range.
pub fn attach(
    stage: &mut Stage,
    body: Entity,
    part: Entity,
    collider: &Collider,
) -> Result<(), PhysicsError> {
    let units = Settings::units_of(stage);
    check_unused(stage, part)?;
    let added = checked_spread(collider, &units)?;
    if let Some(&scenery) = stage.get::<Scenery>(body) {
        stage.insert(
            part,
            Scenery { collider: *collider, part_of: scenery.part_of.or(Some(body)), ..scenery },
        );
    } else {
        let mut dynamics = *stage.get::<Dynamics>(body).ok_or_else(|| missing_body(stage, body))?;
        if !collider.sensor {
            let held = MassSpread {
                mass: dynamics.mass,
                centre: dynamics.centre_of_mass,
                gyration: dynamics.gyration,
            };
            let both = held.with(added);
            (dynamics.mass, dynamics.centre_of_mass, dynamics.gyration) =
                (both.mass, both.centre, both.gyration);
        }
        dynamics.check(&units)?;
        stage.insert(body, dynamics);
        stage.insert(part, *collider);
        stage.insert(part, Part { body });
        wake(stage, body);
    }
    stage.set_parent(part, Some(body));
    Ok(())
}

/// A line of segments over which bodies slide without catching on the joints.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChainDef<'a> {
    /// In the body's frame. The chain is solid from the left of its direction: ground runs from
    /// left to right, an island clockwise and a room anticlockwise.
    pub points: &'a [Vec2],
    /// Whether the last point joins the first.
    pub closed: bool,
    /// The material, layers and rules of each segment. Its shape is not used.
    pub collider: Collider,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

/// Makes `entity` a static body at the origin whose colliders are a chain.
///
/// The entity holds the first segment, and each further one is a child of the prefab
/// `retick.chain`.
///
/// # Errors
/// If [`setup`] has not been called, the entity is gone or is a body or a collider already, there
/// are too few points, or a segment or the material is out of range.
pub fn add_chain(stage: &mut Stage, entity: Entity, def: &ChainDef) -> Result<(), PhysicsError> {
    let (units, count) = (Settings::units_of(stage), def.points.len() as isize);
    check_unused(stage, entity)?;
    if count < 2 + isize::from(def.closed) {
        return Err(PhysicsError::Degenerate("an open chain needs 2 points, and a closed one 3"));
    }
    // Past an open end the chain turns sharply down, so that the end is a corner like any other.
    let point = |index: isize| match index {
        _ if def.closed || (0..count).contains(&index) => {
            def.points[index.rem_euclid(count) as usize]
        }
        ..0 => def.points[0] - (def.points[1] - def.points[0]).perp(),
        _ => {
            def.points[index as usize - 1]
                - (def.points[index as usize - 1] - def.points[index as usize - 2]).perp()
        }
    };
    let segments = (0..count - isize::from(!def.closed)).map(|index| {
        let position = point(index);
        let shape = Shape::ChainSegment {
            points: [-1, 0, 1, 2].map(|step| point(index + step) - position),
        };
        let (collider, part_of) =
            (Collider { shape, ..def.collider }, (index > 0).then_some(entity));
        Scenery { position, rotation: Rot2::IDENTITY, collider, part_of }
    });
    // All are checked before any is added, so that an error changes nothing.
    for scenery in segments.clone() {
        check_position(scenery.position, &units)?;
        checked_spread(&scenery.collider, &units)?;
    }
    for scenery in segments {
        match scenery.part_of {
            Some(_) => {
                _ = stage.spawn(Prefab::new("retick.chain")).parent(entity).with(scenery).id()
            }
            None => _ = stage.insert(entity, scenery),
        }
    }
    Ok(())
}

/// Takes the physics from a body and all its parts, and leaves the entities. Despawning needs no
/// such call.
pub fn remove_body(stage: &mut Stage, body: Entity) {
    let mut colliders = stage.held_by(body, |part: &Part| Some(part.body));
    if stage.has::<Scenery>(body) {
        colliders.extend(stage.held_by(body, |piece: &Scenery| piece.part_of));
    }
    for entity in colliders.into_iter().chain([body]) {
        stage.remove::<Part>(entity);
        stage.remove::<Scenery>(entity);
        stage.remove::<Collider>(entity);
    }
    stage.remove::<Body>(body);
    stage.remove::<Dynamics>(body);
}

fn check_unused(world: &World, entity: Entity) -> Result<(), PhysicsError> {
    if !world.declares::<Dynamics>() {
        return Err(PhysicsError::NotSetUp);
    }
    if !world.contains(entity) {
        return Err(PhysicsError::NoSuchEntity(entity));
    }
    body_of(world, entity).map_or(Ok(()), |_| Err(PhysicsError::AlreadyAdded(entity)))
}

fn check_position(position: Vec2, units: &Units) -> Result<(), PhysicsError> {
    let inside = position.abs().max_element().raw() <= units.world_limit();
    PhysicsError::require(inside, "position", "within 4,000 km of the origin along each axis")
}

fn checked_spread(collider: &Collider, units: &Units) -> Result<MassSpread, PhysicsError> {
    collider.material.check(units)?;
    let mut corners = [Corner::default(); MAX_OUTLINE];
    let outline = collider.shape.outline(units, &mut corners)?;
    Ok(MassSpread::of(&outline.hull(&corners), collider.material.density, units))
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
