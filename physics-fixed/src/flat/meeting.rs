//! Where two shapes meet within a tick.

use super::geometry::{
    self, Hull, Local, collide, first_touch, flush, out_by_middle, stays_apart, with_line_ahead,
};
use crate::format::SLOP;
use crate::pipeline::{Approach, Manifold};
use crate::vector::{UNIT, V3};

/// A piece of the level that stands out of a surface by less than this is part of it: 2.5 mm.
const SLACK: i64 = SLOP as i64 / 2;
/// The cosines of a sixth of a degree, and of 3.6 degrees, which the next of a fine curve's segments
/// is within.
const BARELY: i64 = UNIT - (UNIT >> 18);
const CLEARLY: i64 = UNIT - (UNIT >> 9);

#[inline(always)]
pub(super) fn manifold([a, b]: &[Hull; 2], approach: &Approach, out: &mut Manifold) -> bool {
    let (offset, mut moved) = (Local::from(approach.offset), Local::ZERO);
    // At most twice: where they are, and then where they first touch.
    let mut found = loop {
        match collide(a, b, offset - moved, approach.margin) {
            Some(found) => break found,
            None if approach.travel != V3::ZERO && moved == Local::ZERO => {
                moved = ahead([a, b], approach)
            }
            None => moved = Local::ZERO,
        }
        if moved == Local::ZERO {
            return b.neighbours.is_some() && with_chain_face([a, b], approach, out);
        }
    };
    if found.count == 1
        && a.corners.len().min(b.corners.len()) > 1
        && a.neighbours.or(b.neighbours).is_none()
    {
        found = flush(a, b, offset - moved, found.normal, approach.margin).unwrap_or(found);
    }
    if found.separation() < -4 * i64::from(SLOP) {
        found = out_by_middle(a, b, offset - moved, found.normal).unwrap_or(found);
    }
    convert(&found, moved, moved.along(found.normal), out);
    true
}

/// `closed` is how much nearer the two were where `found` was found than they are now.
#[inline(always)]
fn convert(found: &geometry::Manifold, moved: Local, closed: i64, out: &mut Manifold) {
    (out.normal, out.count, out.moved) = (found.normal.into(), found.count, moved.into());
    for (point, found) in out.points.iter_mut().zip(&found.points) {
        *point = (found.at.into(), found.separation + closed);
    }
}

/// How far the first shape moves until it touches the second, or zero if it does not.
#[inline(never)]
fn ahead([a, b]: [&Hull; 2], approach: &Approach) -> Local {
    if stays_apart(a, b, approach.offset.into(), approach.travel.into()) {
        return Local::ZERO;
    }
    let (length, direction) = Local::from(approach.travel).split();
    first_touch(a, b, approach.offset.into(), -direction, length)
        .map_or(Local::ZERO, |distance| direction.times(distance))
}

/// Finds a contact with the face of a chain's segment where its nearest feature gives none: for a
/// body that it pierces, or a fast one that has yet to reach it.
#[inline(never)]
fn with_chain_face([body, segment]: [&Hull; 2], approach: &Approach, out: &mut Manifold) -> bool {
    let (offset, travel) = (Local::from(approach.offset), Local::from(approach.travel));
    let bare = Hull::new(segment.corners, segment.radius);
    let is_reached = |_: &geometry::Manifold| {
        collide(body, &bare, offset, 0).is_some() || ahead([body, &bare], approach) != Local::ZERO
    };
    let found = out_by_middle(body, segment, offset, segment.corners[0].normal)
        .or_else(|| with_line_ahead(body, segment, offset, travel).filter(is_reached));
    found.map(|found| convert(&found, travel, 0, out)).is_some()
}

/// A body that stays in front of one contact's line cannot reach what lies wholly behind that line.
/// So a contact with the side or the corner of something back there is the ghost of a seam, as is
/// one that the body would meet only later on its path.
pub(super) fn meet_level<'a>(
    body: Hull<'a>,
    approaches: &[(u32, Approach)],
    piece: impl Fn(u32) -> Hull<'a>,
    out: &mut Vec<(u32, Manifold)>,
) {
    for (place, (leaf, approach)) in approaches.iter().enumerate() {
        let mut found = Manifold::default();
        if manifold(&[body, piece(*leaf)], approach, &mut found) {
            out.push((place as u32, found));
        }
    }
    for at in (0..out.len()).rev().filter(|_| approaches.len() > 1) {
        let ((leaf, approach), own) = (&approaches[out[at].0 as usize], &out[at].1);
        let hull = piece(*leaf);
        let hides = |front: &Manifold| {
            let is_met_later = own.moved.square() > front.moved.square()
                || approach.travel != V3::ZERO
                    && own.moved == front.moved
                    && own.gap() > front.gap().max(0);
            let least_tilt = match hull.neighbours {
                Some(_) if is_met_later => CLEARLY,
                // A chain knows its neighbours, so what the body touches now is no ghost.
                Some(_) => return false,
                None if is_met_later || body.radius > 0 && own.count == 1 => BARELY,
                None => UNIT / 4 * 3,
            };
            let line = front.points[0].0.dot(front.normal) + front.points[0].1;
            front.normal.dot(own.normal) < least_tilt
                && approach.offset.dot(front.normal) - hull.reach((-front.normal).into())
                    >= line - SLACK
        };
        if out.iter().any(|(_, front)| hides(front)) {
            out.remove(at);
        }
    }
    out.iter_mut().for_each(|(place, _)| *place = approaches[*place as usize].0);
}
