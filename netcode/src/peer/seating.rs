//! When this peer proposes a new roster, and what it does with one.

use retick::{Game, Player, Players, Tick};

use super::membership::{Defeat, Departure};
use super::presence::Presence;
use super::{MembershipSummary, Peer, PeerPhase};
use crate::connection::{LinkId, QUIET};
use crate::event::EndReason;
use crate::links::{Links, Member};
use crate::play::SessionClock;
use crate::protocol::ballot::{Ballot, VoterReport};
use crate::protocol::datagram::Farewell;
use crate::protocol::refusal::Refusal;
use crate::timeline::Timeline;
use crate::transport::Address;

/// A newcomer is seated once its records are within this, and a round trip, of the match.
const CAUGHT_UP_TICKS: u32 = 60;
const MAX_NOTICE_TICKS: u32 = 120;

impl<G: Game, A: Address> Peer<G, A> {
    /// Takes in a proposal or another peer's ballot, and acts on what comes of it.
    #[cold]
    pub(super) fn merge(
        &mut self,
        ballot: &Ballot,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let before = *self.membership.tenures();
        let first_tick = match self.settings.house.lobby {
            0 => first_tick_for_newcomers(links, timeline, clock),
            _ => timeline.log().last() + 1,
        };
        let merged = self.membership.merge(ballot, |old, new| VoterReport {
            // With input delay, stable ticks lie ahead, and reach spectators whatever is decided.
            verified: timeline.verified().max(self.stable),
            ..self.seat_table.vote(old, new, first_tick)
        });
        let progress = match merged {
            Ok(progress) => progress,
            Err(Defeat::Unseated) => return self.unseated(links, timeline, clock),
            Err(Defeat::NoMajority) => return Err(EndReason::NoMajority),
        };
        let tenures = self.membership.tenures();
        if progress.has_decided {
            log::info!("the roster is {:?}", tenures.seated());
            self.seat_table.decide(self.membership.ballot(), timeline.log());
        }
        for seat in tenures.seats_where(|seat, now| {
            now.is_seated() && now.generation != before.of(seat).generation
        }) {
            let now = clock.now();
            self.presence[seat.index()] =
                Presence { heard: Some(now), progressed: now, ..Presence::default() };
        }
        self.summary = MembershipSummary {
            digest: self.membership.ballot().digest(),
            is_indispensable: self.membership.is_indispensable(),
        };
        if progress.has_voted || progress.has_decided {
            // Those who remain have had no time to answer.
            self.stuck.0 = [Tick(u32::MAX); 2];
            self.release_final_ticks(timeline);
            timeline.doubt();
            self.recognise(links, timeline, clock);
        }
        Ok(())
    }

    fn remove(
        &mut self,
        seats: Players,
        departure: Departure,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        self.merge(&self.membership.removal(seats, departure), links, timeline, clock)
    }

    /// The match goes on without this process.
    fn unseated(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        if matches!(self.phase, PeerPhase::Playing | PeerPhase::WarmingUp { may_play: true }) {
            return Err(EndReason::Dropped);
        }
        // It has not played yet, so it has nothing to lose by asking again.
        self.become_joiner(links, timeline, clock);
        Ok(())
    }

    /// The other end has closed the link to `member`.
    pub fn take_farewell(
        &mut self,
        member: &Member,
        farewell: Farewell,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let seats = member.seats();
        match farewell {
            Farewell::WorldTooLarge if self.is_catching_up() => {
                Err(EndReason::Refused(Refusal::WorldTooLarge))
            }
            _ if !member.holds_seats => Ok(()),
            Farewell::Goodbye { verified } => {
                self.remove(seats, Departure::Ceded { verified }, links, timeline, clock)
            }
            Farewell::Kicked => Err(EndReason::Kicked),
            Farewell::Dropped { with_majority: true } => self.unseated(links, timeline, clock),
            Farewell::Desync => self
                .remove(seats, Departure::Lost, links, timeline, clock)
                .or(Err(EndReason::Desync)),
            _ => self.remove(seats, Departure::Lost, links, timeline, clock),
        }
    }

