//! Turns a joint's limits, motors and springs into the solver's formats, for the bodies that it
//! holds.

use retick::math::Fx;

use super::body_table::BodyTable;
use super::dimension::{Blueprint, Dimension, Freedom, per_axis};
use super::movers::Movers;
use crate::format::{
    IMPULSE_CLAMP, LENGTH_BITS, MAX_REACH, ONE, Softness, TOP_SPEED, Units, share_of_first,
};
use crate::solver::{FreedomRules, JointPlan, Pull, StepConstants};

/// All that a [`JointPlan`] depends on beside its joint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PlanInputs {
    masses: [u64; 2],
    pace: Fx,
    /// Of each body that moves, and otherwise 0.
    rim_bits: [u8; 2],
    /// Whether the joint can turn each.
    turns: [bool; 2],
    substep_rate: i32,
    scale_bits: u32,
}

impl PlanInputs {
    #[inline(always)]
    pub fn new<S: Dimension, const D: usize>(
        rows: [Option<u32>; 2],
        movers: &Movers<D>,
        body_table: &BodyTable<S>,
        units: &Units,
    ) -> Self {
        let (substep_rate, scale_bits) = (units.substep_rate, units.scale_bits);
        let mut terms = Self {
            masses: [0; 2],
            pace: Fx::ONE,
            rim_bits: [0; 2],
            turns: [false; 2],
            substep_rate,
            scale_bits,
        };
        // The first body comes last, so that its clock is the joint's if both have one.
        for side in [1, 0] {
            let Some(row) = rows[side].map(|row| row as usize) else { continue };
            let (mover, spec) = (&movers.list[row], &body_table.rows.specs[row]);
            terms.rim_bits[side] = if mover.slot == 0 { 0 } else { mover.rim_bits };
            if mover.yields {
                (terms.masses[side], terms.turns[side]) = (spec.mass, spec.agility[2] != 0);
                terms.pace = movers.pace(row).unwrap_or(terms.pace);
            }
        }
        terms
    }

    /// The rim on which a unit of impulse gives about a unit of speed to the body that turns more
    /// easily.
    fn rim_bits(&self, share: i32) -> u32 {
        let easy = |side: usize| {
            let share = if side == 0 { share } else { ONE - share };
            self.turns[side]
                .then(|| u32::from(self.rim_bits[side]) + (30 - share.max(1).ilog2()).div_ceil(2))
        };
        let least = self
            .rim_bits
            .iter()
            .filter(|&&bits| bits != 0)
            .min()
            .map_or(LENGTH_BITS, |&bits| bits.into());
        // The bounds keep a lever within Q12.20, and an arc of half a turn within a local length.
        [easy(0), easy(1)].into_iter().flatten().min().unwrap_or(least).min(least + 10).min(28)
    }
}

#[inline(never)]
pub(super) fn plan<S: Dimension>(
    blueprint: &Blueprint,
    terms: &PlanInputs,
    units: &Units,
    constants: &StepConstants,
) -> JointPlan {
    let share = share_of_first(terms.masses[0], terms.masses[1]);
    // The reduced mass is either mass times its share. The lighter has the larger share, and so
    // the more exact.
    let (lighter, part) =
        if share >= ONE / 2 { (terms.masses[0], share) } else { (terms.masses[1], ONE - share) };
    let (mass, rim_bits) =
        (Fx::from_raw(lighter as i64) * Fx::from_raw(i64::from(part) << 2), terms.rim_bits(share));
    let impulse = |force: Fx| {
        // As the speed that it gives the reduced mass in a substep.
        let speed = force / mass * terms.pace * terms.pace / units.substep_rate;
        // One under the clamp, since the solver takes the clamp itself to mean no bound.
        (speed.raw() >> (14 + units.scale_bits)).clamp(0, (IMPULSE_CLAMP - 1).into()) as i32
    };
    let pull = |hertz: Fx, damping_ratio: Fx| {
        let radians = (Fx::TAU * hertz * terms.pace / units.substep_rate)
            .clamp(Fx::EPSILON, Fx::from_int(100));
        Pull::far(Softness::new(radians, damping_ratio.max(Fx::ZERO)), units.substep_rate)
    };
    let speed = |value: Fx| units.speed(value * terms.pace).clamp(-TOP_SPEED, TOP_SPEED);
    // `unit` is the length that one of the freedom's own units stands for.
    let rules = |freedom: &Freedom, unit: Fx| {
        let length = |value: Fx| units.length(value * unit).clamp(-2 * MAX_REACH, 2 * MAX_REACH);
        FreedomRules {
            spring: freedom.spring.map(|(spring, most)| {
                (
                    length(spring.rest),
                    pull(spring.hertz, spring.damping_ratio),
                    most.map_or(IMPULSE_CLAMP, |most| impulse(most / unit)),
                )
            }),
            motor: freedom
                .motor
                .map(|motor| [speed(motor.speed * unit), impulse(motor.max_force / unit)]),
            limits: freedom
                .limits
                .map(|limits| [length(limits.min), length(limits.max.max(limits.min))]),
        }
    };
    let drive = blueprint.pin.and_then(|pin| pin.drive);
    let pin = blueprint.pin.map(|pin| {
        let rigid = if drive.is_some() { Pull::NONE } else { constants.joint };
        let most = drive.map_or(IMPULSE_CLAMP, |drive| impulse(drive.1));
        (
            pin.flex.map_or(rigid, |flex| pull(flex.hertz, flex.damping_ratio)),
            pin.flex.is_some() || drive.is_some(),
            most,
        )
    });
    JointPlan {
        pin,
        drive: drive.map_or([0; 3], |drive| per_axis::<S, _>(|axis| speed(drive.0[axis]))),
        slides: blueprint.slides.each_ref().map(|slide| rules(slide, Fx::ONE)),
        turns: blueprint.turns.each_ref().map(|turn| rules(turn, units.length_fx(1 << rim_bits))),
        radial: blueprint.radial,
        aligned: blueprint.aligned,
        share,
        mass,
        rim_bits,
    }
}
