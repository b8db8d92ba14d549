//! Vectors, from the shortest to those that span the world.

use retick::fx;
use retick::math::{Fx, Vec2, Vec3, vec2, vec3};

use crate::cases::{Cases, assert_close_vec3, precise, saturated, wide};

#[test]
fn products_and_lengths_are_exact_until_they_saturate() {
    Cases::check(100_000, |cases| {
        let (a, b) = (cases.wild_vec3(), cases.wild_vec3());
        let term = |i: usize, j: usize| wide(a[i]) * wide(b[j]);
        // Summed as whole and fractional parts, since three terms can overflow even 128 bits.
        let fractions: i128 = (0..3).map(|i| term(i, i) & 0xffff_ffff).sum();
        let floor = (0..3).map(|i| term(i, i) >> 32).sum::<i128>() + (fractions >> 32);
        assert_eq!(
            a.dot(b),
            saturated(floor + i128::from(floor < 0 && fractions as u32 != 0)),
            "{a:?} {b:?}"
        );

        let minor = |i, j| saturated((term(i, j) - term(j, i)) / (1 << 32));
        assert_eq!(a.cross(b), Vec3::new(minor(1, 2), minor(2, 0), minor(0, 1)));
        assert_eq!(a.truncate().cross(b.truncate()), minor(0, 1));

        let square: u128 = (0..3).map(|i| wide(a[i]).pow(2) as u128).sum();
        assert_eq!(a.length(), saturated(square.isqrt() as i128));
        assert_eq!(
            a.is_within(Vec3::ZERO, b.x),
            b.x >= Fx::ZERO && square <= wide(b.x).pow(2) as u128
        );
    });
}

#[test]
fn lengths_hold_where_their_squares_do_not_fit() {
    assert_eq!(vec2(-6e8 as i32, 0).distance(vec2(6e8 as i32, 16e8 as i32)), fx!(2e9));
    assert_eq!((vec2(3, 4) * Fx::EPSILON).length(), Fx::EPSILON * 5);
    assert!(!Vec2::splat(Fx::MIN).is_within(Vec2::splat(Fx::MAX), Fx::MAX));
}

#[test]
fn normalising_is_as_exact_for_any_length() {
    Cases::check(100_000, |cases| {
        let vector = cases.wild_vec3();
        assert_close_vec3(vector.normalize(), precise(vector).normalize_or_zero(), 0.51);
        let flat = vector.truncate().max(Vec2::splat(Fx::MIN));
        assert_eq!(flat.perp().normalize(), flat.normalize().perp());
        let across = precise(vector.any_perpendicular());
        assert!(across.dot(precise(vector).normalize_or_zero()).abs() < 1e-9);
        assert!(vector == Vec3::ZERO || (across.length() - 1.0).abs() < 1e-9);
    });
}

#[test]
fn the_zero_vector_normalises_to_zero() {
    assert_eq!((Vec2::ZERO.normalize(), Vec3::ZERO.normalize()), (Vec2::ZERO, Vec3::ZERO));
    assert_eq!(Vec2::ZERO.try_normalize(), None);
    assert_eq!((Vec3::Z * Fx::EPSILON).normalize(), Vec3::Z);
}

#[test]
fn a_clamped_vector_keeps_its_direction_and_is_never_too_long() {
    Cases::check(100_000, |cases| {
        let (vector, max) = (cases.wild_vec3(), cases.wild());
        let (clamped, max) = (vector.clamp_length(max), max.max(Fx::ZERO));
        assert!(clamped.length() <= max, "{vector:?} to {max}");
        let want = precise(vector).clamp_length_max(max.to_f64());
        assert_close_vec3(clamped, want, 3.0 + want.length() * 1e-5);
    });
    assert_eq!(vec2(30, -40).clamp_length(fx!(5)), vec2(3, -4));
}

#[test]
fn everyday_operations_do_what_they_say() {
    assert_eq!(vec2(1, 1).move_towards(vec2(7, 9), fx!(5)), vec2(4, 5));
    assert_eq!(vec2(1, 1).move_towards(vec2(7, 9), fx!(50)), vec2(7, 9));
    assert_eq!(vec2(2, -3).reflect(Vec2::Y), vec2(2, 3));
    assert_eq!(vec3(0, 2, 4).lerp(vec3(4, 2, 0), fx!(0.25)), vec3(1, 2, 3));
    assert_eq!([vec2(1, 2), vec2(3, 4)].into_iter().sum::<Vec2>() * vec2(1, -1) / 2, vec2(2, -3));
    assert_eq!(vec3(-5, 2, 9).clamp(Vec3::ZERO, Vec3::ONE * 4), vec3(0, 2, 4));
    assert_eq!(
        (vec3(-5, 2, 9).min_element(), vec3(-5, 2, -9).abs().max_element()),
        (fx!(-5), fx!(9))
    );
    assert_eq!((Vec2::from_angle(Fx::PI), vec2(0, -2).angle()), (-Vec2::X, -Fx::FRAC_PI_2));
    assert_eq!(Vec3::from_glam(vec3(1, -2, fx!(0.5)).into()), vec3(1, -2, fx!(0.5)));
}
