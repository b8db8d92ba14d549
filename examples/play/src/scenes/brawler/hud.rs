//! The brawler's lives and cooldowns.

use macroquad::prelude::*;
use retick_brawler::{Bout, Brawler, Rules};

use super::SKILLS;
use crate::paint::{GOOD, ICE};
use crate::scenes::Frame;
use crate::scenes::hud::{self, Slot};

pub fn draw(frame: &Frame<Brawler>) {
    // Lives come from the verified world, since they must never be taken back.
    let (world, verified) = (frame.view.predicted(), frame.view.verified());
    let (bout, is_endless) = (
        verified.resource::<Bout>(),
        verified.config_as::<Rules>().is_some_and(|it| it.lives == 0),
    );
    let counts = bout
        .scores()
        .map(|(player, it)| (player, if is_endless { it.ring_outs } else { it.lives.into() }));
    hud::scores(counts, frame.focus);
    if let Some(me) = frame.avatar() {
        let vitals = frame.game.vitals(world, me);
        hud::gauges(&[
            ("health", vitals.health.to_f32(), GOOD),
            ("guard", vitals.guard.to_f32(), ICE),
        ]);
        hud::slots(&SKILLS.map(|(skill, _, key, name)| {
            let ticks = frame.game.cooldown_ticks(world, me, skill);
            Slot { key, name, wait_seconds: ticks as f32 / f32::from(world.tick_rate()) }
        }));
    }
}
