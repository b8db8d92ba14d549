//! Following a link to a new address.
//!
//! A node whose address has changed stops hearing, and so sends probes, which name their link. The other
//! end moves the link only if the old address is silent and the newest probe seals a cookie that was sent
//! to the new one. A copy sent from elsewhere has the wrong cookie, and is not even opened.

use core::time::Duration;

use retick::engine::Reader;

use super::{Arrival, Endpoint, LinkId};
use crate::transport::Address;
use crate::wire::handshake::Probe;

/// A link that was heard this lately stays where it is. It is under the silence that starts the probes.
const SETTLED: Duration = Duration::from_millis(200);

impl<A: Address> Endpoint<A> {
    pub(super) fn receive_probe(
        &mut self,
        now: Duration,
        from: A,
        id: LinkId,
        sealed: &[u8],
    ) -> Option<Arrival<A>> {
        let (probe, link) = (Reader(sealed).value::<Probe>()?, self.link(id));
        let has_moved = link.address != from;
        if has_moved {
            (now >= link.last_heard + SETTLED && link.is_newest(probe.number)).then_some(())?;
            self.table.at(&from).is_none().then_some(())?;
            if probe.cookie.is_older_than(link.last_heard)
                || !self.cookies.is_good(now, &from, link.name, probe.cookie)
            {
                return Some(self.challenge(now, &from, link.name, probe.cookie));
            }
        }
        self.table[id].link.receive_probe(now, probe, sealed, &mut self.scratch)?;
        if has_moved {
            self.table.move_to(id, from);
        }
        Some(Arrival::Nothing)
    }
}
