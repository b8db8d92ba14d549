//! Two players in a match, who act on planned ticks while a test watches every frame of the first.
//!
//! Ticks count from an origin, at which all is calm. A player hears of what the other did on a tick
//! when that tick is verified, so what is expected of a frame follows from its `now` and its
//! `known`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::{Certainty, Event, Notice, Replication, Session, View};

use crate::rig::{self, Builder, Rig, SERVER};

pub const ME: Player = Player(0);
pub const FOE: Player = Player(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Peers,
    Server(Replication),
}

pub const SERVED: Topology = Topology::Server(Replication::Inputs);

/// Runs `test` between peers, and then under a server.
pub fn both(mut test: impl FnMut(Topology)) {
    for topology in [Topology::Peers, SERVED] {
        println!("{topology:?}");
        test(topology);
    }
}

/// Like [`both`], and then under a server that sends state.
pub fn all_three(mut test: impl FnMut(Topology)) {
    both(&mut test);
    println!("with state");
    test(Topology::Server(Replication::State));
}

impl Topology {
    /// A link over which a player runs about `ticks` ahead of what is verified.
    pub fn link_for_lead(self, ticks: u32) -> Link {
        let round_trip_ticks = if self == Self::Peers { 2 * ticks - 1 } else { ticks - 2 };
        Link::new(f64::from(round_trip_ticks) * 1000.0 / 60.0, 0.0, 0.0)
    }
}

/// The first player's session after one update.
pub struct Frame<'a, G: Game> {
    /// The newest predicted tick.
    pub now: i32,
    /// The newest verified tick.
    pub known: i32,
    pub predicted: &'a World,
    pub verified: &'a World,
    pub view: View<'a, G>,
    pub session: &'a Session<G, u16>,
    /// Those of this update.
    pub events: &'a [Event<G::Event>],
}

impl<G: Game> Frame<'_, G> {
    pub fn notices(&self) -> impl Iterator<Item = &Notice<G::Event>> {
        notices(self.events)
    }
}

impl<G: Game> std::fmt::Display for Frame<'_, G> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "on tick {}, with {} verified", self.now, self.known)
    }
}

fn notices<E>(events: &[Event<E>]) -> impl Iterator<Item = &Notice<E>> {
    events
        .iter()
        .filter_map(|event| if let Event::Notice(notice) = event { Some(notice) } else { None })
}

struct Planned<C> {
    tick: Tick,
    key: PredictionKey,
    after: Option<PredictionKey>,
    command: C,
}

type Holds<I> = Rc<RefCell<BTreeMap<(Player, Tick), I>>>;

pub struct Pair<G: Game> {
    pub rig: Rig<G>,
    pub origin: Tick,
    game: G,
    holds: Holds<G::Input>,
    plan: Vec<Planned<G::Command>>,
    keys_made: [u32; 2],
    /// How many events each player had had by the origin.
    events_before: [usize; 2],
}

impl<G: Game + Clone> Pair<G> {
    /// Players who are updated 120 times a second, so that no frame runs two ticks.
    pub fn new(game: G, config: G::Config, topology: Topology, link: Link) -> Self {
        Self::tuned(game, config, (topology, link), |builder| builder)
    }

    pub fn tuned(
        game: G,
        config: G::Config,
        (topology, link): (Topology, Link),
        tune: impl Fn(Builder<G>) -> Builder<G>,
    ) -> Self {
        let holds = Holds::<G::Input>::default();
        let held = Rc::clone(&holds);
        let mut rig = Rig::new(7, link, move |request| {
            let so_far = (request.player, Tick(0))..=(request.player, request.tick);
            held.borrow().range(so_far).next_back().map(|(_, input)| *input).unwrap_or_default()
        });
        rig.frames_per_second = 120;
        if let Topology::Server(replication) = topology {
            rig.add(
                SERVER,
                Session::server(game.clone(), config).seats(2).replication(replication),
            );
        }
        for seat in [0, 1] {
            let builder = match topology {
                Topology::Peers => rig::peer(game.clone(), config, seat, 2).window_ticks(40),
                Topology::Server(_) => rig::client(game.clone(), config, seat, 2),
            };
            rig.add(seat.into(), tune(builder));
        }
        rig.start();
        let (plan, origin) = (Vec::new(), Tick(0));
        let mut pair =
            Self { rig, origin, game, holds, plan, keys_made: [0; 2], events_before: [0; 2] };
        pair.rest(240);
        pair
    }

    pub fn me(&mut self) -> &mut Session<G, u16> {
        self.rig.session(0)
    }

    fn head(&self, player: Player) -> Tick {
        self.rig.nodes[&player.0.into()].session.predicted().tick()
    }

    pub fn tick(&self, tick: i32) -> Tick {
        Tick(self.origin.0.strict_add_signed(tick))
    }

    /// Lets time pass, then counts ticks from one that neither player has reached.
    pub fn rest(&mut self, ticks: u32) {
        self.rig.run(ticks * self.rig.frames_per_second / 60);
        self.origin = self.head(ME).max(self.head(FOE)) + 2;
        self.events_before = [0, 1].map(|address| self.rig.node(address).events.len());
    }

