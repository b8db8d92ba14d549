//! The commands that play in real time: `peer`, `serve` and `join`.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use super::{AnyGame, Call};
use crate::driver::Part;
use crate::live::Cast;
use crate::scenario::Topology;
use crate::{Error, NodeId, Scenario};

const FIRST_PORT: u16 = 7000;

impl Call<'_> {
    pub(super) fn peer(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        let (seat, mut addresses) = (self.given::<u8>("seat"), self.all::<SocketAddr>("peers"));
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
            (Topology::Peer, addresses.len().try_into().unwrap_or(u8::MAX));
        let no_seat = || Error::new(format!("--seat must be from 0 to {}", addresses.len() - 1));
        let own = *addresses.get(usize::from(seat)).ok_or_else(no_seat)?;
        let part = Part::Peer { seat, addresses: addresses.into_iter().map(Some).collect() };
        self.play(game, scenario, vec![(NodeId::Player(seat), part, self.get("bind").unwrap_or(own))])
    }

    pub(super) fn serve(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let part = Part::Server { wait_for: self.get("wait-for").unwrap_or(scenario.players) };
        self.play(game, scenario, vec![(NodeId::Server, part, self.given("bind"))])
    }

    pub(super) fn join(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let (server, count, first_seat) =
            (self.given::<SocketAddr>("server"), self.given::<u8>("clients"), self.get::<u8>("seat"));
        let is_spectating = self.flags.get_flag("spectate");
        let bind = match (self.get::<SocketAddr>("bind"), server) {
            (Some(bind), _) if bind.port() != 0 && count > 1 => {
                return Err(Error::new("with several clients, --bind needs port 0"));
            }
            (Some(bind), _) => bind,
            (None, _) if !server.ip().is_loopback() => {
                return Err(Error::new(format!(
                    "{server} cannot be reached from loopback: add --bind 0.0.0.0:0, or [::]:0"
                )));
            }
            (None, SocketAddr::V4(_)) => (Ipv4Addr::LOCALHOST, 0).into(),
            (None, SocketAddr::V6(_)) => (Ipv6Addr::LOCALHOST, 0).into(),
        };
        if !is_spectating && first_seat.unwrap_or(0) + count > scenario.players {
            let seats = scenario.players;
            return Err(Error::new(format!(
                "the clients do not fit in {seats} seats: give --players as on the server"
            )));
        }
        let node = |number: u8| match first_seat.map(|first| first + number) {
            _ if is_spectating => (NodeId::Spectator(number), Part::Spectator { host: server }, bind),
            seat => (NodeId::Player(seat.unwrap_or(number)), Part::Client { seat, server }, bind),
        };
        self.play(game, scenario, (0..count).map(node).collect())
    }

    fn play(
        &self,
        game: &dyn AnyGame,
        mut scenario: Scenario,
        nodes: Vec<(NodeId, Part, SocketAddr)>,
    ) -> Result<bool, Error> {
        // The network and its faults are the real ones.
        scenario.faults.clear();
        let cast = Cast { nodes, patience: Duration::from_secs(self.given::<u32>("wait-s").into()) };
        let outcome = game.play_live(&scenario, cast, self.recording().as_ref())?;
        self.print(&outcome);
        Ok(outcome.ok)
    }
}
