//! The container: a magic number, a format version, then checked chunks that a reader can skip.

use retick::State;
use retick::engine::Reader;
use twox_hash::XxHash3_64;

use super::{FORMAT, MAGIC, ReplayError};

pub(super) const HEADER: u8 = 1;
pub(super) const METADATA: u8 = 2;
/// A world that the ticks before it lead to.
pub(super) const KEYFRAME: u8 = 3;
/// A world that they do not: the first, or one that the session took from another node.
pub(super) const JUMP: u8 = 4;
pub(super) const TICKS: u8 = 5;
pub(super) const END: u8 = 6;
/// A world, of any tick, that an offline session went on from. It begins a take.
pub(super) const RESTORE: u8 = 7;
/// The game's tuning data for the takes that follow. One before the first is that of the header.
pub(super) const TUNING: u8 = 8;
/// In place of ticks, from a client that was sent only what it saw: each world, and what happened
/// on it.
pub(super) const VIEWS: u8 = 9;

/// The kind, the length, a check of the payload, and a check of those three.
const FRAME_BYTES: usize = 1 + 4 + 4 + 2;

#[derive(Clone, Copy)]
pub(super) struct FileChunk<'a> {
    /// That of the file.
    pub format: u16,
    pub kind: u8,
    pub offset: usize,
    pub payload: &'a [u8],
}

impl FileChunk<'_> {
    pub fn intact<T>(&self, read: Option<T>) -> Result<T, ReplayError> {
        read.ok_or(ReplayError::Damaged { offset: self.offset })
    }
}

/// Seeded with the format, so that a damaged version number is not taken for a newer one.
fn check(format: u16, bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot_with_seed(format.into(), bytes) as u32
}

pub(super) fn write_opening(out: &mut Vec<u8>) {
    (MAGIC, FORMAT).append_to(out);
}

/// Adds a chunk whose payload is what `fill` appends.
pub(super) fn write(out: &mut Vec<u8>, kind: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.resize(start + FRAME_BYTES, 0);
    fill(out);
    let (frame, payload) = out[start..].split_at_mut(FRAME_BYTES);
    (kind, [payload.len() as u32, check(FORMAT, payload)]).encode(frame);
    (check(FORMAT, &frame[..FRAME_BYTES - 2]) as u16).encode(&mut frame[FRAME_BYTES - 2..]);
}

/// The chunk at `offset`, or `None` if the file stops before its end.
pub(super) fn read_at(
    file: &[u8],
    format: u16,
    offset: usize,
) -> Result<Option<FileChunk<'_>>, ReplayError> {
    let mut reader = Reader(&file[offset..]);
    let Some(((kind, [len, payload_check]), frame_check)) = reader.value::<((u8, [u32; 2]), u16)>()
    else {
        return Ok(None);
    };
    // A file system that lost power can leave zeros in place of the last writes.
    let failed =
        |last: usize| match file[last..].iter().all(|&byte| byte == 0) && file[last..].len() > 1 {
            true => Ok(None),
            false => Err(ReplayError::Damaged { offset }),
        };
    if frame_check != check(format, &file[offset..][..FRAME_BYTES - 2]) as u16 {
        return failed(offset + FRAME_BYTES - 1);
    }
    match reader.take(len as usize) {
        Some(payload) if check(format, payload) == payload_check => {
            Ok(Some(FileChunk { format, kind, offset, payload }))
        }
        Some(payload) => failed(offset + FRAME_BYTES + payload.len() - 1),
        None => Ok(None),
    }
}

/// The first chunk, which is the header.
pub(super) fn first(file: &[u8]) -> Result<FileChunk<'_>, ReplayError> {
    let mut reader = Reader(file);
    if reader.value() != Some(MAGIC) {
        let is_a_start = !file.is_empty() && MAGIC.starts_with(file);
        return Err(if is_a_start { ReplayError::CutShort } else { ReplayError::NotAReplay });
    }
    let format: u16 = reader.value().ok_or(ReplayError::CutShort)?;
    let offset = file.len() - reader.0.len();
    // The checks are seeded with the format, so the header shows which one wrote it.
    match (1..=FORMAT).find_map(|known| read_at(file, known, offset).ok().flatten()) {
        Some(header) if header.format == format && header.kind == HEADER => Ok(header),
        Some(_) => Err(ReplayError::Damaged { offset: 0 }),
        None if format > FORMAT => Err(ReplayError::NewerFormat(format)),
        None => Err(read_at(file, format, offset).err().unwrap_or(ReplayError::CutShort)),
    }
}

pub(super) fn next<'a>(
    file: &'a [u8],
    after: FileChunk,
) -> Result<Option<FileChunk<'a>>, ReplayError> {
    read_at(file, after.format, after.offset + FRAME_BYTES + after.payload.len())
}
