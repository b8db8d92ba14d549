//! The first-person camera. It turns on every frame, and does not wait for a tick.

use std::f32::consts::{PI, TAU};

use macroquad::prelude::*;
use retick::math::Fx;
use retick_dash::{Aim, Dash, Runner};

use crate::paint::{Lens, solid};
use crate::scenes::Frame;

/// From the top of the window to the bottom, in radians.
const FIELD_OF_VIEW: f32 = 1.15;
const MAX_PITCH: f32 = 1.5;
/// Of yaw and pitch, in radians a second.
const KEY_SPEED: Vec2 = vec2(2.4, 1.2);
const RADIANS_PER_PIXEL: f32 = 0.0025;
/// Where the camera waits until there is a runner to follow.
const LOOKOUT: Vec3 = vec3(0.0, 8.0, 40.0);

#[derive(Default)]
pub struct Gaze {
    /// Yaw and pitch, in radians.
    angles: Vec2,
    eye: Vec3,
    /// Where the pointer last was, while the window holds it.
    pointer: Option<Vec2>,
    was_up: bool,
}

impl Gaze {
    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    pub fn yaw(&self) -> f32 {
        self.angles.x
    }

    pub fn facing(&self) -> Quat {
        Quat::from_rotation_y(self.angles.x) * Quat::from_rotation_x(self.angles.y)
    }

    pub fn aim(&self) -> Aim {
        let [x, y, z] = (self.facing() * Vec3::NEG_Z).to_array().map(Fx::from_f32);
        Aim::along(retick::math::vec3(x, y, z))
    }

    pub fn lens(&self) -> Lens {
        let focal_pixels = screen_height() / 2.0 / (FIELD_OF_VIEW / 2.0).tan();
        Lens::Deep { eye: self.eye, facing: self.facing(), focal_pixels }
    }

    pub fn camera(&self) -> Camera3D {
        let (position, target) = (self.eye, self.eye + self.facing() * Vec3::NEG_Z * 10.0);
        Camera3D {
            position,
            target,
            up: Vec3::Y,
            fovy: FIELD_OF_VIEW,
            z_near: 0.15,
            z_far: 250.0,
            ..Camera3D::default()
        }
    }

    /// Turns by the keys and the mouse.
    pub fn steer(&mut self, frame: &Frame<Dash>) {
        let pointer = Vec2::from(mouse_position());
        if is_key_pressed(KeyCode::M) {
            self.pointer = self.pointer.xor(Some(pointer));
            set_cursor_grab(self.pointer.is_some());
            show_mouse(self.pointer.is_none());
        }
        if let Some(last) = &mut self.pointer {
            self.angles += (std::mem::replace(last, pointer) - pointer) * RADIANS_PER_PIXEL;
        }
        let [left, right, down, up] = [KeyCode::Left, KeyCode::Right, KeyCode::Down, KeyCode::Up]
            .map(|key| f32::from(is_key_down(key)));
        self.angles += vec2(left - right, up - down) * KEY_SPEED * frame.elapsed_seconds;
        if let Some(foe) = self.nearest_foe(frame).filter(|_| is_key_down(KeyCode::L)) {
            self.turn_toward(foe - self.eye, (30.0 * frame.elapsed_seconds).min(1.0));
        }
        self.angles =
            vec2(self.angles.x.rem_euclid(TAU), self.angles.y.clamp(-MAX_PITCH, MAX_PITCH));
    }

    /// Moves to the eye of the runner in focus, and turns as they do unless a person steers.
    pub fn follow(&mut self, frame: &Frame<Dash>) {
        let runner = frame.avatar().and_then(|me| frame.view.get::<Runner>(me));
        self.eye = runner.map_or(LOOKOUT, |runner| solid(runner.eye()));
        let Some(runner) = runner else { return };
        if !frame.is_steered {
            self.turn_toward(solid(runner.aim.direction()), frame.ease(9.0));
        } else if runner.is_up() && !self.was_up {
            // Runners drop in beside a wall, which is not what they want to see first.
            self.turn_toward(self.eye * vec3(-1.0, 0.0, -1.0), 1.0);
        }
        self.was_up = runner.is_up();
    }

    fn turn_toward(&mut self, way: Vec3, share: f32) {
        let gap = vec2((-way.x).atan2(-way.z), way.y.atan2(way.xz().length())) - self.angles;
        self.angles += vec2((gap.x + PI).rem_euclid(TAU) - PI, gap.y) * share;
    }

    /// Where the foe nearest to the middle of the picture is drawn, which is where the rifle finds
    /// them.
    fn nearest_foe(&self, frame: &Frame<Dash>) -> Option<Vec3> {
        let foes = frame
            .view
            .iter::<Runner>()
            .filter(|(foe, it)| Some(*foe) != frame.avatar() && it.is_up());
        let angle = |at: &Vec3| (*at - self.eye).angle_between(self.facing() * Vec3::NEG_Z);
        foes.map(|(_, foe)| solid(foe.character.position))
            .min_by(|one, other| angle(one).total_cmp(&angle(other)))
    }
}
