//! Links to other peers: whom to dial, whom to let in, and which of them hold their seats.

use retick::{Game, Player, Players};

use super::{Peer, PeerPhase};
use crate::connection::{Connection, Dialler, QUIET};
use crate::event::{EndReason, Event, Node};
use crate::links::{Links, Member, Remote, Ruling};
use crate::play::SessionClock;
use crate::protocol::datagram::Farewell;
use crate::protocol::intent::{Intent, PeerIntent};
use crate::protocol::refusal::{Objection, Refusal};
use crate::replication::Feed;
use crate::timeline::Timeline;
use crate::transport::Address;

impl<G: Game, A: Address> Peer<G, A> {
    pub fn judge(
        &self,
        dialler: &Dialler<A>,
        links: &mut Links<A>,
        clock: &SessionClock,
    ) -> Ruling {
        let Intent::Peer(theirs) = dialler.intent else {
            return Ruling::Refuse(Objection::Topology);
        };
        let Some(lowest) = self.lowest_seat_of(theirs) else {
            return Ruling::Refuse(Objection::Roster);
        };
        // Whatever a dialler says of itself, it never takes a seat whose process is heard.
        let heard = links
            .members()
            .filter(|(_, link, _)| !link.connection.is_silent_for(QUIET, clock.now()));
        let held = heard.fold(self.own, |held, (.., member)| held.union(member.seats()));
        if let Some(taken) = held.intersection(theirs.seats).lowest() {
            return Ruling::Refuse(Objection::SeatTaken(taken));
        }
        if !dialler.is_invited()
            && !theirs.seats.iter().all(|seat| self.is_open_to(seat, &dialler.address, theirs))
        {
            return Ruling::Wait;
        }
        if self.founds_otherwise(theirs, lowest) {
            return Ruling::Refuse(Objection::Roster);
        }
        if self.founds_with(theirs, lowest) && theirs.saved_hash != self.saved_hash {
            return Ruling::Refuse(Objection::SavedWorld);
        }
        // When two dial each other, the lower seat's dial makes the link. Its own still opens the
        // way through a NAT.
        if self.own.lowest() < Some(lowest) && links.redirect_dial(lowest, &dialler.address) {
            return Ruling::Wait;
        }
        Ruling::Accept(self.intent())
    }

    /// `None` if it claims no seat, or one that the match does not have.
    fn lowest_seat_of(&self, theirs: PeerIntent) -> Option<Player> {
        let is_sound =
            theirs.incarnation != 0 && theirs.seats.without(self.seat_table.all_seats()).is_empty();
        theirs.seats.lowest().filter(|_| is_sound)
    }

    /// With no secret, an address is all the proof there is: a seat that has not timed out can be
    /// taken only from its own.
    fn is_open_to(&self, seat: Player, address: &A, theirs: PeerIntent) -> bool {
        let (tenure, known) = (self.membership.tenures().of(seat), &self.whereabouts[seat.index()]);
        // A joiner does not know which seats are free, so it goes by those that it was given an
        // address for.
        let is_free = if matches!(self.phase, PeerPhase::Joining(_)) {
            known.address.is_none()
        } else {
            !tenure.is_seated()
        };
        // The others may have seated it, at an address that this peer has not met it at.
        let is_unmet_holder =
            tenure.incarnation == theirs.incarnation && known.incarnation != theirs.incarnation;
        is_free || is_unmet_holder || known.address.as_ref() == Some(address)
    }

    /// Whether both mean to start a match with the other.
    fn founds_with(&self, theirs: PeerIntent, lowest: Player) -> bool {
        matches!(self.phase, PeerPhase::Founding)
            && self.founders.contains(lowest)
            && !theirs.founders.intersection(self.own).is_empty()
    }

    /// Whether they do, but not with the same seats.
    fn founds_otherwise(&self, theirs: PeerIntent, lowest: Player) -> bool {
        self.founds_with(theirs, lowest)
            && (theirs.founders != self.founders
                || self.whereabouts[lowest.index()].group != theirs.seats)
    }

