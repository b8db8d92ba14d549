//! Coming into a match that has begun: following a sponsor, being seated, and catching up.

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Players, Tick};

use super::membership::Membership;
use super::{MembershipSummary, Peer, PeerPhase};
use crate::connection::{LinkId, QUIET};
use crate::event::{EndReason, Node};
use crate::links::Links;
use crate::pacing::{Pacer, moment};
use crate::play::SessionClock;
use crate::protocol::ballot::Ballot;
use crate::replication::Upstream;
use crate::timeline::Timeline;
use crate::transport::Address;

/// An offer is renewed on every tick, and lapses after this.
const OFFER_LASTS: Duration = QUIET.saturating_mul(2);

pub(super) struct Joining {
    pub upstream: Upstream,
    /// The peer whose frames are followed.
    pub sponsor: Option<Node>,
    began: Duration,
    last_led: Option<Duration>,
    /// This process has voted with its seats at this generation, and has forgotten how. It must not
    /// be taken for that voter.
    spent_generation: u32,
}

impl Joining {
    pub fn was_ever_led(&self) -> bool {
        self.last_led.is_some()
    }
}

impl<G: Game, A: Address> Peer<G, A> {
    /// A roster with a founder that nobody has met can never be decided.
    fn lacks_a_founder(&self) -> bool {
        !self
            .membership
            .tenures()
            .seats_where(|_, held| held.is_seated() && held.incarnation == 0)
            .is_empty()
    }

    /// The match has begun without this process.
    pub(super) fn become_joiner(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        let (tenures, may_have_counted) = (self.membership.tenures(), !self.lacks_a_founder());
        let generation =
            self.own.lowest().filter(|_| may_have_counted).map(|seat| tenures.of(seat).generation);
        self.phase = PeerPhase::Joining(Joining {
            upstream: Upstream::default(),
            sponsor: None,
            began: clock.now(),
            last_led: None,
            spent_generation: generation.unwrap_or(0),
        });
        (self.membership, self.summary) = (
            Membership::outside(self.own, self.settings.minority_now()),
            MembershipSummary::default(),
        );
        self.seat_table.forget();
        for member in links.iter_mut().filter_map(|(_, link)| link.member_mut()) {
            (member.holds_seats, member.acknowledged, member.seen_ballot) = (false, None, None);
        }
        links.set_intent(self.intent());
        // A sponsor passes on only ticks that are final.
        timeline.set_final_through(Tick(u32::MAX));
    }

    /// A peer without a seat asks for frames.
    pub fn take_request(
        &mut self,
        id: LinkId,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        let Some(member) = links[id].member_mut() else { return };
        member.is_joining |= !member.holds_seats;
        // It took itself for a founder, as this process does, and has learnt better. This one soon
        // will.
        if member.holds_seats && matches!(self.phase, PeerPhase::Founding) {
            member
                .seats()
                .iter()
                .for_each(|seat| self.presence[seat.index()].heard = Some(clock.now()));
        }
        // So the match has begun, even if none of its players can be reached.
        if matches!(self.phase, PeerPhase::Founding) && self.lacks_a_founder() {
            self.become_joiner(links, timeline, clock);
        }
    }

    /// The newer roster comes first, as one that was cut off has an older one than the majority.
    /// Then comes a peer that can feed at once: one that is catching up may not for as long as the
    /// match stands still.
    pub(super) fn rank_as_sponsor(&self) -> u32 {
        self.membership.ballot().agreed_height.saturating_mul(2) | u32::from(!self.is_catching_up())
    }

    /// A peer that does not have this process seated offers to lead it in.
    pub fn take_offer(
        &mut self,
        id: LinkId,
        rank: u32,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        links[id]
            .member_mut()
            .into_iter()
            .for_each(|member| member.offer = Some((clock.now(), rank)));
        if matches!(self.phase, PeerPhase::Founding) && !self.membership.is_decided() {
            self.become_joiner(links, timeline, clock);
        }
    }

