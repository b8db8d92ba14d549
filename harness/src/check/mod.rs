//! The one test: verified hashes equal an offline run, rosters agree, and keys and events settle
//! once.

mod chat;
mod ledger;
mod reference;
mod views;

use std::fmt;

use retick::{Difference, Tick};
use serde::Serialize;

pub(crate) use chat::{Chat, Line};
pub(crate) use ledger::Ledger;
pub use ledger::{EventCounts, KeyCounts};
pub(crate) use reference::{Reference, Trail};

use crate::NodeId;

/// The most fields that are kept of one disagreement.
pub(crate) const MAX_FIELDS: usize = 12;

/// What the harness holds a match to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// Each node's verified hash at each tick equals an offline run of its confirmed records. A
    /// node that is sent only what it sees holds that part of the server's run, and nothing else.
    Hashes,
    /// No two nodes verify different records for one tick, so the match has one outcome.
    Records,
    /// Under `Reuse::Checked`, each physics step that reuses an earlier run gives the world of a
    /// full step.
    Reuse,
    /// Each key gets exactly one verdict, and no other node sees it.
    Keys,
    /// Each predicted event settles exactly once, and each real one is confirmed exactly once.
    Events,
    /// Each node's messages arrive once and in order, and each player's data is in the world with
    /// them.
    Messages,
    /// Every live node reaches the last tick.
    Progress,
    /// No session ends unless the scenario cuts it off from its host or from the majority.
    Connection,
    /// Most of each player's inputs come in time to count, but for those that faults hold up.
    Inputs,
    /// The sessions report no desync, and nothing is tampered with.
    Desync,
    /// No session returns an error, and nothing panics.
    Errors,
}

/// A [`Check`] that did not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Which one.
    pub check: Check,
    /// Where.
    pub node: Option<NodeId>,
    /// What happened.
    pub message: String,
    /// The fields at which the node differs from the offline run, or reuse from the full step.
    pub fields: Vec<Field>,
}

impl Failure {
    pub(crate) fn new(
        check: Check,
        node: impl Into<Option<NodeId>>,
        message: impl fmt::Display,
    ) -> Self {
        Self { check, node: node.into(), message: message.to_string(), fields: Vec::new() }
    }

    /// The node and the message, without the fields.
    pub(crate) fn headline(&self) -> String {
        self.node.map(|node| format!("{node} ")).unwrap_or_default() + &self.message
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.fields.iter().try_for_each(|field| write!(f, "\n    {field}"))
    }
}

/// One field that has two values on one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// The tick.
    pub tick: u32,
    /// Whose component it is; `None` for a resource or a list.
    pub entity: Option<String>,
    /// The name of the component, resource or list.
    pub component: String,
    /// The path to the field.
    pub field: String,
    /// The value here, then there.
    pub values: [String; 2],
}

impl Field {
    pub(crate) fn all(tick: Tick, differences: Vec<Difference>) -> Vec<Self> {
        let field = |Difference { entity, component, field, values, .. }| Self {
            tick: tick.0,
            entity: entity.map(|id| id.to_string()),
            component,
            field,
            values,
        };
        differences.into_iter().take(MAX_FIELDS).map(field).collect()
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.component.is_empty() {
            return write!(f, "tick {}: the hashes differ, in fields unknown", self.tick);
        }
        let dot = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        write!(f, "tick {}: {}{dot}{}", self.tick, self.component, self.field)?;
        self.entity.iter().try_for_each(|entity| write!(f, " of entity {entity}"))?;
        write!(f, " is {} against {}", self.values[0], self.values[1])
    }
}

/// A world's hash. It is shown as 16 hex digits, in JSON too, whose numbers cannot hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hash(pub u64);

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for Hash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
