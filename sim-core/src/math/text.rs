//! `Fx` as decimal text: literals, parsing, printing and serde. No float is involved.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::scalar::Fx;

/// The [`Fx`](crate::math::Fx) nearest to a decimal literal, worked out at compile time from its
/// text.
///
/// ```
/// use retick::{fx, math::Fx};
///
/// const GRAVITY: Fx = fx!(-9.81);
/// assert_eq!(GRAVITY, Fx::from_ratio(-981, 100));
/// assert_eq!(fx!(2.5e-1) * 4, fx!(1));
/// ```
///
/// A literal out of range does not compile:
///
/// ```compile_fail
/// let _ = retick::fx!(3_000_000_000.0);
/// ```
#[macro_export]
macro_rules! fx {
    ($number:literal) => {
        const {
            match $crate::math::Fx::from_decimal(stringify!($number)) {
                ::core::result::Result::Ok(value) => value,
                ::core::result::Result::Err(error) => panic!("{}", error.message()),
            }
        }
    };
}

/// Why text is not an [`Fx`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[error("{}", self.message())]
pub enum ParseFxError {
    /// It is not a decimal number.
    Malformed,
    /// Its magnitude is too great.
    OutOfRange,
}

impl ParseFxError {
    /// The text that `Display` writes.
    pub const fn message(self) -> &'static str {
        match self {
            Self::Malformed => "expected a decimal number such as 3, -0.25 or 1e-3",
            Self::OutOfRange => "an Fx must lie between -2147483648 and 2147483648",
        }
    }
}

impl Fx {
    /// The value nearest to decimal text of any length, with halves away from zero.
    ///
    /// # Errors
    /// If the text is no decimal number, or is out of range.
    pub const fn from_decimal(text: &str) -> Result<Self, ParseFxError> {
        let (negative, rest) = split_sign(text.as_bytes());
        let (whole, whole_digits, rest) = split_digits(rest);
        let (fraction, fraction_digits, rest) = match rest {
            [b'.', rest @ ..] => split_digits(rest),
            _ => (&[] as &[u8], 0, rest),
        };
        let Some(exponent) = exponent(rest) else { return Err(ParseFxError::Malformed) };
        if whole_digits + fraction_digits == 0 {
            return Err(ParseFxError::Malformed);
        }
        let mut sum = DigitSum { place: exponent - fraction_digits, whole: 0, fraction: 0 };
        sum.take(fraction);
        sum.take(whole);
        let magnitude = sum.raw();
        // -2³¹ is let through, and saturates, because foreign bytes can hold it and it prints that
        // way.
        if magnitude > i64::MAX as i128 + negative as i128 {
            return Err(ParseFxError::OutOfRange);
        }
        Ok(Self::saturate(if negative { -magnitude } else { magnitude }))
    }
}

/// Sums digits from the least significant up, which keeps the fraction exact with no long
/// arithmetic.
struct DigitSum {
    /// The power of ten of the next digit.
    place: i64,
    whole: i128,
    /// With 33 bits, rounded down: the extra one decides the final rounding.
    fraction: u64,
}

impl DigitSum {
    const fn take(&mut self, mut digits: &[u8]) {
        while let [rest @ .., digit] = digits {
            digits = rest;
            if *digit == b'_' {
                continue;
            }
            let digit = (*digit - b'0') as u64;
            match self.place {
                ..0 => self.fraction = (self.fraction + (digit << 33)) / 10,
                0..10 => self.whole += (digit * 10u64.pow(self.place as u32)) as i128,
                // Out of range whatever the place, unless the digit is zero.
                _ => self.whole |= (digit as i128) << 40,
            }
            self.place += 1;
        }
    }

    const fn raw(mut self) -> i128 {
        while self.place < 0 && self.fraction != 0 {
            self.take(b"0");
        }
        (self.whole << 32) + self.fraction.div_ceil(2) as i128
    }
}

const fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        // `stringify!` may put a space after the sign.
        [b'-', b' ', rest @ ..] | [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

/// The leading digits with their underscores, how many digits that is, and the rest.
const fn split_digits(text: &[u8]) -> (&[u8], i64, &[u8]) {
    let (mut end, mut count) = (0, 0);
    while end < text.len() && (text[end].is_ascii_digit() || (text[end] == b'_' && count > 0)) {
        count += (text[end] != b'_') as i64;
        end += 1;
    }
    let (digits, rest) = text.split_at(end);
    (digits, count, rest)
}

/// The power of ten that the end of a number states, if it is well formed.
const fn exponent(text: &[u8]) -> Option<i64> {
    let (negative, rest) = match text {
        [] => return Some(0),
        [b'e' | b'E', rest @ ..] => split_sign(rest),
        _ => return None,
    };
    let (digits, 1.., []) = split_digits(rest) else { return None };
    let mut sum = DigitSum { place: 0, whole: 0, fraction: 0 };
    sum.take(digits);
    Some(if negative { -sum.whole } else { sum.whole } as i64)
}

impl FromStr for Fx {
    type Err = ParseFxError;

    fn from_str(text: &str) -> Result<Self, ParseFxError> {
        Self::from_decimal(text)
    }
}

/// The shortest decimal that parses back to the same value, or as many places as `{:.3}` asks for.
impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Fx {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Fx {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(DecimalVisitor)
        } else {
            deserializer.deserialize_str(DecimalVisitor)
        }
    }
}

struct DecimalVisitor;

impl de::Visitor<'_> for DecimalVisitor {
    type Value = Fx;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an integer, or a decimal number in quotes such as \"0.25\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Fx, E> {
        text.parse().map_err(|error| E::custom(format_args!("{text:?}: {error}")))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Fx, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Fx, E> {
        self.visit_str(&value.to_string())
    }

    #[expect(clippy::disallowed_types, reason = "the float is refused")]
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Fx, E> {
        Err(E::custom(format_args!(
            "{value} was read as a float, which may lose digits: write it in quotes, as \"{value}\""
        )))
    }
}
