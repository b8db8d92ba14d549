//! How the clients of a host that has gone choose one of themselves. `server::quorum` says why it
//! is safe.
//!
//! Each dials all the others with its claim, and accepts only diallers whose claim is worse than
//! its own. One that is accepted lets its own followers go, so all end up with the best claim,
//! which has the longest log. That one takes office once it has a strict majority of every roster
//! that is not final.

use core::cmp::Reverse;
use core::time::Duration;

use retick::{Game, Player, Players, Tick};

use crate::connection::QUIET;
use crate::links::{Link, Links};
use crate::play::SessionClock;
use crate::post::Board;
use crate::protocol::intent::HeirIntent;
use crate::timeline::Timeline;
use crate::transport::Address;

/// How long one that is not heard from is waited for, besides two round trips: first to learn its
/// claim, and then for it to follow.
const GRACE: Duration = Duration::from_millis(250);

/// What is known of the host that has gone.
#[derive(Clone, Copy, Default)]
pub(crate) struct Vacancy {
    pub seats: Players,
    /// If it said goodbye, the last tick that it verified.
    pub ceded_at: Option<Tick>,
    pub round_trip: Duration,
}

impl Vacancy {
    pub fn ceded(&self) -> Players {
        if self.ceded_at.is_some() { self.seats } else { Players::NONE }
    }
}

pub(super) struct Election {
    pub vacancy: Vacancy,
    pub deadline: Duration,
    claim: HeirIntent,
    began: Duration,
    /// Whose claims have come.
    heard: Players,
    /// Those of them who may vote.
    voters: Players,
    better_heard_at: Option<Duration>,
    majority_since: Option<Duration>,
}

/// The greater is the better: a voter, then the later epoch, the longer log and the lower seat.
fn rank(claim: HeirIntent) -> impl Ord {
    (claim.may_vote, claim.epoch, claim.last, Reverse(claim.seats.lowest()))
}

impl Election {
    pub fn new(claim: HeirIntent, vacancy: Vacancy, now: Duration, deadline: Duration) -> Self {
        let voters = if claim.may_vote { claim.seats } else { Players::NONE };
        let (better_heard_at, majority_since) = (None, None);
        Self {
            vacancy,
            deadline,
            claim,
            began: now,
            heard: claim.seats,
            voters,
            better_heard_at,
            majority_since,
        }
    }

    pub fn claim(&self) -> HeirIntent {
        self.claim
    }

    fn grace(&self) -> Duration {
        GRACE + 2 * self.vacancy.round_trip
    }

    /// The seats of the other processes that may be standing.
    fn rivals<A: Address>(&self, board: &Board<A>) -> Players {
        let seats: Players = board.players().map(|(seat, _)| seat).collect();
        seats.without(self.vacancy.seats).without(self.claim.seats)
    }

    /// Dials every rival that does not follow this node.
    pub fn dial_rivals<A: Address>(&self, board: &Board<A>, links: &mut Links<A>) {
        let wanted = self.rivals(board).without(followers(links, |_| true));
        links.retain_dials(|seat| seat.is_some_and(|seat| wanted.contains(seat)));
        let is_first_of_its_process = |&seat: &Player| {
            wanted.iter().find(|&other| board.address(other) == board.address(seat)) == Some(seat)
        };
        for seat in wanted.iter().filter(is_first_of_its_process) {
            board.address(seat).inspect(|address| links.dial(address, Some(seat)));
        }
    }

    /// Whether to take the dialler of that claim as a follower now.
    pub fn accepts<A: Address>(
        &mut self,
        theirs: HeirIntent,
        board: &Board<A>,
        now: Duration,
    ) -> bool {
        self.heard = self.heard.union(theirs.seats);
        self.voters = if theirs.may_vote {
            self.voters.union(theirs.seats)
        } else {
            self.voters.without(theirs.seats)
        };
        if rank(theirs) > rank(self.claim) {
            self.better_heard_at = Some(now);
        }
        let knows_enough =
            self.rivals(board).without(self.heard).is_empty() || now >= self.began + self.grace();
        knows_enough && self.better_heard_at.is_none_or(|at| now >= at + self.grace())
    }

    /// Whether this node may take office.
    pub fn is_won<G: Game, A: Address>(
        &mut self,
        board: &Board<A>,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) -> bool {
        // One that was accepted twice follows only the first, and says nothing to the second.
        let speaks = |link: &Link<A>| {
            link.connection.bytes()[1] > 0 && !link.connection.is_silent_for(QUIET, clock.now())
        };
        let following = followers(links, speaks);
        let votes = self.voters.intersection(following.union(self.claim.seats));
        let is_majority_of = |roster: Players| {
            let roster = roster.without(self.vacancy.ceded());
            2 * votes.intersection(roster).len() > roster.len()
        };
        let mut rosters = timeline.open_rosters().filter(|roster| !roster.is_empty()).peekable();
        // A host that said goodbye does not count, so the log must reach all that it verified.
        let has_majority = self.claim.may_vote
            && Some(self.claim.last) >= self.vacancy.ceded_at
            && rosters.peek().is_some()
            && rosters.all(is_majority_of);
        self.majority_since = self.majority_since.or(Some(clock.now())).filter(|_| has_majority);
        // With a majority, it still gives the rest a moment to follow.
        let has_waited = |since| {
            self.rivals(board).without(following).is_empty() || clock.now() >= since + self.grace()
        };
        self.majority_since.is_some_and(has_waited) && timeline.settled() == timeline.log().last()
    }
}

fn followers<A: Address>(links: &Links<A>, counts: impl Fn(&Link<A>) -> bool) -> Players {
    let counted = links.clients().filter(|(_, link, _)| counts(link));
    counted.fold(Players::NONE, |seats, (.., client)| seats.union(client.seats))
}
