//! What a step does for characters: it takes each through the motion of the bodies, and of the
//! other characters.

use retick::math::{Fx, Vec3};
use retick::{Entity, Stage};

use super::motion::{CharacterMover, Trip};
use super::scene::{BodyRole, CharacterScene, ShownMotion};
use super::shapes::BodyPose;
use super::trail::{self, Trail};
use super::world::{Walker, catch_up, crushed_by, role_in};
use crate::material::BodyKind;
use crate::solid::Ground;

/// A character during a step.
#[derive(Clone, Copy)]
struct Rider {
    body: Entity,
    from: Vec3,
    to: Vec3,
    crushed_by: Option<Entity>,
    /// Whether it still stands on the ground that it had.
    rode: bool,
    /// Whether it could not make way for the others, who then make way for it.
    is_firm: bool,
}

/// Working memory.
#[derive(Default)]
struct Riders(Vec<Rider>);

/// The characters that go ahead of a dynamic body during this step, and where each was put for
/// that.
#[derive(Default)]
struct MovedAhead(Vec<(Entity, Vec3)>);

fn list<P: BodyPose>(stage: &Stage, riders: &mut Vec<Rider>) {
    riders.clear();
    for &body in stage.column::<Walker<P>>().entities() {
        if let Some(from) = P::of(stage, body).map(P::position)
            && P::kind_of(stage, body) == Some(BodyKind::Kinematic)
            && !stage.is_frozen(body)
        {
            riders.push(Rider {
                body,
                from,
                to: from,
                crushed_by: None,
                rode: false,
                is_firm: false,
            });
        }
    }
}

pub(crate) fn before_step<P: BodyPose>(stage: &mut Stage) {
    if !stage.column::<Walker<P>>().entities().is_empty() {
        stage.with_scratch(|stage, Riders(riders)| {
            list::<P>(stage, riders);
            stage.with_scratch(|stage, MovedAhead(ahead)| {
                ahead.clear();
                ahead.extend(
                    riders.iter().filter_map(|it| Some((it.body, clear_the_way::<P>(stage, it)?))),
                );
            });
        });
    }
    trail::open::<P>(stage, |world, body| world.has::<Walker<P>>(body));
}

/// To the solver a character is immovable, so it would stop a dynamic body that rises under it. It
/// goes first, and has that speed for the step, or the contact would still cap the body's.
fn clear_the_way<P: BodyPose>(
    stage: &mut Stage,
    &Rider { body, from, .. }: &Rider,
) -> Option<Vec3> {
    let mut walker = *stage.get::<Walker<P>>(body)?;
    let is_loose =
        |body| P::kind_of(stage, body) == Some(BodyKind::Dynamic) && !stage.is_frozen(body);
    let ground = walker.ground.as_mut().filter(|ground| is_loose(ground.body))?;
    let seconds = stage.tick_seconds() * stage.pace_of(ground.body);
    let rise = P::velocity_at(stage, ground.body, ground.foothold[1]).dot(ground.normal) * seconds;
    let (gait, way) = (walker.gait, (rise > Fx::ZERO).then(|| ground.normal * rise)?);
    let to = P::with_shapes(stage, body, |world, shapes| {
        CharacterMover::new(CharacterScene::new(world, shapes, &|_| BodyRole::Thing), gait, true)
            .advance(from, way)
    });
    let shift = to.ok()? - from;
    ground.foothold[1] += shift;
    P::place(stage, body, from + shift);
    P::set_velocity(stage, body, shift / seconds);
    let at = P::of(stage, body)?;
    stage
        .insert(body, Walker { at, carried: walker.carried + shift, ..walker })
        .then_some(from + shift)
}

pub(crate) fn after_step<P: BodyPose>(stage: &mut Stage) {
    if stage.column::<Walker<P>>().entities().is_empty() {
        return trail::close::<P>(stage);
    }
    stage.with_scratch(|stage, MovedAhead(ahead)| {
        for (body, position) in ahead.drain(..) {
            P::set_velocity(stage, body, Vec3::ZERO);
            P::place(stage, body, position);
        }
    });
    trail::close::<P>(stage);
    stage.with_scratch(|stage, Riders(riders)| {
        list::<P>(stage, riders);
        // First each goes with the bodies alone, which gives it a course for the others to make
        // way for.
        for index in 0..riders.len() {
            let alone = carried::<P>(stage, riders, index, Counted::FirmOnly);
            put::<P>(stage, &mut riders[index], alone);
        }
        let may_overlap =
            |rider: &Rider| rider.to != rider.from || crushed_by::<P>(stage, rider.body).is_some();
        if riders.len() > 1 && riders.iter().any(may_overlap) {
            // Each round passes a push on by at least one character, or finds that nobody need
            // move.
            if (0..riders.len() + 2).all(|_| make_way::<P>(stage, riders)) {
                riders.iter_mut().for_each(|rider| {
                    rider.crushed_by = rider.crushed_by.or(intruder::<P>(stage, rider))
                });
            }
        }
        riders.iter().for_each(|rider| _ = remember::<P>(stage, rider));
    });
}

