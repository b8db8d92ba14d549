//! One way to build a level and drive characters, for each form of the controller. 2D leaves z out.

use std::ops::Range;

pub use glam::{DQuat, DVec3, dvec3};
use retick::prelude::*;
use retick::{Dice, Sandbox};
use retick_physics::{BodyKind, d2, d3};

use crate::reference::Solid;

pub const GRAVITY: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `d2::move_character`
    Flat,
    /// `d3::move_character`
    Deep,
    /// `d3::Space::move_character`
    Unbodied,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Build {
    Capsule,
    Slim,
    Box,
}

impl Build {
    /// Each is 1.8 m tall.
    fn solid(self, at: DVec3) -> Solid {
        let (half, radius) = match self {
            Self::Capsule => (dvec3(0.0, 0.5, 0.0), 0.4),
            Self::Slim => (dvec3(0.0, 0.7, 0.0), 0.2),
            Self::Box => (dvec3(0.4, 0.9, 0.4), 0.0),
        };
        Solid { at, turn: DQuat::IDENTITY, half, radius }
    }
}

pub const KINDS: [(Form, Build); 8] = {
    use {Build::*, Form::*};
    [
        (Flat, Capsule),
        (Flat, Box),
        (Flat, Slim),
        (Deep, Capsule),
        (Deep, Box),
        (Deep, Slim),
        (Unbodied, Capsule),
        (Unbodied, Slim),
    ]
};

/// Runs a test for each form and build, at 60 Hz.
pub fn each_kind(test: impl Fn(&dyn Fn() -> Rig)) {
    for (form, build) in KINDS {
        println!("{form:?} {build:?}");
        test(&|| Rig::new(form, build, 60));
    }
}

/// Runs a test for each seed, which also picks the form, the build and the tick rate. It lists all
/// that fail.
pub fn each_seed(quick: u64, test: impl Fn(&dyn Fn() -> Rig, &mut Luck) -> Result<(), String>) {
    each_seed_and(quick, &[], test);
}

/// The same, and for the `rare` seeds, which reach cases that the first few do not.
pub fn each_seed_and(
    quick: u64,
    rare: &[u64],
    test: impl Fn(&dyn Fn() -> Rig, &mut Luck) -> Result<(), String>,
) {
    let named = std::env::var("SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("SEEDS is a range, such as 0..100");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let failure = |seed: u64| {
        let mut luck = Luck(seed, 0);
        let ((form, build), rate) =
            (KINDS[seed as usize % 8], luck.pick(&[20, 30, 60, 60, 120, 240]));
        let why = test(&|| Rig::new(form, build, rate), &mut luck).err()?;
        Some(format!("seed {seed}, {form:?} {build:?} at {rate} Hz: {why}"))
    };
    let failures: Vec<_> =
        named.unwrap_or(0..quick).chain(rare.iter().copied()).filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} seeds fail:\n{}",
        failures.len(),
        failures[..failures.len().min(12)].join("\n")
    );
}

macro_rules! ensure {
    ($holds:expr, $($why:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($why)*));
        }
    };
}

pub(crate) use ensure;

pub struct Luck(u64, u64);

impl Luck {
    pub fn within(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * f64::from(self.dice().next_u32()) / 2_f64.powi(32)
    }

    pub fn around(&mut self, most: f64) -> f64 {
        self.within(-most..most)
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.within(0.0..1.0) < share
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.dice().pick(choices).unwrap()
    }

    fn dice(&mut self) -> Dice<'_> {
        Dice::new(retick::mix(7, self.0), 0, &mut self.1)
    }
}

pub struct Stepper;

impl Game for Stepper {
    type Config = bool;
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("characters", 1)
    }

    fn setup(&self, &is_flat: &bool, sim: &mut Sim<Self>) {
        if is_flat {
            d2::setup(sim, d2::Settings::default())
        } else {
            d3::setup(sim, d3::Settings::default())
        }
        .unwrap();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        if *sim.config() { d2::step(sim) } else { d3::step(sim) }
    }
}

pub fn fixed(vector: DVec3) -> Vec3 {
    Vec3::new(Fx::from_f64(vector.x), Fx::from_f64(vector.y), Fx::from_f64(vector.z))
}

fn real(vector: Vec3) -> DVec3 {
    vector.to_array().map(Fx::to_f64).into()
}

#[derive(Clone, Copy)]
pub struct Block {
    pub at: DVec3,
    pub half: DVec3,
    /// About z, and then in 3D about y.
    pub tilt: f64,
    pub yaw: f64,
    pub kind: BodyKind,
    pub one_way: bool,
}

