//! Vectors of lanes. A velocity has `D` parts, and a spin has `A`: one in two dimensions, and three
//! in three.

use std::ops::{Add, Sub};

use super::constants::MOST_RESPONSE;
use crate::format::ONE;
use crate::lanes::{Lanes, Row};

/// An array of `$len` values. It is a macro since a closure would be compiled without the vector
/// instructions.
macro_rules! each {
    ($at:ident in $len:expr => $value:expr) => {{
        let mut all = [{
            let $at = 0;
            $value
        }; $len];
        #[allow(clippy::needless_range_loop)]
        for $at in 1..$len {
            all[$at] = $value;
        }
        all
    }};
}
pub(super) use each;

#[derive(Clone, Copy)]
pub(super) struct Vector<L, const N: usize>(pub [L; N]);

impl<L: Lanes, const N: usize> Vector<L, N> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self([L::splat(0); N])
    }

    /// The unit vector along an axis.
    #[inline(always)]
    pub fn axis(axis: usize) -> Self {
        Self(each!(at in N => L::splat(if at == axis { ONE } else { 0 })))
    }

    /// The first `N` of `words`.
    #[inline(always)]
    pub fn of(words: &[L]) -> Self {
        Self(each!(at in N => words[at]))
    }

    #[inline(always)]
    pub fn load(rows: &[Row; N]) -> Self {
        Self(each!(at in N => L::load(&rows[at])))
    }

    #[inline(always)]
    pub fn store(self, rows: &mut [Row; N]) {
        *rows = each!(at in N => Row(self.0[at].to_array()));
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L::Wide {
        let mut sum = self.0[0].times(other.0[0]);
        for at in 1..N {
            sum = sum + self.0[at].times(other.0[at]);
        }
        sum
    }

    #[inline(always)]
    pub fn mul<const BITS: i32>(self, factor: L) -> Self {
        Self(each!(at in N => self.0[at].mul::<BITS>(factor)))
    }

    #[inline(always)]
    pub fn and(self, mask: L) -> Self {
        Self(each!(at in N => self.0[at].and(mask)))
    }

    /// This where `mask` is set, and otherwise `other`.
    #[inline(always)]
    pub fn or_else(self, mask: L, other: Self) -> Self {
        Self(each!(at in N => mask.select(self.0[at], other.0[at])))
    }

    /// Each part clamped to `most` either way.
    #[inline(always)]
    pub fn within(self, most: L) -> Self {
        Self(each!(at in N => self.0[at].within(most)))
    }

    /// The magnitude of the greatest part.
    #[inline(always)]
    pub fn greatest(self) -> L {
        let mut most = self.0[0].abs();
        for at in 1..N {
            most = most.max(self.0[at].abs());
        }
        most
    }

    /// The sum of `vectors`, each times its weight.
    #[inline(always)]
    pub fn blend<const BITS: i32, const M: usize>(
        vectors: [Self; M],
        weights: Vector<L, M>,
    ) -> Self {
        Self(
            each!(at in N => L::round::<BITS>(Vector(each!(term in M => vectors[term].0[at])).dot(weights))),
        )
    }

    /// The cross product, of which one side is in Q2.30. In two dimensions it takes two vectors and
    /// gives a spin.
    #[inline(always)]
    pub fn cross<const M: usize>(self, other: Self) -> Vector<L, M> {
        Vector(each!(at in M => {
            let (next, last) = if N == 2 { (0, 1) } else { ((at + 1) % N, (at + 2) % N) };
            L::round::<30>(self.0[next].times(other.0[last]) - self.0[last].times(other.0[next]))
        }))
    }

    /// A quarter turn about z.
    #[inline(always)]
    pub fn perp(mut self) -> Self {
        (self.0[0], self.0[1]) = (self.0[1].negated(), self.0[0]);
        self
    }

    /// The direction in Q2.30. That of the zero vector is the last axis.
    #[inline(always)]
    pub fn direction(self) -> Self {
        let (greatest, zero) = (self.greatest(), L::splat(0));
        let boxed = Self(each!(at in N => {
            let part = self.0[at].abs().ratio::<30>(greatest);
            zero.greater(self.0[at]).select(part.negated(), part)
        }));
        let boxed = boxed.or_else(greatest.greater(zero), Self::axis(N - 1));
        // Half the square of the length lies in 1/2 to 3/2, where this line is within 7% of one
        // over the length.
        let half_square = L::round_up::<31>(boxed.dot(boxed));
        let mut inverse =
            L::splat(ONE / 100 * 113) - half_square.mul_up::<30>(L::splat(ONE / 100 * 39));
        for _ in 0..3 {
            let excess = half_square.mul_up::<30>(inverse.mul_up::<30>(inverse));
            inverse = inverse.mul_up::<30>(L::splat(ONE / 2 * 3) - excess);
        }
        boxed.mul::<30>(inverse)
    }
}

