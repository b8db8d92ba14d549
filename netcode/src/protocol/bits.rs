//! Packing numbers into bits, lowest first.

use retick::Tick;
use retick::engine::{unzigzag, zigzag};

use super::{Reject, require};

/// Writes bits to the end of a buffer. Call [`finish`](Self::finish) to write the last of them.
pub(crate) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    #[inline]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, count: 0 }
    }

    /// The low `width` bits of `value`; `width` is at most 32.
    #[inline]
    pub fn bits(&mut self, value: u32, width: u32) {
        debug_assert!(width <= 32 && self.count < 32, "both fit in `pending`");
        self.pending |= (u64::from(value) & ((1 << width) - 1)) << self.count;
        self.count += width;
        if self.count >= 32 {
            put_word(self.out, self.pending as u32);
            self.pending >>= 32;
            self.count -= 32;
        }
    }

    #[inline]
    pub fn zeros(&mut self, count: u32) {
        // `pending` is zero above `count` already.
        self.count += count;
        while self.count >= 32 {
            put_word(self.out, self.pending as u32);
            (self.pending, self.count) = (0, self.count - 32);
        }
    }

    /// Returns `set`, so that a flag can guard what follows it.
    #[inline]
    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    /// A flag, and then the value if there is one.
    #[inline]
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Exp-Golomb: 0 takes one bit, 1 and 2 take three, 3 to 6 five.
    #[inline]
    pub fn number(&mut self, value: u32) {
        let shifted = u64::from(value) + 1;
        let width = shifted.ilog2();
        if width < 16 {
            // `width` zeros, a one, and `shifted` without its top bit, in one write.
            self.bits(((shifted << 1 | 1) << width) as u32, 2 * width + 1);
        } else {
            self.large_number(shifted, width);
        }
    }

    #[cold]
    fn large_number(&mut self, shifted: u64, width: u32) {
        self.bits(0, width);
        self.bits(1, 1);
        self.bits(shifted as u32, width);
    }

    #[inline]
    pub fn signed(&mut self, value: i32) {
        self.number(zigzag(value.into()) as u32);
    }

    /// A tick that is close to one which the reader already has.
    #[inline]
    pub fn tick_from(&mut self, tick: Tick, known: Tick) {
        self.signed(tick.0.wrapping_sub(known.0) as i32);
    }

    /// Pads to a whole byte, and returns the buffer.
    #[inline]
    pub fn finish(self) -> &'a mut Vec<u8> {
        let len = self.out.len() + self.count.div_ceil(8) as usize;
        self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
        self.out.truncate(len);
        self.out
    }
}

/// Out of line, so that the many writes of a packet stay small.
#[inline(never)]
fn put_word(out: &mut Vec<u8>, word: u32) {
    out.extend_from_slice(&word.to_le_bytes());
}

/// Up to 8 bytes as a little-endian number.
#[inline]
fn word_of(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.last_chunk()) {
        // The two halves may overlap.
        (Some(&low), Some(&high)) => {
            let [low, high] = [low, high].map(|half| u64::from(u32::from_le_bytes(half)));
            low | high << (8 * (bytes.len() - 4))
        }
        _ => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Reads what a [`BitWriter`] wrote.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    pending: u64,
    count: u32,
    next: usize,
}

