//! The bodies that constraints act on, each in a slot of one quad in two dimensions and two in
//! three.

use super::vector::{Matrix, Vector, each};
use crate::format::{ONE, SPEED_CLAMP};
use crate::lanes::{Lanes, Quad, Row, WIDTH};

/// A velocity and a spin, or their sums over the substeps. In two dimensions the spin is about z.
///
/// A spin is the speed of a rim whose radius is a power of two near the body's reach, so that
/// levers have no unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BodyMotion {
    pub linear: [i32; 3],
    pub spin: [i32; 3],
}

impl BodyMotion {
    pub const NONE: Self = Self { linear: [0; 3], spin: [0; 3] };
}

/// A body as it enters the solver.
pub(crate) struct NewBody {
    pub velocity: BodyMotion,
    /// What a substep adds to the velocity.
    pub gain: BodyMotion,
    /// The most of each part of the velocity, which is 0 along a locked axis.
    pub limits: BodyMotion,
    /// The square of the rim over the radius of gyration, about the world's axes: xx, yy, zz, then
    /// xy, xz, yz.
    pub agility: [[i32; 3]; 2],
    /// The rim's radius is 2 to this power, as a local length.
    pub rim_bits: u32,
    /// Whether every normal passes through its centre, so that only friction spins it.
    pub is_ball: bool,
}

/// Sweeps take this many quads at a time.
const STRIDE: usize = 4;

/// Slot 0 is at rest and stays so.
#[derive(Default)]
pub(crate) struct Bodies<const D: usize> {
    len: usize,
    pub(super) velocities: Vec<Quad>,
    /// The sum of the velocities of the substeps so far.
    pub(super) travels: Vec<Quad>,
    /// What gravity and the contacts' impulses add in a substep. Keeping it for each body saves
    /// applying each contact's impulse again in every substep.
    pub(super) pushes: Vec<Quad>,
    pub(super) inertias: Vec<Quad>,
    limits: Vec<Quad>,
}

impl<const D: usize> Bodies<D> {
    /// Starts again, with room for `bodies`.
    pub fn clear(&mut self, bodies: usize) {
        let room = ((bodies + 1) * (D - 1)).next_multiple_of(STRIDE);
        if self.limits.len() < room {
            let Self { velocities, travels, pushes, inertias, limits, .. } = self;
            [velocities, travels, pushes, inertias, limits]
                .into_iter()
                .for_each(|quads| quads.resize(room, [0; 4]));
        }
        // Slot 0 is never handed out, and keeps the zeros that it was made with.
        self.len = D - 1;
    }

    /// One more than the last slot.
    pub fn slots(&self) -> usize {
        self.len
    }

    /// Returns the body's slot.
    #[inline(always)]
    pub fn add(&mut self, body: &NewBody) -> u32 {
        debug_assert!((1..=30).contains(&body.rim_bits));
        let slot = self.len;
        self.len += D - 1;
        Self::put(&mut self.velocities, slot, body.velocity);
        Self::put(&mut self.travels, slot, BodyMotion::default());
        Self::put(&mut self.pushes, slot, body.gain);
        Self::put(&mut self.limits, slot, body.limits);
        let ([[xx, yy, zz], [xy, xz, yz]], per_rim) = (body.agility, 1 << (31 - body.rim_bits));
        // Its sign says whether it is a ball.
        let reach = if body.is_ball { 3 } else { -3 } << (body.rim_bits - 1);
        self.inertias[slot] = [zz, per_rim, reach, yy];
        if D == 3 {
            self.inertias[slot + 1] = [xx, xy, xz, yz];
        }
        slot as u32
    }

    #[inline(always)]
    fn put(quads: &mut [Quad], slot: usize, BodyMotion { linear, spin }: BodyMotion) {
        quads[slot] = [linear[0], linear[1], if D == 2 { spin[2] } else { linear[2] }, 0];
        if D == 3 {
            quads[slot + 1] = [spin[0], spin[1], spin[2], 0];
        }
    }

    /// The velocity that the body in `slot` ends with, and the sum of its velocities over the
    /// substeps.
    #[inline(always)]
    pub fn outcome(&self, slot: u32) -> [BodyMotion; 2] {
        let get = |quads: &[Quad]| {
            let ([x, y, z, _], [a, b, c, _]) = (quads[slot as usize], quads[slot as usize + D - 2]);
            if D == 2 {
                BodyMotion { linear: [x, y, 0], spin: [0, 0, z] }
            } else {
                BodyMotion { linear: [x, y, z], spin: [a, b, c] }
            }
        };
        [get(&self.velocities), get(&self.travels)]
    }

    /// Does `chores`, in their order, to each part of each body's velocity, push and travel. Spare
    /// slots hold stale numbers, which nothing reads.
    #[inline(always)]
    pub(super) fn sweep<L: Lanes, const N: usize>(&mut self, chores: [Chore; N]) {
        // Among few bodies, all have just been stored a quad at a time, and a wider load must wait.
        if L::SPACING == 1 {
            self.sweep_by::<{ 4 * STRIDE }, N>(chores)
        } else {
            self.sweep_by::<4, N>(chores)
        }
    }

    #[inline(always)]
    fn sweep_by<const PARTS: usize, const N: usize>(&mut self, chores: [Chore; N]) {
        let len = self.len.next_multiple_of(PARTS / 4);
        let [velocities, pushes, travels, limits] =
            [&mut self.velocities, &mut self.pushes, &mut self.travels, &mut self.limits]
                .map(|quads| quads[..len].as_flattened_mut().as_chunks_mut::<PARTS>().0);
        for at in 0..len / (PARTS / 4) {
            let (mut velocity, mut push, mut travel, limit) =
                (velocities[at], pushes[at], travels[at], limits[at]);
            for chore in chores {
                for part in 0..PARTS {
                    [velocity[part], push[part], travel[part]] =
                        chore.apply([velocity[part], push[part], travel[part]], limit[part]);
                }
            }
            (velocities[at], pushes[at], travels[at]) = (velocity, push, travel);
        }
    }
}

