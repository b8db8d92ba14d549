//! Finishing a match and starting the next, and the figures for an overlay.

use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::Certainty::*;
use retick_netcode::{Area, Event, RestartError, What};

use crate::pair::{FOE, ME, Pair, Topology, both};
use crate::rig::SERVER;
use crate::yard::*;

fn milestones(pair: &Pair<Yard>) -> Vec<Vec<Event<Sound>>> {
    let is_milestone =
        |event: &&Event<_>| matches!(event, Event::Finished { .. } | Event::Restarted { .. });
    pair.rig
        .nodes
        .values()
        .map(|node| node.events.iter().filter(is_milestone).cloned().collect())
        .collect()
}

#[test]
fn a_finish_that_was_only_predicted_is_never_announced() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        pair.order(0, FOE, Act::Lock(true));
        pair.order(1, ME, Act::Finish);
        pair.run_to(2);
        assert_eq!(pair.me().predicted().finished_at(), Some(pair.tick(1)));
        assert_eq!(pair.me().restart(Rules::default()), Err(RestartError::NotFinished));
        pair.run_to(30);
        assert_eq!(
            (pair.me().predicted().finished_at(), milestones(&pair).concat()),
            (None, vec![])
        );
        pair.finish();
    });
}

#[test]
fn a_match_finishes_on_one_tick_everywhere_and_restarts_with_a_new_config_on_the_same_links() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 8);
        let old = [Kind::Full, Kind::Soft, Kind::Relay]
            .map(|kind| pair.plant(Seed::moving(kind, fx!(0.125))));
        pair.me().set_area(ME, Area::around(old[0], fx!(1000)));
        pair.rig.network.link.loss_percent = 10.0;
        pair.order(0, FOE, Act::Finish);
        let too_late = pair.order(4, ME, Act::Spawn(Seed::default()));
        pair.run_to(40);
        assert_eq!(pair.verdicts(ME), [(too_late, Verdict::Expired)]);
        assert_eq!(pair.certainties(ME, |_| true), [Predicted, Cancelled]);

        let rules = Rules { crowd: 5 };
        if topology != Topology::Peers {
            assert_eq!(pair.me().restart(rules), Err(RestartError::NotAllowed));
        }
        pair.rig
            .session(if topology == Topology::Peers { 1 } else { SERVER })
            .restart(rules)
            .unwrap();
        pair.rest(0);
        pair.run_to(40);
        let told = milestones(&pair);
        assert!(
            matches!(told[0][..], [Event::Finished { .. }, Event::Restarted { .. }]),
            "{told:?}"
        );
        assert!(told.iter().all(|theirs| *theirs == told[0]), "{told:?}");
        assert_eq!(
            pair.certainties(ME, |it| matches!(it.what, What::Disappeared(_))),
            [Unpredicted; 3]
        );
        assert_eq!(
            pair.certainties(ME, |it| matches!(it.what, What::Appeared(_))),
            [Unpredicted; 5]
        );

        let key = pair.order(45, ME, Act::Note(1));
        pair.watch(80, |frame| {
            assert_eq!(frame.verified.config_as(), Some(&rules));
            assert_eq!(
                frame.view.entities().map(|(it, _)| it).collect::<Vec<_>>(),
                frame.verified.entities()
            );
        });
        assert_eq!(pair.verdicts(ME), [(key, Verdict::Accepted)]);
        pair.finish();
    });
}

#[test]
fn the_statistics_describe_the_link() {
    both(|topology| {
        for (jitter_ms, loss_percent) in [(0.0, 0.0), (30.0, 20.0)] {
            let mut pair = Pair::yard(topology, Link::new(150.0, jitter_ms, loss_percent));
            let mut samples = Vec::new();
            pair.watch(600, |frame| {
                let stats = frame.session.stats();
                assert_eq!(stats.lead_ticks as i32, frame.now - frame.known);
                samples.extend(frame.session.links());
            });
            let mean = |read: fn(&retick_netcode::LinkStats) -> f64| {
                samples.iter().map(read).sum::<f64>() / samples.len() as f64
            };
            let round_trip_ms = mean(|link| link.round_trip.as_secs_f64() * 1e3);
            assert!((140.0..175.0).contains(&round_trip_ms), "{round_trip_ms} ms");
            let jitter = mean(|link| link.jitter.as_secs_f64() * 1e3);
            assert!((jitter_ms / 3.0..jitter_ms + 4.0).contains(&jitter), "{jitter} ms of jitter");
            let loss = mean(|link| link.loss_percent.into());
            assert!((loss - loss_percent).abs() <= loss_percent / 4.0, "{loss}% loss");

            let (stats, traffic) = (pair.me().stats(), pair.rig.network.traffic(&0));
            assert_eq!(
                (stats.packets_sent, stats.bytes_sent, stats.bytes_received),
                (traffic.packets_sent, traffic.bytes_sent, traffic.bytes_received)
            );
        }
    });
}
