//! A peer corrects a guess as soon as the input comes, even while another peer holds verification
//! up.

use std::time::Duration;

use retick::prelude::*;
use retick_netcode::Session;
use retick_netcode::transport::MemoryNetwork;

/// Adds up the inputs of seat 1.
struct Sum {
    guesses_zero: bool,
}

impl Game for Sum {
    type Config = ();
    type Input = u32;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("sum", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        *sim.resource_mut() = 0_u32;
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        *sim.resource_mut::<u32>() += sim.input_of(Player(1));
    }

    fn guess(&self, last: u32, _: u32) -> u32 {
        if self.guesses_zero { 0 } else { last }
    }
}

/// Seat 2 hangs for the last 20 frames. Returns how often seat 0 rolled back in those.
fn rollbacks_during_a_hang(guesses_zero: bool, input: fn(u32) -> u32) -> u64 {
    let network = MemoryNetwork::default();
    let mut peers = [0, 1, 2].map(|seat| {
        let builder = Session::peer(Sum { guesses_zero }, ()).window_ticks(32).local(seat);
        let others = (0..3).filter(|&other| other != seat);
        let builder = others.fold(builder, |builder, other| builder.remote(other, other.into()));
        (builder.start().unwrap(), network.socket(seat.into()))
    });
    let mut rollbacks_before = 0;
    for frame in 0..80 {
        let now = Duration::from_secs(1) * frame / 60;
        for (session, socket) in &mut peers[..if frame < 60 { 3 } else { 2 }] {
            session.update(now, socket, |request| input(request.tick.0)).unwrap();
        }
        let [(first, socket), (second, _), _] = &mut peers;
        first.poll(now, socket).unwrap();
        if frame < 60 {
            rollbacks_before = first.stats().rollbacks;
            continue;
        }
        let (head, known) = (first.predicted().tick().0, second.predicted().tick().0);
        let guess = if guesses_zero { 0 } else { input(known) };
        let expected: u32 =
            (1..=head).map(|tick| if tick <= known { input(tick) } else { guess }).sum();
        assert_eq!(first.predicted().resource::<u32>(), expected, "frame {frame}");
    }
    peers[0].0.stats().rollbacks - rollbacks_before
}

#[test]
fn a_held_input_costs_no_rollback() {
    assert_eq!(rollbacks_during_a_hang(false, |_| 7), 0);
}

#[test]
fn a_changed_input_is_corrected_at_once() {
    assert!(rollbacks_during_a_hang(false, |tick| tick / 6) >= 3);
}

#[test]
fn a_held_input_is_corrected_at_once_if_the_game_guessed_otherwise() {
    assert!(rollbacks_during_a_hang(true, |_| 7) >= 15);
}
