//! From a node's policies and prediction areas to what each entity does on a predicted tick.

use crate::math::{Fx, Vec3};
use crate::state::ids::{Entity, Player, Players, Prefab};
use crate::world::builtin::{ENTITIES, OWNERS, PARENTS, TETHERS};
use crate::world::{Column, Policy, Version, World};

/// What an entity does on one predicted tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    /// It runs.
    Run,
    /// It runs, and is steered toward the truth.
    Soft,
    /// It is held still.
    Frozen,
}

impl Role {
    /// Each count fits a byte, so that a vector instruction takes many roles at once.
    #[inline]
    pub(crate) fn count_in(self, roles: &[Role]) -> usize {
        let in_chunk =
            |chunk: &[Role]| chunk.iter().fold(0, |count, &role| count + u8::from(role == self));
        roles.chunks(224).map(|chunk| usize::from(in_chunk(chunk))).sum()
    }
}

/// A circle or sphere outside which entities behave as [`Policy::Relay`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Area {
    /// How far from the centre entities are predicted.
    pub radius: Fx,
    /// The entity whose position is the centre, read at the start of every predicted tick.
    pub anchor: Option<Entity>,
    /// The centre while the anchor is absent or has no position. In 2D, z is 0.
    pub fallback: Vec3,
}

impl Area {
    /// An area that follows `anchor`. Its fall-back is the origin.
    pub const fn around(anchor: Entity, radius: Fx) -> Self {
        Self { radius, anchor: Some(anchor), fallback: Vec3::ZERO }
    }

    /// An area that stays at `centre`.
    pub const fn at(centre: Vec3, radius: Fx) -> Self {
        Self { radius, anchor: None, fallback: centre }
    }

    /// Sets the centre that serves without the anchor, such as the camera's position.
    #[must_use]
    pub const fn or_at(self, fallback: Vec3) -> Self {
        Self { fallback, ..self }
    }

    /// Where the centre is in `world`.
    pub fn centre(&self, world: &World) -> Vec3 {
        self.anchor.and_then(|anchor| world.position_of(anchor)).unwrap_or(self.fallback)
    }
}

/// One node's choices about prediction. None of it is state.
#[derive(Default)]
pub struct Policies {
    local: Players,
    for_all: Option<Policy>,
    overrides: Column<Policy>,
    areas: Vec<(Player, Area)>,
    /// Each entity's role inside an area and outside, and the versions for which they hold.
    inside: Vec<Role>,
    outside: Vec<Role>,
    cached_for: Vec<Option<Version>>,
    /// For each entity, the store that gives its position.
    placed_by: Vec<Option<u16>>,
    within: Vec<bool>,
}

impl Policies {
    /// Names the players of this node.
    pub fn set_local(&mut self, local: Players) {
        self.local = local;
        self.cached_for.clear();
    }

    /// The players of this node.
    pub fn local(&self) -> Players {
        self.local
    }

    /// Overrides one entity's policy, or with `None` returns it to its prefab's. Says whether that
    /// is a change.
    pub fn set(&mut self, entity: Entity, policy: Option<Policy>) -> bool {
        let is_change = self.overrides.get(entity) != policy.as_ref();
        if is_change {
            self.overrides.remove(entity);
            policy.inspect(|&policy| _ = self.overrides.entry(entity, policy));
            self.cached_for.clear();
        }
        is_change
    }

    /// Overrides the policy of every prefab, and says whether that is a change. An entity's own
    /// override still wins.
    pub fn set_for_all(&mut self, policy: Option<Policy>) -> bool {
        let is_change = core::mem::replace(&mut self.for_all, policy) != policy;
        if is_change {
            self.cached_for.clear();
        }
        is_change
    }

    /// Gives a local player an area, or takes it away. An entity inside any area is predicted.
    pub fn set_area(&mut self, player: Player, area: Option<Area>) {
        self.areas.retain(|(owner, _)| *owner != player);
        self.areas.extend(area.map(|area| (player, area)));
    }

    /// The area of a local player.
    pub fn area(&self, player: Player) -> Option<Area> {
        self.areas.iter().find(|(owner, _)| *owner == player).map(|(_, area)| *area)
    }

    /// The policy of `entity`, if it exists.
    pub fn policy_of(&self, world: &World, entity: Entity) -> Option<Policy> {
        world.prefab_of(entity).map(|prefab| self.resolve(world, entity, prefab))
    }

    fn resolve(&self, world: &World, entity: Entity, prefab: Prefab) -> Policy {
        let of_prefab = || world.schema.prefab(prefab).map(|info| info.policy);
        self.overrides.get(entity).copied().or(self.for_all).or_else(of_prefab).unwrap_or_default()
    }

    fn is_local(&self, world: &World, entity: Entity) -> bool {
        world.owner_of(entity).is_some_and(|owner| self.local.contains(owner))
    }

