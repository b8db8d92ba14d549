//! Sparks, blasts and beams: each starts as its event is heard of, and is crossed out if that is
//! cancelled.

use std::f32::consts::TAU;

use macroquad::prelude::*;
use retick::mix;
use retick_netcode::NoticeId;

use super::{BAD, Lens, blend, disc, stroke, text};

const LIFE_SECONDS: f32 = 0.45;
const CROSS_SECONDS: f32 = 0.9;
/// A cancellation comes a round trip after the prediction, when its effect may long have faded.
const KEPT_SECONDS: f64 = 3.0;
const SPARKS: u64 = 14;

/// Lengths are in the game's units.
#[derive(Clone, Copy)]
pub enum Look {
    Sparks {
        reach: f32,
    },
    Blast {
        radius: f32,
    },
    Ripple {
        radius: f32,
    },
    /// It ends at the effect's place.
    Beam {
        from: Vec3,
    },
    Word(&'static str),
}

#[derive(Clone, Copy)]
pub struct Effect {
    pub look: Look,
    pub at: Vec3,
    pub colour: Color,
}

struct Running {
    id: NoticeId,
    effect: Effect,
    /// When it began or was cancelled, in the match's seconds, so that a paused replay holds it
    /// still.
    since: f64,
    is_cancelled: bool,
}

#[derive(Default)]
pub struct Effects(Vec<Running>);

impl Effects {
    pub fn start(&mut self, id: NoticeId, effect: Effect, now: f64) {
        self.0.push(Running { id, effect, since: now, is_cancelled: false });
    }

    pub fn cancel(&mut self, id: NoticeId, now: f64) {
        if let Some(running) = self.0.iter_mut().find(|running| running.id == id) {
            (running.since, running.is_cancelled) = (now, true);
        }
    }

    pub fn draw(&mut self, lens: Lens, now: f64) {
        self.0.retain(|running| (0.0..KEPT_SECONDS).contains(&(now - running.since)));
        for Running { id, effect, since, is_cancelled } in &self.0 {
            let progress =
                (now - since) as f32 / if *is_cancelled { CROSS_SECONDS } else { LIFE_SECONDS };
            match is_cancelled {
                _ if progress >= 1.0 => {}
                true => cross_out(lens, effect.at, progress),
                false => effect.draw(lens, id.0, progress),
            }
        }
    }
}

impl Effect {
    fn draw(self, lens: Lens, seed: u64, progress: f32) {
        // Even its first frame has a shape.
        let progress = progress.max(0.1);
        let (grown, left) = (1.0 - (1.0 - progress).powi(3), 1.0 - progress);
        let (colour, bright) =
            (self.colour.with_alpha(left), blend(self.colour, WHITE, 0.7).with_alpha(left));
        match (self.look, lens.project(self.at)) {
            (Look::Beam { from }, _) => {
                lens.line(from, self.at, 7.0 * left, colour.with_alpha(left * 0.5));
                lens.line(from, self.at, 2.0, bright.with_alpha(left * left));
            }
            (Look::Ripple { radius }, _) => lens.ring(self.at, radius * grown, 3.0, colour),
            (Look::Blast { radius }, seen) => {
                if let Some((at, scale)) = seen {
                    disc(at, radius * scale * grown, colour.with_alpha(left * 0.3));
                    disc(at, radius * scale * 0.4 * left, bright.with_alpha(left * 0.7));
                }
                lens.ring(self.at, radius * grown, 3.0, colour);
            }
            (Look::Sparks { reach }, Some((at, scale))) => {
                for roll in (0..SPARKS).map(|number| mix(seed, number)) {
                    let [angle, length] =
                        [roll, roll >> 8].map(|bits| f32::from(bits as u8) / 255.0);
                    let ray = Vec2::from_angle(angle * TAU) * (0.4 + 0.6 * length) * reach * scale;
                    stroke(at + ray * progress.max(grown * 0.6), at + ray * grown, 3.0, colour);
                }
                disc(at, reach * scale * 0.3 * left * left, bright);
            }
            (Look::Word(word), Some((at, _))) => {
                text::centred(
                    word,
                    at - Vec2::Y * (24.0 + 26.0 * grown),
                    2.0,
                    colour.with_alpha(left.sqrt()),
                );
            }
            (_, None) => {}
        }
    }
}

fn cross_out(lens: Lens, at: Vec3, progress: f32) {
    let Some((at, _)) = lens.project(at) else { return };
    let colour = BAD.with_alpha(1.0 - progress * progress);
    for arm in [vec2(7.0, 7.0), vec2(7.0, -7.0)] {
        stroke(at - arm, at + arm, 3.0, colour);
    }
    text::centred("cancelled", at + Vec2::Y * 22.0, 1.0, colour);
}