    /// Takes a new link into use, unless its other end is no peer of this match.
    pub fn connected(
        &mut self,
        connection: Connection<A>,
        theirs: Intent,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let Intent::Peer(theirs) = theirs else { return Ok(()) };
        let is_another = theirs.seats.intersection(self.own).is_empty();
        let Some(lowest) = self.lowest_seat_of(theirs).filter(|_| is_another) else {
            return Ok(());
        };
        let overlaps = |member: &Member| !member.seats().intersection(theirs.seats).is_empty();
        while let Some(old) = links.find(|link| link.member().is_some_and(overlaps)) {
            links.close(old, None, timeline.events());
        }
        for seat in theirs.seats {
            let known = &mut self.whereabouts[seat.index()];
            (known.address, known.group, known.incarnation) =
                (Some(connection.address().clone()), theirs.seats, theirs.incarnation);
        }
        self.refusing = self.refusing.without(theirs.seats);
        // Peers that differed in these would take each other's waiting for a hang.
        if matches!(self.phase, PeerPhase::Founding | PeerPhase::Joining(_)) {
            let house = &mut self.settings.house;
            house.pause_limit_ms = house.pause_limit_ms.max(theirs.pause_limit_ms);
            let lobby = house.lobby.max(theirs.lobby);
            self.set_lobby(lobby, links);
        }
        links.open(
            connection,
            (Node::Peer(lowest), Remote::Peer(Member::new(theirs))),
            Feed::for_player(false),
            timeline.events(),
        );
        if matches!(self.phase, PeerPhase::Founding) && theirs.founders == self.founders {
            self.merge(
                &self.membership.introduction(theirs.seats, theirs.incarnation),
                links,
                timeline,
                clock,
            )?;
        }
        self.recognise(links, timeline, clock);
        self.dial_missing(links);
        Ok(())
    }

    /// The dial for `seat` was turned down.
    pub fn refused(
        &mut self,
        seat: Option<Player>,
        refusal: Refusal,
        timeline: &mut Timeline<G>,
    ) -> Result<(), EndReason> {
        let has_found_the_match = match &self.phase {
            PeerPhase::Founding => false,
            PeerPhase::Joining(joining) => joining.was_ever_led(),
            PeerPhase::WarmingUp { .. } | PeerPhase::Playing => true,
        };
        if !has_found_the_match {
            return Err(EndReason::Refused(refusal));
        }
        self.refusing = self.refusing.union(seat.map_or(Players::NONE, Players::only));
        timeline.tell(Event::Refused { refusal });
        Ok(())
    }

    /// Works out which linked processes hold their seats, and closes the link of any that no longer
    /// does. So a peer that this one has voted to drop hears nothing more from it.
    pub(super) fn recognise(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        let tenures = self.membership.tenures();
        let holds =
            |member: &Member| tenures.are_held_by(member.seats(), member.intent.incarnation);
        while let Some(dropped) =
            links.find(|link| link.holder().is_some_and(|member| !holds(member)))
        {
            let farewell = Farewell::Dropped { with_majority: self.membership.has_majority() };
            links.close(dropped, Some(farewell), timeline.events());
        }
        for (_, link) in links.iter_mut() {
            let Some(member) =
                link.member_mut().filter(|member| !member.holds_seats && holds(member))
            else {
                continue;
            };
            (member.holds_seats, member.is_joining) = (true, false);
            for seat in member.seats() {
                let presence = &mut self.presence[seat.index()];
                // A founder that has answered is waited for no longer than any peer.
                presence.heard = presence.heard.or(Some(clock.now()));
            }
            link.feed.stop();
        }
    }

    /// Dials every peer that should be linked and is not, and follows those that have moved.
    pub(super) fn dial_missing(&mut self, links: &mut Links<A>) {
        let mut linked = self.own.union(self.refusing);
        for (_, link, member) in links.members() {
            linked = linked.union(member.seats());
            for seat in member.seats().iter_narrow() {
                self.whereabouts[seat.index()]
                    .address
                    .iter_mut()
                    .for_each(|known| known.clone_from(link.connection.address()));
            }
        }
        let needed = if matches!(self.phase, PeerPhase::Joining(_)) {
            self.seat_table.all_seats()
        } else {
            self.seat_table.seated()
        };
        let missing = needed.without(linked);
        links.retain_dials(|seat| seat.is_some_and(|seat| missing.contains(seat)));
        for seat in missing {
            let known = &self.whereabouts[seat.index()];
            if let Some(address) =
                known.address.as_ref().filter(|_| known.group.lowest() == Some(seat))
            {
                links.dial(address, Some(seat));
            }
        }
    }
}
