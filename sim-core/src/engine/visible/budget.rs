//! Choosing which changes go first when they do not all fit.

use crate::game::sight::SightIndex;
use crate::math::{Fx, Vec3};

/// The nearest thing goes as soon as one that has waited this many times as long, at twice the
/// median distance.
const NEARNESS: u32 = 8;
/// Over half an hour at 60 Hz, whatever the haste. A rank then fits in 32 bits.
const MOST_WAITED_TICKS: u32 = (1 << 20) - 2;

/// What a viewer lacks of one entity.
#[derive(Clone, Copy)]
pub(super) struct WantedChange {
    pub row: u32,
    pub bytes: u32,
    pub waited_ticks: u32,
    /// A viewer's own entities never wait.
    pub is_urgent: bool,
    pub is_granted: bool,
}

#[derive(Default)]
pub(super) struct PatchBudget {
    /// By row.
    pub wants: Vec<WantedChange>,
    /// A rank in the high half, and a place in `wants` in the low.
    order: Vec<u64>,
    /// By place in `wants`.
    distances: Vec<u64>,
    queue: Vec<usize>,
}

impl PatchBudget {
    /// Grants the urgent wants, and of the rest as many as fit in `bytes`, but at least one unless
    /// that is 0. Waiting raises a want's rank, so nothing starves.
    pub fn grant(&mut self, sight_index: &SightIndex, eyes: &[Vec3], bytes: usize) {
        if self.wants.iter().map(|want| want.bytes as usize).sum::<usize>() <= bytes {
            return self.wants.iter_mut().for_each(|want| want.is_granted = true);
        }
        let mut spent = 0;
        for place in 0..self.wants.len() {
            if self.wants[place].is_urgent {
                spent += self.grant_with_kin(place, sight_index);
            }
        }
        self.rank(sight_index, eyes);
        for rank in 0..self.order.len() {
            let place = self.order[rank] as u32 as usize;
            if (rank > 0 || bytes == 0) && spent + self.wants[place].bytes as usize > bytes {
                break;
            }
            spent += self.grant_with_kin(place, sight_index);
        }
    }

    fn rank(&mut self, sight_index: &SightIndex, eyes: &[Vec3]) {
        self.distances.clear();
        self.order.clear();
        for want in &self.wants {
            let place = sight_index.place(want.row).or_else(|| {
                sight_index.brought_by(want.row).find_map(|kin| sight_index.place(kin))
            });
            let distance = place.map_or(0, |at| distance_to_nearest(eyes, at));
            self.distances.push(distance);
            if !want.is_granted {
                self.order.push(distance);
            }
        }
        let middle = self.order.len() / 2;
        let median =
            if self.order.is_empty() { 0 } else { *self.order.select_nth_unstable(middle).1 };
        // Never 0. Distances are measured in such steps that it is at most 2¹⁶ of them.
        let far = median.saturating_mul(2) | 1;
        let shift = far.ilog2().saturating_sub(15);
        self.order.clear();
        for (place, want) in self.wants.iter().enumerate().filter(|(_, want)| !want.is_granted) {
            let steps = (self.distances[place].min(far) >> shift) as u32;
            // In 256ths: from 1 at an eye, to `NEARNESS` at `far` and beyond.
            let remoteness = 256 + 256 * (NEARNESS - 1) * steps / (far >> shift) as u32;
            let waited = u64::from(want.waited_ticks.min(MOST_WAITED_TICKS) + 1);
            // Inverted, so that the most deserving sorts first.
            self.order.push(!((waited << 20) / u64::from(remoteness)) << 32 | place as u64);
        }
        self.order.sort_unstable();
    }

    /// An entity goes together with all that it brings along, so that no child or joint comes
    /// without its bodies.
    fn grant_with_kin(&mut self, place: usize, sight_index: &SightIndex) -> usize {
        let mut bytes = 0;
        self.queue.push(place);
        while let Some(place) = self.queue.pop() {
            let want = &mut self.wants[place];
            if !core::mem::replace(&mut want.is_granted, true) {
                bytes += want.bytes as usize;
                let kin = sight_index
                    .brings_any(want.row)
                    .then(|| sight_index.brought_by(want.row))
                    .into_iter()
                    .flatten();
                let places = kin
                    .filter_map(|row| self.wants.binary_search_by_key(&row, |want| want.row).ok());
                self.queue.extend(places);
            }
        }
        bytes
    }
}

/// Along the axis on which it is furthest, as a raw `Fx`. With no eyes it is 0.
#[inline]
fn distance_to_nearest(eyes: &[Vec3], at: Vec3) -> u64 {
    let gap = |one: Fx, other: Fx| one.raw().abs_diff(other.raw());
    let distance = |eye: &Vec3| gap(at.x, eye.x).max(gap(at.y, eye.y)).max(gap(at.z, eye.z));
    eyes.iter().map(distance).min().unwrap_or(0)
}
