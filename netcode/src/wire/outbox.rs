//! The datagrams that an update has made, until the transport takes them.

use crate::transport::Address;

pub(crate) struct Outbox<A> {
    bytes: Vec<u8>,
    /// Where each goes, and where it ends in `bytes`.
    datagrams: Vec<(A, usize)>,
}

impl<A: Address> Outbox<A> {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), datagrams: Vec::new() }
    }

    /// Adds what `write` appends as one datagram, and returns its length. `write` is told where it starts.
    #[inline]
    pub fn push(&mut self, to: &A, write: impl FnOnce(&mut Vec<u8>, usize)) -> usize {
        let start = self.bytes.len();
        write(&mut self.bytes, start);
        debug_assert!(self.bytes.len() - start <= crate::MAX_DATAGRAM_BYTES);
        self.datagrams.push((to.clone(), self.bytes.len()));
        self.bytes.len() - start
    }

    #[inline]
    pub fn drain(&mut self, mut send: impl FnMut(&A, &[u8])) {
        let mut start = 0;
        for (to, end) in &self.datagrams {
            send(to, &self.bytes[start..*end]);
            start = *end;
        }
        self.bytes.clear();
        self.datagrams.clear();
    }
}
