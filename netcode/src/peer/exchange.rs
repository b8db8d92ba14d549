//! What a peer does with another's packet, and what it puts in its own.

use core::time::Duration;

use retick::{Game, Player, Players, SeatInput, Tick};

use super::presence::RELAY_AFTER;
use super::{Peer, PeerPhase};
use crate::connection::LinkId;
use crate::desync::{Claim, DisputeSide};
use crate::event::EndReason;
use crate::links::{Link, Links, Member, Remote};
use crate::pacing::{Pacer, has_passed};
use crate::play::{Ending, SessionClock};
use crate::protocol::follow::FollowPacket;
use crate::protocol::frame::News;
use crate::protocol::member::{
    Digest, MemberPacket, Relay, RelayRequest, SHORT_HEAD_REACH_TICKS, Vote,
};
use crate::protocol::packet::PACKET_BUDGET_BYTES;
use crate::protocol::runs::{InputBatch, Runs};
use crate::replication::Feeder;
use crate::timeline::Timeline;
use crate::transport::Address;

/// A relay counts only this soon after it was asked for, so that no peer speaks for one that gets
/// through.
const RELAY_WAIT: Duration = Duration::from_secs(3);

impl<G: Game, A: Address> Peer<G, A> {
    /// A seat's input of a tick, against which the next ones are coded.
    #[inline]
    pub fn input_at(&self, seat: Player, tick: Tick) -> Option<SeatInput<G::Input>> {
        self.seat_table.input(seat, tick)
    }

    /// `is_newest` unless a later packet overtook this one.
    #[inline]
    pub fn take_packet(
        &mut self,
        (id, is_newest): (LinkId, bool),
        packet: &MemberPacket<G>,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        (clock, pacer): (&SessionClock, &Pacer),
    ) -> Result<(), Ending> {
        if let Some(vote) = &packet.vote {
            self.take_vote(id, vote, links, timeline, clock)?;
        }
        // The vote may have closed the link.
        let Some(Link { remote: Remote::Peer(member), watch, .. }) = links.get_mut(id) else {
            return Ok(());
        };
        let is_later = member.head < Some(packet.head);
        if is_newest {
            (member.head, member.is_deaf) = (Some(packet.head), packet.is_deaf);
        }
        if !member.holds_seats {
            return Ok(());
        }
        if is_later && matches!(self.phase, PeerPhase::Playing) {
            let theirs = packet.head + member.delay_ticks;
            member.advantage.sample([timeline.head(), theirs], pacer.progress());
        }
        if let Some(digest) = packet.digest {
            watch.claim(Claim {
                tick: digest.tick,
                hash: digest.chain,
                is_chain: true,
                side: DisputeSide::Peer,
            });
            (member.delay_ticks, member.advantage.theirs) = (digest.delay_ticks, digest.advantage);
        }
        // It never falls, as packets overtake each other, and never passes what was sent.
        if let (Some(said), Some(sent)) = (packet.acknowledged, self.newest_input()) {
            let known = member.acknowledged.get_or_insert(Tick(0));
            *known = said.min(sent).max(*known);
        }
        if !(member.wants.is_empty() && packet.wants.is_empty()) {
            member.wants.clone_from(&packet.wants);
        }
        self.note_heard(member, packet.complete, is_newest && !packet.is_deaf, clock);
        self.news_from |= self.take_inputs(&packet.runs, &packet.inputs, timeline, clock);
        for relay in &packet.relays {
            self.take_relay(relay, &packet.runs, timeline, clock);
        }
        if packet.is_kick { Err(Ending::AfterHandover(EndReason::Kicked)) } else { Ok(()) }
    }

    #[cold]
    fn take_vote(
        &mut self,
        id: LinkId,
        vote: &Vote,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let Some(member) = links[id].member_mut() else { return Ok(()) };
        if !member.holds_seats
            && !self.take_seats_in(
                &vote.ballot,
                (member.seats(), member.intent.incarnation),
                timeline,
            )
        {
            return Ok(());
        }
        (member.seen_ballot, member.is_owed_ballot) = (Some(vote.ballot.digest()), !vote.is_shared);
        self.merge(&vote.ballot, links, timeline, clock)
    }

