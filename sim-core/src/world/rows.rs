//! One encoded row as its difference from another: which words changed, and by how much.
//!
//! Words go in groups of eight, each group with a byte that marks its changed words. A row of more
//! than two groups first marks its changed groups, eight to a byte.

use crate::state::Word;
use crate::state::bytes::{Reader, put_varint, unzigzag, zigzag};

/// The most words of a row that has no marks for its groups.
const FLAT_WORDS: usize = 16;

#[inline]
fn load(row: &[u8], word: Word) -> u64 {
    // Rows are followed by eight spare bytes, so that every word loads the same way.
    let bytes = row[word.offset as usize..].first_chunk().expect("rows have spare bytes");
    // In the top bits, so that a difference wraps as the word does.
    u64::from_le_bytes(*bytes) << (64 - 8 * word.bytes)
}

/// Writes `row` against `base`. It takes at least one byte, which bounds what a delta can expand
/// to.
pub(super) fn write(words: &[Word], row: &[u8], base: &[u8], out: &mut Vec<u8>) {
    if words.is_empty() {
        out.push(0);
    } else if words.len() <= FLAT_WORDS {
        words.chunks(8).for_each(|group| _ = write_group(group, row, base, out));
    } else {
        for block in words.chunks(64) {
            let marks = out.len();
            out.push(0);
            for (bit, group) in block.chunks(8).enumerate() {
                if write_group(group, row, base, out) {
                    out[marks] |= 1 << bit;
                } else {
                    // An unchanged group wrote only its empty marks.
                    out.pop();
                }
            }
        }
    }
}

fn write_group(group: &[Word], row: &[u8], base: &[u8], out: &mut Vec<u8>) -> bool {
    let marks = out.len();
    out.push(0);
    for (bit, &word) in group.iter().enumerate() {
        let change = load(row, word).wrapping_sub(load(base, word)) as i64 >> (64 - 8 * word.bytes);
        if change != 0 {
            out[marks] |= 1 << bit;
            put_varint(out, zigzag(change));
        }
    }
    out[marks] != 0
}

/// Turns `row` from the base into what was written.
pub(super) fn read(words: &[Word], row: &mut [u8], reader: &mut Reader) -> Option<()> {
    if words.is_empty() {
        return reader.byte().map(drop);
    }
    if words.len() <= FLAT_WORDS {
        return words.chunks(8).try_for_each(|group| read_group(group, row, reader));
    }
    for block in words.chunks(64) {
        let marks = reader.byte()?;
        for (_, group) in block.chunks(8).enumerate().filter(|(bit, _)| marks >> bit & 1 == 1) {
            read_group(group, row, reader)?;
        }
    }
    Some(())
}

fn read_group(group: &[Word], row: &mut [u8], reader: &mut Reader) -> Option<()> {
    let marks = reader.byte()?;
    for (_, &word) in group.iter().enumerate().filter(|(bit, _)| marks >> bit & 1 == 1) {
        let (start, len) = (word.offset as usize, usize::from(word.bytes));
        let value =
            (load(row, word) >> (64 - 8 * len)).wrapping_add_signed(unzigzag(reader.varint()?));
        row[start..start + len].copy_from_slice(&value.to_le_bytes()[..len]);
    }
    Some(())
}
