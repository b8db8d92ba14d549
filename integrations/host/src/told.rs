//! A session's event as flat fields.

use std::fmt::Display;
use std::io::Write;

use retick::{Entity, Player, PredictionKey, Prefab, State, Tick, Verdict, What};
use retick_netcode::{Certainty, Desync, Event, Node, Notice};

use crate::EventKind;

/// An event, whose [kind](EventKind) says which fields count.
#[derive(Clone, Debug, Default)]
pub struct Told {
    /// What it tells of.
    pub kind: EventKind,
    /// How sure a game event, or news of an entity, is.
    pub certainty: Option<Certainty>,
    /// The same for a prediction and for what settles it; or a command's number.
    pub id: u64,
    /// When it happened.
    pub tick: Tick,
    /// Whom it concerns.
    pub seat: Option<Player>,
    /// The entity that it came from.
    pub source: Option<Entity>,
    /// The entity that it happened to.
    pub subject: Option<Entity>,
    /// The source's prefab, in news of an entity.
    pub prefab: Option<Prefab>,
    /// This session's command that caused it.
    pub key: Option<PredictionKey>,
    /// A reason, a flag or a count.
    pub code: u32,
    /// The encoding of a game event, a message, or text in UTF-8.
    pub data: Vec<u8>,
}

/// The number that stands for a prefab outside Rust.
pub fn prefab_id(prefab: Prefab) -> u64 {
    let mut bytes = [0; 8];
    prefab.encode(&mut bytes);
    u64::from_le_bytes(bytes)
}

impl Told {
    /// Makes this tell of `event`, in the room that it has.
    pub(crate) fn fill<E: State>(
        &mut self,
        event: Event<E>,
        describe: impl FnOnce(&Desync) -> String,
    ) {
        use EventKind as Kind;
        self.data.clear();
        *self = Self { data: std::mem::take(&mut self.data), ..Self::default() };
        self.kind = match event {
            Event::Notice(notice) => self.notice(notice),
            Event::Verdict { key, verdict } => self.verdict(key, verdict),
            Event::Started => Kind::Started,
            Event::Joined { player, tick } => self.at(Kind::Joined, tick, Some(player)),
            Event::Left { player, tick } => self.at(Kind::Left, tick, Some(player)),
            Event::Finished { tick } => self.at(Kind::Finished, tick, None),
            Event::Restarted { tick } => self.at(Kind::Restarted, tick, None),
            Event::LobbyChanged => Kind::LobbyChanged,
            Event::AllReady => Kind::AllReady,
            Event::Message(message) => {
                (self.seat, self.code) = (Some(message.from), message.is_private.into());
                self.data.extend(&message.bytes);
                Kind::Message
            }
            Event::Paused { tick, by } => self.at(Kind::Paused, tick, Some(by)),
            Event::Unpaused { tick } => self.at(Kind::Unpaused, tick, None),
            Event::Waiting(players) => {
                (self.seat, self.code) =
                    (players.first().map(|first| first.0), players.len() as u32);
                let names: Vec<_> =
                    players.iter().map(|(player, why)| format!("{player}: {why:?}")).collect();
                self.text(Kind::Waiting, names.join(", "))
            }
            Event::HostChanged { host } => self.at(Kind::HostChanged, Tick(0), Some(host)),
            Event::Connected { node } => self.link(Kind::Connected, node),
            Event::Interrupted { node } => self.link(Kind::Interrupted, node),
            Event::Resumed { node } => self.link(Kind::Resumed, node),
            Event::Disconnected { node } => self.link(Kind::Disconnected, node),
            Event::Refused { refusal } => self.text(Kind::Refused, refusal),
            Event::Jumped { tick } => self.at(Kind::Jumped, tick, None),
            Event::Desync(desync) => {
                self.at(Kind::Desync, desync.tick, seat_of(desync.with));
                self.text(Kind::Desync, describe(&desync))
            }
            Event::Repaired { tick } => self.at(Kind::Repaired, tick, None),
            Event::Ended(reason) => self.text(Kind::Ended, reason),
            _ => Kind::None,
        };
    }

    fn notice<E: State>(&mut self, notice: Notice<E>) -> EventKind {
        (self.certainty, self.id, self.tick) = (Some(notice.certainty), notice.id.0, notice.tick);
        (self.source, self.subject, self.key) = (notice.source, notice.subject, notice.key);
        self.seat = notice.key.map(|key| key.player);
        let (kind, prefab) = match notice.what {
            What::Event(event) => {
                event.append_to(&mut self.data);
                return EventKind::Game;
            }
            What::Appeared(prefab) => (EventKind::Appeared, prefab),
            What::Disappeared(prefab) => (EventKind::Disappeared, prefab),
            What::CameIntoView(prefab) => (EventKind::CameIntoView, prefab),
            What::LeftView(prefab) => (EventKind::LeftView, prefab),
            _ => return EventKind::None,
        };
        self.prefab = Some(prefab);
        kind
    }

    fn verdict(&mut self, key: PredictionKey, verdict: Verdict) -> EventKind {
        (self.seat, self.id, self.key) = (Some(key.player), key.number.into(), Some(key));
        match verdict {
            Verdict::Accepted => EventKind::Accepted,
            Verdict::Rejected(reason) => {
                self.code = reason.0.into();
                EventKind::Rejected
            }
            Verdict::Expired => EventKind::Expired,
        }
    }

    fn at(&mut self, kind: EventKind, tick: Tick, seat: Option<Player>) -> EventKind {
        (self.tick, self.seat) = (tick, seat);
        kind
    }

    fn link(&mut self, kind: EventKind, node: Node) -> EventKind {
        self.seat = seat_of(node);
        self.text(kind, node)
    }

    fn text(&mut self, kind: EventKind, text: impl Display) -> EventKind {
        write!(self.data, "{text}").expect("a Vec takes any text");
        kind
    }
}

fn seat_of(node: Node) -> Option<Player> {
    if let Node::Peer(player) | Node::Client(player) = node { Some(player) } else { None }
}
