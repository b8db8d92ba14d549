//! A replay, with its speed, pausing, stepping and seeking.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use retick::Tick;
use retick::math::Fx;
use retick_netcode::replay::{Header, Replay};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{ControlError, Session, SessionError};

use super::Venue;
use crate::node::{Hands, Node};
use crate::options::GameName;
use crate::playable::Playable;

const SLOWEST: f32 = 0.125;
const FASTEST: f32 = 16.0;

pub struct Playback<G: Playable> {
    node: Node<G, ()>,
    now: Duration,
    ticks: RangeInclusive<Tick>,
    speed: f32,
    is_paused: bool,
}

/// Which game `file` is a replay of.
pub fn game_of(file: &Path) -> Result<GameName, String> {
    let name =
        Header::read(&read(file)?).map_err(|error| format!("{}: {error}", file.display()))?.game;
    GameName::from_str(&name, true).map_err(|_| {
        format!(
            "{}: it is a replay of {name:?}, and the window shows arena, brawler, dash and duel",
            file.display()
        )
    })
}

fn read(file: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))
}

impl<G: Playable> Playback<G> {
    pub fn open(file: &Path) -> Result<Self, String> {
        let (game, blame) = (G::default(), |error| format!("{}: {error}", file.display()));
        let replay = Replay::read(&game, read(file)?).map_err(blame)?;
        let ticks = replay.first_tick()..=replay.last_tick();
        let node = Node::new(Session::replay(game, replay).map_err(blame)?);
        Ok(Self { node, now: Duration::ZERO, ticks, speed: 1.0, is_paused: false })
    }

    pub fn ticks(&self) -> &RangeInclusive<Tick> {
        &self.ticks
    }

    pub fn tick(&self) -> Tick {
        self.node.session.verified().tick()
    }

    pub fn speed(&self) -> f32 {
        self.speed
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn set_speed(&mut self, speed: f32) {
        self.speed = speed.clamp(SLOWEST, FASTEST);
        self.set_paused(self.is_paused);
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.node.session.set_speed(if is_paused { Fx::ZERO } else { Fx::from_f32(self.speed) });
    }

    pub fn step(&mut self) {
        self.is_paused = true;
        self.node.session.step();
    }

    pub fn seek(&mut self, tick: Tick) -> Result<(), ControlError> {
        self.node.session.seek(tick)
    }
}

impl<G: Playable> Venue for Playback<G> {
    type Game = G;
    type Address = ();

    fn node(&self) -> &Node<G, ()> {
        &self.node
    }

    fn node_mut(&mut self) -> &mut Node<G, ()> {
        &mut self.node
    }

    fn update(&mut self, elapsed: Duration, hands: Hands<G>) -> Result<(), SessionError> {
        self.now += elapsed;
        self.node.update(self.now, &mut NoNetwork, hands)
    }

    fn title(&self) -> &str {
        "replay"
    }
}
