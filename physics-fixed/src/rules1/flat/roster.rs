//! What is constant about each moving body, in integer form, derived from the world when it
//! changes.

use std::ops::Range;

use retick::math::{Fx, Vec2};
use retick::{Entity, Version, World};

use super::level::Piece;
use crate::flat::Part;
use crate::flat::geometry::{Corner, Form, Local, MAX_OUTLINE};
use crate::flat::{Body, Collider, Dynamics};
use crate::format::{
    BOX_BITS, LENGTH_BITS, MARGIN, MAX_REACH, ONE, RESPONSE_BITS, TOP_SPEED, Units,
};
use crate::material::{BodyKind, MASSES};

/// One row of [`Body`].
#[derive(Clone)]
pub struct Build {
    /// The raw `Fx`, or 0 unless the body is dynamic.
    pub mass: u64,
    /// The centre of mass, unturned.
    pub centre: [i32; 2],
    /// What gravity adds to the velocity in a substep.
    pub gravity: [i32; 2],
    /// The part of the velocity and of the spin that damping takes in a tick, in Q2.30.
    pub damping: [i32; 2],
    /// Spin is held as the speed of a rim whose radius is 2 to this power, as a local length.
    pub rim_bits: u32,
    /// The square of the rim over the radius of gyration in Q8.24, or 0 if nothing can turn the
    /// body.
    pub spin_response: i32,
    pub top_spin: i32,
    /// Above this speed the body moves half its thickness in a tick, and is swept.
    pub fast_speed: i32,
    /// From the origin to the edge of the margin, in bounding-box steps.
    pub coarse_reach: i32,
    pub pieces: Range<u32>,
    pub kind: BodyKind,
    pub can_sleep: bool,
    /// One circle about the centre of mass.
    pub is_ball: bool,
}

#[derive(Default)]
pub struct Roster {
    source: Option<([Version; 4], Units, Vec2)>,
    pub builds: Vec<Build>,
    /// Grouped by body.
    pub pieces: Vec<Piece>,
    pub corners: Vec<Corner>,
    /// The row of each part's body, the part's place in its column, and the part.
    parts: Vec<(u32, u32, Entity)>,
}

impl Roster {
    pub fn refresh(&mut self, world: &World, units: &Units, gravity: Vec2) {
        let versions = || {
            let (bodies, dynamics) =
                (world.column::<Body>().entities_version()?, world.column::<Dynamics>().version()?);
            Some([
                bodies,
                dynamics,
                world.column::<Collider>().version()?,
                world.column::<Part>().version()?,
            ])
        };
        let source = versions().map(|versions| (versions, *units, gravity));
        if source.is_none() || source != self.source {
            self.source = source;
            self.rebuild(world, units, gravity);
        }
    }

    fn rebuild(&mut self, world: &World, units: &Units, gravity: Vec2) {
        let (bodies, all_dynamics, colliders) =
            (world.column::<Body>(), world.column::<Dynamics>(), world.column::<Collider>());
        self.builds.clear();
        self.pieces.clear();
        self.corners.clear();
        self.parts.clear();
        let parts = world.iter::<Part>().zip(0..);
        self.parts.extend(parts.filter_map(|((entity, part), place)| {
            Some((bodies.row_of(part.body)? as u32, place, entity))
        }));
        self.parts.sort_unstable_by_key(|&(row, place, _)| (row, place));

        let (mut next_part, mut cursors) = (0, [0; 2]);
        let mut corners = [Corner::default(); MAX_OUTLINE];
        for (&body, row) in bodies.entities().iter().zip(0..) {
            let first = self.pieces.len() as u32;
            let mut entity = Some(body);
            while let Some(holder) = entity {
                let collider =
                    colliders.row_near(holder, &mut cursors[0]).map(|row| &colliders.rows()[row]);
                if let Some(mut piece) =
                    collider.and_then(|collider| Piece::new(holder, collider, units, &mut corners))
                {
                    let entries = piece.outline.entries();
                    piece.outline.first = self.corners.len() as u32;
                    self.corners.extend_from_slice(&corners[entries]);
                    self.pieces.push(piece);
                }
                entity = self.parts.get(next_part).filter(|part| part.0 == row).map(|part| part.2);
                next_part += usize::from(entity.is_some());
            }
            let dynamics =
                all_dynamics.row_near(body, &mut cursors[1]).map(|row| &all_dynamics.rows()[row]);
            let build = self.build(first..self.pieces.len() as u32, dynamics, units, gravity);
            self.builds.push(build);
        }
    }

