//! One match on the simulated network, in virtual time.

mod endings;
mod faults;
mod forks;
mod hosts;
mod judge;
mod machine;
mod outcome;

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use retick::{Game, Tick};
use retick_netcode::{Minority, Session, Status};

use machine::{Machine, Meter, address_of};
pub(crate) use outcome::Sample;
pub use outcome::{NodeOutcome, Outcome, Reported};

use crate::access::Access;
use crate::chance::Chance;
use crate::check::{Check, Failure, Reference, Trail};
use crate::driver::{Driver, Part};
use crate::network::SimulatedNetwork;
use crate::scenario::{Fault, FaultKind};
use crate::{Error, NodeId, Scenario, Subject};

/// How long nobody may verify a tick, beyond what the timeout explains, before a match counts as
/// hung.
const PATIENCE: Duration = Duration::from_secs(20);

/// Is shown a node's session after each of its updates.
pub(crate) type Watcher<'a, G> = &'a mut dyn FnMut(NodeId, &Session<G>);

struct Node<'a, G: Game> {
    id: NodeId,
    machine: Machine,
    meter: Meter,
    process: Option<Driver<'a, G>>,
    /// Whom its process follows, if it does not confirm ticks itself.
    host: Option<NodeId>,
    /// The `tamper` ticks that its verified world has yet to reach, the nearest last.
    tampers: Vec<Tick>,
    /// In ticks of virtual time: when its process began, and was told to leave; and when one last
    /// vanished.
    launched_at: u32,
    left_at: Option<u32>,
    killed_at: Option<u32>,
    /// When another node last took steps to remove it.
    kicked_at: Option<u32>,
    /// When one of its processes last took over from a host.
    took_office_at: Option<u32>,
    /// When it is to end its pause.
    pauses_until: Option<Duration>,
    outcome: NodeOutcome,
}

impl<G: Game> Node<'_, G> {
    fn is_live(&self) -> bool {
        self.process.as_ref().is_some_and(|process| !process.has_ended())
    }
}

/// A process that is over, as far as the comparison of records needs it.
struct Past {
    id: NodeId,
    trail: Trail,
    /// Whether it vanished in the middle of its session.
    was_killed: bool,
}

struct Match<'a, G: Game> {
    subject: &'a Subject<G>,
    scenario: &'a Scenario,
    network: SimulatedNetwork<SocketAddr>,
    nodes: Vec<Node<'a, G>>,
    reference: Reference<'a, G>,
    past: Vec<Past>,
    /// The faults still to come, the nearest last.
    faults: Vec<Fault>,
    /// When the last of those so far ends.
    disturbed_until: Duration,
    /// When the faults were stopped.
    calmed_at: Option<Duration>,
    /// When a node last verified a tick.
    progressed_at: Duration,
    /// Whether a fault may have taken a founder away before any had, so that the match need not
    /// start.
    was_start_foiled: bool,
    /// Whether only the last hashes are still awaited.
    is_ending: bool,
    outcome: Outcome,
}

impl<G: Game> Subject<G> {
    /// Plays `scenario` on the simulated network and checks it. The same scenario gives the same
    /// outcome.
    ///
    /// # Errors
    /// If the scenario cannot be played. A check that fails is in the [`Outcome`], and so is a
    /// panic.
    pub fn run(&self, scenario: &Scenario) -> Result<Outcome, Error> {
        self.run_watched(scenario, &mut |_, _| {})
    }

    pub(crate) fn run_watched(
        &self,
        scenario: &Scenario,
        watch: Watcher<G>,
    ) -> Result<Outcome, Error> {
        self.admit(scenario)?;
        scenario.check_crowd()?;
        let outcome = Outcome {
            ok: false,
            game: self.name(),
            ticks: scenario.ticks,
            offline_hash: Default::default(),
            desyncs: Vec::new(),
            failures: Vec::new(),
            nodes: Vec::new(),
            scenario: scenario.clone(),
            dumps: None,
        };
        let play = || Match::new(self, scenario, outcome.clone())?.play(watch);
        catch_unwind(AssertUnwindSafe(play)).unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            let failure = Failure::new(
                Check::Errors,
                None,
                format!("a node panicked: {}", text.unwrap_or("?")),
            );
            Ok(Outcome { failures: vec![failure], ..outcome })
        })
    }
}