/// What is done to every body between two passes over the constraints.
#[derive(Clone, Copy)]
pub(super) enum Chore {
    Accelerate,
    /// From here until the next `EndContacts`, what changes a velocity changes the body's push too.
    BeginContacts,
    EndContacts,
    /// Integrates the positions.
    Move,
    Limit,
}

impl Chore {
    #[inline(always)]
    fn apply(self, [velocity, push, travel]: [i32; 3], most: i32) -> [i32; 3] {
        match self {
            Self::Accelerate => {
                let push = push.clamp(-2 * SPEED_CLAMP, 2 * SPEED_CLAMP);
                [(velocity + push).min(most).max(-most), push, travel]
            }
            Self::BeginContacts => [velocity, push - velocity, travel],
            // The push gets the unclamped change, so that it stays the sum of the contacts'
            // impulses.
            Self::EndContacts => [velocity.min(most).max(-most), push + velocity, travel],
            Self::Move => [velocity, push, travel.wrapping_add(velocity)],
            Self::Limit => [velocity.min(most).max(-most), push, travel],
        }
    }
}

/// The slots of each lane's two bodies.
pub(super) type Slots = [[u32; WIDTH]; 2];

/// The motions of each lane's two bodies, while a pass works on them.
pub(super) struct BodyPair<L, const D: usize, const A: usize> {
    linear: [Vector<L, D>; 2],
    pub spins: [Vector<L, A>; 2],
}

impl<L: Lanes, const D: usize, const A: usize> BodyPair<L, D, A> {
    #[inline(always)]
    pub fn gather(quads: &[Quad], slots: &Slots) -> Self {
        let words = each!(side in 2 => L::gather(quads, &slots[side]));
        let spins = each!(side in 2 => {
            if D == 2 { Vector::of(&words[side][2..]) } else { Vector::of(&L::gather(&quads[1..], &slots[side])) }
        });
        Self { linear: each!(side in 2 => Vector::of(&words[side])), spins }
    }

    /// The second body's velocity less the first's.
    #[inline(always)]
    pub fn relative(&self) -> Vector<L, D> {
        self.linear[1] - self.linear[0]
    }

    /// What the spins add to the speed along a direction with these levers.
    #[inline(always)]
    pub fn turning(&self, levers: &[[Row; A]; 2]) -> L::Wide {
        self.spins[0].dot(Vector::load(&levers[0])) + self.spins[1].dot(Vector::load(&levers[1]))
    }

    /// A body that is crushed between others would otherwise gain spin from one constraint to the
    /// next.
    #[inline(always)]
    pub fn spin_up(&mut self, side: usize, gain: Vector<L, A>) {
        self.spins[side] = (self.spins[side] + gain).within(L::splat(SPEED_CLAMP));
    }

    #[inline(always)]
    pub fn turn(&mut self, responses: &[[Row; A]; 2], impulse: L) {
        self.spin_up(0, Vector::load(&responses[0]).mul::<20>(impulse));
        self.spin_up(1, Vector::load(&responses[1]).mul::<20>(impulse));
    }

    /// Shares `impulse` between the bodies, and stores them. The shares add up to one, so momentum
    /// is kept exactly.
    #[inline(always)]
    pub fn scatter(self, impulse: Vector<L, D>, share: L, quads: &mut [Quad], slots: &Slots) {
        let (first, zero) = (impulse.mul::<30>(share), L::splat(0));
        let linear = [self.linear[0] - first, self.linear[1] + (impulse - first)];
        for side in 0..2 {
            let (linear, spin) = (linear[side].within(L::splat(SPEED_CLAMP)).0, self.spins[side].0);
            L::scatter(
                [linear[0], linear[1], if D == 2 { spin[0] } else { linear[D - 1] }, zero],
                quads,
                &slots[side],
            );
            if D == 3 {
                L::scatter(
                    [spin[0], spin[A / 2], spin[A - 1], zero],
                    &mut quads[1..],
                    &slots[side],
                );
            }
        }
    }
}

/// How one body of each lane answers to a constraint.
#[derive(Clone, Copy)]
pub(super) struct InertiaLanes<L, const A: usize> {
    /// Times the body's share.
    pub agility: Matrix<L, A>,
    /// 2^31 over the rim, and 0 for slot 0.
    pub per_rim: L,
    /// One and a half rims, within which the body lies.
    pub reach: L,
    /// The mask of the bodies that are not balls.
    pub leans: L,
}

impl<L: Lanes, const A: usize> InertiaLanes<L, A> {
    #[inline(always)]
    pub fn gather(inertias: &[Quad], slots: &Slots, share: L) -> [Self; 2] {
        each!(side in 2 => {
            let share = if side == 0 { share } else { L::splat(ONE) - share };
            let [zz, per_rim, reach, yy] = L::gather(inertias, &slots[side]);
            let rows = if A == 1 {
                [[zz; 3]; 3]
            } else {
                let [xx, xy, xz, yz] = L::gather(&inertias[1..], &slots[side]);
                [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]
            };
            let (leans, reach) = (L::splat(0).greater(reach), reach.abs());
            Self { reach, agility: Matrix(each!(row in A => Vector::of(&rows[row]).mul::<30>(share))), per_rim, leans }
        })
    }

    /// A length from the body's centre in rims, in Q2.30.
    #[inline(always)]
    pub fn in_rims<const N: usize>(&self, length: Vector<L, N>) -> Vector<L, N> {
        length.within(self.reach).mul::<1>(self.per_rim)
    }
}
