//! Telling one who enquires the terms of this node's match.

use retick::{Game, Players};

use super::Session;
use super::topology::Topology;
use crate::connection::Connection;
use crate::event::Node;
use crate::limits::MAX_ENQUIRERS;
use crate::links::{Remote, Ruling};
use crate::protocol::intent::{House, Intent};
use crate::protocol::invitation::{Particulars, Place, Reply};
use crate::replication::Feed;
use crate::transport::{Address, Transport};

impl<G: Game, A: Address> Session<G, A> {
    pub(super) fn judge_enquirer(&self) -> Ruling {
        let present = self.links.iter().filter(|(_, link)| matches!(link.remote, Remote::Enquirer));
        if present.count() >= MAX_ENQUIRERS || self.topology.feedable(&self.timeline).is_none() {
            return Ruling::Wait;
        }
        Ruling::Accept(Intent::Host {
            granted: Players::NONE.into(),
            sends_state: false,
            delay_ticks: 0,
            house: House::default(),
        })
    }

    /// The link closes once the reply has been acknowledged.
    pub(super) fn invite(
        &mut self,
        mut connection: Connection<A>,
        transport: &impl Transport<Address = A>,
    ) {
        let (house, world) = (self.topology.house(), self.timeline.world(self.timeline.verified()));
        let (mut players, mut addresses) = (world.humans(), Vec::new());
        let place = match &mut self.topology {
            Topology::Server(server) => {
                players = server.taken();
                if server.has_room(&self.links) { Place::Client } else { Place::None }
            }
            Topology::Peer(peer) => {
                players = peer.seated();
                peer.offer_place(connection.address(), &self.clock)
            }
            Topology::Follower(_) | Topology::Playback(_) => Place::None,
        };
        // One who may only watch learns no address.
        let place = if connection.is_for_watching() { Place::None } else { place };
        if let (Place::Peer { .. }, Topology::Peer(peer)) = (place, &self.topology) {
            addresses.extend(world.all_seats().iter().map(|seat| {
                let mut bytes = Vec::new();
                peer.address_of(seat)
                    .inspect(|address| transport.write_address(address, &mut bytes));
                bytes
            }));
        }
        let (tick_rate, seats, seed) = (world.tick_rate(), world.seats(), world.given_seed());
        let configs = [&self.timeline.start, world]
            .map(|world| *world.config_as::<G::Config>().expect("a world holds its config"));
        let particulars =
            Particulars { tick_rate, seats, seed, players: players.into(), place, house };
        connection.send_message(Reply { particulars, configs, addresses }.encode());
        self.links.open(
            connection,
            (Node::Enquirer, Remote::Enquirer),
            Feed::default(),
            self.timeline.events(),
        );
    }
}
