//! Removing entities, at a cost that does not grow with how many went before on the same tick.

use super::Stage;
use super::events::{LogEntry, What};
use crate::state::ids::{Entity, Player, Prefab};
use crate::world::builtin::{ENTITIES, PARENTS};
use crate::world::index::{Index, remove_rows};
use crate::world::schema::StoreKind;
use crate::world::store::{Store, typed};
use crate::world::{Column, World};

/// The children of each parent. A tick's first despawn builds it, and it is not state.
#[derive(Default)]
pub(crate) struct Children {
    is_built: bool,
    parents: Index,
    /// For each parent, its latest link.
    latest: Vec<Option<u32>>,
    /// A child, and the link before it. The child may have another parent by now, or be gone.
    links: Vec<(Entity, Option<u32>)>,
}

impl Children {
    #[inline]
    pub fn forget(&mut self) {
        if core::mem::take(&mut self.is_built) && !self.links.is_empty() {
            self.parents.clear();
            self.latest.clear();
            self.links.clear();
        }
    }

    pub fn note(&mut self, parent: Entity, child: Entity) {
        if self.is_built {
            let row = self.parents.row_of(parent).unwrap_or_else(|| {
                self.parents.push(parent);
                self.latest.push(None);
                self.latest.len() - 1
            });
            self.links.push((child, self.latest[row].replace(self.links.len() as u32)));
        }
    }

    /// Adds the descendants of `doomed` to it. Some may then be in it twice.
    fn add_descendants(&mut self, world: &World, doomed: &mut Vec<Entity>) {
        if !core::mem::replace(&mut self.is_built, true) {
            world.builtin(PARENTS).iter().for_each(|(child, parent)| self.note(parent.0, child));
        }
        let mut next = 0;
        while let Some(&parent) = doomed.get(next) {
            next += 1;
            // Taking the links walks each parent's children once, even if it is doomed twice.
            let mut link = self.parents.row_of(parent).and_then(|row| self.latest[row].take());
            while let Some((child, before)) = link.map(|link| self.links[link as usize]) {
                doomed.extend(Some(child).filter(|&child| world.parent_of(child) == Some(parent)));
                link = before;
            }
        }
    }
}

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
