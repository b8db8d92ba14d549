//! Makes many triangles or boxes of the level feel like one surface.
//!
//! A body that stays in front of one contact's plane cannot reach what lies behind that plane. So a
//! contact with something back there is a ghost of an inner edge. This needs no record of which
//! triangles are neighbours, and works across meshes and between boxes too.

use super::convex::{Convex, Core, Triangle, aligned};
use super::gap::SLACK;
use super::manifold::Manifold;
use crate::vector::{UNIT, V3};

/// One body's contact with one convex piece of the level.
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    pub manifold: Manifold,
    /// From the body's centre to the piece's.
    pub offset: V3,
    pub piece: u32,
    /// Patches of one owner in one plane become one.
    pub owner: u32,
    /// Whether the normal is that of a face of the piece.
    on_face: bool,
    /// How much further than its gap the body goes before it touches, as it comes in at a slant.
    pub detour: i64,
    /// Whether the body is fast, and has yet to touch.
    pub is_foreseen: bool,
}

impl Patch {
    pub fn new(manifold: Manifold, offset: V3, piece: u32, owner: u32) -> Self {
        Self { manifold, offset, piece, owner, on_face: false, detour: 0, is_foreseen: false }
    }

    /// How far the plane of this contact lies from the body's centre.
    fn depth(&self) -> i64 {
        self.manifold.normal.dot(self.offset + self.manifold.points()[0].arms[1])
    }

    /// What is left of this contact, given the `fronts` that the body meets earlier.
    pub fn smoothed(
        &self,
        fronts: &[Self],
        body: &Convex,
        piece: &Convex,
        margin: i64,
    ) -> Option<Manifold> {
        // Where two edges pass each other at a distance, the point of their contact can lie off the
        // piece, so the whole piece is tried too.
        let hides =
            |front: &&Self| front.hides(self, piece) || !self.on_face && front.covers(self, piece);
        // A slope that the body cannot reach would still launch it.
        let shields = |front: &Self, slope: &Manifold| {
            !aligned(front.manifold.normal, slope.normal) && front.covers(self, piece)
        };
        let left = match fronts.iter().find(hides) {
            Some(front) => self
                .continuing(front, body, piece, margin)
                .filter(|face| !shields(front, face))
                .or_else(|| self.as_ramp(front, body, piece))
                .or_else(|| self.beneath(front, body))?,
            // A flat side that meets the foot of a short ramp has further points at its top.
            None => fronts
                .iter()
                .find(|front| front.hides_points(self, self.manifold.gap() + SLACK))
                .and_then(|front| self.as_ramp(front, body, piece))
                .unwrap_or(self.manifold),
        };
        (!(self.is_foreseen && fronts.iter().any(|front| shields(front, &left)))).then_some(left)
    }

    /// A hidden piece may still carry part of the body by a face that continues the plane of `front`.
    pub fn continuing(
        &self,
        Self { manifold: front, .. }: &Self,
        body: &Convex,
        piece: &Convex,
        margin: i64,
    ) -> Option<Manifold> {
        let limit = front.gap().max(0) + margin;
        let flat = Manifold::on_face_of_b(body, piece, self.offset, front.normal, limit);
        let plausible = front.gap() - SLACK..=self.manifold.gap() + SLACK / 2;
        (flat.normal.dot(front.normal) >= UNIT * 3 / 4 && plausible.contains(&flat.gap()))
            .then_some(flat)
    }

    /// Or by an edge that lies in that plane.
    pub fn beneath(&self, Self { manifold: front, .. }: &Self, body: &Convex) -> Option<Manifold> {
        let is_beneath = self.manifold.normal.dot(front.normal) >= UNIT * 7 / 8;
        is_beneath.then(|| self.manifold.turned_to(front.normal, body.radius, self.offset))
    }

    /// A hidden edge may be the foot of a gentle ramp. Then the ramp's plane steers the body, and
    /// hides the next edge in its turn, so that a body rounds many facets of a bowl in one tick.
    fn as_ramp(&self, front: &Self, body: &Convex, piece: &Convex) -> Option<Manifold> {
        if self.on_face || front.covers(self, piece) {
            return None;
        }
        let down = front.manifold.normal;
        let plane = Manifold::on_plane_of_b(body, piece, self.offset, down);
        let (foot, _) = plane.normal.cross(down).split()?;
        // A body that meets the ramp's side may well pass it.
        let meets_foot = foot.dot(self.manifold.normal).abs() < UNIT / 16;
        let is_in_front = plane.gap() >= front.manifold.gap().min(0) - SLACK;
        (plane.normal.dot(down) >= UNIT * 3 / 4 && meets_foot && is_in_front).then_some(plane)
    }

    /// Whether the points of `other` whose gap is at most `limit` lie behind this one's plane.
    fn hides_points(&self, other: &Self, limit: i64) -> bool {
        let plane = self.depth() - SLACK;
        let mut points = other.manifold.points().iter().filter(|point| point.gap <= limit);
        points.all(|point| self.manifold.normal.dot(other.offset + point.arms[1]) >= plane)
    }

