//! One direction in which the two bodies of a joint can move on each other, with what holds or
//! drives it.
//!
//! An angle is measured as an arc on a rim, so that it is a length like the others.

use bytemuck::Zeroable;

use super::bodies::BodyPair;
use super::constants::{MOST_RESPONSE, MOST_SPEED, Pull, StepConstants};
use super::vector::{Matrix, Vector, each};
use crate::format::{IMPULSE_CLAMP, ONE, SPEED_BITS};
use crate::lanes::{Lanes, Row};

/// What acts on a freedom. Values are lengths, and `most` is the impulse of a substep. The default
/// leaves it free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FreedomRules {
    /// The value at rest, the spring, and the most.
    pub spring: Option<(i32, Pull, i32)>,
    /// The speed and the most.
    pub motor: Option<[i32; 2]>,
    /// Two that are equal lock it.
    pub limits: Option<[i32; 2]>,
}

impl FreedomRules {
    #[inline(always)]
    pub fn is_free(&self) -> bool {
        self.spring.is_none() && self.motor.is_none() && self.limits.is_none()
    }
}

/// A lane that lacks the spring, the motor or the limits has 0 for the most impulse of that.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct FreedomLanes<const A: usize> {
    /// Whether any lane has a spring, a motor, and limits.
    pub uses: [bool; 3],
    /// Whether any lane's limits are apart. Otherwise they all lock.
    has_range: bool,
    /// Both in Q12.20.
    levers: [[Row; A]; 2],
    responses: [[Row; A]; 2],
    /// In Q4.28.
    mass: Row,
    pub first_value: Row,
    pub value: Row,
    /// The rest, the three words of a [`Pull`], and the most.
    spring: [Row; 5],
    motor: [Row; 2],
    /// The least value, the greatest, and the most.
    limits: [Row; 3],
    /// Of the spring, the motor and the limits.
    pub impulses: [Row; 3],
}

#[inline(always)]
pub(super) fn put<const N: usize>(rows: &mut [Row; N], lane: usize, words: [i32; N]) {
    rows.iter_mut().zip(words).for_each(|(row, word)| row.0[lane] = word);
}

impl<const A: usize> FreedomLanes<A> {
    #[inline(always)]
    pub fn is_used(&self) -> bool {
        self.uses != [false; 3]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, rules: &FreedomRules, value: i32, held: [i32; 3]) {
        // The first lane to use it in this step clears what the other lanes held before.
        if !self.is_used() {
            (
                self.has_range,
                self.first_value,
                self.spring,
                self.motor,
                self.limits,
                self.impulses,
            ) = Zeroable::zeroed();
        }
        self.first_value.0[lane] = value;
        let mut hold = |at: usize, most: i32| {
            (self.uses[at], self.impulses[at].0[lane]) = (true, held[at].min(most).max(-most))
        };
        if let Some((rest, pull, most)) = rules.spring {
            put(&mut self.spring, lane, [rest, pull.rate, pull.reach, pull.mass_scale, most]);
            hold(0, most);
        }
        if let Some([speed, most]) = rules.motor {
            put(&mut self.motor, lane, [speed, most]);
            hold(1, most);
        }
        if let Some([min, max]) = rules.limits {
            put(&mut self.limits, lane, [min, max, IMPULSE_CLAMP]);
            hold(2, IMPULSE_CLAMP);
            self.has_range |= max > min;
        }
    }

    #[inline(always)]
    pub fn impulses_of(&self, lane: usize) -> [i32; 3] {
        if self.is_used() { each!(at in 3 => self.impulses[at].0[lane]) } else { [0; 3] }
    }

    /// `linear` is what the masses alone add to one over `mass`.
    #[inline(always)]
    pub fn aim<L: Lanes>(
        &mut self,
        levers: [Vector<L, A>; 2],
        agility: &[Matrix<L, A>; 2],
        linear: i32,
    ) {
        let responses = each!(side in 2 => agility[side].respond::<20>(levers[side]));
        let give = L::round_within::<20>(
            levers[0].dot(responses[0]) + levers[1].dot(responses[1]),
            MOST_RESPONSE,
        ) + L::splat(linear);
        L::splat(1 << 20).ratio::<28>(give.max(L::splat(1 << 18))).store(&mut self.mass);
        for side in 0..2 {
            levers[side].store(&mut self.levers[side]);
            responses[side].store(&mut self.responses[side]);
        }
    }

