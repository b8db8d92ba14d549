//! The one table of a scenario's plain keys, from which serde reads a file and clap the flags.

use clap::Args;
use retick::Reuse;
use retick_netcode::limits::{MAX_INPUT_DELAY_TICKS, MAX_TICK_RATE, MAX_WINDOW_TICKS};
use retick_netcode::{InputDelay, Minority, OnDesync, Replication};
use serde::Deserialize;
use toml::Spanned;

use super::fault_keys::FaultTable;
use super::value::{Given, Value};
use super::{Policies, Scenario, Topology};

/// Small enough that a fault's start, length and aftermath add up within a `u32`.
pub(super) const MAX_TICKS: u64 = 100_000_000;

/// A key at the top of a scenario or under `[link]`, for code that goes through them all.
pub(crate) struct ScenarioKey {
    pub name: &'static str,
    /// Its value as TOML, if it has one.
    pub text: fn(&Scenario) -> Option<String>,
    /// Gives it its default.
    pub reset: fn(&mut Scenario),
}

/// Makes a struct of the keys that were given, and a list of all. `in` leads from a scenario to
/// their fields.
macro_rules! keys {
    (
        $Keys:ident { $($others:tt)* }, $LIST:ident in |$scenario:ident| $owner:expr;
        $($(#[$flag:meta])* $name:ident: $type:ty, $about:literal;)*
    ) => {
        #[derive(Default, Args, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct $Keys {
            $(
                #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
                #[arg(help = format!("{}: {}", $about, <$type>::allowed()))]
                #[arg(value_parser = |text: &str| <$type>::parse(text).map_err(named(stringify!($name))))]
                $(#[$flag])*
                $name: Option<$type>,
            )*
            $($others)*
        }

        impl $Keys {
            fn set(&self, $scenario: &mut Scenario) {
                $(if let Some(given) = &self.$name {
                    $owner.$name.clone_from(&given.0);
                    $scenario.lines.forget(stringify!($name));
                })*
            }
        }

        pub(crate) const $LIST: &[ScenarioKey] = &[$(ScenarioKey {
            name: stringify!($name),
            text: |$scenario| $owner.$name.write(),
            reset: |$scenario| {
                let default = {
                    let $scenario = Scenario::default();
                    $owner.$name
                };
                $owner.$name = default;
            },
        }),*];
    };
}

fn named(key: &str) -> impl Fn(String) -> String {
    move |must| format!("`{key}` {must}")
}

keys! {
    Keys {
        #[command(flatten)]
        link: LinkKeys,
        #[arg(skip)]
        pub(super) fault: Vec<Spanned<FaultTable>>,
    }, TOP_KEYS in |scenario| scenario;
    game: Given<Option<String>>, "Which game to play";
    topology: Given<Topology>, "Who confirms ticks";
    replication: Given<Replication>, "What a server's frames carry";
    players: Given<u16, 1, 256>, "How many seats; at most 16 between peers";
    spectators: Given<u8, 0, 64>, "How many spectators";
    bodies: Given<u16, 0, 65_535>, "Loose bodies, in games that have them";
    ticks: Given<u32, 1, MAX_TICKS>, "The length of the match";
    tick_rate: Given<u16, 1, { MAX_TICK_RATE as u64 }>, "Ticks a second";
    seed: Given<u64>, "Decides the level, the bots and the network's accidents";
    input_delay: Given<InputDelay, 0, { MAX_INPUT_DELAY_TICKS as u64 }>,
        "Ticks between reading an input and running it";
    window: Given<u8, 0, { MAX_WINDOW_TICKS as u64 }>,
        "The most ticks that a peer predicts; 0 is pure lockstep";
    policy: Given<Policies>, "The prediction policy of every entity";
    area_radius: Given<Option<f64>, 0, 1_000_000>, "The radius of each player's prediction area";
    reuse: Given<Reuse>, "Whether rollbacks reuse what a wrong guess did not reach";
    view_radius: Given<Option<f64>, 0, 1_000_000>,
        "With \"visible\": how far each player sees from their anchor";
    view_budget: Given<u32, 1000, 10_000_000>,
        "With \"visible\": the bytes that each client receives in a second";
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    encrypted: Given<bool>, "Whether links are encrypted";
    timeout_ms: Given<u32, 1000, 30_000>, "The silence after which a node is dropped";
    on_desync: Given<OnDesync>, "What sessions do about a desync";
    minority: Given<Minority>, "What peers do who no longer hear a strict majority";
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    host_migration: Given<bool>, "Whether a client takes over when the server goes";
    spectator_delay: Given<u16, 0, 600>, "Ticks that spectators stay behind";
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    chain_spectators: Given<bool>, "Whether each spectator watches through the one before";
}

keys! {
    LinkKeys {}, LINK_KEYS in |scenario| scenario.link;
    rtt_ms: Given<f64, 0, 10_000>, "The round trip of every link";
    jitter_ms: Given<f64, 0, 10_000>, "How much early or late a datagram can be";
    loss_percent: Given<f64, 0, 100>, "Datagrams that vanish";
    burst_ticks: Given<f64, 1, 10_000>, "The mean length of a run of losses";
    duplicate_percent: Given<f64, 0, 100>, "Datagrams that arrive twice";
    corrupt_percent: Given<f64, 0, 100>, "Datagrams that arrive damaged";
}

impl Keys {
    /// Sets the keys that were given. An error about one no longer blames a line that gave it
    /// before.
    pub fn apply(&self, scenario: &mut Scenario) {
        self.set(scenario);
        self.link.set(scenario);
    }
}

/// Those at the top, and then those under `[link]`.
pub(crate) fn every_key() -> impl Iterator<Item = &'static ScenarioKey> {
    TOP_KEYS.iter().chain(LINK_KEYS)
}
