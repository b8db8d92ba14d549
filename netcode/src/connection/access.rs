//! The keys with which a node dials and listens, and its checks of a token.

use core::time::Duration;
use std::collections::BTreeSet;

use crate::key::CryptoKey;
use crate::limits::MAX_REVOKED_TOKENS;
use crate::protocol::handshake::Pass;
use crate::protocol::intent::Intent;
use crate::protocol::refusal::Objection;
use crate::token::{Claims, Secret, Token};

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub secret: Option<Secret>,
    pub token: Option<Token>,
    /// The match whose tokens are admitted, and the time since 1970.
    pub admits: Option<(u64, Duration)>,
    /// Whether the game has chosen to talk beyond loopback with neither a secret nor a token.
    pub is_insecure: bool,
}

pub(super) struct AccessControl {
    credentials: Credentials,
    /// What the nodes of a match know each other by once their host has gone.
    pub heir: Option<Secret>,
    revoked: Revoked,
}

impl AccessControl {
    pub fn new(credentials: Credentials) -> Self {
        Self { credentials, heir: None, revoked: Revoked::default() }
    }

    /// Whether anybody may connect, and nothing is encrypted.
    pub fn is_open(&self) -> bool {
        self.credentials.secret.is_none() && self.credentials.token.is_none()
    }

    #[inline]
    pub fn keeps_to_loopback(&self) -> bool {
        self.is_open() && !self.credentials.is_insecure
    }

    #[inline]
    pub fn pass_time(&mut self, elapsed: Duration) {
        if let Some((_, unix_time)) = &mut self.credentials.admits {
            *unix_time = unix_time.saturating_add(elapsed);
        }
    }

    /// What this node shows when it dials with `intent`, and the key that goes with it.
    pub fn own_pass(&self, intent: Intent) -> (Pass, Option<CryptoKey>) {
        let is_spectator = matches!(intent, Intent::Spectator { .. });
        let pass = match (&self.credentials.token, &self.credentials.secret) {
            // The next host may have had only a token, and so cannot check the first credential.
            _ if self.heir.is_some() => Pass::Heir { is_spectator },
            (Some(token), _) => return (Pass::Token(token.claims()), Some(token.link_key())),
            (None, None) => Pass::None,
            (None, Some(secret)) if is_spectator || secret.is_for_spectators() => Pass::Spectator,
            (None, Some(_)) => Pass::Secret,
        };
        (pass, self.key_for(pass))
    }

    /// The key that a dialler with `pass` must prove. A node that has only a token lets in only
    /// heirs.
    pub fn key_for(&self, pass: Pass) -> Option<CryptoKey> {
        let secret =
            if let Pass::Heir { .. } = pass { &self.heir } else { &self.credentials.secret }
                .as_ref()?;
        match pass {
            Pass::Spectator | Pass::Heir { is_spectator: true } => {
                Some(secret.for_spectators().link_key())
            }
            Pass::Secret | Pass::Heir { .. } if !secret.is_for_spectators() => {
                Some(secret.link_key())
            }
            Pass::Token(claims) if !secret.is_for_spectators() => {
                Some(secret.issue(claims).link_key())
            }
            _ => None,
        }
    }

    /// What is wrong with a pass whose key was proved, for a dialler with that intent.
    pub fn objection(&self, pass: Pass, intent: Intent) -> Option<Objection> {
        match (pass, intent) {
            (Pass::Token(claims), _) => self.token_objection(claims, intent),
            (Pass::None | Pass::Secret, _)
            | (_, Intent::Spectator { .. })
            | (Pass::Spectator, Intent::Enquirer)
            | (Pass::Heir { is_spectator: false }, Intent::Heir(_)) => None,
            (Pass::Spectator | Pass::Heir { is_spectator: true }, _) => {
                Some(Objection::SpectatorSecret)
            }
            // It is good for the seats that a node has, and takes no other.
            (Pass::Heir { .. }, _) => Some(Objection::TokenForOtherSeats),
        }
    }

