//! What a client is told of what it does see, and what that costs.

use retick::What;
use retick::prelude::*;
use retick_harness::{Scenario, Subject};
use retick_netcode::Event;
use retick_physics::d2::{Body, Joint};

use crate::masque::*;
use crate::rig::{Rig, SERVER};

fn history(rig: &mut Rig<Masque>, entity: Entity) -> Vec<What<News>> {
    rig.node(0).notices_of(entity).iter().map(|notice| notice.what).collect()
}

#[test]
fn coming_and_going_is_told_apart_from_spawning_and_dying_and_keeps_the_id() {
    // Seat 1 walks up to seat 0, away again, and back.
    let walk = |tick: Tick| [0, -1, 1, -1, 0][(tick.0 as usize / 100).min(4)];
    let mut rig = served(
        APART,
        2,
        5,
        |server| server,
        move |it| if it.player.0 == 1 { walk(it.tick) } else { 0 },
    );
    rig.run(450);
    let other = dancer(rig.session(SERVER).verified(), 1).unwrap();
    let mask = rig.session(0).verified().children_of(other).next().unwrap();
    rig.session(1).command(Player(1), Move::Unmask).unwrap();
    rig.run(40);
    let visits = |prefab| {
        vec![What::CameIntoView(prefab), What::LeftView(prefab), What::CameIntoView(prefab)]
    };
    assert_eq!(history(&mut rig, other), visits(DANCER));
    assert_eq!(history(&mut rig, mask), [visits(MASK), vec![What::Disappeared(MASK)]].concat());
    // One is far away, and the other reaches near.
    assert_eq!([CLOCK, FLOOR].map(|prefab| count(rig.session(0).verified(), prefab)), [1, 1]);
}

#[test]
fn nothing_flickers_at_the_edge_or_behind_a_pillar() {
    let sway = |tick: Tick| if (tick.0 / 3).is_multiple_of(2) { -1 } else { 1 };
    let rules = Rules { spacing: 10, ..APART };
    let mut rig = served(
        rules,
        2,
        0,
        |server| server,
        move |it| if it.player.0 == 1 { sway(it.tick) } else { 0 },
    );
    let other = dancer(rig.session(SERVER).verified(), 1).unwrap();
    let mut seen_at = Vec::new();
    for frame in 0..200 {
        _ = (frame % 8 == 0)
            .then(|| rig.session(1).command(Player(1), Move::Cloak(frame % 16 == 8)));
        rig.step();
        let world = rig.session(0).verified();
        seen_at.extend(world.position_of(other).map(|at| (at.x > RADIUS, world.is_stale(other))));
    }
    assert!(
        [(true, false), (false, false)].iter().all(|case| seen_at.contains(case))
            && seen_at.iter().any(|it| it.1)
    );
    assert_eq!(history(&mut rig, other).len(), 1);
    rig.session(1).command(Player(1), Move::Cloak(true)).unwrap();
    rig.run(40);
    assert_eq!(history(&mut rig, other).last(), Some(&What::LeftView(DANCER)));
}

#[test]
fn over_its_budget_near_things_go_first_and_nothing_starves_or_comes_apart() {
    let (rules, budget) = (Rules { balls: 400, are_roped: true, spacing: 1 }, 12_000);
    let mut rig = served(rules, 1, 2, |server| server.view_budget(budget), |_| 0);
    rig.run(120);
    let (before, mut stale_since, mut longest_wait) =
        (rig.session(0).stats().bytes_received, Vec::new(), 0);
    // How often the balls within 4 m and past 8 m were there, and were stale.
    let mut samples = [[0; 2]; 2];
    for frame in 0..600 {
        rig.step();
        let world = rig.session(0).verified();
        assert!(
            world
                .iter::<Joint>()
                .all(|(_, joint)| joint.bodies.iter().all(|&body| world.contains(body)))
        );
        assert_eq!(2 * world.iter::<Joint>().count(), count(world, BALL));
        stale_since.retain(|&(ball, _)| world.is_stale(ball));
        for (ball, body) in world.iter::<Body>() {
            if world.is_stale(ball) && stale_since.iter().all(|known| known.0 != ball) {
                stale_since.push((ball, frame));
            }
            if !(fx!(4)..fx!(8)).contains(&body.position.length()) {
                let sample = &mut samples[usize::from(body.position.length() > fx!(4))];
                *sample = [sample[0] + 1, sample[1] + u32::from(world.is_stale(ball))];
            }
        }
        longest_wait = longest_wait.max(stale_since.first().map_or(0, |oldest| frame - oldest.1));
    }
    let (bytes_per_second, [near, far]) = (
        (rig.session(0).stats().bytes_received - before) / 10,
        samples.map(|[all, stale]| 1000 * (all - stale) / all),
    );
    println!(
        "{bytes_per_second} B/s; current on {near} and {far} of 1000 ticks; the longest wait is {longest_wait}"
    );
    assert!((u64::from(budget) * 8 / 10..=budget.into()).contains(&bytes_per_second));
    assert!(near > far * 3 / 2 && (10..400).contains(&longest_wait));
}

