//! One body in a step's formats, and the boxes around it.

use retick::math::Fx;

use super::body_table::{BodySpec, top_spin};
use super::dimension::{Dimension, Kinetic, Turn, per_axis, per_spin};
use super::level::box_around;
use super::piece::Piece;
use crate::broad::Aabb;
use crate::format::{BOX_BITS, LENGTH_BITS, MARGIN, UNIT_BITS, Units};
use crate::solver::BodyMotion;
use crate::vector::V3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    Awake,
    Asleep,
    /// Frozen by a policy, or stopped by its clock.
    Held,
}

/// A body as the step began, on the world's time.
#[derive(Clone, Copy)]
pub(super) struct Mover {
    /// The raw `Fx` of its origin.
    pub position: V3,
    /// Not read for a ball until a joint needs it.
    pub turn: Turn,
    /// The centre of mass, turned.
    pub centre: [i32; 3],
    pub velocity: BodyMotion,
    /// What gravity and forces add in a substep. After the solver, the sum of its velocities over
    /// the substeps.
    pub gain: BodyMotion,
    /// If it is swept: where it would go if it met nothing, and how far turning can bring its
    /// surface toward anything.
    pub travel: [i32; 3],
    pub sway: i32,
    /// Its place in the solver, or 0 while it has no constraint.
    pub slot: u32,
    /// Stands for its pose: as the step began, and then as it ends.
    pub digest: u32,
    /// Its spec's, unless a joint has widened it.
    pub rim_bits: u8,
    pub activity: Activity,
    /// Whether it is awake and dynamic.
    pub yields: bool,
    pub is_jointed: bool,
    /// Whether it was about to go far as the step began, and whether it then did.
    pub is_swept: bool,
    pub is_fast: bool,
}

/// Stands for a body's pose. It is only ever compared with another of the same body.
#[inline(always)]
pub(super) fn pose_digest<S: Dimension>(body: &S::Body) -> u32 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let (position, rotation) = (body.position().to_array().map(Fx::raw), body.rotation_words());
    let words = position[..S::AXES].iter().chain(&rotation[..2 * S::AXES - 2]);
    // Each word has its own odd factor, so moves along two axes do not cancel.
    let sum = words.zip(1..).fold(0_u64, |sum, (&word, power)| {
        sum.wrapping_add((word as u64).wrapping_mul(ODD.wrapping_pow(power)))
    });
    (sum >> 32) as u32 ^ sum as u32
}

#[inline(always)]
fn square(parts: [i32; 3]) -> i64 {
    V3::from(parts).wide_dot(parts.into())
}

#[inline(always)]
pub(super) fn is_faster(speeds: [i32; 3], limit: i32) -> bool {
    square(speeds) > i64::from(limit) * i64::from(limit)
}

impl Mover {
    pub const STILL: Self = Self {
        position: V3::ZERO,
        turn: [0; 4],
        centre: [0; 3],
        velocity: BodyMotion::NONE,
        gain: BodyMotion::NONE,
        travel: [0; 3],
        sway: 0,
        slot: 0,
        digest: 0,
        rim_bits: 0,
        activity: Activity::Held,
        yields: false,
        is_jointed: false,
        is_swept: false,
        is_fast: false,
    };

    /// A body that does not move in this step.
    #[inline(always)]
    pub fn at_rest<S: Dimension>(
        body: &S::Body,
        spec: &BodySpec,
        activity: Activity,
        units: &Units,
    ) -> Self {
        let (position, turn) =
            (body.position(), if spec.is_ball { S::UNTURNED } else { body.turn() });
        Self {
            position: V3(per_axis::<S, _>(|axis| units.confine(position[axis]).raw())),
            turn,
            centre: if spec.has_centre {
                S::rotate(turn, spec.centre.into()).words()
            } else {
                [0; 3]
            },
            digest: pose_digest::<S>(body),
            rim_bits: spec.rim_bits as u8,
            activity,
            ..Self::STILL
        }
    }

    /// Whether it wakes what it touches.
    #[inline(always)]
    pub fn stirs(&self) -> bool {
        self.yields || self.velocity != BodyMotion::default()
    }

