//! Godot's 2D shapes, in pixels with y down, as Retick's, in units with y up.

use godot::classes::Engine;
use godot::prelude::*;
use retick::math::{Fx, Rot2, Transform2, Vec2};
use retick_level::{Flat, Form};
use retick_physics::d2::{Collider, Shape};

use super::walk::Surface;
use super::{call, property};

/// The most corners of a Retick polygon.
const MAX_CORNERS: usize = 8;

/// The share by which two axes may differ in length, or from a right angle, and still count as
/// even.
pub(super) const EVEN: f32 = 1e-4;

#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub pixels_per_unit: f32,
}

impl Plane {
    fn length(self, pixels: f32) -> Fx {
        Fx::from_f64(f64::from(pixels) / f64::from(self.pixels_per_unit))
    }

    pub fn point(self, point: Vector2) -> Vec2 {
        Vec2::new(self.length(point.x), self.length(-point.y))
    }

    /// The collider's y is the node's up, which is the solid side of a one-way platform in both
    /// engines.
    pub fn frame(self, transform: Transform2D, surface: Surface, one_way: bool) -> Frame {
        let up = Vec2::from_floats([-transform.b.x, transform.b.y]);
        let pose = Transform2::new(self.point(transform.origin), Rot2::from_direction(-up.perp()));
        Frame { plane: self, transform, pose, surface, one_way }
    }
}

/// Where one node's shapes are, and what they are made of.
pub(super) struct Frame {
    plane: Plane,
    transform: Transform2D,
    pose: Transform2,
    surface: Surface,
    one_way: bool,
}

impl Frame {
    pub fn shape(&self, shape: &Gd<Object>) -> Result<Vec<Form>, String> {
        let points = |name| property::<PackedVector2Array>(shape, name).to_vec();
        match shape.get_class().to_string().as_str() {
            "RectangleShape2D" => self.rectangle(property(shape, "size")),
            "CircleShape2D" => {
                Ok(vec![self.form(Shape::circle(self.round(property(shape, "radius"))?))])
            }
            "CapsuleShape2D" => {
                let radius = self.round(property(shape, "radius"))?;
                let half_segment = self.round(property(shape, "height"))? / 2 - radius;
                let is_disc = half_segment < Fx::from_ratio(1, 1000);
                Ok(vec![self.form(if is_disc {
                    Shape::circle(radius)
                } else {
                    Shape::capsule(half_segment, radius)
                })])
            }
            "SegmentShape2D" => Ok(vec![self.segment(property(shape, "a"), property(shape, "b"))]),
            "ConvexPolygonShape2D" => self.convex(&points("points")),
            "ConcavePolygonShape2D" => Ok(points("segments")
                .chunks_exact(2)
                .map(|ends| self.segment(ends[0], ends[1]))
                .collect()),
            class => Err(format!(
                "a {class} is not supported: use a rectangle, circle, capsule, segment or polygon"
            )),
        }
    }

    /// A `CollisionPolygon2D`.
    pub fn drawn_polygon(&self, node: &Gd<Object>) -> Result<Vec<Form>, String> {
        const BUILD_SOLIDS: i64 = 0;
        let points = property::<PackedVector2Array>(node, "polygon").to_vec();
        if property::<i64>(node, "build_mode") == BUILD_SOLIDS {
            return self.polygon(&points);
        }
        Ok(edges(&points).into_iter().map(|[from, to]| self.segment(from, to)).collect())
    }

    pub fn rectangle(&self, size: Vector2) -> Result<Vec<Form>, String> {
        let (half, Transform2D { a, b, .. }) = (size / 2.0, self.transform);
        if self.is_skewed() {
            return self.convex(&[
                half,
                Vector2::new(-half.x, half.y),
                -half,
                Vector2::new(half.x, -half.y),
            ]);
        }
        let [width, height] =
            [half.x * a.length(), half.y * b.length()].map(|pixels| self.plane.length(pixels));
        Ok(vec![self.form(Shape::rectangle(width, height))])
    }

