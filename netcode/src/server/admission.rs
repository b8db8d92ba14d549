//! Which seats a client that dials is given.

use retick::{Game, Players};

use super::Server;
use super::quorum::Quorum;
use super::seat::Seat;
use crate::connection::{Connection, Dialler, LinkId, QUIET};
use crate::event::Node;
use crate::links::{Client, Links, Remote, Ruling};
use crate::play::SessionClock;
use crate::protocol::datagram::Farewell;
use crate::protocol::intent::Intent;
use crate::protocol::refusal::Objection;
use crate::replication::Feed;
use crate::timeline::Timeline;
use crate::transport::Address;

impl<G: Game> Server<G> {
    pub fn judge<A: Address>(
        &self,
        dialler: &Dialler<A>,
        links: &Links<A>,
        clock: &SessionClock,
    ) -> Ruling {
        let Intent::Client { seats: named, any, resume_key, .. } = dialler.intent else {
            return Ruling::Refuse(Objection::Topology);
        };
        let named = named.get();
        let resumed =
            self.seats_where(|seat| resume_key.is_some() && self.resume_keys[seat] == resume_key);
        let silent = links
            .clients()
            .filter(|(_, link, _)| link.connection.is_silent_for(QUIET, clock.now()));
        // A player who comes back before the old link has timed out takes its place, if it can show
        // that it is that player. With no secret, only the address shows anything.
        let is_predecessor = |id: LinkId, client: &Client| {
            dialler.replaces(id)
                || dialler.is_invited()
                    && !client.seats.intersection(named.union(resumed)).is_empty()
        };
        let contested = self.quorum.as_ref().map_or(Players::NONE, Quorum::contested);
        let (mut inherited, mut expiring) = (Players::NONE, self.awaited.0.union(contested));
        for (id, _, client) in silent {
            let seats = if is_predecessor(id, client) { &mut inherited } else { &mut expiring };
            *seats = seats.union(client.seats);
        }
        let free =
            self.seats_where(|seat| self.seats[seat].is_none()).without(contested).union(inherited);
        match self.grant(named, any, free, inherited.union(resumed)) {
            Ok(granted) => Ruling::Accept(self.welcome(granted)),
            // It may be the successor of a silent one all the same, which the timeout will show.
            Err(_) if self.grant(named, any, free.union(expiring), resumed).is_ok() => Ruling::Wait,
            Err(objection) => Ruling::Refuse(objection),
        }
    }

    pub(super) fn welcome(&self, granted: Players) -> Intent {
        Intent::Host {
            granted: granted.into(),
            sends_state: self.sends_state,
            delay_ticks: 0,
            house: self.house,
        }
    }

    pub fn taken(&self) -> Players {
        self.seats_where(|seat| self.seats[seat].is_some())
    }

    /// Whether a seat is free, or soon may be because its client is silent.
    pub fn has_room<A: Address>(&self, links: &Links<A>) -> bool {
        self.taken().len() < self.seats.len()
            || links.clients().any(|(_, link, _)| link.is_interrupted)
    }

    /// The `named` seats and `any` more: first those that the dialler had before, and last those
    /// that another may come back to.
    fn grant(
        &self,
        named: Players,
        any: u8,
        free: Players,
        had: Players,
    ) -> Result<Players, Objection> {
        if let Some(taken) = named.without(free).lowest() {
            return Err(Objection::SeatTaken(taken));
        }
        let mut choice: Vec<_> = free.without(named).iter().collect();
        choice.sort_by_key(|&seat| (!had.contains(seat), self.resume_keys[seat.index()].is_some()));
        let granted = named.union(choice.into_iter().take(any.into()).collect());
        if granted.len() < (named.len() + usize::from(any)).max(1) {
            Err(Objection::Full)
        } else {
            Ok(granted)
        }
    }

    /// Seats the client of a new link, in place of any that had those seats. `[theirs, ours]` are
    /// what the two ends said.
    pub fn connected<A: Address>(
        &mut self,
        connection: Connection<A>,
        intents: [Intent; 2],
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        let [theirs, Intent::Host { granted, .. }] = intents else { return };
        let (incarnation, resume_key, has_data) = match theirs {
            Intent::Client { incarnation, resume_key, has_data, .. } => {
                (incarnation, resume_key, has_data)
            }
            Intent::Heir(heir) => (heir.incarnation, None, false),
            _ => return,
        };
        let granted = granted.get();
        let Some(lowest) = granted.lowest() else { return };
        while let Some(old) = links.find(|link| {
            link.client().is_some_and(|old| !old.seats.intersection(granted).is_empty())
        }) {
            self.dismiss(old, Farewell::Dropped { with_majority: true }, links, timeline);
        }
        let world = timeline.world(timeline.settled());
        for player in granted {
            // Only an heir finds its seat still there.
            self.seats[player.index()]
                .get_or_insert_with(|| Seat::new(world.last_command(player)))
                .awaits_data |= has_data;
            self.resume_keys[player.index()] = resume_key;
        }
        self.awaited.0 = self.awaited.0.without(granted);
        let client = Remote::Client(Client::new(granted, incarnation.max(1)));
        let id = links.open(
            connection,
            (Node::Client(lowest), client),
            Feed::for_player(self.sends_state),
            timeline.events(),
        );
        self.note_heard_by(&links[id], clock);
    }

    pub(super) fn dismiss<A: Address>(
        &mut self,
        id: LinkId,
        farewell: Farewell,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
    ) {
        let link_name = links[id].connection.name();
        if let Some(Remote::Client(client)) = links.close(id, Some(farewell), timeline.events()) {
            self.release(&client, false);
            if let (Farewell::Kicked, Some(quorum)) = (farewell, &mut self.quorum) {
                quorum.note_kick(link_name, client.seats);
            }
        }
    }

    /// The link of `client` has closed. `is_ceded` if it has no say in who hosts any more.
    pub fn release(&mut self, client: &Client, is_ceded: bool) {
        self.quorum.iter_mut().filter(|_| is_ceded).for_each(|quorum| quorum.cede(client.seats));
        client.seats.iter().for_each(|seat| self.seats[seat.index()] = None);
    }

    fn seats_where(&self, holds: impl Fn(usize) -> bool) -> Players {
        Players::below(self.seats.len() as u16).iter().filter(|seat| holds(seat.index())).collect()
    }
}
