//! Pucks as a library for C and C#. The data that they open it with is a baked level, or nothing.

use pucks::{Puck, Pucks, Rules, Score};
use retick_c::Export;

retick_c::export!(|level| Ok(Export::new(Pucks::new(level)?, Rules::default())
    .component::<Puck>()
    .resource::<Score>()));
