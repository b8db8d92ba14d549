//! What Prometheus reads.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use retick_netcode::Stats;

use crate::order::Ending;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Metrics {
    registry: Registry,
    pub capacity: Gauge,
    pub matches: Gauge,
    pub players: Gauge,
    pub draining: Gauge,
    pub archive_failures: Counter,
    pub update_seconds: Histogram,
    pub lag_seconds: Histogram,
    ended: Family<[(&'static str, &'static str); 1], Counter>,
    /// In the order of [`traffic`].
    traffic: [Counter; 4],
}

fn traffic(stats: &Stats) -> [u64; 4] {
    [stats.bytes_sent, stats.bytes_received, stats.rejected_packets, stats.late_inputs]
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(capacity: usize) -> Self {
        let mut registry = Registry::with_prefix("retick");
        let to = &mut registry;
        let gauge = <Gauge>::default;
        // From 16 microseconds to a quarter of a second.
        let times = || Histogram::new(exponential_buckets(16e-6, 4.0, 8));
        let metrics = Self {
            capacity: add(to, "capacity", "The most matches at once", gauge()),
            matches: add(to, "matches", "Matches that run", gauge()),
            players: add(to, "players", "Players in them", gauge()),
            draining: add(to, "draining", "1 once no new match is taken", gauge()),
            archive_failures: add(
                to,
                "archive_failures",
                "Files not kept whole",
                Counter::default(),
            ),
            update_seconds: add(to, "update_seconds", "What one update of a match took", times()),
            lag_seconds: add(to, "lag_seconds", "How late an update began", times()),
            ended: add(to, "matches_ended", "Matches by how they ended", Family::default()),
            traffic: [
                ("sent_bytes", "UDP payload sent"),
                ("received_bytes", "UDP payload received"),
                ("rejected_packets", "Datagrams that were dropped"),
                ("late_inputs", "Inputs that had to be filled in"),
            ]
            .map(|(name, help)| add(to, name, help, Counter::default())),
            registry,
        };
        metrics.capacity.set(capacity as i64);
        // A series that first appears at 1 shows no rise to an alert.
        Ending::ALL.into_iter().for_each(|ending| metrics.count_ended(ending, 0));
        metrics
    }

    pub fn count_ended(&self, ending: Ending, count: u64) {
        self.ended.get_or_create(&[("state", ending.name())]).inc_by(count);
    }

    pub fn count_traffic(&self, before: &Stats, now: &Stats) {
        for (counter, (before, now)) in
            self.traffic.iter().zip(traffic(before).into_iter().zip(traffic(now)))
        {
            counter.inc_by(now.saturating_sub(before));
        }
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a String takes any text");
        text
    }
}
