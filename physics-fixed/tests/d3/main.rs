//! 3D physics through its public API.
#![expect(clippy::disallowed_types, reason = "the closed forms are worked out in floats")]

mod character;
mod contacts;
mod determinism;
mod meshes;
mod motion;
mod queries;
mod refusals;
mod rig;
