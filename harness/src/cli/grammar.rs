//! The commands and their flags.

use std::ops::Range;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Args, Command, value_parser};

use crate::Scenario;
use crate::access::resolve;
use crate::scenario::keys::{Keys, LINK_KEYS, every_key};

const EXIT_STATUS: &str = "Exit status: 0 when every check holds, 1 when one fails, 2 for a bad call, or a file that cannot be read or written.";

const OFFLINE_KEYS: [&str; 7] =
    ["game", "players", "bodies", "ticks", "tick_rate", "seed", "window"];

pub(super) fn command() -> Command {
    let json = Arg::new("json").long("json").global(true).action(ArgAction::SetTrue);
    Command::new("retick")
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Finds desyncs. With no command, it plays and checks a short match over a bad network.",
        )
        .after_help(EXIT_STATUS)
        .args_override_self(true)
        .arg(json.help("Print one JSON object on standard output"))
        .subcommands(simulated())
        .subcommands(on_files())
        // WebAssembly has no sockets, and in a browser no clock to wait by.
        .subcommands(live().into_iter().filter(|_| !cfg!(target_family = "wasm")))
}

fn simulated() -> [Command; 3] {
    let run = Command::new("run").about("Play one match on the simulated network, in virtual time");
    let synctest = Command::new("synctest")
        .about("Roll back and re-run every tick, and name the first field that differs");
    let soak = Command::new("soak")
        .about("Play many matches, whose seeds pick the topology, settings, policies and faults");
    [
        recordable(with_scenario(run, |_| true))
            .arg(path("report", "FILE.html", "Write a page with plots and any desync"))
            .arg(path("dump", "DIR", "Write the two worlds of the first desync there, for `diff`")),
        with_scenario(synctest, |key| OFFLINE_KEYS.contains(&key)),
        soak.arg(
            option("seeds", "A..B", "The seeds from A up to, but not including, B")
                .value_parser(seeds)
                .default_value("0..100"),
        )
        .arg(
            option("shard", "I/N", "Take only the Ith of N even shares of the seeds")
                .value_parser(shard)
                .default_value("1/1"),
        )
        .arg(path("out", "DIR", "Write a shrunk scenario there for each failure"))
        .arg(force())
        .arg(
            option("shrink", "N", "Shrink at most this many failures")
                .value_parser(value_parser!(u64))
                .default_value("10"),
        )
        .arg(
            option("jobs", "N", "How many threads [default: one for each core]")
                .value_parser(value_parser!(u16).range(1..)),
        )
        .args(key_flags("Instead of the seed's pick", |key| key != "seed")),
    ]
}

fn on_files() -> [Command; 4] {
    let file = |name| Arg::new(name).value_parser(value_parser!(PathBuf)).required(true);
    let many = |arg: Arg| arg.num_args(1..).action(ArgAction::Append);
    [
        Command::new("verify")
            .about("Re-simulate replays and check every stored hash")
            .arg(many(file("REPLAY"))),
        Command::new("diff")
            .about("Name the first tick and the fields at which two replays or dumps differ")
            .args(["A", "B"].map(file)),
        Command::new("golden")
            .about(
                "Give the hash and speed of each golden scene, checked against the pinned hashes",
            )
            .arg(path("pins", "FILE", "Take the pinned hashes from this file"))
            .arg(
                path(
                    "pin",
                    "DIR",
                    "Accept today's results: write hashes.txt and a replay of each game there",
                )
                .conflicts_with("pins"),
            )
            .arg(force()),
        Command::new("platforms")
            .about("Build and run `golden` for each target, and tabulate hashes and speeds")
            .arg(many(option(
                "target",
                "T",
                "A target triple [default: only this machine, unless merging]",
            )))
            .arg(many(path(
                "merge",
                "FILE",
                "Add what `platforms --json` printed on another machine",
            )))
            .arg(option("machine", "NAME", "What to call this machine in the table"))
            .arg(
                option("profile", "NAME", "The cargo profile to build with")
                    .default_value("release"),
            ),
    ]
}

