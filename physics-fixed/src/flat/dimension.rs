//! The plane, as the pipeline sees it.

use retick::columns::{self, StoreId};
use retick::math::{Fx, Quat, Rot2, Vec2, Vec3};
use retick::{Entity, World};

use super::components::{Body, Collider, Dynamics, Part, Scenery, Settings, Surface};
use super::geometry::{
    Corner, Form as Kind, Hull, Local, MAX_OUTLINE, MinkowskiDifference, Outline,
};
use super::joint::{Joint, JointOptions};
use super::meeting;
use crate::format::{ONE, Units};
use crate::material::{Group, Locks};
use crate::pipeline::{
    self, Approach, Blueprint, BodyDynamics, ColliderForm, Dimension, JointFrames, Kinetic,
    Manifold, Placed, ShapeSize, Turn, Versions, digest, digest_with, per_axis, versions,
};
use crate::solver::contact;
use crate::vector::V3;

contact!(Contact, 2);

#[derive(Clone, Copy, Default)]
pub(crate) struct Flat;

impl Local {
    #[inline(always)]
    pub(super) fn of_turn(turn: Turn) -> Self {
        Self::new(turn[0], turn[1])
    }

    #[inline(always)]
    fn to_turn(self) -> Turn {
        [self.x as i32, self.y as i32, 0, 0]
    }
}

impl From<V3> for Local {
    #[inline(always)]
    fn from(V3([x, y, _]): V3) -> Self {
        Self { x, y }
    }
}

impl From<Local> for V3 {
    #[inline(always)]
    fn from(Local { x, y }: Local) -> Self {
        Self([x, y, 0])
    }
}

impl Kinetic for Body {
    #[inline(always)]
    fn position(&self) -> Vec3 {
        self.position.extend(Fx::ZERO)
    }

    #[inline(always)]
    fn turn(&self) -> Turn {
        Local::from_rotation(self.rotation).to_turn()
    }

    #[inline(always)]
    fn velocities(&self) -> [Vec3; 2] {
        [self.velocity.extend(Fx::ZERO), Vec2::ZERO.extend(self.angular_velocity)]
    }

    #[inline(always)]
    fn rotation_words(&self) -> [i64; 4] {
        [self.rotation.cos.raw(), self.rotation.sin.raw(), 0, 0]
    }

    #[inline(always)]
    fn set_position(&mut self, position: Vec3) {
        self.position = Vec2::new(position.x, position.y);
    }

    #[inline(always)]
    fn set_turn(&mut self, turn: Turn) {
        self.rotation = Local::of_turn(turn).to_rotation();
    }

    #[inline(always)]
    fn set_velocities(&mut self, [linear, angular]: [Vec3; 2]) {
        (self.velocity, self.angular_velocity) = (Vec2::new(linear.x, linear.y), angular.z);
    }

    #[inline(always)]
    fn still_ticks(&self) -> u16 {
        self.still_ticks as u16
    }

    #[inline(always)]
    fn set_still_ticks(&mut self, ticks: u16) {
        (self.still_ticks, self.asleep) = (ticks.into(), 0);
    }

    #[inline(always)]
    fn sleeps(&self) -> bool {
        self.is_asleep()
    }

    fn fall_asleep(&mut self) {
        (self.velocity, self.angular_velocity, self.still_ticks, self.asleep) =
            (Vec2::ZERO, Fx::ZERO, 0, 1);
    }
}

fn form(
    collider: &Collider,
    rotation: Rot2,
    units: &Units,
    pool: &mut Vec<Corner>,
) -> Option<ColliderForm<Flat>> {
    let mut corners = [Corner::default(); MAX_OUTLINE];
    let shape = collider.shape.outline(units, &mut corners).ok()?.turn_into(
        &corners,
        Local::from_rotation(rotation),
        pool,
    );
    let Collider { material, layers, sensor, one_way, .. } = *collider;
    Some(ColliderForm {
        shape,
        origin: V3::ZERO,
        material,
        layers,
        sensor,
        one_way,
        digest: digest(0, collider),
    })
}

impl Dimension for Flat {
    const AXES: usize = 2;
    /// A quarter turn.
    const TOP_TURNS: [i64; 2] = [201; 2];
    const UNTURNED: Turn = [ONE, 0, 0, 0];

    type Body = Body;
    type Contact = Contact;
    type Part = Part;
    type Joint = Joint;
    type JointOptions = JointOptions;
    type BodySource = Dynamics;
    type ColliderSource = Collider;
    type Shape = Outline;
    type Corner = Corner;
    type View<'a> = Hull<'a>;
    type Seams = ();

    #[inline]
    fn settings(world: &World) -> pipeline::StepSettings {
        let settings @ Settings { gravity, sleep, bounce_threshold, .. } = world.resource();
        pipeline::StepSettings {
            units: settings.units(world),
            gravity: gravity.extend(Fx::ZERO),
            sleep,
            bounce_threshold,
        }
    }

