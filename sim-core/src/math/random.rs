//! Random streams that roll back with the world.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::math::{Fx, Rot2, Vec2};

/// A place in a PCG stream. The world stores only how many numbers each stream has given.
///
/// Get one from [`Stage::dice`](crate::Stage::dice) or [`Cx::dice`](crate::Cx::dice).
pub struct Dice<'a> {
    generator: Pcg32,
    draws: &'a mut u64,
}

impl<'a> Dice<'a> {
    /// Stream `stream` of `seed`, after `draws` numbers. Rolling adds to `draws`.
    /// For dice outside the world, such as a bot's.
    pub fn new(seed: u64, stream: u64, draws: &'a mut u64) -> Self {
        let mut generator = Pcg32::new(seed, stream);
        generator.advance(*draws);
        Self { generator, draws }
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        *self.draws = self.draws.wrapping_add(1);
        self.generator.next_u32()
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
