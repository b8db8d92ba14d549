//! Retick beside its peers. Each family of rows is a module with a `measure` function, listed in
//! [`FAMILIES`].
#![expect(clippy::disallowed_types, reason = "benchmarks read the clock, and the peers use floats")]

pub mod area;
pub mod frame;
pub mod mispredict;
pub mod physics2d;
pub mod physics3d;
pub mod report;
pub mod rollback;
pub mod sessions;

use report::Report;

/// Each adds the rows that the report wants.
pub const FAMILIES: &[fn(&mut Report)] = &[
    frame::measure,
    mispredict::measure,
    physics2d::measure,
    area::measure,
    physics3d::measure,
    sessions::measure,
];
