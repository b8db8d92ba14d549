//! Visiting entities one at a time, with the whole world still in reach.

use core::ops::{Deref, DerefMut};

use super::edition::Edition;
use super::spawn::Spawner;
use super::{Game, Misuse, Sim, Stage};
use crate::State;
use crate::math::Fx;
use crate::math::random::Dice;
use crate::state::Conflict;
use crate::state::ids::{Entity, Player, PredictionKey};
use crate::world::store::{typed, typed_mut};

/// The [`Sim`] while one entity is visited. That entity is the spawner of what is spawned and the
/// source of what is emitted.
pub struct Cx<'a, G: Game> {
    sim: &'a mut Sim<G>,
    entity: Entity,
}

impl<G: Game> Deref for Cx<'_, G> {
    type Target = Sim<G>;

    #[inline]
    fn deref(&self) -> &Sim<G> {
        self.sim
    }
}

impl<G: Game> DerefMut for Cx<'_, G> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Sim<G> {
        self.sim
    }
}

impl<G: Game> Cx<'_, G> {
    /// The entity being visited.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Its owner.
    #[inline]
    pub fn owner(&self) -> Option<Player> {
        self.owner_of(self.entity)
    }

    /// Its owner's input, or the default if it has no owner.
    #[inline]
    pub fn input(&self) -> G::Input {
        self.owner().map(|owner| self.input_of(owner)).unwrap_or_default()
    }

    /// How much of a tick passes for it: 1 normally, 0 in hit-stop.
    #[inline]
    pub fn pace(&self) -> Fx {
        self.pace_of(self.entity)
    }

    /// Its own random stream; the world's once it is despawned.
    pub fn dice(&mut self) -> Dice<'_> {
        let (entity, stage) = (self.entity, &mut self.sim.stage);
        if stage.contains(entity) {
            stage.dice_of(entity).expect("it exists")
        } else {
            stage.dice()
        }
    }

    /// Despawns it.
    pub fn despawn_self(&mut self) {
        self.sim.despawn(self.entity);
    }

    /// Marks its move on this tick as a [jump](super::Stage::teleport).
    pub fn teleport_self(&mut self) {
        self.sim.teleport(self.entity);
    }

    /// Like [`Sim::with_key`], with the entity still being visited.
    pub fn with_key<R>(
        &mut self,
        key: Option<PredictionKey>,
        work: impl FnOnce(&mut Cx<G>) -> R,
    ) -> R {
        let entity = self.entity;
        self.sim.with_key(key, |sim| work(&mut Cx { sim, entity }))
    }
}

/// Lends out copies of one component's rows, and writes back what was changed.
struct Lender {
    store: usize,
    cursor: usize,
}

impl Lender {
    #[inline]
    fn lend<T: State, G: Game>(&mut self, sim: &Sim<G>, entity: Entity) -> Option<T> {
        let column = typed::<T>(sim.holed_store(self.store));
        column.row_near(entity, &mut self.cursor).map(|row| *column.values.at(row))
    }

    #[inline]
    fn take_back<T: State, G: Game>(
        &mut self,
        sim: &mut Sim<G>,
        entity: Entity,
        changed: &T,
        lent: &T,
    ) {
        // An unchanged row is not written, so its page needs no saving.
        if changed.same(lent) {
            return;
        }
        let column = typed_mut::<T>(sim.stage.by_entity_mut(self.store));
        debug_assert!(self.cursor > 0, "only what was lent is taken back");
        // `lend` left the cursor just past the row. The closure may have moved the row, or removed
        // it.
        if let Some(row) = column.row_near(entity, &mut (self.cursor - 1)) {
            match column.row_mut(row) {
                held if held.same(lent) => *held = *changed,
                _ => merge_row(&mut sim.stage, self.store, row, [changed, lent]),
            }
        }
    }
}

/// Writes back to a row that was also written through the context, and keeps both sets of changes.
/// `row` counts the store's holes, so they must stay open.
#[cold]
fn merge_row<T: State>(stage: &mut Stage, store: usize, row: usize, [changed, lent]: [&T; 2]) {
    let merges = Edition::of(stage).merges_writes;
    let held = typed_mut::<T>(stage.world.holed_store_mut(store)).row_mut(row);
    if !merges {
        held.adopt(changed, lent, true);
    } else if let Err(Conflict { field }) = held.merge(changed, lent) {
        stage.misuse.get_or_insert(Misuse::WrittenTwice { name: T::LAYOUT.name(), field });
    }
}

macro_rules! query {
    ($(#[$doc:meta])* $name:ident: $($component:ident $lender:ident $value:ident),+) => {
        $(#[$doc])*
        pub fn $name<$($component: State),+>(&mut self, mut visit: impl FnMut(&mut Cx<G>, $(&mut $component),+)) {
            $(let Some(store) = self.component::<$component>() else { return };
              let mut $lender = Lender { store, cursor: 0 };)+
            self.visit_store([$($lender.store),+][0], |sim, entity| {
                $(let Some($value) = $lender.lend::<$component, G>(sim, entity) else { return };
                  let mut $value = ($value, $value);)+
                sim.as_entity(entity, |cx| visit(cx, $(&mut $value.0),+));
                $($lender.take_back(sim, entity, &$value.0, &$value.1);)+
            });
        }
    };
}

impl<G: Game> Sim<G> {
    query! {
        /// Visits each entity that has an `A` and is not frozen, in the order of that column.
        ///
        /// The closure works on a copy, whose changed fields are written back when it returns. So
        /// `cx` can read and write anything, other rows of `A` included, and spawn and despawn. An
        /// entity despawned before its turn is skipped.
        ///
        /// If a field changes both in the copy and through `cx`, both count: the changes of a
        /// number, a vector or a rotation add up, and a list keeps all that was pushed. Two
        /// different values for an enum or an id are a [`Misuse::WrittenTwice`].
        each: A first a
    }

    query! {
        /// Like [`each`](Self::each), for entities that have both components. Put the rarer one
        /// first.
        each2: A first a, B second b
    }

    query! {
        /// Like [`each`](Self::each), for entities that have all three components.
        each3: A first a, B second b, C third c
    }

    #[inline]
    fn visit_store(&mut self, store: usize, mut visit: impl FnMut(&mut Self, Entity)) {
        let stage = &mut self.stage;
        let start = stage.visiting.len();
        if stage.world.has_holes() {
            stage.world.close_holes_in(store, |_| {});
        }
        // A copy, because the closure may add and remove rows. A nested query stacks its own on
        // top.
        stage.visiting.extend_from_slice(stage.world.store(store).index().entities());
        let mut cursor = 0;
        for turn in start..stage.visiting.len() {
            let entity = self.stage.visiting[turn];
            if !self.is_frozen_near(entity, &mut cursor) {
                visit(self, entity);
            }
        }
        self.stage.visiting.truncate(start);
        // Only the outermost query closes holes, so that one in a loop does not pay for that each
        // time.
        if start == 0 {
            self.stage.close_holes();
        }
    }

    /// Runs `work` as if a query were visiting `entity`. While a command is applied, its key stays
    /// the spawner.
    #[inline]
    pub fn as_entity<R>(&mut self, entity: Entity, work: impl FnOnce(&mut Cx<G>) -> R) -> R {
        let (source, spawner) = (self.stage.source.replace(entity), self.stage.spawner);
        let keyed = matches!(spawner, Spawner::Key(..));
        if !keyed {
            self.stage.spawner = Spawner::Entity(entity);
        }
        let result = work(&mut Cx { sim: self, entity });
        self.stage.source = source;
        if !keyed {
            self.stage.spawner = spawner;
        }
        result
    }
}
