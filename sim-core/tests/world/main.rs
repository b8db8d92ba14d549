//! State, the world and the tick, through the public API.

mod additions;
mod deltas;
mod entities;
mod fixture;
mod state;
mod ticks;
mod traps;
