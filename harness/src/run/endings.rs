//! The check that a session which ends had cause to.

use retick::{Game, Player};
use retick_netcode::{EndReason, Status};

use super::{Match, Node};
use crate::NodeId;
use crate::check::Check;
use crate::scenario::Topology;

impl<G: Game> Match<'_, G> {
    /// Call it on the frame on which the session of node `index` has ended.
    pub(super) fn judge_ending(&mut self, index: usize) {
        let node = &self.nodes[index];
        let Some(Status::Ended(reason)) =
            node.process.as_ref().map(|it| it.session.status().clone())
        else {
            return;
        };
        let had_cause = node.left_at.is_some()
            || self.was_kicked_lately(node)
            || self.is_suspect(node.id)
            || match node.host {
                Some(host) => self.has_lost_its_host(node, host, &reason),
                None => reason != EndReason::Dropped && !self.has_a_sound_majority(node),
            };
        if let Some(process) = self.nodes[index].process.as_mut().filter(|_| !had_cause) {
            let tick = process.trail.checked;
            process.require(
                Check::Connection,
                Err(format!("was disconnected on tick {tick}: {reason}")),
            );
        }
    }

    fn is_suspect(&self, id: NodeId) -> bool {
        self.scenario.may_have_cut_off(id, self.tick())
    }

    /// Where hosts migrate, losing one is no cause while a sound majority could choose the next.
    fn has_lost_its_host(&self, node: &Node<G>, host: NodeId, reason: &EndReason) -> bool {
        let is_troubled = |host| self.is_suspect(host) || self.has_lost_its_process(host, node);
        if !self.scenario.host_migration {
            return is_troubled(host);
        }
        let is_present = |seat| {
            node.process
                .as_ref()
                .is_some_and(|it| it.session.verified().players().contains(Player(seat)))
        };
        match node.id {
            NodeId::Player(seat) if is_present(seat) && !self.is_lately(node.launched_at) => {
                // A host that is cut off from one client alone drops it, and keeps its majority.
                *reason == EndReason::Dropped && self.is_suspect(host)
                    || !self.has_a_sound_majority(node)
            }
            // A spectator's host is whichever it last found, and a newcomer has no say yet.
            _ => self.nodes.iter().any(|other| other.id != node.id && is_troubled(other.id)),
        }
    }

    fn is_lately(&self, tick: u32) -> bool {
        tick > 0 && self.tick() < tick + self.scenario.aftermath_ticks()
    }

    fn was_kicked_lately(&self, node: &Node<G>) -> bool {
        node.kicked_at.is_some_and(|tick| self.is_lately(tick.max(1)))
    }

    fn has_lost_its_process(&self, host: NodeId, follower: &Node<G>) -> bool {
        let is_gone = |host: &Node<G>| {
            // A peer that is still asking for its seat has nothing to show.
            let is_playing =
                host.process.as_ref().is_some_and(|it| *it.session.status() != Status::Connecting);
            !host.is_live()
                || !is_playing
                || host.left_at.is_some()
                || self.was_kicked_lately(host)
                || host.launched_at > follower.launched_at
        };
        self.nodes.iter().any(|node| node.id == host && is_gone(node))
    }

    /// Whether those whom nothing has troubled are a strict majority of any roster that `peer` may
    /// hold.
    fn has_a_sound_majority(&self, peer: &Node<G>) -> bool {
        let is_served = self.scenario.topology == Topology::Server;
        if is_served && !self.scenario.host_migration {
            return true;
        }
        let present = peer.process.as_ref().map(|process| process.session.verified().players());
        let is_lately = |tick: u32| self.is_lately(tick.max(1));
        let (mut sound, mut unsound) = (0, 0);
        for node in &self.nodes {
            let NodeId::Player(seat) = node.id else { continue };
            let is_present = present.is_some_and(|players| players.contains(Player(seat)));
            let has_ceded = node.left_at.is_some_and(|tick| !self.scenario.may_drown_goodbye(tick))
                && node.killed_at.is_none_or(|tick| !is_lately(tick))
                // Only its host hears a client's goodbye.
                && !(is_served && node.host.is_some() && node.left_at.is_some_and(is_lately));
            let is_unsettled = node.killed_at.is_some_and(is_lately)
                || node
                    .process
                    .as_ref()
                    .is_some_and(|it| *it.session.status() == Status::Connecting)
                || self.is_lately(node.launched_at)
                || self.was_kicked_lately(node)
                || is_served && node.left_at.is_some_and(is_lately) && !has_ceded
                || self.is_suspect(node.id);
            match (node.is_live() || node.id == peer.id) && node.left_at.is_none() {
                _ if has_ceded && !is_unsettled => {}
                true if is_present && !is_unsettled => sound += 1,
                is_live => unsound += u32::from(is_live || is_present || is_unsettled),
            }
        }
        sound > unsound
    }
}
