//! Moves each awake body by what the solver found, or by its own velocity if it met nothing.

use retick::Column;
use retick::math::{Fx, Vec3};

use super::body_table::{BodySpec, BodyTable};
use super::dimension::{DOZING, Dimension, Kinetic, per_axis, per_spin};
use super::mover::{Mover, is_faster, pose_digest};
use super::movers::Movers;
use crate::format::{SLEEP_SPEED, Units, round_shift};
use crate::solver::{Bodies, BodyMotion};
use crate::vector::V3;

/// What came of moving the bodies.
#[derive(Default)]
pub(super) struct Advanced {
    /// The rows of those that went far enough to have passed through something.
    pub fast: Vec<u32>,
    /// Whether any has been still for long enough to sleep.
    pub any_drowsy: bool,
}

pub(super) struct Advance<'a, S: Dimension, const D: usize> {
    pub units: Units,
    pub body_table: &'a BodyTable<S>,
    pub solved: &'a Bodies<D>,
    pub sleep: bool,
}

impl Mover {
    /// How far it has turned in this step, in Q30.
    #[inline(always)]
    pub fn angle<S: Dimension>(&self, units: &Units) -> V3 {
        V3(per_spin::<S, _>(|axis| {
            round_shift(
                i64::from(self.gain.spin[axis]) * units.substep_seconds,
                self.rim_bits.into(),
            )
        }))
    }

    /// How far its centre has moved in this step.
    #[inline(always)]
    pub fn path<S: Dimension>(&self, units: &Units) -> V3 {
        V3(per_axis::<S, _>(|axis| units.travel(self.gain.linear[axis]).into()))
    }

    /// Puts `body` where the step has taken it, with `wobble` added to its turn.
    #[inline(always)]
    pub fn put<S: Dimension>(
        &self,
        body: &mut S::Body,
        spec: &BodySpec,
        wobble: V3,
        units: &Units,
    ) {
        // The position is inside the world, so the sum is far from overflowing.
        let mut position = per_axis::<S, _>(|axis| {
            self.position.0[axis] + units.travel_fx(self.gain.linear[axis]).raw()
        });
        if per_spin::<S, _>(|axis| self.gain.spin[axis]).iter().fold(0, |any, part| any | part) != 0
        {
            let first = if spec.is_ball && !self.is_jointed { body.turn() } else { self.turn };
            let turn = S::turned(first, self.angle::<S>(units) + wobble);
            body.set_turn(turn);
            if spec.has_centre {
                let shift = V3::from(self.centre) - S::rotate(turn, spec.centre.into());
                position = per_axis::<S, _>(|axis| {
                    position[axis] + units.length_fx(shift.0[axis] as i32).raw()
                });
            }
        }
        body.set_position(position.map(Fx::from_raw).into());
    }
}

impl<S: Dimension, const D: usize> Advance<'_, S, D> {
    pub fn all(&self, column: &mut Column<S::Body>, movers: &mut Movers<D>, out: &mut Advanced) {
        out.fast.clear();
        let mut longest_still = 0;
        if movers.activities.is_empty() && !movers.is_paced() {
            for (row, (body, mover)) in
                column.rows_mut().iter_mut().zip(&mut movers.list).enumerate()
            {
                longest_still = longest_still.max(self.one(row, body, mover, None, &mut out.fast));
            }
        } else {
            // Row by row, so that the pages of bodies at rest are not saved again.
            for at in 0..movers.awake_count() {
                let row = movers.awake_row(at);
                let pace = movers.pace(row);
                longest_still = longest_still.max(self.one(
                    row,
                    column.row_mut(row),
                    &mut movers.list[row],
                    pace,
                    &mut out.fast,
                ));
            }
        }
        out.any_drowsy = longest_still >= self.units.ticks_to_sleep();
    }

    /// Returns for how long the body has been still.
    #[inline(always)]
    fn one(
        &self,
        row: usize,
        body: &mut S::Body,
        mover: &mut Mover,
        pace: Option<Fx>,
        fast: &mut Vec<u32>,
    ) -> u16 {
        let (units, spec) = (&self.units, &self.body_table.rows.specs[row]);
        let velocity;
        // A body with no constraint never entered the solver, and its substeps have a closed form.
        if mover.slot == 0 {
            velocity = BodyMotion {
                linear: per_axis::<S, _>(|axis| {
                    mover.velocity.linear[axis] + mover.gain.linear[axis] * units.substeps
                }),
                spin: per_spin::<S, _>(|axis| {
                    mover.velocity.spin[axis] + mover.gain.spin[axis] * units.substeps
                }),
            };
            mover.gain = mover.free_sum::<S>(units.substeps);
        } else {
            [velocity, mover.gain] = self.solved.outcome(mover.slot);
        }
        // From here `gain` is a sum over the substeps, so the limit is one too.
        let limit = spec.swept_speed.saturating_mul(units.substeps);
        if is_faster(mover.gain.linear, limit)
            || (!spec.is_ball && is_faster(mover.gain.spin, limit))
        {
            mover.is_fast = true;
            fast.push(row as u32);
        }
        // A Q18 speed over a Q20 rim gives radians a second in Q32: 32 - 18 + 20 = 34.
        let spin_shift = 34 - u32::from(mover.rim_bits);
        let mut angular = Vec3::from(per_spin::<S, _>(|axis| {
            Fx::from_raw(i64::from(velocity.spin[axis]) << spin_shift)
        }));
        let mut wobble = V3::ZERO;
        // Beside a contact, the wobble of a slow spin is too small to be worth its cost.
        if S::AXES == 3
            && spec.is_lopsided
            && spec.locks[1] == [false; 3]
            && (mover.slot == 0 || angular.abs().max_element() > Fx::ONE)
        {
            let wobbled = S::wobble(
                mover.turn,
                self.body_table.axes_of(row),
                spec.agility,
                mover.angle::<S>(units),
                angular,
                units,
            );
            (wobble, angular) = wobbled.unwrap_or((wobble, angular));
        }
        mover.put::<S>(body, spec, wobble, units);
        mover.digest = pose_digest::<S>(body);
        // A kinematic body keeps the velocity that the game gave it, and never sleeps.
        if !mover.yields {
            return 0;
        }
        let mut velocities =
            [per_axis::<S, _>(|axis| units.speed_fx(velocity.linear[axis])).into(), angular];
        let mut sleep_speed = SLEEP_SPEED;
        // The step ran on the world's time, and a body holds its velocity on its own.
        if let Some(pace) = pace {
            velocities = velocities.map(|velocity| velocity / pace);
            sleep_speed = (Fx::from_int(SLEEP_SPEED) * pace.min(Fx::ONE)).floor_int();
        }
        body.set_velocities(velocities);
        let slow = |motion: &BodyMotion, speed: i32| {
            !is_faster(motion.linear, speed) && !is_faster(motion.spin, speed)
        };
        // The travel counts too, as a body that is being pushed out of another has no velocity.
        let still = self.sleep
            && spec.can_sleep
            && slow(&velocity, sleep_speed)
            && slow(&mover.gain, 2 * units.substeps * sleep_speed);
        // A dozing body reaches the full count at once, and so can sleep after its first step.
        let still_ticks = if still {
            (body.still_ticks().min(DOZING) + 1).min(units.ticks_to_sleep())
        } else {
            0
        };
        body.set_still_ticks(still_ticks);
        still_ticks
    }
}
