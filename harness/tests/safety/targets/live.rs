//! A match in which one node turns rogue. All that it sends is properly sealed, so it reaches the
//! session. Nobody may panic; and if the rogue is a client or a spectator, the others must play on
//! in step.

use std::collections::BTreeMap;
use std::time::Duration;

use retick::engine::DeltaCodec;
use retick::{Player, State};
use retick_netcode::{OnDesync, Replication, Session, Status};

use super::forger::{
    ANSWER, CONTROL, FRAGMENT, Forger, HELLO, PACKET, PROBE, is_handshake, rewrite,
};
use super::game::{Plant, Race, Rules};
use super::script::Script;
use super::stage::{Builder, Datagram, Stage};
use super::worlds::delta;

const NODES: u16 = 4;
/// It watches node 0, which is the server if there is one.
const SPECTATOR: u16 = 3;
const RULES: Rules = Rules { finish_tick: 40 };

#[derive(Clone, Copy)]
struct Cast {
    /// With none, nodes 0 to 2 are peers.
    server: Option<Replication>,
    on_desync: OnDesync,
    rogue: u16,
}

impl Cast {
    fn builder(self, address: u16) -> Builder {
        let seat = address as u8;
        let builder = match (self.server, address) {
            (_, SPECTATOR) => Session::spectator(Race, RULES, 0),
            (Some(replication), 0) => {
                Session::server(Race, RULES).local(0).replication(replication)
            }
            (Some(_), _) => Session::client(Race, RULES, 0).local(seat).window_ticks(16),
            (None, _) => {
                let others = (0..3).filter(|&other| other != seat);
                others.fold(Session::peer(Race, RULES).local(seat), |peer, other| {
                    peer.remote(other, other.into())
                })
            }
        };
        builder.seats(3).on_desync(self.on_desync).timeout(Duration::from_secs(1))
    }

    /// Whether the others have no need to believe the rogue.
    fn is_contained(self) -> bool {
        self.rogue == SPECTATOR || self.server.is_some() && self.rogue != 0
    }
}

struct Play<'a> {
    script: Script<'a>,
    cast: Cast,
    stage: Stage,
    /// By the address of the other end.
    forgers: BTreeMap<u16, Forger>,
    /// How many more of the rogue's datagrams to each address are spoiled.
    to_spoil: [usize; NODES as usize],
    /// A node that is cut off, and for how many more frames.
    cut_off: (u16, usize),
}

