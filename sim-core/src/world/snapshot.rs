//! A world as bytes that stand alone: what game it is of, then its delta against an empty world.

use twox_hash::XxHash3_64;

use super::{DeltaCodec, RestoreError, World};
use crate::State;
use crate::state::bytes::{Reader, put_bytes};
use crate::state::{FieldOutline, OutlineError};

const MAGIC: [u8; 4] = *b"RTKS";

/// The version of the format that [`World::snapshot`] writes.
pub const SNAPSHOT_FORMAT: u16 = 2;

impl World {
    /// The whole world as bytes, which [`restore`](Self::restore) reads on any platform.
    pub fn snapshot(&self) -> Vec<u8> {
        let (mut bytes, mut description) = (MAGIC.to_vec(), Vec::new());
        put_bytes(&mut description, self.schema.game.as_bytes());
        description.extend(self.outline().to_bytes());
        (SNAPSHOT_FORMAT, [XxHash3_64::oneshot(&description), self.hash()]).append_to(&mut bytes);
        put_bytes(&mut bytes, &description);
        DeltaCodec::default().encode(self, &self.blank(), &mut bytes);
        bytes
    }

    /// Becomes the world of a snapshot of the same game, seats and tick rate. The game's data and
    /// rules version may have changed since, and fields may have been renamed.
    ///
    /// # Errors
    /// If the bytes are damaged or of another game, or a field has moved, come or gone. Nothing
    /// changes then.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError> {
        let mut reader = Reader(snapshot);
        if reader.value() != Some(MAGIC) {
            return Err(RestoreError::NotASnapshot);
        }
        let format: u16 = reader.value().ok_or(RestoreError::Damaged)?;
        if format > SNAPSHOT_FORMAT {
            return Err(RestoreError::NewerFormat(format));
        }
        let (check, hash): (u64, u64) = reader.value().ok_or(RestoreError::Damaged)?;
        match format {
            1 if check == self.format_1_layout() => {}
            1 => return Err(RestoreError::OtherLayout),
            _ => {
                let description =
                    reader.bytes().filter(|bytes| XxHash3_64::oneshot(bytes) == check);
                let mut description = Reader(description.ok_or(RestoreError::Damaged)?);
                self.check_game(description.text().ok_or(RestoreError::Damaged)?, description.0)?;
            }
        }
        // Into a spare world, so that a failure leaves this one as it was.
        let mut restored = self.emptied();
        DeltaCodec::default().decode(reader.0, &self.blank(), &mut restored)?;
        if restored.hash() != hash {
            return Err(RestoreError::Damaged);
        }
        *self = restored;
        Ok(())
    }

    /// Checks that `other` could take this world's place in its match.
    #[doc(hidden)]
    pub fn check_replacement(&self, other: &World) -> Result<(), RestoreError> {
        self.check_game(other.schema.game, &other.outline().to_bytes())?;
        if !self.schema.has_stores_of(&other.schema) {
            Err(RestoreError::OtherLayout)
        } else if (self.seats(), self.tick_rate()) != (other.seats(), other.tick_rate()) {
            Err(RestoreError::Inconsistent("another number of seats or another tick rate"))
        } else {
            Ok(())
        }
    }

    fn check_game(&self, name: &str, outline: &[u8]) -> Result<(), RestoreError> {
        if name != self.schema.game {
            let (ours, theirs) = (self.schema.game.to_owned(), name.escape_debug().to_string());
            return Err(RestoreError::OtherGame { ours, theirs });
        }
        self.outline().check(outline).map_err(|error| match error {
            OutlineError::Damaged => RestoreError::Damaged,
            OutlineError::Field(change) => RestoreError::OtherField(change),
        })
    }

    /// The fields of the game's stores, as files keep them.
    #[doc(hidden)]
    pub fn outline(&self) -> FieldOutline {
        self.schema.outline()
    }

    /// What format 1 files kept instead: a hash of the fields' widths.
    #[doc(hidden)]
    pub fn format_1_layout(&self) -> u64 {
        self.schema.fingerprint()
    }

    /// The baseline of a snapshot, which is the same whatever tick this world is at and whatever
    /// rules it follows.
    fn blank(&self) -> World {
        let mut blank = self.emptied();
        blank.header = World::new(self.seats(), self.tick_rate(), 1).header;
        blank
    }
}
