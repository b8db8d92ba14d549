//! What an author writes, in code or in a data file. Everything here refers to other things by
//! name.

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::math::Fx;

/// Declares a definition so that no field can be left out of the data hash, and gives each field
/// that names a setter kind (`set`, `some`, `push`) its builder method.
macro_rules! definition {
    ($(#[$meta:meta])* $name:ident {$(
        $(#[doc = $doc:literal])* $(#[serde($attribute:meta)])?
        $field:ident: $type:ty $(=> $kind:ident $setter:ident($argument:ty))?,
    )+}) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        $(#[$meta])*
        pub struct $name {$(
            $(#[doc = $doc])* $(#[serde($attribute)])?
            pub $field: $type,
        )+}

        impl $name {$($(
            #[doc = concat!("See [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
            #[must_use]
            pub fn $setter(mut self, value: $argument) -> Self {
                definition!(@$kind self.$field, value);
                self
            }
        )?)+}

        impl Fingerprint for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)+
            }
        }
    };
    (@set $place:expr, $value:ident) => { $place = $value.into() };
    (@some $place:expr, $value:ident) => { $place = Some($value.into()) };
    (@push $place:expr, $value:ident) => { $place.push($value.into()) };
}

definition! {
    /// All of a game's attributes, tags, cues, effects and abilities.
    #[serde(default)]
    Definitions {
        /// Dotted names. Declaring `state.stunned` declares `state` too.
        tags: Vec<String> => push tag(&str),
        /// The names of sounds, sparks and animations.
        cues: Vec<String> => push cue(&str),
        /// The numbers that every actor has.
        attributes: Vec<AttributeDef> => push attribute(AttributeDef),
        /// Among overrides of one attribute, the effect that comes later here wins.
        effects: Vec<EffectDef> => push effect(EffectDef),
        /// What actors can be granted.
        abilities: Vec<AbilityDef> => push ability(AbilityDef),
    }
}

definition! {
    /// A number such as health or speed. The bounds hold for its base and its current value.
    #[serde(default)]
    AttributeDef {
        /// Unique among attributes.
        name: String,
        /// The base of a new actor.
        base: Fx,
        /// The lower bound.
        min: Option<Fx> => some min(impl Into<Fx>),
        /// The upper bound.
        max: Option<Fx> => some max(impl Into<Fx>),
        /// An earlier attribute whose current value is an upper bound too.
        capped_by: Option<String> => some capped_by(&str),
    }
}

impl AttributeDef {
    /// An unbounded attribute.
    pub fn new(name: &str, base: impl Into<Fx>) -> Self {
        Self { name: name.into(), base: base.into(), ..Self::default() }
    }
}

/// How long an effect stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lifetime {
    /// It makes its changes and is gone.
    #[default]
    Instant,
    /// This many ticks of the target's clock.
    Ticks(u32),
    /// Until it is removed.
    Infinite,
}

definition! {
    /// Something that happens to an actor, at once or over time.
    #[serde(default)]
    EffectDef {
        /// Unique among effects.
        name: String,
        /// How long it stays.
        lifetime: Lifetime,
        /// Makes the changes after each such period, and not on application.
        period_ticks: Option<u32> => some period_ticks(u32),
        /// Lasting changes to bases, made in order: on application, or each period.
        changes: Vec<ChangeDef> => push change(ChangeDef),
        /// Changes to current values, for as long as it stays.
        modifiers: Vec<ModifierDef> => push modifier(ModifierDef),
        /// Tags that the target has while it stays. Removal by tag goes by these.
        grants: Vec<String> => push grants(&str),
        /// Tags that the target must have, all of them, when it is applied.
        requires: Vec<String> => push requires(&str),
        /// Tags that the target must not have when it is applied.
        blocked_by: Vec<String> => push blocked_by(&str),
        /// Tags that pause its modifiers and periodic changes. Its time runs on and its tags stay.
        suspended_by: Vec<String> => push suspended_by(&str),
        /// On application, it first removes the effects that grant any of these tags.
        removes: Vec<String> => push removes(&str),
        /// What applying it again does. Without this, each application stands alone.
        stacking: Option<Stacking> => some stacking(Stacking),
        /// A one-shot cue: on application, or each period.
        cue: Option<String> => some cue(&str),
        /// A cue that runs while it stays.
        running_cue: Option<String> => some running_cue(&str),
    }
}

impl EffectDef {
    /// An effect that makes its changes and is gone.
    pub fn instant(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// An effect that stays for a time.
    pub fn timed(name: &str, ticks: u32) -> Self {
        Self { lifetime: Lifetime::Ticks(ticks), ..Self::instant(name) }
    }

    /// An effect that stays until it is removed.
    pub fn infinite(name: &str) -> Self {
        Self { lifetime: Lifetime::Infinite, ..Self::instant(name) }
    }
}

definition! {
    /// A lasting change to an attribute's base.
    ChangeDef {
        /// What changes.
        attribute: String,
        /// What is added, for each stack and unit of strength. Damage is negative.
        amount: Fx,
        /// A registered calculation, which turns that amount into the one to add.
        #[serde(default)]
        calculation: Option<String> => some calculation(&str),
        /// An attribute, such as a shield, from which a loss is taken first.
        #[serde(default)]
        absorbed_by: Option<String> => some absorbed_by(&str),
        /// Whether predicted ticks skip the change and its calculation.
        #[serde(default)]
        verified_only: bool => set verified_only(bool),
    }
}

impl ChangeDef {
    /// Adds `amount` to the attribute's base.
    pub fn new(attribute: &str, amount: impl Into<Fx>) -> Self {
        Self { attribute: attribute.into(), amount: amount.into(), ..Self::default() }
    }
}

/// How a modifier enters `(base + Σ add) × (1 + Σ (multiply - 1)) / (1 + Σ (divide - 1))`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    /// Adds to the base.
    #[default]
    Add,
    /// Multiplies. Two of 1.1 make 1.2.
    Multiply,
    /// Divides. Two of 2 make 3.
    Divide,
    /// Replaces the whole formula.
    Override,
}

