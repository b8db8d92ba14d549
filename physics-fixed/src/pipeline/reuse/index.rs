//! Finds the items of a list that hold an entity, where each item holds `N`.

use retick::Entity;

const END: u32 = u32::MAX;

/// A hash table of chains. The ends of an item are side by side.
#[derive(Default)]
pub(super) struct EntityIndex<const N: usize> {
    /// Empty until it is built.
    heads: Vec<u32>,
    /// The entity of each end, and the next end in its chain.
    ends: Vec<(Entity, u32)>,
}

impl<const N: usize> EntityIndex<N> {
    pub fn forget(&mut self) {
        self.heads.clear();
    }

    /// Takes `items`, unless it has some already.
    #[inline]
    pub fn build(&mut self, items: impl Iterator<Item = [Entity; N]>) {
        if !self.heads.is_empty() {
            return;
        }
        self.ends.clear();
        self.ends.extend(items.flatten().map(|end| (end, END)));
        // Even with no items this gives one head, which marks the table as built.
        self.heads.resize((2 * self.ends.len()).next_power_of_two(), END);
        let mask = self.heads.len() - 1;
        for ((entity, next), end) in self.ends.iter_mut().zip(0..) {
            *next = std::mem::replace(&mut self.heads[entity.bits() as usize & mask], end);
        }
    }

    /// Visits the place and the ends of each item that holds `entity`.
    #[inline]
    pub fn holding(&self, entity: Entity, mut visit: impl FnMut(u32, [Entity; N])) {
        let mut end = self.heads[entity.bits() as usize & (self.heads.len() - 1)];
        while let Some(&(held, next)) = self.ends.get(end as usize) {
            if held == entity {
                let place = end as usize / N;
                visit(place as u32, std::array::from_fn(|side| self.ends[place * N + side].0));
            }
            end = next;
        }
    }
}
