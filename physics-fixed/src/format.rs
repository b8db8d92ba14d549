//! The 32-bit number formats inside a step, and the way to them from a game's units.
//!
//! | Quantity | Format | Unit |
//! |---|---|---|
//! | local length | Q12.20 | metres from a point of the pair |
//! | bounding box | Q24.8 | metres from the origin |
//! | direction, lever arm, share of mass | Q2.30 | none |
//! | velocity, rim speed, impulse | Q14.18 | metres a second |
//! | separation in the solver | Q16.16 | the speed that closes it in one substep |
//! | response of a spin to an impulse, friction | Q8.24 | none |

use retick::math::Fx;

use crate::error::PhysicsError;

pub(crate) const LENGTH_BITS: u32 = 20;
pub(crate) const BOX_BITS: u32 = 8;
pub(crate) const UNIT_BITS: u32 = 30;
pub(crate) const SPEED_BITS: u32 = 18;
pub(crate) const GAP_BITS: u32 = 16;
pub(crate) const RESPONSE_BITS: u32 = 24;
/// The response of a rim speed to an impulse is Q12.20: a slim rod turns far more easily than a
/// disc.
pub(crate) const AGILITY_BITS: u32 = 20;

/// 1 in Q2.30.
pub(crate) const ONE: i32 = 1 << UNIT_BITS;
/// 5 mm: what is closer than this is touching.
pub(crate) const SLOP: i32 = (1 << LENGTH_BITS) / 200;
/// 2 cm: what is closer than this has a contact.
pub(crate) const MARGIN: i32 = 4 * SLOP;
/// The smallest radius, half-size or edge of a shape: 0.5 mm.
pub(crate) const MIN_SIZE: i32 = SLOP / 10;
/// How far a shape may reach from its body's origin: 500 m, so that a pair's lengths fit.
pub(crate) const MAX_REACH: i32 = 500 << LENGTH_BITS;
/// How far from the origin a body may be along each axis, in metres.
pub(crate) const WORLD_METRES: i64 = 4_000_000;
/// The top speed, 400 m/s.
pub(crate) const TOP_SPEED: i32 = 400 << SPEED_BITS;
/// Each substep clamps each part of a velocity to this, so that no sum in the solver overflows.
pub(crate) const SPEED_CLAMP: i32 = 512 << SPEED_BITS;
/// The most impulse that one contact point holds.
pub(crate) const IMPULSE_CLAMP: i32 = 2000 << SPEED_BITS;
/// Overlap is pushed out no faster than 3 m/s.
pub(crate) const PUSH_SPEED: i32 = 3 << SPEED_BITS;
/// A body slower than 5 cm/s counts as still.
pub(crate) const SLEEP_SPEED: i32 = (1 << SPEED_BITS) / 20;

/// Divides by `2^bits`, with ties away from zero so that no direction is favoured. `bits` is at
/// least 1.
#[inline(always)]
pub(crate) const fn round_shift(value: i64, bits: u32) -> i64 {
    (value + (1 << (bits - 1)) + (value >> 63)) >> bits
}

/// `value` times a Q2.30 factor.
#[inline(always)]
pub(crate) const fn scale(value: i32, factor: i32) -> i32 {
    round_shift(value as i64 * factor as i64, UNIT_BITS) as i32
}

/// The integer square root of a value that is not negative.
#[inline]
#[expect(clippy::disallowed_types, reason = "the float is only a guess, which integers correct")]
pub(crate) fn root(square: i64) -> i64 {
    let square = square.max(0);
    // It is off by one at most.
    let (guess, square) = ((square as f64).sqrt() as u32, square as u64);
    let guess = u64::from(guess);
    (guess + u64::from((guess + 1) * (guess + 1) <= square) - u64::from(guess * guess > square))
        as i64
}

