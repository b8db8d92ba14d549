//! Making entities, and giving them owners and parents.

use super::Stage;
use super::events::{LogEntry, What};
use super::roles::Role;
use crate::State;
use crate::math::mix::{mix, name_hash};
use crate::state::ids::{Entity, Player, PredictionKey, Prefab};
use crate::world::builtin::{
    COUNTERS, Counter, ENTITIES, OWNERS, Owner, PARENTS, Parent, SPAWN_COUNTS, SPAWN_KEYS,
    SpawnCount, SpawnKey, TETHERS, Tether,
};

/// Whose count makes the next entity's id.
#[derive(Clone, Copy)]
pub(crate) enum Spawner {
    /// A counter named after the prefab.
    Prefab,
    Counter(u64),
    Entity(Entity),
    /// A command being applied, with how many it has spawned.
    Key(PredictionKey, u32),
}

/// An entity that has just been spawned. It is already in the world.
pub struct Spawn<'a> {
    stage: &'a mut Stage,
    entity: Entity,
}

impl Spawn<'_> {
    /// Gives it a component.
    pub fn with<T: State>(self, component: T) -> Self {
        self.stage.insert(self.entity, component);
        self
    }

    /// Gives it an owner.
    pub fn owner(self, owner: impl Into<Option<Player>>) -> Self {
        self.stage.set_owner(self.entity, owner.into());
        self
    }

    /// Gives it a parent, if that entity exists.
    pub fn parent(self, parent: Entity) -> Self {
        self.stage.set_parent(self.entity, Some(parent));
        self
    }

    /// Its id.
    pub fn id(self) -> Entity {
        self.entity
    }
}

impl Stage {
    /// Adds an entity. It shows at once to reads and to queries that start later, but a query that
    /// is already running does not visit it.
    ///
    /// Its spawner is the entity being visited, or the command being applied, or else a counter of
    /// the prefab's own.
    pub fn spawn(&mut self, prefab: Prefab) -> Spawn<'_> {
        self.close_holes_if_read();
        // An id is a hash, and may be taken. Every node then passes over it alike.
        let entity = loop {
            let (spawner, count) = self.count_spawn(prefab);
            let id = self.id_of(spawner, prefab, count);
            if !self.contains(id) {
                break id;
            }
        };
        self.world.builtin_entry(ENTITIES, entity, prefab);
        if let Some(key) = self.key {
            self.world.builtin_entry(SPAWN_KEYS, entity, SpawnKey(key));
        }
        self.world.fill_from_prefab(entity, prefab);
        if self.filtered {
            let role = self.policies.role_of(&self.world, entity);
            self.roles.push(role);
            self.made_any_soft |= role == Role::Soft;
        }
        self.log.push(LogEntry::about(entity, self.key, What::Appeared(prefab)));
        Spawn { stage: self, entity }
    }

    /// Like [`spawn`](Self::spawn), with a named counter as the spawner. A count that nothing else
    /// advances gives ids that survive unrelated mispredictions.
    pub fn spawn_from(&mut self, counter: &str, prefab: Prefab) -> Spawn<'_> {
        let outer = core::mem::replace(&mut self.spawner, Spawner::Counter(name_hash(counter)));
        let entity = self.spawn(prefab).id();
        self.spawner = outer;
        Spawn { stage: self, entity }
    }

    /// The spawner's hash and its count, which then advances.
    fn count_spawn(&mut self, prefab: Prefab) -> (u64, u32) {
        // The first number mixed in keeps the three kinds of spawner apart.
        let (spawner, count) = match &mut self.spawner {
            Spawner::Key(key, count) => {
                (mix(mix(1, key.player.0.into()), key.number.into()), count)
            }
            &mut Spawner::Entity(entity) if self.world.contains(entity) => (
                mix(2, entity.bits()),
                &mut self.world.builtin_entry(SPAWN_COUNTS, entity, SpawnCount(0)).0,
            ),
            other => {
                let name = if let Spawner::Counter(name) = *other { name } else { prefab.bits() };
                let started_at = self.world.header.started_at;
                let counters = self.world.builtin_mut(COUNTERS);
                let row =
                    counters.rows().iter().position(|counter| counter.name == name).unwrap_or_else(
                        || {
                            counters.values.push(Counter { name, count: 0 });
                            counters.rows().len() - 1
                        },
                    );
                // Counters start again at a restart, and the new match must not repeat the old
                // one's ids.
                (mix(mix(3, started_at.0.into()), name), &mut counters.row_mut(row).count)
            }
        };
        let used = *count;
        *count = used.wrapping_add(1);
        (spawner, used)
    }

    /// Changes who owns an entity. Its policy follows at once.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<Player>) {
        self.close_holes_if_read();
        let Some(row) = self.holed_entities().row_of(entity) else { return };
        let before = self.filtered.then(|| self.policies.role_of(&self.world, entity));
        match owner {
            Some(owner) => *self.world.builtin_entry(OWNERS, entity, Owner(owner)) = Owner(owner),
            None => self.world.remove_row_of(OWNERS.0, entity),
        }
        if let Some(before) = before {
            // Otherwise the role stands, as culling may have changed it.
            let after = self.policies.role_of(&self.world, entity);
            if after != before {
                self.roles[row] = after;
                self.made_any_soft |= after == Role::Soft;
            }
        }
    }

    /// Makes `entity` a child, despawned and culled with `parent`. It is refused, with `false`, if
    /// either is missing or `parent` descends from `entity`.
    pub fn set_parent(&mut self, entity: Entity, parent: Option<Entity>) -> bool {
        self.close_holes_if_read();
        let ancestors = || core::iter::successors(parent, |&ancestor| self.parent_of(ancestor));
        let allowed = self.contains(entity)
            && ancestors().all(|above| above != entity && self.contains(above));
        match parent {
            Some(parent) => {
                if allowed {
                    *self.world.builtin_entry(PARENTS, entity, Parent(parent)) = Parent(parent);
                }
                // Even if it is refused, as `held_by` counts on.
                self.children.note(parent, entity);
            }
            None => self.world.remove_row_of(PARENTS.0, entity),
        }
        allowed
    }

    /// Has the prediction area cull `entity` with `root` and nothing more, as jointed bodies need.
    /// It is refused, with `false`, if either is missing or `root` already goes with `entity`.
    pub fn tether(&mut self, entity: Entity, root: Option<Entity>) -> bool {
        self.close_holes_if_read();
        let allowed = self.contains(entity)
            && root.is_none_or(|root| self.contains(root) && self.root_of(root) != entity);
        match root {
            Some(root) if allowed => {
                *self.world.builtin_entry(TETHERS, entity, Tether(root)) = Tether(root)
            }
            Some(_) => {}
            None => self.world.remove_row_of(TETHERS.0, entity),
        }
        allowed
    }
}
