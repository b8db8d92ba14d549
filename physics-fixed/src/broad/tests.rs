//! The broad phase against testing every pair.

use std::array::from_fn;

use super::*;
use crate::dice::Dice;

/// Mostly small boxes in a cluster, with a few large ones and a few far away.
fn scatter<const D: usize>(dice: &mut Dice, count: u32, spread: u32) -> Vec<Aabb<D>> {
    let aabb = |_| {
        let far = if dice.below(100) == 0 { 1 << 29 } else { spread };
        let size =
            [300, 300, 300, 300, 300, 40, 1500, 9000][dice.below(8) as usize >> dice.below(2)];
        let min: [i32; D] = from_fn(|_| dice.below(far) as i32 - (far / 2) as i32);
        Aabb { min, max: min.map(|at| at + dice.below(size) as i32) }
    };
    (0..count).map(aabb).collect()
}

fn by_testing_all<const D: usize>(boxes: &[Aabb<D>], leaves: &[Aabb<D>]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (aabb, a) in boxes.iter().zip(0..) {
        let others =
            boxes.iter().zip(0..).skip(a as usize + 1).chain(leaves.iter().zip(Pair::LEVEL..));
        pairs.extend(others.filter(|(other, _)| aabb.overlaps(other)).map(|(_, b)| Pair { a, b }));
    }
    pairs
}

#[test]
fn finds_them_too_while_a_scene_creeps_a_few_boxes_fly_and_the_level_changes() {
    let (mut dice, mut broad, mut level) = (Dice::new(4), BroadPhase::default(), Tree::default());
    let (mut boxes, mut leaves) = (scatter::<2>(&mut dice, 150, 3000), Vec::new());
    for round in 0..300 {
        if round % 70 == 0 {
            leaves = scatter(&mut dice, 60, 3000);
            level.rebuild(leaves.iter().copied());
        }
        for aabb in &mut boxes {
            let reach =
                if dice.below(if round % 50 == 49 { 2 } else { 40 }) == 0 { 200 } else { 1 };
            let by: [i32; 2] = from_fn(|_| dice.below(2 * reach + 1) as i32 - reach as i32);
            let moved = |corner: [i32; 2]| from_fn(|axis| corner[axis] + by[axis]);
            *aabb = Aabb { min: moved(aabb.min), max: moved(aabb.max) };
        }
        let expected = by_testing_all(&boxes, &leaves);
        assert_eq!(broad.find_pairs(Backend::Fastest, &boxes, &level), expected, "round {round}");
    }
}

fn finds_exactly_the_overlapping_pairs<const D: usize>() {
    let mut dice = Dice::new(D as u64);
    let (mut broad, mut level, mut total) = (BroadPhase::<D>::default(), Tree::default(), 0);
    for round in 0..60 {
        let spread = 1000 << dice.below(6);
        let (moving, fixed) = (dice.below(500) >> (round % 4), dice.below(200) >> (round % 3));
        let (boxes, leaves) =
            (scatter::<D>(&mut dice, moving, spread), scatter(&mut dice, fixed, spread));
        level.rebuild(leaves.iter().copied());
        let expected = by_testing_all(&boxes, &leaves);
        total += expected.len();
        for backend in [Backend::Fastest, Backend::Scalar] {
            assert_eq!(broad.find_pairs(backend, &boxes, &level), expected, "round {round}");
        }

        let mut sieve = Sieve::default();
        sieve.rebuild(leaves.iter().copied(), 200);
        for aabb in &boxes {
            let near = Aabb { min: aabb.min, max: aabb.min }.grown(200);
            assert!(sieve.passes(aabb.min) || !leaves.iter().any(|leaf| leaf.overlaps(&near)));
        }
    }
    assert!(total > 10_000);
}

#[test]
fn finds_exactly_the_overlapping_pairs_in_2d() {
    finds_exactly_the_overlapping_pairs::<2>();
}

#[test]
fn finds_exactly_the_overlapping_pairs_in_3d() {
    finds_exactly_the_overlapping_pairs::<3>();
}

#[test]
fn a_sweep_meets_what_lies_on_its_path_and_not_what_lies_beside_it() {
    let at = |x: i32, y: i32| Aabb { min: [x, y], max: [x + 10, y + 10] };
    assert!(at(0, 0).sweeps([1000, 1000], &at(500, 510)));
    assert!(!at(0, 0).sweeps([1000, 1000], &at(500, 700)));
    assert!(!at(0, 0).sweeps([1000, 1000], &at(1100, 1100)));
    assert!(!at(0, 0).sweeps([1000, 1000], &at(-100, -100)));
}
