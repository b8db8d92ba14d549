//! Costs, cooldowns, steps, cancelling and keys.

use retick::abilities::*;
use retick::prelude::*;

use crate::fixture::{Bolt, Duel, definitions};

#[test]
fn steps_follow_one_another_and_all_carry_the_key() {
    let mut duel = Duel::new();
    duel.cast("fireball");
    assert_eq!(duel.listen(12), ["0: cast Started", "3: bolt", "3: throw Once", "5: cast Ended"]);

    duel.run(20);
    let key = duel.cast("fireball");
    let seen = duel.watch(10, |duel| {
        assert!(duel.game.runner.occurrences().all(|it| it.key == Some(key)));
        let cast = duel.rules.casts(&duel.game.world, duel.me).next();
        let animated = duel.rules.animation(&duel.game.world, duel.me).is_some();
        assert_eq!(
            (duel.i_am("ability.spell"), animated),
            (cast.is_some(), cast.is_some_and(|it| it.step < 3))
        );
        cast.map_or(('-', false), |it| {
            (char::from(b'0' + it.step), duel.i_am("state.rooted") == (it.step == 0))
        })
    });
    assert_eq!(seen.iter().map(|it| it.0).collect::<String>(), "000223333-");
    assert!(seen[..9].iter().all(|it| it.1), "only the wind-up roots");
    let (bolt, Bolt(aim)) = duel.game.world.iter().next_back().unwrap();
    assert_eq!((duel.game.world.key_of(bolt), *aim), (Some(key), Vec3::Y));
}

#[test]
fn a_cost_is_paid_only_by_an_accepted_ability() {
    let mut duel = Duel::new();
    duel.set_base("mana", 39);
    assert_eq!((duel.try_cast("fireball"), duel.my("mana")), (Err(Refusal::CannotAfford), 39));
    duel.set_base("mana", 40);
    assert_eq!((duel.try_cast("fireball"), duel.my("mana")), (Ok(()), 0));
}

#[test]
fn a_cooldown_of_seven_ticks_allows_every_seventh_tick() {
    let mut duel = Duel::new();
    for tick in 0..22 {
        assert_eq!(
            duel.try_cast("dash"),
            if tick % 7 == 0 { Ok(()) } else { Err(Refusal::OnCooldown) }
        );
        let dash = duel.rules.ability("dash").unwrap();
        assert_eq!(duel.rules.cooldown_ticks(&duel.game.world, duel.me, dash), Some(7 - tick % 7));
    }
    duel.edit(|rules, sim, me| rules.set_cooldown(sim, me, rules.ability("dash").unwrap(), 0));
    assert_eq!(duel.try_cast("dash"), Ok(()));
}

#[test]
fn hit_stop_holds_steps_and_cooldowns() {
    let mut duel = Duel::new();
    duel.try_cast("fireball").unwrap();
    duel.edit(|_, sim, _| sim.clock().stop_for(4));
    assert_eq!(duel.listen(22), ["6: bolt", "6: throw Once", "8: cast Ended"]);
    assert_eq!([(); 2].map(|()| duel.try_cast("fireball")), [Err(Refusal::OnCooldown), Ok(())]);
}

#[test]
fn each_refusal_names_its_cause() {
    let mut duel = Duel::new();
    assert_eq!(duel.try_cast("finisher"), Err(Refusal::MissingTag));
    assert_eq!([(); 2].map(|()| duel.try_cast("bash")), [Ok(()), Err(Refusal::AlreadyRunning)]);
    duel.apply("soak").unwrap();
    assert_eq!(duel.try_cast("dash"), Err(Refusal::Blocked));
    let bolt = duel.rules.ability("bolt").unwrap();
    duel.edit(|rules, sim, me| rules.revoke(sim, me, bolt));
    assert_eq!(duel.try_cast("bolt"), Err(Refusal::NotGranted));
    duel.edit(|rules, sim, me| rules.grant(sim, me, bolt)).unwrap();
    assert_eq!(duel.rules.is_ready(&duel.game.world, duel.me, bolt), Ok(()));

    let from_the_wire = AbilityId::decode(&[0xff, 0xff]).unwrap();
    let undefined =
        duel.edit(|rules, sim, me| rules.activate(sim, me, Activation::new(from_the_wire)));
    assert_eq!(undefined, Err(Refusal::Undefined));
    assert_eq!(
        duel.rules.is_ready(&duel.game.world, Entity::from_bits(1), bolt),
        Err(Refusal::NotAnActor)
    );
    assert_eq!(Refusal::from_reason(Reason::DEPENDENCY), None);
}

