//! What strangers, eavesdroppers and misbehaving members can and cannot do to a node.

mod admission;
mod damage;
mod fixture;
mod members;
#[path = "../rig/mod.rs"]
mod rig;
mod roaming;
mod seeded;
mod snapshots;
mod strangers;
mod tap;
mod targets;
