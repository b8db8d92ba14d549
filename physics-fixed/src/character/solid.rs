//! The controller's view of three dimensions.

use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, Stage, World};

use super::shapes::{BodyPose, Label, Piece, PieceGap, Shapes, Sides, Tester};
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::format::{MAX_REACH, SLOP, Units};
use crate::material::{BodyKind, Layers};
use crate::solid::geometry::{self, Convex, V3};
use crate::solid::query::Probe;
use crate::solid::{self, Body, Collider, Dynamics, OneWay, Part, Settings, Shape, Space, level};

impl BodyPose for Transform3 {
    type Dynamics = Dynamics;
    const SKIN: i32 = SLOP;
    const HAS_DEPTH: bool = true;

    fn position(self) -> Vec3 {
        self.position
    }

    fn to_world(self, own: Vec3) -> Vec3 {
        self.transform_point(own)
    }

    fn to_own(self, point: Vec3) -> Vec3 {
        self.inverse_transform_point(point)
    }

    fn toward(self, to: Self, share: Fx) -> Self {
        let turned = if self.rotation == to.rotation {
            to.rotation
        } else {
            self.rotation.nlerp(to.rotation, share)
        };
        Self::new(self.position.lerp(to.position, share), turned)
    }

    fn turn_to(self, to: Self) -> Fx {
        if self.rotation == to.rotation {
            Fx::ZERO
        } else {
            self.rotation.angle_between(to.rotation)
        }
    }

    fn units(world: &World) -> Units {
        Settings::units_of(world)
    }

    fn of(world: &World, body: Entity) -> Option<Self> {
        world.get(body).map(Body::transform).or_else(|| solid::transform_of(world, body))
    }

    fn kind_of(world: &World, body: Entity) -> Option<BodyKind> {
        world.get::<Dynamics>(body).map(|dynamics| dynamics.kind)
    }

    #[inline]
    fn is_kinematic(dynamics: &Dynamics) -> bool {
        dynamics.kind == BodyKind::Kinematic
    }

    fn velocity_at(world: &World, body: Entity, point: Vec3) -> Vec3 {
        solid::velocity_at(world, body, point)
    }

    fn place(stage: &mut Stage, body: Entity, position: Vec3) {
        if let Some(body) = stage.get_mut::<Body>(body) {
            body.position = position;
            body.wake();
        }
    }

    fn set_velocity(stage: &mut Stage, body: Entity, velocity: Vec3) {
        if let Some(body) = stage.get_mut::<Body>(body) {
            body.velocity = velocity;
        }
    }

    fn inertia_at(world: &World, body: Entity, point: Vec3, direction: Vec3) -> Fx {
        let Some((dynamics, pose)) = world.get::<Dynamics>(body).zip(Self::of(world, body)) else {
            return Fx::ZERO;
        };
        // As for a ball through the point, which is near enough for a push that is renewed on every
        // tick.
        let lever = (point - solid::centre_of(world, body).unwrap_or(pose.position))
            .normalize()
            .cross(direction)
            .length_squared();
        dynamics.mass / (Fx::ONE + if dynamics.lock_rotation { Fx::ZERO } else { lever * 5 / 2 })
    }

    fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec3, point: Vec3) {
        solid::apply_impulse_at(stage, body, impulse, point);
    }

    fn with_shapes<R>(
        stage: &mut Stage,
        body: Entity,
        work: impl FnOnce(&World, &dyn Shapes<Self>) -> R,
    ) -> Result<R, PhysicsError> {
        Space::in_tick(stage, |space| {
            let found = space.world.get::<Body>(body).zip(space.world.get::<Collider>(body));
            let (held, collider) = found.ok_or(PhysicsError::NoBody(body))?;
            let filter =
                Filter { mask: collider.layers.mask, ignore: Some(body), ..Filter::default() };
            let nearby = NearbyShapes::new(space, &collider.shape, held.rotation, filter)?;
            Ok(work(space.world, &NearbyShapes { layers: Some(collider.layers), ..nearby }))
        })
    }
}

pub(super) struct NearbyShapes<'a> {
    space: &'a Space<'a>,
    shape: &'a Shape,
    convex: Convex,
    filter: Filter,
    /// Those of the character's body, if the move is that body's.
    layers: Option<Layers>,
}

impl<'a> NearbyShapes<'a> {
    pub fn new(
        space: &'a Space<'a>,
        shape: &'a Shape,
        turn: Quat,
        filter: Filter,
    ) -> Result<Self, PhysicsError> {
        let convex = Probe::new(shape, Transform3::new(Vec3::ZERO, turn), &space.units)?.convex;
        Ok(Self { space, shape, convex, filter, layers: None })
    }

    fn offer(&self, piece: &level::Piece, visit: &mut dyn FnMut(&dyn Piece<Transform3>)) {
        if self.layers.is_none_or(|own| own.meets(piece.layers)) {
            visit(&NearbyPiece { nearby: self, piece });
        }
    }
}

