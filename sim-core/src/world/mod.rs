//! The world: everything that a tick may change, as columns that are cheap to save and hash.

pub(crate) mod builtin;
mod column;
pub(crate) mod consistency;
mod delta;
mod diff;
mod draft;
mod hash;
mod holes;
pub(crate) mod index;
pub(crate) mod pages;
mod read;
mod restore_error;
mod rows;
pub(crate) mod saving;
pub(crate) mod schema;
mod shared;
mod snapshot;
pub(crate) mod stamp;
pub(crate) mod store;
mod store_set;
pub(crate) mod visibility;

use std::sync::Arc;

use builtin::{Builtin, Match};
use holes::Holes;
use saving::PagePool;
use schema::{Schema, StoreInfo, StoreKind};
use stamp::Stamp;
use store::{Store, typed, typed_mut};
use store_set::StoreSet;

pub use column::Column;
pub use delta::DeltaCodec;
pub use diff::Difference;
pub use hash::WorldHasher;
pub use restore_error::{MAX_WORLD_BYTES, RestoreError};
pub use schema::Policy;
pub use snapshot::SNAPSHOT_FORMAT;
pub use stamp::Version;
pub use visibility::Privacy;

use crate::State;
use crate::state::ids::{Entity, Players, Prefab, Tick};
use crate::state::time::Clock;

/// The whole state of a match at one tick. Games change it through a [`Sim`](crate::Sim).
///
/// ```
/// use retick::{Sandbox, prelude::*};
///
/// #[derive(State, Clone, Copy, Default)]
/// struct Score(u32);
/// # struct Demo;
/// # impl Game for Demo {
/// #     type Config = ();
/// #     type Input = ();
/// #     type Command = ();
/// #     type Event = ();
/// #     fn id(&self) -> GameId { GameId::new("demo", 1) }
/// #     fn setup(&self, _: &(), sim: &mut Sim<Self>) { sim.resource_mut::<Score>(); }
/// #     fn tick(&self, sim: &mut Sim<Self>) { sim.resource_mut::<Score>().0 += 1; }
/// # }
///
/// // A game that scores a point on every tick.
/// let mut game = Sandbox::new(Demo, (), 1);
/// game.run(2)?;
/// let (saved, hash) = (game.world.snapshot(), game.world.hash());
///
/// game.run(5)?;
/// assert_eq!(game.world.resource::<Score>().0, 7);
///
/// game.world.restore(&saved)?;
/// assert_eq!((game.world.tick(), game.world.hash()), (Tick(2), hash));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    pub(crate) header: Match,
    pub(crate) schema: Arc<Schema>,
    stores: Vec<Box<dyn Store>>,
    /// One for each store, side by side, so that unwritten stores are skipped without being
    /// visited.
    stamps: Vec<Stamp>,
    /// Names this exact content, header included.
    pub(crate) sealed_as: Stamp,
    /// The stores whose stamp may be other than [`Stamp::EMPTY`]. Most games leave most of the
    /// built-in ones out.
    in_use: StoreSet,
    /// The stores that may hold pages. The others are flat, or drafts.
    may_share: StoreSet,
    /// Those that may be drafts.
    may_borrow: StoreSet,
    holes: Holes,
    /// Kept by the world that ticks run on, so that all who save it take from one pool and can
    /// share what they took.
    pool: Option<Box<PagePool>>,
}

impl World {
    /// A world with the built-in stores and nothing in them.
    pub(crate) fn new(seats: u16, tick_rate: u16, engine_rules: u16) -> Self {
        let header = Match {
            tick: Tick(0),
            players: Players::NONE,
            started_at: Tick(0),
            finished_at: None,
            clock: Clock::NORMAL,
            seed: 0,
            draws: 0,
            seats: seats.try_into().unwrap_or(u8::MAX),
            tick_rate,
            engine_rules,
        };
        let schema = Arc::new(Schema::new(StoreInfo::of::<Match>(StoreKind::Resource), seats));
        let mut world = Self {
            header,
            schema,
            stores: Vec::new(),
            stamps: Vec::new(),
            sealed_as: Stamp::WRITTEN,
            in_use: StoreSet::default(),
            may_share: StoreSet::default(),
            may_borrow: StoreSet::default(),
            holes: Holes::default(),
            pool: None,
        };
        world.add_builtin(builtin::ENTITIES, StoreKind::Component);
        world.add_builtin(builtin::OWNERS, StoreKind::Component);
        world.add_builtin(builtin::PARENTS, StoreKind::Component);
        world.add_builtin(builtin::TETHERS, StoreKind::Component);
        world.add_builtin(builtin::SPAWN_KEYS, StoreKind::Component);
        world.add_builtin(builtin::SPAWN_COUNTS, StoreKind::Component);
        world.add_builtin(builtin::COUNTERS, StoreKind::List);
        world.add_builtin(builtin::VERDICTS, StoreKind::List);
        world.add_builtin(builtin::TELEPORTS, StoreKind::Component);
        world.add_builtin(builtin::DRAWS, StoreKind::Component);
        world.add_builtin(builtin::CLOCKS, StoreKind::Component);
        world
    }

