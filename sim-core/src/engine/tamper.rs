//! Corrupts a world on purpose, to prove that a desync is caught.

use crate::world::World;
use crate::world::builtin::FIRST_GAME_STORE;
use crate::world::schema::StoreKind;

/// Flips the lowest bit of one field: the first that allows it, in the game's first store with
/// rows. In a world with none, it changes the seed.
pub fn tamper(world: &mut World) {
    if !(FIRST_GAME_STORE..world.schema.stores.len()).any(|number| flip_a_bit(world, number)) {
        world.header.seed ^= 1;
    }
    world.seal();
}

fn flip_a_bit(world: &mut World, number: usize) -> bool {
    let info = world.schema.stores[number].clone();
    let (store, mut bytes) = (world.store_mut(number), vec![0; info.row_bytes]);
    info.kind != StoreKind::Past
        && store.len() > 0
        && info.words.iter().any(|word| {
            store.encode_row(0, &mut bytes);
            bytes[word.offset as usize] ^= 1;
            store.decode_row(0, &bytes).is_ok()
        })
}
