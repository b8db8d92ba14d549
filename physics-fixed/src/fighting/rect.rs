//! Boxes, and the facing that mirrors them.

use retick::State;
use retick::math::{Fx, Vec2};
use serde::{Deserialize, Serialize};

use super::DataError;

/// Which way a fighter looks.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Facing {
    /// Toward positive x. Frame data is written for this one.
    #[default]
    Right,
    /// Toward negative x.
    Left,
}

impl Facing {
    /// The other way.
    #[must_use]
    pub const fn flipped(self) -> Self {
        match self {
            Self::Right => Self::Left,
            Self::Left => Self::Right,
        }
    }

    /// The way to something `offset` along x. At 0 it stays as it is, which favours neither side.
    #[must_use]
    pub fn toward(self, offset: Fx) -> Self {
        match offset.cmp(&Fx::ZERO) {
            core::cmp::Ordering::Greater => Self::Right,
            core::cmp::Ordering::Less => Self::Left,
            core::cmp::Ordering::Equal => self,
        }
    }

    /// A distance forward, as a distance along x.
    pub fn forward(self, distance: Fx) -> Fx {
        if self == Self::Right { distance } else { -distance }
    }

    /// A vector whose x is forward, as one of the stage.
    pub fn orient(self, vector: Vec2) -> Vec2 {
        Vec2::new(self.forward(vector.x), vector.y)
    }
}

/// An upright box with some width and height. A data file writes it `[back, bottom, front, top]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[Fx; 4]", into = "[Fx; 4]")]
pub struct Rect {
    min: Vec2,
    max: Vec2,
}

impl Rect {
    /// The box between its lower left and upper right corners.
    ///
    /// # Errors
    /// If it would have no width or no height.
    pub fn new(min: Vec2, max: Vec2) -> Result<Self, DataError> {
        if min.x < max.x && min.y < max.y {
            Ok(Self { min, max })
        } else {
            Err(DataError::EmptyRect)
        }
    }

    /// The lower left corner.
    pub fn min(self) -> Vec2 {
        self.min
    }

    /// The upper right corner.
    pub fn max(self) -> Vec2 {
        self.max
    }

    /// The middle.
    pub fn centre(self) -> Vec2 {
        (self.min + self.max) * Fx::HALF
    }

    /// Where this box of a fighter's is on the stage.
    #[must_use]
    pub fn placed(self, at: Vec2, facing: Facing) -> Self {
        let [one, other] = [self.min, self.max].map(|corner| at + facing.orient(corner));
        Self { min: one.min(other), max: one.max(other) }
    }

    /// What both boxes cover. Boxes that only share an edge do not overlap.
    pub fn overlap(self, other: Self) -> Option<Self> {
        Self::new(self.min.max(other.min), self.max.min(other.max)).ok()
    }
}

impl From<Rect> for [Fx; 4] {
    fn from(Rect { min, max }: Rect) -> Self {
        [min.x, min.y, max.x, max.y]
    }
}

impl TryFrom<[Fx; 4]> for Rect {
    type Error = DataError;

    fn try_from([back, bottom, front, top]: [Fx; 4]) -> Result<Self, DataError> {
        Self::new(Vec2::new(back, bottom), Vec2::new(front, top))
    }
}
