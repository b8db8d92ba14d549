//! Measures a server's processor time and memory with 10 and with 100 matches. It reads `/proc`, so
//! it needs Linux.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use race::Race;
use race::bots::{Bot, play};
use race::client::Control;
use retick_netcode::token::Secret;
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Long enough for every history to be full.
const WARM_TICKS: u32 = 300;
const MEASURED: Duration = Duration::from_secs(8);
const MOST_GROWTH: f64 = 12.0;

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Process {
    /// Of all its threads, in the kernel too.
    fn processor_s(&self) -> Outcome<f64> {
        let mut nanoseconds = 0.0;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.0.id()))? {
            let stat = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            nanoseconds += stat.split(' ').next().unwrap_or_default().parse::<f64>()?;
        }
        Ok(nanoseconds / 1e9)
    }

    fn resident_kb(&self) -> Outcome<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        Ok(line.ok_or("no RssAnon")?.trim_end_matches("kB").trim().parse()?)
    }
}

/// The share of a core, and the kilobytes more than an idle server's.
fn measure(matches: usize) -> Outcome<[f64; 2]> {
    let (key, data) = (Secret::generate().reveal(), tempfile::tempdir()?);
    let mut server = Command::new(std::env::current_exe()?.with_file_name("race-server"));
    server.args(["--control", "127.0.0.1:0", "--threads", "1", "--data"]).arg(data.path());
    let mut server = Process(server.env("RETICK_FLEET_KEY", &key).stderr(Stdio::piped()).spawn()?);
    let mut log = BufReader::new(server.0.stderr.take().ok_or("no log")?).lines();
    let serving: Value = serde_json::from_str(&log.next().ok_or("the server did not start")??)?;
    std::thread::spawn(move || log.for_each(drop));
    let control = Control::new(serving["control"].as_str().ok_or(serving.to_string())?, &key);

    let (idle_kb, mut bots) = (server.resident_kb()?, Vec::new());
    for _ in 0..matches {
        let order = json!({ "seats": 4, "config": { "ticks": u32::MAX } });
        bots.extend(Bot::all(&Race, &control.order(&order)?)?);
    }
    let mut start = None;
    play(&mut bots, |bots| {
        if start.is_none() && bots.iter().all(|bot| bot.tick() >= WARM_TICKS) {
            start = Some((Instant::now(), server.processor_s()));
        }
        start.as_ref().is_none_or(|(at, _)| at.elapsed() < MEASURED)
    })?;
    let (at, before_s) = start.ok_or("the bots ended early")?;
    let cores = (server.processor_s()? - before_s?) / at.elapsed().as_secs_f64();
    Ok([cores, server.resident_kb()? - idle_kb])
}

fn main() -> Outcome<()> {
    println!("matches  % of a core  matches a core  kB a match");
    let mut costs = Vec::new();
    for matches in [10_u8, 100] {
        let ([cores, kb], count) = (measure(matches.into())?, f64::from(matches));
        println!("{matches:7} {:12.1} {:15.0} {:11.0}", 100.0 * cores, count / cores, kb / count);
        costs.push([cores, kb]);
    }
    let [time, memory] = [0, 1].map(|kind| costs[1][kind] / costs[0][kind]);
    println!("ten times the matches: {time:.1} times the time, {memory:.1} times the memory");
    if time.max(memory) <= MOST_GROWTH { Ok(()) } else { Err("that is over 12".into()) }
}
