//! A game of motes that never touch, whose commands can stage any misprediction.

use retick::mix;
use retick::prelude::*;
use retick_harness::network::Link;

use crate::pair::{ME, Pair, Topology};

pub const LOCKED: Reason = Reason(7);
/// How near a zap must land.
pub const ZAP_REACH: Fx = fx!(0.15);

#[derive(Clone)]
pub struct Yard;

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// How many motes wander by their dice, in rows of 32 and a unit apart.
    pub crowd: u16,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    /// Moves the player's motes by tenths of a unit.
    pub x: i8,
    /// Has them shoot. It is never guessed.
    pub fire: bool,
}

/// Each has its own prefab.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Full,
    Relay,
    Soft,
    IfOwned,
    Always,
}

impl Kind {
    pub fn prefab(self) -> Prefab {
        Prefab::new(["full", "relay", "soft", "if_owned", "always"][self as usize])
    }
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    #[default]
    Solid,
    Flat,
    Nowhere,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mote {
    /// Units a tick.
    pub velocity: Vec3,
    /// How many ticks it has run.
    pub steps: u32,
    pub paint: u8,
    /// It goes after this many steps, unless that is 0.
    pub life: u32,
    /// It chirps every this many steps, unless that is 0.
    pub chirp_steps: u32,
    pub wanders: bool,
}

#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solid {
    #[state(position, blend)]
    pub at: Vec3,
}

#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flat {
    #[state(position, blend)]
    pub at: Vec2,
    #[state(rotation, blend)]
    pub facing: Rot2,
}

/// A component that comes and goes.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Badge;

#[derive(State, Clone, Copy, Debug, Default)]
pub struct Seed {
    pub kind: Kind,
    pub space: Space,
    pub at: Vec3,
    pub mote: Mote,
    pub owner: Option<Player>,
    pub parent: Option<Entity>,
    /// As a joint does.
    pub tether: Option<Entity>,
}

impl Seed {
    /// A mote at the origin that goes along x.
    pub fn moving(kind: Kind, speed: Fx) -> Self {
        Self { kind, mote: Mote { velocity: along_x(speed), ..Mote::default() }, ..Self::default() }
    }

    pub fn owned(kind: Kind, owner: Player) -> Self {
        Self { kind, owner: Some(owner), ..Self::default() }
    }

    pub fn at(self, at: Vec3) -> Self {
        Self { at, ..self }
    }
}

#[derive(State, Clone, Copy, Debug)]
pub enum Act {
    Spawn(Seed),
    Remove(Entity),
    Shove(Entity, Vec3),
    Teleport(Entity, Vec3),
    Steer(Entity, Vec3),
    Paint(Entity, u8),
    Wander(Entity),
    Badge(Entity, bool),
    Give(Entity, Option<Player>),
    /// While locked, the first player's commands are rejected.
    Lock(bool),
    /// Goes into the ledger, where order matters.
    Note(u32),
    /// Three like events.
    Pellets,
    KnockOut,
    /// This many ticks later, a bang and a spark under this command's key.
    Fuse(u32),
    Zap {
        aim: Vec3,
        compensated: bool,
    },
    /// Notes where this player saw the motes.
    Peek(Player),
    AskIfVerified,
    AskIfGuessed,
    Finish,
}

#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sound {
    Noted(u32),
    Pellet,
    KnockOut,
    Bang,
    Chirp(u32),
    /// The source went from below x = 0 to here.
    Crossed(Fx),
    Zapped,
}

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub notes: u64,
    locked: bool,
    fuse: Option<(Tick, Option<PredictionKey>)>,
}

pub fn along_x(x: impl Into<Fx>) -> Vec3 {
    vec3(x, 0, 0)
}

pub fn x_of(world: &World, entity: Entity) -> Fx {
    world.position_of(entity).unwrap().x
}

pub fn mote(world: &World, entity: Entity) -> Mote {
    *world.get(entity).unwrap()
}

pub fn spawned_by(world: &World, key: PredictionKey) -> Option<Entity> {
    world.entities().iter().copied().find(|&entity| world.key_of(entity) == Some(key))
}

impl Pair<Yard> {
    pub fn yard(topology: Topology, link: Link) -> Self {
        Self::new(Yard, Rules::default(), topology, link)
    }

    pub fn leading_by(topology: Topology, ticks: u32) -> Self {
        Self::yard(topology, topology.link_for_lead(ticks))
    }

    /// A mote that everybody has verified by the origin.
    pub fn plant(&mut self, seed: Seed) -> Entity {
        let key = self.prepare(ME, Act::Spawn(seed));
        spawned_by(self.me().verified(), key).unwrap()
    }
}

fn spawn(sim: &mut Sim<Yard>, seed: Seed) {
    let spawn = sim.spawn(seed.kind.prefab()).with(seed.mote).owner(seed.owner);
    let entity = match seed.space {
        Space::Solid => spawn.with(Solid { at: seed.at }).id(),
        Space::Flat => spawn.with(Flat { at: seed.at.truncate(), facing: Rot2::IDENTITY }).id(),
        Space::Nowhere => spawn.id(),
    };
    sim.set_parent(entity, seed.parent);
    sim.tether(entity, seed.tether);
}

fn shift(sim: &mut Sim<Yard>, entity: Entity, by: Vec3) {
    sim.get_mut(entity).into_iter().for_each(|solid: &mut Solid| solid.at += by);
    sim.get_mut(entity).into_iter().for_each(|flat: &mut Flat| flat.at += by.truncate());
}

