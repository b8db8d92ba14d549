//! Shapes as lines.

use std::f32::consts::TAU;

use bevy_math::Vec3;

use super::{Overlay, Purpose};

const RING_SIDES: u8 = 24;

impl Overlay {
    /// Adds the outline through these corners, and back to the first.
    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Vec3>, purpose: Purpose) {
        let mut corners = corners.into_iter();
        let Some(first) = corners.next() else { return };
        corners.chain([first]).fold(first, |from, to| {
            self.line(from, to, purpose);
            to
        });
    }

    /// Adds a circle, given two of its radii at right angles.
    pub fn ring(&mut self, centre: Vec3, [across, up]: [Vec3; 2], purpose: Purpose) {
        let turns =
            (0..RING_SIDES).map(|side| (TAU * f32::from(side) / f32::from(RING_SIDES)).sin_cos());
        self.polygon(turns.map(|(sin, cos)| centre + across * cos + up * sin), purpose);
    }
}
