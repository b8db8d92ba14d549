//! The latest news of the match, in lines that fade.

use std::collections::VecDeque;

use macroquad::prelude::*;
use retick::Verdict;
use retick_netcode::Event;

use crate::paint::text::{self, LINE_HEIGHT};
use crate::paint::{AMBER, BAD, FAINT, GOOD, name_of};

const MAX_LINES: usize = 6;
const SHOWN_SECONDS: f32 = 5.0;

/// Each line with its colour and the seconds that it has left, newest first.
#[derive(Default)]
pub struct Log(VecDeque<(String, Color, f32)>);

impl Log {
    pub fn add(&mut self, line: String, colour: Color) {
        self.0.retain(|(old, ..)| *old != line);
        self.0.push_front((line, colour, SHOWN_SECONDS));
        self.0.truncate(MAX_LINES);
    }

    /// Adds a line for what happened to the session, whichever the game.
    pub fn hear<E>(&mut self, event: &Event<E>) {
        let (line, colour) = match event {
            Event::Joined { player, .. } => (format!("{} joined", name_of(*player)), FAINT),
            Event::Left { player, .. } => (format!("{} left", name_of(*player)), FAINT),
            Event::Restarted { .. } => ("a new match begins".to_owned(), FAINT),
            Event::HostChanged { host } => (format!("{} is the host now", name_of(*host)), AMBER),
            Event::Interrupted { node } => (format!("{node} is silent"), AMBER),
            Event::Resumed { node } => (format!("{node} is back"), GOOD),
            Event::Refused { refusal } => (format!("refused: {refusal}"), BAD),
            Event::Repaired { tick } => (format!("repaired at tick {}", tick.0), AMBER),
            Event::Verdict { verdict: Verdict::Expired, .. } => {
                ("a command expired".to_owned(), AMBER)
            }
            _ => return,
        };
        self.add(line, colour);
    }

    pub fn draw(&mut self, elapsed_seconds: f32) {
        let mut at = vec2(14.0, screen_height() - 32.0);
        for (line, colour, seconds_left) in &mut self.0 {
            text::left(line, at, 1.0, colour.with_alpha(seconds_left.min(1.0)));
            *seconds_left -= elapsed_seconds;
            at.y -= LINE_HEIGHT;
        }
        self.0.retain(|&(.., seconds_left)| seconds_left > 0.0);
    }
}
