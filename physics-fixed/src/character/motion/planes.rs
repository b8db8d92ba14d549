//! The move that is nearest to a wanted one and crosses none of a few planes.

use retick::List;
use retick::math::{Fx, Vec3};

pub const MAX_PLANES: usize = 8;
/// A move that closes on a plane by less than this share of its length runs along it.
pub const GRAZING: Fx = Fx::from_ratio(1, 100_000);
/// Directions that differ by a smaller sine than this count as parallel.
const PARALLEL: Fx = Fx::from_ratio(1, 1000);

/// Each is a unit normal, and how far along it a move must go at least.
#[derive(Clone, Copy, Default)]
pub struct Planes(List<(Vec3, Fx), MAX_PLANES>);

impl Planes {
    /// The oldest makes room if need be.
    pub fn require(&mut self, normal: Vec3, least: Fx) {
        if self.0.is_full() {
            self.0.remove(0);
        }
        self.0.push((normal, least)).expect("there is room now");
    }

    /// Forbids moving against `normal`, which may have any length.
    pub fn block(&mut self, normal: Vec3) {
        if normal.length() > PARALLEL {
            self.require(normal.normalize(), Fx::ZERO);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// With each normal of blocking planes replaced.
    pub fn map(&self, change: impl Fn(Vec3) -> Vec3) -> Self {
        let mut changed = Self::default();
        self.0.iter().for_each(|&(normal, _)| changed.block(change(normal)));
        changed
    }

    /// What blocking planes leave of `motion`. It never points back, which is why nothing shivers
    /// in a corner.
    pub fn slide(&self, motion: Vec3) -> Vec3 {
        if self.0.is_empty() {
            return motion;
        }
        let slack = motion.length() * GRAZING + Fx::EPSILON * 4;
        self.nearest(motion, slack).filter(|free| free.length() > slack * 4).unwrap_or_default()
    }

    /// The nearest move to `wanted` that falls short of no plane by more than `slack`, if there is
    /// one.
    pub fn nearest(&self, wanted: Vec3, slack: Fx) -> Option<Vec3> {
        nearest_within(&self.0, wanted, &[], slack)
    }
}

/// Moves only at right angles to the `fixed` directions. Whenever a plane is broken, the answer so
/// far lies in that plane, so the earlier ones are solved again within it: three levels deep at
/// most.
fn nearest_within(planes: &[(Vec3, Fx)], wanted: Vec3, fixed: &[Vec3], slack: Fx) -> Option<Vec3> {
    let mut best = wanted;
    for (index, &(normal, least)) in planes.iter().enumerate() {
        if best.dot(normal) >= least - slack {
            continue;
        }
        let across = fixed.iter().fold(normal, |rest, &held| rest - held * rest.dot(held));
        let sine = across.length();
        if sine < PARALLEL {
            // It can only be met if it is the plane that is already held, as rounding saw it
            // another time.
            fixed.first().filter(|held| held.dot(normal) > Fx::ONE - PARALLEL)?;
            best += normal * (least - best.dot(normal));
            continue;
        }
        let (mut held, across) = (List::<Vec3, 3>::from_slice(fixed).ok()?, across / sine);
        held.push(across).ok()?;
        let in_plane = wanted + across * ((least - wanted.dot(normal)) / sine);
        best = nearest_within(&planes[..index], in_plane, &held, slack)?;
    }
    Some(best)
}
