//! 3D physics through its public API.
#![expect(clippy::disallowed_types, reason = "the closed forms are worked out in floats")]

mod character;
mod contacts;
mod determinism;
mod features;
mod hulls;
mod joints;
mod meshes;
mod motion;
mod properties;
mod queries;
mod refusals;
mod rig;
