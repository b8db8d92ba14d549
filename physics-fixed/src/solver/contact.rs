//! Eight contacts in lanes, and how they are loaded and stored.
//!
//! An impulse is held as the speed that it gives the pair's reduced mass, so mass appears only as a
//! share.

use bytemuck::Zeroable;

use super::bodies::{Bodies, BodyPair, InertiaLanes, Slots};
use super::constants::{MOST_RESPONSE, MOST_SPEED, StepConstants};
use super::record::{ContactLayout, ContactSetup};
use super::vector::{Vector, each};
use crate::format::{ONE, SPEED_BITS, Softness};
use crate::lanes::{Lanes, Quad, Row, WIDTH};

/// One direction in which a contact pushes, at one place.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct ContactAxis<const A: usize> {
    /// What each body's spin adds to the speed of parting.
    pub levers: [[Row; A]; 2],
    /// What an impulse adds to each body's spin, in Q12.20.
    pub responses: [[Row; A]; 2],
    /// The impulse that cancels a unit of speed. It is 0 for a point that a lane lacks.
    pub mass: Row,
    /// The most impulse: less on a long lever, so that the spin it gives stays in range.
    pub most: Row,
    pub impulse: Row,
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct ContactPoint<const A: usize> {
    pub axis: ContactAxis<A>,
    pub first_gap: Row,
    pub gap: Row,
    /// The speed of parting before the step.
    pub first_speed: Row,
    /// The sum of its impulses over the substeps.
    pub pushed: Row,
}

/// Two points that are solved as one, or the first would tip a flat landing over. Of four, those
/// across from each other.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Block<const A: usize> {
    pub points: [ContactPoint<A>; 2],
    /// Rigid, then soft. In Q8.24: what an impulse at the other point takes from the first and from
    /// the second, and one over what the two leave of an impulse between them.
    pub couplings: [[Row; 3]; 2],
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct ContactBatch<const D: usize, const A: usize> {
    /// Each lane's contact.
    pub members: [u32; WIDTH],
    pub slots: Slots,
    /// The most points of any lane.
    pub points: usize,
    pub bounces: bool,
    pub rolls: bool,
    /// The normal, then the tangents.
    pub frame: [[Row; D]; D],
    pub share: Row,
    pub friction: Row,
    pub restitution: Row,
    pub bias: Row,
    pub mass_scale: Row,
    /// Along each tangent, and in three dimensions then against twisting.
    pub grips: [ContactAxis<A>; A],
    /// The speed of a conveyor along each tangent.
    pub belts: [Row; A],
    /// The most impulse against twisting and against rolling, for a unit of load, in Q8.24.
    pub twisting: Row,
    pub rolling: Row,
    pub blocks: [Block<A>; A],
    pub rollers: [ContactAxis<A>; A],
}

impl<const A: usize> ContactAxis<A> {
    /// `linear` is what the masses alone add to one over `mass`, in Q12.20. [`Self::weigh`] must
    /// follow: the two are apart so that the divisions of all the axes can run side by side.
    #[inline(always)]
    fn aim<L: Lanes>(
        &mut self,
        levers: [Vector<L, A>; 2],
        inertias: &[InertiaLanes<L, A>; 2],
        linear: i32,
        impulse: L,
    ) {
        let responses = each!(side in 2 => inertias[side].agility.respond::<30>(levers[side]));
        let turning = L::round_within::<30>(
            levers[0].dot(responses[0]) + levers[1].dot(responses[1]),
            MOST_RESPONSE,
        );
        (turning + L::splat(linear)).max(L::splat(1 << 20)).store(&mut self.mass);
        responses[0].greatest().max(responses[1].greatest()).store(&mut self.most);
        impulse.store(&mut self.impulse);
        for side in 0..2 {
            levers[side].store(&mut self.levers[side]);
            responses[side].store(&mut self.responses[side]);
        }
    }

    /// Turns the give and the greatest response, which `aim` has left there, into `mass` and `most`.
    #[inline(always)]
    fn weigh<L: Lanes>(&mut self, exists: L) {
        let (give, response) = (L::load(&self.mass), L::load(&self.most));
        let mass = L::splat(1 << 20).ratio::<30>(give).and(exists);
        let mut most = mass.mul_up::<30>(L::splat(MOST_SPEED << SPEED_BITS));
        let whips = (response - give).greater(give).and(exists);
        if whips.bits() != 0 {
            most = whips.select(L::splat(MOST_SPEED << SPEED_BITS).ratio::<21>(response), most);
        }
        mass.store(&mut self.mass);
        most.store(&mut self.most);
        L::load(&self.impulse).within(most).store(&mut self.impulse);
    }
}

