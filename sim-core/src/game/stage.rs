//! Changing the world during a tick: the part of [`Sim`](super::Sim) that does not depend on the
//! game.

use core::any::Any;
use core::ops::Deref;
use core::sync::atomic::{AtomicBool, Ordering};

use super::children::Children;
use super::edition::Edition;
use super::events::LogEntry;
use super::misuse::Misuse;
use super::reuse::ReuseState;
use super::roles::{Policies, Role};
use super::spawn::Spawner;
use crate::State;
use crate::math::mix::mix;
use crate::math::random::Dice;
use crate::state::ids::{Entity, PredictionKey};
use crate::state::time::Clock;
use crate::world::builtin::{CLOCKS, DRAWS, Draws, FIRST_GAME_STORE, TELEPORTS, Teleports};
use crate::world::schema::StoreKind;
use crate::world::store::typed_mut;
use crate::world::{Column, Version, World};

/// The world while a tick runs. It reads as a [`World`], and adds the calls that change one.
///
/// [`Sim`](super::Sim) dereferences to it, so code that serves any game, such as physics, takes a
/// `Stage`.
///
/// ```
/// use retick::{Sandbox, prelude::*};
///
/// #[derive(State, Clone, Copy)]
/// struct Health(u8);
///
/// /// Serves any game that has declared `Health`.
/// fn hurt(stage: &mut Stage, target: Entity, damage: u8) {
///     let Some(health) = stage.get_mut::<Health>(target) else { return };
///     health.0 = health.0.saturating_sub(damage);
///     if health.0 == 0 {
///         stage.despawn(target);
///     }
/// }
/// # struct Demo;
/// # impl Game for Demo {
/// #     type Config = ();
/// #     type Input = ();
/// #     type Command = ();
/// #     type Event = ();
/// #     fn id(&self) -> GameId { GameId::new("demo", 1) }
/// #     fn setup(&self, _: &(), sim: &mut Sim<Self>) { sim.register::<Health>(); }
/// #     fn tick(&self, sim: &mut Sim<Self>) { _ = sim; }
/// # }
/// # let mut game = Sandbox::new(Demo, (), 1);
///
/// game.edit(|sim| {
///     let barrel = sim.spawn(Prefab::new("barrel")).with(Health(10)).id();
///     hurt(sim, barrel, 25);
///     assert!(!sim.contains(barrel));
/// })?;
/// # Ok::<(), retick::Misuse>(())
/// ```
pub struct Stage {
    /// Boxed, so that a history can lend its own by exchanging two pointers.
    pub(crate) world: Box<World>,
    pub(crate) in_setup: bool,
    pub(crate) misuse: Option<Misuse>,
    pub(crate) policies: Policies,
    /// Whether policies apply to this tick.
    pub(crate) filtered: bool,
    /// One for each entity, in their order, while `filtered`.
    pub(crate) roles: Vec<Role>,
    /// Whether an entity became soft in the middle of this tick.
    pub(crate) made_any_soft: bool,
    /// Set once the tick has found an entity to be frozen. Until then it has done what a verified
    /// one would.
    pub(crate) met_frozen: AtomicBool,
    pub(crate) log: Vec<LogEntry>,
    pub(crate) source: Option<Entity>,
    pub(crate) key: Option<PredictionKey>,
    pub(crate) spawner: Spawner,
    /// The entities of each running query, innermost last.
    pub(crate) visiting: Vec<Entity>,
    pub(crate) doomed: Vec<Entity>,
    pub(crate) doomed_rows: Vec<u32>,
    pub(crate) children: Children,
    pub(crate) reuse: ReuseState,
    pub(crate) scratch: Vec<Box<dyn Any + Send + Sync>>,
}

impl Deref for Stage {
    type Target = World;

