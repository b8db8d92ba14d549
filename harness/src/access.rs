//! Who may play over UDP: a process's secret or token, and the addresses that it may use without
//! one.
//!
//! It is public for the reference games' window, and no stable API. Errors are sentences about the
//! flags that the two programs share.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::time::SystemTime;

use retick::Game;
use retick_netcode::token::{ParseError, Secret, Token};
use retick_netcode::{Enquiry, SessionBuilder};

use crate::chance::Chance;
use crate::{Scenario, text};

/// The secret or the token with which one process plays.
#[derive(Clone, Default)]
pub struct Access {
    secret: Option<Secret>,
    token: Option<Token>,
    /// The match whose tokens it admits.
    match_id: Option<u64>,
    is_insecure: bool,
    /// Only in a simulated match. A real server draws its own, as its clients know the seed.
    pub(crate) dice_key: Option<u128>,
}

impl Access {
    /// Takes the secret from `secret_file`, or else from `RETICK_SECRET`.
    ///
    /// # Errors
    /// If that holds no secret, or there is a `match_id` and no secret to check its tokens with.
    pub fn read(
        secret_file: Option<&Path>,
        match_id: Option<u64>,
        is_insecure: bool,
    ) -> Result<Self, String> {
        let secret = read_private(secret_file, "RETICK_SECRET", str::parse)?;
        if match_id.is_some() && secret.is_none() {
            return Err(
                "--match-id needs the secret: add --secret-file, or set RETICK_SECRET".to_owned()
            );
        }
        Ok(Self { secret, token: None, match_id, is_insecure, dice_key: None })
    }

    /// On the simulated network nobody listens in, so the secret can come from the seed.
    pub(crate) fn simulated(scenario: &Scenario) -> Self {
        let mut chance = Chance::of(&[scenario.seed]);
        let secret = scenario
            .encrypted
            .then(|| Secret::from_bytes(std::array::from_fn(|_| chance.bits() as u8)));
        let dice_key = scenario.hides().then(|| scenario.dice_key().into());
        Self { secret, dice_key, ..Self::default() }
    }

    /// One for each of `count` clients, with a token each if `file` or else `RETICK_TOKEN` has any.
    ///
    /// # Errors
    /// If the tokens cannot be read, or are not `count`.
    pub fn for_clients(self, file: Option<&Path>, count: usize) -> Result<Vec<Self>, String> {
        let parse =
            |text: &str| text.split_whitespace().map(str::parse).collect::<Result<Vec<Token>, _>>();
        match read_private(file, "RETICK_TOKEN", parse)? {
            None => Ok(vec![self; count]),
            Some(tokens) if tokens.len() == count => Ok(tokens
                .into_iter()
                .map(|token| Self { token: Some(token), ..self.clone() })
                .collect()),
            Some(tokens) => {
                Err(format!("there are {} tokens: give {count}, one for each client", tokens.len()))
            }
        }
    }

    /// Whether it has neither a secret nor a token.
    pub fn is_open(&self) -> bool {
        self.secret.is_none() && self.token.is_none()
    }

    /// The session would refuse as well, but later and in words for a programmer.
    ///
    /// # Errors
    /// If `address` is beyond loopback, and this is open without having been told to be.
    pub fn check_reach(&self, address: &SocketAddr) -> Result<(), String> {
        if self.is_open() && !self.is_insecure && !address.ip().to_canonical().is_loopback() {
            return Err(format!(
                "{address} is beyond loopback, where anybody could join: add a secret or a token, or --insecure"
            ));
        }
        Ok(())
    }

    /// Gives it to an enquiry.
    pub fn grant_enquiry<G: Game>(
        &self,
        enquiry: Enquiry<G, SocketAddr>,
    ) -> Enquiry<G, SocketAddr> {
        let enquiry = if self.is_insecure { enquiry.insecure() } else { enquiry };
        let enquiry = self.secret.iter().cloned().fold(enquiry, Enquiry::secret);
        self.token.iter().cloned().fold(enquiry, Enquiry::token)
    }

    /// Gives it to a session.
    pub fn grant<G: Game>(
        self,
        builder: SessionBuilder<G, SocketAddr>,
    ) -> SessionBuilder<G, SocketAddr> {
        // Read only for tokens, as a browser has no such clock.
        let unix_time = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let builder = if self.is_insecure { builder.insecure() } else { builder };
        let builder = self.secret.into_iter().fold(builder, SessionBuilder::secret);
        let builder = self.token.into_iter().fold(builder, SessionBuilder::token);
        self.match_id.into_iter().fold(builder, |builder, id| builder.admit_tokens(id, unix_time()))
    }
}

/// What `parse` makes of `file`, or else of `variable`. Unlike a flag, neither shows in a list of
/// processes.
fn read_private<T>(
    file: Option<&Path>,
    variable: &str,
    parse: fn(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, String> {
    let (source, bytes) = match (file, std::env::var_os(variable)) {
        (Some(file), _) => (file.display().to_string(), std::fs::read(file)),
        (None, Some(text)) => (variable.to_owned(), Ok(text.into_encoded_bytes())),
        (None, None) => return Ok(None),
    };
    let bytes = bytes.map_err(|error| format!("cannot read {source}: {error}"))?;
    parse(text::decode(&bytes).trim()).map(Some).map_err(|error| format!("{source}: {error}"))
}

/// The address of `HOST:PORT`. It is IPv4 if the name has both kinds, as the default addresses are.
///
/// # Errors
/// If there is none.
pub fn resolve(text: &str) -> Result<SocketAddr, String> {
    let found = text
        .trim()
        .to_socket_addrs()
        .map_err(|error| format!("{error}; give one such as 127.0.0.1:7000"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".to_owned())
}

/// Where a client listens so as to reach `server`: on any free port, and only on loopback if that
/// will do.
pub fn client_address(server: SocketAddr) -> SocketAddr {
    match server {
        SocketAddr::V4(_) if server.ip().is_loopback() => (Ipv4Addr::LOCALHOST, 0).into(),
        SocketAddr::V6(_) if server.ip().is_loopback() => (Ipv6Addr::LOCALHOST, 0).into(),
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}
