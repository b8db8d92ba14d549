//! One fighter by themselves: from input to action, and from action to movement.

use retick::prelude::*;
use retick_physics::fighting::{Facing, InputBuffer, Playback, Pose};
use serde::{Deserialize, Serialize};

use crate::{Blow, Cue, Duel, FrameData, Pad, SEATS, fireball};

/// A fighter, owned by its player.
pub const FIGHTER: Prefab = Prefab::new("fighter");

/// What a fighter is doing. Each has a table under `[moves]` in the frame data.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Standing or walking.
    Stand,
    /// Crouching.
    Crouch,
    /// In the air, and free to kick.
    Jump,
    /// In block-stun, standing.
    BlockHigh,
    /// In block-stun, crouching.
    BlockLow,
    /// In hit-stun.
    Reel,
    /// Knocked over, and still in the air.
    Fall,
    /// On the floor.
    Down,
    /// Punch.
    Jab,
    /// Punch, crouching.
    LowJab,
    /// Kick.
    Roundhouse,
    /// Kick, crouching. It must be blocked low.
    Sweep,
    /// Punch or kick in the air. It must be blocked high.
    JumpKick,
    /// Throw.
    Throw,
    /// Down, down-forward, forward, punch.
    Fireball,
    /// Forward, down, down-forward, punch.
    Uppercut,
}

impl Action {
    /// Every action.
    pub const ALL: [Self; 16] = {
        use Action::*;
        [
            Stand, Crouch, Jump, BlockHigh, BlockLow, Reel, Fall, Down, Jab, LowJab, Roundhouse,
            Sweep, JumpKick, Throw, Fireball, Uppercut,
        ]
    };

    /// Whether the fighter is on the ground and can do anything.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Stand | Self::Crouch)
    }

    /// Whether it is a normal, a throw or a special.
    pub fn is_attack(self) -> bool {
        self >= Self::Jab
    }
}

/// All there is to a fighter. Lengths are in centimetres, and speeds in centimetres a tick.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fighter {
    /// Between the feet. The floor is at y = 0.
    #[state(position, blend)]
    pub at: Vec2,
    /// Of walking, jumping or falling.
    pub velocity: Vec2,
    /// The speed along x of a push-back.
    pub slide: Fx,
    /// Whether a wall passes that push-back on to the opponent, as it does unless a fireball caused
    /// it.
    pub slide_recoils: bool,
    /// Which way they look.
    pub facing: Facing,
    /// What they are doing.
    pub action: Action,
    /// How far they are through it.
    pub playback: Playback,
    /// What is left of hit-stun or block-stun.
    pub stun_ticks: u8,
    /// At 0 they are knocked out.
    pub health: u16,
    /// Their recent input.
    pub inputs: InputBuffer,
}

/// Both fighters, by seat, if both are there.
pub(crate) fn pair(world: &World) -> Option<[Entity; 2]> {
    let [first, second] = SEATS.map(|seat| Some(world.find_owned::<Fighter>(seat)?.0));
    Some([first?, second?])
}

/// Copies of both fighters of a [`pair`].
pub(crate) fn both(world: &World, pair: [Entity; 2]) -> [Fighter; 2] {
    pair.map(|entity| *world.get(entity).expect("a pair is two fighters"))
}

impl Fighter {
    pub(crate) fn on_mark(data: &FrameData, seat: Player) -> Self {
        let facing = if seat == SEATS[0] { Facing::Right } else { Facing::Left };
        Self {
            at: facing.orient(vec2(-data.start_distance / 2, 0)),
            velocity: Vec2::ZERO,
            slide: Fx::ZERO,
            slide_recoils: false,
            facing,
            action: Action::Stand,
            playback: Playback::START,
            stun_ticks: 0,
            health: data.health,
            inputs: InputBuffer::default(),
        }
    }

