//! The commands that play in real time: `peer`, `serve` and `join`.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use retick_netcode::token::{ParseError, Token};

use super::{AnyGame, Call};
use crate::access::Access;
use crate::driver::Part;
use crate::live::Cast;
use crate::scenario::Topology;
use crate::{Error, NodeId, Scenario};

const FIRST_PORT: u16 = 7000;

impl Call<'_> {
    /// What `parse` makes of the file that `flag` names, or else of `variable`. Neither shows in a list of processes.
    fn private<T>(
        &self,
        flag: &str,
        variable: &str,
        parse: fn(&str) -> Result<T, ParseError>,
    ) -> Result<Option<T>, Error> {
        let (source, text) = match (self.get::<PathBuf>(flag), std::env::var_os(variable)) {
            (Some(path), _) => (path.display().to_string(), std::fs::read(path)),
            (None, Some(text)) => (variable.to_owned(), Ok(text.into_encoded_bytes())),
            (None, None) => return Ok(None),
        };
        let text = text.map_err(|error| Error::new(format!("cannot read {source}: {error}")))?;
        parse(&String::from_utf8_lossy(&text))
            .map(Some)
            .map_err(|error| Error::new(format!("{source}: {error}")))
    }

    fn access(&self) -> Result<Access, Error> {
        let (secret, match_id) =
            (self.private("secret-file", "RETICK_SECRET", FromStr::from_str)?, self.get("match-id"));
        if match_id.is_some() && secret.is_none() {
            return Err(Error::new("--match-id needs the secret: add --secret-file, or set RETICK_SECRET"));
        }
        Ok(Access { secret, token: None, match_id, is_insecure: self.flags.get_flag("insecure") })
    }

    /// One for each of `count` clients, or none at all.
    fn tokens(&self, count: u16) -> Result<Vec<Token>, Error> {
        let parse = |text: &str| text.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>();
        match self.private("token-file", "RETICK_TOKEN", parse)? {
            Some(tokens) if tokens.len() != usize::from(count) => {
                Err(Error::new(format!("there are {} tokens, but --clients is {count}", tokens.len())))
            }
            tokens => Ok(tokens.unwrap_or_default()),
        }
    }

    pub(super) fn peer(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        let (seat, mut addresses) = (self.given::<u16>("seat") as u8, self.all::<SocketAddr>("peers"));
        if addresses.is_empty() {
            let ports = (FIRST_PORT..).take(scenario.players.into());
            addresses.extend(ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))));
        } else if self.flags.contains_id("players") && addresses.len() != usize::from(scenario.players) {
            return Err(Error::new(format!(
                "--peers lists {} seats, but --players is {}",
                addresses.len(),
                scenario.players
            )));
        }
        (scenario.topology, scenario.players) =
            (Topology::Peer, addresses.len().try_into().unwrap_or(u16::MAX));
        let no_seat = || Error::new(format!("--seat must be from 0 to {}", addresses.len() - 1));
        let own = *addresses.get(usize::from(seat)).ok_or_else(no_seat)?;
        let access = self.access()?;
        addresses.iter().try_for_each(|address| access.check_reach(address))?;
        let part = Part::Peer { seat, addresses: addresses.into_iter().map(Some).collect(), rejoins: false };
        self.play(game, scenario, vec![(NodeId::Player(seat), part, self.get("bind").unwrap_or(own), access)])
    }

    pub(super) fn serve(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let part = Part::Server { wait_for: self.get("wait-for").unwrap_or(scenario.players) };
        let (access, bind) = (self.access()?, self.given("bind"));
        access.check_reach(&bind)?;
        self.play(game, scenario, vec![(NodeId::Server, part, bind, access)])
    }

    pub(super) fn join(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let (server, count, first_seat) =
            (self.given::<SocketAddr>("server"), self.given::<u16>("clients"), self.get::<u16>("seat"));
        let is_spectating = self.flags.get_flag("spectate");
        let (access, tokens) = (self.access()?, self.tokens(count)?);
        let access =
            |number: u8| Access { token: tokens.get(usize::from(number)).cloned(), ..access.clone() };
        access(0).check_reach(&server)?;
        let bind = match (self.get::<SocketAddr>("bind"), server) {
            (Some(bind), _) if bind.port() != 0 && count > 1 => {
                return Err(Error::new("with several clients, --bind needs port 0"));
            }
            (Some(bind), _) => bind,
            (None, SocketAddr::V4(_)) if server.ip().is_loopback() => (Ipv4Addr::LOCALHOST, 0).into(),
            (None, SocketAddr::V6(_)) if server.ip().is_loopback() => (Ipv6Addr::LOCALHOST, 0).into(),
            (None, SocketAddr::V4(_)) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            (None, SocketAddr::V6(_)) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        };
        if !is_spectating && first_seat.unwrap_or(0) + count > scenario.players {
            let seats = scenario.players;
            return Err(Error::new(format!(
                "the clients do not fit in {seats} seats: give --players as on the server"
            )));
        }
        let node = |number: u8| match first_seat.map(|first| (first as u8).wrapping_add(number)) {
            _ if is_spectating => {
                (NodeId::Spectator(number), Part::Spectator { host: server }, bind, access(number))
            }
            seat => {
                (NodeId::Player(seat.unwrap_or(number)), Part::Client { seat, server }, bind, access(number))
            }
        };
        self.play(game, scenario, (0..=u8::MAX).take(count.into()).map(node).collect())
    }

    fn play(
        &self,
        game: &dyn AnyGame,
        mut scenario: Scenario,
        nodes: Vec<(NodeId, Part, SocketAddr, Access)>,
    ) -> Result<bool, Error> {
        if scenario.encrypted && nodes.iter().any(|(.., access)| access.is_open()) {
            return Err(Error::new("`encrypted` needs a secret: add --secret-file, or set RETICK_SECRET"));
        }
        // The network and its faults are the real ones.
        scenario.faults.clear();
        let cast = Cast { nodes, patience: Duration::from_secs(self.given::<u32>("wait-s").into()) };
        let outcome = game.play_live(&scenario, cast, self.recording(&mut self.claims())?.as_ref())?;
        self.print(&outcome)?;
        Ok(outcome.ok)
    }
}
