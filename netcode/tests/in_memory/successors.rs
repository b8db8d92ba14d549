//! What a client gets when it takes a seat that another process had a moment ago.

use std::ops::Range;
use std::time::Duration;

use retick::Player;
use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::transport::{MemoryNetwork, MemorySocket};
use retick_netcode::{Event, Session};

type Node = (Session<Minimal, u16>, MemorySocket);

fn play(nodes: &mut [&mut Node], frames: Range<u64>) {
    for now in frames.map(|frame| Duration::from_millis(16 * frame)) {
        for (session, socket) in nodes.iter_mut().map(|node| &mut **node) {
            session.update(now, socket, |_| Pad(0)).unwrap();
        }
    }
}

fn messages((session, _): &mut Node) -> Vec<Vec<u8>> {
    let bytes =
        |event| if let Event::Message(message) = event { Some(message.bytes) } else { None };
    session.take_events().filter_map(bytes).collect()
}

#[test]
fn a_seat_that_changes_hands_within_an_update_does_not_pass_its_messages_on() {
    let network = MemoryNetwork::default();
    let client = || {
        (Session::client(Minimal, Rules::default(), 1).local(0).start().unwrap(), network.socket(2))
    };
    let mut server =
        (Session::server(Minimal, Rules::default()).start().unwrap(), network.socket(1));
    let mut first = client();
    play(&mut [&mut server, &mut first], 0..60);
    server.0.send_message(Player(0), b"for the first").unwrap();
    play(&mut [&mut server, &mut first], 60..90);
    assert_eq!(messages(&mut first), [b"for the first"]);

    // It dials from the same address, and so takes the seat before the silent link has timed out.
    let mut second = client();
    play(&mut [&mut server, &mut second], 90..210);
    server.0.send_message(Player(0), b"for the second").unwrap();
    play(&mut [&mut server, &mut second], 210..240);
    assert_eq!(messages(&mut second), [b"for the second"]);
}
