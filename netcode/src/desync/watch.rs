//! Whether the other end of one link computes what this node does.

use core::time::Duration;
use std::collections::VecDeque;

use retick::{Difference, Game, Tick, World};

use super::{Dispute, DisputeSide};
use crate::connection::Connection;
use crate::event::{Desync, Node};
use crate::protocol::message::{HashList, ReliableMessage};
use crate::protocol::{Reject, require};
use crate::timeline::Timeline;

/// Claims are ignored for this long after a dispute opens, while it is being mended.
pub(crate) const TRUCE: Duration = Duration::from_secs(3);
const MAX_CLAIMS: usize = 1024;

/// What the other end says of one of its settled ticks.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub tick: Tick,
    pub hash: u32,
    /// Whether `hash` is of the chain, or of that one world.
    pub is_chain: bool,
    pub side: DisputeSide,
}

pub(crate) struct DesyncWatch {
    claims: VecDeque<Claim>,
    agreed_through: Tick,
    dispute: Option<Dispute>,
    /// The tick from which two peers must be seen to agree again. It outlasts repairs that do not
    /// hold.
    apart_from: Option<Tick>,
    /// Whether the sides of the present dispute have been counted.
    is_counted: bool,
    /// Whether this peer has asked the other end for its world.
    awaits_repair: bool,
}

impl DesyncWatch {
    pub fn new() -> Self {
        let (agreed_through, dispute, apart_from, is_counted, awaits_repair) = Default::default();
        Self {
            claims: VecDeque::with_capacity(16),
            agreed_through,
            dispute,
            apart_from,
            is_counted,
            awaits_repair,
        }
    }

    #[inline]
    pub fn dispute(&self) -> Option<&Dispute> {
        self.dispute.as_ref()
    }

    /// Whether this is a peer that has differed, and has not agreed since.
    #[inline]
    pub fn is_apart(&self) -> bool {
        self.apart_from.is_some()
    }

    /// Whether there is a difference to follow up, or a claim that `settled` has reached.
    #[inline]
    pub fn has_work(&self, settled: Tick) -> bool {
        self.claims.front().is_some_and(|claim| claim.tick <= settled)
            || self.dispute.is_some()
            || self.is_apart()
    }

    pub fn agrees_on(&self, tick: Tick) -> bool {
        self.dispute.is_none() && self.agreed_through >= tick
    }

    #[inline]
    pub fn awaits_repair(&self) -> bool {
        self.awaits_repair
    }

    /// A dispute with a peer whose side is known, and has not been counted.
    pub fn uncounted(&self) -> Option<&Dispute> {
        self.dispute().filter(|open| {
            open.side() == DisputeSide::Peer && open.theirs().is_some() && !self.is_counted
        })
    }

    pub fn note_counted(&mut self) {
        self.is_counted = true;
    }

    /// Notes a claim, to be checked once its tick is settled here.
    #[inline]
    pub fn claim(&mut self, claim: Claim) {
        if self.claims.len() < MAX_CLAIMS
            && self.claims.back().is_none_or(|last| last.tick < claim.tick)
        {
            self.claims.push_back(claim);
        }
    }

    /// Checks the claims that can be, and returns one that does not hold.
    #[inline]
    pub fn false_claim<G: Game>(&mut self, timeline: &Timeline<G>) -> Option<Claim> {
        let mut found = None;
        while let Some(claim) = self.claims.pop_front_if(|claim| claim.tick <= timeline.settled()) {
            // A tick that has left the log, or lies before a repair, proves nothing.
            let Some(ours) = timeline.hashes(claim.tick) else { continue };
            if claim.hash == if claim.is_chain { ours.chain } else { ours.world } as u32 {
                self.agreed_through = claim.tick;
                self.apart_from.take_if(|from| *from <= claim.tick);
            } else {
                found = found.or(Some(claim));
                self.apart_from =
                    self.apart_from.or((claim.side == DisputeSide::Peer).then_some(claim.tick));
            }
        }
        found
    }

