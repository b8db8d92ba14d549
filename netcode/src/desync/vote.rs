//! Which side of a desync between peers is taken for the right one.

use core::cmp::Reverse;

use retick::Player;

/// What one peer held on the first bad tick. `T` is how the counter finds it again.
pub(crate) struct PeerHash<T> {
    pub seat: Player,
    /// `None` if that tick was not among its recent hashes.
    pub hash: Option<u32>,
    pub source: T,
}

/// The lowest seat of the largest side; on a tie, of the side that has the lowest.
pub(crate) fn winner<T>(hashes: &[PeerHash<T>]) -> Option<&PeerHash<T>> {
    let support = |hash| hashes.iter().filter(|held| held.hash == hash).count();
    hashes.iter().max_by_key(|held| (support(held.hash), Reverse(held.seat)))
}
