//! The secret or the token with which a node plays over UDP.

use std::net::SocketAddr;
use std::path::Path;
use std::str::FromStr;
use std::time::SystemTime;

use retick::Game;
use retick_netcode::token::{ParseError, Secret, Token};
use retick_netcode::{Enquiry, SessionBuilder};

use crate::options::Admission;

pub struct Access {
    secret: Option<Secret>,
    token: Option<Token>,
    match_id: Option<u64>,
    is_insecure: bool,
}

impl Access {
    pub fn read(&Admission { ref secret_file, match_id, insecure }: &Admission) -> Result<Self, String> {
        let secret = private(secret_file.as_deref(), "RETICK_SECRET")?;
        if match_id.is_some() && secret.is_none() {
            return Err("--match-id needs the secret: add --secret-file, or set RETICK_SECRET".to_owned());
        }
        Ok(Self { secret, token: None, match_id, is_insecure: insecure })
    }

    pub fn with_token(self, file: Option<&Path>) -> Result<Self, String> {
        Ok(Self { token: private(file, "RETICK_TOKEN")?, ..self })
    }

    /// The session would refuse as well, but only once the window is open.
    pub fn check_reach(&self, address: &SocketAddr) -> Result<(), String> {
        let is_allowed = self.secret.is_some() || self.token.is_some() || self.is_insecure;
        (is_allowed || address.ip().to_canonical().is_loopback()).then_some(()).ok_or_else(|| {
            format!("{address} is beyond loopback, where anybody could join: add a secret or a token, or --insecure")
        })
    }

    pub fn vouch<G: Game>(&self, enquiry: Enquiry<G, SocketAddr>) -> Enquiry<G, SocketAddr> {
        let enquiry = if self.is_insecure { enquiry.insecure() } else { enquiry };
        let enquiry = self.secret.iter().cloned().fold(enquiry, Enquiry::secret);
        self.token.iter().cloned().fold(enquiry, Enquiry::token)
    }

    pub fn grant<G: Game>(self, builder: SessionBuilder<G, SocketAddr>) -> SessionBuilder<G, SocketAddr> {
        let unix_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let builder = if self.is_insecure { builder.insecure() } else { builder };
        let builder = self.secret.into_iter().fold(builder, SessionBuilder::secret);
        let builder = self.token.into_iter().fold(builder, SessionBuilder::token);
        self.match_id.into_iter().fold(builder, |builder, id| builder.admit_tokens(id, unix_time))
    }
}

/// What `file` holds, or else `variable`. Neither shows in a list of processes.
fn private<T: FromStr<Err = ParseError>>(file: Option<&Path>, variable: &str) -> Result<Option<T>, String> {
    let (source, bytes) = match (file, std::env::var_os(variable)) {
        (Some(file), _) => (file.display().to_string(), std::fs::read(file)),
        (None, Some(text)) => (variable.to_owned(), Ok(text.into_encoded_bytes())),
        (None, None) => return Ok(None),
    };
    let bytes = bytes.map_err(|error| format!("cannot read {source}: {error}"))?;
    String::from_utf8_lossy(&bytes).trim().parse().map(Some).map_err(|error| format!("{source}: {error}"))
}
