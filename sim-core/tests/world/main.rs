//! State, the world and the tick, through the public API.

mod deltas;
mod entities;
mod fixture;
mod state;
mod ticks;
