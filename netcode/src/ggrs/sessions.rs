//! What the adapter needs of ggrs's three kinds of session.

use ggrs::{
    DesyncDetection, GgrsError, GgrsRequest, P2PSession, SessionState, SpectatorSession,
    SyncTestSession,
};
use retick::{Game, Player, Players, Tick};

use super::input::{Config, Packed};
use crate::transport::Address;

/// A ggrs session that an [`Adapter`](super::Adapter) can drive: a `P2PSession`, a
/// `SpectatorSession` or a `SyncTestSession` of a [`Config`].
pub trait GgrsSession<G: Game>: Driven<G> {}

impl<G: Game, S: Driven<G>> GgrsSession<G> for S {}

/// What never changes about a session.
pub struct SessionShape {
    pub seats: usize,
    pub window_ticks: usize,
    /// Whether ggrs compares the hashes of saved worlds.
    pub wants_hashes: bool,
    pub has_peers: bool,
}

pub trait Driven<G: Game> {
    type Config: ggrs::Config<Input = Packed<G>, State = ()>;

    fn shape(&self) -> SessionShape;

    /// It is asked only once the seats are known to fit.
    fn local_players(&self) -> Players;

    fn is_running(&self) -> bool {
        true
    }

    /// Receives and sends, but runs no tick.
    fn poll(&mut self) {}

    /// The most inputs that any peer has yet to acknowledge, if ggrs says.
    fn unacknowledged(&self) -> Option<usize> {
        Some(0)
    }

    /// Has ggrs stop waiting for one of these seats. With more at once it would roll back for the
    /// last only.
    fn disconnect_one_of(&mut self, _: Players) {}

    fn advance(&mut self, local: &[(Player, Packed<G>)]) -> Requests<Self::Config>;

    /// The last tick for which every input is known.
    fn confirmed(&self) -> Tick {
        Tick(u32::MAX)
    }
}

type Requests<C> = Result<Vec<GgrsRequest<C>>, GgrsError>;

impl<G: Game, A: Address> Driven<G> for P2PSession<Config<G, A>> {
    type Config = Config<G, A>;

    fn shape(&self) -> SessionShape {
        // In lockstep ggrs saves no world, whatever it was told.
        let wants_hashes =
            self.desync_detection() != DesyncDetection::Off && !self.in_lockstep_mode();
        let has_peers = !self.remote_player_handles().is_empty();
        SessionShape {
            seats: self.num_players(),
            window_ticks: self.max_prediction(),
            wants_hashes,
            has_peers,
        }
    }

    fn local_players(&self) -> Players {
        self.local_player_handles().into_iter().map(|handle| Player(handle as u8)).collect()
    }

    fn is_running(&self) -> bool {
        self.current_state() == SessionState::Running
    }

    fn poll(&mut self) {
        self.poll_remote_clients();
    }

    fn unacknowledged(&self) -> Option<usize> {
        self.remote_player_handles().into_iter().try_fold(0, |most, handle| {
            match self.network_stats(handle) {
                Ok(stats) => Some(stats.send_queue_len.max(most)),
                // It was disconnected.
                Err(GgrsError::NotSynchronized) => Some(most),
                Err(_) => None,
            }
        })
    }

    fn disconnect_one_of(&mut self, seats: Players) {
        _ = seats.iter().find(|seat| self.disconnect_player(seat.index()).is_ok());
    }

    fn advance(&mut self, local: &[(Player, Packed<G>)]) -> Requests<Self::Config> {
        local
            .iter()
            .try_for_each(|&(player, packed)| self.add_local_input(player.index(), packed))?;
        self.advance_frame()
    }

    fn confirmed(&self) -> Tick {
        // The inputs of ggrs's frame 0 make tick 1.
        Tick((self.confirmed_frame() + 1) as u32)
    }
}

impl<G: Game, A: Address> Driven<G> for SpectatorSession<Config<G, A>> {
    type Config = Config<G, A>;

    fn shape(&self) -> SessionShape {
        SessionShape {
            seats: self.num_players(),
            window_ticks: 0,
            wants_hashes: false,
            has_peers: false,
        }
    }

    fn local_players(&self) -> Players {
        Players::NONE
    }

    fn is_running(&self) -> bool {
        self.current_state() == SessionState::Running
    }

    fn poll(&mut self) {
        self.poll_remote_clients();
    }

    fn advance(&mut self, _: &[(Player, Packed<G>)]) -> Requests<Self::Config> {
        match self.advance_frame() {
            // It has run all that the host has sent.
            Err(GgrsError::PredictionThreshold) => Ok(Vec::new()),
            requests => requests,
        }
    }
}

impl<G: Game, A: Address> Driven<G> for SyncTestSession<Config<G, A>> {
    type Config = Config<G, A>;

    fn shape(&self) -> SessionShape {
        SessionShape {
            seats: self.num_players(),
            window_ticks: self.max_prediction(),
            wants_hashes: true,
            has_peers: false,
        }
    }

    fn local_players(&self) -> Players {
        Players::first(self.num_players() as u8)
    }

    fn advance(&mut self, local: &[(Player, Packed<G>)]) -> Requests<Self::Config> {
        local
            .iter()
            .try_for_each(|&(player, packed)| self.add_local_input(player.index(), packed))?;
        self.advance_frame()
    }
}
