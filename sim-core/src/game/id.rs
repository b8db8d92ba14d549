//! What tells one game, and one version of it, from another.

use core::fmt;

use serde::Serialize;

/// A game's name, the version of its rules and a hash of its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameId {
    /// The game's name.
    pub name: &'static str,
    /// Raise it whenever the same inputs would give another result.
    pub rules: u32,
    /// A hash of data that the game loads, or 0.
    pub data_hash: u64,
}

impl GameId {
    /// The id of a game that loads no data.
    pub const fn new(name: &'static str, rules: u32) -> Self {
        Self { name, rules, data_hash: 0 }
    }

    /// Adds data that decides results, such as frame data or a level, so that nodes with other data
    /// refuse each other. Give it what a file was parsed to: then only the values count, and not
    /// the file's comments, line endings, order of keys or way of writing a number.
    ///
    /// The entries of a map count in any order, and the items of a sequence in theirs, so sort a
    /// set.
    ///
    /// ```
    /// # use retick::prelude::*;
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Tuning { speed: Fx, lives: u8 }
    ///
    /// let id = |file| GameId::new("race", 1).with_values(&toml::from_str::<Tuning>(file).unwrap());
    /// assert_eq!(id("speed = 2\nlives = 3"), id("lives = 3 # at first\r\nspeed = '2.0'"));
    /// assert_ne!(id("speed = 2\nlives = 3"), id("speed = 3\nlives = 2"));
    /// ```
    ///
    /// # Panics
    /// If the value's own `serialize` fails.
    #[must_use]
    pub fn with_values(self, values: &(impl Serialize + ?Sized)) -> Self {
        let hash = super::values::hash(values).expect("a game's data can be serialized");
        self.with_data(&hash.to_le_bytes())
    }

    /// Like [`with_values`](Self::with_values), for bytes of which every one counts.
    #[must_use]
    pub fn with_data(self, data: &[u8]) -> Self {
        Self { data_hash: twox_hash::XxHash3_64::oneshot_with_seed(self.data_hash, data), ..self }
    }

    /// Like [`with_data`](Self::with_data), for text that is not parsed. A byte-order mark and the
    /// kind of line ending do not count, so checkouts on Windows and Linux agree, but a comment
    /// does.
    #[must_use]
    pub fn with_text(self, text: &str) -> Self {
        text.trim_start_matches('\u{feff}')
            .lines()
            .fold(self, |id, line| id.with_data(line.as_bytes()))
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rules {}", self.name, self.rules)
    }
}