impl<const A: usize> Block<A> {
    #[inline(always)]
    fn couple<L: Lanes>(&mut self, mass_scale: L) {
        let (first, second) = (&self.points[0].axis, &self.points[1].axis);
        let terms = each!(side in 2 => Vector::<L, A>::load(&first.levers[side]).dot(Vector::load(&second.responses[side])));
        let between = L::round_within::<30>(terms[0] + terms[1], MOST_RESPONSE) + L::splat(1 << 20);
        let between = between.and(L::load(&second.mass).greater(L::splat(0)));
        let mut takes = [
            between.mul_up::<26>(L::load(&first.mass)),
            between.mul_up::<26>(L::load(&second.mass)),
        ];
        for rows in &mut self.couplings {
            // Two points in one place would leave nothing, so the gain is bounded.
            let left = (L::splat(1 << 24) - takes[0].mul_up::<24>(takes[1])).max(L::splat(1 << 20));
            Vector([takes[0], takes[1], L::splat(1 << 24).ratio::<24>(left)]).store(rows);
            takes = each!(at in 2 => takes[at].mul_up::<30>(mass_scale));
        }
    }
}

/// The levers of a push along `direction`, in rims, given the arm of each body.
#[inline(always)]
fn levers<L: Lanes, const D: usize, const A: usize>(
    direction: Vector<L, D>,
    arms: [Vector<L, D>; 2],
    inertias: &[InertiaLanes<L, A>; 2],
) -> [Vector<L, A>; 2] {
    [inertias[0].in_rims(direction.cross(arms[0])), inertias[1].in_rims(arms[1].cross(direction))]
}

/// The most words of a contact.
pub(super) const WORDS: usize = ContactLayout::<3>::WORDS;

impl<const D: usize, const A: usize> ContactBatch<D, A> {
    /// Where each lane's item begins in an array of items of `quads` each.
    #[inline(always)]
    fn sources(&self, quads: usize) -> [u32; WIDTH] {
        each!(lane in WIDTH => self.members[lane] * quads as u32)
    }

    /// Loads the contacts, and adds the impulses that they ended the last tick with to their
    /// bodies' pushes. `words` is working memory.
    #[inline(always)]
    pub fn prepare<L: Lanes>(
        &mut self,
        records: &[Quad],
        setups: &[Quad],
        bodies: &mut Bodies<D>,
        constants: &StepConstants,
        words: &mut [L; WORDS],
    ) {
        let zero = L::splat(0);
        let (sources, setup_sources) =
            (self.sources(ContactLayout::<D>::QUADS), self.sources(ContactSetup::QUADS as usize));
        for (at, quad) in
            words[..ContactLayout::<D>::WORDS].as_chunks_mut().0.iter_mut().enumerate()
        {
            *quad = L::gather(&records[ContactLayout::<D>::HEAD_QUADS + at..], &sources);
        }
        let [a, b, share, count] = L::gather(setups, &setup_sources);
        let [friction, restitution, rolling, has_belt] = L::gather(&setups[1..], &setup_sources);
        self.slots = bytemuck::cast([a.to_array(), b.to_array()]);
        // The batch does the work that its most demanding lane needs.
        self.points = 1;
        for more in 1..ContactLayout::<D>::POINTS {
            self.points += usize::from(count.greater(L::splat(more as i32)).bits() != 0);
        }
        self.rolls = rolling.greater(zero).bits() != 0;
        share.store(&mut self.share);
        friction.store(&mut self.friction);
        restitution.store(&mut self.restitution);
        let belt = if has_belt.bits() == 0 {
            Vector::zero()
        } else {
            Vector::of(&L::gather(&setups[2..], &setup_sources))
        };
        let (inertias, pair) = (
            InertiaLanes::gather(&bodies.inertias, &self.slots, share),
            BodyPair::gather(&bodies.velocities, &self.slots),
        );
        let centre = self.prepare_points(words, count, &inertias, &pair, constants);
        self.prepare_friction(words, centre, belt, &inertias, &pair);
        for at in 0..self.paired_points() {
            self.blocks[at / 2].points[at % 2].axis.weigh(count.greater(L::splat(at as i32)));
        }
        for grip in &mut self.grips[..D - 1] {
            grip.weigh(L::splat(-1));
        }
        for block in &mut self.blocks[..self.points.div_ceil(2) * usize::from(self.points > 1)] {
            block.couple(L::load(&self.mass_scale));
        }
        if (D == 3 && self.points > 1) || self.rolls {
            self.prepare_turning(words, count, rolling, &inertias);
        }
        self.warm_start::<L>(&mut bodies.pushes);
    }

