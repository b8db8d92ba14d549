//! What the commands write, and what they leave alone.
#![expect(clippy::disallowed_types, reason = "a port is taken on purpose")]

use std::net::UdpSocket;

use crate::{exists, items, read, retick, write};

const PRECIOUS: &[u8] = b"ticks = 5 # and a day's work";

#[test]
fn no_command_replaces_a_file_unless_forced_and_a_refusal_touches_nothing() {
    write(
        "tampering.toml",
        "ticks = 90\nfault = [{ tick = 20, node = 'player:1', kind = 'tamper' }]",
    );
    let cases = [
        ("run --game minimal --ticks 5 --report untouched --record kept/a", "kept/a", 0),
        ("run --game minimal --ticks 5 --record untouched --report kept/b", "kept/b", 0),
        ("run --game minimal tampering.toml --record untouched --dump kept", "kept/theirs.dump", 1),
        (
            "soak --game minimal --seeds 3 --loss-percent 100 --shrink 0 --out kept",
            "kept/seed-3.toml",
            1,
        ),
        ("serve --game minimal --bind 127.0.0.1:0 --wait-s 1 --record kept/c", "kept/c", 1),
    ];
    for (line, file, forced_status) in cases {
        write(file, PRECIOUS);
        let said = retick(line).text(2);
        assert!(said.contains(&file[5..]) && said.contains("--force"), "{line}: {said}");
        assert!(
            read(file) == PRECIOUS && !exists("untouched") && !exists("kept/ours.dump"),
            "{line}"
        );
        let forced = line.replace("untouched", "touched");
        retick(&format!("{forced} --force")).text(forced_status);
        assert_ne!(read(file), PRECIOUS, "{line}");
        _ = std::fs::remove_file(crate::folder().join("kept/ours.dump"));
    }
}

#[test]
fn a_corpus_is_not_pinned_over() {
    for (folder, file) in [("pins", "hashes.txt"), ("corpus", "minimal.replay")] {
        write(&format!("{folder}/{file}"), PRECIOUS);
        assert!(retick(&format!("golden --pin {folder}")).text(2).contains(file));
        assert_eq!(std::fs::read_dir(crate::folder().join(folder)).unwrap().count(), 1);
        assert_eq!(read(&format!("{folder}/{file}")), PRECIOUS);
    }
}

#[test]
fn a_call_that_cannot_be_carried_out_leaves_even_a_forced_file_alone() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = socket.local_addr().unwrap();
    write("own.toml", PRECIOUS);
    std::fs::hard_link(crate::folder().join("own.toml"), crate::folder().join("linked")).unwrap();
    let cases = [
        ("run own.toml --record linked", "already reads or writes"),
        ("run own.toml --record own.toml", "already reads or writes"),
        ("run own.toml --report ./own.toml", "already reads or writes"),
        ("run --record own.toml --report own.toml", "already reads or writes"),
        ("run --record own.toml --game duel --players 3", "players"),
        ("run --record own.toml --report absent/page.html", "absent: there is no such folder"),
        ("run --record own.toml --dump own.toml/dumps", "own.toml: this is not a folder"),
        ("run --report own.toml --record .", "this is a folder"),
        ("soak --out own.toml", "this is not a folder"),
        (&format!("serve --record own.toml --bind {taken}"), "cannot listen"),
        (&format!("peer --record own.toml --seat 0 --peers {taken},127.0.0.1:1"), "cannot listen"),
        (&format!("join --record own.toml --server {taken} --bind {taken}"), "cannot listen"),
    ];
    for (line, cause) in cases {
        let said = retick(&format!("{line} --force")).text(2);
        assert!(said.contains(cause) && read("own.toml") == PRECIOUS, "{line}: {said}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_is_reported() {
    let run = "run --game minimal --ticks 5";
    for line in [
        format!("{run} --record"),
        format!("{run} --report"),
        "serve --bind 127.0.0.1:0 --record".into(),
    ] {
        assert!(
            retick(&format!("{line} /dev/full --force")).text(2).contains("/dev/full: No space"),
            "{line}"
        );
    }
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let said = crate::Finished::of(crate::command(run).stdout(full).spawn().unwrap()).text(2);
    assert!(said.contains("standard output: No space"), "{said}");
}

#[test]
fn the_replay_of_a_node_that_is_dropped_or_crashes_has_every_tick_that_it_verified() {
    let faults = [
        "{ tick = 300, node = 'player:0', kind = 'freeze', ticks = 400 }".to_owned(),
        (0..3)
            .map(|seat| format!("{{ tick = 290, node = 'player:{seat}', kind = 'crash' }},"))
            .collect(),
    ];
    for faults in faults {
        write(
            "tail.toml",
            format!("game = 'minimal'\nplayers = 3\nticks = 1200\nfault = [{faults}]"),
        );
        let played: serde_json::Value =
            serde_json::from_str(&retick("run tail.toml --record tail.replay --force --json").out)
                .unwrap();
        let (node, verified) = (&played["nodes"][0], retick("verify tail.replay --json").json(0));
        let replay = &items(&verified["replays"])[0];
        assert!((241..300).contains(&node["verified_tick"].as_u64().unwrap()), "{node}");
        assert_eq!((&replay["ticks"], &replay["hash"]), (&node["verified_tick"], &node["hash"]));
        assert_eq!(replay["complete"], true);
    }
}

#[test]
fn both_ends_of_every_range_in_the_help_are_taken_and_nothing_beyond_them() {
    let help = retick("run --help").text(0).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut flags = 0;
    for entry in help.split(" --") {
        let Some((_, range)) = entry.split_once("number from ") else { continue };
        let (flag, words) =
            (entry.split(' ').next().unwrap(), range.split(' ').collect::<Vec<_>>());
        let [least, most] = [words[0], words[2]].map(|word| word.parse::<i128>().unwrap());
        for value in [least - 1, least, most, most + 1] {
            // These would take hours, or never let the match start and so wait it out.
            if value == most && ["ticks", "jitter-ms", "rtt-ms"].contains(&flag) {
                continue;
            }
            let topology = if flag == "window" { "peer" } else { "server" };
            // A fourth node would take the most bodies past the limit for all nodes together.
            let spectators = u8::from(flag != "bodies");
            let hides = if flag.starts_with("view-") { "--replication visible" } else { "" };
            let call = format!(
                "run --game minimal --topology {topology} --spectators {spectators} {hides} --ticks 2 --{flag} {value}"
            );
            let finished = retick(&call);
            assert_eq!(
                finished.status != 2,
                (least..=most).contains(&value),
                "{call}: {}",
                finished.err
            );
        }
        flags += 1;
    }
    assert!(flags >= 17, "{help}");
    retick("synctest --game minimal --players 64 --window 64 --ticks 2").text(0);
}
