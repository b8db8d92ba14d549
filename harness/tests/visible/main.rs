//! A server that sends each seat only what it sees.

#[path = "../rig/mod.rs"]
mod rig;

mod crowds;
mod masque;
mod secrets;
mod views;