impl Play<'_> {
    fn frame(&mut self) {
        self.cut_off.1 = self.cut_off.1.saturating_sub(1);
        for mut datagram in self.stage.step() {
            let Datagram { from, to, .. } = datagram;
            if self.cut_off.1 > 0 && [from, to].contains(&self.cut_off.0) {
                continue;
            }
            if from == self.cast.rogue {
                datagram.bytes = self.twist(to, &datagram.bytes);
            } else if to == self.cast.rogue {
                self.forgers.entry(from).or_default().observe(&datagram.bytes, false);
            }
            self.stage.deliver(datagram);
        }
    }

    fn twist(&mut self, to: u16, datagram: &[u8]) -> Vec<u8> {
        let (forger, left) =
            (self.forgers.entry(to).or_default(), &mut self.to_spoil[usize::from(to)]);
        let is_spoiled = core::mem::replace(left, left.saturating_sub(1)) > 0;
        let spoil = |bytes: &mut Vec<u8>| _ = is_spoiled.then(|| self.script.spoil(bytes));
        forger.observe(datagram, true);
        match datagram[0] {
            HELLO | ANSWER => rewrite(datagram, spoil),
            // A probe would bring the real node's numbers in among the forged ones.
            PROBE => Vec::new(),
            _ if is_handshake(datagram) => datagram.to_vec(),
            _ => forger.reseal(datagram, spoil),
        }
    }

    /// A message of any kind. A world in it may be spoiled, and still has the right hash.
    fn message(&mut self) -> (Vec<u8>, Vec<u8>) {
        let (script, session) = (&mut self.script, self.stage.session(self.cast.rogue));
        let (start, tick) =
            (session.starting_world(), session.verified().tick().back(script.below(24) as u32));
        let (mut world, mut body) =
            (start.clone(), delta(session.world_at(tick).unwrap_or(start), start));
        (0..script.below(3)).for_each(|_| script.spoil(&mut body));
        let mut opening = vec![script.below(5) as u8];
        match opening[0] {
            0 => {
                _ = DeltaCodec::default().decode(&body, start, &mut world).map(|()| {
                    ((world.tick(), world.hash()), (u64::from(script.byte()), script.byte() & 1))
                        .append_to(&mut opening);
                });
                body.insert(0, 0);
            }
            1 => (tick, script.byte() & 1).append_to(&mut opening),
            3 => {}
            _ => tick.append_to(&mut opening),
        }
        (opening, body)
    }

    fn inject(&mut self, how: usize, to: u16) {
        let message = (how > 2).then(|| self.message());
        let Some(forger) = self.forgers.get_mut(&to).filter(|forger| forger.is_ready()) else {
            return;
        };
        let datagrams = match message {
            Some((opening, body)) => forger.message(&opening, &body),
            None => vec![forger.seal([PACKET, FRAGMENT, CONTROL][how], self.script.bytes(40))],
        };
        for bytes in datagrams {
            self.stage.deliver(Datagram { from: self.cast.rogue, to, bytes });
        }
    }

    fn act(&mut self) {
        let (what, rogue) = (self.script.below(20), self.cast.rogue);
        let node = self.script.below(NODES.into()) as u16;
        // Clients and spectators have only one link.
        let to = if self.cast.is_contained() { 0 } else { node };
        match what {
            0..=6 => self.inject(what, to),
            7..=12 => self.to_spoil[usize::from(to)] = 1 + self.script.below(3),
            13 => (0..self.script.below(40)).for_each(|count| {
                _ = self.stage.session(node).command(Player(node as u8), Plant(count as u8));
            }),
            14 => _ = self.stage.session(node).restart(RULES),
            15 => {
                let session = self.stage.session(rogue);
                session.tamper_at(session.verified().tick() + 1);
            }
            16 => self.stage.start(rogue, self.cast.builder(rogue)),
            17 if self.cast.is_contained() => self.cut_off = (rogue, self.script.below(80)),
            17 => self.cut_off = (node, self.script.below(80)),
            18 if !self.cast.is_contained() => self.stage.start(node, self.cast.builder(node)),
            _ => (0..self.script.below(40)).for_each(|_| self.frame()),
        }
    }

    fn assert_the_others_play_on(&mut self) {
        let rogue = self.cast.rogue;
        let tick = self.stage.session(0).verified().tick();
        (0..8).for_each(|_| self.frame());
        let hash = self.stage.session(0).hash_at(tick + 1);
        for node in (0..SPECTATOR).filter(|&node| node != rogue) {
            let session = self.stage.session(node);
            assert_eq!(*session.status(), Status::Playing, "node {node}");
            assert!(hash.is_some() && session.hash_at(tick + 1) == hash, "node {node}");
        }
    }
}

pub fn run(bytes: &[u8]) -> bool {
    let mut script = Script(bytes);
    let cast = Cast {
        server: [None, None, Some(Replication::Inputs), Some(Replication::State)][script.below(4)],
        on_desync: [OnDesync::Report, OnDesync::Resync, OnDesync::Stop][script.below(3)],
        rogue: script.below(NODES.into()) as u16,
    };
    let (stage, forgers, to_spoil, cut_off) = Default::default();
    let mut play = Play { script, cast, stage, forgers, to_spoil, cut_off };
    (0..NODES).for_each(|address| play.stage.start(address, cast.builder(address)));
    (0..16).for_each(|_| play.frame());
    while !play.script.is_over() {
        play.act();
        play.frame();
    }
    (0..4).for_each(|_| play.frame());
    if cast.is_contained() {
        play.assert_the_others_play_on();
    }
    play.forgers.values().any(Forger::is_ready)
}
