//! A timeline that holds only part of the world. Its ticks cannot be verified by running them, so
//! each is given: as a patch from the server, or by a replay of such a view.

use std::collections::VecDeque;

use retick::engine::visible::Scope;
use retick::{Game, Occurrence, Record, Tick, World};

use super::{Hashes, Timeline, TimelineWorlds};
use crate::event::{Desync, Event, Node};
use crate::limits::MAX_WORLD_BYTES_ON_WIRE;

/// What settles one tick.
pub(super) enum Given<E> {
    Patch(Vec<u8>),
    World(Box<World>, Vec<Occurrence<E>>),
}

pub(super) struct PartialView<E> {
    pub scope: Scope,
    /// Whether a patch did not fit, so that none can until the view is opened again.
    is_lost: bool,
    /// What the patches that wait hold together.
    waiting_bytes: usize,
    /// What happened on the ticks whose worlds are held, for a recorder.
    told: VecDeque<(Tick, Occurrence<E>)>,
}

impl<G: Game> Timeline<G> {
    /// Goes on from a starting world that has nothing in it but the config, and lets go of the one
    /// that `setup` built.
    pub fn start_blank(&mut self) {
        let blank = Scope::new::<G::Event>(&self.start).world().clone();
        self.notices.forget_start(&self.start, &blank);
        self.log.set_hashes(Tick(0), Hashes::default().then(blank.hash()));
        TimelineWorlds {
            start: self.start,
            history: self.history,
            soft: self.soft,
            easing: self.easing,
            before_rollback: self.before_rollback,
            incoming: self.incoming,
        } = TimelineWorlds::new(blank, &self.size);
        self.hasher = Default::default();
        self.runner.forget_start(&self.start);
    }

    /// The host has said that it sends only what is seen. No tick has run.
    pub fn become_partial(&mut self) {
        self.start_blank();
        let (scope, told) = (Scope::new::<G::Event>(&self.start), VecDeque::new());
        self.partial =
            Some(Box::new(PartialView { scope, is_lost: false, waiting_bytes: 0, told }));
    }

    #[inline]
    pub fn is_partial(&self) -> bool {
        self.partial.is_some()
    }

    pub fn has_lost_its_view(&self) -> bool {
        self.partial.as_ref().is_some_and(|partial| partial.is_lost)
    }

    pub fn has_room_for_a_patch(&self) -> bool {
        let has_room = |partial: &PartialView<_>| partial.waiting_bytes < MAX_WORLD_BYTES_ON_WIRE;
        self.log.last() < self.last_with_room() && self.partial.as_deref().is_some_and(has_room)
    }

    /// What happened on a tick that was given, while its world is held.
    pub fn told_on(&self, tick: Tick) -> impl Iterator<Item = &Occurrence<G::Event>> {
        let from_tick = self.partial.iter().flat_map(move |partial| {
            partial.told.range(partial.told.partition_point(|told| told.0 < tick)..)
        });
        from_tick.take_while(move |told| told.0 == tick).map(|told| &told.1)
    }

    /// Jumps to the view that `patch` opens, unless that is damaged.
    pub fn open_view(&mut self, patch: &[u8], record: &Record<G>) -> bool {
        let Some(partial) = &mut self.partial else { return false };
        self.given.clear();
        self.log.truncate(self.settled);
        partial.waiting_bytes = 0;
        if partial.scope.open::<G::Event>(patch).is_none() {
            return false;
        }
        let (was_lost, world) =
            (core::mem::take(&mut partial.is_lost), partial.scope.world().clone());
        partial.told.clear();
        self.jump_to(&world, record);
        if was_lost {
            self.tell(Event::Repaired { tick: world.tick() });
        }
        true
    }

    /// Confirms the next tick, which `patch` will settle.
    pub fn confirm_patch(&mut self, patch: &[u8], record: &Record<G>) {
        self.partial.iter_mut().for_each(|partial| partial.waiting_bytes += patch.len());
        self.given.push_back(Given::Patch(patch.to_vec()));
        self.confirm(|_, next| next.clone_from(record));
    }

    /// Confirms the next tick, whose world a replay has.
    pub fn confirm_world(&mut self, world: World, occurrences: Vec<Occurrence<G::Event>>) {
        let record = Record { players: world.humans(), ..Record::new(world.seats()) };
        self.given.push_back(Given::World(Box::new(world), occurrences));
        self.confirm(|_, next| *next = record);
    }

    /// Makes the world of `tick` what was given, and puts what happened into its guess. It is
    /// `None` if that does not fit.
    #[cold]
    pub(super) fn take_given(&mut self, tick: Tick, given: Given<G::Event>) -> Option<()> {
        let (slot, oldest) = (self.guess_slot(tick), self.oldest());
        let patch = match given {
            Given::Patch(patch) => patch,
            Given::World(world, occurrences) => {
                self.diverge();
                self.history.prepare(tick).copy_from(&world);
                (self.guesses[slot].occurrences, self.last_given) = (occurrences, tick);
                return Some(());
            }
        };
        self.diverge();
        let (partial, occurrences) = (self.partial.as_mut()?, &mut self.guesses[slot].occurrences);
        partial.waiting_bytes -= patch.len();
        if tick <= self.head {
            partial.scope.reckon_from(self.history.world(tick));
        }
        occurrences.clear();
        // Each patch builds on the last, so all that wait go with one that does not fit.
        if partial.scope.advance(&patch, occurrences).is_none() {
            (partial.is_lost, partial.waiting_bytes) = (true, 0);
            self.given.clear();
            self.log.truncate(self.settled);
            let with =
                if self.runner.policies().local().is_empty() { Node::Host } else { Node::Server };
            self.tell(Event::Desync(Box::new(Desync {
                tick,
                with,
                differences: Vec::new(),
                snapshots: None,
            })));
            return None;
        }
        if self.tamper_at.take_if(|at| *at <= tick).is_some() {
            partial.scope.tamper();
        }
        self.history.prepare(tick).copy_from(partial.scope.world());
        while partial.told.pop_front_if(|told| told.0 < oldest).is_some() {}
        partial.told.extend(occurrences.iter().map(|&occurrence| (tick, occurrence)));
        Some(())
    }
}
