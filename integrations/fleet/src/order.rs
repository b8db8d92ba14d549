//! The JSON of the control calls: an order for a match, its answer, and how the match ended.

use std::error::Error;
use std::fmt;
use std::str::FromStr;

use axum::Json;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// It is random, so that servers can share a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MatchId(pub u64);

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for MatchId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// As text, since many readers of JSON round a large number.
impl Serialize for MatchId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    pub seats: u16,
    /// All the seats by default.
    pub wait_for: Option<u16>,
    #[serde(default)]
    pub spectators: u8,
    pub tick_rate: Option<u16>,
    pub config: Option<Box<RawValue>>,
}

impl Order {
    pub fn read(body: &[u8]) -> Result<Self, String> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        // Serde would fill the fields from a list, by their places.
        if body.trim_ascii_start().starts_with(b"[") {
            return Err("an order is one JSON object, and not a list".to_owned());
        }
        parse(body)
    }
}

/// Through axum, whose errors name the field.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    let parsed = Json::from_bytes(json).map(|Json(it)| it);
    parsed.map_err(|why| why.source().unwrap_or(&why).to_string())
}

/// It is not `Debug`, which keeps its tokens out of logs.
#[derive(Serialize)]
pub(crate) struct Tickets {
    pub id: MatchId,
    pub host: String,
    pub port: u16,
    /// By seat.
    pub tokens: Vec<String>,
    pub spectator_tokens: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Finished,
    NotStarted,
    Emptied,
    TooLong,
    Stopped,
    /// The game panicked or misused the engine, or its socket failed.
    Failed,
}

impl Ending {
    pub const ALL: [Self; 6] = [
        Self::Finished,
        Self::NotStarted,
        Self::Emptied,
        Self::TooLong,
        Self::Stopped,
        Self::Failed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::NotStarted => "not_started",
            Self::Emptied => "emptied",
            Self::TooLong => "too_long",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

impl Serialize for Ending {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What is kept of a match beside its replay.
#[derive(Serialize)]
pub(crate) struct Report {
    pub id: MatchId,
    pub state: Ending,
    pub began_unix_s: u64,
    /// The tick on which it finished, or else the last that it ran, and that world's hash.
    pub tick: u32,
    pub hash: String,
    pub result: Value,
    pub error: Option<String>,
    /// Why the replay is cut short, if a write failed.
    pub replay_error: Option<String>,
}
