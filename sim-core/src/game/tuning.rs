//! Why a game's tuning data was not reloaded.

use core::fmt;

/// Why tuning data was not reloaded. The old data stays in force.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TuningError {
    /// [`Game::retune`](super::Game::retune) refused it, for this reason.
    Refused(String),
    /// With it, the game has another name or rules, or `setup` declares other components.
    OtherGame,
}

impl fmt::Display for TuningError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "the game refused the tuning data: {reason}"),
            Self::OtherGame => {
                f.write_str("tuning data must not change the game's name, rules or components")
            }
        }
    }
}

impl core::error::Error for TuningError {}
