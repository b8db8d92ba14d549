//! A session's part in replicating what is visible.

use retick::{Game, Vantage};

use super::Session;
use super::topology::Topology;
use crate::event::EndReason;
use crate::links::Remote;
use crate::protocol::message::ReliableMessage;
use crate::replication::ViewProgress;
use crate::transport::Address;

impl<G: Game, A: Address> Session<G, A> {
    /// Whether this node is sent only [what it sees](crate::Replication::Visible), so that its
    /// worlds are views.
    pub fn is_partial(&self) -> bool {
        self.timeline.is_partial()
    }

    /// Changes what the spectators see from the next tick on, and says whether this is a server
    /// that hides anything.
    pub fn set_spectators_see(&mut self, vantage: Vantage) -> bool {
        self.feeder
            .projection_mut()
            .map(|projection| projection.settings.spectators = vantage)
            .is_some()
    }

    /// Confirms the ticks that have come, or asks for the view afresh.
    #[cold]
    pub(super) fn take_glimpses(&mut self) {
        let Topology::Follower(follower) = &mut self.topology else { return };
        match follower.upstream_mut().unpack(&mut self.timeline) {
            ViewProgress::Steady => {}
            ViewProgress::Opened => {
                follower.note_jump(&mut self.pacer);
                self.traffic.full_frames_received += 1;
            }
            ViewProgress::Lost if self.referee.repairs_followers() => {
                let hosts =
                    self.links.iter_mut().filter(|(_, link)| matches!(link.remote, Remote::Host));
                hosts.for_each(|(_, link)| {
                    link.connection.send_message(ReliableMessage::<G>::Resync.encode())
                });
            }
            ViewProgress::Lost => self.end_on_error(Err(EndReason::Desync)),
        }
    }
}
