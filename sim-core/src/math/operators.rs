//! The operator and conversion traits of `Fx`.

use std::iter::Sum;
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use super::scalar::Fx;
use super::wide;

/// An operator together with its assigning form.
macro_rules! operator {
    ($op:ident::$method:ident, $assign:ident::$assign_method:ident, |$a:ident: $left:ty, $b:ident: $right:ty| $body:expr) => {
        impl $op<$right> for $left {
            type Output = Self;
            #[inline]
            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $body
            }
        }

        impl $assign<$right> for $left {
            #[inline]
            fn $assign_method(&mut self, other: $right) {
                *self = $op::$method(*self, other);
            }
        }
    };
}
pub(super) use operator;

operator!(Add::add, AddAssign::add_assign, |a: Fx, b: Fx| a.saturating_add(b));
operator!(Sub::sub, SubAssign::sub_assign, |a: Fx, b: Fx| a.saturating_sub(b));
operator!(Mul::mul, MulAssign::mul_assign, |a: Fx, b: Fx| a.saturating_mul(b));
operator!(Div::div, DivAssign::div_assign, |a: Fx, b: Fx| a.saturating_div(b));
operator!(Rem::rem, RemAssign::rem_assign, |a: Fx, b: Fx| a.checked_rem(b).unwrap_or(Fx::ZERO));
operator!(Mul::mul, MulAssign::mul_assign, |a: Fx, b: i32| Fx::saturate(wide::product(
    a.raw(),
    b.into()
)));
operator!(Div::div, DivAssign::div_assign, |a: Fx, b: i32| divide_by_int(a, b));

#[inline]
fn divide_by_int(dividend: Fx, divisor: i32) -> Fx {
    match divisor {
        0 => dividend / Fx::ZERO,
        _ => Fx::from_raw(dividend.raw().saturating_div(divisor.into())).max(Fx::MIN),
    }
}

impl Mul<Fx> for i32 {
    type Output = Fx;
    #[inline]
    fn mul(self, other: Fx) -> Fx {
        other * self
    }
}

impl Neg for Fx {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self.saturating_neg()
    }
}

/// Saturates once, at the end, so the order of the terms does not matter.
impl Sum for Fx {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self::saturate(terms.map(|term| i128::from(term.raw())).sum())
    }
}

impl<'a> Sum<&'a Fx> for Fx {
    #[inline]
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.copied().sum()
    }
}

macro_rules! from_integers {
    ($($integer:ty),+) => {$(
        impl From<$integer> for Fx {
            #[inline]
            fn from(value: $integer) -> Self {
                Self::from_int(value.into())
            }
        }
    )+};
}
from_integers!(i8, u8, i16, u16, i32);
