//! What only `setup` may do: declare components, lists, prefabs and tracked components.

use core::any::TypeId;
use std::sync::Arc;

use super::{Misuse, Stage};
use crate::State;
use crate::math::Fx;
use crate::state::ids::{Entity, Prefab};
use crate::world::builtin::Teleports;
use crate::world::schema::{PrefabInfo, Schema, StoreKind, Tracked};
use crate::world::store::{RowOf, Store, typed, typed_mut};
use crate::world::{Policy, Privacy, World};

/// The most ticks of the past that a tracked component keeps.
const MAX_TRACKED_TICKS: u8 = 63;

/// Says what the entities of one prefab start with. See [`Stage::prefab`].
pub struct PrefabBuilder<'a> {
    stage: &'a mut Stage,
    prefab: Prefab,
}

impl PrefabBuilder<'_> {
    fn edit(self, edit: impl FnOnce(&mut PrefabInfo)) -> Self {
        if let Some(schema) = self.stage.schema_mut("prefab") {
            let prefab = self.prefab;
            let index =
                schema.prefabs.iter().position(|info| info.prefab == prefab).unwrap_or_else(|| {
                    let info = PrefabInfo {
                        prefab,
                        policy: Policy::Full,
                        always_predicted: false,
                        privacy: Privacy::Public,
                        always_seen: false,
                        templates: Vec::new(),
                    };
                    schema.prefabs.push(info);
                    schema.prefabs.len() - 1
                });
            edit(&mut schema.prefabs[index]);
        }
        self
    }

    /// The policy of these entities, unless a session overrides it. The default is
    /// [`Policy::Full`].
    pub fn policy(self, policy: Policy) -> Self {
        self.edit(|info| info.policy = policy)
    }

    /// Keeps these entities out of the prediction area's culling.
    pub fn always_predicted(self) -> Self {
        self.edit(|info| info.always_predicted = true)
    }

    /// Keeps these entities, with their children, from all but their owner or from everybody,
    /// whatever [`Game::see`](super::Game::see) says.
    pub fn private(self, privacy: Privacy) -> Self {
        self.edit(|info| info.privacy = privacy)
    }

    /// Has every seat and spectator see these entities, wherever they are.
    pub fn always_seen(self) -> Self {
        self.edit(|info| info.always_seen = true)
    }

    /// Gives each of these entities this component when it is spawned.
    pub fn with<T: State>(self, component: T) -> Self {
        self.stage.register::<T>();
        let Some(store) = self.stage.component::<T>() else { return self };
        let fill = move |store: &mut dyn Store, entity: Entity| {
            *typed_mut(store).entry(entity, component) = component
        };
        self.edit(|info| info.templates.push((store, Arc::new(fill))))
    }
}

impl Stage {
    pub(crate) fn schema_mut(&mut self, call: &'static str) -> Option<&mut Schema> {
        if !self.in_setup {
            self.misuse.get_or_insert(Misuse::OutsideSetup(call));
        }
        self.in_setup.then(|| Arc::make_mut(&mut self.world.schema))
    }

    /// Declares a component. One that `setup` gives to an entity or a prefab is declared by that.
    pub fn register<T: State>(&mut self) {
        self.declared::<T>(StoreKind::Component);
    }

    /// Declares a [list](crate::World::list).
    pub fn register_list<T: State>(&mut self) {
        self.declared::<T>(StoreKind::List);
    }

    /// Declares a [resource](crate::World::resource) that outlasts a restart, such as the score of
    /// a set. It gets its old value once the new match's `setup` has run.
    pub fn keep_on_restart<T: State>(&mut self) {
        if let Some(store) = self.declared::<T>(StoreKind::Resource) {
            self.schema_mut("keep_on_restart")
                .into_iter()
                .for_each(|schema| schema.kept.push(store));
        }
    }

    /// Says who may be sent the component, resource or list `T`, where a server replicates only
    /// what is visible. A client that is not has no such rows, so a query passes the entity over.
    /// Call it in `setup`.
    pub fn keep_private<T: State>(&mut self, privacy: Privacy) {
        if let Some(schema) = self.schema_mut("keep_private") {
            schema.visibility.privacies.push((TypeId::of::<T>(), privacy));
        }
    }

    /// Says how far from its position an entity with a `T` reaches, so that it is seen once any of
    /// it is [near](super::Sight::near). Physics does that for colliders. Call it in `setup`.
    pub fn reach<T: State>(&mut self, reach: fn(&World, &T) -> Fx) {
        let of_row =
            move |world: &World, (store, row): RowOf| reach(world, typed(store).values.at(row));
        if let (Some(store), Some(schema)) =
            (self.declared::<T>(StoreKind::Component), self.schema_mut("reach"))
        {
            schema.visibility.reaches.push((store, Arc::new(of_row)));
        }
    }

    /// Runs `declare`, whose new stores are *additions*: ones that this part of the engine did not
    /// have under engine rules 1. While empty they leave no trace in a hash, a delta or a format 1
    /// layout, and a rules 1 world starts with them empty. So worlds of both rules have one schema,
    /// and either can be restored over the other.
    #[doc(hidden)]
    pub fn declare_additions(&mut self, declare: impl FnOnce(&mut Stage)) {
        let first = self.schema.stores.len();
        declare(self);
        if let Some(schema) = self.schema_mut("register") {
            schema.mark_additions(first);
        }
        if self.engine_rules() == 1 {
            (first..self.schema.stores.len())
                .for_each(|number| self.world.store_mut(number).clear());
        }
    }

    /// Describes a prefab, in `setup`. One that is never described has no components and is `Full`.
    pub fn prefab(&mut self, prefab: Prefab) -> PrefabBuilder<'_> {
        PrefabBuilder { stage: self, prefab }
    }

    /// Keeps the last `ticks` ticks (at most 63) of a component in the world, for
    /// [`Sim::seen_by`](super::Sim::seen_by). Every row is kept, so track a small component that
    /// only targets have. Call it in `setup`.
    pub fn track<T: State>(&mut self, ticks: u8) {
        let Some(live) = self.declared::<T>(StoreKind::Component) else { return };
        if self
            .schema_mut("track")
            .is_some_and(|schema| schema.tracked.iter().all(|known| known.live != live))
        {
            let (first, slots) =
                (self.schema.stores.len(), usize::from(ticks.min(MAX_TRACKED_TICKS)) + 1);
            // A ring of stores, indexed by tick. They are added in a row, so `first` finds them
            // all.
            (0..slots).for_each(|_| _ = self.world.add_store::<T>(StoreKind::Past));
            Arc::make_mut(&mut self.world.schema).tracked.push(Tracked { live, first, slots });
        }
    }

    pub(crate) fn finish_setup(&mut self) {
        // A look into the past must know where not to interpolate.
        if let Some(slots) = self.schema.tracked.iter().map(|tracked| tracked.slots).max() {
            self.track::<Teleports>(slots as u8 - 1);
        }
        self.in_setup = false;
        // It had an entry for each entity of the level.
        self.log = Vec::with_capacity(self.log.capacity().min(1024));
        self.close_holes();
        self.world.seal();
    }
}
