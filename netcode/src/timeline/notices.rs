//! Tells the view of each event once, however often its tick is run, and settles it once.

use retick::{Occurrence, Player, PredictionKey, Prefab, Tick, Verdict, What, World, mix};

use super::matcher::Matcher;
use crate::event::{Certainty, Event, EventQueue, Notice, NoticeId};

/// An event without a key may move this many ticks and still be the same event.
const DRIFT_TICKS: u32 = 4;

/// A prediction that the view has heard of.
struct OpenNotice<E> {
    id: NoticeId,
    tick: Tick,
    occurrence: Occurrence<E>,
    /// Whether the current prediction still has it. One that a rollback undid is not cancelled at
    /// once, because the next rollback may bring it back.
    standing: bool,
    /// Once it is confirmed, it only waits to be dropped with the others.
    is_confirmed: bool,
}

/// What the occurrences of one tick are being matched for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MatchPass {
    Predict(Tick),
    Confirm(Tick),
}

/// A hash of all that must be equal for two occurrences to be the same one.
fn identity<E>(of: &Occurrence<E>) -> u64 {
    let [source, subject] =
        [of.source, of.subject].map(|entity| entity.map_or(0, |entity| mix(1, entity.bits())));
    match (&of.what, of.key) {
        (What::Appeared(_) | What::CameIntoView(_), _) => mix(2, source),
        (What::Disappeared(_) | What::LeftView(_), _) => mix(3, source),
        (_, Some(key)) => {
            [of.kind, subject, key.player.0.into(), key.number.into()].into_iter().fold(4, mix)
        }
        (_, None) => [of.kind, subject, source].into_iter().fold(5, mix),
    }
}

/// Whether two runs of a tick have the same to tell.
pub(super) fn are_alike<E>(
    earlier: &[Occurrence<E>],
    later: impl Iterator<Item = Occurrence<E>>,
) -> bool {
    let mark = |of: &Occurrence<E>| (identity(of), of.verified_only);
    earlier.iter().map(mark).eq(later.map(|occurrence| mark(&occurrence)))
}

pub(crate) struct NoticeTracker<E> {
    pub events: EventQueue<E>,
    /// Oldest first.
    open: Vec<OpenNotice<E>>,
    /// The predictions that `pass` may yet take.
    matcher: Matcher,
    pass: Option<MatchPass>,
    next_id: u64,
    /// Whether the verified ticks are this node's own reckoning, which a server's state will
    /// overwrite.
    pub awaits_state: bool,
    /// Whether worlds are views, between which an entity that comes or goes need not have spawned
    /// or died.
    pub is_of_views: bool,
    told_finish: Option<Tick>,
    /// The first key that this session made for each of its seats.
    own_keys: Vec<PredictionKey>,
}

impl<E: Copy> OpenNotice<E> {
    fn may_match(&self, pass: MatchPass) -> bool {
        let (tick, is_free) = match pass {
            MatchPass::Predict(tick) => (tick, !self.standing),
            // A prediction that still stands on a later tick is another event.
            MatchPass::Confirm(tick) => (tick, !self.standing || self.tick <= tick),
        };
        let drifts =
            matches!(self.occurrence.what, What::Event(_)) && self.occurrence.key.is_none();
        is_free && !self.is_confirmed && (!drifts || self.tick.0.abs_diff(tick.0) <= DRIFT_TICKS)
    }

