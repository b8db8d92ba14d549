//! The mass of a shape, its centre and how it is spread.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, World};

use super::components::{Collider, Inertia};
use super::geometry::{Convex, Core, Hull};
use super::level::convex_of;
use super::shape::Shape;
use crate::error::PhysicsError;
use crate::format::Units;
use crate::vector::{V3, to_fx};

/// A symmetric matrix, by rows.
type Matrix = [Vec3; 3];

fn outer(a: Vec3, b: Vec3) -> Matrix {
    a.to_array().map(|part| b * part)
}

fn sum(terms: &[(Matrix, Fx)]) -> Matrix {
    [0, 1, 2].map(|row| {
        terms.iter().fold(Vec3::ZERO, |sum, (matrix, weight)| sum + matrix[row] * *weight)
    })
}

/// In metres: the centre of a mass, and the mean of the products of its parts' offsets from there.
#[derive(Clone, Copy)]
pub(crate) struct MassSpread {
    centre: Vec3,
    products: Matrix,
}

impl MassSpread {
    pub fn of(inertia: &Inertia, units: &Units) -> Self {
        let (squares, axes) =
            (units.in_metres(inertia.gyration).map(|part| part * part), inertia.axes.to_axes());
        let half = (squares.x + squares.y + squares.z) / 2;
        Self {
            centre: units.in_metres(inertia.centre),
            products: sum(&[0, 1, 2].map(|at| (outer(axes[at], axes[at]), half - squares[at]))),
        }
    }

    /// Both as one body, of whose mass `other` has `share`.
    pub fn with(self, other: Self, share: Fx) -> Self {
        let (apart, own) = (other.centre - self.centre, Fx::ONE - share);
        Self {
            centre: self.centre + apart * share,
            products: sum(&[
                (self.products, own),
                (other.products, share),
                (outer(apart, apart), own * share),
            ]),
        }
    }

    /// Finds the principal axes by Jacobi's method: each turn clears one product, and a few rounds
    /// clear all.
    pub fn inertia(&self, units: &Units) -> Inertia {
        let trace = (self.products[0].x + self.products[1].y + self.products[2].z).max(Fx::EPSILON);
        let (scaled, mut axes) = (self.products.map(|row| row / trace), Quat::IDENTITY);
        let entry = |a: Vec3, b: Vec3| Vec3::from(scaled.map(|row| row.dot(a))).dot(b);
        for about in (0..3).cycle().take(18) {
            let now = axes.to_axes();
            let (a, b) = (now[(about + 1) % 3], now[(about + 2) % 3]);
            if entry(a, b).abs() > Fx::EPSILON * 256 {
                // The smaller of the turns that do it, as one that swapped two axes could keep a
                // pair from its turn.
                let (across, excess) = (entry(a, b) * 2, entry(a, a) - entry(b, b));
                let angle =
                    if excess < Fx::ZERO { -across } else { across }.atan2(excess.abs()) / 2;
                axes = (Quat::from_axis_angle(now[about], angle) * axes).normalize();
            }
        }
        let gyration =
            axes.to_axes().map(|axis| (Fx::ONE - entry(axis, axis)).sqrt() * trace.sqrt());
        Inertia {
            centre: units.out_of_metres(self.centre),
            gyration: units.out_of_metres(gyration.into()),
            axes,
        }
    }
}

impl Inertia {
    /// The same mass, placed in a body.
    pub(crate) fn placed(self, by: Transform3) -> Self {
        Self { centre: by.transform_point(self.centre), axes: by.rotation * self.axes, ..self }
    }
}

/// Checks a shape, or the hull in its place, and gives its volume and its inertia.
pub(crate) fn of_shape(
    shape: &Shape,
    hull: Option<&super::Hull>,
    units: &Units,
) -> Result<(Fx, Inertia), PhysicsError> {
    if let Some(hull) = hull {
        return Ok(fill(
            &Hull { polytope: hull.polytope(units)?.into(), axes: [V3::X, V3::Y, V3::Z] },
            units,
        ));
    }
    shape.check(units)?;
    Ok((
        shape.volume(),
        shape
            .convex(units, Quat::IDENTITY)
            .map(|convex| inertia_of(&convex, units))
            .unwrap_or_default(),
    ))
}

/// Of a body that has no [`Inertia`] of its own.
pub(crate) fn plain_inertia(world: &World, body: Entity, units: &Units) -> Option<Inertia> {
    Some(inertia_of(
        &convex_of(world, body, &world.get::<Collider>(body)?.shape, units, Quat::IDENTITY)?,
        units,
    ))
}

/// Of a shape that is not turned, filled evenly.
pub(crate) fn inertia_of(shape: &Convex, units: &Units) -> Inertia {
    let length = |length: i64| to_fx(length) * units.metre();
    let gyration = match &shape.core {
        Core::Hull(hull) => return fill(hull, units).1,
        Core::Cuboid(cuboid) => {
            let [x, y, z] = cuboid.half.0.map(length);
            [(y, z), (x, z), (x, y)]
                .map(|(a, b)| Vec3::new(a, b, Fx::ZERO).length() / Fx::from_int(3).sqrt())
                .into()
        }
        Core::Segment(segment) => {
            // As parts of the whole length, since the squares themselves may be out of range.
            let whole = length(segment.half + shape.radius);
            let (half, radius) = (length(segment.half) / whole, length(shape.radius) / whole);
            let (tube, ball) = (half * 3 / (half * 3 + radius * 2), radius * radius * 2 / 5);
            let blend = |of_tube: Fx, of_caps: Fx| {
                (of_tube * tube + of_caps * (Fx::ONE - tube)).sqrt() * whole
            };
            let across = blend(
                radius * radius / 4 + half * half / 3,
                ball + half * half + half * radius * 3 / 4,
            );
            Vec3::new(across, blend(radius * radius / 2, ball), across)
        }
        Core::Point | Core::Triangle(_) => {
            Vec3::splat(length(shape.radius) * Fx::from_ratio(2, 5).sqrt())
        }
    };
    Inertia { gyration, ..Inertia::default() }
}

/// The volume of a hull and its inertia, as a fan of tetrahedra about its middle.
fn fill(hull: &Hull, units: &Units) -> (Fx, Inertia) {
    // Summed on a copy scaled to a reach of 1, so that fifth powers keep their precision.
    let middle = hull.middle();
    let reach = to_fx(hull.corners().map(|corner| (corner - middle).length()).max().unwrap_or(1));
    let corners: Vec<Vec3> =
        hull.corners().map(|corner| (corner - middle).to_metres() / reach).collect();
    let (mut volume, mut first, mut second) = (Fx::ZERO, Vec3::ZERO, [Vec3::ZERO; 3]);
    for outline in hull.polytope.outlines() {
        for pair in outline[1..].windows(2) {
            let [a, b, c] = [outline[0], pair[0], pair[1]].map(|at| corners[at]);
            let (part, total) = (a.dot(b.cross(c)) / 6, a + b + c);
            (volume, first) = (volume + part, first + total * part / 4);
            let squares = sum(&[a, b, c, total].map(|point| (outer(point, point), Fx::ONE)));
            second = sum(&[(second, Fx::ONE), (squares, part / 20)]);
        }
    }
    let (centre, size) = (first / volume, reach * units.metre());
    let own = MassSpread {
        centre,
        products: sum(&[(second, volume.recip()), (outer(centre, centre), -Fx::ONE)]),
    }
    .inertia(&Units::default());
    (
        volume * size * size * size,
        Inertia {
            centre: units.lengths_fx(middle) + own.centre * size,
            gyration: own.gyration * size,
            ..own
        },
    )
}
