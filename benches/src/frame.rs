//! A player's frame in a real match of four peers, each of whom steers a body of the swarm. Sticks
//! move on every tick, so every guess is wrong, and every update runs 7 ticks again and one new
//! one.

use retick::prelude::*;
use retick::{Reuse, mix};
use retick_netcode::{Event, Session};
use retick_physics::d2::{self, Body};

use crate::physics2d::game::load;
use crate::physics2d::rapier::Rapier;
use crate::physics2d::scene::{Scene, float};
use crate::report::{Figures, Report};
use crate::rollback::{Engine, FRAME_TICKS, Steerable, Work, race};
use crate::sessions::link::{Address, Link, Node};
use crate::sessions::ours::{Socket, time_of};

const PLAYERS: u8 = 4;
/// It gives a lead of 7 ticks.
const ROUND_TRIP_MS: u32 = 234;

/// Adds the `frame` rows.
pub fn measure(report: &mut Report) {
    report.row("frame/swarm", "us", || against_peers(&Scene::named("swarm")));
    report.row("frame/all-touched", "us", || {
        let rink = Rink { scene: Scene::named("swarm"), has_wind: true };
        let under = |reuse| Box::new(Match::new(&rink, reuse));
        race(Work::Frame, &|| under(Reuse::On), &[("off", &|| under(Reuse::Off))])
    });
}

fn against_peers(scene: &Scene) -> Figures {
    let (rink, bodies) = (Rink { scene: scene.clone(), has_wind: false }, scene.moving_bodies());
    race(
        Work::Frame,
        &|| Box::new(Match::new(&rink, Reuse::On)),
        &[
            ("rapier", &|| Box::new(Guessing { engine: Rapier::new(scene), bodies })),
            #[cfg(feature = "box2d-baseline")]
            ("box2d", &|| {
                Box::new(Guessing { engine: crate::physics2d::box2d::Box2d::new(scene), bodies })
            }),
        ],
    )
}

/// Each goes round once in two and a half seconds.
fn stick(seat: u8, tick: u32) -> [i8; 2] {
    let angle = Fx::from_ratio(i64::from(tick) * 4 + i64::from(seat) * 170, 100);
    (Vec2::from_angle(angle) * 120).to_array().map(|part| part.round_int() as i8)
}

fn velocity_of([x, y]: [i8; 2]) -> Vec2 {
    vec2(x, y) / 20
}

/// The players' bodies lie all over the scene, and all over its rows.
fn body_of(seat: u8, bodies: usize) -> usize {
    (mix(2, seat.into()) % bodies as u64) as usize
}

#[derive(Clone)]
struct Rink {
    scene: Scene,
    /// Whether the sticks also blow on every body.
    has_wind: bool,
}

impl Game for Rink {
    type Config = ();
    type Input = [i8; 2];
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("rink", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        load(sim, &self.scene);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let velocities = [0, 1, 2, 3].map(|seat| velocity_of(sim.input_of(Player(seat))));
        let bodies = sim.column_mut::<Body>();
        if self.has_wind {
            let wind =
                velocities.into_iter().fold(Vec2::ZERO, |sum, velocity| sum + velocity / 1000);
            bodies.rows_mut().iter_mut().for_each(|body| body.velocity += wind);
        }
        for (seat, velocity) in (0..).zip(velocities) {
            bodies.row_mut(body_of(seat, bodies.rows().len())).velocity = velocity;
        }
        d2::step(sim);
    }
}

struct Peer {
    session: Session<Rink, Address>,
    socket: Socket,
}

impl Node for Peer {
    fn frame(&mut self, frame: u32) {
        let updated = self
            .session
            .update(time_of(frame), &mut self.socket, |it| stick(it.player.0, it.tick.0));
        updated.expect("the game and the link are sound");
        for event in self.session.take_events() {
            assert!(!matches!(event, Event::Desync(_) | Event::Ended(_)), "{event:?}");
        }
    }

    fn ticks(&self) -> u32 {
        self.session.predicted().tick().0
    }

    fn deliver(&mut self, from: Address, datagram: &[u8]) {
        self.socket.deliver(from, datagram);
    }

    fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8])) {
        self.socket.collect(carry);
    }
}

/// A frame of this is one update of the first peer. The others run in between, and leave its caches
/// cold.
struct Match {
    peers: Vec<Peer>,
    link: Link,
}

impl Match {
    fn new(rink: &Rink, reuse: Reuse) -> Self {
        let peer = |seat| {
            let builder = Session::peer(rink.clone(), ()).reuse(reuse).local(seat);
            let others = (0..PLAYERS).filter(|&other| other != seat);
            let session =
                others.fold(builder, |builder, other| builder.remote(other, other)).start();
            Peer { session: session.expect("every seat is listed"), socket: Socket::default() }
        };
        Self { peers: (0..PLAYERS).map(peer).collect(), link: Link::new(ROUND_TRIP_MS, 0) }
    }

    fn run_the_others(&mut self, frame: u32) {
        self.link.carry(frame.saturating_sub(1), &mut self.peers);
        self.peers[1..].iter_mut().for_each(|peer| peer.frame(frame));
    }
}

impl Engine for Match {
    fn step(&mut self, frame: u32) {
        self.run_the_others(frame);
        self.frame(frame);
    }

    // A session saves and restores by itself.
    fn save(&mut self, _: u32) {}
    fn restore(&mut self, _: u32) {}

    fn before_frame(&mut self, frame: u32) {
        let depth = self.peers[0].session.stats().last_rollback_ticks;
        assert!(depth >= FRAME_TICKS - 1, "a rollback of {depth} ticks would flatter us");
        self.run_the_others(frame);
    }

    fn frame(&mut self, frame: u32) {
        self.peers[0].frame(frame);
    }
}

/// Another engine doing the first peer's rollback, with no netcode around it.
struct Guessing<E> {
    engine: E,
    bodies: usize,
}

impl<E: Steerable> Guessing<E> {
    /// The other players' sticks are known up to the step from `known`.
    fn step_knowing(&mut self, tick: u32, known: u32) {
        for seat in 0..PLAYERS {
            let velocity = velocity_of(stick(seat, if seat == 0 { tick } else { known }));
            self.engine.steer(body_of(seat, self.bodies), &|_| velocity.to_array().map(float));
        }
        self.engine.step(tick);
    }
}

impl<E: Steerable> Engine for Guessing<E> {
    fn step(&mut self, tick: u32) {
        self.step_knowing(tick, tick);
    }

    fn save(&mut self, tick: u32) {
        self.engine.save(tick);
    }

    fn restore(&mut self, tick: u32) {
        self.engine.restore(tick);
    }

    fn frame(&mut self, known: u32) {
        self.restore(known);
        for tick in known..known + FRAME_TICKS {
            self.step_knowing(tick, known);
            self.save(tick + 1);
        }
    }
}
