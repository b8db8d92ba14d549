//! One node over real UDP: a peer, a host, a client or a spectator.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use retick_harness::access::client_address;
use retick_netcode::transport::Udp;
use retick_netcode::{Enquiry, Session, SessionBuilder, SessionError};

use super::Venue;
use crate::company::Company;
use crate::node::{self, Hands, Node};
use crate::options::{Host, Join, Peer, Settings};
use crate::playable::Playable;

/// As in the `retick` command.
const USUAL_SEATS: u8 = 2;
const LOBBY_SEATS: u8 = 4;
const FEWEST_IN_A_LOBBY: u8 = 2;
const FIRST_PORT: u16 = 7000;
/// People take longer to start their programs than bots do.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(600);
const ENQUIRY_STEP: Duration = Duration::from_millis(10);
/// After so long with no answer and no window, the player is told why.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Online<G: Playable> {
    node: Node<G, SocketAddr>,
    socket: Udp,
    now: Duration,
    title: String,
}

impl<G: Playable> Online<G> {
    pub fn peer(settings: &Settings, peer: &Peer) -> Result<Self, String> {
        let addresses = addresses::<G>(settings, peer)?;
        let no_seat = || format!("--seat must be from 0 to {}", addresses.len() - 1);
        let own = *addresses.get(usize::from(peer.seat)).ok_or_else(no_seat)?;
        let access = peer.admission.access()?;
        addresses.iter().try_for_each(|address| access.check_reach(address))?;
        let builder = Session::peer(G::default(), G::rules(settings.seed, settings.bodies))
            .local(peer.seat)
            .input_delay(settings.input_delay)
            .window_ticks(settings.window);
        let others = (0..=u8::MAX).zip(addresses).filter(|&(seat, _)| seat != peer.seat);
        let builder =
            others.fold(builder, |builder, (seat, address)| builder.remote(seat, address));
        let builder = G::Company::introduce(builder, settings.name);
        Self::start(access.grant(builder), settings, listen(peer.bind.unwrap_or(own))?, "peer")
    }

    pub fn host(settings: &Settings, host: &Host) -> Result<Self, String> {
        let mut rules = G::rules(settings.seed, settings.bodies);
        if host.lobby {
            rules = G::Company::lobby_rules(rules)
                .ok_or("this game has no lobby: add --game brawler")?;
        }
        let builder = Session::server(G::default(), rules)
            .seats(node::seats::<G>(
                settings.players,
                if host.lobby { LOBBY_SEATS } else { USUAL_SEATS },
            )?)
            .local(0)
            .input_delay(settings.input_delay)
            .replication(settings.replication.into());
        let builder = match host.lobby {
            true => G::Company::gather(builder, host.wait_for.max(FEWEST_IN_A_LOBBY)),
            false => builder.wait_for(host.wait_for),
        };
        let builder = G::Company::introduce(builder, settings.name);
        let access = host.admission.access()?;
        access.check_reach(&host.bind)?;
        Self::start(access.grant(builder), settings, listen(host.bind)?, "host")
    }

    /// Asks for the match's terms first, and calls `wait` until they have come.
    pub fn join(
        settings: Settings,
        join: &Join,
        mut wait: impl FnMut(Duration),
    ) -> Result<Self, String> {
        let access = join.admission.access()?.for_clients(join.token_file.as_deref(), 1)?.remove(0);
        access.check_reach(&join.server)?;
        let mut socket = listen(join.bind.unwrap_or(client_address(join.server)))?;
        let mut enquiry =
            access.grant_enquiry(Enquiry::new(&G::default(), join.server).timeout(CONNECT_TIMEOUT));
        let mut now = Duration::ZERO;
        let terms = loop {
            match enquiry
                .poll(now, &mut socket)
                .map_err(|error| format!("{}: {error}", join.server))?
            {
                Some(terms) => break terms,
                None if now == PATIENCE => {
                    eprintln!("waiting for {} to answer; Ctrl-C gives up", join.server)
                }
                None => {}
            }
            wait(ENQUIRY_STEP);
            now += ENQUIRY_STEP;
        };
        let settings = Settings { tick_rate: terms.tick_rate, ..settings };
        let (builder, part) = if join.spectate {
            (terms.watch(G::default()), "spectator")
        } else {
            let guest = G::Company::introduce(terms.accept(G::default()), settings.name);
            (
                join.seat
                    .into_iter()
                    .fold(guest.input_delay(settings.input_delay), SessionBuilder::local),
                "guest",
            )
        };
        Self::start(access.grant(builder), &settings, socket, part)
    }

    fn start(
        builder: SessionBuilder<G, SocketAddr>,
        settings: &Settings,
        socket: Udp,
        part: &str,
    ) -> Result<Self, String> {
        let node = Node::start(builder.connect_timeout(CONNECT_TIMEOUT), settings)?;
        let title =
            format!("{part} at {}", socket.local_addr().map_err(|error| error.to_string())?);
        Ok(Self { node, socket, now: Duration::ZERO, title })
    }
}

#[expect(clippy::disallowed_methods, reason = "the others answer in real time")]
pub fn sleep(time: Duration) {
    std::thread::sleep(time);
}

fn listen(bind: SocketAddr) -> Result<Udp, String> {
    Udp::bind(bind).map_err(|error| format!("cannot listen on {bind}: {error}"))
}

/// The address of every seat.
fn addresses<G: Playable>(settings: &Settings, peer: &Peer) -> Result<Vec<SocketAddr>, String> {
    let listed = u8::try_from(peer.peers.len()).unwrap_or(u8::MAX);
    match settings.players {
        players if listed == 0 => {
            let ports = (FIRST_PORT..).take(node::seats::<G>(players, USUAL_SEATS)?.into());
            Ok(ports.map(|port| (Ipv4Addr::LOCALHOST, port).into()).collect())
        }
        Some(players) if players != listed => {
            Err(format!("--peers lists {listed} seats, but --players is {players}"))
        }
        _ => node::seats::<G>(Some(listed), USUAL_SEATS).map(|_| peer.peers.clone()),
    }
}

impl<G: Playable> Venue for Online<G> {
    type Game = G;
    type Address = SocketAddr;

    fn node(&self) -> &Node<G, SocketAddr> {
        &self.node
    }

    fn node_mut(&mut self) -> &mut Node<G, SocketAddr> {
        &mut self.node
    }

    fn update(&mut self, elapsed: Duration, hands: Hands<G>) -> Result<(), SessionError> {
        self.now += elapsed;
        self.node.update(self.now, &mut self.socket, hands)
    }

    fn title(&self) -> &str {
        &self.title
    }
}
