//! The pieces around one character, with the courses of those that move. Time runs from 0 to 1
//! along a course.

use retick::math::{Fx, Vec3};
use retick::{Entity, List, World};

use super::shapes::{BodyPose, Label, Piece, PieceGap, Shapes, Sides, Tester};
use super::trail::{Trail, longest_move};
use crate::format::LENGTH_BITS;
use crate::material::BodyKind;
use crate::solid::Ground;

/// Any further moving bodies within a character's reach count as having been placed where they are.
const MAX_COURSES: usize = 32;

/// Which motion of kinematic bodies a scene shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShownMotion {
    /// None: they are where the last step left them, as the next will account for moves by hand.
    AtLastStep,
    /// Their latest: by hand since the last step, or else through it.
    Latest,
}

/// How a scene is to treat another body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BodyRole {
    Thing,
    Character,
    /// A character that is left out, as it will make way.
    Yielding,
}

pub(super) struct CharacterScene<'a, P> {
    pub world: &'a World,
    pub shapes: &'a dyn Shapes<P>,
    pub metre: Fx,
    role_of: &'a dyn Fn(Entity) -> BodyRole,
    courses: List<(Entity, [P; 2]), MAX_COURSES>,
    ride: Option<Ride<P>>,
    /// No less than how far anything moves against the character.
    pub travel: Fx,
}

/// The ground's motion since the character last stood on it.
#[derive(Clone, Copy)]
struct Ride<P> {
    body: Entity,
    course: [P; 2],
    own: Vec3,
    /// From where the course starts the foothold back to where it was: motion that no trail
    /// records.
    lag: Vec3,
}

/// A piece in a scene.
pub(super) struct Obstacle<'a, P> {
    piece: &'a dyn Piece<P>,
    pub label: Label,
    course: Option<[P; 2]>,
    lag: Vec3,
    metre: Fx,
}

fn pose_at<P: BodyPose>([from, to]: [P; 2], time: Fx) -> P {
    match time {
        _ if time == Fx::ZERO => from,
        _ if time == Fx::ONE || from == to => to,
        _ => from.toward(to, time),
    }
}

impl<'a, P: BodyPose> CharacterScene<'a, P> {
    /// With everything where it is.
    pub fn new(
        world: &'a World,
        shapes: &'a dyn Shapes<P>,
        role_of: &'a dyn Fn(Entity) -> BodyRole,
    ) -> Self {
        let metre = P::units(world).length_fx(1 << LENGTH_BITS);
        Self { world, shapes, metre, role_of, courses: List::new(), ride: None, travel: Fx::ZERO }
    }

    fn course_of(
        &self,
        body: Entity,
        trail: &Trail<P>,
        shown_motion: ShownMotion,
    ) -> Option<[P; 2]> {
        let now = P::of(self.world, body)?;
        if now == trail.after {
            return (shown_motion == ShownMotion::Latest && trail.before != now)
                .then_some([trail.before, now]);
        }
        let is_placed =
            (self.role_of)(body) != BodyRole::Thing || trail.jumps_to(self.world, body, now);
        (!is_placed).then_some([
            trail.after,
            if shown_motion == ShownMotion::Latest { now } else { trail.after },
        ])
    }

    /// Whether a piece is the body that follows another character about. That one has steered clear
    /// of this character already, by a way that need not have been straight.
    fn is_follower(&self, piece: &dyn Piece<P>) -> bool {
        piece.is_alike() && (self.role_of)(piece.label().body) == BodyRole::Thing
    }

    /// Follows `ground`, unless it has gone or jumped, and says whether it does.
    pub fn ride(&mut self, ground: &Ground, shown_motion: ShownMotion) -> bool {
        let Ground { body, foothold: [own, was], .. } = *ground;
        let (Some(now), trail) = (P::of(self.world, body), self.world.get::<Trail<P>>(body)) else {
            return false;
        };
        let mut course =
            trail.and_then(|trail| self.course_of(body, trail, shown_motion)).unwrap_or([now; 2]);
        if course != [now; 2] {
            self.shapes.visit_body(body, &mut |piece| {
                course = if self.is_follower(piece) { [now; 2] } else { course }
            });
        }
        let lag = was - course[0].to_world(own);
        if lag != Vec3::ZERO {
            let driven = P::velocity_at(self.world, body, was).length() * self.world.tick_seconds();
            let jumped =
                trail.is_some_and(|trail| trail.jumped || trail.jumps_to(self.world, body, now));
            if jumped || lag.length() > longest_move::<P>(self.world) + driven {
                return false;
            }
        }
        self.ride = Some(Ride { body, course, own, lag });
        self.travel = self.foothold(Fx::ONE).distance(was);
        true
    }

    /// Where the foothold is at `time`. Without one it is always zero.
    pub fn foothold(&self, time: Fx) -> Vec3 {
        self.ride.map_or(Vec3::ZERO, |ride| {
            pose_at(ride.course, time).to_world(ride.own) + ride.lag * (Fx::ONE - time)
        })
    }

    /// Takes in the courses of the bodies that can reach a character who stays within `range` of
    /// `at`.
    pub fn gather(&mut self, at: Vec3, range: Fx, shown_motion: ShownMotion) {
        let range = range + self.travel + self.shapes.reach() + self.metre / 16;
        let pushed = self.gather_within(at, range, shown_motion);
        // A push can take it into the way of others.
        if pushed > Fx::ZERO {
            self.travel = self.gather_within(at, range + pushed, shown_motion) + self.travel;
        }
    }

