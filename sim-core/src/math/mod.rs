//! Fixed-point maths.
