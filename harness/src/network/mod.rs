//! A network in memory whose clock is moved by hand and whose every accident comes from a seed.

mod link;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt::Debug;
use std::hash::Hash;
use std::io;
use std::time::Duration;

use retick_netcode::Transport;

pub use link::Link;
use link::Path;

use crate::chance::Chance;

/// The most datagrams on their way to one address or waiting there, as a socket's buffer is bounded
/// too.
const MAX_QUEUED_DATAGRAMS: usize = 1 << 14;

/// Which of a node's datagrams an [`Outage`] takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Those that it sends and those sent to it.
    #[default]
    Both,
    /// Those that it sends.
    Send,
    /// Those sent to it.
    Receive,
}

/// Extra loss on the links of one address, for a time. See [`SimulatedNetwork::disturb`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outage<A> {
    /// Whose links.
    pub node: A,
    /// Only the link to this address; with `None`, all of them.
    pub toward: Option<A>,
    /// Which way.
    pub direction: Direction,
    /// The share of datagrams that vanish.
    pub loss_percent: f64,
    /// When it ends, on the network's clock.
    pub until: Duration,
}

impl<A: PartialEq> Outage<A> {
    /// Nothing reaches or leaves `node` until then.
    pub fn blackout(node: A, until: Duration) -> Self {
        Self { node, toward: None, direction: Direction::Both, loss_percent: 100.0, until }
    }

    fn covers(&self, from: &A, to: &A) -> bool {
        let joins = |near: &A, far: &A| {
            self.node == *near && self.toward.as_ref().is_none_or(|only| only == far)
        };
        self.direction != Direction::Receive && joins(from, to)
            || self.direction != Direction::Send && joins(to, from)
    }
}

/// What one address has sent and received, in UDP payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Lost ones included.
    pub packets_sent: u64,
    /// Lost ones included.
    pub bytes_sent: u64,
    /// Duplicates and damaged ones included.
    pub bytes_received: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct InFlight {
    arrival: Duration,
    /// Keeps datagrams that arrive at the same moment in the order of sending.
    number: u64,
    from: usize,
    bytes: Vec<u8>,
}

struct Endpoint<A> {
    address: A,
    inbox: BinaryHeap<Reverse<InFlight>>,
    /// By the number of the other end.
    paths: BTreeMap<usize, Path>,
    traffic: Traffic,
}

/// A network for tests. The same seed and the same calls give the same deliveries on every
/// platform.
///
/// ```
/// use std::time::Duration;
/// use retick_harness::network::{Link, SimulatedNetwork};
/// use retick_netcode::Transport;
///
/// let mut network = SimulatedNetwork::new(7, 60, Link::new(100.0, 0.0, 0.0));
/// network.socket("a").send(&"b", b"hello")?;
/// let mut buffer = [0; 16];
/// assert_eq!(network.socket("b").receive(&mut buffer)?, None);
/// network.advance_to(Duration::from_millis(50));
/// assert_eq!(network.socket("b").receive(&mut buffer)?, Some((5, "a")));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct SimulatedNetwork<A> {
    /// How every link behaves. It can be changed at any time.
    pub link: Link,
    seed: u64,
    tick_rate: u16,
    now: Duration,
    numbers: BTreeMap<A, usize>,
    endpoints: Vec<Endpoint<A>>,
    outages: Vec<Outage<A>>,
    datagrams: u64,
    entropy: Chance,
}

impl<A: Clone + Ord> SimulatedNetwork<A> {
    /// A network at time zero. `tick_rate` gives [`Link::burst_ticks`] its unit.
    pub fn new(seed: u64, tick_rate: u16, link: Link) -> Self {
        Self {
            link,
            seed,
            tick_rate,
            now: Duration::ZERO,
            numbers: BTreeMap::new(),
            endpoints: Vec::new(),
            outages: Vec::new(),
            datagrams: 0,
            entropy: Chance::of(&[seed]),
        }
    }

    /// The network's clock.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Moves the clock, which never goes back.
    pub fn advance_to(&mut self, now: Duration) {
        self.now = self.now.max(now);
        self.outages.retain(|outage| outage.until > now);
    }

