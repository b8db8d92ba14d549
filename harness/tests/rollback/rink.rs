//! Skaters among pucks that never rest, and matches of that on a link with no loss.

use std::time::Duration;

use retick::prelude::*;
use retick_harness::network::{Link, SimulatedNetwork};
use retick_netcode::Session;
use retick_physics::d2::{self, Body, BodyDef, Collider, Filter, Settings, Shape, Space};
use retick_physics::{BodyKind, Material};

const THING: Prefab = Prefab::new("thing");
const PROP: Prefab = Prefab::new("prop");
const SERVER: u16 = 2;

/// What three Relay props outside the walls are.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Props {
    #[default]
    Absent,
    /// Nothing ever visits them.
    Inert,
    Asleep,
    Moving,
}

#[derive(State, Clone, Copy, Default)]
pub struct Rules {
    /// The pucks start in a square of so many by so many.
    pub side: u16,
    /// Static colliders outside the walls.
    pub tiles: u32,
    pub props: Props,
}

#[derive(State, Clone, Copy)]
struct Skater;

pub struct Rink;

fn add(
    sim: &mut Stage,
    prefab: Prefab,
    kind: BodyKind,
    [at, velocity]: [Vec2; 2],
    shape: Shape,
) -> Entity {
    let material = Material { friction: Fx::ZERO, restitution: Fx::ONE, density: Fx::ONE };
    let def = BodyDef { velocity, ..BodyDef::new(kind, at, Collider { material, ..shape.into() }) };
    let entity = sim.spawn(prefab).id();
    d2::add_body(sim, entity, &def).unwrap();
    entity
}

impl Game for Rink {
    type Config = Rules;
    type Input = i8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("rink", 1)
    }

    fn setup(&self, rules: &Rules, sim: &mut Sim<Self>) {
        d2::setup(sim, Settings { gravity: Vec2::ZERO, ..Settings::default() }).unwrap();
        sim.prefab(PROP).policy(if rules.props == Props::Absent {
            Policy::Full
        } else {
            Policy::Relay
        });
        sim.register::<Skater>();
        let (side, ball) = (i32::from(rules.side), Shape::circle(Fx::HALF));
        for outward in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
            let half = (outward + outward.perp() * (side + 3)).abs();
            add(
                sim,
                THING,
                BodyKind::Static,
                [outward * (side + 2), Vec2::ZERO],
                Shape::rectangle(half.x, half.y),
            );
        }
        for number in 0..side * side {
            let at = vec2(number % side * 2 - side + 1, number / side * 2 - side + 1);
            let velocity = sim.dice().direction() * fx!(4);
            add(sim, THING, BodyKind::Dynamic, [at, velocity], ball);
        }
        for number in 0..rules.tiles as i32 {
            let at = vec2(side + 10 + number % 256 * 2, number / 256 * 2);
            add(
                sim,
                THING,
                BodyKind::Static,
                [at, Vec2::ZERO],
                Shape::rectangle(Fx::HALF, Fx::HALF),
            );
        }
        for at in (0..3).map(|number| vec2(-side - 10, 3 * number)) {
            match rules.props {
                Props::Absent => {}
                Props::Inert => _ = sim.spawn(PROP),
                Props::Asleep => _ = add(sim, PROP, BodyKind::Dynamic, [at, Vec2::ZERO], ball),
                Props::Moving => _ = add(sim, PROP, BodyKind::Dynamic, [at, -Vec2::X], ball),
            }
        }
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let at = vec2(0, 4 * player.index() as i32);
        let skater = add(sim, THING, BodyKind::Dynamic, [at, Vec2::ZERO], Shape::circle(fx!(0.4)));
        sim.insert(skater, Skater);
        sim.set_owner(skater, Some(player));
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each2(|cx, _: &mut Skater, body: &mut Body| body.velocity = vec2(cx.input(), 1) / 16);
        // Neither a query nor a despawn may cost a copy of the level.
        if sim.config().tiles > 0 {
            Space::in_tick(sim, |space| space.cast_ray(Vec2::ZERO, vec2(50, 1), Filter::default()));
            let spark = sim.spawn(THING).id();
            sim.despawn(spark);
        }
        d2::step(sim);
    }
}

/// Two players, who predict about six ticks.
pub struct Match {
    pub nodes: Vec<Session<Rink, u16>>,
    network: SimulatedNetwork<u16>,
    frame: u32,
}

impl Match {
    pub fn of_peers(rules: Rules) -> Self {
        let peer = |seat: u8| {
            Session::peer(Rink, rules).local(seat).remote(1 - seat, u16::from(1 - seat)).start()
        };
        Self::new([0, 1].map(|seat| peer(seat).unwrap()).into(), 200)
    }

    pub fn of_clients(rules: Rules) -> Self {
        let clients = (0..2).map(|seat| Session::client(Rink, rules, SERVER).local(seat));
        let nodes = clients
            .chain([Session::server(Rink, rules)])
            .map(|node| node.seats(2).start().unwrap());
        Self::new(nodes.collect(), 70)
    }

    fn new(nodes: Vec<Session<Rink, u16>>, round_trip_ms: u8) -> Self {
        Self {
            nodes,
            network: SimulatedNetwork::new(0, 60, Link::new(round_trip_ms.into(), 0.0, 0.0)),
            frame: 0,
        }
    }

    pub fn play(&mut self, frames: u32, input: fn(Tick) -> i8) {
        for _ in 0..frames {
            self.frame += 1;
            let now = Duration::from_secs(self.frame.into()) / 60;
            self.network.advance_to(now);
            for (session, address) in self.nodes.iter_mut().zip(0..) {
                session
                    .update(now, &mut self.network.socket(address), |request| input(request.tick))
                    .unwrap();
                session.take_events().for_each(drop);
            }
        }
    }
}