    #[inline]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl Stage {
    pub(crate) fn new(world: World) -> Self {
        Self {
            world: Box::new(world),
            in_setup: true,
            misuse: None,
            policies: Policies::default(),
            filtered: false,
            roles: Vec::new(),
            made_any_soft: false,
            met_frozen: AtomicBool::new(false),
            log: Vec::new(),
            source: None,
            key: None,
            spawner: Spawner::Prefab,
            visiting: Vec::new(),
            doomed: Vec::new(),
            doomed_rows: Vec::new(),
            children: Children::default(),
            reuse: ReuseState::default(),
            scratch: Vec::new(),
        }
    }

    /// The store of `T`, which `setup` declares by using it.
    #[inline]
    pub(crate) fn declared<T: State>(&mut self, kind: StoreKind) -> Option<usize> {
        self.world.schema.find::<T>(kind).or_else(|| self.declare::<T>(kind))
    }

    #[cold]
    fn declare<T: State>(&mut self, kind: StoreKind) -> Option<usize> {
        if self.in_setup {
            return Some(self.world.add_store::<T>(kind));
        }
        let register = match kind {
            StoreKind::Resource => "resource_mut",
            StoreKind::List => "register_list",
            StoreKind::Component | StoreKind::Past => "register",
        };
        self.misuse.get_or_insert(Misuse::Unregistered { name: T::LAYOUT.name(), register });
        None
    }

    #[inline]
    fn store_mut<T: State>(&mut self, kind: StoreKind) -> &mut Column<T> {
        match self.declared::<T>(kind) {
            Some(number) => typed_mut(self.world.store_mut(number)),
            // The misuse is noted; until the session reports it, writes go nowhere.
            None => self.scratch_mut(),
        }
    }

    /// The store of a component that the game may write.
    #[inline]
    pub(crate) fn component<T: State>(&self) -> Option<usize> {
        self.world
            .schema
            .find::<T>(StoreKind::Component)
            .filter(|&number| number >= FIRST_GAME_STORE)
    }

    /// Whether the component `T` is declared. If not, the session reports that `setup` lacks
    /// `call`.
    #[doc(hidden)]
    #[inline]
    pub fn require_setup<T: State>(&mut self, call: &'static str) -> bool {
        let is_declared = self.declares::<T>();
        if !is_declared {
            self.misuse.get_or_insert(Misuse::NotSetUp(call));
        }
        is_declared
    }

    /// The entity's `T`, to write. This works on a frozen entity too.
    #[inline]
    pub fn get_mut<T: State>(&mut self, entity: Entity) -> Option<&mut T> {
        let column = typed_mut::<T>(self.by_entity_mut(self.component::<T>()?));
        column.row_of(entity).map(|row| column.row_mut(row))
    }

    /// The `T` of two different entities, both to write: a throw, a trade.
    pub fn pair_mut<T: State>(
        &mut self,
        first: Entity,
        second: Entity,
    ) -> Option<(&mut T, &mut T)> {
        let column = typed_mut::<T>(self.by_entity_mut(self.component::<T>()?));
        let rows = [column.row_of(first)?, column.row_of(second)?];
        column.values.two_rows_mut(rows).map(Into::into)
    }

    /// Gives the entity this `T`, in place of any it had. Says whether the entity exists.
    pub fn insert<T: State>(&mut self, entity: Entity, component: T) -> bool {
        let exists = self.contains(entity);
        if exists
            && let Some(number) = self
                .declared::<T>(StoreKind::Component)
                .filter(|&number| number >= FIRST_GAME_STORE)
        {
            *typed_mut(self.by_entity_mut(number)).entry(entity, component) = component;
        }
        exists
    }

    /// Takes the entity's `T` away.
    pub fn remove<T: State>(&mut self, entity: Entity) -> Option<T> {
        let (number, value) = (self.component::<T>()?, *self.get(entity)?);
        self.close_holes_if_read();
        self.world.remove_row_of(number, entity);
        Some(value)
    }

