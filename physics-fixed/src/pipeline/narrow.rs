//! The narrow phase: turns pairs of boxes into contacts.
//!
//! A pair that has barely moved keeps its contact, whose gaps the solver has kept up to date. A
//! fast pair gets the manifold of the moment when it will meet, with the gap that is left until
//! then, and closes no more than that.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::Zeroable;
use retick::math::Fx;

use super::dimension::{Approach, Dimension, Manifold, Turn, per_axis};
use super::level::StepLevel;
use super::mover::{Activity, Mover};
use super::movers::Proxy;
use super::no_collide::NoCollidePairs;
use super::piece::{Piece, WORN, far_travel};
use super::rest::Dormancy;
use super::tracker::{ContactNote, ContactTracker, LEVEL, seal};
use crate::broad::Pair;
use crate::format::{IMPULSE_CLAMP, MARGIN, ONE, SLOP, SPEED_CLAMP, Units, root, share_of_first};
use crate::solver::{ContactLayout, ContactSetup, Head, StoredContact};
use crate::vector::V3;

/// One collider of a pair.
pub(super) struct PairSide<'a, S: Dimension> {
    pub piece: &'a Piece<S>,
    pub mover: &'a Mover,
    pub row: u32,
    /// Its proxy, or its leaf of the level.
    pub index: u32,
}

impl<S: Dimension> PairSide<'_, S> {
    /// 0 unless the contact can move it.
    #[inline(always)]
    fn mass(&self) -> u64 {
        if self.mover.yields { self.piece.mass } else { 0 }
    }
}

/// What a contact's setup needs of its record. It is read from where a kept one was copied from,
/// which need not wait for the copy.
struct Standing {
    points: u32,
    is_solid: bool,
    least_gap: i32,
}

impl Standing {
    #[inline(always)]
    fn of<const D: usize>(contact: &impl StoredContact) -> Self {
        let (points, is_solid) = (contact.head().points, contact.head().is_solid());
        let gaps = &contact.words()[ContactLayout::<D>::GAPS..][..ContactLayout::<D>::POINTS];
        let least_gap = gaps.iter().zip(0..).fold(i32::MAX, |least, (&gap, at)| {
            least.min(select_unpredictable(at < points, gap, i32::MAX))
        });
        Self { points, is_solid, least_gap }
    }
}

/// The shapes that this step has turned. Most pairs keep their contacts, so a shape is turned only
/// when one needs it.
#[derive(Default)]
pub(super) struct Turned<S: Dimension> {
    /// For each proxy, its place in `shapes` plus one.
    places: Vec<u32>,
    /// Each with its origin, from its body's.
    shapes: Vec<(S::Shape, V3)>,
    pool: Vec<S::Corner>,
}

#[derive(Default)]
pub(super) struct Narrow<S: Dimension> {
    pub tracker: ContactTracker<S::Contact>,
    /// The rows of the sleeping bodies that something has reached.
    pub disturbed: Vec<u32>,
    /// The rows of the bodies that are deep in the level, and so could be pressed through it slowly.
    pub sunk: Vec<u32>,
    turned: Turned<S>,
    approaches: Vec<(u32, Approach)>,
    found: Vec<(u32, Manifold)>,
    seams: S::Seams,
}

/// All that the narrow phase reads.
pub(super) struct NarrowInput<'a, S: Dimension, const D: usize> {
    pub units: &'a Units,
    pub pace: Fx,
    pub pieces: &'a [Piece<S>],
    pub pool: &'a [S::Corner],
    pub level: &'a StepLevel<S, D>,
    pub movers: &'a [Mover],
    pub proxies: &'a [Proxy],
    pub apart: &'a NoCollidePairs,
    pub rest: &'a Dormancy,
    /// Last tick's contacts.
    pub held: &'a [S::Contact],
}

/// The mover of every piece of the level.
static STILL: Mover = Mover::STILL;

