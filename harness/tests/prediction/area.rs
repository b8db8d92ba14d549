//! The prediction area: what is inside runs, and what is outside waits for the truth.

use std::collections::{BTreeMap, BTreeSet};

use retick::prelude::*;
use retick_arena::Arena;
use retick_harness::network::Link;
use retick_netcode::Area;

use crate::pair::{FOE, ME, Pair, Topology, both};
use crate::policies::predicted_steps;
use crate::yard::*;

/// Races an anchor at three radii a tick past some posts, and then removes it. Before each frame,
/// `area` gives the area from the anchor and the predicted world. Returns who ever ran on the wrong
/// ticks.
fn missed_in_a_race(
    topology: Topology,
    space: Space,
    area: impl Fn(Area, &World) -> Area,
) -> BTreeSet<&'static str> {
    let (mut pair, seed, camera) =
        (Pair::leading_by(topology, 8), Seed { space, ..Seed::default() }, vec3(0, 50, 0));
    let [anchor, by_camera] = [seed, seed.at(camera)].map(|seed| pair.plant(seed));
    // After tick `t` the anchor is beside post `t + 1`, which therefore runs on tick `t + 1`.
    let posts: Vec<_> =
        (1..=12).map(|post| (post, pair.plant(seed.at(vec3(3 * post, fx!(0.5), 0))))).collect();
    pair.order(0, ME, Act::Steer(anchor, along_x(3)));
    pair.order(30, ME, Act::Remove(anchor));
    let mut missed = BTreeSet::new();
    for _ in 0..100 {
        let area = area(Area::around(anchor, Fx::ONE).or_at(camera), pair.me().predicted());
        pair.me().set_area(ME, area);
        let frame = pair.step();
        let mut expect = |who, entity, ticks| {
            missed.extend((predicted_steps(&frame, entity) != ticks).then_some(who))
        };
        if frame.now < 30 {
            expect("the anchor", anchor, frame.now - frame.known);
        }
        for &(post, entity) in &posts {
            expect("a post", entity, i32::from(frame.known < post && post <= frame.now));
        }
        expect("the one by the camera", by_camera, (frame.now - frame.known.max(30)).max(0));
    }
    assert!(pair.step().known > 32);
    pair.finish();
    missed
}

#[test]
fn a_fast_anchor_and_what_it_passes_run_on_every_predicted_tick_and_then_the_fall_back_takes_over()
{
    both(|topology| {
        for space in [Space::Flat, Space::Solid] {
            assert_eq!(
                missed_in_a_race(topology, space, |area, _| area),
                BTreeSet::new(),
                "{space:?}"
            );
        }
    });
}

#[test]
fn a_centre_that_is_set_once_for_each_update_fails_that_race() {
    both(|topology| {
        let missed = missed_in_a_race(topology, Space::Flat, |area, world| {
            Area::at(area.centre(world), area.radius)
        });
        assert!(missed.contains("the anchor") && missed.contains("a post"), "{missed:?}");
    });
}

#[test]
fn the_area_is_a_circle_or_a_sphere_and_some_entities_are_never_culled() {
    both(|topology| {
        let mut pair = Pair::leading_by(topology, 4);
        let (near, far) = (Seed::default(), Seed::default().at(along_x(50)));
        let roots = [near, far].map(|seed| Some(pair.plant(seed)));
        let cases = [
            ("on the circle", Seed { space: Space::Flat, ..near.at(vec3(3, 4, 0)) }, true),
            (
                "in the square's corner",
                Seed { space: Space::Flat, ..near.at(vec3(4, 4, 0)) },
                false,
            ),
            ("in the sphere", near.at(vec3(2, 2, 4)), true),
            ("above the sphere", near.at(vec3(3, 3, 3)), false),
            ("relayed inside", Seed { kind: Kind::Relay, ..near }, false),
            ("soft inside", Seed { kind: Kind::Soft, ..near }, true),
            ("soft outside", Seed { kind: Kind::Soft, ..far }, false),
            ("mine", Seed { owner: Some(ME), ..far }, true),
            ("the foe's", Seed { owner: Some(FOE), ..far }, false),
            ("without a position", Seed { space: Space::Nowhere, ..far }, true),
            ("always predicted", Seed { kind: Kind::Always, ..far }, true),
            ("a far child of a near root", Seed { parent: roots[0], ..far }, true),
            ("far, and jointed to a near root", Seed { tether: roots[0], ..far }, true),
            ("near, and jointed to a far root", Seed { tether: roots[1], ..near }, false),
            ("a near child of a far root", Seed { parent: roots[1], ..near }, false),
        ];
        let cases = cases.map(|(name, seed, runs)| (name, pair.plant(seed), runs));
        pair.me().set_area(ME, Area::at(Vec3::ZERO, fx!(5)));
        pair.rest(10);
        pair.watch(10, |frame| {
            for (name, entity, runs) in cases {
                let ticks = if runs { frame.now - frame.known } else { 0 };
                assert_eq!(predicted_steps(frame, entity), ticks, "{name} {frame}");
                assert_eq!(frame.view.is_relayed(entity), !runs, "{name} {frame}");
            }
        });
        pair.me().set_area(ME, None);
        let frame = pair.step();
        assert_eq!(predicted_steps(&frame, cases[1].1), frame.now - frame.known);
        pair.finish();
    });
}

