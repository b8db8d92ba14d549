//! Which of this machine's addresses each remote one has dialled.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use crate::limits::MAX_DATAGRAMS_PER_UPDATE;

/// More than one update can hear, so an address that is used in every update outlasts any number of
/// strangers.
const GENERATION: usize = MAX_DATAGRAMS_PER_UPDATE + 4096;

/// Holds two generations at most. Using an address moves it to the young one, and when that is full
/// the old one is forgotten.
#[derive(Debug, Default)]
pub(super) struct Routes {
    young: BTreeMap<SocketAddr, IpAddr>,
    old: BTreeMap<SocketAddr, IpAddr>,
}

impl Routes {
    pub fn note(&mut self, remote: SocketAddr, dialled: IpAddr) {
        self.young.insert(remote, dialled);
        if self.young.len() == GENERATION {
            self.old = std::mem::take(&mut self.young);
        }
    }

    pub fn dialled_by(&mut self, remote: SocketAddr) -> Option<IpAddr> {
        self.young.get(&remote).copied().or_else(|| {
            let dialled = self.old.remove(&remote)?;
            self.note(remote, dialled);
            Some(dialled)
        })
    }

    pub fn forget(&mut self, remote: SocketAddr) {
        self.young.remove(&remote);
        self.old.remove(&remote);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn strangers_take_bounded_room_and_push_out_no_link_that_is_in_use() {
        let (link, dialled) = (SocketAddr::from(([127, 0, 0, 1], 1)), IpAddr::from([127, 0, 0, 2]));
        let mut strangers = (0..).map(|number| SocketAddr::from((Ipv4Addr::from_bits(number), 7)));
        let mut routes = Routes::default();
        routes.note(link, dialled);
        for _update in 0..6 {
            strangers
                .by_ref()
                .take(MAX_DATAGRAMS_PER_UPDATE)
                .for_each(|from| routes.note(from, link.ip()));
            assert_eq!(routes.dialled_by(link), Some(dialled));
            assert!(routes.young.len() + routes.old.len() < 2 * GENERATION);
        }
    }
}
