//! How the cost of a tick grows with what happens in it. Ten times the work should take ten times
//! as long.
#![expect(clippy::disallowed_types, reason = "a benchmark reads the clock")]

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use retick::Sandbox;
use retick::prelude::*;
use retick_netcode::Session;
use retick_netcode::transport::MemoryNetwork;
use retick_physics::BodyKind;
use retick_physics::d2::{self, BodyDef, Filter, Settings, Shape, Space};

const SIZES: [u32; 2] = [1000, 10_000];
const MOST_GROWTH: f64 = 15.0;
const THING: Prefab = Prefab::new("thing");

#[derive(State, Clone, Copy, Default)]
struct Mote(u32);

/// A game whose config is the amount of work.
#[derive(Clone, Copy)]
struct Load {
    setup: fn(&mut Sim<Self>, u32),
    tick: fn(&mut Sim<Self>, u32),
}

impl Game for Load {
    type Config = u32;
    type Input = u8;
    type Command = ();
    type Event = u8;

    fn id(&self) -> GameId {
        GameId::new("load", 1)
    }

    fn setup(&self, &count: &u32, sim: &mut Sim<Self>) {
        sim.register::<Mote>();
        (self.setup)(sim, count);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        (self.tick)(sim, *sim.config());
    }
}

fn motes(sim: &mut Sim<Load>, count: u32) {
    (0..count).for_each(|number| _ = sim.spawn(THING).with(Mote(number)));
}

fn families(sim: &mut Sim<Load>, count: u32) {
    for number in 0..count {
        let parent = sim.spawn(THING).with(Mote(number)).id();
        sim.spawn(THING).parent(parent);
    }
}

fn despawn_every_other(sim: &mut Sim<Load>, _: u32) {
    sim.each(|cx, mote: &mut Mote| {
        if mote.0.is_multiple_of(2) {
            cx.despawn_self();
        }
    });
}

fn strip_every_other(sim: &mut Sim<Load>, _: u32) {
    sim.each(|cx, &mut Mote(number)| {
        let entity = cx.entity();
        if number.is_multiple_of(2) {
            cx.remove::<Mote>(entity);
        }
    });
}

fn replace_all(sim: &mut Sim<Load>, count: u32) {
    let all = sim.entities().to_vec();
    sim.despawn_all(all);
    motes(sim, count);
}

fn place(number: u32) -> Vec2 {
    vec2(number as i32 % 100, number as i32 / 100) * 3
}

fn balls(sim: &mut Sim<Load>, count: u32) {
    d2::setup(sim, Settings { gravity: Vec2::ZERO, ..Settings::default() })
        .expect("the settings are in range");
    for number in 0..count {
        let ball = sim.spawn(THING).id();
        let def = BodyDef {
            velocity: Vec2::X,
            ..BodyDef::new(BodyKind::Dynamic, place(number), Shape::circle(fx!(0.5)))
        };
        d2::add_body(sim, ball, &def).expect("the ball is in range");
    }
}

fn dumbbells(sim: &mut Sim<Load>, count: u32) {
    balls(sim, count);
    for body in sim.entities().to_vec() {
        let part = sim.spawn(THING).id();
        d2::attach(sim, body, part, &Shape::circle(fx!(0.3)).into()).expect("the part is in range");
    }
}

fn remove_every_other_body(sim: &mut Sim<Load>, _: u32) {
    let bodies = sim.column::<d2::Body>().entities().to_vec();
    bodies.into_iter().step_by(2).for_each(|body| d2::remove_body(sim, body));
}

fn cast_rays(sim: &mut Sim<Load>, count: u32) {
    for from in (0..count).map(place) {
        black_box(Space::in_tick(sim, |space| {
            space.cast_ray(from + Vec2::Y, vec2(4, 3), Filter::default())
        }));
    }
    d2::step(sim);
}

/// The fastest of several runs of the first tick.
fn one_tick(load: Load, count: u32) -> Duration {
    let mut game = Sandbox::new(load, count, 1);
    let start = game.world.clone();
    let run = |_| {
        game.world.copy_from(&start);
        let began = Instant::now();
        black_box(game.step().expect("the game is sound"));
        began.elapsed()
    };
    (0..9).map(run).min().unwrap_or_default()
}

/// The fastest of a peer's bursts of four updates, all of whose guesses turn out wrong.
fn four_updates(load: Load, count: u32) -> Duration {
    let network = MemoryNetwork::default();
    let mut peers = [0, 1].map(|seat: u8| {
        let builder = Session::peer(load, count).local(seat).remote(1 - seat, u16::from(1 - seat));
        (builder.start().expect("both seats are listed"), network.socket(seat.into()))
    });
    let mut times = Vec::new();
    for burst in 0..20 {
        for (seat, (session, socket)) in peers.iter_mut().enumerate() {
            let (began, before) = (Instant::now(), session.stats().resimulated_ticks);
            for frame in 4 * burst..4 * burst + 4 {
                session
                    .update(Duration::from_secs(frame) / 60, socket, |request| request.tick.0 as u8)
                    .expect("the game is sound");
                black_box(session.take_events().count());
            }
            times.extend(
                (seat == 0 && burst >= 10 && session.stats().resimulated_ticks > before)
                    .then(|| began.elapsed()),
            );
        }
    }
    times.into_iter().min().expect("the peers rolled back")
}

fn main() -> ExitCode {
    type Timer = fn(Load, u32) -> Duration;
    let rows: [(&str, Timer, Load); 8] = [
        (
            "events",
            four_updates,
            Load { setup: motes, tick: |sim, _| sim.each(|cx, _: &mut Mote| _ = cx.emit(1)) },
        ),
        (
            "like events",
            four_updates,
            Load { setup: |_, _| {}, tick: |sim, count| (0..count).for_each(|_| _ = sim.emit(1)) },
        ),
        ("spawns", four_updates, Load { setup: |_, _| {}, tick: replace_all }),
        ("self-despawns", one_tick, Load { setup: motes, tick: despawn_every_other }),
        ("with children", one_tick, Load { setup: families, tick: despawn_every_other }),
        ("removals", one_tick, Load { setup: motes, tick: strip_every_other }),
        ("removed bodies", one_tick, Load { setup: dumbbells, tick: remove_every_other_body }),
        ("rays and bodies", one_tick, Load { setup: balls, tick: cast_rays }),
    ];
    println!("{:<16} {:>9} us {:>9} us  growth", "scaling", SIZES[0], SIZES[1]);
    let growths = rows.map(|(name, time, load)| {
        let [small, large] = SIZES.map(|count| time(load, count).as_secs_f64() * 1e6);
        println!("{name:<16} {small:>12.0} {large:>12.0} {:>7.1}", large / small);
        large / small
    });
    ExitCode::from(u8::from(growths.iter().any(|&growth| growth > MOST_GROWTH)))
}
