//! Where on a manifold friction acts, and in which directions.

use super::solver::{Constraint, quad};
use super::traits::Traits;
use crate::format::{IMPULSE_CLAMP, SLOP};
use crate::rules1::arithmetic::IMMOVABLE;
use crate::solid::geometry::{Manifold, UNIT, V3, mul};

/// One of a contact's two bodies, as the solver sees it.
pub(super) struct Side<'a> {
    pub slot: u32,
    /// 0 if the contact cannot move it.
    pub mass: u64,
    /// `None` if it is at rest and stays so.
    pub traits: Option<&'a Traits>,
    pub velocity: V3,
    pub rim_speed: V3,
}

impl Side<'_> {
    pub const STILL: Self =
        Self { slot: 0, mass: 0, traits: None, velocity: V3::ZERO, rim_speed: V3::ZERO };

    pub fn arm(&self, length: V3) -> [i32; 3] {
        self.traits.map_or([0; 3], |traits| traits.arms(length))
    }

    fn velocity_at(&self, arm: [i32; 3]) -> V3 {
        self.velocity + self.rim_speed.cross(arm.into())
    }

    pub fn pushed_slot(&self) -> u32 {
        if self.mass == 0 { IMMOVABLE } else { self.slot }
    }
}

pub(super) fn vector([x, y, z, _]: [i32; 4]) -> V3 {
    V3::from([x, y, z])
}

/// Friction acts at the middle of the points that are closest, and against twisting by their
/// spread.
pub(super) fn place_friction(constraint: &mut Constraint, manifold: &Manifold, sides: &[Side; 2]) {
    if let [_] = manifold.points() {
        constraint.centre = constraint.points[0];
        return;
    }
    let limit = manifold.gap() + i64::from(SLOP);
    let close = || manifold.points().iter().filter(move |point| point.gap <= limit);
    let share = [0, UNIT, UNIT / 2, UNIT / 3, UNIT / 4][close().count()];
    let centre = close()
        .fold([V3::ZERO; 2], |sum, point| [sum[0] + point.arms[0], sum[1] + point.arms[1]])
        .map(|sum| sum.times(share));
    let spread = mul(close().map(|point| (point.arms[0] - centre[0]).length()).sum(), share);
    for (at, side) in sides.iter().enumerate() {
        constraint.centre[at] = quad(side.arm(centre[at]), 0);
        constraint.twist[at] = side.traits.map_or(0, |traits| traits.arm(spread));
    }
}

/// Lays the first tangent where friction is about to pull, so that the two limits make Coulomb's
/// circle and not a square. Returns the closing speed.
pub(super) fn aim_friction(
    constraint: &mut Constraint,
    normal: V3,
    sides: &[Side; 2],
    held: [i32; 3],
    friction: i32,
) -> i32 {
    let [on_a, on_b] = constraint.centre.map(|arm| vector(arm).words());
    let closing = sides[0].velocity_at(on_a) - sides[1].velocity_at(on_b);
    let held = V3::from(held).clamped(V3::from([IMPULSE_CLAMP / 2; 3]));
    let mut tangent = V3::ZERO;
    if friction > 0 {
        let across = normal.cross(held + closing.shrunk(2)).map(|part| part << 8);
        // Rounding may have tilted a short one out of the plane.
        let across = if across.taxicab() < 1 << 24 {
            across - normal.times(normal.dot(across))
        } else {
            across
        };
        tangent = across
            .split()
            .filter(|split| split.1 > 1 << 10)
            .map_or_else(|| normal.perpendicular(), |split| split.0.cross(normal));
    }
    constraint.tangent = quad(tangent.words(), friction);
    constraint.centre[0][3] = held.dot(tangent) as i32;
    constraint.centre[1][3] = held.dot(normal.cross(tangent)) as i32;
    closing.dot(normal) as i32
}
