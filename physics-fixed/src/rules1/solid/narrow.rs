//! From the pairs of the broad phase to manifolds.
//!
//! Collision is continuous for every body. A pair that will meet within the tick gets the manifold
//! of the moment when it does, with the gap that is left until then, and the solver lets it close
//! no more than that.

use retick::World;

use super::state::{Derived, Mode, Motion, Other, Scene, Step};
use crate::format::MARGIN;
use crate::solid::Body;
use crate::solid::geometry::{Convex, Gap, Manifold, Patch, V3, cast, smooth};

/// Two shapes, and how the first moves as the second sees it.
pub(super) struct Encounter<'a> {
    shapes: [&'a Convex; 2],
    offset: V3,
    travel: V3,
    /// Within this they have a contact, whichever way they go.
    margin: i64,
}

impl<'a> Encounter<'a> {
    fn new(shapes: [&'a Convex; 2], offset: V3, [a, b]: [&Motion; 2]) -> Self {
        let margin = i64::from(MARGIN) + i64::from(a.sway) + i64::from(b.sway);
        Self { shapes, offset, travel: V3::from(a.travel) - V3::from(b.travel), margin }
    }

    /// How far the first shape moves until they are within `margin`, and how they lie then.
    fn meeting(&self, margin: i64) -> Option<(V3, Gap)> {
        let [a, b] = self.shapes;
        let enough = margin + self.travel.taxicab();
        let now = Gap::up_to(a, b, self.offset, enough);
        if now.distance <= margin {
            return Some((V3::ZERO, now));
        }
        let closing = now.normal.dot(self.travel);
        if now.distance - closing > margin {
            return None;
        }
        let (direction, length) = self.travel.split()?;
        match cast(a, b, self.offset, now, direction, length) {
            Some((moved, _)) => {
                let moved = direction.times(moved);
                Some((moved, Gap::up_to(a, b, self.offset - moved, i64::MAX)))
            }
            // They do not meet, but may end near enough for a turn or a push to bring them
            // together.
            None => {
                let end = Gap::up_to(a, b, self.offset - self.travel, margin);
                (end.distance <= margin).then_some((self.travel, end))
            }
        }
    }

    pub fn is_near(&self) -> bool {
        self.meeting(self.margin).is_some()
    }

    fn overlaps(&self) -> bool {
        self.meeting(0).is_some()
    }

    fn manifold(&self) -> Option<Manifold> {
        let (moved, gap) = self.meeting(self.margin)?;
        let [a, b] = self.shapes;
        let manifold =
            Manifold::new(a, b, self.offset - moved, &gap, self.margin + self.travel.taxicab());
        (!manifold.points().is_empty()).then(|| manifold.ahead(manifold.normal.dot(moved)))
    }
}

impl Step {
    /// Whether this body can change a pair that it is in.
    pub(super) fn is_live(&self, derived: &Derived, row: usize, sensor: bool) -> bool {
        self.motions[row].mode == Mode::Running
            && (sensor || derived.roster.traits[row].is_dynamic())
    }

    /// `None` if the spheres around the two bodies stay apart.
    pub(super) fn encounter<'a>(
        &self,
        bodies: &[Body],
        derived: &'a Derived,
        a: usize,
        b: usize,
    ) -> Option<Encounter<'a>> {
        let (shapes, offset) =
            (&derived.roster.shapes, self.units.lengths(bodies[b].position - bodies[a].position));
        let encounter =
            Encounter::new([&shapes[a], &shapes[b]], offset, [&self.motions[a], &self.motions[b]]);
        let radii =
            i64::from(derived.roster.traits[a].outer) + i64::from(derived.roster.traits[b].outer);
        let reach = radii + encounter.margin + encounter.travel.taxicab();
        (offset.square() <= i128::from(reach).pow(2)).then_some(encounter)
    }

    pub(super) fn build_contacts(&mut self, world: &World, derived: &Derived) {
        self.solver.clear();
        let scene = &Scene { bodies: world.column(), old: world.list(), derived };
        self.ledger.open(scene.old);
        let pairs = std::mem::take(&mut self.pairs);
        for pairs in pairs.chunk_by(|first, second| first.a == second.a) {
            let a = self.rows[pairs[0].a as usize] as usize;
            for pair in pairs {
                match pair.level_leaf() {
                    Some(leaf) => self.meet_piece(scene, a, leaf),
                    None => self.meet_body(scene, a, self.rows[pair.b as usize] as usize),
                }
            }
            if !self.patches.is_empty() {
                self.add_patches(scene, a);
            }
        }
        self.pairs = pairs;
    }

    fn meet_body(&mut self, scene: &Scene, a: usize, b: usize) {
        let Scene { bodies, old, derived } = *scene;
        let (first, second) = (&derived.roster.traits[a], &derived.roster.traits[b]);
        let sensor = first.sensor || second.sensor;
        let is_live = self.is_live(derived, a, sensor) || self.is_live(derived, b, sensor);
        if !is_live || !first.layers.meets(second.layers) {
            return;
        }

        let Some(encounter) = self.encounter(bodies.rows(), derived, a, b) else { return };
        if sensor {
            if encounter.overlaps() {
                self.ledger.add_overlap(old, [bodies.entities()[a], bodies.entities()[b]]);
            }
        } else if let Some(manifold) = encounter.manifold() {
            self.add_contact(scene, a, Other::Body(b), &manifold);
        }
    }

    fn meet_piece(&mut self, scene: &Scene, row: usize, leaf: u32) {
        let Scene { bodies, old, derived } = *scene;
        let (traits, piece) = (&derived.roster.traits[row], &derived.level.pieces[leaf as usize]);
        let sensor = traits.sensor || piece.sensor;
        if !self.is_live(derived, row, sensor) || !traits.layers.meets(piece.layers) {
            return;
        }

        let offset = self.units.lengths(piece.position - bodies.rows()[row].position);
        let encounter = Encounter::new(
            [&derived.roster.shapes[row], &piece.convex],
            offset,
            [&self.motions[row], &Motion::default()],
        );
        if sensor {
            if encounter.overlaps() {
                self.ledger.add_overlap(old, [bodies.entities()[row], piece.entity]);
            }
        } else if let Some(manifold) = encounter.manifold() {
            self.patches.push(Patch::new(manifold, offset, leaf, piece.owner));
        }
    }

    fn add_patches(&mut self, scene: &Scene, row: usize) {
        let derived = scene.derived;
        let mut patches = std::mem::take(&mut self.patches);
        let margin = i64::from(MARGIN + self.motions[row].sway);
        let body = &derived.roster.shapes[row];
        let smoothed = |patch: &Patch, fronts: &[Patch], piece: &Convex| {
            fronts.iter().find(|front| front.hides(patch, piece)).map_or(
                Some(patch.manifold),
                |front| {
                    patch
                        .continuing(front, body, piece, margin)
                        .or_else(|| patch.beneath(front, body))
                },
            )
        };
        smooth(&mut patches, smoothed, |leaf| &derived.level.pieces[leaf as usize].convex);
        patches.sort_unstable_by_key(|patch| (patch.owner, patch.piece));
        for patch in &patches {
            self.add_contact(
                scene,
                row,
                Other::Piece(&derived.level.pieces[patch.piece as usize]),
                &patch.manifold,
            );
        }
        patches.clear();
        self.patches = patches;
    }
}
