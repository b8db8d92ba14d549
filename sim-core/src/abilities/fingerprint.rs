//! The hash of a set of definitions: the same on every platform, whatever file format they came
//! from.

use twox_hash::XxHash3_64;

use crate::math::Fx;

/// An unambiguous little-endian encoding. `std::hash::Hash` promises neither.
pub(super) trait Fingerprint {
    fn write(&self, bytes: &mut Vec<u8>);

    fn fingerprint(&self) -> u64 {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        XxHash3_64::oneshot(&bytes)
    }
}

impl Fingerprint for u8 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self);
    }
}

impl Fingerprint for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }
}

impl Fingerprint for u32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }
}

impl Fingerprint for Fx {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.raw().to_le_bytes());
    }
}

impl<T: Fingerprint> Fingerprint for [T] {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).write(bytes);
        self.iter().for_each(|item| item.write(bytes));
    }
}

impl<T: Fingerprint> Fingerprint for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.as_slice().write(bytes);
    }
}

impl Fingerprint for String {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.as_bytes().write(bytes);
    }
}
