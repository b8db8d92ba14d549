//! Removing entities, at a cost that does not grow with how many went before on the same tick.

use super::Stage;
use super::events::{LogEntry, What};
use crate::state::ids::{Entity, Player, Prefab};
use crate::world::Column;
use crate::world::builtin::ENTITIES;
use crate::world::index::remove_rows;
use crate::world::schema::StoreKind;
use crate::world::store::{Store, typed};

impl Stage {
    /// Removes an entity and its descendants at once, and says whether it existed. So of two that
    /// reach for one pick-up, one gets it.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let existed = self.contains(entity);
        self.despawn_all([entity]);
        existed
    }

    /// Removes many entities in one pass over the columns.
    pub fn despawn_all(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.doomed.extend(entities);
        self.remove_doomed();
    }

    /// Removes all that a player owns, as a game's `leave` usually does.
    pub fn despawn_owned(&mut self, player: Player) {
        self.doomed.extend(self.world.owned_by(player));
        self.remove_doomed();
    }

    fn remove_doomed(&mut self) {
        self.children.add_descendants(&self.world, &mut self.doomed);
        self.close_holes_if_read();
        let Self { world, doomed, doomed_rows: rows, .. } = self;
        // The entities' own store goes last, as the log and the roles need its rows.
        for number in ENTITIES.0 + 1..world.schema.stores.len() {
            if world.schema.stores[number].kind == StoreKind::Component {
                world.holed_store(number).index().find_rows(doomed, rows);
                world.remove_rows(number, rows);
            }
        }
        let all = typed::<Prefab>(world.holed_store(ENTITIES.0));
        all.index.find_rows(doomed, rows);
        doomed.clear();
        self.log.extend(rows.iter().map(|&row| {
            let what = What::Disappeared(*all.values.at(row as usize));
            LogEntry::about(all.index.entity(row as usize), self.key, what)
        }));
        // If it left holes, the roles keep their rows until those are closed.
        if world.remove_rows(ENTITIES.0, rows) && self.filtered {
            remove_rows(&mut self.roles, rows);
        }
    }

    /// The entities with the holes among them: the rows that `roles` goes by.
    #[inline]
    pub(super) fn holed_entities(&self) -> &Column<Prefab> {
        typed(self.holed_store(ENTITIES.0))
    }

    #[inline]
    pub(crate) fn close_holes(&mut self) {
        if self.world.has_holes() {
            let (roles, filtered) = (&mut self.roles, self.filtered);
            self.world.close_holes(|rows| remove_rows(roles, if filtered { rows } else { &[] }));
        }
    }

    /// Call it before a write by entity, so that reads by row in between do not copy a store each
    /// time.
    #[inline]
    pub(super) fn close_holes_if_read(&mut self) {
        if self.world.holes_were_read() {
            self.close_holes();
        }
    }

    /// A store in which to write the rows of entities.
    #[inline]
    pub(super) fn by_entity_mut(&mut self, number: usize) -> &mut dyn Store {
        self.close_holes_if_read();
        self.world.holed_store_mut(number)
    }
}
