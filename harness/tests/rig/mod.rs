//! Sessions on a simulated network, moved one frame at a time, with all that each of them reported.
#![allow(dead_code, reason = "each test binary uses its own part of the rig")]
#![allow(clippy::disallowed_types, reason = "links and clocks are described with floats")]

use std::collections::BTreeMap;
use std::time::Duration;

use retick::engine::{Mode, Runner};
use retick::{Game, Tick};
use retick_harness::network::{Link, Outage, SimulatedNetwork};
use retick_netcode::{Event, InputRequest, Record, Session, SessionBuilder, Status};

/// The address of a server. A player's is its seat.
pub const SERVER: u16 = 100;

pub type Builder<G> = SessionBuilder<G, u16>;
type Script<G> = Box<dyn FnMut(InputRequest) -> <G as Game>::Input>;

/// One process.
pub struct Node<G: Game> {
    pub session: Session<G, u16>,
    pub events: Vec<Event<G::Event>>,
    /// The record and hash of every tick that it verified.
    pub log: BTreeMap<Tick, (Record<G>, u64)>,
    /// It is updated on every this many frames; never, if 0.
    pub every_frames: u32,
    /// Whether it is only polled, and runs no new tick.
    pub is_paused: bool,
    /// How fast its clock runs.
    pub clock_rate: f64,
    clock: Duration,
}

pub struct Rig<G: Game> {
    pub network: SimulatedNetwork<u16>,
    pub nodes: BTreeMap<u16, Node<G>>,
    /// Gives every local input.
    pub script: Script<G>,
    pub frames_per_second: u32,
    frame: u32,
}

impl<G: Game> Rig<G> {
    pub fn new(
        seed: u64,
        link: Link,
        script: impl FnMut(InputRequest) -> G::Input + 'static,
    ) -> Self {
        let network = SimulatedNetwork::new(seed, 60, link);
        Self {
            network,
            nodes: BTreeMap::new(),
            script: Box::new(script),
            frames_per_second: 60,
            frame: 0,
        }
    }

    /// Starts a process at `address`, in place of any that was there.
    pub fn add(&mut self, address: u16, builder: Builder<G>) {
        self.network.discard(address);
        let (session, events, log) = (builder.start().unwrap(), Vec::new(), BTreeMap::new());
        self.nodes.insert(
            address,
            Node {
                session,
                events,
                log,
                every_frames: 1,
                is_paused: false,
                clock_rate: 1.0,
                clock: Duration::ZERO,
            },
        );
    }

    /// Ends a process without a word, and returns it.
    pub fn crash(&mut self, address: u16) -> Node<G> {
        self.nodes.remove(&address).unwrap()
    }

    pub fn node(&mut self, address: u16) -> &mut Node<G> {
        self.nodes.get_mut(&address).unwrap()
    }

    pub fn session(&mut self, address: u16) -> &mut Session<G, u16> {
        &mut self.node(address).session
    }

    pub fn verified(&self, address: u16) -> Tick {
        self.nodes[&address].session.verified().tick()
    }

    /// The network's clock, that many frames from now.
    pub fn after(&self, frames: u32) -> Duration {
        self.network.now() + Duration::from_secs(frames.into()) / self.frames_per_second
    }

    /// Cuts a node off for that many frames.
    pub fn black_out(&mut self, address: u16, frames: u32) {
        self.network.disturb(Outage::blackout(address, self.after(frames)));
    }

    /// Moves time on by one frame, and updates each node in the order of their addresses.
    pub fn step(&mut self) {
        let (before, now) = (self.network.now(), self.after(1));
        self.network.advance_to(now);
        self.frame += 1;
        for (&address, node) in &mut self.nodes {
            node.clock += (now - before).mul_f64(node.clock_rate);
            if self.frame.is_multiple_of(node.every_frames) {
                let (now, socket) = (node.clock, &mut self.network.socket(address));
                let updated = if node.is_paused {
                    node.session.poll(now, socket)
                } else {
                    node.session.update(now, socket, &mut self.script)
                };
                updated.unwrap();
                node.note_progress();
            }
        }
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.step());
    }

    /// Steps until `done`, and returns how many frames that took.
    #[track_caller]
    pub fn run_until(&mut self, most_frames: u32, mut done: impl FnMut(&mut Self) -> bool) -> u32 {
        for frames in 0..=most_frames {
            if done(self) {
                return frames;
            }
            self.step();
        }
        let sessions: Vec<_> =
            self.nodes.iter().map(|(address, node)| (address, &node.session)).collect();
        panic!("still waiting after {most_frames} frames: {sessions:?}");
    }

    /// Steps until every node is playing or watching.
    #[track_caller]
    pub fn start(&mut self) {
        self.run_until(900, |rig| {
            rig.nodes
                .values()
                .all(|node| matches!(node.session.status(), Status::Playing | Status::Watching))
        });
    }

    /// Asserts that the nodes hold the same records, and that each hash is that of an offline run
    /// of them.
    #[track_caller]
    pub fn assert_agreement(&self, game: G) {
        let mut all = BTreeMap::new();
        for (address, node) in &self.nodes {
            for (tick, entry) in &node.log {
                assert_eq!(
                    *all.entry(*tick).or_insert(entry),
                    entry,
                    "node {address} differs at tick {tick}"
                );
            }
        }
        let start = self.nodes.values().next().unwrap().session.starting_world();
        let (mut runner, mut world) =
            Runner::start(game, *start.config_as().unwrap(), start.seats(), start.tick_rate());
        while let Some((record, hash)) = all.get(&(world.tick() + 1)) {
            runner.step(&mut world, record, Mode::Verified).unwrap();
            assert_eq!(world.hash(), *hash, "the offline run differs at tick {}", world.tick());
        }
        assert!(!all.is_empty(), "no tick was verified");
    }
}

impl<G: Game> Node<G> {
    fn note_progress(&mut self) {
        self.events.extend(self.session.take_events());
        let (noted, session) =
            (self.log.last_key_value().map_or(0, |(tick, _)| tick.0), &self.session);
        for tick in (noted + 1..=session.verified().tick().0).map(Tick) {
            self.log.extend(
                session
                    .record_at(tick)
                    .cloned()
                    .zip(session.hash_at(tick))
                    .map(|entry| (tick, entry)),
            );
        }
    }

    /// What `pick` finds in the events so far.
    pub fn find<T>(&self, pick: impl FnMut(&Event<G::Event>) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(pick).collect()
    }
}

/// The peer of `seat`, with every other of `seats` at the address of its number.
pub fn peer<G: Game>(game: G, config: G::Config, seat: u8, seats: u8) -> Builder<G> {
    let others = (0..seats).filter(|&other| other != seat);
    others.fold(Session::peer(game, config).local(seat), |builder, other| {
        builder.remote(other, other.into())
    })
}

/// The client of `seat` on the server at [`SERVER`].
pub fn client<G: Game>(game: G, config: G::Config, seat: u8, seats: u8) -> Builder<G> {
    Session::client(game, config, SERVER).seats(seats).local(seat)
}
