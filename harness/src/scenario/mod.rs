//! All that decides a simulated match: the session's settings, the network and the faults.

mod fault;
mod fault_keys;
mod file;
pub(crate) mod keys;
mod severity;
mod value;

use std::collections::BTreeMap;
use std::time::Duration;

use retick::{Players, Reuse, Vantage};
use retick_netcode::limits::{DEFAULT_VIEW_BUDGET, MAX_MIGRATING_SEATS, MAX_PEER_SEATS};
use retick_netcode::{InputDelay, Minority, OnDesync, Replication};

pub use fault::{Fault, FaultKind, NodeId};

use crate::Error;
use crate::error::one_of;
use crate::network::Link;

/// With their histories, so many take up to 6 GB.
const MAX_BODIES_OF_ALL_NODES: usize = 200_000;
/// Clients that see no further than this hold the whole world only until they have connected, and
/// with no history.
const SHORT_VIEW_RADIUS: f64 = 30.0;
const MAX_BODIES_OF_ALL_VIEWERS: usize = 4_000_000;

/// Who confirms ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// All the players together.
    Peer,
    /// A server.
    Server,
}

/// The prediction policy that a scenario gives to entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policies {
    /// Each keeps its prefab's.
    Game,
    /// All are `Full`.
    Full,
    /// All are `Relay`.
    Relay,
    /// All are `SoftCorrection`.
    Soft,
    /// All are `PredictedIfOwned`.
    Owned,
    /// Each node keeps giving random ones to random entities.
    Mixed,
}

/// A match to simulate. Its fields are the keys of a scenario file.
///
/// ```
/// let mut scenario = retick_harness::Scenario::parse("players = 4\n[link]\nloss_percent = 5")?;
/// scenario.link.rtt_ms = 150.0;
/// assert_eq!(scenario.to_string(), "players = 4\n\n[link]\nrtt_ms = 150\nloss_percent = 5\n");
/// # Ok::<(), retick_harness::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// Which of a binary's games to play; with `None`, its first.
    pub game: Option<String>,
    /// Who confirms ticks.
    pub topology: Topology,
    /// What a server's frames carry.
    pub replication: Replication,
    /// How many seats, each played by a bot on a node of its own.
    pub players: u16,
    /// How many spectators.
    pub spectators: u8,
    /// Loose bodies, in games that have them.
    pub bodies: u16,
    /// The length of the match.
    pub ticks: u32,
    /// Ticks a second.
    pub tick_rate: u16,
    /// Decides the level, the bots and the network's accidents.
    pub seed: u64,
    /// Ticks between reading an input and running it.
    pub input_delay: InputDelay,
    /// The most ticks that a peer predicts; 0 is pure lockstep.
    pub window: u8,
    /// The prediction policy of every entity.
    pub policy: Policies,
    /// The radius of each player's prediction area; with `None`, nothing is culled.
    pub area_radius: Option<f64>,
    /// Whether rollbacks reuse what a wrong guess did not reach, and whether that is checked.
    pub reuse: Reuse,
    /// Where only what is visible is replicated, how far each player sees; with `None`, as the game
    /// says.
    pub view_radius: Option<f64>,
    /// There, the bytes that each client receives in a second.
    pub view_budget: u32,
    /// Whether links are encrypted.
    pub encrypted: bool,
    /// The silence after which a node is dropped.
    pub timeout_ms: u32,
    /// What sessions do about a desync.
    pub on_desync: OnDesync,
    /// What peers do who no longer hear a strict majority of the last agreed roster.
    pub minority: Minority,
    /// Whether a client takes over when the server goes. Among peers, only spectators have a host
    /// to lose.
    pub host_migration: bool,
    /// Ticks that spectators stay behind.
    pub spectator_delay: u16,
    /// Whether each spectator watches through the one before.
    pub chain_spectators: bool,
    /// Every link, in each direction.
    pub link: Link,
    /// What goes wrong, in any order.
    pub faults: Vec<Fault>,
    lines: Lines,
}

