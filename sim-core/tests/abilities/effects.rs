//! Lifetimes, periods, stacks, tags and removal.

use retick::What;
use retick::abilities::*;
use retick::prelude::*;

use crate::fixture::{Duel, definitions};

#[test]
fn a_timed_effect_lasts_as_long_from_a_command_as_from_the_end_of_that_tick() {
    let (mut early, mut late) = (Duel::new(), Duel::new());
    early.suffer("haste");
    for duel in [&mut early, &mut late] {
        duel.run(1);
    }
    late.apply("haste").unwrap();
    for mut duel in [early, late] {
        assert_eq!(
            duel.rules.effects(&duel.game.world, duel.me).next().unwrap().remaining_ticks,
            Some(3)
        );
        assert_eq!(duel.watch(4, |duel| duel.my("speed")), [15, 15, 10, 10]);
    }
}

#[test]
fn a_poison_bites_after_each_period_including_the_last() {
    let mut duel = Duel::new();
    let key = duel.suffer("poison");
    assert_eq!(duel.listen(12), ["0: bubbles Started", "4: hurt Once", "8: hurt Once"]);
    let last = duel.game.step().unwrap();
    assert_eq!(
        last.iter().map(|it| duel.tell(it)).collect::<Vec<_>>(),
        ["hurt Once", "bubbles Ended"]
    );
    assert!(last.iter().all(|it| it.key == Some(key) && it.source == Some(duel.me)));
    assert!(
        matches!(last[0].what, What::Event(cue) if cue.amount == fx!(-5) && cue.source == Some(duel.foe))
    );
    assert_ne!(last[0].kind, last[1].kind);
    assert_eq!((duel.listen(20).len(), duel.my("health")), (0, 485));
}

#[test]
fn a_tag_matches_its_parents_but_not_its_siblings() {
    let mut duel = Duel::new();
    duel.apply("stun").unwrap();
    assert_eq!(
        ["state.stunned", "state", "state.wet", "debuff"].map(|tag| duel.i_am(tag)),
        [true, true, false, false]
    );
    duel.cast("bolt");
    duel.run(20);
    assert!(!duel.i_am("state"));
    duel.try_cast("bolt").unwrap();
    assert_eq!(["ability", "ability.spell.fire"].map(|tag| duel.i_am(tag)), [true, false]);
}

#[test]
fn tags_admit_and_block_effects() {
    let mut duel = Duel::new();
    assert_eq!(duel.apply("shock"), Err(Refusal::MissingTag));
    duel.apply("soak").unwrap();
    duel.apply("ward").unwrap();
    assert_eq!((duel.apply("shock"), duel.apply("hit")), (Ok(None), Err(Refusal::Blocked)));
    duel.run(500);
    assert_eq!((duel.my("health"), duel.i_am("state.wet")), (450, true));
}

#[test]
fn a_suspended_effect_does_nothing_while_its_time_runs_on() {
    let mut duel = Duel::new();
    ["slow", "poison", "ward"].iter().for_each(|effect| _ = duel.apply(effect).unwrap());
    let seen =
        duel.watch(13, |duel| (duel.my("speed"), duel.my("health"), duel.i_am("debuff.poison")));
    assert_eq!(seen[..9], [(10, 500, true); 9]);
    assert_eq!(seen[9..], [(6, 500, true), (6, 500, true), (6, 495, false), (6, 495, false)]);
}

#[test]
fn stacks_by_source_are_separate_and_share_one_running_cue() {
    let mut duel = Duel::new();
    (0..3).for_each(|_| _ = duel.suffer("poison"));
    assert_eq!(duel.listen(2), ["0: bubbles Started"]);
    duel.apply("poison").unwrap();
    assert_eq!(duel.my_stacks(), [2, 1]);
    assert_eq!(duel.rules.running_cues(&duel.game.world, duel.me).count(), 1);
    let heard = duel.listen(20).into_iter().filter(|it| it.contains("bubbles"));
    assert_eq!(heard.collect::<Vec<_>>(), ["11: bubbles Ended"]);
    assert_eq!(duel.my("health"), 500 - 3 * 10 - 3 * 5);
}

/// Applies a 6-tick effect with a 3-tick period on ticks 0 and 2, from two sources. For ticks 1 to
/// 14, gives its stacks as its modifier shows them, and the running total of its periods.
fn stacked(stacking: Stacking) -> (String, String) {
    let effect = EffectDef::timed("mark", 6).period_ticks(3).stacking(stacking);
    let effect = effect.change(ChangeDef::new("shield", 1)).modifier(ModifierDef::new(
        "armour",
        Operation::Add,
        1,
    ));
    let mut duel = Duel::with(&definitions().effect(effect));
    duel.apply("mark").unwrap();
    let read = |duel: &Duel| (duel.my("armour").to_string(), duel.my("shield").to_string());
    let first = duel.watch(1, read);
    duel.suffer("mark");
    first.into_iter().chain(duel.watch(13, read)).unzip()
}

