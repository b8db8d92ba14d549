//! A server's tick with all its clients, beside the bare step of the same records, in virtual time.

use retick::engine::{Mode, Runner};
use retick::{Policy, Tick, fx};
use retick_arena::{Arena, Rules, bot};
use retick_netcode::{Replication, Session};

use super::link::{Address, Link, Node};
use super::ours::{Socket, time_of};
use super::race::nanoseconds;
use crate::report::Figures;

/// The match that is served, at 100 ms.
#[derive(Clone, Copy)]
pub struct Load {
    clients: u8,
    bodies: u16,
    loss_percent: u64,
    /// Whether each client is sent only what is within 15 m.
    hides: bool,
}

pub const SHARED: Load = Load { clients: 64, bodies: 1000, loss_percent: 0, hides: false };
pub const VISIBLE: Load = Load { clients: 200, bodies: 10_000, loss_percent: 2, hides: true };

const DICE_KEY: u64 = 1;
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

/// Microseconds for the median tick. The clients empty the caches, so half of them run before the
/// server and half before the bare step.
pub fn race(Load { clients: seats, bodies, loss_percent, hides }: Load) -> Figures {
    let (arena, rules) = (Arena::default(), Rules { seed: 1, bodies, knock_outs_to_win: 0 });
    let mut server = Session::server(arena.clone(), rules).seats(seats).wait_for(seats);
    let (mut runner, mut world) = Runner::start(arena.clone(), rules, seats.into(), 60);
    if hides {
        server =
            server.replication(Replication::Visible).view_radius(fx!(15)).dice_key(DICE_KEY.into());
        (runner, world) = runner.with_secret(&world, [DICE_KEY, 0]);
    }
    // The clients keep few worlds and predict little, so that all of them fit in one process.
    let client = |seat| Session::client(arena.clone(), rules, SERVER).seats(seats).local(seat);
    let clients = (0..seats).map(|seat| client(seat).window_ticks(12).history_ticks(4));
    let start = |builder: retick_netcode::SessionBuilder<_, _>| Machine {
        session: builder.start().expect("the settings are the defaults"),
        socket: Socket::default(),
    };
    let mut machines: Vec<Machine> = [server].into_iter().chain(clients).map(start).collect();
    machines[1..].iter_mut().for_each(|client| client.session.set_policy_for_all(Policy::Relay));
    let (mut link, mut served, mut stepped) = (Link::new(100, 1), Vec::new(), Vec::new());
    link.loss_percent = loss_percent;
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
    assert_eq!(world.players().len(), usize::from(seats), "every client plays");
    assert!(
        machines.iter().all(|machine| machine.ticks() + 20 > TIMED.end),
        "every client keeps up"
    );
    assert_eq!(world.hash(), machines[0].session.verified().hash(), "both ran the same match");
    (median(served) / 1e3, vec![("step", median(stepped) / 1e3)])
}