    /// What turns by these arcs add to the value.
    #[inline(always)]
    pub fn turned<L: Lanes>(&self, arcs: &[Vector<L, A>; 2]) -> L {
        L::round::<20>(
            arcs[0].dot(Vector::load(&self.levers[0])) + arcs[1].dot(Vector::load(&self.levers[1])),
        )
    }

    #[inline(always)]
    pub fn impulse<L: Lanes>(&self) -> L {
        L::load(&self.impulses[0]) + L::load(&self.impulses[1]) + L::load(&self.impulses[2])
    }

    #[inline(always)]
    fn spin_up<L: Lanes, const D: usize>(&self, pair: &mut BodyPair<L, D, A>, impulse: L) {
        for (side, responses) in self.responses.iter().enumerate() {
            let gain = each!(at in A => L::round_within::<20>(L::load(&responses[at]).times(impulse), MOST_SPEED << SPEED_BITS));
            pair.spin_up(side, Vector(gain));
        }
    }

    #[inline(always)]
    pub fn warm_start<L: Lanes, const D: usize>(&self, pair: &mut BodyPair<L, D, A>) -> L {
        self.spin_up(pair, self.impulse());
        self.impulse()
    }

    /// Solves the spring, the motor and the limits in turn, and returns the change of their sum.
    /// `speed` is what the centres add to the freedom's speed. Without `pulls`, a limit only stops
    /// it from going further out.
    #[inline(always)]
    pub fn solve<L: Lanes, const D: usize>(
        &mut self,
        pair: &mut BodyPair<L, D, A>,
        speed: L,
        constants: &StepConstants,
        pulls: bool,
    ) -> L {
        let (mass, value, zero) = (L::load(&self.mass), L::load(&self.value), L::splat(0));
        let speed = (L::round_within::<20>(pair.turning(&self.levers), MOST_SPEED << SPEED_BITS)
            + speed)
            .within(L::splat((MOST_SPEED / 4) << SPEED_BITS));
        // The impulse that would stop it. Each change takes its own size from this.
        let stopping = speed.mul::<28>(mass).negated();
        let mut left = stopping;
        if self.uses[0] {
            let [rest, rate, reach, mass_scale, most] = Vector::<L, 5>::load(&self.spring).0;
            let (held, bias) =
                (L::load(&self.impulses[0]), (value - rest).within(reach).mul::<18>(rate));
            let impulse = (held - bias.mul::<28>(mass) + left).mul::<30>(mass_scale).within(most);
            impulse.store(&mut self.impulses[0]);
            left = left + held - impulse;
        }
        if self.uses[1] {
            let held = L::load(&self.impulses[1]);
            let impulse = (held + L::load(&self.motor[0]).mul::<28>(mass) + left)
                .within(L::load(&self.motor[1]));
            impulse.store(&mut self.impulses[1]);
            left = left + held - impulse;
        }
        if self.uses[2] {
            let ([min, max, most], held) =
                (Vector::<L, 3>::load(&self.limits).0, L::load(&self.impulses[2]));
            let impulse = if self.has_range {
                // Short of a limit it may close the rest in one substep. Past it, or locked, it is
                // pulled back softly.
                let [lower, upper] = each!(end in 2 => {
                    let error = value - [min, max][end];
                    let clear = (if end == 0 { error.greater(zero) } else { zero.greater(error) }).and(max.greater(min));
                    let bias = clear.select(constants.closing.speed(error), if pulls { constants.joint.speed(error) } else { zero });
                    let rigid = held - bias.mul::<28>(mass) + left;
                    if pulls { rigid.mul::<30>(clear.select(L::splat(ONE), L::splat(constants.joint.mass_scale))) } else { rigid }
                });
                // Each end pushes only inward.
                lower.max(zero) + upper.min(zero)
            } else if pulls {
                let bias = constants.joint.speed(value - min).mul::<28>(mass);
                (held - bias + left).mul::<30>(L::splat(constants.joint.mass_scale))
            } else {
                held + left
            };
            let impulse = impulse.within(most);
            impulse.store(&mut self.impulses[2]);
            left = left + held - impulse;
        }
        self.spin_up(pair, stopping - left);
        stopping - left
    }
}