/// The share of an impulse that moves the first of two bodies, in Q2.30. A mass of 0 is immovable.
#[inline]
pub(crate) fn share_of_first(first_mass: u64, second_mass: u64) -> i32 {
    if first_mass == 0 || second_mass == 0 {
        return if first_mass == 0 { 0 } else { ONE };
    }
    // A raw mass is under 2^62, so the sum fits. It is cut to 33 bits, so that the shift below
    // fits too.
    let total = first_mass + second_mass;
    let excess = 31_u32.saturating_sub(total.leading_zeros());
    let (second, total) = (second_mass >> excess, total >> excess);
    // Equal masses are common, and need no division.
    if total == 2 * second { ONE / 2 } else { ((second << UNIT_BITS) / total) as i32 }
}

/// A constraint as a damped spring, in Q2.30.
#[derive(Clone, Copy)]
pub(crate) struct Softness {
    /// The part of the error that a substep asks to remove.
    pub bias: i32,
    /// Scales the effective mass. One minus this is the part of the held impulse that is let go.
    pub mass_scale: i32,
}

impl Softness {
    /// Between two moving bodies: an eighth of the substep rate, heavily damped.
    pub const CONTACT: Self = Self::new(Fx::FRAC_PI_4, Fx::from_int(10));
    /// Against an immovable body: twice as stiff, so that nothing is pressed through the ground.
    pub const GROUND: Self = Self::new(Fx::FRAC_PI_2, Fx::from_int(10));
    /// A joint: a quarter of the substep rate.
    pub const JOINT: Self = Self::new(Fx::FRAC_PI_2, Fx::TWO);

    pub const fn new(radians_per_substep: Fx, damping_ratio: Fx) -> Self {
        let damping = damping_ratio.saturating_mul(Fx::TWO).saturating_add(radians_per_substep);
        let stiffness = radians_per_substep.saturating_mul(damping);
        Self {
            bias: (radians_per_substep.saturating_div(damping).raw() >> 2) as i32,
            mass_scale: (stiffness.saturating_div(stiffness.saturating_add(Fx::ONE)).raw() >> 2)
                as i32,
        }
    }
}

/// The length scale and the time step: all that converts between a game's `Fx` and the formats
/// here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Units {
    /// A metre is `2^scale_bits` of the game's units.
    pub scale_bits: u32,
    pub substeps: i32,
    pub tick_rate: i32,
    pub substep_rate: i32,
    /// Seconds, in Q0.32.
    pub substep_seconds: i64,
    /// [`TOP_SPEED`], or 32 m a tick if that is less.
    pub top_speed: i32,
    /// [`SLOP`] as a [`Units::gap`].
    pub slop_gap: i32,
    pub ranges: Ranges,
}

/// The ranges of a definition that differ between engine rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ranges {
    pub least_size: i32,
    pub most_restitution: i32,
}

impl Default for Ranges {
    fn default() -> Self {
        Self { least_size: MIN_SIZE, most_restitution: 4 }
    }
}

impl Units {
    pub fn check(units_per_metre: u16, substeps: u8) -> Result<(), PhysicsError> {
        PhysicsError::require((1..=256).contains(&units_per_metre), "units_per_metre", "1 to 256")?;
        PhysicsError::require((1..=8).contains(&substeps), "substeps", "1 to 8")
    }

    /// Values that [`Units::check`] refuses are clamped, as a snapshot may hold any.
    #[inline]
    pub fn new(units_per_metre: u16, substeps: u8, tick_rate: u16, ranges: Ranges) -> Self {
        let (substeps, tick_rate) = (i32::from(substeps.clamp(1, 8)), i32::from(tick_rate.max(1)));
        let substep_rate = substeps * tick_rate;
        // Half as much again makes the logarithm pick the nearest power of two.
        let units = Self {
            slop_gap: 0,
            scale_bits: (u32::from(units_per_metre.clamp(1, 256)) * 3 / 2).ilog2(),
            ranges,
            substeps,
            tick_rate,
            substep_rate,
            substep_seconds: ((1 << 32) + i64::from(substep_rate / 2)) / i64::from(substep_rate),
            top_speed: TOP_SPEED.min((32 * tick_rate.min(32)) << SPEED_BITS),
        };
        Self { slop_gap: units.gap(SLOP), ..units }
    }

