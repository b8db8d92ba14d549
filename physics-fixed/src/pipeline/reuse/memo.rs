//! What one step read and wrote, and the memos of the ticks that may run again.

use retick::columns::{self, Excerpt, Reruns, StoreHasher, StoreId};
use retick::math::Fx;
use retick::{Column, Entity, Stage, Tick, World};

use super::footprints::Footprints;
use super::lists::{ListCache, ListHandle};
use crate::joint::JointBreak;
use crate::pipeline::dimension::{Dimension, StepSettings};
use crate::pipeline::level::StepLevel;
use crate::pipeline::stages::Step;
use crate::pipeline::state::{Broken, Dormant, Heard, Load, Overlap, Thrust};
use crate::pipeline::tracker::LEVEL;

/// More than any session predicts, even with a few steps to a tick.
const MOST_MEMOS: usize = 256;
/// So many bodies at rest cost a step as much as one that is awake.
const RESTING_PER_AWAKE: usize = 16;

/// What every body's step depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct GlobalInputs {
    pub settings: StepSettings,
    pub pace: Fx,
    /// Stands for the level, which a rollback may take apart and build again as it was.
    pub level: u64,
}

/// The holds on the live contacts, the dormant ones and the overlaps.
#[derive(Default)]
pub(super) struct ListHandles {
    pub contacts: ListHandle,
    pub dormant: ListHandle,
    pub overlaps: ListHandle,
}

pub(super) struct Memo<const D: usize> {
    /// Its tick, and which step of that tick it is. None if it is free.
    key: Option<(Tick, u32)>,
    pub terms: Option<GlobalInputs>,
    /// The components that the step read, and those that it wrote.
    pub before: Excerpt,
    pub after: Excerpt,
    pub read: ListHandles,
    pub written: ListHandles,
    pub thrusts: Vec<Thrust<D>>,
    pub paces: Vec<(Entity, Fx)>,
    /// One for each body, or none if none was frozen.
    pub frozen: Vec<bool>,
    /// For each body, a box around all that it could have met.
    pub footprints: Footprints<D>,
    /// Whether the boxes take in the paths that the bodies really took, as a sensor that moves
    /// needs.
    pub covers_paths: bool,
    pub events: Column<Heard<D>>,
    /// How many of the first events are of pairs that are gone, which have an order of their own.
    pub partings: usize,
    pub broken: Vec<JointBreak>,
    /// What the full step cost, in bodies, contacts and joints.
    pub work: usize,
}

/// Every store that a step reads, beside the level's. It writes the bodies, the loads and the
/// lists.
pub(super) struct Stores<S: Dimension, const D: usize> {
    pub body: StoreId,
    pub load: StoreId,
    pub joint: StoreId,
    pub part: StoreId,
    pub events: StoreId,
    /// The other components.
    pub sources: Vec<StoreId>,
    pub contacts: ListCache<S::Contact, 2>,
    pub dormant: ListCache<Dormant<S::Contact>, 4>,
    pub overlaps: ListCache<Overlap<D>, 2>,
}

pub(super) struct Memos<S: Dimension, const D: usize> {
    pub all: Vec<Memo<D>>,
    stores: Stores<S, D>,
    /// The one that was opened last, which has most pages in common with the next.
    latest: usize,
    /// The run that asked last, and the key that it asked for.
    asked: (u64, (Tick, u32)),
    scenery: Vec<(StoreId, StoreHasher)>,
    /// A generation of the level, and its digest.
    level: Option<(u64, u64)>,
}

/// One memo, with what is needed to change it.
pub(super) struct OpenMemo<'a, S: Dimension, const D: usize> {
    pub memo: &'a mut Memo<D>,
    pub stores: &'a mut Stores<S, D>,
    previous: Option<&'a Memo<D>>,
}

impl<S: Dimension, const D: usize> Memos<S, D> {
    pub fn new<const A: usize>(world: &World) -> Self {
        let declared = |store: Option<StoreId>| store.expect("the physics is set up");
        let options = StoreId::component::<S::JointOptions>(world);
        let stores = Stores {
            body: declared(StoreId::component::<S::Body>(world)),
            load: declared(StoreId::component::<Load<D, A>>(world)),
            joint: declared(StoreId::component::<S::Joint>(world)),
            part: declared(StoreId::component::<S::Part>(world)),
            events: declared(StoreId::list::<Heard<D>>(world)),
            sources: S::source_stores(world).into_iter().chain([options]).map(declared).collect(),
            contacts: ListCache::new(world),
            dormant: ListCache::new(world),
            overlaps: ListCache::new(world),
        };
        let scenery = S::scenery_stores(world)
            .into_iter()
            .flatten()
            .map(|store| (store, StoreHasher::default()));
        Self {
            all: Vec::new(),
            stores,
            latest: 0,
            asked: (0, (Tick(0), 0)),
            scenery: scenery.collect(),
            level: None,
        }
    }

    pub fn terms(
        &mut self,
        stage: &Stage,
        level: &StepLevel<S, D>,
        settings: &StepSettings,
    ) -> GlobalInputs {
        self.level.take_if(|known| known.0 != level.generation);
        let (_, digest) = *self.level.get_or_insert_with(|| {
            let hashes = self.scenery.iter_mut().map(|(store, hasher)| hasher.hash(stage, *store));
            (level.generation, hashes.fold(level.extras.digest(), retick::mix))
        });
        GlobalInputs { settings: *settings, pace: stage.pace(), level: digest }
    }

