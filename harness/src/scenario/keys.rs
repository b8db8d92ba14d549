//! The one table of a scenario's plain keys, from which come the file's grammar, the flags and their help.

use retick_netcode::limits::{MAX_INPUT_DELAY_TICKS, MAX_TICK_RATE, MAX_WINDOW_TICKS};

use super::Scenario;
use super::setting::{Bounds, Setting, UNBOUNDED};
use crate::Error;

pub(super) const PERCENT: Bounds = [0.0, 100.0];
pub(super) const DELAY_TICKS: Bounds = [0.0, MAX_INPUT_DELAY_TICKS as f64];
pub(super) const MAX_TICKS: f64 = 1e8;

/// A key at the top of a scenario or under `[link]`.
pub(crate) struct Key {
    pub name: &'static str,
    about: &'static str,
    bounds: Bounds,
    place: fn(&mut Scenario) -> &mut dyn Setting,
}

macro_rules! keys {
    ($($($table:ident.)? [$name:ident] $bounds:expr, $about:literal;)*) => {
        &[$(Key {
            name: stringify!($name),
            about: $about,
            bounds: $bounds,
            place: |scenario| &mut scenario.$($table.)?$name,
        }),*]
    };
}

pub(crate) const TOP_KEYS: &[Key] = keys! {
    [game] UNBOUNDED, "Which game to play";
    [topology] UNBOUNDED, "Who confirms ticks";
    [replication] UNBOUNDED, "What a server's frames carry";
    [players] [1.0, 256.0], "How many seats; at most 16 between peers";
    [spectators] [0.0, 64.0], "How many spectators";
    [bodies] [0.0, 65_535.0], "Loose bodies, in games that have them";
    [ticks] [1.0, MAX_TICKS], "The length of the match";
    [tick_rate] [1.0, MAX_TICK_RATE as f64], "Ticks a second";
    [seed] UNBOUNDED, "Decides the level, the bots and the network's accidents";
    [input_delay] DELAY_TICKS, "Ticks between reading an input and running it";
    [window] [0.0, MAX_WINDOW_TICKS as f64], "The most ticks that a peer predicts; 0 is pure lockstep";
    [policy] UNBOUNDED, "The prediction policy of every entity";
    [area_radius] [0.0, 1e6], "The radius of each player's prediction area";
    [reuse] UNBOUNDED, "Whether rollbacks reuse what a wrong guess did not reach";
    [view_radius] [0.0, 1e6], "With \"visible\": how far each player sees from their anchor";
    [view_budget] [1000.0, 1e7], "With \"visible\": the bytes that each client receives in a second";
    [encrypted] UNBOUNDED, "Whether links are encrypted";
    [timeout_ms] [1000.0, 30_000.0], "The silence after which a node is dropped";
    [on_desync] UNBOUNDED, "What sessions do about a desync";
    [minority] UNBOUNDED, "What peers do who no longer hear a strict majority";
    [host_migration] UNBOUNDED, "Whether a client takes over when the server goes";
    [spectator_delay] [0.0, 600.0], "Ticks that spectators stay behind";
    [chain_spectators] UNBOUNDED, "Whether each spectator watches through the one before";
};

pub(crate) const LINK_KEYS: &[Key] = keys! {
    link.[rtt_ms] [0.0, 10_000.0], "The round trip of every link";
    link.[jitter_ms] [0.0, 10_000.0], "How much early or late a datagram can be";
    link.[loss_percent] PERCENT, "Datagrams that vanish";
    link.[burst_ticks] [1.0, 10_000.0], "The mean length of a run of losses";
    link.[duplicate_percent] PERCENT, "Datagrams that arrive twice";
    link.[corrupt_percent] PERCENT, "Datagrams that arrive damaged";
};

impl Key {
    pub fn set(&self, scenario: &mut Scenario, text: &str) -> Result<(), Error> {
        let result = (self.place)(scenario).set(text, self.bounds);
        result.map_err(|must| Error::new(format!("`{}` {must}", self.name)))
    }

    pub fn reset(&self, scenario: &mut Scenario) {
        let text = self.text(&mut Scenario::default()).unwrap_or_else(|| "none".to_owned());
        self.set(scenario, text.trim_matches('"')).expect("defaults are in range");
    }

    /// Its value as TOML, if it has one.
    pub fn text(&self, scenario: &mut Scenario) -> Option<String> {
        (self.place)(scenario).text()
    }

    /// Whether it is true or false, so that its flag needs no value.
    pub fn is_switch(&self) -> bool {
        self.text(&mut Scenario::default()).is_some_and(|text| text == "false")
    }

    pub fn help(&self, with_default: bool) -> String {
        let defaults = &mut Scenario::default();
        let default = self
            .text(defaults)
            .filter(|_| with_default)
            .map(|text| format!(" [default: {text}]"))
            .unwrap_or_default();
        format!("{}: {}{default}", self.about, (self.place)(defaults).allowed(self.bounds))
    }
}
