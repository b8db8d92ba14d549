//! Hitting fighters: what every blow does, and the two that need no shot.

use retick::abilities::{Abilities, EffectId};
use retick::prelude::*;

use crate::{Arena, Event, Fighter, Spot, bodies, fighters};

const HIT_STOP_TICKS: u32 = 4;
const CRITICAL_CHANCE: Fx = fx!(0.1);
const BLAST_RADIUS: Fx = fx!(2.5);
const BLAST_SPEED: Fx = fx!(6);
const ZAP_RANGE: Fx = fx!(14);

/// A stretch of a straight line, along which something of some radius travels.
pub(crate) struct Sweep {
    pub from: Vec2,
    /// Of length 1.
    pub direction: Vec2,
    pub length: Fx,
    pub radius: Fx,
}

impl Sweep {
    pub fn at(&self, distance: Fx) -> Vec2 {
        self.from + self.direction * distance
    }

    /// The first of `spots` on the way who is up and is not the attacker, and how far along they
    /// are.
    pub fn first_victim(
        &self,
        world: &World,
        attacker: Entity,
        spots: impl Iterator<Item = (Entity, Spot)>,
    ) -> Option<(Fx, Entity)> {
        let reach = self.radius + Fighter::RADIUS;
        let near = spots
            .filter(|(_, spot)| (spot.at - self.from).abs().max_element() <= self.length + reach);
        near.filter_map(|(victim, spot)| {
            let along = (spot.at - self.from).dot(self.direction).clamp(Fx::ZERO, self.length);
            let touched = spot.at.is_within(self.at(along), reach);
            (touched && victim != attacker && fighters::is_up(world, victim))
                .then_some((along, victim))
        })
        .min()
    }
}

/// Lands `effect` on `victim`, with hit-stop. The event's source is whatever is being visited.
pub(crate) fn strike(
    abilities: &Abilities<Arena>,
    cx: &mut Cx<Arena>,
    attacker: Entity,
    victim: Entity,
    effect: EffectId,
) {
    let at = fighters::place_of(cx, victim);
    cx.emit(Event::Hit(at)).subject(victim);
    // Refused when a shield keeps a stun off.
    if abilities.apply(cx, victim, effect.by(attacker)).is_err() {
        return;
    }
    if let Some(fighter) = cx.get_mut::<Fighter>(victim) {
        fighter.last_hit_by = Some(attacker);
    }
    if let Some(clock) = cx.clock_of(victim) {
        clock.stop_for(HIT_STOP_TICKS);
    }
}

/// Now and then a blow counts double. The dice are the victim's, so blows elsewhere do not shift
/// them.
pub(crate) fn roll_damage(cx: &mut Cx<Arena>, amount: Fx) -> Fx {
    if cx.dice().chance(CRITICAL_CHANCE) { amount * 2 } else { amount }
}

pub(crate) fn blast(cx: &mut Cx<Arena>, at: Vec2) {
    bodies::scatter_balls(cx, at, BLAST_RADIUS, BLAST_SPEED);
    cx.emit(Event::Blast(at));
}

pub(crate) fn slam(abilities: &Abilities<Arena>, cx: &mut Cx<Arena>, effect: EffectId) {
    let (attacker, centre) = (cx.entity(), fighters::place_of(cx, cx.entity()));
    blast(cx, centre);
    // By row, as a query would skip the frozen fighters, and a blow on them is still predicted.
    for row in 0..cx.column::<Spot>().rows().len() {
        let (victim, spot) = (cx.column::<Spot>().entities()[row], cx.column::<Spot>().rows()[row]);
        if spot.at.is_within(centre, BLAST_RADIUS)
            && victim != attacker
            && fighters::is_up(cx, victim)
        {
            strike(abilities, cx, attacker, victim, effect);
        }
    }
}

/// A hitscan from where the attacker is, at the others as the attacker's player saw them.
pub(crate) fn zap(
    abilities: &Abilities<Arena>,
    cx: &mut Cx<Arena>,
    effect: EffectId,
    direction: Vec2,
) {
    let attacker = cx.entity();
    let beam = Sweep {
        from: fighters::place_of(cx, attacker),
        direction,
        length: ZAP_RANGE,
        radius: Fx::ZERO,
    };
    let found = cx.owner().and_then(|player| beam.first_victim(cx, attacker, cx.seen_by(player)));
    cx.emit(Event::Beam(beam.from, beam.at(found.map_or(ZAP_RANGE, |(along, _)| along))));
    if let Some((_, victim)) = found {
        strike(abilities, cx, attacker, victim, effect);
    }
}
