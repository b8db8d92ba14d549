//! What a player brings to a match: a name and a build.

use core::fmt;
use core::str::FromStr;

use retick::prelude::*;

/// A player's [data](World::player_data).
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// It can be empty.
    pub name: Name,
    /// A change counts from the next match.
    pub build: Build,
}

impl Profile {
    /// What the seat's player has brought, or else the default.
    pub fn of(world: &World, player: Player) -> Self {
        world.player_data(player).unwrap_or_default()
    }
}

/// A kind of fighter. The numbers are in `data/tuning.toml`.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Build {
    /// Between the others.
    #[default]
    Even,
    /// Runs faster, and is thrown further.
    Swift,
    /// Runs slower, and is thrown less far.
    Heavy,
}

impl Build {
    /// Each of them, in order.
    pub const ALL: [Self; 3] = [Self::Even, Self::Swift, Self::Heavy];
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["even", "swift", "heavy"][*self as usize])
    }
}

/// A name. One from another machine can hold any bytes, so it is displayed only as far as it is
/// [`printable`].
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name(List<u8, { 4 * Name::MAX_CHARS }>);

impl Name {
    /// The most characters in one.
    pub const MAX_CHARS: usize = 12;
}

/// A name is too long, or is not one line of plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NameError;

impl fmt::Display for NameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "give a name of up to {} printable characters", Name::MAX_CHARS)
    }
}

impl core::error::Error for NameError {}

impl FromStr for Name {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let text = text.trim();
        let is_plain = printable(text.as_bytes(), Self::MAX_CHARS) == text;
        List::from_slice(text.as_bytes()).ok().filter(|_| is_plain).map(Self).ok_or(NameError)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(printable(&self.0, Self::MAX_CHARS).trim())
    }
}

/// The first characters of another player's text, with `?` for any that would end the line, steer a
/// terminal or reorder the text around it.
pub fn printable(bytes: &[u8], most_chars: usize) -> String {
    let steers = |it: char| {
        it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    String::from_utf8_lossy(bytes)
        .chars()
        .take(most_chars)
        .map(|it| if steers(it) { '?' } else { it })
        .collect()
}
