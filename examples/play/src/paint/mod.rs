//! What every scene draws with: colours, text, bars, a lens and effects.

mod effects;
mod lens;
mod outline;
pub mod text;

use macroquad::prelude::*;
use retick::Player;

pub use effects::{Effect, Effects, Look};
pub use lens::Lens;
pub use outline::{Outline, Purpose};

pub const INK: Color = Color::from_hex(0xe8ecf4);
pub const FAINT: Color = Color::from_hex(0x8f9bb3);
pub const NIGHT: Color = Color::from_hex(0x0b0e17);
pub const GOOD: Color = Color::from_hex(0x5fe08b);
pub const BAD: Color = Color::from_hex(0xff5566);
pub const AMBER: Color = Color::from_hex(0xffc247);
pub const FLAME: Color = Color::from_hex(0xff8a3c);
pub const AZURE: Color = Color::from_hex(0x54a8ff);
pub const ICE: Color = Color::from_hex(0x8ff0ff);
pub const LILAC: Color = Color::from_hex(0xc792ff);

const SEAT_COLOURS: [u32; 8] =
    [0x38d4f5, 0xff6b7f, 0xffd04d, 0x8be86b, 0xc792ff, 0xff9d4d, 0xf78fdc, 0x7c9cff];

pub fn colour_of(player: Option<Player>) -> Color {
    player
        .map_or(FAINT, |player| Color::from_hex(SEAT_COLOURS[player.index() % SEAT_COLOURS.len()]))
}

/// Seats are counted from 0, as on the command line.
pub fn name_of(player: Player) -> String {
    format!("P{}", player.0)
}

pub fn blend(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}

/// macroquad has a glam of its own, so Retick's vectors cross over by their parts.
pub fn solid(vector: retick::math::Vec3) -> Vec3 {
    vector.to_glam().to_array().into()
}

/// A point of a 2D game, at z = 0.
pub fn flat(vector: retick::math::Vec2) -> Vec3 {
    Vec2::from(vector.to_glam().to_array()).extend(0.0)
}

pub fn turn(rotation: retick::math::Quat) -> Quat {
    Quat::from_array(rotation.to_glam().to_array())
}

pub fn screen() -> Vec2 {
    vec2(screen_width(), screen_height())
}

pub fn fill(rect: Rect, colour: Color) {
    draw_rectangle(rect.x, rect.y, rect.w, rect.h, colour);
}

pub fn panel(rect: Rect) {
    fill(rect, NIGHT.with_alpha(0.9));
    draw_rectangle_lines(rect.x, rect.y, rect.w, rect.h, 2.0, FAINT.with_alpha(0.3));
}

/// Filled from the left by `share`.
pub fn bar(rect: Rect, share: f32, colour: Color) {
    fill(Rect::new(rect.x - 1.0, rect.y - 1.0, rect.w + 2.0, rect.h + 2.0), NIGHT.with_alpha(0.85));
    fill(rect, FAINT.with_alpha(0.15));
    fill(Rect { w: rect.w * share.clamp(0.0, 1.0), ..rect }, colour);
}

pub fn stroke(from: Vec2, to: Vec2, width: f32, colour: Color) {
    draw_line(from.x, from.y, to.x, to.y, width, colour);
}

pub fn disc(at: Vec2, radius: f32, colour: Color) {
    draw_poly(at.x, at.y, (10.0 + radius).min(48.0) as u8, radius, 0.0, colour);
}

/// A disc with a halo and a bright core.
pub fn glow(at: Vec2, radius: f32, colour: Color) {
    disc(at, radius * 1.7, colour.with_alpha(0.2));
    disc(at, radius, colour);
    disc(at, radius * 0.55, blend(colour, WHITE, 0.75));
}

/// Shades the screen between two heights.
pub fn gradient([top, bottom]: [f32; 2], [upper, lower]: [Color; 2]) {
    let corner = |x, y, colour| Vertex::new(x, y, 0.0, 0.0, 0.0, colour);
    let sides = [0.0, screen_width()].map(|x| [corner(x, top, upper), corner(x, bottom, lower)]);
    draw_mesh(&Mesh { vertices: sides.concat(), indices: vec![0, 1, 2, 1, 2, 3], texture: None });
}