    /// Removes the process of `player`, and says whether there is one. If the rest would be no
    /// majority, as between two, it can only be asked to leave, and has the timeout to do so.
    pub fn kick(
        &mut self,
        player: Player,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<bool, EndReason> {
        if !self.seat_table.is_veteran()
            || !self.seat_table.seated().without(self.own).contains(player)
        {
            return Ok(false);
        }
        let holder =
            links.find(|link| link.holder().is_some_and(|member| member.seats().contains(player)));
        // A process that has come late takes itself for a founder, until it hears from another.
        if holder.is_none() && matches!(self.phase, PeerPhase::Founding) {
            return Ok(false);
        }
        let removal = self.membership.removal(self.group_of(player), Departure::Lost);
        if !self.membership.can_go_on_with(&removal) {
            let member = holder.and_then(|id| links[id].member_mut());
            // It is `false` for one that was asked in an earlier update.
            return Ok(member
                .is_none_or(|member| member.kicked_at.get_or_insert(clock.now()) == &clock.now()));
        }
        holder.map(|id| links.close(id, Some(Farewell::Kicked), timeline.events()));
        self.merge(&removal, links, timeline, clock).map(|()| true)
    }

    /// Parts from the peers that no repair has brought together with this one. Only a majority that
    /// agrees goes on, even where a minority would.
    pub fn part_from_the_unrepaired(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let apart =
            links.members().filter(|(_, link, member)| member.holds_seats && link.watch.is_apart());
        let seats = apart.fold(Players::NONE, |seats, (.., member)| seats.union(member.seats()));
        let removal = self.membership.removal(seats, Departure::Lost);
        if !self.membership.has_majority_with(&removal) {
            return Err(EndReason::Desync);
        }
        self.merge(&removal, links, timeline, clock)
    }

    /// Drops the seats that nobody has heard for the timeout.
    pub(super) fn drop_the_silent(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let (now, timeouts, others) =
            (clock.now(), self.settings.timeouts, self.seat_table.seated().without(self.own));
        // The usual case, in which nothing below would apply.
        let soonest = QUIET.min(timeouts.silence * 3 / 4);
        let is_heard =
            |presence: &Presence| presence.heard.is_some() && !presence.is_silent_for(soonest, now);
        if matches!(self.phase, PeerPhase::Playing)
            && others.iter_narrow().all(|seat| is_heard(&self.presence[seat.index()]))
        {
            return Ok(());
        }
        let silent_for = |time| -> Players {
            let is_silent = |presence: &Presence| match presence.heard {
                Some(_) => presence.is_silent_for(time, now),
                None => now >= timeouts.connect,
            };
            others.iter().filter(|seat| is_silent(&self.presence[seat.index()])).collect()
        };
        let is_founding = matches!(self.phase, PeerPhase::Founding);
        let is_alone = || self.presence.iter().all(|presence| presence.heard.is_none());
        // Those that it hears may all be late comers like itself, with whom it can found nothing.
        if is_founding
            && now >= timeouts.connect
            && (is_alone() || now >= timeouts.connect + 2 * timeouts.silence)
        {
            return Err(links.unproved_refusal().map_or(EndReason::TimedOut, EndReason::Refused));
        }
        if 2 * silent_for(QUIET).len() >= self.seat_table.seated().len() {
            self.outnumbered_at = Some(now);
        }
        let overdue = silent_for(timeouts.silence);
        // A peer that has gone deaf finds all the others silent at about the same time. It must
        // count them together, or it would tell some of them to drop the rest.
        if overdue.is_empty() || silent_for(timeouts.silence * 3 / 4) != overdue {
            return Ok(());
        }
        // One that is coming out of an outage hears some of them before the rest, which are not to
        // blame.
        let removal = self.membership.removal(overdue, Departure::Lost);
        let is_recovering = self.outnumbered_at.is_some_and(|at| now < at + timeouts.silence / 2);
        if is_recovering && self.membership.has_majority_with(&removal) && !is_founding {
            return Ok(());
        }
        self.merge(&removal, links, timeline, clock)
    }

    /// Drops seats that are heard, but have held the match up for three timeouts or have ignored a
    /// kick.
    pub(super) fn drop_the_stuck(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
        stalled_ticks: u64,
    ) -> Result<(), EndReason> {
        let timeout = self.settings.timeouts.silence;
        let is_overdue =
            |member: &&Member| member.kicked_at.is_some_and(|at| clock.now() >= at + timeout);
        let defiant =
            links.iter().find_map(|(_, link)| link.holder().filter(is_overdue)).map(Member::seats);
        if let Some(seats) = defiant {
            return self.remove(seats, Departure::Lost, links, timeline, clock);
        }
        // Only time that this peer really lost counts, so peers that all pause drop nobody.
        let reached = [timeline.log().last(), self.stable];
        if self.stuck.0 != reached || self.is_catching_up() {
            self.stuck = (reached, stalled_ticks);
            return Ok(());
        }
        let culprits = self.holding_up(timeline);
        if !culprits.intersection(self.own).is_empty() {
            self.stuck.1 = stalled_ticks;
        } else if stalled_ticks - self.stuck.1 >= u64::from(clock.in_whole_ticks(3 * timeout)) {
            self.stuck.1 = stalled_ticks;
            let groups = culprits
                .iter()
                .fold(Players::NONE, |groups, seat| groups.union(self.group_of(seat)));
            return self.remove(groups, Departure::Lost, links, timeline, clock);
        }
        Ok(())
    }

    /// The seats whose vote, word or input the next tick waits for.
    pub(super) fn holding_up(&self, timeline: &Timeline<G>) -> Players {
        let seated = self.seat_table.seated();
        if !self.membership.is_decided() {
            seated.without(self.membership.ballot().voters)
        } else if timeline.is_full() {
            seated
                .without(self.own)
                .iter()
                .filter(|seat| self.presence[seat.index()].complete <= self.stable)
                .collect()
        } else {
            self.seat_table.complete_through().1.intersection(seated)
        }
    }

    /// Makes way for the linked processes that have no seat, and seats those that have caught up.
    #[cold]
    pub(super) fn serve_outsiders(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let proposal = links.members().filter(|(.., member)| !member.holds_seats).find_map(
            |(id, _, member)| match member.seats().intersection(self.seat_table.seated()).lowest() {
                Some(taken) => self.succession(taken, id, links, clock),
                None => self.admission(id, links, timeline, clock),
            },
        );
        proposal.map_or(Ok(()), |proposal| self.merge(&proposal, links, timeline, clock))
    }

    /// A fresh process asks for a seat whose holder is silent. So that one has crashed, and need
    /// not be waited for. Its seats are ceded if it cannot have sided with others first.
    fn succession(
        &self,
        seat: Player,
        id: LinkId,
        links: &Links<A>,
        clock: &SessionClock,
    ) -> Option<Ballot> {
        let (link, old) = (&links[id], &self.presence[seat.index()]);
        let is_fresh = link
            .member()
            .is_some_and(|member| member.is_joining || !member.intent.founders.is_empty());
        let is_met = self.membership.tenures().of(seat).incarnation != 0;
        let may_be_met = !is_met && link.member().is_some_and(|member| !member.is_joining);
        if !is_fresh || may_be_met || !old.is_silent_for(QUIET, clock.now()) {
            return None;
        }
        let round_trip = link.connection.timing().round_trip();
        let is_ceded = self.summary.is_indispensable || old.still_vouches(clock.wall(), round_trip);
        let departure =
            if is_ceded { Departure::Ceded { verified: Tick(0) } } else { Departure::Lost };
        Some(self.membership.removal(self.group_of(seat), departure))
            .filter(|it| self.membership.can_go_on_with(it))
    }

    /// A joiner that this peer has led up to the present asks for free seats.
    fn admission(
        &self,
        id: LinkId,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) -> Option<Ballot> {
        let (link, ended_through) = (&links[id], self.seat_table.ended_through());
        let (member, has) = (link.member()?, link.feed.stated()?);
        let reach = CAUGHT_UP_TICKS + clock.in_whole_ticks(link.connection.timing().round_trip());
        // A new tenure overwrites the last, so nobody may still need to know when that ended. A
        // peer that was seated lately can lack ticks that were stable before it came.
        let is_ready = has >= ended_through
            && self.held_by_all(timeline) >= ended_through
            && has + reach >= self.feedable(timeline)?;
        let is_asking = member.is_joining && !link.connection.is_silent_for(QUIET, clock.now());
        (is_ready && is_asking && self.membership.is_decided())
            .then(|| self.membership.admission(member.seats(), member.intent.incarnation))
    }
}

/// Late enough for a newcomer to learn of it, catch up and be on time.
fn first_tick_for_newcomers<G: Game, A: Address>(
    links: &Links<A>,
    timeline: &Timeline<G>,
    clock: &SessionClock,
) -> Tick {
    let trip = links
        .members()
        .map(|(_, link, _)| link.connection.timing().round_trip())
        .max()
        .unwrap_or_default();
    timeline.head().max(timeline.log().last())
        + (2 * clock.in_whole_ticks(trip) + 8).min(MAX_NOTICE_TICKS)
}