    fn token_objection(&self, claims: Claims, intent: Intent) -> Option<Objection> {
        let is_granted = match intent {
            Intent::Client { seats, any, .. } => {
                seats.get() == claims.seats && !claims.seats.is_empty() && any == 0
            }
            Intent::Spectator { .. } => claims.seats.is_empty(),
            Intent::Enquirer => true,
            Intent::Peer(_) | Intent::Host { .. } | Intent::Heir(_) => false,
        };
        match self.credentials.admits.filter(|&(match_id, _)| match_id == claims.match_id) {
            None => Some(Objection::TokenForOtherMatch),
            Some((_, now)) if now.as_secs() >= claims.expires_at_unix_s => {
                Some(Objection::TokenExpired)
            }
            Some(_) if self.revoked.contains(claims) => Some(Objection::TokenRevoked),
            Some(_) => (!is_granted).then_some(Objection::TokenForOtherSeats),
        }
    }

    pub fn revoke(&mut self, claims: Claims) {
        let unix_s = self.credentials.admits.map_or(0, |(_, now)| now.as_secs());
        self.revoked.insert(claims, unix_s);
    }
}

/// The tokens of those who were kicked, each until it expires.
#[derive(Default)]
struct Revoked {
    /// The soonest to expire first.
    /// Each is its expiry, its id and a hash of its seats.
    tokens: BTreeSet<(u64, u64, u64)>,
    /// Every token that expires before this is void, which is how one can be forgotten and stay
    /// dead.
    void_before_unix_s: u64,
}

impl Revoked {
    fn entry(claims: Claims) -> (u64, u64, u64) {
        (
            claims.expires_at_unix_s,
            claims.id,
            claims.seats.iter().fold(0, |hash, seat| retick::mix(hash, seat.0.into())),
        )
    }

    fn contains(&self, claims: Claims) -> bool {
        // The bound saturates, and must still cover a token that never expires.
        claims.expires_at_unix_s.min(u64::MAX - 1) < self.void_before_unix_s
            || self.tokens.contains(&Self::entry(claims))
    }

    fn insert(&mut self, claims: Claims, unix_s: u64) {
        self.tokens.insert(Self::entry(claims));
        while let Some(&(expiry, ..)) = self.tokens.first()
            && (expiry <= unix_s || self.tokens.len() > MAX_REVOKED_TOKENS)
        {
            self.void_before_unix_s = self.void_before_unix_s.max(expiry.saturating_add(1));
            self.tokens.pop_first();
        }
    }
}

#[cfg(test)]
mod tests {
    use retick::Players;

    use super::*;

    fn claims(id: u64, expires_at_unix_s: u64) -> Claims {
        Claims { match_id: 1, seats: Players::NONE, expires_at_unix_s, id }
    }

    #[test]
    fn a_revoked_token_stays_dead_however_many_follow() {
        for expiry in [|id| 1000 + id, |id| 1_000_000 - id, |_| u64::MAX] {
            let (mut revoked, ids) = (Revoked::default(), 0..MAX_REVOKED_TOKENS as u64 + 100);
            ids.clone().for_each(|id| revoked.insert(claims(id, expiry(id)), 0));
            assert!(ids.clone().all(|id| revoked.contains(claims(id, expiry(id)))));
            assert_eq!(revoked.tokens.len(), MAX_REVOKED_TOKENS);
        }
    }

    #[test]
    fn only_expired_tokens_are_forgotten_and_others_are_not_touched() {
        let mut revoked = Revoked::default();
        (0..5000).for_each(|id| revoked.insert(claims(id, id + 2000), id));
        assert_eq!(revoked.tokens.len(), 2000);
        assert!(revoked.contains(claims(3000, 5000)) && !revoked.contains(claims(9999, 5000)));
    }
}
