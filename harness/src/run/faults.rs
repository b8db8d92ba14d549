//! Doing a scenario's faults to a match.

use std::time::Duration;

use retick::{Game, Player, Tick};

use super::Match;
use super::machine::address_of;
use crate::check::Check;
use crate::network::Outage;
use crate::scenario::{Fault, FaultKind};
use crate::{Error, NodeId};

impl<G: Game> Match<'_, G> {
    pub(super) fn start_faults(&mut self, tick: u64) -> Result<(), Error> {
        while let Some(fault) = self.faults.pop_if(|fault| u64::from(fault.tick) <= tick) {
            self.start_fault(fault)?;
        }
        Ok(())
    }

    fn start_fault(&mut self, fault: Fault) -> Result<(), Error> {
        let index = self.index_of(fault.node);
        let until = self.scenario.time_of(u64::from(fault.tick) + u64::from(fault.kind.ticks()));
        let (node, blackout) =
            (&mut self.nodes[index], Outage::blackout(address_of(fault.node), until));
        self.disturbed_until = self.disturbed_until.max(until);
        let is_grave =
            matches!(fault.kind, FaultKind::Crash | FaultKind::Leave | FaultKind::Kick { .. })
                || fault.kind.hinders() && self.scenario.may_have_cut_off(fault.node, fault.tick);
        // Over a dead link it would not have started anyway.
        self.was_start_foiled |= is_grave
            && self.scenario.link.loss_percent < 100.0
            && self.progressed_at.is_zero()
            && !matches!(fault.node, NodeId::Spectator(_));
        match fault.kind {
            FaultKind::Blackout { direction, toward, .. } => {
                self.network.disturb(Outage {
                    direction,
                    toward: toward.map(address_of),
                    ..blackout
                });
            }
            FaultKind::Loss { percent, direction, .. } => {
                self.network.disturb(Outage { direction, loss_percent: percent, ..blackout });
            }
            FaultKind::Freeze { .. } => {
                node.machine.frozen_until = node.machine.frozen_until.max(until)
            }
            FaultKind::Slow { updates_per_s, .. } => {
                node.machine.slow_until = until;
                node.machine.slow_gap = Duration::from_secs_f64(1.0 / updates_per_s);
            }
            FaultKind::Clock { percent } => {
                node.machine.speed_ppm = (1e6 + percent * 1e4) as u32;
                self.disturbed_until = Duration::MAX;
            }
            FaultKind::Crash => self.kill(index),
            FaultKind::Leave => {
                node.left_at = node.left_at.or(Some(fault.tick));
                node.process.iter_mut().for_each(|process| process.session.leave());
            }
            FaultKind::Kick { by } => self.kick(index, by),
            FaultKind::Join => {
                node.machine.frozen_until = Duration::ZERO;
                self.network.discard(blackout.node);
                self.launch(index, false)?;
            }
            FaultKind::InputDelay { value } => {
                if let Some(process) = &mut node.process {
                    let result = process.session.set_input_delay(value);
                    process.require(
                        Check::Errors,
                        result.map_err(|error| format!("kept its input delay: {error}")),
                    );
                }
            }
            // A node that is not playing cannot, as a person could not.
            FaultKind::Pause { .. } => {
                if node.process.as_mut().is_some_and(|process| process.session.pause().is_ok()) {
                    node.pauses_until = node.pauses_until.max(Some(until));
                }
            }
            FaultKind::Restart => {
                node.process.iter_mut().for_each(|process| process.start_rematch(Tick(fault.tick)))
            }
            FaultKind::Tamper => {}
        }
        Ok(())
    }

    fn index_of(&self, id: NodeId) -> usize {
        self.nodes.iter().position(|node| node.id == id).expect("faults were validated")
    }

    fn kick(&mut self, index: usize, by: NodeId) {
        let NodeId::Player(seat) = self.nodes[index].id else { return };
        let kicker = self.index_of(self.nodes[self.index_of(by)].host.unwrap_or(by));
        let process = self.nodes[kicker].process.as_mut();
        if process.is_some_and(|process| process.session.kick(Player(seat))) {
            self.nodes[index].kicked_at = Some(self.tick());
        }
    }

    /// Fails the match once a tampered tick is verified, whatever comes of it, and arms the next.
    pub(super) fn follow_tampers(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        let Some(process) = &mut node.process else { return };
        while let Some(tick) = node.tampers.pop_if(|tick| *tick <= process.trail.checked) {
            process.require(Check::Desync, Err(format!("was tampered with on tick {tick}")));
            node.tampers.last().into_iter().for_each(|&next| process.session.tamper_at(next));
        }
    }

    /// Ends every fault, and drops those still to come.
    pub(super) fn calm(&mut self) {
        self.calmed_at.get_or_insert(self.network.now());
        self.faults.clear();
        self.network.calm();
        for node in &mut self.nodes {
            node.machine.recover();
            node.pauses_until = node.pauses_until.and(Some(Duration::ZERO));
        }
    }
}
