//! The keys with which a node dials and listens, and its checks of a token.

use core::time::Duration;
use std::collections::VecDeque;

use super::handshake::Pass;
use super::terms::{Intent, Objection};
use crate::limits::MAX_REVOKED_TOKENS;
use crate::mac::Key;
use crate::token::{Claims, Secret, Token};

#[derive(Default)]
pub(crate) struct Access {
    pub secret: Option<Secret>,
    pub token: Option<Token>,
    /// The match whose tokens are admitted.
    pub match_id: Option<u64>,
    pub unix_time: Duration,
    /// Those of players who were kicked, oldest first.
    revoked: VecDeque<Claims>,
}

impl Access {
    /// Whether anybody may connect, and nothing is encrypted.
    pub fn is_open(&self) -> bool {
        self.secret.is_none() && self.token.is_none()
    }

    /// What this node shows when it dials, and the key that goes with it.
    pub fn own_pass(&self) -> (Pass, Option<Key>) {
        match (&self.token, &self.secret) {
            (Some(token), _) => (Pass::Token(token.claims()), Some(token.link_key())),
            (None, Some(secret)) => (Pass::Secret, Some(secret.link_key())),
            (None, None) => (Pass::None, None),
        }
    }

    /// The key that a dialler with `pass` must prove. A node that has only a token lets nobody in.
    pub fn key_for(&self, pass: Pass) -> Option<Key> {
        let secret = self.secret.as_ref()?;
        match pass {
            Pass::None => None,
            Pass::Secret => Some(secret.link_key()),
            Pass::Token(claims) => Some(secret.issue(claims).link_key()),
        }
    }

    /// What is wrong with a genuine token, for a dialler with that intent.
    pub fn objection(&self, claims: Claims, intent: Intent) -> Option<Objection> {
        let is_granted = match intent {
            Intent::Client { seats, any } => seats == claims.seats && !seats.is_empty() && any == 0,
            Intent::Spectator { .. } => claims.seats.is_empty(),
            Intent::Peer { .. } | Intent::Host { .. } => false,
        };
        if self.match_id != Some(claims.match_id) {
            Some(Objection::TokenForOtherMatch)
        } else if self.unix_time.as_secs() >= claims.expires_at_unix_s {
            Some(Objection::TokenExpired)
        } else if self.revoked.contains(&claims) {
            Some(Objection::TokenRevoked)
        } else {
            (!is_granted).then_some(Objection::TokenForOtherSeats)
        }
    }

    pub fn revoke(&mut self, claims: Claims) {
        if self.revoked.len() == MAX_REVOKED_TOKENS {
            self.revoked.pop_front();
        }
        self.revoked.push_back(claims);
    }
}
