//! A peer's part in the lobby and the board: whom it waits for, what it offers, and whose cards
//! count.

use retick::{Game, Player, PlayerData, Players};

use super::{Peer, PeerPhase};
use crate::connection::QUIET;
use crate::links::Links;
use crate::pacing::Pacer;
use crate::play::{Minority, SessionClock};
use crate::post::Board;
use crate::protocol::intent::House;
use crate::protocol::invitation::Place;
use crate::protocol::post::{Card, Readers, Readiness};
use crate::timeline::Timeline;
use crate::transport::Address;

impl<G: Game, A: Address> Peer<G, A> {
    #[inline]
    pub fn house(&self) -> House {
        self.settings.house
    }

    pub fn seated(&self) -> Players {
        self.seat_table.seated()
    }

    /// The processes that now have the seats of `audience`.
    pub fn readers(&self, audience: Players) -> Readers {
        Readers::among(self.membership.tenures(), audience)
    }

    /// Whether a roster with this peer has been decided, so that all in it know whose its cards
    /// are.
    pub fn is_in_a_roster(&self) -> bool {
        self.seat_table.is_veteran()
            && matches!(self.phase, PeerPhase::WarmingUp { .. } | PeerPhase::Playing)
    }

    /// A peer with no roster cannot tell, and sorts its cards out once it has one.
    pub fn may_be_of_a_member(&self, seat: Player, card: &Card) -> bool {
        let holds_it = self.membership.tenures().are_held_by(Players::only(seat), card.incarnation);
        card.incarnation != 0 && !self.own.contains(seat) && (holds_it || !self.is_in_a_roster())
    }

    pub fn address_of(&self, seat: Player) -> Option<&A> {
        self.whereabouts[seat.index()].address.as_ref().filter(|_| self.seated().contains(seat))
    }

    /// Another peer says where a process is that this one has not met.
    pub fn learn_address(&mut self, seat: Player, incarnation: u32, address: &A) {
        let group = self.group_of(seat);
        let known = &mut self.whereabouts[seat.index()];
        if known.incarnation != incarnation && !matches!(self.phase, PeerPhase::Founding) {
            (known.address, known.group) =
                (Some(address.clone()), group.union(Players::only(seat)));
        }
    }

    /// The seats that are taken and have no link to this peer that is heard.
    pub fn out_of_reach(&self, links: &Links<A>) -> Players {
        let heard = links.members().filter(|(_, link, member)| {
            member.holds_seats && !member.is_deaf && !link.is_interrupted
        });
        heard.fold(self.seated().without(self.own), |rest, (.., member)| {
            rest.without(member.seats())
        })
    }

    /// The other seats that the next tick waits for, each with whether it is silent.
    pub fn culprits(
        &self,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) -> impl Iterator<Item = (Player, bool)> {
        let (seats, now) = (self.holding_up(timeline).without(self.own), clock.now());
        seats.iter().map(move |seat| (seat, self.presence[seat.index()].is_silent_for(QUIET, now)))
    }

    /// Has a local player's data ride their next input.
    pub fn introduce(&mut self, seat: Player, data: Option<PlayerData>) {
        if let Some(data) =
            data.filter(|&data| self.introductions.iter().all(|it| (it.0, it.1) != (seat, data)))
        {
            self.introductions.retain(|&(player, ..)| player != seat);
            self.introductions.push((seat, data, true));
        }
    }

    /// A seat for one who enquires from `address`: the one that it had, or the free one that was
    /// offered longest ago, so that those who enquire together get different ones.
    pub fn offer_place(&mut self, address: &A, clock: &SessionClock) -> Place {
        let others = self.seat_table.all_seats().without(self.own);
        let had = others
            .iter()
            .find(|seat| self.whereabouts[seat.index()].address.as_ref() == Some(address));
        let free = others
            .without(self.seated())
            .iter()
            .min_by_key(|seat| self.whereabouts[seat.index()].offered_at);
        had.or(free).map_or(Place::None, |seat| {
            self.whereabouts[seat.index()].offered_at = Some(clock.now());
            Place::Peer { seat, plays_on_as_minority: self.settings.minority == Minority::PlayOn }
        })
    }

    /// Leaves the lobby once all have loaded, or once another peer has seen that and given an
    /// input.
    #[cold]
    pub(super) fn follow_lobby(
        &mut self,
        board: &Board<A>,
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        pacer: &mut Pacer,
    ) {
        let has_loaded =
            |seat| board.card(seat).is_some_and(|card| card.readiness == Readiness::Loaded);
        let are_all_set = self.membership.is_decided()
            && self.seated().len() >= usize::from(self.settings.house.lobby)
            && self.seated().iter().all(has_loaded);
        let has_begun = self
            .seated()
            .iter()
            .any(|seat| self.seat_table.have(seat) > Some(timeline.log().last()));
        if self.is_in_a_roster() && (are_all_set || has_begun) {
            self.set_lobby(0, links);
            pacer.hold();
        } else if self.is_in_a_roster() {
            // There is nothing to catch up with.
            self.phase = PeerPhase::Playing;
        }
    }

    pub(super) fn set_lobby(&mut self, players: u8, links: &mut Links<A>) {
        self.settings.house.lobby = players;
        self.membership.set_minority(self.settings.minority_now());
        links.set_intent(self.intent());
    }
}
