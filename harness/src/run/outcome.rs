//! What a match came to, as data and as a summary to read.

use std::fmt;

use retick_netcode::{Desync, Stats};
use serde::Serialize;

use crate::check::{EventCounts, Failure, Field, Hash, KeyCounts, Ledger, MAX_FIELDS};
use crate::driver::Milestones;
use crate::network::Traffic;
use crate::{NodeId, Scenario};

/// What [`Subject::run`](crate::Subject::run) found. As JSON it is what `retick run --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use = "a match that fails is not an error: check `ok`, or call `assert_ok`"]
pub struct Outcome {
    /// Whether every check held.
    pub ok: bool,
    /// The game's name.
    pub game: String,
    /// The last tick.
    pub ticks: u32,
    /// The last hash of an offline run of the records that most nodes hold.
    pub offline_hash: Hash,
    /// What the sessions themselves reported, a field at a time.
    pub desyncs: Vec<Reported>,
    /// The checks that did not hold.
    pub failures: Vec<Failure>,
    /// The server if there is one, then the players, then the spectators.
    pub nodes: Vec<NodeOutcome>,
    /// What was played.
    #[serde(skip)]
    pub scenario: Scenario,
    /// The two worlds of the first desync that a session explained, as dumps for `retick diff`.
    #[serde(skip)]
    pub dumps: Option<[Vec<u8>; 2]>,
}

/// A field of a desync that a session reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reported {
    /// Who reported it. Its value comes first.
    pub node: NodeId,
    /// Where the worlds differ.
    #[serde(flatten)]
    pub field: Field,
}

impl Reported {
    pub(crate) fn all(node: NodeId, desync: &Desync) -> impl Iterator<Item = Self> + use<> {
        let mut fields = Field::all(desync.tick, desync.differences.clone());
        if fields.is_empty() {
            fields.push(Field { tick: desync.tick.0, ..Field::default() });
        }
        fields.into_iter().map(move |field| Self { node, field })
    }
}

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} reported a desync on {}", self.node, self.field)
    }
}

/// One node's figures, summed over the processes that it has had.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeOutcome {
    /// Which node.
    pub node: NodeId,
    /// Whether it was in the match at the end.
    pub connected: bool,
    /// The last tick that it verified.
    pub verified_tick: u32,
    /// The hash of that tick: of its view, if it is sent only what it sees.
    pub hash: Hash,
    /// How often it rebuilt its prediction.
    pub rollbacks: u64,
    /// How many ticks that ran again.
    pub resimulated_ticks: u64,
    /// Physics steps that took some bodies from an earlier run of their tick.
    pub reused_steps: u64,
    /// Ticks that were due but had to wait.
    pub stalled_ticks: u64,
    /// Inputs that missed a server's deadline.
    pub late_inputs: u64,
    /// Entities run on predicted ticks, re-simulated ones included.
    pub predicted_entity_steps: u64,
    /// UDP payload on all its links, for each second that the match took.
    pub bytes_sent_per_s: u64,
    /// Likewise.
    pub bytes_received_per_s: u64,
    /// Likewise.
    pub packets_sent_per_s: u64,
    /// Datagrams that it dropped as damaged or stray.
    pub rejected_packets: u64,
    /// Whole worlds sent or received.
    pub full_frames: u64,
    /// How often heavy-loss recovery began.
    pub recovery_entries: u64,
    /// How often it rested on a pause.
    pub pauses: u64,
    /// How many matches it saw begin after the first.
    pub restarts: u64,
    /// How often it went on under another host, or as one.
    pub host_changes: u64,
    /// How its commands ended.
    pub keys: KeyCounts,
    /// What its view was told.
    pub events: EventCounts,
    #[serde(skip)]
    pub(crate) samples: Vec<Sample>,
}

/// A node over a short stretch of virtual time, for the report's plots.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sample {
    pub end_s: f64,
    pub verified_tick: u32,
    pub deepest_rollback_ticks: f64,
    pub longest_lead_ticks: f64,
    pub stalled_ticks: f64,
    pub bytes_sent_per_s: f64,
    pub bytes_received_per_s: f64,
}

