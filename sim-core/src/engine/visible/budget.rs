//! Choosing which changes go first when they do not all fit.

use crate::game::sight::SightIndex;
use crate::math::{Fx, Vec3};

/// The nearest thing goes as soon as one that has waited this many times as long, at twice the
/// median distance.
const NEARNESS: u128 = 8;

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
    /// A sort key, and a place in `wants`.
    order: Vec<(u64, u32)>,
    queue: Vec<usize>,
}

impl PatchBudget {
    /// Grants the urgent wants, and of the rest as many as fit in `bytes`, but at least one unless
    /// that is 0. Waiting raises a want's rank without bound, so nothing starves.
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
            let place = self.order[rank].1 as usize;
            if (rank > 0 || bytes == 0) && spent + self.wants[place].bytes as usize > bytes {
                break;
            }
            spent += self.grant_with_kin(place, sight_index);
        }
    }

    fn rank(&mut self, sight_index: &SightIndex, eyes: &[Vec3]) {
        let distance = |row| {
            let from_eyes = |at: Vec3| eyes.iter().map(|&eye| (at - eye).abs().max_element()).min();
            let place = sight_index
                .place(row)
                .or_else(|| sight_index.brought_by(row).find_map(|kin| sight_index.place(kin)));
            place.and_then(from_eyes).unwrap_or(Fx::ZERO).raw() as u64
        };
        let waiting = self.wants.iter().zip(0..).filter(|(want, _)| !want.is_granted);
        self.order.clear();
        self.order.extend(waiting.map(|(want, place)| (distance(want.row), place)));
        let middle = self.order.len() / 2;
        // Twice the median distance, and never 0.
        let far = if self.order.is_empty() {
            1
        } else {
            2 * u128::from(self.order.select_nth_unstable(middle).1.0) + 1
        };
        for (key, place) in &mut self.order {
            // In 256ths: from 1 at an eye, to `NEARNESS` at `far` and beyond.
            let remoteness = 256 + (256 * (NEARNESS - 1) * u128::from(*key).min(far) / far) as u64;
            // The key turns from a distance into a rank, inverted so that the most deserving sorts
            // first.
            *key =
                !(((u64::from(self.wants[*place as usize].waited_ticks) + 1) << 20) / remoteness);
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
