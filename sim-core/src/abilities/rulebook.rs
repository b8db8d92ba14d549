//! Loaded definitions, and the ids of their names.

use super::definitions::Definitions;
use super::errors::DefinitionError;
use super::fingerprint::Fingerprint;
use super::ids::{AbilityId, AttributeId, CueId, EffectId, TagId};
use super::names::Names;
use super::resolve;
use super::rules::{AbilityRule, AttributeRule, EffectRule, StepRule};

/// Checked definitions. It gives the id of each name, and reads actors out of any world.
#[derive(Clone, Debug)]
pub struct Rulebook {
    pub(super) names: Names,
    pub(super) attributes: Vec<AttributeRule>,
    pub(super) effects: Vec<EffectRule>,
    pub(super) abilities: Vec<AbilityRule>,
    /// What an undefined id, which only foreign bytes can hold, behaves as.
    inert: (EffectRule, AbilityRule, StepRule),
    hash: u64,
}

impl Rulebook {
    /// Checks the definitions.
    ///
    /// # Errors
    /// If a name is unknown or given twice, there are too many of a kind, or a value makes no
    /// sense. The error names the first definition at fault.
    pub fn new(definitions: &Definitions) -> Result<Self, DefinitionError> {
        let mut names = Names::new(definitions)?;
        let attributes = (definitions.attributes.iter())
            .map(|def| {
                resolve::attribute(&names, def)
                    .map_err(|fault| fault.within("attribute", &def.name))
            })
            .collect::<Result<_, _>>()?;
        let effects = (definitions.effects.iter())
            .map(|def| {
                resolve::effect(&mut names, def).map_err(|fault| fault.within("effect", &def.name))
            })
            .collect::<Result<_, _>>()?;
        let abilities = (definitions.abilities.iter())
            .map(|def| {
                resolve::ability(&mut names, def)
                    .map_err(|fault| fault.within("ability", &def.name))
            })
            .collect::<Result<_, _>>()?;
        Ok(Self {
            names,
            attributes,
            effects,
            abilities,
            inert: Default::default(),
            hash: definitions.fingerprint(),
        })
    }

    /// A hash of every definition, for [`GameId::with_data`](crate::GameId::with_data). A data
    /// file's format, layout and comments do not enter it.
    pub fn data_hash(&self) -> [u8; 8] {
        self.hash.to_le_bytes()
    }

    /// The attribute of this name.
    ///
    /// # Errors
    /// If none has it.
    pub fn attribute(&self, name: &str) -> Result<AttributeId, DefinitionError> {
        Ok(self.names.attribute(name)?)
    }

    /// The tag of this name.
    ///
    /// # Errors
    /// If none has it.
    pub fn tag(&self, name: &str) -> Result<TagId, DefinitionError> {
        Ok(self.names.tag(name)?)
    }

    /// The cue of this name.
    ///
    /// # Errors
    /// If none has it.
    pub fn cue(&self, name: &str) -> Result<CueId, DefinitionError> {
        Ok(self.names.cue(name)?)
    }

    /// The effect of this name.
    ///
    /// # Errors
    /// If none has it.
    pub fn effect(&self, name: &str) -> Result<EffectId, DefinitionError> {
        Ok(self.names.effect(name)?)
    }

    /// The ability of this name.
    ///
    /// # Errors
    /// If none has it.
    pub fn ability(&self, name: &str) -> Result<AbilityId, DefinitionError> {
        Ok(self.names.ability(name)?)
    }

    /// The name of a cue.
    pub fn cue_name(&self, cue: CueId) -> Option<&str> {
        self.names.cues.names.get(cue.index()).map(String::as_str)
    }

    /// The name of an effect.
    pub fn effect_name(&self, effect: EffectId) -> Option<&str> {
        self.names.effects.names.get(effect.index()).map(String::as_str)
    }

    /// The name of an ability.
    pub fn ability_name(&self, ability: AbilityId) -> Option<&str> {
        self.names.abilities.names.get(ability.index()).map(String::as_str)
    }

    pub(super) fn effect_rule(&self, effect: EffectId) -> &EffectRule {
        self.effects.get(effect.index()).unwrap_or(&self.inert.0)
    }

    pub(super) fn ability_rule(&self, ability: AbilityId) -> &AbilityRule {
        self.abilities.get(ability.index()).unwrap_or(&self.inert.1)
    }

    pub(super) fn step_rule(&self, ability: AbilityId, step: u8) -> &StepRule {
        self.ability_rule(ability).steps.get(usize::from(step)).unwrap_or(&self.inert.2)
    }
}
