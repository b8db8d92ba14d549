//! Following a link to a new address.
//!
//! A node whose address has changed stops hearing, and so sends probes, which name their link. The
//! other end moves the link only if the old address is silent and the newest probe seals a cookie
//! that was sent to the new one. A copy sent from elsewhere has the wrong cookie, and is not even
//! opened.

use core::time::Duration;

use super::{Connected, Endpoint, LinkId};
use crate::connection::cookie::is_older_than;
use crate::protocol::handshake::Probe;
use crate::protocol::{Reject, require};
use crate::transport::Address;

/// A link that was heard this lately stays where it is. It is under the silence that starts the
/// probes.
const SETTLED: Duration = Duration::from_millis(200);

impl<A: Address, L: Connected<A>> Endpoint<A, L> {
    pub(super) fn receive_probe(
        &mut self,
        from: &A,
        id: LinkId,
        probe: Probe,
        sealed: &[u8],
    ) -> Result<(), Reject> {
        let (now, connection) = (self.now, self[id].connection());
        let has_moved = connection.address != *from;
        if has_moved {
            let is_fresh =
                connection.is_silent_for(SETTLED, now) && probe.number > connection.window.newest();
            require(is_fresh && self.table.at(from).is_none(), Reject::StaleProbe)?;
            if is_older_than(probe.cookie, connection.last_heard)
                || !self.cookies.is_good(now, from, connection.name, probe.cookie)
            {
                self.challenge(from, connection.name, probe.cookie);
                return Ok(());
            }
        }
        let link = self.table.get_mut(id).ok_or(Reject::Stranger)?;
        link.connection_mut().receive_probe(now, probe, sealed, &mut self.room)?;
        if has_moved {
            self.table.move_to(id, from.clone());
        }
        Ok(())
    }
}
