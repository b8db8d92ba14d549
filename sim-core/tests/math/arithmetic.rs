//! The operators, rounding and roots, against 128-bit integers.

use retick::fx;
use retick::math::Fx;

use crate::cases::{Cases, edges, saturated, wide};

const ONE: i128 = 1 << 32;

fn pairs(mut property: impl FnMut(Fx, Fx)) {
    let edges = edges();
    edges.iter().for_each(|&a| edges.iter().for_each(|&b| property(a, b)));
    Cases::check(200_000, |cases| property(cases.wild(), cases.wild()));
}

#[test]
fn operators_give_the_exact_result_truncated_and_saturated() {
    pairs(|a, b| {
        let (x, y) = (wide(a), wide(b));
        let results = [
            (a + b, a.checked_add(b), Some(x + y)),
            (a - b, a.checked_sub(b), Some(x - y)),
            (a * b, a.checked_mul(b), Some(x * y / ONE)),
            (a / b, a.checked_div(b), (x * ONE).checked_div(y)),
            (a % b, a.checked_rem(b), x.checked_rem(y)),
        ];
        for (which, (got, checked, exact)) in results.into_iter().enumerate() {
            assert!(
                exact.is_none_or(|exact| got == saturated(exact)),
                "operator {which} of {a} and {b}"
            );
            assert_eq!(
                checked,
                (exact == Some(wide(got))).then_some(got),
                "twin {which} of {a} and {b}"
            );
        }
        assert_eq!((-a, a.abs()), (saturated(-x), saturated(x.abs())));
        assert_eq!(wide(a.rem_euclid(b)), x.checked_rem_euclid(y).unwrap_or(0));
    });
}

#[test]
fn integer_operands_and_three_way_operations_round_once() {
    Cases::check(100_000, |cases| {
        let (a, b, c, n) = (cases.wild(), cases.wild(), cases.wild(), cases.wild().floor_int());
        assert_eq!(a * n, saturated(wide(a) * i128::from(n)));
        assert_eq!(a / n, wide(a).checked_div(n.into()).map_or(Fx::MAX * a.signum(), saturated));
        if c != Fx::ZERO {
            assert_eq!(a.mul_div(b, c), saturated(wide(a) * wide(b) / wide(c)));
        }
        assert_eq!(a.lerp(b, c), saturated(wide(a) + (wide(b) - wide(a)) * wide(c) / ONE));
        assert_eq!([a, b, c].iter().sum::<Fx>(), saturated(wide(a) + wide(b) + wide(c)));
    });
}

#[test]
fn negating_an_operand_negates_the_result() {
    Cases::check(100_000, |cases| {
        let (a, b) = (cases.any(), cases.any());
        assert_eq!([-a * b, -a / b, -a % b, -a + -b], [-(a * b), -(a / b), -(a % b), -(a + b)]);
        assert_eq!([(-a).round(), (-a).floor(), (-a).trunc()], [-a.round(), -a.ceil(), -a.trunc()]);
        assert_eq!((-a).round_int(), -a.round_int());
    });
}

#[test]
fn division_by_zero_saturates_by_sign() {
    assert_eq!([fx!(3), fx!(0), -Fx::EPSILON].map(|a| a / Fx::ZERO), [Fx::MAX, Fx::ZERO, Fx::MIN]);
    assert_eq!([3, 0, -1].map(|a| Fx::from_ratio(a, 0)), [Fx::MAX, Fx::ZERO, Fx::MIN]);
    assert_eq!(fx!(3) % Fx::ZERO, Fx::ZERO);
}

#[test]
fn a_ratio_is_the_nearest_value() {
    pairs(|a, b| {
        let got = Fx::from_ratio(a.raw(), b.raw());
        if b != Fx::ZERO && got.abs() < Fx::MAX {
            assert!(
                (wide(got) * wide(b) - wide(a) * ONE).abs() * 2 <= wide(b).abs(),
                "{a} over {b}"
            );
        }
    });
}

#[test]
fn rounding_agrees_with_floats_and_saturates_at_the_ends() {
    Cases::check(20_000, |cases| {
        let x = Fx::from_raw(cases.within(9).raw() >> 30 << 30)
            + Fx::EPSILON * (cases.bits() as i32 % 2);
        let float = x.to_f64();
        let want = [float.floor(), float.ceil(), float.round(), float.trunc(), float.fract()];
        assert_eq!([x.floor(), x.ceil(), x.round(), x.trunc(), x.fract()].map(Fx::to_f64), want);
        assert_eq!([x.floor_int(), x.ceil_int(), x.round_int()].map(f64::from), want[..3]);
    });
    assert_eq!(
        [Fx::MAX.ceil(), Fx::MAX.round(), -Fx::MIN.floor(), -Fx::from(i32::MIN)],
        [Fx::MAX; 4]
    );
    assert_eq!([Fx::MAX.round_int(), Fx::MAX.ceil_int()], [i32::MAX; 2]);
}

#[test]
fn the_square_root_is_the_exact_integer_root() {
    Cases::check(100_000, |cases| {
        let x = cases.wild();
        // Either side of a perfect square is where a float's guess is wrong.
        let square = ((cases.bits() >> 33) as i64).pow(2);
        for x in [x.raw(), square - 1, square, square + 1].map(Fx::from_raw) {
            assert_eq!(wide(x.sqrt()), (wide(x).max(0) << 32).isqrt(), "{x}");
        }
        assert_eq!(x.checked_sqrt().is_some(), x >= Fx::ZERO);
    });
}

#[test]
fn a_damped_speed_comes_to_rest() {
    for start in [fx!(100), fx!(-100)] {
        assert_eq!((0..3000).fold(start, |speed, _| speed * fx!(0.99)), Fx::ZERO);
    }
}

#[test]
fn bounds_never_panic_or_overshoot() {
    assert_eq!(fx!(5).clamp(fx!(3), fx!(1)), fx!(1));
    assert_eq!(
        [1, 9, -1].map(|step| fx!(5).move_towards(fx!(2), step.into())),
        [fx!(4), fx!(2), fx!(5)]
    );
}

#[test]
fn floats_convert_to_the_nearest_value_and_saturate() {
    assert_eq!(
        [0.1, f64::NAN, 1e30, -1e30].map(Fx::from_f64),
        [fx!(0.1), Fx::ZERO, Fx::MAX, Fx::MIN]
    );
    assert_eq!((fx!(-0.1).to_f32(), Fx::from_f32(-2.5)), (-0.1, fx!(-2.5)));
}
