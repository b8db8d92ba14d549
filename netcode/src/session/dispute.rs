//! Noticing a desync, finding its first tick and field, and mending it.
//!
//! Packets claim a hash that covers every tick so far. On a mismatch the two ends swap their recent
//! hashes, which gives both the first bad tick, and then their worlds of that tick.

use core::time::Duration;
use std::collections::VecDeque;

use retick::engine::DeltaCodec;
use retick::{Game, Player, State, Tick, World};

use super::base::{Base, PerLink};
use super::messages::{MAX_HASHES, Message, read_finding};
use super::options::OnDesync;
use crate::event::{Desync, EndReason, Event, Node};
use crate::transport::Address;
use crate::wire::endpoint::LinkId;

/// The most fields that a report lists.
const MAX_DIFFERENCES: usize = 64;
/// How long a peer waits to learn every other peer's side before it counts the sides.
const VOTE_WAIT: Duration = Duration::from_millis(1500);
/// Claims are ignored for this long after a dispute opens, while it is being mended.
const TRUCE: Duration = Duration::from_secs(3);
/// The least time between two full frames that one link asks for.
const REPAIR_INTERVAL: Duration = Duration::from_millis(500);
const MAX_CLAIMS: usize = 1024;

/// What this node is to the other end of a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Peer,
    Host,
    Follower,
}

/// What the other end says of one of its verified ticks.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub tick: Tick,
    pub hash: u32,
    /// Whether `hash` is of the chain, or of that one world.
    pub is_chain: bool,
    pub side: Side,
}

/// The low halves of the hashes of consecutive ticks.
struct HashList {
    first: Tick,
    hashes: Vec<u32>,
}

impl HashList {
    fn at(&self, tick: Tick) -> Option<u32> {
        self.hashes.get(tick.0.checked_sub(self.first.0)? as usize).copied()
    }
}

struct Dispute {
    side: Side,
    opened_at: Duration,
    /// The first bad tick, or until their hashes come the one at which it was noticed.
    tick: Tick,
    ours: HashList,
    theirs: Option<HashList>,
    our_world: Option<World>,
    is_reported: bool,
}

#[derive(Default)]
struct Watch {
    claims: VecDeque<Claim>,
    agreed_through: Tick,
    dispute: Option<Dispute>,
    next_repair: Duration,
}

#[derive(Default)]
pub(super) struct Disputes {
    watches: PerLink<Watch>,
    /// Whether the sides of the present disputes have been counted.
    has_voted: bool,
    /// The link whose full frame will mend this peer.
    pub repair_from: Option<LinkId>,
    /// Links that asked for a full frame and have not been sent it.
    owed_repairs: Vec<LinkId>,
    /// After this peer is mended, others that were wrong with it need time to be mended too.
    quiet_until: Duration,
}

impl Disputes {
    pub fn add(&mut self, link: LinkId) {
        self.watches.insert(link, Watch { claims: VecDeque::with_capacity(16), ..Watch::default() });
    }

    /// Forgets the link to `with`. A dispute that was still open on it is reported as far as it got.
    pub fn remove<G: Game, A: Address>(&mut self, base: &mut Base<G, A>, link: LinkId, with: Node) {
        if let Some(dispute) = self.watches.remove(link).and_then(|watch| watch.dispute) {
            if !dispute.is_reported {
                base.tell(Event::Desync(Box::new(Desync {
                    tick: dispute.tick,
                    with,
                    differences: Vec::new(),
                    snapshots: None,
                })));
            }
            if base.options.on_desync == OnDesync::Stop && dispute.side != Side::Host {
                base.end(EndReason::Desync);
            }
        }
        self.owed_repairs.retain(|&owed| owed != link);
        self.repair_from.take_if(|from| *from == link);
    }

    /// Notes a claim, to be checked once its tick is verified here.
    #[inline]
    pub fn claim(&mut self, link: LinkId, claim: Claim) {
        if let Some(Watch { claims, .. }) = self.watches.get_mut(link)
            && claims.len() < MAX_CLAIMS
            && claims.back().is_none_or(|last| last.tick < claim.tick)
        {
            claims.push_back(claim);
        }
    }

    /// Offers `send` each link that is owed a full frame and has waited its turn.
    #[inline]
    pub fn pay_repairs(&mut self, now: Duration, mut send: impl FnMut(LinkId) -> bool) {
        self.owed_repairs.retain(|&link| {
            let paid = self.watches.get_mut(link).filter(|watch| now >= watch.next_repair && send(link));
            paid.map(|watch| watch.next_repair = now + REPAIR_INTERVAL).is_none()
        });
    }

