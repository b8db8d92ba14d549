//! The deterministic core of Retick.

pub mod math;