    /// The role of `entity` by its policy alone.
    pub(crate) fn role_of(&self, world: &World, entity: Entity) -> Role {
        match self.policy_of(world, entity).unwrap_or_default() {
            Policy::Full => Role::Run,
            Policy::SoftCorrection => Role::Soft,
            Policy::PredictedIfOwned if self.is_local(world, entity) => Role::Run,
            Policy::PredictedIfOwned | Policy::Relay => Role::Frozen,
        }
    }

    /// Whether every entity of this game simply runs.
    #[inline]
    pub(crate) fn are_trivial(&self, world: &World) -> bool {
        let prefabs_run = || world.schema.prefabs.iter().all(|info| info.policy == Policy::Full);
        self.areas.is_empty()
            && self.overrides.rows().is_empty()
            && self.for_all.map_or_else(prefabs_run, |policy| policy == Policy::Full)
    }

    /// Sets `roles` to that of each entity of `world`, in their order; to none if all simply run.
    #[inline]
    pub fn assign(&mut self, world: &World, roles: &mut Vec<Role>) {
        roles.clear();
        if !self.are_trivial(world) {
            self.assign_each(world, roles);
        }
    }

    fn assign_each(&mut self, world: &World, roles: &mut Vec<Role>) {
        self.refresh(world);
        if self.areas.is_empty() {
            return roles.extend_from_slice(&self.inside);
        }
        self.mark_within(world);
        debug_assert_eq!(self.inside.len(), self.outside.len());
        let choices = self.inside.iter().zip(&self.outside).zip(&self.within);
        roles.extend(
            choices.map(|((&inside, &outside), &within)| if within { inside } else { outside }),
        );
        self.follow_roots(world, roles);
    }

    /// Works out what does not depend on positions, unless it still holds.
    fn refresh(&mut self, world: &World) {
        let placed = world
            .schema
            .components()
            .filter(|(_, info)| info.has_position)
            .map(|(number, _)| number);
        let versions =
            placed.clone().chain([ENTITIES.0]).map(|number| world.store(number).index().version());
        // Roles depend on which entities exist, have a position and are whose, but not on where
        // they are.
        let versions = versions.chain([world.builtin(OWNERS).version()]);
        if versions.clone().all(|version| version.is_some())
            && versions.clone().eq(self.cached_for.iter().copied())
        {
            return;
        }
        self.cached_for.clear();
        self.cached_for.extend(versions);
        let all = world.builtin(ENTITIES);
        self.placed_by.clear();
        self.placed_by.resize(all.rows().len(), None);
        for number in placed {
            let mut cursor = 0;
            for row in world
                .store(number)
                .index()
                .entities()
                .iter()
                .filter_map(|&e| all.row_near(e, &mut cursor))
            {
                // The first store wins, as in `World::position_of`.
                self.placed_by[row].get_or_insert(number as u16);
            }
        }
        self.inside.clear();
        self.outside.clear();
        let mut last = None;
        for (row, (entity, &prefab)) in all.iter().enumerate() {
            // Neighbours are mostly alike, and then so are their roles.
            let traits = (prefab, world.owner_of(entity), self.overrides.get(entity).copied());
            let (role, exempt) = match last {
                Some((alike, found)) if alike == traits => found,
                _ => (self.role_of(world, entity), self.is_exempt(world, entity)),
            };
            last = Some((traits, (role, exempt)));
            self.inside.push(role);
            self.outside.push(if exempt || self.placed_by[row].is_none() {
                role
            } else {
                Role::Frozen
            });
        }
    }

    fn is_exempt(&self, world: &World, entity: Entity) -> bool {
        let info = world.prefab_of(entity).and_then(|prefab| world.schema.prefab(prefab));
        self.is_local(world, entity) || info.is_some_and(|info| info.always_predicted)
    }

    fn mark_within(&mut self, world: &World) {
        let all = world.builtin(ENTITIES);
        self.within.clear();
        self.within.resize(all.rows().len(), false);
        for (_, area) in &self.areas {
            let centre = area.centre(world);
            for (number, _) in world.schema.components().filter(|(_, info)| info.has_position) {
                let (store, entities) =
                    (world.store(number), world.store(number).index().entities());
                // The store tests a box, which is cheap. The exact distance is tested here.
                store.positions_near(centre, area.radius, &mut |row, at| {
                    if let Some(row) = all.row_of(entities[row])
                        && self.placed_by[row] == Some(number as u16)
                    {
                        self.within[row] |= at.is_within(centre, area.radius);
                    }
                });
            }
        }
    }

    /// Children and tethered entities are culled if their root is, wherever they are.
    fn follow_roots(&self, world: &World, roles: &mut [Role]) {
        let all = world.builtin(ENTITIES);
        for &entity in
            world.builtin(PARENTS).entities().iter().chain(world.builtin(TETHERS).entities())
        {
            let root = world.root_of(entity);
            let (Some(row), Some(root_row)) = (all.row_of(entity), all.row_of(root)) else {
                continue;
            };
            let root_culled = self.placed_by[root_row].is_some()
                && !self.within[root_row]
                && !self.is_exempt(world, root);
            roles[row] = if root_culled && !self.is_exempt(world, entity) {
                Role::Frozen
            } else {
                self.inside[row]
            };
        }
    }
}
