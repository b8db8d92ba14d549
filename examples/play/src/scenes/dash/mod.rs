//! Dash, in the first person.

mod gaze;
mod level;
mod solids;
mod visor;

use macroquad::prelude::*;
use retick::{Entity, Reason, World};
use retick_dash::{Action, Dash, Event, Grenade, Pad, Runner};
use retick_netcode::{InputRequest, Notice};
use retick_physics::d3::{Body, Collider, Shape};

use super::{Frame, KeyHelp, Keyboard, Scene, Staged, hud};
use crate::paint::{
    AMBER, Effect, FLAME, INK, Lens, Look, Outline, Purpose, colour_of, solid, turn,
};
use gaze::Gaze;
use visor::Visor;

/// A held trigger waits this long for its command to be predicted, before it looks at the cooldown
/// again.
const REPEAT_SECONDS: f64 = 0.3;

#[derive(Default)]
pub struct DashScene {
    gaze: Gaze,
    visor: Visor,
    fired_at: f64,
}

impl Staged for Dash {
    type Scene = DashScene;
}

impl Scene<Dash> for DashScene {
    const KEYS: KeyHelp = &[
        ("W A S D", "run"),
        ("arrows", "look"),
        ("L", "hold to face a foe"),
        ("J K", "fire, grenade"),
        ("Space", "jump"),
        ("Shift", "dash"),
        ("M", "mouse looks and fires"),
    ];

    fn input(&mut self, keyboard: &Keyboard, _: InputRequest) -> Pad {
        Pad {
            aim: self.gaze.aim(),
            forward: keyboard.axis(KeyCode::S, KeyCode::W),
            right: keyboard.axis(KeyCode::A, KeyCode::D),
            jump: keyboard.holds(KeyCode::Space),
            dash: keyboard.holds(KeyCode::LeftShift) || keyboard.holds(KeyCode::RightShift),
        }
    }

    fn steer(&mut self, frame: &Frame<Dash>) -> Vec<Action> {
        self.gaze.steer(frame);
        let Some((_, runner)) = frame.view.predicted().find_owned::<Runner>(frame.focus) else {
            return Vec::new();
        };
        let holds = is_key_down(KeyCode::J) || is_mouse_button_down(MouseButton::Left);
        let repeats = runner.is_up()
            && runner.rifle.is_done()
            && frame.seconds() > self.fired_at + REPEAT_SECONDS;
        if is_key_pressed(KeyCode::K) || is_mouse_button_pressed(MouseButton::Right) {
            vec![Action::Throw(self.gaze.aim())]
        } else if is_key_pressed(KeyCode::J)
            || is_mouse_button_pressed(MouseButton::Left)
            || holds && repeats
        {
            self.fired_at = frame.seconds();
            vec![Action::Fire(self.gaze.aim())]
        } else {
            Vec::new()
        }
    }

    fn effects(
        &mut self,
        frame: &Frame<Dash>,
        notice: &Notice<Event>,
        event: Event,
    ) -> Vec<Effect> {
        self.visor.hear(frame, notice, event);
        let is_me = |entity: Option<Entity>| entity == frame.avatar();
        let other = |entity: Option<Entity>| frame.place(entity.filter(|_| !is_me(entity))?);
        let own_colour = colour_of(notice.source.and_then(|source| frame.owner(source)));
        let one = |look, at: Option<Vec3>, colour| {
            Vec::from_iter(at.map(|at| Effect { look, at, colour }))
        };
        match event {
            Event::Shot(from, to) => {
                // A beam from the eye itself would be a dot.
                let muzzle = if is_me(notice.source) {
                    self.gaze.facing() * visor::MUZZLE
                } else {
                    Vec3::Y * -0.3
                };
                let looks =
                    [Look::Beam { from: solid(from) + muzzle }, Look::Sparks { reach: 0.5 }];
                let is_in_my_face = self.gaze.lens().depth(solid(to)) < 2.0;
                let looks = looks.into_iter().take(if is_in_my_face { 1 } else { 2 });
                looks.map(|look| Effect { look, at: solid(to), colour: own_colour }).collect()
            }
            Event::Hit(_) => one(Look::Sparks { reach: 1.8 }, other(notice.subject), AMBER),
            Event::Bounced(_) => one(Look::Ripple { radius: 0.7 }, other(notice.source), INK),
            Event::Blast(at) => {
                one(Look::Blast { radius: Grenade::REACH.to_f32() }, Some(solid(at)), FLAME)
            }
            Event::Dashed => one(Look::Ripple { radius: 2.0 }, other(notice.source), own_colour),
            Event::Fell(_) => one(Look::Word("K.O."), other(notice.source), own_colour),
            Event::Respawned(at) => one(Look::Ripple { radius: 3.0 }, Some(solid(at)), own_colour),
        }
    }

    fn draw(&mut self, frame: &Frame<Dash>) -> Lens {
        self.gaze.follow(frame);
        level::draw(frame, &self.gaze);
        self.gaze.lens()
    }

    fn draw_hud(&mut self, frame: &Frame<Dash>) {
        self.visor.draw(frame, &self.gaze);
    }

    fn outlines(_: &Dash, world: &World, entity: Entity) -> Vec<(Purpose, Outline)> {
        let Some((body, collider)) = world.get::<Body>(entity).zip(world.get::<Collider>(entity))
        else {
            return Vec::new();
        };
        let centre = solid(body.position);
        vec![match collider.shape {
            Shape::Cuboid { half } => (
                Purpose::Body,
                Outline::Box { centre, rotation: turn(body.rotation), half: solid(half) },
            ),
            Shape::Capsule { half_segment, radius } => {
                let (half_segment, radius) = (half_segment.to_f32(), radius.to_f32());
                (Purpose::Hurt, Outline::Capsule { centre, half_segment, radius })
            }
            Shape::Sphere { radius } => (
                Purpose::Attack,
                Outline::Capsule { centre, half_segment: 0.0, radius: radius.to_f32() },
            ),
            _ => return Vec::new(),
        }]
    }

    fn headline(frame: &Frame<Dash>, notice: &Notice<Event>, event: Event) -> Option<String> {
        let Event::Fell(by) = event else { return None };
        hud::knock_out(frame.owner(notice.source?), by)
    }

    fn explain(reason: Reason) -> Option<String> {
        match reason {
            retick_dash::FALLEN => Some("you are down".to_owned()),
            retick_dash::NOT_READY => Some("the weapon is not ready".to_owned()),
            _ => None,
        }
    }
}