#[test]
fn an_actor_has_room_for_only_so_many_abilities() {
    let names: Vec<_> = (0..=MAX_GRANTED).map(|index| index.to_string()).collect();
    let chants =
        names.iter().map(|name| AbilityDef::new(name).cost("mana", 1).step(StepDef::new(99)));
    let mut duel = Duel::with(&chants.fold(definitions(), Definitions::ability));
    let ids: Vec<_> = names.iter().map(|name| duel.rules.ability(name).unwrap()).collect();
    assert_eq!(duel.edit(|rules, sim, me| rules.make_actor(sim, me, &ids)), Err(Refusal::Full));
    duel.edit(|rules, sim, me| rules.make_actor(sim, me, &ids[..MAX_GRANTED])).unwrap();
    assert_eq!(
        duel.edit(|rules, sim, me| rules.grant(sim, me, ids[MAX_GRANTED])),
        Err(Refusal::Full)
    );
    names[..MAX_CASTS].iter().for_each(|name| duel.try_cast(name).unwrap());
    assert_eq!((duel.try_cast(&names[MAX_CASTS]), duel.my("mana")), (Err(Refusal::Full), 96));
}

#[test]
fn a_stun_interrupts_a_wind_up_and_the_cost_stands() {
    let mut duel = Duel::new();
    duel.try_cast("fireball").unwrap();
    duel.suffer("stun");
    assert_eq!(duel.listen(10), ["0: stars Started", "0: cast Ended"]);
    assert_eq!(
        (duel.my("mana"), duel.i_am("ability"), duel.try_cast("bolt")),
        (60, false, Err(Refusal::Blocked))
    );
}

#[test]
fn a_follow_up_needs_its_opener_and_cancels_it() {
    let mut duel = Duel::new();
    duel.try_cast("bolt").unwrap();
    duel.cast("finisher");
    assert_eq!(duel.listen(12), ["0: cast Ended", "0: hurt Once"]);
    assert_eq!(duel.value_in(&duel.game.world, duel.foe, "health"), fx!(470));
}

#[test]
fn the_game_can_cancel_by_id_or_by_tag_and_end_a_step_early() {
    let mut duel = Duel::new();
    let [bolt, fireball] = ["bolt", "fireball"].map(|name| duel.rules.ability(name).unwrap());
    let key = duel.cast("fireball");
    duel.try_cast("bolt").unwrap();
    assert!(duel.edit(|rules, sim, me| rules.end_step(sim, me, fireball)));
    assert_eq!(duel.game.runner.occurrences().map(|it| it.key).collect::<Vec<_>>(), [Some(key); 2]);
    let cast = duel.rules.casts(&duel.game.world, duel.me).next().unwrap();
    assert_eq!((cast.step, cast.step_remaining_ticks), (2, 2));
    assert_eq!(
        [(); 2].map(|()| duel.edit(|rules, sim, me| rules.cancel(sim, me, bolt))),
        [true, false]
    );
    assert_eq!(
        duel.edit(|rules, sim, me| rules.cancel_tagged(sim, me, rules.tag("ability").unwrap())),
        1
    );
    assert!(!duel.edit(|rules, sim, me| rules.end_step(sim, me, fireball)));
}

#[test]
fn abilities_activated_on_one_tick_each_keep_their_own_key() {
    let mut duel = Duel::new();
    let keys = ["dash", "fireball", "bolt", "dash"].map(|ability| duel.cast(ability));
    duel.run(4);
    let world = &duel.game.world;
    assert_eq!(
        keys.map(|key| world.verdict(key) == Some(Verdict::Accepted)),
        [true, true, true, false]
    );
    assert_eq!(
        world.iter::<Bolt>().map(|(bolt, _)| world.key_of(bolt).unwrap()).collect::<Vec<_>>(),
        [keys[2], keys[1]]
    );
    assert_eq!(duel.my("mana"), 40);
}

#[test]
fn two_stuns_that_land_together_both_land() {
    let mut duel = Duel::new();
    duel.cast("bash");
    duel.game.command(Player(1), duel.casting("bash", duel.me));
    assert_eq!(duel.listen(4), ["2: stars Started", "2: stars Started"]);
}

#[test]
fn a_respawn_ends_the_cues_and_resets_the_actor() {
    let mut duel = Duel::new();
    duel.suffer("poison");
    duel.try_cast("bolt").unwrap();
    duel.edit(|rules, sim, me| rules.make_actor(sim, me, &[rules.ability("bolt").unwrap()]))
        .unwrap();
    let ended: Vec<_> = duel.game.runner.occurrences().map(|it| duel.tell(&it)).collect();
    assert_eq!(ended, ["cast Ended", "bubbles Ended"]);
    assert_eq!((duel.my("mana"), duel.my_stacks(), duel.try_cast("bolt")), (100, vec![], Ok(())));
}
