//! What a session does with the messages that come reliably: full frames, and the evidence of a
//! desync.

use retick::{Difference, Game, Tick};

use super::topology::Topology;
use super::{Session, SessionFault, referee};
use crate::connection::LinkId;
use crate::desync::DisputeSide;
use crate::event::{Desync, Event};
use crate::links::Remote;
use crate::protocol::message::{FullFrame, HashList, ReliableMessage};
use crate::protocol::{Reject, require};
use crate::transport::Address;

/// A full frame counts as this many deltas, as it can have ticks run again.
const FULL_FRAME_DELTAS: usize = 16;

impl<G: Game, A: Address> Session<G, A> {
    #[cold]
    pub(super) fn take_message(
        &mut self,
        id: LinkId,
        bytes: &[u8],
        deltas_left: &mut usize,
    ) -> Result<(), Reject> {
        let message = ReliableMessage::<'_, G>::decode(bytes, self.timeline.start.seats())?;
        // Hashes and evidence are of the whole world.
        require(
            !self.topology.house().hides || matches!(message, ReliableMessage::Resync),
            Reject::OutOfTurn,
        )?;
        match message {
            ReliableMessage::FullFrame(frame) => self.take_full_frame(id, &frame, deltas_left)?,
            ReliableMessage::Hashes { list, from_follower } => {
                self.take_hashes(id, list, from_follower)?
            }
            ReliableMessage::Evidence { tick, delta } => self.take_evidence(id, tick, delta)?,
            ReliableMessage::Finding { tick, difference } => {
                let link = &mut self.links[id];
                let desync = link.watch.take_finding(link.node, tick, difference)?;
                self.report(desync);
            }
            ReliableMessage::Resync => {
                require(
                    !matches!(self.links[id].remote, Remote::Host | Remote::Enquirer),
                    Reject::WrongSender,
                )?;
                self.links[id].feed.ask_for_repair();
            }
        }
        Ok(())
    }

    fn report(&mut self, desync: Desync) {
        log::warn!("{desync}");
        self.timeline.tell(Event::Desync(Box::new(desync)));
    }

    fn take_full_frame(
        &mut self,
        id: LinkId,
        frame: &FullFrame<G>,
        deltas_left: &mut usize,
    ) -> Result<(), Reject> {
        let (node, was_asked) = (self.links[id].node, self.links[id].watch.awaits_repair());
        // Nobody else may make this node decode a world.
        require(was_asked || self.topology.upstream_from(node).is_some(), Reject::OutOfTurn)?;
        *deltas_left = deltas_left.saturating_sub(FULL_FRAME_DELTAS);
        let timeline = &mut self.timeline;
        timeline.decode_world(frame.delta, None, frame.tick).or(Err(Reject::BadWorld))?;
        require(timeline.decoded_hash() == frame.hash, Reject::BadWorld)?;
        self.traffic.full_frames_received += 1;
        let taken = match &mut self.topology {
            Topology::Follower(follower) => {
                follower.take_full_frame(frame, timeline, &mut self.pacer)
            }
            topology => match topology.upstream_from_mut(node) {
                Some(upstream) => upstream.take_full_frame(timeline, frame),
                // A seated peer follows nobody, so this is the repair that it asked for.
                None => timeline.repair(frame.chain).map(drop),
            },
        };
        self.fault = taken.err().map(SessionFault::Game);
        if frame.is_repair || was_asked {
            self.links[id].watch.note_repaired();
        }
        if was_asked {
            self.referee.note_repaired(self.clock.now());
            referee::note_counted(&mut self.links);
        }
        Ok(())
    }

    fn take_hashes(
        &mut self,
        id: LinkId,
        list: HashList,
        from_follower: bool,
    ) -> Result<(), Reject> {
        let (link, timeline) = (&mut self.links[id], &self.timeline);
        // The link decides what its other end is, or a spectator could stop its host, or have a
        // vote.
        let (side, last) = match &link.remote {
            Remote::Peer(member) if member.holds_seats && !from_follower => {
                (DisputeSide::Peer, timeline.settled())
            }
            Remote::Peer(_) if self.topology.upstream_from(link.node).is_some() => {
                (DisputeSide::Follower, timeline.settled())
            }
            Remote::Host => (DisputeSide::Follower, timeline.settled()),
            // Evidence is a world, which a spectator may have only once it is old enough.
            Remote::Spectator => {
                (DisputeSide::Host, self.audience.newest(timeline, timeline.verified()))
            }
            Remote::Peer(_) | Remote::Client(_) => {
                (DisputeSide::Host, self.feeder.newest(timeline))
            }
            Remote::Enquirer => return Err(Reject::WrongSender),
        };
        link.watch.take_hashes(&mut link.connection, timeline, (side, last), list, self.clock.now())
    }

    fn take_evidence(&mut self, id: LinkId, tick: Tick, delta: &[u8]) -> Result<(), Reject> {
        let link = &mut self.links[id];
        let desync = link.watch.take_evidence(&self.timeline.start, link.node, tick, delta)?;
        if link.watch.dispute().is_some_and(|open| open.side() == DisputeSide::Follower) {
            let difference = desync.differences.first().map(from_the_other_side);
            link.connection.send_message(ReliableMessage::<G>::encode(&ReliableMessage::Finding {
                tick: desync.tick,
                difference,
            }));
            if self.referee.repairs_followers() {
                link.watch.ask_for_repair::<G, A>(&mut link.connection);
            }
        }
        self.report(desync);
        Ok(())
    }
}

fn from_the_other_side(found: &Difference) -> Difference {
    let mut swapped = found.clone();
    swapped.values.reverse();
    swapped
}
