//! Fighters: entering, walking, being knocked out and coming back.

use retick::prelude::*;
use retick_physics::d2::Body;

use crate::{Arena, Event, bodies, floor};

/// A fighter, owned by its player.
pub const FIGHTER: Prefab = Prefab::new("fighter");

/// How far back a zap can look.
pub(crate) const TRACKED_TICKS: u8 = 24;
const DASH_SPEED: Fx = fx!(18);
const DOWN_TICKS: u32 = 120;

/// What a fighter has besides a body, a [`Spot`] and [vitals](Arena::vitals).
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fighter {
    /// The direction of the latest dash.
    pub lunge: Vec2,
    /// Runs while they are knocked out.
    pub down: Timer,
    /// Who scores if they are knocked out now.
    pub last_hit_by: Option<Entity>,
    /// Their score.
    pub knock_outs: u16,
}

impl Fighter {
    /// Every fighter's.
    pub const RADIUS: Fx = fx!(0.5);

    /// Moves a fighter in one jump, which no view smooths over.
    pub fn put(stage: &mut Stage, fighter: Entity, at: Vec2) {
        if let Some(body) = stage.get_mut::<Body>(fighter) {
            (body.position, body.velocity) = (at, Vec2::ZERO);
        }
        stage.insert(fighter, Spot { at });
        stage.teleport(fighter);
    }
}

/// Where a fighter can be hit. Its past is kept for zaps, which is why it is apart from the body.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The fighter's middle.
    #[state(blend)]
    pub at: Vec2,
}

pub(crate) fn of(world: &World, player: Player) -> Option<Entity> {
    world.find_owned::<Fighter>(player).map(|(entity, _)| entity)
}

pub(crate) fn place_of(world: &World, fighter: Entity) -> Vec2 {
    world.get::<Spot>(fighter).map_or(Vec2::ZERO, |spot| spot.at)
}

/// Whether the fighter is there, and not knocked out.
pub(crate) fn is_up(world: &World, fighter: Entity) -> bool {
    world.get::<Fighter>(fighter).is_some_and(|fighter| fighter.down.is_done())
}

pub(crate) fn enter(arena: &Arena, sim: &mut Sim<Arena>, player: Player) {
    let fighter = sim.spawn(FIGHTER).owner(player).id();
    bodies::add_fighter(sim, fighter);
    sim.as_entity(fighter, |cx| start_afresh(arena, cx));
}

/// Gives the fighter full bars and a new place, and returns that place.
fn start_afresh(arena: &Arena, cx: &mut Cx<Arena>) -> Vec2 {
    let (fighter, ring) = (cx.entity(), cx.config().ring_half_width(cx.seats()));
    let at = floor::anywhere(cx.dice(), ring);
    Fighter::put(cx, fighter, at);
    arena.abilities.make_actor(cx, fighter, &arena.ids.skills).expect("the skills fit");
    arena.abilities.apply(cx, fighter, arena.ids.regenerating).expect("nothing blocks it");
    at
}

pub(crate) fn lunge(cx: &mut Cx<Arena>, direction: Vec2) {
    let entity = cx.entity();
    if let Some(fighter) = cx.get_mut::<Fighter>(entity) {
        fighter.lunge = direction;
    }
}

pub(crate) fn walk(Arena { abilities, ids }: &Arena, sim: &mut Sim<Arena>) {
    sim.each2(|cx, fighter: &mut Fighter, body: &mut Body| {
        let entity = cx.entity();
        body.velocity = if abilities.has_tag(cx, entity, ids.helpless) {
            Vec2::ZERO
        } else if abilities.has_tag(cx, entity, ids.dashing) {
            fighter.lunge * DASH_SPEED
        } else {
            cx.input().lean() * abilities.value(cx, entity, ids.speed)
        };
    });
}

pub(crate) fn follow_bodies(sim: &mut Sim<Arena>) {
    sim.each2(|_, spot: &mut Spot, body: &mut Body| spot.at = body.position);
}

pub(crate) fn fall_and_rise(arena: &Arena, sim: &mut Sim<Arena>) {
    sim.each(|cx, fighter: &mut Fighter| {
        if fighter.down.advance(cx.pace()) {
            let at = start_afresh(arena, cx);
            cx.emit(Event::Respawned(at));
        } else if fighter.down.is_done()
            && arena.abilities.value(cx, cx.entity(), arena.ids.health) == Fx::ZERO
        {
            fighter.down = Timer::ticks(DOWN_TICKS);
            knock_out(arena, cx, fighter.last_hit_by.take());
        }
    });
}

fn knock_out(arena: &Arena, cx: &mut Cx<Arena>, by: Option<Entity>) {
    let (fighter, to_win) = (cx.entity(), cx.config().knock_outs_to_win);
    arena.abilities.apply(cx, fighter, arena.ids.down).expect("nothing blocks it");
    let scorer = by.and_then(|by| cx.owner_of(by));
    cx.emit(Event::KnockedOut(scorer)).verified_only().for_all();
    if let Some(victor) = by.and_then(|by| cx.get_mut::<Fighter>(by)) {
        victor.knock_outs = victor.knock_outs.saturating_add(1);
        if victor.knock_outs == to_win {
            cx.finish();
        }
    }
}
