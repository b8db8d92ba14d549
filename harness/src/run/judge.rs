//! The checks that wait for a process, or the whole match, to be over.

use std::time::Duration;

use retick::{Game, Tick};
use retick_netcode::{Status, replay};

use super::{Match, Outcome, Past, Reported};
use crate::NodeId;
use crate::check::{Check, Failure};
use crate::driver::Driver;

/// How long after a fault commands may still be held up by it.
const AFTERMATH: Duration = Duration::from_secs(2);

impl<G: Game> Match<'_, G> {
    /// Takes a node's process away in the middle of the match.
    pub(super) fn kill(&mut self, index: usize) {
        let was_live = self.nodes[index].is_live();
        if was_live {
            self.nodes[index].killed_at = Some(self.tick());
        }
        self.retire(index, was_live);
    }

    /// Keeps what a node's process found.
    fn retire(&mut self, index: usize, was_killed: bool) {
        let node = &mut self.nodes[index];
        let Some(mut process) = node.process.take() else { return };
        if process.has_ended() {
            process.close(true);
        }
        if let (NodeId::Player(_), Some(_)) = (node.id, node.host) {
            process.check_late_inputs(self.scenario.excused_late_inputs(node.id));
        }
        node.outcome.add(
            process.session.verified(),
            &process.session.stats(),
            &process.ledger,
            process.milestones,
        );
        node.outcome.reused_steps += process.session.reuse_report().steps;
        self.past.push(Past { id: node.id, trail: process.trail, was_killed });
        self.outcome.failures.append(&mut process.failures);
        for desync in &process.desyncs {
            // A peer reports one desync once for each other peer.
            let mut fields: Vec<_> = Reported::all(node.id, desync).collect();
            fields.retain(|field| !self.outcome.desyncs.contains(field));
            self.outcome.desyncs.append(&mut fields);
            if let (Some(snapshots), None) = (&desync.snapshots, &self.outcome.dumps) {
                let [ours, theirs] = snapshots
                    .each_ref()
                    .map(|snapshot| replay::dump(&process.session, snapshot).ok());
                self.outcome.dumps = ours.zip(theirs).map(Into::into);
            }
        }
    }

    pub(super) fn judge(mut self) -> Outcome {
        let was_cut_short = self.scenario.may_cut_links()
            || self
                .calmed_at
                .is_some_and(|calm| self.disturbed_until > calm.saturating_sub(AFTERMATH));
        let is_in_play = |process: &Driver<G>| matches!(process.session.status(), Status::Playing);
        let may_be_dead = self.was_start_foiled || !self.progressed_at.is_zero();
        let has_died = may_be_dead && !self.processes().any(is_in_play);
        let last_played = self.calmed_at.map_or(u32::MAX, |at| {
            let calmed = self.scenario.ticks_in(at.as_secs_f64() * 1000.0);
            calmed.saturating_sub(2 * self.scenario.round_trip_ticks() + 2)
        });
        for node in &mut self.nodes {
            let Some(process) = node.process.as_mut().filter(|process| !process.has_ended()) else {
                continue;
            };
            // Nobody is left to let it in, or to feed a spectator that is looking for a new host.
            let seeks_a_host =
                self.scenario.host_migration && matches!(node.id, NodeId::Spectator(_));
            // Only a later tick frees a seat whose kick was never answered, and none may come.
            let awaits_a_tick = self.scenario.host_migration
                && *process.session.status() == Status::Connecting
                && node.kicked_at.is_some_and(|tick| tick >= last_played);
            if awaits_a_tick {
                continue;
            }
            if has_died
                && (*process.session.status() == Status::Connecting
                    || process.trail.checked == Tick(0)
                    || seeks_a_host)
            {
                continue;
            }
            node.outcome.connected = true;
            close(process, was_cut_short);
        }
        let branches: Vec<_> = self.finishers().map(|process| process.trail.branch).collect();
        let sharers = |branch: &usize| branches.iter().filter(|other| *other == branch).count();
        let main_branch = branches.iter().copied().rev().max_by_key(sharers);
        self.outcome.offline_hash = self.reference.last_hash(main_branch.unwrap_or(0));
        (0..self.nodes.len()).for_each(|index| self.retire(index, false));
        let fork = self.find_fork();

        let mut outcome = self.outcome;
        outcome.failures.extend(fork);
        if outcome.failures.is_empty() && !may_be_dead {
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
}

fn close<G: Game>(process: &mut Driver<G>, was_cut_short: bool) {
    if !process.is_done() {
        let (tick, status) = (process.trail.checked, process.session.status());
        return process.require(
            Check::Progress,
            Err(format!("got no further than tick {tick} ({status:?})")),
        );
    }
    process.close(was_cut_short);
    let (least, emitted) =
        (process.trail.events - process.trail.doubtful_events, process.trail.events);
    if let Some(heard) = process
        .events_heard
        .filter(|heard| !(least..=emitted).contains(heard) && process.failures.is_empty())
    {
        process.require(
            Check::Events,
            Err(format!("had {heard} events confirmed, where the game emitted {emitted} for it")),
        );
    }
}
