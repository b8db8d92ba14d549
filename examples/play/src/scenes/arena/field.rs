//! The arena's floor, and everything on it.

use std::f32::consts::TAU;

use macroquad::prelude::*;
use retick::Entity;
use retick_arena::{
    Arena, BALL, BALL_RADIUS, FOUNTAIN, Fighter, Gift, Missile, Pickup, Rules, Shot,
};
use retick_physics::d2::Body;

use crate::paint::{
    self, AMBER, AZURE, FAINT, FLAME, GOOD, ICE, INK, Lens, NIGHT, blend, colour_of, flat,
};
use crate::scenes::{Frame, hud};

const FLOOR: Color = Color::from_hex(0x182033);
const SEAM: Color = Color::from_hex(0x202a42);
const WALL: Color = Color::from_hex(0x46557f);
const STONE: Color = Color::from_hex(0x56648a);
const VENOM: Color = Color::from_hex(0xa6f03c);

pub fn half_width(frame: &Frame<Arena>) -> f32 {
    frame.view.predicted().config_as::<Rules>().map_or(0.0, |rules| rules.half_width().to_f32())
}

pub fn draw(lens: Lens, frame: &Frame<Arena>) {
    draw_floor(lens, half_width(frame));
    let places = |wanted| {
        let entities = frame.view.entities().filter(move |&(_, prefab)| prefab == wanted);
        entities.filter_map(|(entity, _)| frame.place(entity))
    };
    for at in places(FOUNTAIN) {
        paint::disc(lens.point(at), lens.pixels(at, 0.8), SEAM);
        lens.ring(at, 0.8, 2.0, WALL);
    }
    for at in places(BALL) {
        let (centre, radius) = (lens.point(at), lens.pixels(at, BALL_RADIUS.to_f32()));
        paint::disc(centre, radius, blend(STONE, NIGHT, 0.35));
        paint::disc(centre - radius * 0.14, radius * 0.76, STONE);
    }
    frame.view.iter::<Pickup>().for_each(|(_, pickup)| draw_pickup(lens, pickup, frame.seconds()));
    frame
        .view
        .iter::<Fighter>()
        .for_each(|(entity, fighter)| draw_fighter(lens, frame, entity, fighter));
    frame.view.iter::<Shot>().for_each(|(_, shot)| draw_shot(lens, shot));
}

fn draw_floor(lens: Lens, half_width: f32) {
    clear_background(NIGHT);
    for (half, colour) in [(half_width + 0.25, WALL), (half_width, FLOOR)] {
        lens.slab(Vec2::splat(-half), Vec2::splat(half), colour);
    }
    let seams = (half_width / 2.0) as i32;
    for along in (-seams..=seams).map(|seam| seam as f32 * 2.0) {
        lens.line(vec3(along, -half_width, 0.0), vec3(along, half_width, 0.0), 1.0, SEAM);
        lens.line(vec3(-half_width, along, 0.0), vec3(half_width, along, 0.0), 1.0, SEAM);
    }
}

fn draw_pickup(lens: Lens, pickup: Pickup, seconds: f64) {
    let (at, pulse) = (flat(pickup.at), (seconds * 4.0).sin() as f32);
    let (centre, size) = (lens.point(at), lens.pixels(at, 0.36 + 0.04 * pulse));
    let colour = if pickup.gift == Gift::Health { GOOD } else { AZURE };
    paint::disc(centre, size * 1.6, colour.with_alpha(0.2));
    match pickup.gift {
        Gift::Health => {
            for arm in [Vec2::X * size, Vec2::Y * size] {
                paint::stroke(centre - arm, centre + arm, size * 0.7, colour);
            }
        }
        Gift::Mana => draw_poly(centre.x, centre.y, 4, size * 1.1, 0.0, colour),
    }
}

fn draw_shot(lens: Lens, shot: Shot) {
    let colour = match shot.missile {
        Missile::Fireball => FLAME,
        Missile::Bolt => AMBER,
        Missile::Dart => VENOM,
    };
    let (at, way, radius) = (flat(shot.at), flat(shot.direction), shot.missile.radius().to_f32());
    let side = way.cross(Vec3::Z) * radius;
    let [left, right, tail] =
        [at + side, at - side, at - way * 1.8].map(|corner| lens.point(corner));
    draw_triangle(left, right, tail, colour.with_alpha(0.45));
    paint::glow(lens.point(at), lens.pixels(at, radius), colour);
}

fn draw_fighter(lens: Lens, frame: &Frame<Arena>, entity: Entity, fighter: Fighter) {
    let Some(at) = frame.place(entity) else { return };
    let (centre, radius) = (lens.point(at), lens.pixels(at, Fighter::RADIUS.to_f32()));
    let (owner, colour) = (frame.owner(entity), colour_of(frame.owner(entity)));
    if !fighter.down.is_done() {
        paint::disc(centre, radius, colour.with_alpha(0.25));
        for arm in [vec2(0.45, 0.45), vec2(0.45, -0.45)] {
            paint::stroke(centre - arm * radius, centre + arm * radius, 3.0, FAINT);
        }
        return;
    }
    let velocity = frame.view.get::<Body>(entity).map_or(Vec3::ZERO, |body| flat(body.velocity));
    for ago in [0.02, 0.04, 0.06] {
        paint::disc(lens.point(at - velocity * ago), radius, colour.with_alpha(0.14));
    }
    paint::disc(centre, radius, blend(colour, WHITE, 0.5));
    paint::disc(centre, radius - 2.5, colour);
    let gaze = velocity.truncate().normalize_or_zero() * vec2(0.3, -0.3);
    for eye in [vec2(-0.3, -0.05), vec2(0.3, -0.05)] {
        paint::disc(centre + (eye + gaze) * radius, radius * 0.17, NIGHT);
    }
    // A Relay fighter's bar must not drop for a blow that is only predicted.
    let world = frame.view.world_of(entity);
    let rulebook = frame.game.rulebook();
    for cue in rulebook.running_cues(world, entity).chain(rulebook.animation(world, entity)) {
        draw_cue(lens, at, rulebook.cue_name(cue).unwrap_or_default(), frame.seconds());
    }
    hud::tag(
        centre - Vec2::Y * radius,
        owner,
        frame.game.vitals(world, entity).health.to_f32() / 100.0,
    );
}

/// Draws a cue that lasts, by its name in the arena's data.
fn draw_cue(lens: Lens, at: Vec3, name: &str, seconds: f64) {
    let orbit = |count: u8, turns_per_second: f64, colour| {
        for number in 0..count {
            let turns =
                (seconds * turns_per_second).fract() as f32 + f32::from(number) / f32::from(count);
            let place = at + (Vec2::from_angle(turns * TAU) * 0.72).extend(0.0);
            paint::glow(lens.point(place), lens.pixels(at, 0.09), colour);
        }
    };
    match name {
        "shield" => {
            paint::disc(lens.point(at), lens.pixels(at, 0.85), ICE.with_alpha(0.18));
            lens.ring(at, 0.85, 2.0, ICE);
        }
        "stars" => orbit(3, 1.5, AMBER),
        "bubbles" => orbit(5, 0.4, VENOM),
        "wind_up" => lens.ring(at, 0.68, 3.0, INK.with_alpha(0.7)),
        _ => {}
    }
}