    pub(crate) fn add_builtin<T: State>(&mut self, builtin: Builtin<T>, kind: StoreKind) {
        assert_eq!(
            self.add_store::<T>(kind),
            builtin.0,
            "built-in stores are added in the order of their numbers"
        );
    }

    pub(crate) fn add_store<T: State>(&mut self, kind: StoreKind) -> usize {
        self.stores.push(Box::new(Column::<T>::new()));
        self.stamps.push(Stamp::EMPTY);
        self.pool = None;
        Arc::make_mut(&mut self.schema).add(StoreInfo::of::<T>(kind))
    }

    /// A world of the same game with no rows at all.
    pub(crate) fn emptied(&self) -> Self {
        Self {
            header: self.header,
            schema: Arc::clone(&self.schema),
            stores: self.stores.iter().map(|store| store.empty()).collect(),
            stamps: vec![Stamp::EMPTY; self.stamps.len()],
            sealed_as: Stamp::WRITTEN,
            in_use: StoreSet::default(),
            may_share: StoreSet::default(),
            may_borrow: StoreSet::default(),
            holes: Holes::default(),
            pool: None,
        }
    }

    /// Makes this world equal to `source`. Between worlds of one match it copies only the pages
    /// that differ, and allocates nothing once it has room.
    pub fn copy_from(&mut self, source: &World) {
        self.take_header_of(source);
        self.may_share = self.may_share.union(source.may_share);
        for number in self.in_use_here_or_in(source) {
            // An equal stamp means equal content, in any world of this process.
            if !self.shares_store(source, number) {
                self.set_stamp(number, source.stamps[number]);
                self.stores[number].copy_from(source.store(number));
            }
        }
    }

    /// The stores in which the two worlds can differ.
    #[inline]
    fn in_use_here_or_in(&self, other: &World) -> impl Iterator<Item = usize> + use<> {
        self.in_use.union(other.in_use).among(self.stamps.len())
    }

    #[inline]
    fn set_stamp(&mut self, number: usize, stamp: Stamp) {
        self.stamps[number] = stamp;
        self.in_use.insert(number);
    }

    /// Whether a store is known to have no rows, which is quicker to ask than the store.
    #[inline]
    pub(crate) fn is_unused<T>(&self, store: Builtin<T>) -> bool {
        !self.in_use.contains(store.0)
    }

    /// Whether a store has never had a row in either world.
    #[inline]
    pub(crate) fn is_unused_here_and_in(&self, other: &World, number: usize) -> bool {
        !self.in_use.union(other.in_use).contains(number)
    }

    #[inline]
    fn take_header_of(&mut self, source: &World) {
        if !Arc::ptr_eq(&self.schema, &source.schema) {
            self.take_schema_of(source);
        }
        (self.header, self.sealed_as) = (source.header, source.sealed_as);
    }

    #[cold]
    fn take_schema_of(&mut self, source: &World) {
        if self.schema.has_stores_of(&source.schema) {
            self.schema = Arc::clone(&source.schema);
        } else {
            *self = source.emptied();
        }
    }

    /// Gives all that was written a new stamp, so that later copies can skip it.
    pub(crate) fn seal(&mut self) {
        self.reset_moved_rows();
        // Each store gets its own, because a tracked component is copied into other stores, stamps
        // and all.
        let mut fresh = Stamp::fresh(self.stores.len() + 1);
        self.sealed_as = fresh.next().unwrap_or(Stamp::WRITTEN);
        for (number, fresh) in self.in_use.among(self.stamps.len()).zip(fresh) {
            if self.stamps[number].seal(fresh) {
                self.stores[number].seal(fresh);
            }
        }
    }

    #[inline]
    pub(crate) fn stamp_of(&self, number: usize) -> Stamp {
        self.stamps[number]
    }

