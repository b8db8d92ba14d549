//! A socket that listens on every address, and answers each sender from the one that it dialled.
//! Left to itself the system picks by the route, and the dialler, or its NAT, drops a reply from
//! any other.

use core::fmt;
use core::ops::Range;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::routes::Routes;

/// quinn-udp lets Linux hand over several datagrams of one sender in one read, up to this much in
/// all.
const READ_BYTES: usize = 1 << 16;

pub(super) struct Wildcard {
    state: UdpSocketState,
    routes: Routes,
    read: Box<[u8]>,
    /// The sender of what was read, and the length of each of its datagrams but the last.
    meta: RecvMeta,
    /// The part of `read` that is yet to be handed on.
    waiting: Range<usize>,
}

impl Wildcard {
    pub fn new(socket: &UdpSocket) -> io::Result<Self> {
        Ok(Self {
            state: UdpSocketState::new(socket.into())?,
            routes: Routes::default(),
            read: vec![0; READ_BYTES].into(),
            meta: RecvMeta::default(),
            waiting: 0..0,
        })
    }

    pub fn send(&mut self, socket: &UdpSocket, to: SocketAddr, contents: &[u8]) -> io::Result<()> {
        let src_ip = self.routes.dialled_by(to);
        let transmit =
            Transmit { destination: to, ecn: None, contents, segment_size: None, src_ip };
        match self.state.try_send(socket.into(), &transmit) {
            // The machine has given that address up, or it was a broadcast address.
            Err(error) if src_ip.is_some() && error.kind() != ErrorKind::WouldBlock => {
                self.routes.forget(to);
                self.state.try_send(socket.into(), &Transmit { src_ip: None, ..transmit })
            }
            sent => sent,
        }
    }

    pub fn receive(
        &mut self,
        socket: &UdpSocket,
        buffer: &mut [u8],
    ) -> io::Result<(usize, SocketAddr)> {
        if self.waiting.is_empty() {
            let (read, meta) =
                (&mut [IoSliceMut::new(&mut self.read)], core::slice::from_mut(&mut self.meta));
            self.state.recv(socket.into(), read, meta)?;
            self.waiting = 0..self.meta.len;
            if let Some(dialled) = self.meta.dst_ip {
                self.routes.note(self.meta.addr, dialled);
            }
        }
        let datagram = &self.read[self.waiting.start..][..self.meta.stride.min(self.waiting.len())];
        self.waiting.start += datagram.len();
        let len = datagram.len().min(buffer.len());
        buffer[..len].copy_from_slice(&datagram[..len]);
        Ok((len, self.meta.addr))
    }
}

impl fmt::Debug for Wildcard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wildcard").finish_non_exhaustive()
    }
}
