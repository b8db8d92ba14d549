//! Where two shapes meet within a tick.

use super::geometry::{self, Convex, Gap, Patch, cast, smooth, unwedge};
use crate::pipeline::{Approach, Manifold};
use crate::vector::V3;

/// How far the first shape moves until they are within the margin, and how they lie then.
#[inline]
fn meeting(
    [a, b]: [&Convex; 2],
    &Approach { offset, travel, margin }: &Approach,
) -> Option<(V3, Gap)> {
    let now = Gap::up_to(a, b, offset, margin + travel.taxicab());
    if now.distance <= margin {
        return Some((V3::ZERO, now));
    }
    if now.distance - now.normal.dot(travel) > margin {
        return None;
    }
    let (direction, length) = travel.split()?;
    match cast(a, b, offset, now, direction, length) {
        Some((moved, _)) => {
            let moved = direction.times(moved);
            Some((moved, Gap::up_to(a, b, offset - moved, i64::MAX)))
        }
        // They do not meet, but may end near enough for a turn or a push to bring them together.
        None => Some((travel, Gap::up_to(a, b, offset - travel, margin)))
            .filter(|end| end.1.distance <= margin),
    }
}

#[inline]
fn find([a, b]: [&Convex; 2], approach: &Approach) -> Option<(geometry::Manifold, V3)> {
    let (moved, gap) = meeting([a, b], approach)?;
    let found = geometry::Manifold::new(
        a,
        b,
        approach.offset - moved,
        &gap,
        approach.margin + approach.travel.taxicab(),
    );
    (!found.points().is_empty()).then(|| (found.ahead(found.normal.dot(moved)), moved))
}

#[inline]
fn convert(found: &geometry::Manifold, moved: V3, out: &mut Manifold) {
    (out.normal, out.count, out.moved) = (found.normal, found.points().len(), moved);
    for (point, found) in out.points.iter_mut().zip(found.points()) {
        *point = (found.arms[0], found.gap);
    }
    if out.count > 2 {
        let across = (1..out.count).max_by_key(|&at| (out.points[at].0 - out.points[0].0).square());
        out.points.swap(1, across.unwrap_or(1));
    }
}

#[inline]
pub(super) fn manifold(shapes: [&Convex; 2], approach: &Approach, out: &mut Manifold) -> bool {
    find(shapes, approach).map(|(found, moved)| convert(&found, moved, out)).is_some()
}

pub(super) fn meet_level<'a>(
    body: &Convex,
    approaches: &[(u32, Approach)],
    piece: impl Fn(u32) -> (&'a Convex, u32),
    patches: &mut Vec<Patch>,
    out: &mut Vec<(u32, Manifold)>,
) {
    let Some(&(_, Approach { travel, margin, .. })) = approaches.first() else { return };
    patches.clear();
    for (leaf, approach) in approaches {
        let (shape, owner) = piece(*leaf);
        if let Some((found, moved)) = find([body, shape], approach) {
            let patch = patches.push_mut(Patch::new(found, approach.offset, *leaf, owner));
            patch.is_foreseen = travel != V3::ZERO && found.gap() > 0;
            if moved != V3::ZERO {
                patch.detour = moved.length() - found.normal.dot(moved);
            }
        }
    }
    unwedge(body, patches, margin, |leaf| piece(leaf).0);
    smooth(
        patches,
        |patch, fronts, shape| patch.smoothed(fronts, body, shape, margin),
        |leaf| piece(leaf).0,
    );
    for patch in patches {
        convert(&patch.manifold, travel, &mut out.push_mut((patch.piece, Manifold::default())).1);
    }
}
