//! What a rollback costs, and what a session holds.

mod checks;
#[path = "../../../physics-fixed/tests/reuse/yard.rs"]
mod yard;
