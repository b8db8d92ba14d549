//! From a game's space to the screen, so that effects and the overlay are written once for 2D and
//! 3D.

use std::f32::consts::TAU;

use macroquad::prelude::*;

use super::{fill, screen, stroke};

/// What is nearer to the eye than this, in metres, is not drawn.
const NEAR: f32 = 0.2;
const RING_SIDES: u16 = 64;

#[derive(Clone, Copy)]
pub enum Lens {
    /// The plane z = 0 with y up, and `centre` in the middle of the screen.
    Flat { centre: Vec2, pixels_per_unit: f32 },
    /// An eye that looks along its own negative z.
    Deep { eye: Vec3, facing: Quat, focal_pixels: f32 },
}

impl Lens {
    /// Where `at` is on the screen and how many pixels a unit takes there, unless it is behind the
    /// eye.
    pub fn project(self, at: Vec3) -> Option<(Vec2, f32)> {
        let (offset, scale) = match self {
            Self::Flat { centre, pixels_per_unit } => (at.truncate() - centre, pixels_per_unit),
            Self::Deep { eye, facing, focal_pixels } => {
                let local = facing.inverse() * (at - eye);
                (-local.z > NEAR / 2.0).then(|| (local.truncate(), focal_pixels / -local.z))?
            }
        };
        Some((screen() / 2.0 + offset * vec2(scale, -scale), scale))
    }

    /// For a flat lens, which has every point in front of it.
    pub fn point(self, at: Vec3) -> Vec2 {
        self.project(at).unwrap_or_default().0
    }

    /// The pixels that `length` takes at `at`.
    pub fn pixels(self, at: Vec3, length: f32) -> f32 {
        self.project(at).map_or(0.0, |(_, scale)| scale * length)
    }

    /// How far in front of the eye `at` is.
    pub fn depth(self, at: Vec3) -> f32 {
        match self {
            Self::Flat { .. } => 1.0,
            Self::Deep { eye, facing, .. } => (at - eye).dot(facing * Vec3::NEG_Z),
        }
    }

    pub fn line(self, from: Vec3, to: Vec3, width: f32, colour: Color) {
        let in_front = |end: Vec3, other: Vec3| match (self.depth(end), self.depth(other)) {
            (near, _) if near >= NEAR => self.project(end),
            (near, far) if far > NEAR => {
                self.project(end.lerp(other, (NEAR - near) / (far - near)))
            }
            _ => None,
        };
        if let Some(((from, _), (to, _))) = in_front(from, to).zip(in_front(to, from)) {
            stroke(from, to, width, colour);
        }
    }

    /// A circle that lies on the ground: in the picture for a flat lens, and level for a deep one.
    pub fn ring(self, centre: Vec3, radius: f32, width: f32, colour: Color) {
        let across = if matches!(self, Self::Flat { .. }) { Vec3::Y } else { Vec3::Z };
        let is_small = (0.1..30.0).contains(&self.pixels(centre, radius));
        let sides = if is_small { RING_SIDES / 4 } else { RING_SIDES };
        let corner = |number: u16| {
            let (sin, cos) = (TAU * f32::from(number) / f32::from(sides)).sin_cos();
            centre + (Vec3::X * cos + across * sin) * radius
        };
        (0..sides).for_each(|side| self.line(corner(side), corner(side + 1), width, colour));
    }

    /// Fills the upright rectangle between two corners, for a flat lens.
    pub fn slab(self, one: Vec2, other: Vec2, colour: Color) {
        let [one, other] = [one, other].map(|corner| self.point(corner.extend(0.0)));
        let (corner, size) = (one.min(other), (one - other).abs());
        fill(Rect::new(corner.x, corner.y, size.x, size.y), colour);
    }
}
