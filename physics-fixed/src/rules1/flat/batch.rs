//! Eight contacts at a time: the passes of the contact solver, written once for every back end.

use super::constraint::Constraint;
use crate::format::{GAP_BITS, ONE, PUSH_SPEED, SPEED_BITS, SPEED_CLAMP, Softness};
use crate::lanes::{Lanes, Quad, Row, WIDTH};

/// The most that a point's impulse changes its own velocity in a substep, in metres a second.
///
/// With it nothing overflows the 8,192 of Q14.18. Parts of velocities stay within 512 and levers within 1.5, so a
/// point closes at under 3,000; two impulses and an allowance add 4,800 at most. A spin gains under 4.4 times this.
const MOST_SPEED: i32 = 1600;

/// How one point resists motion along the normal or the tangent.
#[derive(Clone, Copy, Default)]
struct Axis {
    levers: [Row; 2],
    /// The spin that a unit of impulse gives each body, in Q8.24.
    responses: [Row; 2],
    /// One over `mass`, and its reciprocal. They outlast the step, since a lane that is unchanged needs no division.
    give: Row,
    reciprocal: Row,
    mass: Row,
    impulse: Row,
    /// The most impulse: less on a long lever, so that the spin it gives stays in range.
    most: Row,
}

#[derive(Clone, Copy, Default)]
struct Point {
    normal: Axis,
    tangent: Axis,
    soft_mass: Row,
    first_gap: Row,
    gap: Row,
    /// The relative velocity along the normal before the step.
    first_speed: Row,
    /// The sum of its impulses over the substeps.
    pushed: Row,
}

#[derive(Clone, Copy, Default)]
pub struct Batch {
    /// Where each lane's constraint begins, in quads.
    pub sources: [u32; WIDTH],
    slots: [[u32; WIDTH]; 2],
    normal: [Row; 2],
    share: Row,
    friction: Row,
    restitution: Row,
    bias: Row,
    release: Row,
    points: [Point; 2],
    point_count: usize,
    bounces: bool,
}

/// The velocities of the two bodies of each lane, while a pass works on them.
struct Pairs<L> {
    linear: [[L; 2]; 2],
    spins: [L; 2],
}

impl<L: Lanes> Pairs<L> {
    #[inline(always)]
    fn gather(quads: &[Quad], slots: &[[u32; WIDTH]; 2]) -> Self {
        let (a, b) = (L::gather(quads, &slots[0]), L::gather(quads, &slots[1]));
        Self { linear: [[a[0], a[1]], [b[0], b[1]]], spins: [a[2], b[2]] }
    }

    /// Shares the impulse `push` between the bodies, and stores them.
    #[inline(always)]
    fn scatter(self, push: [L; 2], share: L, quads: &mut [Quad], slots: &[[u32; WIDTH]; 2]) {
        let Self { linear: [a, b], spins } = self;
        let (x, y) = (L::round::<30>(push[0].times(share)), L::round::<30>(push[1].times(share)));
        let (a, b) = ([a[0] - x, a[1] - y], [b[0] + (push[0] - x), b[1] + (push[1] - y)]);
        L::scatter([bounded(a[0]), bounded(a[1]), spins[0], L::splat(0)], quads, &slots[0]);
        L::scatter([bounded(b[0]), bounded(b[1]), spins[1], L::splat(0)], quads, &slots[1]);
    }

    /// The second body's velocity less the first's, along `direction`.
    #[inline(always)]
    fn along(&self, direction: [L; 2]) -> L::Wide {
        let [a, b] = self.linear;
        (b[0] - a[0]).times(direction[0]) + (b[1] - a[1]).times(direction[1])
    }

    /// What the spins add to the relative velocity on `axis`.
    #[inline(always)]
    fn turning(&self, axis: &Axis) -> L::Wide {
        self.spins[1].times(L::load(&axis.levers[1])) - self.spins[0].times(L::load(&axis.levers[0]))
    }

    #[inline(always)]
    fn spin_up(&mut self, axis: &Axis, impulse: L) {
        self.spins[0] = bounded(self.spins[0] - L::round::<24>(impulse.times(L::load(&axis.responses[0]))));
        self.spins[1] = bounded(self.spins[1] + L::round::<24>(impulse.times(L::load(&axis.responses[1]))));
    }

