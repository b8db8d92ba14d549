//! The character controller, once for both dimensions. It works in `Vec3`, with z at 0 in 2D.
//!
//! | Module | Job |
//! |---|---|
//! | `shapes` | what it needs of a dimension: nearby convex pieces, and the gap to one |
//! | `flat`, `solid` | those for 2D and 3D |
//! | `trail` | where each kinematic body was |
//! | `scene` | the pieces as one character meets them, with the courses of those that move |
//! | `motion` | a character's own move, and what the moves of others do to it |
//! | `world` | the entry points, and what a step does for characters |

mod flat;
mod motion;
mod riders;
mod scene;
mod shapes;
mod solid;
mod trail;
mod world;

pub(crate) use motion::{Gait, Trip};
pub(crate) use riders::{after_step, before_step};
pub(crate) use shapes::CharacterHit;
pub(crate) use world::{crushed_by, declare, move_body, move_unbodied};
