//! Taking a verified world from another node: a server's state, a joiner's snapshot, a repair.

use retick::engine::DeltaCodec;

use retick::{Game, Record, RestoreError, Tick, World};

use super::verify::announce_changes;
use super::{Hashes, Timeline};
use crate::event::Event;

/// A world from elsewhere, which replaces ours once its tick is verified.
pub(super) struct IncomingWorld {
    codec: DeltaCodec,
    decoded: World,
    world: World,
    is_waiting: bool,
    /// The chain of hashes to go on from, if this is a repair.
    chain: Option<u64>,
}

impl IncomingWorld {
    pub fn new(start: &World) -> Self {
        Self {
            codec: DeltaCodec::default(),
            decoded: start.clone(),
            world: start.clone(),
            is_waiting: false,
            chain: None,
        }
    }

    /// The tick of the repair that waits, which is final since nodes repair with no others; or else
    /// tick 0.
    #[inline]
    pub fn final_tick(&self) -> Tick {
        if self.is_waiting && self.chain.is_some() { self.world.tick() } else { Tick(0) }
    }
}

impl<G: Game> Timeline<G> {
    /// Reads the world of `tick` from a delta against the verified world of `baseline`, or else the
    /// starting one. Nothing changes until it is taken by one of the calls below.
    pub fn decode_world(
        &mut self,
        delta: &[u8],
        baseline: Option<Tick>,
        tick: Tick,
    ) -> Result<(), RestoreError> {
        let held = |tick: &Tick| (self.oldest()..=self.settled).contains(tick);
        let base = match baseline {
            Some(baseline) => {
                self.history.world(Some(baseline).filter(held).ok_or(RestoreError::Damaged)?)
            }
            None => &self.start,
        };
        self.incoming.codec.decode(delta, base, &mut self.incoming.decoded)?;
        if self.incoming.decoded.tick() == tick {
            Ok(())
        } else {
            Err(RestoreError::Inconsistent("another tick"))
        }
    }

    /// The hash of the world that was decoded last.
    pub fn decoded_hash(&mut self) -> u64 {
        self.hasher.hash(&self.incoming.decoded)
    }

    /// Whether a repair is waiting for its tick to be verified.
    #[inline]
    pub fn awaits_repair(&self) -> bool {
        self.incoming.is_waiting && self.incoming.chain.is_some()
    }

    /// Lets the decoded world overwrite ours when its tick, a later one, is verified.
    pub fn overwrite_when_due(&mut self, chain: Option<u64>) {
        core::mem::swap(&mut self.incoming.world, &mut self.incoming.decoded);
        (self.incoming.is_waiting, self.incoming.chain) = (true, chain);
        self.notices.awaits_state = chain.is_none();
        if chain.is_none() {
            // Any world that the server has heard of may be the baseline of its next state.
            self.kept_ticks = self.history.capacity() as u32;
        }
    }

    pub(super) fn drop_incoming(&mut self) {
        (self.incoming.is_waiting, self.notices.awaits_state) = (false, false);
    }

    #[inline]
    pub(super) fn take_incoming_if_due(&mut self, tick: Tick) -> Option<u64> {
        if !self.incoming.is_waiting || self.incoming.world.tick() != tick {
            return None;
        }
        self.incoming.is_waiting = false;
        if self.hasher.hash(self.history.world(tick)) != self.hasher.hash(&self.incoming.world) {
            self.diverge();
            let ours = self.history.world_mut(tick);
            if tick <= self.verified {
                announce_changes(&mut self.notices, ours, &self.incoming.world);
            }
            self.notices.confirm_replacement(Some(ours), &self.incoming.world);
            ours.copy_from(&self.incoming.world);
        }
        self.notices.awaits_state = false;
        self.notices.announce_finish(self.history.world(self.verified));
        let chain = self.incoming.chain?;
        self.oldest = tick;
        self.notices.events.push(Event::Repaired { tick });
        Some(chain)
    }

    /// Takes the decoded world as the truth after a desync. If its tick is settled already, the
    /// ticks since are run again from it. It is refused, with `false`, if their records are gone.
    pub fn repair(&mut self, chain: u64) -> Result<bool, retick::Misuse> {
        let (tick, reached) = (self.incoming.decoded.tick(), self.settled);
        if tick > reached {
            self.overwrite_when_due(Some(chain));
            return Ok(true);
        }
        if tick < self.oldest.max(self.log.first()) {
            return Ok(false);
        }
        // A node passes on only ticks that are final.
        self.verify_through(tick);
        self.diverge();
        self.notices.roll_back(self.verified + 1);
        self.unconfirmed.clear();
        // The game has been told of this world, and will hear only how the repaired one differs.
        self.incoming.world.copy_from(self.history.world(self.verified));
        self.incoming.is_waiting = false;
        self.install_decoded(chain);
        while self.settled < self.verified {
            self.settle_next()?;
        }
        announce_changes(
            &mut self.notices,
            &self.incoming.world,
            self.history.world(self.verified),
        );
        self.notices
            .confirm_replacement(Some(&self.incoming.world), self.history.world(self.verified));
        self.notices.events.push(Event::Repaired { tick });
        while self.settled < reached {
            self.settle_next()?;
        }
        Ok(true)
    }

    /// Goes on from the decoded world and its record, and settles whatever that skips.
    pub fn jump(&mut self, chain: u64, record: &Record<G>) {
        let tick = self.incoming.decoded.tick();
        self.notices.awaits_state = false;
        self.diverge();
        self.notices.roll_back(self.verified + 1);
        if tick != self.verified {
            self.notices.events.push(Event::Jumped { tick });
        }
        announce_changes(
            &mut self.notices,
            self.history.world(self.verified),
            &self.incoming.decoded,
        );
        self.notices
            .confirm_replacement(Some(self.history.world(self.verified)), &self.incoming.decoded);
        self.head = if tick < self.settled { tick } else { self.head.max(tick) };
        self.log.restart_at(tick, record);
        self.unconfirmed.clear();
        (self.verified, self.incoming.is_waiting) = (tick, false);
        self.install_decoded(chain);
    }

    /// Jumps to a world of this process, earlier or later.
    pub fn replace(&mut self, world: &World) {
        self.end_take();
        self.given.clear();
        self.jump_to(world, &Record { players: world.humans(), ..Record::new(world.seats()) });
    }

    pub(super) fn jump_to(&mut self, world: &World, record: &Record<G>) {
        self.incoming.decoded.copy_from(world);
        self.jump(0, record);
    }

    fn install_decoded(&mut self, chain: u64) {
        let tick = self.incoming.decoded.tick();
        self.history.world_mut(tick).copy_from(&self.incoming.decoded);
        self.log
            .set_hashes(tick, Hashes { world: self.hasher.hash(&self.incoming.decoded), chain });
        (self.settled, self.oldest, self.released_before) = (tick, tick, tick);
        self.soft.reseed();
    }
}
