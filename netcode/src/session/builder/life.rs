//! The builder's settings for what surrounds the play: the lobby, pauses, a saved start and host
//! migration.

use core::time::Duration;

use retick::{Game, PlayerData, State};

use super::SessionBuilder;
use crate::connection::Credentials;
use crate::transport::Address;

impl<G: Game, A: Address> SessionBuilder<G, A> {
    /// Has a server or a peer open a lobby. The match starts once at least `players` are in it, and
    /// all are [ready](crate::Session::set_ready). A peer need not list the seats that are vacant.
    pub fn lobby(self, players: u8) -> Self {
        self.set("lobby", |this| this.lobby = players)
    }

    /// What this node's players bring, such as a name and a character. The simulation reads it with
    /// [`World::player_data`](retick::World::player_data), from [`Game::join`] on.
    pub fn player_data<T: State>(self, data: &T) -> Self {
        self.set("player_data", |this| this.player_data = Some(PlayerData::new(data)))
    }

    /// Lets each node [pause](crate::Session::pause) a match for so long in all. The default is not
    /// at all. A server sets it for its clients. Peers take the longest that any was given when
    /// they met.
    pub fn pause_limit(self, time: Duration) -> Self {
        self.set("pause_limit", |this| this.pause_limit = time)
    }

    /// Starts the match from a [snapshot](retick::World::snapshot) of an earlier one. Those who
    /// join get the world from their host; peers that start together each need it.
    pub fn start_from(self, snapshot: &[u8]) -> Self {
        self.set("start_from", |this| this.saved = Some(snapshot.to_vec()))
    }

    /// Lets the match outlive this server: a client takes over if a strict majority of the seats is
    /// left. Among peers, it lets a spectator move to another. Either way, every node learns the
    /// players' addresses.
    pub fn host_migration(self) -> Self {
        self.set("host_migration", |_| {})
    }

    /// Has the view run this many ticks of the input delay ahead, so that a local input shows
    /// sooner. It costs as many steps on each update, and events are still told when their ticks
    /// are run.
    pub fn run_ahead_ticks(self, ticks: u32) -> Self {
        self.set("run_ahead_ticks", |this| this.run_ahead_ticks = ticks)
    }

    /// Has a peer put up its card, by which those who join after it find its address.
    pub(crate) fn introduce_itself(self) -> Self {
        self.set("introduce_itself", |_| {})
    }

    pub(crate) fn credentials(self, credentials: Credentials) -> Self {
        Self { credentials, ..self }
    }
}
