//! Exponentials, logarithms and powers in integers, summed with 62 fraction bits.

use super::scalar::Fx;
use super::wide::{self, ONE_Q62, mul_q62, polynomial};

const LN_2_Q62: i64 = 3_196_577_161_300_663_915;
const SQRT_2_Q62: i64 = 6_521_908_912_666_391_106;
const EXPONENTIAL: [i64; 16] = wide::inverse_factorials(0, 1);
const HYPERBOLIC_ARCTANGENT: [i64; 12] = wide::inverse_odds();
/// Beyond ±24 an exponential saturates or rounds to zero.
const EXPONENT_LIMIT_Q62: i128 = 24 << 62;

impl Fx {
    /// `e` to this power, within half an epsilon plus 2⁻⁵⁸ of the result. It saturates from 21.49.
    pub fn exp(self) -> Self {
        exp_q62(i128::from(self.raw()) << 30)
    }

    /// The natural logarithm, within 0.51 epsilons. Zero and negative numbers give [`Fx::MIN`].
    pub fn ln(self) -> Self {
        self.checked_ln().unwrap_or(Self::MIN)
    }

    /// [`ln`](Self::ln), or `None` unless this number is positive.
    pub fn checked_ln(self) -> Option<Self> {
        (self > Self::ZERO).then(|| Self::saturate(wide::round(ln_q62(self.raw()), 30)))
    }

    /// This number to a power, within half an epsilon plus `(1 + |exponent|) * 2⁻⁵⁷` of the result.
    ///
    /// Whole powers of whole numbers are exact. `0⁰` is 1, zero to a negative power saturates, and
    /// a negative number to a fractional power is 0.
    pub fn pow(self, exponent: Self) -> Self {
        let whole_exponent = exponent.fract() == Self::ZERO;
        if self < Self::ZERO && !whole_exponent {
            return Self::ZERO;
        }
        let (base, power) = (self.abs(), exponent.floor_int());
        let magnitude = if whole_exponent && power >= 0 && base.fract() == Self::ZERO {
            Self::saturate(
                i128::from(i64::from(base.floor_int()).saturating_pow(power as u32)) << 32,
            )
        } else if base == Self::ZERO {
            if power < 0 { Self::MAX } else { Self::ZERO }
        } else {
            exp_q62(ln_q62(base.raw()).saturating_mul(exponent.raw().into()) >> 32)
        };
        if self < Self::ZERO && power % 2 != 0 { -magnitude } else { magnitude }
    }
}

fn exp_q62(x: i128) -> Fx {
    let x = x.clamp(-EXPONENT_LIMIT_Q62, EXPONENT_LIMIT_Q62);
    // x = doublings * ln 2 + rest, with the rest within about ±0.35.
    let doublings = ((x >> 30) as i64 + Fx::LN_2.raw() / 2).div_euclid(Fx::LN_2.raw());
    let rest = (x - wide::product(doublings, LN_2_Q62)) as i64;
    let mantissa = i128::from(polynomial(&EXPONENTIAL, rest));
    debug_assert!(doublings.abs() <= 35);
    // Q62 to Q32 drops 30 bits. Eight more keep the shift positive, as there are at most 35
    // doublings.
    Fx::saturate(wide::round(mantissa << 8, (38 - doublings) as u32))
}

/// The logarithm of a positive raw value.
fn ln_q62(raw: i64) -> i128 {
    debug_assert!(raw > 0);
    let top_bit = raw.ilog2();
    let mantissa = i128::from(raw << (62 - top_bit));
    // Measured from the nearer power of two, as ln(m / p) = 2 atanh((m - p) / (m + p)).
    let above = u32::from(mantissa > i128::from(SQRT_2_Q62));
    let power = i128::from(ONE_Q62) << above;
    let ratio = (((mantissa - power) << 62) / (mantissa + power)) as i64;
    // 61 and not 62, for the factor of two.
    let series =
        wide::product(polynomial(&HYPERBOLIC_ARCTANGENT, mul_q62(ratio, ratio)), ratio) >> 61;
    series + wide::product(i64::from(top_bit + above) - 32, LN_2_Q62)
}
