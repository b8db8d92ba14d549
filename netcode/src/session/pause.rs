//! Pausing. No tick runs in a pause, so a game needs to do nothing about one, and a replay has
//! none.
//!
//! A node that pauses names a tick a little ahead on its card, and gives no input past it. So
//! nobody can verify a later one, and that is all the agreement it takes. Under a server, the
//! server names the tick.

use core::time::Duration;
use std::collections::BTreeMap;

use retick::{Game, Player, Tick};

use super::Session;
use super::topology::Topology;
use crate::event::Event;
use crate::play::Status;
use crate::transport::Address;

/// Besides a trip, so that every node hears of a pause before it has predicted past it.
const NOTICE_TICKS: u32 = 4;
/// A peer's own clock should end its pause. The others stop honouring it this much later.
const PEERS_SLACK: Duration = Duration::from_secs(2);

/// Why a match was not paused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PauseError {
    /// The session is not playing.
    #[error("only a session that is playing can pause")]
    NotPlaying,
    /// The match has no [`pause_limit`](crate::SessionBuilder::pause_limit), or this node has used
    /// it up.
    #[error("this node has no time left to pause for: the host's .pause_limit(time) grants it")]
    NoTimeLeft,
}

#[derive(Default)]
pub(super) struct Pauses {
    /// No tick past this one is run.
    pub at: Option<Tick>,
    /// The tick of the pause that the game was told of.
    told: Option<Tick>,
    /// In this match, by this node and by the other seats.
    own_spent: Duration,
    spent: BTreeMap<Player, Duration>,
    match_began: Tick,
    counted_to: Duration,
    /// The seats that were pausing then.
    holders: Vec<Player>,
}

impl<G: Game, A: Address> Session<G, A> {
    /// Pauses the match on one tick everywhere, about a round trip from now. It lasts until this
    /// node calls [`resume`](Self::resume), leaves or runs out of time. Keep updating meanwhile.
    ///
    /// # Errors
    /// If the session is not playing, or has no time left.
    pub fn pause(&mut self) -> Result<(), PauseError> {
        if self.status != Status::Playing {
            return Err(PauseError::NotPlaying);
        }
        self.count_pauses();
        if self.pause_time_left().is_zero() {
            return Err(PauseError::NoTimeLeft);
        }
        self.own_cards.set_hold(self.own_cards.hold.or(Some(self.tick_for_a_pause())));
        Ok(())
    }

    /// Ends this node's pause. The match goes on once no other node pauses it.
    pub fn resume(&mut self) {
        self.own_cards.set_hold(None);
    }

    /// How long this node may still pause in this match. A restart gives it the whole limit again.
    pub fn pause_time_left(&self) -> Duration {
        self.topology.house().pause_limit().saturating_sub(self.pauses.own_spent)
    }

    /// The same for the node whose lowest seat is `player`, as counted here: to within a round trip
    /// for each of its pauses, and without those from before this node joined.
    pub fn pause_time_left_of(&self, player: Player) -> Duration {
        if self.speaker() == Some(player) {
            return self.pause_time_left();
        }
        let spent = self.pauses.spent.get(&player).copied().unwrap_or_default();
        self.topology.house().pause_limit().saturating_sub(spent)
    }

    /// Whether the match rests on the tick of a pause.
    pub fn is_paused(&self) -> bool {
        self.pauses.told.is_some()
    }

    /// The first tick on which a pause could begin that nobody has to be taken back to.
    pub(super) fn tick_for_a_pause(&self) -> Tick {
        let players = self
            .links
            .iter()
            .filter(|(_, link)| link.member().is_some() || link.client().is_some());
        let trips = players
            .map(|(_, link)| link.connection.timing())
            .map(|it| it.round_trip() + 2 * it.jitter());
        // A client runs half a trip ahead of its server, and hears of it half a trip late.
        let share = if matches!(self.topology, Topology::Peer(_)) { 2 } else { 1 };
        let notice =
            trips.max().map_or(0, |trip| self.clock.in_whole_ticks(trip / share) + NOTICE_TICKS);
        let given =
            self.topology.next_input_tick(&self.timeline).map_or(Tick(0), |next| next.back(1));
        self.pauses
            .at
            .unwrap_or(self.timeline.head() + notice)
            .max(given)
            .max(self.timeline.settled())
    }

    /// Whether a server may grant the pause that a client asks for on the card of `seat`.
    pub(super) fn has_pause_time(&self, seat: Player, slack: Duration) -> bool {
        let limit = self.topology.house().pause_limit();
        !limit.is_zero() && self.pauses.spent.get(&seat).is_none_or(|&spent| spent < limit + slack)
    }

    fn count_pauses(&mut self) {
        let (pauses, world) = (&mut self.pauses, self.timeline.world(self.timeline.verified()));
        let passed =
            self.clock.now() - core::mem::replace(&mut pauses.counted_to, self.clock.now());
        let began = world.tick().back(world.match_ticks());
        if core::mem::replace(&mut pauses.match_began, began) != began {
            (pauses.own_spent, pauses.spent) = Default::default();
        }
        pauses.own_spent += self.own_cards.hold.map_or(Duration::ZERO, |_| passed);
        pauses.holders.drain(..).for_each(|seat| *pauses.spent.entry(seat).or_default() += passed);
        pauses.holders.extend(self.board.holds().map(|(seat, _)| seat));
    }

    /// Ends the pauses that have had their time.
    pub(super) fn limit_pauses(&mut self) {
        self.count_pauses();
        if self.pause_time_left().is_zero() {
            self.resume();
        }
        if matches!(self.topology, Topology::Server(_)) {
            let is_over = |&seat: &Player| !self.has_pause_time(seat, Duration::ZERO);
            let over: Vec<_> = self.board.holds().map(|(seat, _)| seat).filter(is_over).collect();
            over.into_iter().for_each(|seat| self.board.edit(seat, |card| card.hold = None));
        }
    }

    /// The seats that pause the match, each with its tick.
    pub(super) fn pausers(&self) -> impl Iterator<Item = (Player, Tick)> {
        let is_peer = matches!(self.topology, Topology::Peer(_));
        self.board.holds().filter(move |&(seat, tick)| {
            tick >= self.timeline.settled() && (!is_peer || self.has_pause_time(seat, PEERS_SLACK))
        })
    }

    /// Works out where the match is to rest, and tells the game when it does and when it goes on.
    pub(super) fn follow_pauses(&mut self) {
        let first = self.pausers().min_by_key(|&(_, tick)| tick);
        // With no host, nobody could end the pause.
        let is_orphaned = matches!(&self.topology, Topology::Follower(it) if it.is_orphaned());
        let first = first.filter(|_| !is_orphaned);
        self.pauses.at = first.map(|(_, tick)| tick);
        let resting = first.filter(|&(_, tick)| self.timeline.verified() == tick);
        if let Some(tick) =
            self.pauses.told.take_if(|&mut told| resting.is_none_or(|(_, tick)| tick != told))
        {
            self.timeline.tell(Event::Unpaused { tick });
        }
        if let Some((by, tick)) = resting.filter(|_| self.pauses.told.is_none()) {
            self.pauses.told = Some(tick);
            self.timeline.tell(Event::Paused { tick, by });
        }
    }
}
