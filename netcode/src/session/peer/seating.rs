//! Who holds which seat: founding a match, admitting a newcomer, and dropping those who are gone.

use core::time::Duration;

use retick::{Game, Player, Players, Tick};

use super::poll::{Poll, Tenure};
use super::{Peer, Phase};
use crate::event::EndReason;
use crate::pacing::in_ticks;
use crate::session::base::{Base, Status};
use crate::session::role::Parts;
use crate::session::upstream::Upstream;
use crate::transport::Address;
use crate::wire::endpoint::{LinkId, QUIET};
use crate::wire::link::Farewell;
use crate::wire::terms::Intent;

/// A founder that is heard only through another peer is waited for this long before the match starts.
const DIRECT_LINK_WAIT: Duration = Duration::from_secs(1);
/// A newcomer is seated once its records are within this of the match.
const CAUGHT_UP_TICKS: u32 = 60;

impl<G: Game, A: Address> Peer<G, A> {
    /// This peer's first tick for a newcomer: late enough for it to learn of it, catch up and be on time.
    fn proposal(&self, base: &Base<G, A>) -> Tick {
        let trip_ticks = base.longest_round_trip_ticks(self.members.iter().map(|(link, _)| link));
        base.timeline.head().max(base.timeline.log().last()) + (2 * trip_ticks + 8).min(120)
    }

    pub(super) fn change_seats(&mut self, base: &mut Base<G, A>, seats: Players, incarnation: Option<u32>) {
        let before = self.roster.seated();
        self.roster.change(seats, incarnation, self.proposal(base), base.timeline.log());
        self.roster_changed(base, before);
    }

    pub(super) fn receive_poll(&mut self, parts: &mut Parts<G, A>, link: LinkId, poll: Option<(bool, Poll)>) {
        let Parts { base, .. } = parts;
        let incarnation = base.net.incarnation();
        let seats_us = |poll: &Poll| self.own.iter().all(|seat| poll.tenures[seat.index()].is_seated());
        if let (Phase::Joining { upstream, .. }, Some((_, poll))) = (&self.phase, &poll)
            && upstream.is_synced()
            && seats_us(poll)
            && self.own.iter().all(|seat| poll.tenures[seat.index()].incarnation == incarnation)
        {
            self.phase = Phase::WarmingUp;
            self.roster.merge(poll, Tick(0), base.timeline.log());
            self.roster_changed(base, Players::NONE);
        }
        self.recognise(base, link);
        let Some((member, (is_agreed, poll))) =
            self.members.get_mut(link).filter(|member| member.holds_seats).zip(poll)
        else {
            return;
        };
        (member.seen_poll, member.is_owed_poll) = (poll.digest(), !is_agreed);
        let (before, sender) = (self.roster.seated(), member.seats);
        // A poll from before this peer was seated says nothing against it.
        if self.own.iter().any(|seat| poll.tenures[seat.index()] > self.roster.tenure(seat)) {
            return self.dropped_by(base, sender, poll.seated().len());
        }
        self.roster.merge(&poll, self.proposal(base), base.timeline.log());
        self.roster_changed(base, before);
    }

    /// The peer of `seats` goes on without this one, among `remaining` seats. The larger side is the match.
    pub(super) fn dropped_by(&mut self, base: &mut Base<G, A>, seats: Players, remaining: usize) {
        if base.status == Status::Connecting {
            // It has not played yet, so it has nothing to lose by asking again.
            self.become_joiner(base);
        } else if remaining * 2 > self.roster.seated().len() {
            base.end(EndReason::Dropped);
        } else {
            self.change_seats(base, seats, None);
        }
    }

