//! The work and the memory of real sessions, counted and not timed.

use retick::{Sandbox, Tick};

use crate::rink::{Match, Props, Rink, Rules};

/// Every guess at it is wrong.
fn restless(tick: Tick) -> i8 {
    (tick.0 % 120) as i8 - 60
}

/// What the first player did in some frames.
#[derive(Debug)]
struct Work {
    promoted_ticks: u64,
    rollbacks: u64,
    resimulated_ticks: u64,
    /// Those that re-simulated ticks did not take from an earlier run.
    stepped_bodies: u64,
}

fn work_of_60_frames(mut game: Match, input: fn(Tick) -> i8) -> Work {
    game.play(120, input);
    let (stats, reused) = (game.nodes[0].stats(), game.nodes[0].reuse_report().bodies);
    game.play(60, input);
    let (node, now) = (&game.nodes[0], game.nodes[0].stats());
    let bodies = node.predicted().iter::<retick_physics::d2::Body>().count() as u64;
    let resimulated_ticks = now.resimulated_ticks - stats.resimulated_ticks;
    Work {
        promoted_ticks: now.promoted_ticks - stats.promoted_ticks,
        rollbacks: now.rollbacks - stats.rollbacks,
        resimulated_ticks,
        stepped_bodies: resimulated_ticks * bodies - (node.reuse_report().bodies - reused),
    }
}

#[test]
fn a_wrong_guess_among_400_bodies_costs_a_few_of_them() {
    for topology in [Match::of_peers, Match::of_clients] {
        let work = work_of_60_frames(topology(Rules { side: 20, ..Rules::default() }), restless);
        assert!(
            work.rollbacks >= 50 && work.stepped_bodies < 8 * work.resimulated_ticks,
            "{work:?}"
        );
    }
}

#[test]
fn the_cost_of_relay_props_is_theirs_alone() {
    for topology in [Match::of_peers, Match::of_clients] {
        let [inert, asleep, moving] = [Props::Inert, Props::Asleep, Props::Moving].map(|props| {
            work_of_60_frames(topology(Rules { side: 10, props, ..Rules::default() }), |_| 0)
        });
        assert!(inert.promoted_ticks >= 59 && inert.resimulated_ticks == 0, "{inert:?}");
        assert!(asleep.rollbacks == 0 && asleep.stepped_bodies <= 3 * 61, "{asleep:?}");
        assert!(
            moving.rollbacks >= 50 && moving.stepped_bodies == 3 * moving.resimulated_ticks,
            "{moving:?}"
        );
    }
}

fn bytes_of<T>(value: T) -> i64 {
    -allocation_counter::measure(|| drop(value)).bytes_current
}

/// Those of a copy of the world, and those of the first player's session once its history is full.
fn bytes_held(topology: fn(Rules) -> Match, rules: Rules) -> [i64; 2] {
    let mut game = topology(rules);
    for _ in 0..300 {
        game.play(1, restless);
        // On a shared world this makes a copy, which must not stay.
        std::hint::black_box(game.nodes[0].verified().entities());
    }
    [bytes_of(Sandbox::new(Rink, rules, 2).world.clone()), bytes_of(game.nodes.remove(0))]
}

#[test]
fn a_level_of_50_000_colliders_adds_at_most_three_times_its_size_to_a_peer() {
    let [bare, furnished] = [0, 50_000]
        .map(|tiles| bytes_held(Match::of_peers, Rules { side: 8, tiles, ..Rules::default() }));
    let [level, added] = [0, 1].map(|part| furnished[part] - bare[part]);
    println!("a level of {level} bytes adds {added}");
    assert!(added <= 3 * level);
}

#[test]
fn a_client_holds_no_more_worlds_than_a_peer_though_its_window_is_longer() {
    // What a crowd adds, as a longer window has empty slots and records of its own.
    let [peer, client] = [Match::of_peers, Match::of_clients].map(|topology| {
        let [few, many] =
            [2, 32].map(|side| bytes_held(topology, Rules { side, ..Rules::default() })[1]);
        many - few
    });
    println!("a crowd adds {peer} bytes to a peer and {client} to a client");
    assert!(client < peer + peer / 4, "{client} against {peer}");
}

#[test]
fn a_client_has_the_worlds_of_the_last_two_seconds_and_no_others() {
    let mut game = Match::of_clients(Rules { side: 16, ..Rules::default() });
    game.play(300, restless);
    let (client, last) = (&game.nodes[0], game.nodes[0].verified().tick());
    for tick in (0..=120).map(|ago| last.back(ago)) {
        assert_eq!(client.world_at(tick).map(|world| world.hash()), client.hash_at(tick));
    }
    assert!(client.hash_at(last.back(121)).is_some() && client.world_at(last.back(121)).is_none());
}
