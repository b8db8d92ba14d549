//! State that lives outside the world, in floats, kept near the server's by `capture` and
//! `restore`.

use std::sync::Mutex;

use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::{Event, Replication, Session};

use crate::rig::{self, Rig, SERVER};

/// What the faulty client's engine gains on each tick.
const DRIFT: f64 = 0.001;

/// A cart in another engine.
struct Bridged {
    x: Mutex<f64>,
    drift: f64,
    restores: bool,
}

#[derive(State, Clone, Copy, Default)]
struct Cart(Fx);

fn bridged(drift: f64, restores: bool) -> Bridged {
    Bridged { x: Mutex::new(0.0), drift, restores }
}

impl Game for Bridged {
    type Config = ();
    type Input = i8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("bridged", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.resource_mut::<Cart>();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        *self.x.lock().unwrap() += f64::from(sim.input_of(Player(0))) * 0.1 + self.drift;
    }

    fn capture(&self, sim: &mut Sim<Self>) {
        *sim.resource_mut() = Cart(Fx::from_f64(*self.x.lock().unwrap()));
    }

    fn restore(&self, world: &World) {
        if self.restores {
            *self.x.lock().unwrap() = world.resource::<Cart>().0.to_f64();
        }
    }
}

/// The furthest that the client's verified cart ever was from the server's, and its predicted one
/// for each tick of its lead.
fn worst_errors(link: Link, restores: bool) -> [f64; 2] {
    // The push holds for long, so that an input which the server has to fill in is filled in
    // rightly.
    let mut rig = Rig::new(3, link, |_| 1);
    rig.add(
        SERVER,
        Session::server(bridged(0.0, true), ()).seats(1).replication(Replication::State),
    );
    rig.add(0, rig::client(bridged(DRIFT, restores), (), 0, 1));
    rig.start();
    rig.run(120);
    let (mut truth, mut seen) = (std::collections::BTreeMap::new(), [Vec::new(), Vec::new()]);
    let cart = |world: &World| (world.tick(), world.resource::<Cart>().0.to_f64());
    for _ in 0..1200 {
        rig.step();
        let server = rig.session(SERVER);
        let tick = server.verified().tick();
        truth.extend([tick.back(1), tick].map(|tick| cart(server.world_at(tick).unwrap())));
        let client = rig.session(0);
        seen[0].push((cart(client.verified()), 1));
        seen[1].push((cart(client.predicted()), client.stats().lead_ticks));
    }
    assert!(
        !rig.node(0).events.iter().any(|event| matches!(event, Event::Desync(_) | Event::Ended(_)))
    );
    seen.map(|seen| {
        let errors: Vec<_> = seen
            .iter()
            .filter_map(|((tick, x), lead)| Some((truth.get(tick)? - x).abs() / f64::from(*lead)))
            .collect();
        assert!(errors.len() > 1100);
        errors.into_iter().fold(0.0, f64::max)
    })
}

#[test]
fn a_drifting_float_system_is_off_by_no_more_than_its_drift_over_the_lead() {
    for link in [Link::new(100.0, 0.0, 0.0), Link::new(100.0, 10.0, 10.0)] {
        let [verified, predicted] = worst_errors(link, true);
        assert!(verified == 0.0, "the verified cart was off by {verified}");
        assert!((predicted - DRIFT).abs() < 1e-6, "off by {predicted} for each tick of lead");
    }
}

#[test]
fn without_restore_it_runs_away() {
    assert!(worst_errors(Link::new(100.0, 0.0, 0.0), false)[1] > 10.0);
}
