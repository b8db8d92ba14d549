//! A server and its clients, in health.

use retick::prelude::*;
use retick_arena::Arena;
use retick_minimal::Minimal;
use retick_netcode::{CommandError, EndReason, Event, Refusal, Replication, Session};

use crate::games::*;
use crate::rig::{Rig, SERVER, client, peer};

const BOTH: [Replication; 2] = [Replication::Inputs, Replication::State];

/// The bytes a second that client 0 receives over that many seconds.
pub fn download<G: Game>(rig: &mut Rig<G>, seconds: u32) -> u64 {
    let before = rig.session(0).stats().bytes_received;
    rig.run(60 * seconds);
    (rig.session(0).stats().bytes_received - before) / u64::from(seconds)
}

#[test]
fn clients_agree_with_a_server_that_never_waits_or_rolls_back() {
    for replication in BOTH {
        let mut bad = link(120, 40, 15);
        (bad.duplicate_percent, bad.corrupt_percent) = (10.0, 10.0);
        let mut rig = served(1, 4, bad, replication);
        rig.node(3).every_frames = 20;
        rig.run(60);
        let before = rig.verified(SERVER);
        rig.run(600);
        let stats = rig.session(SERVER).stats();
        assert_eq!(
            (rig.verified(SERVER).since(before), stats.rollbacks, stats.stalled_ticks),
            (600, 0, 0)
        );
        assert_eq!(rig.node(SERVER).log[&Tick(1)].0.players, Players::first(4));
        assert_eq!(rig.node(0).bells(), (1..=rig.verified(0).0).collect::<Vec<_>>());
        rig.assert_agreement(Purses);
    }
}

#[test]
fn on_a_clean_link_no_input_is_late_from_the_first_tick() {
    for rtt_ms in [0, 30, 100, 300] {
        let mut rig = served(1, 2, link(rtt_ms, 0, 0), Replication::Inputs);
        rig.run(600);
        assert_eq!(rig.session(SERVER).stats().late_inputs, 0, "at {rtt_ms} ms");
        rig.node(SERVER).assert_no_input_lost(Player(1));
        let lead = rig.session(0).stats().lead_ticks;
        assert!(lead <= rtt_ms * 60 / 1000 + 5, "a lead of {lead} at {rtt_ms} ms");
    }
}

#[test]
fn once_settled_under_one_percent_of_inputs_are_late() {
    for (frames_per_second, clock_rate) in [(60, 1.0), (144, 1.0), (60, 1.02), (500, 0.98)] {
        let mut rig = served(1, 4, link(100, 10, 5), Replication::Inputs);
        (rig.frames_per_second, rig.node(0).clock_rate) = (frames_per_second, clock_rate);
        rig.run(3 * frames_per_second);
        let before = rig.session(SERVER).stats().late_inputs;
        rig.run(30 * frames_per_second);
        let (late, lead) =
            (rig.session(SERVER).stats().late_inputs - before, rig.session(1).stats().lead_ticks);
        println!(
            "{frames_per_second} frames a second: {late} of 7200 inputs late, with a lead of {lead}"
        );
        assert!(late < 72 && lead <= 12 && rig.session(0).stats().late_inputs < 18 + before);
    }
}

#[test]
fn a_client_follows_a_round_trip_that_changes_and_a_server_that_hangs() {
    let mut rig = served(1, 1, link(40, 0, 0), Replication::Inputs);
    for (rtt_ms, hang_frames) in [(300, 0), (40, 0), (40, 180)] {
        (rig.network.link, rig.node(SERVER).every_frames) = (link(rtt_ms, 0, 0), 0);
        rig.run(hang_frames);
        rig.node(SERVER).every_frames = 1;
        rig.run(360);
        let before = rig.session(SERVER).stats().late_inputs;
        rig.run(120);
        let lead = rig.session(0).stats().lead_ticks;
        assert!(
            rig.session(SERVER).stats().late_inputs == before && lead <= rtt_ms * 60 / 1000 + 6,
            "a lead of {lead} at {rtt_ms} ms"
        );
    }
}

