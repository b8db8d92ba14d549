//! Real sockets, which talk over loopback only.
#![cfg(not(target_family = "wasm"))]
#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "these tests are of the socket layer"
)]

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use retick::Tick;
use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::limits::MAX_SPECTATORS;
use retick_netcode::token::Secret;
use retick_netcode::transport::Udp;
use retick_netcode::{MAX_DATAGRAM_BYTES, Session, Transport};

fn at(ip: &str, socket: &Udp) -> SocketAddr {
    SocketAddr::new(ip.parse().unwrap(), socket.local_addr().unwrap().port())
}

fn next(socket: &mut Udp) -> (Vec<u8>, SocketAddr) {
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    for _ in 0..2000 {
        if let Some((len, from)) = socket.receive(&mut buffer).unwrap() {
            return (buffer[..len].to_vec(), from);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("nothing came; the last error was {:?}", socket.last_error());
}

/// Containers are often run without it.
fn has_ipv6() -> bool {
    UdpSocket::bind("[::1]:0").is_ok()
}

/// Has a client on `client` dial a server on `server` at `dialled`, and play a second.
fn assert_plays(server: &str, client: &str, dialled: &str) {
    let mut sockets = [server, client].map(|address| Udp::bind(address).unwrap());
    let (secret, address) = (Secret::generate(), at(dialled, &sockets[0]));
    let builders = [
        Session::server(Minimal, Rules::default()).wait_for(1),
        Session::client(Minimal, Rules::default(), address),
    ];
    let mut sessions =
        builders.map(|it| it.seats(1).secret(secret.clone()).stop_at(Tick(60)).start().unwrap());
    for frame in 0..600 {
        for (session, socket) in sessions.iter_mut().zip(&mut sockets) {
            session.update(Duration::from_secs(frame) / 60, socket, |_| Pad(1)).unwrap();
        }
        if sessions[1].verified().tick() == Tick(60) {
            return assert_eq!(sessions[0].verified().hash(), sessions[1].verified().hash());
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    panic!("{client} dialled {server} at {dialled}, and is {:?}", sessions[1].status());
}

#[test]
fn a_socket_on_both_families_dials_and_hears_either() {
    if has_ipv6() {
        assert_plays("127.0.0.1:0", "[::]:0", "127.0.0.1");
        assert_plays("[::]:0", "127.0.0.1:0", "127.0.0.1");
        assert_plays("[::]:0", "[::1]:0", "::1");
        assert_plays("[::]:0", "[::]:0", "::ffff:127.0.0.1");
    }
    assert_plays("127.0.0.1:0", "127.0.0.1:0", "::ffff:127.0.0.1");
}

#[test]
fn an_ipv4_sender_has_one_address_whichever_socket_hears_it() {
    let mut sender = Udp::bind("127.0.0.1:0").unwrap();
    for address in
        ["127.0.0.1:0", "0.0.0.0:0", "[::]:0"].into_iter().take(2 + usize::from(has_ipv6()))
    {
        let mut hearer = Udp::bind(address).unwrap();
        for datagram in [&b"first"[..], b"", &[7; MAX_DATAGRAM_BYTES]] {
            sender.send(&at("127.0.0.1", &hearer), datagram).unwrap();
            assert_eq!(next(&mut hearer), (datagram.to_vec(), sender.local_addr().unwrap()));
        }
    }
}

#[test]
#[cfg(target_os = "linux")] // macOS has one loopback address, and Wine cannot choose among them.
fn a_host_on_every_address_answers_from_the_one_that_was_dialled() {
    for wildcard in ["0.0.0.0:0", "[::]:0"].into_iter().take(1 + usize::from(has_ipv6())) {
        let mut host = Udp::bind(wildcard).unwrap();
        let mut diallers = ["127.0.0.2", "127.0.0.1", "127.0.0.3"]
            .map(|ip| (Udp::bind("127.0.0.1:0").unwrap(), at(ip, &host)));
        diallers.iter_mut().for_each(|(dialler, dialled)| dialler.send(dialled, b"hello").unwrap());
        for from in [(); 3].map(|()| next(&mut host).1) {
            host.send(&from, b"welcome").unwrap();
        }
        diallers.iter_mut().for_each(|(dialler, dialled)| assert_eq!(next(dialler).1, *dialled));
        assert_plays(wildcard, "127.0.0.1:0", "127.0.0.2");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn datagrams_that_the_system_hands_over_in_one_read_come_out_one_by_one() {
    let (mut host, sender) =
        (Udp::bind("0.0.0.0:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (state, contents) = (quinn_udp::UdpSocketState::new((&sender).into()).unwrap(), b"onetwo3");
    let destination = at("127.0.0.1", &host);
    let batch = quinn_udp::Transmit {
        destination,
        ecn: None,
        contents,
        segment_size: Some(3),
        src_ip: None,
    };
    if state.max_gso_segments() > 1 {
        state.try_send((&sender).into(), &batch).unwrap();
        assert_eq!([(); 3].map(|()| next(&mut host).0), [&b"one"[..], b"two", b"3"]);
    }
}

#[test]
fn a_destination_that_the_system_refuses_costs_only_its_own_datagrams() {
    for address in ["127.0.0.1:0", "0.0.0.0:0"] {
        let (mut host, mut friend) =
            (Udp::bind(address).unwrap(), Udp::bind("127.0.0.1:0").unwrap());
        let reachable = friend.local_addr().unwrap();
        host.send(&at("::1", &friend), b"the other family").unwrap();
        host.send(&reachable, &[0; 70_000]).unwrap();
        assert!(host.error_count() == 2 && host.last_error().is_some());
        // Linux gives `EINVAL` for port 0.
        host.send(&SocketAddr::new(reachable.ip(), 0), b"no port").unwrap();
        host.send(&reachable, b"still here").unwrap();
        assert_eq!(next(&mut friend).0, b"still here");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_socket_that_is_shut_down_is_an_error() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    // Linux shuts it down even as it says that it is not connected.
    _ = socket2::SockRef::from(&socket).shutdown(std::net::Shutdown::Write);
    let mut socket = Udp::from_socket(socket).unwrap();
    assert!(socket.send(&socket.local_addr().unwrap(), b"too late").is_err());
}

#[test]
fn a_host_that_misses_two_frames_loses_nothing_of_its_largest_audience() {
    let (mut host, mut audience) =
        (Udp::bind("127.0.0.1:0").unwrap(), Udp::bind("127.0.0.1:0").unwrap());
    let granted = host.receive_buffer_bytes().unwrap();
    if let Ok(cap) = std::fs::read_to_string("/proc/sys/net/core/rmem_max") {
        assert!(
            granted >= Udp::BUFFER_BYTES.min(cap.trim().parse().unwrap()),
            "{granted} of {cap}"
        );
    }
    // Under a lower cap, as many fewer.
    let datagrams = 3 * (MAX_SPECTATORS + 64) / (Udp::BUFFER_BYTES / granted).max(1);
    (0..datagrams).for_each(|_| audience.send(&host.local_addr().unwrap(), &[1; 40]).unwrap());
    (0..datagrams).for_each(|_| assert_eq!(next(&mut host).0, [1; 40]));
}

#[test]
fn only_loopback_is_not_exposed() {
    let socket = Udp::bind("127.0.0.1:0").unwrap();
    let is_exposed = |ip| socket.is_exposed(&at(ip, &socket));
    assert!(!["127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"].into_iter().any(is_exposed));
    assert!(
        ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"]
            .into_iter()
            .all(is_exposed)
    );
    assert!(
        !socket.listens_beyond_loopback()
            && Udp::bind("0.0.0.0:0").unwrap().listens_beyond_loopback()
    );
}
