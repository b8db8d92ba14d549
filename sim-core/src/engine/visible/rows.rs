//! One row as its difference from what was expected, in as few bits as a plain code gives.
//!
//! For each word that differs: a 1, the count of words passed over in Elias gamma code, and the
//! difference. Then a 0, and zeros up to a whole byte. A one-byte word's difference is its 8 bits.
//! A longer one's is half its count of trailing zeros in 4 bits, the length of the rest in 6, and
//! that rest, zigzagged and without its top bit.

use crate::state::Word;
use crate::state::bytes::{Reader, unzigzag, zigzag};

/// So that every word loads as eight bytes.
const SPARE_BYTES: usize = 8;

/// Room for an encoded row.
#[derive(Clone, Default)]
pub(super) struct RowBuffer {
    room: Vec<u8>,
    len: usize,
}

impl RowBuffer {
    pub fn zeros(len: usize) -> Self {
        Self { room: vec![0; len + SPARE_BYTES], len }
    }

    /// Its bytes, which are now so many and have no meaning.
    #[inline]
    pub fn resized(&mut self, len: usize) -> &mut [u8] {
        if self.room.len() < len + SPARE_BYTES {
            self.room.resize(len + SPARE_BYTES, 0);
        }
        self.len = len;
        &mut self.room[..len]
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }

    #[inline]
    pub fn set(&mut self, bytes: &[u8]) {
        self.resized(bytes.len()).copy_from_slice(bytes);
    }

    /// The word in the top bits, so that sums wrap as it does.
    #[inline]
    fn load(&self, word: Word) -> u64 {
        let bytes = self.room[word.offset as usize..].first_chunk().expect("rows have spare bytes");
        u64::from_le_bytes(*bytes) << unused_bits(word)
    }

    #[inline]
    fn store(&mut self, word: Word, value: u64) {
        let (start, len) = (word.offset as usize, usize::from(word.bytes));
        self.room[start..start + len]
            .copy_from_slice(&(value >> unused_bits(word)).to_le_bytes()[..len]);
    }
}

#[inline]
fn unused_bits(word: Word) -> u32 {
    64 - 8 * u32::from(word.bytes)
}

/// Changes `row` as much again as it has since `before`. A word of one byte is a flag or a variant,
/// and stays.
pub(super) fn extrapolate(words: &[Word], row: &mut RowBuffer, before: &RowBuffer) {
    if row.bytes() != before.bytes() {
        for &word in words.iter().filter(|word| word.bytes > 1) {
            row.store(word, row.load(word).wrapping_mul(2).wrapping_sub(before.load(word)));
        }
    }
}

struct RowBitWriter<'a> {
    out: &'a mut Vec<u8>,
    held: u128,
    count: u32,
}

impl RowBitWriter<'_> {
    /// Writes the low `width` bits, which are 63 at most.
    #[inline]
    fn put(&mut self, value: u64, width: u32) {
        debug_assert!(width < 64 && self.count < 64);
        self.held |= u128::from(value & ((1 << width) - 1)) << self.count;
        self.count += width;
        if self.count >= 64 {
            self.out.extend_from_slice(&(self.held as u64).to_le_bytes());
            (self.held, self.count) = (self.held >> 64, self.count - 64);
        }
    }
}

struct RowBitReader<'a, 'b> {
    reader: &'a mut Reader<'b>,
    held: u128,
    count: u32,
}

impl RowBitReader<'_, '_> {
    #[inline]
    fn take(&mut self, width: u32) -> Option<u64> {
        while self.count < width {
            self.held |= u128::from(self.reader.byte()?) << self.count;
            self.count += 8;
        }
        let value = self.held as u64 & ((1 << width) - 1);
        (self.held, self.count) = (self.held >> width, self.count - width);
        Some(value)
    }
}

/// Writes `row` against `expected`. It takes at least one byte.
pub(super) fn write(words: &[Word], row: &RowBuffer, expected: &RowBuffer, out: &mut Vec<u8>) {
    if row.bytes() == expected.bytes() {
        return out.push(0);
    }
    let (mut bits, mut step) = (RowBitWriter { out, held: 0, count: 0 }, 0_u64);
    for &word in words {
        // The shift is arithmetic, so a small step down is a small negative number.
        let change = row.load(word).wrapping_sub(expected.load(word)) as i64 >> unused_bits(word);
        step += 1;
        if change == 0 {
            continue;
        }
        // Lowest bit first: the 1 that opens a word, then the gamma code's zeros and its leading 1.
        bits.put(1 | 2 << step.ilog2(), step.ilog2() + 2);
        bits.put(step, step.ilog2());
        step = 0;
        if word.bytes == 1 {
            bits.put(change as u64, 8);
        } else {
            // Round fixed-point numbers end in many zeros.
            let pairs = (change.trailing_zeros() / 2).min(15);
            let rest = zigzag(change >> (2 * pairs));
            bits.put(u64::from(pairs | rest.ilog2() << 4), 10);
            bits.put(rest, rest.ilog2());
        }
    }
    bits.put(0, 1);
    bits.out.extend_from_slice(&bits.held.to_le_bytes()[..bits.count.div_ceil(8) as usize]);
}

/// Turns `row` from what was expected into what was written.
pub(super) fn read(words: &[Word], row: &mut RowBuffer, reader: &mut Reader) -> Option<()> {
    let (mut bits, mut words) = (RowBitReader { reader, held: 0, count: 0 }, words.iter());
    while bits.take(1)? == 1 {
        let mut width = 0;
        while bits.take(1)? == 0 {
            // No row has 2³⁰ words, and the shift below must not overflow on foreign bytes.
            width = Some(width + 1).filter(|&width| width < 30)?;
        }
        let word = *words.nth((1 << width | bits.take(width)?) as usize - 1)?;
        let change = if word.bytes == 1 {
            bits.take(8)?
        } else {
            let (pairs, width) = (bits.take(4)?, bits.take(6)? as u32);
            (unzigzag(1 << width | bits.take(width)?) as u64) << (2 * pairs)
        };
        row.store(word, row.load(word).wrapping_add(change << unused_bits(word)));
    }
    Some(())
}