#[test]
fn a_server_hosts_players_and_issues_commands_of_its_own() {
    let mut rig = purses(1, link(80, 0, 0));
    rig.add(SERVER, Session::server(Purses, 0).seats(3).local(1));
    rig.add(0, Session::client(Purses, 0, SERVER).seats(3).any_seats(2));
    rig.start();
    assert!(rig.session(0).local_players().iter().eq([Player(0), Player(2)]));
    assert_eq!(
        rig.session(0).command(Player::SERVER, 1),
        Err(CommandError::NotLocal(Player::SERVER))
    );
    let keys = [(SERVER, Player::SERVER), (SERVER, Player(1)), (0, Player(2))]
        .map(|(at, seat)| rig.session(at).command(seat, 7).unwrap());
    rig.run(60);
    assert_eq!(
        keys.map(|key| rig.session(0).verified().verdict(key)),
        [Some(Verdict::Accepted); 3]
    );
    Players::first(3).iter().for_each(|player| rig.node(0).assert_no_input_lost(player));
    rig.assert_agreement(Purses);
}

#[test]
fn a_late_command_runs_on_the_next_tick_and_one_past_the_bound_expires() {
    for (frames, expected) in [(30, Verdict::Accepted), (100, Verdict::Expired)] {
        let mut rig = served(1, 1, link(80, 0, 0), Replication::Inputs);
        rig.run(60);
        rig.black_out(0, frames);
        let key = rig.session(0).command(Player(0), 1).unwrap();
        rig.run(frames + 90);
        let verdicts = rig.node(0).find(|event| {
            if let Event::Verdict { key, verdict } = event { Some((*key, *verdict)) } else { None }
        });
        assert_eq!(verdicts, [(key, expected)]);
    }
}

#[test]
fn a_full_or_mismatched_server_refuses_with_the_reason() {
    let mut rig = served(1, 2, link(60, 0, 0), Replication::Inputs);
    rig.add(20, Session::client(Purses, 0, SERVER).seats(2));
    rig.add(21, client(Purses, 0, 1, 2));
    rig.add(22, client(Purses, 5, 1, 2));
    rig.add(23, Session::peer(Purses, 0).local(0).remote(1, SERVER));
    rig.run(200);
    let refusals =
        [Refusal::Full, Refusal::SeatTaken(Player(1)), Refusal::Config, Refusal::Topology];
    assert_eq!(
        [20, 21, 22, 23].map(|at| rig.crash(at).end_reason()),
        refusals.map(|refusal| Some(EndReason::Refused(refusal)))
    );
    assert!(rig.node(SERVER).leaves().is_empty());
    rig.add(5, peer(Purses, 0, 0, 1));
    rig.add(24, Session::client(Purses, 0, 5).seats(1));
    rig.run_until(60, |rig| {
        rig.node(24).end_reason() == Some(EndReason::Refused(Refusal::Topology))
    });
}

#[test]
fn clients_leave_are_kicked_and_come_back_from_other_addresses() {
    let mut rig = served(1, 3, link(60, 0, 0), Replication::Inputs);
    rig.run(30);
    rig.session(0).leave();
    assert!(rig.session(SERVER).kick(Player(1)));
    rig.crash(2);
    rig.run(10);
    assert_eq!(rig.node(1).end_reason(), Some(EndReason::Kicked));
    assert!(rig.session(SERVER).verified().players().iter().eq([Player(2)]));
    (0..3).for_each(|seat| rig.add(30 + u16::from(seat), client(Purses, 0, seat, 3)));
    rig.run_until(30, |rig| rig.session(SERVER).verified().players().len() == 3);
    // With no secret, the seat of the one that crashed is kept for its address until it times out.
    rig.run_until(330, |rig| {
        rig.node(SERVER).leaves().len() == 3 && rig.session(32).verified().players().len() == 3
    });
    rig.assert_agreement(Purses);
}

