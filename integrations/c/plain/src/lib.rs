//! Retick as a C library, for a game that has no Rust of its own.

retick_c::export!();
