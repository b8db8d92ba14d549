//! The shapes with which entities collide, drawn as wire.

use macroquad::prelude::*;
use retick_physics::fighting;

use super::{Lens, flat};

/// What a shape is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It pushes and is pushed.
    Body,
    /// It can be struck.
    Hurt,
    /// It strikes.
    Attack,
}

#[derive(Clone, Copy)]
pub enum Outline {
    /// A rectangle if it has no depth.
    Box {
        centre: Vec3,
        rotation: Quat,
        half: Vec3,
    },
    Circle {
        centre: Vec3,
        radius: f32,
    },
    /// Upright.
    Capsule {
        centre: Vec3,
        half_segment: f32,
        radius: f32,
    },
}

impl From<fighting::Rect> for Outline {
    fn from(rect: fighting::Rect) -> Self {
        Self::Box {
            centre: flat(rect.centre()),
            rotation: Quat::IDENTITY,
            half: flat(rect.max() - rect.centre()),
        }
    }
}

impl Outline {
    pub fn draw(self, lens: Lens, shift: Vec3, colour: Color) {
        const WIDTH: f32 = 1.5;
        match self {
            Self::Box { centre, rotation, half } => {
                let corners = if half.z == 0.0 { 4 } else { 8 };
                let corner = |bits: u8| {
                    let signs = [1, 2, 4].map(|axis| if bits & axis == 0 { -1.0 } else { 1.0 });
                    centre + shift + rotation * (half * Vec3::from(signs))
                };
                for from in 0..corners {
                    for to in [1, 2, 4]
                        .map(|axis| from | axis)
                        .into_iter()
                        .filter(|&to| from < to && to < corners)
                    {
                        lens.line(corner(from), corner(to), WIDTH, colour);
                    }
                }
            }
            Self::Circle { centre, radius } => lens.ring(centre + shift, radius, WIDTH, colour),
            Self::Capsule { centre, half_segment, radius } => {
                let ends =
                    [1.0, -1.0].map(|way| (centre + shift + Vec3::Y * way * half_segment, way));
                ends.iter().for_each(|&(end, _)| lens.ring(end, radius, WIDTH, colour));
                for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| side * radius) {
                    lens.line(ends[0].0 + side, ends[1].0 + side, WIDTH, colour);
                    for (end, way) in ends {
                        lens.line(end + side, end + Vec3::Y * way * radius, WIDTH, colour);
                    }
                }
            }
        }
    }
}