    /// This node has taken the world of `link`.
    pub fn mended(&mut self, now: Duration, link: LinkId) {
        if self.repair_from.take().is_some() {
            self.quiet_until = now + TRUCE;
        }
        if let Some(watch) = self.watches.get_mut(link) {
            watch.claims.clear();
            watch.dispute.take_if(|dispute| dispute.side == Side::Follower);
        }
    }

    #[inline]
    pub fn check<G: Game, A: Address>(&mut self, base: &mut Base<G, A>) {
        let (verified, mut any_open, mut any_with_a_peer) = (base.timeline.verified(), false, false);
        let is_quiet =
            self.repair_from.is_some() || base.now < self.quiet_until || base.timeline.awaits_repair();
        for (link, watch) in self.watches.iter_mut() {
            while let Some(claim) = watch.claims.pop_front_if(|claim| claim.tick <= verified) {
                let Some(ours) = base.timeline.hashes(claim.tick) else { continue };
                if claim.hash == if claim.is_chain { ours.chain } else { ours.world } as u32 {
                    watch.agreed_through = claim.tick;
                } else if watch.dispute.is_none() && !is_quiet {
                    watch.dispute = Some(open(base, link, claim.side, claim.tick));
                }
            }
            any_open |= watch.dispute.is_some();
            any_with_a_peer |= watch.dispute.as_ref().is_some_and(|dispute| dispute.side == Side::Peer);
        }
        self.has_voted &= any_with_a_peer;
        if any_open {
            self.conclude(base);
        }
    }

    #[cold]
    fn conclude<G: Game, A: Address>(&mut self, base: &mut Base<G, A>) {
        let policy = base.options.on_desync;
        if policy == OnDesync::Resync && !self.has_voted {
            self.vote(base);
        }
        for (link, watch) in self.watches.iter_mut() {
            let Some(dispute) = &watch.dispute else { continue };
            let (is_sent, is_old) = (base.net.link(link).is_idle(), base.now >= dispute.opened_at + TRUCE);
            if policy == OnDesync::Stop
                && dispute.side != Side::Host
                && (dispute.is_reported && is_sent || is_old)
            {
                base.end(EndReason::Desync);
            }
            // Peers that stay apart need only one report. It is over once they agree, or for one that was mended.
            let is_mended =
                watch.agreed_through > dispute.tick || self.quiet_until > dispute.opened_at + TRUCE;
            let recurs = dispute.side != Side::Peer || is_mended;
            let is_answered = dispute.is_reported || base.now >= dispute.opened_at + 10 * TRUCE;
            if recurs && is_old && is_answered && is_sent && self.repair_from.is_none() {
                watch.dispute = None;
            }
        }
    }

    /// Once every peer's side is known, asks the winning side for its world if this peer is not on it.
    fn vote<G: Game, A: Address>(&mut self, base: &mut Base<G, A>) {
        let known = self.watches.iter().filter_map(|(_, watch)| watch.dispute.as_ref());
        let Some(first) = known
            .filter(|open| open.side == Side::Peer && open.theirs.is_some())
            .min_by_key(|open| open.tick)
        else {
            return;
        };
        // Past the first bad tick the worlds may agree again, so the sides are those of that tick.
        let (tick, ours) = (first.tick, first.ours.at(first.tick));
        let mut voters: Vec<(Option<u32>, Player, Option<LinkId>)> =
            base.local.lowest().map(|seat| (ours, seat, None)).into_iter().collect();
        for (link, watch) in self.watches.iter() {
            let Some(Node::Peer(seat)) = base.contacts.get(link).map(|contact| contact.node) else {
                continue;
            };
            match watch.dispute.as_ref().and_then(|dispute| dispute.theirs.as_ref()) {
                Some(theirs) => voters.push((theirs.at(tick), seat, Some(link))),
                None if watch.dispute.is_none() && watch.agreed_through >= tick => {
                    voters.push((ours, seat, None))
                }
                None if base.now < first.opened_at + VOTE_WAIT => return,
                None => {}
            }
        }
        self.has_voted = true;
        let support = |hash: Option<u32>| voters.iter().filter(|voter| voter.0 == hash).count();
        let winner = voters.iter().max_by_key(|voter| (support(voter.0), core::cmp::Reverse(voter.1)));
        self.repair_from = winner.and_then(|winner| winner.2);
        self.repair_from.inspect(|&link| base.net.link_mut(link).send_message(Message::Resync.begin()));
    }