/// Which other riders count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    All,
    FirmOnly,
}

/// Lets each character make way for the courses that the others have so far. Says whether anything
/// changed.
fn make_way<P: BodyPose>(stage: &mut Stage, riders: &mut [Rider]) -> bool {
    let mut changed = false;
    for index in 0..riders.len() {
        let (before, mut next) = (riders[index], carried::<P>(stage, riders, index, Counted::All));
        if next.crushed_by.is_some() {
            next = match before.is_firm {
                true => Rider { crushed_by: next.crushed_by, ..before },
                false => {
                    Rider { is_firm: true, ..carried::<P>(stage, riders, index, Counted::FirmOnly) }
                }
            };
        }
        changed |= (next.to, next.is_firm) != (before.to, before.is_firm);
        put::<P>(stage, &mut riders[index], next);
    }
    changed
}

/// Where the step takes one rider.
fn carried<P: BodyPose>(
    stage: &mut Stage,
    riders: &[Rider],
    index: usize,
    counted: Counted,
) -> Rider {
    let rider = riders[index];
    let Some(&walker) = stage.get::<Walker<P>>(rider.body) else { return rider };
    let found = P::with_shapes(stage, rider.body, |world, shapes| {
        // A passenger follows wherever it pushes its carrier, so the two would never come to rest.
        let is_passenger = |other: &Rider| {
            let ground = world.get::<Walker<P>>(other.body).and_then(|it| it.ground);
            other.rode && ground.is_some_and(|ground| ground.body == rider.body)
        };
        let yields = |body| {
            let other = riders.iter().find(|it| it.body == body && !it.is_firm);
            other.is_some_and(|other| counted == Counted::FirmOnly || is_passenger(other))
        };
        let role_of = |body| match role_in::<P>(world, body) {
            BodyRole::Character if yields(body) => BodyRole::Yielding,
            role => role,
        };
        let (scene, mut trip) = (
            CharacterScene::new(world, shapes, &role_of),
            Trip { position: rider.from, ..Trip::default() },
        );
        let ground = walker.ground_at(rider.from, shapes.thickness());
        let rode = catch_up(
            scene,
            &mut trip,
            (walker.gait, ground.as_ref()),
            (ShownMotion::Latest, Fx::ZERO),
        )
        .stood;
        Rider { to: trip.position, crushed_by: trip.crushed_by, rode, ..rider }
    });
    found.unwrap_or(rider)
}

/// What overlaps a rider where it is now.
fn intruder<P: BodyPose>(stage: &mut Stage, rider: &Rider) -> Option<Entity> {
    let gait = stage.get::<Walker<P>>(rider.body)?.gait;
    let found = P::with_shapes(stage, rider.body, |world, shapes| {
        CharacterMover::new(CharacterScene::new(world, shapes, &|_| BodyRole::Thing), gait, false)
            .intruder(rider.to)
    });
    found.ok()?
}

/// Gives a rider a course that the others can see.
fn put<P: BodyPose>(stage: &mut Stage, rider: &mut Rider, next: Rider) {
    if core::mem::replace(rider, next).to != next.to {
        P::place(stage, next.body, next.to);
        if let Some((now, trail)) =
            P::of(stage, next.body).zip(stage.get_mut::<Trail<P>>(next.body))
        {
            trail.after = now;
        }
    }
}

/// Finds the ground again where anything moved, and notes what the step did.
fn remember<P: BodyPose>(stage: &mut Stage, rider: &Rider) -> Option<()> {
    let held = *stage.get::<Walker<P>>(rider.body)?;
    let (mut ground, mut to) = (held.ground.filter(|_| rider.rode), rider.to);
    let is_left = |it: Ground| {
        P::of(stage, it.body).map(|at| at.to_world(it.foothold[0])) != Some(it.foothold[1])
    };
    if !held.is_rising && (to != rider.from || ground.is_some_and(is_left)) {
        let found = P::with_shapes(stage, rider.body, |world, shapes| {
            let role_of = |body| role_in::<P>(world, body);
            let mover = CharacterMover::new(
                CharacterScene::new(world, shapes, &role_of),
                held.gait,
                rider.rode,
            );
            let mut trip = Trip { position: to, ..Trip::default() };
            mover.find_ground(&mut trip, mover.snap_distance());
            (mover.footing(&trip, ground.as_ref()), trip.position)
        });
        (ground, to) = found.ok()?;
        put::<P>(stage, &mut { *rider }, Rider { to, ..*rider });
    }
    let walker = Walker {
        at: P::of(stage, rider.body)?,
        ground,
        carried: held.carried + to - rider.from,
        crushed_by: rider.crushed_by,
        unreported_crush: held.unreported_crush.or(rider.crushed_by),
        ..held
    };
    (walker != held && stage.insert(rider.body, walker)).then_some(())
}
