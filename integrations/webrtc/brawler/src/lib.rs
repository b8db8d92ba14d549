//! The brawler in a WebRTC room. The page and the native bot share everything but their main loops.

mod report;
mod scene;
pub mod script;
mod table;
#[cfg(target_family = "wasm")]
mod web;

pub use report::Report;
pub use scene::Scene;
pub use table::{Controls, Options, Role, Table};