    /// Whether a store is known to be the same in both worlds.
    #[inline]
    pub(crate) fn shares_store(&self, other: &World, number: usize) -> bool {
        self.stamps[number].matches(other.stamps[number])
    }

    /// Seals one store in the middle of a tick.
    #[inline]
    pub(crate) fn seal_store(&mut self, number: usize) {
        if self.stamps[number] == Stamp::WRITTEN
            && let Some(fresh) = Stamp::fresh(1).next()
        {
            self.store_mut(number).seal(fresh);
            self.stamps[number] = fresh;
        }
    }

    #[inline]
    pub(crate) fn store(&self, number: usize) -> &dyn Store {
        if self.holes.any { self.store_without_holes(number) } else { &*self.stores[number] }
    }

    #[inline]
    pub(crate) fn store_mut(&mut self, number: usize) -> &mut dyn Store {
        if self.holes.any {
            debug_assert_ne!(
                number,
                builtin::ENTITIES.0,
                "the stage closes those, as it has a role for each row"
            );
            self.close_holes_in(number, |_| {});
        }
        self.holed_store_mut(number)
    }

    /// The row of `entity` in a built-in store.
    #[inline]
    pub(crate) fn builtin_of<T: State>(&self, store: Builtin<T>, entity: Entity) -> Option<&T> {
        typed(self.holed_store(store.0)).get(entity)
    }

    /// The same, to write. It is added as `initial` if there is none.
    #[inline]
    pub(crate) fn builtin_entry<T: State>(
        &mut self,
        store: Builtin<T>,
        entity: Entity,
        initial: T,
    ) -> &mut T {
        typed_mut(self.holed_store_mut(store.0)).entry(entity, initial)
    }

    /// Takes away the row of `entity` in any store but that of the entities.
    pub(crate) fn remove_row_of(&mut self, number: usize, entity: Entity) {
        if let Some(row) = self.holed_store(number).index().row_of(entity) {
            self.remove_rows(number, &[row as u32]);
        }
    }

    #[inline]
    pub(crate) fn builtin<T: State>(&self, store: Builtin<T>) -> &Column<T> {
        typed(self.store(store.0))
    }

    #[inline]
    pub(crate) fn builtin_mut<T: State>(&mut self, store: Builtin<T>) -> &mut Column<T> {
        typed_mut(self.store_mut(store.0))
    }

    /// The rows of `T`, or none if the game never registered it.
    #[inline]
    pub(crate) fn typed<T: State>(&self, kind: StoreKind) -> &Column<T> {
        self.schema.find::<T>(kind).map_or(Column::EMPTY, |number| self.typed_at(number))
    }

    /// Most stores that a physics step asks for were never written, and those are not fetched.
    #[inline]
    pub(crate) fn typed_at<T: State>(&self, number: usize) -> &Column<T> {
        if self.in_use.contains(number) { typed(self.store(number)) } else { Column::EMPTY }
    }

    /// Gives a new entity the components of its prefab.
    pub(crate) fn fill_from_prefab(&mut self, entity: Entity, prefab: Prefab) {
        let Some(prefab) = self.schema.prefabs.iter().position(|info| info.prefab == prefab) else {
            return;
        };
        for template in 0..self.schema.prefabs[prefab].templates.len() {
            let number = self.schema.prefabs[prefab].templates[template].0;
            self.note_write(number);
            (self.schema.prefabs[prefab].templates[template].1)(&mut *self.stores[number], entity);
        }
    }

    /// Files each tracked component under the current tick.
    #[inline]
    pub(crate) fn remember_tracked(&mut self) {
        for tracked in &self.schema.tracked {
            let past = tracked.first + self.header.tick.0 as usize % tracked.slots;
            let [live, kept] = self
                .stores
                .get_disjoint_mut([tracked.live, past])
                .expect("a past is its own store");
            kept.copy_from(&**live);
            // The copy takes the stamp too, so a component that rests is not saved again.
            self.stamps[past] = self.stamps[tracked.live];
            self.in_use.insert(past);
        }
    }
}

impl Clone for World {
    fn clone(&self) -> Self {
        let mut world = self.emptied();
        world.copy_from(self);
        world
    }

    fn clone_from(&mut self, source: &Self) {
        self.copy_from(source);
    }
}

impl core::fmt::Debug for World {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut world = f.debug_struct("World");
        world
            .field("tick", &self.tick())
            .field("entities", &self.store(builtin::ENTITIES.0).len())
            .finish_non_exhaustive()
    }
}