    fn build(
        &self,
        range: Range<u32>,
        dynamics: Option<&Dynamics>,
        units: &Units,
        gravity: Vec2,
    ) -> Build {
        let pieces = &self.pieces[range.start as usize..range.end as usize];
        let centre = dynamics.map(|dynamics| Local::from_length(dynamics.centre_of_mass, units));
        let centre = centre.filter(|centre| centre.is_within(MAX_REACH.into())).unwrap_or_default();
        let (mut reach, mut extent, mut thickness) =
            (0, i64::from(units.ranges.least_size), i64::from(MAX_REACH));
        for piece in pieces {
            let hull = piece.outline.hull(&self.corners);
            let from_origin = hull.reach_from(Local::ZERO);
            reach = reach.max(from_origin);
            extent = extent.max(if centre == Local::ZERO {
                from_origin
            } else {
                hull.reach_from(centre)
            });
            thickness = thickness.min(hull.thickness());
        }
        let rim_bits = (extent * 4 / 3).ilog2();
        let mut build = Build {
            mass: 0,
            centre: [centre.x as i32, centre.y as i32],
            gravity: [0; 2],
            damping: [0; 2],
            rim_bits,
            spin_response: 0,
            // A quarter turn in a tick: pi / 2 is 201 / 128.
            top_spin: ((i64::from(units.tick_rate * 201) << rim_bits) >> 9)
                .min(i64::from(TOP_SPEED / 2)) as i32,
            fast_speed: ((thickness * i64::from(units.tick_rate)) >> 3).min(i32::MAX.into()) as i32,
            coarse_reach: ((reach + i64::from(MARGIN / 2)) >> (LENGTH_BITS - BOX_BITS)) as i32 + 1,
            pieces: range,
            kind: dynamics.map_or(BodyKind::Static, |dynamics| dynamics.kind),
            can_sleep: dynamics.is_some_and(|dynamics| dynamics.can_sleep),
            is_ball: centre == Local::ZERO
                && matches!(pieces, [only] if only.outline.form == Form::Ball),
        };
        if let Some(dynamics) = dynamics.filter(|dynamics| dynamics.kind == BodyKind::Dynamic) {
            build.weigh(dynamics, extent, units, gravity);
        }
        build
    }
}

impl Build {
    fn weigh(&mut self, dynamics: &Dynamics, extent: i64, units: &Units, gravity: Vec2) {
        self.mass = dynamics.mass.clamp(*MASSES.start(), *MASSES.end()).raw() as u64;
        self.gravity =
            (gravity * dynamics.gravity_scale).to_array().map(|part| units.acceleration(part));
        self.damping = [dynamics.linear_damping, dynamics.angular_damping].map(|rate| {
            let per_tick =
                if rate > Fx::ZERO { rate / Fx::from_int(units.tick_rate) } else { return 0 };
            ((per_tick / (Fx::ONE + per_tick)).raw() >> 2).min(ONE.into()) as i32
        });
        if !dynamics.lock_rotation {
            // The floor on the radius of gyration keeps the response under 76, which the solver's
            // formats need.
            let gyration = i64::from(units.length(dynamics.gyration)).max(extent * 2 / 13 + 1);
            let ratio = (1 << (self.rim_bits + RESPONSE_BITS)) / gyration;
            self.spin_response = ((ratio * ratio) >> RESPONSE_BITS) as i32;
        }
    }

    /// An angular velocity as a rim speed, within the body's limit.
    pub fn spin(&self, angular_velocity: Fx) -> i32 {
        let limit = i64::from(self.top_spin) << self.spin_shift();
        crate::format::round_shift(angular_velocity.raw().max(-limit).min(limit), self.spin_shift())
            as i32
    }

    pub fn angular_velocity(&self, spin: i32) -> Fx {
        Fx::from_raw(i64::from(spin) << self.spin_shift())
    }

    /// How far the body turns in Q2.30, given the sum of its spins over the substeps: 2 radians at
    /// most.
    pub fn angle(&self, summed_spin: i32, units: &Units) -> i64 {
        let limit = 2 * i64::from(ONE);
        crate::format::round_shift(i64::from(summed_spin) * units.substep_seconds, self.rim_bits)
            .clamp(-limit, limit)
    }

    fn spin_shift(&self) -> u32 {
        34 - self.rim_bits
    }
}