    /// Every `T`, for loops that go by row. It includes frozen entities: see
    /// [`frozen_rows`](Self::frozen_rows).
    #[inline]
    pub fn column_mut<T: State>(&mut self) -> &mut Column<T> {
        match self.declared::<T>(StoreKind::Component).filter(|&number| number >= FIRST_GAME_STORE)
        {
            Some(number) => typed_mut(self.world.store_mut(number)),
            None => self.scratch_mut(),
        }
    }

    /// Like [`Column::version`] of `T`, but also in the middle of a tick that has written it.
    #[doc(hidden)]
    pub fn version_now<T: State>(&mut self) -> Version {
        self.component::<T>().inspect(|&number| self.world.seal_store(number));
        self.column::<T>().version().expect("it was sealed just now")
    }

    /// The world's one `T`, to write. Using it in `setup` declares it.
    #[inline]
    pub fn resource_mut<T: State + Default>(&mut self) -> &mut T {
        self.store_mut::<T>(StoreKind::Resource).values.lone_row_mut()
    }

    /// Replaces the world's list of `T`. Rows at the front that stay the same are not saved again.
    #[inline]
    pub fn set_list<T: State>(&mut self, rows: &[T]) {
        if !rows.is_empty() || !self.list::<T>().is_empty() || self.in_setup {
            self.overwrite_list(rows);
        }
    }

    #[inline(never)]
    fn overwrite_list<T: State>(&mut self, rows: &[T]) {
        let held = self.list::<T>();
        let kept = held.iter().zip(rows).take_while(|(held, new)| held.same(new)).count();
        if kept < held.len().max(rows.len()) || self.in_setup {
            self.store_mut(StoreKind::List).values.edit_from(kept, |list| {
                list.truncate(kept);
                list.extend_from_slice(&rows[kept..]);
            });
        }
    }

    /// Edits the world's list of `T` in place. All of it is saved and hashed again.
    pub fn edit_list<T: State>(&mut self, edit: impl FnOnce(&mut Vec<T>)) {
        self.store_mut(StoreKind::List).values.edit_from(0, edit);
    }

    /// Whether this node's policies hold `entity` still on this tick. Never so on a verified tick.
    #[inline]
    pub fn is_frozen(&self, entity: Entity) -> bool {
        self.is_frozen_near(entity, &mut 0)
    }

    #[inline]
    pub(crate) fn is_frozen_near(&self, entity: Entity, cursor: &mut usize) -> bool {
        let is_frozen = self.filtered
            && self
                .holed_entities()
                .row_near(entity, cursor)
                .is_some_and(|row| self.roles[row] == Role::Frozen);
        if is_frozen {
            self.met_frozen.store(true, Ordering::Relaxed);
        }
        is_frozen
    }

    /// Sets `frozen` to one flag for each row of `T`, or to none at all if no row is frozen.
    pub fn frozen_rows<T: State>(&self, frozen: &mut Vec<bool>) {
        frozen.clear();
        if !self.filtered {
            return;
        }
        let (all, mut wanted) = (self.holed_entities(), self.column::<T>().entities());
        // Entities that were spawned together are a run in both columns.
        while let Some(start) = wanted.first().and_then(|&entity| all.row_of(entity)) {
            let known = &all.entities()[start..];
            let run = if known.starts_with(wanted) {
                wanted.len()
            } else {
                wanted.iter().zip(known).take_while(|(left, right)| left == right).count()
            };
            frozen.extend(self.roles[start..start + run].iter().map(|&role| role == Role::Frozen));
            wanted = &wanted[run..];
        }
        // As bytes, because that search is vectorised.
        if bytemuck::cast_slice::<bool, u8>(frozen).contains(&1) {
            self.met_frozen.store(true, Ordering::Relaxed);
        } else {
            frozen.clear();
        }
    }

