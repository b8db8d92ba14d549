//! Turning one tag of an export into an animation.

use retick::math::{Fx, Vec2, vec2};

use super::SheetError;
use super::export::{Bounds, Export, Key, Role, Slice, Tag};
use crate::fighting::animation::{TimedBox, Written};
use crate::fighting::{Animation, Attack, AttackKind, Facing, Frames, Rect};

/// How a sheet's pixels and milliseconds become a game's units and ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BakeDef {
    /// The default is 60.
    pub tick_rate: u16,
    /// The default is 1, for a game in pixels.
    pub pixels_per_unit: Fx,
    /// Which way the sprite is drawn. The default is right.
    pub facing: Facing,
    /// Fields will be added, so end a literal with `..`.
    #[doc(hidden)]
    pub __more: (),
}

impl Default for BakeDef {
    fn default() -> Self {
        Self { tick_rate: 60, pixels_per_unit: Fx::ONE, facing: Facing::Right, __more: () }
    }
}

/// One of the sprite's frames, and the ticks on which it shows.
struct Shown<'a> {
    export: &'a Export,
    def: &'a BakeDef,
    picture: u16,
    ticks: Frames,
}

impl<'a> Shown<'a> {
    fn slices(&self, role: Role) -> impl Iterator<Item = (&'a Slice, &'a Key)> {
        let with_role =
            self.export.meta.slices.iter().filter(move |slice| slice.role() == Some(role));
        with_role.filter_map(|slice| Some((slice, slice.shown_on(self.picture)?)))
    }

    /// In pixels: the origin slice's pivot, or else the middle of the bottom of that slice or of
    /// the canvas.
    fn origin(&self) -> Vec2 {
        let canvas = self.export.frames[usize::from(self.picture)].source_size;
        let whole = (Bounds { x: 0, y: 0, w: canvas.w, h: canvas.h }, None);
        let (bounds, pivot) =
            self.slices(Role::Origin).next().map_or(whole, |(_, key)| (key.bounds, key.pivot));
        let foot = vec2(Fx::from(bounds.w) / 2, bounds.h);
        vec2(bounds.x, bounds.y) + pivot.map_or(foot, |pivot| vec2(pivot.x, pivot.y))
    }

    fn boxes(&self, role: Role) -> impl Iterator<Item = (&'a str, Result<Rect, SheetError>)> {
        self.slices(role).map(|(slice, &Key { bounds, .. })| {
            let corner = vec2(bounds.x, bounds.y) - self.origin();
            let [one, other] = [corner, corner + vec2(bounds.w, bounds.h)].map(|pixel| {
                self.def.facing.orient(vec2(pixel.x, -pixel.y) / self.def.pixels_per_unit)
            });
            (
                slice.data.trim(),
                Rect::new(one.min(other), one.max(other)).map_err(|_| SheetError::Scale),
            )
        })
    }

    fn timed(&self, rect: Rect) -> TimedBox {
        TimedBox { rect, frames: Some(self.ticks) }
    }
}

pub fn bake<E>(
    export: &Export,
    name: &str,
    def: &BakeDef,
    mut effect: impl FnMut(&str) -> Option<E>,
) -> Result<Animation<E>, SheetError> {
    if def.tick_rate == 0 || def.pixels_per_unit <= Fx::ZERO {
        return Err(SheetError::Scale);
    }
    let shown = timeline(export, find_tag(export, name)?, def)?;
    let (mut pushes, mut hurt) = (Vec::new(), Vec::new());
    for frame in &shown {
        if frame.slices(Role::Origin).nth(1).is_some() {
            return Err(SheetError::Origins(frame.picture.saturating_add(1)));
        }
        let mut push = frame.boxes(Role::Push);
        let (Some((_, rect)), None) = (push.next(), push.next()) else {
            return Err(SheetError::PushBoxes(frame.picture.saturating_add(1)));
        };
        pushes.push(frame.timed(rect?));
        for (_, rect) in frame.boxes(Role::Hurt) {
            hurt.push(frame.timed(rect?));
        }
    }
    let with_effect = |attack: Attack<&str>| {
        let missing = || SheetError::NoEffect { tag: name.into(), data: attack.effect.into() };
        let effect = effect(attack.effect).ok_or_else(missing)?;
        let Attack { kind, frames, boxes, box_frames, .. } = attack;
        Ok(Attack { kind, frames, boxes, box_frames, effect })
    };
    // `Export::check` has made sure that a tag shows a frame, so there is a first push box.
    let written = Written {
        frames: shown.last().map_or(0, |frame| frame.ticks.1),
        push: pushes[0].rect,
        hurt,
        attacks: attacks(&shown)?.into_iter().map(with_effect).collect::<Result<_, _>>()?,
        pushes,
        pictures: shown.iter().map(|frame| (frame.ticks, frame.picture)).collect(),
    };
    written.try_into().map_err(|why| SheetError::Animation(name.into(), why))
}

fn find_tag<'a>(export: &'a Export, name: &str) -> Result<&'a Tag, SheetError> {
    let mut found = export.meta.frame_tags.iter().filter(|tag| tag.name.trim() == name.trim());
    match (found.next(), found.next()) {
        (Some(tag), None) => Ok(tag),
        (None, _) => Err(SheetError::UnknownTag(name.into())),
        _ => Err(SheetError::RepeatedTag(name.into())),
    }
}

/// Each frame is rounded alone, so that 16 and 17 ms are both a tick at 60 Hz and an edit moves no
/// other frame.
fn timeline<'a>(
    export: &'a Export,
    tag: &Tag,
    def: &'a BakeDef,
) -> Result<Vec<Shown<'a>>, SheetError> {
    let mut elapsed = 0;
    let show = |picture: u16| {
        let milliseconds = u32::from(export.frames[usize::from(picture)].duration);
        // Two 16-bit factors and 500 fit 32 bits.
        let ticks = ((milliseconds * u32::from(def.tick_rate) + 500) / 1000).max(1);
        let last = u16::try_from(u32::from(elapsed) + ticks)
            .map_err(|_| SheetError::TooLong(tag.name.clone()))?;
        let first = core::mem::replace(&mut elapsed, last) + 1;
        Ok(Shown { export, def, picture, ticks: Frames(first, last) })
    };
    tag.played().map(show).collect()
}

/// Slices of one kind and one user data are one attack, for as long as any of them shows without a
/// break.
fn attacks<'a>(shown: &[Shown<'a>]) -> Result<Vec<Attack<&'a str>>, SheetError> {
    let mut attacks = Vec::<Attack<&str>>::new();
    for frame in shown {
        for (role, kind) in [(Role::Hit, AttackKind::Strike), (Role::Throw, AttackKind::Throw)] {
            for (effect, rect) in frame.boxes(role) {
                let goes_on = |it: &Attack<&str>| {
                    (it.kind, it.effect) == (kind, effect) && it.frames.1 >= frame.ticks.0 - 1
                };
                let index = attacks.iter().rposition(goes_on).unwrap_or_else(|| {
                    attacks.push(Attack {
                        kind,
                        frames: frame.ticks,
                        boxes: vec![],
                        box_frames: vec![],
                        effect,
                    });
                    attacks.len() - 1
                });
                attacks[index].frames.1 = frame.ticks.1;
                attacks[index].boxes.push(rect?);
                attacks[index].box_frames.push(frame.ticks);
            }
        }
    }
    Ok(attacks)
}
