//! Frame data: which boxes a move has on each frame, and how far a fighter is through it.

use retick::State;
use serde::{Deserialize, Serialize};

use super::frames::{self, Frames};
use super::{DataError, Rect};

/// What the boxes of an attack are tested against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AttackKind {
    /// Hit boxes, which land on hurt boxes.
    #[default]
    Strike,
    /// Throw boxes, which land on the push box of a fighter who can be thrown.
    Throw,
}

/// One blow of a move. It lands at most once, however many boxes and frames it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attack<E> {
    /// A strike, unless it says otherwise.
    #[serde(default)]
    pub kind: AttackKind,
    /// When it is active.
    pub frames: Frames,
    /// Where. The boxes of a baked attack take turns: see [`boxes_on`](Self::boxes_on).
    pub boxes: Vec<Rect>,
    /// When each box shows, or nothing if all show throughout.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub(super) box_frames: Vec<Frames>,
    /// What it does, in the game's own terms.
    pub effect: E,
}

impl<E> Attack<E> {
    /// The boxes that it has on `frame`.
    pub fn boxes_on(&self, frame: u16) -> impl Iterator<Item = Rect> {
        let shows =
            move |index| self.box_frames.get(index).copied().unwrap_or(self.frames).contains(frame);
        self.boxes.iter().enumerate().filter(move |&(index, _)| shows(index)).map(|(_, &rect)| rect)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TimedBox {
    pub rect: Rect,
    /// `None` for the whole animation.
    pub frames: Option<Frames>,
}

fn shown_on(boxes: &[TimedBox], frame: u16) -> impl Iterator<Item = Rect> {
    boxes
        .iter()
        .filter(move |it| it.frames.is_none_or(|span| span.contains(frame)))
        .map(|it| it.rect)
}

/// The boxes of one move or stance, whose attacks have effects of type `E`.
///
/// It is read through serde, from `frames`, `push`, `hurt` and `attacks`, and checked as it is
/// read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written<E>")]
pub struct Animation<E>(Written<E>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written<E> {
    pub frames: u16,
    pub push: Rect,
    #[serde(default)]
    pub hurt: Vec<TimedBox>,
    #[serde(default = "Vec::new")]
    pub attacks: Vec<Attack<E>>,
    /// Only a baked animation has a push box for each frame, and pictures.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub pushes: Vec<TimedBox>,
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<(Frames, u16)>,
}

impl<E> TryFrom<Written<E>> for Animation<E> {
    type Error = DataError;

    fn try_from(written: Written<E>) -> Result<Self, DataError> {
        let Written { frames, ref hurt, ref attacks, .. } = written;
        let mut spans = hurt
            .iter()
            .filter_map(|hurt| hurt.frames)
            .chain(attacks.iter().map(|attack| attack.frames));
        if frames == 0 {
            Err(DataError::NoFrames)
        } else if let Some(span) =
            spans.find(|&Frames(first, last)| first == 0 || first > last || last > frames)
        {
            Err(DataError::FramesOutside { span, frames })
        } else if attacks.len() > Playback::MAX_ATTACKS {
            Err(DataError::TooManyAttacks(attacks.len()))
        } else if attacks.iter().any(|attack| attack.boxes.is_empty()) {
            Err(DataError::AttackWithoutBoxes)
        } else {
            Ok(Self(written))
        }
    }
}

impl<E> Animation<E> {
    /// How many frames it lasts.
    pub fn frames(&self) -> u16 {
        self.0.frames
    }

    /// The box that another fighter cannot enter, on the first frame.
    pub fn push_box(&self) -> Rect {
        self.0.push
    }

    pub(super) fn push_box_on(&self, frame: u16) -> Rect {
        shown_on(&self.0.pushes, frame).next().unwrap_or(self.0.push)
    }

    /// Which frame of its [sprite sheet](super::SpriteSheet) to draw on `frame`, counted from 0, if
    /// it was baked.
    pub fn picture(&self, frame: u16) -> Option<u16> {
        self.0.pictures.iter().find(|(span, _)| span.contains(frame)).map(|&(_, picture)| picture)
    }

    /// Where the fighter can be struck on `frame`. A frame with none is invulnerable.
    pub fn hurt_boxes(&self, frame: u16) -> impl Iterator<Item = Rect> {
        shown_on(&self.0.hurt, frame)
    }

    /// Its attacks. Where two could land at once, the earlier in this list does.
    pub fn attacks(&self) -> &[Attack<E>] {
        &self.0.attacks
    }
}

/// How far a fighter is through an animation, and which of its attacks have landed.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Playback {
    elapsed_frames: u16,
    #[state(whole)]
    spent_attacks: u16,
}

impl Playback {
    /// Frame 1, with nothing landed.
    pub const START: Self = Self { elapsed_frames: 0, spent_attacks: 0 };
    /// The most attacks that one animation can have.
    pub const MAX_ATTACKS: usize = frames::MAX_ATTACKS;

    /// The frame that is showing, counted from 1.
    pub fn frame(self) -> u16 {
        self.elapsed_frames.saturating_add(1)
    }

    /// Goes to the next frame. After the last one it stays there, and returns `true`.
    pub fn advance<E>(&mut self, animation: &Animation<E>) -> bool {
        let over = self.frame() >= animation.frames();
        self.elapsed_frames += u16::from(!over);
        over
    }

    /// Notes that an attack has hit or been blocked, so that it does not land again.
    pub fn spend(&mut self, attack: usize) {
        self.spent_attacks |= Self::bit(attack);
    }

    /// Whether that attack has landed.
    pub fn is_spent(self, attack: usize) -> bool {
        self.spent_attacks & Self::bit(attack) != 0
    }

    /// Whether any attack has landed: the usual condition for cancelling a move into another.
    pub fn has_landed(self) -> bool {
        self.spent_attacks != 0
    }

    pub(super) fn bit(attack: usize) -> u16 {
        if attack < Self::MAX_ATTACKS { 1 << attack } else { 0 }
    }
}
