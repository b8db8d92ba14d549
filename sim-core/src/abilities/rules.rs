//! Definitions with their names resolved: what a tick reads.

use super::definitions::{Lifetime, Operation, Stacking};
use super::ids::{AttributeId, CueId, EffectId, Tags};
use crate::math::Fx;

/// Factors are held in millionths, so that 500 × 1.2 is exactly 600.
pub(super) const FACTOR_ONE: Fx = Fx::from_int(1_000_000);

#[derive(Clone, Debug)]
pub(super) struct AttributeRule {
    pub base: Fx,
    pub min: Fx,
    pub max: Fx,
    pub capped_by: Option<AttributeId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct EffectRule {
    pub lifetime: Lifetime,
    pub period_ticks: Option<u32>,
    pub changes: Vec<ChangeRule>,
    pub modifiers: Vec<ModifierRule>,
    pub grants: Tags,
    pub requires: Tags,
    pub blocked_by: Tags,
    pub suspended_by: Tags,
    pub removes: Tags,
    pub stacking: Option<Stacking>,
    pub cue: Option<CueId>,
    pub running_cue: Option<CueId>,
}

#[derive(Clone, Debug)]
pub(super) struct ChangeRule {
    pub attribute: AttributeId,
    pub amount: Fx,
    pub calculation: Option<usize>,
    pub absorbed_by: Option<AttributeId>,
    pub verified_only: bool,
}

#[derive(Clone, Debug)]
pub(super) struct ModifierRule {
    pub attribute: AttributeId,
    pub operation: Operation,
    /// For a factor, how many millionths it is above one.
    pub value: Fx,
}

#[derive(Clone, Debug, Default)]
pub(super) struct AbilityRule {
    pub costs: Vec<(AttributeId, Fx)>,
    pub cooldown_ticks: u32,
    pub requires: Tags,
    pub blocked_by: Tags,
    pub cancels: Tags,
    pub interrupted_by: Tags,
    pub steps: Vec<StepRule>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct StepRule {
    pub ticks: u32,
    /// The ability's tags too.
    pub grants: Tags,
    pub self_effects: Vec<EffectId>,
    pub target_effects: Vec<EffectId>,
    pub action: Option<usize>,
    pub cue: Option<CueId>,
    pub animation: Option<CueId>,
}
