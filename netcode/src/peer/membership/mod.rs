//! Who is in the match: the state machine by which peers agree on that, with no leader.
//!
//! **The invariant.** Of two rosters that both follow from one, at most one goes on.
//!
//! **The rules.**
//!
//! 1. A roster is a tenure for each seat, and tenures only rise. Two ballots merge seat by seat, so
//!    a ballot can pass through any peer, in any order, any number of times.
//! 2. A peer votes once on each roster that it comes to hold, and never again on an earlier one. So
//!    once it has voted to drop a peer, it is in no roster with that peer.
//! 3. A roster is decided when every seat in it has voted. Two decided rosters that share a peer
//!    are therefore in order.
//! 4. A peer votes only for a roster that keeps a strict majority of the last one known to be
//!    decided, and of each that it has voted on since, as any of those may have been decided
//!    without its hearing so. So two decided rosters do share a peer. Otherwise it ends.
//! 5. A seat that is ceded counts on neither side. Its process must be gone for good, and must not
//!    have voted to drop whoever calls it ceded: it has said goodbye, or has been replaced while it
//!    still heard that peer.
//! 6. A roster is decided only if one of its voters has the record of every tick that anybody is
//!    known to have verified.

#[cfg(test)]
mod tests;

use retick::{Players, Tick};

use crate::play::Minority;
use crate::protocol::ballot::{Ballot, Tenure, Tenures, VoterReport};

/// Why a seat is to be left.
#[derive(Clone, Copy)]
pub(super) enum Departure {
    /// Its process may be running still, with a side of its own.
    Lost,
    /// Its process is gone. It is known to have verified this tick.
    Ceded { verified: Tick },
}

/// Why this peer cannot go on with a ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Defeat {
    /// The ballot has its seats left, or taken by another process.
    Unseated,
    NoMajority,
}

/// What merging a ballot came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MergeOutcome {
    pub has_voted: bool,
    pub has_decided: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Membership {
    own: Players,
    minority: Minority,
    ballot: Ballot,
    is_decided: bool,
    /// Whether the last vote was one that only a peer which plays on as a minority gives.
    has_split: bool,
    /// Each roster that may be the last decided one, oldest first. The last is the ballot's.
    candidates: Vec<Tenures>,
}

impl Membership {
    /// Of a process that is in no roster, until it finds itself in a ballot.
    pub fn outside(own: Players, minority: Minority) -> Self {
        Self {
            own,
            minority,
            ballot: Ballot::default(),
            is_decided: false,
            has_split: false,
            candidates: Vec::new(),
        }
    }

    /// Of a process that means to start a match with `founders`. The first roster is decided like
    /// any other, once every founder's process has been [introduced](Self::introduction).
    pub fn founding(own: Players, founders: Players, minority: Minority) -> Self {
        let mut tenures = Tenures::default();
        founders.iter().for_each(|seat| tenures.0[seat.index()].generation = 1);
        Self {
            ballot: Ballot { tenures, ..Ballot::default() },
            candidates: vec![tenures],
            ..Self::outside(own, minority)
        }
    }

    #[inline]
    pub fn ballot(&self) -> &Ballot {
        &self.ballot
    }

    #[inline]
    pub fn tenures(&self) -> &Tenures {
        &self.ballot.tenures
    }

    #[inline]
    pub fn is_decided(&self) -> bool {
        self.is_decided
    }

    pub fn set_minority(&mut self, minority: Minority) {
        self.minority = minority;
    }

    /// Whether no roster can go on without this peer for as long as it runs.
    pub fn is_indispensable(&self) -> bool {
        let has_half = |roster: &Tenures| 2 * self.own.len() >= roster.seated().len();
        !self.candidates.is_empty() && self.candidates.iter().all(has_half)
    }

    /// A proposal that names the process of those founders' seats that have none yet.
    pub fn introduction(&self, seats: Players, incarnation: u32) -> Ballot {
        let is_unmet = |tenure: Tenure| tenure.is_seated() && tenure.incarnation == 0;
        self.proposal(seats, |tenure| is_unmet(tenure).then_some(Tenure { incarnation, ..tenure }))
    }

    /// A proposal that gives free seats to a process.
    pub fn admission(&self, seats: Players, incarnation: u32) -> Ballot {
        self.proposal(seats, |tenure| {
            (!tenure.is_seated()).then_some(Tenure {
                generation: tenure.generation + 1,
                is_ceded: false,
                incarnation,
            })
        })
    }

    /// A proposal that has `seats` left.
    pub fn removal(&self, seats: Players, departure: Departure) -> Ballot {
        let is_ceded = matches!(departure, Departure::Ceded { .. });
        let mut proposal = self.proposal(seats, |tenure| {
            tenure.is_seated().then_some(Tenure {
                generation: tenure.generation + 1,
                is_ceded,
                incarnation: 0,
            })
        });
        if let Departure::Ceded { verified } = departure {
            proposal.report.verified = verified;
        }
        proposal
    }

