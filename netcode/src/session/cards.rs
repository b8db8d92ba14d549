//! Keeping the board: whose word a card is taken on, and putting up this node's own.

use core::time::Duration;

use retick::{Game, Player};

use super::Session;
use super::topology::Topology;
use crate::connection::LinkId;
use crate::links::Remote;
use crate::protocol::post::{Card, Post};
use crate::protocol::{Reject, require};
use crate::transport::Address;

impl<G: Game, A: Address> Session<G, A> {
    /// `address` is where the sender reaches that seat, unless it `is_senders`.
    pub(super) fn take_card(
        &mut self,
        id: LinkId,
        (seat, is_senders): (Player, bool),
        card: Card,
        address: Option<A>,
    ) -> Result<(), Reject> {
        let link = &self.links[id];
        let address = if is_senders { Some(link.connection.address().clone()) } else { address };
        match (&link.remote, &mut self.topology) {
            (Remote::Host, Topology::Follower(_)) => self.board.put(seat, card, address),
            (Remote::Client(client), Topology::Server(server)) => {
                require(client.seats.contains(seat), Reject::ForeignSeat)?;
                server.introduce(seat, card.data);
                let (incarnation, address) =
                    (client.incarnation, Some(link.connection.address().clone()));
                let granted = self.board.card(seat).and_then(|old| old.hold);
                let may_pause = self.status == crate::Status::Playing
                    && self.has_pause_time(seat, Duration::ZERO);
                // A client only asks for a pause. The server names the tick, and keeps to it.
                let hold = card
                    .hold
                    .filter(|_| may_pause)
                    .map(|_| granted.unwrap_or(self.tick_for_a_pause()));
                self.board.put(seat, Card { incarnation, hold, ..card }, address);
            }
            (Remote::Peer(_), Topology::Peer(peer)) => {
                require(seat != Player::SERVER, Reject::ForeignSeat)?;
                let is_older =
                    |old: &Card| old.incarnation == card.incarnation && old.version >= card.version;
                // Cards pass from peer to peer, so most come more than once.
                if peer.may_be_of_a_member(seat, &card)
                    && !self.board.card(seat).is_some_and(is_older)
                {
                    address
                        .iter()
                        .for_each(|address| peer.learn_address(seat, card.incarnation, address));
                    self.board.put(seat, card, address);
                }
            }
            _ => return Err(Reject::WrongSender),
        }
        Ok(())
    }

    /// Takes down the cards of those who have gone, and puts up or sends this node's own.
    pub(super) fn keep_board(&mut self) {
        if let Topology::Server(server) = &self.topology {
            server.keep_board(&mut self.board, &self.links);
        }
        let (own, Some(speaker)) = (self.topology.seats(), self.speaker()) else { return };
        let own_cards = &mut self.own_cards;
        let server_seat = self.board.server();
        let card = |seat| {
            let card = own_cards.card(seat, speaker, self.incarnation);
            (seat, Card { data: card.data.filter(|_| Some(seat) != server_seat), ..card })
        };
        let has_news = own_cards.published < own_cards.version;
        match &mut self.topology {
            Topology::Peer(peer) if peer.is_in_a_roster() => {
                self.board
                    .retain(|seat, card| own.contains(seat) || peer.may_be_of_a_member(seat, card));
                for (seat, card) in own.iter().map(card).filter(|_| has_news) {
                    peer.introduce(seat, card.data);
                    self.board.put(seat, card, None);
                }
            }
            Topology::Server(server) => {
                for (seat, card) in own.iter().chain(server_seat).map(card).filter(|_| has_news) {
                    server.introduce(seat, card.data);
                    self.board.put(seat, card, None);
                }
            }
            Topology::Follower(follower) if has_news && !follower.is_between_hosts() => {
                let Some(id) = self.links.find(|link| matches!(link.remote, Remote::Host)) else {
                    return;
                };
                let server = &mut self.links[id].connection;
                if server.lane_room() < own.len() {
                    return;
                }
                for (seat, card) in own.iter().map(card) {
                    follower.introduce(seat, card.data);
                    server.post(&Post::Card { seat, is_senders: true, card, address: &[] });
                }
            }
            _ => return,
        }
        own_cards.published = own_cards.version;
    }
}
