//! Tells the view of each event once, however often its tick is run, and settles it once.

use retick::{Occurrence, Player, PredictionKey, Tick, Verdict, What, World};

use crate::event::{Certainty, Event, Events, Notice, NoticeId};

/// An event without a key may move this many ticks and still be the same event.
const DRIFT_TICKS: u32 = 4;

/// A prediction that the view has heard of.
struct Open<E> {
    id: NoticeId,
    tick: Tick,
    occurrence: Occurrence<E>,
    /// Whether the current prediction still has it. One that a rollback undid is not cancelled at once,
    /// because the next rollback may bring it back.
    standing: bool,
}

pub(crate) struct Ledger<E> {
    pub events: Events<E>,
    /// Oldest first.
    open: Vec<Open<E>>,
    next_id: u64,
    /// Whether the verified ticks are this node's own reckoning, which a server's state will overwrite.
    pub awaits_state: bool,
    told_finish: Option<Tick>,
    /// The first key that this session made for each of its seats.
    own_keys: Vec<PredictionKey>,
}

impl<E: Copy> Open<E> {
    fn matches(&self, tick: Tick, new: &Occurrence<E>) -> bool {
        let old = &self.occurrence;
        match (old.what, new.what) {
            (What::Appeared(_), What::Appeared(_)) | (What::Disappeared(_), What::Disappeared(_)) => {
                old.source == new.source
            }
            (What::Event(_), What::Event(_))
                if (old.kind, old.subject, old.key) == (new.kind, new.subject, new.key) =>
            {
                old.key.is_some() || old.source == new.source && self.tick.0.abs_diff(tick.0) <= DRIFT_TICKS
            }
            _ => false,
        }
    }

    /// Whether no tick after `verified` could match it any more.
    fn has_lapsed(&self, verified: &World) -> bool {
        let too_old = verified.tick() >= self.tick + DRIFT_TICKS;
        match self.occurrence.key {
            Some(key) if key.number > verified.last_command(key.player) => {
                too_old && !verified.players().contains(key.player)
            }
            _ => too_old,
        }
    }

    fn has_fallen(&self, world: &World) -> bool {
        self.occurrence
            .key
            .and_then(|key| world.verdict(key))
            .is_some_and(|verdict| verdict != Verdict::Accepted)
    }
}

impl<E: Copy> Ledger<E> {
    pub fn new() -> Self {
        Self {
            events: Events::new(),
            open: Vec::with_capacity(256),
            next_id: 0,
            awaits_state: false,
            told_finish: None,
            own_keys: Vec::new(),
        }
    }

    /// Tells once of a finish, which cannot be taken back, so not before the server's state has it.
    #[inline]
    pub fn announce_finish(&mut self, verified: &World) {
        if !self.awaits_state && verified.finished_at() != self.told_finish {
            self.told_finish = verified.finished_at();
            self.told_finish.inspect(|&tick| self.events.push(Event::Finished { tick }));
        }
    }

    /// Lets the view see the keys of `player` from `number` on.
    pub fn own_keys_from(&mut self, player: Player, number: u32) {
        self.own_keys.retain(|key| key.player != player);
        self.own_keys.push(PredictionKey { player, number });
    }

    fn announce(
        &mut self,
        id: Option<NoticeId>,
        certainty: Certainty,
        tick: Tick,
        about: &Occurrence<E>,
    ) -> NoticeId {
        let id = id.unwrap_or_else(|| {
            self.next_id += 1;
            NoticeId(self.next_id)
        });
        let key = about.key.filter(|key| {
            self.own_keys.iter().any(|first| first.player == key.player && first.number <= key.number)
        });
        let Occurrence { what, source, subject, .. } = *about;
        self.events.push(Event::Notice(Notice { id, certainty, tick, what, source, subject, key }));
        id
    }

    /// The ticks from `first` on are about to be run again.
    #[inline]
    pub fn roll_back(&mut self, first: Tick) {
        self.open.iter_mut().filter(|open| open.tick >= first).for_each(|open| open.standing = false);
    }

    /// Takes `occurrence` for one that a rollback undid, or else for a new one.
    pub fn predict(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        let undone = self.open.iter_mut().find(|open| !open.standing && open.matches(tick, &occurrence));
        match undone.filter(|_| !occurrence.verified_only) {
            Some(open) => *open = Open { id: open.id, tick, occurrence, standing: true },
            None => self.predict_new(tick, occurrence),
        }
    }

    pub fn predict_new(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        if !occurrence.verified_only {
            let id = self.announce(None, Certainty::Predicted, tick, &occurrence);
            self.open.push(Open { id, tick, occurrence, standing: true });
        }
    }

    pub fn confirm(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        // A prediction that still stands on a later tick is another event.
        let settles =
            |open: &Open<E>| (!open.standing || open.tick <= tick) && open.matches(tick, &occurrence);
        match self.open.iter().position(settles).filter(|_| !occurrence.verified_only) {
            Some(index) => {
                let id = self.open.remove(index).id;
                self.announce(Some(id), Certainty::Confirmed, tick, &occurrence)
            }
            None => self.announce(None, Certainty::Unpredicted, tick, &occurrence),
        };
    }

    /// Confirms that the entities of `before` became those of `after`, with no tick to say so.
    pub fn confirm_replacement(&mut self, before: Option<&World>, after: &World) {
        for (world, other, appeared) in [(before, Some(after), false), (Some(after), before, true)] {
            let Some(world) = world else { continue };
            for &entity in
                world.entities().iter().filter(|&&entity| !other.is_some_and(|other| other.contains(entity)))
            {
                let Some(prefab) = world.prefab_of(entity) else { continue };
                let what = if appeared { What::Appeared(prefab) } else { What::Disappeared(prefab) };
                self.confirm(
                    after.tick(),
                    Occurrence::about(entity, world.key_of(entity).filter(|_| appeared), what),
                );
            }
        }
    }

    /// Cancels what can no longer happen, and what a command caused that is no longer predicted to be
    /// accepted: its sounds must stop on the frame on which its spawns go.
    #[inline]
    pub fn cancel_lapsed(&mut self, verified: &World, predicted: &World) {
        self.cancel(|open| {
            (!open.standing || open.tick <= verified.tick())
                && (open.has_lapsed(verified) || open.has_fallen(predicted))
        });
    }

    /// Cancels every prediction, for a match in which no more ticks will be verified.
    pub fn cancel_all(&mut self) {
        self.cancel(|_| true);
    }

    #[inline]
    fn cancel(&mut self, lapsed: impl Fn(&Open<E>) -> bool) {
        let mut index = 0;
        while index < self.open.len() {
            if lapsed(&self.open[index]) {
                let open = self.open.remove(index);
                self.announce(Some(open.id), Certainty::Cancelled, open.tick, &open.occurrence);
            } else {
                index += 1;
            }
        }
    }
}
