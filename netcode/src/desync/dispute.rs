//! One disagreement on one link, from the first mismatch to the field that differs.

use core::time::Duration;

use retick::engine::DeltaCodec;
use retick::{Game, Tick, World};

use crate::event::{Desync, Node};
use crate::limits::MAX_WORLD_BYTES_ON_WIRE;
use crate::protocol::message::{HashList, MAX_HASHES, ReliableMessage};
use crate::timeline::Timeline;

/// The most fields that a report lists.
const MAX_DIFFERENCES: usize = 64;

/// What this node is to the other end of a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DisputeSide {
    Peer,
    Host,
    Follower,
}

pub(crate) struct Dispute {
    side: DisputeSide,
    opened_at: Duration,
    /// The first bad tick, or until their hashes come the one at which it was noticed.
    tick: Tick,
    ours: HashList,
    theirs: Option<HashList>,
    our_world: Option<World>,
    is_reported: bool,
}

impl Dispute {
    /// Returns it with the message of our recent hashes. Nothing past `last` is ever shown to the
    /// other end.
    pub(super) fn open<G: Game>(
        timeline: &Timeline<G>,
        side: DisputeSide,
        [tick, last]: [Tick; 2],
        now: Duration,
    ) -> (Self, Vec<u8>) {
        let held =
            (last.back(MAX_HASHES - 1).0..=last.0).filter_map(|tick| timeline.hashes(Tick(tick)));
        let hashes: Vec<u32> = held.map(|hashes| hashes.world as u32).collect();
        let ours = HashList { first: (last + 1).back(hashes.len() as u32), hashes };
        let message = ReliableMessage::<G>::encode(&ReliableMessage::Hashes {
            list: ours.clone(),
            from_follower: side == DisputeSide::Follower,
        });
        (
            Self {
                side,
                opened_at: now,
                tick,
                ours,
                theirs: None,
                our_world: None,
                is_reported: false,
            },
            message,
        )
    }

    pub fn side(&self) -> DisputeSide {
        self.side
    }

    pub fn opened_at(&self) -> Duration {
        self.opened_at
    }

    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn ours(&self) -> &HashList {
        &self.ours
    }

    pub fn theirs(&self) -> Option<&HashList> {
        self.theirs.as_ref()
    }

    pub fn is_reported(&self) -> bool {
        self.is_reported
    }

    /// Finds the first bad tick and keeps our world of it. Returns the evidence to send, unless we
    /// only follow.
    pub(super) fn compare<G: Game>(
        &mut self,
        timeline: &Timeline<G>,
        theirs: HashList,
    ) -> Option<Vec<u8>> {
        let mut ticks = (0..self.ours.hashes.len() as u32).map(|offset| self.ours.first + offset);
        let first_bad = ticks
            .find(|&tick| theirs.at(tick).is_some_and(|hash| Some(hash) != self.ours.at(tick)));
        (self.tick, self.theirs) = (first_bad.unwrap_or(self.tick), Some(theirs));
        let world = first_bad.and_then(|tick| timeline.settled_world(tick));
        // A host gets no world back to compare it with.
        self.our_world = world.filter(|_| self.side != DisputeSide::Host).cloned();
        (self.side != DisputeSide::Follower).then(|| {
            let mut delta = Vec::new();
            world.inspect(|world| DeltaCodec::default().encode(world, &timeline.start, &mut delta));
            let evidence = |delta| {
                ReliableMessage::<G>::encode(&ReliableMessage::Evidence { tick: self.tick, delta })
            };
            // A world that is too large is left out, and the other end reports no fields.
            Some(evidence(&delta))
                .filter(|sent| sent.len() <= MAX_WORLD_BYTES_ON_WIRE)
                .unwrap_or_else(|| evidence(&[]))
        })
    }

    /// The report, from the other end's world of `tick`.
    pub(super) fn explain(
        &mut self,
        start: &World,
        with: Node,
        tick: Tick,
        delta: &[u8],
    ) -> Desync {
        let mut theirs = start.clone();
        let is_whole =
            tick == self.tick && DeltaCodec::default().decode(delta, start, &mut theirs).is_ok();
        let ours = self.our_world.take().filter(|_| is_whole);
        Desync {
            differences: ours
                .as_ref()
                .map_or_else(Vec::new, |ours| ours.diff(&theirs, MAX_DIFFERENCES)),
            snapshots: ours.map(|ours| [ours.snapshot(), theirs.snapshot()]),
            ..self.report(with)
        }
    }

    /// The report, with no fields.
    pub(super) fn report(&mut self, with: Node) -> Desync {
        self.is_reported = true;
        Desync { tick: self.tick, with, differences: Vec::new(), snapshots: None }
    }
}