    /// The transport of the node at `address`, to hand to one call of its session.
    pub fn socket(&mut self, address: A) -> Socket<'_, A> {
        Socket { number: self.number_of(&address), network: self }
    }

    /// Starts an outage. It takes datagrams as they are sent, so those on their way still arrive.
    pub fn disturb(&mut self, outage: Outage<A>) {
        self.outages.push(outage);
    }

    /// Ends every outage.
    pub fn calm(&mut self) {
        self.outages.clear();
    }

    /// Drops what has arrived at `address`, as happens while no process listens there.
    pub fn discard(&mut self, address: A) {
        let number = self.number_of(&address);
        while self.take_arrived(number).is_some() {}
    }

    /// The totals of `address`.
    pub fn traffic(&self, address: &A) -> Traffic {
        self.numbers.get(address).map(|&number| self.endpoints[number].traffic).unwrap_or_default()
    }

    fn number_of(&mut self, address: &A) -> usize {
        *self.numbers.entry(address.clone()).or_insert_with(|| {
            let (inbox, paths, traffic) = Default::default();
            self.endpoints.push(Endpoint { address: address.clone(), inbox, paths, traffic });
            self.endpoints.len() - 1
        })
    }

    fn take_arrived(&mut self, number: usize) -> Option<InFlight> {
        let inbox = &mut self.endpoints[number].inbox;
        (inbox.peek()?.0.arrival <= self.now).then(|| inbox.pop())?.map(|first| first.0)
    }

    fn carry(&mut self, from: usize, address: &A, datagram: &[u8]) {
        let (to, link) = (self.number_of(address), self.link);
        let tick = (self.now.as_nanos() * u128::from(self.tick_rate) / 1_000_000_000) as u64;
        let sender = &mut self.endpoints[from];
        sender.traffic.packets_sent += 1;
        sender.traffic.bytes_sent += datagram.len() as u64;
        let stream = [self.seed, from as u64, to as u64];
        let path = sender.paths.entry(to).or_insert_with(|| Path::new(Chance::of(&stream), tick));
        let mut outages =
            self.outages.iter().filter(|outage| outage.covers(&sender.address, address));
        if path.loses(&link, tick) || outages.any(|outage| path.chance.percent(outage.loss_percent))
        {
            return;
        }
        let copies = [true, path.chance.percent(link.duplicate_percent)].map(|is_sent| {
            let mut bytes = is_sent.then(|| datagram.to_vec())?;
            if path.chance.percent(link.corrupt_percent) {
                path.damage(&mut bytes);
            }
            self.datagrams += 1;
            Some(InFlight {
                arrival: self.now + path.delay(&link),
                number: self.datagrams,
                from,
                bytes,
            })
        });
        let inbox = &mut self.endpoints[to].inbox;
        let room = MAX_QUEUED_DATAGRAMS - inbox.len();
        inbox.extend(copies.into_iter().flatten().take(room).map(Reverse));
    }
}

/// One node's end of a [`SimulatedNetwork`].
pub struct Socket<'a, A> {
    network: &'a mut SimulatedNetwork<A>,
    number: usize,
}

impl<A: Clone + Ord + Hash + Debug + Send + Sync + 'static> Transport for Socket<'_, A> {
    type Address = A;

    fn send(&mut self, to: &A, datagram: &[u8]) -> io::Result<()> {
        self.network.carry(self.number, to, datagram);
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, A)>> {
        Ok(self.network.take_arrived(self.number).map(|InFlight { from, bytes, .. }| {
            let len = bytes.len().min(buffer.len());
            buffer[..len].copy_from_slice(&bytes[..len]);
            self.network.endpoints[self.number].traffic.bytes_received += len as u64;
            (len, self.network.endpoints[from].address.clone())
        }))
    }

    fn write_address(&self, address: &A, out: &mut Vec<u8>) {
        let number = self.network.endpoints.iter().position(|known| known.address == *address);
        out.extend(number.into_iter().flat_map(|number| (number as u32).to_le_bytes()));
    }

    fn read_address(&self, bytes: &[u8], _: &A) -> Option<A> {
        let number = u32::from_le_bytes(bytes.try_into().ok()?);
        self.network.endpoints.get(number as usize).map(|known| known.address.clone())
    }

    fn entropy(&mut self) -> [u8; 32] {
        std::array::from_fn(|_| self.network.entropy.bits() as u8)
    }
}
