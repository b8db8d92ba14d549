//! Every back end against 128-bit arithmetic.

use super::*;
use crate::dice::Dice;

/// Runs each operation on two operands and checks it lane by lane.
struct Check([i32; WIDTH], [i32; WIDTH]);

impl Kernel for Check {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (a, b) = (L::from_array(&self.0), L::from_array(&self.1));
        let mask = a.greater(b);
        let results = [
            a + b,
            a - b,
            a.min(b),
            a.max(b),
            a.and(b),
            a.or(b),
            mask.select(b, L::splat(7)),
            L::round::<30>(a.times(b)),
            L::round::<1>(a.times(b) - a.times(L::splat(3))),
            L::round_up::<32>(a.times(b) + b.times(L::splat(5))),
            a.ratio::<30>(b),
            a.ratio::<20>(b),
            L::round_within::<20>(a.times(b), 1 << 28),
        ];
        let signs = a.bits();
        for lane in (0..WIDTH).step_by(L::SPACING) {
            let (a, b) = (i128::from(self.0[lane]), i128::from(self.1[lane]));
            let away = |value: i128, bits: u32| {
                value.signum() * ((value.abs() + (1 << (bits - 1))) >> bits)
            };
            let chosen = if a > b { b } else { 7 };
            let rounded =
                [away(a * b, 30), away(a * b - a * 3, 1), (a * b + b * 5 + (1 << 31)) >> 32];
            let expected = [a + b, a - b, a.min(b), a.max(b), a & b, a | b, chosen]
                .into_iter()
                .chain(rounded)
                .chain([30, 20].map(|bits| ((a.max(0) << bits) / b.max(1)).min((1 << 31) - 2)))
                .chain([away(
                    (((a * b) >> 32).clamp(-65_536, 65_535) << 32) + (a * b).rem_euclid(1 << 32),
                    20,
                )]);
            for (operation, (result, expected)) in results.iter().zip(expected).enumerate() {
                assert_eq!(
                    result.to_array()[lane],
                    expected as i32,
                    "operation {operation} of {a} and {b}"
                );
            }
            assert_eq!(mask.bits() >> lane & 1 == 1, a > b);
            assert_eq!(signs >> lane & 1 == 1, a < 0);
        }

        let (mut quads, slots) = ([[0; 4]; 9], [3, 8, 0, 5, 1, 7, 2, 6]);
        L::scatter([a, b, results[0], results[1]], &mut quads, &slots);
        assert_eq!(quads[2][..2], [self.0[6], self.1[6]]);
        assert_eq!(quads[4], [0; 4]);
        for (gathered, scattered) in
            L::gather(&quads, &slots).into_iter().zip([a, b, results[0], results[1]])
        {
            assert_eq!(gathered.greater(scattered).or(scattered.greater(gathered)).bits(), 0);
        }
    }
}

#[test]
fn every_back_end_matches_wide_arithmetic() {
    let mut dice = Dice::new(1);
    let edges = [0, 1, -1, 1 << 29, -(1 << 29), 3, i32::MAX, i32::MIN];
    for _ in 0..500 {
        let mut operand = || {
            [(); WIDTH].map(|()| match dice.below(2) {
                0 => edges[dice.below(8) as usize],
                _ => dice.word() as i32 >> dice.below(31),
            })
        };
        let (a, b) = (operand(), operand());
        for backend in [Backend::Fastest, Backend::Narrow, Backend::Scalar, Backend::Counting] {
            backend.pick(false).run(Check(a, b));
            backend.pick(true).run(Check(a, b));
        }
    }
}

struct GatherFrom(u32);

impl Kernel for GatherFrom {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        L::gather(&[[0; 4]; 9], &[0, 0, 0, 0, 0, 0, self.0, 0]);
    }
}

#[test]
fn every_back_end_refuses_a_slot_that_is_out_of_range() {
    for backend in [Backend::Fastest, Backend::Narrow, Backend::Scalar] {
        for (is_sparse, slot) in [false, true]
            .into_iter()
            .flat_map(|it| [8, 9, 1 << 31, u32::MAX].map(|slot| (it, slot)))
        {
            let gathered =
                std::panic::catch_unwind(|| backend.pick(is_sparse).run(GatherFrom(slot)));
            assert_eq!(gathered.is_ok(), slot < 9, "{backend:?} {slot}");
        }
    }
}

#[test]
fn the_counting_back_end_counts_overflows_and_nothing_else() {
    Backend::Counting.pick(false).run(Check([1000; WIDTH], [-77; WIDTH]));
    assert_eq!(Backend::take_overflows(), 0);
    Backend::Counting.pick(false).run(Check([i32::MAX; WIDTH], [1; WIDTH]));
    assert_eq!(Backend::take_overflows(), WIDTH as u64);
}
