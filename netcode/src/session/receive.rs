//! A datagram's way in. It is decoded whole, with the session borrowed only to be read, and only
//! then is the part that it is for told of it.

use std::io;

use retick::Game;

use super::Session;
use super::topology::Topology;
use crate::connection::{Arrival, LinkId, Packet};
use crate::event::Event;
use crate::limits::{MAX_DATAGRAMS_PER_UPDATE, MAX_DELTAS_PER_UPDATE, MAX_PEER_SEATS};
use crate::links::Remote;
use crate::protocol::bits::BitReader;
use crate::protocol::datagram::Farewell;
use crate::protocol::follow::{FollowContext, FollowPacket};
use crate::protocol::frame::{FrameContext, FrameDecoder, News, ReceivedFrame};
use crate::protocol::member::{MemberContext, MemberPacket};
use crate::protocol::packet::{PacketKind, PacketOpening, Stamps};
use crate::protocol::refusal::Refusal;
use crate::protocol::{Reject, require};
use crate::timeline::roomy_record;
use crate::transport::{Address, MAX_DATAGRAM_BYTES, Transport};

/// A follower makes room beforehand for a frame with this many new records.
const USUAL_NEW_RECORDS: usize = 16;

/// The buffers that datagrams are decoded in. They are used again, so that a steady tick allocates
/// nothing.
pub(super) struct Inbox<G: Game> {
    /// One byte over, so that a datagram which is too long shows as that.
    datagram: Vec<u8>,
    packet: Vec<u8>,
    decoders: Decoders<G>,
    /// How many more deltas this update may decode.
    deltas_left: usize,
    has_warned_of_exposure: bool,
}

struct Decoders<G: Game> {
    member: MemberPacket<G>,
    follow: FollowPacket<G>,
    frame: FrameDecoder<G>,
}

impl<G: Game> Inbox<G> {
    pub fn new<A>(seats: u16, topology: &Topology<G, A>) -> Self {
        let peers = seats.min(MAX_PEER_SEATS.into()) as u8;
        let is_peer = matches!(topology, Topology::Peer(_));
        let spare_records =
            if matches!(topology, Topology::Follower(_)) { USUAL_NEW_RECORDS } else { 0 };
        Self {
            datagram: vec![0; MAX_DATAGRAM_BYTES + 1],
            packet: Vec::with_capacity(MAX_DATAGRAM_BYTES),
            decoders: Decoders {
                member: if is_peer { MemberPacket::roomy(peers) } else { MemberPacket::new(peers) },
                follow: FollowPacket::roomy(),
                frame: FrameDecoder::new(spare_records, || roomy_record(seats)),
            },
            deltas_left: 0,
            has_warned_of_exposure: false,
        }
    }
}

impl<G: Game, A: Address> Session<G, A> {
    #[inline]
    pub(super) fn receive(
        &mut self,
        transport: &mut impl Transport<Address = A>,
    ) -> io::Result<()> {
        // Only a panic in an earlier update, which the game has caught, can have lost it.
        let mut inbox = self
            .inbox
            .take()
            .unwrap_or_else(|| Box::new(Inbox::new(self.timeline.start.seats(), &self.topology)));
        let received = self.receive_into(&mut inbox, transport);
        self.inbox = Some(inbox);
        received
    }

    #[inline]
    fn receive_into(
        &mut self,
        inbox: &mut Inbox<G>,
        transport: &mut impl Transport<Address = A>,
    ) -> io::Result<()> {
        inbox.deltas_left = MAX_DELTAS_PER_UPDATE;
        for _ in 0..MAX_DATAGRAMS_PER_UPDATE {
            let Some((len, from)) = transport.receive(&mut inbox.datagram)? else { break };
            self.traffic.packets_received += 1;
            self.traffic.bytes_received += len as u64;
            let is_barred = self.links.keeps_to_loopback() && transport.is_exposed(&from);
            let taken = if is_barred {
                self.refuse_exposed(inbox, &from)
            } else {
                self.take_datagram(inbox, (&from, len), transport)
            };
            if let Err(reject) = taken {
                core::hint::cold_path();
                log::debug!("dropped {len} bytes from {from:?}: {reject}");
                self.traffic.rejections.count(reject);
            }
            if inbox.deltas_left == 0 {
                break;
            }
        }
        Ok(())
    }

