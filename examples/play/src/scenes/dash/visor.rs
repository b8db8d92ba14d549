//! What a runner sees in front of the world: the rifle, the sights, a radar, name tags and their
//! own state.

use macroquad::prelude::*;
use retick::{Entity, Timer};
use retick_dash::{Dash, Event, Runner};
use retick_netcode::Notice;

use super::gaze::Gaze;
use crate::paint::{self, AMBER, BAD, FAINT, GOOD, INK, NIGHT, blend, colour_of, solid, text};
use crate::scenes::Frame;
use crate::scenes::hud::{self, Slot};

/// The tip of the rifle, from the eye.
pub const MUZZLE: Vec3 = vec3(0.24, -0.2, -1.0);
const FLASH_SECONDS: f32 = 0.25;
const RADAR_PIXELS: f32 = 56.0;
const RADAR_METRES: f32 = 60.0;

/// Each is 1 when it happens, and fades to 0.
#[derive(Default)]
pub struct Visor {
    recoil: f32,
    struck: f32,
    hurt: f32,
}

impl Visor {
    pub fn hear(&mut self, frame: &Frame<Dash>, notice: &Notice<Event>, event: Event) {
        let is_mine = notice.source.and_then(|source| frame.owner(source)) == Some(frame.focus);
        match event {
            Event::Shot(..) if is_mine => self.recoil = 1.0,
            Event::Hit(_) if notice.subject == frame.avatar() => self.hurt = 1.0,
            Event::Hit(_) if is_mine => self.struck = 1.0,
            _ => {}
        }
    }

    pub fn draw(&mut self, frame: &Frame<Dash>, gaze: &Gaze) {
        let (world, verified) = (frame.view.predicted(), frame.view.verified());
        draw_others(frame, gaze);
        if let Some((me, runner)) = world.find_owned::<Runner>(frame.focus) {
            if verified.get::<Runner>(me).is_none_or(Runner::is_up) {
                self.draw_rifle(gaze, colour_of(Some(frame.focus)));
                self.draw_sights();
            } else {
                paint::gradient(
                    [0.0, screen_height()],
                    [NIGHT.with_alpha(0.3), BAD.with_alpha(0.3)],
                );
                text::banner("KNOCKED OUT", BAD);
            }
            let slot = |key, name, timer: Timer| Slot {
                key,
                name,
                wait_seconds: timer.remaining_ticks().to_f32() / f32::from(world.tick_rate()),
            };
            hud::gauges(&[("health", runner.health.into(), GOOD)]);
            hud::slots(&[
                slot("J", "rifle", runner.rifle),
                slot("K", "grenade", runner.grenade),
                slot("Shift", "dash", runner.dash),
            ]);
        }
        let score =
            |(entity, runner): (Entity, &Runner)| Some((verified.owner_of(entity)?, runner.score));
        hud::scores(verified.iter().filter_map(score), frame.focus);
        if self.hurt > 0.0 {
            let colours = [BAD.with_alpha(0.0), BAD.with_alpha(0.5 * self.hurt)];
            paint::gradient([screen_height() * 0.6, screen_height()], colours);
        }
        for flash in [&mut self.recoil, &mut self.struck, &mut self.hurt] {
            *flash = (*flash - frame.elapsed_seconds / FLASH_SECONDS).max(0.0);
        }
    }

    fn draw_rifle(&self, gaze: &Gaze, colour: Color) {
        let kick = vec3(0.0, 0.02, 0.09) * self.recoil;
        let point =
            |offset: Vec3| gaze.lens().point(gaze.eye() + gaze.facing() * (MUZZLE + kick + offset));
        let strip = |one: Vec2, other: Vec2, colour| {
            let [[a, b], [c, d]] =
                [0.0, 0.75].map(|back| [one, other].map(|edge| point(edge.extend(back))));
            draw_triangle(a, b, c, colour);
            draw_triangle(b, c, d, colour);
        };
        if self.recoil > 0.6 {
            paint::glow(point(Vec3::ZERO), 26.0 * self.recoil, AMBER);
        }
        strip(vec2(-0.025, 0.0), vec2(-0.025, -0.06), blend(NIGHT, FAINT, 0.15));
        strip(vec2(-0.025, 0.0), vec2(0.025, 0.0), blend(NIGHT, FAINT, 0.4));
        strip(vec2(-0.004, 0.0), vec2(0.004, 0.0), colour);
    }

    fn draw_sights(&self) {
        let middle = paint::screen() / 2.0;
        for way in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            let (gap, slant) = (5.0 + 6.0 * self.recoil, way + way.perp());
            paint::stroke(middle + way * gap, middle + way * (gap + 7.0), 2.0, INK);
            paint::stroke(
                middle + slant * 9.0,
                middle + slant * 16.0,
                3.0,
                BAD.with_alpha(self.struck),
            );
        }
    }
}

/// Each other runner's tag, and their dot on the radar.
fn draw_others(frame: &Frame<Dash>, gaze: &Gaze) {
    let (radar, lens) = (paint::screen() - RADAR_PIXELS - vec2(16.0, 28.0), gaze.lens());
    paint::disc(radar, RADAR_PIXELS + 5.0, NIGHT.with_alpha(0.82));
    let [left, right] = [-0.7, 0.7].map(|side| radar + vec2(side, -0.7) * RADAR_PIXELS);
    draw_triangle(radar, left, right, FAINT.with_alpha(0.2));
    for (entity, runner) in frame.view.iter::<Runner>().filter(|(_, runner)| runner.is_up()) {
        let (at, owner) = (solid(runner.character.position), frame.owner(entity));
        let offset = (Quat::from_rotation_y(-gaze.yaw()) * (at - gaze.eye())).xz() / RADAR_METRES;
        paint::disc(radar + offset.clamp_length_max(1.0) * RADAR_PIXELS, 3.5, colour_of(owner));
        if let Some((head, _)) = lens.project(at + Vec3::Y).filter(|_| owner != Some(frame.focus)) {
            hud::tag(head, owner, f32::from(runner.health) / f32::from(Runner::FULL_HEALTH));
        }
    }
}
