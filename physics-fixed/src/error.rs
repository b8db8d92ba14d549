//! Why a body, a shape, a joint or the settings were refused.

use std::fmt;

use retick::Entity;

/// A definition that the physics cannot take. The call that returns it has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PhysicsError {
    /// A value is outside its documented range.
    OutOfRange {
        /// The field.
        what: &'static str,
        /// What it may be.
        allowed: &'static str,
    },
    /// A polygon or a polyhedron is flat, dented, or has too few or too many corners.
    Degenerate(&'static str),
    /// A dynamic body would have no mass.
    ZeroMass,
    /// The entity does not exist.
    NoSuchEntity(Entity),
    /// The entity has no body.
    NoBody(Entity),
    /// The entity is a body or a collider already.
    AlreadyAdded(Entity),
    /// A joint needs two different bodies, at least one of them dynamic.
    JointNeedsTwoBodies,
}

impl PhysicsError {
    #[inline]
    pub(crate) fn require(holds: bool, what: &'static str, allowed: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::OutOfRange { what, allowed }) }
    }
}

impl fmt::Display for PhysicsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { what, allowed } => write!(f, "{what} is out of range: it must be {allowed}"),
            Self::Degenerate(why) => write!(f, "the shape is degenerate: {why}"),
            Self::ZeroMass => {
                f.write_str("a dynamic body has no mass: give it a solid shape with a density, or a mass")
            }
            Self::NoSuchEntity(entity) => write!(f, "entity {entity} does not exist: spawn it first"),
            Self::NoBody(entity) => write!(f, "entity {entity} has no body: call add_body first"),
            Self::AlreadyAdded(entity) => {
                write!(f, "entity {entity} is a body or a collider already: use another entity")
            }
            Self::JointNeedsTwoBodies => {
                f.write_str("a joint needs two different bodies, at least one of them dynamic")
            }
        }
    }
}

impl std::error::Error for PhysicsError {}
