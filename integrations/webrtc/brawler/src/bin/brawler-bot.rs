//! A native player with no window. It prints its report as a line of JSON, ten times a second at
//! most.

use core::error::Error;
use core::time::Duration;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs, thread};

use retick_brawler::Brawler;
use retick_netcode::replay::{Recorder, Replay};
use retick_web_brawler::{Controls, Options, Report, Role, Table, script};
use serde_json::json;

const USAGE: &str =
    "usage: brawler-bot host|peer|join --servers FILE [--room LINK] [--name NAME] [--players N] [--ticks N]
       brawler-bot offline --ticks N [--name NAME] [--players N]

With --ticks it plays the script, prints the hash, and goes on until the match ends or it is stopped.";
const FLAGS: [&str; 5] = ["--servers", "--room", "--name", "--players", "--ticks"];
const FRAME: Duration = Duration::from_millis(8);
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

fn main() -> ExitCode {
    let Err(error) = run(&env::args().skip(1).collect::<Vec<_>>()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let (command, flags) = arguments.split_first().ok_or(USAGE)?;
    if flags.chunks(2).any(|pair| pair.len() < 2 || !FLAGS.contains(&pair[0].as_str())) {
        return Err(USAGE.into());
    }
    let flag = |name| flags.chunks(2).find(|pair| pair[0] == name).map(|pair| pair[1].as_str());
    let players =
        flag("--players").unwrap_or("2").parse().or(Err("--players takes a number from 1 to 4"))?;
    let script_ticks =
        flag("--ticks").map(str::parse).transpose().or(Err("--ticks takes a number"))?;
    let name = flag("--name").unwrap_or("Bot").to_owned();
    let role = match command.as_str() {
        "host" => Role::Host,
        "peer" => Role::Peer,
        "join" => Role::Join,
        "offline" => {
            let hash = script::offline_hash(players, &name, script_ticks.ok_or(USAGE)?)?;
            return Ok(print(&json!({ "hash": format!("{hash:016x}") }))?);
        }
        _ => return Err(USAGE.into()),
    };
    let path = flag("--servers").ok_or(USAGE)?;
    let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let servers = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("{path}: {error}"))?;
    let room = flag("--room").map(str::to_owned);
    play(
        Table::new(Options { servers, role, room, name, players, script_ticks })?,
        script_ticks.is_some(),
    )
}

fn play(mut table: Table, mut records: bool) -> Result<(), Box<dyn Error>> {
    print(&json!({ "code": table.code().reveal(), "room_name": table.code().room_name() }))?;
    let (clock, mut last, mut report_due) = (Instant::now(), Report::default(), Duration::ZERO);
    let mut recorder = None;
    loop {
        table.update(clock.elapsed(), Controls::Bot);
        if let Some(session) = table.session().filter(|_| records) {
            recorder.get_or_insert_with(|| Recorder::new(session, Vec::new())).pull(session)?;
        }
        if clock.elapsed() >= report_due {
            let report = table.report();
            if report != last {
                print(&report)?;
            }
            (last, report_due) = (report, clock.elapsed() + REPORT_INTERVAL);
        }
        if let Some(recorder) = recorder.take_if(|_| last.hash.is_some()) {
            let file = recorder.close()?;
            records = false;
            // The others may still need this node's last packets.
            thread::spawn(|| replay(file).unwrap_or_else(|error| eprintln!("{error}")));
        }
        if let Some(error) = last.error {
            return Err(error.into());
        }
        thread::sleep(FRAME);
    }
}

/// A server guesses an input that comes late, so what its match must come to is found by playing
/// its record again.
fn replay(file: Vec<u8>) -> Result<(), Box<dyn Error>> {
    let replay = Replay::read(&Brawler::default(), file)?;
    let hash = format!("{:016x}", replay.verify(Brawler::default())?.hash());
    Ok(print(
        &json!({ "replay_hash": hash, "replayed_ticks": replay.last_tick().since(replay.first_tick()) }),
    )?)
}

fn print(value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(value)?)
}