    /// Returns where friction acts: the middle of the points that are closest, as each body's arm.
    #[inline(always)]
    fn prepare_points<L: Lanes>(
        &mut self,
        words: &[L; WORDS],
        count: L,
        inertias: &[InertiaLanes<L, A>; 2],
        pair: &BodyPair<L, D, A>,
        constants: &StepConstants,
    ) -> [Vector<L, D>; 2] {
        let (normal, offset) = (
            Vector::<L, D>::of(&words[ContactLayout::<D>::NORMAL..]),
            Vector::of(&words[ContactLayout::<D>::OFFSET..]),
        );
        let (zero, share, parting) =
            (L::splat(0), L::load(&self.share), pair.relative().dot(normal));
        // A share of 0 or 1 means that one body is immovable, which gets the stiffer spring.
        let both_move = share.greater(zero).and(L::splat(ONE).greater(share));
        let (contact, ground) = (Softness::CONTACT, Softness::GROUND);
        let mass_scale =
            both_move.select(L::splat(contact.mass_scale), L::splat(ground.mass_scale));
        let (mut least, mut fastest) = (words[ContactLayout::<D>::GAPS], zero);
        for at in 1..self.points {
            least = count
                .greater(L::splat(at as i32))
                .select(least.min(words[ContactLayout::<D>::GAPS + at]), least);
        }
        let (mut sum, mut close) = (Vector::zero(), zero);
        for at in 0..self.paired_points() {
            let (point, gap) =
                (&mut self.blocks[at / 2].points[at % 2], words[ContactLayout::<D>::GAPS + at]);
            let (arm, exists) = (
                Vector::of(&words[ContactLayout::<D>::ARMS + at * D..]),
                count.greater(L::splat(at as i32)),
            );
            let [a, b] = levers(normal, [arm, arm - offset], inertias);
            let impulse = words[ContactLayout::<D>::PUSHES + at].max(zero);
            point.axis.aim(
                [a.and(inertias[0].leans), b.and(inertias[1].leans)],
                inertias,
                1 << 20,
                impulse,
            );
            let speed = L::round_up::<30>(parting + pair.turning(&point.axis.levers)).and(exists);
            speed.store(&mut point.first_speed);
            gap.store(&mut point.first_gap);
            gap.store(&mut point.gap);
            point.pushed = Row::default();
            fastest = fastest.max(speed.abs());
            let counts = exists.and((least + L::splat(constants.slop_gap)).greater(gap));
            // A set mask is -1, so subtracting it counts.
            (sum, close) = (sum + arm.and(counts), close - counts);
        }
        // An overlap that is deeper than a step at its speed explains is a load, not an impact. A
        // speed has two more bits than a gap.
        let depth = (least + L::splat(4 * constants.slop_gap)).min(zero).negated();
        let explained = fastest.mul::<2>(L::splat(1));
        let is_loaded = depth.mul::<30>(L::splat(constants.substep_part)).greater(explained);
        let restitution = is_loaded.select(zero, L::load(&self.restitution));
        restitution.store(&mut self.restitution);
        // What bounces parts by itself, and pushing it apart as well would add energy.
        let lively =
            fastest.greater(L::splat(constants.bounce_speed)).and(restitution.greater(zero));
        self.bounces = lively.bits() != 0;
        lively
            .select(zero, both_move.select(L::splat(contact.bias), L::splat(ground.bias)))
            .store(&mut self.bias);
        mass_scale.store(&mut self.mass_scale);
        normal.store(&mut self.frame[0]);
        let mut part = L::splat(ONE);
        for more in 1..ContactLayout::<D>::POINTS as i32 {
            part = close.greater(L::splat(more)).select(L::splat(ONE / (more + 1)), part);
        }
        let centre = if self.points == 1 { sum } else { sum.mul::<30>(part) };
        [centre, centre - offset]
    }

