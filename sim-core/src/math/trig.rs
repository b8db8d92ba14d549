//! Trigonometry in integers. Each function folds its argument into one octant and sums a series in
//! Q2.62, so its symmetries hold to the bit. Errors are in units of `Fx::EPSILON`.

use super::scalar::Fx;
use super::wide::{self, ONE_Q62, mul_q62, polynomial};

const EIGHTH_TURN: i64 = Fx::FRAC_PI_4.raw();
const QUARTER_TURN: i64 = Fx::FRAC_PI_2.raw();
const SINE: [i64; 7] = wide::inverse_factorials(1, 2);
const COSINE: [i64; 7] = wide::inverse_factorials(0, 2);
const ARCTANGENT: [i64; 14] = wide::inverse_odds();

impl Fx {
    /// The sine and cosine of an angle in radians, each within `0.6 + 0.17 * |self|` epsilons.
    ///
    /// The second term is there because the period is exactly [`Fx::TAU`].
    #[inline]
    pub fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = sin_cos_q62(self);
        (from_q62(sin), from_q62(cos))
    }

    /// The sine. See [`sin_cos`](Self::sin_cos).
    #[inline]
    pub fn sin(self) -> Self {
        self.sin_cos().0
    }

    /// The cosine. See [`sin_cos`](Self::sin_cos).
    #[inline]
    pub fn cos(self) -> Self {
        self.sin_cos().1
    }

    /// The tangent, within `1 + tan²` times the bound of [`sin_cos`](Self::sin_cos). Poles
    /// saturate.
    pub fn tan(self) -> Self {
        let (sin, cos) = sin_cos_q62(self);
        Self::from_ratio(sin, cos)
    }

    /// The angle of the point `(x, self)`, in `-PI..=PI`, within 1.1 epsilons. The origin gives 0.
    pub fn atan2(self, x: Self) -> Self {
        angle_of(self.raw(), x.raw())
    }

    /// The arctangent, within 1.1 epsilons.
    pub fn atan(self) -> Self {
        self.atan2(Self::ONE)
    }

    /// The arcsine, within 1.1 epsilons. The argument is clamped to ±1.
    pub fn asin(self) -> Self {
        let (sin, cos) = with_other_leg(self);
        angle_of(sin, cos)
    }

    /// The arccosine, within 1.1 epsilons. The argument is clamped to ±1.
    pub fn acos(self) -> Self {
        let (cos, sin) = with_other_leg(self);
        angle_of(sin, cos)
    }

    /// The same direction as an angle in `-PI..=PI`.
    #[inline]
    pub fn wrap_angle(self) -> Self {
        let angle = self % Self::TAU;
        if angle.abs() > Self::PI { angle - Self::TAU * angle.signum() } else { angle }
    }

    /// Degrees to radians. Multiples of 45 are exact.
    #[inline]
    pub const fn to_radians(self) -> Self {
        self.mul_div(Self::PI, Self::from_int(180))
    }

    /// Radians to degrees.
    #[inline]
    pub const fn to_degrees(self) -> Self {
        self.mul_div(Self::from_int(180), Self::PI)
    }
}

#[inline]
fn from_q62(value: i64) -> Fx {
    // To nearest. `value >> 63` takes one off a negative, so halves go away from zero on both
    // sides.
    Fx::from_raw((value + (1 << 29) + (value >> 63)) >> 30)
}

#[inline]
fn sin_cos_q62(angle: Fx) -> (i64, i64) {
    let magnitude = angle.raw().unsigned_abs();
    let (quadrant, within) =
        (magnitude / QUARTER_TURN as u64, (magnitude % QUARTER_TURN as u64) as i64);
    // At most π/4, so it fits Q2.62 and seven terms of each series are enough.
    let x = within.min(QUARTER_TURN - within) << 30;
    let square = -mul_q62(x, x);
    let (lesser, greater) = (mul_q62(polynomial(&SINE, square), x), polynomial(&COSINE, square));
    let sin = if within < EIGHTH_TURN { lesser } else { greater };
    let cos = if within > EIGHTH_TURN { lesser } else { greater };
    let (sin, cos) = match quadrant % 4 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    };
    (if angle.raw() < 0 { -sin } else { sin }, cos)
}

/// `leg` and `√(1 - leg²)`, both with 48 fraction bits.
fn with_other_leg(leg: Fx) -> (i64, i64) {
    let leg = leg.clamp(Fx::NEG_ONE, Fx::ONE).raw() << 16;
    (leg, wide::isqrt((1 << 96) - wide::product(leg, leg) as u128) as i64)
}

/// The angle of `(x, y)`, which may have any scale in common.
fn angle_of(y: i64, x: i64) -> Fx {
    let (rise, run) = (u128::from(y.unsigned_abs()), u128::from(x.unsigned_abs()));
    let angle =
        if rise > run { QUARTER_TURN - octant_angle(run, rise) } else { octant_angle(rise, run) };
    let angle = if x < 0 { 2 * QUARTER_TURN - angle } else { angle };
    Fx::from_raw(if y < 0 { -angle } else { angle })
}

/// The raw arctangent of `rise / run`, which is at most one.
fn octant_angle(rise: u128, run: u128) -> i64 {
    debug_assert!(rise <= run);
    let series = |rise: u128, run: u128| {
        let slope = (rise * ONE_Q62 as u128).checked_div(run).unwrap_or(0) as i64;
        from_q62(mul_q62(polynomial(&ARCTANGENT, -mul_q62(slope, slope)), slope)).raw()
    };
    // Past tan(π/8), about 29/70, the series converges faster measured back from the diagonal.
    if rise * 70 > run * 29 {
        EIGHTH_TURN - series(run - rise, run + rise)
    } else {
        series(rise, run)
    }
}
