//! A session with no secret keeps to loopback. The network here is a mock, so nothing leaves the
//! process.

use std::io;
use std::time::Duration;

use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::token::Secret;
use retick_netcode::transport::MemoryNetwork;
use retick_netcode::{
    Event, Refusal, Reject, Session, SessionBuilder, SessionError, Status, Transport,
};

/// Addresses from this one on are beyond loopback.
const FAR: u16 = 100;

struct Exposed<T> {
    socket: T,
    is_on_wildcard: bool,
}

impl<T: Transport<Address = u16>> Transport for Exposed<T> {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) -> io::Result<()> {
        self.socket.send(to, datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, u16)>> {
        self.socket.receive(buffer)
    }

    fn is_exposed(&self, address: &u16) -> bool {
        *address >= FAR
    }

    fn listens_beyond_loopback(&self) -> bool {
        self.is_on_wildcard
    }
}

type Builder = SessionBuilder<Minimal, u16>;

fn server() -> Builder {
    Session::server(Minimal, Rules::default())
}

fn client(server: u16) -> Builder {
    Session::client(Minimal, Rules::default(), server)
}

/// Runs the nodes for a second, and gives each with the result of its last update.
fn play<const N: usize>(
    nodes: [(u16, Builder); N],
) -> [(Session<Minimal, u16>, Result<(), SessionError>); N] {
    let network = MemoryNetwork::default();
    let mut nodes = nodes.map(|(address, builder)| {
        (
            builder.start().unwrap(),
            Ok(()),
            Exposed { socket: network.socket(address), is_on_wildcard: address >= FAR },
        )
    });
    for frame in 0..60 {
        for (session, result, socket) in &mut nodes {
            *result = session.update(Duration::from_secs(frame) / 60, socket, |_| Pad(0));
        }
    }
    nodes.map(|(session, result, _)| (session, result))
}

#[test]
fn listening_or_dialling_beyond_loopback_is_a_typed_error_and_sends_nothing() {
    let peer = Session::peer(Minimal, Rules::default()).local(0).remote(1, FAR + 1);
    let spectator = Session::spectator(Minimal, Rules::default(), FAR);
    for (session, result) in play([(FAR, server()), (1, client(FAR)), (2, peer), (3, spectator)]) {
        assert!(matches!(result, Err(SessionError::Unsecured)), "{result:?}");
        assert_eq!(session.stats().packets_sent, 0);
    }
}

#[test]
fn a_dialler_from_beyond_gets_no_answer_and_fails_no_update() {
    let [(mut host, result), _] = play([(1, server()), (FAR, client(1).insecure())]);
    assert!(result.is_ok() && host.stats().packets_sent == 0);
    assert!(matches!(host.rejections().collect::<Vec<_>>()[..], [(Reject::Unsecured, 2..)]));
    assert_eq!(
        host.take_events()
            .filter(|event| *event == Event::Refused { refusal: Refusal::Unsecured })
            .count(),
        1
    );
}

#[test]
fn a_secret_or_the_games_word_lets_it_through() {
    let ways: [fn(Builder) -> Builder; 2] =
        [Builder::insecure, |it| it.secret(Secret::from_bytes([1; 32]))];
    for allow in ways {
        let nodes = play([(FAR, allow(server())), (FAR + 1, allow(client(FAR)))]);
        assert!(
            nodes
                .iter()
                .all(|(session, result)| result.is_ok() && *session.status() == Status::Playing)
        );
    }
}
