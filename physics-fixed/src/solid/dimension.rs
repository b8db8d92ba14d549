//! Space, as the pipeline sees it.

use retick::columns::{self, StoreId};
use retick::math::{Fx, Quat, Transform3, Vec3};
use retick::{Entity, World};

use super::components::{Body, Collider, Dynamics, Inertia, Part, Scenery, Settings, Surface};
use super::facet::Facet;
use super::geometry::{Convex, Core, Gap, Patch};
use super::hull::Hull;
use super::joint::{Joint, JointOptions};
use super::level::{convex_of, form_digest, form_versions, visit_pieces};
use super::local::Turn as Rotor;
use super::{mass, meeting, wobble};
use crate::format::{ONE, Units};
use crate::material::{Group, Locks};
use crate::pipeline::{
    self, Approach, Blueprint, BodyDynamics, ColliderForm, Dimension, JointFrames, Kinetic,
    Manifold, Placed, ShapeSize, Turn, Versions, digest, digest_with, versions,
};
use crate::solver::contact;
use crate::vector::{V3, mul};

contact!(Contact, 3);

#[derive(Clone, Copy, Default)]
pub(crate) struct Solid;

impl Kinetic for Body {
    #[inline(always)]
    fn position(&self) -> Vec3 {
        self.position
    }

    #[inline(always)]
    fn turn(&self) -> Turn {
        Rotor::new(self.rotation).words()
    }

    #[inline(always)]
    fn velocities(&self) -> [Vec3; 2] {
        [self.velocity, self.angular_velocity]
    }

    #[inline(always)]
    fn rotation_words(&self) -> [i64; 4] {
        self.rotation.to_array().map(Fx::raw)
    }

    #[inline(always)]
    fn set_position(&mut self, position: Vec3) {
        self.position = position;
    }

    #[inline(always)]
    fn set_turn(&mut self, turn: Turn) {
        self.rotation = Rotor::of(turn).to_quat();
    }

    #[inline(always)]
    fn set_velocities(&mut self, velocities: [Vec3; 2]) {
        [self.velocity, self.angular_velocity] = velocities;
    }

    #[inline(always)]
    fn still_ticks(&self) -> u16 {
        if self.still_ticks == Self::ASLEEP { 0 } else { self.still_ticks }
    }

    #[inline(always)]
    fn set_still_ticks(&mut self, ticks: u16) {
        self.still_ticks = ticks;
    }

    #[inline(always)]
    fn sleeps(&self) -> bool {
        self.is_asleep()
    }

    fn fall_asleep(&mut self) {
        (self.velocity, self.angular_velocity, self.still_ticks) =
            (Vec3::ZERO, Vec3::ZERO, Self::ASLEEP);
    }
}

fn form(collider: &Collider, shape: Convex, origin: V3, digest: u64) -> ColliderForm<Solid> {
    let Collider { material, layers, sensor, .. } = *collider;
    ColliderForm { shape, origin, material, layers, sensor, one_way: false, digest }
}

/// Stands for the hull and the placement that a collider has.
#[inline]
fn further_digest(world: &World, collider: Entity) -> u64 {
    let hull = world.get::<Hull>(collider).map_or(0, |hull| digest(1, hull));
    world.get::<Part>(collider).map_or(hull, |part| digest(hull, part))
}

impl Dimension for Solid {
    const AXES: usize = 3;
    /// A free body is held only by the speed of its rim, and a jointed one to half a turn.
    const TOP_TURNS: [i64; 2] = [1 << 15, 402];
    const UNTURNED: Turn = [0, 0, 0, ONE];

    type Body = Body;
    type Contact = Contact;
    type Part = Part;
    type Joint = Joint;
    type JointOptions = JointOptions;
    type BodySource = (Dynamics, Option<Inertia>);
    type ColliderSource = (Collider, u64);
    type Shape = Convex;
    type Corner = ();
    type View<'a> = &'a Convex;
    type Seams = Vec<Patch>;

