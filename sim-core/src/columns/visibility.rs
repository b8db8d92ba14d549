//! What physics tells a server that replicates only what is visible. All of it is for `setup`.

use core::any::TypeId;
use std::sync::Arc;

use crate::State;
use crate::game::Stage;
use crate::state::ids::Entity;
use crate::world::World;
use crate::world::schema::StoreKind;
use crate::world::store::{RowOf, typed};
use crate::world::visibility::Ties;

/// Says what a tick makes of a `T` that nothing touches, so that only what departs from that is
/// sent. A wrong answer costs only bytes. Both ends ask, so `next` may read only resources and its
/// own entity, of the types in `reads`. It is given the row too, to find those by.
pub fn coast<T: State>(
    stage: &mut Stage,
    next: fn(&World, (Entity, usize), &T) -> T,
    reads: &[TypeId],
) {
    let encode = move |world: &World, (store, row): RowOf, out: &mut [u8]| {
        next(world, (store.index().entity(row), row), typed(store).values.at(row)).encode(out);
    };
    if let (Some(store), Some(schema)) =
        (stage.declared::<T>(StoreKind::Component), stage.schema_mut("register"))
    {
        schema.visibility.coasts.push((store, Arc::new(encode), reads.to_vec()));
    }
}

/// Declares a list that is never sent. A client goes on from what its own prediction had in it.
pub fn reckon_list<T: State>(stage: &mut Stage) {
    if let (Some(store), Some(schema)) =
        (stage.declared::<T>(StoreKind::List), stage.schema_mut("register_list"))
    {
        schema.visibility.reckoned.push(store);
    }
}

/// Has whoever sees some entities see others too.
pub fn tie(stage: &mut Stage, ties: Ties) {
    stage.schema_mut("register").into_iter().for_each(|schema| schema.visibility.ties.push(ties));
}
