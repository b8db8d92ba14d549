//! The maths, against exact wide integers, `f64` and glam.
#![expect(clippy::disallowed_types, reason = "floats are the independent reference")]

mod arithmetic;
mod cases;
mod frozen;
mod functions;
mod rotations;
mod text;
mod vectors;
