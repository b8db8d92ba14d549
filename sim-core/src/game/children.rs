//! From a parent to its children, which the world itself holds only the other way round.

use super::Stage;
use crate::State;
use crate::state::ids::Entity;
use crate::world::World;
use crate::world::builtin::PARENTS;
use crate::world::index::Index;

/// The children of each parent. A tick builds it when it is first wanted, and it is not state.
#[derive(Default)]
pub(crate) struct Children {
    is_built: bool,
    parents: Index,
    /// For each parent, its latest link.
    latest: Vec<Option<u32>>,
    /// A child, and the link before it. The child may have another parent by now, or be gone.
    links: Vec<(Entity, Option<u32>)>,
    /// The stores whose rows have been linked to their [holders](Stage::held_by) too.
    linked_stores: Vec<usize>,
}

impl Children {
    #[inline]
    pub fn forget(&mut self) {
        if core::mem::take(&mut self.is_built) {
            self.linked_stores.clear();
            if !self.links.is_empty() {
                self.parents.clear();
                self.latest.clear();
                self.links.clear();
            }
        }
    }

    pub fn note(&mut self, parent: Entity, child: Entity) {
        if self.is_built {
            let row = self.parents.row_of(parent).unwrap_or_else(|| {
                self.parents.push(parent);
                self.latest.push(None);
                self.latest.len() - 1
            });
            self.links.push((child, self.latest[row].replace(self.links.len() as u32)));
        }
    }

    fn build(&mut self, world: &World) {
        if !core::mem::replace(&mut self.is_built, true) {
            world.builtin(PARENTS).iter().for_each(|(child, parent)| self.note(parent.0, child));
        }
    }

    fn chain_from(&self, link: Option<u32>) -> impl Iterator<Item = Entity> {
        let at = |link: Option<u32>| Some(self.links[link? as usize]);
        core::iter::successors(at(link), move |&(_, before)| at(before)).map(|(child, _)| child)
    }

    /// Adds the descendants of `doomed` to it. Some may then be in it twice.
    pub fn add_descendants(&mut self, world: &World, doomed: &mut Vec<Entity>) {
        self.build(world);
        let mut next = 0;
        while let Some(&parent) = doomed.get(next) {
            next += 1;
            // Taking the links walks each parent's children once, even if it is doomed twice.
            let link = self.parents.row_of(parent).and_then(|row| self.latest[row].take());
            doomed.extend(self.chain_from(link).filter(|&it| world.parent_of(it) == Some(parent)));
        }
    }
}

impl Stage {
    /// The entities whose `T` names `holder`, some perhaps twice, with one pass over the column in
    /// a tick however often it is asked. A `T` that is added later in the tick is found if its
    /// entity was offered to the holder as a child.
    #[doc(hidden)]
    pub fn held_by<T: State>(
        &mut self,
        holder: Entity,
        holder_of: impl Fn(&T) -> Option<Entity>,
    ) -> Vec<Entity> {
        let Some(store) = self.component::<T>() else { return Vec::new() };
        let Self { world, children, .. } = self;
        children.build(world);
        if !children.linked_stores.contains(&store) {
            children.linked_stores.push(store);
            let held = world.iter::<T>().filter_map(|(entity, it)| Some((holder_of(it)?, entity)));
            held.for_each(|(holder, entity)| children.note(holder, entity));
        }
        let latest = children.parents.row_of(holder).and_then(|row| children.latest[row]);
        let is_held = |&entity: &Entity| world.get(entity).and_then(&holder_of) == Some(holder);
        children.chain_from(latest).filter(is_held).collect()
    }
}