    /// The world's random stream. Prefer an entity's own, which culling cannot shift.
    pub fn dice(&mut self) -> Dice<'_> {
        let (secret, header) = (self.secret_stream(0), &mut self.world.header);
        match secret {
            Some((key, stream)) => Dice::secret(key, stream, &mut header.draws),
            None => Dice::new(header.seed, 0, &mut header.draws),
        }
    }

    /// The entity's own random stream, if it exists.
    pub fn dice_of(&mut self, entity: Entity) -> Option<Dice<'_>> {
        let (seed, secret) =
            (mix(self.world.header.seed, entity.bits()), self.secret_stream(entity.bits()));
        self.contains(entity).then(|| {
            let draws = self.world.builtin_entry(DRAWS, entity, Draws(0));
            match secret {
                Some((key, stream)) => Dice::secret(key, stream, &mut draws.0),
                None => Dice::new(seed, entity.bits(), &mut draws.0),
            }
        })
    }

    /// Seeds the world's stream and every entity's. Call it in `setup` with the config's seed.
    pub fn seed(&mut self, seed: u64) {
        self.world.header.seed = seed;
    }

    /// The world's clock.
    pub fn clock(&mut self) -> &mut Clock {
        &mut self.world.header.clock
    }

    /// The entity's own clock, which runs on top of the world's, if the entity exists.
    pub fn clock_of(&mut self, entity: Entity) -> Option<&mut Clock> {
        self.close_holes_if_read();
        self.contains(entity).then(|| self.world.builtin_entry(CLOCKS, entity, Clock::NORMAL))
    }

    #[inline]
    pub(crate) fn advance_clocks(&mut self) {
        self.world.header.clock = self.world.header.clock.at_next_tick();
        if !self.is_unused(CLOCKS) {
            self.advance_entity_clocks();
        }
    }

    fn advance_entity_clocks(&mut self) {
        let (world_clock, advance) = (self.world.header.clock, Edition::of(self).advance_clock);
        // From the last row, so that removing a clock that is normal again moves none still to
        // come.
        for row in (0..self.builtin(CLOCKS).rows().len()).rev() {
            let entity = self.builtin(CLOCKS).entities()[row];
            if !self.is_frozen(entity) {
                let clocks = self.world.builtin_mut(CLOCKS);
                *clocks.row_mut(row) = advance(clocks.rows()[row], world_clock);
                if clocks.rows()[row] == Clock::NORMAL {
                    clocks.remove(entity);
                }
            }
        }
    }

    /// Marks this tick's move of `entity` as a jump, which views neither interpolate nor ease.
    pub fn teleport(&mut self, entity: Entity) {
        if self.contains(entity) {
            let teleports = self.world.builtin_entry(TELEPORTS, entity, Teleports(0));
            teleports.0 = teleports.0.wrapping_add(1);
        }
    }

    /// Ends the match with this tick. Until a restart, later ticks run none of the game and their
    /// commands expire.
    pub fn finish(&mut self) {
        self.world.header.finished_at.get_or_insert(self.world.header.tick);
    }

    /// Lends working memory that is kept between ticks but never saved, such as a broad phase.
    /// No result may depend on what it holds: it may be from any tick, or new.
    pub fn with_scratch<S: Default + Send + Sync + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut Stage, &mut S) -> R,
    ) -> R {
        // Taken out while it is lent, so a nested call for the same type gets a new one.
        let mut scratch = self.take_scratch::<S>();
        let result = work(self, &mut scratch);
        self.scratch.push(scratch);
        result
    }

    pub(crate) fn take_scratch<S: Default + Send + Sync + 'static>(&mut self) -> Box<S> {
        // What uses scratch memory mostly goes on to read whole columns.
        if self.visiting.is_empty() {
            self.close_holes();
        }
        let held = self.scratch.iter().position(|held| held.is::<S>());
        held.and_then(|index| self.scratch.swap_remove(index).downcast().ok()).unwrap_or_default()
    }

    #[cold]
    fn scratch_mut<S: Default + Send + Sync + 'static>(&mut self) -> &mut S {
        let scratch = self.take_scratch::<S>();
        self.scratch.push(scratch);
        self.scratch
            .last_mut()
            .and_then(|held| held.downcast_mut())
            .expect("it was pushed just now")
    }
}
