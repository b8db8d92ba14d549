//! Servers in this process, with real sockets on loopback.

mod agones;
mod calls;
mod endings;

use std::time::{Duration, Instant};

use clap::Parser;
use race::bots::{Bot, play};
use race::client::Control;
use race::{Race, Rules};
use retick::prelude::*;
use retick_fleet::{Fleet, Options, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "0123456789abcdef0123456789abcdef";
const PANICS_IN_SETUP: u32 = 13;
const PANICS_ON_TICK_20: u32 = 1313;
const STICKS_IN_SETUP: u32 = 14;
const STICKS_ON_TICK_20: u32 = 1414;

/// A game that panics or sticks on its server, in a match of one of those lengths.
#[derive(Clone, Copy)]
struct Brittle;

impl Game for Brittle {
    type Config = Rules;
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        Race.id()
    }

    fn setup(&self, rules: &Rules, _: &mut Sim<Self>) {
        assert!(rules.ticks != PANICS_IN_SETUP, "planted in setup");
        if rules.ticks == STICKS_IN_SETUP {
            std::thread::sleep(Duration::MAX);
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let is_on_a_server =
            std::thread::current().name().is_some_and(|it| it.starts_with("matches"));
        let is_due = sim.config().ticks == PANICS_ON_TICK_20 && sim.tick().0 == 20;
        assert!(!(is_due && is_on_a_server), "planted in a tick");
        if sim.config().ticks == STICKS_ON_TICK_20 && sim.tick().0 == 20 {
            std::thread::sleep(Duration::MAX);
        }
        if sim.tick().0 >= sim.config().ticks {
            sim.finish();
        }
    }
}

struct Rig {
    server: Server,
    control: Control,
    folder: TempDir,
}

fn options(folder: &TempDir, flags: &str) -> Options {
    let mut options = Options::parse_from(format!("server --threads 1 {flags}").split_whitespace());
    let key_file = folder.path().join("key");
    // As a Windows editor saves it.
    std::fs::write(&key_file, format!("\u{feff}{KEY}\r\n")).unwrap();
    options.control.set_port(0);
    (options.data, options.key_file) = (folder.path().join("matches"), Some(key_file));
    options
}

fn rig(flags: &str) -> Rig {
    let folder = TempDir::new().unwrap();
    let fleet = Fleet::new(Brittle).result(|world| world.tick().0);
    let server = fleet.start(options(&folder, flags)).unwrap();
    Rig { control: Control::new(server.control_address(), KEY), server, folder }
}

#[track_caller]
fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let since = Instant::now();
    loop {
        match found() {
            Some(found) => return found,
            None => assert!(since.elapsed() < Duration::from_secs(30), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn order(seats: u16, ticks: u32) -> Value {
    json!({ "seats": seats, "config": { "ticks": ticks } })
}

impl Rig {
    fn ask(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        let (status, bytes) = self.control.call(method, path, body).unwrap();
        (status, String::from_utf8_lossy(&bytes).into_owned())
    }

    fn bots(&self, seats: u16, ticks: u32) -> Vec<Bot<Brittle>> {
        Bot::all(&Brittle, &self.control.order(&order(seats, ticks)).unwrap()).unwrap()
    }

    fn status(&self, id: &str) -> Value {
        serde_json::from_str(&self.ask("GET", &format!("/matches/{id}"), "").1).unwrap()
    }

    fn report(&self, id: &str) -> Value {
        until(|| Some(self.status(id)).filter(|status| status.get("result").is_some()))
    }

    fn replay(&self, id: &str) -> retick_netcode::replay::Replay<Brittle> {
        let (_, bytes) = self.control.call("GET", &format!("/matches/{id}/replay"), "").unwrap();
        retick_netcode::replay::Replay::read(&Brittle, bytes).unwrap()
    }
}

fn play_until_tick(bots: &mut [Bot<Brittle>], tick: u32) {
    play(bots, |bots| bots.iter().any(|bot| bot.tick() < tick)).unwrap();
}
