//! The wobble of a lopsided body that spins, by Euler's equations.

use retick::math::{Fx, Quat, Vec3};

use super::local::Turn;
use crate::format::Units;
use crate::vector::V3;

/// What a tick adds to the `angle` by which a body turns, and the spin that it leaves. `frame` is
/// how its principal axes lie.
///
/// The equations are taken as a symmetric series of shears, which neither gains nor loses energy
/// over time. Past a radian a tick that is unstable, and a spin keeps its axis.
pub(super) fn of(
    frame: Quat,
    agility: [i32; 3],
    angle: V3,
    spin: Vec3,
    units: &Units,
) -> Option<(V3, Vec3)> {
    if spin == Vec3::ZERO || !spin.is_within(Vec3::ZERO, Fx::from_int(units.tick_rate)) {
        return None;
    }
    let start = frame.normalize().inverse() * spin;
    let couplings = [0, 1, 2].map(|axis| {
        let ratio = |other: usize| Fx::from_ratio(agility[axis].into(), agility[other % 3].into());
        ratio(axis + 1) - ratio(axis + 2)
    });
    let mut own = start;
    for (axis, parts) in [(0, 2), (1, 2), (2, 1), (1, 2), (0, 2)] {
        let gain =
            couplings[axis] * own[(axis + 1) % 3] * own[(axis + 2) % 3] / (parts * units.tick_rate);
        own[axis] += gain;
    }
    let half = (own - start) / 2;
    let before = frame * half;
    let after = Turn::new(frame).then(angle.to_direction() + before / units.tick_rate) * half;
    Some((V3::from_direction(before / units.tick_rate), spin + before + after))
}
