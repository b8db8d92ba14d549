//! The command line. Flags that the `retick` command also has are spelt as it spells them.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, value_parser};
use retick::Policy;
use retick_brawler::Name;
use retick_harness::access::{Access, resolve};
use retick_netcode::InputDelay;

pub const MAX_RTT_MS: f64 = 1000.0;
pub const MAX_JITTER_MS: f64 = 200.0;
/// Short of the loss at which nodes give each other up.
pub const MAX_LOSS_PERCENT: f64 = 80.0;

/// Plays Retick's reference games in a window. With no command, you play bots over a simulated
/// network.
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
#[command(after_help = "Exit status: 0 after a match, 1 if it broke off or desynchronised, \
                        2 for a bad call, a bad file or no display.")]
pub struct Options {
    #[command(subcommand)]
    pub mode: Option<Mode>,
    #[command(flatten, next_help_heading = "The simulated network")]
    pub simulation: Simulation,
    #[command(flatten, next_help_heading = "The match")]
    pub settings: Settings,
    #[command(flatten, next_help_heading = "The window")]
    pub display: Display,
}

impl Options {
    /// From the program's arguments. It exits with 2 if they are wrong.
    pub fn read() -> Self {
        let flags = Self::command().get_matches();
        // clap makes a group of each struct's flags, under the struct's name.
        if let Some(mode) = flags.subcommand_name().filter(|_| flags.contains_id("Simulation")) {
            let message = format!("the simulated network's flags cannot be used with `{mode}`");
            Self::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
        Self::from_arg_matches(&flags).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub enum Mode {
    /// Play bots with no network, and try out tuning
    Offline {
        /// The game's tuning file, which is read again whenever it is saved
        #[arg(long, value_name = "FILE")]
        tuning: Option<PathBuf>,
    },
    /// Play as a peer over UDP
    Peer(Peer),
    /// Run a server over UDP, and play its seat 0
    Host(Host),
    /// Play or watch over UDP, on the terms of the match at that address
    Join(Join),
    /// Watch a replay, which names its own game and settings
    Replay {
        /// A file that --record wrote, here or in the `retick` command
        file: PathBuf,
    },
}

#[derive(Args)]
pub struct Settings {
    /// The game
    #[arg(long, global = true, default_value = "arena")]
    pub game: GameName,
    /// Seats [default: 4 against bots and in a lobby; 2 in duel and otherwise over UDP]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub players: Option<u8>,
    /// Loose balls or crates
    #[arg(long, global = true, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u16).range(..=4096))]
    pub bodies: u16,
    /// Decides the level, the bots and the simulated network's accidents
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Ticks a second
    #[arg(long, global = true, value_name = "N", default_value_t = 60)]
    pub tick_rate: u16,
    /// Close after this tick [default: never]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u32).range(1..=i32::MAX.into()))]
    pub ticks: Option<u32>,
    /// Ticks between reading an input and running it, or `auto`
    #[arg(long, global = true, value_name = "N", default_value = "0", value_parser = input_delay)]
    pub input_delay: InputDelay,
    /// The most ticks that a peer predicts; 0 is pure lockstep
    #[arg(long, global = true, value_name = "N", default_value_t = 16)]
    pub window: u32,
    /// What a server's frames carry
    #[arg(long, global = true, default_value = "inputs")]
    pub replication: Replication,
    /// The prediction policy of every entity
    #[arg(long, global = true, default_value = "game")]
    pub policy: Policies,
    /// The prediction area's radius in metres; 0 is none [default: 9 in arena, 24 in dash, else 0]
    #[arg(long, global = true, value_name = "M", value_parser = within(0.0..=1000.0))]
    pub area_radius: Option<f64>,
    /// Let a bot play your seat
    #[arg(long, global = true)]
    pub bot: bool,
    /// What the others call you, in brawler [default: your seat]
    #[arg(long, global = true)]
    pub name: Option<Name>,
}

#[derive(Args)]
pub struct Display {
    /// The parts of the overlay to start with
    #[arg(long, global = true, value_name = "LAYERS", value_delimiter = ',', num_args = 0..=1)]
    #[arg(default_value = "stats,ghosts,area,help")]
    pub show: Vec<Layer>,
    /// Write a replay
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Let --record replace a file that exists
    #[arg(long, global = true)]
    pub force: bool,
}

#[derive(Args)]
pub struct Simulation {
    /// Who confirms ticks [default: peer in duel and brawler, else server]
    #[arg(long)]
    pub topology: Option<Topology>,
    /// The round trip of every link
    #[arg(long, value_name = "MS", default_value_t = 100.0, value_parser = within(0.0..=MAX_RTT_MS))]
    pub rtt_ms: f64,
    /// How early or late a datagram can be
    #[arg(long, value_name = "MS", default_value_t = 10.0, value_parser = within(0.0..=MAX_JITTER_MS))]
    pub jitter_ms: f64,
    /// The share of datagrams that vanish
    #[arg(long, value_name = "N", default_value_t = 5.0, value_parser = within(0.0..=MAX_LOSS_PERCENT))]
    pub loss_percent: f64,
}

#[derive(Args)]
pub struct Peer {
    /// This peer's seat
    #[arg(long, value_name = "N")]
    pub seat: u8,
    /// Every seat's address in order, this one's too [default: 127.0.0.1, ports from 7000]
    #[arg(long, value_name = "HOST:PORT", value_delimiter = ',', value_parser = resolve)]
    pub peers: Vec<SocketAddr>,
    /// Where to listen [default: this seat's address]
    #[arg(long, value_name = "HOST:PORT", value_parser = resolve)]
    pub bind: Option<SocketAddr>,
    #[command(flatten)]
    pub admission: Admission,
}

#[derive(Args)]
pub struct Host {
    /// Where to listen
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7000", value_parser = resolve)]
    pub bind: SocketAddr,
    /// Start once this many players are in, you among them; a lobby needs at least 2
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub wait_for: u8,
    /// In brawler, gather in a lobby, for a set with pauses and stand-ins that outlives this host
    #[arg(long)]
    pub lobby: bool,
    #[command(flatten)]
    pub admission: Admission,
}

#[derive(Args)]
pub struct Join {
    /// A server or a peer, or with --spectate a spectator too
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7000", value_parser = resolve)]
    pub server: SocketAddr,
    /// Where to listen; port 0 is any free one [default: loopback]
    #[arg(long, value_name = "HOST:PORT", value_parser = resolve)]
    pub bind: Option<SocketAddr>,
    /// The seat to take [default: any that is free]
    #[arg(long, value_name = "N")]
    pub seat: Option<u8>,
    /// Watch instead
    #[arg(long, conflicts_with = "seat")]
    pub spectate: bool,
    /// Join with this token [default: $RETICK_TOKEN]
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    #[command(flatten)]
    pub admission: Admission,
}

#[derive(Args)]
pub struct Admission {
    /// Encrypt, and let in only those with this secret [default: $RETICK_SECRET]
    #[arg(long, value_name = "FILE")]
    pub secret_file: Option<PathBuf>,
    /// Also let in the holders of tokens for this match
    #[arg(long, value_name = "N")]
    pub match_id: Option<u64>,
    /// Talk beyond loopback with no secret, so that anybody can join
    #[arg(long)]
    pub insecure: bool,
}

impl Admission {
    pub fn access(&self) -> Result<Access, String> {
        Access::read(self.secret_file.as_deref(), self.match_id, self.insecure)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum GameName {
    Arena,
    Brawler,
    Dash,
    Duel,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Topology {
    Peer,
    Server,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Replication {
    Inputs,
    State,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Layer {
    Stats,
    Boxes,
    Ghosts,
    Policies,
    Area,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Policies {
    Game,
    Full,
    Relay,
    Soft,
    Owned,
}

impl Policies {
    /// `None` leaves each entity its prefab's.
    pub fn for_all(self) -> Option<Policy> {
        match self {
            Self::Game => None,
            Self::Full => Some(Policy::Full),
            Self::Relay => Some(Policy::Relay),
            Self::Soft => Some(Policy::SoftCorrection),
            Self::Owned => Some(Policy::PredictedIfOwned),
        }
    }

    pub fn next(self) -> Self {
        let all = Self::value_variants();
        all[(self as usize + 1) % all.len()]
    }
}

impl From<Replication> for retick_netcode::Replication {
    fn from(replication: Replication) -> Self {
        match replication {
            Replication::Inputs => Self::Inputs,
            Replication::State => Self::State,
        }
    }
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
    }
}

fn input_delay(text: &str) -> Result<InputDelay, &'static str> {
    match text {
        "auto" => Ok(InputDelay::Auto),
        _ => text.parse().map(InputDelay::Fixed).map_err(|_| "give a number of ticks, or `auto`"),
    }
}
