//! Rigid bodies in three dimensions, with the calls of [`d2`](crate::d2).
//!
//! [`setup`] goes in `Game::setup` and [`step`] in `Game::tick`. [`add_body`] and [`add_mesh`] give
//! entities a shape, a [`Space`] answers casts and moves a [`Character`], and [`events`] tells what
//! touched.
//!
//! ```
//! use retick::Sandbox;
//! use retick::prelude::*;
//! use retick_physics::BodyKind;
//! use retick_physics::d3::{self, Body, BodyDef, Filter, MeshDef, Settings, Shape, Space};
//!
//! struct Yard;
//!
//! impl Game for Yard {
//!     type Config = ();
//!     type Input = ();
//!     type Command = ();
//!     type Event = ();
//!
//!     fn id(&self) -> GameId {
//!         GameId::new("yard", 1)
//!     }
//!
//!     fn setup(&self, _: &(), sim: &mut Sim<Self>) {
//!         d3::setup(sim, Settings::default()).unwrap();
//!         let vertices = &[vec3(-9, 0, -9), vec3(9, 0, -9), vec3(9, 0, 9), vec3(-9, 0, 9)];
//!         let mesh = MeshDef { vertices, triangles: &[[0, 2, 1], [0, 3, 2]], ..MeshDef::default() };
//!         let (floor, cube) = (sim.spawn(Prefab::new("floor")).id(), sim.spawn(Prefab::new("cube")).id());
//!         d3::add_mesh(sim, floor, &mesh).unwrap();
//!         d3::add_body(sim, cube, &BodyDef::new(BodyKind::Dynamic, vec3(0, 5, 0), Shape::cuboid(Vec3::ONE))).unwrap();
//!     }
//!
//!     fn tick(&self, sim: &mut Sim<Self>) {
//!         d3::step(sim);
//!     }
//! }
//!
//! let mut game = Sandbox::new(Yard, (), 1);
//! game.run(180).unwrap();
//! let (cube, body) = game.world.iter::<Body>().next().unwrap();
//! assert!(body.is_asleep() && (body.position.y - fx!(1)).abs() < fx!(0.001));
//! let hit = Space::of(&game.world).cast_ray(vec3(0, 9, 0), vec3(0, -20, 0), Filter::default());
//! assert_eq!(hit.unwrap().body, cube);
//! ```

mod bodies;
mod character;
mod forces;
mod joint;
mod mesh;
mod step;

pub use bodies::{BodyDef, PartDef, add_body, attach, remove_body, setup};
pub use character::{crushed_by, move_character};
pub use forces::{Explosion, apply_force, apply_force_at, apply_torque, explode};
pub use joint::{JointDef, add_joint, broken_joints, joint_reaction};
pub use mesh::{MeshDef, add_mesh, mesh_triangles};
pub use step::{events, step, use_backend};

pub use crate::filter::Filter;
pub use crate::joint::{Flex, JointBreak, Limits, Motor, Spring};
pub use crate::solid::{
    Axle, Body, Character, Collider, Controller, ControllerOptions, Drive, Dynamics, Ground, Hit,
    Hull, Inertia, Joint, JointKind, JointOptions, LevelIndex, Moved, OneWay, Reaction, Scenery,
    Settings, Shape, Space, Surface, apply_impulse, apply_impulse_at, body_of, cast_ray_at,
    placement_of, transform_of, velocity_at,
};