    #[inline]
    fn note_heard(&mut self, member: &Member, complete: Tick, vouches: bool, clock: &SessionClock) {
        for seat in member.seats().iter_narrow() {
            let presence = &mut self.presence[seat.index()];
            (presence.heard, presence.heard_directly) = (Some(clock.now()), Some(clock.now()));
            presence.complete = presence.complete.max(complete);
            if vouches {
                presence.vouched = Some((clock.earliest_arrival(), member.intent.timeout_ms));
            }
        }
    }

    /// Returns a bit for each seat whose inputs have moved on.
    #[inline(always)]
    fn take_inputs(
        &mut self,
        runs: &Runs<G>,
        batch: &InputBatch,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> u64 {
        let mut moved = 0;
        for (seat, run) in runs.of(batch) {
            if self.seat_table.take_run((seat, run), batch, timeline.log().last()) {
                moved |= 1 << seat.0;
                self.presence[seat.index()].progressed = clock.now();
                let (settled, lead) =
                    (timeline.settled(), timeline.head().since(timeline.settled()));
                if !self.seat_table.was_foreseen(timeline.runner.game(), seat, settled, lead) {
                    timeline.doubt();
                }
            }
        }
        moved
    }

    #[cold]
    fn take_relay(
        &mut self,
        relay: &Relay,
        runs: &Runs<G>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) {
        let is_same_tenure = self.is_same_tenure(relay.seat, relay.generation);
        let presence = &mut self.presence[relay.seat.index()];
        if is_same_tenure && presence.asked_at.is_some_and(|at| clock.now() < at + RELAY_WAIT) {
            presence.heard = presence
                .heard
                .max(relay.silence.and_then(|silence| clock.now().checked_sub(silence)));
            presence.complete = presence.complete.max(relay.complete);
            self.take_inputs(runs, &relay.inputs, timeline, clock);
        }
    }

    /// Whether a generation is that of the seat's present tenure, before or after it was left.
    fn is_same_tenure(&self, seat: Player, generation: u32) -> bool {
        // Generation 2n - 1 is a seat's nth tenure, and 2n is its end.
        self.membership.tenures().of(seat).generation.div_ceil(2) == generation.div_ceil(2)
    }

    /// Sends this tick's packet to each other peer.
    #[inline]
    pub fn send(
        &mut self,
        links: &mut Links<A>,
        feeder: &mut Feeder,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        delay_ticks: u32,
    ) {
        let news_from = core::mem::take(&mut self.news_from);
        let wanted = if self.seat_table.are_all(news_from | self.own.bits()) {
            Players::NONE
        } else {
            self.choose_wanted_seats(links, clock.now())
        };
        let mut batched_after = None;
        for (_, link) in links.iter_mut() {
            let Remote::Peer(member) = &mut link.remote else { continue };
            // Until the match has begun there is nothing to offer, and its packets hold no secret.
            let is_fellow = member.holds_seats || self.membership.ballot().agreed_height == 0;
            if is_fellow && !matches!(self.phase, PeerPhase::Joining(_)) {
                let is_stamped = link.connection.timing().are_stamps_due();
                self.fill_packet(member, timeline, clock.now());
                self.fill_inputs(member, wanted, &mut batched_after, clock.now());
                self.outgoing.digest = is_stamped.then(|| digest(member, timeline, delay_ticks));
                link.connection.send_packet(clock.now(), &self.outgoing);
            } else {
                self.send_request_or_offer(link, feeder, timeline, clock);
            }
        }
    }

    /// What passes between a peer that is joining and one that is not.
    #[cold]
    fn send_request_or_offer(
        &self,
        link: &mut Link<A>,
        feeder: &mut Feeder,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) {
        if let PeerPhase::Joining(joining) = &self.phase {
            let mut packet = FollowPacket::<G>::new();
            packet.reset(joining.upstream.request(joining.sponsor == Some(link.node)));
            link.connection.send_packet(clock.now(), &packet);
        } else {
            let offer = News::Offer { rank: self.rank_as_sponsor() };
            feeder.send(link.downstream(), timeline, clock, self.feedable(timeline), offer);
        }
    }

    /// The seats to ask the other peers for: those that do not get through, and leavers with inputs
    /// to come.
    #[inline(never)]
    fn choose_wanted_seats(&mut self, links: &Links<A>, now: Duration) -> Players {
        let is_wanted = |&seat: &Player| {
            let presence = &self.presence[seat.index()];
            if !self.seat_table.seated().contains(seat) {
                return self.seat_table.lacks_last_inputs(seat);
            }
            // Its packets can arrive and bring nothing new, if our acknowledgements do not reach
            // it.
            let is_ahead = |have| {
                links.members().any(|(.., it)| it.seats().contains(seat) && it.head > Some(have))
            };
            presence.heard_directly.is_none_or(|heard| has_passed(RELAY_AFTER, heard, now))
                || has_passed(RELAY_AFTER, presence.progressed, now)
                    && self.seat_table.have(seat).is_some_and(is_ahead)
        };
        let others = self.seat_table.all_seats().without(self.own).iter_narrow();
        let wanted: Players = others.filter(is_wanted).collect();
        wanted.iter_narrow().for_each(|seat| self.presence[seat.index()].asked_at = Some(now));
        wanted
    }

    #[inline]
    fn fill_packet(&mut self, member: &mut Member, timeline: &Timeline<G>, now: Duration) {
        let (is_catching_up, packet) = (self.is_catching_up(), &mut self.outgoing);
        packet.clear_all_but_runs();
        let is_shared = member.seen_ballot == Some(self.summary.digest);
        if core::mem::take(&mut member.is_owed_ballot) || !is_shared {
            packet.vote = Some(Vote::of(self.membership.ballot(), is_shared));
        }
        let heard = member
            .seats()
            .iter_narrow()
            .next()
            .and_then(|seat| self.presence[seat.index()].heard_directly);
        packet.is_deaf =
            !member.holds_seats || heard.is_none_or(|heard| has_passed(RELAY_AFTER, heard, now));
        packet.is_kick = member.kicked_at.is_some();
        (packet.head, packet.complete) = (timeline.head(), timeline.log().last());
        // The low bits do only while each end hears the other, and both keep pace with the match.
        let is_near = member
            .head
            .is_some_and(|head| head.0.abs_diff(packet.head.0) < SHORT_HEAD_REACH_TICKS / 2);
        packet.is_head_in_full = packet.is_deaf || member.is_deaf || is_catching_up || !is_near;
        let mut seats = member.seats().iter_narrow();
        let have =
            seats.try_fold(Tick(u32::MAX), |all, seat| Some(all.min(self.seat_table.have(seat)?)));
        packet.acknowledged = have.filter(|&have| have >= packet.complete);
    }

    /// Most peers have acknowledged the same inputs, so a batch is kept for the next packet.
    /// `batched_after` says what the one that is there follows.
    #[inline]
    fn fill_inputs(
        &mut self,
        member: &Member,
        wanted: Players,
        batched_after: &mut Option<Tick>,
        now: Duration,
    ) {
        if batched_after.is_none() || *batched_after != member.acknowledged {
            let MemberPacket { inputs, runs, .. } = &mut self.outgoing;
            *batched_after = member.acknowledged;
            runs.clear();
            *inputs =
                self.seat_table.copy_batch(self.own, *batched_after, PACKET_BUDGET_BYTES, runs);
        }
        if !(wanted.is_empty() && member.wants.is_empty()) {
            *batched_after = None;
            self.fill_wants_and_relays(member, wanted, now);
        }
    }

    #[cold]
    fn fill_wants_and_relays(&mut self, member: &Member, wanted: Players, now: Duration) {
        for seat in wanted.without(member.seats()) {
            let generation = self.membership.tenures().of(seat).generation;
            self.outgoing.wants.push(RelayRequest {
                seat,
                generation,
                have: self.seat_table.have(seat),
            });
        }
        for &RelayRequest { seat, generation, have } in &member.wants {
            if self.own.contains(seat) || !self.is_same_tenure(seat, generation) {
                continue;
            }
            let (presence, budget_bytes) =
                (&self.presence[seat.index()], PACKET_BUDGET_BYTES / member.wants.len());
            let inputs = self.seat_table.copy_batch(
                Players::only(seat),
                have,
                budget_bytes,
                &mut self.outgoing.runs,
            );
            // Only first-hand news is passed on, or two peers could keep a dead one alive between
            // them.
            let silence = presence.heard_directly.map(|heard| now - heard);
            self.outgoing.relays.push(Relay {
                seat,
                generation,
                silence,
                complete: presence.complete,
                inputs,
            });
        }
    }
}

fn digest<G: Game>(member: &Member, timeline: &Timeline<G>, delay_ticks: u32) -> Digest {
    let tick = timeline.settled();
    Digest {
        tick,
        chain: timeline.log().hashes(tick).chain as u32,
        delay_ticks,
        advantage: member.advantage.ours,
    }
}
