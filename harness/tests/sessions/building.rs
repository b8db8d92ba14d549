//! Mistakes in building a session, nodes that do not belong together, and offline play.

use std::time::Duration;

use retick::prelude::*;
use retick_netcode::transport::NoNetwork;
use retick_netcode::{
    BuildError, EndReason, Event, InputDelay, OnDesync, Refusal, Replication, Session,
};

use crate::games::*;
use crate::rig::{Builder, Rig, SERVER, client, peer};

#[test]
fn a_mistake_in_building_says_what_to_change() {
    let (base, message) = (
        || Session::peer(Purses, 0),
        |builder: Builder<Purses>| builder.start().unwrap_err().to_string(),
    );
    assert_eq!(
        base().local(0).remote(0, 1_u16).start().unwrap_err(),
        BuildError::SeatTwice(Player(0))
    );
    let cases = [
        (
            base().local(0).remote(2, 1),
            "seat 1 is not listed: add .local(1), .remote(1, address) or .vacant(1)",
        ),
        (base().remote(0, 1), "this session has no seat: add .local(seat), or build a spectator"),
        (base().local(0).window_ticks(65), "window_ticks is 65: choose from 0 to 64"),
        (base().local(16), "seats is 17: choose from 1 to 16"),
        (base().local(0).tick_rate(0), "tick_rate is 0: choose from 1 to 240"),
        (
            base().local(0).input_delay(InputDelay::Fixed(33)),
            "input_delay is 33: choose from 0 to 32",
        ),
        (base().local(0).wait_for(1), "a peer has no use for .wait_for(): remove it"),
        (
            client(Purses, 0, 4, 4),
            "there is no seat 4 among 4: seats count from 0, and .seats(n) sets how many",
        ),
        (client(Purses, 0, 0, 4).window_ticks(0), "window_ticks is 0: choose from 1 to 200"),
    ];
    cases.into_iter().for_each(|(builder, expected)| assert_eq!(message(builder), expected));
}

#[test]
fn a_session_can_be_another_engines_resource() {
    fn shareable<T: Send + Sync + 'static>(session: T) -> T {
        session
    }
    assert_eq!(
        shareable(peer(Purses, 0, 0, 2).start().unwrap()).local_players(),
        Players::first(1)
    );
}

#[test]
fn offline_play_reads_each_input_once_and_keeps_time_at_any_frame_rate() {
    let mut session = Session::offline(Purses, 0)
        .local(0)
        .local(1)
        .input_delay(InputDelay::Fixed(2))
        .start()
        .unwrap();
    let mut asked = Vec::new();
    for millis in (0..=1000).step_by(7).chain([1000, 900, 1400]) {
        let read = |request: retick_netcode::InputRequest| {
            (asked.push((request.tick.0, request.player.0)), 255).1
        };
        session.update(Duration::from_millis(millis), &mut NoNetwork, read).unwrap();
    }
    // The clock that went back by 100 ms gave that time twice.
    assert_eq!(session.verified().tick(), Tick(90));
    assert!(asked.into_iter().eq((1..=92).flat_map(|tick| [(tick, 0), (tick, 1)])));
    assert_eq!(session.verified().column::<Purse>().rows()[1].coins, 90 * 200);
    session.poll(Duration::from_millis(1500), &mut NoNetwork).unwrap();
    assert_eq!(session.predicted().tick(), Tick(90));
}

/// A game whose id and level the test chooses.
struct Variant(GameId, u32, bool);