    /// Takes `excess` from the impulse on `axis`, within bounds, and returns the change.
    #[inline(always)]
    fn correct(&mut self, axis: &mut Axis, excess: L, least: L, most: L) -> L {
        let held = L::load(&axis.impulse);
        let impulse = (held - excess).max(least).min(most);
        impulse.store(&mut axis.impulse);
        self.spin_up(axis, impulse - held);
        impulse - held
    }
}

impl Axis {
    #[inline(always)]
    fn prepare<L: Lanes>(
        &mut self,
        levers: [L; 2],
        responses: [L; 2],
        impulse: L,
        exists: L,
        most_speed: i32,
    ) {
        let a = L::round::<30>(responses[0].times(levers[0]));
        let b = L::round::<30>(responses[1].times(levers[1]));
        // Q10.22, and at least 1.
        let give = L::splat(1 << 22) + L::round_up::<32>(a.times(levers[0]) + b.times(levers[1]));
        let before = L::load(&self.give);
        let mut changed = give.greater(before).or(before.greater(give)).bits();
        give.store(&mut self.give);
        while changed != 0 {
            let lane = changed.trailing_zeros() as usize;
            self.reciprocal.0[lane] =
                ((1_u64 << 52) / u64::from(self.give.0[lane] as u32).max(1 << 22)) as i32;
            changed &= changed - 1;
        }
        let mass = L::load(&self.reciprocal).and(exists);
        let most = L::round_up::<30>(mass.times(L::splat(most_speed << SPEED_BITS)));
        mass.store(&mut self.mass);
        most.store(&mut self.most);
        levers[0].store(&mut self.levers[0]);
        levers[1].store(&mut self.levers[1]);
        a.store(&mut self.responses[0]);
        b.store(&mut self.responses[1]);
        impulse.min(most).max(L::splat(0) - most).store(&mut self.impulse);
    }
}

/// A body that is crushed between others would otherwise gain speed from one contact to the next.
#[inline(always)]
fn bounded<L: Lanes>(speed: L) -> L {
    speed.min(L::splat(SPEED_CLAMP)).max(L::splat(-SPEED_CLAMP))
}

/// The speed at which a point may close without touching in this substep, in Q14.18.
#[inline(always)]
fn allowance<L: Lanes>(gap: L) -> L {
    let gap = gap.max(L::splat(0)).min(L::splat(MOST_SPEED << GAP_BITS));
    (gap + gap) + (gap + gap)
}

/// The impulse that is `normal` along the direction `[x, y]` and `tangent` across it.
#[inline(always)]
fn combined<L: Lanes>([x, y]: [L; 2], normal: L, tangent: L) -> [L; 2] {
    [L::round::<30>(normal.times(x) - tangent.times(y)), L::round::<30>(normal.times(y) + tangent.times(x))]
}

#[inline(always)]
fn scaled<L: Lanes>([x, y]: [L; 2], length: L) -> [L; 2] {
    [L::round::<30>(length.times(x)), L::round::<30>(length.times(y))]
}

impl Batch {
    #[inline(always)]
    fn normal<L: Lanes>(&self) -> [L; 2] {
        [L::load(&self.normal[0]), L::load(&self.normal[1])]
    }

