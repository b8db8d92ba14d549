//! Keeps a kick away from the states in which ggrs 0.13 panics.
//!
//! On a disconnect ggrs rolls back to the frame after the leaver's last input. It asserts if that
//! is the present frame, or one that it has let go of because another peer had fewer of those
//! inputs. Both are common while the leaver still sends, and neither happens once everybody has
//! waited for it a while.

use core::ops::{Deref, DerefMut};

use ggrs::{GgrsError, P2PSession, PlayerHandle, SessionState};
use retick::{Game, Player, Players};

use super::input::Config;
use crate::transport::Address;

/// The ggrs session of an [`Adapter`](super::Adapter). It has all of the session's methods, and a
/// `disconnect_player` of its own.
pub struct Guard<S> {
    pub(super) session: S,
    /// The seats that this node has asked to remove.
    pub(super) kicks: Players,
}

impl<G: Game, A: Address> Guard<P2PSession<Config<G, A>>> {
    /// Drops a spectator, or kicks a remote player. The kick rides this node's next input, so the
    /// player leaves the world on the same tick everywhere.
    ///
    /// # Errors
    /// If the handle is not a remote one or was kicked before, or the match has not begun.
    pub fn disconnect_player(&mut self, handle: PlayerHandle) -> Result<(), GgrsError> {
        if !self.session.remote_player_handles().contains(&handle) {
            return self.session.disconnect_player(handle);
        }
        if self.session.current_state() != SessionState::Running {
            return Err(GgrsError::NotSynchronized);
        }
        let player = Player(handle as u8);
        if self.kicks.contains(player) {
            return Err(GgrsError::InvalidRequest { info: format!("{player} was kicked before") });
        }
        self.kicks.insert(player);
        Ok(())
    }
}

impl<S> Deref for Guard<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.session
    }
}

impl<S> DerefMut for Guard<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.session
    }
}
