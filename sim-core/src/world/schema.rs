//! What a game declared in `setup`: its stores and its prefabs. Every world of a match shares one.

use core::any::TypeId;
use core::hash::{Hash, Hasher};
use std::sync::Arc;

use super::builtin;
use super::store::Store;
use super::visibility::{Privacy, VisibilityRules};
use crate::State;
use crate::math::mix::mix;
use crate::state::ids::{Entity, Prefab};
use crate::state::{FieldOutline, Layout, Word};

/// So that blending one component needs only the stack.
pub(crate) const MAX_BLEND_LANES: usize = 64;

/// How a node predicts an entity. Policies are local: they are never hashed, and a verified tick
/// runs every entity whatever its policy.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// Predicted, and rolled back when a guess was wrong.
    #[default]
    Full,
    /// Frozen on predicted ticks, and shown between the last verified ones.
    Relay,
    /// Predicted but never rewound: it is steered toward the truth instead.
    SoftCorrection,
    /// `Full` where its owner is local, `Relay` elsewhere.
    PredictedIfOwned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StoreKind {
    Component,
    Resource,
    List,
    /// A component as it was on an earlier tick.
    Past,
}

#[derive(Clone)]
pub(crate) struct StoreInfo {
    pub id: TypeId,
    pub kind: StoreKind,
    pub layout: Layout,
    pub row_bytes: usize,
    pub words: Vec<Word>,
    pub blend_lanes: usize,
    pub has_position: bool,
    pub has_rotation: bool,
}

impl StoreInfo {
    pub fn of<T: State>(kind: StoreKind) -> Self {
        const { assert!(T::BLEND_LANES <= MAX_BLEND_LANES, "a component blends at most 64 numbers") };
        let mut words = Vec::new();
        T::LAYOUT.words(0, &mut words);
        Self {
            id: TypeId::of::<T>(),
            kind,
            layout: T::LAYOUT,
            row_bytes: T::SIZE,
            words,
            blend_lanes: T::BLEND_LANES,
            has_position: T::HAS_POSITION,
            has_rotation: T::HAS_ROTATION,
        }
    }

    pub fn has_entities(&self) -> bool {
        matches!(self.kind, StoreKind::Component | StoreKind::Past)
    }
}

/// Gives a new entity one of its prefab's components.
pub(crate) type Template = Arc<dyn Fn(&mut dyn Store, Entity) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct PrefabInfo {
    pub prefab: Prefab,
    pub policy: Policy,
    pub always_predicted: bool,
    pub privacy: Privacy,
    pub always_seen: bool,
    /// Each with the store that it fills.
    pub templates: Vec<(usize, Template)>,
}

/// A component whose past is kept in the `slots` stores from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Tracked {
    pub live: usize,
    pub first: usize,
    pub slots: usize,
}

#[derive(Clone)]
pub(crate) struct Schema {
    /// The name in the game's id.
    pub game: &'static str,
    pub seats: u16,
    /// The game's input and command.
    pub messages: [Layout; 2],
    pub stores: Vec<StoreInfo>,
    pub prefabs: Vec<PrefabInfo>,
    pub tracked: Vec<Tracked>,
    /// The stores that outlast a restart.
    pub kept: Vec<usize>,
    /// The stores that are read a row at a time, so that a live world needs no flat copy of them.
    pub paged: Vec<usize>,
    pub visibility: VisibilityRules,
    pub header: StoreInfo,
    /// The stores as hashes and deltas number them: those that engine rules 1 had, then the
    /// additions.
    pub stored_order: Vec<usize>,
    /// How many of them are not additions.
    pub original_stores: usize,
    /// The latest store whose type lands in each slot.
    shortcuts: [u16; 256],
    /// For each store: its type, its kind, and the store before it in its slot.
    chains: Vec<(TypeId, StoreKind, u16)>,
}

