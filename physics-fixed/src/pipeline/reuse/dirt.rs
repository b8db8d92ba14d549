//! The entities that a step must run again: bodies, their parts and joints, and those that are
//! gone.

use std::ops::ControlFlow;

use retick::{Entity, State, World, columns};

use crate::pipeline::dimension::Dimension;

/// Most look-ups are of clean entities, which a table this sparse dismisses at once.
const SLOTS_PER_ENTITY: usize = 8;
const FEWEST_SLOTS: usize = 512;
/// How far ahead a comparison of two lists looks for where they agree again.
const LOOK_AHEAD: usize = 8;

/// A set that keeps its order. Nothing of the level is ever in it, or all that stands on it would
/// be.
#[derive(Default)]
pub(super) struct Dirt {
    pub entities: Vec<Entity>,
    /// A place in `entities` plus one, or 0.
    slots: Vec<u32>,
    /// Something differs that only a full step can deal with, or more than `most` entities do.
    pub is_everywhere: bool,
    most: usize,
}

impl Dirt {
    pub fn clear(&mut self, most: usize) {
        self.entities.clear();
        self.slots.clear();
        self.slots.resize(FEWEST_SLOTS, 0);
        (self.is_everywhere, self.most) = (false, most);
    }

    /// Its place in `entities`, or else the slot that it would take.
    #[inline]
    pub fn find(&self, entity: Entity) -> Result<usize, usize> {
        // At most an eighth of the slots are taken, so the probe ends.
        let mut slot = entity.bits() as usize;
        loop {
            slot &= self.slots.len() - 1;
            match (self.slots[slot] as usize).checked_sub(1) {
                None => return Err(slot),
                Some(place) if self.entities[place] == entity => return Ok(place),
                Some(_) => slot += 1,
            }
        }
    }

    #[inline]
    pub fn holds_any<const N: usize>(&self, ends: [Entity; N]) -> bool {
        ends.into_iter().any(|end| self.find(end).is_ok())
    }

    /// Whether it is worth looking for more.
    #[inline]
    pub fn goes_on(&self) -> ControlFlow<()> {
        if self.is_everywhere { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Marks an entity that should not be of the level.
    #[inline]
    pub fn mark<S: Dimension>(&mut self, world: &World, entity: Entity) {
        self.mark_ends::<S>(world, &[entity]);
    }

    /// Marks what a contact or a joint holds, and says whether it did: not if that is of the level.
    #[inline]
    pub fn mark_end<S: Dimension>(&mut self, world: &World, entity: Entity) -> bool {
        let Err(slot) = self.find(entity) else { return true };
        if S::scenery(world, entity).is_some() {
            let moves = |entity| world.has::<S::Body>(entity);
            self.is_everywhere |=
                moves(entity) || world.get::<S::Part>(entity).map(S::body_of).is_some_and(moves);
            return false;
        }
        self.entities.push(entity);
        self.slots[slot] = self.entities.len() as u32;
        self.is_everywhere |= self.entities.len() > self.most;
        if self.entities.len() * SLOTS_PER_ENTITY > self.slots.len() {
            self.grow();
        }
        true
    }

    /// Marks the ends of an item. If none can be marked, no dirty entity would bring the item
    /// along.
    #[inline]
    pub fn mark_ends<S: Dimension>(&mut self, world: &World, ends: &[Entity]) {
        let any = ends.iter().fold(false, |any, &end| any | self.mark_end::<S>(world, end));
        self.is_everywhere |= !any;
    }

    #[cold]
    fn grow(&mut self) {
        let slots = 4 * self.slots.len();
        self.slots.clear();
        self.slots.resize(slots, 0);
        for place in 0..self.entities.len() {
            if let Err(slot) = self.find(self.entities[place]) {
                self.slots[slot] = place as u32 + 1;
            }
        }
    }

    /// Marks the ends of items until the others are the same, in the same order, in both lists.
    /// Says whether the lists differ.
    pub fn mark_unlike<S: Dimension, T: State, const N: usize>(
        &mut self,
        world: &World,
        [mut old, mut new]: [&[T]; 2],
        ends: impl Fn(&T) -> [Entity; N],
    ) -> bool {
        let mut differ = false;
        while !self.is_everywhere {
            let alike = columns::first_unlike(old, new).unwrap_or(old.len().min(new.len()));
            (old, new) = (&old[alike..], &new[alike..]);
            // Drop an item from one list. Any choice is right, as its ends are marked; a good one
            // marks fewer.
            let list = match (old.first().map(&ends), new.first().map(&ends)) {
                (None, None) => return differ,
                (Some(_), None) => &mut old,
                (Some(was), _) if self.holds_any(was) => &mut old,
                (Some(_), Some(is))
                    if !self.holds_any(is)
                        && old.iter().take(LOOK_AHEAD).any(|item| ends(item) == is) =>
                {
                    &mut old
                }
                _ => &mut new,
            };
            self.mark_ends::<S>(world, &ends(&list[0]));
            (*list, differ) = (&list[1..], true);
        }
        true
    }
}
