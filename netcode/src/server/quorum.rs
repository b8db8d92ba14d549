//! What a host does so that a client can succeed it with no verified tick taken back.
//!
//! A tick is final only once half of its roster holds it, and a successor needs more than half, so
//! one of those who choose it has every final tick. A client belongs to one host at a time, and
//! leaves it only on its farewell or after a timeout of silence. A host counts on a client for a
//! little less than that.

use core::time::Duration;

use retick::{Game, Player, Players, Tick};

use crate::links::Links;
use crate::play::SessionClock;
use crate::protocol::follow::DEAF_AFTER;
use crate::protocol::post::Reign;
use crate::timeline::Timeline;
use crate::transport::Address;

/// For clocks that run at other speeds, and for the wait for an update at both ends.
const LEASE_MARGIN: Duration = Duration::from_millis(100);

pub(crate) struct Quorum {
    pub reign: Reign,
    timeout: Duration,
    /// Seats that will choose nobody: their process has said goodbye or has answered a kick, or
    /// they never had one.
    ceded: Players,
    /// The name of each link whose kick is unanswered, with its seats. That client may be cut off,
    /// and so about to vote.
    kicks: Vec<(u64, Players)>,
    /// By seat, the wall time up to which its client is sure to have no other host.
    leases: Vec<Duration>,
}

impl Quorum {
    pub fn new(reign: Reign, seats: u16, timeout: Duration, ceded: Players) -> Self {
        Self {
            reign,
            timeout,
            ceded,
            kicks: Vec::new(),
            leases: vec![Duration::ZERO; seats.into()],
        }
    }

    /// The client of `seats` has said, half a round trip ago, that it hears this host.
    pub fn renew(&mut self, seats: Players, round_trip: Duration, clock: &SessionClock) {
        // It may last have heard this host `DEAF_AFTER` before it spoke, and its timeout runs from
        // then.
        let until = (clock.earliest_arrival() + self.timeout)
            .saturating_sub(round_trip + DEAF_AFTER + LEASE_MARGIN);
        seats
            .iter()
            .for_each(|seat| self.leases[seat.index()] = self.leases[seat.index()].max(until));
        self.ceded = self.ceded.without(seats);
    }

    pub fn cede(&mut self, seats: Players) {
        self.ceded = self.ceded.union(seats);
    }

    pub fn note_kick(&mut self, link_name: u64, seats: Players) {
        self.kicks.push((link_name, seats));
    }

    /// The seats that no newcomer may have yet, as it would be counted for the kicked client.
    pub fn contested(&self) -> Players {
        self.kicks.iter().fold(Players::NONE, |all, &(_, seats)| all.union(seats))
    }

    /// A kick is settled by its answer, or once the roster without that client is final.
    pub fn settle_kicks<G: Game, A: Address>(&mut self, links: &Links<A>, timeline: &Timeline<G>) {
        self.kicks.retain(|&(link_name, seats)| {
            if links.has_acknowledged_farewell(link_name) {
                self.ceded = self.ceded.union(seats);
                return false;
            }
            timeline.open_rosters().any(|roster| !roster.intersection(seats).is_empty())
        });
    }

    /// The last tick that is final.
    pub fn final_tick<G: Game, A: Address>(
        &self,
        own: Players,
        links: &Links<A>,
        timeline: &Timeline<G>,
    ) -> Tick {
        let (log, verified) = (timeline.log(), timeline.verified());
        let is_held = |&tick: &Tick| {
            // Until a client has the whole inherited log, it would still vote as one of the old
            // epoch.
            let needed = Some(tick.max(self.reign.inherited));
            let holding = links.clients().filter(|(_, link, _)| link.feed.acknowledged() >= needed);
            let holders = holding
                .fold(own.union(self.ceded), |holders, (.., client)| holders.union(client.seats));
            // Where the roster changes, half of the old one must hold the tick, and half of the
            // new.
            [tick.back(1), tick].iter().all(|&tick| is_half_of(holders, log.record(tick).players))
        };
        (verified.0 + 1..=log.last().0).map(Tick).take_while(is_held).last().unwrap_or(verified)
    }

    /// Whether those who may have chosen another host by now are too few to.
    pub fn still_holds<G: Game>(
        &self,
        own: Players,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) -> bool {
        let leased = (0..).zip(&self.leases).filter(|&(_, &until)| clock.wall() < until);
        let loyal = own.union(self.ceded).union(leased.map(|(seat, _)| Player(seat)).collect());
        timeline.open_rosters().all(|roster| is_half_of(loyal, roster))
    }
}

fn is_half_of(seats: Players, roster: Players) -> bool {
    2 * seats.intersection(roster).len() >= roster.len()
}
