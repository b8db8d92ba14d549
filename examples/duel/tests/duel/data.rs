//! Loading frame data.

use super::*;

fn edited(from: &str, to: &str) -> Result<Duel, LoadError> {
    assert!(FRAME_DATA.contains(from), "{from}");
    Duel::from_toml(&FRAME_DATA.replace(from, to))
}

#[test]
fn the_id_follows_the_numbers_but_not_comments_or_line_endings() {
    let id = Duel::default().id();
    assert_ne!(edited("damage = 40", "damage = 41").unwrap().id(), id);
    assert_eq!(edited("# Normals", "# Pokes").unwrap().id(), id);
    assert_eq!(edited("\n", "\r\n").unwrap().id(), id);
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
