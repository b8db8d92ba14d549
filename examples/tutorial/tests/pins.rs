//! The page's steps for CI, in a project that has pinned nothing yet.

use std::path::Path;
use std::process::Command;

#[test]
fn golden_fails_until_results_are_pinned_and_pins_are_replaced_only_by_force() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sumo-pins");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    for (line, status, words) in [
        ("golden", 1, "nothing is pinned"),
        ("platforms", 0, "ok"),
        ("golden --pin golden", 0, "ok"),
        ("golden", 0, "same"),
        ("golden --pin golden", 2, "--force"),
        ("golden --pin golden --force", 0, "ok"),
        ("verify golden/sumo.replay", 0, "ok up to tick 1200"),
    ] {
        let mut harness = Command::new(env!("CARGO_BIN_EXE_harness"));
        let output = harness.args(line.split(' ')).current_dir(&folder).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(status) && said.contains(words), "{line}: {said}");
    }
}