    /// Returns how far the fastest of them moves near the character.
    fn gather_within(&mut self, at: Vec3, range: Fx, shown_motion: ShownMotion) -> Fx {
        self.courses.clear();
        let mut fastest = Fx::ZERO;
        for (body, trail) in self.world.iter::<Trail<P>>() {
            let Some([from, to]) = self.course_of(body, trail, shown_motion) else { continue };
            let (way, distance) =
                (from.position().distance(to.position()), from.position().distance(at));
            let mut is_near = false;
            self.shapes.visit_body(body, &mut |piece| {
                is_near |= distance <= piece.reach() + way + range && !self.is_follower(piece);
            });
            // A body that is shown where it no longer is must be hidden where it is, too.
            let is_near = is_near
                || shown_motion == ShownMotion::AtLastStep && self.is_near_now(body, at, range);
            if is_near && self.courses.push((body, [from, to])).is_ok() {
                fastest = fastest.max(way + from.turn_to(to) * (distance + range));
            }
        }
        fastest
    }

    fn is_near_now(&self, body: Entity, at: Vec3, range: Fx) -> bool {
        let (mut is_near, distance) =
            (false, P::of(self.world, body).map(|now| now.position().distance(at)));
        self.shapes
            .visit_body(body, &mut |piece| is_near |= distance <= Some(piece.reach() + range));
        is_near
    }

    /// Leaves every body at the end of its course.
    pub fn finish(&mut self) {
        let world = self.world;
        self.courses.retain(|&(body, [_, to])| P::of(world, body) != Some(to));
        self.courses.iter_mut().for_each(|(_, course)| *course = [course[1]; 2]);
        (self.ride, self.travel) = (None, Fx::ZERO);
    }

    /// Where the scene shows a body at the end.
    pub fn pose_of(&self, body: Entity) -> Option<P> {
        let shown = self.courses.iter().find(|(moving, _)| *moving == body);
        shown.map(|(_, [_, to])| *to).or_else(|| P::of(self.world, body))
    }

    /// Visits at least the pieces that the character comes within `margin` of on its way, at any
    /// time.
    pub fn visit(&self, from: Vec3, way: Vec3, margin: Fx, mut visit: impl FnMut(&Obstacle<P>)) {
        let (ground, lag) =
            self.ride.map_or((None, Vec3::ZERO), |ride| (Some(ride.body), ride.lag));
        let mut offer = |piece: &dyn Piece<P>, label: Label, course| {
            if !label.rank.0 || (self.role_of)(label.body) != BodyRole::Yielding {
                let lag = if Some(label.body) == ground { lag } else { Vec3::ZERO };
                visit(&Obstacle { piece, label, course, lag, metre: self.metre });
            }
        };
        let margin = if lag == Vec3::ZERO { margin } else { margin + lag.length() };
        self.shapes.visit_near(from, way, margin, &mut |piece| {
            let label = piece.label();
            if self.courses.iter().all(|(body, _)| *body != label.body) {
                offer(piece, label, None);
            }
        });
        for &(body, course) in &self.courses {
            self.shapes.visit_body(body, &mut |piece| offer(piece, piece.label(), Some(course)));
        }
    }

    /// Whether it is a dynamic body, which gives way to a character rather than pushing it.
    pub fn is_loose(&self, obstacle: &Obstacle<P>) -> bool {
        obstacle.label.rank.0
            && P::kind_of(self.world, obstacle.label.body) == Some(BodyKind::Dynamic)
    }

    /// Whether it is another character, as far as can be told: one need not have told the world
    /// that it is.
    pub fn is_character(&self, obstacle: &Obstacle<P>) -> bool {
        obstacle.label.rank.0
            && ((self.role_of)(obstacle.label.body) != BodyRole::Thing || obstacle.piece.is_alike())
    }
}

impl<P: BodyPose> Obstacle<'_, P> {
    pub fn moves(&self) -> bool {
        self.lag != Vec3::ZERO || self.course.is_some_and(|[from, to]| from != to)
    }

    fn placed(&self, time: Fx) -> (Option<P>, Vec3) {
        (self.course.map(|course| pose_at(course, time)), self.lag * (Fx::ONE - time))
    }

    pub fn gap(&self, tester: Tester, at: Vec3, time: Fx) -> PieceGap {
        let (pose, shift) = self.placed(time);
        self.piece
            .gap(pose, tester, at - shift)
            .unwrap_or(PieceGap { distance: self.metre, normal: Vec3::ZERO })
    }

    pub fn nearest(&self, tester: Tester, at: Vec3, time: Fx) -> Vec3 {
        let (pose, shift) = self.placed(time);
        self.piece.nearest(pose, tester, at - shift).map_or(at, |point| point + shift)
    }

    pub fn sides(&self, time: Fx) -> Sides {
        self.piece.sides(self.placed(time).0)
    }

    pub fn is_one_way(&self) -> bool {
        matches!(self.piece.sides(None), Sides::Top(_))
    }

    pub fn has_face(&self, normal: Vec3, time: Fx) -> bool {
        self.piece.has_face(self.placed(time).0, normal)
    }
}
