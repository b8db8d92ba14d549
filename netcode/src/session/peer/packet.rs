//! The one packet that a peer sends another each tick: inputs, acknowledgements, timing and hashes.

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Player, Players, Tick};

use super::balance::ADVANTAGE_STEPS;
use super::members::{Member, RELAY_AFTER, Want};
use super::poll::{Poll, SEATS};
use super::stream::{read_run, write_run};
use super::{Peer, Phase};
use crate::limits::MAX_INPUT_DELAY_TICKS;
use crate::pacing::moment;
use crate::session::base::{Base, PacketKind};
use crate::session::dispute::{Claim, Side};
use crate::session::role::{Envelope, Parts};
use crate::transport::Address;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::endpoint::LinkId;
use crate::wire::link::PACKET_BUDGET_BYTES;

/// Peers are never 512 ticks apart, so this many bits name the sender's head.
const HEAD_BITS: u32 = 10;
const SEAT_BITS: u32 = 4;
/// A relay counts only this soon after it was asked for, so that no peer speaks for one that gets through.
const RELAY_WAIT: Duration = Duration::from_secs(3);
const AGE_STEP: Duration = Duration::from_millis(16);

impl<G: Game, A: Address> Peer<G, A> {
    /// The seats to ask the other peers for: those that do not get through, and leavers with inputs to come.
    #[inline]
    pub(super) fn wanted_seats(&self, now: Duration) -> Players {
        let is_wanted = |&seat: &Player| {
            let presence = &self.presence[seat.index()];
            if !self.roster.seated().contains(seat) {
                return self.roster.lacks_last_inputs(seat);
            }
            // Its packets can arrive and bring nothing new, if our acknowledgements do not reach it.
            let is_ahead = |have| {
                self.members.iter().any(|(_, member)| member.seats.contains(seat) && member.head > have)
            };
            presence.heard_directly.is_none_or(|heard| now >= heard + RELAY_AFTER)
                || now >= presence.progressed + RELAY_AFTER && self.roster.have(seat).is_some_and(is_ahead)
        };
        self.roster.all_seats().without(self.own).iter().filter(is_wanted).collect()
    }

    #[inline]
    pub(super) fn send_to_member(
        &mut self,
        base: &mut Base<G, A>,
        link: LinkId,
        wanted: Players,
        is_feeding: bool,
    ) {
        let Some(member) = self.members.get(link) else { return };
        let (timeline, now, delay_ticks) = (&base.timeline, base.now, base.delay_ticks);
        base.net.send_packet(now, link, |mut bits, with_report| {
            let (head, confirmed, wanted) =
                (timeline.head(), timeline.log().last(), wanted.without(member.seats));
            let is_agreed = member.seen_poll == self.roster.digest();
            PacketKind::Member.write(&mut bits);
            let with_poll = !is_agreed || member.is_owed_poll;
            let is_unusual = bits
                .flag(with_poll || member.wants_confirmed || !wanted.is_empty() || !member.wants.is_empty());
            if is_unusual && bits.flag(with_poll) {
                bits.flag(is_agreed);
                self.roster.poll().write(&mut bits, self.presence.len());
            }
            bits.bits(head.0, HEAD_BITS);
            let have = member.seats.iter().map(|seat| self.roster.have(seat)).min().flatten();
            write_optional_tick(&mut bits, have, head);
            write_run(
                &mut bits,
                &self.roster.streams,
                self.own,
                member.acked.filter(|_| self.roster.is_veteran()),
                head,
                PACKET_BUDGET_BYTES,
            );
            if with_report {
                bits.tick_from(timeline.verified(), head);
                bits.bits(timeline.log().hashes(timeline.verified()).chain as u32, 32);
                bits.number(delay_ticks);
                bits.flag(is_feeding);
                bits.flag(member.advantage.ours.is_some());
                member
                    .advantage
                    .ours
                    .iter()
                    .for_each(|&ticks| bits.signed((ticks * ADVANTAGE_STEPS).round_int()));
            }
            if is_unusual {
                bits.tick_from(confirmed, head);
                self.write_wants(&mut bits, wanted, head);
                self.write_relays(&mut bits, member, now, head);
            }
            bits.finish();
        });
        self.members.get_mut(link).into_iter().for_each(|member| member.is_owed_poll = false);
    }

