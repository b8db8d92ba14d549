//! How one value is spelt. A file and a flag share it, so `5`, `5.0` and `"5"` are the same in
//! both.

use retick::Reuse;
use retick_netcode::{InputDelay, Minority, OnDesync, Replication};
use serde::{Deserialize, Deserializer, de};

use super::{NodeId, Policies, Topology};
use crate::error::one_of;
use crate::network::Direction;

/// The least and the most that a number may be.
pub(crate) type Bounds = [f64; 2];

/// For values that are not numbers.
pub(super) const UNBOUNDED: Bounds = [0.0, f64::INFINITY];

/// Just under 2^53. Past it a float has lost digits, so only an integer spells a whole number.
const EXACT_FLOATS: f64 = 9e15;

pub(crate) trait Value: Sized {
    /// Reads text that is already trimmed and in lower case.
    fn read(text: &str, bounds: Bounds) -> Option<Self>;
    fn allowed(bounds: Bounds) -> String;
    /// As TOML, or `None` for a key to leave out.
    fn write(&self) -> Option<String>;
}

/// Whatever a file may have to the right of a `=`, but for an array or a table.
#[derive(Deserialize)]
#[serde(untagged, expecting = "takes one value, not a list or a table")]
pub(super) enum Scalar {
    Whole(u64),
    Number(f64),
    Switch(bool),
    Text(String),
}

impl Scalar {
    /// As a flag would spell it.
    pub fn text(&self) -> String {
        match self {
            Self::Whole(whole) => whole.to_string(),
            // With its point, so that a float which has lost digits is not taken for an exact seed.
            Self::Number(number) if number.abs() >= EXACT_FLOATS => format!("{number:?}"),
            Self::Number(number) => number.to_string(),
            Self::Switch(switch) => switch.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// A value that a file or a flag gave. If it is a number, it is within these bounds.
#[derive(Clone)]
pub(crate) struct Given<T, const LEAST: u64 = 0, const MOST: u64 = { u64::MAX }>(pub T);

impl<T: Value, const LEAST: u64, const MOST: u64> Given<T, LEAST, MOST> {
    const BOUNDS: Bounds = [LEAST as f64, MOST as f64];

    pub fn parse(text: &str) -> Result<Self, String> {
        parse(text, Self::BOUNDS).map(Self)
    }

    pub fn allowed() -> String {
        T::allowed(Self::BOUNDS)
    }
}

impl<'de, T: Value, const LEAST: u64, const MOST: u64> Deserialize<'de> for Given<T, LEAST, MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Scalar::deserialize(deserializer)?.text()).map_err(de::Error::custom)
    }
}

/// An error is the end of a sentence that begins with the key.
pub(super) fn parse<T: Value>(text: &str, bounds: Bounds) -> Result<T, String> {
    let text = text.trim();
    T::read(&text.to_lowercase(), bounds)
        .ok_or_else(|| format!("must be {}, not `{text}`", T::allowed(bounds)))
}

impl Value for f64 {
    fn read(text: &str, [least, most]: Bounds) -> Option<Self> {
        text.parse().ok().filter(|number| (least..=most).contains(number))
    }

    fn allowed([least, most]: Bounds) -> String {
        format!("a number from {least} to {most}")
    }

    fn write(&self) -> Option<String> {
        Some(self.to_string())
    }
}

macro_rules! whole_numbers {
    ($($whole:ty),*) => {$(
        impl Value for $whole {
            fn read(text: &str, bounds: Bounds) -> Option<Self> {
                let number = f64::read(text, bounds)?;
                let is_whole = number.fract() == 0.0 && number < EXACT_FLOATS;
                text.parse().ok().or(is_whole.then_some(number as Self))
            }

            fn allowed([least, most]: Bounds) -> String {
                format!("a whole number from {least} to {}", most as Self)
            }

            fn write(&self) -> Option<String> {
                // TOML's integers are signed.
                Some(if *self as u64 > i64::MAX as u64 { format!("\"{self}\"") } else { self.to_string() })
            }
        }
    )*};
}

whole_numbers!(u8, u16, u32, u64);

impl<T: Value> Value for Option<T> {
    fn read(text: &str, bounds: Bounds) -> Option<Self> {
        if text == "none" { Some(None) } else { T::read(text, bounds).map(Some) }
    }

    fn allowed(bounds: Bounds) -> String {
        T::allowed(bounds)
    }

    fn write(&self) -> Option<String> {
        self.as_ref()?.write()
    }
}

impl Value for String {
    fn read(text: &str, _: Bounds) -> Option<Self> {
        (!text.is_empty()).then(|| text.to_owned())
    }

    fn allowed(_: Bounds) -> String {
        "a name".to_owned()
    }

    fn write(&self) -> Option<String> {
        Some(toml::Value::from(self.as_str()).to_string())
    }
}

impl Value for bool {
    fn read(text: &str, _: Bounds) -> Option<Self> {
        text.parse().ok()
    }

    fn allowed(_: Bounds) -> String {
        "true or false".to_owned()
    }

    fn write(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Value for InputDelay {
    fn read(text: &str, bounds: Bounds) -> Option<Self> {
        if text == "auto" { Some(Self::Auto) } else { Value::read(text, bounds).map(Self::Fixed) }
    }

    fn allowed(bounds: Bounds) -> String {
        format!("{} or \"auto\"", <u32 as Value>::allowed(bounds))
    }

    fn write(&self) -> Option<String> {
        if let Self::Fixed(ticks) = self { ticks.write() } else { Some("\"auto\"".to_owned()) }
    }
}

impl Value for NodeId {
    fn read(text: &str, _: Bounds) -> Option<Self> {
        match text.split_once(':').map(|(role, number)| (role.trim(), number.trim().parse())) {
            Some(("player", Ok(seat))) => Some(Self::Player(seat)),
            Some(("spectator", Ok(number))) => Some(Self::Spectator(number)),
            _ => (text == "server").then_some(Self::Server),
        }
    }

    fn allowed(_: Bounds) -> String {
        r#""player:N", "spectator:N" or "server""#.to_owned()
    }

    fn write(&self) -> Option<String> {
        Some(format!("\"{self}\""))
    }
}

macro_rules! words {
    ($type:ty: $($word:literal $variant:ident),*) => {
        impl Value for $type {
            fn read(text: &str, _: Bounds) -> Option<Self> {
                [$(($word, Self::$variant)),*].into_iter().find(|pair| pair.0 == text).map(|pair| pair.1)
            }

            fn allowed(_: Bounds) -> String {
                one_of([$(concat!('"', $word, '"')),*])
            }

            fn write(&self) -> Option<String> {
                let mut words = [$((concat!('"', $word, '"'), Self::$variant)),*].into_iter();
                words.find(|pair| pair.1 == *self).map(|pair| pair.0.to_owned())
            }
        }
    };
}

// Most of these are other crates' types, for which serde and clap can derive nothing here.
words!(Topology: "peer" Peer, "server" Server);
words!(Replication: "inputs" Inputs, "state" State, "visible" Visible);
words!(Policies: "game" Game, "full" Full, "relay" Relay, "soft" Soft, "owned" Owned, "mixed" Mixed);
words!(Reuse: "on" On, "off" Off, "checked" Checked, "planted" Planted);
words!(OnDesync: "report" Report, "stop" Stop, "resync" Resync);
words!(Minority: "end" End, "play-on" PlayOn);
words!(Direction: "both" Both, "send" Send, "receive" Receive);
