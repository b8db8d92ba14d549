//! `Abilities`: a rulebook joined to the game's own actions and calculations.

use core::ops::Deref;
use std::sync::Arc;

use super::errors::{DefinitionError, Problem};
use super::ids::{AbilityId, AttributeId, EffectId};
use super::names::NameTable;
use super::rulebook::Rulebook;
use crate::math::{Fx, Vec3};
use crate::{Cx, Entity, Game, PredictionKey};

type Action<G> = Arc<dyn Fn(&Abilities<G>, &mut Cx<G>, &Cast) + Send + Sync>;
type Calculation<G> = Arc<dyn Fn(&Abilities<G>, &mut Cx<G>, &Hit) -> Fx + Send + Sync>;

/// A running ability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cast {
    /// Who is running it.
    pub caster: Entity,
    /// Which ability.
    pub ability: AbilityId,
    /// The activation's target.
    pub target: Option<Entity>,
    /// The activation's aim.
    pub aim: Vec3,
    /// The key that it was activated under.
    pub key: Option<PredictionKey>,
    /// The step that it is in, counted from 0.
    pub step: u8,
    /// What is left of that step, on the caster's clock.
    pub step_remaining_ticks: u32,
}

/// A change that a calculation is asked to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The effect that makes the change.
    pub effect: EffectId,
    /// Who applied it. They may be gone by now.
    pub source: Option<Entity>,
    /// Whose attribute changes.
    pub target: Entity,
    /// Which attribute.
    pub attribute: AttributeId,
    /// The defined amount, times the strength and the stacks.
    pub amount: Fx,
}

/// Runs a [`Rulebook`], to which it dereferences, in a game. It holds no state: that is in the
/// world.
pub struct Abilities<G: Game> {
    rulebook: Arc<Rulebook>,
    pub(super) actions: Vec<Action<G>>,
    pub(super) calculations: Vec<Calculation<G>>,
}

impl<G: Game> Abilities<G> {
    /// Starts from a rulebook. Give it each action and calculation that the definitions name.
    pub fn builder(rulebook: Rulebook) -> AbilitiesBuilder<G> {
        AbilitiesBuilder { rulebook, actions: Vec::new(), calculations: Vec::new() }
    }
}

impl<G: Game> Clone for Abilities<G> {
    fn clone(&self) -> Self {
        let Self { rulebook, actions, calculations } = self;
        Self {
            rulebook: Arc::clone(rulebook),
            actions: actions.clone(),
            calculations: calculations.clone(),
        }
    }
}

impl<G: Game> Deref for Abilities<G> {
    type Target = Rulebook;

    #[inline]
    fn deref(&self) -> &Rulebook {
        &self.rulebook
    }
}

/// Collects a game's actions and calculations. See [`Abilities::builder`].
#[must_use]
pub struct AbilitiesBuilder<G: Game> {
    rulebook: Rulebook,
    actions: Vec<(String, Action<G>)>,
    calculations: Vec<(String, Calculation<G>)>,
}

impl<G: Game> AbilitiesBuilder<G> {
    /// Code that runs when a step with this action begins. It visits the caster, under the cast's
    /// key.
    pub fn action(
        mut self,
        name: &str,
        action: impl Fn(&Abilities<G>, &mut Cx<G>, &Cast) + Send + Sync + 'static,
    ) -> Self {
        self.actions.push((name.into(), Arc::new(action)));
        self
    }

    /// Code that returns the amount of a change. It visits the target, so `cx.dice()` is the
    /// target's.
    pub fn calculation(
        mut self,
        name: &str,
        calculation: impl Fn(&Abilities<G>, &mut Cx<G>, &Hit) -> Fx + Send + Sync + 'static,
    ) -> Self {
        self.calculations.push((name.into(), Arc::new(calculation)));
        self
    }

    /// Joins them to the rulebook.
    ///
    /// # Errors
    /// If the definitions name an action or calculation that was not given, or was given twice.
    pub fn build(self) -> Result<Abilities<G>, DefinitionError> {
        let Self { rulebook, actions, calculations } = self;
        let names = &rulebook.names;
        let actions = in_order(&names.actions, &actions).map_err(|(action, problem)| {
            let uses = |ability: &usize| {
                rulebook.abilities[*ability].steps.iter().any(|it| it.action == Some(action))
            };
            blame(problem, &names.abilities, uses)
        })?;
        let calculations =
            in_order(&names.calculations, &calculations).map_err(|(calculation, problem)| {
                let uses = |effect: &usize| {
                    rulebook.effects[*effect]
                        .changes
                        .iter()
                        .any(|it| it.calculation == Some(calculation))
                };
                blame(problem, &names.effects, uses)
            })?;
        Ok(Abilities { rulebook: Arc::new(rulebook), actions, calculations })
    }
}

/// The one hook given for each name that is wanted, or the first name at fault.
fn in_order<H: Clone>(
    wanted: &NameTable,
    given: &[(String, H)],
) -> Result<Vec<H>, (usize, Problem)> {
    let hook = |(index, name): (usize, &String)| {
        let mut found = given.iter().filter(|(given, _)| given == name);
        match (found.next(), found.next()) {
            (Some((_, hook)), None) => Ok(hook.clone()),
            (None, _) => Err((index, Problem::Unknown(wanted.kind, name.clone()))),
            _ => Err((index, Problem::Duplicate(wanted.kind, name.clone()))),
        }
    };
    wanted.names.iter().enumerate().map(hook).collect()
}

fn blame(problem: Problem, users: &NameTable, uses: impl FnMut(&usize) -> bool) -> DefinitionError {
    let user =
        (0..users.names.len()).find(uses).expect("a hook is wanted only because something uses it");
    problem.within(users.kind, &users.names[user])
}