    fn roster_changed(&mut self, base: &mut Base<G, A>, before: Players) {
        base.timeline.doubt();
        if self.roster.seated() != before {
            // Those who remain have had no time to answer the new poll.
            self.stuck.1 = base.stats.stalled_ticks;
        }
        for presence in self.roster.seated().without(before).iter().map(Player::index) {
            let presence = &mut self.presence[presence];
            (presence.heard, presence.heard_directly) = (Some(base.now), None);
            (presence.progressed, presence.confirmed) = (base.now, Tick(0));
        }
        self.members.places().for_each(|link| self.recognise(base, link));
        if self.roster.poll().is_complete() && !self.roster.poll().is_informed {
            base.end(EndReason::TimedOut);
        }
    }

    /// Works out whether the process at the end of `link` holds its seats, and closes the link of one that did.
    pub(super) fn recognise(&mut self, base: &mut Base<G, A>, link: LinkId) {
        let Some(member) = self.members.get_mut(link) else { return };
        let has_founded = self.own.iter().all(|seat| self.roster.tenure(seat) == Tenure::FOUNDER);
        let holds = |seat: Player| {
            let (tenure, founder) = (self.roster.tenure(seat), self.presence[seat.index()].founder);
            // A fresh process cannot take up a founder's inputs where they stopped.
            let may_be_founder = member.has_played || has_founded && self.roster.have(seat) == Some(Tick(0));
            let is_founder = founder.map_or(may_be_founder, |founder| founder == member.incarnation);
            tenure.is_seated()
                && if tenure.incarnation == 0 { is_founder } else { tenure.incarnation == member.incarnation }
        };
        let holds_seats = member.seats.iter().all(holds);
        if holds_seats {
            member
                .seats
                .iter()
                .for_each(|seat| self.presence[seat.index()].founder = Some(member.incarnation));
        } else if member.holds_seats {
            base.closing
                .push((link, Some(Farewell::Dropped { remaining: self.roster.seated().len() as u8 })));
        }
        member.holds_seats = holds_seats;
    }

    /// The match has begun without this process.
    pub(super) fn become_joiner(&mut self, base: &mut Base<G, A>) {
        self.phase = Phase::Joining {
            upstream: Upstream::new(self.presence.len() as u8),
            sponsor: None,
            last_led: base.now,
        };
        self.roster.forget();
        self.presence.iter_mut().for_each(|presence| presence.founder = None);
        self.members
            .iter_mut()
            .for_each(|(_, member)| (member.holds_seats, member.acked, member.seen_poll) = (false, None, 0));
        base.net.intent = Intent::Peer { seats: self.own, founders: Players::NONE };
    }

    pub(super) fn start_if_all_heard(&mut self, base: &mut Base<G, A>) {
        let is_heard = |seat: Player| {
            let presence = &self.presence[seat.index()];
            presence.heard_directly.is_some() || presence.heard.is_some() && base.now >= DIRECT_LINK_WAIT
        };
        if self.roster.seated().without(self.own).iter().all(is_heard) {
            self.phase = Phase::Playing;
            base.net.intent = Intent::Peer { seats: self.own, founders: Players::NONE };
            base.pacer.hold();
            base.start_playing(false);
        }
    }

    /// Keeps a joiner following some peer that offers frames.
    pub(super) fn choose_sponsor(&mut self, base: &mut Base<G, A>) {
        let Phase::Joining { sponsor, last_led, .. } = &mut self.phase else { return };
        let offers = |link: &LinkId| {
            self.members
                .get(*link)
                .and_then(|member| member.offered_at)
                .is_some_and(|at| base.now < at + 2 * QUIET)
        };
        *sponsor = sponsor.filter(offers).or_else(|| self.members.places().find(offers));
        if sponsor.is_some() {
            *last_led = base.now;
        } else if base.now >= *last_led + base.options.timeout {
            base.end(EndReason::TimedOut);
        }
    }

