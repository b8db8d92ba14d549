//! The controller's view of two dimensions.

use retick::math::{Fx, Transform2, Vec2, Vec3};
use retick::{Entity, Stage, World};

use super::shapes::{BodyPose, Label, Piece, PieceGap, Shapes, Sides, Tester};
use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::flat::query::{Path, Probe, Target};
use crate::flat::{self, Body, Collider, Dynamics, Hit, Part, Settings, Space};
use crate::format::{SLOP, Units};
use crate::material::BodyKind;

fn lifted(vector: Vec2) -> Vec3 {
    vector.extend(Fx::ZERO)
}

impl BodyPose for Transform2 {
    type Dynamics = Dynamics;
    const SKIN: i32 = 2 * SLOP;
    const HAS_DEPTH: bool = false;

    fn position(self) -> Vec3 {
        lifted(self.position)
    }

    fn to_world(self, own: Vec3) -> Vec3 {
        lifted(self.transform_point(own.truncate()))
    }

    fn to_own(self, point: Vec3) -> Vec3 {
        lifted(self.inverse_transform_point(point.truncate()))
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
            self.rotation.angle_to(to.rotation).abs()
        }
    }

    fn units(world: &World) -> Units {
        Settings::units_of(world)
    }

    fn of(world: &World, body: Entity) -> Option<Self> {
        world.get(body).map(Body::transform).or_else(|| flat::transform_of(world, body))
    }

    fn kind_of(world: &World, body: Entity) -> Option<BodyKind> {
        world.get::<Dynamics>(body).map(|dynamics| dynamics.kind)
    }

    #[inline]
    fn is_kinematic(dynamics: &Dynamics) -> bool {
        dynamics.kind == BodyKind::Kinematic
    }

    fn velocity_at(world: &World, body: Entity, point: Vec3) -> Vec3 {
        lifted(flat::velocity_at(world, body, point.truncate()))
    }

    fn place(stage: &mut Stage, body: Entity, position: Vec3) {
        if let Some(body) = stage.get_mut::<Body>(body) {
            body.position = position.truncate();
            body.wake();
        }
    }

    fn set_velocity(stage: &mut Stage, body: Entity, velocity: Vec3) {
        if let Some(body) = stage.get_mut::<Body>(body) {
            body.velocity = velocity.truncate();
        }
    }

    fn inertia_at(world: &World, body: Entity, point: Vec3, direction: Vec3) -> Fx {
        let Some((dynamics, pose)) = world.get::<Dynamics>(body).zip(Self::of(world, body)) else {
            return Fx::ZERO;
        };
        let arm = point.truncate() - pose.transform_point(dynamics.centre_of_mass);
        let lever = if dynamics.lock_rotation {
            Fx::ZERO
        } else {
            arm.cross(direction.truncate()) / dynamics.gyration
        };
        dynamics.mass / (Fx::ONE + lever * lever)
    }

    fn apply_impulse_at(stage: &mut Stage, body: Entity, impulse: Vec3, point: Vec3) {
        flat::apply_impulse_at(stage, body, impulse.truncate(), point.truncate());
    }

    fn with_shapes<R>(
        stage: &mut Stage,
        body: Entity,
        work: impl FnOnce(&World, &dyn Shapes<Self>) -> R,
    ) -> Result<R, PhysicsError> {
        Space::in_tick(stage, |space| {
            let found = space.world.get::<Body>(body).zip(space.world.get::<Collider>(body));
            let (held, collider) = found.ok_or(PhysicsError::NoBody(body))?;
            let probe = Probe::new(&collider.shape, held.transform(), &space.units)?;
            let filter =
                Filter { mask: collider.layers.mask, ignore: Some(body), ..Filter::default() };
            Ok(work(space.world, &NearbyShapes { space, collider, probe, filter }))
        })
    }
}

struct NearbyShapes<'a> {
    space: &'a Space<'a>,
    collider: &'a Collider,
    probe: Probe,
    filter: Filter,
}

