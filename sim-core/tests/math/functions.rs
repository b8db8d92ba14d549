//! Trigonometry, exponentials and logarithms: their stated bounds and their exact symmetries.

use std::f64::consts;

use retick::fx;
use retick::math::Fx;

use crate::cases::{Cases, RAW_PER_UNIT, assert_close};

#[test]
fn constants_are_within_their_rounding() {
    assert_close(Fx::FRAC_PI_2, consts::FRAC_PI_2, 0.27);
    assert_close(Fx::SQRT_2, consts::SQRT_2, 0.5);
    assert_close(Fx::FRAC_1_SQRT_2, consts::FRAC_1_SQRT_2, 0.5);
    assert_close(Fx::E, consts::E, 0.5);
    assert_close(Fx::LN_2, consts::LN_2, 0.5);
}

#[test]
fn sine_cosine_and_tangent_keep_their_bounds() {
    Cases::check(100_000, |cases| {
        // Cut to 53 bits, which a float holds exactly.
        for angle in [cases.within(7), Fx::from_raw(cases.wild().raw() >> 10 << 10)] {
            let float = angle.to_f64();
            let bound = 0.6 + 0.17 * float.abs();
            assert_close(angle.sin(), float.sin(), bound);
            assert_close(angle.cos(), float.cos(), bound);
            if float.tan().abs() < 1e4 && float.abs() < 1e4 {
                assert_close(angle.tan(), float.tan(), bound * (1.0 + float.tan().powi(2)));
            }
        }
    });
}

#[test]
fn inverse_functions_keep_their_bounds() {
    Cases::check(100_000, |cases| {
        for (y, x) in [(cases.wild(), cases.wild()), (cases.within(1), cases.within(1))] {
            assert_close(y.atan2(x), y.to_f64().atan2(x.to_f64()), 1.1);
            assert_close(y.atan(), y.to_f64().atan(), 1.1);
            for ratio in [y, Fx::ONE - y.abs()] {
                assert_close(ratio.asin(), ratio.to_f64().clamp(-1.0, 1.0).asin(), 1.1);
                assert_close(ratio.acos(), ratio.to_f64().clamp(-1.0, 1.0).acos(), 1.1);
            }
        }
    });
}

#[test]
fn mirrored_and_turned_angles_agree_to_the_bit() {
    Cases::check(100_000, |cases| {
        let angle = cases.any() / 2;
        for angle in [angle, Fx::FRAC_PI_4 * (angle.raw() % 9) as i32] {
            let (sin, cos) = angle.sin_cos();
            assert_eq!((-angle).sin_cos(), (-sin, cos));
            assert_eq!((Fx::PI - angle).sin_cos(), (sin, -cos));
            assert_eq!((Fx::FRAC_PI_2 - angle).sin_cos(), (cos, sin));
            assert_eq!((angle + Fx::TAU).sin_cos(), (sin, cos));
            assert_eq!(angle.wrap_angle().sin_cos(), (sin, cos));
            assert!(angle.wrap_angle().abs() <= Fx::PI);
            assert_eq!((-angle).tan(), -angle.tan());
        }
        let (y, x) = (cases.any().abs().max(Fx::EPSILON), cases.any());
        assert_eq!(((-y).atan2(x), y.atan2(-x)), (-y.atan2(x), Fx::PI - y.atan2(x)));
        assert_eq!(x.atan2(y), Fx::FRAC_PI_2 - y.atan2(x));
        assert_eq!(((-x).asin(), (-x).acos()), (-x.asin(), Fx::PI - x.acos()));
    });
}

#[test]
fn the_awkward_arguments_have_defined_values() {
    assert_eq!([fx!(1).asin(), -fx!(-1).asin(), fx!(7).asin(), fx!(0).acos()], [Fx::FRAC_PI_2; 4]);
    assert_eq!(
        [fx!(0).atan2(fx!(0)), fx!(1).acos(), Fx::PI.sin(), fx!(1).ln(), Fx::MIN.exp()],
        [Fx::ZERO; 5]
    );
    assert_eq!([fx!(0).atan2(fx!(-1)), fx!(-1).acos(), fx!(180).to_radians()], [Fx::PI; 3]);
    assert_eq!(
        [Fx::FRAC_PI_2.tan(), Fx::MAX.exp(), fx!(21.49).exp(), fx!(0).pow(fx!(-1))],
        [Fx::MAX; 4]
    );
    assert_eq!(
        [fx!(0).exp(), fx!(0).pow(fx!(0)), fx!(0.3).pow(fx!(0)), Fx::FRAC_PI_4.tan()],
        [Fx::ONE; 4]
    );
    assert_eq!((fx!(0).ln(), fx!(-1).checked_ln()), (Fx::MIN, None));
    assert_eq!([fx!(-2).pow(fx!(0.5)), fx!(0).pow(fx!(0.5))], [Fx::ZERO; 2]);
    assert_eq!([fx!(-10).pow(fx!(9)), fx!(-2).pow(fx!(-2))], [fx!(-1e9), fx!(0.25)]);
    assert_eq!(Fx::FRAC_PI_4.to_degrees(), fx!(45));
}

/// `f64` is itself only good to 2⁻⁵², so this allows for its error; the next test goes beyond it.
#[test]
fn exponentials_logarithms_and_powers_keep_their_bounds() {
    let capped = |want: f64| want.min(Fx::MAX.to_f64());
    Cases::check(100_000, |cases| {
        for x in [cases.within(25), cases.wild()] {
            let want = capped(x.to_f64().exp());
            assert_close(x.exp(), want, 0.5 + want * RAW_PER_UNIT * 2f64.powi(-51));
            if x > Fx::ZERO {
                assert_close(x.ln(), x.to_f64().ln(), 0.51);
            }
        }
        for (base, exponent) in [(cases.within(50), cases.within(8)), (cases.wild(), cases.wild())]
        {
            let want = capped(base.abs().to_f64().powf(exponent.to_f64()));
            let relative = (1.0 + exponent.abs().to_f64()) * 2f64.powi(-51);
            assert_close(base.abs().pow(exponent), want, 0.5 + want * RAW_PER_UNIT * relative);
        }
    });
}

#[test]
fn large_results_match_sixty_digit_references() {
    let references = [
        (fx!(17.5).exp(), "39824784.397576225022", 2f64.powi(-58)),
        (fx!(19.75).exp(), "377847034.104135831204", 2f64.powi(-58)),
        (fx!(20.4375).exp(), "751438554.493433016751", 2f64.powi(-58)),
        (fx!(21.125).exp(), "1494414009.409845086722", 2f64.powi(-58)),
        (fx!(21.484375).exp(), "2140649233.264723399229", 2f64.powi(-58)),
        (fx!(1.375).pow(fx!(66.5)), "1574452011.352478709778", 67.5 * 2f64.powi(-57)),
        (fx!(1500000.5).pow(fx!(1.5)), "1837118225.646113663890", 2.5 * 2f64.powi(-57)),
        (fx!(7.25).pow(fx!(10.75)), "1772693166.842778847931", 11.75 * 2f64.powi(-57)),
    ];
    for (got, want, relative) in references {
        let want: Fx = want.parse().unwrap();
        assert!(
            (got - want).abs().raw() as f64 <= 1.0 + want.raw() as f64 * relative,
            "{got} for {want}"
        );
    }
}
