//! The duel's backdrop: a rooftop at dusk.

use macroquad::prelude::*;
use retick::mix;

use crate::paint::{self, AMBER, Lens, NIGHT};

const SKY: [Color; 2] = [Color::from_hex(0x141233), Color::from_hex(0x8a3f5e)];
const ROOF: [Color; 2] = [Color::from_hex(0x343850), Color::from_hex(0x161826)];
const EDGE: Color = Color::from_hex(0x5b6187);
/// The far edge of the roof, a little above the line on which the fighters stand.
const HORIZON: f32 = 28.0;

pub fn draw(lens: Lens, half_width: f32) {
    let horizon = lens.point(Vec3::Y * HORIZON).y;
    paint::gradient([0.0, horizon], SKY);
    let sun = vec3(130.0, 235.0, 0.0);
    paint::disc(lens.point(sun), lens.pixels(sun, 84.0), Color::from_hex(0xe0866b));
    skyline(lens, 1, 210.0, Color::from_hex(0x3d2850));
    skyline(lens, 2, 130.0, Color::from_hex(0x221b3a));
    paint::gradient([horizon, screen_height()], ROOF);
    for x in (-12..=12).map(|seam| seam as f32 * 75.0) {
        lens.line(
            vec3(x * 0.85, HORIZON, 0.0),
            vec3(x * 2.4, -260.0, 0.0),
            1.0,
            EDGE.with_alpha(0.35),
        );
    }
    paint::fill(Rect::new(0.0, horizon, screen_width(), 2.0), EDGE);
    for side in [-1.0, 1.0] {
        lens.slab(vec2(side * half_width, -10.0), vec2(side * (half_width + 40.0), 215.0), NIGHT);
        lens.slab(vec2(side * half_width, -10.0), vec2(side * (half_width + 3.0), 215.0), EDGE);
    }
}

fn skyline(lens: Lens, seed: u64, tallest: f32, colour: Color) {
    const WIDTH: f32 = 58.0;
    for number in 0..28 {
        let roll = mix(seed, number);
        let left = (number as f32 - 14.0) * WIDTH + seed as f32 * 21.0;
        let top = HORIZON + tallest * (0.35 + 0.65 * f32::from(roll as u8) / 255.0);
        lens.slab(vec2(left, HORIZON), vec2(left + WIDTH - 5.0, top), colour);
        for window in (0..12).filter(|window| (roll >> (8 + 2 * window)).is_multiple_of(4)) {
            let corner = vec2(
                left + 9.0 + (window % 3) as f32 * 14.0,
                top - 14.0 - (window / 3) as f32 * 17.0,
            );
            lens.slab(corner, corner + vec2(5.0, 7.0), AMBER.with_alpha(0.14 * seed as f32));
        }
    }
}
