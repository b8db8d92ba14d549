//! The two small hashes behind entity ids, names and the world's hash. Their results are frozen.

/// Folds `value` into `hash` with SplitMix64's finaliser. Changing either one always changes the
/// result.
///
/// It gives a bot, which may not write to the world, a random number from a seed and a tick.
#[inline]
pub const fn mix(hash: u64, value: u64) -> u64 {
    let mut bits =
        hash.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(value) ^ 0x2545_f491_4f6c_dd1d;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A hash of a name that can be taken at compile time.
pub const fn name_hash(name: &str) -> u64 {
    let (bytes, mut hash, mut index) = (name.as_bytes(), 0, 0);
    while index < bytes.len() {
        hash = mix(hash, bytes[index] as u64);
        index += 1;
    }
    hash
}
