//! Coming onto the stage, leaving it, and the end of the match.

use retick::prelude::*;
use retick_physics::BodyKind;
use retick_physics::d2::{self, Body, BodyDef, Collider, Shape};
use retick_physics::fighting::Facing;

use crate::stage::{BOUNDS, FIGHTER_LAYERS};
use crate::{Action, Bout, Brawler, Event, FIGHTER, FIGHTERS, Fighter, Profile, Score, set};

/// Where each seat starts, along the island.
const MARKS: [i32; FIGHTERS] = [-5, 5, -2, 2];
const OUT_TICKS: u32 = 60;
/// Above every platform.
const RETURN_HEIGHT: Fx = fx!(8);

fn is_endless(sim: &Sim<Brawler>) -> bool {
    sim.config().lives == 0
}

/// The score stands once the match has finished.
fn score_of(stage: &mut Stage, player: Option<Player>) -> Option<&mut Score> {
    let player = player.filter(|_| stage.finished_at().is_none())?;
    stage.resource_mut::<Bout>().score_mut(player)
}

pub(crate) fn join(game: &Brawler, sim: &mut Sim<Brawler>, player: Player) {
    let lives =
        sim.resource::<Bout>().score(player).map_or(sim.config().lives, |score| score.lives);
    if player.index() >= FIGHTERS || sim.finished_at().is_some() || lives == 0 && !is_endless(sim) {
        return;
    }
    let score = sim.resource_mut::<Bout>().scores[player.index()].get_or_insert_default();
    (score.lives, score.out_at) = (lives, None);
    let (x, half) = (Fx::from(MARKS[player.index()]), Fighter::HALF_SIZE);
    let build = Profile::of(sim, player).build;
    let fighter = Fighter { facing: Facing::Right.toward(-x), build, ..Fighter::default() };
    let entity = sim.spawn(FIGHTER).owner(player).with(fighter).id();
    let collider =
        Collider { layers: FIGHTER_LAYERS, ..Shape::capsule(half.y - half.x, half.x).into() };
    let def = BodyDef::new(BodyKind::Kinematic, vec2(x, half.y + fx!(0.01)), collider);
    d2::add_body(sim, entity, &def).expect("a fighter is in range");
    game.abilities.make_actor(sim, entity, &game.skills).expect("two skills fit");
}

pub(crate) fn leave(sim: &mut Sim<Brawler>, player: Player) {
    let tick = sim.tick();
    sim.despawn_owned(player);
    if let Some(score) = score_of(sim, Some(player)) {
        score.out_at.get_or_insert(tick);
    }
}

pub(crate) fn referee(game: &Brawler, sim: &mut Sim<Brawler>) {
    sim.each2(|cx, fighter: &mut Fighter, body: &mut Body| {
        let is_in =
            cx.resource::<Bout>().still_in().any(|player| Some(player) == cx.owner_of(cx.entity()));
        if fighter.action != Action::Out {
            if body.position.clamp(BOUNDS[0], BOUNDS[1]) != body.position {
                ring_out(cx, fighter, body.position);
            }
        } else if is_in && fighter.wait.advance(cx.pace()) {
            bring_back(game, cx, fighter, body);
        }
    });
    let bout = sim.resource::<Bout>();
    if !is_endless(sim) && sim.finished_at().is_none() && bout.is_decided() {
        let winner = bout.still_in().next();
        sim.resource_mut::<Bout>().winner = winner;
        winner.into_iter().for_each(|winner| set::count_win(sim, winner));
        sim.finish();
    }
}

fn ring_out(cx: &mut Cx<Brawler>, fighter: &mut Fighter, at: Vec2) {
    fighter.begin(Action::Out);
    fighter.wait = Timer::ticks(OUT_TICKS);
    cx.emit(Event::RingOut(at, fighter.last_hit_by)).verified_only();
    let (player, tick) = (cx.owner_of(cx.entity()), cx.tick());
    if let Some(score) = score_of(cx, player).filter(|score| score.lives > 0) {
        score.lives -= 1;
        score.out_at = (score.lives == 0).then_some(tick);
    }
    if let Some(score) = score_of(cx, fighter.last_hit_by) {
        score.ring_outs = score.ring_outs.saturating_add(1);
    }
}

fn bring_back(game: &Brawler, cx: &mut Cx<Brawler>, fighter: &mut Fighter, body: &mut Body) {
    let (entity, Fighter { facing, buffer, build, .. }) = (cx.entity(), *fighter);
    *fighter = Fighter { facing, buffer, build, has_air_jump: true, ..Fighter::default() };
    body.position = vec2(cx.dice().between(fx!(-4), fx!(4)), RETURN_HEIGHT);
    cx.teleport_self();
    game.abilities.make_actor(cx, entity, &game.skills).expect("two skills fit");
    cx.emit(Event::Returned(body.position));
}
