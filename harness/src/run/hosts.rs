//! Whom each node follows, as an application would choose.

use retick::Game;
use retick_netcode::{EndReason, Status};

use super::{Match, Node};
use crate::scenario::Topology;
use crate::{Error, NodeId};

impl<G: Game> Match<'_, G> {
    /// The node that last took office, if it still runs; or else the server.
    fn server(&self) -> NodeId {
        let is_in_office = |node: &&Node<G>| {
            node.is_live() && node.host.is_none() && node.took_office_at.is_some()
        };
        self.nodes
            .iter()
            .filter(is_in_office)
            .max_by_key(|node| node.took_office_at)
            .map_or(NodeId::Server, |node| node.id)
    }

    /// A spectator takes the server, or else the first peer that is still playing.
    pub(super) fn host_for(&self, id: NodeId) -> Option<NodeId> {
        let mut live =
            self.processes().filter(|process| !process.has_ended()).map(|process| process.id);
        let server = (self.scenario.topology == Topology::Server).then(|| self.server());
        let NodeId::Spectator(number) = id else { return server.filter(|_| id != NodeId::Server) };
        let previous = number
            .checked_sub(1)
            .filter(|_| self.scenario.chain_spectators && !self.scenario.hides())
            .map(NodeId::Spectator);
        let is_source = |node: &NodeId| {
            server.map_or(matches!(node, NodeId::Player(_)), |server| *node == server)
        };
        let playing =
            self.processes().filter(|process| *process.session.status() == Status::Playing);
        (live.clone().find(|&node| Some(node) == previous))
            .or_else(|| playing.map(|process| process.id).find(is_source))
            .or_else(|| live.find(is_source))
    }

    /// Notes whom the process of node `index` follows after a change of host.
    pub(super) fn follow_new_host(&mut self, index: usize) {
        let (now, node) = (self.tick(), &mut self.nodes[index]);
        let Some(host) = node.process.as_mut().and_then(|process| process.new_host.take()) else {
            return;
        };
        node.host = Some(NodeId::Player(host.0)).filter(|&host| host != node.id);
        if node.host.is_none() {
            node.took_office_at = Some(now);
        }
    }

    /// A spectator whose session has ended starts another. So does any node that is still dialling
    /// a host which has gone, once there is another.
    pub(super) fn attach_again(&mut self, index: usize) -> Result<(), Error> {
        let Node { id, process: Some(ref process), host: Some(host), left_at, .. } =
            self.nodes[index]
        else {
            return Ok(());
        };
        let is_live = |id: NodeId| self.nodes.iter().any(|node| node.id == id && node.is_live());
        let has_lost_its_host = match process.session.status() {
            Status::Connecting => {
                left_at.is_none()
                    && (!is_live(host)
                        || self.nodes.iter().any(|node| node.id == host && node.has_stepped_down()))
            }
            Status::Ended(EndReason::Left) => false,
            Status::Ended(_) => {
                matches!(id, NodeId::Spectator(_))
                    && !process.is_done()
                    && process.desyncs.is_empty()
            }
            _ => false,
        };
        let has_another = || self.host_for(id).is_some_and(is_live);
        if has_lost_its_host && has_another() { self.launch(index, false) } else { Ok(()) }
    }
}

impl<G: Game> Node<'_, G> {
    /// Whether it is a player whose process is a client, though an earlier one may have hosted.
    fn has_stepped_down(&self) -> bool {
        matches!(self.id, NodeId::Player(_)) && self.host.is_some()
    }
}
