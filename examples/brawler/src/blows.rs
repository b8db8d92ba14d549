//! Who strikes whom on a tick, and what comes of it.

use retick::prelude::*;
use retick_physics::fighting::{Clash, clash_all_where, hit_stop};

use crate::{Action, Blow, Brawler, Event, FIGHTERS, Fighter};

/// Every pair is judged before anybody reacts, so blows trade.
pub(crate) fn exchange(game: &Brawler, sim: &mut Sim<Brawler>) {
    let (mut fighters, mut poses) = (List::<_, FIGHTERS>::new(), List::<_, FIGHTERS>::new());
    for (entity, &fighter) in
        sim.iter::<Fighter>().filter(|(_, it)| it.action != Action::Out).take(FIGHTERS)
    {
        // One who is held still, by hit-stop or by a policy, can be struck but does not strike.
        let can_strike = sim.pace_of(entity) > Fx::ZERO && !sim.is_frozen(entity);
        fighters.push((entity, fighter.victims, can_strike)).expect("no more were taken than fit");
        poses
            .push(fighter.pose(game, Fighter::place(sim, entity)))
            .expect("no more were taken than fit");
    }
    let may_land = |by: usize, on: usize, attack| {
        let (_, victims, can_strike) = &fighters[by];
        *can_strike && victims.may_land(fighters[on].0, attack)
    };
    for Clash { by, on, contact, .. } in clash_all_where(&poses, may_land) {
        let (attacker, victim, touch) = (fighters[by].0, fighters[on].0, contact.touch());
        if let Some(fighter) = sim.get_mut::<Fighter>(attacker) {
            fighter.victims.add(victim, touch.attack);
        }
        let away = poses[by].facing.toward(poses[on].at.x - poses[by].at.x);
        let launch = away.orient(vec2(touch.effect.launch[0], touch.effect.launch[1]));
        let is_hurt = strike(game, sim, [attacker, victim], touch.effect, launch);
        sim.emit(if is_hurt { Event::Hit(touch.at) } else { Event::Blocked(touch.at) })
            .source(attacker)
            .subject(victim);
    }
}

/// Says whether any of the blow got past a shield.
fn strike(
    game: &Brawler,
    sim: &mut Sim<Brawler>,
    [attacker, victim]: [Entity; 2],
    blow: &Blow,
    launch: Vec2,
) -> bool {
    let is_blocked = game.vitals(sim, victim).guard >= Fx::from(blow.damage);
    _ = game.abilities.apply(sim, victim, game.struck.by(attacker).strength(blow.damage));
    hit_stop(sim, [attacker, victim], blow.hit_stop_ticks);
    let (health, player) = (game.vitals(sim, victim).health, sim.owner_of(attacker));
    if let Some(fighter) = sim.get_mut::<Fighter>(victim).filter(|_| !is_blocked) {
        fighter.begin(Action::Stunned);
        (fighter.wait, fighter.last_hit_by) = (Timer::ticks(blow.stun_ticks), player);
        fighter.velocity = launch * ((fx!(3) - health / 50) / game.physique(fighter.build).weight);
    }
    !is_blocked
}
