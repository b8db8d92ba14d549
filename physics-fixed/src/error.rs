//! Why a body, a shape, a joint or the settings were refused.

use std::fmt;

use retick::Entity;

/// A definition that the physics cannot take. The call that returns it has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PhysicsError {
    /// The game's `setup` has not called the physics' own.
    NotSetUp,
    /// A value is outside its documented range.
    OutOfRange {
        /// The field.
        what: &'static str,
        /// What it may be.
        allowed: &'static str,
    },
    /// A polygon or a polyhedron is flat, dented, or has too few or too many corners.
    Degenerate(&'static str),
    /// A triangle mesh has a bad element.
    Mesh(MeshError),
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
            Self::NotSetUp => {
                f.write_str("call d2::setup or d3::setup in the game's setup, before adding bodies")
            }
            Self::OutOfRange { what, allowed } => write!(f, "{what} is out of range: it must be {allowed}"),
            Self::Degenerate(why) => write!(f, "the shape is degenerate: {why}"),
            Self::Mesh(error) => write!(f, "the mesh is refused: {error}"),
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

/// The element at fault in a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshError {
    /// It has no triangles.
    Empty,
    /// A vertex is over 500 m from the mesh's origin.
    VertexOutOfRange {
        /// Its place in `vertices`.
        vertex: usize,
    },
    /// A triangle names a vertex that the mesh lacks.
    IndexOutOfRange {
        /// Its place in `triangles`.
        triangle: usize,
        /// The index that it holds.
        index: u32,
        /// How many vertices there are.
        vertices: usize,
    },
    /// A triangle is under 0.5 mm wide.
    DegenerateTriangle {
        /// Its place in `triangles`.
        triangle: usize,
    },
}

impl fmt::Display for MeshError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("it has no triangles"),
            Self::VertexOutOfRange { vertex } => {
                write!(f, "vertex {vertex} is over 500 m from the mesh's origin: split the mesh")
            }
            Self::IndexOutOfRange { triangle, index, vertices } => {
                write!(f, "triangle {triangle} names vertex {index}, but there are {vertices} vertices")
            }
            Self::DegenerateTriangle { triangle } => {
                write!(f, "triangle {triangle} is under 0.5 mm wide: remove it, or weld its corners")
            }
        }
    }
}

impl std::error::Error for MeshError {}
