//! A steady-state update allocates nothing, whether it ticks, rolls back, sends or is drawn.

use std::hint::black_box;
use std::time::Duration;

use retick::prelude::*;
use retick_arena::Arena;
use retick_minimal::Minimal;
use retick_netcode::transport::{MemoryNetwork, MemorySocket};
use retick_netcode::{Area, InputRequest, Session, Transport};

use crate::rig::{self, Builder, SERVER};

const DELAY_FRAMES: usize = 4;
/// Long enough for the arena's bots to use every skill twice.
const QUIET_FRAMES: u32 = 600;

/// The address and length of some datagrams, and their bytes.
type Batch = (Vec<(u16, usize)>, Vec<u8>);

/// Holds each datagram back for some frames, and loses one in sixteen.
struct Delayed {
    socket: MemorySocket,
    /// One for each frame, the newest first.
    held: [Batch; DELAY_FRAMES],
    sent: u32,
}

impl Delayed {
    fn new(socket: MemorySocket) -> Self {
        Self { socket, held: Default::default(), sent: 0 }
    }

    fn release_oldest(&mut self) {
        self.held.rotate_right(1);
        let (datagrams, bytes) = &mut self.held[0];
        let mut rest = &bytes[..];
        for (to, len) in datagrams.drain(..) {
            self.socket.send(&to, rest.split_off(..len).unwrap()).unwrap();
        }
        bytes.clear();
        // Room is made here, so that the count is of the session alone.
        datagrams.reserve(64);
        bytes.reserve(1 << 16);
    }
}

impl Transport for Delayed {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) -> std::io::Result<()> {
        self.sent += 1;
        if !retick::mix(1, self.sent.into()).is_multiple_of(16) {
            self.held[0].0.push((*to, datagram.len()));
            self.held[0].1.extend_from_slice(datagram);
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> std::io::Result<Option<(usize, u16)>> {
        self.socket.receive(buffer)
    }
}

/// Plays until no node has allocated for `QUIET_FRAMES`, and says whether that was within
/// `most_frames`. Until then buffers grow to the match's busiest moment. Whatever recurs never lets
/// it get there.
fn falls_quiet<G: Game>(
    nodes: Vec<(u16, Builder<G>)>,
    most_frames: u32,
    input: impl Fn(InputRequest) -> G::Input,
    act: impl Fn(&mut Session<G, u16>),
) -> bool {
    let network = MemoryNetwork::default();
    let start = |(address, builder): (u16, Builder<G>)| {
        (builder.start().unwrap(), Delayed::new(network.socket(address)))
    };
    let mut nodes: Vec<_> = nodes.into_iter().map(start).collect();
    let mut last_allocation = (0, nodes[0].0.stats(), Tick(0));
    for frame in 0..most_frames {
        let mut count = 0;
        for (session, transport) in &mut nodes {
            transport.release_oldest();
            let counted = allocation_counter::measure(|| {
                act(session);
                session.update(Duration::from_secs(frame.into()) / 60, transport, &input).unwrap();
                black_box(session.take_events().count());
                let view = session.view();
                view.entities().for_each(|(entity, _)| _ = black_box(view.pose(entity)));
            });
            count += counted.count_total;
        }
        let (stats, tick) = (nodes[0].0.stats(), nodes[0].0.verified().tick());
        if count > 0 {
            last_allocation = (frame, stats, tick);
        } else if frame == last_allocation.0 + QUIET_FRAMES {
            let (rollbacks, ticks) =
                (stats.rollbacks - last_allocation.1.rollbacks, tick.since(last_allocation.2));
            assert!(
                rollbacks > 30 && ticks > QUIET_FRAMES - 30,
                "{rollbacks} rollbacks in {ticks} ticks"
            );
            println!("the last allocation was on frame {}", last_allocation.0);
            return true;
        }
    }
    false
}

fn peers<G: Game + Default>(config: G::Config) -> Vec<(u16, Builder<G>)> {
    (0..3).map(|seat| (seat.into(), rig::peer(G::default(), config, seat, 3))).collect()
}

fn served<G: Game + Default>(config: G::Config) -> Vec<(u16, Builder<G>)> {
    let clients = (0..2).map(|seat| (seat.into(), rig::client(G::default(), config, seat, 2)));
    clients.chain([(SERVER, Session::server(G::default(), config).seats(2))]).collect()
}

#[test]
fn minimal_allocates_nothing() {
    let input = |it: InputRequest| retick_minimal::bot::input(it.world, it.player, it.tick, 1);
    for nodes in [peers::<Minimal>, served] {
        assert!(falls_quiet(nodes(Default::default()), 1200, input, |_| {}));
    }
}

#[test]
fn one_allocation_in_500_ticks_is_caught() {
    let input = |it: InputRequest| retick_minimal::bot::input(it.world, it.player, it.tick, 1);
    let allocate = |session: &mut Session<Minimal, u16>| {
        black_box(session.predicted().tick().0.is_multiple_of(500).then(|| Box::new(0)));
    };
    assert!(!falls_quiet(peers(Default::default()), 2400, input, allocate));
}

#[test]
fn arena_allocates_nothing_under_its_policies_and_an_area() {
    use retick_arena::bot;
    let input = |it: InputRequest| bot::input(it.world, it.player, it.tick, 1);
    let act = |session: &mut Session<Arena, u16>| {
        let Some(player) = session.local_players().lowest() else { return };
        let world = session.predicted();
        let (avatar, action) =
            (bot::avatar(world, player), bot::command(world, player, world.tick() + 1, 1));
        session.set_area(player, avatar.map(|avatar| Area::around(avatar, fx!(6))));
        if let Some((action, Ok(key))) =
            action.map(|action| (action, session.command(player, action)))
        {
            bot::follow_up(&action).inspect(|&next| _ = session.command_after(key, next).unwrap());
        }
    };
    for nodes in [peers::<Arena>, served] {
        assert!(falls_quiet(nodes(Default::default()), 7200, input, act));
    }
}