impl<'a> BitReader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let next = bytes.len().min(8);
        Self { bytes, pending: word_of(&bytes[..next]), count: 8 * next as u32, next }
    }

    /// Out of line, so that the many reads of a packet stay small.
    #[inline(never)]
    fn refill(&mut self) {
        let end = self.bytes.len().min(self.next + (64 - self.count as usize) / 8);
        if end > self.next {
            self.pending |= word_of(&self.bytes[self.next..end]) << self.count;
            (self.count, self.next) = (self.count + 8 * (end - self.next) as u32, end);
        }
    }

    #[inline]
    pub fn bits(&mut self, width: u32) -> Result<u32, Reject> {
        if self.count < width {
            self.refill();
            require(self.count >= width, Reject::Truncated)?;
        }
        self.count -= width;
        let value = self.pending & ((1 << width) - 1);
        self.pending >>= width;
        Ok(value as u32)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Reject> {
        self.bits(1).map(|bit| bit == 1)
    }

    /// Skips some of the next `most` bits, all of them zeros, and returns how many.
    #[inline]
    pub fn skip_zeros(&mut self, most: u32) -> u32 {
        let skipped = (self.pending | 1 << 63).trailing_zeros().min(self.count).min(most);
        (self.pending, self.count) = (self.pending >> skipped, self.count - skipped);
        skipped
    }

    /// What `read` gives, if a flag says that it is there.
    #[inline]
    pub fn optional<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Reject>,
    ) -> Result<Option<T>, Reject> {
        if self.flag()? { read(self).map(Some) } else { Ok(None) }
    }

    #[inline]
    pub fn number(&mut self) -> Result<u32, Reject> {
        let width = (self.pending | 1 << 16).trailing_zeros();
        if width == 16 || self.count <= 2 * width {
            return self.long_number();
        }
        let low = (self.pending >> (width + 1)) as u32 & ((1 << width) - 1);
        (self.pending, self.count) = (self.pending >> (2 * width + 1), self.count - 2 * width - 1);
        Ok((1 << width | low) - 1)
    }

    /// One that is large, or goes on past the bits that were read ahead.
    #[inline(never)]
    fn long_number(&mut self) -> Result<u32, Reject> {
        if self.pending == 0 {
            self.refill();
        }
        let width = self.pending.trailing_zeros();
        require(width <= 32, if self.count > 32 { Reject::OutOfRange } else { Reject::Truncated })?;
        // `pending` is zero above `count`, so the one that was found lies within it.
        self.count -= width + 1;
        self.pending >>= width + 1;
        u32::try_from((1 << width | u64::from(self.bits(width)?)) - 1).or(Err(Reject::OutOfRange))
    }

    /// A number, if it is at most `most`.
    #[inline]
    pub fn count(&mut self, most: usize) -> Result<usize, Reject> {
        let count = self.number()? as usize;
        require(count <= most, Reject::OutOfRange).map(|()| count)
    }

    /// A tick in full. The upper half of the range is left free, so that sums of ticks cannot
    /// overflow.
    pub fn tick(&mut self) -> Result<Tick, Reject> {
        self.count(i32::MAX as usize).map(|number| Tick(number as u32))
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i32, Reject> {
        self.number().map(|value| unzigzag(value.into()) as i32)
    }

    #[inline]
    pub fn tick_from(&mut self, known: Tick) -> Result<Tick, Reject> {
        offset(known, self.signed()?)
    }

    /// The tick nearest to `near` whose low `width` bits are the next ones.
    #[inline]
    pub fn tick_near(&mut self, near: Tick, width: u32) -> Result<Tick, Reject> {
        // The two shifts extend the sign of the difference from `width` bits.
        let gap = (self.bits(width)?.wrapping_sub(near.0) << (32 - width)) as i32 >> (32 - width);
        offset(near, gap)
    }

    /// Skips to a whole byte, and returns the bytes from there on.
    #[inline]
    pub fn rest(self) -> &'a [u8] {
        // Whole bytes that were read ahead are given back.
        &self.bytes[self.next - self.count as usize / 8..]
    }
}

#[inline]
fn offset(tick: Tick, by: i32) -> Result<Tick, Reject> {
    let sum = tick.0.checked_add_signed(by).filter(|&sum| sum <= i32::MAX as u32);
    sum.map(Tick).ok_or(Reject::OutOfRange)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_come_back() {
        let values = (0..32).flat_map(|bit| [1_u32 << bit, (1 << bit) - 1]).chain([u32::MAX]);
        let mut bytes = Vec::new();
        let mut writer = BitWriter::new(&mut bytes);
        for value in values.clone() {
            writer.number(value);
            writer.signed(value as i32);
            writer.bits(value, 13);
        }
        writer.finish().push(0xab);
        let mut reader = BitReader::new(&bytes);
        for value in values {
            let read = (reader.number(), reader.signed(), reader.bits(13));
            assert_eq!(read, (Ok(value), Ok(value as i32), Ok(value & 0x1fff)));
        }
        assert_eq!(reader.rest(), [0xab]);
        assert_eq!(BitReader::new(&[0; 9]).number(), Err(Reject::OutOfRange));
        assert_eq!(BitReader::new(&[0]).number(), Err(Reject::Truncated));
    }

    #[test]
    fn a_run_of_zeros_of_any_length_is_skipped_up_to_its_end() {
        for count in 0..150 {
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            writer.zeros(count);
            writer.flag(true);
            writer.finish();
            let (mut reader, mut seen) = (BitReader::new(&bytes), 0);
            while !reader.flag().unwrap() {
                seen += 1 + reader.skip_zeros(70);
            }
            assert_eq!(seen, count);
        }
    }

    #[test]
    fn a_truncated_tick_is_found_on_either_side_of_a_wrap() {
        for (tick, near) in [(1023, 1025), (1025, 1000), (3, 500), (70_000, 69_600)] {
            let bytes = u32::to_le_bytes(tick);
            assert_eq!(BitReader::new(&bytes).tick_near(Tick(near), 10), Ok(Tick(tick)));
        }
    }
}
