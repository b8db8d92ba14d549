//! What a tick tells the view.

use crate::state::ids::{Entity, Player, PredictionKey, Prefab};

/// Something that happened on a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum What<E> {
    /// The game emitted this.
    Event(E),
    /// The source was spawned.
    Appeared(Prefab),
    /// The source was despawned.
    Disappeared(Prefab),
    /// The source, which was there before, is now sent to this client.
    CameIntoView(Prefab),
    /// The source is no longer sent to this client. It keeps its id, should it come back.
    LeftView(Prefab),
}

/// Who is told of an event, where a server replicates only what is visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// Those who see every entity that it names. If it names none: the seat of its key, or else
    /// all.
    Witnesses,
    Only(Player),
    All,
}

/// A [`What`] with the labels by which a predicted one is matched to the confirmed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence<E> {
    /// What happened.
    pub what: What<E>,
    /// The entity that it came from.
    pub source: Option<Entity>,
    /// The entity that it happened to.
    pub subject: Option<Entity>,
    /// The command that caused it.
    pub key: Option<PredictionKey>,
    /// The event's variant, with whatever [`Emit::kind`] added.
    pub kind: u64,
    /// Whether it is kept from the view until it is verified.
    pub verified_only: bool,
    pub(crate) audience: Audience,
}

/// An occurrence whose event, if it has one, is an index into the tick's events.
pub(crate) type LogEntry = Occurrence<usize>;

impl<E> Occurrence<E> {
    /// An occurrence with only a source and a key.
    #[doc(hidden)]
    pub fn about(
        source: impl Into<Option<Entity>>,
        key: Option<PredictionKey>,
        what: What<E>,
    ) -> Self {
        let (source, audience) = (source.into(), Audience::Witnesses);
        Self { what, source, subject: None, key, kind: 0, verified_only: false, audience }
    }
}

impl<E: crate::State> Occurrence<E> {
    /// Whether seeing its source and its subject is enough to be told of it.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        !matches!(self.audience, Audience::Only(_))
            && !E::LAYOUT.includes(&<Entity as crate::State>::LAYOUT)
    }
}

impl LogEntry {
    pub(crate) fn with_event<E: Copy>(&self, events: &[E]) -> Occurrence<E> {
        let what = match self.what {
            What::Event(index) => What::Event(events[index]),
            What::Appeared(prefab) => What::Appeared(prefab),
            What::Disappeared(prefab) => What::Disappeared(prefab),
            What::CameIntoView(prefab) => What::CameIntoView(prefab),
            What::LeftView(prefab) => What::LeftView(prefab),
        };
        let Self { source, subject, key, kind, verified_only, audience, .. } = *self;
        Occurrence { what, source, subject, key, kind, verified_only, audience }
    }
}

/// An event that has just been emitted. See [`Sim::emit`](super::Sim::emit).
pub struct Emit<'a>(pub(crate) &'a mut LogEntry);

impl Emit<'_> {
    /// Names where it came from, in place of the entity being visited.
    pub fn source(self, source: Entity) -> Self {
        self.0.source = Some(source);
        self
    }

    /// Names whom it happened to, so that hits on two targets are never taken for each other.
    pub fn subject(self, subject: Entity) -> Self {
        self.0.subject = Some(subject);
        self
    }

    /// Splits the event's variant into finer kinds. Events of different kinds never match.
    pub fn kind(self, kind: u32) -> Self {
        self.0.kind = self.0.kind & 0xff | u64::from(kind) << 8;
        self
    }

    /// Keeps it from the view until its tick is verified: a knock-out.
    pub fn verified_only(self) -> Self {
        self.0.verified_only = true;
        self
    }

    /// Where a server replicates only what is visible, tells `player` alone: the card that was
    /// drawn. Otherwise it goes to those who see its source, its subject and each entity in it.
    pub fn only_for(self, player: Player) -> Self {
        self.0.audience = Audience::Only(player);
        self
    }

    /// Likewise, tells every seat, whatever it sees: a line in the feed of knock-outs.
    pub fn for_all(self) -> Self {
        self.0.audience = Audience::All;
        self
    }
}
