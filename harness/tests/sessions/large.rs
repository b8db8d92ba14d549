//! Joining a world of the largest size that can be sent.

use retick::mix;
use retick::prelude::*;
use retick_netcode::limits::MAX_WORLD_BYTES_ON_WIRE;
use retick_netcode::{EndReason, Refusal, Session, Status};

use crate::games::link;
use crate::rig::{Rig, SERVER, client, peer};

/// On its first tick it spawns as many kilobytes of noise as its config says.
struct Hoard;

#[derive(State, Clone, Copy, Default)]
struct Noise([[u64; 32]; 4]);

impl Game for Hoard {
    type Config = u32;
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("hoard", 1)
    }

    fn setup(&self, _: &u32, sim: &mut Sim<Self>) {
        sim.register::<Noise>();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        for index in 0..if sim.tick() == Tick(1) { u64::from(*sim.config()) } else { 0 } {
            let row = |row: usize| std::array::from_fn(|at| mix(index, (row * 32 + at) as u64));
            sim.spawn(Prefab::new("noise")).with(Noise(std::array::from_fn(row)));
        }
    }
}

/// Few ticks and few worlds, as each is so large.
fn frugal(builder: crate::rig::Builder<Hoard>) -> crate::rig::Builder<Hoard> {
    builder.tick_rate(4).history_ticks(4)
}

#[test]
fn a_client_joins_a_world_just_under_the_limit_and_is_told_of_one_past_it() {
    let most = (MAX_WORLD_BYTES_ON_WIRE >> 10) as u32;
    // A word of noise takes ten bytes in a delta.
    let too_large = Status::Ended(EndReason::Refused(Refusal::WorldTooLarge));
    for (kilobytes, expected) in [(most / 100 * 77, Status::Playing), (most, too_large)] {
        let mut rig = Rig::new(1, link(60, 0, 1), |_| 0);
        rig.add(SERVER, frugal(Session::server(Hoard, kilobytes).seats(1)));
        rig.run(30);
        rig.add(0, frugal(client(Hoard, kilobytes, 0, 1).window_ticks(2)));
        let frames = rig.run_until(1200, |rig| *rig.session(0).status() != Status::Connecting);
        println!("{} bytes in {frames} frames", rig.session(0).stats().bytes_received);
        assert!(expected != Status::Playing || rig.session(0).stats().bytes_received > 30 << 20);
        assert_eq!(*rig.session(0).status(), expected);
    }
}

#[test]
fn a_peer_joins_a_world_that_takes_longer_to_send_than_the_history_lasts() {
    let (mut rig, kilobytes) = (Rig::new(1, link(100, 10, 5), |_| 0), 4096);
    rig.add(0, frugal(peer(Hoard, kilobytes, 0, 1).vacant(1)));
    rig.run(30);
    rig.add(1, frugal(peer(Hoard, kilobytes, 1, 2)));
    rig.run_until(1800, |rig| rig.session(0).verified().players().len() == 2);
    assert_eq!(rig.session(1).stats().full_frames, 1);
    rig.assert_agreement(Hoard);
}