    /// Whether all of the `piece` of `other` lies behind this one's plane.
    fn covers(&self, other: &Self, piece: &Convex) -> bool {
        let normal = self.manifold.normal;
        normal.dot(other.offset) - piece.reach(-normal) >= self.depth() - SLACK
    }

    /// Whether the contact of `other` lies behind this one's plane.
    pub fn hides(&self, other: &Self, piece: &Convex) -> bool {
        if other.on_face {
            // A face that rises out of the plane is a real ramp or wall, even where it touches low
            // down.
            self.manifold.normal.dot(other.manifold.normal) < UNIT * 3 / 4
                && self.covers(other, piece)
        } else {
            self.hides_points(other, i64::MAX)
        }
    }
}

/// From the body's centre into the plane of a triangle at `offset`.
fn into(triangle: &Triangle, offset: V3) -> V3 {
    -triangle.normal.signed(triangle.height_of(-offset))
}

/// Whether a triangle goes along `direction` from a point of it, more steeply than 1 in `run`.
fn rises(triangle: &Triangle, from: V3, direction: V3, run: i64) -> bool {
    triangle
        .corners
        .iter()
        .any(|&corner| direction.dot(corner - from) > SLACK + (corner - from).length() / run)
}

/// A thin body that has sunk into a seam would be wedged there: for each triangle, the shortest way
/// out is across its edge. Where the next triangle stands in that way, this has the face push the
/// body out instead.
pub(crate) fn unwedge<'a>(
    body: &Convex,
    patches: &mut [Patch],
    margin: i64,
    piece: impl Fn(u32) -> &'a Convex,
) {
    for at in (0..patches.len()).filter(|_| !matches!(body.core, Core::Point)) {
        let (Patch { manifold, offset, .. }, shape) = (patches[at], piece(patches[at].piece));
        let Core::Triangle(triangle) = &shape.core else { continue };
        let Some(deepest) = manifold.points().iter().min_by_key(|point| point.gap) else {
            continue;
        };
        let (inward, point) = (into(triangle, offset), offset + deepest.arms[1]);
        if deepest.gap >= 0 || manifold.normal == inward {
            continue;
        }
        let adjoining =
            patches.iter().filter(|other| other.piece != patches[at].piece).filter_map(|other| {
                let (Core::Triangle(next), from) = (&piece(other.piece).core, point - other.offset)
                else {
                    return None;
                };
                (next.height_of(from).abs() <= SLACK && next.covers(from, 2 * SLACK)).then_some((
                    next,
                    from,
                    other.offset,
                ))
            });
        let blocked =
            adjoining.clone().any(|(next, from, _)| rises(next, from, -manifold.normal, 4));
        // A ridge is a real edge, and the body may be behind this side of it.
        let on_ridge = adjoining
            .clone()
            .any(|(next, _, offset)| rises(triangle, deepest.arms[1], into(next, offset), 8));
        if blocked && !on_ridge {
            let flat = Manifold::on_face_of_b(body, shape, offset, inward, margin);
            patches[at].manifold = if flat.points().is_empty() {
                manifold.turned_to(inward, body.radius, offset)
            } else {
                flat
            };
        }
    }
}

/// Leaves of each of one body's patches what `smoothed` does, given the earlier ones and its piece,
/// and joins those in one plane. None may be empty.
pub(crate) fn smooth<'a>(
    patches: &mut Vec<Patch>,
    smoothed: impl Fn(&Patch, &[Patch], &Convex) -> Option<Manifold>,
    piece: impl Fn(u32) -> &'a Convex,
) {
    if patches.len() < 2 {
        return;
    }
    for patch in patches.iter_mut() {
        let normal = patch.manifold.normal;
        patch.on_face =
            piece(patch.piece).face_toward::<4>(-normal).is_some_and(|face| face.normal == -normal);
    }
    // In the order in which the body meets them, faces winning near ties, since a patch can be
    // hidden only by an earlier one.
    patches.sort_unstable_by_key(|patch| {
        let way = patch.manifold.gap() + patch.detour;
        (way - if patch.on_face { SLACK / 2 } else { 0 }, patch.piece)
    });
    let mut kept = 0;
    for at in 0..patches.len() {
        let patch = patches[at];
        if let Some(manifold) = smoothed(&patch, &patches[..kept], piece(patch.piece)) {
            patches[kept] = Patch { manifold, ..patch };
            kept += 1;
        }
    }
    patches.truncate(kept);
    join_coplanar(patches);
}

fn join_coplanar(patches: &mut Vec<Patch>) {
    let mut kept = 0;
    for at in 0..patches.len() {
        let patch = patches[at];
        let same_plane = |host: &&mut Patch| {
            let normals = (host.manifold.normal, patch.manifold.normal);
            host.owner == patch.owner && (normals.0 - normals.1).taxicab() < UNIT / 256
        };
        if let Some(host) = patches[..kept].iter_mut().find(same_plane) {
            host.manifold.absorb(&patch.manifold);
        } else {
            patches[kept] = patch;
            kept += 1;
        }
    }
    patches.truncate(kept);
}
