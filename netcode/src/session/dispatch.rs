//! Taking each datagram to the part of the session that it is for, and opening and closing links.

use retick::engine::Reader;
use retick::{Game, Players};

use super::Session;
use super::base::{Contact, PacketKind};
use super::messages::{Message, read_full_frame};
use super::role::{Envelope, Parts, Ruling};
use super::upstream::FullFrame;
use crate::event::{Event, Node};
use crate::limits::MAX_SPECTATORS;
use crate::transport::Address;
use crate::wire::bits::BitReader;
use crate::wire::endpoint::{Arrival, LinkId, QUIET, Request};
use crate::wire::link::Farewell;
use crate::wire::terms::{Intent, Objection};

/// A full frame counts as this many deltas, as it can have ticks run again.
const FULL_FRAME_DECODES: usize = 16;

impl<G: Game, A: Address> Session<G, A> {
    /// Handles the datagram of `len` bytes that is in the buffer; `None` rejects it.
    #[inline]
    pub(super) fn dispatch(&mut self, from: A, len: usize) -> Option<()> {
        let is_over = self.has_ended() || self.misuse.is_some();
        let base = &mut self.parts.base;
        let arrival = base.net.receive(base.now, from, self.datagram.get(..len)?, &mut self.packet)?;
        let accepted = match arrival {
            _ if is_over => Some(()),
            Arrival::Packet { link, is_newest } => self.receive_packet(link, is_newest),
            Arrival::Message(link, message) => self.receive_message(link, &message),
            other => {
                self.follow_handshake(other);
                Some(())
            }
        };
        self.close_links();
        accepted
    }

    #[inline]
    fn receive_packet(&mut self, link: LinkId, is_newest: bool) -> Option<()> {
        let (Parts { base, feeds, .. }, mut bits) = (&mut self.parts, BitReader::new(&self.packet));
        let with_report = base.net.open_packet(base.now, link, &mut bits)?;
        let kind = PacketKind::read(&mut bits)?;
        if feeds.followers.get(link).is_some_and(|feed| feed.is_spectator) {
            (kind == PacketKind::Follow).then_some(())?;
            return feeds.read_request(link, base.timeline.verified(), is_newest, &mut bits);
        }
        self.role.receive(&mut self.parts, Envelope { link, kind, is_newest, with_report }, bits)
    }

    #[cold]
    fn receive_message(&mut self, link: LinkId, bytes: &[u8]) -> Option<()> {
        let (Parts { base, disputes, .. }, mut reader) = (&mut self.parts, Reader(bytes));
        let message = reader.value()?;
        let Message::FullFrame { tick, hash, chain, is_repair } = message else {
            return disputes.receive(base, link, message, reader.0);
        };
        let is_followed = self.role.follows(link);
        (is_followed || disputes.repair_from == Some(link)).then_some(())?;
        base.decodes_left = base.decodes_left.saturating_sub(FULL_FRAME_DECODES);
        let record = read_full_frame(&mut base.timeline, tick, hash, reader.0)?;
        base.stats.full_frames += 1;
        let taken = if is_followed {
            self.role.take_full_frame(base, &FullFrame { tick, chain, record, is_repair })
        } else {
            base.timeline.repair(chain).map(drop)
        };
        self.misuse = taken.err();
        if is_repair {
            disputes.mended(base.now, link);
        }
        Some(())
    }

    pub(super) fn send_owed_repairs(&mut self) {
        let Parts { base, feeds, disputes } = &mut self.parts;
        disputes.pay_repairs(base.now, |link| {
            // A later world would make a delayed spectator skip the records that it still has to play.
            let is_held =
                |&tick: &_| base.timeline.hashes(tick).and(base.timeline.verified_world(tick)).is_some();
            let held = feeds.followers.get(link).and_then(|feed| feed.repair_tick()).filter(is_held);
            let tick = held.or_else(|| self.role.feedable(base));
            tick.is_some_and(|tick| feeds.send_full_frame(base, link, tick, true))
        });
    }

    #[cold]
    fn follow_handshake(&mut self, arrival: Arrival<A>) {
        let base = &mut self.parts.base;
        match arrival {
            Arrival::Request(request) => self.answer(request),
            Arrival::Connected(link, theirs) => {
                let ours = base.net.intent;
                let node = self.role.connected(&mut self.parts, link, theirs, ours);
                self.open_link(link, node);
            }
            Arrival::Refused(seat, refusal) => self.role.refused(base, seat, refusal),
            Arrival::Warning(refusal) => base.tell(Event::Refused { refusal }),
            Arrival::Farewell(link, farewell) => self.close_link(link, Some(farewell), None),
            Arrival::Nothing | Arrival::Packet { .. } | Arrival::Message(..) => {}
        }
    }

