//! One of the engine's objects for each entity of the view, kept through rollbacks.

use std::collections::HashMap;

use retick::{Entity, Player, Prefab, Tick};
use retick_netcode::Pose;

/// A rollback that took an entity away may be followed by one that spawns it a little later. The
/// session waits as long before it cancels an event.
const GRACE_TICKS: u32 = 4;

/// An entity as it should be drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drawn {
    /// Its id.
    pub entity: Entity,
    /// What it was spawned as.
    pub prefab: Prefab,
    /// Whose it is.
    pub owner: Option<Player>,
    /// Where it is, if it has a position.
    pub pose: Option<Pose>,
}

/// The engine's side of a [`Mirror`].
pub trait Scene {
    /// What stands for an entity.
    type Object;

    /// Makes the object of an entity that is new, in its pose.
    fn create(&mut self, drawn: &Drawn) -> Self::Object;
    /// Moves it. An object at rest is left alone.
    fn place(&mut self, object: &mut Self::Object, pose: Pose);
    /// Its entity has changed hands.
    fn set_owner(&mut self, object: &mut Self::Object, owner: Option<Player>);
    /// Its entity has left the view, or is back.
    fn set_present(&mut self, object: &mut Self::Object, is_present: bool);
    /// No rollback can bring its entity back.
    fn destroy(&mut self, object: Self::Object);
}

/// Keeps the objects of a [`Scene`] in step with a view.
///
/// An entity that leaves the view is first only absent, as a rollback may bring it back. Its object
/// is destroyed once the ticks that could are verified.
pub struct Mirror<O> {
    /// Mostly in the view's order, so that a frame finds each without hashing.
    slots: Vec<Slot<O>>,
    places: HashMap<Entity, usize>,
    frame: u64,
}

struct Slot<O> {
    object: O,
    drawn: Drawn,
    drawn_on_frame: u64,
    /// The predicted tick when it was first missed.
    absent_since: Option<Tick>,
}

impl<O> Default for Mirror<O> {
    fn default() -> Self {
        Self { slots: Vec::new(), places: HashMap::new(), frame: 0 }
    }
}

impl<O> Mirror<O> {
    /// The object of an entity that is present or absent.
    pub fn get(&self, entity: Entity) -> Option<&O> {
        self.places.get(&entity).map(|&place| &self.slots[place].object)
    }

    /// Brings `scene` up to `view`, which was drawn when the session stood at those ticks.
    pub fn follow(
        &mut self,
        scene: &mut impl Scene<Object = O>,
        view: &[Drawn],
        verified: Tick,
        predicted: Tick,
    ) {
        self.frame += 1;
        let mut next = 0;
        for drawn in view {
            let is_next =
                self.slots.get(next).is_some_and(|slot| slot.drawn.entity == drawn.entity);
            let place = if is_next { next } else { self.find_or_create(scene, drawn) };
            self.slots[place].show(scene, drawn, self.frame);
            next = place + 1;
        }
        let mut is_any_due = false;
        for slot in self.slots.iter_mut().filter(|slot| slot.drawn_on_frame != self.frame) {
            if slot.absent_since.is_none() {
                scene.set_present(&mut slot.object, false);
            }
            // A seek can take the session back to before it was missed.
            slot.absent_since =
                Some(slot.absent_since.map_or(predicted, |since| since.min(predicted)));
            is_any_due |= slot.is_due(verified);
        }
        if is_any_due {
            self.destroy_where(scene, |slot| slot.is_due(verified));
        }
    }

    /// Destroys every object.
    pub fn clear(&mut self, scene: &mut impl Scene<Object = O>) {
        self.destroy_where(scene, |_| true);
    }

    fn find_or_create(&mut self, scene: &mut impl Scene<Object = O>, drawn: &Drawn) -> usize {
        *self.places.entry(drawn.entity).or_insert_with(|| {
            self.slots.push(Slot {
                object: scene.create(drawn),
                drawn: *drawn,
                drawn_on_frame: 0,
                absent_since: None,
            });
            self.slots.len() - 1
        })
    }

    fn destroy_where(
        &mut self,
        scene: &mut impl Scene<Object = O>,
        is_over: impl Fn(&Slot<O>) -> bool,
    ) {
        let Some(first) = self.slots.iter().position(&is_over) else { return };
        for slot in self.slots.extract_if(first.., |slot| is_over(slot)) {
            self.places.remove(&slot.drawn.entity);
            scene.destroy(slot.object);
        }
        for (place, slot) in self.slots.iter().enumerate().skip(first) {
            self.places.insert(slot.drawn.entity, place);
        }
    }
}

impl<O> Slot<O> {
    fn show(&mut self, scene: &mut impl Scene<Object = O>, drawn: &Drawn, frame: u64) {
        if let Some(pose) = drawn.pose.filter(|_| drawn.pose != self.drawn.pose) {
            scene.place(&mut self.object, pose);
        }
        if drawn.owner != self.drawn.owner {
            scene.set_owner(&mut self.object, drawn.owner);
        }
        if self.absent_since.take().is_some() {
            scene.set_present(&mut self.object, true);
        }
        (self.drawn, self.drawn_on_frame) = (*drawn, frame);
    }

    fn is_due(&self, verified: Tick) -> bool {
        self.absent_since.is_some_and(|since| verified > since + GRACE_TICKS)
    }
}
