//! What holds a character up: gentle ground, the edge of a ledge, or steep sides that leave it
//! nowhere to slide.

use retick::math::{Fx, Vec3};

use super::cast::Stop;
use super::planes::{MAX_PLANES, Planes};
use super::{CharacterMover, Trip};
use crate::character::shapes::{BodyPose, CharacterHit, PieceGap, Tester};

/// The least upward part of the normal with which a round foot still rests on an edge.
const EDGE_HOLD: Fx = Fx::from_ratio(1, 100);

impl<P: BodyPose> CharacterMover<'_, P> {
    /// Puts the character on the ground within `reach` below it, or leaves it where it is, in the
    /// air.
    pub fn find_ground(&self, trip: &mut Trip, reach: Fx) -> Option<Stop> {
        let landing = self.descend(trip.position, reach + self.skin / 2);
        trip.ground = landing.map(|stop| stop.touch);
        trip.position = landing.map_or(trip.position, |stop| stop.position);
        landing
    }

    /// How far it follows ground that has dropped away.
    pub fn snap_distance(&self) -> Fx {
        if self.stood { self.gait.snap_distance } else { Fx::ZERO }
    }

    /// Sinks by up to `reach`, along whatever is too steep to stand on, until something holds it.
    pub(super) fn descend(&self, from: Vec3, reach: Fx) -> Option<Stop> {
        let (mut at, mut sides) = (from, Planes::default());
        for round in 0..MAX_PLANES {
            let left = reach - self.gait.rise(from - at);
            let stop = self.cast(at, sides.slide(-self.gait.up * left.max(Fx::ZERO)))?;
            if round == 0 && self.gait.rise(stop.touch.normal) < EDGE_HOLD {
                // A round foot only brushes an edge here. Sliding along that for all of the drop
                // would take it much further aside than it needs.
                at = self.advance(at, stop.touch.normal * (self.tolerance * 3 / 2));
                continue;
            }
            if stop.touch.distance > self.skin {
                sides.clear();
            }
            if let Some(held) = self.support(stop, &mut sides) {
                return Some(held);
            }
            at = stop.position;
        }
        None
    }

    /// The ground that a falling character has found at `stop`, if any. If not, `sides` gains its
    /// plane.
    pub(super) fn support(&self, stop: Stop, sides: &mut Planes) -> Option<Stop> {
        let (gait, held) =
            (&self.gait, |normal| Stop { touch: CharacterHit { normal, ..stop.touch }, ..stop });
        if gait.is_gentle(stop.touch.normal) {
            return Some(stop);
        }
        if let Some(top) = self.ledge(&stop.touch) {
            // Beside a ledge it stands on the floor. Steps are measured from there, so none is too
            // low.
            let floor = self.cast_where(stop.position, -gait.up * self.skin / 2, |_, normal| {
                gait.is_gentle(normal)
            });
            return Some(
                floor.map_or(held(top), |floor| Stop { position: stop.position, ..floor }),
            );
        }
        sides.block(stop.touch.normal);
        // What the sides take of a fall is how they bear it together: a notch is as steep as its
        // bottom.
        let together = (gait.up + sides.slide(-gait.up)).normalize();
        gait.is_gentle(together).then(|| held(together))
    }

    /// The normal of the gentle ground just above a steep touch, which is then the edge of a ledge.
    fn ledge(&self, touch: &CharacterHit) -> Option<Vec3> {
        if self.gait.rise(touch.normal) < EDGE_HOLD {
            return None;
        }
        let (above, mut nearest) = (touch.point + self.gait.up * self.skin, None::<(PieceGap, _)>);
        self.scene.visit(above, Vec3::ZERO, self.skin, |obstacle| {
            let (gap, rank) = (obstacle.gap(Tester::Point, above, Fx::ONE), obstacle.label.rank);
            if nearest
                .is_none_or(|(held, held_rank)| (gap.distance, rank) < (held.distance, held_rank))
            {
                nearest = Some((gap, rank));
            }
        });
        let (top, _) = nearest?;
        (top.distance > self.tolerance && self.gait.is_gentle(top.normal)).then_some(top.normal)
    }
}
