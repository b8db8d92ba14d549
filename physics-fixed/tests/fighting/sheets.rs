//! Frame data baked from Aseprite's export.

use retick::math::{Vec2, fx};
use retick_physics::fighting::*;

use crate::rect;

const KNIGHT: &str = include_str!("knight.json");

fn bake(json: &str, def: BakeDef) -> Result<Animation<u8>, SheetError> {
    SpriteSheet::from_json(json)?.bake("slash", &def, |data| data.parse().ok())
}

fn edited(old: &str, new: &str) -> Result<Animation<u8>, SheetError> {
    assert!(KNIGHT.contains(old), "{old}");
    bake(&KNIGHT.replace(old, new), BakeDef::default())
}

fn on_frame(animation: &Animation<u8>, frame: u16) -> Pose<'_, u8> {
    let mut playback = Playback::START;
    (1..frame).for_each(|_| _ = playback.advance(animation));
    Pose { animation, playback, at: Vec2::ZERO, facing: Facing::Right, throwable: true }
}

fn pictures(animation: &Animation<u8>) -> Vec<u16> {
    (1..=animation.frames()).map(|frame| animation.picture(frame).unwrap()).collect()
}

#[test]
fn durations_become_ticks_and_slices_become_boxes_that_follow_their_keys() {
    let slash = bake(KNIGHT, BakeDef::default()).unwrap();
    assert_eq!(pictures(&slash), [1, 1, 1, 2, 2, 3, 4, 4, 4, 4]);
    let [attack] = slash.attacks() else { panic!("{slash:?}") };
    assert_eq!((attack.frames, attack.effect), (Frames(4, 6), 12));
    let hits = |frame| {
        on_frame(&slash, frame).attack_boxes(AttackKind::Strike).map(|it| it.1).collect::<Vec<_>>()
    };
    assert_eq!(
        [3, 5, 6, 7].map(hits),
        [vec![], vec![rect([4, 20, 12, 28])], vec![rect([6, 10, 16, 16])], vec![]]
    );
    let hurts = |frame| on_frame(&slash, frame).hurt_boxes().collect::<Vec<_>>();
    assert_eq!([6, 7].map(hurts), [vec![rect([-6, 0, 6, 24])], vec![]]);
    assert_eq!(
        [6, 7].map(|frame| on_frame(&slash, frame).push_box()),
        [20, 12].map(|top| rect([-4, 0, 4, top]))
    );
}

#[test]
fn the_rate_the_scale_the_facing_and_an_origin_slice_all_count() {
    let def = BakeDef {
        tick_rate: 120,
        pixels_per_unit: fx!(2),
        facing: Facing::Left,
        ..BakeDef::default()
    };
    let slash = bake(KNIGHT, def).unwrap();
    assert_eq!((slash.frames(), slash.attacks()[0].boxes[0]), (19, rect([-6, 10, -2, 14])));
    let with_origin = KNIGHT.replace("_portrait", "origin");
    assert_eq!(bake(&with_origin, BakeDef::default()).unwrap().push_box(), rect([-4, -12, 4, 8]));
    let with_pivot = with_origin.replace("center", "pivot");
    assert_eq!(bake(&with_pivot, BakeDef::default()).unwrap().push_box(), rect([1, -23, 9, -3]));
}

#[test]
fn directions_and_repeats_play_as_in_the_editor_and_a_gap_starts_a_new_attack() {
    for (direction, played, attacks) in [
        (r#""reverse""#, &[4, 3, 2, 1][..], 1),
        (r#""pingpong""#, &[1, 2, 3, 4, 3, 2], 2),
        (r#""pingpong_reverse""#, &[4, 3, 2, 1, 2, 3], 2),
        (r#""pingpong", "repeat": "1""#, &[1, 2, 3, 4], 1),
        (r#""pingpong", "repeat": "2""#, &[1, 2, 3, 4, 3, 2, 1], 2),
        (r#""forward", "repeat": "2""#, &[1, 2, 3, 4, 1, 2, 3, 4], 2),
    ] {
        let slash = edited(r#""forward""#, direction).unwrap();
        let mut shown = pictures(&slash);
        shown.dedup();
        assert_eq!((&shown[..], slash.attacks().len()), (played, attacks), "{direction}");
    }
}

#[test]
fn an_array_export_and_a_file_saved_on_windows_are_the_same_sheet() {
    let mut array = KNIGHT.replacen("{\n", "[\n", 1).replacen("\n },", "\n ],", 1);
    for frame in 8..=12 {
        array = array
            .replace(&format!("\"knight {frame}.aseprite\": {{"), "{ \"filename\": \"knight\",");
    }
    let read = |json: &str| {
        (bake(json, BakeDef::default()), SpriteSheet::from_json(json).unwrap().data_hash())
    };
    for same in [
        array,
        format!("\u{feff}{}", KNIGHT.replace('\n', "\r\n")),
        KNIGHT.replace("#0000ff", "#123456"),
    ] {
        assert_eq!(read(&same), read(KNIGHT));
    }
    assert_ne!(read(&KNIGHT.replace("67", "90")).1, read(KNIGHT).1);
}

#[test]
fn a_hash_whose_keys_a_tool_has_reordered_is_the_same_sheet() {
    let lines: Vec<_> = KNIGHT.lines().collect();
    for order in [[3, 4, 5, 1, 2], [5, 4, 3, 2, 1], [2, 1, 3, 5, 4]] {
        let frames = order.map(|line| lines[line].trim_end_matches(',')).join(",\n");
        let json = [lines[0], &frames, &lines[6..].join("\n")].join("\n");
        assert_eq!(
            bake(&json, BakeDef::default()).unwrap(),
            bake(KNIGHT, BakeDef::default()).unwrap()
        );
    }
}

#[test]
fn two_origins_on_one_frame_are_refused() {
    let json = KNIGHT.replace("_portrait", "origin").replace("Hurtbox", "origin 2");
    assert_eq!(bake(&json, BakeDef::default()), Err(SheetError::Origins(2)));
}

#[test]
fn a_mistake_is_refused_by_its_cause() {
    for (old, new, message) in [
        ("\"slices\"", "\"other\"", "no slices: tick them under Meta, or pass --list-slices"),
        ("\"frameTags\"", "\"other\"", "no tags"),
        ("\"to\": 4", "\"to\": 5", "without Ignore Empty"),
        ("knight 12.", "knight 13.", "without Ignore Empty"),
        ("knight 12.", "knight 3.", "all of them in order"),
        ("hit blade", "Slice 1", "slice \"Slice 1\": start its name with push"),
        ("\"slash\"", "\"stab\"", "no tag \"slash\""),
        ("\"idle\"", "\"slash\"", "several tags"),
        ("\"push\"", "\"_push\"", "frame 2 must show exactly one push slice"),
        ("\"12\"", "\"hard\"", "user data is \"hard\""),
        ("\"forward\"", "\"forward\", \"repeat\": \"65535\"", "over 65,535 ticks"),
        ("\"forward\"", "\"forward\", \"repeat\": \"17\"", "at most 16 attacks"),
        ("\"duration\": 50", "\"duration\": -1", "line 3"),
    ] {
        let error = edited(old, new).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
