//! What a player brings to a match, in a type of the game's choosing.

use super::List;
use crate::State;

/// What a player brings to a match, such as a name and a character: any [`State`] value of up to
/// [`MAX_BYTES`](Self::MAX_BYTES). It comes from that player's machine, so check it as you would an
/// input.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayerData {
    /// So that it is not read as a type of another shape.
    layout: u32,
    bytes: List<u8, { PlayerData::MAX_BYTES }>,
}

/// A value takes this many bytes, past [`PlayerData::MAX_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the player's data takes {0} bytes: keep it to {most}", most = PlayerData::MAX_BYTES)]
pub struct DataTooLarge(pub usize);

impl PlayerData {
    /// The most bytes in the value's encoding.
    pub const MAX_BYTES: usize = 128;

    /// Holds `value`.
    ///
    /// # Errors
    /// If its type is too large.
    pub fn new<T: State>(value: &T) -> Result<Self, DataTooLarge> {
        let mut bytes = Vec::new();
        value.append_to(&mut bytes);
        let bytes = List::from_slice(&bytes).or(Err(DataTooLarge(T::SIZE)))?;
        Ok(Self { layout: T::LAYOUT.fingerprint() as u32, bytes })
    }

    /// The value, if it is a `T`.
    pub fn get<T: State>(&self) -> Option<T> {
        let fits = self.bytes.len() == T::SIZE && self.layout == T::LAYOUT.fingerprint() as u32;
        fits.then(|| T::decode(&self.bytes).ok()).flatten()
    }
}
