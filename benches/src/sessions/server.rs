//! A server's tick with 64 clients, beside the bare step of the same records, in virtual time.

use retick::engine::{Mode, Runner};
use retick::{Player, Policy, Tick};
use retick_arena::{Arena, Rules, bot};
use retick_netcode::Session;

use super::link::{Address, Link, Node};
use super::ours::{Socket, time_of};
use super::race::nanoseconds;
use crate::report::Figures;

const CLIENTS: u8 = 64;
const SERVER: Address = 0;
/// They come after the server's ring of worlds has gone round.
const TIMED: std::ops::Range<u32> = 140..200;

/// The server, or a bot's client.
struct Machine {
    session: Session<Arena, Address>,
    socket: Socket,
}

impl Node for Machine {
    fn frame(&mut self, frame: u32) {
        let mut issued = None;
        let update = self.session.update(time_of(frame), &mut self.socket, |request| {
            let command = bot::command(request.world, request.player, request.tick, 1);
            issued = issued.or(command.map(|command| (request.player, command)));
            bot::input(request.world, request.player, request.tick, 1)
        });
        update.expect("the game and the link are sound");
        if let Some((player, command)) = issued {
            self.session.command(player, command).expect("a bot has few commands in flight");
        }
        self.session.take_events().for_each(drop);
    }

    fn ticks(&self) -> u32 {
        self.session.verified().tick().0
    }

    fn deliver(&mut self, from: Address, datagram: &[u8]) {
        self.socket.inbox.put(from, |bytes| bytes.extend_from_slice(datagram));
    }

    fn collect(&mut self, carry: &mut dyn FnMut(Address, &[u8])) {
        while let Some((to, datagram)) = self.socket.outbox.take() {
            carry(to, datagram);
        }
    }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Microseconds for the median tick. The clients empty the caches, so half of them run before the server
/// and half before the bare step.
pub fn race() -> Figures {
    let rules = Rules { seed: 1, bodies: 1000, knock_outs_to_win: 0 };
    let server = Session::server(Arena::default(), rules).wait_for(CLIENTS);
    // The clients keep few worlds and predict little, so that all of them fit in one process.
    let client = |seat| Session::client(Arena::default(), rules, SERVER).local(seat);
    let clients = (0..CLIENTS).map(|seat| client(seat).window_ticks(12).history_ticks(4));
    let start = |builder: retick_netcode::SessionBuilder<_, _>| Machine {
        session: builder.start().expect("the settings are the defaults"),
        socket: Socket::default(),
    };
    let mut machines: Vec<Machine> = [server].into_iter().chain(clients).map(start).collect();
    machines[1..].iter_mut().for_each(|client| client.session.set_policy_for_all(Policy::Relay));
    let (mut runner, mut world) = Runner::start(Arena::default(), rules, Player::MAX_SEATS, 60);
    let (mut link, mut served, mut stepped) = (Link::new(100, 1), Vec::new(), Vec::new());
    for frame in 0..2 * TIMED.end {
        let (server, clients) = machines.split_first_mut().expect("there is a server");
        let (first_clients, last_clients) = clients.split_at_mut(clients.len() / 2);
        first_clients.iter_mut().for_each(|client| client.frame(frame));
        let (before, cost) = (server.ticks(), nanoseconds(&mut || server.frame(frame)));
        served.extend((TIMED.contains(&before) && server.ticks() == before + 1).then_some(cost));
        last_clients.iter_mut().for_each(|client| client.frame(frame));
        for tick in before..server.ticks() {
            let record = server.session.record_at(Tick(tick + 1)).expect("the tick is recent");
            let cost = nanoseconds(&mut || _ = runner.step(&mut world, record, Mode::Verified));
            stepped.extend(TIMED.contains(&tick).then_some(cost));
        }
        if server.ticks() >= TIMED.end {
            break;
        }
        link.carry(frame, &mut machines);
    }
    assert_eq!(world.players().len(), usize::from(CLIENTS), "every client plays");
    assert!(machines.iter().all(|machine| machine.ticks() + 10 > TIMED.end), "every client keeps up");
    assert_eq!(world.hash(), machines[0].session.verified().hash(), "both ran the same match");
    (median(served) / 1e3, vec![("step", median(stepped) / 1e3)])
}