    /// Has `player` hold `input` from `tick` on.
    pub fn hold(&mut self, tick: i32, player: Player, input: G::Input) {
        self.holds.borrow_mut().insert((player, self.tick(tick)), input);
    }

    /// Has `player` give a command on `tick`. Each player's must be planned in order.
    pub fn order(&mut self, tick: i32, player: Player, command: G::Command) -> PredictionKey {
        self.keys_made[player.index()] += 1;
        let key = PredictionKey { player, number: self.keys_made[player.index()] };
        self.plan.push(Planned { tick: self.tick(tick), key, after: None, command });
        key
    }

    pub fn order_after(
        &mut self,
        tick: i32,
        earlier: PredictionKey,
        command: G::Command,
    ) -> PredictionKey {
        let key = self.order(tick, earlier.player, command);
        self.plan.last_mut().unwrap().after = Some(earlier);
        key
    }

    /// Has `player` give a command, waits until everybody has verified it, and moves the origin
    /// past that.
    pub fn prepare(&mut self, player: Player, command: G::Command) -> PredictionKey {
        self.rest(0);
        let key = self.order(0, player, command);
        while self.rig.nodes.values().any(|node| node.session.verified().verdict(key).is_none()) {
            self.step();
        }
        self.rest(2);
        key
    }

    /// Runs one frame.
    pub fn step(&mut self) -> Frame<'_, G> {
        let next = [ME, FOE].map(|player| self.head(player) + 1);
        for due in
            self.plan.extract_if(.., |planned| planned.tick <= next[planned.key.player.index()])
        {
            let session = self.rig.session(due.key.player.0.into());
            let key = match due.after {
                Some(earlier) => session.command_after(earlier, due.command),
                None => session.command(due.key.player, due.command),
            };
            assert_eq!(key, Ok(due.key));
        }
        let seen = self.rig.node(0).events.len();
        self.rig.step();
        let node = &self.rig.nodes[&0];
        let (session, events) = (&node.session, &node.events[seen..]);
        let (predicted, verified) = (session.predicted(), session.verified());
        let [now, known] =
            [predicted, verified].map(|world| world.tick().0 as i32 - self.origin.0 as i32);
        Frame { now, known, predicted, verified, view: session.view(), session, events }
    }

    /// Shows `look` each frame, up to the first on tick `last`.
    pub fn watch(&mut self, last: i32, mut look: impl FnMut(&Frame<G>)) {
        for _ in 0..10_000 {
            let frame = self.step();
            look(&frame);
            if frame.now >= last {
                return;
            }
        }
        panic!("the match is stuck");
    }

    pub fn run_to(&mut self, tick: i32) {
        self.watch(tick, |_| {});
    }

    /// What `player` has been told since the origin.
    pub fn events(&self, player: Player) -> &[Event<G::Event>] {
        &self.rig.nodes[&player.0.into()].events[self.events_before[player.index()]..]
    }

    pub fn notices(&self, player: Player) -> impl Iterator<Item = &Notice<G::Event>> {
        notices(self.events(player))
    }

    /// How sure `player` was, each time, of the notices that `wanted` picks.
    pub fn certainties(
        &self,
        player: Player,
        wanted: impl Fn(&Notice<G::Event>) -> bool,
    ) -> Vec<Certainty> {
        self.notices(player)
            .filter(|notice| wanted(notice))
            .map(|notice| notice.certainty)
            .collect()
    }

    pub fn verdicts(&self, player: Player) -> Vec<(PredictionKey, Verdict)> {
        let verdict = |event: &Event<_>| match *event {
            Event::Verdict { key, verdict } => Some((key, verdict)),
            _ => None,
        };
        self.events(player).iter().filter_map(verdict).collect()
    }

    /// Plays on for a second. Then every node must agree with an offline run, and have settled each
    /// of its keys and notices once, and have heard of no other's key.
    #[track_caller]
    pub fn finish(mut self) {
        self.rig.run(self.rig.frames_per_second);
        self.rig.assert_agreement(self.game.clone());
        for (&address, node) in &self.rig.nodes {
            let made = self.keys_made.get(usize::from(address)).copied().unwrap_or(0);
            let judged = node.find(|event| match event {
                Event::Verdict { key, .. } => Some((u16::from(key.player.0), key.number)),
                _ => None,
            });
            assert_eq!(judged, (1..=made).map(|number| (address, number)).collect::<Vec<_>>());
            assert!(
                notices(&node.events)
                    .filter_map(|it| it.key)
                    .all(|key| address == u16::from(key.player.0))
            );
            assert_settled_once(&node.events, node.session.verified().tick().back(10));
        }
    }
}

/// A prediction for a tick past `settled_by` may still be open.
#[track_caller]
fn assert_settled_once<E>(events: &[Event<E>], settled_by: Tick) {
    use Certainty::*;
    let mut stories = BTreeMap::<_, (Tick, Vec<_>)>::new();
    for notice in notices(events) {
        stories.entry(notice.id).or_insert((notice.tick, Vec::new())).1.push(notice.certainty);
    }
    for (id, (tick, story)) in stories {
        let is_open = story == [Predicted] && tick > settled_by;
        let is_settled = matches!(story[..], [Unpredicted] | [Predicted, Confirmed | Cancelled]);
        assert!(is_open || is_settled, "{id:?} of tick {tick} was {story:?}");
    }
}