impl<'a, S: Dimension, const D: usize> NarrowInput<'a, S, D> {
    #[inline(always)]
    pub fn moving_side(&self, index: u32) -> PairSide<'a, S> {
        let Proxy { row, piece } = self.proxies[index as usize];
        PairSide {
            piece: &self.pieces[piece as usize],
            mover: &self.movers[row as usize],
            row,
            index,
        }
    }

    #[inline(always)]
    fn level_side(&self, leaf: u32) -> PairSide<'a, S> {
        PairSide {
            piece: &self.level.fixtures[leaf as usize].piece,
            mover: &STILL,
            row: LEVEL,
            index: leaf,
        }
    }

    /// Whether the two can have a contact that this step must look at.
    #[inline(always)]
    pub fn can_meet(&self, a: &PairSide<S>, b: &PairSide<S>) -> bool {
        // Two that cannot be pushed matter only if one is awake and the other dynamic, with no
        // dormant contact yet.
        let looked_at = if a.mover.yields | b.mover.yields {
            true
        } else {
            let pushes = |own: &PairSide<S>, other: &PairSide<S>| {
                own.mover.activity == Activity::Awake && other.piece.mass != 0
            };
            (pushes(a, b) || pushes(b, a)) && !self.rest.holds([a.piece.entity, b.piece.entity])
        };
        looked_at
            && a.row != b.row
            && !(a.piece.sensor | b.piece.sensor)
            && a.piece.meets(b.piece)
            && !self.apart.holds([a.piece.body, b.piece.body])
    }

    /// From the first body's origin to the second's.
    #[inline(always)]
    fn between(&self, a: &PairSide<S>, b: &PairSide<S>) -> V3 {
        let to = if b.row == LEVEL {
            self.level.fixtures[b.index as usize].position
        } else {
            b.mover.position
        };
        V3(per_axis::<S, _>(|axis| {
            self.units.length(Fx::from_raw(to.0[axis] - a.mover.position.0[axis])).into()
        }))
    }

    #[inline(always)]
    fn approach(&self, a: &PairSide<S>, b: &PairSide<S>) -> Approach {
        let (a_mover, b_mover) = (a.mover, b.mover);
        let mut travel = V3::ZERO;
        if a_mover.is_swept | b_mover.is_swept {
            let sums = [
                a_mover.free_sum::<S>(self.units.substeps),
                b_mover.free_sum::<S>(self.units.substeps),
            ];
            travel = V3(per_axis::<S, _>(|axis| {
                i64::from(self.units.travel(sums[0].linear[axis]))
                    - i64::from(self.units.travel(sums[1].linear[axis]))
            }));
            // Bodies that fly along together are no threat to each other.
            if b.row != LEVEL
                && travel
                    .map(i64::abs)
                    .0
                    .iter()
                    .all(|&part| part < far_travel(a.piece.thickness.min(b.piece.thickness)))
            {
                travel = V3::ZERO;
            }
        }
        Approach {
            offset: self.between(a, b),
            travel,
            margin: i64::from(MARGIN) + i64::from(a_mover.sway) + i64::from(b_mover.sway),
        }
    }

    fn turn_of(&self, side: &PairSide<S>) -> Turn {
        if side.row == LEVEL {
            self.level.fixtures[side.index as usize].turn
        } else {
            side.mover.turn
        }
    }

    /// A one-way platform holds what lands on top, and lets through whatever is inside it already.
    #[cold]
    fn passes_through(
        &self,
        a: &PairSide<S>,
        b: &PairSide<S>,
        manifold: &Manifold,
        held: Option<&Head>,
    ) -> bool {
        let from_above = |side: &PairSide<S>, normal: V3| {
            S::axes(self.turn_of(side))[1].dot(normal) > i64::from(ONE / 2)
        };
        let wrong_side = (a.piece.one_way && !from_above(a, manifold.normal))
            || (b.piece.one_way && !from_above(b, -manifold.normal));
        let closing = (V3::from(a.mover.velocity.linear) - b.mover.velocity.linear.into())
            .dot(manifold.normal);
        // Once solid it stays so. Once passing it must come clear. A new one may be as deep as its
        // speed explains.
        let deepest = match held {
            Some(held) if held.is_solid() => i64::MAX,
            Some(_) => SLOP.into(),
            None => i64::from(MARGIN) + (8 * closing / i64::from(self.units.tick_rate)).max(0),
        };
        wrong_side || -manifold.gap() > deepest
    }
}

impl Manifold {
    #[inline(always)]
    pub fn gap(&self) -> i64 {
        self.points[..self.count].iter().fold(i64::MAX / 2, |least, point| least.min(point.1))
    }

    /// The mean distance of the closest points from their middle.
    fn spread(&self) -> i64 {
        let limit = self.gap() + i64::from(SLOP);
        let close = || {
            self.points[..self.count]
                .iter()
                .filter(move |point| point.1 < limit)
                .map(|point| point.0)
        };
        let count = close().count() as i64;
        let middle = close().fold(V3::ZERO, |sum, point| sum + point).map(|sum| sum / count);
        root(
            close().map(|point| ((point - middle).square() / 4).min(1 << 60) as i64).sum::<i64>()
                / count,
        ) * 2
    }
}

