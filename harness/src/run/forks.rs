//! The check that a match has one outcome: no two processes verified different records for one
//! tick.

use retick::{Game, Tick};

use super::{Match, Past};
use crate::NodeId;
use crate::check::{Check, Failure};
use crate::scenario::Topology;

impl<G: Game> Match<'_, G> {
    pub(super) fn find_fork(&self) -> Option<Failure> {
        let pairs =
            (0..self.past.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
        let forks =
            pairs.map(|pair| pair.map(|index| &self.past[index])).filter_map(|[one, other]| {
                let tick = self.reference.parting([&one.trail, &other.trail])?;
                let is_excused =
                    self.took_it_along(one, tick) || self.are_of_two_matches([one, other]);
                (!is_excused).then_some((tick, one, other))
            });
        let (tick, one, other) = forks.min_by_key(|fork| fork.0)?;
        let [ours, theirs] = [one, other].map(|past| self.reference.record(&past.trail, tick));
        let (ours, theirs) = ours.zip(theirs)?;
        let message = format!(
            "and {} verified different records of tick {tick}: {ours:?} against {theirs:?}",
            other.id
        );
        Some(Failure::new(Check::Records, one.id, message))
    }

    /// One of two peers verifies a tick without waiting for the other's word, as no roster can go
    /// on without it. If it is then killed, its last ticks go with it. Nobody else may have seen
    /// them.
    fn took_it_along(&self, past: &Past, tick: Tick) -> bool {
        let is_one_of_two =
            self.reference.record(&past.trail, tick).is_some_and(|it| it.players.len() <= 2);
        let has_seen_it = |other: &&Past| {
            other.trail.checked >= tick
                && self.reference.parting([&past.trail, &other.trail]).is_none_or(|at| at > tick)
        };
        let is_peer =
            self.scenario.topology == Topology::Peer && matches!(past.id, NodeId::Player(_));
        past.was_killed
            && is_peer
            && is_one_of_two
            && self.past.iter().filter(has_seen_it).count() == 1
    }

    /// A server that is started again begins another match.
    fn are_of_two_matches(&self, pair: [&Past; 2]) -> bool {
        let servers = || self.past.iter().filter(|past| past.id == NodeId::Server);
        let agree =
            |one: &Past, other: &Past| self.reference.parting([&one.trail, &other.trail]).is_none();
        servers().count() > 1 && pair.iter().all(|past| servers().any(|server| agree(past, server)))
    }
}
