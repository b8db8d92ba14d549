//! The duel's health bars, clock, rounds and announcements.

use macroquad::prelude::*;
use retick::{Player, World};
use retick_duel::{Bout, Duel, Fighter, Phase, Rules, SEATS};

use crate::paint::{self, AMBER, BAD, FAINT, INK, NIGHT, colour_of, name_of, text};
use crate::scenes::Frame;

const FIGHT_SHOWN_TICKS: u32 = 35;

#[derive(Default)]
pub struct Hud {
    /// The share of health that each bar's red tail still shows.
    tails: [f32; 2],
}

impl Hud {
    pub fn draw(&mut self, frame: &Frame<Duel>) {
        let world = frame.view.predicted();
        let (bout, rules) =
            (world.resource::<Bout>(), world.config_as::<Rules>().copied().unwrap_or_default());
        for seat in SEATS {
            self.draw_side(frame, seat, rules.rounds_to_win);
        }
        let ticks_left = match bout.phase {
            Phase::Fight(timer) => Some(timer.remaining_ticks().ceil_int() as u32),
            Phase::Ready(_) => Some(rules.round_ticks),
            Phase::Waiting | Phase::Over(_) => None,
        };
        let clock = ticks_left
            .map_or("--".to_owned(), |left| left.div_ceil(world.tick_rate().into()).to_string());
        paint::panel(Rect::new(screen_width() / 2.0 - 36.0, 14.0, 72.0, 48.0));
        text::centred(&clock, vec2(screen_width() / 2.0, 50.0), 3.0, INK);
        match bout.phase {
            Phase::Waiting if !world.players().is_empty() => {
                text::banner("WAITING FOR AN OPPONENT", FAINT)
            }
            Phase::Ready(_) => {
                text::banner(&format!("ROUND {}", u32::from(bout.rounds_played) + 1), INK)
            }
            Phase::Fight(_) if ticks_left > rules.round_ticks.checked_sub(FIGHT_SHOWN_TICKS) => {
                text::banner("FIGHT!", AMBER);
            }
            _ => announce_result(frame.view.verified(), rules),
        }
    }

    fn draw_side(&mut self, frame: &Frame<Duel>, seat: Player, rounds_to_win: u8) {
        let share = f32::from(health(frame.view.predicted(), seat))
            / f32::from(frame.game.data().full_health());
        let tail = &mut self.tails[seat.index()];
        *tail = (*tail - 0.3 * frame.elapsed_seconds).max(share);
        let (side, colour) = (if seat == SEATS[0] { -1.0 } else { 1.0 }, colour_of(Some(seat)));
        let (inner, width) = (screen_width() / 2.0 + side * 48.0, screen_width() / 2.0 - 72.0);
        let stretch = |share: f32| {
            Rect::new(inner.min(inner + side * width * share), 24.0, width * share, 26.0)
        };
        paint::bar(stretch(1.0), 0.0, NIGHT);
        paint::fill(stretch(*tail), paint::blend(BAD, NIGHT, 0.45));
        paint::fill(stretch(share), colour);
        let name =
            name_of(seat) + if frame.is_steered && frame.focus == seat { " (you)" } else { "" };
        text::centred(
            &name,
            vec2(inner + side * (width - text::width(&name, 2.0) / 2.0), 76.0),
            2.0,
            colour,
        );
        let wins = frame.view.verified().resource::<Bout>().wins[seat.index()];
        for round in 0..u16::from(rounds_to_win) {
            let at = vec2(inner + side * (10.0 + 22.0 * f32::from(round)), 66.0);
            paint::disc(at, 8.0, FAINT);
            paint::disc(at, 6.5, if round < wins { AMBER } else { NIGHT });
        }
    }
}

fn health(world: &World, seat: Player) -> u16 {
    world.find_owned::<Fighter>(seat).map_or(0, |(_, fighter)| fighter.health)
}

/// From the verified world, since a result must never be taken back.
fn announce_result(verified: &World, rules: Rules) {
    let bout = verified.resource::<Bout>();
    match bout.winner(rules.rounds_to_win) {
        Some(winner) if verified.finished_at().is_some() => {
            text::banner(&format!("{} WINS", name_of(winner)), colour_of(Some(winner)));
        }
        _ if !matches!(bout.phase, Phase::Over(_)) => {}
        _ if SEATS.iter().any(|&seat| health(verified, seat) == 0) => text::banner("K.O.", BAD),
        _ => text::banner("TIME", INK),
    }
}
