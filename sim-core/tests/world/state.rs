//! The canonical encoding.

use retick::Dice;
use retick::prelude::*;
use retick::state::DecodeError;

#[derive(State, Clone, Copy, Debug, PartialEq)]
enum Move {
    Idle,
    Dash(i16),
    Throw { at: Entity, hard: bool },
}

#[derive(State, Clone, Copy, Debug, PartialEq)]
struct Everything<T> {
    small: u8,
    wide: i128,
    moves: [Move; 2],
    maybe: Option<T>,
    list: List<(u8, Fx), 3>,
    turn: Rot2,
}

#[derive(State, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[state(pod)]
#[repr(C)]
struct Plain {
    at: Vec2,
    counts: [u32; 2],
}

fn bytes(value: &impl State) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.append_to(&mut bytes);
    bytes
}

#[test]
fn the_encoding_is_little_endian_with_no_padding() {
    assert_eq!(bytes(&(1_u8, 0x0203_u16)), [1, 3, 2]);
    assert_eq!(bytes(&fx!(1.5)), [0, 0, 0, 0x80, 1, 0, 0, 0]);
    assert_eq!(bytes(&Move::Idle), [0; 10]);
    assert_eq!(bytes(&Move::Dash(-2)), [1, 0xfe, 0xff, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(
        bytes(&Move::Throw { at: Entity::from_bits(9), hard: true }),
        [2, 9, 0, 0, 0, 0, 0, 0, 0, 1]
    );
    assert_eq!(bytes(&List::<u8, 3>::from_slice(&[7]).unwrap()), [1, 0, 7, 0, 0]);
}

#[test]
fn memory_hashed_in_place_is_the_encoding() {
    let rows = [Plain { at: vec2(1, -2), counts: [3, 4] }];
    let in_place = Plain::encoded_in_place(&rows);
    assert_eq!(in_place, cfg!(target_endian = "little").then_some(&bytes(&rows[0])[..]));
}

#[test]
fn bytes_either_round_trip_or_are_refused() {
    type Value = Everything<Move>;
    let (mut draws, mut buffer, mut refused) = (0, vec![0; Value::SIZE], 0);
    let mut dice = Dice::new(1, 0, &mut draws);
    assert_eq!(Value::LAYOUT.size(), Value::SIZE);
    for _ in 0..5000 {
        Value::LAYOUT.arbitrary(&mut || dice.next_u64(), &mut buffer);
        let value = Value::decode(&buffer).unwrap();
        assert_eq!(bytes(&value), buffer);
        buffer[dice.below(Value::SIZE as u32) as usize] ^= 1 << dice.below(8);
        match Value::decode(&buffer) {
            Ok(other) => assert!(bytes(&other) == buffer && !other.same(&value)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 500, "only {refused} were refused");
}

#[test]
fn a_refusal_names_the_type() {
    assert_eq!(Move::decode(&[3; 10]), Err(DecodeError::Variant { of: "Move", tag: 3 }));
    assert_eq!(Move::decode(&[0; 9]).unwrap_err().to_string(), "Move takes 10 bytes, not 9");
    assert_eq!(Fx::decode(&i64::MIN.to_le_bytes()), Err(DecodeError::Invalid { of: "Fx" }));
}

#[test]
fn a_list_behaves_as_a_vec_of_bounded_length() {
    let (mut list, mut vec, mut draws) = (List::<u32, 5>::new(), Vec::new(), 0);
    let mut dice = Dice::new(2, 0, &mut draws);
    for value in 0..2000 {
        let index = dice.below(7) as usize;
        match dice.below(5) {
            0 => assert_eq!(list.remove(index), (index < vec.len()).then(|| vec.remove(index))),
            1 => (list.retain(|item| item % 5 != 0), vec.retain(|item| item % 5 != 0)).0,
            2 => assert_eq!(list.pop(), vec.pop()),
            _ if vec.len() == 5 => assert!(list.push(value).is_err()),
            _ => (list.insert(index, value).unwrap(), vec.insert(index.min(vec.len()), value)).0,
        }
        assert_eq!(*list, *vec);
    }
}

#[test]
fn dice_follow_the_published_pcg32_sequence_from_any_point() {
    // The first outputs of the PCG reference program for seed 42, stream 54.
    let mut draws = 0;
    for expected in [0xa15c_02b7, 0x7b47_f409, 0xba1d_3330, 0x83d2_f293, 0xbfa4_784b, 0xcbed_606e] {
        assert_eq!(Dice::new(42, 54, &mut draws).next_u32(), expected);
    }
}

#[test]
fn dice_are_even_and_keep_to_their_bounds() {
    let (mut draws, mut counts) = (0, [0; 7]);
    let mut dice = Dice::new(3, 0, &mut draws);
    (0..70_000).for_each(|_| counts[(dice.int(-3, 3) + 3) as usize] += 1);
    assert!(counts.iter().all(|count| (9_600..10_400).contains(count)), "{counts:?}");
    assert_eq!((dice.below(0), dice.int(5, 4), dice.pick::<u8>(&[])), (0, 5, None));
    assert_ne!(dice.int(i32::MIN, i32::MAX), dice.int(i32::MIN, i32::MAX));
}