impl Game for Variant {
    type Config = u8;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        self.0
    }

    fn setup(&self, _: &u8, sim: &mut Sim<Self>) {
        sim.resource_mut::<Purse>().coins = self.1;
        if self.2 {
            sim.register::<Purse>();
        }
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

#[test]
fn a_refusal_names_what_differs_to_both_peers() {
    const ID: GameId = GameId::new("duel", 2);
    let usual = || Variant(ID, 0, false);
    let other_rules = Refusal::Game { ours: "duel rules 2".into(), theirs: "duel rules 3".into() };
    assert_eq!(
        other_rules.to_string(),
        "the other node runs duel rules 3, this build runs duel rules 2"
    );
    let cases = [
        (peer(Variant(GameId::new("duel", 3), 0, false), 0, 1, 2), other_rules),
        (peer(Variant(ID.with_data(b"frames"), 0, false), 0, 1, 2), Refusal::Data),
        (peer(Variant(ID, 0, true), 0, 1, 2), Refusal::Layout),
        (peer(usual(), 0, 1, 2).tick_rate(30), Refusal::TickRate { ours: 60, theirs: 30 }),
        (peer(usual(), 0, 1, 2).vacant(2), Refusal::Seats { ours: 2, theirs: 3 }),
        (peer(usual(), 9, 1, 2), Refusal::Config),
        (peer(Variant(ID, 1, false), 0, 1, 2), Refusal::StartingWorld),
    ];
    for (other, refusal) in cases {
        let mut rig = Rig::new(1, link(60, 10, 10), |_| ());
        rig.add(0, peer(usual(), 0, 0, 2));
        rig.add(1, other);
        rig.run_until(600, |rig| rig.nodes.values().all(|node| node.end_reason().is_some()));
        assert_eq!(rig.node(0).end_reason(), Some(EndReason::Refused(refusal)));
    }
}

#[test]
fn peers_that_list_other_founders_refuse_each_other() {
    let mut rig = purses(1, link(60, 0, 0));
    rig.add(0, peer(Purses, 0, 0, 3));
    rig.add(1, peer(Purses, 0, 1, 2).vacant(2));
    rig.run_until(300, |rig| rig.node(0).end_reason() == Some(EndReason::Refused(Refusal::Roster)));
}

#[test]
fn a_node_that_nobody_answers_gives_up() {
    let mut rig = purses(1, link(60, 0, 0));
    for (address, builder) in [(0, peer(Purses, 0, 0, 2)), (5, client(Purses, 0, 0, 2))] {
        rig.add(address, builder.connect_timeout(Duration::from_secs(2)));
    }
    rig.run(130);
    assert!(
        rig.nodes
            .values()
            .all(|node| node.events.last() == Some(&Event::Ended(EndReason::TimedOut)))
    );
}

#[test]
fn every_pair_of_options_works_or_is_refused_when_built() {
    let options: [fn(Builder<Purses>) -> Builder<Purses>; 14] = [
        |builder| builder.window_ticks(0),
        |builder| builder.window_ticks(1),
        |builder| builder.window_ticks(64),
        |builder| builder.input_delay(InputDelay::Fixed(32)),
        |builder| builder.input_delay(InputDelay::Auto),
        |builder| builder.tick_rate(20),
        |builder| builder.tick_rate(120),
        |builder| builder.catch_up_ticks(2),
        |builder| builder.catch_up_ticks(256),
        |builder| builder.timeout(Duration::from_secs(1)),
        |builder| builder.on_desync(OnDesync::Stop),
        |builder| builder.smoothing(Duration::ZERO, Fx::ZERO),
        |builder| builder.replication(Replication::State),
        |builder| builder.spectator_delay_ticks(30),
    ];
    type Describe = Box<dyn Fn() -> Builder<Purses>>;
    let builders = |has_server: bool| -> [(u16, Describe); 3] {
        let player = move |seat| {
            if has_server { client(Purses, 0, seat, 2) } else { peer(Purses, 0, seat, 2) }
        };
        let host = move || {
            if has_server { Session::server(Purses, 0).seats(2).local(1) } else { player(1) }
        };
        let at = if has_server { SERVER } else { 1 };
        [
            (0, Box::new(move || player(0))),
            (at, Box::new(host)),
            (7, Box::new(move || spectator(at, 2))),
        ]
    };
    for (first, second, has_server) in
        (0..14).flat_map(|a| (0..a).flat_map(move |b| [(a, b, false), (a, b, true)]))
    {
        let mut rig = purses(1, link(50, 5, 5));
        for (address, fresh) in builders(has_server) {
            let taken = [first, second]
                .into_iter()
                .filter(|&option| options[option](fresh()).start().is_ok());
            rig.add(
                address,
                taken.fold(fresh(), |builder, option| options[option](builder)).stop_at(Tick(60)),
            );
        }
        rig.run_until(900, |rig| {
            rig.nodes.keys().all(|&address| rig.verified(address) == Tick(60))
        });
        rig.assert_agreement(Purses);
    }
}