definition! {
    /// A change to an attribute's current value that goes when its effect does.
    ModifierDef {
        /// What is modified.
        attribute: String,
        /// How.
        operation: Operation,
        /// By how much. Factors count to six decimal places.
        value: Fx,
    }
}

impl ModifierDef {
    /// A modifier of an attribute.
    pub fn new(attribute: &str, operation: Operation, value: impl Into<Fx>) -> Self {
        Self { attribute: attribute.into(), operation, value: value.into() }
    }
}

/// Which applications of an effect share a stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StackBy {
    /// All of them, whoever applied them.
    #[default]
    Target,
    /// Those from one source.
    Source,
}

definition! {
    /// How applications of one effect pile up. By default each restarts the duration but not the
    /// period, and all stacks expire together.
    Stacking {
        /// Which applications share a stack.
        by: StackBy,
        /// The most stacks. An application at the limit still refreshes.
        limit: u8,
        /// Whether a further application leaves the remaining time as it is.
        #[serde(default)]
        keep_duration: bool => set keep_duration(bool),
        /// Whether a further application restarts the period.
        #[serde(default)]
        restart_period: bool => set restart_period(bool),
        /// Whether expiry takes one stack and restarts the duration.
        #[serde(default)]
        expire_singly: bool => set expire_singly(bool),
    }
}

impl Stacking {
    /// One stack on the target, whoever applies it.
    pub fn by_target(limit: u8) -> Self {
        Self { limit, ..Self::default() }
    }

    /// One stack for each source.
    pub fn by_source(limit: u8) -> Self {
        Self { by: StackBy::Source, ..Self::by_target(limit) }
    }
}

definition! {
    /// Something an actor can do: a price, conditions, and steps over time.
    #[serde(default)]
    AbilityDef {
        /// Unique among abilities.
        name: String,
        /// Paid on activation.
        costs: Vec<CostDef>,
        /// How long after activation it cannot be activated again, on the caster's clock.
        cooldown_ticks: u32 => set cooldown_ticks(u32),
        /// Tags that the caster has while it runs. Cancelling goes by these and the step's.
        grants: Vec<String> => push grants(&str),
        /// Tags that the caster must have, all of them.
        requires: Vec<String> => push requires(&str),
        /// Tags that the caster must not have.
        blocked_by: Vec<String> => push blocked_by(&str),
        /// Activation cancels the caster's running abilities that grant any of these tags.
        cancels: Vec<String> => push cancels(&str),
        /// Tags that cancel it when the caster gains them. They block activation too.
        interrupted_by: Vec<String> => push interrupted_by(&str),
        /// Run in order. The first begins on the tick of activation.
        steps: Vec<StepDef> => push step(StepDef),
    }
}

impl AbilityDef {
    /// A free ability with no steps yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds to [`costs`](Self::costs).
    #[must_use]
    pub fn cost(mut self, attribute: &str, amount: impl Into<Fx>) -> Self {
        self.costs.push(CostDef { attribute: attribute.into(), amount: amount.into() });
        self
    }
}

definition! {
    /// An amount taken from an attribute's base, which must not fall below zero or its minimum.
    CostDef {
        /// What is spent.
        attribute: String,
        /// How much.
        amount: Fx,
    }
}

definition! {
    /// A stretch of an ability, such as its wind-up. Its cue, effects and action come as it begins.
    #[serde(default)]
    StepDef {
        /// How long it lasts on the caster's clock. With 0, the next step begins at once.
        ticks: u32,
        /// Tags that the caster has during it.
        grants: Vec<String> => push grants(&str),
        /// Effects applied to the caster.
        self_effects: Vec<String> => push self_effect(&str),
        /// Effects applied to the activation's target, if it has one.
        target_effects: Vec<String> => push target_effect(&str),
        /// A registered action: the game's own code, to spawn a projectile, say.
        action: Option<String> => some action(&str),
        /// A one-shot cue.
        cue: Option<String> => some cue(&str),
        /// A cue that runs during it, and on through following steps that name the same one.
        animation: Option<String> => some animation(&str),
    }
}

impl StepDef {
    /// A step that only takes time.
    pub fn new(ticks: u32) -> Self {
        Self { ticks, ..Self::default() }
    }
}

impl Fingerprint for Lifetime {
    fn write(&self, bytes: &mut Vec<u8>) {
        let fields = match *self {
            Self::Instant => [0, 0],
            Self::Ticks(ticks) => [1, ticks],
            Self::Infinite => [2, 0],
        };
        fields.iter().for_each(|field| field.write(bytes));
    }
}

impl Fingerprint for Operation {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self as u8);
    }
}

impl Fingerprint for StackBy {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self as u8);
    }
}