impl<'a, G: Game> Match<'a, G> {
    fn new(
        subject: &'a Subject<G>,
        scenario: &'a Scenario,
        outcome: Outcome,
    ) -> Result<Self, Error> {
        let mut faults = scenario.faults.clone();
        faults.sort_by_key(|fault| fault.tick);
        let (tampers, faults): (Vec<_>, _) =
            faults.into_iter().rev().partition(|fault| fault.kind == FaultKind::Tamper);
        let (mut phases, frame) = (Chance::of(&[scenario.seed, 1]), scenario.time_of(1));
        let nodes = scenario.nodes().map(|id| Node {
            id,
            // Displays are not in phase with each other.
            machine: Machine::new(Duration::from_nanos(phases.below(frame.as_nanos() as u64))),
            meter: Meter::default(),
            process: None,
            host: None,
            tampers: tampers
                .iter()
                .filter(|fault| fault.node == id)
                .map(|fault| Tick(fault.tick.max(1)))
                .collect(),
            launched_at: 0,
            left_at: None,
            killed_at: None,
            kicked_at: None,
            took_office_at: None,
            pauses_until: None,
            outcome: NodeOutcome::new(id),
        });
        let mut this = Self {
            subject,
            scenario,
            network: SimulatedNetwork::new(scenario.seed, scenario.tick_rate, scenario.link),
            nodes: nodes.collect(),
            reference: Reference::new(subject, scenario),
            past: Vec::new(),
            faults,
            disturbed_until: Duration::ZERO,
            calmed_at: None,
            progressed_at: Duration::ZERO,
            was_start_foiled: false,
            is_ending: false,
            outcome,
        };
        let founders = (0..).zip(scenario.nodes()).filter(|&(_, node)| scenario.is_founder(node));
        founders.map(|founder| founder.0).try_for_each(|index| this.launch(index, true))?;
        Ok(this)
    }

    fn play(mut self, watch: Watcher<G>) -> Result<Outcome, Error> {
        let sample_ticks =
            u64::from(self.scenario.ticks / 240).max(self.scenario.ticks_in(250.0).into());
        let mut tick = 0;
        while !self.is_over() {
            self.start_faults(tick)?;
            tick += 1;
            self.run_until(tick, watch)?;
            let viewers = self
                .processes()
                .filter(|process| !process.has_ended() && process.trail.checked > Tick(0));
            let oldest = viewers.map(|process| process.trail.checked).min();
            self.reference.forget_worlds_before(oldest.unwrap_or_default());
            if tick.is_multiple_of(sample_ticks) {
                self.sample();
            }
        }
        self.is_ending = true;
        self.measure_rates();
        self.calm();
        // The last hashes are still on their way, and a desync takes a few round trips to explain.
        let is_suspect = self.processes().any(|process| !process.failures.is_empty());
        let wait_ms = if is_suspect { 5000.0 } else { 400.0 };
        self.run_until(
            tick + u64::from(
                self.scenario.ticks_in(wait_ms) + 2 * self.scenario.round_trip_ticks(),
            ),
            watch,
        )?;
        Ok(self.judge())
    }