    #[cold]
    fn write_wants(&self, bits: &mut BitWriter, wanted: Players, head: Tick) {
        bits.number(wanted.len() as u32);
        for seat in wanted {
            bits.bits(seat.0.into(), SEAT_BITS);
            bits.number(self.roster.tenure(seat).generation);
            write_optional_tick(bits, self.roster.have(seat), head);
        }
    }

    #[cold]
    fn write_relays(&self, bits: &mut BitWriter, member: &Member, now: Duration, head: Tick) {
        let known = member.wants.iter().filter(|want| self.is_same_tenure(want.seat, want.generation));
        bits.number(known.clone().count() as u32);
        for want in known {
            let presence = &self.presence[want.seat.index()];
            bits.bits(want.seat.0.into(), SEAT_BITS);
            bits.number(want.generation);
            bits.flag(presence.heard_directly.is_some());
            // Only first-hand news is passed on, or two peers could keep a dead one alive between them.
            presence
                .heard_directly
                .iter()
                .for_each(|&heard| bits.number(((now - heard).as_millis() / AGE_STEP.as_millis()) as u32));
            bits.tick_from(presence.confirmed, head);
            let acked = want.have.filter(|_| self.roster.have(want.seat).is_some());
            write_run(
                bits,
                &self.roster.streams,
                Players::only(want.seat),
                acked,
                head,
                PACKET_BUDGET_BYTES / member.wants.len(),
            );
        }
    }

    /// Whether a generation is that of the seat's present tenure, before or after it was left.
    fn is_same_tenure(&self, seat: Player, generation: u32) -> bool {
        self.roster.tenure(seat).generation.div_ceil(2) == generation.div_ceil(2)
    }

    #[inline]
    pub(super) fn read_from_member(
        &mut self,
        parts: &mut Parts<G, A>,
        envelope: Envelope,
        bits: &mut BitReader,
    ) -> Option<()> {
        let (link, is_unusual) = (envelope.link, bits.flag()?);
        let seats = self.presence.len();
        let poll = if is_unusual {
            bits.optional(|bits| Some((bits.flag()?, Poll::read(bits, seats)?)))?
        } else {
            None
        };
        // One that has no world yet cannot place the sender's ticks.
        let head = bits
            .tick_near(parts.base.timeline.head().max(parts.base.timeline.log().last()), HEAD_BITS)
            .unwrap_or(Tick(0));
        let member = self.members.get_mut(link)?;
        member.has_played |= head > Tick(0);
        if !member.holds_seats || poll.is_some() {
            self.receive_poll(parts, link, poll);
        }
        let Parts { base, disputes, .. } = parts;
        let Some(member) = self.members.get_mut(link).filter(|member| member.holds_seats) else {
            return Some(());
        };
        let own_newest = self.own.lowest().and_then(|seat| self.roster.have(seat));
        member.acked = member.acked.max(bits.optional(|bits| bits.tick_from(head))?.min(own_newest));
        if head > member.head && matches!(self.phase, Phase::Playing) {
            member.advantage.sample(
                moment(base.timeline.head()) + base.pacer.progress() - moment(head + member.delay_ticks),
            );
        }
        member.head = member.head.max(head);
        let (seats, mut confirmed) = (member.seats, Tick(0));
        self.read_inputs(base, bits, seats, head)?;
        if envelope.with_report {
            let member = self.members.get_mut(link)?;
            confirmed = bits.tick_from(head)?;
            disputes.claim(
                link,
                Claim { tick: confirmed, hash: bits.bits(32)?, is_chain: true, side: Side::Peer },
            );
            (member.delay_ticks, member.wants_confirmed) =
                (bits.count(MAX_INPUT_DELAY_TICKS as usize)? as u32, bits.flag()?);
            member.advantage.theirs =
                bits.optional(BitReader::signed)?.map(|steps| Fx::from_int(steps) / ADVANTAGE_STEPS);
        }
        confirmed = if is_unusual { bits.tick_from(head)? } else { confirmed };
        for presence in seats.iter().map(Player::index) {
            let presence = &mut self.presence[presence];
            (presence.heard, presence.heard_directly) = (Some(base.now), Some(base.now));
            presence.confirmed = presence.confirmed.max(confirmed);
        }
        self.members.get_mut(link)?.wants.clear();
        if is_unusual {
            self.read_wants(bits, link, head).and_then(|()| self.read_relays(base, bits, head))
        } else {
            Some(())
        }
    }

