//! What both solvers share: wrapping arithmetic, and the order in which contacts are solved.

use std::num::Wrapping;

pub type Word = Wrapping<i32>;
/// A product, to be summed and then rounded once.
pub type Wide = Wrapping<i64>;

pub const ZERO: Word = Wrapping(0);
/// In place of the slot of a body that a contact cannot move.
pub const IMMOVABLE: u32 = 0;

pub fn times(a: Word, b: Word) -> Wide {
    Wrapping(i64::from(a.0) * i64::from(b.0))
}

/// Drops `bits` fraction bits, with ties going up.
pub fn round_up(wide: Wide, bits: usize) -> Word {
    Wrapping(((wide + Wrapping(1 << (bits - 1))) >> bits).0 as i32)
}

/// The same, with ties going away from zero.
pub fn round(wide: Wide, bits: usize) -> Word {
    round_up(wide + (wide >> 63), bits)
}

pub fn within(value: Word, most: i32) -> Word {
    Wrapping(value.0.min(most).max(most.wrapping_neg()))
}

/// The places of `contacts`, by the first of 64 colours that each one's two `bodies` have not yet
/// taken.
pub fn solving_order(
    slots: usize,
    contacts: impl Iterator<Item = (usize, [u32; 2])>,
) -> Vec<usize> {
    let mut taken = vec![0_u64; slots];
    let colour = |(place, bodies): (usize, [u32; 2])| {
        let colour =
            (taken[bodies[0] as usize] | taken[bodies[1] as usize]).trailing_ones().min(63);
        bodies
            .iter()
            .filter(|&&slot| slot != IMMOVABLE)
            .for_each(|&slot| taken[slot as usize] |= 1 << colour);
        (colour, place)
    };
    let mut coloured: Vec<_> = contacts.map(colour).collect();
    coloured.sort_by_key(|&(colour, _)| colour);
    coloured.into_iter().map(|(_, place)| place).collect()
}