impl<S: Dimension> Turned<S> {
    #[inline(always)]
    fn place_of(&mut self, side: &PairSide<S>, pool: &[S::Corner]) -> usize {
        let place = &mut self.places[side.index as usize];
        if *place == 0 {
            let (piece, turn) = (side.piece, side.mover.turn);
            let origin = if piece.origin == [0; 3] {
                V3::ZERO
            } else {
                S::rotate(turn, piece.origin.into())
            };
            self.shapes.push((S::turn_shape(&piece.shape, pool, turn, &mut self.pool), origin));
            *place = self.shapes.len() as u32;
        }
        *place as usize - 1
    }

    #[inline(always)]
    fn get(&self, place: usize) -> (S::View<'_>, V3) {
        (S::view(&self.shapes[place].0, &self.pool), self.shapes[place].1)
    }
}

impl<S: Dimension> Narrow<S> {
    /// Fills the tracker, and lists the sleeping bodies that were disturbed.
    #[inline(never)]
    pub fn collide<const D: usize>(&mut self, scene: &NarrowInput<S, D>, pairs: &[Pair]) {
        self.tracker.open(scene.held);
        self.disturbed.clear();
        self.sunk.clear();
        self.turned.places.clear();
        self.turned.places.resize(scene.proxies.len(), 0);
        self.turned.shapes.clear();
        self.turned.pool.clear();
        // Pairs are sorted, so those of one proxy with the level come together, after its others.
        let mut rest = pairs;
        while let [pair, after @ ..] = rest {
            let a = scene.moving_side(pair.a);
            let b = match pair.level_leaf() {
                None => scene.moving_side(pair.b),
                Some(leaf) if after.first().is_none_or(|next| next.a != pair.a) => {
                    scene.level_side(leaf)
                }
                Some(_) => {
                    let run;
                    (run, rest) =
                        rest.split_at(rest.iter().take_while(|next| next.a == pair.a).count());
                    self.meet_level(scene, &a, run);
                    continue;
                }
            };
            if scene.can_meet(&a, &b) {
                self.meet(scene, &a, &b);
            }
            rest = after;
        }
    }

    #[inline(always)]
    fn meet<const D: usize>(
        &mut self,
        scene: &NarrowInput<S, D>,
        a: &PairSide<S>,
        b: &PairSide<S>,
    ) {
        let run = self.tracker.find(scene.held, [a.piece.entity, b.piece.entity]);
        // The bounds on its wear and its points are checked since a snapshot may hold any words.
        if let [held] = &scene.held[run.clone()]
            && let most =
                a.piece.most_wear.min(if b.row == LEVEL { WORN } else { b.piece.most_wear })
            && (0..most).contains(&held.words()[ContactLayout::<D>::WEAR])
            && held.head().seal
                == seal([a.piece.digest, b.piece.digest], [a.mover.digest, b.mover.digest])
            && (1..=ContactLayout::<D>::POINTS as u32).contains(&held.head().points)
        {
            self.tracker.claimed[run.start] = true;
            // Rounding adds up in the gaps, so even a contact at rest wears out in time.
            let wear = held.words()[ContactLayout::<D>::WEAR] + most / 128 + 1;
            self.tracker.contacts.extend_from_slice(std::slice::from_ref(held));
            let kept = self.tracker.contacts.last_mut().expect("one was just added");
            kept.words_mut()[ContactLayout::<D>::WEAR] = wear;
            return self.set_up(scene, a, b, Standing::of::<D>(held));
        }
        self.meet_anew(scene, a, b, run);
    }

    #[inline(never)]
    fn meet_anew<const D: usize>(
        &mut self,
        scene: &NarrowInput<S, D>,
        a: &PairSide<S>,
        b: &PairSide<S>,
        run: Range<usize>,
    ) {
        let (mut approach, pool) = (scene.approach(a, b), scene.pool);
        let between = approach.offset;
        // Bounding spheres dismiss a pair before either shape is turned. They are about the
        // shapes' own origins.
        if S::AXES == 2 || (a.piece.origin == [0; 3] && b.piece.origin == [0; 3]) {
            let reach = i64::from(a.piece.reach)
                + i64::from(b.piece.reach)
                + approach.margin
                + approach.travel.taxicab();
            if between.square() > i128::from(reach).pow(2) {
                return;
            }
        }
        let places = [
            Some(self.turned.place_of(a, pool)),
            (b.row != LEVEL).then(|| self.turned.place_of(b, pool)),
        ];
        let get = |place: Option<usize>| {
            place.map_or_else(
                || (scene.level.view(b.index), V3::ZERO),
                |place| self.turned.get(place),
            )
        };
        let ((first, origin), (second, second_origin)) = (get(places[0]), get(places[1]));
        approach.offset = between + second_origin - origin;
        let mut manifold = Manifold::default();
        if S::manifold([first, second], &approach, &mut manifold) {
            self.record(scene, [a, b], &manifold, [origin, between], run);
        }
    }

