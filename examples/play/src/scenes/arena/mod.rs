//! The arena, seen from above.

mod field;

use macroquad::prelude::*;
use retick::abilities::Refusal;
use retick::{Entity, Reason, World};
use retick_arena::{
    Action, Arena, BALL, BALL_RADIUS, Event, Fighter, Gift, Heading, Pad, Pickup, Shot, Skill,
};
use retick_netcode::{InputRequest, Notice};

use super::hud::{self, Slot};
use super::{Frame, KeyHelp, Keyboard, Scene, Staged};
use crate::paint::{AMBER, AZURE, BAD, Effect, FLAME, GOOD, ICE, Lens, Look, Outline, Purpose};
use crate::paint::{colour_of, flat, solid, text};

/// The height of the floor that fills the window, in metres.
const VIEW_HEIGHT: f32 = 20.0;
/// How near to the middle of the window a wall comes, in metres.
const WALL_IN_VIEW: f32 = 6.0;
const BLAST_RADIUS: f32 = 2.5;
const SKILLS: [(Skill, KeyCode, &str); 7] = [
    (Skill::Fireball, KeyCode::J, "J"),
    (Skill::Zap, KeyCode::K, "K"),
    (Skill::Stun, KeyCode::L, "L"),
    (Skill::Poison, KeyCode::U, "U"),
    (Skill::Shield, KeyCode::I, "I"),
    (Skill::Dash, KeyCode::Space, "Space"),
    (Skill::Slam, KeyCode::O, "O"),
];

#[derive(Default)]
pub struct ArenaScene {
    camera: Vec2,
    /// Of length 1, or 0 while there is nothing to aim at.
    aim: Vec2,
}

impl Staged for Arena {
    type Scene = ArenaScene;
}

impl ArenaScene {
    fn lens(&self) -> Lens {
        Lens::Flat { centre: self.camera, pixels_per_unit: screen_height() / VIEW_HEIGHT }
    }
}

impl Scene<Arena> for ArenaScene {
    const KEYS: KeyHelp = &[
        ("W A S D", "walk"),
        ("arrows", "aim; else at a foe"),
        ("J K L", "fireball, zap, stun"),
        ("U I", "poison, shield"),
        ("Space O", "dash, dash and slam"),
        ("click", "fireball, zap there"),
    ];

    fn input(&mut self, keyboard: &Keyboard, _: InputRequest) -> Pad {
        Pad {
            x: keyboard.axis(KeyCode::A, KeyCode::D) * 127,
            y: keyboard.axis(KeyCode::S, KeyCode::W) * 127,
        }
    }

    fn steer(&mut self, frame: &Frame<Arena>) -> Vec<Action> {
        use KeyCode::*;
        let Some(here) = frame.avatar().and_then(|me| frame.place(me)) else { return Vec::new() };
        self.aim = pointed([Left, Right, Down, Up])
            .or_else(|| nearest_foe(frame, here))
            .unwrap_or(self.aim);
        let action = |skill, way: Vec2| {
            let [x, y] = way.to_array().map(retick::math::Fx::from_f32);
            Action { skill, aim: Heading::of(retick::math::vec2(x, y)) }
        };
        let clicks = [(MouseButton::Left, Skill::Fireball), (MouseButton::Right, Skill::Zap)];
        if let Some((_, skill)) =
            clicks.into_iter().find(|&(button, _)| is_mouse_button_pressed(button))
        {
            return vec![action(
                skill,
                (Vec2::from(mouse_position()) - self.lens().point(here)) * vec2(1.0, -1.0),
            )];
        }
        let dash = action(Skill::Dash, pointed([A, D, S, W]).unwrap_or(self.aim));
        match SKILLS.into_iter().find(|&(_, key, _)| is_key_pressed(key)) {
            Some((Skill::Dash, ..)) => vec![dash],
            Some((Skill::Slam, ..)) => vec![dash, action(Skill::Slam, self.aim)],
            Some((skill, ..)) => vec![action(skill, self.aim)],
            None => Vec::new(),
        }
    }

    fn effects(
        &mut self,
        frame: &Frame<Arena>,
        notice: &Notice<Event>,
        event: Event,
    ) -> Vec<Effect> {
        let source = notice.source.and_then(|source| frame.place(source));
        let own_colour = colour_of(notice.source.and_then(|source| frame.owner(source)));
        let (look, at, colour) = match event {
            Event::Hit(at) => (Look::Sparks { reach: 1.7 }, Some(flat(at)), AMBER),
            Event::Blast(at) => (Look::Blast { radius: BLAST_RADIUS }, Some(flat(at)), FLAME),
            Event::Beam(from, to) => (Look::Beam { from: flat(from) }, Some(flat(to)), ICE),
            Event::PickedUp(Gift::Health) => (Look::Word("+health"), source, GOOD),
            Event::PickedUp(Gift::Mana) => (Look::Word("+mana"), source, AZURE),
            Event::KnockedOut(_) => (Look::Word("K.O."), source, BAD),
            Event::Respawned(at) => (Look::Ripple { radius: 2.0 }, Some(flat(at)), own_colour),
            // Those that last are drawn from the world, which needs no undoing.
            Event::Cue(_) => return Vec::new(),
        };
        Vec::from_iter(at.map(|at| Effect { look, at, colour }))
    }

