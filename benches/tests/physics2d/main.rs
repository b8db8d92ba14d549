//! The 2D physics against rapier, and on the comparison's own scenes.
#![expect(clippy::disallowed_types, reason = "rapier uses floats")]

mod queries;
mod scenes;
