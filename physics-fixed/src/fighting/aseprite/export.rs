//! The parts of Aseprite's JSON that decide frame data, and what they mean.

use core::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::SheetError;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Export {
    #[serde(deserialize_with = "in_playing_order")]
    pub frames: Vec<Frame>,
    pub meta: Meta,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    #[serde(default, skip_serializing)]
    filename: String,
    /// In milliseconds.
    pub duration: u16,
    /// The canvas, which trimming leaves as it is.
    pub source_size: Size,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Size {
    pub w: u16,
    pub h: u16,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    #[serde(default)]
    pub frame_tags: Vec<Tag>,
    #[serde(default)]
    pub slices: Vec<Slice>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Tag {
    pub name: String,
    from: u16,
    to: u16,
    direction: Direction,
    /// Aseprite writes it in quotes, and leaves it out for a loop.
    #[serde(default, deserialize_with = "quoted_count")]
    repeat: u16,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Forward,
    Reverse,
    Pingpong,
    PingpongReverse,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Slice {
    name: String,
    #[serde(default)]
    pub data: String,
    #[serde(default)]
    keys: Vec<Key>,
}

/// A slice from one frame until its next key. One with no width or height hides it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Key {
    frame: u16,
    pub bounds: Bounds,
    /// From the corner of `bounds`.
    pub pivot: Option<Point>,
}

/// In pixels from the top left of the canvas.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Bounds {
    pub x: i32,
    pub y: i32,
    pub w: u16,
    pub h: u16,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Push,
    Hurt,
    Hit,
    Throw,
    Origin,
    Ignored,
}

impl Export {
    pub fn check(&self) -> Result<(), SheetError> {
        let Meta { frame_tags: tags, slices } = &self.meta;
        let last_key = slices.iter().flat_map(|slice| &slice.keys).map(|key| key.frame).max();
        let last_used = tags.iter().map(|tag| tag.to).max().max(last_key).unwrap_or(0);
        if tags.is_empty() || slices.is_empty() {
            Err(SheetError::Missing(if tags.is_empty() { "tags" } else { "slices" }))
        } else if usize::from(last_used) >= self.frames.len()
            || self.skips_frames()
            || tags.iter().any(|tag| tag.from > tag.to)
        {
            Err(SheetError::FramesDoNotMatch)
        } else if let Some(slice) = slices.iter().find(|slice| slice.role().is_none()) {
            Err(SheetError::UnknownSlice(slice.name.clone()))
        } else {
            Ok(())
        }
    }

    /// Keys count the sprite's frames, so a frame that is left out or out of place would shift
    /// every later box. A count may only start again, from 0 or 1.
    fn skips_frames(&self) -> bool {
        self.frames.windows(2).any(|pair| match [pair[0].number(), pair[1].number()] {
            [Some((stem, number)), Some((next_stem, next))] => {
                stem == next_stem && next > 1 && next != number && next - 1 != number
            }
            _ => false,
        })
    }
}

impl Frame {
    /// The last number in its name, and what comes before that.
    fn number(&self) -> Option<(&str, u32)> {
        let name = self.filename.trim_end_matches(|it: char| !it.is_ascii_digit());
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        Some((stem, name[stem.len()..].parse().ok()?))
    }
}

impl Tag {
    /// The frames that it shows, in order. A loop is one round, which ends just before its first
    /// frame.
    pub fn played(&self) -> impl Iterator<Item = u16> {
        let (count, repeat) = (u32::from(self.to - self.from) + 1, u32::from(self.repeat));
        let bounces =
            matches!(self.direction, Direction::Pingpong | Direction::PingpongReverse) && count > 1;
        // A ping-pong counts each way as a repeat, and does not show an end twice.
        let round = if bounces { 2 * (count - 1) } else { count };
        let length = match repeat {
            0 => round,
            _ if bounces => repeat * (count - 1) + 1,
            _ => repeat * count,
        };
        (0..length).map(move |step| {
            let (along, back) = (step % round, round - step % round);
            let offset = if along < count { along } else { back } as u16;
            match self.direction {
                Direction::Forward | Direction::Pingpong => self.from + offset,
                Direction::Reverse | Direction::PingpongReverse => self.to - offset,
            }
        })
    }
}

impl Slice {
    pub fn role(&self) -> Option<Role> {
        use Role::*;
        let name = self.name.trim_start().to_ascii_lowercase();
        let roles = [
            ("push", Push),
            ("hurt", Hurt),
            ("hit", Hit),
            ("throw", Throw),
            ("origin", Origin),
            ("_", Ignored),
        ];
        roles.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, role)| role)
    }

    pub fn shown_on(&self, frame: u16) -> Option<&Key> {
        let latest = self.keys.iter().filter(|key| key.frame <= frame).max_by_key(|key| key.frame);
        latest.filter(|key| key.bounds.w > 0 && key.bounds.h > 0)
    }
}

fn quoted_count<'de, D: Deserializer<'de>>(from: D) -> Result<u16, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

/// JSON tools reorder the keys of a hash, and put "knight 10" before "knight 2". If the names count
/// the frames, that count decides. They may instead count within a tag or a layer, and then only
/// the written order is left.
fn restore_order(frames: &mut [Frame]) {
    let count = |frame: &Frame| frame.number().map(|(_, number)| number);
    let mut counts: Vec<_> = frames.iter().map(count).collect();
    counts.sort_unstable();
    if counts.windows(2).all(|pair| matches!(*pair, [Some(one), Some(next)] if next - one == 1)) {
        frames.sort_by_key(count);
    }
}

fn in_playing_order<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Frame>, D::Error> {
    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Vec<Frame>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array or a hash of frames")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut frames: A) -> Result<Vec<Frame>, A::Error> {
            core::iter::from_fn(|| frames.next_element().transpose()).collect()
        }

        fn visit_map<A: MapAccess<'de>>(self, mut frames: A) -> Result<Vec<Frame>, A::Error> {
            let next = || frames.next_entry::<String, Frame>().transpose();
            let mut frames: Vec<_> = core::iter::from_fn(next)
                .map(|entry| entry.map(|(filename, it)| Frame { filename, ..it }))
                .collect::<Result<_, _>>()?;
            restore_order(&mut frames);
            Ok(frames)
        }
    }

    from.deserialize_any(InOrder)
}
