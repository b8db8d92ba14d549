//! The mass of a shape, its centre and how it is spread.

use retick::math::{Fx, Vec2};

use super::geometry::{Corner, Hull, Local};
use crate::format::Units;

/// In the game's units.
#[derive(Clone, Copy, Default)]
pub(crate) struct MassSpread {
    pub mass: Fx,
    pub centre: Vec2,
    /// The radius of gyration about the centre.
    pub gyration: Fx,
}

impl MassSpread {
    /// Both as one body.
    pub fn with(self, other: Self) -> Self {
        if other.mass <= Fx::ZERO || self.mass <= Fx::ZERO {
            return if other.mass <= Fx::ZERO { self } else { other };
        }
        let mass = self.mass + other.mass;
        let (share, other_share) = (self.mass / mass, other.mass / mass);
        // As lengths of vectors, since the squares themselves may be out of range.
        let own =
            Vec2::new(self.gyration * share.sqrt(), other.gyration * other_share.sqrt()).length();
        let apart = self.centre.distance(other.centre) * share.sqrt() * other_share.sqrt();
        Self {
            mass,
            centre: self.centre.lerp(other.centre, other_share),
            gyration: Vec2::new(own, apart).length(),
        }
    }

    /// A hull is a fan of triangles, a strip along each edge and a sector at each corner.
    pub fn of(hull: &Hull, density: Fx, units: &Units) -> Self {
        // Summed on a copy scaled to a reach of about 1, so that fourth powers keep their
        // precision.
        let middle = hull.middle();
        let reach_bits = hull.reach_from(middle).ilog2();
        let scaled = |length: i64| Fx::from_raw(length << (32 - reach_bits));
        let place =
            |point: Local| Vec2::new(scaled(point.x - middle.x), scaled(point.y - middle.y));
        let (radius, mut sum) = (scaled(hull.radius), Moments::default());
        for (index, Corner { point, normal }) in hull.corners.iter().enumerate() {
            let next = hull.corners[hull.after(index)];
            let (from, to, normal) = (place(*point), place(next.point), normal.to_direction());
            let outward = normal * radius;
            sum.add_triangle(Vec2::ZERO, from, to);
            sum.add_triangle(from, from + outward, to + outward);
            sum.add_triangle(from, to + outward, to);
            sum.add_sector(to, radius, [normal, next.normal.to_direction()], hull.corners.len());
        }
        let centre =
            if hull.is_box || hull.corners.len() < 3 { Vec2::ZERO } else { sum.first / sum.area };
        let unit = Fx::from_raw(1 << (12 + reach_bits + units.scale_bits));
        Self {
            mass: density * unit * sum.area * unit,
            centre: middle.to_length(units) + centre * unit,
            gyration: (sum.second / sum.area - centre.length_squared()).sqrt() * unit,
        }
    }
}

/// Area, and its first and second moments about the origin.
#[derive(Default)]
struct Moments {
    area: Fx,
    first: Vec2,
    second: Fx,
}

impl Moments {
    fn add_triangle(&mut self, a: Vec2, b: Vec2, c: Vec2) {
        let (area, total) = ((b - a).cross(c - a) / Fx::TWO, a + b + c);
        self.area += area;
        self.first += total * area / Fx::from_int(3);
        self.second +=
            area * (a.dot(a) + b.dot(b) + c.dot(c) + total.dot(total)) / Fx::from_int(12);
    }

    /// The sector about `at` between two normals, on a hull of `corners` corners.
    fn add_sector(&mut self, at: Vec2, radius: Fx, [from, to]: [Vec2; 2], corners: usize) {
        if radius == Fx::ZERO {
            return;
        }
        let angle = if corners == 1 { Fx::TAU } else { from.cross(to).abs().atan2(from.dot(to)) };
        let area = angle * radius * radius / Fx::TWO;
        let about_corner = (from - to).perp() * (radius * radius * radius / Fx::from_int(3));
        self.area += area;
        self.first += at * area + about_corner;
        self.second +=
            area * (radius * radius / Fx::TWO + at.dot(at)) + at.dot(about_corner) * Fx::TWO;
    }
}
