//! Every shape is a point, a segment, a box, a hull or a triangle, grown by a radius and turned as
//! in the world.

use super::elements::{Edge, Face, Segment};
use super::polytope::Hull;
use crate::vector::{UNIT, V3, mul};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cuboid {
    pub axes: [V3; 3],
    pub half: V3,
}

impl Cuboid {
    /// How far it reaches along `direction`.
    #[inline]
    pub(super) fn reach(&self, direction: V3) -> i64 {
        direction.along(&self.axes).map(i64::abs).dot(self.half)
    }

    /// Of the four edges along one axis, the furthest in `direction`.
    pub(super) fn edge_toward(&self, axis: usize, direction: V3) -> Edge {
        let out = |at: usize| {
            self.axes[at].times(self.half.0[at]).signed(self.axes[at].wide_dot(direction))
        };
        let segment = Segment { axis: self.axes[axis], half: self.half.0[axis] };
        Edge { centre: out((axis + 1) % 3) + out((axis + 2) % 3), segment }
    }

    #[inline]
    fn face_toward<const N: usize>(&self, direction: V3) -> Face<N> {
        let local = direction.along(&self.axes).0;
        let [x, y, z] = local.map(i64::abs);
        let (i, j, k) = if x >= y && x >= z {
            (0, 1, 2)
        } else if y >= z {
            (1, 2, 0)
        } else {
            (2, 0, 1)
        };
        let (normal, first, second) = (self.axes[i].signed(local[i]), self.axes[j], self.axes[k]);
        let (centre, u, v) = (
            normal.times(self.half.0[i]),
            first.times(self.half.0[j]),
            second.times(self.half.0[k]),
        );
        let corners = [centre + u + v, centre - u + v, centre - u - v, centre + u - v];
        Face {
            normal,
            corners: padded(corners),
            sides: padded([second, -first, -second, first]),
            count: 4,
        }
    }
}

/// Both sides of a triangle are solid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    pub(super) normal: V3,
    pub(super) corners: [V3; 3],
    /// From each corner to the next.
    pub(super) edges: [Segment; 3],
    pub(super) sides: [V3; 3],
}

impl Triangle {
    /// `None` if the corners are in one line.
    pub fn new(corners: [V3; 3]) -> Option<Self> {
        let edge = |k: usize| (corners[(k + 1) % 3] - corners[k]).split();
        let edges =
            [edge(0)?, edge(1)?, edge(2)?].map(|(axis, length)| Segment { axis, half: length / 2 });
        // The corner nearest to a right angle gives the most exact normal.
        let crosses = [0, 1, 2].map(|k| edges[k].axis.cross(edges[(k + 1) % 3].axis));
        let (normal, _) = crosses.into_iter().max_by_key(|cross| cross.square())?.split()?;
        Some(Self { normal, corners, edges, sides: edges.map(|edge| edge.axis.cross(normal)) })
    }

    /// The least distance from a corner to the line of the opposite edge.
    pub fn width(&self) -> i64 {
        (0..3)
            .map(|k| self.sides[k].dot(self.corners[k] - self.corners[(k + 2) % 3]))
            .min()
            .unwrap_or(0)
    }

    #[inline]
    pub(super) fn edge(&self, k: usize) -> Edge {
        Edge {
            centre: (self.corners[k] + self.corners[(k + 1) % 3]).shrunk(1),
            segment: self.edges[k],
        }
    }

    #[inline]
    pub(super) fn height_of(&self, point: V3) -> i64 {
        self.normal.dot(point - self.corners[0])
    }

    /// Whether `point` is over or under it, or at most `slack` to one side.
    #[inline]
    pub(super) fn covers(&self, point: V3, slack: i64) -> bool {
        (0..3).all(|k| self.sides[k].dot(point - self.corners[k]) <= slack)
    }

    #[inline]
    pub(super) fn reach(&self, direction: V3) -> i64 {
        let [a, b, c] = direction.along(&self.corners).0;
        a.max(b).max(c)
    }

