//! A bounded queue from the platform's callbacks or thread to the game's frame.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Clones share the items.
pub(crate) struct Queue<T> {
    items: Arc<Mutex<VecDeque<T>>>,
    most: usize,
}

impl<T> Queue<T> {
    pub fn new(most: usize) -> Self {
        Self { items: Arc::default(), most }
    }

    /// A full queue loses its oldest item, so a game that wakes from a sleep finds the newest.
    pub fn push(&self, item: T) {
        let mut items = self.lock();
        if items.len() == self.most {
            items.pop_front();
        }
        items.push_back(item);
    }

    pub fn pop(&self) -> Option<T> {
        self.lock().pop_front()
    }

    /// What is there now, so that a flood cannot keep the caller busy.
    pub fn take(&self) -> VecDeque<T> {
        core::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<T>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), most: self.most }
    }
}
