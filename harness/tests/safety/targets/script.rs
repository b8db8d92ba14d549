//! A fuzzer's bytes, read as choices. Most targets use them to spoil something valid, which reaches
//! much further into a decoder than noise does.

/// Every read gives zeros once the bytes run out.
pub struct Script<'a>(pub &'a [u8]);

impl<'a> Script<'a> {
    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    /// From 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        let high = if bound > 256 { self.byte() } else { 0 };
        usize::from(u16::from_be_bytes([high, self.byte()])) % bound.max(1)
    }

    /// Up to `most` bytes as they stand.
    pub fn bytes(&mut self, most: usize) -> &'a [u8] {
        let len = self.below(most + 1).min(self.0.len());
        self.0.split_off(..len).unwrap_or_default()
    }

    /// Makes one change to `bytes`.
    pub fn spoil(&mut self, bytes: &mut Vec<u8>) {
        let (how, at) = (self.below(12), self.below(bytes.len()));
        let (one, rest) = (at..bytes.len().min(at + 1), at..bytes.len());
        match how {
            0..=2 => bytes[one].iter_mut().for_each(|byte| *byte ^= 1 << self.below(8)),
            3 => bytes[one].fill(self.byte()),
            4 => _ = bytes.splice(at..at, self.bytes(8).iter().copied()),
            5 => _ = bytes.drain(at..rest.end.min(at + 1 + self.below(8))),
            6 => _ = bytes.splice(rest, self.bytes(64).iter().copied()),
            7 => {
                let copied: Vec<_> =
                    bytes.iter().skip(self.below(rest.end)).take(8).copied().collect();
                bytes[rest].iter_mut().zip(copied).for_each(|(byte, copy)| *byte = copy);
            }
            // A huge number where a packet has a small one: a run of zeros, and then as many ones.
            8 => {
                _ = bytes
                    .splice(at..at, [0, 0, 0, 1 << self.below(8), 0xff, 0xff, 0xff, self.byte()])
            }
            // The same for a varint.
            _ => {
                let old =
                    bytes[rest].iter().position(|byte| byte & 0x80 == 0).map_or(0, |last| last + 1);
                let mut huge = vec![0xff; self.below(10)];
                huge.iter_mut().take(1).for_each(|low| *low -= self.byte() & 1);
                bytes.splice(at..at + old, huge.into_iter().chain([self.byte() & 0x7f]));
            }
        }
    }

    /// Makes from one to four changes.
    pub fn spoil_some(&mut self, bytes: &mut Vec<u8>) {
        (0..=self.below(4)).for_each(|_| self.spoil(bytes));
    }
}