impl<L: Lanes, const N: usize> Add for Vector<L, N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(each!(at in N => self.0[at] + other.0[at]))
    }
}

impl<L: Lanes, const N: usize> Sub for Vector<L, N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(each!(at in N => self.0[at] - other.0[at]))
    }
}

/// A symmetric matrix, by rows.
#[derive(Clone, Copy)]
pub(super) struct Matrix<L, const N: usize>(pub [Vector<L, N>; N]);

impl<L: Lanes, const N: usize> Matrix<L, N> {
    #[inline(always)]
    pub fn load(rows: &[[Row; N]; N]) -> Self {
        Self(each!(at in N => Vector::load(&rows[at])))
    }

    #[inline(always)]
    pub fn store(self, rows: &mut [[Row; N]; N]) {
        for (vector, row) in self.0.iter().zip(rows) {
            vector.store(row);
        }
    }

    #[inline(always)]
    pub fn apply<const BITS: i32>(self, vector: Vector<L, N>) -> Vector<L, N> {
        Vector(each!(at in N => L::round::<BITS>(self.0[at].dot(vector))))
    }

    /// What an impulse on `lever` adds to the spin of a body with this agility.
    #[inline(always)]
    pub fn respond<const BITS: i32>(self, lever: Vector<L, N>) -> Vector<L, N> {
        Vector(each!(at in N => L::round_within::<BITS>(self.0[at].dot(lever), MOST_RESPONSE)))
    }

    /// The inverse in Q2.30 of a matrix in Q12.20 that is the identity or more. It grows by a row
    /// at a time.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let (mut inverse, one) = (Self([Vector::zero(); N]), L::splat(1 << 20));
        for last in 0..N {
            // In Q8.24: what the earlier rows must do for this one to move alone.
            let (mut lean, mut rest) = (Vector::<L, N>::zero(), self.0[last].0[last]);
            for row in 0..last {
                lean.0[row] = L::round::<26>(inverse.0[row].dot(self.0[last]));
                rest = rest - lean.0[row].mul_up::<24>(self.0[last].0[row]);
            }
            let corner = one.ratio::<30>(rest.max(one));
            inverse.0[last].0[last] = corner;
            for row in 0..last {
                let edge = lean.0[row].mul::<24>(corner);
                (inverse.0[row].0[last], inverse.0[last].0[row]) = (edge.negated(), edge.negated());
                for column in 0..=row {
                    let entry = inverse.0[row].0[column] + edge.mul::<24>(lean.0[column]);
                    (inverse.0[row].0[column], inverse.0[column].0[row]) = (entry, entry);
                }
            }
        }
        inverse
    }
}

/// How far a body has turned in this step: a sine and a cosine in two dimensions, and a quaternion
/// in three.
#[derive(Clone, Copy)]
pub(super) struct Rotor<L, const A: usize> {
    sine: Vector<L, A>,
    cosine: L,
}

impl<L: Lanes, const A: usize> Rotor<L, A> {
    /// From a turn of `arc` along a rim. Its series are good to 10^-7 at half a radian, and 10^-3
    /// at the top spin.
    #[inline(always)]
    pub fn new(arc: Vector<L, A>, per_rim: L) -> Self {
        let angle = if A == 1 { arc.mul::<2>(per_rim) } else { arc.mul::<3>(per_rim) };
        let square = L::round_up::<30>(angle.dot(angle));
        Self {
            sine: angle.mul::<29>(series(square, [5040, 120, 6])),
            cosine: series(square, [720, 24, 2]),
        }
    }

    #[inline(always)]
    pub fn turn<const N: usize>(self, vector: Vector<L, N>) -> Vector<L, N> {
        if A == 1 {
            return Vector::blend::<30, 2>(
                [vector, vector.perp()],
                Vector([self.cosine, self.sine.0[0]]),
            );
        }
        let axis = Vector::<L, N>::of(&self.sine.0);
        let across = axis.cross::<N>(vector);
        let half = across.mul::<30>(self.cosine) + axis.cross(across);
        vector + half + half
    }
}

/// `1 - x / c + x^2 / b - x^3 / a` in Q2.30, for `x` in Q4.28.
#[inline(always)]
fn series<L: Lanes>(x: L, [a, b, c]: [i32; 3]) -> L {
    let tail = L::splat(ONE / b) - x.mul_up::<28>(L::splat(ONE / a));
    L::splat(ONE) - L::round_up::<28>(x.times(L::splat(ONE / c) - x.mul_up::<28>(tail)))
}