    /// A stranger must not be able to fail an update, so this is an event, and comes once.
    #[cold]
    fn refuse_exposed(&mut self, inbox: &mut Inbox<G>, from: &A) -> Result<(), Reject> {
        if !core::mem::replace(&mut inbox.has_warned_of_exposure, true) && !self.has_ended() {
            log::warn!("{from:?}: {}", Refusal::Unsecured);
            self.timeline.tell(Event::Refused { refusal: Refusal::Unsecured });
        }
        Err(Reject::Unsecured)
    }

    #[inline]
    fn take_datagram(
        &mut self,
        inbox: &mut Inbox<G>,
        (from, len): (&A, usize),
        transport: &impl Transport<Address = A>,
    ) -> Result<(), Reject> {
        let datagram = inbox.datagram.get(..len).ok_or(Reject::Oversized)?;
        let (room, deltas_left) = (&mut inbox.packet, &mut inbox.deltas_left);
        let packet = match self.links.receive_packet(from, datagram, room) {
            Some(received) => Some(received?),
            None => self.take_arrival((from, datagram), room, deltas_left, transport)?,
        };
        let Some(packet) = packet.filter(|_| !self.is_deaf()) else { return Ok(()) };
        self.take_packet(packet, &mut inbox.decoders, deltas_left)
    }

    /// All that a session which is over still does is to repeat its farewells.
    #[inline]
    fn is_deaf(&self) -> bool {
        self.has_said_farewell() || self.fault.is_some()
    }