#[test]
fn with_inputs_bandwidth_is_small_and_does_not_depend_on_the_size_of_the_world() {
    let mut rig = minimal(link(100, 0, 0));
    serve(&mut rig, || Minimal, Default::default(), 8, Replication::Inputs);
    rig.run(60);
    let in_minimal = download(&mut rig, 10);
    let [small, large] = [10, 1000].map(|bodies| {
        let mut rig = arena(link(100, 0, 0));
        serve(&mut rig, Arena::default, arena_rules(bodies), 8, Replication::Inputs);
        (0..8).for_each(|seat| rig.session(seat).set_policy_for_all(Policy::PredictedIfOwned));
        rig.run(30);
        download(&mut rig, 3)
    });
    println!(
        "bytes a second: {in_minimal} in minimal; in the arena {small} with 10 bodies and {large} with 1,000"
    );
    assert!(in_minimal <= 3000 && large.abs_diff(small) * 5 <= small);
}

/// Bodies of which the first `moving` drift.
pub struct Drift;

#[derive(State, Clone, Copy)]
struct Mote {
    at: Vec2,
    velocity: Vec2,
}

impl Game for Drift {
    /// How many bodies there are, and how many of them move.
    type Config = (u16, u16);
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("drift", 1)
    }

    fn setup(&self, &(bodies, moving): &(u16, u16), sim: &mut Sim<Self>) {
        for index in 0..bodies {
            let (at, velocity) = (
                sim.dice().direction() * fx!(30),
                sim.dice().direction() * Fx::from(u8::from(index < moving) * 3),
            );
            sim.spawn(Prefab::new("mote")).with(Mote { at, velocity });
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|cx, mote: &mut Mote| mote.at += mote.velocity * cx.tick_seconds());
    }
}

#[test]
fn with_state_a_world_at_rest_costs_under_64_bytes_a_frame_and_a_moving_body_about_12() {
    let [at_rest, moving] = [0, 1000].map(|moving| {
        let mut rig = Rig::new(1, link(100, 0, 0), |_| 0);
        serve(&mut rig, || Drift, (1000, moving), 8, Replication::State);
        rig.run(30);
        download(&mut rig, 1) / 60
    });
    println!("bytes a frame: {at_rest} at rest, {moving} with 1,000 moving");
    assert!(at_rest < 64 && (10_000..13_000).contains(&moving));
}

#[test]
fn sixty_four_clients_agree() {
    let mut rig = minimal(link(100, 10, 2));
    serve(&mut rig, || Minimal, Default::default(), 64, Replication::Inputs);
    rig.run(600);
    rig.assert_agreement(Minimal);
}

/// `RETICK_CLIENTS=64` runs it with a full server, which takes a minute in a release build.
#[test]
fn memory_is_flat_over_an_hour_of_clients_that_come_and_go() {
    let seats = std::env::var("RETICK_CLIENTS").map_or(2, |count| count.parse().unwrap());
    let mut rig = minimal(link(100, 10, 2));
    serve(&mut rig, || Minimal, Default::default(), seats, Replication::Inputs);
    let mut play = |minutes: std::ops::Range<u8>| {
        for minute in minutes {
            rig.add(
                (minute % seats).into(),
                client(Minimal, Default::default(), minute % seats, seats),
            );
            for _ in 0..60 {
                rig.run(60);
                rig.nodes.values_mut().for_each(|node| node.forget());
            }
        }
    };
    play(0..2);
    // This counts the clients and the network too, whose datagrams in flight vary a little.
    let growth = allocation_counter::measure(|| play(2..62)).bytes_current;
    println!("{seats} clients: {growth} more bytes after an hour");
    assert!(growth < 4096 * i64::from(seats) && rig.verified(SERVER) > Tick(216_000));
    assert_eq!(rig.session(SERVER).verified().players(), Players::first(seats));
}

#[test]
fn a_silent_players_input_is_held_for_half_a_second_and_then_let_go() {
    for tick_rate in [30, 120] {
        let mut rig = Rig::new(1, link(0, 0, 0), |_| 7);
        rig.add(SERVER, Session::server(Purses, 0).seats(1).tick_rate(tick_rate));
        rig.add(0, client(Purses, 0, 0, 1).tick_rate(tick_rate));
        rig.run(120);
        let last_given = rig.crash(0).session.predicted().tick();
        rig.run(120);
        let held = rig
            .node(SERVER)
            .log
            .range(last_given + 1..)
            .filter(|(_, (record, _))| record.inputs[0].input == 7);
        assert_eq!(held.count(), usize::from(tick_rate / 2));
    }
}
