//! Pucks: each player pushes a disc about a rink, and scores by touching the ball with it or with a
//! shot.
//!
//! These rules know of no engine. Every sample draws them, so the samples can all play each other.

use std::sync::Arc;

use retick::Sandbox;
use retick::prelude::*;
use retick_level::Level;
use retick_physics::d2::{self, Body, BodyDef, Collider, Settings, Shape};
use retick_physics::{BodyKind, ContactPhase, Material};

/// A player's disc.
pub const PUCK: Prefab = Prefab::new("puck");
/// What everybody is after.
pub const BALL: Prefab = Prefab::new("ball");
/// A small disc that lasts for half a second.
pub const SHOT: Prefab = Prefab::new("shot");
const WALL: Prefab = Prefab::new("wall");

/// Why a [`Dash`] is rejected.
pub const NO_DASHES_LEFT: Reason = Reason(1);

/// The game, on a baked level or on a bare rink.
#[derive(Clone)]
pub struct Pucks {
    id: GameId,
    level: Option<Arc<Level>>,
}

/// The match's settings.
#[derive(State, Clone, Copy, Debug)]
pub struct Rules {
    /// How long it lasts.
    pub ticks: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { ticks: 3600 }
    }
}

/// What a player holds down.
#[derive(State, Clone, Copy, Debug, Default)]
pub struct Pad {
    /// From -127, left, to 127.
    pub x: i8,
    /// From -127, down, to 127.
    pub y: i8,
    /// Shoots at the ball.
    pub shoot: bool,
}

/// A command: doubles the puck's speed.
#[derive(State, Clone, Copy, Debug)]
pub struct Dash;

/// An event: somebody scored.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Who.
    pub seat: u8,
}

/// A component of each puck.
#[derive(State, Clone, Copy, Debug)]
pub struct Puck {
    /// How long until it can shoot.
    pub reload_ticks: u8,
    /// How many dashes it has left.
    pub dashes: u8,
}

#[derive(State, Clone, Copy)]
struct Shot {
    ticks_left: u8,
}

/// A resource: each seat's touches.
#[derive(State, Clone, Copy, Debug, Default)]
pub struct Score(pub [u16; 4]);

impl Pucks {
    /// The game on the level in these bytes, or with none on a bare rink.
    ///
    /// # Errors
    /// If they are not a level that the physics takes.
    pub fn new(level: &[u8]) -> Result<Self, String> {
        let bare = Self { id: GameId::new("pucks", 1).with_data(level), level: None };
        if level.is_empty() {
            return Ok(bare);
        }
        let level = Level::read(level).map_err(|error| error.to_string())?;
        // `setup` cannot fail, so the level is tried here.
        let tried = Sandbox::new(bare.clone(), Rules::default(), 1).edit(|sim| level.spawn(sim));
        tried.map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        Ok(Self { level: Some(Arc::new(level)), ..bare })
    }

    fn start_of(&self, player: Player) -> Vec2 {
        let marked =
            self.level.as_ref().and_then(|level| level.places("Starts/").nth(player.index()));
        marked.map_or(
            [vec2(-4, 0), vec2(4, 0), vec2(0, 3), vec2(0, -3)][player.index()],
            Vec3::truncate,
        )
    }
}

impl Game for Pucks {
    type Config = Rules;
    type Input = Pad;
    type Command = Dash;
    type Event = Touch;

    const MAX_SEATS: u16 = 4;

    fn id(&self) -> GameId {
        self.id
    }

