//! The mistakes in a game's code that a tick reports instead of panicking.

/// A mistake in a game's code. The call that made it does nothing, and the session returns this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Misuse {
    /// A tick wrote a type that `setup` did not declare.
    #[error("a tick wrote {name}, which is not declared: call sim.{register}::<{name}>() in setup")]
    Unregistered {
        /// The type's name.
        name: &'static str,
        /// The call that `setup` lacks.
        register: &'static str,
    },
    /// A tick made this call, which only `setup` may make.
    #[error("a tick called sim.{0}: move that call into setup")]
    OutsideSetup(&'static str),
    /// A tick used a part of the engine for which `setup` lacks this call.
    #[error("the game's setup must call {0}")]
    NotSetUp(&'static str),
    /// For a restart's config, `setup` declared other stores than for the first, or kept others
    /// private.
    #[error("setup must declare the same components, in the same order, for every config")]
    LayoutChanged,
    /// The match has more than 64 seats, and this type holds a `Players`.
    #[error("{0} holds a Players, which has room for 64 seats: make that a ManyPlayers")]
    TooManySeatsFor(&'static str),
    /// A query's closure gave a field two different values, one in its copy and one through its
    /// context, and the field is no number, so it cannot keep both.
    #[error(
        "a query set {name}{dot}{field} both in its copy and through cx: write it one way",
        dot = if .field.is_empty() { "" } else { "." }
    )]
    WrittenTwice {
        /// The component's name.
        name: &'static str,
        /// The field, or nothing if it is the whole component.
        field: &'static str,
    },
}
