//! The 128-bit intermediates behind every product, quotient, root and series.

use std::hint::cold_path;

/// One in Q2.62, the format in which the series are summed.
pub(super) const ONE_Q62: i64 = 1 << 62;

/// `value`, if it lies within ±`i64::MAX`.
#[inline]
pub(super) const fn fit(value: i128) -> Option<i64> {
    let low = value as i64;
    if low as i128 == value && low != i64::MIN { Some(low) } else { None }
}

/// `value` clamped to ±`i64::MAX`.
#[inline]
pub(super) const fn saturate(value: i128) -> i64 {
    match fit(value) {
        Some(value) => value,
        None => limit(value < 0),
    }
}

/// Out of line, so that the hot operators carry an untaken branch and no selects.
#[cold]
#[inline(never)]
pub(super) const fn limit(negative: bool) -> i64 {
    if negative { -i64::MAX } else { i64::MAX }
}

#[inline]
pub(super) const fn product(a: i64, b: i64) -> i128 {
    a as i128 * b as i128
}

/// The exact sum of the pairwise products, or something beyond `Fx`'s range with the right sign.
#[inline]
pub(super) fn dot<const N: usize>(a: [i64; N], b: [i64; N]) -> i128 {
    let mut sum = 0i128;
    for i in 0..N {
        match sum.checked_add(product(a[i], b[i])) {
            Some(next) => sum = next,
            None => return dot_past_128_bits(a, b),
        }
    }
    sum
}

/// A partial sum overflowed, but later terms may bring it back.
#[cold]
fn dot_past_128_bits<const N: usize>(a: [i64; N], b: [i64; N]) -> i128 {
    let terms = (0..N).map(|i| product(a[i], b[i]));
    let coarse: i128 = terms.clone().map(|term| term >> 8).sum();
    // Past this the sum saturates whatever its low bits. Below it the sum fits, so wrapping gives
    // it exactly.
    if coarse.abs() > 1 << 112 { coarse } else { terms.fold(0, i128::wrapping_add) }
}

/// Drops 32 fraction bits, rounding toward zero.
#[inline]
pub(super) const fn truncate(value: i128) -> i128 {
    // A shift rounds down, so a negative value first gains 2³² - 1.
    (value + (value >> 127) as u32 as i128) >> 32
}

/// Drops `bits` (at least 1) fraction bits, rounding to nearest and halves away from zero.
#[inline]
pub(super) const fn round(value: i128, bits: u32) -> i128 {
    value.saturating_add((1 << (bits - 1)) + (value >> 127)) >> bits
}

/// Whether a Q64.64 value is so far inside `Fx`'s range that no rounding takes it out: one
/// comparison.
#[inline]
const fn is_modest(value: i128) -> bool {
    (((value >> 64) as u64).wrapping_add(1 << 30)) < 1 << 31
}

/// Q64.64 to Q32.32, toward zero and saturated.
#[inline]
pub(super) const fn narrow(value: i128) -> i64 {
    if is_modest(value) {
        return truncate(value) as i64;
    }
    cold_path();
    saturate(truncate(value))
}

/// Q64.64 to Q32.32, to nearest and saturated.
#[inline]
pub(super) const fn narrow_to_nearest(value: i128) -> i64 {
    if is_modest(value) {
        return ((value + ((1 << 31) - (value < 0) as u64) as i128) >> 32) as i64;
    }
    cold_path();
    saturate(round(value, 32))
}

/// `numerator / denominator` toward zero. The denominator is not zero.
#[inline]
pub(super) const fn quotient(numerator: i128, denominator: i64) -> i128 {
    // Unsigned, with a divisor known to be narrow: one hardware division on x86-64.
    let magnitude = (numerator.unsigned_abs() / denominator.unsigned_abs() as u128) as i128;
    if (numerator < 0) != (denominator < 0) { -magnitude } else { magnitude }
}

/// The greatest integer whose square is at most `n`.
#[inline]
#[expect(
    clippy::disallowed_types,
    reason = "the float is only a guess, which integers then correct"
)]
pub(super) fn isqrt(n: u128) -> u64 {
    if n >> 100 != 0 {
        return n.isqrt() as u64;
    }
    // In two halves, since converting 128 bits at once is a library call.
    let approximate =
        (n >> 50) as i64 as f64 * (1u64 << 50) as f64 + (n as i64 & ((1 << 50) - 1)) as f64;
    let mut root = approximate.sqrt() as i64;
    // The guess is off by a unit at most, so the remainder fits in the low word.
    let mut remainder = (n as i64).wrapping_sub(root.wrapping_mul(root));
    while remainder < 0 {
        root -= 1;
        remainder += 2 * root + 1;
    }
    while remainder > 2 * root {
        remainder -= 2 * root + 1;
        root += 1;
    }
    root as u64
}

/// The Euclidean length, rounded down and saturated.
#[inline]
pub(super) fn length<const N: usize>(parts: [i64; N]) -> i64 {
    let square =
        parts.iter().fold(0u128, |sum, &part| sum.saturating_add(product(part, part) as u128));
    isqrt(square).min(i64::MAX as u64) as i64
}

/// `parts` scaled to a length of one in Q32.32, unless all are zero.
#[inline]
pub(super) fn normalize<const N: usize>(parts: [i64; N]) -> Option<[i64; N]> {
    let bits = parts.iter().fold(0, |bits, part| bits | part.unsigned_abs());
    if bits == 0 {
        return None;
    }
    // The largest part is brought to 48 bits, so that the shortest vectors are as exact as the
    // longest.
    let scaled = parts.map(|part| (part.unsigned_abs() << bits.leading_zeros()) >> 16);
    let length = isqrt(scaled.iter().map(|&part| part as u128 * part as u128).sum());
    // The length has 48 or 49 bits, so its inverse fits 64, and 110 - 78 leaves 32 fraction bits.
    let inverse = ((1u128 << 110) / length as u128) as u64;
    Some(std::array::from_fn(|i| {
        let magnitude = ((scaled[i] as u128 * inverse as u128 + (1 << 77)) >> 78) as i64;
        if parts[i] < 0 { -magnitude } else { magnitude }
    }))
}

#[inline]
pub(super) const fn mul_q62(a: i64, b: i64) -> i64 {
    (product(a, b) >> 62) as i64
}

/// The polynomial with these coefficients, lowest power first, all in Q2.62.
#[inline]
pub(super) fn polynomial<const N: usize>(coefficients: &[i64; N], x: i64) -> i64 {
    coefficients.iter().rev().fold(0, |sum, coefficient| mul_q62(sum, x) + coefficient)
}

/// `1/first!`, `1/(first + step)!` and so on, in Q2.62.
pub(super) const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [i64; N] {
    let mut terms = [ONE_Q62; N];
    let mut i = 0;
    while i < N {
        let mut factor = 2;
        while factor <= first + i * step {
            terms[i] /= factor as i64;
            factor += 1;
        }
        i += 1;
    }
    terms
}

/// `1`, `1/3`, `1/5` and so on, in Q2.62.
pub(super) const fn inverse_odds<const N: usize>() -> [i64; N] {
    let mut terms = [0; N];
    let mut i = 0;
    while i < N {
        terms[i] = ONE_Q62 / (2 * i as i64 + 1);
        i += 1;
    }
    terms
}