    #[inline(always)]
    fn prepare_friction<L: Lanes>(
        &mut self,
        words: &[L; WORDS],
        arms: [Vector<L, D>; 2],
        belt: Vector<L, D>,
        inertias: &[InertiaLanes<L, A>; 2],
        pair: &BodyPair<L, D, A>,
    ) {
        let (normal, held) = (
            Vector::<L, D>::load(&self.frame[0]),
            Vector::of(&words[ContactLayout::<D>::FRICTION..]),
        );
        if D == 2 {
            normal.perp().store(&mut self.frame[1]);
        } else {
            // The first tangent lies where friction is about to pull, so that the two limits make
            // Coulomb's circle.
            let turning = each!(side in 2 => Vector::<L, D>::of(&pair.spins[side].0).cross::<D>(inertias[side].in_rims(arms[side])));
            let sliding = pair.relative() + turning[1] - turning[0] + belt;
            let aside = normal.cross::<D>((held - sliding.mul::<2>(L::splat(1))).direction());
            // With no sliding to go by, any axis that is not near the normal will do.
            let any = Vector::axis(1)
                .or_else(normal.0[0].abs().greater(L::splat(ONE / 2)), Vector::axis(0));
            let second = aside
                .or_else(aside.greatest().greater(L::splat(1 << 14)), normal.cross(any))
                .direction();
            second.cross::<D>(normal).store(&mut self.frame[1]);
            second.store(&mut self.frame[D - 1]);
        }
        for at in 0..D - 1 {
            let tangent = Vector::load(&self.frame[1 + at]);
            self.grips[at].aim(
                levers(tangent, arms, inertias),
                inertias,
                1 << 20,
                L::round::<30>(held.dot(tangent)),
            );
            L::round::<30>(belt.dot(tangent)).store(&mut self.belts[at]);
        }
    }

    /// Twisting and rolling are measured on the smaller of the two rims.
    #[inline(always)]
    fn prepare_turning<L: Lanes>(
        &mut self,
        words: &[L; WORDS],
        count: L,
        rolling: L,
        inertias: &[InertiaLanes<L, A>; 2],
    ) {
        let (per_rim, held) = (
            inertias[0].per_rim.max(inertias[1].per_rim),
            Vector::<L, A>::of(&words[ContactLayout::<D>::TURNING..]),
        );
        let parts = [
            inertias[0].per_rim.ratio::<30>(per_rim).negated(),
            inertias[1].per_rim.ratio::<30>(per_rim),
        ];
        let most = L::splat(2 * (ONE - 1)).ratio::<1>(per_rim);
        let spread = if D == 3 {
            words[ContactLayout::<D>::SPREAD].max(L::splat(0)).min(most)
        } else {
            L::splat(0)
        };
        spread.mul_up::<7>(per_rim).mul_up::<24>(L::load(&self.friction)).store(&mut self.twisting);
        rolling.min(most).mul_up::<7>(per_rim).store(&mut self.rolling);
        for at in usize::from(D == 2)..if self.rolls { D } else { 1 } {
            let about = if D == 2 {
                Vector::axis(0)
            } else {
                Vector::of(&Vector::<L, D>::load(&self.frame[at]).0)
            };
            let (axis, exists) = match at {
                0 => (&mut self.grips[A - 1], count.greater(L::splat(1))),
                _ => (&mut self.rollers[at - 1], rolling.greater(L::splat(0))),
            };
            axis.aim(
                each!(side in 2 => about.mul::<30>(parts[side])),
                inertias,
                0,
                L::round::<30>(held.dot(about)),
            );
            axis.weigh(exists);
        }
    }

    #[inline(always)]
    pub fn frame<L: Lanes>(&self) -> [Vector<L, D>; D] {
        each!(at in D => Vector::load(&self.frame[at]))
    }

    /// Points are solved in blocks of two, so an odd one gets a partner of no mass.
    #[inline(always)]
    pub fn paired_points(&self) -> usize {
        if self.points == 1 {
            1
        } else {
            self.points.next_multiple_of(2).min(ContactLayout::<D>::POINTS)
        }
    }

