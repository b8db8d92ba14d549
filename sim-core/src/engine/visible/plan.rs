//! Which stores are sent and to whom, and what both ends expect of a row.

use twox_hash::XxHash3_64;

use super::rows::{self, RowBuffer};
use crate::math::mix::mix;
use crate::state::ids::Entity;
use crate::world::builtin::{
    COUNTERS, DRAWS, ENTITIES, FIRST_GAME_STORE, SECRETS, SPAWN_COUNTS, SPAWN_KEYS, STALE, VERDICTS,
};
use crate::world::schema::{StoreInfo, StoreKind};
use crate::world::visibility::Coast;
use crate::world::{Privacy, World};

/// A store that is sent.
pub(super) struct SentStore {
    pub number: usize,
    pub info: StoreInfo,
    pub is_private: bool,
    pub coast: Option<Coast>,
}

/// A patch names a store by its place in one of these lists.
pub(super) struct ReplicationPlan {
    pub components: Vec<SentStore>,
    /// The resources and the lists.
    pub globals: Vec<SentStore>,
}

fn privacy_of(world: &World, number: usize) -> Privacy {
    let (visibility, info) = (&world.schema.visibility, &world.schema.stores[number]);
    // The counts would tell of hidden spawns and rolls. Prefabs are sent with the ids.
    if [ENTITIES.0, COUNTERS.0, DRAWS.0, STALE.0].contains(&number)
        || info.kind == StoreKind::Past
        || visibility.reckoned.contains(&number)
    {
        Privacy::Server
    } else if [SPAWN_KEYS.0, SPAWN_COUNTS.0, VERDICTS.0, SECRETS.0].contains(&number) {
        Privacy::Owner
    } else {
        visibility.privacy_of(info.id)
    }
}

impl ReplicationPlan {
    pub fn of(world: &World) -> Self {
        let visibility = &world.schema.visibility;
        let part = |(number, info): (usize, &StoreInfo)| {
            // Both ends must foresee alike, so a rule that reads anything private is not used.
            let coast = visibility.coasts.iter().find(|(store, _, reads)| {
                *store == number
                    && reads.iter().all(|&id| visibility.privacy_of(id) == Privacy::Public)
            });
            let (coast, privacy) = (coast.map(|found| found.1.clone()), privacy_of(world, number));
            let is_private = privacy == Privacy::Owner;
            (privacy != Privacy::Server).then(|| SentStore {
                number,
                info: info.clone(),
                is_private,
                coast,
            })
        };
        let parts = world.schema.stores.iter().enumerate().filter_map(part);
        let (components, globals) = parts.partition(|part| part.info.has_entities());
        Self { components, globals }
    }

    /// The components of an entity that a viewer is sent, each with its place.
    #[inline]
    pub fn components_for(&self, is_confidant: bool) -> impl Iterator<Item = (usize, &SentStore)> {
        self.components.iter().enumerate().filter(move |(_, part)| is_confidant || !part.is_private)
    }

    /// Stands for those of `entity`.
    pub fn digest(
        &self,
        world: &World,
        entity: Entity,
        is_confidant: bool,
        room: &mut RowBuffer,
    ) -> u64 {
        self.components_for(is_confidant).fold(entity.bits(), |hash, (place, part)| {
            let Some(row) = part.row_of(world, entity) else { return hash };
            part.encode(world, row, room);
            mix(hash, XxHash3_64::oneshot_with_seed(place as u64, room.bytes()))
        })
    }
}

impl SentStore {
    /// The engine's own private lists tell of a seat's commands, which are not for its confidants.
    pub fn is_the_engines(&self) -> bool {
        self.number < FIRST_GAME_STORE
    }

    #[inline]
    pub fn row_of(&self, world: &World, entity: Entity) -> Option<usize> {
        world.store(self.number).index().row_of(entity)
    }

    /// Like [`row_of`](Self::row_of), given the entity's place among all of them. Columns mostly
    /// keep their order, so `offset` remembers how far the last row was from that.
    #[inline]
    pub fn row_beside(
        &self,
        world: &World,
        (entity, place): (Entity, usize),
        offset: &mut usize,
    ) -> Option<usize> {
        let row =
            world.store(self.number).index().row_near(entity, &mut place.wrapping_add(*offset))?;
        *offset = row.wrapping_sub(place);
        Some(row)
    }

    #[inline]
    pub fn encode(&self, world: &World, row: usize, out: &mut RowBuffer) {
        world.store(self.number).encode_row(row, out.resized(self.info.row_bytes));
    }

    /// Sets `out` to what the row of `entity` is expected to be after `last`, which need not be a
    /// valid encoding. `before` is the world before that, if the viewer had the entity then too.
    #[inline]
    pub fn foresee(
        &self,
        entity: Entity,
        last: &World,
        before: Option<&World>,
        rooms: [&mut RowBuffer; 2],
    ) {
        self.foresee_row(self.row_of(last, entity), last, before, rooms);
    }

    /// The same, given the entity's row in `last`.
    #[inline]
    pub fn foresee_row(
        &self,
        row: Option<usize>,
        last: &World,
        before: Option<&World>,
        [out, spare]: [&mut RowBuffer; 2],
    ) {
        let Some(mut row) = row else {
            return out.resized(self.info.row_bytes).fill(0);
        };
        if let Some(coast) = &self.coast {
            return coast(last, (last.store(self.number), row), out.resized(self.info.row_bytes));
        }
        self.encode(last, row, out);
        let entity = last.store(self.number).index().entity(row);
        if let Some(before) = before
            && let Some(row) = before.store(self.number).index().row_near(entity, &mut row)
        {
            self.encode(before, row, spare);
            rows::extrapolate(&self.info.words, out, spare);
        }
    }
}