    /// Dials every peer that should be linked and is not.
    pub(super) fn dial_missing(&mut self, base: &mut Base<G, A>) {
        let linked = self
            .members
            .iter()
            .fold(self.own.union(self.refusing), |seats, (_, member)| seats.union(member.seats));
        let needed = if matches!(self.phase, Phase::Joining { .. }) {
            self.roster.all_seats()
        } else {
            self.roster.seated()
        };
        let missing = needed.without(linked);
        base.net.retain_dials(|seat| seat.is_some_and(|seat| missing.contains(seat)));
        for seat in missing {
            let presence = &self.presence[seat.index()];
            if let Some(address) = presence.address.as_ref().filter(|_| presence.group.lowest() == Some(seat))
            {
                base.net.dial(base.now, address, Some(seat));
            }
        }
    }

    /// Drops the seats that nobody has heard for the timeout.
    pub(super) fn drop_the_silent(&mut self, base: &mut Base<G, A>) {
        let (now, options, others) = (base.now, base.options, self.roster.seated().without(self.own));
        let silent_for = |limit: Duration| -> Players {
            let is_silent = |presence: &super::members::Presence<A>| match presence.heard {
                Some(_) => presence.is_silent(now, limit),
                None => now >= options.connect_timeout,
            };
            others.iter().filter(|seat| is_silent(&self.presence[seat.index()])).collect()
        };
        let overdue = silent_for(options.timeout);
        // A peer that has gone deaf finds all the others silent at about the same time. It must drop them
        // together, or it would tell some of them to drop the rest.
        if overdue.is_empty() || silent_for(options.timeout * 3 / 4) != overdue {
            return;
        }
        if overdue == others
            && matches!(self.phase, Phase::Founding)
            && self.presence.iter().all(|presence| presence.heard.is_none())
        {
            return base.end(base.net.rumoured_refusal().map_or(EndReason::TimedOut, EndReason::Refused));
        }
        self.change_seats(base, overdue, None);
    }

    /// Drops seats that are heard but have held the match up for three timeouts.
    pub(super) fn drop_the_stuck(&mut self, base: &mut Base<G, A>) {
        let (through, waiting_for) = self.roster.complete_through();
        // Only time that this peer really lost counts, so peers that all pause drop nobody.
        let (stalled, patience) =
            (base.stats.stalled_ticks, in_ticks(3 * base.options.timeout, base.options.tick_rate));
        if self.stuck.0 != through || !waiting_for.intersection(self.own).is_empty() {
            self.stuck = (through, stalled);
        } else if stalled - self.stuck.1 >= patience.floor_int() as u64 {
            self.stuck.1 = stalled;
            let unheard = self.roster.seated().without(self.roster.poll().heard);
            self.change_seats(base, if unheard.is_empty() { waiting_for } else { unheard }, None);
        }
    }

    /// Seats a joiner that this peer has led up to the present.
    pub(super) fn admit_joiners(&mut self, Parts { base, feeds, .. }: &mut Parts<G, A>) {
        for link in feeds.followers.places() {
            let Some((member, feed)) = self.members.get(link).zip(feeds.followers.get(link)) else {
                continue;
            };
            let (seats, incarnation) = (member.seats, member.incarnation);
            let taken = seats.intersection(self.roster.seated());
            if member.holds_seats || !feed.wants_seats {
                continue;
            } else if !taken.is_empty() {
                // Its last process crashed, and need not be waited for any longer.
                if taken.iter().all(|seat| self.presence[seat.index()].is_silent(base.now, QUIET)) {
                    self.change_seats(base, taken, None);
                }
            } else if self.roster.is_decided()
                // A new tenure overwrites the last, so nobody may still need to know when that ended.
&& self.confirmed_by_all(base) >= self.roster.ended_through
                && feed.acknowledged().is_some_and(|has| {
                    has >= self.roster.ended_through
                        && has + CAUGHT_UP_TICKS + base.longest_round_trip_ticks([link].into_iter())
                            >= self.stable
                })
            {
                self.change_seats(base, seats, Some(incarnation));
            }
        }
    }
}
