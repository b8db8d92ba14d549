//! The resource that holds the session.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use retick::Game;
use retick_host::{Driver, Error, Play, Settings};
use retick_netcode::transport::Address;
use retick_netcode::{Session, Transport};

/// A running match. Insert it to start one, and remove or replace it to end that and despawn its
/// entities.
///
/// It dereferences to [`Play`] and [`Control`](crate::Control), for commands, the view and the
/// rest.
#[derive(Resource)]
pub struct Match<G: Game> {
    play: Box<dyn Play<G>>,
    /// Tells it from one that it replaced.
    pub(crate) serial: u64,
    pub(crate) has_failed: bool,
    /// While it is set, the session is only [polled](Session::poll): it keeps its links, and runs
    /// no new tick.
    pub is_loading: bool,
}

impl<G: Game> Match<G> {
    /// A match of any session, over any transport.
    pub fn new<T: Transport + Send + Sync + 'static>(
        session: Session<G, T::Address>,
        transport: T,
    ) -> Self {
        Driver::new(session, transport).into()
    }

    /// A match that is described in text, over UDP.
    ///
    /// # Errors
    /// As [`Settings::start`].
    pub fn start(game: G, config: G::Config, settings: Settings) -> Result<Self, Error> {
        settings.start(game, config).map(Self::of)
    }

    /// The session itself, if its transport's addresses are of the type `A`: `SocketAddr`, or
    /// offline `()`.
    pub fn session_mut<A: Address>(&mut self) -> Option<&mut Session<G, A>> {
        self.play.session().downcast_mut()
    }

    fn of(play: Box<dyn Play<G>>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            play,
            serial: NEXT.fetch_add(1, Ordering::Relaxed),
            has_failed: false,
            is_loading: false,
        }
    }
}

impl<G: Game, T: Transport + Send + Sync + 'static> From<Driver<G, T>> for Match<G> {
    fn from(driver: Driver<G, T>) -> Self {
        Self::of(Box::new(driver))
    }
}

impl<G: Game> Deref for Match<G> {
    type Target = dyn Play<G>;

    fn deref(&self) -> &Self::Target {
        &*self.play
    }
}

impl<G: Game> DerefMut for Match<G> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.play
    }
}