    #[inline]
    fn body_table_versions(world: &World) -> Versions<9> {
        versions([
            world.column::<Body>().entities_version(),
            world.column::<Dynamics>().version(),
            world.column::<Collider>().version(),
            world.column::<Part>().version(),
            world.column::<Locks>().version(),
            world.column::<Group>().version(),
            world.column::<Surface>().version(),
        ])
    }

    fn source_stores(world: &World) -> Vec<Option<StoreId>> {
        vec![
            StoreId::component::<Dynamics>(world),
            StoreId::component::<Collider>(world),
            StoreId::component::<Locks>(world),
            StoreId::component::<Group>(world),
            StoreId::component::<Surface>(world),
        ]
    }

    #[inline]
    fn scenery_versions(world: &World) -> Versions {
        versions([world.column::<Scenery>().version()])
    }

    fn scenery_stores(world: &World) -> Vec<Option<StoreId>> {
        vec![StoreId::component::<Scenery>(world)]
    }

    #[inline]
    fn level_extra_versions(world: &World) -> Versions {
        versions([world.column::<Group>().version(), world.column::<Surface>().version()])
    }

    fn level_extra_digest(world: &World) -> u64 {
        digest_with::<Group, Scenery>(digest_with::<Surface, Scenery>(0, world), world)
    }

    fn parts(world: &World) -> impl Iterator<Item = [Entity; 2]> {
        world.iter::<Part>().map(|(entity, part)| [entity, part.body])
    }

    #[inline]
    fn body_of(part: &Part) -> Entity {
        part.body
    }

    #[inline]
    fn body_source(world: &World, body: Entity, cursor: &mut usize) -> Option<Dynamics> {
        let column = world.column::<Dynamics>();
        Some(column.rows()[column.row_near(body, cursor)?])
    }

    #[inline]
    fn collider_source(world: &World, collider: Entity, cursor: &mut usize) -> Option<Collider> {
        let column = world.column::<Collider>();
        Some(column.rows()[column.row_near(collider, cursor)?])
    }

    fn dynamics(dynamics: &Dynamics, _: Option<&Outline>, _: &Units) -> BodyDynamics {
        let Dynamics { kind, lock_rotation, can_sleep, mass, gravity_scale, .. } = *dynamics;
        let (centre, gyration) =
            (dynamics.centre_of_mass.extend(Fx::ZERO), Vec3::splat(dynamics.gyration));
        let damping = [dynamics.linear_damping, dynamics.angular_damping];
        BodyDynamics {
            kind,
            can_sleep,
            lock_rotation,
            mass,
            centre,
            gyration,
            axes: Quat::IDENTITY,
            gravity_scale,
            damping,
        }
    }

    fn form(
        _: &World,
        _: Entity,
        collider: &Collider,
        units: &Units,
        pool: &mut Vec<Corner>,
    ) -> Option<ColliderForm<Self>> {
        form(collider, Rot2::IDENTITY, units, pool)
    }

    fn visit_level(
        world: &World,
        units: &Units,
        pool: &mut Vec<Corner>,
        mut visit: impl FnMut(Placed<Self>, &[Corner]),
    ) {
        for ((entity, scenery), row) in world.iter::<Scenery>().zip(0..) {
            if let Some(mut form) = form(&scenery.collider, scenery.rotation, units, pool) {
                form.digest = digest(form.digest, &(scenery.position, scenery.rotation));
                let (position, turn) = (
                    scenery.position.map(|at| units.confine(at)).extend(Fx::ZERO),
                    Local::from_rotation(scenery.rotation).to_turn(),
                );
                visit(
                    Placed {
                        form,
                        entity,
                        body: scenery.part_of.unwrap_or(entity),
                        row,
                        facet: 0,
                        position,
                        turn,
                    },
                    pool,
                );
            }
        }
    }

    #[inline]
    fn scenery(world: &World, entity: Entity) -> Option<(usize, Vec3, Turn)> {
        let column = world.column::<Scenery>();
        let row = column.row_of(entity)?;
        let Scenery { position, rotation, .. } = columns::at(column, row);
        Some((row, position.extend(Fx::ZERO), Local::from_rotation(*rotation).to_turn()))
    }

    #[inline]
    fn surface(world: &World, entity: Entity) -> Option<(Fx, Vec3)> {
        world.get::<Surface>(entity).map(|surface| {
            (surface.rolling_resistance, Vec3::new(surface.conveyor, Fx::ZERO, Fx::ZERO))
        })
    }

    #[inline(always)]
    fn rotate(turn: Turn, vector: V3) -> V3 {
        Local::from(vector).rotated(Local::of_turn(turn)).into()
    }

    #[inline(always)]
    fn axes(turn: Turn) -> [V3; 3] {
        [Local::of_turn(turn).into(), Local::of_turn(turn).perp().into(), V3::Z]
    }