    /// Meets several pieces of the level as one surface. Where that has seams, its contacts are
    /// always found anew.
    #[inline(never)]
    fn meet_level<const D: usize>(
        &mut self,
        scene: &NarrowInput<S, D>,
        a: &PairSide<S>,
        pairs: &[Pair],
    ) {
        let sides = pairs.iter().filter_map(|pair| Some(scene.level_side(pair.level_leaf()?)));
        // Along a path, one piece can hide another however they are joined.
        let has_seams = a.mover.is_swept || !sides.clone().all(|b| S::is_seamless(&b.piece.shape));
        self.approaches.clear();
        for b in sides.filter(|b| scene.can_meet(a, b)) {
            if !has_seams || b.piece.one_way || a.piece.one_way {
                self.meet(scene, a, &b);
            } else {
                self.approaches.push((b.index, scene.approach(a, &b)));
            }
        }
        if self.approaches.is_empty() {
            return;
        }
        let place = self.turned.place_of(a, scene.pool);
        let ((body, origin), mut found) = (self.turned.get(place), std::mem::take(&mut self.found));
        self.approaches
            .iter_mut()
            .for_each(|(_, approach)| approach.offset = approach.offset - origin);
        let pieces = |leaf: u32| (scene.level.view(leaf), scene.level.fixtures[leaf as usize].row);
        S::meet_level(body, &self.approaches, pieces, &mut self.seams, &mut found);
        // The triangles of one mesh have consecutive leaves, so this keeps a pair's contacts
        // together.
        found.sort_unstable_by_key(|&(leaf, _)| leaf);
        for (leaf, manifold) in found.drain(..) {
            let b = scene.level_side(leaf);
            let run = self.tracker.find(scene.held, [a.piece.entity, b.piece.entity]);
            self.record(scene, [a, &b], &manifold, [origin, scene.between(a, &b)], run);
        }
        self.found = found;
    }

    /// Makes a contact of a manifold. `origin` is the first shape's, and `between` leads to the
    /// second body.
    #[inline(always)]
    fn record<const D: usize>(
        &mut self,
        scene: &NarrowInput<S, D>,
        [a, b]: [&PairSide<S>; 2],
        manifold: &Manifold,
        [origin, between]: [V3; 2],
        run: Range<usize>,
    ) {
        debug_assert!(manifold.count <= ContactLayout::<D>::POINTS);
        let (olds, contact) =
            (&scene.held[run.clone()], self.tracker.contacts.push_mut(S::Contact::zeroed()));
        self.tracker.claimed[run].fill(true);
        let mut flags = olds.first().map_or(0, |old| old.head().flags & Head::TOUCHING);
        let one_way = a.piece.one_way | b.piece.one_way;
        if one_way && scene.passes_through(a, b, manifold, olds.first().map(StoredContact::head)) {
            flags |= Head::PASSING;
        }
        let facet = if b.row == LEVEL { scene.level.fixtures[b.index as usize].facet } else { 0 };
        let colliders = [a.piece.entity.bits(), b.piece.entity.bits()];
        *contact.head_mut() =
            Head { colliders, seal: 0, facet, points: manifold.count as u32, flags };
        let (words, centre) = (contact.words_mut(), V3::from(a.mover.centre));
        let mut put = |at: usize, vector: V3| {
            (0..D).for_each(|axis| words[at + axis] = vector.0[axis] as i32)
        };
        put(ContactLayout::<D>::NORMAL, manifold.normal);
        if b.row != LEVEL {
            put(
                ContactLayout::<D>::OFFSET,
                between - manifold.moved + b.mover.centre.into() - centre,
            );
        }
        let points = &manifold.points[..manifold.count.min(ContactLayout::<D>::POINTS)];
        points.iter().enumerate().for_each(|(at, point)| {
            put(ContactLayout::<D>::ARMS + at * D, point.0 + origin - centre)
        });
        for (word, point) in words[ContactLayout::<D>::GAPS..].iter_mut().zip(points) {
            *word = scene.units.gap(point.1.clamp(-1 << 30, 1 << 30) as i32);
        }
        if D == 3 && manifold.count > 1 {
            words[ContactLayout::<D>::SPREAD] = manifold.spread() as i32;
        }
        // A one-way contact is judged anew on each tick, and a foreseen one has the geometry of
        // another moment.
        if one_way || manifold.moved != V3::ZERO {
            words[ContactLayout::<D>::WEAR] = WORN;
        }
        // Impulses are handed on only from a contact whose normal was within 29 degrees of this
        // one.
        let agreement = |old: &&S::Contact| {
            vector::<D>(old.words(), ContactLayout::<D>::NORMAL).dot(manifold.normal)
        };
        if let Some(old) = olds
            .iter()
            .max_by_key(agreement)
            .filter(|old| flags & Head::PASSING == 0 && agreement(old) > i64::from(ONE / 8 * 7))
        {
            hand_over::<D>(old.words(), old.head().points as usize, words, points.len());
        }
        let standing = Standing::of::<D>(contact);
        self.set_up(scene, a, b, standing);
    }