    /// Takes any datagram. A packet that it completes is left to the caller.
    #[cold]
    fn take_arrival<'a>(
        &mut self,
        (from, datagram): (&A, &[u8]),
        bytes: &'a mut Vec<u8>,
        deltas_left: &mut usize,
        transport: &impl Transport<Address = A>,
    ) -> Result<Option<Packet<'a>>, Reject> {
        match self.links.receive(from, datagram, bytes)? {
            _ if self.is_deaf() => {}
            Arrival::Nothing => {}
            Arrival::Packet { link, is_newest } => {
                return Ok(Some(Packet { link, is_newest, bytes }));
            }
            Arrival::Message(link, message) => self.take_message(link, &message, deltas_left)?,
            // The lane has acknowledged them all, so one that is bad must not take the rest with
            // it.
            Arrival::Post(link, items) => items
                .iter()
                .map(|item| self.take_post(link, item, transport))
                .fold(Ok(()), Result::and)?,
            Arrival::Dialler(dialler) => self.answer(*dialler, transport)?,
            Arrival::Answered(answer) => self.take_dialled(answer.0, answer.1),
            Arrival::Refused(seat, refusal) => self.take_refusal(seat, refusal),
            Arrival::Warning(refusal) => self.timeline.tell(Event::Refused { refusal }),
            Arrival::Farewell(link, farewell) => {
                let answer = matches!(farewell, Farewell::Goodbye { .. } | Farewell::Kicked)
                    .then_some(Farewell::Heard);
                self.close_link(link, Some(farewell), answer);
            }
        }
        Ok(None)
    }

    #[inline]
    fn take_packet(
        &mut self,
        packet: Packet,
        decoders: &mut Decoders<G>,
        deltas_left: &mut usize,
    ) -> Result<(), Reject> {
        let (from, mut bits) = ((packet.link, packet.is_newest), BitReader::new(packet.bytes));
        let PacketOpening { kind, stamps } = PacketOpening::decode(&mut bits)?;
        match kind {
            PacketKind::Member => self.take_member(from, (stamps, bits), &mut decoders.member),
            PacketKind::Follow => self.take_follow(from, (stamps, bits), &mut decoders.follow),
            PacketKind::Frame => {
                self.take_frame(from, (stamps, bits), &mut decoders.frame, deltas_left)
            }
        }
    }

    #[inline]
    fn take_member(
        &mut self,
        (id, is_newest): (LinkId, bool),
        (stamps, bits): (Option<Stamps>, BitReader),
        packet: &mut MemberPacket<G>,
    ) -> Result<(), Reject> {
        let (links, timeline, clock) = (&mut self.links, &mut self.timeline, &self.clock);
        let (Remote::Peer(member), Topology::Peer(peer)) = (&links[id].remote, &mut self.topology)
        else {
            return Err(Reject::WrongSender);
        };
        let (sender, last_head, is_stamped) = (member.seats(), member.head, stamps.is_some());
        let input_at = |seat, tick| peer.input_at(seat, tick);
        packet.decode(bits, &MemberContext { sender, last_head, is_stamped, input_at })?;

        stamps.inspect(|&stamps| links[id].connection.take_stamps(clock.now(), stamps));
        let step = peer.take_packet((id, is_newest), packet, links, timeline, (clock, &self.pacer));
        self.end_on_error(step);
        Ok(())
    }

    #[inline(never)]
    fn take_follow(
        &mut self,
        (id, is_newest): (LinkId, bool),
        (stamps, bits): (Option<Stamps>, BitReader),
        packet: &mut FollowPacket<G>,
    ) -> Result<(), Reject> {
        let (links, timeline, clock) = (&mut self.links, &mut self.timeline, &self.clock);
        let link = &mut links[id];
        let is_follower =
            matches!(link.remote, Remote::Peer(_) | Remote::Client(_) | Remote::Spectator);
        require(is_follower, Reject::WrongSender)?;
        let seats = link.client().map(|client| client.seats).unwrap_or_default();
        packet.decode(bits, FollowContext { seats, verified: self.feeder.newest(timeline) })?;

        stamps.inspect(|&stamps| link.connection.take_stamps(clock.now(), stamps));
        if link.holder().is_none() {
            link.feed.take_request(packet.request, is_newest);
        }
        match &mut self.topology {
            Topology::Peer(peer) => peer.take_request(id, links, timeline, clock),
            Topology::Server(server) => {
                if let Remote::Client(client) = &mut link.remote {
                    server.take_packet(client, packet, timeline.log().last(), &self.pacer);
                }
                if !packet.request.is_deaf {
                    server.note_heard_by(link, clock);
                }
            }
            Topology::Follower(_) | Topology::Playback(_) => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn take_frame(
        &mut self,
        (id, is_newest): (LinkId, bool),
        (stamps, bits): (Option<Stamps>, BitReader),
        decoder: &mut FrameDecoder<G>,
        deltas_left: &mut usize,
    ) -> Result<(), Reject> {
        let (link, timeline) = (&self.links[id], &self.timeline);
        require(matches!(link.remote, Remote::Peer(_) | Remote::Host), Reject::WrongSender)?;
        let is_synced =
            self.topology.upstream_from(link.node).is_some_and(|upstream| upstream.is_synced());
        let context = FrameContext {
            held: is_synced.then(|| timeline.log().last()),
            room: timeline.last_with_room(),
            newest_input: match &self.topology {
                Topology::Follower(follower) => follower.newest_input(),
                _ => None,
            },
            record_at: |tick| timeline.log().get(tick),
        };
        let frame = decoder.decode(bits, &context)?;
        // Its world is the last thing that can be wrong with it.
        self.take_records((id, is_newest), &frame, deltas_left)?;

        let (links, timeline, clock) = (&mut self.links, &mut self.timeline, &self.clock);
        stamps.inspect(|&stamps| links[id].connection.take_stamps(clock.now(), stamps));
        match (frame.news, &mut self.topology) {
            (News::Offer { rank }, Topology::Peer(peer)) => {
                peer.take_offer(id, rank, links, timeline, clock)
            }
            (news, Topology::Follower(follower)) => {
                follower.take_news(news, &links[id].connection, timeline, clock, &mut self.pacer)
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn take_records(
        &mut self,
        (id, is_newest): (LinkId, bool),
        frame: &ReceivedFrame<G>,
        deltas_left: &mut usize,
    ) -> Result<(), Reject> {
        let link = &mut self.links[id];
        let Some(upstream) = self.topology.upstream_from_mut(link.node) else { return Ok(()) };
        // It is above zero, as the update stops receiving once it is not.
        *deltas_left -= usize::from(upstream.takes_state() && frame.span.is_some());
        upstream
            .take_frame(&mut self.timeline, frame, is_newest)?
            .inspect(|&claim| link.watch.claim(claim));
        Ok(())
    }
}