    /// The memo of the step that is about to run. Those that will never be wanted again are freed.
    pub fn find(&mut self, tick: Tick, reruns: Reruns) -> Option<usize> {
        // A game may step several times in a tick, so the steps of one run of it are counted.
        let steps_before = if self.asked.0 == reruns.run { self.asked.1.1 + 1 } else { 0 };
        self.asked = (reruns.run, (tick, steps_before));
        for place in 0..self.all.len() {
            if self.all[place].key.is_some_and(|(own, _)| own <= reruns.settled && own < tick) {
                self.forget(place);
            }
        }
        self.all.iter().position(|memo| memo.key == Some(self.asked.1))
    }

    /// A memo for the step that [`find`](Self::find) had none for.
    pub fn take(&mut self, world: &World) -> usize {
        if self.all.len() < MOST_MEMOS && self.all.iter().all(|memo| memo.key.is_some()) {
            self.all.push(Memo::new(world));
        }
        // A free one, or else the one furthest from this tick.
        let distance =
            |memo: &Memo<D>| memo.key.map_or(u32::MAX, |(tick, _)| tick.0.abs_diff(world.tick().0));
        let place =
            (0..self.all.len()).max_by_key(|&place| distance(&self.all[place])).unwrap_or(0);
        self.all[place].key = Some(self.asked.1);
        place
    }

    pub fn open(&mut self, place: usize) -> OpenMemo<'_, S, D> {
        let latest = std::mem::replace(&mut self.latest, place);
        let (memo, previous) = if latest == place {
            (&mut self.all[place], None)
        } else {
            let [memo, previous] =
                self.all.get_disjoint_mut([place, latest]).expect("they are two memos");
            (memo, Some(&*previous))
        };
        OpenMemo { memo, stores: &mut self.stores, previous }
    }

    pub fn forget(&mut self, place: usize) {
        let (memo, stores) = (&mut self.all[place], &mut self.stores);
        (memo.key, memo.terms) = (None, None);
        for holds in [&mut memo.read, &mut memo.written] {
            stores.contacts.release(&mut holds.contacts);
            stores.dormant.release(&mut holds.dormant);
            stores.overlaps.release(&mut holds.overlaps);
        }
    }

    pub fn forget_all(&mut self) {
        (0..self.all.len()).for_each(|place| self.forget(place));
    }
}

impl<const D: usize> Memo<D> {
    fn new(world: &World) -> Self {
        Self {
            key: None,
            terms: None,
            before: Excerpt::new(world),
            after: Excerpt::new(world),
            read: ListHandles::default(),
            written: ListHandles::default(),
            thrusts: Vec::new(),
            paces: Vec::new(),
            frozen: Vec::new(),
            footprints: Footprints::default(),
            covers_paths: false,
            events: Column::default(),
            partings: 0,
            broken: Vec::new(),
            work: 0,
        }
    }
}

impl<S: Dimension, const D: usize> Stores<S, D> {
    fn keep_lists(&mut self, stage: &mut Stage, holds: &mut ListHandles) {
        self.contacts.keep(stage, &mut holds.contacts);
        self.dormant.keep(stage, &mut holds.dormant);
        self.overlaps.keep(stage, &mut holds.overlaps);
    }
}

impl<S: Dimension, const D: usize> OpenMemo<'_, S, D> {
    /// Before a full step.
    pub fn record_inputs(&mut self, stage: &mut Stage, terms: GlobalInputs) {
        let memo = &mut *self.memo;
        memo.terms = Some(terms);
        memo.thrusts.clear();
        memo.thrusts.extend_from_slice(stage.list());
        memo.paces.clear();
        memo.paces.extend(stage.paced_entities());
        stage.frozen_rows::<S::Body>(&mut memo.frozen);
        self.stores.keep_lists(stage, &mut memo.read);
        self.keep_components_read(stage);
    }

    /// After it, while its broken joints are still there.
    pub fn record_outputs<const A: usize>(
        &mut self,
        stage: &mut Stage,
        level: &StepLevel<S, D>,
        step: &Step<S, D, A>,
    ) {
        let memo = &mut *self.memo;
        memo.covers_paths = !step.body_table.sensors.is_empty();
        memo.footprints.edit(|boxes| step.cover(stage, level, memo.covers_paths, boxes));
        columns::copy(&mut memo.events, columns::sealed_list(stage, self.stores.events));
        memo.partings = step.events.partition_point(|&(row, _)| row == LEVEL);
        memo.broken.clear();
        memo.broken.extend(stage.list::<Broken<D>>().iter().map(|broken| broken.0));
        let (awake, joints) = (step.movers.awake_count(), stage.column::<S::Joint>().iter().len());
        let resting = memo.footprints.boxes().len() - awake;
        memo.work = awake + resting / RESTING_PER_AWAKE + stage.list::<S::Contact>().len() + joints;
        self.keep_written(stage);
    }

    pub fn keep_components_read(&mut self, stage: &mut Stage) {
        let Stores { body, load, joint, part, sources, .. } = &mut *self.stores;
        for &store in [&*body, load] {
            self.memo.before.save(stage, store, self.previous.map(|memo| &memo.after));
        }
        for &store in sources.iter().chain([&*joint, part]) {
            self.memo.before.save(stage, store, self.previous.map(|memo| &memo.before));
        }
    }

    pub fn keep_written(&mut self, stage: &mut Stage) {
        let Memo { before, after, written, .. } = &mut *self.memo;
        for store in [self.stores.body, self.stores.load] {
            after.save(stage, store, Some(before));
        }
        self.stores.keep_lists(stage, written);
    }
}
