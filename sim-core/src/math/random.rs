//! Random streams that roll back with the world.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use siphasher::sip::SipHasher24;

use crate::math::{Fx, Rot2, Vec2};

/// A key that only a server has, or that it shares with one seat.
pub type SecretKey = [u64; 2];

/// SipHash-2-4 of `words`. Unlike [`mix`](crate::mix) and PCG, no number of its results gives away
/// another.
pub(crate) fn keyed_hash(key: SecretKey, words: [u64; 4]) -> u64 {
    SipHasher24::new_with_keys(key[0], key[1]).hash(words.map(u64::to_le_bytes).as_flattened())
}

enum Generator {
    Open(Pcg32),
    /// The key, and the first three words that are hashed with the count of draws.
    Secret(SecretKey, [u64; 3]),
}

/// A place in a random stream: PCG, or SipHash in a match with hidden state. The world stores only
/// how many numbers each stream has given.
///
/// Get one from [`Stage::dice`](crate::Stage::dice) or [`Cx::dice`](crate::Cx::dice).
pub struct Dice<'a> {
    generator: Generator,
    draws: &'a mut u64,
}

impl<'a> Dice<'a> {
    /// Stream `stream` of `seed`, after `draws` numbers. Rolling adds to `draws`.
    /// For dice outside the world, such as a bot's.
    pub fn new(seed: u64, stream: u64, draws: &'a mut u64) -> Self {
        let mut generator = Pcg32::new(seed, stream);
        generator.advance(*draws);
        Self { generator: Generator::Open(generator), draws }
    }

    pub(crate) fn secret(key: SecretKey, stream: [u64; 3], draws: &'a mut u64) -> Self {
        Self { generator: Generator::Secret(key, stream), draws }
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        *self.draws = self.draws.wrapping_add(1);
        match self.generator {
            Generator::Open(ref mut generator) => generator.next_u32(),
            Generator::Secret(key, [first, second, third]) => {
                keyed_hash(key, [first, second, third, *self.draws]) as u32
            }
        }
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// A whole number below `bound`, each equally likely; 0 if `bound` is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        loop {
            // Lemire's method: redraw the few values that would favour some results.
            let scaled = u64::from(self.next_u32()) * u64::from(bound);
            if scaled as u32 >= bound || scaled as u32 >= bound.wrapping_neg() % bound {
                return (scaled >> 32) as u32;
            }
        }
    }

    /// A whole number from `low` to `high`, both included; `low` if `high` is below it.
    pub fn int(&mut self, low: i32, high: i32) -> i32 {
        let offset = match high.max(low).abs_diff(low).checked_add(1) {
            Some(count) => self.below(count),
            None => self.next_u32(),
        };
        low.wrapping_add_unsigned(offset)
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> Fx {
        Fx::from_raw(self.next_u32().into())
    }

    /// A number between `low` and `high`.
    pub fn between(&mut self, low: Fx, high: Fx) -> Fx {
        low + (high - low) * self.fraction()
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: Fx) -> bool {
        self.fraction() < probability
    }

    /// A vector of length 1 that points anywhere.
    pub fn direction(&mut self) -> Vec2 {
        Rot2::from_angle(self.fraction() * Fx::TAU) * Vec2::X
    }

    /// One of `items`, if there are any.
    pub fn pick<'items, T>(&mut self, items: &'items [T]) -> Option<&'items T> {
        items.get(self.below(u32::try_from(items.len()).unwrap_or(u32::MAX)) as usize)
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}
