//! Text in macroquad's own pixel font, which is sharp at whole sizes and on whole pixels.

use macroquad::prelude::*;

use super::NIGHT;

/// Of every letter at size 1, in pixels.
pub const LETTER_WIDTH: f32 = 7.0;
pub const LINE_HEIGHT: f32 = 16.0;
const FONT_SIZE: u16 = 16;

pub fn sharpen() {
    get_default_font().set_filter(FilterMode::Nearest);
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * LETTER_WIDTH * size
}

/// `text`, cut short with two dots if at size 1 it would be wider than `most_pixels`.
pub fn fit(text: &str, most_pixels: f32) -> String {
    let letters = (most_pixels / LETTER_WIDTH) as usize;
    if text.chars().count() <= letters {
        return text.to_owned();
    }
    text.chars().take(letters.saturating_sub(2)).chain("..".chars()).take(letters).collect()
}

/// `at` is the left end of the baseline.
pub fn left(text: &str, at: Vec2, size: f32, colour: Color) {
    for (at, color) in [(at + size, NIGHT.with_alpha(colour.a * 0.8)), (at, colour)] {
        let params =
            TextParams { font_size: FONT_SIZE, font_scale: size, color, ..TextParams::default() };
        draw_text_ex(text, at.x.round(), at.y.round(), params);
    }
}

pub fn centred(text: &str, at: Vec2, size: f32, colour: Color) {
    left(text, at - Vec2::X * width(text, size) / 2.0, size, colour);
}

pub fn right(text: &str, at: Vec2, size: f32, colour: Color) {
    left(text, at - Vec2::X * width(text, size), size, colour);
}

/// Large, above the middle of the screen.
pub fn banner(text: &str, colour: Color) {
    let size = (screen_width() * 0.5 / width(text, 1.0)).floor().clamp(2.0, 6.0);
    centred(text, super::screen() * vec2(0.5, 0.32), size, colour);
}

#[test]
fn fitted_text_is_never_wider_than_its_box() {
    for pixels in 0..100_u8 {
        assert!(width(&fit("round trip", pixels.into()), 1.0) <= f32::from(pixels));
    }
    assert_eq!([70.0, 69.0].map(|pixels| fit("round trip", pixels)), ["round trip", "round t.."]);
}
