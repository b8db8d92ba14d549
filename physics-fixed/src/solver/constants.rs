//! The solver's bounds, and what the time step makes of its springs.

use crate::format::{ONE, SPEED_BITS, Softness, TOP_SPEED, Units};
use crate::lanes::Lanes;

/// The most that a point's impulse changes its own velocity in a substep, in metres a second.
///
/// With it nothing overflows the 8,192 of Q14.18. Parts of velocities stay within 512 and levers
/// within 1.5, so a point closes at under 3,000, and an impulse and an allowance add 3,200 at most.
pub(super) const MOST_SPEED: i32 = 1600;

/// What a response is held to, so that it fits Q12.20. Only a long lever on a slim body asks for
/// more.
pub(super) const MOST_RESPONSE: i32 = 2000 << 20;

/// What the time step makes of the solver's constants.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepConstants {
    pub(super) substeps: i32,
    /// In Q2.30.
    pub(super) substep_seconds: i32,
    /// A substep's part of a step, in Q2.30.
    pub(super) substep_part: i32,
    pub(super) slop_gap: i32,
    /// Slower impacts do not bounce.
    pub bounce_speed: i32,
    /// Holds a joint together.
    pub joint: Pull,
    /// Closes a gap in one substep.
    pub(super) closing: Pull,
}

impl StepConstants {
    pub fn new(units: &Units) -> Self {
        Self {
            substeps: units.substeps,
            substep_seconds: (units.substep_seconds >> 2) as i32,
            substep_part: ONE / units.substeps,
            slop_gap: units.slop_gap,
            bounce_speed: 0,
            joint: Pull::new(Softness::JOINT, units.substep_rate),
            closing: Pull::far(Softness { bias: ONE, mass_scale: ONE }, units.substep_rate),
        }
    }
}

/// A joint that is out of place comes back no faster than this.
const PULL_SPEED: i32 = 100 << SPEED_BITS;

/// A damped spring in the solver's formats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pull {
    /// The speed that it asks for a unit of error, in Q16.16.
    pub(super) rate: i32,
    /// The greatest error for which that speed is in range.
    pub(super) reach: i32,
    pub(super) mass_scale: i32,
}

impl Pull {
    /// Holds a speed, and takes back no error.
    pub const NONE: Self = Self { rate: 0, reach: 0, mass_scale: ONE };

    pub fn new(softness: Softness, substep_rate: i32) -> Self {
        Self::up_to(PULL_SPEED, softness, substep_rate)
    }

    /// One that asks for any speed that a body can have.
    pub fn far(softness: Softness, substep_rate: i32) -> Self {
        Self::up_to(TOP_SPEED, softness, substep_rate)
    }

    fn up_to(speed: i32, softness: Softness, substep_rate: i32) -> Self {
        // From Q2.30 to Q16.16. It is at least 1, since it divides below.
        let rate =
            ((i64::from(softness.bias) * i64::from(substep_rate)) >> 14).clamp(1, i32::MAX.into());
        let reach = ((i64::from(speed) << 18) / rate).min(i32::MAX.into());
        Self { rate: rate as i32, reach: reach as i32, mass_scale: softness.mass_scale }
    }

    pub(super) fn words(self) -> [i32; 3] {
        [self.rate, self.reach, self.mass_scale]
    }

    /// The speed at which to take back `error`.
    #[inline(always)]
    pub(super) fn speed<L: Lanes>(self, error: L) -> L {
        error.within(L::splat(self.reach)).mul::<18>(L::splat(self.rate))
    }
}
