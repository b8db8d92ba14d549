//! The servers that a game names. There are no others.

use core::fmt;
use core::net::IpAddr;

use serde::Deserialize;

use crate::RoomError;

/// Where players meet, and how they find routes to each other. It can be read from JSON.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The `ws://` or `wss://` address of a `matchbox_server`.
    pub signalling_url: String,
    /// With none, only players on one network can reach each other.
    #[serde(default)]
    pub ice_servers: Vec<IceServer>,
    /// Sends everything through TURN, so that the other players do not learn this one's address.
    #[serde(default)]
    pub relay_only: bool,
    /// The addresses that a native player binds. With none, it binds all but loopback. A browser
    /// chooses its own.
    #[serde(default)]
    pub local_addresses: Vec<IpAddr>,
}

/// A STUN server, which tells a player their public address, or a TURN server, which also relays.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IceServer {
    pub(crate) url: String,
    #[serde(default)]
    pub(crate) username: String,
    #[serde(default)]
    pub(crate) credential: String,
}

impl IceServer {
    /// The one at `stun:host:port`.
    pub fn stun(url: impl Into<String>) -> Self {
        Self::turn(url, "", "")
    }

    /// The one at `turn:host:port`, or `turn:host:port?transport=tcp`.
    pub fn turn(
        url: impl Into<String>,
        username: impl Into<String>,
        credential: impl Into<String>,
    ) -> Self {
        Self { url: url.into(), username: username.into(), credential: credential.into() }
    }

    fn is_turn(&self) -> bool {
        has_scheme(&self.url, ["turn:", "turns:"])
    }
}

impl fmt::Debug for IceServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IceServer").field("url", &self.url).finish_non_exhaustive()
    }
}

impl Settings {
    /// Players meet at `signalling_url`, and find routes with `ice_servers`.
    pub fn new(signalling_url: impl Into<String>, ice_servers: impl Into<Vec<IceServer>>) -> Self {
        let (signalling_url, ice_servers) = (signalling_url.into(), ice_servers.into());
        Self { signalling_url, ice_servers, relay_only: false, local_addresses: Vec::new() }
    }

    pub(crate) fn has_turn(&self) -> bool {
        self.ice_servers.iter().any(IceServer::is_turn)
    }

    /// A query stays at the end, for a proxy that checks one.
    pub(crate) fn room_url(&self, name: &str) -> String {
        let (base, query) = self.signalling_url.split_at(self.base_url().len());
        format!("{}/{name}{query}", base.trim_end_matches('/'))
    }

    /// Without the query, which may hold a ticket.
    pub(crate) fn base_url(&self) -> &str {
        self.signalling_url.split('?').next().unwrap_or_default()
    }

    pub(crate) fn check(&self) -> Result<(), RoomError> {
        let mistake = |text: String| Err(RoomError::Settings(text));
        if !has_scheme(self.base_url(), ["ws://", "wss://"]) || self.signalling_url.contains(' ') {
            return mistake(format!(
                "the signalling server is {:?}: give ws://host or wss://host",
                self.base_url()
            ));
        }
        for server @ IceServer { url, username, credential } in &self.ice_servers {
            if !server.is_turn() && !has_scheme(url, ["stun:", "stuns:"]) {
                return mistake(format!(
                    "an ICE server is {url:?}: give stun:host:port or turn:host:port"
                ));
            }
            if server.is_turn() && (username.is_empty() || credential.is_empty()) {
                return mistake(format!(
                    "the TURN server at {url} needs a user name and a credential"
                ));
            }
        }
        if self.relay_only && !self.has_turn() {
            return mistake("relay_only needs a TURN server".to_owned());
        }
        Ok(())
    }
}

/// Whether a host follows one of the schemes.
fn has_scheme(url: &str, schemes: [&str; 2]) -> bool {
    let mut rests = schemes.iter().filter_map(|scheme| url.strip_prefix(scheme));
    rests.any(|rest| rest.starts_with(|first: char| first.is_alphanumeric() || first == '['))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_named() {
        let mistake = |json: &str| {
            let settings =
                serde_json::from_str::<Settings>(json).map_err(|error| error.to_string())?;
            settings.check().map_err(|error| error.to_string())
        };
        let with =
            |rest: &str| mistake(&format!(r#"{{"signalling_url": "ws://[::1]:3536", {rest}}}"#));
        assert!(mistake("{}").unwrap_err().contains("signalling_url"));
        assert!(
            mistake(r#"{"signalling_url": "http://localhost"}"#)
                .unwrap_err()
                .contains("wss://host")
        );
        assert!(with(r#""iceServers": []"#).unwrap_err().contains("ice_servers"));
        assert!(
            with(r#""ice_servers": [{"url": "stun://localhost"}]"#)
                .unwrap_err()
                .contains("stun:host")
        );
        assert!(
            with(r#""ice_servers": [{"url": "turn:localhost"}]"#)
                .unwrap_err()
                .contains("credential")
        );
        assert!(with(r#""relay_only": true"#).unwrap_err().contains("TURN"));
        assert_eq!(with(r#""ice_servers": [{"url": "stun:localhost:3478"}]"#), Ok(()));
    }

    #[test]
    fn a_room_goes_before_the_query() {
        let url = |base| Settings::new(base, []).room_url("name");
        assert_eq!(url("ws://localhost/"), "ws://localhost/name");
        assert_eq!(url("wss://localhost/rooms?ticket=7"), "wss://localhost/rooms/name?ticket=7");
    }

    #[test]
    fn a_credential_stays_out_of_logs() {
        assert!(
            !format!("{:?}", IceServer::turn("turn:localhost", "user", "hush")).contains("hush")
        );
    }
}