    fn processes(&self) -> impl Iterator<Item = &Driver<'a, G>> + Clone {
        self.nodes.iter().filter_map(|node| node.process.as_ref())
    }

    /// Virtual time.
    fn tick(&self) -> u32 {
        self.scenario.ticks_in(self.network.now().as_secs_f64() * 1000.0)
    }

    /// Stops the faults once the last tick is reached, and says when there is nothing more to wait
    /// for.
    fn is_over(&mut self) -> bool {
        let (scenario, now) = (self.scenario, self.network.now());
        let waited = now - self.progressed_at.max(self.calmed_at.unwrap_or_default());
        let is_hung = waited > PATIENCE + 2 * Duration::from_millis(scenario.timeout_ms.into());
        let is_at_the_end = self.processes().any(Driver::is_done);
        let is_past_time = now > scenario.time_of(scenario.ticks.into());
        if self.calmed_at.is_none() && (is_at_the_end || is_hung && is_past_time) {
            self.calm();
            return false;
        }
        let all_done = self.processes().all(|process| process.is_done() || process.has_ended());
        let is_calm = self.calmed_at.is_some();
        all_done && (is_calm || self.faults.is_empty()) || is_hung && is_calm
    }

    /// Runs every frame that is due before `tick` of virtual time, in order.
    fn run_until(&mut self, tick: u64, watch: Watcher<G>) -> Result<(), Error> {
        let end = self.scenario.time_of(tick);
        loop {
            let next =
                self.nodes.iter().enumerate().map(|(index, node)| (node.machine.due, index)).min();
            let Some((due, index)) = next.filter(|next| next.0 < end) else { break };
            self.network.advance_to(due);
            self.run_frame(index, watch)?;
        }
        self.network.advance_to(end);
        Ok(())
    }

    fn run_frame(&mut self, index: usize, watch: Watcher<G>) -> Result<(), Error> {
        // A process that started now would have no time to catch up.
        if !self.is_ending {
            self.attach_again(index)?;
        }
        let (node, scenario) = (&mut self.nodes[index], self.scenario);
        let (address, own_time) =
            (address_of(node.id), node.machine.take_frame(|frames| scenario.time_of(frames)));
        let Some(process) = node.process.as_mut().filter(|process| !process.has_ended()) else {
            self.network.discard(address);
            return Ok(());
        };
        let Some(own_time) = own_time else { return Ok(()) };
        let before = process.trail.checked;
        if node.pauses_until.take_if(|until| *until <= self.network.now()).is_some() {
            process.session.resume();
        }
        process.update(own_time, &mut self.network.socket(address));
        let failure = if scenario.hides() && node.id != NodeId::Server {
            self.reference.follow_view(node.id, &process.session, &mut process.trail)
        } else {
            self.reference.follow(node.id, &process.session, &mut process.trail)
        };
        process.failures.extend(failure);
        node.meter.note(process.trail.checked, &process.session.stats());
        watch(node.id, &process.session);
        if process.trail.checked > before || node.pauses_until.is_some() {
            self.progressed_at = self.network.now();
        }
        self.follow_new_host(index);
        self.follow_tampers(index);
        self.judge_ending(index);
        Ok(())
    }

    /// Starts a fresh process in place of any that the node has.
    fn launch(&mut self, index: usize, is_founding: bool) -> Result<(), Error> {
        self.kill(index);
        let (id, scenario) = (self.nodes[index].id, self.scenario);
        let (seats, host) = (scenario.seats().map(NodeId::Player), self.host_for(id));
        let is_expected = |node: &NodeId| !is_founding || scenario.is_founder(*node);
        let part = match (id, host.map(address_of)) {
            (NodeId::Server, _) if is_founding => {
                Part::Server { wait_for: seats.filter(is_expected).count() as u16 }
            }
            (NodeId::Server, _) => Part::Server { wait_for: 0 },
            (NodeId::Player(seat), Some(server)) => Part::Client { seat: Some(seat), server },
            (NodeId::Player(seat), None) => Part::Peer {
                seat,
                addresses: seats.map(|node| is_expected(&node).then(|| address_of(node))).collect(),
                rejoins: !is_founding && self.could_found_another_match(),
            },
            (NodeId::Spectator(_), Some(host)) => Part::Spectator { host },
            (NodeId::Spectator(_), None) => return Ok(()),
        };
        let mut process =
            Driver::start(self.subject, scenario, id, part, Access::simulated(scenario))?;
        let launched_at = self.tick();
        let node = &mut self.nodes[index];
        (process.launch, node.pauses_until) = (self.past.len() as u32, None);
        node.tampers.last().into_iter().for_each(|&tick| process.session.tamper_at(tick));
        (node.process, node.host, node.launched_at, node.left_at) =
            (Some(process), host, launched_at, None);
        Ok(())
    }

    /// Whether one more peer would be enough, with those that still wait, to start a match. Only
    /// then is it told that it rejoins, so that the others have to find that out.
    fn could_found_another_match(&self) -> bool {
        let is_waiting = |process: &&Driver<G>| {
            matches!(process.id, NodeId::Player(_))
                && *process.session.status() == Status::Connecting
        };
        let waiting = 1 + self.processes().filter(is_waiting).count();
        self.scenario.minority == Minority::PlayOn
            || 2 * waiting > usize::from(self.scenario.players)
    }

    fn sample(&mut self) {
        for node in &mut self.nodes {
            let traffic = self.network.traffic(&address_of(node.id));
            node.outcome.samples.push(node.meter.cut(self.network.now(), traffic));
        }
    }

    fn measure_rates(&mut self) {
        for node in &mut self.nodes {
            node.outcome.set_rates(
                self.network.traffic(&address_of(node.id)),
                self.network.now().as_secs_f64(),
            );
        }
    }
}