    fn proposal(&self, seats: Players, change: impl Fn(Tenure) -> Option<Tenure>) -> Ballot {
        let mut tenures = self.ballot.tenures;
        for seat in seats {
            tenures.0[seat.index()] = change(tenures.of(seat)).unwrap_or(tenures.of(seat));
        }
        Ballot { tenures, ..Ballot::default() }
    }

    /// Rule 4, whatever this peer does as a minority.
    pub fn has_majority_with(&self, theirs: &Ballot) -> bool {
        let (next, agreed_height) =
            (self.ballot.tenures.merged(&theirs.tenures), self.agreed_height_with(theirs));
        self.candidates.iter().filter(|roster| roster.height() >= agreed_height).all(|roster| {
            let count = |holds: fn(Tenure, Tenure) -> bool| {
                roster.seats_where(|seat, was| was.is_seated() && holds(was, next.of(seat))).len()
            };
            let kept = count(|was, now| now.generation == was.generation);
            let ceded = count(|was, now| now.generation == was.generation + 1 && now.is_ceded);
            // Rule 5: ceded seats are left out of the whole.
            2 * kept > roster.seated().len() - ceded
        })
    }

    /// Whether the roster that this peer holds kept a majority of the one before.
    pub fn has_majority(&self) -> bool {
        !self.has_split
    }

    pub fn can_go_on_with(&self, theirs: &Ballot) -> bool {
        self.minority == Minority::PlayOn || self.has_majority_with(theirs)
    }

    fn agreed_height_with(&self, theirs: &Ballot) -> u32 {
        // No ballot can vouch for a roster later than its own.
        self.ballot.agreed_height.max(theirs.agreed_height.min(theirs.tenures.height()))
    }

    /// Takes in a proposal or another peer's ballot. If that makes a new roster, `vote` is given
    /// the old one and the new, and says what this peer knows. A ballot that defeats this peer is
    /// not voted on.
    pub fn merge(
        &mut self,
        theirs: &Ballot,
        vote: impl FnOnce(&Tenures, &Tenures) -> VoterReport,
    ) -> Result<MergeOutcome, Defeat> {
        let (old, tenures) = (self.ballot.tenures, self.ballot.tenures.merged(&theirs.tenures));
        let (agreed_height, has_voted) = (self.agreed_height_with(theirs), tenures != old);
        if has_voted {
            self.check_may_vote(theirs, &tenures)?;
            self.has_split = !self.has_majority_with(theirs);
            let mut report = vote(&old, &tenures);
            report.verified =
                report.verified.max(self.ballot.report.verified).max(theirs.report.verified);
            (self.ballot, self.is_decided) =
                (Ballot { tenures, voters: self.own, report, agreed_height }, false);
            self.candidates.push(tenures);
        }
        // Votes count only on the very same roster, and a decided report no longer changes.
        if theirs.tenures == tenures && !self.is_decided {
            self.ballot.voters = self.ballot.voters.union(theirs.voters);
            self.ballot.report.absorb(&theirs.report);
        }
        self.note_agreed(agreed_height);
        let has_decided =
            !self.is_decided && tenures.seated().without(self.ballot.voters).is_empty();
        if has_decided {
            self.decide()?;
        }
        Ok(MergeOutcome { has_voted, has_decided })
    }

    fn check_may_vote(&self, theirs: &Ballot, tenures: &Tenures) -> Result<(), Defeat> {
        let is_lost = |seat| {
            let (was, now) = (self.ballot.tenures.of(seat), tenures.of(seat));
            !now.is_seated() || was.incarnation != 0 && now != was
        };
        if self.own.iter().any(is_lost) {
            return Err(Defeat::Unseated);
        }
        if self.can_go_on_with(theirs) { Ok(()) } else { Err(Defeat::NoMajority) }
    }

    fn decide(&mut self) -> Result<(), Defeat> {
        let VoterReport { complete, verified, spans } = self.ballot.report;
        // Rule 6. A peer that plays on as a minority keeps it only for the ticks before its first.
        let needed = match self.own.lowest().filter(|_| self.minority == Minority::PlayOn) {
            Some(seat) => verified.min(spans[seat.index()].from.back(1)),
            None => verified,
        };
        if complete < Some(needed) {
            return Err(Defeat::NoMajority);
        }
        self.is_decided = true;
        self.note_agreed(self.ballot.tenures.height());
        Ok(())
    }

    fn note_agreed(&mut self, height: u32) {
        self.ballot.agreed_height = height;
        self.candidates.retain(|roster| roster.height() >= height);
        // Rosters of one height differ only in which process has a seat, which no majority depends
        // on.
        self.candidates.dedup_by_key(|roster| roster.height());
    }
}
