//! The duel, seen from the side.

mod figure;
mod hud;
mod stage;

use std::collections::VecDeque;

use macroquad::prelude::*;
use retick::{Entity, World};
use retick_duel::{Cue, Duel, Fighter, Fireball, Pad};
use retick_netcode::{InputRequest, Notice};
use retick_physics::fighting::{AttackKind, Direction, Dpad, Facing};

use super::{Frame, KeyHelp, Keyboard, Scene, Staged};
use crate::paint::{self, AMBER, Effect, ICE, INK, Lens, Look, Outline, Purpose, colour_of, flat};

/// The width of the stage that fills the window, with a little to spare, in centimetres.
const VIEW_WIDTH: f32 = 980.0;
const VIEW_HEIGHT: f32 = 550.0;
/// The keys that play a special's motion for the player.
const SPECIALS: [(KeyCode, [Direction; 3]); 2] = [
    (KeyCode::U, [Direction::Down, Direction::DownForward, Direction::Forward]),
    (KeyCode::I, [Direction::Forward, Direction::Down, Direction::DownForward]),
];
/// With a special's own four ticks, this outlasts the time that the uppercut's motion may take.
const SETTLING_TICKS: usize = 12;

#[derive(Default)]
pub struct DuelScene {
    /// What is left of a special, a tick at a time.
    motion: VecDeque<(Direction, u8)>,
    /// Ticks until a recent step forward can no longer turn a fireball's motion into an uppercut's.
    settling_ticks: usize,
    hud: hud::Hud,
}

impl Staged for Duel {
    type Scene = DuelScene;
}

impl Scene<Duel> for DuelScene {
    const KEYS: KeyHelp = &[
        ("A D", "walk; away blocks"),
        ("W S", "jump, crouch"),
        ("J K L", "punch, kick, throw"),
        ("U I", "fireball, uppercut"),
    ];

    fn input(&mut self, keyboard: &Keyboard, request: InputRequest) -> Pad {
        use KeyCode::*;
        let facing =
            request.world.find_owned::<Fighter>(request.player).map(|(_, fighter)| fighter.facing);
        self.settling_ticks = self.settling_ticks.saturating_sub(1);
        if let Some(((direction, buttons), facing)) = self.motion.pop_front().zip(facing) {
            return Pad { dpad: Dpad::holding(direction, facing), buttons };
        }
        let [left, right, down, up] = [[A, Left], [D, Right], [S, Down], [W, Up]]
            .map(|keys| keys.into_iter().any(|key| keyboard.holds(key)));
        if facing.is_some_and(|facing| if facing == Facing::Right { right } else { left }) {
            self.settling_ticks = SETTLING_TICKS;
        }
        let buttons = [(J, Pad::PUNCH), (K, Pad::KICK), (L, Pad::THROW)];
        let buttons =
            buttons.into_iter().filter(|&(key, _)| keyboard.holds(key)).map(|(_, bit)| bit).sum();
        Pad { dpad: Dpad { left, right, down, up }, buttons }
    }

    fn steer(&mut self, _: &Frame<Duel>) -> Vec<()> {
        if let Some((_, [first, second, last])) =
            SPECIALS.into_iter().find(|&(key, _)| is_key_pressed(key))
        {
            let pause_ticks = if first == Direction::Forward { 0 } else { self.settling_ticks };
            let pause = std::iter::repeat_n((Direction::Neutral, 0), pause_ticks);
            self.motion =
                pause.chain([(first, 0), (second, 0), (last, 0), (last, Pad::PUNCH)]).collect();
        }
        Vec::new()
    }

    fn effects(&mut self, frame: &Frame<Duel>, notice: &Notice<Cue>, cue: Cue) -> Vec<Effect> {
        let chest = |entity: Option<Entity>| Some(frame.place(entity?)? + Vec3::Y * 130.0);
        let (at, looks, colour): (_, &[Look], _) = match cue {
            Cue::Hit(at) => (Some(flat(at)), &[Look::Sparks { reach: 75.0 }], AMBER),
            Cue::Blocked(at) => {
                (Some(flat(at)), &[Look::Ripple { radius: 35.0 }, Look::Word("block")], ICE)
            }
            Cue::Thrown => {
                (chest(notice.subject), &[Look::Blast { radius: 60.0 }, Look::Word("throw")], AMBER)
            }
            Cue::ThrowBroken => (chest(notice.source), &[Look::Word("break")], INK),
            _ => return Vec::new(),
        };
        looks.iter().filter_map(|&look| Some(Effect { look, at: at?, colour })).collect()
    }

    fn draw(&mut self, frame: &Frame<Duel>) -> Lens {
        let pixels_per_unit = (paint::screen() / vec2(VIEW_WIDTH, VIEW_HEIGHT)).min_element();
        let (lens, data) =
            (Lens::Flat { centre: vec2(0.0, 185.0), pixels_per_unit }, frame.game.data());
        stage::draw(lens, data.walls().right.to_f32());
        let mut fighters: Vec<_> = frame.view.iter::<Fighter>().collect();
        // An attacker's limb shows in front of its victim.
        fighters.sort_by_key(|(_, fighter)| fighter.action.is_attack());
        for (entity, fighter) in fighters {
            figure::draw(lens, data, &fighter, colour_of(frame.owner(entity)), frame.seconds());
        }
        for (entity, fireball) in frame.view.iter::<Fireball>() {
            let (at, colour) = (flat(fireball.at), colour_of(frame.owner(entity)));
            let back = flat(fireball.facing.orient(retick::math::vec2(-13, 0)));
            for step in [1.0, 2.0, 3.0, 4.0] {
                let radius = lens.pixels(at, 20.0 - 3.5 * step);
                paint::disc(
                    lens.point(at + back * step),
                    radius,
                    colour.with_alpha(0.6 - 0.1 * step),
                );
            }
            paint::glow(lens.point(at), lens.pixels(at, 20.0), colour);
        }
        lens
    }

    fn draw_hud(&mut self, frame: &Frame<Duel>) {
        self.hud.draw(frame);
    }

    fn outlines(duel: &Duel, world: &World, entity: Entity) -> Vec<(Purpose, Outline)> {
        let mut rects = Vec::new();
        if let Some(fighter) = world.get::<Fighter>(entity) {
            let pose = fighter.pose(duel.data());
            let attacks =
                [AttackKind::Strike, AttackKind::Throw].map(|kind| pose.attack_boxes(kind));
            rects.push((Purpose::Body, pose.push_box()));
            rects.extend(pose.hurt_boxes().map(|rect| (Purpose::Hurt, rect)));
            rects.extend(attacks.into_iter().flatten().map(|(_, rect)| (Purpose::Attack, rect)));
        }
        rects.extend(
            world.get::<Fireball>(entity).map(|ball| (Purpose::Attack, ball.rect(duel.data()))),
        );
        rects.into_iter().map(|(purpose, rect)| (purpose, rect.into())).collect()
    }
}
