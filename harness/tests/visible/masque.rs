//! A game with something of each kind to hide, and a way to leak each.

use retick::prelude::*;
use retick::{Privacy, Sight};
use retick_harness::network::Link;
use retick_netcode::{Event, InputRequest, Notice, Replication, Session};
use retick_physics::BodyKind;
use retick_physics::d2::{self, Body, BodyDef, JointDef, JointKind, Settings, Shape};

use crate::rig::{self, Builder, Node, Rig, SERVER};

pub const DANCER: Prefab = Prefab::new("dancer");
pub const MASK: Prefab = Prefab::new("mask");
pub const NOTE: Prefab = Prefab::new("note");
pub const BALL: Prefab = Prefab::new("ball");
pub const CLOCK: Prefab = Prefab::new("clock");
pub const FLOOR: Prefab = Prefab::new("floor");
const ROPE: Prefab = Prefab::new("rope");
pub const SPARK: Prefab = Prefab::new("spark");

pub const RADIUS: Fx = fx!(10);
/// Between the dancers' starting places, along x.
pub const SPACING: i32 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leak {
    Hand,
    Deck,
    Note,
    Event,
    Inputs,
    Distance,
}

#[derive(Clone, Copy, Default)]
pub struct Masque(pub Option<Leak>);

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    /// In a square about the origin, one to every 4 square metres.
    pub balls: u16,
    /// Whether each two are tied together.
    pub are_roped: bool,
    pub spacing: i32,
}

pub const APART: Rules = Rules { balls: 0, are_roped: false, spacing: SPACING };

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Place(#[state(position, blend)] pub Vec2);

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Hand(pub u64);

#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub struct Deck(pub u64);

#[derive(State, Clone, Copy, Debug, PartialEq)]
pub struct Footprint(pub Entity, pub Tick);

#[derive(State, Clone, Copy, Debug, PartialEq)]
pub struct Vote(pub Player, pub u8);

/// Nobody sees who has one.
#[derive(State, Clone, Copy, Debug, PartialEq)]
pub struct Cloak;

#[derive(State, Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Draw,
    Write(u8),
    Spark,
    Cloak(bool),
    Unmask,
}

#[derive(State, Clone, Copy, Debug, PartialEq)]
pub enum News {
    Drew(u64),
    Stepped,
    Wrote(u8),
}

impl Masque {
    fn privacy(self, leak: Leak, privacy: Privacy) -> Privacy {
        if self.0 == Some(leak) { Privacy::Public } else { privacy }
    }
}

impl Game for Masque {
    type Config = Rules;
    type Input = i8;
    type Command = Move;
    type Event = News;

    const MAX_SEATS: u16 = 256;