    /// Whether no tick after `verified` could match it any more.
    fn has_lapsed(&self, verified: &World) -> bool {
        let too_old = verified.tick() >= self.tick + DRIFT_TICKS;
        // A command that has yet to run may do so on any later tick, while its player is present.
        match self.occurrence.key {
            Some(key) if key.number > verified.last_command(key.player) => {
                too_old && !verified.humans().contains(key.player)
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

impl<E: Copy> NoticeTracker<E> {
    pub fn new() -> Self {
        Self {
            events: EventQueue::new(),
            open: Vec::with_capacity(256),
            matcher: Matcher::with_room(256),
            pass: None,
            next_id: 0,
            awaits_state: false,
            is_of_views: false,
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
            self.own_keys
                .iter()
                .any(|first| first.player == key.player && first.number <= key.number)
        });
        let Occurrence { what, source, subject, .. } = *about;
        self.events.push(Event::Notice(Notice { id, certainty, tick, what, source, subject, key }));
        id
    }

    /// The ticks from `first` on are about to be run again.
    #[inline]
    pub fn roll_back(&mut self, first: Tick) {
        self.pass = None;
        self.open
            .iter_mut()
            .filter(|open| open.tick >= first)
            .for_each(|open| open.standing = false);
    }

    /// The oldest prediction that `occurrence` is. The occurrences of a tick come one after
    /// another, so the candidates are sorted out once for all of them.
    fn take_match(
        &mut self,
        pass: MatchPass,
        occurrence: &Occurrence<E>,
    ) -> Option<&mut OpenNotice<E>> {
        if occurrence.verified_only || self.open.is_empty() {
            return None;
        }
        if self.pass.replace(pass) != Some(pass) {
            let candidates = self.open.iter().enumerate().filter(|(_, open)| open.may_match(pass));
            self.matcher.fill(candidates.map(|(index, open)| (index, identity(&open.occurrence))));
        }
        self.matcher.take(identity(occurrence)).map(|index| &mut self.open[index])
    }

    /// Takes `occurrence` for one that a rollback undid, or else for a new one.
    pub fn predict(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        match self.take_match(MatchPass::Predict(tick), &occurrence) {
            Some(open) => *open = OpenNotice { tick, occurrence, standing: true, ..*open },
            None => self.predict_new(tick, occurrence),
        }
    }

    pub fn predict_new(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        if !occurrence.verified_only {
            // One that stands is a candidate for confirming only.
            self.pass.take_if(|pass| matches!(pass, MatchPass::Confirm(_)));
            let id = self.announce(None, Certainty::Predicted, tick, &occurrence);
            self.open.push(OpenNotice {
                id,
                tick,
                occurrence,
                standing: true,
                is_confirmed: false,
            });
        }
    }

    pub fn confirm(&mut self, tick: Tick, occurrence: Occurrence<E>) {
        let id = self.take_match(MatchPass::Confirm(tick), &occurrence).map(|open| {
            open.is_confirmed = true;
            open.id
        });
        let certainty = if id.is_some() { Certainty::Confirmed } else { Certainty::Unpredicted };
        self.announce(id, certainty, tick, &occurrence);
    }

    /// Takes back the starting world, in favour of an empty one that views will follow.
    pub fn forget_start(&mut self, start: &World, blank: &World) {
        self.confirm_replacement(Some(start), blank);
        self.is_of_views = true;
    }

    /// Confirms that the entities of `before` became those of `after`, with no tick to say so.
    pub fn confirm_replacement(&mut self, before: Option<&World>, after: &World) {
        self.events.is_swollen = true;
        let version = |world: &World| world.column::<Prefab>().entities_version();
        // Equal versions mean the same entities.
        if before
            .is_some_and(|before| version(before).is_some() && version(before) == version(after))
        {
            return;
        }
        for (world, other, appeared) in [(before, Some(after), false), (Some(after), before, true)]
        {
            let Some(world) = world else { continue };
            let is_unmatched =
                |&(entity, _): &_| !other.is_some_and(|other| other.contains(entity));
            for (entity, &prefab) in world.iter::<Prefab>().filter(is_unmatched) {
                let what = match (appeared, self.is_of_views) {
                    (true, false) => What::Appeared(prefab),
                    (false, false) => What::Disappeared(prefab),
                    (true, true) => What::CameIntoView(prefab),
                    (false, true) => What::LeftView(prefab),
                };
                self.confirm(
                    after.tick(),
                    Occurrence::about(entity, world.key_of(entity).filter(|_| appeared), what),
                );
            }
        }
    }

    /// Cancels what can no longer happen, and what a command caused that is no longer predicted to
    /// be accepted: its sounds must stop on the frame on which its spawns go.
    #[cfg(feature = "ggrs")]
    pub fn cancel_lapsed(&mut self, verified: &World, predicted: &World) {
        self.cancel_lapsed_behind(verified, verified, predicted);
    }

    /// The same where the verified world is behind the settled one, which no rollback will change.
    #[inline]
    pub fn cancel_lapsed_behind(&mut self, verified: &World, settled: &World, predicted: &World) {
        self.cancel(|open| {
            (!open.standing || open.tick <= verified.tick())
                && (open.has_lapsed(if open.standing { verified } else { settled })
                    || open.has_fallen(predicted))
        });
    }

    /// Whether any prediction waits to be confirmed or cancelled.
    #[inline]
    pub fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Cancels every prediction, for a match in which no more ticks will be verified.
    pub fn cancel_all(&mut self) {
        self.cancel(|_| true);
    }

    #[inline]
    fn cancel(&mut self, lapsed: impl Fn(&OpenNotice<E>) -> bool) {
        if !self.has_open() {
            return;
        }
        // The matcher holds indices into `open`, which are about to shift.
        self.pass = None;
        let mut all = core::mem::take(&mut self.open);
        all.retain(|open| {
            let is_cancelled = !open.is_confirmed && lapsed(open);
            if is_cancelled {
                self.announce(Some(open.id), Certainty::Cancelled, open.tick, &open.occurrence);
            }
            !open.is_confirmed && !is_cancelled
        });
        self.open = all;
    }
}