    /// The stream of frames, if `node` is the sponsor.
    #[inline]
    pub fn upstream_from(&self, node: Node) -> Option<&Upstream> {
        let PeerPhase::Joining(joining) = &self.phase else { return None };
        (joining.sponsor == Some(node)).then_some(&joining.upstream)
    }

    #[inline]
    pub fn upstream_from_mut(&mut self, node: Node) -> Option<&mut Upstream> {
        let PeerPhase::Joining(joining) = &mut self.phase else { return None };
        (joining.sponsor == Some(node)).then_some(&mut joining.upstream)
    }

    /// Follows the best of the peers that offer frames.
    #[cold]
    pub(super) fn choose_sponsor(
        &mut self,
        links: &Links<A>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let (PeerPhase::Joining(joining), now) = (&mut self.phase, clock.now()) else {
            return Ok(());
        };
        let offers = links.members().filter_map(|(_, link, member)| {
            let (_, rank) = member.offer.filter(|&(at, _)| now < at + OFFER_LASTS)?;
            // A world that is half way here is not given up for a roster that is a moment newer.
            let is_present = joining.sponsor == Some(link.node);
            Some((is_present && link.connection.carries_a_message(), rank, is_present, link.node))
        });
        // On equal ranks the present sponsor stays.
        joining.sponsor = offers
            .max_by_key(|&(is_busy, rank, is_present, _)| (is_busy, rank, is_present))
            .map(|offer| offer.3);
        joining.last_led = joining.sponsor.map(|_| now).or(joining.last_led);
        let timeouts = self.settings.timeouts;
        if now
            >= joining
                .last_led
                .map_or(joining.began + timeouts.connect, |led| led + timeouts.silence)
        {
            return Err(links.unproved_refusal().map_or(EndReason::TimedOut, EndReason::Refused));
        }
        Ok(())
    }

    /// Stops following if `ballot`, from the process of `sender`, seats this one.
    #[cold]
    pub(super) fn take_seats_in(
        &mut self,
        ballot: &Ballot,
        sender: (Players, u32),
        timeline: &Timeline<G>,
    ) -> bool {
        let PeerPhase::Joining(joining) = &self.phase else { return false };
        let is_seated = joining.upstream.is_synced()
            && ballot.agreed_height > 0
            && ballot.tenures.are_held_by(sender.0, sender.1)
            && ballot.tenures.are_held_by(self.own, self.incarnation)
            && self
                .own
                .iter()
                .all(|seat| ballot.tenures.of(seat).generation > joining.spent_generation);
        if is_seated {
            (self.phase, self.stable) =
                (PeerPhase::WarmingUp { may_play: false }, timeline.log().last());
        }
        is_seated
    }

    /// Runs at full speed to where the others are, and says whether ticks may run. Nobody runs past
    /// `last_tick`.
    #[cold]
    pub(super) fn warm_up(
        &mut self,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        pacer: &mut Pacer,
        last_tick: Tick,
    ) -> bool {
        // Its keys count on from its predecessor's, whose last commands must have run.
        if !self.seat_table.is_veteran()
            || timeline.settled() < self.seat_table.ended_through().min(timeline.log().last())
        {
            return matches!(self.phase, PeerPhase::WarmingUp { may_play: true });
        }
        let heads = links.iter().filter_map(|(_, link)| {
            let head = link.holder()?.head.filter(|&head| head > Tick(0))?;
            Some(moment(head) + clock.in_ticks(link.connection.timing().round_trip()) / 2)
        });
        let behind = heads.min().unwrap_or(Fx::ZERO) - moment(timeline.head());
        let room = (timeline.settled() + self.settings.window_ticks + 1).since(timeline.head());
        // Asking for more than the window allows would count as time lost.
        pacer.shift(behind.clamp(Fx::ZERO, moment(Tick(room))) - pacer.ahead());
        // With a short window it cannot get that close, but it is playing all the same.
        let is_present =
            !timeline.world(timeline.settled()).humans().intersection(self.own).is_empty();
        self.phase = if behind < Fx::TWO || is_present || timeline.head() >= last_tick {
            PeerPhase::Playing
        } else {
            PeerPhase::WarmingUp { may_play: true }
        };
        true
    }
}