    /// Whether any lane has a patch that resists twisting.
    #[inline(always)]
    pub fn twists(&self) -> bool {
        D == 3 && self.points > 1
    }

    #[inline(always)]
    fn warm_start<L: Lanes>(&self, pushes: &mut [Quad]) {
        let (mut pair, mut held) =
            (BodyPair::<L, D, A>::gather(pushes, &self.slots), Vector::<L, D>::zero());
        for at in 0..self.points {
            let axis = &self.blocks[at / 2].points[at % 2].axis;
            pair.turn(&axis.responses, L::load(&axis.impulse));
            held.0[0] = held.0[0] + L::load(&axis.impulse);
        }
        for axis in self.grips[..D - 1 + usize::from(self.twists())]
            .iter()
            .chain(&self.rollers[..usize::from(self.rolls) * (D - 1)])
        {
            pair.turn(&axis.responses, L::load(&axis.impulse));
        }
        for at in 1..D {
            held.0[at] = L::load(&self.grips[at - 1].impulse);
        }
        pair.scatter(
            Vector::blend::<30, D>(self.frame(), held),
            L::load(&self.share),
            pushes,
            &self.slots,
        );
    }

    /// Writes the gaps, the impulses and the wear back to each contact, and the outcome to its
    /// setup.
    #[inline(always)]
    pub fn finish<L: Lanes>(&self, records: &mut [Quad], setups: &mut [Quad], travels: &[Quad]) {
        let (mut words, zero, sources) =
            ([L::splat(0); WORDS], L::splat(0), self.sources(ContactLayout::<D>::QUADS));
        let (records, wear_quad) =
            (&mut records[ContactLayout::<D>::HEAD_QUADS..], ContactLayout::<D>::WEAR / 4);
        words.as_chunks_mut().0[wear_quad] = L::gather(&records[wear_quad..], &sources);
        // A contact that bounced is parting, so its impulses would be a poor start for the next
        // tick.
        let (stays, mut speed, mut pushed) = (L::load(&self.bias).greater(zero), zero, zero);
        for at in 0..ContactLayout::<D>::POINTS {
            if at >= self.points {
                break;
            }
            let point = &self.blocks[at / 2].points[at % 2];
            words[ContactLayout::<D>::GAPS + at] =
                L::load(&point.gap).and(L::load(&point.axis.mass).greater(zero));
            words[ContactLayout::<D>::PUSHES + at] = L::load(&point.axis.impulse).and(stays);
            (speed, pushed) =
                (speed.min(L::load(&point.first_speed)), pushed.or(L::load(&point.pushed)));
        }
        let (mut sliding, mut turning) = (Vector::<L, D>::zero(), Vector::<L, D>::zero());
        for at in 1..D {
            sliding.0[at] = L::load(&self.grips[at - 1].impulse);
            turning.0[at] = if self.rolls { L::load(&self.rollers[at - 1].impulse) } else { zero };
        }
        turning.0[0] = if self.twists() { L::load(&self.grips[A - 1].impulse) } else { zero };
        let turning = if D == 2 {
            [turning.0[1]; D]
        } else {
            Vector::blend::<30, D>(self.frame(), turning).0
        };
        words[ContactLayout::<D>::FRICTION..][..D]
            .copy_from_slice(&Vector::blend::<30, D>(self.frame(), sliding).and(stays).0);
        words[ContactLayout::<D>::TURNING..][..A]
            .copy_from_slice(&Vector::<L, A>::of(&turning).and(stays).0);
        let (moved, most) = (BodyPair::<L, D, A>::gather(travels, &self.slots), L::splat(1 << 28));
        // Four terms of at most 2^28 each, so the wear cannot overflow.
        let turned = moved.spins[0].greatest().min(most) + moved.spins[1].greatest().min(most);
        words[ContactLayout::<D>::WEAR] = words[ContactLayout::<D>::WEAR].min(most)
            + moved.relative().greatest().min(most)
            + turned;
        for (at, quad) in words[..ContactLayout::<D>::NORMAL].as_chunks().0.iter().enumerate() {
            L::scatter(*quad, &mut records[at..], &sources);
        }
        L::scatter(
            [speed.negated(), pushed, zero, zero],
            &mut setups[2..],
            &self.sources(ContactSetup::QUADS as usize),
        );
    }
}