    fn answer(&mut self, request: Request<A>) {
        let Parts { base, feeds, .. } = &mut self.parts;
        // Whatever was at this address has been silent, or the request would not have come this far.
        let replaced = base.net.link_at(&request.from);
        let spectators = feeds.followers.iter().filter(|(_, feed)| feed.is_spectator).count();
        replaced.inspect(|&old| self.close_link(old, None, None));
        request
            .same_token
            .inspect(|&old| self.close_link(old, None, Some(Farewell::Dropped { remaining: 0 })));
        let theirs = request.identity;
        let ruling = match theirs.intent {
            Intent::Spectator { .. } if spectators >= MAX_SPECTATORS => Ruling::Refuse(Objection::Full),
            // Until this node has the world itself, it does not know how it will pass it on.
            Intent::Spectator { .. } if self.role.feedable(&self.parts.base).is_none() => Ruling::Ignore,
            Intent::Spectator { takes_state } => Ruling::Accept(Intent::Host {
                granted: Players::NONE,
                sends_state: takes_state && self.role.sends_state(),
            }),
            _ => self.role.judge(&mut self.parts.base, &request),
        };
        let Parts { base, feeds, .. } = &mut self.parts;
        match ruling {
            Ruling::Ignore => {}
            Ruling::Refuse(objection) => base.net.refuse(base.now, request, objection),
            Ruling::Accept(ours) => {
                let Some(link) = base.net.accept(base.now, request, ours) else { return };
                let node = if let (Intent::Spectator { .. }, Intent::Host { sends_state, .. }) =
                    (theirs.intent, ours)
                {
                    feeds.add(link, true, sends_state);
                    self.spectators_seen = self.spectators_seen.wrapping_add(1).max(1);
                    Some(Node::Spectator(self.spectators_seen - 1))
                } else {
                    self.role.connected(&mut self.parts, link, theirs, ours)
                };
                self.open_link(link, node);
            }
        }
    }

    fn open_link(&mut self, link: LinkId, node: Option<Node>) {
        let Parts { base, disputes, .. } = &mut self.parts;
        let Some(node) = node else { return base.net.close(base.now, link, None) };
        base.contacts.insert(link, Contact { node, interrupted: false, recovering: false });
        disputes.add(link);
        base.tell(Event::Connected { node });
    }

    #[cold]
    fn close_link(&mut self, link: LinkId, theirs: Option<Farewell>, ours: Option<Farewell>) {
        let Parts { base, feeds, disputes } = &mut self.parts;
        let Some(contact) = base.contacts.remove(link) else { return };
        if !feeds.followers.remove(link).is_some_and(|feed| feed.is_spectator) {
            self.role.closed(base, link, theirs);
        }
        disputes.remove(base, link, contact.node);
        base.closing.retain(|(pending, _)| *pending != link);
        base.net.close(base.now, link, ours);
        base.tell(Event::Disconnected { node: contact.node });
    }

    /// Closes the links that the last step asked to have closed.
    #[inline]
    pub(super) fn close_links(&mut self) {
        while let Some(&(link, farewell)) = self.parts.base.closing.first() {
            self.parts.base.closing.remove(0);
            self.close_link(link, None, farewell);
        }
    }

    /// Notices links that fall silent, come back or time out.
    #[inline]
    pub(super) fn watch_links(&mut self) {
        let base = &mut self.parts.base;
        for (link, contact) in base.contacts.iter_mut() {
            let (node, is_silent) = (contact.node, base.now >= base.net.link(link).last_heard + QUIET);
            if core::mem::replace(&mut contact.interrupted, is_silent) != is_silent {
                base.timeline.ledger.events.push(if is_silent {
                    Event::Interrupted { node }
                } else {
                    Event::Resumed { node }
                });
            }
            // Among peers it is seats that time out: a dead link is no loss while another peer relays.
            let (timeouts, farewell) = if let Node::Peer(_) = node {
                (2, None)
            } else {
                (1, Some(Farewell::Dropped { remaining: 0 }))
            };
            let (heard, unacknowledged) =
                (base.net.link(link).last_heard, base.net.link(link).unacknowledged_since());
            // One that talks but acknowledges nothing would have a whole world resent to it for ever.
            if is_silent && base.now >= heard + base.options.timeout * timeouts
                || unacknowledged.is_some_and(|since| base.now >= since + base.options.timeout * 2)
            {
                base.closing.push((link, farewell));
            }
        }
        self.close_links();
    }
}
