//! The checks that wait for a process, or the whole match, to be over.

use std::time::Duration;

use retick::{Game, Player};
use retick_netcode::{Status, replay};

use super::{Match, Outcome, Past, Reported};
use crate::NodeId;
use crate::check::{Check, Failure};
use crate::driver::Driver;

/// How long after a fault commands may still be held up by it.
const AFTERMATH: Duration = Duration::from_secs(2);

impl<G: Game> Match<'_, G> {
    /// Takes a node's process away, and keeps what it found.
    pub(super) fn retire(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        let Some(mut process) = node.process.take() else { return };
        if let Status::Ended(reason) = process.session.status().clone() {
            process.close(true);
            if !self.scenario.may_disconnect(node.id) {
                let tick = process.trail.checked;
                process.require(Check::Connection, Err(format!("was disconnected on tick {tick}: {reason}")));
            }
        }
        node.outcome.add(process.session.verified(), &process.session.stats(), &process.ledger);
        self.past.push(Past { id: node.id, host: node.host, trail: process.trail });
        self.outcome.failures.append(&mut process.failures);
        for desync in &process.desyncs {
            // A peer reports one desync once for each other peer.
            let mut fields: Vec<_> = Reported::all(node.id, desync).collect();
            fields.retain(|field| !self.outcome.desyncs.contains(field));
            self.outcome.desyncs.append(&mut fields);
            if let (Some(snapshots), None) = (&desync.snapshots, &self.outcome.dumps) {
                let [ours, theirs] =
                    snapshots.each_ref().map(|snapshot| replay::dump(&process.session, snapshot).ok());
                self.outcome.dumps = ours.zip(theirs).map(Into::into);
            }
        }
    }

    pub(super) fn judge(mut self) -> Outcome {
        let was_cut_short = self.scenario.may_cut_links()
            || self.calmed_at.is_some_and(|calm| self.disturbed_until > calm.saturating_sub(AFTERMATH));
        for node in &mut self.nodes {
            let Some(process) = node.process.as_mut().filter(|process| !process.has_ended()) else {
                continue;
            };
            node.outcome.connected = true;
            close(process, was_cut_short);
        }
        let branches: Vec<_> = self.finishers().map(|process| process.trail.branch).collect();
        let sharers = |branch: &usize| branches.iter().filter(|other| *other == branch).count();
        let main_branch = branches.iter().copied().rev().max_by_key(sharers);
        self.outcome.offline_hash = self.reference.last_hash(main_branch.unwrap_or(0));
        let split = self.find_split();
        (0..self.nodes.len()).for_each(|index| self.retire(index));
        let records = self.compare_records();

        let mut outcome = self.outcome;
        outcome.failures.extend(records.into_iter().chain(split));
        if outcome.failures.is_empty()
            && main_branch.is_none()
            && self.past.iter().all(|past| past.trail.checked.0 == 0)
        {
            outcome.failures.push(Failure::new(Check::Progress, None, "the match never started"));
        }
        if let Some(first) = outcome.desyncs.first().filter(|_| outcome.failures.is_empty()) {
            let message = "reported a desync, though every hash equals the offline run";
            outcome.failures.push(Failure::new(Check::Desync, first.node, message));
        }
        outcome.desyncs.sort_by_key(|reported| reported.field.tick);
        outcome.nodes = self.nodes.into_iter().map(|node| node.outcome).collect();
        Outcome { ok: outcome.failures.is_empty(), ..outcome }
    }

    fn finishers(&self) -> impl Iterator<Item = &Driver<'_, G>> {
        self.processes().filter(|process| process.is_done() && !process.has_ended())
    }

    /// Peers that drop each other each pass the other checks, so this one asks whether they had cause.
    fn find_split(&self) -> Option<Failure> {
        let first = self.finishers().next().filter(|_| !self.scenario.may_cut_links())?;
        self.finishers().find_map(|other| {
            let tick = self.reference.parting([&first.trail, &other.trail])?;
            let message =
                format!("parted from {} on tick {tick}, though their link never failed for long", first.id);
            Some(Failure::new(Check::Connection, other.id, message))
        })
    }

    fn compare_records(&self) -> Option<Failure> {
        let peers = self.past.iter().filter_map(|past| match (past.id, past.host) {
            (NodeId::Player(seat), None) => Some((Player(seat), &past.trail)),
            _ => None,
        });
        let mut pairs = peers.clone().flat_map(|ours| peers.clone().map(move |theirs| [ours, theirs]));
        let between_peers =
            pairs.find_map(|pair| (pair[0].0 < pair[1].0).then(|| self.reference.compare_peers(pair))?);
        between_peers.or_else(|| self.past.iter().find_map(|follower| self.compare_with_host(follower)))
    }

    /// A follower must agree with one of the processes that its host has had.
    fn compare_with_host(&self, follower: &Past) -> Option<Failure> {
        let hosts = self.past.iter().filter(|past| Some(past.id) == follower.host);
        let partings = hosts.map(|host| self.reference.parting([&follower.trail, &host.trail]));
        let tick = partings.collect::<Option<Vec<_>>>()?.into_iter().max()?;
        Some(Failure::new(
            Check::Records,
            follower.id,
            format!("holds another record of tick {tick} than its host"),
        ))
    }
}

fn close<G: Game>(process: &mut Driver<G>, was_cut_short: bool) {
    if !process.is_done() {
        let (tick, status) = (process.trail.checked, process.session.status());
        return process
            .require(Check::Progress, Err(format!("got no further than tick {tick} ({status:?})")));
    }
    process.close(was_cut_short);
    let emitted = process.trail.events;
    if let Some(heard) = process.events_heard.filter(|&heard| heard != emitted && process.failures.is_empty())
    {
        process.require(
            Check::Events,
            Err(format!("had {heard} events confirmed, where the game emitted {emitted}")),
        );
    }
}
