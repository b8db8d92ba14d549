//! `snow` frees its keys as they are. These wrappers overwrite them first.

use core::hint::black_box;

use snow::Error;
use snow::types::{Cipher, Dh, Hash, Random};
use zeroize::Zeroize;

/// A value on the heap whose bytes are wiped once it has been dropped or moved out. A `Vec` is the
/// one owner that hands its memory over for that in safe code.
pub(super) struct WipedBox<T>(Vec<T>);

impl<T> WipedBox<T> {
    pub fn new(value: T) -> Self {
        Self(vec![value])
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0[0]
    }

    pub fn into_inner(mut self) -> T {
        self.0.remove(0)
    }
}

impl<T> Drop for WipedBox<T> {
    fn drop(&mut self) {
        self.0.clear();
        self.0.spare_capacity_mut().zeroize();
    }
}

/// A primitive whose secret can be overwritten through its own interface.
pub(super) trait Overwrite {
    fn overwrite(&mut self);
}

pub(super) struct Wiping<T: Overwrite + ?Sized>(pub Box<T>);

impl<T: Overwrite + ?Sized> Drop for Wiping<T> {
    fn drop(&mut self) {
        self.0.overwrite();
        // Or the compiler could drop a write to memory that is about to be freed.
        black_box(&mut self.0);
    }
}

impl Overwrite for dyn Cipher {
    fn overwrite(&mut self) {
        self.set(&[0; 32]);
    }
}

impl Overwrite for dyn Dh {
    fn overwrite(&mut self) {
        // Setting a key costs arithmetic on the curve, which a stranger's greeting must not cause.
        if self.privkey().iter().any(|&byte| byte != 0) {
            self.set(&[0; 32]);
        }
    }
}

impl Overwrite for dyn Hash {
    fn overwrite(&mut self) {
        self.reset();
    }
}

impl Cipher for Wiping<dyn Cipher> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn set(&mut self, key: &[u8; 32]) {
        self.0.set(key);
    }

    fn encrypt(&self, nonce: u64, header: &[u8], plain: &[u8], out: &mut [u8]) -> usize {
        self.0.encrypt(nonce, header, plain, out)
    }

    fn decrypt(
        &self,
        nonce: u64,
        header: &[u8],
        sealed: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        self.0.decrypt(nonce, header, sealed, out)
    }
}

impl Dh for Wiping<dyn Dh> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn pub_len(&self) -> usize {
        self.0.pub_len()
    }

    fn priv_len(&self) -> usize {
        self.0.priv_len()
    }

    fn set(&mut self, key: &[u8]) {
        self.0.set(key);
    }

    fn generate(&mut self, random: &mut dyn Random) -> Result<(), Error> {
        self.0.generate(random)
    }

    fn pubkey(&self) -> &[u8] {
        self.0.pubkey()
    }

    fn privkey(&self) -> &[u8] {
        self.0.privkey()
    }

    fn dh(&self, theirs: &[u8], out: &mut [u8]) -> Result<(), Error> {
        self.0.dh(theirs, out)
    }
}

impl Hash for Wiping<dyn Hash> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn block_len(&self) -> usize {
        self.0.block_len()
    }

    fn hash_len(&self) -> usize {
        self.0.hash_len()
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn input(&mut self, data: &[u8]) {
        self.0.input(data);
    }

    fn result(&mut self, out: &mut [u8]) {
        self.0.result(out);
    }
}
