//! Why a game's tuning data was not reloaded.

/// Why tuning data was not reloaded. The old data stays in force.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TuningError {
    /// [`Game::retune`](super::Game::retune) refused it, for this reason.
    #[error("the game refused the tuning data: {0}")]
    Refused(String),
    /// With it, the game has another name or rules, or `setup` declares other components.
    #[error("tuning data must not change the game's name, rules or components")]
    OtherGame,
}
