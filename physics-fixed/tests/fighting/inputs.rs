//! The input buffer.

use retick::math::Fx;
use retick_physics::fighting::Facing::{Left, Right};
use retick_physics::fighting::*;

/// One tick for each digit, as a fighter who faces right sees them.
fn enter(buffer: &mut InputBuffer, digits: &str, pace: Fx) {
    for digit in digits.chars() {
        buffer.record(
            Dpad::holding(Direction::from_digit(digit).unwrap(), Right),
            0,
            Opposites::Neutral,
            pace,
        );
    }
}

fn performs(digits: &str, motion: Motion, facing: Facing) -> bool {
    let mut buffer = InputBuffer::default();
    enter(&mut buffer, digits, Fx::ONE);
    assert_eq!(
        buffer.performed(&motion, facing),
        buffer.mirrored().performed(&motion, facing.flipped())
    );
    buffer.performed(&motion, facing)
}

#[test]
fn a_motion_must_be_in_order_in_time_and_toward_the_opponent() {
    let fireball = Motion::new("236", 6).unwrap();
    for digits in ["236", "5222222222222336", "21356", "23655", "2333336"] {
        assert!(performs(digits, fireball, Right), "{digits}");
    }
    for digits in ["", "26", "632", "263", "214", "23333336", "23655555"] {
        assert!(!performs(digits, fireball, Right), "{digits}");
    }
    assert!(performs("214", fireball, Left));
}

#[test]
fn a_double_tap_is_not_a_long_press() {
    let dash = Motion::new("656", 8).unwrap();
    assert!(performs("66556", dash, Right));
    assert!(!performs("56666", dash, Right));
}

#[test]
fn a_charge_counts_diagonals_and_starts_again_after_a_break() {
    let boom = Motion::new("46", 4).unwrap().charged(6);
    assert!(performs("41114456", boom, Right));
    assert!(!performs("444446", boom, Right));
    assert!(!performs("44454446", boom, Right));
    assert!(!performs("44444455556", boom, Right));
}

#[test]
fn a_press_waits_for_a_few_ticks_and_is_taken_once() {
    let held_for = |ticks| {
        let mut buffer = InputBuffer::default();
        (0..=ticks).for_each(|_| buffer.record(Dpad::default(), 0b10, Opposites::Neutral, Fx::ONE));
        [0b01, 0b10, 0b10].map(|button| buffer.take_press(button, 3))
    };
    assert_eq!(held_for(3), [false, true, false]);
    assert_eq!(held_for(4), [false; 3]);
}

#[test]
fn nothing_ages_during_hit_stop_and_a_used_motion_is_forgotten() {
    let (mut buffer, fireball) = (InputBuffer::default(), Motion::new("236", 4).unwrap());
    buffer.record(Dpad::default(), 1, Opposites::Neutral, Fx::ZERO);
    enter(&mut buffer, "22223333333366666666", Fx::ZERO);
    assert!(buffer.performed(&fireball, Right) && buffer.take_press(1, 0));
    buffer.forget_motions();
    assert!(!buffer.performed(&fireball, Right));
    assert_eq!(buffer.direction(Right), Direction::Forward);
}

#[test]
fn opposite_directions_are_cleaned_by_the_chosen_rule() {
    use Direction::*;
    let first = Dpad { left: true, up: true, ..Dpad::default() };
    let all = Dpad { left: true, right: true, down: true, up: true };
    let after = |opposites, dpads: &[Dpad]| {
        let mut buffer = InputBuffer::default();
        dpads.iter().for_each(|&dpad| buffer.record(dpad, 0, opposites, Fx::ONE));
        buffer.direction(Right)
    };
    assert_eq!(after(Opposites::Neutral, &[first, all]), Neutral);
    assert_eq!(after(Opposites::UpWins, &[first, all]), Up);
    assert_eq!(after(Opposites::LastWins, &[first, all, all]), DownForward);
    assert_eq!(after(Opposites::LastWins, &[first, all, first]), UpBack);
    assert_eq!(after(Opposites::LastWins, &[all, all]), Neutral);
}

#[test]
fn a_bad_motion_is_refused() {
    assert_eq!(Motion::new("206", 9), Err(DataError::NotADirection('0')));
    assert_eq!(Motion::new("", 9), Err(DataError::MotionLength(0)));
    assert_eq!(Motion::new("236236236", 9), Err(DataError::MotionLength(9)));
}
