//! Frame data from Aseprite: tags are moves, durations are ticks, and slices are boxes.

mod bake;
mod error;
mod export;

use retick::GameId;

pub use bake::BakeDef;
pub use error::SheetError;

use super::Animation;

/// The JSON data of Aseprite's *Export Sprite Sheet*, as a hash or an array, with its tags and
/// slices.
///
/// ```
/// use retick_physics::fighting::{BakeDef, SpriteSheet};
///
/// # let json = include_str!("../../../tests/fighting/knight.json");
/// let sheet = SpriteSheet::from_json(json)?;
/// // The closure turns the user data of a hit or throw slice into the game's own effect.
/// let slash = sheet.bake("slash", &BakeDef::default(), |damage| damage.parse::<u32>().ok())?;
/// assert_eq!(slash.attacks()[0].effect, 12);
/// let id = retick::GameId::new("knights", 1).with_data(&sheet.data_hash());
/// # Ok::<(), retick_physics::fighting::SheetError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SpriteSheet(export::Export);

impl SpriteSheet {
    /// Reads an export.
    ///
    /// # Errors
    /// If it is no such JSON, lacks tags or slices, or lacks frames that they point at.
    pub fn from_json(text: &str) -> Result<Self, SheetError> {
        let export: export::Export = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| SheetError::Json(error.to_string()))?;
        export.check()?;
        Ok(Self(export))
    }

    /// The names of its tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.0.meta.frame_tags.iter().map(|tag| tag.name.as_str())
    }

    /// The animation of one tag. `effect` is given the user data of each attack's slices, which may
    /// be empty.
    ///
    /// # Errors
    /// If there is not exactly one such tag, a frame of it has no push box, or `effect` gives
    /// `None`.
    pub fn bake<E>(
        &self,
        tag: &str,
        def: &BakeDef,
        effect: impl FnMut(&str) -> Option<E>,
    ) -> Result<Animation<E>, SheetError> {
        bake::bake(&self.0, tag, def, effect)
    }

    /// A hash for [`GameId::with_data`]. The file's layout, colours and packing do not enter it.
    pub fn data_hash(&self) -> [u8; 8] {
        let plain = serde_json::to_vec(&self.0).expect("it holds only numbers and strings");
        GameId::new("", 0).with_data(&plain).data_hash.to_le_bytes()
    }
}
