//! The harness's own dice: cheap to start anywhere, so that every link, bot and seed has a stream.

use retick::state::Layout;
use retick::{State, mix};

pub(crate) struct Chance {
    stream: u64,
    draws: u64,
}

impl Chance {
    /// The stream that these numbers name.
    pub fn of(name: &[u64]) -> Self {
        Self { stream: name.iter().fold(0, |hash, &part| mix(hash, part)), draws: 0 }
    }

    pub fn bits(&mut self) -> u64 {
        self.draws += 1;
        mix(self.stream, self.draws)
    }

    /// From 0 up to, but not including, `bound`; 0 if that is 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// From `low` to `high`, both included.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(u64::from(high.saturating_sub(low)) + 1) as u32
    }

    pub fn percent(&mut self, percent: f64) -> bool {
        percent > 0.0 && (self.below(100_000_000) as f64) < percent * 1e6
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Any value of a type. It is `None` if the type has none, or refuses the one that was drawn.
    pub fn value<T: State>(&mut self) -> Option<T> {
        if matches!(T::LAYOUT, Layout::Enum(_, [])) {
            return None;
        }
        let mut bytes = vec![0; T::SIZE];
        T::LAYOUT.arbitrary(&mut || self.bits(), &mut bytes);
        T::decode(&bytes).ok()
    }
}