fn zap(sim: &mut Sim<Yard>, player: Player, aim: Vec3, compensated: bool) {
    let is_struck =
        |(entity, solid): (Entity, Solid)| solid.at.is_within(aim, ZAP_REACH).then_some(entity);
    let struck = match compensated {
        true => sim.seen_by(player).find_map(is_struck),
        false => sim.iter().find_map(|(entity, &solid)| is_struck((entity, solid))),
    };
    struck.into_iter().for_each(|target| _ = sim.emit(Sound::Zapped).subject(target));
}

fn run(cx: &mut Cx<Yard>, mote: &mut Mote) {
    let (entity, pad) = (cx.entity(), cx.input());
    let before = cx.position_of(entity).unwrap_or_default();
    let wander =
        if mote.wanders { cx.dice().direction().extend(Fx::ZERO) / 64 } else { Vec3::ZERO };
    let by = mote.velocity + wander + along_x(pad.x) / 10;
    shift(cx, entity, by);
    cx.get_mut(entity)
        .into_iter()
        .for_each(|flat: &mut Flat| flat.facing = Rot2::from_angle(flat.at.x));
    mote.steps += 1;
    if before.x < Fx::ZERO && before.x + by.x >= Fx::ZERO {
        cx.emit(Sound::Crossed(before.x + by.x));
    }
    if mote.steps.is_multiple_of(mote.chirp_steps) {
        cx.emit(Sound::Chirp(mote.steps));
    }
    if pad.fire {
        spawn(cx, Seed::moving(Kind::Full, fx!(0.5)).at(before));
    }
    if mote.steps == mote.life {
        cx.despawn_self();
    }
}

impl Game for Yard {
    type Config = Rules;
    type Input = Pad;
    type Command = Act;
    type Event = Sound;

    fn id(&self) -> GameId {
        GameId::new("yard", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.prefab(Kind::Relay.prefab()).policy(Policy::Relay);
        sim.prefab(Kind::Soft.prefab()).policy(Policy::SoftCorrection);
        sim.prefab(Kind::IfOwned.prefab()).policy(Policy::PredictedIfOwned);
        sim.prefab(Kind::Always.prefab()).always_predicted();
        sim.register::<Mote>();
        sim.register::<Flat>();
        sim.register::<Badge>();
        sim.track::<Solid>(24);
        sim.resource_mut::<Ledger>();
        for number in 0..i32::from(rules.crowd) {
            let (at, mote) =
                (vec3(1 + number % 32, number / 32, 0), Mote { wanders: true, ..Mote::default() });
            spawn(sim, Seed { at, mote, space: Space::Flat, ..Seed::default() });
        }
    }

    fn guess(&self, last: Pad, _: u32) -> Pad {
        Pad { fire: false, ..last }
    }

    fn check(&self, sim: &Sim<Self>, player: Player, _: &Act) -> Result<(), Reason> {
        if player == ME && sim.resource::<Ledger>().locked { Err(LOCKED) } else { Ok(()) }
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, act: &Act) {
        match *act {
            Act::Spawn(seed) => spawn(sim, seed),
            Act::Remove(entity) => _ = sim.despawn(entity),
            Act::Shove(entity, by) => shift(sim, entity, by),
            Act::Teleport(entity, by) => {
                shift(sim, entity, by);
                sim.teleport(entity);
            }
            Act::Steer(entity, velocity) => {
                sim.get_mut::<Mote>(entity).unwrap().velocity = velocity
            }
            Act::Paint(entity, paint) => sim.get_mut::<Mote>(entity).unwrap().paint = paint,
            Act::Wander(entity) => sim.get_mut::<Mote>(entity).unwrap().wanders = true,
            Act::Badge(entity, true) => _ = sim.insert(entity, Badge),
            Act::Badge(entity, false) => _ = sim.remove::<Badge>(entity),
            Act::Give(entity, owner) => sim.set_owner(entity, owner),
            Act::Lock(locked) => sim.resource_mut::<Ledger>().locked = locked,
            Act::Note(note) => {
                sim.resource_mut::<Ledger>().notes =
                    mix(sim.resource::<Ledger>().notes, note.into());
                sim.emit(Sound::Noted(note));
            }
            Act::Pellets => (0..3).for_each(|_| _ = sim.emit(Sound::Pellet)),
            Act::KnockOut => _ = sim.emit(Sound::KnockOut).verified_only(),
            Act::Fuse(ticks) => {
                sim.resource_mut::<Ledger>().fuse = Some((sim.tick() + ticks, sim.key()))
            }
            Act::Zap { aim, compensated } => zap(sim, player, aim, compensated),
            Act::Peek(through) => {
                let seen = sim.seen_by::<Solid>(through).map(|(_, solid)| solid.at.x.raw() as u64);
                sim.resource_mut::<Ledger>().notes = seen.fold(0, mix);
            }
            Act::AskIfVerified => _ = sim.is_verified(),
            Act::AskIfGuessed => _ = sim.is_guessed(player),
            Act::Finish => sim.finish(),
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(run);
        if let Some((_, key)) =
            sim.resource::<Ledger>().fuse.filter(|(tick, _)| *tick == sim.tick())
        {
            sim.with_key(key, |sim| {
                sim.emit(Sound::Bang);
                spawn(sim, Seed::default());
            });
        }
    }
}
