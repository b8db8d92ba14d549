//! Attributes, effects, abilities and cues, run by the engine on verified and predicted ticks.

mod attributes;
mod bonuses;
mod casting;
mod churn;
mod effects;
mod fixture;
mod loading;
mod quirks;
mod rules1;
