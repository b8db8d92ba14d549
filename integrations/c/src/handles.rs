//! The games and sessions that handles stand for. A handle is a number, so a stale one is found
//! out.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use retick_host::{AnyGame, AnyMatch, Drawn, Told};

use crate::boundary::{Outcome, failure, guard, invalid};
use crate::{RetickResult, RetickSession, RetickSizes};

pub(crate) static GAMES: Table<OpenGame> = Table::new("game");
pub(crate) static SESSIONS: Table<Mutex<OpenSession>> = Table::new("session");

pub(crate) struct OpenGame {
    pub game: Box<dyn AnyGame>,
    /// As the caller knows them. A block game's own types are longer, and end in zeros.
    pub sizes: RetickSizes,
    pub block_bytes: Option<usize>,
}

impl OpenGame {
    /// The whole encoding of the caller's config, or with none the game's usual one.
    pub fn config(&self, given: &[u8]) -> Outcome<Vec<u8>> {
        let (mut config, wanted) = (self.game.default_config(), self.sizes.config_bytes as usize);
        if !given.is_empty() && given.len() != wanted {
            return Err(invalid(format_args!(
                "the config takes {wanted} bytes, not {}",
                given.len()
            )));
        }
        config[..given.len()].copy_from_slice(given);
        Ok(config)
    }
}

pub(crate) struct OpenSession {
    pub game: Arc<OpenGame>,
    pub play: Box<dyn AnyMatch>,
    pub told: Told,
    /// Whether `told` has yet to fit in the caller's buffer.
    pub is_told_waiting: bool,
    pub drawn: Vec<Drawn>,
    pub scratch: Vec<u8>,
}

pub(crate) struct Table<T> {
    kind: &'static str,
    open: Mutex<BTreeMap<u64, Arc<T>>>,
}

impl<T> Table<T> {
    const fn new(kind: &'static str) -> Self {
        Self { kind, open: Mutex::new(BTreeMap::new()) }
    }

    /// No game's code runs under this lock.
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, Arc<T>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, value: T) -> u64 {
        // One count for all tables, so that a game's id is never a session's.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        self.lock().insert(id, Arc::new(value));
        id
    }

    pub fn get(&self, id: u64) -> Outcome<Arc<T>> {
        let stale =
            || failure(RetickResult::StaleHandle, format_args!("{} {id} is not open", self.kind));
        self.lock().get(&id).cloned().ok_or_else(stale)
    }

    pub fn remove(&self, id: u64) -> Outcome<Arc<T>> {
        self.get(id).inspect(|_| drop(self.lock().remove(&id)))
    }
}

/// Never waits, so a callback that calls back in gets an error and not a deadlock.
pub(crate) fn enter(session: &Mutex<OpenSession>) -> Outcome<MutexGuard<'_, OpenSession>> {
    session.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            failure(RetickResult::Busy, "the session is inside another call")
        }
        TryLockError::Poisoned(_) => {
            failure(RetickResult::Panicked, "the session has panicked: close it")
        }
    })
}

/// Runs the body of an exported function on a session.
pub(crate) fn with_session(
    handle: RetickSession,
    body: impl FnOnce(&mut OpenSession) -> Outcome,
) -> RetickResult {
    guard(|| body(&mut *enter(&*SESSIONS.get(handle.id)?)?))
}
