//! UDP, over IPv4 or IPv6.
#![expect(clippy::disallowed_types, reason = "this is the socket layer")]

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

use super::Transport;

/// A non-blocking UDP socket.
#[derive(Debug)]
pub struct Udp(UdpSocket);

impl Udp {
    /// Listens on `address`. Port 0 picks a free one.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::from_socket(UdpSocket::bind(address)?)
    }

    /// Takes over a socket that was set up elsewhere, such as one that has punched through a NAT.
    pub fn from_socket(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }

    /// The address on which it listens.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// Whether an error only says that some datagram was lost.
fn is_loss(error: &io::Error) -> bool {
    use ErrorKind::*;
    // Windows reports a datagram too long for the buffer as this, and the others a full queue as ENOBUFS.
    let by_number = if cfg!(windows) {
        10040
    } else if cfg!(any(target_os = "linux", target_os = "android")) {
        105
    } else {
        55
    };
    matches!(
        error.kind(),
        ConnectionRefused
            | ConnectionReset
            | HostUnreachable
            | NetworkUnreachable
            | NetworkDown
            | AddrNotAvailable
            // A firewall, or a reply to a broadcast address that a forger gave as its own.
            | PermissionDenied
            | Interrupted
    ) || error.raw_os_error() == Some(by_number)
}

/// Only a forger sends from any other address, and a reply to it could fail the update.
fn can_be_answered(address: SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    address.port() != 0 && !ip.is_unspecified() && !ip.is_multicast()
}

impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) -> io::Result<()> {
        match self.0.send_to(datagram, to) {
            Err(error) if error.kind() != ErrorKind::WouldBlock && !is_loss(&error) => Err(error),
            _ => Ok(()),
        }
    }

    fn is_exposed(&self, address: &SocketAddr) -> bool {
        !address.ip().to_canonical().is_loopback()
    }

    fn listens_beyond_loopback(&self) -> bool {
        self.local_addr().ok().is_none_or(|own| self.is_exposed(&own))
    }

    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    fn entropy(&mut self) -> [u8; 32] {
        unreachable!("no socket can be bound on this target")
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, SocketAddr)>> {
        loop {
            match self.0.recv_from(buffer) {
                // Emptied, not skipped, so that it counts toward the update's bound.
                Ok((_, from)) if !can_be_answered(from) => return Ok(Some((0, from))),
                Ok(datagram) => return Ok(Some(datagram)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) if is_loss(&error) => {}
                Err(error) => return Err(error),
            }
        }
    }
}