    fn draw(&mut self, frame: &Frame<Arena>) -> Lens {
        let here = frame.avatar().and_then(|me| frame.place(me));
        // The camera stops short of the walls, so that the floor fills most of the window.
        let reach = Vec2::splat((field::half_width(frame) - WALL_IN_VIEW).max(0.0));
        let goal = here.map_or(self.camera, Vec3::truncate).clamp(-reach, reach);
        self.camera = self.camera.lerp(goal, frame.ease(6.0));
        let lens = self.lens();
        field::draw(lens, frame);
        if let Some(here) = here.filter(|_| frame.is_steered) {
            let [tip, left, right] =
                [(0.0, 1.15), (0.22, 0.8), (-0.22, 0.8)].map(|(angle, out)| {
                    lens.point(here + (Vec2::from_angle(angle).rotate(self.aim) * out).extend(0.0))
                });
            draw_triangle(tip, left, right, WHITE);
        }
        lens
    }

    fn draw_hud(&mut self, frame: &Frame<Arena>) {
        let (arena, world, verified) = (frame.game, frame.view.predicted(), frame.view.verified());
        let score = |(entity, fighter): (Entity, &Fighter)| {
            Some((verified.owner_of(entity)?, fighter.knock_outs))
        };
        hud::scores(verified.iter().filter_map(score), frame.focus);
        let Some(me) = frame.avatar() else { return };
        let vitals = arena.vitals(world, me);
        hud::gauges(&[
            ("health", vitals.health.to_f32(), GOOD),
            ("mana", vitals.mana.to_f32(), AZURE),
        ]);
        hud::slots(&SKILLS.map(|(skill, _, key)| {
            let ticks =
                arena.rulebook().cooldown_ticks(world, me, arena.ability(skill)).unwrap_or(0);
            Slot {
                key,
                name: skill.name(),
                wait_seconds: ticks as f32 / f32::from(world.tick_rate()),
            }
        }));
        if verified.get::<Fighter>(me).is_some_and(|fighter| !fighter.down.is_done()) {
            text::banner("KNOCKED OUT", BAD);
        }
    }

    fn outlines(_: &Arena, world: &World, entity: Entity) -> Vec<(Purpose, Outline)> {
        let (purpose, radius) = match world.get::<Shot>(entity) {
            Some(shot) => (Purpose::Attack, shot.missile.radius()),
            None if world.has::<Fighter>(entity) => (Purpose::Hurt, Fighter::RADIUS),
            None if world.has::<Pickup>(entity) => (Purpose::Body, retick::math::Fx::HALF),
            None if world.prefab_of(entity) == Some(BALL) => (Purpose::Body, BALL_RADIUS),
            None => return Vec::new(),
        };
        let circle =
            |centre| (purpose, Outline::Circle { centre: solid(centre), radius: radius.to_f32() });
        Vec::from_iter(world.position_of(entity).map(circle))
    }

    fn headline(frame: &Frame<Arena>, notice: &Notice<Event>, event: Event) -> Option<String> {
        let Event::KnockedOut(by) = event else { return None };
        hud::knock_out(frame.owner(notice.source?), by)
    }

    fn explain(reason: Reason) -> Option<String> {
        Refusal::from_reason(reason).map(|refusal| refusal.to_string())
    }
}

/// The way that the keys for left, right, down and up point, if any.
fn pointed(keys: [KeyCode; 4]) -> Option<Vec2> {
    let [left, right, down, up] = keys.map(|key| f32::from(is_key_down(key)));
    vec2(right - left, up - down).try_normalize()
}

/// The way to the nearest foe as drawn, which is where a zap finds them.
fn nearest_foe(frame: &Frame<Arena>, here: Vec3) -> Option<Vec2> {
    let foes = frame
        .view
        .iter::<Fighter>()
        .filter(|(foe, it)| Some(*foe) != frame.avatar() && it.down.is_done());
    let offsets = foes.filter_map(|(foe, _)| Some((frame.place(foe)? - here).truncate()));
    offsets.min_by(|one, other| one.length().total_cmp(&other.length()))?.try_normalize()
}