    #[inline]
    fn read_inputs(
        &mut self,
        base: &mut Base<G, A>,
        bits: &mut BitReader,
        seats: Players,
        head: Tick,
    ) -> Option<()> {
        let mut limits = [Tick(0); SEATS];
        seats
            .without(self.own)
            .iter()
            .for_each(|seat| limits[seat.index()] = self.roster.limit(seat, base.timeline.log().last()));
        self.read_inputs_up_to(base, bits, seats, head, &limits)
    }

    #[inline]
    fn read_inputs_up_to(
        &mut self,
        base: &mut Base<G, A>,
        bits: &mut BitReader,
        seats: Players,
        head: Tick,
        limits: &[Tick; SEATS],
    ) -> Option<()> {
        for seat in read_run(bits, &mut self.roster.streams, seats, head, |seat| limits[seat.index()])? {
            self.presence[seat.index()].progressed = base.now;
            let timeline = &mut base.timeline;
            let (verified, lead) = (timeline.verified(), timeline.head().since(timeline.verified()));
            if !self.roster.was_foreseen(timeline.runner.game(), seat, verified, lead) {
                timeline.doubt();
            }
        }
        Some(())
    }

    fn read_seat(&self, bits: &mut BitReader) -> Option<Player> {
        Some(Player(bits.bits(SEAT_BITS)? as u8)).filter(|seat| seat.index() < self.presence.len())
    }

    #[cold]
    fn read_wants(&mut self, bits: &mut BitReader, link: LinkId, head: Tick) -> Option<()> {
        for _ in 0..bits.count(SEATS)? {
            let (seat, generation) = (self.read_seat(bits)?, bits.number()?);
            let have = bits.optional(|bits| bits.tick_from(head))?;
            let Member { seats, wants, .. } = self.members.get_mut(link)?;
            (!seats.contains(seat) && wants.iter().all(|want| want.seat != seat)).then_some(())?;
            wants.push(Want { seat, generation, have });
        }
        Some(())
    }

    #[cold]
    fn read_relays(&mut self, base: &mut Base<G, A>, bits: &mut BitReader, head: Tick) -> Option<()> {
        for _ in 0..bits.count(SEATS)? {
            let (seat, generation) = (self.read_seat(bits)?, bits.number()?);
            let (age, confirmed) = (bits.optional(BitReader::number)?, bits.tick_from(head)?);
            let was_asked = self.presence[seat.index()].asked_at.is_some_and(|at| base.now < at + RELAY_WAIT);
            if !was_asked || !self.is_same_tenure(seat, generation) {
                self.read_inputs_up_to(base, bits, Players::only(seat), head, &[Tick(0); SEATS])?;
                continue;
            }
            let presence = &mut self.presence[seat.index()];
            presence.heard = presence.heard.max(age.and_then(|steps| base.now.checked_sub(AGE_STEP * steps)));
            presence.confirmed = presence.confirmed.max(confirmed);
            self.read_inputs(base, bits, Players::only(seat), head)?;
        }
        Some(())
    }
}

#[inline]
fn write_optional_tick(bits: &mut BitWriter, tick: Option<Tick>, head: Tick) {
    bits.flag(tick.is_some());
    tick.iter().for_each(|&tick| bits.tick_from(tick, head));
}
