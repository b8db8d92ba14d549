//! Lag compensation: a tick can look at targets as the player saw them.

use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::{Certainty, Session, What};

use crate::pair::{FOE, ME, Pair, SERVED, both};
use crate::rig::SERVER;
use crate::yard::*;

/// So a zap must be judged within 0.6 ticks of the moment that was drawn.
const SPEED: Fx = fx!(0.25);

/// Zaps twenty times at where `target` is drawn, and counts the hits that the foe verifies.
fn hits_of_twenty(pair: &mut Pair<Yard>, target: Entity, compensated: bool) -> usize {
    pair.rest(60);
    for shot in 0..20 {
        pair.run_to(shot * 7);
        let aim = pair.me().view().get::<Solid>(target).unwrap().at;
        pair.order(0, ME, Act::Zap { aim, compensated });
    }
    pair.run_to(200);
    let is_hit = |it: &retick_netcode::Notice<_>| {
        it.what == What::Event(Sound::Zapped) && it.subject == Some(target)
    };
    let verified = pair.certainties(FOE, is_hit);
    assert!(verified.iter().all(|&certainty| certainty == Certainty::Unpredicted));
    let mine = pair.certainties(ME, is_hit);
    let count = |wanted| mine.iter().filter(|&&certainty| certainty == wanted).count();
    assert_eq!(
        [Certainty::Predicted, Certainty::Confirmed].map(count),
        [verified.len(); 2],
        "{mine:?}"
    );
    verified.len()
}

#[test]
fn at_150_ms_a_zap_at_a_drawn_relay_target_hits_and_without_compensation_misses() {
    both(|topology| {
        for (hz, jitter_ms) in [(30, 0.0), (60, 0.0), (60, 10.0), (144, 10.0)] {
            let mut pair = Pair::yard(topology, Link::new(150.0, jitter_ms, 0.0));
            pair.rig.frames_per_second = hz;
            let target = pair.plant(Seed::moving(Kind::Relay, SPEED));
            pair.rest(180);
            let hits =
                [true, false].map(|compensated| hits_of_twenty(&mut pair, target, compensated));
            assert_eq!(hits, [20, 0], "at {hz} Hz with {jitter_ms} ms of jitter");
            pair.finish();
        }
    });
}

#[test]
fn a_wrongly_guessed_view_lag_costs_a_rollback_only_if_the_tick_looks_back() {
    both(|topology| {
        let mut pair = Pair::yard(topology, Link::new(150.0, 20.0, 0.0));
        pair.plant(Seed::moving(Kind::Relay, SPEED));
        pair.me().set_policy_for_all(Policy::Full);
        pair.rest(30);
        // The foe's display no longer keeps step with its ticks, so its view lag keeps changing.
        pair.rig.node(1).every_frames = 3;
        let rollbacks = pair.me().stats().rollbacks;
        pair.run_to(120);
        let first = pair.tick(0);
        let mut lags: Vec<_> =
            pair.rig.node(0).log.range(first..).map(|(_, it)| it.0.inputs[1].view_lag).collect();
        lags.dedup();
        assert!(lags.len() > 10, "{lags:?}");
        assert_eq!(pair.me().stats().rollbacks, rollbacks);
        (121..150).for_each(|tick| _ = pair.order(tick, ME, Act::Peek(FOE)));
        pair.run_to(170);
        assert!(pair.me().stats().rollbacks > rollbacks + 5);
        pair.finish();
    });
}

#[test]
fn the_look_back_is_clamped_to_what_the_game_tracks() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 32);
        let target = pair.plant(Seed::moving(Kind::Relay, SPEED));
        assert_eq!(hits_of_twenty(&mut pair, target, true), 0);
        let tick = pair.tick(100);
        assert_eq!(pair.rig.node(1).log[&tick].0.inputs[0].view_lag, 24 * retick::VIEW_LAG_STEPS);
        pair.finish();
    });
}

#[test]
fn one_who_joins_between_the_sight_and_the_shot_agrees_on_the_hit() {
    let mut pair = Pair::yard(SERVED, Link::new(150.0, 0.0, 0.0));
    let target = pair.plant(Seed::moving(Kind::Relay, SPEED));
    pair.rest(120);
    pair.rig.add(9, Session::spectator(Yard, Rules::default(), SERVER).seats(2));
    // A shot on every tick, so that some look back to before the newcomer's first world.
    for tick in 0..60 {
        pair.run_to(tick);
        let aim = pair.me().view().get::<Solid>(target).unwrap().at;
        pair.order(0, ME, Act::Zap { aim, compensated: true });
    }
    pair.run_to(120);
    let newcomer = &pair.rig.nodes[&9];
    let first = *newcomer.log.keys().next().unwrap();
    let hits = newcomer.find(|event| match event {
        retick_netcode::Event::Notice(it) if it.what == What::Event(Sound::Zapped) => Some(it.tick),
        _ => None,
    });
    assert!(hits[0] <= first + 1, "it began on {first}, and saw hits on {hits:?}");
    assert_eq!(hits, (hits[0].0..=pair.tick(60).0).map(Tick).collect::<Vec<_>>());
    pair.finish();
}
