//! What strangers, eavesdroppers and misbehaving members can and cannot do to a node.

mod seeded;
mod targets;
