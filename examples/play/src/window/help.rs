//! The panel that lists the keys.

use macroquad::prelude::*;

use crate::paint::text::{self, LETTER_WIDTH, LINE_HEIGHT};
use crate::paint::{self, AMBER, INK};
use crate::scenes::KeyHelp;

const PREDICTION: KeyHelp = &[
    (", .", "input delay"),
    ("9 0", "prediction area"),
    ("P", "next policy for all"),
    ("T", "let a bot play"),
];
const WATCHING: KeyHelp = &[("N", "next player")];
const OVERLAY: KeyHelp = &[
    ("1", "statistics"),
    ("2", "hit boxes"),
    ("3", "verified ghosts"),
    ("4", "policies"),
    ("5", "the area's edge"),
    ("Tab", "none, or all"),
    ("H Esc", "these keys, quit"),
];
const GAP: f32 = 8.0;

/// `playing` has the game's keys, if this node has a seat.
pub fn draw(playing: Option<KeyHelp>, venue: KeyHelp) {
    let groups = playing
        .map_or(vec![venue, WATCHING, OVERLAY], |game| vec![game, venue, PREDICTION, OVERLAY]);
    let (groups, rows): (Vec<_>, _) =
        (groups.iter().filter(|group| !group.is_empty()).collect(), groups.concat());
    let widest = |column: fn(&(&str, &str)) -> usize| {
        rows.iter().map(column).max().unwrap_or(0) as f32 * LETTER_WIDTH
    };
    let (keys_width, words_width) = (widest(|row| row.0.len() + 2), widest(|row| row.1.len()));
    let size = vec2(
        keys_width + words_width + 20.0,
        rows.len() as f32 * LINE_HEIGHT + (groups.len() + 1) as f32 * GAP,
    );
    let rect = Rect::new(screen_width() - size.x - 12.0, 92.0, size.x, size.y);
    paint::panel(rect);
    let mut at = rect.point() + vec2(10.0, 20.0);
    for group in groups {
        for (keys, words) in *group {
            text::left(keys, at, 1.0, AMBER);
            text::left(words, at + Vec2::X * keys_width, 1.0, INK);
            at.y += LINE_HEIGHT;
        }
        at.y += GAP;
    }
}