impl Schema {
    pub fn new(header: StoreInfo, seats: u16) -> Self {
        Self {
            game: "",
            seats,
            messages: [<()>::LAYOUT; 2],
            stores: Vec::new(),
            prefabs: Vec::new(),
            tracked: Vec::new(),
            kept: Vec::new(),
            paged: Vec::new(),
            visibility: VisibilityRules::default(),
            header,
            stored_order: Vec::new(),
            original_stores: 0,
            shortcuts: [u16::MAX; 256],
            chains: Vec::new(),
        }
    }

    #[inline]
    pub fn find<T: State>(&self, kind: StoreKind) -> Option<usize> {
        let id = TypeId::of::<T>();
        let mut number = usize::from(self.shortcuts[shortcut(id, kind)]);
        // A chain ends in a number that is out of range.
        loop {
            let (its_id, its_kind, earlier) = *self.chains.get(number)?;
            if its_id == id && its_kind == kind {
                return Some(number);
            }
            number = earlier.into();
        }
    }

    pub fn add(&mut self, info: StoreInfo) -> usize {
        let latest = &mut self.shortcuts[shortcut(info.id, info.kind)];
        self.chains.push((
            info.id,
            info.kind,
            core::mem::replace(latest, self.stores.len() as u16),
        ));
        // Before the additions, so that the store has the number that it had under rules 1.
        self.stored_order.insert(self.original_stores, self.stores.len());
        self.original_stores += 1;
        self.stores.push(info);
        self.stores.len() - 1
    }

    /// Makes additions of the stores from `first` on.
    pub fn mark_additions(&mut self, first: usize) {
        self.original_stores =
            self.stored_order[..self.original_stores].partition_point(|&number| number < first);
        self.stored_order[self.original_stores..].sort_unstable();
    }

    pub fn prefab(&self, prefab: Prefab) -> Option<&PrefabInfo> {
        self.prefabs.iter().find(|info| info.prefab == prefab)
    }

    /// The component stores, each with its number.
    pub fn components(&self) -> impl Iterator<Item = (usize, &StoreInfo)> + Clone {
        self.stores.iter().enumerate().filter(|(_, info)| info.kind == StoreKind::Component)
    }

    pub fn has_stores_of(&self, other: &Schema) -> bool {
        let key = |info: &StoreInfo| (info.id, info.kind);
        self.stores.iter().map(key).eq(other.stores.iter().map(key))
    }

    /// The config and the game's stores. The others are the same in every game.
    pub fn outline(&self) -> FieldOutline {
        let is_the_games = |&&number: &&usize| {
            number == builtin::config::<()>().0 || number >= builtin::FIRST_GAME_STORE
        };
        let stores =
            self.stored_order.iter().filter(is_the_games).map(|&number| &self.stores[number]);
        let outline = |info: &StoreInfo| match info.kind {
            StoreKind::Component => FieldOutline::of(info.layout).called("component"),
            StoreKind::Resource => FieldOutline::of(info.layout).called("resource"),
            StoreKind::List => FieldOutline::of(info.layout).called("list"),
            StoreKind::Past => FieldOutline::group("past", []),
        };
        FieldOutline::group("", stores.map(|info| (info.layout.name(), outline(info))))
    }

    /// All that format 1 files say of their layout: the kinds, order and field widths of the
    /// stores.
    pub fn fingerprint(&self) -> u64 {
        let original =
            self.stored_order[..self.original_stores].iter().map(|&number| &self.stores[number]);
        let stores = original.chain([&self.header]);
        stores.fold(0, |hash, info| mix(mix(hash, info.kind as u64), info.layout.fingerprint()))
    }
}

/// Folds to a constant for each type.
#[inline]
fn shortcut(id: TypeId, kind: StoreKind) -> usize {
    struct LowByte(u8);
    impl Hasher for LowByte {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 ^= bytes.first().copied().unwrap_or(0);
        }
        #[inline]
        fn finish(&self) -> u64 {
            self.0.into()
        }
    }
    let mut hasher = LowByte(kind as u8);
    id.hash(&mut hasher);
    usize::from(hasher.0)
}
