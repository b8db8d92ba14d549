//! Plays the script under ggrs, on a network that delays by frames, and under Retick's own peers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ggrs::{DesyncDetection, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder};
use retick::{Player, Players, PredictionKey, Tick, Verdict};
use retick_netcode::ggrs::{Adapter, Config, GgrsSession};
use retick_netcode::transport::MemoryNetwork;
use retick_netcode::{Event, Session, Status};

use crate::game::{self, Bid, Market};

pub type Builder = SessionBuilder<Config<Market, u8>>;
pub type Peer = Node<P2PSession<Config<Market, u8>>>;

/// What ggrs's own UDP socket reads of a datagram. It drops a longer message, which it cannot
/// parse.
const MOST_MESSAGE_BYTES: u64 = 4096;

type Inbox = VecDeque<(u32, u8, Message)>;

#[derive(Clone)]
pub struct Network {
    inboxes: Arc<Mutex<BTreeMap<u8, Inbox>>>,
    /// A message waits for this many polls of its receiver, so that guesses go wrong.
    delay_polls: u32,
    too_long: Arc<AtomicU32>,
}

impl Network {
    pub fn with_delay(delay_polls: u32) -> Self {
        Self { inboxes: Arc::default(), delay_polls, too_long: Arc::default() }
    }

    /// How many messages were dropped for their length.
    pub fn too_long(&self) -> u32 {
        self.too_long.load(Ordering::Relaxed)
    }
}

impl Default for Network {
    fn default() -> Self {
        Self::with_delay(4)
    }
}

pub struct Socket(pub Network, pub u8);

impl NonBlockingSocket<u8> for Socket {
    fn send_to(&mut self, message: &Message, to: &u8) {
        let Network { inboxes, delay_polls, too_long } = &self.0;
        if bincode::serialized_size(message).unwrap() > MOST_MESSAGE_BYTES {
            too_long.fetch_add(1, Ordering::Relaxed);
            return;
        }
        inboxes.lock().unwrap().entry(*to).or_default().push_back((
            *delay_polls,
            self.1,
            message.clone(),
        ));
    }

    fn receive_all_messages(&mut self) -> Vec<(u8, Message)> {
        let mut inboxes = self.0.inboxes.lock().unwrap();
        let inbox = inboxes.entry(self.1).or_default();
        inbox.iter_mut().for_each(|waiting| waiting.0 -= 1);
        let due = std::iter::from_fn(|| inbox.pop_front_if(|waiting| waiting.0 == 0));
        due.map(|(_, from, message)| (from, message)).collect()
    }
}

/// The description of the peer at `address`, in a match whose seats are at `addresses`.
pub fn builder(address: u8, addresses: &[u8]) -> Builder {
    // No test may depend on how fast it runs.
    let never = Duration::from_secs(3600);
    let builder = Builder::new()
        .with_num_players(addresses.len())
        .unwrap()
        .with_disconnect_timeout(never)
        .with_disconnect_notify_delay(never)
        .with_desync_detection_mode(DesyncDetection::On { interval: 1 });
    addresses.iter().enumerate().fold(builder, |builder, (seat, &at)| {
        let kind = if at == address { PlayerType::Local } else { PlayerType::Remote(at) };
        builder.add_player(kind, seat).unwrap()
    })
}

/// An adapter that plays the script, with all that it has verified and told.
pub struct Node<S> {
    pub adapter: Adapter<Market, S>,
    pub hashes: Vec<u64>,
    pub events: Vec<Event<Bid>>,
    pub keys: Vec<PredictionKey>,
    /// The hash that each tick had when it was new.
    pub first_hashes: BTreeMap<Tick, u64>,
    pub inputs_read: Vec<(Player, Tick)>,
    local: Players,
    bid_through: Tick,
}

impl Peer {
    pub fn start(builder: Builder, network: &Network, address: u8) -> Self {
        let session = builder.start_p2p_session(Socket(network.clone(), address)).unwrap();
        let local =
            session.local_player_handles().into_iter().map(|seat| Player(seat as u8)).collect();
        Self::new(session, local)
    }
}

