//! Which side of a desync between peers is taken for the right one.

use core::cmp::Reverse;

use retick::Player;

/// What one peer held on the first bad tick. `T` is how the counter finds it again.
pub(crate) struct Stance<T> {
    pub seat: Player,
    /// `None` if that tick was not among its recent hashes.
    pub hash: Option<u32>,
    pub source: T,
}

/// The lowest seat of the largest side; on a tie, of the side that has the lowest.
pub(crate) fn winner<T>(stances: &[Stance<T>]) -> Option<&Stance<T>> {
    let support = |hash| stances.iter().filter(|stance| stance.hash == hash).count();
    stances.iter().max_by_key(|stance| (support(stance.hash), Reverse(stance.seat)))
}
