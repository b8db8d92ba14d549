//! A build without the feature `snow`: it can be given no secret, so neither type has a value.

use crate::key::CryptoKey;

pub(crate) enum Exchange {}

impl Exchange {
    pub fn new(_: bool, _: &CryptoKey, _: &[u8], _: CryptoKey) -> Option<Self> {
        None
    }

    pub fn write(&mut self, _: &[u8]) -> Option<Vec<u8>> {
        match *self {}
    }

    pub fn read(&mut self, _: &[u8]) -> Option<Vec<u8>> {
        match *self {}
    }

    pub fn finish(self) -> Option<Cipher> {
        match self {}
    }
}

pub(crate) enum Cipher {}

impl Cipher {
    pub fn encrypt(&self, _: u64, _: &mut Vec<u8>, _: usize, _: usize) {
        match *self {}
    }

    pub fn decrypt<'a>(&self, _: u64, _: &[u8], _: &[u8], _: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        match *self {}
    }
}
