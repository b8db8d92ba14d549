//! Where the fighters end up: push-back, walls, push boxes, and turning to face each other.

use retick::prelude::*;
use retick_physics::fighting::Pusher;

use crate::{Duel, Fighter, FrameData, fighter};

/// A push-back slower than this, in centimetres a tick, is over.
const LEAST_SLIDE: Fx = fx!(0.25);

pub(crate) fn keep_apart(sim: &mut Sim<Duel>, data: &FrameData) {
    let Some(pair) = fighter::pair(sim) else {
        return sim.each(|_, alone: &mut Fighter| {
            alone.at.x += data.walls().confine(alone.pose(data).push_box())
        });
    };
    let mut fighters = fighter::both(sim, pair);
    slide(&mut fighters, data, pair.map(|entity| sim.pace_of(entity)));
    let moves = data.walls().separate(fighters.map(|fighter| Pusher::from(&fighter.pose(data))));
    let places = [0, 1].map(|side| fighters[side].at.x + moves[side]);
    for (side, mut fighter) in fighters.into_iter().enumerate() {
        fighter.at.x = places[side];
        if fighter.action.is_free() {
            fighter.facing = fighter.facing.toward(places[1 - side] - places[side]);
        }
        if !sim.is_frozen(pair[side]) {
            sim.insert(pair[side], fighter);
        }
    }
}

fn slide(fighters: &mut [Fighter; 2], data: &FrameData, paces: [Fx; 2]) {
    // Both are worked out before either moves, or the first seat would slide first.
    let knocks = [0, 1].map(|side| {
        data.walls()
            .push_back(fighters[side].pose(data).push_box(), fighters[side].slide * paces[side])
    });
    for (side, [moved, recoil]) in knocks.into_iter().enumerate() {
        if fighters[side].slide_recoils {
            fighters[1 - side].at.x += recoil;
        }
        let victim = &mut fighters[side];
        victim.at.x += moved;
        if paces[side] > Fx::ZERO {
            victim.slide = if victim.slide.abs() < LEAST_SLIDE {
                Fx::ZERO
            } else {
                victim.slide * data.slide_kept
            };
        }
    }
}