    #[inline]
    fn settings(world: &World) -> pipeline::StepSettings {
        let Settings { gravity, sleep, bounce_threshold, .. } = world.resource();
        pipeline::StepSettings {
            units: Settings::units_of(world),
            gravity,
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
            world.column::<Hull>().version(),
            world.column::<Inertia>().version(),
        ])
    }

    fn source_stores(world: &World) -> Vec<Option<StoreId>> {
        vec![
            StoreId::component::<Dynamics>(world),
            StoreId::component::<Collider>(world),
            StoreId::component::<Locks>(world),
            StoreId::component::<Group>(world),
            StoreId::component::<Surface>(world),
            StoreId::component::<Hull>(world),
            StoreId::component::<Inertia>(world),
        ]
    }

    #[inline]
    fn scenery_versions(world: &World) -> Versions {
        versions([world.column::<Scenery>().version(), world.list_version::<Facet>()])
    }

    fn scenery_stores(world: &World) -> Vec<Option<StoreId>> {
        vec![StoreId::component::<Scenery>(world), StoreId::list::<Facet>(world)]
    }

    #[inline]
    fn level_extra_versions(world: &World) -> Versions {
        let [hulls, parts] = form_versions(world);
        versions([
            world.column::<Group>().version(),
            world.column::<Surface>().version(),
            hulls,
            parts,
        ])
    }

    fn level_extra_digest(world: &World) -> u64 {
        digest_with::<Group, Scenery>(
            digest_with::<Surface, Scenery>(form_digest(world), world),
            world,
        )
    }

    fn parts(world: &World) -> impl Iterator<Item = [Entity; 2]> {
        world.iter::<Part>().map(|(entity, part)| [entity, part.body])
    }

    #[inline]
    fn body_of(part: &Part) -> Entity {
        part.body
    }

    #[inline]
    fn body_source(world: &World, body: Entity, cursor: &mut usize) -> Option<Self::BodySource> {
        let column = world.column::<Dynamics>();
        Some((column.rows()[column.row_near(body, cursor)?], world.get(body).copied()))
    }

    #[inline]
    fn collider_source(
        world: &World,
        collider: Entity,
        cursor: &mut usize,
    ) -> Option<Self::ColliderSource> {
        let column = world.column::<Collider>();
        Some((column.rows()[column.row_near(collider, cursor)?], further_digest(world, collider)))
    }

    fn dynamics(
        (dynamics, inertia): &Self::BodySource,
        first: Option<&Convex>,
        units: &Units,
    ) -> BodyDynamics {
        let Dynamics { kind, lock_rotation, can_sleep, mass, gravity_scale, .. } = *dynamics;
        let Inertia { centre, gyration, axes } =
            inertia.or_else(|| Some(mass::inertia_of(first?, units))).unwrap_or_default();
        let damping = [dynamics.linear_damping, dynamics.angular_damping];
        BodyDynamics {
            kind,
            can_sleep,
            lock_rotation,
            mass,
            centre,
            gyration,
            axes: axes.normalize(),
            gravity_scale,
            damping,
        }
    }

    fn form(
        world: &World,
        entity: Entity,
        (collider, further): &Self::ColliderSource,
        units: &Units,
        _: &mut Vec<()>,
    ) -> Option<ColliderForm<Self>> {
        let placement =
            world.get::<Part>(entity).map_or(Transform3::IDENTITY, |part| part.placement);
        let shape = convex_of(world, entity, &collider.shape, units, placement.rotation)?;
        let origin =
            units.lengths(placement.position).clamped(V3::from([crate::format::MAX_REACH; 3]));
        Some(form(collider, shape, origin, digest(*further, collider)))
    }

    fn visit_level(
        world: &World,
        units: &Units,
        _: &mut Vec<()>,
        mut visit: impl FnMut(Placed<Self>, &[()]),
    ) {
        let (all, mut owner) = (world.column::<Scenery>(), None);
        visit_pieces(
            world,
            units,
            |_, _| true,
            |piece| {
                let scenery = columns::at(all, piece.owner as usize);
                let (_, first, own, turn) = *owner.insert(
                    owner
                        .filter(|owner: &(u32, u32, u64, Turn)| owner.0 == piece.owner)
                        .unwrap_or_else(|| {
                            (
                                piece.owner,
                                piece.facet,
                                digest(further_digest(world, piece.entity), scenery),
                                Rotor::new(scenery.rotation).words(),
                            )
                        }),
                );
                let (entity, body, row, facet, position) =
                    (piece.entity, piece.body, piece.owner, piece.facet - first, piece.position);
                let form = form(&scenery.collider, piece.convex, V3::ZERO, digest(own, &position));
                visit(Placed { form, entity, body, row, facet, position, turn }, &[]);
            },
        );
    }

    #[inline]
    fn scenery(world: &World, entity: Entity) -> Option<(usize, Vec3, Turn)> {
        let column = world.column::<Scenery>();
        let row = column.row_of(entity)?;
        let scenery = columns::at(column, row);
        Some((row, scenery.position, Rotor::new(scenery.rotation).words()))
    }

    #[inline]
    fn surface(world: &World, entity: Entity) -> Option<(Fx, Vec3)> {
        world.get::<Surface>(entity).map(|surface| (surface.rolling_resistance, surface.conveyor))
    }

    #[inline]
    fn rotate(turn: Turn, vector: V3) -> V3 {
        vector.over(&Self::axes(turn))
    }

    #[inline(always)]
    fn axes(turn: Turn) -> [V3; 3] {
        Rotor::of(turn).axes()
    }

    #[inline]
    fn turned(turn: Turn, angle: V3) -> Turn {
        Rotor::new(Rotor::of(turn).then(angle.to_direction())).words()
    }

    #[inline]
    fn agility(turn: Turn, principal: Quat, own: [i32; 3]) -> [[i32; 3]; 2] {
        let mut axes = Self::axes(turn);
        if principal != Quat::IDENTITY {
            axes = Rotor::new(principal).axes().map(|axis| axis.over(&axes));
        }
        let entry = |row: usize, column: usize| {
            V3(axes.map(|axis| mul(axis.0[row], axis.0[column]))).dot(own.into()) as i32
        };
        [[entry(0, 0), entry(1, 1), entry(2, 2)], [entry(0, 1), entry(0, 2), entry(1, 2)]]
    }

    fn wobble(
        turn: Turn,
        principal: Quat,
        agility: [i32; 3],
        angle: V3,
        spin: Vec3,
        units: &Units,
    ) -> Option<(V3, Vec3)> {
        wobble::of(Rotor::of(turn).to_quat() * principal, agility, angle, spin, units)
    }

    #[inline(always)]
    fn view<'a>(shape: &'a Convex, _: &'a [()]) -> &'a Convex {
        shape
    }

    #[inline(always)]
    fn turn_shape(shape: &Convex, _: &[()], turn: Turn, _: &mut Vec<()>) -> Convex {
        if turn == Self::UNTURNED { shape.clone() } else { shape.turned(&Self::axes(turn)) }
    }

    fn point(_: &mut Vec<()>) -> Convex {
        Convex::ball(0)
    }

    fn size(shape: &Convex) -> ShapeSize {
        let middle = if let Core::Hull(hull) = &shape.core { hull.middle() } else { V3::ZERO };
        ShapeSize {
            middle,
            thickness: shape.radii().0,
            radius: shape.radius,
            is_ball: matches!(shape.core, Core::Point),
        }
    }

    fn reach_from(shape: &Convex, point: V3) -> i64 {
        shape.reach_from(point)
    }

    #[inline]
    fn reach(shape: &Convex, direction: V3) -> i64 {
        shape.reach(direction)
    }

    fn belt(conveyor: V3, turn: Turn, _: V3) -> V3 {
        Self::rotate(turn, conveyor)
    }

    #[inline]
    fn separation([a, b]: [&Convex; 2], offset: V3) -> (i64, V3) {
        let gap = Gap::between(a, b, offset);
        (gap.distance, gap.normal)
    }

    #[inline]
    fn manifold(shapes: [&Convex; 2], approach: &Approach, out: &mut Manifold) -> bool {
        meeting::manifold(shapes, approach, out)
    }

    fn meet_level<'a>(
        body: &'a Convex,
        approaches: &[(u32, Approach)],
        pieces: impl Fn(u32) -> (&'a Convex, u32),
        patches: &mut Vec<Patch>,
        out: &mut Vec<(u32, Manifold)>,
    ) {
        meeting::meet_level(body, approaches, pieces, patches, out);
    }

    #[inline]
    fn joined(joint: &Joint) -> [Entity; 2] {
        joint.bodies
    }

    fn blueprint(joint: &Joint, options: &JointOptions) -> Blueprint {
        joint.blueprint(options)
    }

    fn frames(joint: &Joint, options: &JointOptions, turns: [Turn; 2], _: bool) -> JointFrames {
        joint.frames(options, turns.map(|turn| Rotor::of(turn).to_quat()))
    }
}
