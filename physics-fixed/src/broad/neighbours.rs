//! The pairs of a scene that has nearly come to rest, kept from step to step.
//!
//! Each box is given some room, and the pairs of those roomy boxes are listed in order. While a box
//! stays in its room, all its pairs are on that list.

use super::aabb::Aabb;
use super::pair::Pair;
use super::tree::Tree;
use crate::merge::merge;

/// 6 cm.
const ROOM: i32 = 16;
/// Each box that has left its room is tested against all others, so more are not worth mending.
const MOST_STRAYS: usize = 16;

#[derive(Default)]
pub(super) struct Neighbours<const D: usize> {
    /// The roomy boxes. Without a list, they are the last step's boxes, to tell how much moves.
    rooms: Vec<Aabb<D>>,
    /// The generation of the level for which `pairs` is the list.
    listed_for: Option<u64>,
    pairs: Vec<Pair>,
    strays: Vec<u32>,
    is_stray: Vec<bool>,
    found: Vec<Pair>,
}

impl<const D: usize> Neighbours<D> {
    /// Brings the list up to date, unless too much has moved. `find` gives the sorted pairs of any boxes.
    #[inline]
    pub fn follow(
        &mut self,
        boxes: &[Aabb<D>],
        level: &Tree<D>,
        find: impl FnOnce(&[Aabb<D>], &mut Vec<Pair>),
    ) -> bool {
        // A list is made only if it is likely to last for several steps.
        let leeway = if self.listed_for.is_some() { 0 } else { ROOM / 8 };
        let has_left =
            |&at: &u32| !self.rooms[at as usize].grown(leeway).contains(&boxes[at as usize]);
        self.strays.clear();
        if self.rooms.len() == boxes.len() {
            self.strays.extend((0..boxes.len() as u32).filter(has_left).take(MOST_STRAYS + 1));
        }
        if self.rooms.len() != boxes.len() || self.strays.len() > MOST_STRAYS {
            self.listed_for = None;
            boxes.clone_into(&mut self.rooms);
            return false;
        }
        if self.listed_for.replace(level.generation()) != Some(level.generation()) {
            self.rooms.iter_mut().zip(boxes).for_each(|(room, aabb)| *room = aabb.grown(ROOM));
            find(&self.rooms, &mut self.pairs);
        } else if !self.strays.is_empty() {
            self.mend(boxes, level);
        }
        true
    }

    /// Gives the strays new rooms, and lists their pairs again.
    fn mend(&mut self, boxes: &[Aabb<D>], level: &Tree<D>) {
        let Self { rooms, pairs, strays, is_stray, found, .. } = self;
        is_stray.clear();
        is_stray.resize(boxes.len(), false);
        for at in strays.iter().map(|&stray| stray as usize) {
            (rooms[at], is_stray[at]) = (boxes[at].grown(ROOM), true);
        }
        pairs.retain(|pair| {
            !(is_stray[pair.a as usize] | (is_stray.get(pair.b as usize) == Some(&true)))
        });
        found.clear();
        for &a in strays.iter() {
            let room = rooms[a as usize];
            for (_, b) in rooms.iter().zip(0..).filter(|&(other, b)| room.overlaps(other) && a != b)
            {
                found.push(Pair { a: a.min(b), b: a.max(b) });
            }
            level.overlapping(&room, |leaf| found.push(Pair { a, b: leaf | Pair::LEVEL }));
        }
        found.sort_unstable();
        found.dedup();
        merge(pairs, found, |pair| *pair);
    }

    /// Fills `pairs` with those on the list whose boxes do overlap.
    pub fn overlapping(&self, boxes: &[Aabb<D>], level: &Tree<D>, pairs: &mut Vec<Pair>) {
        pairs.resize(self.pairs.len(), Pair::default());
        let (kept, mut len) = (&mut pairs[..], 0);
        for &pair in &self.pairs {
            let other =
                pair.level_leaf().map_or_else(|| &boxes[pair.b as usize], |leaf| level.leaf(leaf));
            // Written whether it stays or not, since a branch here could not be predicted.
            kept[len] = pair;
            len += usize::from(boxes[pair.a as usize].overlaps(other));
        }
        pairs.truncate(len);
    }
}
