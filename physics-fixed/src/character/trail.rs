//! Where each kinematic body was, so that a character can tell how it moved: by velocity, by hand
//! or in a jump.

use core::marker::PhantomData;

use retick::columns::{self, PageWatch};
use retick::math::Fx;
use retick::{Entity, Stage, State, Version, World};

use super::shapes::BodyPose;
use crate::format::LENGTH_BITS;
use crate::material::BodyKind;

/// A move by hand is a jump if it is over 1 m and faster than this, in metres a second.
const JUMP_SPEED: i32 = 60;
/// So is a turn by hand of over this many radians.
const JUMP_TURN: Fx = Fx::HALF;

#[derive(State, Clone, Copy, PartialEq)]
pub(super) struct Trail<P> {
    /// Where its move through the last step began.
    #[state(blend)]
    pub before: P,
    /// Where that step left it.
    #[state(blend)]
    pub after: P,
    /// The world's count of its teleports at that time.
    teleports: u16,
    /// Whether it got to `before` in a jump.
    pub jumped: bool,
}

/// The longest move by hand in one tick that characters follow.
pub(super) fn longest_move<P: BodyPose>(world: &World) -> Fx {
    P::units(world).length_fx(1 << LENGTH_BITS) * (world.tick_seconds() * JUMP_SPEED).max(Fx::ONE)
}

impl<P: BodyPose> Trail<P> {
    pub fn resting(world: &World, body: Entity, pose: P) -> Self {
        Self { before: pose, after: pose, teleports: world.teleports(body), jumped: false }
    }

    /// Whether the body has jumped since the last step, to `now`.
    pub fn jumps_to(&self, world: &World, body: Entity, now: P) -> bool {
        now != self.after
            && (world.teleports(body) != self.teleports
                || !now.position().is_within(self.after.position(), longest_move::<P>(world))
                || self.after.turn_to(now) > JUMP_TURN)
    }
}

/// What is known of which bodies are kinematic.
struct TrailedBodies<P> {
    /// The versions for which those, and only they, have trails.
    agreed: Option<(Version, Version)>,
    /// One for each row of the dynamics, so that a spawn costs a look at its own page alone.
    is_kinematic: Vec<bool>,
    watch: PageWatch,
    /// Working memory.
    changes: Vec<Entity>,
    pose: PhantomData<P>,
}

impl<P> Default for TrailedBodies<P> {
    fn default() -> Self {
        let (agreed, is_kinematic, watch, changes, pose) = Default::default();
        Self { agreed, is_kinematic, watch, changes, pose }
    }
}

fn enrol<P: BodyPose>(stage: &mut Stage, known: &mut TrailedBodies<P>) {
    let TrailedBodies { agreed, is_kinematic, watch, changes, .. } = known;
    let (dynamics, trails) = (stage.column::<P::Dynamics>(), stage.column::<Trail<P>>());
    let versions = dynamics.version().zip(trails.entities_version());
    if versions.is_some() && versions == *agreed {
        return;
    }
    is_kinematic.resize(dynamics.iter().len(), false);
    watch.look(dynamics, |rows| {
        rows.for_each(|row| is_kinematic[row] = P::is_kinematic(columns::at(dynamics, row)));
    });
    changes.clear();
    let deserves_trail = |body| P::kind_of(stage, body) == Some(BodyKind::Kinematic);
    changes.extend(trails.entities().iter().filter(|&&body| !deserves_trail(body)));
    if is_kinematic.contains(&true) {
        let bodies = dynamics.entities().iter().zip(&*is_kinematic);
        let lacking = bodies.filter(|&(&body, &is)| is && trails.row_of(body).is_none());
        changes.extend(lacking.map(|(body, _)| body));
    }
    // Changes give the trails a new version, so it is noted only by a pass that finds none.
    *agreed = versions.filter(|_| changes.is_empty());
    for &body in &*changes {
        if stage.remove::<Trail<P>>(body).is_none()
            && let Some(pose) = P::of(stage, body)
        {
            stage.insert(body, Trail::resting(stage, body, pose));
        }
    }
}

/// Writes only the trails that change, so that a body at rest costs nothing to save.
fn update<P: BodyPose>(stage: &mut Stage, next: impl Fn(&World, Entity, Trail<P>, P) -> Trail<P>) {
    for row in 0..stage.column::<Trail<P>>().entities().len() {
        let body = stage.column::<Trail<P>>().entities()[row];
        if let Some((&trail, now)) = stage.get::<Trail<P>>(body).zip(P::of(stage, body))
            && let updated = next(stage, body, trail, now)
            && updated != trail
        {
            stage.insert(body, updated);
        }
    }
}

/// Starts each course where the last step left the body, unless it has jumped or `moves_itself`.
pub(super) fn open<P: BodyPose>(stage: &mut Stage, moves_itself: impl Fn(&World, Entity) -> bool) {
    stage.with_scratch(enrol::<P>);
    update(stage, |world, body, trail: Trail<P>, now| {
        let jumped = trail.jumps_to(world, body, now);
        let start = if jumped || moves_itself(world, body) { now } else { trail.after };
        Trail { before: trail.before, jumped, ..Trail::resting(world, body, start) }
    });
}

/// Ends each course where the step has left the body.
pub(super) fn close<P: BodyPose>(stage: &mut Stage) {
    update(stage, |_, _, trail: Trail<P>, now| Trail { before: trail.after, after: now, ..trail });
}
