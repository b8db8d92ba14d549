//! The keys of a `[[fault]]`, which depend on its `kind`.
//!
//! serde reads each as a map. As a tagged enum it would be buffered, and an error would lose its
//! key and line.

use std::collections::BTreeMap;
use std::fmt;

use retick_netcode::InputDelay;
use retick_netcode::limits::MAX_INPUT_DELAY_TICKS;

use super::keys::MAX_TICKS;
use super::value::{Bounds, Scalar, UNBOUNDED, Value, parse};
use super::{Fault, FaultKind, NodeId};
use crate::error::one_of;
use crate::network::Direction;

pub(super) type FaultTable = BTreeMap<String, Scalar>;

/// A [`Value`] of any type.
trait AnyValue {
    fn set(&mut self, text: &str, bounds: Bounds) -> Result<(), String>;
    fn allowed(&self, bounds: Bounds) -> String;
    fn text(&self) -> Option<String>;
}

impl<T: Value> AnyValue for T {
    fn set(&mut self, text: &str, bounds: Bounds) -> Result<(), String> {
        parse(text, bounds).map(|value| *self = value)
    }

    fn allowed(&self, bounds: Bounds) -> String {
        T::allowed(bounds)
    }

    fn text(&self) -> Option<String> {
        self.write()
    }
}

const BLANK_KINDS: [FaultKind; 13] = [
    FaultKind::Blackout { ticks: 0, direction: Direction::Both, toward: None },
    FaultKind::Loss { ticks: 0, percent: 0.0, direction: Direction::Both },
    FaultKind::Freeze { ticks: 0 },
    FaultKind::Slow { ticks: 0, updates_per_s: 0.0 },
    FaultKind::Clock { percent: 0.0 },
    FaultKind::Crash,
    FaultKind::Leave,
    FaultKind::Kick { by: NodeId::Server },
    FaultKind::Join,
    FaultKind::InputDelay { value: InputDelay::Auto },
    FaultKind::Pause { ticks: 0 },
    FaultKind::Restart,
    FaultKind::Tamper,
];
const OPTIONAL_FAULT_KEYS: [&str; 2] = ["direction", "toward"];

/// Each key of a fault but `kind`.
fn fault_keys(fault: &mut Fault) -> Vec<(&'static str, Bounds, &mut dyn AnyValue)> {
    const PERCENT: Bounds = [0.0, 100.0];
    const DELAY_TICKS: Bounds = [0.0, MAX_INPUT_DELAY_TICKS as f64];
    const LENGTH: Bounds = [1.0, MAX_TICKS as f64];
    let mut keys: Vec<(_, _, &mut dyn AnyValue)> = vec![
        ("tick", [0.0, MAX_TICKS as f64], &mut fault.tick),
        ("node", UNBOUNDED, &mut fault.node),
    ];
    keys.append(&mut match &mut fault.kind {
        FaultKind::Blackout { ticks, direction, toward } => {
            vec![
                ("ticks", LENGTH, ticks),
                ("direction", UNBOUNDED, direction),
                ("toward", UNBOUNDED, toward),
            ]
        }
        FaultKind::Loss { ticks, percent, direction } => {
            vec![
                ("ticks", LENGTH, ticks),
                ("percent", PERCENT, percent),
                ("direction", UNBOUNDED, direction),
            ]
        }
        FaultKind::Freeze { ticks } | FaultKind::Pause { ticks } => vec![("ticks", LENGTH, ticks)],
        FaultKind::Slow { ticks, updates_per_s } => {
            vec![("ticks", LENGTH, ticks), ("updates_per_s", [0.01, 1000.0], updates_per_s)]
        }
        FaultKind::Clock { percent } => vec![("percent", [-90.0, 100.0], percent)],
        FaultKind::Kick { by } => vec![("by", UNBOUNDED, by)],
        FaultKind::InputDelay { value } => vec![("value", DELAY_TICKS, value)],
        FaultKind::Crash
        | FaultKind::Leave
        | FaultKind::Join
        | FaultKind::Restart
        | FaultKind::Tamper => Vec::new(),
    });
    keys
}

/// An error is the key at fault, and what is wrong.
pub(super) fn read(table: &FaultTable) -> Result<Fault, (&str, String)> {
    let needs = |key, allowed| (key, format!("this fault needs `{key}`: {allowed}"));
    let kinds = || one_of(BLANK_KINDS.map(|kind| format!("\"{}\"", kind.name())));
    let name = table.get("kind").ok_or_else(|| needs("kind", kinds()))?.text();
    let kind = BLANK_KINDS.into_iter().find(|kind| kind.name() == name.trim());
    let kind = kind.ok_or_else(|| ("kind", format!("`kind` must be {}, not `{name}`", kinds())))?;

    let mut fault = Fault { tick: 0, node: NodeId::Server, kind };
    let keys = fault_keys(&mut fault);
    let known: Vec<_> = keys.iter().map(|key| key.0).chain(["kind"]).collect();
    if let Some(key) = table.keys().find(|key| !known.contains(&key.as_str())) {
        return Err((
            key,
            format!("unknown key `{key}` in a {name} fault; allowed: {}", one_of(known)),
        ));
    }
    for (key, bounds, place) in keys {
        match table.get(key) {
            Some(value) => {
                place.set(&value.text(), bounds).map_err(|must| (key, format!("`{key}` {must}")))?
            }
            None if OPTIONAL_FAULT_KEYS.contains(&key) => {}
            None => return Err(needs(key, place.allowed(bounds))),
        }
    }
    Ok(fault)
}

pub(super) fn write(mut fault: Fault, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "\n[[fault]]\nkind = \"{}\"", fault.kind.name())?;
    for (key, _, place) in fault_keys(&mut fault) {
        place.text().map_or(Ok(()), |text| writeln!(f, "{key} = {text}"))?;
    }
    Ok(())
}
