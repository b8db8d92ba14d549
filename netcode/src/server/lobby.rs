//! A server's part in the lobby and the board: whose cards stay up, and when the match starts or
//! goes on.

use retick::{Game, Player, PlayerData, Tick};

use super::Server;
use crate::links::{Links, Remote};
use crate::pacing::Pacer;
use crate::play::SessionClock;
use crate::post::Board;
use crate::protocol::post::{Card, Readiness};
use crate::transport::Address;

/// Besides a round trip, a tick after a standstill waits this long for the clients' inputs.
const START_MARGIN_TICKS: u32 = 6;

impl<G: Game> Server<G> {
    /// Has the next record hold what the player of `seat` brings.
    pub fn introduce(&mut self, seat: Player, data: Option<PlayerData>) {
        self.seats
            .get_mut(seat.index())
            .into_iter()
            .flatten()
            .for_each(|seat| seat.introduce(data));
    }

    /// Has the board hold a card for each seat that is taken, and no other.
    pub fn keep_board<A: Address>(&self, board: &mut Board<A>, links: &Links<A>) {
        let taken = self.taken();
        let own = board.server();
        board.retain(|seat, _| Some(seat) == own || taken.contains(seat));
        for (_, link, client) in links.clients() {
            for seat in client.seats {
                let card = board.card(seat).filter(|card| card.incarnation == client.incarnation);
                if card.is_none() || board.address(seat) != Some(link.connection.address()) {
                    let card = card
                        .copied()
                        .unwrap_or(Card { incarnation: client.incarnation, ..Card::default() });
                    board.put(seat, card, Some(link.connection.address().clone()));
                }
            }
        }
    }

    /// Starts the match once enough players have the world, and all in a lobby have loaded.
    #[cold]
    pub(super) fn start_if_ready<A: Address>(
        &mut self,
        needed: usize,
        board: &Board<A>,
        links: &Links<A>,
    ) {
        let has_data =
            |seat: Player| self.seats[seat.index()].as_ref().is_some_and(|seat| !seat.awaits_data);
        let ready = links.clients().filter(|(_, link, client)| {
            link.feed.acknowledged().is_some() && client.seats.iter().all(has_data)
        });
        let players = ready.fold(self.own, |players, (.., client)| players.union(client.seats));
        let has_loaded =
            |seat| board.card(seat).is_some_and(|card| card.readiness == Readiness::Loaded);
        let is_set =
            self.house.lobby == 0 || players == self.taken() && players.iter().all(has_loaded);
        if players.len() >= needed && is_set {
            for player in players {
                self.seats[player.index()]
                    .iter_mut()
                    .for_each(|seat| seat.plays_from = Some(Tick(1)));
            }
            (self.waits_for, self.house.lobby, self.is_stopped) = (None, 0, needed > 0);
        }
    }

    /// Says whether ticks may run. After a standstill, the next is late enough for the inputs to be
    /// on time.
    #[inline]
    pub fn pace<A: Address>(
        &mut self,
        is_paused: bool,
        links: &mut Links<A>,
        clock: &SessionClock,
        pacer: &mut Pacer,
    ) -> bool {
        if core::mem::take(&mut self.is_stopped) || is_paused {
            give_notice(links, clock, pacer);
        }
        self.has_begun()
    }
}

#[cold]
fn give_notice<A: Address>(links: &mut Links<A>, clock: &SessionClock, pacer: &mut Pacer) {
    let trip = links.clients().map(|(_, link, _)| link.connection.timing().round_trip()).max();
    pacer.rest_for(trip.map_or(0, |trip| clock.in_whole_ticks(trip) + START_MARGIN_TICKS));
    for (_, link) in links.iter_mut() {
        if let Remote::Client(client) = &mut link.remote {
            // So it is told the clock again.
            client.newest = None;
        }
    }
}
