//! What the program says to a bad call. Each is refused before a window would open.

use std::process::Command;

const GOLDEN: &str = "../../harness/cli/golden";

fn refusal(line: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_retick-play"))
        .args(line.split_whitespace())
        .env_remove("DISPLAY")
        .env_remove("RETICK_SECRET")
        .env_remove("RETICK_TOKEN")
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{line}: {said}");
    said
}

#[test]
fn a_bad_call_exits_with_2_and_names_the_cause() {
    for (line, cause) in [
        ("--game chess", "arena, brawler, dash, duel"),
        ("--game duel --players 3", "this game has 2 seats, not 3"),
        ("--loss-percent 101", "from 0 to 80"),
        ("--rtt-ms NaN", "from 0 to 1000"),
        ("--tick-rate 0", "tick_rate"),
        ("--topology peer --players 17", "16"),
        ("--rtt-ms 50 host", "cannot be used with"),
        ("--game duel peer --seat 0 --players 3", "this game has 2 seats"),
        ("peer --seat 2", "--seat must be from 0 to 1"),
        ("peer --seat 0 --players 3 --peers 127.0.0.1:1,127.0.0.1:2", "--peers lists 2 seats"),
        ("host --match-id 7", "needs the secret"),
        ("host --secret-file Cargo.toml", "Cargo.toml: "),
        ("join --token-file missing", "cannot read missing"),
        ("replay missing", "cannot read missing"),
        ("replay Cargo.toml", "not a"),
        (
            &format!("replay {GOLDEN}/minimal.replay"),
            "the window shows arena, brawler, dash and duel",
        ),
        (&format!("replay {GOLDEN}/duel.replay --record again"), "leave out --record"),
    ] {
        let said = refusal(line);
        assert!(said.contains(cause), "{line}: {said}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_so() {
    let said = refusal("--game duel");
    assert!(said.starts_with("error: cannot open a window"), "{said}");
}

#[test]
fn a_recording_replaces_no_file_unasked_and_none_if_the_match_cannot_start() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("precious.replay");
    std::fs::write(&file, "a day's work").unwrap();
    let with_record = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retick-play"));
        let output = command
            .args(line.split(' '))
            .arg("--record")
            .arg(&file)
            .env_remove("DISPLAY")
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &*std::fs::read_to_string(&file).unwrap()),
            (Some(2), "a day's work")
        );
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(with_record("--game duel").contains("--force"));
    assert!(with_record("--game duel --players 3 --force").contains("2 seats"));
}
