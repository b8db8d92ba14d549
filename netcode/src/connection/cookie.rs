//! Proof that an address can receive, for which nothing is kept until it has been used.

use core::hash::{Hash, Hasher};
use core::time::Duration;
use std::collections::BTreeSet;

use blake2::Blake2sMac256;
use blake2::digest::Mac;

use crate::key::{CryptoKey, Purpose, first_word};
use crate::protocol::handshake::Cookie;

const LIFETIME_MS: u64 = 10_000;
/// Past this many, the oldest is forgotten, and every cookie as old as it is void.
const MAX_SPENT: usize = 4096;

pub(super) fn is_older_than(cookie: Cookie, time: Duration) -> bool {
    cookie.issued_ms < time.as_millis() as u64
}

#[derive(Default)]
pub(crate) struct Cookies {
    key: CryptoKey,
    spent: BTreeSet<Cookie>,
    void_before_ms: u64,
}

/// An address is known only through `Hash`.
struct MacHasher(Blake2sMac256);

impl Hasher for MacHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        first_word(&self.0.clone().finalize().into_bytes().into())
    }
}

impl Cookies {
    pub fn new(key: CryptoKey) -> Self {
        Self { key, ..Self::default() }
    }

    fn made_at(&self, issued_ms: u64, address: &impl Hash, nonce: u64) -> Cookie {
        let mut absorb = MacHasher(self.key.begin_mac(Purpose::Cookie));
        (issued_ms, nonce, address).hash(&mut absorb);
        // A tag of 0 stands for no cookie.
        Cookie { issued_ms, tag: absorb.finish().max(1) }
    }

    pub fn issue(&self, now: Duration, address: &impl Hash, nonce: u64) -> Cookie {
        self.made_at(now.as_millis() as u64, address, nonce)
    }

    /// Whether `cookie` was lately sent to `address` for `nonce`, and is not spent.
    pub fn is_good(&self, now: Duration, address: &impl Hash, nonce: u64, cookie: Cookie) -> bool {
        let now_ms = now.as_millis() as u64;
        cookie.tag != 0
            && (self.void_before_ms.max(now_ms.saturating_sub(LIFETIME_MS))..=now_ms)
                .contains(&cookie.issued_ms)
            && cookie.tag == self.made_at(cookie.issued_ms, address, nonce).tag
            && !self.spent.contains(&cookie)
    }

    /// Makes sure that a copy of the datagram which carried `cookie` does nothing.
    pub fn spend(&mut self, now: Duration, cookie: Cookie) {
        self.spent.insert(cookie);
        let lapsed = now.saturating_sub(Duration::from_millis(LIFETIME_MS));
        while let Some(&oldest) = self.spent.first()
            && (is_older_than(oldest, lapsed) || self.spent.len() > MAX_SPENT)
        {
            self.void_before_ms = oldest.issued_ms + 1;
            self.spent.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_good_for_one_address_nonce_node_and_time() {
        let (cookies, at) = (Cookies::new(CryptoKey::new([1; 32])), Duration::from_secs);
        let cookie = cookies.issue(at(5), &"here", 7);
        assert!(cookies.is_good(at(15), &"here", 7, cookie));
        assert!(!cookies.is_good(at(16), &"here", 7, cookie));
        assert!(!cookies.is_good(at(16), &"here", 7, Cookie { issued_ms: 16_000, ..cookie }));
        assert!(!cookies.is_good(at(5), &"there", 7, cookie));
        assert!(!cookies.is_good(at(5), &"here", 8, cookie));
        assert!(!Cookies::new(CryptoKey::new([2; 32])).is_good(at(5), &"here", 7, cookie));
    }

    #[test]
    fn a_spent_cookie_stays_void_when_there_are_too_many_to_keep() {
        let (mut cookies, end) = (Cookies::new(CryptoKey::new([1; 32])), Duration::from_secs(9));
        let all: Vec<_> =
            (0..9000).map(|ms| cookies.issue(Duration::from_millis(ms), &(), 0)).collect();
        all.iter().for_each(|&cookie| cookies.spend(end, cookie));
        assert_eq!(cookies.spent.len(), MAX_SPENT);
        assert!(all.iter().all(|&cookie| !cookies.is_good(end, &(), 0, cookie)));
        assert!(cookies.is_good(end, &(), 0, cookies.issue(end, &(), 0)));
    }
}