fn live() -> [Command; 3] {
    let node = |name, about, unused: &[&str]| {
        let is_used = |key: &str| {
            let simulated =
                LINK_KEYS.iter().map(|key| &key.name).chain(&["topology", "chain_spectators"]);
            !simulated.chain(unused).any(|name| *name == key)
        };
        // The default outlasts a session's own wait, which can say why nobody came.
        let wait = option("wait-s", "S", "Give up after this long without a verified tick");
        recordable(with_scenario(Command::new(name).about(about), is_used))
            .arg(wait.value_parser(value_parser!(u32).range(1..)).default_value("40"))
            .arg(path(
                "secret-file",
                "FILE",
                "Encrypt, and let in only those with this secret [default: $RETICK_SECRET]",
            ))
            .arg(
                option("match-id", "N", "Also let in the holders of tokens for this match")
                    .value_parser(value_parser!(u64)),
            )
            .arg(
                Arg::new("insecure")
                    .long("insecure")
                    .action(ArgAction::SetTrue)
                    .help("Talk beyond loopback with no secret, so that anybody can join"),
            )
    };
    let at = |name, help| option(name, "HOST:PORT", help).value_parser(resolve);
    let number = |name, help, least: i64| {
        option(name, "N", help).value_parser(value_parser!(u16).range(least..least + 256))
    };
    [
        node("peer", "Play one bot as a peer, in real time over UDP", &["replication", "spectator_delay"])
            .arg(number("seat", "This peer's seat", 0).required(true))
            .arg(
                at(
                    "peers",
                    "Every seat's address in order, this one's too [default: 127.0.0.1, ports from 7000]",
                )
                .value_delimiter(','),
            )
            .arg(at("bind", "Where to listen [default: this seat's address]")),
        node(
            "serve",
            "Run a server, in real time over UDP",
            &["window", "input_delay", "policy", "area_radius", "spectator_delay", "minority"],
        )
        .arg(at("bind", "Where to listen").default_value("127.0.0.1:7000"))
        .arg(number("wait-for", "Start once this many players are in [default: all]", 1)),
        node(
            "join",
            "Play bots as a server's clients, in real time over UDP",
            &["window", "replication", "minority", "spectators"],
        )
        .arg(
            at("server", "The server, or with --spectate a peer or a spectator too")
                .default_value("127.0.0.1:7000"),
        )
        .arg(at("bind", "Where to listen; port 0 is any free one [default: loopback]"))
        .arg(number("clients", "How many clients to run in this process", 1).default_value("1"))
        .arg(path("token-file", "FILE", "Join with tokens, one for each client [default: $RETICK_TOKEN]"))
        .arg(number("seat", "The seat of the first [default: any that are free]", 0))
        .arg(
            Arg::new("spectate")
                .long("spectate")
                .action(ArgAction::SetTrue)
                .conflicts_with("seat")
                .help("Watch instead"),
        ),
    ]
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn path(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    option(name, value, help).value_parser(value_parser!(PathBuf))
}

/// A flag for each key. [`Keys`] reads them all, so one that the command has no use for is hidden
/// and refused.
fn key_flags(heading: &'static str, is_used: impl Fn(&str) -> bool) -> Vec<Arg> {
    let flag = |flag: &Arg| {
        let (key, flag) = (flag.get_id().to_string(), flag.clone().help_heading(heading));
        let flag = if key.contains('_') { flag.alias(&key) } else { flag };
        let refuse = |_: &str| Err::<bool, _>("this command has no use for that key");
        if is_used(&key) { flag } else { flag.hide(true).value_parser(refuse) }
    };
    Keys::augment_args(Command::new("keys")).get_arguments().map(flag).collect()
}

fn with_scenario(command: Command, is_used: impl Fn(&str) -> bool) -> Command {
    let file =
        Arg::new("scenario").value_name("SCENARIO.toml").value_parser(value_parser!(PathBuf));
    // The default is only told. If clap filled it in, it would win over the file.
    let tell_default = |flag: Arg| {
        let key = every_key().find(|key| flag.get_id() == key.name);
        match (flag.get_help().cloned(), key.and_then(|key| (key.text)(&Scenario::default()))) {
            (Some(help), Some(default)) => flag.help(format!("{help} [default: {default}]")),
            _ => flag,
        }
    };
    let flags = key_flags("Scenario keys, which win over the file", is_used);
    command.arg(file.help("A scenario file")).args(flags.into_iter().map(tell_default))
}

fn recordable(command: Command) -> Command {
    let keyframes =
        option("keyframe-ticks", "N", "Ticks between the replay's keyframes").default_value("600");
    command
        .arg(path("record", "FILE", "Write a replay"))
        .arg(keyframes.value_parser(value_parser!(u32).range(1..)))
        .arg(force())
}

fn force() -> Arg {
    Arg::new("force").long("force").action(ArgAction::SetTrue).help("Replace files that exist")
}

fn seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let range = match text.split_once("..") {
        Some((first, end)) => number(first)
            .zip(end.strip_prefix('=').map_or(number(end), |last| number(last)?.checked_add(1))),
        None => number(text).and_then(|only| Some((only, only.checked_add(1)?))),
    };
    range
        .map(|(first, end)| first..end)
        .filter(|range| !range.is_empty())
        .ok_or("give one seed, or a range such as 0..1000")
}

fn shard(text: &str) -> Result<[usize; 2], &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(share, of)| Some([share.trim().parse().ok()?, of.trim().parse().ok()?]));
    numbers
        .filter(|[share, of]| (1..=*of).contains(share))
        .ok_or("give a share from 1/N to N/N, such as 1/4")
}

#[test]
fn the_grammar_is_consistent() {
    command().debug_assert();
}
