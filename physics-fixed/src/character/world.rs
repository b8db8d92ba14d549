//! Characters in a world: their moves, and what is kept of them between ticks.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, Stage, State, World};

use super::motion::{CharacterMover, Gait, Trip};
use super::scene::{BodyRole, CharacterScene, ShownMotion};
use super::shapes::{BodyPose, CharacterHit};
use super::solid::NearbyShapes;
use super::trail::Trail;
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::material::BodyKind;
use crate::solid::{Character, Ground, Shape, Space};

/// Marks a body as a character, from its first move on, so that steps carry and push it.
#[derive(State, Clone, Copy, PartialEq)]
pub(super) struct Walker<P> {
    /// Where the controller left it. If it is elsewhere, the game has put it there.
    pub at: P,
    pub gait: Gait,
    pub ground: Option<Ground>,
    /// Whether its last move went up. A jump is not drawn back to the ground.
    pub is_rising: bool,
    /// How far steps have taken it since its last move.
    pub carried: Vec3,
    /// By the last step or move.
    pub crushed_by: Option<Entity>,
    /// By any step since its last move.
    pub unreported_crush: Option<Entity>,
}

impl<P: BodyPose> Walker<P> {
    /// Its ground, unless the game has moved it away from there.
    pub fn ground_at(&self, position: Vec3, thickness: Fx) -> Option<Ground> {
        self.ground.filter(|_| position.is_within(self.at.position(), thickness))
    }
}

pub(crate) fn declare<P: BodyPose>(stage: &mut Stage) {
    stage.declare_additions(|stage| {
        stage.register::<Trail<P>>();
        stage.register::<Walker<P>>();
    });
}

pub(crate) fn crushed_by<P: BodyPose>(world: &World, body: Entity) -> Option<Entity> {
    world.get::<Walker<P>>(body)?.crushed_by
}

pub(super) fn role_in<P: BodyPose>(world: &World, body: Entity) -> BodyRole {
    if world.has::<Walker<P>>(body) { BodyRole::Character } else { BodyRole::Thing }
}

/// Takes a character through what has moved around it, and leaves it in a scene at rest, ready to
/// go `range`.
pub(super) fn catch_up<'a, P: BodyPose>(
    mut scene: CharacterScene<'a, P>,
    trip: &mut Trip,
    (gait, ground): (Gait, Option<&Ground>),
    (shown_motion, range): (ShownMotion, Fx),
) -> CharacterMover<'a, P> {
    let stood = ground.is_some_and(|ground| scene.ride(ground, shown_motion));
    scene.gather(trip.position, range, shown_motion);
    let mut mover = CharacterMover::new(scene, gait, stood);
    mover.carry(trip);
    mover.scene.finish();
    mover
}

/// Moves a body as a character. Returns the trip, and how far it has gone since its last move.
pub(crate) fn move_body<P: BodyPose>(
    stage: &mut Stage,
    body: Entity,
    gait: Gait,
    (motion, push_force): (Vec3, Fx),
) -> Result<(Trip, Vec3), PhysicsError> {
    let from = P::of(stage, body).ok_or(PhysicsError::NoBody(body))?.position();
    let (held, is_frozen) = (stage.get::<Walker<P>>(body).copied(), stage.is_frozen(body));
    let motion = if is_frozen || stage.pace_of(body) == Fx::ZERO { Vec3::ZERO } else { motion };
    let (mut trip, ground) = P::with_shapes(stage, body, |world, shapes| {
        let (role_of, mut trip) =
            (|other| role_in::<P>(world, other), Trip { position: from, ..Trip::default() });
        let (scene, stood_on) = (
            CharacterScene::new(world, shapes, &role_of),
            held.and_then(|it| it.ground_at(from, shapes.thickness())),
        );
        let range = motion.length() + gait.vertical_reach();
        let mover =
            catch_up(scene, &mut trip, (gait, stood_on.as_ref()), (ShownMotion::AtLastStep, range));
        mover.travel(&mut trip, motion, &mut |_| {});
        (trip, mover.footing(&trip, stood_on.as_ref()))
    })?;
    if is_frozen {
        return Ok((Trip { position: from, ground: trip.ground, ..Trip::default() }, Vec3::ZERO));
    }
    if trip.position != from {
        P::place(stage, body, trip.position);
    }
    let at = P::of(stage, body).ok_or(PhysicsError::NoBody(body))?;
    let (is_rising, crushed_by) = (gait.rise(motion) > Fx::ZERO, trip.crushed_by);
    let walker = Walker {
        at,
        gait,
        ground,
        is_rising,
        carried: Vec3::ZERO,
        crushed_by,
        unreported_crush: None,
    };
    // Only if it differs, so that a character at rest costs nothing to save.
    if held != Some(walker) {
        stage.insert(body, walker);
    }
    if let Some(wall) = trip.wall {
        push::<P>(stage, &wall, -gait.level(wall.normal).normalize(), motion, push_force);
    }
    trip.crushed_by = crushed_by.or(held.and_then(|it| it.unreported_crush));
    Ok((trip, trip.position - from + held.map_or(Vec3::ZERO, |it| it.carried)))
}

/// Brings a dynamic body that is in the way up to the character's speed, as far as `force` allows.
fn push<P: BodyPose>(stage: &mut Stage, wall: &CharacterHit, away: Vec3, motion: Vec3, force: Fx) {
    let (body, rate) = (wall.label.body, Fx::from_int(stage.tick_rate().into()));
    if P::kind_of(stage, body) == Some(BodyKind::Dynamic) && !stage.is_frozen(body) {
        let lag = (motion * rate - P::velocity_at(stage, body, wall.point)).dot(away);
        let impulse = (lag * P::inertia_at(stage, body, wall.point, away)).min(force / rate);
        if impulse > Fx::ZERO {
            P::apply_impulse_at(stage, body, away * impulse, wall.point);
        }
    }
}

/// Moves a character that the game keeps for itself. No step knows of it, so it first catches up
/// with the last one.
pub(crate) fn move_unbodied(
    space: &Space,
    (shape, gait, filter): (&Shape, Gait, Filter),
    character: &mut Character,
    seconds: Fx,
    on_hit: &mut dyn FnMut(&CharacterHit),
) -> Result<Trip, PhysicsError> {
    let (world, shapes) = (space.world, NearbyShapes::new(space, shape, Quat::IDENTITY, filter)?);
    let (role_of, Character { position, velocity, ground }) =
        (|body| role_in::<Transform3>(world, body), *character);
    let (scene, mut trip) = (
        CharacterScene::new(world, &shapes, &role_of),
        Trip { position, velocity, ..Trip::default() },
    );
    let mover =
        catch_up(scene, &mut trip, (gait, ground.as_ref()), (ShownMotion::Latest, Fx::ZERO));
    mover.travel(&mut trip, velocity * seconds, on_hit);
    trip.position = space.units.inside(trip.position);
    // While no time passes it keeps its velocity, so that a jump or a launch survives hit-stop.
    let velocity = if seconds == Fx::ZERO { velocity } else { trip.velocity };
    *character = Character {
        position: trip.position,
        velocity,
        ground: mover.footing(&trip, ground.as_ref()),
    };
    Ok(trip)
}