    fn setup(&self, _: &Rules, sim: &mut Sim<Self>) {
        d2::setup(sim, Settings { gravity: Vec2::ZERO, ..Settings::default() })
            .expect("the settings are in range");
        sim.prefab(PUCK).with(Puck { reload_ticks: 0, dashes: 3 });
        sim.prefab(SHOT).with(Shot { ticks_left: 30 });
        *sim.resource_mut() = Score::default();
        match &self.level {
            Some(level) => _ = level.spawn(sim).expect("`new` has tried it"),
            None => add_walls(sim),
        }
        add_disc(sim, BALL, None, [Vec2::ZERO; 2], fx!(0.4));
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        add_disc(sim, PUCK, Some(player), [self.start_of(player), Vec2::ZERO], fx!(0.6));
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn check(&self, sim: &Sim<Self>, player: Player, _: &Dash) -> Result<(), Reason> {
        sim.find_owned::<Puck>(player)
            .filter(|(_, puck)| puck.dashes > 0)
            .map(drop)
            .ok_or(NO_DASHES_LEFT)
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, _: &Dash) {
        sim.each2(|cx, puck: &mut Puck, body: &mut Body| {
            if cx.owner() == Some(player) {
                puck.dashes = puck.dashes.saturating_sub(1);
                body.velocity *= Fx::TWO;
            }
        });
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each2(|cx, puck: &mut Puck, body: &mut Body| {
            body.velocity += vec2(cx.input().x, cx.input().y) * fx!(0.003);
            puck.reload_ticks = puck.reload_ticks.saturating_sub(1);
        });
        sim.each(|cx, shot: &mut Shot| match shot.ticks_left {
            0 => cx.despawn_self(),
            _ => shot.ticks_left -= 1,
        });
        for player in sim.players() {
            shoot(sim, player);
        }
        d2::step(sim);
        count_touches(sim);
        if sim.match_ticks() >= sim.config().ticks {
            sim.finish();
        }
    }
}

fn add_walls(sim: &mut Stage) {
    for side in [-1, 1] {
        for (at, half) in
            [(vec2(8 * side, 0), vec2(fx!(0.5), 5)), (vec2(0, 5 * side), vec2(8, fx!(0.5)))]
        {
            let (wall, shape) = (sim.spawn(WALL).id(), Shape::rectangle(half.x, half.y));
            d2::add_body(sim, wall, &BodyDef::new(BodyKind::Static, at, shape))
                .expect("a wall is in range");
        }
    }
}

fn add_disc(
    sim: &mut Stage,
    prefab: Prefab,
    owner: Option<Player>,
    [at, velocity]: [Vec2; 2],
    radius: Fx,
) {
    let material = Material { restitution: fx!(0.8), ..Material::default() };
    let collider = Collider { material, ..Shape::circle(radius).into() };
    let def = BodyDef {
        velocity,
        linear_damping: Fx::ONE,
        ..BodyDef::new(BodyKind::Dynamic, at, collider)
    };
    let disc = sim.spawn(prefab).owner(owner).id();
    if d2::add_body(sim, disc, &def).is_err() {
        sim.despawn(disc);
    }
}

fn find_ball(world: &World) -> Option<(Entity, Vec2)> {
    let found = world.iter::<Body>().find(|&(entity, _)| world.prefab_of(entity) == Some(BALL));
    found.map(|(ball, body)| (ball, body.position))
}

fn shoot(sim: &mut Sim<Pucks>, player: Player) -> Option<()> {
    let (shooter, _) = sim.find_owned::<Puck>(player).filter(|(_, puck)| puck.reload_ticks == 0)?;
    let from = sim.get::<Body>(shooter).filter(|_| sim.input_of(player).shoot)?.position;
    let aim = (find_ball(sim)?.1 - from).try_normalize()?;
    sim.get_mut::<Puck>(shooter)?.reload_ticks = 20;
    // As the shooter's own spawn, it keeps its id whatever else was mispredicted.
    sim.as_entity(shooter, |cx| {
        add_disc(cx, SHOT, Some(player), [from + aim, aim * fx!(16)], fx!(0.2))
    });
    Some(())
}

fn count_touches(sim: &mut Sim<Pucks>) {
    let Some((ball, _)) = find_ball(sim) else { return };
    for index in 0..d2::events(sim).len() {
        let contact = d2::events(sim)[index];
        let Some(other) = contact.other(ball).filter(|_| contact.phase == ContactPhase::Began)
        else {
            continue;
        };
        let Some(player) = sim.owner_of(other) else { continue };
        if let Some(touches) = sim.resource_mut::<Score>().0.get_mut(player.index()) {
            *touches = touches.saturating_add(1);
        }
        sim.emit(Touch { seat: player.0 }).source(ball).subject(other);
    }
}

/// A bot whose input follows from the seat and the tick alone, so that a match of bots has one
/// outcome on any network. The samples in other languages have the same.
pub fn bot(player: Player, tick: Tick) -> Pad {
    let beat = tick.0 / 7 + u32::from(player.0) * 5;
    let lean = |step: u32| [-100, 0, 100][step as usize % 3];
    Pad { x: lean(beat / 2), y: lean(beat), shoot: beat.is_multiple_of(4) }
}