/// A static box, which reaches 60 m each way along z.
pub fn block(x: f64, y: f64, half_width: f64, half_height: f64) -> Block {
    let (at, half) = (dvec3(x, y, 0.0), dvec3(half_width, half_height, 60.0));
    Block { at, half, tilt: 0.0, yaw: 0.0, kind: BodyKind::Static, one_way: false }
}

/// A thin slab whose top runs from one point to another on its right.
pub fn slab([x, y]: [f64; 2], [to_x, to_y]: [f64; 2]) -> Block {
    let (tilt, half) = ((to_y - y).atan2(to_x - x), (to_y - y).hypot(to_x - x) / 2.0);
    Block {
        tilt,
        ..block(
            (x + to_x) / 2.0 + tilt.sin() * 0.01,
            (y + to_y) / 2.0 - tilt.cos() * 0.01,
            half,
            0.01,
        )
    }
}

impl Block {
    pub fn kinematic(self) -> Self {
        Self { kind: BodyKind::Kinematic, ..self }
    }

    pub fn one_way(self) -> Self {
        Self { one_way: true, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Hero {
    pub entity: Entity,
    character: d3::Character,
    /// The level velocity that it asks for.
    pub run: DVec3,
    pub rising: f64,
    pub gravity: f64,
    pub drop_through: bool,
    pub ground: Option<Entity>,
    pub met_wall: bool,
    pub crushed_by: Option<Entity>,
}

pub struct Rig {
    pub game: Sandbox<Stepper>,
    pub form: Form,
    pub build: Build,
    pub rate: u16,
    pub heroes: Vec<Hero>,
    pub blocks: Vec<(Entity, DVec3)>,
}

impl Rig {
    pub fn new(form: Form, build: Build, rate: u16) -> Self {
        let game = Sandbox::at_tick_rate(Stepper, form == Form::Flat, 1, rate);
        Self { game, form, build, rate, heroes: Vec::new(), blocks: Vec::new() }
    }

    /// With a floor whose top is at y = 0.
    pub fn floored(mut self) -> Self {
        self.add(block(0.0, -0.1, 200.0, 0.1));
        self
    }

    pub fn is_flat(&self) -> bool {
        self.form == Form::Flat
    }

    /// In 2D, without its z.
    pub fn fit(&self, vector: DVec3) -> DVec3 {
        if self.is_flat() { vector.with_z(0.0) } else { vector }
    }

    pub fn ticks(&self, seconds: f64) -> u32 {
        (seconds * f64::from(self.rate)).ceil() as u32
    }

    pub fn edit<R>(&mut self, edit: impl FnOnce(&mut Sim<Stepper>) -> R) -> R {
        self.game.edit(edit).unwrap()
    }

    pub fn spawn(&mut self) -> Entity {
        self.edit(|sim| sim.spawn(Prefab::new("thing")).id())
    }

    pub fn add(&mut self, block: Block) -> Entity {
        let (entity, at, half, tilt) =
            (self.spawn(), fixed(block.at), fixed(block.half), Fx::from_f64(block.tilt));
        if self.is_flat() {
            let collider = d2::Collider {
                one_way: block.one_way,
                ..d2::Shape::rectangle(half.x, half.y).into()
            };
            let def = d2::BodyDef {
                rotation: Rot2::from_angle(tilt),
                ..d2::BodyDef::new(block.kind, at.truncate(), collider)
            };
            self.edit(|sim| d2::add_body(sim, entity, &def)).unwrap();
        } else {
            let rotation = Quat::from_axis_angle(Vec3::Y, Fx::from_f64(block.yaw))
                * Quat::from_axis_angle(Vec3::Z, tilt);
            let def = d3::BodyDef {
                rotation,
                ..d3::BodyDef::new(block.kind, at, d3::Shape::cuboid(half))
            };
            self.edit(|sim| d3::add_body(sim, entity, &def)).unwrap();
            self.edit(|sim| block.one_way && sim.insert(entity, d3::OneWay));
        }
        self.blocks.push((entity, block.half));
        entity
    }

    /// Ground through these points, as a chain or a mesh.
    pub fn add_terrain(&mut self, points: &[[f64; 2]]) -> Entity {
        let (entity, place) =
            (self.spawn(), |z| points.iter().map(move |&[x, y]| fixed(dvec3(x, y, z))));
        if self.is_flat() {
            let points = &place(0.0).map(Vec3::truncate).collect::<Vec<_>>();
            self.edit(|sim| {
                d2::add_chain(sim, entity, &d2::ChainDef { points, ..Default::default() })
            })
            .unwrap();
        } else {
            let (vertices, count) =
                (&place(-60.0).chain(place(60.0)).collect::<Vec<_>>(), points.len() as u32);
            let pair = |at| [[at, at + count, at + 1], [at + 1, at + count, at + count + 1]];
            let triangles = &(0..count - 1).flat_map(pair).collect::<Vec<_>>();
            self.edit(|sim| {
                d3::add_mesh(
                    sim,
                    entity,
                    &d3::MeshDef { vertices, triangles, ..Default::default() },
                )
            })
            .unwrap();
        }
        entity
    }

    /// How far a character hovers.
    pub fn skin(&self) -> f64 {
        if self.is_flat() { 0.01 } else { 0.005 }
    }

    /// A character that stands with its feet at that place.
    pub fn add_hero(&mut self, feet: DVec3) {
        let (entity, at) = (self.spawn(), fixed(self.fit(feet) + DVec3::Y * (0.9 + self.skin())));
        let Solid { half, radius, .. } = self.build.solid(DVec3::ZERO);
        let (half, radius, is_box) = (fixed(half), Fx::from_f64(radius), self.build == Build::Box);
        if self.is_flat() {
            let shape = if is_box {
                d2::Shape::rectangle(half.x, half.y)
            } else {
                d2::Shape::capsule(half.y, radius)
            };
            self.edit(|sim| {
                d2::add_body(
                    sim,
                    entity,
                    &d2::BodyDef::new(BodyKind::Kinematic, at.truncate(), shape),
                )
            })
        } else {
            let shape =
                if is_box { d3::Shape::cuboid(half) } else { d3::Shape::capsule(half.y, radius) };
            self.edit(|sim| {
                d3::add_body(sim, entity, &d3::BodyDef::new(BodyKind::Kinematic, at, shape))
            })
        }
        .unwrap();
        self.heroes.push(Hero {
            entity,
            character: d3::Character::at(at),
            run: DVec3::ZERO,
            rising: 0.0,
            gravity: GRAVITY,
            drop_through: false,
            ground: None,
            met_wall: false,
            crushed_by: None,
        });
    }

    /// Sets a body's velocity and spin.
    pub fn drive(&mut self, body: Entity, velocity: DVec3, spin: DVec3) {
        let (velocity, spin) = (fixed(velocity), fixed(spin));
        self.edit(|sim| match sim.get_mut::<d2::Body>(body) {
            Some(body) => (body.velocity, body.angular_velocity) = (velocity.truncate(), spin.z),
            None => {
                let body = sim.get_mut::<d3::Body>(body).unwrap();
                (body.velocity, body.angular_velocity) = (velocity, spin);
            }
        });
    }

    /// Moves and turns a body by hand.
    pub fn shift(&mut self, body: Entity, by: DVec3, turn: DVec3) {
        let (by, turn) = (fixed(by), fixed(turn));
        self.edit(|sim| match sim.get_mut::<d2::Body>(body) {
            Some(body) => {
                (body.position, body.rotation) =
                    (body.position + by.truncate(), Rot2::from_angle(turn.z) * body.rotation);
                body.wake();
            }
            None => {
                let body = sim.get_mut::<d3::Body>(body).unwrap();
                (body.position, body.rotation) =
                    (body.position + by, Quat::from_scaled_axis(turn) * body.rotation);
                body.wake();
            }
        });
    }

    /// Moves the characters and steps, in the order that the manual gives for this form.
    pub fn tick(&mut self) {
        if self.form == Form::Unbodied {
            self.game.run(1).unwrap();
        }
        (0..self.heroes.len())
            .for_each(|index| self.heroes[index] = self.stride(self.heroes[index]));
        if self.form != Form::Unbodied {
            self.game.run(1).unwrap();
            for hero in &mut self.heroes {
                let world = &self.game.world;
                hero.crushed_by =
                    d2::crushed_by(world, hero.entity).or(d3::crushed_by(world, hero.entity));
            }
        }
    }

    pub fn run(&mut self, seconds: f64) {
        (0..self.ticks(seconds)).for_each(|_| self.tick());
    }

    fn stride(&mut self, mut hero: Hero) -> Hero {
        let Hero { entity, drop_through, .. } = hero;
        let seconds = self.game.world.pace_of(entity).to_f64() / f64::from(self.rate);
        hero.rising -= hero.gravity * seconds;
        let velocity = self.fit(hero.run).with_y(hero.rising);
        let (motion, figure) = (fixed(velocity * seconds), self.build.solid(DVec3::ZERO));
        let [half_segment, radius] = [figure.half.y, figure.radius].map(Fx::from_f64);
        let controller =
            d3::Controller { half_segment, radius, step_height: fx!(0.3), ..Default::default() };
        let deep = |it: d3::Moved| {
            (it.ground.map(|hit| hit.body), it.wall.is_some(), it.ceiling.is_some(), it.crushed_by)
        };
        let form = self.form;
        if form != Form::Flat {
            self.edit(|sim| {
                sim.insert(entity, d3::ControllerOptions { drop_through, ..Default::default() })
            });
        }
        let (ground, met_wall, met_ceiling, crushed_by) = self.edit(|sim| match form {
            Form::Flat => {
                let controller = d2::Controller { drop_through, ..Default::default() };
                let it = d2::move_character(sim, entity, &controller, motion.truncate()).unwrap();
                (
                    it.ground.map(|hit| hit.body),
                    it.wall.is_some(),
                    it.ceiling.is_some(),
                    it.crushed_by,
                )
            }
            Form::Deep => deep(d3::move_character(sim, entity, &controller, motion).unwrap()),
            Form::Unbodied => {
                let (filter, character) = (
                    d3::Filter { ignore: Some(entity), ..Default::default() },
                    &mut hero.character,
                );
                character.velocity = fixed(velocity);
                let moved = d3::Space::in_tick(sim, |space| {
                    space.move_character(
                        &controller,
                        character,
                        Fx::from_f64(seconds),
                        filter,
                        |_| {},
                    )
                });
                sim.get_mut::<d3::Body>(entity).unwrap().position = character.position;
                deep(moved.unwrap())
            }
        });
        let rising = if ground.is_some() || met_ceiling { 0.0 } else { hero.rising };
        Hero { ground, met_wall, crushed_by, rising, ..hero }
    }

    pub fn pose(&self, body: Entity) -> (DVec3, DQuat) {
        let world = &self.game.world;
        let flat = d2::transform_of(world, body).map(|it| {
            (
                real(it.position.extend(Fx::ZERO)),
                DQuat::from_rotation_z(it.rotation.angle().to_f64()),
            )
        });
        flat.unwrap_or_else(|| {
            let pose = d3::transform_of(world, body).unwrap();
            (
                real(pose.position),
                DQuat::from_array(pose.rotation.to_array().map(Fx::to_f64)).normalize(),
            )
        })
    }

    pub fn feet_of(&self, hero: usize) -> DVec3 {
        self.pose(self.heroes[hero].entity).0 - DVec3::Y * (0.9 + self.skin())
    }

    /// Those of the first character.
    pub fn feet(&self) -> DVec3 {
        self.feet_of(0)
    }

    pub fn figure(&self, hero: usize) -> Solid {
        self.build.solid(self.pose(self.heroes[hero].entity).0)
    }

    /// The least gap from a figure to any of these blocks.
    pub fn gap(&self, figure: Solid, blocks: &[(Entity, DVec3)]) -> f64 {
        let gap = |&(body, half): &(Entity, DVec3)| {
            let (at, turn) = self.pose(body);
            figure.gap(&Solid {
                at,
                turn,
                half: if self.is_flat() { half.with_z(60.0) } else { half },
                radius: 0.0,
            })
        };
        blocks.iter().map(gap).fold(f64::MAX, f64::min)
    }

    /// Adds a character where nothing is near.
    pub fn add_hero_in_the_clear(&mut self, mut place: impl FnMut() -> DVec3) {
        loop {
            let feet = self.fit(place());
            let figure = self.build.solid(feet + DVec3::Y * 0.9);
            let to_heroes = (0..self.heroes.len()).map(|hero| self.figure(hero).gap(&figure));
            if to_heroes.fold(self.gap(figure, &self.blocks), f64::min) > 0.02 {
                return self.add_hero(feet);
            }
        }
    }

    /// A closed room of walls 2 cm thick, 12 m each way and 8 m high, with boxes strewn about its
    /// floor.
    pub fn add_cluttered_room(&mut self, luck: &mut Luck) {
        for side in [-1.0, 1.0] {
            self.add(block(0.0, 4.0 + side * 4.01, 7.0, 0.01));
            self.add(block(side * 6.01, 4.0, 0.01, 5.0));
            if !self.is_flat() {
                self.add(Block {
                    at: dvec3(0.0, 4.0, side * 6.01),
                    half: dvec3(7.0, 5.0, 0.01),
                    ..block(0.0, 0.0, 1.0, 1.0)
                });
            }
        }
        for _ in 0..if self.is_flat() { 5 } else { 12 } {
            let block = strewn(luck);
            self.add(block);
        }
    }
}

pub fn strewn(luck: &mut Luck) -> Block {
    let at = dvec3(luck.around(5.0), luck.within(-0.5..2.5), luck.around(5.0));
    let half = dvec3(luck.within(0.01..2.0), luck.within(0.01..0.8), luck.within(0.2..3.0));
    let [tilt, yaw] = [(); 2].map(|()| if luck.chance(0.7) { luck.around(1.6) } else { 0.0 });
    Block { at, half, tilt, yaw, ..block(0.0, 0.0, 1.0, 1.0) }
}
