//! Key material, and the keyed BLAKE2s from which cookies, tokens' keys and fresh values all come.

use blake2::Blake2sMac256;
use blake2::digest::{KeyInit, Mac};
use zeroize::Zeroizing;

/// 32 secret bytes that are wiped when they are dropped. They are boxed, so that moving whatever
/// holds them leaves no copy behind.
#[derive(Clone, Default)]
pub(crate) struct CryptoKey(Box<Zeroizing<[u8; 32]>>);

/// The first byte of each message, so that no result can serve for another purpose.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Link = 1,
    Token = 2,
    Cookie = 3,
    Draw = 4,
    Spectators = 5,
}

impl CryptoKey {
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(Box::new(Zeroizing::new(bytes)))
    }

    pub fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    pub fn begin_mac(&self, purpose: Purpose) -> Blake2sMac256 {
        Blake2sMac256::new(self.bytes().into()).chain_update([purpose as u8])
    }

    pub fn derive(&self, purpose: Purpose, message: &[u8]) -> CryptoKey {
        without_traces(|| {
            Self::new(self.begin_mac(purpose).chain_update(message).finalize().into_bytes().into())
        })
    }
}

/// Runs `work`, and wipes the stack that it used. A key that was left there could reach the heap
/// as the padding of whatever is built next.
pub(crate) fn without_traces<R>(work: impl FnOnce() -> R) -> R {
    /// Several times what a handshake takes.
    const STACK_BYTES: usize = 32 << 10;

    #[inline(never)]
    fn in_a_frame_of_its_own<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    let result = in_a_frame_of_its_own(work);
    zeroize::zeroize_stack::<STACK_BYTES>();
    result
}

pub(crate) fn first_word(bytes: &[u8; 32]) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[0])
}

/// Stretches a session's entropy into values that nobody can guess and that never come twice.
#[derive(Default)]
pub(crate) struct RandomStream {
    entropy: CryptoKey,
    count: u64,
}

impl RandomStream {
    pub fn new(entropy: [u8; 32]) -> Self {
        Self { entropy: CryptoKey::new(entropy), count: 0 }
    }

    pub fn key(&mut self) -> CryptoKey {
        self.count += 1;
        self.entropy.derive(Purpose::Draw, &self.count.to_le_bytes())
    }

    pub fn word(&mut self) -> u64 {
        first_word(self.key().bytes())
    }
}
