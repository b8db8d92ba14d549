//! The commands that play in real time: `peer`, `serve` and `join`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use super::{AnyGame, Call};
use crate::access::{Access, client_address};
use crate::driver::Part;
use crate::live::Cast;
use crate::scenario::Topology;
use crate::{Error, NodeId, Scenario};

const FIRST_PORT: u16 = 7000;

impl Call<'_> {
    fn access(&self) -> Result<Access, Error> {
        let (file, is_insecure) =
            (self.get::<PathBuf>("secret-file"), self.flags.get_flag("insecure"));
        Access::read(file.as_deref(), self.get("match-id"), is_insecure).map_err(Error::new)
    }

    pub(super) fn peer(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        let (seat, mut addresses) =
            (self.given::<u16>("seat") as u8, self.all::<SocketAddr>("peers"));
        if addresses.is_empty() {
            let ports = (FIRST_PORT..).take(scenario.players.into());
            addresses.extend(ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))));
        } else if self.flags.contains_id("players")
            && addresses.len() != usize::from(scenario.players)
        {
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
        addresses.iter().try_for_each(|address| access.check_reach(address)).map_err(Error::new)?;
        let part = Part::Peer {
            seat,
            addresses: addresses.into_iter().map(Some).collect(),
            rejoins: false,
        };
        self.play(
            game,
            scenario,
            vec![(NodeId::Player(seat), part, self.get("bind").unwrap_or(own), access)],
        )
    }

    pub(super) fn serve(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let part = Part::Server { wait_for: self.get("wait-for").unwrap_or(scenario.players) };
        let (access, bind) = (self.access()?, self.given("bind"));
        access.check_reach(&bind).map_err(Error::new)?;
        self.play(game, scenario, vec![(NodeId::Server, part, bind, access)])
    }

    pub(super) fn join(&self) -> Result<bool, Error> {
        let (mut scenario, game) = self.scenario()?;
        scenario.topology = Topology::Server;
        let (server, count, first_seat) = (
            self.given::<SocketAddr>("server"),
            self.given::<u16>("clients"),
            self.get::<u16>("seat"),
        );
        let is_spectating = self.flags.get_flag("spectate");
        let token_file = self.get::<PathBuf>("token-file");
        let accesses =
            self.access()?.for_clients(token_file.as_deref(), count.into()).map_err(Error::new)?;
        let access = |number: u8| accesses[usize::from(number)].clone();
        accesses[0].check_reach(&server).map_err(Error::new)?;
        let bind = self.get("bind").unwrap_or(client_address(server));
        if bind.port() != 0 && count > 1 {
            return Err(Error::new("with several clients, --bind needs port 0"));
        }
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
            seat => (
                NodeId::Player(seat.unwrap_or(number)),
                Part::Client { seat, server },
                bind,
                access(number),
            ),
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
            return Err(Error::new(
                "`encrypted` needs a secret: add --secret-file, or set RETICK_SECRET",
            ));
        }
        // The network and its faults are the real ones.
        scenario.faults.clear();
        let cast =
            Cast { nodes, patience: Duration::from_secs(self.given::<u32>("wait-s").into()) };
        let outcome =
            game.play_live(&scenario, cast, self.recording(&mut self.claims())?.as_ref())?;
        self.print(&outcome)?;
        Ok(outcome.ok)
    }
}
