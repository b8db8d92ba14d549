//! The formula by which modifiers turn a base into a value.

use super::components::StayingEffect;
use super::definitions::Operation;
use super::ids::EffectId;
use super::rules::{FACTOR_ONE, ModifierRule};
use crate::math::Fx;

/// The modifiers of one attribute. The sums are exact, so their order cannot matter.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    add: i128,
    multiply: i128,
    divide: i128,
    overridden: Option<(EffectId, Fx)>,
}

fn plus(start: Fx, sum: i128) -> Fx {
    Fx::saturate(i128::from(start.raw()) + sum)
}

impl Totals {
    pub fn include(&mut self, modifier: &ModifierRule, effect: &StayingEffect) {
        let scaled =
            i128::from((modifier.value * effect.strength).raw()) * i128::from(effect.stacks);
        match modifier.operation {
            Operation::Add => self.add += scaled,
            Operation::Multiply => self.multiply += scaled,
            Operation::Divide => self.divide += scaled,
            Operation::Override => {
                // The greater id wins, which is the effect that was defined later.
                self.overridden = self.overridden.max(Some((effect.effect, modifier.value)))
            }
        }
    }

    pub fn is_overridden(&self) -> bool {
        self.overridden.is_some()
    }

    pub fn applied_to(&self, base: Fx) -> Fx {
        let sum = plus(base, self.add);
        match self.overridden {
            Some((_, value)) => value,
            None if (self.multiply, self.divide) == (0, 0) => sum,
            None => sum.mul_div(self.multiplier(), self.divisor()),
        }
    }

    /// The base whose value is `loss` under that of `base`. Where the value ignores the base, that
    /// takes it.
    pub fn lowered(&self, base: Fx, loss: Fx) -> Fx {
        if self.is_overridden() || self.multiplier() == Fx::ZERO {
            return base - loss;
        }
        // Worked back from the value that is wanted, so that a loss of all of it leaves exactly
        // nothing.
        plus((self.applied_to(base) - loss).mul_div(self.divisor(), self.multiplier()), -self.add)
    }

    fn multiplier(&self) -> Fx {
        plus(FACTOR_ONE, self.multiply).max(Fx::ZERO)
    }

    fn divisor(&self) -> Fx {
        // At least one millionth, however many divisors are below one.
        plus(FACTOR_ONE, self.divide).max(Fx::ONE)
    }
}

impl ModifierRule {
    /// Whether it raises a value, as part of this effect.
    pub fn is_bonus(&self, effect: &StayingEffect) -> bool {
        match self.operation {
            Operation::Add | Operation::Multiply => self.value * effect.strength > Fx::ZERO,
            Operation::Divide => self.value * effect.strength < Fx::ZERO,
            Operation::Override => false,
        }
    }
}
