//! Bot-played nodes in real time over real UDP.
#![expect(clippy::disallowed_methods, reason = "an application waits for its next frame")]

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use retick::Game;
use retick_netcode::Status;
use retick_netcode::limits::MAX_PEER_SEATS;
use retick_netcode::transport::Udp;
use serde::Serialize;

use crate::access::Access;
use crate::check::{Check, Failure};
use crate::driver::{Driver, Part};
use crate::network::Traffic;
use crate::recording::{Recording, Tape};
use crate::run::{NodeOutcome, Reported};
use crate::{Error, NodeId, Scenario, Subject};

/// How long a node stays after the last tick, since others may still need its inputs and hashes.
const LINGER: Duration = Duration::from_millis(1500);

/// The nodes that one process runs.
pub(crate) struct Cast {
    pub nodes: Vec<(NodeId, Part, SocketAddr, Access)>,
    /// How long to wait for the next verified tick, the first included.
    pub patience: Duration,
}

#[derive(Serialize)]
pub(crate) struct LiveOutcome {
    pub ok: bool,
    ticks: u32,
    desyncs: Vec<Reported>,
    failures: Vec<Failure>,
    nodes: Vec<NodeOutcome>,
}

impl fmt::Display for LiveOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for NodeOutcome { node, verified_tick, hash, .. } in &self.nodes {
            writeln!(f, "{node} tick {verified_tick} hash {hash}")?;
        }
        self.desyncs.iter().try_for_each(|reported| writeln!(f, "{reported}"))?;
        self.failures.iter().try_for_each(|failure| writeln!(f, "{failure}"))?;
        f.write_str(if self.ok { "ok" } else { "FAILED" })
    }
}

struct LiveNode<'a, G: Game> {
    driver: Driver<'a, G>,
    socket: Udp,
    /// From the start of the process to the first and to the latest verified tick.
    played: Option<[Duration; 2]>,
}

impl<G: Game> LiveNode<'_, G> {
    fn update(&mut self, now: Duration) {
        let Self { driver, socket, played } = self;
        driver.update(now, socket);
        // A client that took any seat learns which from the server.
        if let (NodeId::Player(_), Some(seat)) =
            (driver.id, driver.session.local_players().lowest())
        {
            driver.id = NodeId::Player(seat.0);
        }
        let tick = driver.session.verified().tick();
        if std::mem::replace(&mut driver.trail.checked, tick) < tick {
            played.get_or_insert([now; 2])[1] = now;
        }
    }

    fn is_over(&self, now: Duration, patience: Duration) -> bool {
        let waited = now - self.played.unwrap_or_default()[1];
        self.driver.has_ended() || waited > if self.driver.is_done() { LINGER } else { patience }
    }

    fn finish(mut self, outcome: &mut LiveOutcome) {
        let driver = &mut self.driver;
        let (tick, stats) = (driver.trail.checked, driver.session.stats());
        match driver.session.status().clone() {
            _ if driver.is_done() => driver.close(true),
            Status::Ended(why) => {
                driver.require(Check::Connection, Err(format!("ended on tick {tick}: {why}")))
            }
            _ => driver.require(
                Check::Progress,
                Err(format!("gave up waiting for the others on tick {tick}")),
            ),
        }
        let mut node = NodeOutcome { connected: driver.is_done(), ..NodeOutcome::new(driver.id) };
        node.add(driver.session.verified(), &stats, &driver.ledger, driver.milestones);
        let [began, ended] = self.played.unwrap_or_default();
        let traffic = Traffic {
            packets_sent: stats.packets_sent,
            bytes_sent: stats.bytes_sent,
            bytes_received: stats.bytes_received,
        };
        node.set_rates(traffic, (ended - began + LINGER).as_secs_f64());
        outcome.nodes.push(node);
        outcome.failures.append(&mut driver.failures);
        outcome
            .desyncs
            .extend(driver.desyncs.iter().flat_map(|desync| Reported::all(driver.id, desync)));
    }
}

impl<G: Game> Subject<G> {
    pub(crate) fn play_live(
        &self,
        scenario: &Scenario,
        cast: Cast,
        recording: Option<&Recording>,
    ) -> Result<LiveOutcome, Error> {
        self.admit(scenario)?;
        let start =
            |(id, part, address, access)| self.start_live(scenario, id, part, address, access);
        let mut nodes = cast.nodes.into_iter().map(start).collect::<Result<Vec<_>, _>>()?;
        // Only now is the file made, and one that cannot be is known before anybody plays.
        let mut tape = Tape::new(recording, scenario);
        tape.follow(&nodes[0].driver.session);
        tape.check()?;
        let (clock, frame) = (Instant::now(), scenario.time_of(1));
        while !nodes.iter().all(|node| node.is_over(clock.elapsed(), cast.patience)) {
            nodes.iter_mut().for_each(|node| node.update(clock.elapsed()));
            tape.follow(&nodes[0].driver.session);
            let into_frame_ns = clock.elapsed().as_nanos() % frame.as_nanos();
            std::thread::sleep(frame - Duration::from_nanos(into_frame_ns as u64));
        }
        tape.close()?;
        let (desyncs, failures, outcomes) = Default::default();
        let mut outcome =
            LiveOutcome { ok: false, ticks: scenario.ticks, desyncs, failures, nodes: outcomes };
        let hold_views = nodes.iter().any(|node| node.driver.session.is_partial());
        nodes.into_iter().for_each(|node| node.finish(&mut outcome));
        outcome.nodes.sort_by_key(|node| node.node);
        if let Some([one, other]) = outcome
            .nodes
            .array_windows()
            .find(|[one, other]| one.connected && other.connected && one.hash != other.hash)
            .filter(|_| !hold_views)
        {
            outcome.failures.push(Failure::new(
                Check::Hashes,
                one.node,
                format!("and {} end on different hashes", other.node),
            ));
        }
        Ok(LiveOutcome { ok: outcome.failures.is_empty() && outcome.desyncs.is_empty(), ..outcome })
    }

    fn start_live<'a>(
        &'a self,
        scenario: &'a Scenario,
        id: NodeId,
        part: Part,
        address: SocketAddr,
        access: Access,
    ) -> Result<LiveNode<'a, G>, Error> {
        let refused = |error| Error::new(format!("cannot listen on {address}: {error}"));
        let socket = Udp::bind(address).map_err(refused)?;
        if id == NodeId::Server {
            eprintln!("listening on {}", socket.local_addr().map_err(refused)?);
            let (granted, wanted) =
                (socket.receive_buffer_bytes().map_err(refused)?, Udp::BUFFER_BYTES);
            if granted < wanted && scenario.players > u16::from(MAX_PEER_SEATS) {
                eprintln!(
                    "the system grants a receive buffer of {granted} bytes, not {wanted}, so datagrams may be \
                     lost: raise net.core.rmem_max on Linux, or kern.ipc.maxsockbuf on macOS"
                );
            }
        }
        Ok(LiveNode {
            driver: Driver::start(self, scenario, id, part, access)?,
            socket,
            played: None,
        })
    }
}
