//! The brawler, seen from the side.

mod hud;
mod keys;
mod screens;
mod stage;

use macroquad::prelude::*;
use retick::abilities::Refusal;
use retick::{Entity, Player, Reason, World};
use retick_brawler::{
    Brawler, Event, Fighter, LIFT, PLATFORM_HALF_SIZE, Pad, Profile, SHUTTLE, Skill,
};
use retick_netcode::transport::Address;
use retick_netcode::{InputRequest, Notice};
use retick_physics::fighting::{AttackKind, Dpad};

use super::{Frame, KeyHelp, Keyboard, Scene, Staged};
use crate::node::Node;
use crate::paint::{
    self, AMBER, Effect, ICE, Lens, Look, Outline, Purpose, colour_of, flat, solid,
};

/// What fills the window, in metres. It is a little less than a fighter may roam.
const VIEW_CENTRE: Vec2 = Vec2::new(0.0, 3.0);
const VIEW_SIZE: Vec2 = Vec2::new(25.0, 15.0);
const SKILLS: [(Skill, KeyCode, &str, &str); 2] =
    [(Skill::Lunge, KeyCode::L, "L", "lunge"), (Skill::Shield, KeyCode::I, "I", "shield")];

#[derive(Default)]
pub struct BrawlerScene {
    /// The line of chat that is being typed.
    draft: Option<String>,
}

impl Staged for Brawler {
    type Scene = BrawlerScene;
}

/// The nearest place to `at` that is well inside the window.
fn in_view(at: Vec3) -> Vec3 {
    let reach = VIEW_SIZE / 2.0 - 0.6;
    at.truncate().clamp(VIEW_CENTRE - reach, VIEW_CENTRE + reach).extend(0.0)
}

fn lens() -> Lens {
    Lens::Flat { centre: VIEW_CENTRE, pixels_per_unit: (paint::screen() / VIEW_SIZE).min_element() }
}

/// The seat comes first, as two can bring one name.
fn introduction(player: Player, profile: Profile) -> String {
    format!("{} {}", paint::name_of(player), profile.name).trim_end().to_owned()
}

fn label(world: &World, player: Player) -> String {
    introduction(player, Profile::of(world, player))
        + if world.bots().contains(player) { " (bot)" } else { "" }
}

impl Scene<Brawler> for BrawlerScene {
    const KEYS: KeyHelp = &[
        ("A D", "run"),
        ("Space", "jump, twice"),
        ("S", "drop through"),
        ("J K", "jab, smash; W aims up"),
        ("L I", "lunge, shield"),
        ("R Q", "ready or vote, build"),
        ("Enter Z", "chat, pause"),
    ];

    fn input(&mut self, keyboard: &Keyboard, _: InputRequest) -> Pad {
        use KeyCode::*;
        let [left, right, down, up] = [[A, Left], [D, Right], [S, Down], [W, Up]]
            .map(|keys| keys.into_iter().any(|key| keyboard.holds(key)));
        let buttons = [(Space, Pad::JUMP), (J, Pad::JAB), (K, Pad::SMASH)];
        let buttons =
            buttons.into_iter().filter(|&(key, _)| keyboard.holds(key)).map(|(_, bit)| bit).sum();
        Pad { dpad: Dpad { left, right, down, up }, buttons }
    }

    fn steer(&mut self, _: &Frame<Brawler>) -> Vec<Skill> {
        Vec::from_iter(
            SKILLS.into_iter().find(|skill| is_key_pressed(skill.1)).map(|skill| skill.0),
        )
    }

    fn effects(
        &mut self,
        frame: &Frame<Brawler>,
        notice: &Notice<Event>,
        event: Event,
    ) -> Vec<Effect> {
        let own_colour = colour_of(notice.source.and_then(|source| frame.owner(source)));
        let (at, looks, colour): (_, &[Look], _) = match event {
            Event::Hit(at) => (at, &[Look::Sparks { reach: 1.3 }], AMBER),
            Event::Blocked(at) => (at, &[Look::Ripple { radius: 0.8 }, Look::Word("block")], ICE),
            Event::RingOut(at, _) => {
                (at, &[Look::Blast { radius: 3.5 }, Look::Sparks { reach: 5.0 }], own_colour)
            }
            Event::Returned(at) => (at, &[Look::Ripple { radius: 1.6 }], own_colour),
            Event::Cue(_) => return Vec::new(),
        };
        looks.iter().map(|&look| Effect { look, at: in_view(flat(at)), colour }).collect()
    }

    fn draw(&mut self, frame: &Frame<Brawler>) -> Lens {
        stage::draw(lens(), frame);
        lens()
    }

    fn draw_hud(&mut self, frame: &Frame<Brawler>) {
        hud::draw(frame);
    }

    fn mingle<A: Address>(&mut self, node: &mut Node<Brawler, A>) -> Result<(), String> {
        keys::act(&mut self.draft, node).map_err(|error| error.to_string())
    }

    fn is_typing(&self) -> bool {
        self.draft.is_some()
    }

    fn draw_company<A: Address>(&self, node: &Node<Brawler, A>) {
        screens::draw(node, self.draft.as_deref());
    }

    fn outlines(brawler: &Brawler, world: &World, entity: Entity) -> Vec<(Purpose, Outline)> {
        let Some(at) = world.position_of(entity) else { return Vec::new() };
        if let Some(fighter) = world.get::<Fighter>(entity) {
            let pose = fighter.pose(brawler, at.truncate());
            let attacks = pose
                .attack_boxes(AttackKind::Strike)
                .map(|(_, rect)| (Purpose::Attack, rect.into()));
            return pose
                .hurt_boxes()
                .map(|rect| (Purpose::Hurt, rect.into()))
                .chain(attacks)
                .collect();
        }
        let plank = Outline::Box {
            centre: solid(at),
            rotation: Quat::IDENTITY,
            half: flat(PLATFORM_HALF_SIZE),
        };
        Vec::from_iter(
            matches!(world.prefab_of(entity), Some(it) if it == LIFT || it == SHUTTLE)
                .then_some((Purpose::Body, plank)),
        )
    }

    fn headline(frame: &Frame<Brawler>, notice: &Notice<Event>, event: Event) -> Option<String> {
        let Event::RingOut(_, by) = event else { return None };
        super::hud::knock_out(frame.owner(notice.source?), by)
    }

    fn explain(reason: Reason) -> Option<String> {
        Refusal::from_reason(reason).map(|refusal| refusal.to_string())
    }
}