    #[inline(always)]
    fn turned(turn: Turn, angle: V3) -> Turn {
        Local::of_turn(turn)
            .turned(angle.0[2].clamp(-2 * i64::from(ONE), 2 * i64::from(ONE)))
            .to_turn()
    }

    fn agility(_: Turn, _: Quat, own: [i32; 3]) -> [[i32; 3]; 2] {
        [own, [0; 3]]
    }

    #[inline(always)]
    fn view<'a>(shape: &'a Outline, pool: &'a [Corner]) -> Hull<'a> {
        shape.hull(pool)
    }

    #[inline(always)]
    fn turn_shape(shape: &Outline, pool: &[Corner], turn: Turn, out: &mut Vec<Corner>) -> Outline {
        if turn == Self::UNTURNED {
            let first = out.len() as u32;
            shape.entries().for_each(|entry| out.push(pool[entry]));
            return Outline { first, ..*shape };
        }
        shape.turn_into(pool, Local::of_turn(turn), out)
    }

    fn point(pool: &mut Vec<Corner>) -> Outline {
        pool.push(Corner::default());
        Outline { first: pool.len() as u32 - 1, radius: 0, count: 1, form: Kind::Ball }
    }

    fn size(hull: Hull) -> ShapeSize {
        let middle = hull.middle();
        ShapeSize {
            middle: middle.into(),
            thickness: hull.thickness(),
            radius: hull.radius,
            is_ball: hull.corners.len() == 1 && middle == Local::ZERO,
        }
    }

    fn reach_from(hull: Hull, point: V3) -> i64 {
        hull.reach_from(point.into())
    }

    #[inline]
    fn reach(hull: Hull, direction: V3) -> i64 {
        hull.reach(direction.into())
    }

    #[inline(always)]
    fn tight_box(shape: &Outline, pool: &[Corner], [x, y, _]: &[V3; 3]) -> Option<[V3; 2]> {
        if shape.form != Kind::General || shape.count < 3 {
            return None;
        }
        let (mut low, mut high) = ([i64::MAX; 2], [i64::MIN; 2]);
        for Corner { point, .. } in &pool[shape.entries()] {
            for axis in 0..2 {
                let at = point.x * x.0[axis] + point.y * y.0[axis];
                (low[axis], high[axis]) = (low[axis].min(at), high[axis].max(at));
            }
        }
        Some(
            [1, -1].map(|sign| V3(per_axis::<Self, _>(|axis| (high[axis] + sign * low[axis]) / 2))),
        )
    }

    #[inline]
    fn face_toward(hull: Hull, point: V3) -> Option<V3> {
        (hull.corners.len() > 1)
            .then(|| hull.corners[hull.facing_edge(point.into()).0].normal.into())
    }

    #[inline(always)]
    fn is_seamless(shape: &Outline) -> bool {
        shape.form == Kind::Chain
    }

    #[inline]
    fn is_behind(hull: Hull, point: V3) -> bool {
        hull.neighbours.is_some()
            && (Local::from(point) - hull.corners[0].point).dot(hull.corners[0].normal) < 0
    }

    fn belt(conveyor: V3, _: Turn, outward: V3) -> V3 {
        (-Local::from(outward).perp()).times(conveyor.0[0]).into()
    }

    #[inline]
    fn separation([a, b]: [Hull; 2], offset: V3) -> (i64, V3) {
        let offset = Local::from(offset);
        if let [centre] = b.corners {
            let touch = a.nearest(centre.point + offset);
            (touch.distance - b.radius, touch.normal.into())
        } else if let [centre] = a.corners {
            let touch = b.nearest(centre.point - offset);
            (touch.distance - a.radius, (-touch.normal).into())
        } else {
            let meeting = MinkowskiDifference::new(a, b).separation(offset);
            (meeting.distance, meeting.normal.into())
        }
    }

    #[inline(always)]
    fn manifold(shapes: [Hull; 2], approach: &Approach, out: &mut Manifold) -> bool {
        meeting::manifold(&shapes, approach, out)
    }

    fn meet_level<'a>(
        body: Hull<'a>,
        approaches: &[(u32, Approach)],
        pieces: impl Fn(u32) -> (Hull<'a>, u32),
        (): &mut (),
        out: &mut Vec<(u32, Manifold)>,
    ) {
        meeting::meet_level(body, approaches, |leaf| pieces(leaf).0, out);
    }

    #[inline]
    fn joined(joint: &Joint) -> [Entity; 2] {
        joint.bodies
    }

    fn blueprint(joint: &Joint, options: &JointOptions) -> Blueprint {
        joint.blueprint(options)
    }

    #[inline(always)]
    fn frames(joint: &Joint, _: &JointOptions, turns: [Turn; 2], angles: bool) -> JointFrames {
        joint.frames(turns.map(Local::of_turn), angles)
    }
}