#[test]
fn each_local_player_has_an_area() {
    let mut rig = crate::rig::Rig::new(1, Link::new(100.0, 0.0, 0.0), |_| Pad::default());
    let peer = || retick_netcode::Session::peer(Yard, Rules { crowd: 32 });
    rig.add(0, peer().local(0).local(1).remote(2, 1));
    rig.add(1, peer().remote(0, 0).remote(1, 0).local(2));
    rig.session(0).set_area(Player(0), Area::at(along_x(3), fx!(1.5)));
    rig.session(0).set_area(Player(1), Area::at(along_x(20), fx!(0.5)));
    rig.start();
    rig.run(20);
    let (predicted, verified) =
        (rig.nodes[&0].session.predicted(), rig.nodes[&0].session.verified());
    let running = (1..)
        .zip(verified.entities())
        .filter(|&(_, &it)| mote(predicted, it) != mote(verified, it));
    assert_eq!(running.map(|(x, _)| x).collect::<Vec<_>>(), [2, 3, 4, 20]);
}

#[test]
fn among_1000_an_entity_inside_is_predicted_exactly_dice_included() {
    both(|topology| {
        let mut pair = Pair::new(Yard, Rules { crowd: 1000 }, topology, topology.link_for_lead(6));
        let centre = vec3(16, 16, 0);
        pair.me().set_area(ME, Area::at(centre, fx!(4)));
        let (mut predicted, mut compared) = (BTreeMap::new(), 0);
        pair.watch(20, |frame| {
            let inside = frame
                .predicted
                .iter::<Flat>()
                .filter(|(_, it)| it.at.is_within(centre.truncate(), fx!(3.8)));
            predicted
                .entry(frame.now)
                .or_insert_with(|| inside.map(|(id, it)| (id, *it)).collect::<Vec<_>>());
            for (entity, flat) in predicted.get(&frame.known).into_iter().flatten() {
                assert_eq!(frame.verified.get(*entity), Some(flat), "{frame}");
                compared += 1;
            }
        });
        assert!(compared > 1000);
        pair.finish();
    });
}

#[test]
fn an_area_with_a_twentieth_of_1000_bodies_cuts_predicted_steps_fivefold_and_changes_no_hash() {
    let rules = retick_arena::Rules { bodies: 1000, ..Default::default() };
    let play = |radius: Option<Fx>| {
        let script = |request: retick_netcode::InputRequest| retick_arena::Pad {
            x: (request.tick.0 / 4 % 2 * 100) as i8,
            y: 0,
        };
        let mut rig = crate::rig::Rig::new(1, Link::new(150.0, 0.0, 0.0), script);
        for seat in [0, 1] {
            rig.add(seat.into(), crate::rig::peer(Arena::default(), rules, seat, 2));
            rig.session(seat.into()).set_policy_for_all(Policy::Full);
        }
        rig.session(0).set_area(ME, radius.map(|radius| Area::at(Vec3::ZERO, radius)));
        rig.start();
        rig.run(60);
        rig.assert_agreement(Arena::default());
        let session = rig.session(0);
        let running =
            session.view().entities().filter(|&(it, _)| !session.view().is_relayed(it)).count();
        (session.stats().predicted_entity_steps, running, session.hash_at(Tick(50)).unwrap())
    };
    let (whole, culled) = (play(None), play(Some(fx!(8))));
    assert!((40..70).contains(&culled.1), "{} entities run", culled.1);
    assert!(culled.0 * 5 <= whole.0, "{} steps against {}", culled.0, whole.0);
    assert_eq!(culled.2, whole.2);
}
