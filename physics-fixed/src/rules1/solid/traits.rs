//! What a step needs to know of each moving body's collider and mass. It is derived, never saved.

use retick::math::{Fx, Quat};
use retick::{Version, World};

use crate::format::Units;
use crate::material::{BodyKind, Layers, Surface};
use crate::solid::geometry::{Convex, V3, mul, to_fx};
use crate::solid::local::Turn;
use crate::solid::{Body, Collider, Dynamics};

#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// False if a snapshot or the game left the body without its other components.
    pub complete: bool,
    /// Whether the game has made it static.
    pub fixed: bool,
    pub can_sleep: bool,
    pub sensor: bool,
    pub is_ball: bool,
    /// Whether it has damping, or a gravity scale other than 1.
    pub tuned: bool,
    pub layers: Layers,
    pub surface: Surface,
    /// 0 for a kinematic body.
    pub mass: u64,
    /// The radii of the largest sphere inside it and of the smallest around it.
    pub inner: i32,
    pub outer: i32,
    /// Turns a length into an arm: 2^48 over the outer radius.
    per_outer: i64,
    /// The outer radius in the game's units, and one over it.
    pub radius: Fx,
    pub per_radius: Fx,
    /// About its own axes. It is zero if nothing turns the body.
    pub agility: [i32; 3],
    pub gravity_scale: Fx,
    pub damping: [Fx; 2],
}

impl Traits {
    fn new(units: &Units, convex: &Convex, collider: &Collider, dynamics: &Dynamics) -> Self {
        let (inner, outer) = convex.radii();
        let radius = to_fx(outer) * units.metre();
        let dynamic = dynamics.kind == BodyKind::Dynamic;
        let turns = dynamic && !dynamics.lock_rotation;
        let damping =
            [dynamics.linear_damping, dynamics.angular_damping].map(|rate| rate.max(Fx::ZERO));
        Self {
            complete: true,
            fixed: dynamics.kind == BodyKind::Static,
            can_sleep: dynamic && dynamics.can_sleep,
            sensor: collider.sensor,
            is_ball: inner == outer,
            tuned: damping != [Fx::ZERO; 2] || dynamics.gravity_scale != Fx::ONE,
            layers: collider.layers,
            surface: Surface::of(&collider.material),
            mass: if dynamic { dynamics.mass.raw().max(1) as u64 } else { 0 },
            inner: inner as i32,
            outer: outer as i32,
            per_outer: (1 << 48) / outer,
            radius,
            per_radius: radius.recip(),
            agility: if turns { convex.agility().words() } else { [0; 3] },
            gravity_scale: dynamics.gravity_scale,
            damping,
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.mass != 0
    }

    /// Whether it turns as easily about one axis as about any other.
    pub fn is_isotropic(&self) -> bool {
        self.agility[0] == self.agility[1] && self.agility[1] == self.agility[2]
    }

    /// Its inertia about one of its own axes, over that about another.
    pub fn inertia_ratio(&self, axis: usize, over: usize) -> Fx {
        Fx::from_ratio(self.agility[over].into(), self.agility[axis].into())
    }

    /// A length from the centre, in Q30 outer radii.
    pub fn arm(&self, length: i64) -> i32 {
        let outer = i64::from(self.outer);
        mul(length.max(-outer).min(outer) << 12, self.per_outer) as i32
    }

    pub fn arms(&self, V3([x, y, z]): V3) -> [i32; 3] {
        [self.arm(x), self.arm(y), self.arm(z)]
    }

    /// The agility about the world's axes: the diagonal, then xy, xz and yz.
    pub fn agility_in_world(&self, rotation: Quat) -> [[i32; 3]; 2] {
        if self.is_isotropic() {
            return [self.agility, [0; 3]];
        }
        let axes = Turn::new(rotation).axes();
        let entry = |row: usize, column: usize| {
            V3(axes.map(|axis| mul(axis.0[row], axis.0[column]))).dot(self.agility.into()) as i32
        };
        [[entry(0, 0), entry(1, 1), entry(2, 2)], [entry(0, 1), entry(0, 2), entry(1, 2)]]
    }
}

/// The traits and the shape of each row of [`Body`].
#[derive(Default)]
pub(super) struct Roster {
    pub traits: Vec<Traits>,
    /// Whoever uses a shape first turns it as its body is turned.
    pub shapes: Vec<Convex>,
    built_from: Option<([Version; 3], u32)>,
}

impl Roster {
    pub fn refresh(&mut self, world: &World, units: &Units) {
        let (bodies, colliders, dynamics) =
            (world.column::<Body>(), world.column::<Collider>(), world.column::<Dynamics>());
        let source = (|| {
            Some((
                [bodies.entities_version()?, colliders.version()?, dynamics.version()?],
                units.scale_bits,
            ))
        })();
        if source.is_some() && source == self.built_from {
            return;
        }
        self.built_from = source;
        self.traits.clear();
        self.shapes.clear();
        let mut cursors = [0; 2];
        let mut last = None;
        for &entity in bodies.entities() {
            let rows = colliders
                .row_near(entity, &mut cursors[0])
                .zip(dynamics.row_near(entity, &mut cursors[1]));
            let parts = rows.map(|rows| (&colliders.rows()[rows.0], &dynamics.rows()[rows.1]));
            // Bodies mostly come in runs of one kind.
            let (traits, shape) = match (parts, self.traits.last().zip(self.shapes.last())) {
                (Some(_), Some((traits, shape))) if parts == last => (*traits, shape.clone()),
                (Some((collider, dynamics)), _)
                    if let Some(shape) = collider.shape.convex(units, Quat::IDENTITY) =>
                {
                    (Traits::new(units, &shape, collider, dynamics), shape)
                }
                _ => (Traits::default(), Convex::ball(0)),
            };
            last = parts;
            self.traits.push(traits);
            self.shapes.push(shape);
        }
    }
}
