//! The secret or the token with which one process plays.

use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use retick::Game;
use retick_netcode::SessionBuilder;
use retick_netcode::token::{Secret, Token};

use crate::Scenario;
use crate::chance::Chance;

#[derive(Clone, Default)]
pub(crate) struct Access {
    pub secret: Option<Secret>,
    pub token: Option<Token>,
    /// The match whose tokens it admits.
    pub match_id: Option<u64>,
    pub is_insecure: bool,
}

impl Access {
    /// On the simulated network nobody listens in, so the secret can come from the seed.
    pub fn simulated(scenario: &Scenario) -> Self {
        let mut chance = Chance::of(&[scenario.seed]);
        let secret =
            scenario.encrypted.then(|| Secret::from_bytes(std::array::from_fn(|_| chance.bits() as u8)));
        Self { secret, ..Self::default() }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn is_open(&self) -> bool {
        self.secret.is_none() && self.token.is_none()
    }

    /// The session would refuse as well, but in words for a programmer.
    #[cfg(not(target_family = "wasm"))]
    pub fn check_reach(&self, address: &SocketAddr) -> Result<(), crate::Error> {
        if self.is_open() && !self.is_insecure && !address.ip().to_canonical().is_loopback() {
            return Err(crate::Error::new(format!(
                "{address} is beyond loopback, where anybody could join: add a secret or a token, or --insecure"
            )));
        }
        Ok(())
    }

    pub fn grant<G: Game>(self, builder: SessionBuilder<G, SocketAddr>) -> SessionBuilder<G, SocketAddr> {
        let unix_time = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO);
        let builder = if self.is_insecure { builder.insecure() } else { builder };
        let builder = self.secret.into_iter().fold(builder, SessionBuilder::secret);
        let builder = self.token.into_iter().fold(builder, SessionBuilder::token);
        self.match_id.into_iter().fold(builder, |builder, id| builder.admit_tokens(id, unix_time()))
    }
}
