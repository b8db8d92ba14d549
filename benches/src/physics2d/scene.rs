//! The scenes that every engine is given, read from `scenes/*.csv`.

use retick::Dice;
use retick::prelude::*;

/// The shape of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outline {
    /// `size` is its half-extents.
    Box,
    /// `size.x` is its radius.
    Circle,
    /// Upright, with half-segment `size.x` and radius `size.y`. It cannot turn, and
    /// [walks](walking_speed).
    Capsule,
}

/// One body.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "these are the columns of the file")]
pub struct Item {
    pub outline: Outline,
    pub dynamic: bool,
    pub position: Vec2,
    pub size: Vec2,
    pub velocity: Vec2,
    pub restitution: Fx,
    pub friction: Fx,
}

/// Bodies and their gravity.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Along y.
    pub gravity: i32,
    /// The bodies.
    pub items: Vec<Item>,
}

/// The horizontal speed that capsule number `walker` is given before the step from `tick`.
pub fn walking_speed(walker: usize, tick: u32) -> i32 {
    if (walker as u32 + tick / 60).is_multiple_of(2) { 3 } else { -3 }
}

/// For the peers, which use floats.
pub fn float(value: Fx) -> f32 {
    (value.raw() as f64 / (1_u64 << 32) as f64) as f32
}

impl Scene {
    /// `skirmish`, `swarm`, `pyramid` or `pile`.
    ///
    /// # Panics
    /// On any other name.
    pub fn named(name: &str) -> Self {
        let (gravity, text) = match name {
            "skirmish" => (-10, include_str!("../../scenes/skirmish.csv")),
            "swarm" => (0, include_str!("../../scenes/swarm.csv")),
            "pyramid" => (-10, include_str!("../../scenes/pyramid.csv")),
            "pile" => (-10, include_str!("../../scenes/pile.csv")),
            _ => panic!("no scene is named {name}"),
        };
        Self { gravity, items: text.lines().skip(1).map(Item::parse).collect() }
    }

    /// Ten times the swarm's circles, at the same density and speeds.
    pub fn swarm10k() -> Self {
        let (swarm, mut draws) = (Self::named("swarm"), 0);
        let mut dice = Dice::new(1, 0, &mut draws);
        let inner = fx!(31.25) * fx!(10).sqrt();
        let mut items = Vec::new();
        for side in [Vec2::X, -Vec2::X, Vec2::Y, -Vec2::Y] {
            let size = side.abs() * fx!(0.5) + side.perp().abs() * (inner + fx!(1));
            items.push(Item { position: side * (inner + fx!(0.5)), size, ..swarm.items[0] });
        }
        for index in 0..10_000 {
            let position = (vec2(index % 100, index / 100) - Vec2::splat(fx!(49.5))) * fx!(1.9);
            let velocity = vec2(dice.between(fx!(-5), fx!(5)), dice.between(fx!(-5), fx!(5)));
            items.push(Item { position, velocity, ..swarm.items[4] });
        }
        Self { items, ..swarm }
    }

    /// How many of its bodies move.
    pub fn moving_bodies(&self) -> usize {
        self.items.iter().filter(|item| item.dynamic).count()
    }

    /// Adds 10,000 static tiles, which start just outside the skirmish's walls and lie all around
    /// them.
    #[must_use]
    pub fn in_large_level(mut self) -> Self {
        let tile = Item { size: Vec2::splat(fx!(0.5)), ..self.items[0] };
        let places =
            (0..104 * 104).map(|index| vec2(2 * (index % 104) - 103, 2 * (index / 104) - 97));
        let outside = places.filter(|at| at.x.abs() > fx!(12) || (at.y - fx!(6)).abs() > fx!(8));
        self.items.extend(outside.take(10_000).map(|position| Item { position, ..tile }));
        self
    }
}

impl Item {
    fn parse(line: &str) -> Self {
        let cells: Vec<&str> = line.split(',').collect();
        let number =
            |column: usize| cells[column].trim().parse::<Fx>().expect("scenes hold decimals");
        let pair = |column: usize| Vec2::new(number(column), number(column + 1));
        Self {
            outline: match cells[0] {
                "box" => Outline::Box,
                "circle" => Outline::Circle,
                "capsule" => Outline::Capsule,
                other => panic!("a scene holds a {other}"),
            },
            dynamic: cells[1] == "dynamic",
            position: pair(2),
            size: pair(4),
            velocity: pair(6),
            restitution: number(8),
            friction: number(9),
        }
    }
}
