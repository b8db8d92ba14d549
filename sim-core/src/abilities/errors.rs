//! Why definitions do not load, and why an ability or effect is refused.

use core::fmt;

use crate::Reason;

/// A mistake in the definitions, or a name that they lack. It says where and what.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DefinitionError {
    /// The kind and name of the definition at fault, if it is one in particular.
    pub within: Option<(&'static str, String)>,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a definition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// Nothing of this kind has this name.
    Unknown(&'static str, String),
    /// Two of this kind have this name.
    Duplicate(&'static str, String),
    /// There are more of this kind than this limit.
    TooMany(&'static str, usize),
    /// A value makes no sense, for this reason.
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

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((kind, name)) = &self.within {
            write!(f, "{kind} {name:?}: ")?;
        }
        match &self.problem {
            Problem::Unknown(kind, name) => write!(f, "unknown {kind} {name:?}"),
            Problem::Duplicate(kind, name) => write!(f, "{kind} {name:?} is given twice"),
            Problem::TooMany(kind, limit) => write!(f, "more than {limit} {kind}s"),
            Problem::Invalid(why) => f.write_str(why),
        }
    }
}

impl core::error::Error for DefinitionError {}

/// Why an ability was not activated, or an effect not applied. Nothing was changed.
///
/// It converts to a [`Reason`] from `0xfe00` up, so `Game::check` can use `?` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The entity is gone, or is not an actor.
    NotAnActor,
    /// The rulebook has no such id.
    Undefined,
    /// The caster has not been granted the ability.
    NotGranted,
    /// A blocking tag is present.
    Blocked,
    /// A required tag is absent.
    MissingTag,
    /// The ability is still running.
    AlreadyRunning,
    /// The ability's cooldown is not over.
    OnCooldown,
    /// The caster cannot pay.
    CannotAfford,
    /// The actor has no room for another effect, running ability or granted ability.
    Full,
}

const FIRST_REASON: u16 = 0xfe00;
const REFUSALS: [(Refusal, &str); 9] = [
    (Refusal::NotAnActor, "the entity is not an actor"),
    (Refusal::Undefined, "no such ability or effect is defined"),
    (Refusal::NotGranted, "the ability has not been granted"),
    (Refusal::Blocked, "a tag blocks it"),
    (Refusal::MissingTag, "a required tag is missing"),
    (Refusal::AlreadyRunning, "the ability is already running"),
    (Refusal::OnCooldown, "the ability is on cooldown"),
    (Refusal::CannotAfford, "the cost cannot be paid"),
    (Refusal::Full, "the actor has no room for it"),
];

impl Refusal {
    /// The refusal behind a verdict's reason, if it was one.
    pub fn from_reason(reason: Reason) -> Option<Self> {
        REFUSALS.iter().map(|&(refusal, _)| refusal).find(|&refusal| Reason::from(refusal) == reason)
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self(FIRST_REASON + refusal as u16)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REFUSALS[*self as usize].1)
    }
}

impl core::error::Error for Refusal {}