#[test]
fn bodies_that_meet_nothing_cost_nothing_and_are_predicted_exactly() {
    let bytes_with = |balls| {
        let mut rig =
            served(Rules { balls, ..APART }, 1, 0, |server| server.view_radius(fx!(500)), |_| 0);
        // By then they have flown apart.
        rig.run(1500);
        let (before, predicted) =
            (rig.session(0).stats().bytes_received, rig.session(0).predicted().clone());
        rig.run(60);
        let truth = rig.session(SERVER).world_at(predicted.tick()).unwrap();
        assert!(truth.iter::<Body>().all(|(ball, &at)| body(&predicted, ball) == at));
        rig.session(0).stats().bytes_received - before
    };
    let [none, many] = [0, 16].map(bytes_with);
    assert!(many < none + 200, "{many} against {none}");
}

#[test]
fn a_view_that_goes_wrong_is_found_out_and_sent_afresh() {
    let mut rig = served(Rules { balls: 9, ..APART }, 1, 5, |server| server, |_| 1);
    rig.session(0).tamper_at(Tick(40));
    rig.run(120);
    let told = rig.node(0).find(|event| match event {
        Event::Desync(desync) => Some(("desync", desync.tick <= Tick(56))),
        Event::Repaired { tick } => Some(("repaired", *tick < Tick(80))),
        _ => None,
    });
    assert_eq!(told, [("desync", true), ("repaired", true)]);
    let view = rig.session(0).verified().clone();
    let (own, truth) =
        (dancer(&view, 0).unwrap(), rig.session(SERVER).world_at(view.tick()).unwrap());
    assert_eq!(view.get::<Place>(own), truth.get::<Place>(own));
}

#[test]
fn ten_times_the_world_costs_a_client_no_more() {
    let cost_with = |balls| {
        let rules = Rules { balls, ..APART };
        let mut rig = served(rules, 1, 0, |server| server, |_| 0);
        rig.run(150);
        let (mut node, steps) = (rig.crash(0), |node: &crate::rig::Node<Masque>| {
            node.session.stats().predicted_entity_steps
        });
        let stepped = steps(&node) * 100 / u64::from(node.session.verified().tick().0);
        (node.events, node.log) = Default::default();
        let held = -allocation_counter::measure(|| drop(node)).bytes_current;
        [held as u64, stepped]
    };
    let [small, large] = [1000, 10_000].map(cost_with);
    println!("bytes held and entities stepped: {small:?} against {large:?}");
    assert!((0..2).all(|figure| 2 * large[figure] <= 3 * small[figure]));
}

#[test]
fn views_hold_under_every_policy_and_a_leak_in_one_fails_the_run() {
    let rules = |scenario: &Scenario| Rules { balls: scenario.bodies, are_roped: true, spacing: 6 };
    let subject = Subject::with_config(|| Masque(None), rules);
    let settings = "topology = 'server'\nreplication = 'visible'\nplayers = 3\nspectators = 1\nbodies = 30\nticks = 300";
    let scenario = |more: &str| {
        Scenario::parse(&format!("{settings}\n{more}\n[link]\nloss_percent = 10")).unwrap()
    };
    for (seed, policy) in
        ["game", "full", "relay", "soft", "owned", "mixed"].into_iter().enumerate()
    {
        let more = format!(
            "seed = {seed}\npolicy = '{policy}'\nview_radius = 5\nview_budget = {}",
            3000 << seed
        );
        subject.run(&scenario(&more)).unwrap().assert_ok();
    }
    // The server of this one shows more than the rule that the others are checked by.
    let built = std::sync::atomic::AtomicU32::new(0);
    let game = move || {
        Masque(
            (built.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 3)
                .then_some(Leak::Distance),
        )
    };
    let outcome = Subject::with_config(game, rules).run(&scenario("view_radius = 2")).unwrap();
    assert!(
        outcome.failures.iter().any(|failure| failure.message.contains("may not see")),
        "{outcome}"
    );
}
