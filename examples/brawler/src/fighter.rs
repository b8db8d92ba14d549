//! A fighter's state, and how input moves it.

use retick::prelude::*;
use retick_physics::d2::{self, Body, Controller};
use retick_physics::fighting::{Facing, InputBuffer, Opposites, Playback, Pose, Victims};

use crate::{Blow, Brawler, Build, Pad};

/// A fighter's prefab.
pub const FIGHTER: Prefab = Prefab::new("fighter");

// Speeds are in metres a second, and grips in metres a second squared.
const GRAVITY: Fx = fx!(32);
const TOP_FALL: Fx = fx!(18);
const JUMP_SPEED: Fx = fx!(13.5);
const LUNGE_SPEED: Fx = fx!(13);
const GROUND_GRIP: Fx = fx!(60);
const AIR_GRIP: Fx = fx!(28);
const STUNNED_GRIP: Fx = fx!(7);
/// A press waits this long for the fighter to be free.
const PRESS_TICKS: u8 = 5;

/// What a fighter is doing.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// Free to run, jump and attack.
    #[default]
    Idle,
    /// A quick blow forward.
    Jab,
    /// A slow one.
    Smash,
    /// A blow upward.
    Upper,
    /// In the air: a blow forward and then back.
    Spin,
    /// See [`Skill::Lunge`](crate::Skill::Lunge).
    Lunge,
    /// Thrown, and helpless for a while.
    Stunned,
    /// Off the stage: for a while, or with no lives left for good.
    Out,
}

impl Action {
    /// The sprite sheet's tag for each of the first actions.
    pub(crate) const TAGS: [&str; 6] = ["idle", "jab", "smash", "upper", "spin", "lunge"];
}

/// A fighter. Their place is that of their body.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fighter {
    /// It leaves out the motion of a platform.
    pub velocity: Vec2,
    /// Which way they look.
    pub facing: Facing,
    /// What they are doing.
    pub action: Action,
    /// Whether they stand on something.
    pub is_grounded: bool,
    /// What their player had chosen when they came into this match.
    pub build: Build,
    pub(crate) playback: Playback,
    pub(crate) victims: Victims,
    pub(crate) buffer: InputBuffer,
    pub(crate) has_air_jump: bool,
    /// What is left of being stunned or out.
    pub(crate) wait: Timer,
    pub(crate) last_hit_by: Option<Player>,
}

impl Fighter {
    /// Half the width and half the height of their body.
    pub const HALF_SIZE: Vec2 = Vec2::new(fx!(0.4), fx!(0.8));

    /// Their boxes, with the middle of their body `at` that place.
    pub fn pose<'a>(&self, game: &'a Brawler, at: Vec2) -> Pose<'a, Blow> {
        let (animation, feet) = (game.animation(self.action), at - Vec2::Y * Self::HALF_SIZE.y);
        Pose { animation, playback: self.playback, at: feet, facing: self.facing, throwable: false }
    }

    pub(crate) fn place(world: &World, fighter: Entity) -> Vec2 {
        world.get::<Body>(fighter).map_or(Vec2::ZERO, |body| body.position)
    }

    pub(crate) fn begin(&mut self, action: Action) {
        (self.action, self.playback, self.victims) = (action, Playback::START, Victims::default());
    }

    pub(crate) fn lunge(cx: &mut Cx<Brawler>) {
        let (entity, dpad) = (cx.entity(), cx.input().dpad);
        if let Some(fighter) = cx.get_mut::<Self>(entity) {
            fighter.facing =
                fighter.facing.toward(Fx::from(i8::from(dpad.right) - i8::from(dpad.left)));
            fighter.velocity = fighter.facing.orient(vec2(LUNGE_SPEED, 0));
            fighter.begin(Action::Lunge);
        }
    }

    pub(crate) fn act(&mut self, game: &Brawler, cx: &mut Cx<Brawler>) {
        let (pad, pace) = (cx.input(), cx.pace());
        self.buffer.record(pad.dpad, pad.buttons, Opposites::Neutral, pace);
        if pace == Fx::ZERO || self.action == Action::Out {
            return;
        }
        let is_over = match self.action {
            Action::Stunned => self.wait.advance(pace),
            action => self.playback.advance(game.animation(action)),
        };
        if is_over {
            self.begin(Action::Idle);
        }
        let (x, y) = self.buffer.direction(Facing::Right).axes();
        if self.action == Action::Idle {
            self.choose(x, y);
        }
        let seconds = cx.tick_seconds() * pace;
        self.accelerate(game.physique(self.build).run_speed * i32::from(x), seconds);
        self.advance(cx, y < 0 && self.action == Action::Idle, seconds);
    }

    fn choose(&mut self, x: i8, y: i8) {
        self.facing = self.facing.toward(x.into());
        if (self.is_grounded || self.has_air_jump) && self.buffer.take_press(Pad::JUMP, PRESS_TICKS)
        {
            (self.velocity.y, self.has_air_jump, self.is_grounded) =
                (JUMP_SPEED, self.is_grounded, false);
        }
        for (button, grounded) in [(Pad::JAB, Action::Jab), (Pad::SMASH, Action::Smash)] {
            if self.buffer.take_press(button, PRESS_TICKS) {
                let level = if self.is_grounded { grounded } else { Action::Spin };
                self.begin(if y > 0 { Action::Upper } else { level });
            }
        }
    }

    fn accelerate(&mut self, run: Fx, seconds: Fx) {
        let (wanted, grip) = match self.action {
            // It is level, and runs out as the move ends.
            Action::Lunge => {
                return self.velocity.x =
                    self.velocity.x.move_towards(Fx::ZERO, AIR_GRIP * seconds);
            }
            Action::Stunned if !self.is_grounded => (Fx::ZERO, STUNNED_GRIP),
            _ if !self.is_grounded => (run, AIR_GRIP),
            Action::Idle => (run, GROUND_GRIP),
            _ => (Fx::ZERO, GROUND_GRIP),
        };
        self.velocity.x = self.velocity.x.move_towards(wanted, grip * seconds);
        self.velocity.y = (self.velocity.y - GRAVITY * seconds).max(-TOP_FALL);
    }

    fn advance(&mut self, cx: &mut Cx<Brawler>, drop_through: bool, seconds: Fx) {
        let (entity, controller) =
            (cx.entity(), Controller { drop_through, ..Controller::default() });
        let Ok(moved) = d2::move_character(cx, entity, &controller, self.velocity * seconds) else {
            return;
        };
        self.is_grounded = moved.ground.is_some();
        self.has_air_jump |= self.is_grounded;
        if self.is_grounded || moved.ceiling.is_some() {
            self.velocity.y = Fx::ZERO;
        }
        if self.is_grounded && self.action == Action::Idle {
            self.last_hit_by = None;
        }
    }
}
