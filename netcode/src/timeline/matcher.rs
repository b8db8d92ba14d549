//! Finds the oldest of many candidates that has an identity, in a time that does not grow with
//! their number.

const END: u32 = u32::MAX;

struct Candidate {
    identity: u64,
    item: u32,
    /// The next in its bucket, which is younger.
    next: u32,
}

/// A hash table of chains. It is filled afresh for each tick that is matched, and keeps its room.
pub(super) struct Matcher {
    buckets: Vec<u32>,
    candidates: Vec<Candidate>,
}

impl Matcher {
    pub fn with_room(candidates: usize) -> Self {
        Self {
            buckets: Vec::with_capacity(2 * candidates),
            candidates: Vec::with_capacity(candidates),
        }
    }

    /// `candidates` are items with their identities, which are hashes, oldest first.
    pub fn fill(&mut self, candidates: impl Iterator<Item = (usize, u64)>) {
        self.candidates.clear();
        self.candidates.extend(candidates.map(|(item, identity)| Candidate {
            identity,
            item: item as u32,
            next: END,
        }));
        self.buckets.clear();
        self.buckets.resize((2 * self.candidates.len()).next_power_of_two(), END);
        // Youngest first, so that the oldest ends up at the head of its chain.
        for index in (0..self.candidates.len()).rev() {
            let bucket = self.bucket(self.candidates[index].identity);
            self.candidates[index].next =
                core::mem::replace(&mut self.buckets[bucket], index as u32);
        }
    }

    fn bucket(&self, identity: u64) -> usize {
        debug_assert!(self.buckets.len().is_power_of_two());
        identity as usize & (self.buckets.len() - 1)
    }

    /// The oldest item of that identity that has not been taken since the last fill.
    pub fn take(&mut self, identity: u64) -> Option<usize> {
        let bucket = self.bucket(identity);
        let (mut before, mut index) = (END, self.buckets[bucket]);
        // `END` is past every candidate, so `get` ends the chain.
        while self.candidates.get(index as usize)?.identity != identity {
            (before, index) = (index, self.candidates[index as usize].next);
        }
        let Candidate { item, next, .. } = self.candidates[index as usize];
        match self.candidates.get_mut(before as usize) {
            Some(before) => before.next = next,
            None => self.buckets[bucket] = next,
        }
        Some(item as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::Matcher;

    #[test]
    fn it_takes_what_a_search_from_the_oldest_would() {
        let mut matcher = Matcher::with_room(0);
        for round in 0..200 {
            // Multiples of 64 share their buckets.
            let identity =
                |index: u64| retick::mix(round, index) % 9 * 64 + retick::mix(index, round) % 2;
            let mut plain: Vec<_> =
                (0..round % 50).map(|item| (item as usize, identity(item))).collect();
            matcher.fill(plain.iter().copied());
            for wanted in (100..160).map(identity) {
                let oldest = plain.iter().position(|candidate| candidate.1 == wanted);
                assert_eq!(matcher.take(wanted), oldest.map(|index| plain.remove(index).0));
            }
        }
    }
}