#[test]
fn each_refresh_rule_does_what_it_says() {
    let two = || Stacking::by_target(2);
    let expected = [
        (two(), "12222220000000", "00222444444444"),
        (Stacking::by_target(1), "11111110000000", "00111222222222"),
        (two().keep_duration(true), "12222000000000", "00222444444444"),
        (two().restart_period(true), "12222220000000", "00002224444444"),
        (two().expire_singly(true), "12222221111110", "00222444555666"),
    ];
    for (stacking, stacks, total) in expected {
        assert_eq!(stacked(stacking.clone()), (stacks.into(), total.into()), "{stacking:?}");
    }
}

#[test]
fn a_handle_removes_its_own_effect_once_and_never_a_later_one() {
    let mut duel = Duel::new();
    let [first, second] = [(); 2].map(|()| duel.apply("slow").unwrap().unwrap());
    assert_eq!(
        [(); 2].map(|()| duel.edit(|rules, sim, _| rules.remove(sim, first))),
        [true, false]
    );
    assert_eq!(duel.my("speed"), 6);
    duel.edit(|rules, sim, me| rules.make_actor(sim, me, &[])).unwrap();
    (0..2).for_each(|_| _ = duel.apply("slow").unwrap());
    assert!(!duel.edit(|rules, sim, _| rules.remove(sim, second)));
}

#[test]
fn removal_by_tag_takes_all_below_it_and_nothing_else() {
    for by_effect in [false, true] {
        let mut duel = Duel::new();
        ["slow", "soak", "poison"].iter().for_each(|effect| _ = duel.apply(effect).unwrap());
        if by_effect {
            duel.apply("cleanse").unwrap();
        } else {
            assert_eq!(
                duel.edit(|rules, sim, me| rules.remove_tagged(
                    sim,
                    me,
                    rules.tag("debuff").unwrap()
                )),
                2
            );
        }
        duel.run(20);
        assert_eq!((duel.my("speed"), duel.my("health"), duel.i_am("state.wet")), (10, 500, true));
    }
}

#[test]
fn a_full_actor_refuses_a_new_effect_but_still_takes_stacks_and_hits() {
    let mut duel = Duel::new();
    duel.apply("poison").unwrap();
    (1..MAX_EFFECTS).for_each(|_| _ = duel.apply("soak").unwrap());
    let before = duel.game.world.hash();
    assert_eq!((duel.apply("stun"), duel.game.world.hash()), (Err(Refusal::Full), before));
    assert!(duel.apply("poison").is_ok() && duel.apply("hit").is_ok());
}

#[test]
fn effects_follow_the_actors_clock() {
    let health_each_tick = |set_clock: fn(&mut retick::Clock)| {
        let mut duel = Duel::new();
        duel.apply("poison").unwrap();
        duel.edit(|_, sim, me| set_clock(sim.clock_of(me).unwrap()));
        duel.watch(30, |duel| duel.my("health"))
    };
    let bites = |health: Vec<i32>| {
        [495, 490, 485].map(|level| 1 + health.iter().position(|&it| it <= level).unwrap())
    };
    assert_eq!(bites(health_each_tick(|clock| clock.stop_for(5))), [9, 13, 17]);
    assert_eq!(bites(health_each_tick(|clock| clock.set_scale(Fx::HALF))), [8, 16, 24]);
    assert_eq!(bites(health_each_tick(|clock| clock.set_scale(fx!(3)))), [2, 3, 4]);
    assert_eq!(health_each_tick(|clock| clock.set_scale(Fx::MAX)), [485; 30]);
}

#[test]
fn a_calculation_may_despawn_its_target() {
    let fatal = EffectDef::infinite("doom")
        .period_ticks(1)
        .change(ChangeDef::new("life", -1).calculation("slay"));
    let all = Definitions::default().attribute(AttributeDef::new("life", 1)).effect(fatal);
    let slaying =
        Abilities::builder(Rulebook::new(&all).unwrap()).calculation("slay", |_, cx, hit| {
            cx.despawn_self();
            hit.amount
        });
    let (slaying, mut duel) = (slaying.build().unwrap(), Duel::new());
    duel.edit(|_, sim, me| slaying.apply(sim, me, slaying.effect("doom").unwrap())).unwrap();
    let (mut runner, _) = retick::engine::Runner::start(crate::fixture::Mages(slaying), (), 2, 60);
    runner.step(&mut duel.game.world, &duel.game.record, retick::engine::Mode::Verified).unwrap();
    assert_eq!(duel.rules.actors(&duel.game.world), [duel.foe]);
    assert_eq!(duel.apply("hit"), Err(Refusal::NotAnActor));
}