    /// Takes any message but a full frame.
    pub fn receive<G: Game, A: Address>(
        &mut self,
        base: &mut Base<G, A>,
        link: LinkId,
        message: Message,
        body: &[u8],
    ) -> Option<()> {
        let (watch, with) = (self.watches.get_mut(link)?, base.contacts.get(link)?.node);
        match message {
            Message::Hashes { first, from_follower } => {
                // A spectator that passed for a peer could stop its host, or have a vote.
                let side = match with {
                    Node::Peer(_) if !from_follower => Side::Peer,
                    Node::Server | Node::Host => Side::Follower,
                    _ => Side::Host,
                };
                (body.len() <= 4 * MAX_HASHES as usize).then_some(())?;
                let hashes = body.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
                // A follower's new dispute may come before the last is forgotten here, but not in a flood.
                watch.dispute.take_if(|old| old.theirs.is_some() && base.now >= old.opened_at + TRUCE / 10);
                let dispute =
                    watch.dispute.get_or_insert_with(|| open(base, link, side, base.timeline.verified()));
                dispute
                    .theirs
                    .is_none()
                    .then(|| find_first_bad_tick(base, link, dispute, HashList { first, hashes }))
            }
            Message::Evidence { tick } => {
                let dispute = watch
                    .dispute
                    .as_mut()
                    .filter(|open| open.side != Side::Host && open.theirs.is_some() && !open.is_reported)?;
                let desync = explain(base, with, dispute, tick, body);
                if dispute.side == Side::Follower {
                    base.net
                        .link_mut(link)
                        .send_message(Message::finding(desync.tick, desync.differences.first()));
                    if base.options.on_desync != OnDesync::Stop {
                        base.net.link_mut(link).send_message(Message::Resync.begin());
                    }
                }
                base.tell(Event::Desync(Box::new(desync)));
                Some(())
            }
            Message::Finding { tick, entity } => {
                watch
                    .dispute
                    .as_mut()
                    .filter(|open| open.side == Side::Host && !open.is_reported)?
                    .is_reported = true;
                let differences = read_finding(entity, body).into_iter().collect();
                base.tell(Event::Desync(Box::new(Desync { tick, with, differences, snapshots: None })));
                Some(())
            }
            Message::Resync => (!self.owed_repairs.contains(&link)).then(|| self.owed_repairs.push(link)),
            Message::FullFrame { .. } => None,
        }
    }
}

/// Sends our recent hashes.
fn open<G: Game, A: Address>(base: &mut Base<G, A>, link: LinkId, side: Side, tick: Tick) -> Dispute {
    let (timeline, last) = (&base.timeline, base.timeline.verified());
    let held = (last.back(MAX_HASHES - 1).0..=last.0).filter_map(|tick| timeline.hashes(Tick(tick)));
    let hashes: Vec<u32> = held.map(|hashes| hashes.world as u32).collect();
    let first = (last + 1).back(hashes.len() as u32);
    let mut message = Message::Hashes { first, from_follower: side == Side::Follower }.begin();
    hashes.iter().for_each(|hash| hash.append_to(&mut message));
    base.net.link_mut(link).send_message(message);
    let ours = HashList { first, hashes };
    Dispute { side, opened_at: base.now, tick, ours, theirs: None, our_world: None, is_reported: false }
}

/// Keeps our world of the first bad tick, and sends it unless we only follow.
fn find_first_bad_tick<G: Game, A: Address>(
    base: &mut Base<G, A>,
    link: LinkId,
    dispute: &mut Dispute,
    theirs: HashList,
) {
    let mut ticks = (0..dispute.ours.hashes.len() as u32).map(|offset| dispute.ours.first + offset);
    let first_bad =
        ticks.find(|&tick| theirs.at(tick).is_some_and(|hash| Some(hash) != dispute.ours.at(tick)));
    dispute.tick = first_bad.unwrap_or(dispute.tick);
    dispute.theirs = Some(theirs);
    dispute.our_world = first_bad.and_then(|tick| base.timeline.verified_world(tick)).cloned();
    if dispute.side != Side::Follower {
        let mut message = Message::Evidence { tick: dispute.tick }.begin();
        dispute
            .our_world
            .iter()
            .for_each(|world| DeltaCodec::default().encode(world, &base.timeline.start, &mut message));
        base.net.link_mut(link).send_message(message);
    }
    // A host gets no world back to compare it with.
    dispute.our_world.take_if(|_| dispute.side == Side::Host);
}

fn explain<G: Game, A: Address>(
    base: &Base<G, A>,
    with: Node,
    dispute: &mut Dispute,
    tick: Tick,
    delta: &[u8],
) -> Desync {
    dispute.is_reported = true;
    let mut theirs = base.timeline.start.clone();
    let is_whole = tick == dispute.tick
        && DeltaCodec::default().decode(delta, &base.timeline.start, &mut theirs).is_ok();
    let ours = dispute.our_world.take().filter(|_| is_whole);
    Desync {
        tick: dispute.tick,
        with,
        differences: ours.as_ref().map_or_else(Vec::new, |ours| ours.diff(&theirs, MAX_DIFFERENCES)),
        snapshots: ours.map(|ours| [ours.snapshot(), theirs.snapshot()]),
    }
}
