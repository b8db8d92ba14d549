//! What a rollback costs, and what a session holds.

mod checks;
mod costs;
mod rink;
#[path = "../../../physics-fixed/tests/reuse/yard.rs"]
mod yard;
