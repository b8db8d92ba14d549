//! A level that an editor has baked into fixed point. Every node of a match loads the same bytes,
//! whatever its engine, so no float reaches the simulation.
//!
//! Parse it with [`Level::read`], add its bytes to the game's id with `GameId::with_data`, and call
//! [`Level::spawn`] in `Game::setup`, after the physics' own `setup`.

mod file;
mod trial;

use std::fmt;

use retick::math::{Quat, Rot2, Vec2, Vec3};
use retick::{Entity, Prefab, Stage, State};
use retick_physics::{BodyKind, Layers, Material, PhysicsError, d2, d3};

/// The prefab of each piece's entity.
pub const PIECE: Prefab = Prefab::new("retick.level");

/// Static colliders and named places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// The colliders.
    pub pieces: Vec<Piece>,
    /// Places for the rules, such as where players start.
    pub markers: Vec<Marker>,
}

/// One static collider.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Where in the editor it came from, such as a node's path.
    pub name: String,
    /// What it is.
    pub form: Form,
}

/// What a [`Piece`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A collider for `d2`.
    Flat(Flat),
    /// A collider for `d3`.
    Solid(Solid),
    /// A convex collider for `d3`, whose shape is the hull.
    Hull(Solid, Box<d3::Hull>),
    /// Triangles for `d3`.
    Mesh(MeshFrame, Vec<[Vec3; 3]>),
}

/// A placed collider in two dimensions.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flat {
    /// Its origin.
    pub position: Vec2,
    /// Its turn about that.
    pub rotation: Rot2,
    /// Its shape and surface.
    pub collider: d2::Collider,
}

/// A placed collider in three dimensions.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solid {
    /// Its centre.
    pub position: Vec3,
    /// Its turn about that.
    pub rotation: Quat,
    /// Its shape and surface.
    pub collider: d3::Collider,
}

/// What a mesh has besides its triangles.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeshFrame {
    /// What its corners are measured from.
    pub position: Vec3,
    /// Its surface.
    pub material: Material,
    /// What it meets.
    pub layers: Layers,
}

/// A named place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    /// Where in the editor it came from.
    pub name: String,
    /// In two dimensions, z is 0.
    pub position: Vec3,
}

/// Why a level was not read or spawned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LevelError {
    /// The bytes do not begin as a level does.
    NotALevel,
    /// It is in this other format.
    OtherFormat(u16),
    /// It is cut short, or makes no sense, at this byte.
    Damaged(usize),
    /// The physics refused the piece of this name.
    Piece(String, PhysicsError),
}

impl fmt::Display for LevelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotALevel => f.write_str("this is not a baked level"),
            Self::OtherFormat(format) => {
                write!(f, "the level is in format {format}: bake it again")
            }
            Self::Damaged(offset) => {
                write!(f, "the level is damaged at byte {offset}: bake it again")
            }
            Self::Piece(name, error) => write!(f, "{name}: {error}"),
        }
    }
}

impl std::error::Error for LevelError {}

impl Level {
    /// Spawns an entity for each piece, and returns them in the pieces' order.
    ///
    /// # Errors
    /// At the first piece that the physics refuses. Those before it stay.
    pub fn spawn(&self, stage: &mut Stage) -> Result<Vec<Entity>, LevelError> {
        self.pieces.iter().map(|piece| piece.spawn(stage)).collect()
    }

    /// The places of the markers whose names begin with `prefix`, in the editor's order.
    pub fn places<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Vec3> + 'a {
        self.markers
            .iter()
            .filter(move |marker| marker.name.starts_with(prefix))
            .map(|marker| marker.position)
    }
}

impl Piece {
    /// Spawns this one.
    ///
    /// # Errors
    /// If the physics refuses it. No entity is left then.
    pub fn spawn(&self, stage: &mut Stage) -> Result<Entity, LevelError> {
        let entity = stage.spawn(PIECE).id();
        let added = match self.form {
            Form::Flat(Flat { position, rotation, collider }) => {
                let def = d2::BodyDef {
                    rotation,
                    ..d2::BodyDef::new(BodyKind::Static, position, collider)
                };
                d2::add_body(stage, entity, &def)
            }
            Form::Solid(Solid { position, rotation, collider }) => {
                let def = d3::BodyDef {
                    rotation,
                    ..d3::BodyDef::new(BodyKind::Static, position, collider)
                };
                d3::add_body(stage, entity, &def)
            }
            Form::Hull(Solid { position, rotation, collider }, ref hull) => {
                let def = d3::BodyDef::of_hull(BodyKind::Static, position, **hull);
                d3::add_body(stage, entity, &d3::BodyDef { rotation, collider, ..def })
            }
            Form::Mesh(MeshFrame { position, material, layers }, ref faces) => {
                let (vertices, triangles) = weld(faces);
                let (vertices, triangles) = (&vertices[..], &triangles[..]);
                let def = d3::MeshDef {
                    vertices,
                    triangles,
                    position,
                    material,
                    layers,
                    ..Default::default()
                };
                d3::add_mesh(stage, entity, &def)
            }
        };
        added.map(|()| entity).map_err(|error| {
            stage.despawn(entity);
            LevelError::Piece(self.name.clone(), error)
        })
    }
}

/// Gives equal corners one index, by which the physics knows the edges that triangles share.
fn weld(faces: &[[Vec3; 3]]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut vertices, mut known) = (Vec::new(), std::collections::BTreeMap::new());
    let mut index_of = |corner: Vec3| {
        *known.entry(corner.to_array()).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() as u32 - 1
        })
    };
    let triangles = faces.iter().map(|face| face.map(&mut index_of)).collect();
    (vertices, triangles)
}