    fn id(&self) -> GameId {
        GameId::new("masque", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        sim.prefab(DANCER).with(Place::default()).with(Hand(0));
        sim.prefab(NOTE).private(self.privacy(Leak::Note, Privacy::Owner));
        sim.prefab(CLOCK).always_seen();
        sim.register::<Cloak>();
        sim.register_list::<Footprint>();
        sim.register_list::<Vote>();
        sim.keep_private::<Hand>(self.privacy(Leak::Hand, Privacy::Owner));
        sim.keep_private::<Deck>(self.privacy(Leak::Deck, Privacy::Server));
        sim.keep_private::<Vote>(Privacy::Owner);
        sim.track::<Place>(8);
        *sim.resource_mut() = Deck(sim.dice().next_u64());
        sim.spawn(CLOCK).with(Place(vec2(0, 900)));
        d2::setup(sim, Settings { gravity: Vec2::ZERO, ..Settings::default() }).unwrap();
        // Its middle is far from everybody, and its end is not.
        let (floor, shape) = (sim.spawn(FLOOR).id(), Shape::rectangle(fx!(1), fx!(200)));
        d2::add_body(sim, floor, &BodyDef::new(BodyKind::Static, vec2(0, -205), shape)).unwrap();
        let (columns, mut last) = (Fx::from(rules.balls).sqrt().ceil_int(), None);
        for number in 0..i32::from(rules.balls) {
            let (ball, at) = (
                sim.spawn(BALL).id(),
                vec2(number % columns, number / columns) * 2 - vec2(columns, columns),
            );
            let mut def = BodyDef::new(BodyKind::Dynamic, at, Shape::circle(fx!(0.4)));
            (def.velocity, def.angular_velocity) = (sim.dice().direction(), sim.dice().fraction());
            d2::add_body(sim, ball, &def).unwrap();
            if let Some((other, from)) =
                last.replace((ball, at)).filter(|_| rules.are_roped && number % 2 == 1)
            {
                let (rope, def) = (sim.spawn(ROPE).id(), JointDef::at(JointKind::Distance, at));
                d2::add_joint(sim, rope, [other, ball], &JointDef { anchors: [from, at], ..def })
                    .unwrap();
            }
        }
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let at = vec2(i32::from(player.0) * sim.config().spacing, 0);
        let dancer = sim.spawn(DANCER).owner(player).with(Place(at)).id();
        sim.spawn(MASK).parent(dancer);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, command: &Move) {
        let Some((dancer, &place)) = sim.find_owned::<Place>(player) else { return };
        match *command {
            Move::Draw => {
                let card = sim.dice().next_u64() ^ sim.dice_of(dancer).unwrap().next_u64();
                sim.resource_mut::<Deck>().0 ^= card;
                sim.insert(dancer, Hand(card));
                let drew = sim.emit(News::Drew(card)).source(dancer);
                _ = if self.0 == Some(Leak::Event) { drew } else { drew.only_for(player) };
            }
            Move::Write(word) => {
                sim.spawn(NOTE).owner(player).with(place);
                sim.edit_list(|votes| votes.push(Vote(player, word)));
                sim.emit(News::Wrote(word));
            }
            Move::Spark => _ = sim.spawn(SPARK).owner(player).with(place),
            Move::Cloak(true) => _ = sim.insert(dancer, Cloak),
            Move::Cloak(false) => _ = sim.remove::<Cloak>(dancer),
            Move::Unmask => {
                let mask = sim.children_of(dancer).next();
                mask.inspect(|&mask| _ = sim.despawn(mask));
            }
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let mut footprints = Vec::new();
        // Only the sign of an input shows.
        sim.each(|cx, place: &mut Place| {
            if cx.prefab_of(cx.entity()) == Some(DANCER) && cx.input() != 0 {
                place.0.x += Fx::from(cx.input().signum()) / 4;
                footprints.push(Footprint(cx.entity(), cx.tick()));
                cx.emit(News::Stepped);
            }
        });
        sim.set_list(&footprints);
        d2::step(sim);
    }

    fn see(&self, sight: &mut Sight) {
        let (world, radius) = (sight.world(), sight.radius().unwrap_or(RADIUS));
        let radius = if self.0 == Some(Leak::Distance) { radius * 10 } else { radius };
        if let Some(eye) = sight.anchor() {
            sight.near_where(eye, radius, |entity, _| !world.has::<Cloak>(entity));
        }
        if self.0 == Some(Leak::Inputs) {
            sight.inputs_of(Player(1));
        }
    }
}

pub fn server(game: Masque, rules: Rules, seats: u8) -> Builder<Masque> {
    Session::server(game, rules)
        .seats(seats)
        .wait_for(seats)
        .replication(Replication::Visible)
        .dice_key(7)
}

/// A match at 100 ms, whose server `adjust` describes further.
pub fn served(
    rules: Rules,
    seats: u8,
    loss_percent: u8,
    adjust: impl FnOnce(Builder<Masque>) -> Builder<Masque>,
    script: impl FnMut(InputRequest) -> i8 + 'static,
) -> Rig<Masque> {
    let mut rig = Rig::new(1, Link::new(100.0, 0.0, loss_percent.into()), script);
    rig.add(SERVER, adjust(server(Masque(None), rules, seats)));
    (0..seats).for_each(|seat| rig.add(seat.into(), rig::client(Masque(None), rules, seat, seats)));
    rig.start();
    rig.run_until(300, |rig| rig.verified(0) > Tick(1));
    rig
}

pub fn dancer(world: &World, seat: u8) -> Option<Entity> {
    world.owned_by(Player(seat)).find(|&entity| world.prefab_of(entity) == Some(DANCER))
}

pub fn count(world: &World, prefab: Prefab) -> usize {
    world.iter::<Prefab>().filter(|(_, found)| **found == prefab).count()
}

pub fn body(world: &World, entity: Entity) -> Body {
    *world.get(entity).unwrap()
}

impl Node<Masque> {
    pub fn notices_of(&self, entity: Entity) -> Vec<Notice<News>> {
        self.find(|event| if let Event::Notice(notice) = event { Some(*notice) } else { None })
            .into_iter()
            .filter(|notice| {
                notice.source == Some(entity) && !matches!(notice.what, retick::What::Event(_))
            })
            .collect()
    }
}
