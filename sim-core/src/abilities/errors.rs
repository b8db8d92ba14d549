//! Why definitions do not load, and why an ability or effect is refused.

use crate::Reason;

/// A mistake in the definitions, or a name that they lack. It says where and what.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[error("{place}{problem}", place = place_of(.within))]
pub struct DefinitionError {
    /// The kind and name of the definition at fault, if it is one in particular.
    pub within: Option<(&'static str, String)>,
    /// What is wrong.
    pub problem: Problem,
}

fn place_of(within: &Option<(&str, String)>) -> String {
    within.as_ref().map(|(kind, name)| format!("{kind} {name:?}: ")).unwrap_or_default()
}

/// What is wrong with a definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Nothing of this kind has this name.
    #[error("unknown {0} {1:?}")]
    Unknown(&'static str, String),
    /// Two of this kind have this name.
    #[error("{0} {1:?} is given twice")]
    Duplicate(&'static str, String),
    /// There are more of this kind than this limit.
    #[error("more than {1} {0}s")]
    TooMany(&'static str, usize),
    /// A value makes no sense, for this reason.
    #[error("{0}")]
    Invalid(&'static str),
}

impl From<Problem> for DefinitionError {
    fn from(problem: Problem) -> Self {
        Self { within: None, problem }
    }
}

impl Problem {
    pub(super) fn within(self, kind: &'static str, name: &str) -> DefinitionError {
        DefinitionError { within: Some((kind, name.into())), problem: self }
    }
}

/// Why an ability was not activated, or an effect not applied. Nothing was changed.
///
/// It converts to a [`Reason`] from `0xfe00` up, so `Game::check` can use `?` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The entity is gone, or is not an actor.
    #[error("the entity is not an actor")]
    NotAnActor,
    /// The rulebook has no such id.
    #[error("no such ability or effect is defined")]
    Undefined,
    /// The caster has not been granted the ability.
    #[error("the ability has not been granted")]
    NotGranted,
    /// A blocking tag is present.
    #[error("a tag blocks it")]
    Blocked,
    /// A required tag is absent.
    #[error("a required tag is missing")]
    MissingTag,
    /// The ability is still running.
    #[error("the ability is already running")]
    AlreadyRunning,
    /// The ability's cooldown is not over.
    #[error("the ability is on cooldown")]
    OnCooldown,
    /// The caster cannot pay.
    #[error("the cost cannot be paid")]
    CannotAfford,
    /// The actor has no room for another effect, running ability or granted ability.
    #[error("the actor has no room for it")]
    Full,
}

/// A variant's place in the enum makes its reason, which worlds store. Add new ones at the end.
const FIRST_REASON: u16 = 0xfe00;
const REFUSALS: [Refusal; 9] = [
    Refusal::NotAnActor,
    Refusal::Undefined,
    Refusal::NotGranted,
    Refusal::Blocked,
    Refusal::MissingTag,
    Refusal::AlreadyRunning,
    Refusal::OnCooldown,
    Refusal::CannotAfford,
    Refusal::Full,
];

impl Refusal {
    /// The refusal behind a verdict's reason, if it was one.
    pub fn from_reason(reason: Reason) -> Option<Self> {
        REFUSALS.into_iter().find(|&refusal| Reason::from(refusal) == reason)
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self(FIRST_REASON + refusal as u16)
    }
}
