//! Rigid bodies in two dimensions.
//!
//! Call [`setup`] in `Game::setup`, give entities bodies with [`add_body`], and call [`step`] once
//! a tick. Read and write a body through its [`Body`] component, hear of contacts through
//! [`events`], and ask about the world through a [`Space`].
//!
//! ```
//! use retick::Sandbox;
//! use retick::prelude::*;
//! use retick_physics::BodyKind;
//! use retick_physics::d2::{self, Body, BodyDef, Filter, Settings, Shape, Space};
//!
//! struct Drop;
//!
//! impl Game for Drop {
//!     type Config = ();
//!     type Input = ();
//!     type Command = ();
//!     type Event = ();
//!
//!     fn id(&self) -> GameId {
//!         GameId::new("drop", 1)
//!     }
//!
//!     fn setup(&self, _: &(), sim: &mut Sim<Self>) {
//!         d2::setup(sim, Settings::default()).unwrap();
//!         let floor = BodyDef::new(BodyKind::Static, vec2(0, -1), Shape::rectangle(fx!(10), fx!(1)));
//!         let ball = BodyDef::new(BodyKind::Dynamic, vec2(0, 5), Shape::circle(fx!(0.5)));
//!         for (name, def) in [("floor", floor), ("ball", ball)] {
//!             let entity = sim.spawn(Prefab::new(name)).id();
//!             d2::add_body(sim, entity, &def).unwrap();
//!         }
//!     }
//!
//!     fn tick(&self, sim: &mut Sim<Self>) {
//!         d2::step(sim);
//!     }
//! }
//!
//! let mut game = Sandbox::new(Drop, (), 1);
//! game.run(180).unwrap();
//! let (ball, body) = game.world.iter::<Body>().next().unwrap();
//! assert!(body.is_asleep() && (body.position.y - fx!(0.5)).abs() < fx!(0.001));
//! let hit = Space::of(&game.world).cast_ray(vec2(0, 9), vec2(0, -20), Filter::default());
//! assert_eq!(hit.unwrap().body, ball);
//! ```

mod bodies;
mod character;
mod forces;
mod joint;
mod step;
#[cfg(test)]
mod tests;

pub use bodies::{BodyDef, ChainDef, add_body, add_chain, attach, remove_body, setup};
pub use character::{crushed_by, move_character};
pub use forces::{Explosion, apply_force, apply_force_at, apply_torque, explode};
pub use joint::{JointDef, add_joint, broken_joints, joint_reaction};
pub use step::{events, step, use_backend};

pub use crate::filter::Filter;
pub use crate::flat::{
    Axle, Body, Collider, Controller, Drive, Dynamics, Hit, Joint, JointKind, JointOptions,
    LevelIndex, Moved, Reaction, Scenery, Settings, Shape, Space, Surface, apply_impulse,
    apply_impulse_at, body_of, transform_of, velocity_at,
};
pub use crate::joint::{Flex, JointBreak, Limits, Motor, Spring};