    /// Opens a dispute about `tick`, unless there is one. The other end may be shown the ticks up
    /// to `last`.
    #[cold]
    pub fn open<G: Game, A>(
        &mut self,
        connection: &mut Connection<A>,
        timeline: &Timeline<G>,
        side: DisputeSide,
        ticks: [Tick; 2],
        now: Duration,
    ) -> &mut Dispute {
        self.dispute.get_or_insert_with(|| {
            let (dispute, hashes) = Dispute::open(timeline, side, ticks, now);
            connection.send_message(hashes);
            self.is_counted = false;
            self.apart_from =
                self.apart_from.or((side == DisputeSide::Peer).then_some(dispute.tick()));
            dispute
        })
    }

    /// Takes the other end's recent hashes, and answers with ours and our evidence.
    pub fn take_hashes<G: Game, A>(
        &mut self,
        connection: &mut Connection<A>,
        timeline: &Timeline<G>,
        (side, last): (DisputeSide, Tick),
        theirs: HashList,
        now: Duration,
    ) -> Result<(), Reject> {
        // A new dispute may come before the last is forgotten here, but not in a flood.
        self.dispute.take_if(|old| old.theirs().is_some() && now >= old.opened_at() + TRUCE / 10);
        let dispute = self.open(connection, timeline, side, [last; 2], now);
        require(dispute.theirs().is_none(), Reject::OutOfTurn)?;
        if let Some(evidence) = dispute.compare(timeline, theirs) {
            connection.send_message(evidence);
        }
        Ok(())
    }

    /// Takes a host's or a peer's world of the first bad tick, and returns the report.
    pub fn take_evidence(
        &mut self,
        start: &World,
        with: Node,
        tick: Tick,
        delta: &[u8],
    ) -> Result<Desync, Reject> {
        let is_awaited = |open: &&mut Dispute| {
            open.side() != DisputeSide::Host && open.theirs().is_some() && !open.is_reported()
        };
        Ok(self
            .dispute
            .as_mut()
            .filter(is_awaited)
            .ok_or(Reject::OutOfTurn)?
            .explain(start, with, tick, delta))
    }

    /// Takes what a follower found in this host's evidence, and returns the report.
    pub fn take_finding(
        &mut self,
        with: Node,
        tick: Tick,
        found: Option<Difference>,
    ) -> Result<Desync, Reject> {
        let is_awaited =
            |open: &&mut Dispute| open.side() == DisputeSide::Host && !open.is_reported();
        let report =
            self.dispute.as_mut().filter(is_awaited).ok_or(Reject::OutOfTurn)?.report(with);
        Ok(Desync { tick, differences: found.into_iter().collect(), ..report })
    }

    /// The report of a dispute that its link's closing cuts short.
    pub fn cut_short(&mut self, with: Node) -> Option<Desync> {
        self.dispute.as_mut().filter(|open| !open.is_reported()).map(|open| open.report(with))
    }

    pub fn ask_for_repair<G: Game, A>(&mut self, connection: &mut Connection<A>) {
        connection.send_message(ReliableMessage::<'_, G>::Resync.encode());
        self.awaits_repair = self.dispute().is_some_and(|open| open.side() == DisputeSide::Peer);
    }

    /// This node has taken the world of the other end.
    pub fn note_repaired(&mut self) {
        self.claims.clear();
        self.dispute.take_if(|open| open.side() == DisputeSide::Follower);
        self.awaits_repair = false;
    }

    /// Forgets a dispute that has run its course. Peers that stay apart need only one report, so
    /// theirs lasts until they agree or this one was repaired, which it last was at `repaired_at`.
    pub fn close_if_over(&mut self, now: Duration, repaired_at: Option<Duration>) {
        self.dispute.take_if(|open| {
            let is_mended =
                self.agreed_through > open.tick() || repaired_at > Some(open.opened_at());
            let wait = if open.is_reported() { TRUCE } else { 10 * TRUCE };
            (open.side() != DisputeSide::Peer || is_mended) && now >= open.opened_at() + wait
        });
    }
}