    /// Their boxes on this tick.
    pub fn pose<'a>(&self, data: &'a FrameData) -> Pose<'a, Blow> {
        let throwable = !self.is_airborne() && (self.action.is_free() || self.action.is_attack());
        let Self { playback, at, facing, .. } = *self;
        Pose { animation: data.animation(self.action), playback, at, facing, throwable }
    }

    /// Whether their feet are off the floor.
    pub fn is_airborne(&self) -> bool {
        self.at.y > Fx::ZERO
    }

    pub(crate) fn begin(&mut self, action: Action) {
        (self.action, self.playback) = (action, Playback::START);
    }

    pub(crate) fn step(&mut self, cx: &mut Cx<Duel>, data: &FrameData, pad: Pad) {
        self.inputs.record(pad.dpad, pad.buttons, data.opposites, cx.pace());
        if cx.pace() == Fx::ZERO {
            return;
        }
        self.animate(data);
        if let Some(action) = self.choose(cx, data) {
            self.launch_into(action, data);
            cx.emit(Cue::Began(action)).kind(action as u32);
        } else if self.action.is_free() {
            self.walk(data);
        }
        if self.action == Action::Fireball && self.playback.frame() == data.fireball.release_frame {
            fireball::release(cx, data, self);
        }
        self.travel(data);
    }

    /// Plays the action on, and ends it if its time is up.
    fn animate(&mut self, data: &FrameData) {
        let played_out = self.playback.advance(data.animation(self.action));
        let over = match self.action {
            Action::Reel | Action::BlockHigh | Action::BlockLow => self.stun_ticks == 0,
            Action::Down => played_out && self.health > 0,
            action => played_out && action.is_attack(),
        };
        self.stun_ticks = self.stun_ticks.saturating_sub(1);
        if over {
            self.begin(if self.is_airborne() { Action::Jump } else { Action::Stand });
        }
    }

    /// The jump or attack that the input asks for, if one can start now.
    fn choose(&mut self, cx: &Cx<Duel>, data: &FrameData) -> Option<Action> {
        let attacks = data.animation(self.action).attacks();
        let cancels =
            self.playback.has_landed() && attacks.iter().any(|attack| attack.effect.cancels);
        let special = self.special(cx, data).filter(|_| self.action.is_free() || cancels);
        let (_, up) = self.inputs.direction(self.facing).axes();
        let mut pressed = |buttons| self.inputs.take_press(buttons, data.buffer_ticks);
        match self.action {
            _ if special.is_some() && pressed(Pad::PUNCH) => special,
            Action::Jump => pressed(Pad::PUNCH | Pad::KICK).then_some(Action::JumpKick),
            busy if !busy.is_free() => None,
            _ if pressed(Pad::THROW) => Some(Action::Throw),
            _ if pressed(Pad::KICK) => {
                Some(if up < 0 { Action::Sweep } else { Action::Roundhouse })
            }
            _ if pressed(Pad::PUNCH) => Some(if up < 0 { Action::LowJab } else { Action::Jab }),
            _ => (up > 0).then_some(Action::Jump),
        }
    }

    fn special(&self, cx: &Cx<Duel>, data: &FrameData) -> Option<Action> {
        let performed = |motion| self.inputs.performed(motion, self.facing);
        if performed(&data.uppercut.motion) {
            return Some(Action::Uppercut);
        }
        let can_cast = || fireball::of(cx, cx.entity()).is_none();
        (performed(&data.fireball.motion) && can_cast()).then_some(Action::Fireball)
    }

    fn launch_into(&mut self, action: Action, data: &FrameData) {
        let (forward, _) = self.inputs.direction(self.facing).axes();
        self.velocity = match action {
            Action::Jump => self.facing.orient(vec2(data.jump.x * i32::from(forward), data.jump.y)),
            Action::Uppercut => self.facing.orient(data.uppercut.leap),
            Action::JumpKick => self.velocity,
            _ => Vec2::ZERO,
        };
        if matches!(action, Action::Uppercut | Action::Fireball) {
            self.inputs.forget_motions();
        }
        self.begin(action);
    }

    fn walk(&mut self, data: &FrameData) {
        let (action, speed) = match self.inputs.direction(self.facing).axes() {
            (_, -1) => (Action::Crouch, Fx::ZERO),
            (1, _) => (Action::Stand, data.walk_forward),
            (-1, _) => (Action::Stand, -data.walk_back),
            _ => (Action::Stand, Fx::ZERO),
        };
        if action != self.action {
            self.begin(action);
        }
        self.velocity = self.facing.orient(vec2(speed, 0));
    }

    fn travel(&mut self, data: &FrameData) {
        let was_airborne = self.is_airborne();
        self.at += self.velocity;
        if self.is_airborne() {
            self.velocity.y -= data.gravity;
        } else if was_airborne {
            (self.at.y, self.velocity) = (Fx::ZERO, Vec2::ZERO);
            match self.action {
                Action::Fall => self.begin(Action::Down),
                Action::Jump | Action::JumpKick => self.begin(Action::Stand),
                _ => {}
            }
        }
    }
}
