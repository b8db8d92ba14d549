//! Moving a character.

use retick::math::Fx;

use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::rules1;
use crate::solid::{Character, Controller, Hit, Space};

impl Space<'_> {
    /// Moves `character` for `seconds`, and tells `on_hit` of what it ran into. It pushes nothing itself.
    ///
    /// A character that also has a body names that in `filter.ignore`.
    pub fn move_character(
        &self,
        controller: &Controller,
        character: &mut Character,
        seconds: Fx,
        filter: Filter,
        on_hit: impl FnMut(&Hit),
    ) -> Result<(), PhysicsError> {
        rules1::solid::move_character(self, controller, character, seconds, filter, on_hit)
    }
}
