//! Reading and checking the frame data.

use core::fmt;
use std::collections::BTreeMap;

use retick::prelude::*;
use retick_physics::fighting::{Animation, Motion, Opposites, Rect, Walls};
use serde::{Deserialize, Serialize};

use crate::Action;

/// Every number of the game. `data/frames.toml` says what each means.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrameData {
    pub(crate) health: u16,
    stage_half_width: Fx,
    pub(crate) start_distance: Fx,
    pub(crate) walk_forward: Fx,
    pub(crate) walk_back: Fx,
    pub(crate) gravity: Fx,
    pub(crate) jump: Vec2,
    pub(crate) slide_kept: Fx,
    pub(crate) tumble: Vec2,
    pub(crate) opposites: Opposites,
    pub(crate) buffer_ticks: u8,
    pub(crate) uppercut: UppercutData,
    pub(crate) fireball: FireballData,
    moves: BTreeMap<Action, Animation<Blow>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct UppercutData {
    pub motion: Motion,
    pub leap: Vec2,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FireballData {
    pub motion: Motion,
    pub release_frame: u16,
    pub from: Vec2,
    pub speed: Fx,
    pub rect: Rect,
    pub effect: Blow,
}

/// What an attack does when it lands. Stuns and the stop are in ticks.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Blow {
    pub(crate) guard: Guard,
    pub(crate) damage: u16,
    /// The damage that goes through a block.
    pub(crate) chip: u16,
    pub(crate) hit_stun: u8,
    pub(crate) block_stun: u8,
    pub(crate) hit_stop: u8,
    /// The speed at which the victim starts to slide.
    pub(crate) push: Fx,
    /// Knocks the victim over, at this velocity.
    pub(crate) launch: Option<Vec2>,
    /// Whether a special can cut the move short once it has landed.
    pub(crate) cancels: bool,
}

/// How a blow must be blocked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Guard {
    #[default]
    Any,
    High,
    Low,
}

impl FrameData {
    pub(crate) fn from_toml(text: &str) -> Result<Self, LoadError> {
        let data: Self = toml::from_str(text).map_err(LoadError::Malformed)?;
        if let Some(&missing) = Action::ALL.iter().find(|action| !data.moves.contains_key(action)) {
            return Err(LoadError::MissingMove(missing));
        }
        data.check_ranges()?;
        Ok(data)
    }

    fn check_ranges(&self) -> Result<(), LoadError> {
        let casting_frames = 1..=self.animation(Action::Fireball).frames();
        let launches =
            self.moves.values().flat_map(Animation::attacks).map(|attack| &attack.effect);
        let mut launches = launches.chain([&self.fireball.effect]).filter_map(|blow| blow.launch);
        let stage_width = self.stage_half_width * 2;
        let checks = [
            ("health", "above 0", self.health > 0),
            ("gravity", "above 0", self.gravity > Fx::ZERO),
            ("jump.y", "above gravity", self.jump.y > self.gravity),
            ("tumble.y", "above 0", self.tumble.y > Fx::ZERO),
            ("launch.y", "above 0", launches.all(|launch| launch.y > Fx::ZERO)),
            ("slide_kept", "from 0 to under 1", (Fx::ZERO..Fx::ONE).contains(&self.slide_kept)),
            (
                "start_distance",
                "above 0 and within the stage",
                (Fx::EPSILON..stage_width).contains(&self.start_distance),
            ),
            ("fireball.speed", "above 0", self.fireball.speed > Fx::ZERO),
            (
                "fireball.release_frame",
                "a frame of moves.fireball",
                casting_frames.contains(&self.fireball.release_frame),
            ),
        ];
        match checks.into_iter().find(|(_, _, holds)| !holds) {
            Some((key, allowed, _)) => Err(LoadError::OutOfRange { key, allowed }),
            None => Ok(()),
        }
    }

    /// The boxes of an action.
    pub fn animation(&self, action: Action) -> &Animation<Blow> {
        &self.moves[&action]
    }

    /// The ends of the stage.
    pub fn walls(&self) -> Walls {
        Walls { left: -self.stage_half_width, right: self.stage_half_width }
    }

    /// The health with which a round starts.
    pub fn full_health(&self) -> u16 {
        self.health
    }
}

/// Why frame data was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// A key is unknown, missing or of the wrong shape. The message has its line.
    Malformed(toml::de::Error),
    /// `[moves]` lacks this one.
    MissingMove(Action),
    /// A number makes no sense.
    OutOfRange {
        /// Its key.
        key: &'static str,
        /// What it may be.
        allowed: &'static str,
    },
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(error) => error.fmt(f),
            Self::MissingMove(action) => write!(f, "[moves] has no table for {action:?}"),
            Self::OutOfRange { key, allowed } => write!(f, "{key} must be {allowed}"),
        }
    }
}

impl core::error::Error for LoadError {}
