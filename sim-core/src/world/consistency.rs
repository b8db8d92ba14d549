//! What a world from foreign bytes must satisfy before a tick may run on it.

use super::World;
use super::builtin::{ENGINE_RULES, ENTITIES, PARENTS};
use super::schema::StoreKind;

/// Names the first contradiction in `world`. `base` is trusted, so what is unchanged from it is not
/// checked again.
pub(crate) fn check_consistency(world: &World, base: &World) -> Result<(), &'static str> {
    let (header, entities) = (&world.header, world.store(ENTITIES.0).index());
    if (header.seats, header.tick_rate) != (base.header.seats, base.header.tick_rate) {
        return Err("another number of seats or another tick rate");
    }
    if !(1..=ENGINE_RULES).contains(&header.engine_rules)
        || !world.players().without(world.all_seats()).is_empty()
    {
        return Err("rules or players that this match cannot have");
    }
    let same_entities = entities.same(base.store(ENTITIES.0).index());
    for (number, info) in world.schema.stores.iter().enumerate() {
        let (store, mut cursor) = (world.store(number), 0);
        if info.kind == StoreKind::Resource && store.len() > 1 {
            return Err("a resource twice");
        }
        if info.kind == StoreKind::Component
            && !(same_entities && store.index().same(base.store(number).index()))
            && !store.index().iter().all(|entity| entities.row_near(entity, &mut cursor).is_some())
        {
            return Err("a component of a missing entity");
        }
    }
    if same_entities && world.shares_store(base, PARENTS.0) { Ok(()) } else { check_parents(world) }
}

fn check_parents(world: &World) -> Result<(), &'static str> {
    let parents = world.builtin(PARENTS);
    if !parents.values.iter().all(|parent| world.contains(parent.0)) {
        return Err("a child of a missing entity");
    }
    // Each row is marked with the walk that first reached it, so no row is walked twice.
    let mut reached_by = vec![usize::MAX; parents.values.len()];
    for walk in 0..reached_by.len() {
        let mut next = Some(walk);
        while let Some(row) = next.filter(|&row| reached_by[row] >= walk) {
            if core::mem::replace(&mut reached_by[row], walk) == walk {
                return Err("a cycle of parents");
            }
            next = parents.row_of(parents.values.at(row).0);
        }
    }
    Ok(())
}
