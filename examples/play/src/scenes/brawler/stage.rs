//! The brawler's sky, ground and fighters.

use macroquad::prelude::*;
use retick::{Entity, mix};
use retick_brawler::{
    Action, Brawler, Fighter, ISLAND, ISLAND_HALF_SIZE, LEDGE, LIFT, PLATFORM_HALF_SIZE, SHUTTLE,
};
use retick_physics::fighting::{AttackKind, Facing};

use super::{in_view, label};
use crate::paint::{self, AMBER, FAINT, ICE, INK, Lens, NIGHT, blend, colour_of, flat};
use crate::scenes::{Frame, hud};

const SKY: [Color; 2] = [Color::from_hex(0x0d1530), Color::from_hex(0x27506b)];
const ROCK: Color = Color::from_hex(0x2b2f45);
const TURF: Color = Color::from_hex(0x4f9d78);
const STARS: u64 = 70;

pub fn draw(lens: Lens, frame: &Frame<Brawler>) {
    paint::gradient([0.0, screen_height()], SKY);
    for roll in (0..STARS).map(|number| mix(5, number)) {
        let [x, y, light] = [0, 8, 16].map(|shift| f32::from((roll >> shift) as u8) / 255.0);
        paint::disc(paint::screen() * vec2(x, y * 0.7), 1.2, INK.with_alpha(light * 0.5));
    }
    // The lift sinks into the island, so that comes after it.
    for (kind, colour) in [(LEDGE, FAINT), (SHUTTLE, AMBER), (LIFT, AMBER), (ISLAND, ROCK)] {
        let entities = frame.view.entities().filter(|&(_, prefab)| prefab == kind);
        for at in entities.filter_map(|(entity, _)| frame.place(entity)).map(Vec3::truncate) {
            let half =
                flat(if kind == ISLAND { ISLAND_HALF_SIZE } else { PLATFORM_HALF_SIZE }).truncate();
            let top = if kind == ISLAND { TURF } else { blend(colour, WHITE, 0.5) };
            lens.slab(at - half, at + half, colour);
            lens.slab(at + vec2(-half.x, half.y * 0.7), at + half, top);
        }
    }
    for (entity, fighter) in frame.view.iter::<Fighter>().filter(|(_, it)| it.action != Action::Out)
    {
        if let Some(at) = frame.place(entity) {
            draw_fighter(lens, frame, entity, &fighter, at);
        }
    }
}

fn draw_fighter(lens: Lens, frame: &Frame<Brawler>, entity: Entity, fighter: &Fighter, at: Vec3) {
    let (player, vitals) =
        (frame.owner(entity), frame.game.vitals(frame.view.world_of(entity), entity));
    let (colour, scale, half) = (colour_of(player), lens.pixels(at, 1.0), flat(Fighter::HALF_SIZE));
    if in_view(at).distance(at) > half.y {
        paint::glow(lens.point(in_view(at)), scale * 0.2, colour);
        return;
    }
    let forward = if fighter.facing == Facing::Right { 1.0 } else { -1.0 };
    let place = |x: f32, y: f32| lens.point(at + vec3(x * forward, y, 0.0));
    let body = if fighter.action == Action::Stunned { blend(colour, WHITE, 0.6) } else { colour };
    let [head, hip] = [1.0, -1.0].map(|way| place(0.0, way * (half.y - half.x)));
    paint::stroke(head, hip, scale * half.x * 2.0, body);
    [head, hip].into_iter().for_each(|end| paint::disc(end, scale * half.x, body));
    [0.04, 0.26].into_iter().for_each(|x| paint::disc(place(x, 0.44), scale * 0.07, NIGHT));

    // The fist is drawn back while a move winds up, and is the hit box while that is out.
    let pose = fighter.pose(frame.game, retick::math::Vec2::ZERO);
    let winds_up =
        pose.animation.attacks().iter().any(|attack| pose.playback.frame() < attack.frames.0);
    match pose.attack_boxes(AttackKind::Strike).next() {
        Some((_, rect)) => {
            let (fist, radius) =
                (lens.point(at + flat(rect.centre())), flat(rect.max() - rect.centre()).y);
            paint::stroke(place(0.0, 0.0), fist, scale * 0.16, body);
            paint::glow(fist, scale * radius * 0.8, colour);
        }
        None => paint::disc(
            place(if winds_up { -0.5 } else { 0.42 }, -0.05),
            scale * 0.16,
            blend(colour, INK, 0.6),
        ),
    }
    let guard = vitals.guard.to_f32();
    if guard > 0.0 {
        paint::disc(lens.point(at), scale * 1.05, ICE.with_alpha(0.1 + guard / 100.0));
        lens.ring(at, 1.05, 2.0, ICE);
    }
    let name = player.map(|player| label(frame.view.predicted(), player)).unwrap_or_default();
    hud::named_tag(place(0.0, half.y + 0.1), player, &name, vitals.health.to_f32() / 100.0);
}
