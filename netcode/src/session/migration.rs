//! Turning a client that has won its election into a server, and passing on who hosts.

use retick::math::Fx;
use retick::{Game, Player};

use super::Session;
use super::topology::Topology;
use crate::connection::{Dialler, LinkId};
use crate::event::Event;
use crate::follower::Mandate;
use crate::links::{Remote, Ruling};
use crate::protocol::intent::HeirIntent;
use crate::protocol::post::{Post, Reign};
use crate::protocol::{Reject, require};
use crate::server::Server;
use crate::transport::Address;

impl<G: Game, A: Address> Session<G, A> {
    /// Whether this node completes the records for others: it is offline or a server, or has taken
    /// over from one.
    pub fn is_host(&self) -> bool {
        matches!(self.topology, Topology::Server(_))
    }

    /// A client of a host that has gone dials this node. It asks again until one takes it.
    pub(super) fn judge_heir(&mut self, dialler: &Dialler<A>, theirs: HeirIntent) -> Ruling {
        let is_on_its_card =
            |seat| self.board.card(seat).is_some_and(|card| card.incarnation == theirs.incarnation);
        // With no key, an address is all the proof there is.
        let is_proved =
            |seat| dialler.is_invited() || self.board.address(seat) == Some(&dialler.address);
        let is_known = theirs.seats.iter().all(|seat| is_on_its_card(seat) && is_proved(seat));
        let is_another =
            !theirs.seats.is_empty() && theirs.seats.intersection(self.local_players()).is_empty();
        let answer = match &mut self.topology {
            _ if !(is_known && is_another) => None,
            Topology::Follower(follower) => follower.judge_heir(theirs, &self.board, &self.clock),
            Topology::Server(server) => server.judge_heir(theirs),
            _ => None,
        };
        answer.map_or(Ruling::Wait, Ruling::Accept)
    }

    #[cold]
    pub(super) fn take_office_if_elected(&mut self) {
        let Topology::Follower(follower) = &mut self.topology else { return };
        let Some(mandate) = follower.mandate(&self.board, &self.links, &self.timeline, &self.clock)
        else {
            return;
        };
        let Mandate { seats, reign, house, vacancy, sends_state, rules } = mandate;
        log::info!("this node hosts from tick {}", reign.inherited);
        self.timeline.rewind_to(reign.inherited);
        self.keys.send_again_after(self.timeline.world(reign.inherited));
        self.links.retain_dials(|_| false);
        let mut server =
            Server::new(self.timeline.start.seats(), seats, rules, sends_state, 0, house);
        server.succeed(
            reign,
            (vacancy.seats, vacancy.ceded()),
            &self.links,
            &self.timeline,
            &self.clock,
        );
        self.topology = Topology::Server(server);
        self.open_keys(Player::SERVER);
        self.delay.forget_link();
        self.pacer.set_pace(Fx::ZERO);
        self.feeder.become_provisional();
        self.audience.open(house.spectator_delay_ticks);
        self.board.retain(|seat, _| seat != Player::SERVER && !vacancy.seats.contains(seat));
        self.renew_own_cards();
        self.links.iter_mut().for_each(|(_, link)| link.post.knows_reign = false);
        self.timeline.tell(Event::HostChanged { host: seats.lowest().unwrap_or(Player::SERVER) });
    }

    /// A new host knows of no pause, and is asked again.
    fn renew_own_cards(&mut self) {
        let holders: Vec<_> = self.board.holds().map(|(seat, _)| seat).collect();
        holders.into_iter().for_each(|seat| self.board.edit(seat, |card| card.hold = None));
        self.pauses.at = None;
        self.own_cards.hold = self.own_cards.hold.map(|_| self.tick_for_a_pause());
        self.own_cards.version += 1;
    }

    pub(super) fn take_reign(&mut self, id: LinkId, reign: Reign) -> Result<(), Reject> {
        let (Remote::Host, Topology::Follower(follower)) =
            (&self.links[id].remote, &mut self.topology)
        else {
            return Err(Reject::WrongSender);
        };
        let is_new_host = follower.is_electing();
        require(
            follower.house().migrates
                && (!is_new_host || reign.inherited >= self.timeline.verified()),
            Reject::OutOfTurn,
        )?;
        self.links.set_heir_key(reign.key, follower.seats().is_empty());
        // The key is the endpoint's to keep.
        follower.take_reign(Reign { key: None, ..reign }, &mut self.timeline, &mut self.keys);
        if is_new_host {
            self.renew_own_cards();
        }
        Ok(())
    }

    pub(super) fn send_reign(&mut self, id: LinkId) {
        let reign = match &self.topology {
            Topology::Server(server) => server.reign(),
            Topology::Follower(follower) => follower.reign(),
            Topology::Peer(_) | Topology::Playback(_) => None,
        };
        let link = &self.links[id];
        let is_owed = !link.post.knows_reign
            && link.connection.lane_room() > 0
            && (link.client().is_some() || link.is_spectator());
        if let Some(reign) = reign.filter(|_| is_owed) {
            let key = self.links.heir_key(link.is_spectator());
            self.links[id].connection.post(&Post::Reign(Reign { key, ..reign }));
            self.links[id].post.knows_reign = true;
        }
    }
}