impl NodeOutcome {
    pub(crate) fn new(node: NodeId) -> Self {
        Self {
            node,
            connected: false,
            verified_tick: 0,
            hash: Hash(0),
            rollbacks: 0,
            resimulated_ticks: 0,
            reused_steps: 0,
            stalled_ticks: 0,
            late_inputs: 0,
            predicted_entity_steps: 0,
            bytes_sent_per_s: 0,
            bytes_received_per_s: 0,
            packets_sent_per_s: 0,
            rejected_packets: 0,
            full_frames: 0,
            recovery_entries: 0,
            pauses: 0,
            restarts: 0,
            host_changes: 0,
            keys: KeyCounts::default(),
            events: EventCounts::default(),
            samples: Vec::new(),
        }
    }

    /// Adds a process's totals, and takes its last verified world.
    pub(crate) fn add(
        &mut self,
        world: &retick::World,
        stats: &Stats,
        ledger: &Ledger,
        milestones: Milestones,
    ) {
        (self.verified_tick, self.hash) = (world.tick().0, Hash(world.hash()));
        macro_rules! add {
            ($to:expr, $from:expr, $($count:ident)*) => { $($to.$count += $from.$count;)* };
        }
        add!(self, stats, rollbacks resimulated_ticks stalled_ticks late_inputs predicted_entity_steps);
        add!(self, stats, rejected_packets full_frames recovery_entries);
        add!(self, milestones, pauses restarts host_changes);
        add!(self.keys, ledger.keys, issued accepted rejected expired);
        add!(self.events, ledger.events, predicted confirmed cancelled unpredicted);
    }

    pub(crate) fn set_rates(&mut self, traffic: Traffic, seconds: f64) {
        [self.bytes_sent_per_s, self.bytes_received_per_s, self.packets_sent_per_s] =
            [traffic.bytes_sent, traffic.bytes_received, traffic.packets_sent]
                .map(|total| (total as f64 / seconds.max(1e-3)).round() as u64);
    }

    pub(crate) const HEADINGS: [&str; 10] = [
        "node",
        "tick",
        "hash",
        "rollbacks",
        "re-run",
        "stalls",
        "late",
        "B/s out",
        "B/s in",
        "keys",
    ];

    pub(crate) fn cells(&self) -> Vec<String> {
        let name = format!("{}{}", self.node, if self.connected { "" } else { " (gone)" });
        let figures =
            [self.rollbacks, self.resimulated_ticks, self.stalled_ticks, self.late_inputs];
        let figures = figures.into_iter().chain([
            self.bytes_sent_per_s,
            self.bytes_received_per_s,
            self.keys.issued,
        ]);
        let first = [name, self.verified_tick.to_string(), self.hash.to_string()];
        first.into_iter().chain(figures.map(|figure| figure.to_string())).collect()
    }
}

impl Outcome {
    /// For a test.
    ///
    /// # Panics
    /// With the summary and the scenario, if a check failed.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.ok, "{self}\n\nThe scenario:\n{}", self.scenario);
    }

    /// What was played, in a sentence.
    pub(crate) fn title(&self) -> String {
        let Scenario { players, spectators, link, seed, .. } = self.scenario;
        let counted =
            |count: u16, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let mut who = match self.scenario.topology {
            crate::scenario::Topology::Peer => counted(players, "peer"),
            crate::scenario::Topology::Server => {
                format!("a server, {}", counted(players, "client"))
            }
        };
        if spectators > 0 {
            who += &format!(", {}", counted(spectators.into(), "spectator"));
        }
        format!("{}: {who}, {} ticks, seed {seed}", self.game, self.ticks)
            + &format!(
                "; {} ms round trip, {} ms jitter, {}% loss",
                link.rtt_ms, link.jitter_ms, link.loss_percent
            )
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title())?;
        self.scenario.faults.iter().try_for_each(|fault| writeln!(f, "  {fault}"))?;
        let rows = self.nodes.iter().map(NodeOutcome::cells);
        writeln!(f, "\n{}", crate::table::aligned(&NodeOutcome::HEADINGS, rows))?;
        self.desyncs.iter().take(MAX_FIELDS).try_for_each(|reported| writeln!(f, "{reported}"))?;
        if self.desyncs.len() > MAX_FIELDS {
            writeln!(
                f,
                "and {} more, which --json and --report list",
                self.desyncs.len() - MAX_FIELDS
            )?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}"))?;
        if self.ok {
            let hash = self.offline_hash;
            write!(
                f,
                "ok: every verified tick equals the offline run ({hash}), and every key and event settled once"
            )
        } else {
            f.write_str("FAILED")
        }
    }
}