/// The line on which a file gave each key, for errors that show only once flags have had their say.
/// A key of a fault goes with that fault's index.
#[derive(Clone, Debug, Default)]
struct Lines(BTreeMap<(String, Option<usize>), usize>);

impl Lines {
    fn of(&self, key: &str, fault: Option<usize>) -> Option<usize> {
        self.0.get(&(key.to_owned(), fault)).copied()
    }

    fn forget(&mut self, key: &str) {
        self.0.remove(&(key.to_owned(), None));
    }
}

/// How a scenario was laid out is no part of it.
impl PartialEq for Lines {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            game: None,
            topology: Topology::Peer,
            replication: Replication::Inputs,
            players: 2,
            spectators: 0,
            bodies: 100,
            ticks: 600,
            tick_rate: 60,
            seed: 0,
            input_delay: InputDelay::Fixed(0),
            window: 8,
            policy: Policies::Game,
            area_radius: None,
            view_radius: None,
            view_budget: DEFAULT_VIEW_BUDGET,
            reuse: Reuse::On,
            encrypted: false,
            timeout_ms: 5000,
            on_desync: OnDesync::Resync,
            minority: Minority::End,
            host_migration: false,
            spectator_delay: 0,
            chain_spectators: false,
            link: Link::new(100.0, 0.0, 0.0),
            faults: Vec::new(),
            lines: Lines::default(),
        }
    }
}

