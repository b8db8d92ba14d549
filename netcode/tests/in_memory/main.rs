//! Whole sessions on the in-memory network, with no harness around them.

mod guesses;
mod loopback;
mod successors;
