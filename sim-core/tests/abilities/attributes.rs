//! Bases, bounds and the order in which modifiers combine.

use retick::abilities::Operation::{Add, Divide, Multiply, Override};
use retick::abilities::*;
use retick::prelude::*;

use crate::fixture::{Duel, definitions};

/// With an infinite effect on my armour for each modifier, named by its index.
fn with_modifiers(modifiers: &[(Operation, Fx)]) -> Duel {
    let effects = modifiers.iter().enumerate().map(|(index, &(operation, value))| {
        EffectDef::infinite(&index.to_string())
            .modifier(ModifierDef::new("armour", operation, value))
    });
    let mut duel = Duel::with(&effects.fold(definitions(), Definitions::effect));
    duel.set_base("armour", 100);
    duel
}

#[test]
fn modifiers_combine_by_the_formula_in_whatever_order_they_arrive() {
    let modifiers = [
        (Add, fx!(30)),
        (Add, fx!(-10)),
        (Multiply, fx!(1.7)),
        (Multiply, fx!(0.8)),
        (Divide, fx!(2)),
        (Divide, fx!(3)),
    ];
    let mut duel = with_modifiers(&modifiers);
    for permutation in 0..720 {
        let (mut left, mut digits, mut handles) = (vec![0, 1, 2, 3, 4, 5], permutation, Vec::new());
        for size in (1..=6).rev() {
            handles.push(duel.apply(&left.remove(digits % size).to_string()).unwrap().unwrap());
            digits /= size;
        }
        assert_eq!(duel.my("armour"), 45, "(100 + 20) × 1.5 / 4");
        handles
            .into_iter()
            .for_each(|handle| assert!(duel.edit(|rules, sim, _| rules.remove(sim, handle))));
        assert_eq!(duel.my("armour"), 100);
    }
}

#[test]
fn the_override_defined_last_wins_whenever_it_arrives() {
    for order in [["0", "1", "2"], ["2", "1", "0"]] {
        let mut duel = with_modifiers(&[(Override, fx!(9)), (Override, fx!(7)), (Add, fx!(50))]);
        order.iter().for_each(|effect| _ = duel.apply(effect).unwrap());
        assert_eq!(duel.my("armour"), 7);
    }
}

#[test]
fn factors_that_sum_below_zero_stop_at_zero() {
    let mut duel = with_modifiers(&[(Multiply, fx!(0.4))]);
    let values = [(); 2].map(|()| duel.apply("0").map(|_| duel.my("armour")));
    assert_eq!(values, [Ok(40), Ok(0)]);
}

#[test]
fn a_modifier_leaves_the_base_alone_and_follows_it() {
    let mut duel = Duel::new();
    duel.apply("slow").unwrap();
    duel.set_base("speed", 20);
    let base = duel.rules.base(&duel.game.world, duel.me, duel.rules.attribute("speed").unwrap());
    assert_eq!((base, duel.my("speed")), (fx!(20), 12));
}

#[test]
fn bounds_hold_the_base_and_the_current_value() {
    let mut duel = Duel::new();
    let mana = duel.rules.attribute("mana").unwrap();
    let moved =
        [50, -130, 10].map(|by| duel.edit(|rules, sim, me| rules.change(sim, me, mana, by.into())));
    assert_eq!(moved, [fx!(0), fx!(-100), fx!(10)]);
    duel.set_base("speed", 38);
    duel.apply("haste").unwrap();
    assert_eq!(duel.watch(3, |duel| duel.my("speed")), [40, 40, 38]);
}

#[test]
fn a_cap_that_falls_takes_the_base_down_and_one_that_rises_gives_nothing() {
    let mut duel = Duel::new();
    duel.apply("vigour").unwrap();
    assert_eq!((duel.my("max_health"), duel.my("health")), (550, 500));
    duel.set_base("health", 900);
    assert_eq!(duel.my("health"), 550);
    duel.run(100);
    duel.apply("vigour").unwrap();
    assert_eq!(duel.my("health"), 500);
}

#[test]
fn strength_scales_changes_additions_and_factors() {
    let mut duel = Duel::new();
    for effect in ["drain", "haste", "slow"] {
        duel.edit(|rules, sim, me| {
            rules.apply(sim, me, rules.effect(effect).unwrap().by(me).strength(Fx::HALF))
        })
        .unwrap();
    }
    assert_eq!((duel.my("mana"), duel.my("speed")), (75, 10), "(10 + 2.5) × 0.8");
}

#[test]
fn a_calculation_decides_the_amount_and_a_shield_takes_it_first() {
    let mut duel = Duel::new();
    duel.set_base("armour", 10);
    duel.set_base("shield", 25);
    let after = [(); 3]
        .map(|()| duel.apply("hit").map(|_| (duel.my("shield"), duel.my("health"))).unwrap());
    assert_eq!(after, [(5, 500), (0, 485), (0, 465)]);
}

#[test]
fn replacing_the_effect_that_raises_a_cap_loses_nothing() {
    let raise = ModifierDef::new("max_health", Add, 100);
    let feast = EffectDef::infinite("feast").grants("fed").removes("fed").modifier(raise);
    let mut duel = Duel::with(&definitions().tag("fed").effect(feast));
    duel.apply("feast").unwrap();
    duel.set_base("health", 600);
    duel.apply("feast").unwrap();
    assert_eq!((duel.my("health"), duel.my_stacks()), (600, vec![1]));
}