impl NearbyShapes<'_> {
    fn offer(&self, target: &Target, visit: &mut dyn FnMut(&dyn Piece<Transform2>)) {
        if target.collider.layers.meets(self.collider.layers) {
            visit(&NearbyPiece { nearby: self, target });
        }
    }
}

impl Shapes<Transform2> for NearbyShapes<'_> {
    fn thickness(&self) -> Fx {
        self.space.units.length_fx(self.probe.hull().thickness() as i32)
    }

    fn reach_along(&self, direction: Vec3) -> Fx {
        let (hull, units) = (self.probe.hull(), &self.space.units);
        let reaches = hull
            .corners
            .iter()
            .map(|corner| corner.point.to_length(units).dot(direction.truncate()));
        reaches.max().unwrap_or_default() + units.length_fx(hull.radius as i32)
    }

    fn reach(&self) -> Fx {
        self.probe.reach
    }

    fn visit_near(
        &self,
        from: Vec3,
        way: Vec3,
        margin: Fx,
        visit: &mut dyn FnMut(&dyn Piece<Transform2>),
    ) {
        let mut bounds = Probe::point(from.truncate());
        bounds.reach = self.probe.reach + margin;
        self.space.candidates(&bounds, &Path::new(way.truncate()), self.filter, |it| {
            self.offer(it, visit)
        });
    }

    fn visit_body(&self, body: Entity, visit: &mut dyn FnMut(&dyn Piece<Transform2>)) {
        let parts = self
            .space
            .world
            .iter::<Part>()
            .filter(|(_, part)| part.body == body)
            .map(|(part, _)| part);
        for target in
            [body].into_iter().chain(parts).filter_map(|collider| self.space.target(collider))
        {
            if self.filter.admits(body, target.collider.layers, target.collider.sensor) {
                self.offer(&target, visit);
            }
        }
    }
}

struct NearbyPiece<'a> {
    nearby: &'a NearbyShapes<'a>,
    target: &'a Target<'a>,
}

impl NearbyPiece<'_> {
    fn at(&self, pose: Option<Transform2>) -> Target<'_> {
        Target { pose: pose.unwrap_or(self.target.pose), ..*self.target }
    }

    fn hit(&self, pose: Option<Transform2>, tester: Tester, at: Vec3) -> Option<Hit> {
        let mut probe =
            if tester == Tester::Point { Probe::point(Vec2::ZERO) } else { self.nearby.probe };
        probe.position = at.truncate();
        self.nearby.space.separation(&self.at(pose), &probe)
    }
}

impl Piece<Transform2> for NearbyPiece<'_> {
    fn label(&self) -> Label {
        let &Target { entity, body, rank: (moves, row), .. } = self.target;
        Label { collider: entity, body, rank: (moves, row, 0) }
    }

    fn reach(&self) -> Fx {
        self.target.collider.shape.rough_reach()
    }

    fn gap(&self, pose: Option<Transform2>, tester: Tester, at: Vec3) -> Option<PieceGap> {
        self.hit(pose, tester, at)
            .map(|hit| PieceGap { distance: hit.distance, normal: lifted(hit.normal) })
    }

    fn nearest(&self, pose: Option<Transform2>, tester: Tester, at: Vec3) -> Option<Vec3> {
        self.hit(pose, tester, at).map(|hit| lifted(hit.point))
    }

    fn sides(&self, pose: Option<Transform2>) -> Sides {
        let target = self.at(pose);
        match target.collider.one_way {
            true => Sides::Top(lifted(target.pose.rotation * Vec2::Y)),
            false => target.front().map_or(Sides::All, |front| Sides::Front(lifted(front))),
        }
    }

    fn has_face(&self, pose: Option<Transform2>, normal: Vec3) -> bool {
        let placed =
            Probe::new(&self.target.collider.shape, self.at(pose).pose, &self.nearby.space.units);
        let is_along = |face: Vec2| face.is_within(normal.truncate(), Fx::from_ratio(1, 10_000));
        placed.is_ok_and(|placed| {
            placed.hull().corners.iter().any(|it| is_along(it.normal.to_direction()))
        })
    }

    fn is_alike(&self) -> bool {
        self.target.collider.shape == self.nearby.collider.shape
    }
}
