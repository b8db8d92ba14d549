//! The things that a scenario does to its nodes.

use std::fmt;

use retick_netcode::InputDelay;

use crate::network::Direction;

/// A node of a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NodeId {
    /// The server, if the topology has one.
    Server,
    /// The peer or client with this seat.
    Player(u8),
    /// A spectator, counted from 0.
    Spectator(u8),
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server => f.pad("server"),
            Self::Player(seat) => f.pad(&format!("player:{seat}")),
            Self::Spectator(number) => f.pad(&format!("spectator:{number}")),
        }
    }
}

impl serde::Serialize for NodeId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One `[[fault]]` of a scenario.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    /// When it starts, in ticks of virtual time, which runs on while a match is stalled.
    /// For [`FaultKind::Tamper`], the node's verified tick.
    pub tick: u32,
    /// Whom it hits.
    pub node: NodeId,
    /// What it does.
    pub kind: FaultKind,
}

/// What a [`Fault`] does. Each `ticks` is how long it lasts, in virtual time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are described with their variants")]
pub enum FaultKind {
    /// Its packets vanish: on all its links, or on the one `toward` another node.
    Blackout { ticks: u32, direction: Direction, toward: Option<NodeId> },
    /// Its links lose this share of packets on top of their own loss.
    Loss { ticks: u32, percent: f64, direction: Direction },
    /// The process hangs, while its clock runs on and its socket fills.
    Freeze { ticks: u32 },
    /// It is updated that seldom.
    Slow { ticks: u32, updates_per_s: f64 },
    /// Its clock runs that much fast, or slow if negative, from then on.
    Clock { percent: f64 },
    /// It vanishes without a word.
    Crash,
    /// It says goodbye and goes.
    Leave,
    /// It is kicked `by` another node. A client asks its host to.
    Kick { by: NodeId },
    /// A fresh process takes its place. A node whose first fault is this one is absent until then.
    Join,
    /// It changes its input delay.
    InputDelay { value: InputDelay },
    /// It asks for a pause, and for the end of it that much later.
    Pause { ticks: u32 },
    /// It starts a rematch, whether or not the match is finished. A client asks its host to.
    Restart,
    /// One field of its verified world is changed, to prove that this is caught.
    Tamper,
}

impl FaultKind {
    /// The `kind` that stands for it in a file.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Blackout { .. } => "blackout",
            Self::Loss { .. } => "loss",
            Self::Freeze { .. } => "freeze",
            Self::Slow { .. } => "slow",
            Self::Clock { .. } => "clock",
            Self::Crash => "crash",
            Self::Leave => "leave",
            Self::Kick { .. } => "kick",
            Self::Join => "join",
            Self::InputDelay { .. } => "input_delay",
            Self::Pause { .. } => "pause",
            Self::Restart => "restart",
            Self::Tamper => "tamper",
        }
    }

    /// How long it lasts; 0 for one that happens at once.
    pub fn ticks(mut self) -> u32 {
        self.ticks_mut().map_or(0, |ticks| *ticks)
    }

    /// Whether it keeps packets from getting through for a while.
    pub(crate) fn hinders(self) -> bool {
        self.ticks() > 0 && !matches!(self, Self::Pause { .. })
    }

    pub(crate) fn ticks_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Blackout { ticks, .. }
            | Self::Loss { ticks, .. }
            | Self::Freeze { ticks }
            | Self::Pause { ticks }
            | Self::Slow { ticks, .. } => Some(ticks),
            _ => None,
        }
    }
}

impl Fault {
    /// The nodes that it names.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let other = match self.kind {
            FaultKind::Blackout { toward, .. } => toward,
            FaultKind::Kick { by } => Some(by),
            _ => None,
        };
        [self.node].into_iter().chain(other)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}: {} of {}", self.tick, self.kind.name(), self.node)?;
        match self.kind.ticks() {
            0 => Ok(()),
            ticks => write!(f, " for {ticks} ticks"),
        }
    }
}
