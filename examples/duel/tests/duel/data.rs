//! Loading frame data.

use super::*;

fn edited(from: &str, to: &str) -> Result<Duel, LoadError> {
    assert!(FRAME_DATA.contains(from), "{from}");
    Duel::from_toml(&FRAME_DATA.replace(from, to))
}

#[test]
fn the_id_follows_the_data_and_not_its_spelling() {
    let id = Duel::default().id();
    let sorted = FRAME_DATA.parse::<toml::Table>().unwrap().to_string();
    assert!(
        sorted.find("gravity") < sorted.find("health")
            && FRAME_DATA.find("gravity") > FRAME_DATA.find("health")
    );
    let spellings = [
        edited("# Normals", "# Pokes"),
        edited("\n", " # note\r\n"),
        edited("damage = 40", "damage=+4_0"),
        edited("damage = 40", "damage = 40, guard = 'any'"),
        edited("gravity = \"1.1\"", "gravity = '1.100'"),
        Duel::from_toml(&format!("\u{feff}{FRAME_DATA}")),
        Duel::from_toml(&sorted),
    ];
    for (number, spelling) in spellings.into_iter().enumerate() {
        assert_eq!(spelling.unwrap().id(), id, "spelling {number}");
    }
}

#[test]
fn every_digit_of_the_data_is_in_the_id() {
    let (id, mut changed) = (Duel::default().id(), 0);
    let plain = FRAME_DATA.parse::<toml::Table>().unwrap().to_string();
    for (at, digit) in plain.match_indices(|letter: char| letter.is_ascii_digit()) {
        let other = if digit == "2" { "3" } else { "2" };
        if let Ok(duel) = Duel::from_toml(&[&plain[..at], other, &plain[at + 1..]].concat()) {
            assert_ne!(duel.id(), id, "{}", &plain[at.saturating_sub(40)..=at]);
            changed += 1;
        }
    }
    assert!(changed > 300, "{changed}");
}

#[test]
fn a_mistake_is_named() {
    let down = "[moves.down]\nframes = 32\npush = [-30, 0, 30, 50]";
    let cases = [
        ("damage = 40", "damge = 40", "unknown field `damge`"),
        ("frames = [4, 6]", "frames = [4, 60]", "[moves.jab]"),
        (
            "frames = [4, 6]",
            "frames = [4, 60]",
            "frames [4, 60] are not a span within the animation's 1 to 13",
        ),
        ("[[30, 0, 135, 30]]", "[[135, 0, 30, 30]]", "back < front"),
        ("\"236\"", "\"2x6\"", "not 'x'"),
        ("gravity = \"1.1\"", "gravity = 1.1", "gravity = 1.1"),
        ("gravity = \"1.1\"", "gravity = 0", "gravity must be above 0"),
        (
            "release_frame = 13",
            "release_frame = 43",
            "fireball.release_frame must be a frame of moves.fireball",
        ),
        ("[moves.down]", "[moves.nap]", "unknown variant `nap`"),
        (down, "", "[moves] has no table for Down"),
    ];
    for (from, to, cause) in cases {
        let error = edited(from, to).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
