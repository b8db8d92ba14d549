//! The parts of a heads-up display that several games share.

use std::cmp::Reverse;

use macroquad::prelude::*;
use retick::Player;

use crate::paint::{self, AMBER, FAINT, INK, NIGHT, colour_of, name_of, text};

const SCORES_SHOWN: usize = 8;
const SCORE_WIDTH: f32 = 88.0;
const SLOT_WIDTH: f32 = 72.0;
const GAUGE_WIDTH: f32 = 230.0;

/// A move, with what is left of its cooldown.
pub struct Slot {
    pub key: &'static str,
    pub name: &'static str,
    pub wait_seconds: f32,
}

/// The leaders along the top, and `focus` among them however they are doing.
pub fn scores(scores: impl Iterator<Item = (Player, u16)>, focus: Player) {
    let mut scores: Vec<_> = scores.collect();
    let rank = |&(player, score): &(Player, u16)| (Reverse(score), player);
    scores.sort_by_key(|entry| (entry.0 != focus, rank(entry)));
    scores.truncate(SCORES_SHOWN);
    scores.sort_by_key(rank);
    let mut x = (screen_width() - SCORE_WIDTH * scores.len() as f32) / 2.0;
    for (player, score) in scores {
        let (rect, colour) =
            (Rect::new(x + 3.0, 12.0, SCORE_WIDTH - 6.0, 32.0), colour_of(Some(player)));
        paint::panel(rect);
        if player == focus {
            paint::fill(Rect::new(rect.x, rect.bottom() - 3.0, rect.w, 3.0), colour);
        }
        text::left(&name_of(player), vec2(rect.x + 8.0, 32.0), 1.0, colour);
        text::right(&score.to_string(), vec2(rect.right() - 8.0, 35.0), 2.0, INK);
        x += SCORE_WIDTH;
    }
}

/// Bars from 0 to 100, side by side above the slots.
pub fn gauges(gauges: &[(&str, f32, Color)]) {
    let mut x = (screen_width() - (GAUGE_WIDTH + 12.0) * gauges.len() as f32) / 2.0 + 6.0;
    for &(name, value, colour) in gauges {
        let rect = Rect::new(x, screen_height() - 92.0, GAUGE_WIDTH, 18.0);
        paint::bar(rect, value / 100.0, paint::blend(colour, NIGHT, 0.3));
        text::left(name, vec2(rect.x + 6.0, rect.y + 13.0), 1.0, INK);
        text::right(&format!("{value:.0}"), vec2(rect.right() - 6.0, rect.y + 13.0), 1.0, INK);
        x += GAUGE_WIDTH + 12.0;
    }
}

pub fn slots(slots: &[Slot]) {
    let mut x = (screen_width() - SLOT_WIDTH * slots.len() as f32) / 2.0;
    for &Slot { key, name, wait_seconds } in slots {
        let rect = Rect::new(x + 3.0, screen_height() - 66.0, SLOT_WIDTH - 6.0, 42.0);
        let line = |y| vec2(rect.center().x, rect.y + y);
        paint::panel(rect);
        if wait_seconds > 0.0 {
            text::centred(&format!("{wait_seconds:.1} s"), line(17.0), 1.0, FAINT);
            paint::fill(
                Rect::new(rect.x, rect.bottom() - 3.0, rect.w * (wait_seconds / 2.0).min(1.0), 3.0),
                AMBER,
            );
        } else {
            text::centred(key, line(17.0), 1.0, AMBER);
        }
        text::centred(name, line(33.0), 1.0, if wait_seconds > 0.0 { FAINT } else { INK });
        x += SLOT_WIDTH;
    }
}

/// A name and a small health bar, centred above `at`.
pub fn tag(at: Vec2, player: Option<Player>, health_share: f32) {
    named_tag(at, player, &player.map(name_of).unwrap_or_default(), health_share);
}

pub fn named_tag(at: Vec2, player: Option<Player>, name: &str, health_share: f32) {
    let colour = colour_of(player);
    paint::bar(Rect::new(at.x - 18.0, at.y - 10.0, 36.0, 4.0), health_share, colour);
    text::centred(name, at - Vec2::Y * 15.0, 1.0, colour);
}

/// The log's line for a knock-out.
pub fn knock_out(victim: Option<Player>, by: Option<Player>) -> Option<String> {
    let victim = name_of(victim?);
    Some(by.map_or(format!("{victim} went down"), |by| {
        format!("{} knocked out {victim}", name_of(by))
    }))
}