impl<S: GgrsSession<Market>> Node<S> {
    pub fn new(session: S, local: Players) -> Self {
        Self {
            adapter: Adapter::new(Market::default(), (), 60, session).unwrap(),
            hashes: Vec::new(),
            events: Vec::new(),
            keys: Vec::new(),
            first_hashes: BTreeMap::new(),
            inputs_read: Vec::new(),
            local,
            bid_through: Tick(0),
        }
    }

    pub fn frame(&mut self) {
        let (adapter, next) = (&mut self.adapter, self.bid_through + 1);
        let has_ended = matches!(self.events.last(), Some(Event::Ended(_)));
        if adapter.predicted().tick() == self.bid_through && !has_ended {
            self.bid_through = next;
            for (player, (first, second)) in scripted_bids(self.local, next) {
                let key = adapter.command(player, first).unwrap();
                self.keys.push(key);
                self.keys.extend(second.map(|bid| adapter.command_after(key, bid).unwrap()));
            }
        }
        let advanced = adapter.advance(|request| {
            self.inputs_read.push((request.player, request.tick));
            game::input(request.player, request.tick)
        });
        advanced.unwrap();
        self.first_hashes.entry(adapter.predicted().tick()).or_insert(adapter.predicted().hash());
        let new = (self.hashes.len() as u32..=adapter.verified().tick().0).map(Tick);
        self.hashes.extend(new.map(|tick| adapter.world_at(tick).unwrap().hash()));
        self.events.extend(adapter.take_events());
    }

    pub fn verdicts(&self) -> Vec<(PredictionKey, Verdict)> {
        verdicts(&self.events)
    }
}

fn scripted_bids(
    players: Players,
    tick: Tick,
) -> impl Iterator<Item = (Player, (Bid, Option<Bid>))> {
    players.iter().filter_map(move |player| Some((player, game::bids(player, tick)?)))
}

pub fn verdicts(events: &[Event<Bid>]) -> Vec<(PredictionKey, Verdict)> {
    let verdict = |event: &Event<Bid>| match *event {
        Event::Verdict { key, verdict } => Some((key, verdict)),
        _ => None,
    };
    events.iter().filter_map(verdict).collect()
}

/// The hash of each of the first `ticks` under Retick's own peers, one for each seat, and seat 0's
/// events.
pub fn under_retick(seats: u8, ticks: usize) -> (Vec<u64>, Vec<Event<Bid>>) {
    let network = MemoryNetwork::default();
    let start = |seat: u8| {
        let builder = Session::peer(Market::default(), ()).local(seat);
        let others = (0..seats).filter(|&other| other != seat);
        let session =
            others.fold(builder, |builder, other| builder.remote(other, other.into())).start();
        (session.unwrap(), network.socket(seat.into()), Tick(0))
    };
    let (mut peers, mut hashes) = ((0..seats).map(start).collect::<Vec<_>>(), Vec::new());
    // Four updates to a tick, so that each tick's bids are issued before its input is read.
    for now in (0..8 * ticks as u32).map(|update| Duration::from_secs(1) * update / 240) {
        for (session, socket, bid_through) in &mut peers {
            session.poll(now, socket).unwrap();
            if *session.status() == Status::Playing && session.predicted().tick() == *bid_through {
                *bid_through += 1;
                for (player, (first, second)) in
                    scripted_bids(session.local_players(), *bid_through)
                {
                    let key = session.command(player, first).unwrap();
                    second.into_iter().for_each(|bid| _ = session.command_after(key, bid).unwrap());
                }
            }
            session
                .update(now, socket, |request| game::input(request.player, request.tick))
                .unwrap();
        }
        let known = (hashes.len() as u32..).map_while(|tick| peers[0].0.hash_at(Tick(tick)));
        hashes.extend(known);
    }
    (hashes[..ticks].to_vec(), peers[0].0.take_events().collect())
}
