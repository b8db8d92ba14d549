//! Packing numbers into bits, lowest first.

use core::hint::cold_path;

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

    /// For a call that is not inlined. It gets a copy, so that this writer can stay in registers.
    #[inline(always)]
    pub fn aside(&mut self, write: impl FnOnce(&mut BitWriter)) {
        let mut copy = BitWriter { out: self.out, pending: self.pending, count: self.count };
        write(&mut copy);
        (self.pending, self.count) = (copy.pending, copy.count);
    }

    /// The low `width` bits of `value`; `width` is at most 32.
    #[inline(always)]
    pub fn bits(&mut self, value: u32, width: u32) {
        debug_assert!(width <= 32 && self.count < 32, "both fit in `pending`");
        self.pending |= (u64::from(value) & ((1 << width) - 1)) << self.count;
        self.count += width;
        if self.count >= 32 {
            cold_path();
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
            cold_path();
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
    #[inline(always)]
    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Exp-Golomb: 0 takes one bit, 1 and 2 take three, 3 to 6 five.
    #[inline(always)]
    pub fn number(&mut self, value: u32) {
        let shifted = u64::from(value) + 1;
        let width = shifted.ilog2();
        if width < 16 {
            // `width` zeros, a one, and `shifted` without its top bit, in one write.
            self.bits(((shifted << 1 | 1) << width) as u32, 2 * width + 1);
        } else {
            self.aside(|bits| bits.large_number(shifted, width));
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
    next: usize,
    /// The bits that were read ahead, under a one that marks their end. So it is never zero.
    pending: u64,
}

impl<'a> BitReader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let next = bytes.len().min(7);
        Self { bytes, next, pending: word_of(&bytes[..next]) | 1 << (8 * next) }
    }

    /// For a call that is not inlined. It gets a copy, so that this reader can stay in registers.
    #[inline(always)]
    pub fn aside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = Self { ..*self };
        let value = read(&mut copy);
        (self.next, self.pending) = (copy.next, copy.pending);
        value
    }

    /// Leaves at least 56 bits pending, or all that there are.
    #[inline(never)]
    fn refill(&mut self) {
        let held = self.pending.ilog2();
        let end = self.bytes.len().min(self.next + (63 - held as usize) / 8);
        let more = word_of(&self.bytes[self.next..end]) | 1 << (8 * (end - self.next));
        (self.next, self.pending) = (end, self.pending ^ 1 << held | more << held);
    }

    /// `width` is at most 32.
    #[inline(always)]
    pub fn bits(&mut self, width: u32) -> Result<u32, Reject> {
        if self.pending >> width == 0 {
            cold_path();
            self.aside(Self::refill);
            require(self.pending >> width != 0, Reject::Truncated)?;
        }
        let value = self.pending & ((1 << width) - 1);
        self.pending >>= width;
        Ok(value as u32)
    }

    #[inline(always)]
    pub fn flag(&mut self) -> Result<bool, Reject> {
        self.bits(1).map(|bit| bit == 1)
    }

    /// Skips some of the next `most` bits, all of them zeros, and returns how many.
    #[inline]
    pub fn skip_zeros(&mut self, most: u32) -> u32 {
        let skipped = self.pending.trailing_zeros().min(most);
        self.pending >>= skipped;
        skipped
    }

    /// What `read` gives, if a flag says that it is there.
    #[inline(always)]
    pub fn optional<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Reject>,
    ) -> Result<Option<T>, Reject> {
        if self.flag()? { read(self).map(Some) } else { Ok(None) }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u32, Reject> {
        let width = self.pending.trailing_zeros();
        let rest = self.pending >> width >> 1;
        if rest >> width == 0 {
            cold_path();
            return self.aside(Self::long_number);
        }
        // Both halves lay within 63 bits, so `width` is below 32.
        let ones = (1 << width) - 1;
        self.pending = rest >> width;
        Ok((rest as u32 & ones) + ones)
    }

    /// One that goes on past the bits that were read ahead.
    #[inline(never)]
    fn long_number(&mut self) -> Result<u32, Reject> {
        self.refill();
        let width = self.pending.trailing_zeros();
        require(width <= 32, Reject::OutOfRange)?;
        require(width < self.pending.ilog2(), Reject::Truncated)?;
        self.pending >>= width + 1;
        u32::try_from((1 << width | u64::from(self.bits(width)?)) - 1).or(Err(Reject::OutOfRange))
    }

    /// A number, if it is at most `most`.
    #[inline(always)]
    pub fn count(&mut self, most: usize) -> Result<usize, Reject> {
        let count = self.number()? as usize;
        require(count <= most, Reject::OutOfRange).map(|()| count)
    }

    /// A tick in full. The upper half of the range is left free, so that sums of ticks cannot
    /// overflow.
    pub fn tick(&mut self) -> Result<Tick, Reject> {
        self.count(i32::MAX as usize).map(|number| Tick(number as u32))
    }

    #[inline(always)]
    pub fn signed(&mut self) -> Result<i32, Reject> {
        self.number().map(|value| unzigzag(value.into()) as i32)
    }

    #[inline(always)]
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
        &self.bytes[self.next - self.pending.ilog2() as usize / 8..]
    }
}

#[inline]
fn offset(tick: Tick, by: i32) -> Result<Tick, Reject> {
    let sum = i64::from(tick.0) + i64::from(by);
    require((0..=i32::MAX.into()).contains(&sum), Reject::OutOfRange).map(|()| Tick(sum as u32))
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
