//! Scenario files: as people save them, and with each kind of mistake.

use retick_harness::Scenario;

use crate::fixture::{Bug, scenario, scratch_file, ships};

const CLEAN: &str = r#"topology = "server"
replication = "state"
players = 4
spectators = 1
ticks = 3600
seed = 7
input_delay = "auto"
policy = "soft"
area_radius = 15

[link]
rtt_ms = 150
loss_percent = 5
burst_ticks = 2.5

[[fault]]
kind = "blackout"
tick = 600
node = "player:2"
ticks = 150
direction = "send"
toward = "server"
"#;

#[test]
fn a_scenario_is_written_as_it_was_read() {
    assert_eq!(scenario(CLEAN).to_string(), CLEAN);
    let mut huge = Scenario::default();
    huge.seed = u64::MAX;
    assert_eq!(scenario(&huge.to_string()), huge);
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(unit).collect()
    };
    let variants: [Vec<u8>; 10] = [
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        format!("\u{feff}{CLEAN}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [b"# caf\xe9\n", CLEAN.trim_end().as_bytes()].concat(),
        CLEAN
            .replace("= 5\n", "= 5.0\n")
            .replace("= 4\n", "= 4.0\n")
            .replace("= 600", "= 6e2")
            .into(),
        CLEAN.replace("3600", "3_600").replace("= 7", "= 0x7").replace("= 150", "= \"150\"").into(),
        CLEAN
            .replace("server", "Server")
            .replace("player:2", " Player: 2")
            .replace("blackout", "BLACKOUT")
            .into(),
        CLEAN.to_uppercase().into(),
    ];
    for (number, bytes) in variants.into_iter().enumerate() {
        let read = Scenario::load(scratch_file(&format!("variant-{number}.toml"), bytes));
        assert_eq!(read, Ok(scenario(CLEAN)), "variant {number}");
    }
}

#[test]
fn a_mistake_names_its_key_its_line_and_what_is_allowed() {
    let cases = [
        (
            "players = 4",
            "player = 4",
            3,
            "unknown field `player`, expected one of `game`, `topology`",
        ),
        (
            "players = 4",
            "players = 257",
            3,
            "`players` must be a whole number from 1 to 256, not `257`",
        ),
        ("players = 4", "players = 2.5", 3, "`players` must be a whole number"),
        ("players = 4", "players = [4]", 3, "`players` takes one value"),
        ("players = 4", "players = 4\nPlayers = 3", 4, "`players = 3` is not TOML: duplicate key"),
        ("rtt_ms", "rtt-ms", 12, "unknown field `rtt-ms`, expected one of `rtt_ms`"),
        ("\"soft\"", "\u{201c}soft\u{201d}", 8, "is not TOML"),
        ("seed = 7", "seed = 9007199254740993.0", 6, "`seed` must be a whole number"),
        ("ticks = 150", "ticks = 0", 20, "`ticks` must be a whole number from 1"),
        ("players = 4", "rtt_ms = 4", 3, "`rtt_ms` belongs under [link]"),
        ("seed = 7", "seed = -7", 6, "`seed` must be a whole number from 0"),
        (
            "\"soft\"",
            "\"hard\"",
            8,
            r#"`policy` must be "game", "full", "relay", "soft", "owned" or "mixed""#,
        ),
        ("\"soft\"", "soft", 8, "`policy = soft` is not TOML"),
        ("\"server\"\nrep", "\"peer\"\nrep", 2, r#"the others need topology = "server""#),
        (
            "loss_percent = 5",
            "loss_percent = nan",
            13,
            "`loss_percent` must be a number from 0 to 100",
        ),
        ("loss_percent = 5", "window = 5", 13, "`window` belongs at the top"),
        ("[[fault]]", "[fault]", 16, "write [[fault]]"),
        ("\"blackout\"", "\"flood\"", 17, r#"`kind` must be "blackout", "loss""#),
        (
            "\"blackout\"",
            "\"freeze\"",
            21,
            "unknown key `direction` in a freeze fault; allowed: tick, node, ticks or kind",
        ),
        ("ticks = 150\n", "", 16, "this fault needs `ticks`: a whole number from 1"),
        (
            "player:2",
            "player:4",
            19,
            "`node` must be server, player:0, player:1, player:2, player:3 or spectator:0",
        ),
        (
            "toward = \"server\"",
            "toward = \"player:2\"",
            22,
            "`toward` must be server, player:0, player:1, player:3",
        ),
    ];
    for (right, wrong, line, message) in cases {
        let played = Scenario::parse(&CLEAN.replace(right, wrong))
            .and_then(|read| ships(Bug::None).run(&read));
        let error = played.unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(message), "{wrong}: {error}");
    }
}

#[test]
fn fields_set_in_code_are_held_to_the_same_ranges() {
    let mut impossible = Scenario::default();
    impossible.tick_rate = 0;
    assert!(
        ships(Bug::None).run(&impossible).unwrap_err().message.starts_with("`tick_rate` must be")
    );
    let error = ships(Bug::None).players(2..=2).run(&scenario("\nplayers = 3")).unwrap_err();
    assert_eq!(error.to_string(), "line 2: `players` must be 2 in <b>ships</b>, not 3");
}
