//! A world as bytes that stand alone: a header, then its delta against an empty world.

use super::{DeltaCodec, RestoreError, World};
use crate::State;
use crate::bytes::Reader;

const MAGIC: [u8; 4] = *b"RTKS";

/// The version of the format that [`World::snapshot`] writes.
pub const SNAPSHOT_FORMAT: u16 = 1;

impl World {
    /// The whole world as bytes, which [`restore`](Self::restore) reads on any platform.
    pub fn snapshot(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        SNAPSHOT_FORMAT.append_to(&mut bytes);
        self.layout_hash().append_to(&mut bytes);
        self.hash().append_to(&mut bytes);
        DeltaCodec::default().encode(self, &self.blank(), &mut bytes);
        bytes
    }

    /// Becomes the world of a snapshot of the same game, seats and tick rate. On an error nothing changes.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError> {
        let mut reader = Reader(snapshot);
        if reader.value() != Some(MAGIC) {
            return Err(RestoreError::NotASnapshot);
        }
        let format: u16 = reader.value().ok_or(RestoreError::Damaged)?;
        if format > SNAPSHOT_FORMAT {
            return Err(RestoreError::NewerFormat(format));
        }
        let (layout, hash): (u64, u64) = reader.value().ok_or(RestoreError::Damaged)?;
        if layout != self.layout_hash() {
            return Err(RestoreError::OtherLayout);
        }
        let mut restored = self.emptied();
        DeltaCodec::default().decode(reader.0, &self.blank(), &mut restored)?;
        if restored.hash() != hash {
            return Err(RestoreError::Damaged);
        }
        *self = restored;
        Ok(())
    }

    /// The baseline of a snapshot, which is the same whatever tick this world is at and whatever rules
    /// it follows.
    fn blank(&self) -> World {
        let mut blank = self.emptied();
        blank.header = World::new(self.seats(), self.tick_rate(), 1).header;
        blank
    }
}
