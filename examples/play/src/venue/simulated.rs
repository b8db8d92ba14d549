//! A whole match in one process: the player's node, the bots' and any server, on the harness's
//! network.

use std::time::Duration;

use retick::Player;
use retick_harness::network::{Link, Outage, SimulatedNetwork};
use retick_netcode::{Session, SessionError};

use super::Venue;
use crate::company::Company;
use crate::node::{self, Hands, Node};
use crate::options::{Settings, Simulation, Topology};
use crate::playable::Playable;

const USUAL_SEATS: u8 = 4;
const SHOWN: Player = Player(0);
/// A slow frame is cut into steps of at most this, so that the frame rate does not add to the round
/// trip.
const LONGEST_STEP: Duration = Duration::from_millis(18);
/// On a machine that cannot keep up, the match slows down rather than falling ever further behind.
const LONGEST_FRAME: Duration = Duration::from_millis(200);
/// The most that a session allows, so that nobody is dropped for trying the worst settings.
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Simulated<G: Playable> {
    /// A node's address is its seat.
    pub network: SimulatedNetwork<Player>,
    /// The one that is shown comes first.
    pub(super) nodes: Vec<(Player, Node<G, Player>)>,
    title: &'static str,
}

impl<G: Playable> Simulated<G> {
    pub fn start(settings: &Settings, simulation: &Simulation) -> Result<Self, String> {
        let seats = node::seats::<G>(settings.players, USUAL_SEATS)?;
        let (game, rules) = (G::default(), G::rules(settings.seed, settings.bodies));
        let lobby_rules = G::Company::lobby_rules(rules);
        let rules = lobby_rules.unwrap_or(rules);
        let has_server = simulation.topology.unwrap_or(G::TOPOLOGY) == Topology::Server;
        let start = |address: Player| {
            let builder = if address == Player::SERVER {
                Session::server(game.clone(), rules).replication(settings.replication.into())
            } else if has_server {
                Session::client(game.clone(), rules, Player::SERVER)
                    .local(address.0)
                    .input_delay(settings.input_delay)
            } else {
                (0..seats)
                    .filter(|&seat| seat != address.0)
                    .fold(Session::peer(game.clone(), rules), |peer, seat| {
                        peer.remote(seat, Player(seat))
                    })
                    .local(address.0)
                    .input_delay(settings.input_delay)
                    .window_ticks(settings.window)
            };
            let name = settings.name.filter(|_| address == SHOWN);
            let builder = match (address, lobby_rules) {
                (Player::SERVER, Some(_)) => G::Company::gather(builder, seats),
                (Player::SERVER, None) => builder.wait_for(seats),
                _ if has_server => G::Company::introduce(builder, name),
                _ => G::Company::introduce(G::Company::gather(builder, seats), name),
            };
            let mut node = Node::start(builder.seats(seats).timeout(TIMEOUT), settings)?;
            node.is_bot |= address != SHOWN;
            Ok((address, node))
        };
        let addresses = (0..seats).map(Player).chain(has_server.then_some(Player::SERVER));
        let link = Link::new(simulation.rtt_ms, simulation.jitter_ms, simulation.loss_percent);
        Ok(Self {
            nodes: addresses.map(start).collect::<Result<_, String>>()?,
            network: SimulatedNetwork::new(settings.seed, settings.tick_rate, link),
            title: if has_server { "simulated client" } else { "simulated peer" },
        })
    }

    /// Nothing reaches or leaves the shown node for this long.
    pub fn black_out(&mut self, time: Duration) {
        self.network.disturb(Outage::blackout(SHOWN, self.network.now() + time));
    }
}

impl<G: Playable> Venue for Simulated<G> {
    type Game = G;
    type Address = Player;

    fn node(&self) -> &Node<G, Player> {
        &self.nodes[0].1
    }

    fn node_mut(&mut self) -> &mut Node<G, Player> {
        &mut self.nodes[0].1
    }

    fn update(&mut self, elapsed: Duration, hands: Hands<G>) -> Result<(), SessionError> {
        let elapsed = elapsed.min(LONGEST_FRAME);
        let steps = elapsed.as_micros().div_ceil(LONGEST_STEP.as_micros()) as u32;
        for _ in 0..steps {
            let now = self.network.now() + elapsed / steps;
            self.network.advance_to(now);
            for (address, node) in &mut self.nodes {
                node.update(now, &mut self.network.socket(*address), hands)?;
            }
        }
        self.nodes[1..].iter_mut().for_each(|(_, node)| node.events.clear());
        Ok(())
    }

    fn title(&self) -> &str {
        self.title
    }
}