    /// The sum of its velocities over the substeps, if it meets nothing.
    #[inline(always)]
    pub fn free_sum<S: Dimension>(&self, substeps: i32) -> BodyMotion {
        // A substep accelerates before it moves, so the nth has n gains.
        let sum = |speed: i32, gain: i32| speed * substeps + gain * (substeps * (substeps + 1) / 2);
        BodyMotion {
            linear: per_axis::<S, _>(|axis| {
                sum(self.velocity.linear[axis], self.gain.linear[axis])
            }),
            spin: per_spin::<S, _>(|axis| sum(self.velocity.spin[axis], self.gain.spin[axis])),
        }
    }

    #[inline(always)]
    pub fn plan_sweep<S: Dimension>(&mut self, spec: &BodySpec, units: &Units) {
        self.is_swept = is_faster(self.velocity.linear, spec.swept_speed);
        if self.is_swept {
            let sum = self.free_sum::<S>(units.substeps);
            self.travel = per_axis::<S, _>(|axis| units.travel(sum.linear[axis]));
        }
        if !spec.is_ball && is_faster(self.velocity.spin, spec.swept_speed) {
            let arc = i64::from(units.travel(V3::from(self.velocity.spin).length() as i32))
                * i64::from(units.substeps);
            // However far it turns, its surface comes out by no more than its extent less its
            // thickness.
            self.sway = ((arc * i64::from(spec.extent)) >> spec.rim_bits)
                .min((spec.extent - spec.thickness).max(0).into()) as i32;
        }
    }

    /// A box around all that a piece of it may touch.
    #[inline(always)]
    pub fn bounds<S: Dimension, const D: usize>(
        &self,
        piece: &Piece<S>,
        pool: &[S::Corner],
        axes: &[V3; 3],
        units: &Units,
    ) -> Aabb<D> {
        let pad = i64::from(piece.radius + MARGIN / 2) + i64::from(self.sway);
        let [middle, half] = S::tight_box(&piece.shape, pool, axes).unwrap_or_else(|| {
            let ([centre, extents], [mut middle, mut half]) = (piece.core, [V3::ZERO; 2]);
            for axis in 0..D {
                for own in 0..D {
                    middle.0[axis] += i64::from(centre[own]) * axes[own].0[axis];
                    half.0[axis] += i64::from(extents[own]) * axes[own].0[axis].abs();
                }
            }
            [middle, half]
        });
        let (middle, half) =
            (middle.map(|part| part >> UNIT_BITS), half.map(|part| (part >> UNIT_BITS) + pad));
        box_around(self.position, middle, half, units)
    }

    /// Makes the rim wide enough for a joint's anchor, and holds the spin to what a joint can
    /// follow.
    #[inline(always)]
    pub fn join<S: Dimension>(
        &mut self,
        body: &S::Body,
        spec: &BodySpec,
        rim_bits: u32,
        units: &Units,
    ) {
        if !self.is_jointed && spec.is_ball {
            self.turn = body.turn();
        }
        let wider = rim_bits.saturating_sub(self.rim_bits.into());
        if wider > 0 || (!self.is_jointed && S::TOP_TURNS[0] != S::TOP_TURNS[1]) {
            // The same spin is twice the speed on a rim of twice the radius.
            self.rim_bits += wider as u8;
            let most = i64::from(top_spin(S::TOP_TURNS[1], self.rim_bits.into(), units));
            let widen = |spin: [i32; 3]| {
                spin.map(|part| (i64::from(part) << wider).clamp(-most, most) as i32)
            };
            (self.velocity.spin, self.gain.spin) =
                (widen(self.velocity.spin), widen(self.gain.spin));
        }
        self.is_jointed = true;
    }
}

/// The box around all that `aabb` covers as it moves by `travel`.
#[inline(always)]
pub(super) fn swept<const D: usize>(aabb: Aabb<D>, travel: [i32; 3]) -> Aabb<D> {
    let steps = |length: i32| (length.max(0) >> (LENGTH_BITS - BOX_BITS)) + 1;
    Aabb {
        min: std::array::from_fn(|axis| aabb.min[axis] - steps(-travel[axis])),
        max: std::array::from_fn(|axis| aabb.max[axis] + steps(travel[axis])),
    }
}

/// The box within `reach` steps of a position.
#[inline(always)]
pub(super) fn loose_box<const D: usize>(position: V3, reach: i32, units: &Units) -> Aabb<D> {
    let cell = |axis: usize| (position.0[axis] >> (32 - BOX_BITS + units.scale_bits)) as i32;
    Aabb {
        min: std::array::from_fn(|axis| cell(axis) - reach),
        max: std::array::from_fn(|axis| cell(axis) + reach),
    }
}
