//! The games that these tests play, and matches of them that are ready to run.

use retick::mix;
use retick::prelude::*;
use retick_arena::Arena;
use retick_harness::network::Link;
use retick_minimal::Minimal;
use retick_netcode::{EndReason, Event, InputRequest, Replication, Session, Status};

use crate::rig::{Builder, Node, Rig, SERVER, client, peer};

/// Each player has a purse that takes in every input and command, and the bell rings on every tick.
pub struct Purses;

#[derive(State, Clone, Copy, Default)]
pub struct Purse {
    pub coins: u32,
}

impl Game for Purses {
    type Config = u8;
    type Input = u8;
    type Command = u8;
    type Event = Tick;

    fn id(&self) -> GameId {
        GameId::new("purses", 1)
    }

    fn setup(&self, _: &u8, sim: &mut Sim<Self>) {
        sim.register::<Purse>();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        sim.spawn(Prefab::new("purse")).with(Purse::default()).owner(player);
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        sim.despawn_owned(player);
    }

    fn sanitize(&self, input: u8) -> u8 {
        input.min(200)
    }

    fn apply(&self, sim: &mut Sim<Self>, _: Player, gift: &u8) {
        sim.each(|_, purse: &mut Purse| {
            purse.coins = purse.coins.wrapping_mul(3) ^ u32::from(*gift)
        });
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|cx, purse: &mut Purse| purse.coins = purse.coins.wrapping_add(cx.input().into()));
        let tick = sim.tick();
        sim.emit(tick).verified_only();
    }
}

/// An input that changes every five ticks.
pub fn held(player: Player, tick: Tick) -> u8 {
    mix(player.0.into(), u64::from((tick.0 + u32::from(player.0)) / 5)) as u8
}

pub fn purses(seed: u64, link: Link) -> Rig<Purses> {
    Rig::new(seed, link, |request| held(request.player, request.tick))
}

pub fn link(rtt_ms: u32, jitter_ms: u32, loss_percent: u32) -> Link {
    Link::new(rtt_ms.into(), jitter_ms.into(), loss_percent.into())
}

/// Peers of [`Purses`] that have started.
pub fn peers(
    seed: u64,
    seats: u8,
    link: Link,
    build: impl Fn(Builder<Purses>) -> Builder<Purses>,
) -> Rig<Purses> {
    let mut rig = purses(seed, link);
    (0..seats).for_each(|seat| rig.add(seat.into(), build(peer(Purses, 0, seat, seats))));
    rig.start();
    rig
}

/// Adds a server with a client on each of `seats`, and starts them.
pub fn serve<G: Game>(
    rig: &mut Rig<G>,
    game: impl Fn() -> G,
    config: G::Config,
    seats: u8,
    replication: Replication,
) {
    rig.add(
        SERVER,
        Session::server(game(), config).seats(seats).replication(replication).wait_for(seats),
    );
    (0..seats).for_each(|seat| rig.add(seat.into(), client(game(), config, seat, seats)));
    rig.start();
}

pub fn served(seed: u64, seats: u8, link: Link, replication: Replication) -> Rig<Purses> {
    let mut rig = purses(seed, link);
    serve(&mut rig, || Purses, 0, seats, replication);
    rig
}

pub fn minimal(link: Link) -> Rig<Minimal> {
    Rig::new(1, link, |InputRequest { player, tick, world, .. }| {
        retick_minimal::bot::input(world, player, tick, 1)
    })
}

pub fn arena(link: Link) -> Rig<Arena> {
    Rig::new(1, link, |InputRequest { player, tick, world, .. }| {
        retick_arena::bot::input(world, player, tick, 1)
    })
}

pub fn arena_rules(bodies: u16) -> retick_arena::Rules {
    retick_arena::Rules { bodies, ..Default::default() }
}

/// A spectator of [`Purses`].
pub fn spectator(host: u16, seats: u8) -> Builder<Purses> {
    Session::spectator(Purses, 0, host).seats(seats)
}

impl<G: Game> Node<G> {
    /// Each player who left, with the tick.
    pub fn leaves(&self) -> Vec<(u8, Tick)> {
        self.find(|event| {
            if let Event::Left { player, tick } = event { Some((player.0, *tick)) } else { None }
        })
    }

    /// Drops what the rig has noted, for a match too long to keep it all.
    pub fn forget(&mut self) {
        self.events = Vec::new();
        self.log = self.log.pop_last().into_iter().collect();
    }

    pub fn count(&self, is_wanted: impl Fn(&Event<G::Event>) -> bool) -> usize {
        self.events.iter().filter(|event| is_wanted(event)).count()
    }

    pub fn end_reason(&self) -> Option<EndReason> {
        if let Status::Ended(reason) = self.session.status() { Some(reason.clone()) } else { None }
    }

    pub fn desyncs(&self) -> Vec<retick_netcode::Desync> {
        self.find(
            |event| if let Event::Desync(desync) = event { Some((**desync).clone()) } else { None },
        )
    }
}

impl Node<Purses> {
    /// The ticks whose bell was heard, in the order of hearing.
    pub fn bells(&self) -> Vec<u32> {
        self.find(|event| match event {
            Event::Notice(retick_netcode::Notice {
                what: retick_netcode::What::Event(tick),
                ..
            }) => Some(tick.0),
            _ => None,
        })
    }

    /// Asserts that every input of `player` that it recorded is the one that was given.
    #[track_caller]
    pub fn assert_no_input_lost(&self, player: Player) {
        for (&tick, (record, _)) in
            self.log.iter().filter(|(_, (record, _))| record.players.contains(player))
        {
            assert_eq!(
                record.inputs[player.index()].input,
                held(player, tick).min(200),
                "at tick {tick}"
            );
        }
    }
}
