//! Why a body, a shape, a joint or the settings were refused.

use retick::Entity;

/// A definition that the physics cannot take. The call that returns it has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// The game's `setup` has not called the physics' own.
    #[error("call d2::setup or d3::setup in the game's setup, before adding bodies")]
    NotSetUp,
    /// A value is outside its documented range.
    #[error("{what} is out of range: it must be {allowed}")]
    OutOfRange {
        /// The field.
        what: &'static str,
        /// What it may be.
        allowed: &'static str,
    },
    /// A polygon or a polyhedron is flat, dented, or has too few or too many corners.
    #[error("the shape is degenerate: {0}")]
    Degenerate(&'static str),
    /// A triangle mesh has a bad element.
    #[error("the mesh is refused: {0}")]
    Mesh(MeshError),
    /// A dynamic body would have no mass.
    #[error("a dynamic body has no mass: give it a solid shape with a density, or a mass")]
    ZeroMass,
    /// The entity does not exist.
    #[error("entity {0} does not exist: spawn it first")]
    NoSuchEntity(Entity),
    /// The entity has no body.
    #[error("entity {0} has no body: call add_body first")]
    NoBody(Entity),
    /// The entity is a body or a collider already.
    #[error("entity {0} is a body or a collider already: use another entity")]
    AlreadyAdded(Entity),
    /// A joint needs two different bodies, at least one of them dynamic.
    #[error("a joint needs two different bodies, at least one of them dynamic")]
    JointNeedsTwoBodies,
    /// A character's body is static.
    #[error("entity {0} is static and cannot move: add a character as BodyKind::Kinematic")]
    StaticBody(Entity),
    /// The entity is a further collider of a moving body, and the call needs that body.
    #[error("entity {0} is a part of a body: name the body that it is attached to")]
    PartOfBody(Entity),
}

impl PhysicsError {
    #[inline]
    pub(crate) fn require(
        holds: bool,
        what: &'static str,
        allowed: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::OutOfRange { what, allowed }) }
    }
}

/// The element at fault in a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// It has no triangles.
    #[error("it has no triangles")]
    Empty,
    /// A vertex is over 500 m from the mesh's origin.
    #[error("vertex {vertex} is over 500 m from the mesh's origin: split the mesh")]
    VertexOutOfRange {
        /// Its place in `vertices`.
        vertex: usize,
    },
    /// A triangle names a vertex that the mesh lacks.
    #[error("triangle {triangle} names vertex {index}, but there are {vertices} vertices")]
    IndexOutOfRange {
        /// Its place in `triangles`.
        triangle: usize,
        /// The index that it holds.
        index: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// A triangle is under 0.5 mm wide.
    #[error("triangle {triangle} is under 0.5 mm wide: remove it, or weld its corners")]
    DegenerateTriangle {
        /// Its place in `triangles`.
        triangle: usize,
    },
}
