//! The 2D physics, as a game uses it.
#![expect(clippy::disallowed_types, reason = "the references are in floats")]

mod character;
mod closed_forms;
mod contacts;
mod determinism;
mod features;
mod joints;
mod lab;
mod properties;
mod queries;
mod ranges;
mod sleepers;
mod stability;
