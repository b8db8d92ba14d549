//! The bodies of the fuzz targets. Each takes any bytes, and panics only if the library is at
//! fault. `fuzz/` runs them under libFuzzer, and `seeded.rs` on seeded bytes.
//!
//! Each returns whether the bad input got past the first checks, so that a test can tell that it
//! does.

pub mod forger;
pub mod game;
pub mod live;
pub mod packets;
pub mod replays;
pub mod script;
pub mod stage;
pub mod tokens;
pub mod worlds;
