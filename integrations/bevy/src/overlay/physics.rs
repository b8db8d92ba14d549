//! The outlines of the physics' colliders and of the fighting kit's boxes.

use bevy_math::Vec3;
use retick::math::{self, Fx, Transform2, Transform3};
use retick::{Entity, Game, State, World};
use retick_netcode::View;
use retick_physics::fighting::{self, AttackKind, Rect};
use retick_physics::{d2, d3};

use super::{Overlay, Purpose};

impl Overlay {
    /// Adds a box of the fighting kit.
    pub fn rect(&mut self, rect: Rect, purpose: Purpose) {
        let (min, max) = (rect.min(), rect.max());
        self.polygon(
            [min, math::vec2(max.x, min.y), max, math::vec2(min.x, max.y)].map(flat),
            purpose,
        );
    }

    /// Adds a fighter's push box, hurt boxes, and the hit and throw boxes that can still land.
    pub fn fighter<E>(&mut self, pose: &fighting::Pose<E>) {
        self.rect(pose.push_box(), Purpose::Body);
        pose.hurt_boxes().for_each(|rect| self.rect(rect, Purpose::Hurt));
        for kind in [AttackKind::Strike, AttackKind::Throw] {
            pose.attack_boxes(kind).for_each(|(_, rect)| self.rect(rect, Purpose::Attack));
        }
    }

    fn flat_shape(&mut self, shape: d2::Shape, at: Transform2, purpose: Purpose) {
        let placed = shape.transformed(at);
        let (points, radius): (&[math::Vec2], Fx) = match &placed {
            d2::Shape::Circle { radius, centre } => (std::slice::from_ref(centre), *radius),
            d2::Shape::Capsule { radius, ends } => (ends, *radius),
            d2::Shape::Segment { ends } => (ends, Fx::ZERO),
            d2::Shape::ChainSegment { points } => (&points[1..3], Fx::ZERO),
            d2::Shape::Polygon { radius, points } => (points, *radius),
            _ => return,
        };
        self.rounded(points, radius, purpose);
    }

    /// All that is within `radius` of a point, a segment or a convex polygon.
    fn rounded(&mut self, points: &[math::Vec2], radius: Fx, purpose: Purpose) {
        let (count, radius) = (points.len(), radius.to_f32());
        let centre = points.iter().map(|&point| flat(point)).sum::<Vec3>() / count as f32;
        for (index, &point) in points.iter().enumerate() {
            let (from, to) = (flat(point), flat(points[(index + 1) % count]));
            if radius > 0.0 {
                self.ring(from, [Vec3::X * radius, Vec3::Y * radius], purpose);
            }
            if count > 1 {
                let normal = (to - from).cross(Vec3::Z).normalize_or_zero() * radius;
                let out =
                    if count > 2 && normal.dot(from - centre) < 0.0 { -normal } else { normal };
                self.line(from + out, to + out, purpose);
            }
        }
    }

    fn solid_shape(
        &mut self,
        world: &World,
        entity: Entity,
        shape: d3::Shape,
        at: Transform3,
        purpose: Purpose,
    ) {
        let (centre, axes) = (solid(at.position), at.rotation.to_axes().map(solid));
        match shape {
            d3::Shape::Sphere { radius } => {
                self.ball(centre, axes.map(|axis| axis * radius.to_f32()), purpose)
            }
            d3::Shape::Capsule { half_segment, radius } => {
                let (half, radii) =
                    (axes[1] * half_segment.to_f32(), axes.map(|axis| axis * radius.to_f32()));
                self.ball(centre - half, radii, purpose);
                self.ball(centre + half, radii, purpose);
                for side in [radii[0], -radii[0], radii[2], -radii[2]] {
                    self.line(centre + side - half, centre + side + half, purpose);
                }
            }
            d3::Shape::Cuboid { half } => {
                let halves = [0, 1, 2].map(|axis| axes[axis] * half.to_floats()[axis]);
                for [along, across, up] in
                    [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(|order| order.map(|axis| halves[axis]))
                {
                    for middle in [across + up, across - up, up - across, -across - up] {
                        self.line(centre + middle - along, centre + middle + along, purpose);
                    }
                }
            }
            _ => match world.get::<d3::Hull>(entity) {
                Some(hull) => hull.faces().into_iter().for_each(|face| {
                    let corners = face
                        .into_iter()
                        .map(|corner| solid(at.transform_point(hull.corners()[corner])));
                    self.polygon(corners, purpose);
                }),
                None => d3::mesh_triangles(world, entity)
                    .for_each(|face| self.polygon(face.map(solid), purpose)),
            },
        }
    }

    fn ball(&mut self, centre: Vec3, [x, y, z]: [Vec3; 3], purpose: Purpose) {
        [[x, y], [y, z], [z, x]].into_iter().for_each(|radii| self.ring(centre, radii, purpose));
    }
}

fn flat(point: math::Vec2) -> Vec3 {
    solid(point.extend(Fx::ZERO))
}

fn solid(point: math::Vec3) -> Vec3 {
    point.to_floats().into()
}

fn or_sensor(purpose: Purpose, is_sensor: bool) -> Purpose {
    if is_sensor { Purpose::Sensor } else { purpose }
}

fn drawn<G: Game, T: State>(view: View<G>) -> impl Iterator<Item = (Entity, T)> {
    view.predicted().declares::<T>().then(|| view.iter()).into_iter().flatten()
}

/// Each is where its body is drawn.
pub(super) fn trace_colliders<G: Game>(view: View<G>, overlay: &mut Overlay) {
    for (_, d2::Scenery { position, rotation, collider, .. }) in drawn(view) {
        overlay.flat_shape(
            collider.shape,
            Transform2::new(position, rotation),
            or_sensor(Purpose::Level, collider.sensor),
        );
    }
    for (entity, collider) in drawn::<G, d2::Collider>(view) {
        if let Some(body) =
            d2::body_of(view.world_of(entity), entity).and_then(|body| view.get::<d2::Body>(body))
        {
            overlay.flat_shape(
                collider.shape,
                body.transform(),
                or_sensor(Purpose::Body, collider.sensor),
            );
        }
    }
    for (entity, d3::Scenery { position, rotation, collider, .. }) in drawn(view) {
        let (at, purpose) =
            (Transform3::new(position, rotation), or_sensor(Purpose::Level, collider.sensor));
        overlay.solid_shape(view.world_of(entity), entity, collider.shape, at, purpose);
    }
    for (entity, collider) in drawn::<G, d3::Collider>(view) {
        let world = view.world_of(entity);
        if let Some(body) = d3::body_of(world, entity).and_then(|body| view.get::<d3::Body>(body)) {
            let at = body.transform() * d3::placement_of(world, entity);
            overlay.solid_shape(
                world,
                entity,
                collider.shape,
                at,
                or_sensor(Purpose::Body, collider.sensor),
            );
        }
    }
}
