//! Literals, parsing, printing and serde.

use fixed::types::I32F32;
use retick::fx;
use retick::math::{Fx, ParseFxError, Transform2, vec2};

use crate::cases::Cases;

#[test]
fn every_value_survives_printing_and_serde() {
    Cases::check(30_000, |cases| {
        let value = cases.wild();
        assert_eq!(value.to_string().parse(), Ok(value.max(Fx::MIN)));
        let json = serde_json::to_string(&value).unwrap();
        assert_eq!(serde_json::from_str::<Fx>(&json).unwrap(), value.max(Fx::MIN));
    });
}

#[test]
fn long_decimals_parse_as_the_fixed_crate_parses_them() {
    Cases::check(30_000, |cases| {
        let (whole, exponent) =
            (cases.bits() as i32 >> (cases.bits() % 32), cases.bits() as i32 % 14);
        let text =
            format!("{whole}.{}{}e{exponent}", cases.bits() >> (cases.bits() % 64), cases.bits());
        assert_eq!(
            text.parse().ok().map(Fx::raw),
            text.parse().ok().map(I32F32::to_bits),
            "{text}"
        );
    });
}

#[test]
fn a_tie_rounds_away_from_zero_and_the_last_digit_counts() {
    assert_eq!(fx!(0.000000000116415321826934814453125), Fx::EPSILON);
    assert_eq!(fx!(-0.000000000116415321826934814453125), -Fx::EPSILON);
    assert_eq!(fx!(0.000000000116415321826934814453124999), Fx::ZERO);
}

#[test]
fn numbers_print_as_they_were_written() {
    const SPEED: Fx = fx!(-1_000.1);
    assert_eq!(format!("{SPEED} {:?} {:>6.2}", fx!(3), Fx::PI), "-1000.1 3   3.14");
}

#[test]
fn bad_text_is_an_error_that_says_why() {
    for text in ["", "-", ".", "1.2.3", "1e", "e3", "0x10", "1,5", " 1", "_1", "--1", "NaN", "½"] {
        assert_eq!(text.parse::<Fx>(), Err(ParseFxError::Malformed), "{text:?}");
    }
    for text in
        ["2147483648", "2147483647.9999999999", "-2147483648.1", "1e99999999999999999999999"]
    {
        assert_eq!(text.parse::<Fx>(), Err(ParseFxError::OutOfRange), "{text:?}");
    }
    for text in ["1e-99999999999999999999999", "0e99999999999", "-.0", "+0."] {
        assert_eq!(text.parse(), Ok(Fx::ZERO), "{text:?}");
    }
}

#[test]
fn a_data_file_takes_integers_and_quoted_decimals_but_no_floats() {
    for text in ["position = { x = 3, y = '0.1' }", "position = [3, '0.1']"] {
        assert_eq!(toml::from_str(text), Ok(Transform2::from_position(vec2(3, fx!(0.1)))));
    }
    let error = |json| serde_json::from_str::<Fx>(json).unwrap_err().to_string();
    assert!(error("0.1").contains("write it in quotes, as \"0.1\""));
    assert!(error("3000000000").contains("must lie between"));
}
