//! Distances in floats, which share nothing with the engine's geometry.

use glam::{DQuat, DVec3};

/// A box, or with a radius an upright capsule whose segment is `half.y` each way.
#[derive(Clone, Copy, Debug)]
pub struct Solid {
    pub at: DVec3,
    pub turn: DQuat,
    pub half: DVec3,
    pub radius: f64,
}

impl Solid {
    fn point_gap(&self, point: DVec3) -> f64 {
        let beyond = (self.turn.inverse() * (point - self.at)).abs() - self.half;
        beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0) - self.radius
    }

    fn axes(&self) -> [DVec3; 3] {
        DVec3::AXES.map(|axis| self.turn * axis)
    }

    fn reach(&self, direction: DVec3) -> f64 {
        (self.turn.inverse() * direction).abs().dot(self.half)
    }

    /// Negative in overlap. Between boxes that are apart it may fall short.
    pub fn gap(&self, other: &Self) -> f64 {
        if self.radius > 0.0 {
            return self.capsule_gap(other);
        } else if other.radius > 0.0 {
            return other.capsule_gap(self);
        }
        let crosses =
            self.axes().into_iter().flat_map(|own| other.axes().map(|its| own.cross(its)));
        let axes = self
            .axes()
            .into_iter()
            .chain(other.axes())
            .chain(crosses.filter(|it| it.length() > 1e-6));
        let along = |axis: DVec3| {
            (other.at - self.at).dot(axis).abs() - self.reach(axis) - other.reach(axis)
        };
        axes.map(DVec3::normalize).map(along).fold(f64::MIN, f64::max)
    }

    /// The gap is convex along the segment, so a search by thirds finds its least.
    fn capsule_gap(&self, other: &Self) -> f64 {
        let gap = |height: f64| other.point_gap(self.at + DVec3::Y * height) - self.radius;
        if gap(0.0) > self.half.y + 0.1 {
            return gap(0.0) - self.half.y;
        }
        let (mut low, mut high) = (-self.half.y, self.half.y);
        for _ in 0..30 {
            let third = (high - low) / 3.0;
            if gap(low + third) < gap(high - third) { high -= third } else { low += third }
        }
        gap(low)
    }
}