impl Shapes<Transform3> for NearbyShapes<'_> {
    fn thickness(&self) -> Fx {
        let upright = self.shape.convex(&self.space.units, Quat::IDENTITY);
        upright
            .map_or(Fx::ZERO, |convex| self.space.units.lengths_fx(convex.extents()).min_element())
    }

    fn reach_along(&self, direction: Vec3) -> Fx {
        self.space.units.length_fx(self.convex.reach(V3::from_direction(direction)) as i32)
    }

    fn reach(&self) -> Fx {
        self.shape.rough_reach()
    }

    fn visit_near(
        &self,
        from: Vec3,
        way: Vec3,
        margin: Fx,
        visit: &mut dyn FnMut(&dyn Piece<Transform3>),
    ) {
        let probe = Probe { convex: self.convex.clone(), position: from };
        self.space.candidates(&probe, way, margin, self.filter, |piece| self.offer(piece, visit));
    }

    fn visit_body(&self, body: Entity, visit: &mut dyn FnMut(&dyn Piece<Transform3>)) {
        let (world, colliders) = (self.space.world, self.space.world.column::<Collider>());
        let Some(pose) = world.get::<Body>(body).map(Body::transform) else { return };
        let parts = world.iter::<Part>().filter(|(_, part)| part.body == body);
        for (entity, pose) in [(body, pose)]
            .into_iter()
            .chain(parts.map(|(entity, part)| (entity, pose * part.placement)))
        {
            if let Some((row, collider)) = colliders.row_of(entity).zip(colliders.get(entity))
                && self.filter.admits(body, collider.layers, collider.sensor)
                && let Some(convex) = level::convex_of(
                    world,
                    entity,
                    &collider.shape,
                    &self.space.units,
                    pose.rotation,
                )
            {
                let piece = level::Piece::new(entity, row, collider, pose.position, convex);
                self.offer(&level::Piece { moves: true, body, ..piece }, visit);
            }
        }
    }
}

struct NearbyPiece<'a> {
    nearby: &'a NearbyShapes<'a>,
    piece: &'a level::Piece,
}

impl NearbyPiece<'_> {
    fn shape(&self) -> Option<&Shape> {
        self.nearby.space.world.get::<Collider>(self.piece.entity).map(|collider| &collider.shape)
    }

    /// Where it would be if its body had that pose.
    fn placed(&self, body: Option<Transform3>) -> Option<Transform3> {
        body.map(|body| {
            self.nearby
                .space
                .world
                .get::<Part>(self.piece.entity)
                .map_or(body, |part| body * part.placement)
        })
    }

    /// Its shape if it had that pose.
    fn turned(&self, pose: Transform3) -> Option<Convex> {
        let space = self.nearby.space;
        level::convex_of(space.world, self.piece.entity, self.shape()?, &space.units, pose.rotation)
    }

    /// Gives `read` the tester, the piece, the offset from the one to the other, and their gap.
    fn measure<R>(
        &self,
        pose: Option<Transform3>,
        tester: Tester,
        at: Vec3,
        read: impl FnOnce(&Convex, &Convex, V3, &geometry::Gap) -> R,
    ) -> Option<R> {
        let (units, pose) = (&self.nearby.space.units, self.placed(pose));
        let offset = units.lengths(pose.map_or(self.piece.position, |pose| pose.position) - at);
        if offset.0.iter().any(|part| part.abs() > 2 * i64::from(MAX_REACH)) {
            return None;
        }
        let (turned, point) = (pose.and_then(|pose| self.turned(pose)), Convex::ball(0));
        let own = if tester == Tester::Point { &point } else { &self.nearby.convex };
        let other = turned.as_ref().unwrap_or(&self.piece.convex);
        Some(read(own, other, offset, &geometry::Gap::between(own, other, offset)))
    }
}

impl Piece<Transform3> for NearbyPiece<'_> {
    fn label(&self) -> Label {
        Label { collider: self.piece.entity, body: self.piece.body, rank: self.piece.rank() }
    }

    fn reach(&self) -> Fx {
        let (world, collider) = (self.nearby.space.world, self.piece.entity);
        let arm =
            world.get::<Part>(collider).map_or(Fx::ZERO, |part| part.placement.position.length());
        self.shape().map_or(Fx::ZERO, |shape| arm + level::rough_reach_of(world, collider, shape))
    }

    fn gap(&self, pose: Option<Transform3>, tester: Tester, at: Vec3) -> Option<PieceGap> {
        let metre = self.nearby.space.units.metre();
        self.measure(pose, tester, at, |_, _, _, gap| PieceGap {
            distance: geometry::to_fx(gap.distance) * metre,
            normal: -gap.normal.to_direction(),
        })
    }

    fn nearest(&self, pose: Option<Transform3>, tester: Tester, at: Vec3) -> Option<Vec3> {
        self.measure(pose, tester, at, |own, other, offset, gap| {
            let manifold = geometry::Manifold::new(own, other, offset, gap, geometry::METRE / 256);
            let arm = manifold
                .points()
                .iter()
                .min_by_key(|point| point.gap)
                .map_or(-offset, |point| point.arms[1]);
            at + self.nearby.space.units.lengths_fx(offset + arm)
        })
    }

    fn sides(&self, pose: Option<Transform3>) -> Sides {
        let (world, collider) = (self.nearby.space.world, self.piece.entity);
        let now = || {
            Transform3::of(world, collider)
                .or_else(|| self.placed(Transform3::of(world, self.piece.body)))
        };
        let placed = world.get::<OneWay>(collider).and_then(|_| self.placed(pose).or_else(now));
        placed.map_or(Sides::All, |pose| Sides::Top(pose.rotation * Vec3::Y))
    }

    fn has_face(&self, pose: Option<Transform3>, normal: Vec3) -> bool {
        let turned = self.placed(pose).and_then(|pose| self.turned(pose));
        turned.as_ref().unwrap_or(&self.piece.convex).has_face(V3::from_direction(normal))
    }

    fn is_alike(&self) -> bool {
        self.shape() == Some(self.nearby.shape)
    }
}