    /// One that may be concave.
    pub fn polygon(&self, points: &[Vector2]) -> Result<Vec<Form>, String> {
        if points.len() < 3 {
            return Err("its polygon has fewer than 3 corners".to_owned());
        }
        let geometry =
            Engine::singleton().get_singleton("Geometry2D").expect("Godot has Geometry2D");
        let parts: Array<PackedVector2Array> = call(
            &geometry,
            "decompose_polygon_in_convex",
            &[PackedVector2Array::from(points).to_variant()],
        );
        if parts.is_empty() || crosses_itself(&edges(points)) {
            return Err("its polygon crosses itself".to_owned());
        }
        let forms = parts
            .iter_shared()
            .map(|part| self.convex(part.as_slice()))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(forms.concat())
    }

    /// One with too many corners is cut into a fan.
    fn convex(&self, points: &[Vector2]) -> Result<Vec<Form>, String> {
        let corners: Vec<_> =
            true_corners(points).into_iter().map(|point| self.local(point)).collect();
        if corners.len() < 3 {
            return Err("its polygon has no area".to_owned());
        }
        let blades = (1..corners.len() - 1).step_by(MAX_CORNERS - 2).map(|first| {
            let rim = &corners[first..corners.len().min(first + MAX_CORNERS - 1)];
            Shape::polygon(&[&corners[..1], rim].concat()).map(|shape| self.form(shape))
        });
        blades.collect::<Result<_, _>>().map_err(|error| error.to_string())
    }

    fn segment(&self, from: Vector2, to: Vector2) -> Form {
        self.form(Shape::segment(self.local(from), self.local(to)))
    }

    /// A length of a round shape.
    fn round(&self, pixels: f32) -> Result<Fx, String> {
        let [across, down] = [self.transform.a.length(), self.transform.b.length()];
        if self.is_skewed() || (across - down).abs() > EVEN * across {
            return Err("it is scaled unevenly or skewed, and so is not round".to_owned());
        }
        Ok(self.plane.length(pixels * across))
    }

    fn is_skewed(&self) -> bool {
        let Transform2D { a, b, .. } = self.transform;
        a.dot(b).abs() > EVEN * a.length() * b.length()
    }

    fn local(&self, point: Vector2) -> Vec2 {
        self.pose.rotation.inverse() * self.plane.point(self.transform.basis_xform(point))
    }

    fn form(&self, shape: Shape) -> Form {
        let Surface { material, layers, sensor } = self.surface;
        let collider = Collider { shape, material, layers, sensor, one_way: self.one_way };
        Form::Flat(Flat { position: self.pose.position, rotation: self.pose.rotation, collider })
    }
}

/// Drops the points that repeat or lie along an edge, which Godot allows.
fn true_corners(points: &[Vector2]) -> Vec<Vector2> {
    let mut corners = points.to_vec();
    let is_idle = |corners: &[Vector2], at: usize| {
        let [before, here, after] =
            [corners.len() - 1, 0, 1].map(|step| corners[(at + step) % corners.len()]);
        (here - before).cross(after - here).abs()
            <= EVEN * here.distance_to(before) * here.distance_to(after)
    };
    while let Some(at) = (0..corners.len()).find(|&at| is_idle(&corners, at)) {
        corners.remove(at);
    }
    corners
}

/// Of a closed outline. A point that repeats the last makes none.
fn edges(points: &[Vector2]) -> Vec<[Vector2; 2]> {
    let pairs = points.iter().zip(points.iter().cycle().skip(1));
    pairs.filter(|(from, to)| from != to).map(|(&from, &to)| [from, to]).collect()
}

/// Godot cuts some such outlines into parts that are not what was drawn.
fn crosses_itself(edges: &[[Vector2; 2]]) -> bool {
    let parts = |[from, to]: [Vector2; 2], ends: [Vector2; 2]| {
        ends.map(|end| (to - from).cross(end - from)).iter().product::<f32>() < 0.0
    };
    edges.iter().any(|&one| edges.iter().any(|&other| parts(one, other) && parts(other, one)))
}