    /// Adds what the solver needs to know of the last contact.
    #[inline(always)]
    fn set_up<const D: usize>(
        &mut self,
        scene: &NarrowInput<S, D>,
        a: &PairSide<S>,
        b: &PairSide<S>,
        Standing { points, is_solid, least_gap }: Standing,
    ) {
        self.tracker.notes.push(ContactNote {
            rows: [a.row, b.row],
            digests: [a.piece.digest, b.piece.digest],
            touches: is_solid & (least_gap <= scene.units.slop_gap),
        });
        let setup = self.tracker.setups.push_mut(ContactSetup::zeroed());
        // Only one of the two can be asleep, or `can_meet` would have refused them.
        if a.mover.activity == Activity::Asleep || b.mover.activity == Activity::Asleep {
            self.disturbed.push(if a.mover.activity == Activity::Asleep { a.row } else { b.row });
        }
        // Left with no points, it does not reach the solver. Nothing then updates its gaps, so it
        // is not kept.
        let words = self.tracker.contacts.last_mut().expect("one was just added").words_mut();
        if !is_solid || a.mass() | b.mass() == 0 {
            words[ContactLayout::<D>::WEAR] = WORN;
            return;
        }
        if least_gap < -scene.units.slop_gap
            && b.row == LEVEL
            && least_gap < -scene.units.gap(a.piece.thickness / 4)
            && self.sunk.last() != Some(&a.row)
        {
            self.sunk.push(a.row);
        }
        (setup.share, setup.points) = (share_of_first(a.mass(), b.mass()), points as i32);
        (setup.friction, setup.restitution) =
            (a.piece.friction_with(b.piece), a.piece.restitution.max(b.piece.restitution));
        setup.rolling = a.piece.rolling_with(b.piece);
        if a.piece.has_belt | b.piece.has_belt {
            let normal = vector::<D>(words, ContactLayout::<D>::NORMAL);
            let belt = |side: &PairSide<S>, outward: V3| {
                S::belt(side.piece.conveyor.into(), scene.turn_of(side), outward)
            };
            let paced = |part: i64| {
                (Fx::from_raw(part << 16) * scene.pace)
                    .raw()
                    .clamp(-i64::from(SPEED_CLAMP) << 16, i64::from(SPEED_CLAMP) << 16)
                    >> 16
            };
            let [x, y, z] = (belt(b, -normal) - belt(a, normal)).map(paced).words();
            (setup.has_belt, setup.belt) = (-1, [x, y, z, 0]);
        }
    }
}

#[inline(always)]
fn vector<const D: usize>(words: &[i32], at: usize) -> V3 {
    V3::from([words[at], words[at + 1], if D == 3 { words[at + D - 1] } else { 0 }])
}

/// Each old point hands its impulse to the nearest new one, so that none is lost when a manifold
/// changes form.
#[inline(always)]
fn hand_over<const D: usize>(old: &[i32], old_points: usize, new: &mut [i32], points: usize) {
    let arm = |words: &[i32], at: usize| vector::<D>(words, ContactLayout::<D>::ARMS + at * D);
    for from in 0..old_points.min(ContactLayout::<D>::POINTS) {
        let distance = |to: usize| (arm(new, to) - arm(old, from)).taxicab();
        let mut nearest = (0, distance(0));
        for to in 1..ContactLayout::<D>::POINTS {
            let is_nearer = (to < points) & (distance(to) < nearest.1);
            nearest = select_unpredictable(is_nearer, (to, distance(to)), nearest);
        }
        let held = &mut new[ContactLayout::<D>::PUSHES + nearest.0];
        *held = held.saturating_add(old[ContactLayout::<D>::PUSHES + from]).clamp(0, IMPULSE_CLAMP);
    }
    let loads = ContactLayout::<D>::FRICTION..ContactLayout::<D>::WEAR;
    new[loads.clone()].copy_from_slice(&old[loads]);
}