    fn face_toward<const N: usize>(&self, direction: V3) -> Face<N> {
        let normal = self.normal.signed(self.normal.wide_dot(direction));
        Face { normal, corners: padded(self.corners), sides: padded(self.sides), count: 3 }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Core {
    Point,
    Segment(Segment),
    Cuboid(Cuboid),
    Hull(Hull),
    Triangle(Triangle),
}

#[derive(Clone, Debug)]
pub(crate) struct Convex {
    pub core: Core,
    /// Zero for boxes and triangles.
    pub radius: i64,
}

impl Convex {
    pub const fn ball(radius: i64) -> Self {
        Self { core: Core::Point, radius }
    }

    /// Whether it has a flat side that looks along `direction`, to a ten-thousandth.
    pub fn has_face(&self, direction: V3) -> bool {
        let is_along = |normal: V3| normal.cross(direction).taxicab() < UNIT / 10_000;
        match &self.core {
            Core::Point | Core::Segment(_) => false,
            Core::Cuboid(cuboid) => cuboid.axes.into_iter().any(is_along),
            Core::Hull(hull) => {
                hull.polytope.planes.iter().any(|plane| is_along(plane.normal.over(&hull.axes)))
            }
            Core::Triangle(triangle) => is_along(triangle.normal),
        }
    }

    /// Pairs are handled in this order only.
    #[inline]
    pub(super) fn rank(&self) -> u8 {
        match self.core {
            Core::Point => 0,
            Core::Segment(_) => 1,
            Core::Cuboid(_) => 2,
            Core::Hull(_) => 3,
            Core::Triangle(_) => 4,
        }
    }

    /// How far it reaches from its centre along `direction`.
    #[inline]
    pub fn reach(&self, direction: V3) -> i64 {
        self.radius
            + match &self.core {
                Core::Point => 0,
                Core::Segment(segment) => mul(segment.half, segment.axis.dot(direction).abs()),
                Core::Cuboid(cuboid) => cuboid.reach(direction),
                Core::Hull(hull) => hull.reach(direction),
                Core::Triangle(triangle) => triangle.reach(direction),
            }
    }

    /// How far its surface is from `point` at most.
    pub fn reach_from(&self, point: V3) -> i64 {
        let furthest = |corners: &mut dyn Iterator<Item = V3>| {
            corners.map(|corner| (corner - point).length()).max().unwrap_or(0)
        };
        self.radius
            + match &self.core {
                Core::Point => point.length(),
                Core::Segment(segment) => furthest(
                    &mut [-segment.half, segment.half].into_iter().map(|along| segment.at(along)),
                ),
                Core::Cuboid(cuboid) => {
                    (point.along(&cuboid.axes).map(i64::abs) + cuboid.half).length()
                }
                Core::Hull(hull) => furthest(&mut hull.corners()),
                Core::Triangle(triangle) => furthest(&mut triangle.corners.into_iter()),
            }
    }

    /// A moving shape, turned further so that x, y and z go to `axes`.
    #[inline]
    pub fn turned(&self, axes: &[V3; 3]) -> Self {
        let all = |own: &[V3; 3]| {
            if *own == [V3::X, V3::Y, V3::Z] { *axes } else { own.map(|axis| axis.over(axes)) }
        };
        let core = match &self.core {
            Core::Segment(segment) => {
                Core::Segment(Segment { axis: segment.axis.over(axes), ..*segment })
            }
            Core::Cuboid(cuboid) => Core::Cuboid(Cuboid { axes: all(&cuboid.axes), ..*cuboid }),
            Core::Hull(hull) => {
                Core::Hull(Hull { axes: all(&hull.axes), polytope: hull.polytope.clone() })
            }
            Core::Point | Core::Triangle(_) => self.core.clone(),
        };
        Self { core, radius: self.radius }
    }

    /// The half extents of a box that holds it, around its centre and along the world's axes.
    #[inline]
    pub fn extents(&self) -> V3 {
        let core = match &self.core {
            Core::Point => V3::ZERO,
            Core::Segment(segment) => segment.at(segment.half).map(i64::abs),
            Core::Cuboid(Cuboid { axes: [x, y, z], half }) => {
                half.over(&[x.map(i64::abs), y.map(i64::abs), z.map(i64::abs)])
            }
            Core::Hull(_) | Core::Triangle(_) => {
                V3([V3::X, V3::Y, V3::Z].map(|axis| self.reach(axis).max(self.reach(-axis))))
            }
        };
        core.map(|part| part + self.radius)
    }

    /// The face that looks most nearly in `direction`, if it has faces.
    #[inline]
    pub(super) fn face_toward<const N: usize>(&self, direction: V3) -> Option<Face<N>> {
        match &self.core {
            Core::Cuboid(cuboid) => Some(cuboid.face_toward(direction)),
            Core::Triangle(triangle) => Some(triangle.face_toward(direction)),
            Core::Hull(hull) => Some(hull.face_toward(direction)),
            Core::Point | Core::Segment(_) => None,
        }
    }
}

#[inline(always)]
fn padded<const M: usize, const N: usize>(vectors: [V3; M]) -> [V3; N] {
    std::array::from_fn(|at| vectors.get(at).copied().unwrap_or_default())
}

/// Whether two directions are within 1.8 degrees.
#[inline]
pub(super) fn aligned(a: V3, b: V3) -> bool {
    a.dot(b) > UNIT - UNIT / 2048
}

impl Default for Convex {
    fn default() -> Self {
        Self::ball(0)
    }
}
