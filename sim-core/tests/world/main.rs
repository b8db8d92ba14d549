//! State, the world and the tick, through the public API.

mod additions;
mod crowds;
mod deltas;
mod entities;
mod fixture;
mod history;
mod layers;
mod state;
mod ticks;
mod traps;
mod visible;
