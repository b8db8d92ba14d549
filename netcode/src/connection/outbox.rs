//! The datagrams that an update has made, until the transport takes them.

/// `T` is whatever the owner notes beside each datagram, such as where it goes.
pub(super) struct Outbox<T> {
    bytes: Vec<u8>,
    /// Each with its end in `bytes`.
    datagrams: Vec<(T, usize)>,
}

impl<T> Outbox<T> {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), datagrams: Vec::new() }
    }

    /// The buffer to append the next datagram to, and where in it that starts.
    #[inline]
    pub fn draft(&mut self) -> (&mut Vec<u8>, usize) {
        (&mut self.bytes, self.datagrams.last().map_or(0, |&(_, end)| end))
    }

    /// Ends the datagram that was being appended, and returns its length.
    #[inline]
    pub fn commit(&mut self, note: T) -> usize {
        let len = self.bytes.len() - self.draft().1;
        debug_assert!(len <= crate::MAX_DATAGRAM_BYTES);
        self.datagrams.push((note, self.bytes.len()));
        len
    }

    #[inline]
    pub fn drain(&mut self, mut send: impl FnMut(&T, &[u8])) {
        let mut start = 0;
        for (note, end) in &self.datagrams {
            send(note, &self.bytes[start..*end]);
            start = *end;
        }
        self.bytes.clear();
        self.datagrams.clear();
    }
}