    /// `value` in metres with `bits` fraction bits, clamped to `limit`.
    #[inline(always)]
    fn narrow(&self, value: i64, bits: u32, limit: i32) -> i32 {
        let shift = 32 - bits + self.scale_bits;
        // Clamped first, so that rounding cannot overflow.
        let limit = i64::from(limit) << shift;
        round_shift(value.max(-limit).min(limit), shift) as i32
    }

    /// A local length. Anything past 2,000 m is clamped.
    #[inline(always)]
    pub fn length(&self, value: Fx) -> i32 {
        self.narrow(value.raw(), LENGTH_BITS, 4 * MAX_REACH)
    }

    #[inline(always)]
    pub fn length_fx(&self, length: i32) -> Fx {
        Fx::from_raw(i64::from(length) << (32 - LENGTH_BITS + self.scale_bits))
    }

    /// One part of a velocity, clamped to twice the top speed.
    #[inline(always)]
    pub fn speed(&self, value: Fx) -> i32 {
        self.narrow(value.raw(), SPEED_BITS, 2 * TOP_SPEED)
    }

    #[inline(always)]
    pub fn speed_fx(&self, speed: i32) -> Fx {
        Fx::from_raw(i64::from(speed) << (32 - SPEED_BITS + self.scale_bits))
    }

    /// What one part of an acceleration adds to a velocity in a substep, at most 64 m/s in a tick.
    #[inline]
    pub fn acceleration(&self, value: Fx) -> i32 {
        let gain = value * Fx::from_raw(self.substep_seconds);
        self.narrow(gain.raw(), SPEED_BITS, (64 << SPEED_BITS) / self.substeps)
    }

    /// The part of a velocity that damping at this rate takes in a tick, in Q2.30.
    #[inline]
    pub fn damping(&self, rate: Fx) -> i32 {
        let per_tick =
            if rate > Fx::ZERO { rate / Fx::from_int(self.tick_rate) } else { return 0 };
        // The implicit form, `v / (1 + rate * dt)`, which never reverses a velocity however great
        // the rate.
        ((per_tick / (Fx::ONE + per_tick)).raw() >> 2).min(ONE.into()) as i32
    }

    /// The world's edge in the game's units.
    #[inline(always)]
    pub fn world_limit(&self) -> i64 {
        WORLD_METRES << (32 + self.scale_bits)
    }

    /// One part of a position, brought inside the world.
    #[inline(always)]
    pub fn confine(&self, position: Fx) -> Fx {
        Fx::from_raw(position.raw().max(-self.world_limit()).min(self.world_limit()))
    }

    /// The bounding-box step in which one part of a position lies.
    #[inline(always)]
    pub fn coarse(&self, position: Fx) -> i32 {
        (self.confine(position).raw() >> (32 - BOX_BITS + self.scale_bits)) as i32
    }

    /// How far a body moves, given the sum of its velocities over the substeps. It is kept to 60
    /// nm.
    #[inline(always)]
    pub fn travel_fx(&self, summed_speed: i32) -> Fx {
        let metres_q24 =
            round_shift(i64::from(summed_speed) * self.substep_seconds, SPEED_BITS + 8);
        Fx::from_raw(metres_q24 << (8 + self.scale_bits))
    }

    /// As [`Units::travel_fx`], as a local length.
    #[inline(always)]
    pub fn travel(&self, summed_speed: i32) -> i32 {
        round_shift(i64::from(summed_speed) * self.substep_seconds, 32 + SPEED_BITS - LENGTH_BITS)
            as i32
    }

    /// A separation as the solver holds it.
    #[inline(always)]
    pub fn gap(&self, separation: i32) -> i32 {
        let limit = 6000 << GAP_BITS;
        ((i64::from(separation) * i64::from(self.substep_rate)) >> (LENGTH_BITS - GAP_BITS))
            .clamp(-limit, limit) as i32
    }

    /// How many ticks an island must be still before it sleeps: half a second.
    pub fn ticks_to_sleep(&self) -> u16 {
        (self.tick_rate / 2).max(2) as u16
    }
}