    /// Loads the constraints at `sources`, and notes how fast each point is closing.
    #[inline(always)]
    pub fn prepare<L: Lanes>(&mut self, constraints: &[Constraint], velocities: &[Quad], threshold: i32) {
        let quads: &[Quad] = bytemuck::cast_slice(constraints);
        let [a, b, x, y] = L::gather(quads, &self.sources);
        let [share, a_response, b_response, friction] = L::gather(&quads[1..], &self.sources);
        let [first_gap, second_gap, restitution, count] = L::gather(&quads[4..], &self.sources);
        let impulses = L::gather(&quads[5..], &self.sources);
        self.slots = bytemuck::cast([a.to_array(), b.to_array()]);
        x.store(&mut self.normal[0]);
        y.store(&mut self.normal[1]);
        share.store(&mut self.share);
        friction.store(&mut self.friction);
        restitution.store(&mut self.restitution);
        self.bounces = restitution.greater(L::splat(0)).bits() != 0;
        self.point_count = 1 + usize::from(count.greater(L::splat(1)).bits() != 0);

        let both_move = share.greater(L::splat(0)).and(L::splat(ONE).greater(share));
        let (contact, ground) = (Softness::CONTACT, Softness::GROUND);
        let mass_scale = both_move.select(L::splat(contact.mass_scale), L::splat(ground.mass_scale));
        let mut bias = both_move.select(L::splat(contact.bias), L::splat(ground.bias));
        (L::splat(ONE) - mass_scale).store(&mut self.release);

        let pairs = Pairs::<L>::gather(velocities, &self.slots);
        for index in 0..self.point_count {
            let (point, gap) = (&mut self.points[index], [first_gap, second_gap][index]);
            let levers = L::gather(&quads[2 + index..], &self.sources);
            let (exists, responses) = (count.greater(L::splat(index as i32)), [a_response, b_response]);
            point.normal.prepare([levers[0], levers[1]], responses, impulses[index], exists, MOST_SPEED);
            // Half, as friction can swing from one bound to the other.
            point.tangent.prepare(
                [levers[2], levers[3]],
                responses,
                impulses[2 + index],
                exists,
                MOST_SPEED / 2,
            );
            L::round_up::<30>(L::load(&point.normal.mass).times(mass_scale)).store(&mut point.soft_mass);
            L::round_up::<30>(pairs.along([x, y]) + pairs.turning(&point.normal))
                .and(exists)
                .store(&mut point.first_speed);
            gap.store(&mut point.first_gap);
            gap.store(&mut point.gap);
            point.pushed = Row::default();
            // What bounces parts by itself, and pushing it apart as well would add energy.
            let speed = L::load(&point.first_speed);
            let lively = speed.max(L::splat(0) - speed).greater(L::splat(threshold));
            bias = lively.and(restitution.greater(L::splat(0))).select(L::splat(0), bias);
        }
        bias.store(&mut self.bias);
    }

    /// Applies the impulses that last tick ended with.
    #[inline(always)]
    pub fn warm_start<L: Lanes>(&self, velocities: &mut [Quad]) {
        let mut pairs = Pairs::<L>::gather(velocities, &self.slots);
        let (mut normal, mut tangent) = (L::splat(0), L::splat(0));
        for point in &self.points[..self.point_count] {
            let (along, across) = (L::load(&point.normal.impulse), L::load(&point.tangent.impulse));
            pairs.spin_up(&point.normal, along);
            pairs.spin_up(&point.tangent, across);
            (normal, tangent) = (normal + along, tangent + across);
        }
        pairs.scatter(
            combined(self.normal(), normal, tangent),
            L::load(&self.share),
            velocities,
            &self.slots,
        );
    }

    /// Stops points from closing further than their gaps, and pushes overlapping ones apart as soft springs.
    #[inline(always)]
    pub fn solve<L: Lanes>(&mut self, velocities: &mut [Quad]) {
        let (mut pairs, direction) = (Pairs::<L>::gather(velocities, &self.slots), self.normal::<L>());
        let (linear, zero) = (pairs.along(direction), L::splat(0));
        let mut total = zero;
        for point in &mut self.points[..self.point_count] {
            let gap = L::load(&point.gap);
            let apart = gap.greater(zero);
            let push = L::round_up::<28>(gap.min(zero).times(L::load(&self.bias))).max(L::splat(-PUSH_SPEED));
            let speed =
                L::round_up::<30>(linear + pairs.turning(&point.normal)) + total + allowance(gap) + push;
            let mass = apart.select(L::load(&point.normal.mass), L::load(&point.soft_mass));
            let released = L::load(&point.normal.impulse).times(apart.select(zero, L::load(&self.release)));
            let excess = L::round_up::<30>(speed.times(mass) + released);
            let most = L::load(&point.normal.most);
            total = total + pairs.correct(&mut point.normal, excess, zero, most);
        }
        pairs.scatter(scaled(direction, total), L::load(&self.share), velocities, &self.slots);
    }

