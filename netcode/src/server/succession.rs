//! A server's part in host migration: taking a match over, and finding which of its own ticks are
//! final.

use retick::{Game, Player, Players};

use super::Server;
use super::quorum::Quorum;
use super::seat::Seat;
use crate::event::EndReason;
use crate::links::{Link, Links};
use crate::play::SessionClock;
use crate::protocol::intent::{HeirIntent, Intent};
use crate::protocol::post::Reign;
use crate::timeline::Timeline;
use crate::transport::Address;

impl<G: Game> Server<G> {
    pub fn reign(&self) -> Option<Reign> {
        self.quorum.as_ref().map(|quorum| quorum.reign)
    }

    /// Goes on from the settled world. The players of its roster stay, but for the seats of the old
    /// host, of which some are `ceded`. Those who have not followed yet have a timeout to.
    pub fn succeed<A: Address>(
        &mut self,
        reign: Reign,
        (old_host, ceded): (Players, Players),
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) {
        let (world, record) =
            (timeline.world(reign.inherited), timeline.log().record(reign.inherited));
        let following =
            links.clients().fold(Players::NONE, |seats, (.., client)| seats.union(client.seats));
        self.go_on_from(world);
        for player in record.players.without(old_host).union(following).union(self.own) {
            let is_present = record.players.contains(player);
            let last = is_present.then(|| (reign.inherited, record.inputs[player.index()]));
            self.seats[player.index()] = Some(Seat::taken_over(world.last_command(player), last));
        }
        self.awaited =
            (self.taken().without(self.own).without(following), clock.now() + self.house.timeout());
        let quorum =
            self.quorum.insert(Quorum::new(reign, world.seats(), self.house.timeout(), ceded));
        links.clients().for_each(|(_, link, client)| {
            quorum.renew(client.seats, link.connection.timing().round_trip(), clock)
        });
        (self.waits_for, self.is_stopped) = (None, true);
    }

    /// Takes a client back that missed the election, unless its seats have been given up.
    pub fn judge_heir(&self, theirs: HeirIntent) -> Option<Intent> {
        let is_successor = self.reign().is_some_and(|reign| reign.epoch > 0);
        (is_successor && theirs.seats.without(self.taken()).is_empty())
            .then(|| self.welcome(theirs.seats))
    }

    /// The client of `link` has shown that it hears this server.
    #[inline]
    pub fn note_heard_by<A>(&mut self, link: &Link<A>, clock: &SessionClock) {
        if let (Some(quorum), Some(client)) = (&mut self.quorum, link.client()) {
            quorum.renew(client.seats, link.connection.timing().round_trip(), clock);
        }
    }

    /// Lets the timeline verify what is final, or finds that the clients may have chosen another
    /// host.
    pub(super) fn count_quorum<A: Address>(
        &mut self,
        links: &Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        let Some(quorum) = &mut self.quorum else { return Ok(()) };
        quorum.settle_kicks(links, timeline);
        timeline.set_final_through(quorum.final_tick(self.own, links, timeline));
        if clock.now() >= self.awaited.1 {
            let absent = core::mem::take(&mut self.awaited.0);
            absent.iter().for_each(|seat: Player| self.seats[seat.index()] = None);
        }
        if quorum.still_holds(self.own, timeline, clock) {
            Ok(())
        } else {
            Err(EndReason::NoMajority)
        }
    }
}
