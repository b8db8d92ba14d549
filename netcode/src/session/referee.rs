//! What a session does about the desyncs on its links: report, stop, or bring the peers together
//! again.

use core::time::Duration;

use retick::{Game, Players};

use crate::connection::LinkId;
use crate::desync::{DisputeSide, PeerHash, TRUCE, winner};
use crate::event::Node;
use crate::links::{Link, Links};
use crate::play::{OnDesync, SessionClock};
use crate::timeline::Timeline;
use crate::transport::Address;

/// How long a peer waits to learn every other peer's side before it counts the sides.
const VOTE_WAIT: Duration = Duration::from_millis(1500);
/// Peers may differ for this long, or two timeouts, besides the time that worlds take to travel.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);

pub(super) enum Decision {
    PlayOn,
    Stop,
    /// Repairs have not brought the peers together.
    Part,
}

pub(super) struct Referee {
    policy: OnDesync,
    patience: Duration,
    /// When this peer last took another's world.
    repaired_at: Option<Duration>,
    /// How much patience is spent, and when that was last worked out.
    apart: Option<(Duration, Duration)>,
    is_stopping: bool,
}

impl Referee {
    pub fn new(policy: OnDesync, timeout: Duration) -> Self {
        Self {
            policy,
            patience: LEAST_PATIENCE.max(2 * timeout),
            repaired_at: None,
            apart: None,
            is_stopping: false,
        }
    }

    /// Whether a follower takes its host's world.
    pub fn repairs_followers(&self) -> bool {
        self.policy != OnDesync::Stop
    }

    pub fn note_repaired(&mut self, now: Duration) {
        self.repaired_at = Some(now);
    }

    /// Checks the other nodes' claims. `own` are the seats played here.
    #[inline]
    pub fn check<G: Game, A: Address>(
        &mut self,
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        own: Players,
    ) -> Decision {
        let has_work = links.find(|link| link.watch.has_work(timeline.settled())).is_some();
        if has_work || self.is_stopping || self.apart.is_some() {
            self.check_claims(links, timeline, clock, own)
        } else {
            Decision::PlayOn
        }
    }

    #[inline(never)]
    fn check_claims<G: Game, A: Address>(
        &mut self,
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        own: Players,
    ) -> Decision {
        let (now, awaits_repair) =
            (clock.now(), links.find(|link| link.watch.awaits_repair()).is_some());
        // After this peer is repaired, others that were wrong with it need time to be repaired too.
        let is_quiet = || {
            awaits_repair
                || timeline.awaits_repair()
                || self.repaired_at.is_some_and(|at| now < at + TRUCE)
        };
        let mut is_troubled = self.is_stopping || self.apart.is_some();
        for (_, link) in links.iter_mut() {
            if let Some(claim) = link.watch.false_claim(timeline).filter(|_| !is_quiet()) {
                link.watch.open(
                    &mut link.connection,
                    timeline,
                    claim.side,
                    [claim.tick, timeline.settled()],
                    now,
                );
            }
            is_troubled |= link.watch.dispute().is_some() || link.watch.is_apart();
        }
        if is_troubled {
            self.decide::<G, A>(links, now, own, awaits_repair)
        } else {
            Decision::PlayOn
        }
    }

    #[cold]
    fn decide<G: Game, A: Address>(
        &mut self,
        links: &mut Links<A>,
        now: Duration,
        own: Players,
        awaits_repair: bool,
    ) -> Decision {
        if self.policy == OnDesync::Stop && self.is_ready_to_stop(links, now) {
            return Decision::Stop;
        }
        if self.policy == OnDesync::Resync && !awaits_repair {
            count_sides::<G, A>(links, now, own);
        }
        for (_, link) in
            links.iter_mut().filter(|(_, link)| link.connection.is_idle() && !awaits_repair)
        {
            link.watch.close_if_over(now, self.repaired_at);
        }
        if self.policy == OnDesync::Resync && self.is_out_of_patience(links, now) {
            Decision::Part
        } else {
            Decision::PlayOn
        }
    }

    /// Whether a node that stops at a desync has found one, and has reported it and sent its
    /// evidence. A follower's desync never stops its host.
    fn is_ready_to_stop<A: Address>(&mut self, links: &Links<A>, now: Duration) -> bool {
        let mut disputes = links.iter().filter_map(|(_, link)| {
            let open = link.watch.dispute().filter(|open| open.side() != DisputeSide::Host)?;
            Some(open.is_reported() && link.connection.is_idle() || now >= open.opened_at() + TRUCE)
        });
        let is_open = disputes.clone().next().is_some();
        self.is_stopping |= is_open;
        self.is_stopping && (!is_open || disputes.any(|is_done| is_done))
    }

    /// Time in agreement gives only a quarter as much patience back, so that it also runs out for
    /// peers who differ again after every repair.
    fn is_out_of_patience<A: Address>(&mut self, links: &Links<A>, now: Duration) -> bool {
        let is_apart = |link: &Link<A>| link.holder().is_some() && link.watch.is_apart();
        let (spent, since) = self.apart.unwrap_or((Duration::ZERO, now));
        let (any_is_apart, passed) = (links.find(is_apart).is_some(), now - since);
        let spent = match any_is_apart {
            true if links
                .find(|link| is_apart(link) && link.connection.carries_a_message())
                .is_some() =>
            {
                spent
            }
            true => spent + passed,
            false => spent.saturating_sub(passed / 4),
        };
        self.apart = (any_is_apart || !spent.is_zero()).then_some((spent, now));
        any_is_apart && self.apart.take_if(|_| spent >= self.patience).is_some()
    }
}

/// Once every peer's side is known, asks the winning side for its world if this peer is not on it.
fn count_sides<G: Game, A: Address>(links: &mut Links<A>, now: Duration, own: Players) {
    let Some(first) =
        links.iter().filter_map(|(_, link)| link.watch.uncounted()).min_by_key(|open| open.tick())
    else {
        return;
    };
    // Past the first bad tick the worlds may agree again, so the sides are those of that tick.
    let (tick, ours) = (first.tick(), first.ours().at(first.tick()));
    let mut hashes: Vec<PeerHash<Option<LinkId>>> = Vec::new();
    hashes.extend(own.lowest().map(|seat| PeerHash { seat, hash: ours, source: None }));
    for (id, link) in links.iter().filter(|(_, link)| link.holder().is_some()) {
        let Node::Peer(seat) = link.node else { continue };
        match link.watch.dispute().and_then(|open| open.theirs()) {
            Some(theirs) => hashes.push(PeerHash { seat, hash: theirs.at(tick), source: Some(id) }),
            None if link.watch.agrees_on(tick) => {
                hashes.push(PeerHash { seat, hash: ours, source: None })
            }
            None if now < first.opened_at() + VOTE_WAIT => return,
            None => {}
        }
    }
    match winner(&hashes).and_then(|winner| winner.source) {
        // Its disputes stay uncounted, so that it asks another if this link is lost.
        Some(source) => {
            let link = &mut links[source];
            link.watch.ask_for_repair::<G, A>(&mut link.connection);
        }
        None => note_counted(links),
    }
}

pub(super) fn note_counted<A: Address>(links: &mut Links<A>) {
    links.iter_mut().for_each(|(_, link)| link.watch.note_counted());
}
