//! How one character moves through a scene.
//!
//! Two rules hold it together. Its own moves are casts, which nothing is thin enough to slip
//! through. The moves of others are cut into slices of under half its thickness, after each of
//! which it is put in the nearest free place.

mod carry;
mod cast;
mod ground;
mod one_way;
mod planes;
mod walk;

use retick::math::{Fx, Vec3};
use retick::{Entity, State};

use super::scene::CharacterScene;
use super::shapes::{BodyPose, CharacterHit};
use crate::solid::Ground;

/// What a character can walk on.
#[derive(State, Clone, Copy, PartialEq)]
pub(crate) struct Gait {
    /// Of unit length, or zero if nothing is ground.
    up: Vec3,
    /// How far up the normal of ground points at least.
    min_rise: Fx,
    step_height: Fx,
    snap_distance: Fx,
    drop_through: bool,
}

impl Gait {
    pub fn new(
        up: Vec3,
        max_slope: Fx,
        [step_height, snap_distance]: [Fx; 2],
        drop_through: bool,
    ) -> Self {
        // A little under, so that rounding does not decide about a slope of just that angle.
        let min_rise = max_slope.cos() - Fx::from_ratio(1, 50_000);
        Self { up: up.normalize(), min_rise, step_height, snap_distance, drop_through }
    }

    pub(super) fn rise(&self, vector: Vec3) -> Fx {
        vector.dot(self.up)
    }

    pub(super) fn level(&self, vector: Vec3) -> Vec3 {
        vector - self.up * self.rise(vector)
    }

    /// How far up or down a move may look, beyond its own length.
    pub(super) fn vertical_reach(&self) -> Fx {
        self.step_height + self.snap_distance
    }

    fn is_gentle(&self, normal: Vec3) -> bool {
        self.rise(normal) >= self.min_rise
    }

    /// A level move, raised or lowered into the plane of gentle ground.
    fn onto(&self, ground: Vec3, run: Vec3) -> Vec3 {
        run - self.up * (run.dot(ground) / self.rise(ground))
    }
}

/// A move, as far as it has got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trip {
    pub position: Vec3,
    /// What is left of the velocity that it began with.
    pub velocity: Vec3,
    /// Its normal is always gentle: on an edge it is the ledge's, and in a notch that of the sides
    /// together.
    pub ground: Option<CharacterHit>,
    pub wall: Option<CharacterHit>,
    pub ceiling: Option<CharacterHit>,
    pub crushed_by: Option<Entity>,
}

/// A character in its scene.
pub(super) struct CharacterMover<'a, P> {
    pub scene: CharacterScene<'a, P>,
    gait: Gait,
    /// Whether it stood on something when the move began.
    pub stood: bool,
    /// It stops this far from what is in its way, so that it does not catch on seams. It may pass
    /// closer.
    skin: Fx,
    /// 0.1 mm: an overlap of less is none, so a passage that just fits is free.
    tolerance: Fx,
    /// 8 micrometres: what gaps are good to.
    precision: Fx,
    thickness: Fx,
}

impl<'a, P: BodyPose> CharacterMover<'a, P> {
    pub fn new(scene: CharacterScene<'a, P>, gait: Gait, stood: bool) -> Self {
        let (skin, metre) = (P::units(scene.world).length_fx(P::SKIN), scene.metre);
        let thickness = scene.shapes.thickness().max(skin);
        Self {
            scene,
            gait,
            stood,
            skin,
            tolerance: metre / 10_000,
            precision: metre / 131_072,
            thickness,
        }
    }

    /// What to remember of the ground, in order to ride it.
    pub fn footing(&self, trip: &Trip, earlier: Option<&Ground>) -> Option<Ground> {
        let CharacterHit { label, normal, .. } = trip.ground?;
        let (pose, up) = (self.scene.pose_of(label.body)?, self.gait.up);
        // A foothold that is still under it is kept, so that rounding cannot add up to a creep.
        let is_under = |own: &Vec3| {
            let offset = trip.position - pose.to_world(*own);
            self.gait.level(offset).length() < self.tolerance
                && offset.length() < self.scene.shapes.reach() * 2
        };
        let kept =
            earlier.filter(|it| it.body == label.body).map(|it| it.foothold[0]).filter(is_under);
        let sole = || trip.position - up * (self.scene.shapes.reach_along(-up) + self.skin);
        let own = kept.unwrap_or_else(|| pose.to_own(sole()));
        Some(Ground { body: label.body, normal, foothold: [own, pose.to_world(own)] })
    }
}