    /// Measures the gaps anew, takes back the speed that pushing apart added, and applies friction.
    #[inline(always)]
    pub fn relax<L: Lanes>(&mut self, velocities: &mut [Quad], travels: &[Quad]) {
        let (direction, zero) = (self.normal::<L>(), L::splat(0));
        let moved = Pairs::<L>::gather(travels, &self.slots);
        let moved_apart = moved.along(direction);
        for point in &mut self.points[..self.point_count] {
            let opened = L::round_up::<32>(moved_apart + moved.turning(&point.normal));
            (L::load(&point.first_gap) + opened).store(&mut point.gap);
        }

        let mut pairs = Pairs::<L>::gather(velocities, &self.slots);
        let (linear, sliding) = (pairs.along(direction), pairs.along([zero - direction[1], direction[0]]));
        let (mut normal, mut tangent) = (zero, zero);
        for point in &mut self.points[..self.point_count] {
            let speed = L::round_up::<30>(linear + pairs.turning(&point.normal)) + normal;
            let excess = L::round_up::<30>(
                (speed + allowance(L::load(&point.gap))).times(L::load(&point.normal.mass)),
            );
            let most = L::load(&point.normal.most);
            normal = normal + pairs.correct(&mut point.normal, excess, zero, most);
            (L::load(&point.pushed) + L::load(&point.normal.impulse))
                .min(L::splat(MOST_SPEED << SPEED_BITS))
                .store(&mut point.pushed);
        }
        for point in &mut self.points[..self.point_count] {
            let speed = L::round::<30>(sliding + pairs.turning(&point.tangent)) + tangent;
            let excess = L::round::<30>(speed.times(L::load(&point.tangent.mass)));
            let grip = L::round_up::<24>(L::load(&point.normal.impulse).times(L::load(&self.friction)));
            let grip = grip.min(L::load(&point.tangent.most));
            tangent = tangent + pairs.correct(&mut point.tangent, excess, zero - grip, grip);
        }
        pairs.scatter(combined(direction, normal, tangent), L::load(&self.share), velocities, &self.slots);
    }

    /// Sends apart the points that hit faster than `threshold`.
    #[inline(always)]
    pub fn bounce<L: Lanes>(&self, velocities: &mut [Quad], threshold: i32) {
        if !self.bounces {
            return;
        }
        let (mut pairs, direction) = (Pairs::<L>::gather(velocities, &self.slots), self.normal::<L>());
        let (linear, zero, restitution) = (pairs.along(direction), L::splat(0), L::load(&self.restitution));
        let mut total = zero;
        for point in &self.points[..self.point_count] {
            let before = L::load(&point.first_speed);
            // Giving back no more than was taken keeps a hit on several things at once from adding energy.
            let most =
                L::round_up::<30>(L::load(&point.pushed).times(restitution)).min(L::load(&point.normal.most));
            let speed =
                L::round_up::<30>(linear + pairs.turning(&point.normal) + before.times(restitution)) + total;
            let excess = L::round_up::<30>(speed.times(L::load(&point.normal.mass)));
            let impulse = (zero - excess).max(zero).min(most).and(L::splat(-threshold).greater(before));
            pairs.spin_up(&point.normal, impulse);
            total = total + impulse;
        }
        pairs.scatter(scaled(direction, total), L::load(&self.share), velocities, &self.slots);
    }

    /// Writes the impulses, the closing speed and whether it pushed back to each constraint.
    #[inline(always)]
    pub fn finish<L: Lanes>(&self, constraints: &mut [Constraint]) {
        let zero = L::splat(0);
        // A contact that bounced is parting, so its impulses would be a poor start for the next tick.
        let stays = L::load(&self.bias).greater(zero);
        let (mut impulses, mut speed, mut pushed) = ([zero; 4], zero, zero);
        for (index, point) in self.points[..self.point_count].iter().enumerate() {
            (impulses[index], impulses[2 + index]) =
                (L::load(&point.normal.impulse).and(stays), L::load(&point.tangent.impulse).and(stays));
            (speed, pushed) = (speed.min(L::load(&point.first_speed)), pushed.or(L::load(&point.pushed)));
        }
        let quads: &mut [Quad] = bytemuck::cast_slice_mut(constraints);
        L::scatter([zero - speed, pushed, zero, zero], &mut quads[4..], &self.sources);
        L::scatter(impulses, &mut quads[5..], &self.sources);
    }
}
