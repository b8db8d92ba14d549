//! UDP, over IPv4, IPv6 or both. `docs/sockets.md` says what a game can rely on.
#![expect(clippy::disallowed_types, reason = "this is the socket layer")]

mod errors;
mod routes;
mod wildcard;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};

use socket2::{Domain, Protocol, SockRef, Socket, Type};

use super::Transport;
use errors::Losses;
use wildcard::Wildcard;

/// A non-blocking UDP socket.
///
/// An error that concerns one destination or one datagram is a loss like any other, and is only
/// [counted](Self::error_count). An update fails only if the socket itself is no longer usable.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    bound_to: SocketAddr,
    /// Only a socket that listens on every address has to choose which to send from.
    wildcard: Option<Wildcard>,
    /// The IPv4 addresses that the game spelt as IPv6 ones, and so expects to hear from as such.
    /// The network cannot add to them, as every other sender is reported in its plain form.
    spelt_mapped: BTreeSet<SocketAddr>,
    losses: Losses,
}

impl Udp {
    /// What a socket asks for, in each direction: room for a few ticks of the most players and
    /// spectators.
    pub const BUFFER_BYTES: usize = 4 << 20;

    /// Listens on `address`. Port 0 picks a free one, and `[::]` takes IPv4 as well as IPv6.
    ///
    /// # Errors
    /// If the port is taken, or the address is not one of this machine's.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let mut failure = io::Error::new(ErrorKind::InvalidInput, "the name has no address");
        for address in address.to_socket_addrs()? {
            match open(plain(address)) {
                Ok(socket) => return Self::from_socket(socket),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Takes over a socket that was set up elsewhere, such as one that has punched through a NAT.
    /// It is made non-blocking, and its buffers are grown.
    ///
    /// # Errors
    /// If it is not bound, or cannot be made non-blocking.
    pub fn from_socket(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let (bound_to, options) = (socket.local_addr()?, SockRef::from(&socket));
        grow(options.recv_buffer_size()?, |bytes| options.set_recv_buffer_size(bytes));
        grow(options.send_buffer_size()?, |bytes| options.set_send_buffer_size(bytes));
        // Wine, and so Proton, refuses an option that this takes. Its sockets do without.
        let (wildcard, last) =
            match plain(bound_to).ip().is_unspecified().then(|| Wildcard::new(&socket)) {
                Some(Err(error)) => (None, Some(error)),
                wildcard => (wildcard.and_then(Result::ok), None),
            };
        Ok(Self {
            socket,
            bound_to,
            wildcard,
            spelt_mapped: BTreeSet::new(),
            losses: Losses::after(last),
        })
    }

    /// The address on which it listens.
    ///
    /// # Errors
    /// If the socket is no longer usable.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// How much of [`BUFFER_BYTES`](Self::BUFFER_BYTES) the system granted for receiving. A host of
    /// hundreds of links should check it: Linux caps it at `net.core.rmem_max`, without a word.
    ///
    /// # Errors
    /// If the system does not say.
    pub fn receive_buffer_bytes(&self) -> io::Result<usize> {
        // Linux reports twice what it granted; the other half is for its own bookkeeping.
        let factor = if cfg!(any(target_os = "linux", target_os = "android")) { 2 } else { 1 };
        Ok(SockRef::from(&self.socket).recv_buffer_size()? / factor)
    }

    /// How many errors of the system were taken for the loss of a datagram.
    pub fn error_count(&self) -> u64 {
        self.losses.count
    }

    /// The latest error that was passed over, which may say why a link does not come up.
    pub fn last_error(&self) -> Option<&io::Error> {
        self.losses.last.as_ref()
    }
}

fn open(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
    if address.is_ipv6() && address.ip().is_unspecified() {
        // The default differs between systems. OpenBSD has no such sockets, and stays with IPv6.
        _ = socket.set_only_v6(false);
    }
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Asks for less and less, since the BSDs refuse a size above their cap where Linux rounds it down.
fn grow(present_bytes: usize, set: impl Fn(usize) -> io::Result<()>) {
    let sizes = std::iter::successors(Some(Udp::BUFFER_BYTES), |bytes| Some(bytes / 2));
    _ = sizes.take_while(|&bytes| bytes > present_bytes).find(|&bytes| set(bytes).is_ok());
}

/// `::ffff:a.b.c.d` as the IPv4 address that it stands for.
fn plain(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        ip @ IpAddr::V4(_) => SocketAddr::new(ip, address.port()),
        IpAddr::V6(_) => address,
    }
}

/// An address as an IPv6 socket needs it.
fn mapped(address: SocketAddr) -> SocketAddr {
    match address {
        SocketAddr::V4(address) => {
            SocketAddr::new(address.ip().to_ipv6_mapped().into(), address.port())
        }
        SocketAddr::V6(_) => address,
    }
}

/// Only a forger sends from any other address.
fn can_be_answered(address: SocketAddr) -> bool {
    address.port() != 0 && !address.ip().is_unspecified() && !address.ip().is_multicast()
}

impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) -> io::Result<()> {
        if plain(*to) != *to {
            self.spelt_mapped.insert(plain(*to));
        }
        let to = if self.bound_to.is_ipv6() { mapped(*to) } else { plain(*to) };
        let sent = match &mut self.wildcard {
            Some(wildcard) => wildcard.send(&self.socket, to, datagram),
            None => self.socket.send_to(datagram, to).map(drop),
        };
        sent.or_else(|error| self.losses.absorb(error))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, SocketAddr)>> {
        let received = self.losses.receive(|| match &mut self.wildcard {
            Some(wildcard) => wildcard.receive(&self.socket, buffer),
            None => self.socket.recv_from(buffer),
        })?;
        Ok(received.map(|(len, from)| {
            let from = plain(from);
            // Emptied, not skipped, so that it counts toward the update's bound.
            let len = if can_be_answered(from) { len } else { 0 };
            (len, if self.spelt_mapped.contains(&from) { mapped(from) } else { from })
        }))
    }

    fn write_address(&self, address: &SocketAddr, out: &mut Vec<u8>) {
        out.extend(plain(*address).to_string().bytes());
    }

    fn read_address(&self, bytes: &[u8], via: &SocketAddr) -> Option<SocketAddr> {
        let named = plain(str::from_utf8(bytes).ok()?.parse().ok()?);
        // Another machine's loopback is that machine, and must never be taken for this one's.
        let ip = if named.ip().is_loopback() && self.is_exposed(via) {
            plain(*via).ip()
        } else {
            named.ip()
        };
        Some(SocketAddr::new(ip, named.port())).filter(|&address| can_be_answered(address))
    }

    fn is_exposed(&self, address: &SocketAddr) -> bool {
        !plain(*address).ip().is_loopback()
    }

    fn listens_beyond_loopback(&self) -> bool {
        self.is_exposed(&self.bound_to)
    }
}