impl Scenario {
    /// The server if there is one, then the players, then the spectators.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        let server = (self.topology == Topology::Server).then_some(NodeId::Server);
        let players = self.seats().map(NodeId::Player);
        server.into_iter().chain(players).chain((0..self.spectators).map(NodeId::Spectator))
    }

    pub(crate) fn seats(&self) -> impl Iterator<Item = u8> + Clone + use<> {
        (0..=u8::MAX).take(self.players.into())
    }

    /// Whether the server sends each node only what it sees.
    pub(crate) fn hides(&self) -> bool {
        self.replication == Replication::Visible
    }

    /// The key of such a server's dice.
    pub(crate) fn dice_key(&self) -> u64 {
        retick::mix(self.seed, 3)
    }

    /// What it lets its spectators see.
    pub(crate) fn spectators_see(&self) -> Vantage {
        [Vantage::Everything, Vantage::Seats(Players::first(1)), Vantage::Seats(Players::NONE)]
            [(self.seed % 3) as usize]
    }

    /// Whether `node` is there when the match starts.
    pub(crate) fn is_founder(&self, node: NodeId) -> bool {
        let faults = self.faults.iter().filter(|fault| fault.node == node);
        faults.min_by_key(|fault| fault.tick).is_none_or(|first| first.kind != FaultKind::Join)
    }

    /// Whether its bots also chat and bring data. Other scenarios measure the traffic of play
    /// alone.
    pub(crate) fn is_sociable(&self) -> bool {
        self.host_migration
            || self
                .faults
                .iter()
                .any(|fault| matches!(fault.kind, FaultKind::Pause { .. } | FaultKind::Restart))
    }

    /// How long that many ticks take, rounded up.
    pub(crate) fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_nanos((ticks * 1_000_000_000).div_ceil(self.tick_rate.into()))
    }

    /// How many ticks pass in that time, rounded up.
    pub(crate) fn ticks_in(&self, milliseconds: f64) -> u32 {
        (milliseconds * f64::from(self.tick_rate) / 1000.0).ceil() as u32
    }

    /// An error on the line that gave `key`, if a file did.
    pub(crate) fn blame(&self, key: &str, message: impl std::fmt::Display) -> Error {
        Error::new(message).on_line(self.lines.of(key, None))
    }

    /// Checks the ranges, since fields can be set directly, and what no key decides alone.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        // The ranges are the reader's. Lines of this text would mean nothing to the caller.
        Self::parse(&self.to_string()).map_err(|error| error.on_line(None))?;
        let refuse = |key: &str, why: &str| Err(self.blame(key, format!("`{key}` {why}")));
        if self.topology == Topology::Peer && self.players > u16::from(MAX_PEER_SEATS) {
            return refuse(
                "players",
                &format!("must be from 1 to {MAX_PEER_SEATS} between peers; a server takes 256"),
            );
        }
        if self.topology == Topology::Peer && self.replication != Replication::Inputs {
            return refuse(
                "replication",
                "must be \"inputs\" between peers; the others need topology = \"server\"",
            );
        }
        if self.host_migration && self.hides() {
            return refuse(
                "host_migration",
                "cannot go with replication = \"visible\": no client holds the hidden state",
            );
        }
        if self.host_migration && self.players > u16::from(MAX_MIGRATING_SEATS) {
            return refuse(
                "host_migration",
                &format!("takes {MAX_MIGRATING_SEATS} players at most"),
            );
        }
        let strays = [
            ("view_radius", self.view_radius.is_some()),
            ("view_budget", self.view_budget != DEFAULT_VIEW_BUDGET),
        ];
        if let Some((key, _)) = strays.into_iter().find(|stray| stray.1 && !self.hides()) {
            return refuse(key, "needs replication = \"visible\"");
        }
        self.faults
            .iter()
            .enumerate()
            .try_for_each(|(index, fault)| self.validate_fault(index, fault))?;
        let mut hosts = self.nodes().take(if self.topology == Topology::Peer {
            self.players.into()
        } else {
            1
        });
        if !hosts.any(|node| self.is_founder(node)) {
            return Err(Error::new(
                "the server or one peer must start the match, so its first fault cannot be `join`",
            ));
        }
        Ok(())
    }

    /// Refuses a match that one process could not hold.
    pub(crate) fn check_crowd(&self) -> Result<(), Error> {
        let nodes = self.nodes().count();
        let is_near_sighted =
            self.hides() && self.view_radius.is_some_and(|radius| radius <= SHORT_VIEW_RADIUS);
        let total =
            if is_near_sighted { MAX_BODIES_OF_ALL_VIEWERS } else { MAX_BODIES_OF_ALL_NODES };
        let most = total / nodes;
        if usize::from(self.bodies) <= most {
            return Ok(());
        }
        let why = format!("one process holds them all, and takes {total} bodies in all");
        Err(self.blame(
            "bodies",
            format!("`bodies` must be from 0 to {most} with {nodes} nodes: {why}"),
        ))
    }

    fn validate_fault(&self, index: usize, fault: &Fault) -> Result<(), Error> {
        let blame = |key, message| Error::new(message).on_line(self.lines.of(key, Some(index)));
        if let (NodeId::Spectator(_), FaultKind::Pause { .. } | FaultKind::Restart) =
            (fault.node, fault.kind)
        {
            let message = format!(
                "`node` must be a player or the server: a spectator cannot {}",
                fault.kind.name()
            );
            return Err(blame("node", message));
        }
        let is_kick = matches!(fault.kind, FaultKind::Kick { .. });
        let keys = ["node", if is_kick { "by" } else { "toward" }];
        for (key, node) in keys.into_iter().zip(fault.nodes()) {
            let is_allowed = |other: &NodeId| match other {
                _ if key != "node" && *other == fault.node => false,
                NodeId::Server => !is_kick || key == "by",
                NodeId::Player(_) => true,
                NodeId::Spectator(_) => !is_kick,
            };
            if !self.nodes().filter(is_allowed).any(|known| known == node) {
                let allowed = match one_of(self.nodes().filter(is_allowed)) {
                    none if none.is_empty() => "another node, which this match lacks".to_owned(),
                    nodes => nodes,
                };
                return Err(blame(key, format!("`{key}` must be {allowed}, not `{node}`")));
            }
        }
        Ok(())
    }
}
