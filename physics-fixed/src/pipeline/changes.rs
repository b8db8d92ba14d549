//! Versions and digests, which tell when what something was derived from has changed.

use retick::{State, Version, World};

/// The versions of up to `N` stores that something was derived from, or none if one was written in
/// this tick.
pub(crate) type Versions<const N: usize = 4> = Option<[Version; N]>;

/// Collects [`Versions`]. The first fills any room that is left.
#[inline(always)]
pub(crate) fn versions<const GIVEN: usize, const N: usize>(
    each: [Option<Version>; GIVEN],
) -> Versions<N> {
    const { assert!(GIVEN <= N) };
    let mut all = [each[0]?; N];
    for (version, given) in all.iter_mut().zip(each) {
        *version = given?;
    }
    Some(all)
}

/// Folds a value's encoding, which is the same on every platform, into `seed`.
pub(crate) fn digest<T: State>(seed: u64, value: &T) -> u64 {
    const { assert!(T::SIZE <= 1024) };
    // Zeroed, since the last word may reach past the value.
    let mut bytes = [0; 1024];
    value.encode(&mut bytes);
    let words = bytes[..T::SIZE.next_multiple_of(8)].as_chunks().0;
    words.iter().fold(seed, |hash, word| retick::mix(hash, u64::from_le_bytes(*word)))
}

/// Folds into `seed` each `T` whose entity has a `With`.
pub(crate) fn digest_with<T: State, With: State>(seed: u64, world: &World) -> u64 {
    let rows = world.iter::<T>().filter(|&(entity, _)| world.has::<With>(entity));
    rows.fold(seed, |hash, (entity, value)| digest(retick::mix(hash, entity.bits()), value))
}

/// Tells when the further components of static colliders change.
#[derive(Default)]
pub(crate) struct LevelExtras(Versions, u64);

impl LevelExtras {
    pub fn digest(&self) -> u64 {
        self.1
    }

    #[inline]
    pub fn changed(&mut self, versions: Versions, digest: impl FnOnce() -> u64) -> bool {
        let (stale, before) = (versions.is_none() || versions != self.0, self.1);
        if stale {
            *self = Self(versions, digest());
        }
        self.1 != before
    }
}
