//! Finds desyncs where ggrs does not look for them: by default, in lockstep and on a spectator.

use std::collections::VecDeque;

use retick::{Player, Players, Tick, World};

use crate::{Desync, Node};

/// A hash is never guessed right, so each costs the other peers a rollback.
const EVERY_TICKS: u32 = 60;
/// They reach further back than ggrs's queues of 128 inputs.
const KEPT: usize = 8;

/// A verified tick and its hash.
pub(super) type Checkpoint = (Tick, u64);

pub(super) struct Checks {
    /// Never empty; the newest is last.
    own: VecDeque<Checkpoint>,
    reported: Players,
}

impl Checks {
    pub fn new(start: &World) -> Self {
        Self { own: [(start.tick(), start.hash())].into(), reported: Players::NONE }
    }

    pub fn newest(&self) -> Option<Checkpoint> {
        self.own.back().copied()
    }

    pub fn note(&mut self, verified: &World) {
        if verified.tick().0.is_multiple_of(EVERY_TICKS) {
            self.own.drain(..(self.own.len() + 1).saturating_sub(KEPT));
            self.own.push_back((verified.tick(), verified.hash()));
        }
    }

    /// Gives the first desync with each player.
    pub fn compare(&mut self, player: Player, (tick, hash): Checkpoint) -> Option<Desync> {
        if self.reported.contains(player)
            || !self.own.iter().any(|own| own.0 == tick && own.1 != hash)
        {
            return None;
        }
        self.reported.insert(player);
        Some(Desync { tick, with: Node::Peer(player), differences: Vec::new(), snapshots: None })
    }
}
