//! Spans of frames, and the bounds of frame data.

use serde::{Deserialize, Serialize};

pub(super) const MAX_ATTACKS: usize = u16::BITS as usize;
pub(super) const MAX_DIRECTIONS: usize = 8;

/// The first and last frame of a span, both included. Frames count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frames(pub u16, pub u16);

impl Frames {
    /// Whether `frame` is in the span.
    pub fn contains(self, frame: u16) -> bool {
        (self.0..=self.1).contains(&frame)
    }
}
