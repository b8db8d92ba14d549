//! Damage and costs against what effects add, and effects that start on the tick when others end.

use retick::Dice;
use retick::abilities::Operation::{Add, Multiply, Override};
use retick::abilities::*;
use retick::prelude::*;

use crate::fixture::{Duel, definitions};

fn bonus(name: &str, ticks: u32, attribute: &str, amount: i32) -> EffectDef {
    EffectDef::timed(name, ticks).modifier(ModifierDef::new(attribute, Add, amount))
}

/// I have 100 life, which nothing caps, and these effects are defined.
fn with(effects: impl IntoIterator<Item = EffectDef>) -> Duel {
    let all = definitions().attribute(AttributeDef::new("life", 100).min(0));
    Duel::with(&effects.into_iter().fold(all, Definitions::effect))
}

impl Duel {
    fn change(&mut self, attribute: &str, amount: i32) -> Fx {
        self.edit(|rules, sim, me| {
            rules.change(sim, me, rules.attribute(attribute).unwrap(), amount.into())
        })
    }
}

#[test]
fn damage_spends_a_bonus_before_the_base_so_its_end_kills_nobody() {
    for (damage, left, after) in [(30, 120, 100), (60, 90, 90), (120, 30, 30), (1000, 0, 0)] {
        let mut duel = with([bonus("aid", 10, "life", 50)]);
        duel.apply("aid").unwrap();
        assert_eq!(duel.change("life", -damage), Fx::from(left - 150));
        assert_eq!(duel.my("life"), left);
        duel.run(10);
        assert_eq!(duel.my("life"), after);
    }
}

#[test]
fn a_loss_lowers_the_value_by_just_that_much_under_any_modifier() {
    for (operation, value, shown, after) in
        [(Multiply, fx!(1.5), 150, 100), (Multiply, fx!(0.5), 50, 60), (Add, fx!(-70), 30, 80)]
    {
        let mut duel =
            with([EffectDef::timed("it", 10).modifier(ModifierDef::new("life", operation, value))]);
        duel.apply("it").unwrap();
        duel.change("life", -20);
        assert_eq!(duel.my("life"), shown - 20);
        duel.run(10);
        assert_eq!(duel.my("life"), after);
    }
    let mut duel =
        with([EffectDef::timed("it", 10).modifier(ModifierDef::new("life", Override, 7))]);
    duel.apply("it").unwrap();
    assert_eq!((duel.change("life", -20), duel.my("life")), (fx!(-20), 7));
}

#[test]
fn a_bonus_that_a_bound_hides_soaks_up_nothing() {
    let mut duel = with([bonus("rush", 10, "speed", 500)]);
    duel.apply("rush").unwrap();
    duel.change("speed", -5);
    assert_eq!(duel.my("speed"), 35);
    duel.run(10);
    assert_eq!(duel.my("speed"), 10);
}

#[test]
fn a_timed_shield_absorbs_and_costs_see_the_current_value() {
    let costly = AbilityDef::new("dash").cost("armour", 40).step(StepDef::new(0));
    let mut all = definitions().effect(bonus("guard", 10, "shield", 50));
    all.abilities.retain(|it| it.name != "dash");
    all = all
        .ability(costly)
        .effect(bonus("more", 10, "armour", 50))
        .effect(bonus("less", 10, "armour", -80));
    let mut duel = Duel::with(&all);
    duel.apply("guard").unwrap();
    let after = [(); 2]
        .map(|()| duel.apply("hit").map(|_| (duel.my("shield"), duel.my("health"))).unwrap());
    assert_eq!(after, [(20, 500), (0, 490)]);
    duel.apply("more").unwrap();
    assert_eq!((duel.try_cast("dash"), duel.my("armour")), (Ok(()), 10));
    duel.set_base("armour", 100);
    duel.apply("less").unwrap();
    assert_eq!((duel.try_cast("dash"), duel.my("armour")), (Err(Refusal::CannotAfford), 30));
}

#[test]
fn the_stack_that_is_renewed_or_expires_is_the_spent_one() {
    let mut duel =
        with([bonus("aid", 10, "life", 50).stacking(Stacking::by_target(2).expire_singly(true))]);
    (0..2).for_each(|_| _ = duel.apply("aid").unwrap());
    duel.change("life", -70);
    duel.apply("aid").unwrap();
    assert_eq!(duel.my("life"), 180);
    duel.run(10);
    assert_eq!(duel.my("life"), 150);
}

/// The reference keeps each bonus as a pool of its own.
#[test]
fn any_run_of_bonuses_hits_and_heals_agrees_with_a_list_of_pools() {
    let kinds = [(3, 20), (8, 50), (21, 35)];
    let mut duel =
        with(kinds.map(|(ticks, amount)| bonus(&ticks.to_string(), ticks, "life", amount)));
    let (mut draws, mut base, mut pools) = (0, 100, Vec::<(u32, i32)>::new());
    let mut dice = Dice::new(3, 0, &mut draws);
    for tick in 0..3000 {
        let (amount, &(ticks, worth)) = (dice.below(60) as i32, dice.pick(&kinds).unwrap());
        match dice.below(4) {
            0 if duel.apply(&ticks.to_string()).is_ok() => pools.push((tick + ticks, worth)),
            1 => base += duel.change("life", amount / 2).round_int(),
            2 => {
                duel.change("life", -amount);
                pools.sort_by_key(|pool| pool.0);
                let mut rest = amount;
                for (_, left) in &mut pools {
                    (*left, rest) = ((*left - rest).max(0), (rest - *left).max(0));
                }
                base = (base - rest).max(0);
            }
            _ => {}
        }
        duel.run(1);
        pools.retain(|pool| pool.0 > tick + 1);
        assert_eq!(
            duel.my("life"),
            base + pools.iter().map(|pool| pool.1).sum::<i32>(),
            "tick {tick}"
        );
    }
}

#[test]
fn an_effect_applied_on_the_tick_that_its_earlier_copy_ends_holds_for_its_whole_time() {
    let plain = || bonus("mark", 4, "armour", 1);
    for effect in [
        plain(),
        plain().stacking(Stacking::by_target(3)),
        plain().stacking(Stacking::by_target(3).keep_duration(true)),
        plain().stacking(Stacking::by_target(3).expire_singly(true)),
        plain().grants("combo").blocked_by("combo"),
    ] {
        let mut duel = with([effect]);
        duel.suffer("mark");
        (1..MAX_EFFECTS).for_each(|_| _ = duel.apply("soak").unwrap());
        duel.run(4);
        duel.suffer("mark");
        assert_eq!(duel.watch(6, |duel| duel.my("armour")), [1, 1, 1, 1, 0, 0]);
    }
}

#[test]
fn a_cap_that_is_renewed_as_it_ends_loses_nothing_and_a_last_period_still_bites() {
    let mut duel = Duel::new();
    duel.apply("vigour").unwrap();
    duel.set_base("health", 550);
    duel.run(88);
    duel.apply("poison").unwrap();
    duel.run(11);
    duel.suffer("vigour");
    duel.run(1);
    assert_eq!((duel.my("health"), duel.my_stacks()), (535, vec![1]));
}
