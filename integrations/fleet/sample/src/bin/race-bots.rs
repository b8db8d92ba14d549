//! Loads servers with matches of four bots, and then checks what they kept of each.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use race::bots::{Bot, play};
use race::client::Control;
use race::{Race, standings};
use retick_netcode::replay::Replay;
use serde_json::{Value, json};

const SEATS: usize = 4;

/// Plays matches on these servers, and verifies their results and replays
#[derive(Parser)]
struct Options {
    /// The servers' control addresses, which take the matches in turn
    #[arg(required = true)]
    servers: Vec<String>,
    #[arg(long, env = "RETICK_FLEET_KEY", hide_env_values = true)]
    key: String,
    /// The folder that the servers write to
    #[arg(long, default_value = "matches")]
    data: PathBuf,
    #[arg(long, default_value_t = 1)]
    matches: usize,
    #[arg(long, default_value_t = 300)]
    ticks: u32,
    #[arg(long, default_value_t = 60)]
    tick_rate: u16,
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let order = json!({ "seats": SEATS, "tick_rate": options.tick_rate, "config": { "ticks": options.ticks } });
    let mut bots = Vec::new();
    for server in options.servers.iter().cycle().take(options.matches) {
        bots.extend(Bot::all(&Race, &Control::new(server, &options.key).order(&order)?)?);
    }
    let mut are_playing = false;
    play(&mut bots, |bots| {
        if !are_playing && bots.iter().all(|bot| bot.tick() > 0) {
            are_playing = true;
            println!("{} bots are playing", bots.len());
        }
        true
    })?;
    for table in bots.chunks(SEATS) {
        verify(&options.data, table).map_err(|why| format!("match {}: {why}", table[0].id))?;
    }
    println!("{} matches finished, and each replay verifies to its players' hash", options.matches);
    Ok(())
}

fn verify(data: &Path, table: &[Bot<Race>]) -> Result<(), Box<dyn Error>> {
    let (path, since) = (data.join(&table[0].id), Instant::now());
    // A server writes the result once it has seen the last player go.
    while !path.with_extension("json").exists() && since.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(50));
    }
    let report: Value = serde_json::from_slice(&std::fs::read(path.with_extension("json"))?)?;
    let replay = Replay::read(&Race, std::fs::read(path.with_extension("replay"))?)?;
    replay.verify(Race)?;
    let mut walk = replay.walk(Race)?;
    while report["tick"] != walk.world().tick().0 && walk.step()? {}
    let (hash, standings) = (walk.world().hash(), standings(walk.world()));
    let is_sound = report["state"] == "finished"
        && replay.is_complete()
        && report["hash"] == format!("{hash:016x}")
        && report["result"] == json!(standings)
        && standings.values().filter(|&&distance| distance > 0).count() == SEATS
        && table.iter().all(|bot| bot.final_hash == Some(hash));
    if is_sound {
        Ok(())
    } else {
        Err(format!("its replay or its players differ from {report}").into())
    }
}
