//! What every kind of session has: the timeline, the links, the clock and the keys.

use core::time::Duration;

use retick::math::Fx;
use retick::{Game, Player, Players, PredictionKey, World};

use super::keys::Keys;
use super::options::{InputDelay, Options};
use super::stats::Stats;
use crate::event::{EndReason, Event, Node};
use crate::limits::{MAX_INPUT_DELAY_TICKS, MAX_SESSION_AGE};
use crate::pacing::{Pacer, in_ticks};
use crate::timeline::Timeline;
use crate::transport::Address;
use crate::view::Showing;
use crate::wire::bits::{BitReader, BitWriter};
use crate::wire::endpoint::{Endpoint, LinkId};
use crate::wire::link::Farewell;

/// How far a session has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is waiting for the others, or for the world of a match in progress.
    Connecting,
    /// It runs ticks and takes commands.
    Playing,
    /// It follows a match in which it has no seat.
    Watching,
    /// It is over.
    Ended(EndReason),
}

/// What a packet is, by who sends it to whom.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PacketKind {
    /// From a peer to a peer.
    Member,
    /// From a host to a client, a spectator or a peer that is joining.
    Frame,
    /// The other way.
    Follow,
}

impl PacketKind {
    #[inline]
    pub fn write(self, bits: &mut BitWriter) {
        if !bits.flag(self == Self::Member) {
            bits.flag(self == Self::Frame);
        }
    }

    #[inline]
    pub fn read(bits: &mut BitReader) -> Option<Self> {
        Some(if bits.flag()? {
            Self::Member
        } else if bits.flag()? {
            Self::Frame
        } else {
            Self::Follow
        })
    }
}

/// Something kept for some of the links.
pub(super) struct PerLink<T>(Vec<Option<T>>);

impl<T> Default for PerLink<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> PerLink<T> {
    pub fn insert(&mut self, link: LinkId, value: T) -> &mut T {
        self.0.resize_with(self.0.len().max(link.0 + 1), || None);
        self.0[link.0].insert(value)
    }

    pub fn remove(&mut self, link: LinkId) -> Option<T> {
        self.0.get_mut(link.0)?.take()
    }

    #[inline]
    pub fn get(&self, link: LinkId) -> Option<&T> {
        self.0.get(link.0)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, link: LinkId) -> Option<&mut T> {
        self.0.get_mut(link.0)?.as_mut()
    }

    /// Every place, taken or not, for a loop that cannot borrow the table.
    #[inline]
    pub fn places(&self) -> impl Iterator<Item = LinkId> + use<T> {
        (0..self.0.len()).map(LinkId)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (LinkId, &T)> + Clone {
        self.0.iter().enumerate().filter_map(|(place, value)| Some((LinkId(place), value.as_ref()?)))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (LinkId, &mut T)> {
        self.0.iter_mut().enumerate().filter_map(|(place, value)| Some((LinkId(place), value.as_mut()?)))
    }
}

pub(super) struct Contact {
    pub node: Node,
    pub interrupted: bool,
    pub recovering: bool,
}

pub(super) struct Base<G: Game, A> {
    pub timeline: Timeline<G>,
    pub net: Endpoint<A>,
    pub contacts: PerLink<Contact>,
    /// Links to close once the present step is over.
    pub closing: Vec<(LinkId, Option<Farewell>)>,
    pub keys: Keys<G>,
    pub pacer: Pacer,
    pub options: Options,
    pub status: Status,
    /// Why the session must end, once the present step is over.
    pub ending: Option<EndReason>,
    /// Why it will end once the others have caught up, and when it stops waiting for them.
    pub leaving: Option<(EndReason, Duration)>,
    pub local: Players,
    pub showing: Showing,
    pub delay_ticks: u32,
    pub most_view_lag: u8,
    pub stats: Stats,
    /// Time since the first update, less the part of any gap between updates past a second. So a
    /// process that hangs does not wake to find that everybody else has timed out.
    pub now: Duration,
    /// `now` in ticks.
    pub clock: Fx,
    /// Since the last update.
    pub elapsed_ticks: Fx,
    pub delay_tuned_at: Duration,
    /// How many more deltas this update may decode.
    pub decodes_left: usize,
}

impl<G: Game, A: Address> Base<G, A> {
    #[inline]
    pub fn tell(&mut self, event: Event<G::Event>) {
        self.timeline.ledger.events.push(event);
    }

    pub fn end(&mut self, reason: EndReason) {
        self.ending.get_or_insert(reason);
    }

    /// Ends the session once the others have all that it played, or after a second.
    pub fn leave(&mut self, reason: EndReason) {
        self.leaving.get_or_insert((reason, self.now + Duration::from_secs(1)));
    }

    #[inline]
    pub fn pass(&mut self, elapsed: Duration) {
        self.now += elapsed.min(Duration::from_secs(1));
        if self.now >= MAX_SESSION_AGE {
            self.end(EndReason::TooOld);
        }
        let clock = in_ticks(self.now, self.options.tick_rate);
        (self.elapsed_ticks, self.clock) = (clock - self.clock, clock);
        self.pacer.pass(self.elapsed_ticks);
    }

    /// Settles every key and predicted event, as no more ticks will be verified.
    pub fn abandon_predictions(&mut self) {
        self.keys.expire_all(&mut self.timeline.ledger.events);
        self.timeline.ledger.cancel_all();
    }

    pub fn round_trip_ticks(&self, link: LinkId) -> Fx {
        in_ticks(self.net.link(link).timing.round_trip(), self.options.tick_rate)
    }

    /// The longest round trip of `links`, in whole ticks.
    pub fn longest_round_trip_ticks(&self, links: impl Iterator<Item = LinkId>) -> u32 {
        links.map(|link| self.round_trip_ticks(link).ceil().floor_int() as u32).max().unwrap_or(0)
    }

    /// Starts to play the local seats, whose commands count on from the verified world's.
    pub fn start_playing(&mut self, as_server: bool) {
        for player in self.local.iter().chain(as_server.then_some(Player::SERVER)) {
            self.open_keys(player);
        }
        self.status = Status::Playing;
        self.tell(Event::Started);
    }

    pub fn open_keys(&mut self, player: Player) {
        let number = self.timeline.world(self.timeline.verified()).last_command(player);
        self.keys.open(PredictionKey { player, number });
        self.timeline.ledger.own_keys_from(player, number.saturating_add(1));
    }

    /// Replaces the verified world of a session that has no links, with one of any tick.
    pub fn go_on_from(&mut self, world: &World) {
        self.abandon_predictions();
        self.timeline.replace(world);
        for player in self.keys.close_all() {
            if player == Player::SERVER || self.local.contains(player) {
                self.open_keys(player);
            }
        }
    }

    /// Moves an automatic input delay a tick toward what the links need, twice a second at most.
    #[inline]
    pub fn tune_delay(&mut self) {
        if self.options.input_delay == InputDelay::Auto
            && self.now >= self.delay_tuned_at + Duration::from_millis(500)
        {
            self.delay_tuned_at = self.now;
            let (wanted, delay) = (self.wanted_delay(), Fx::from_int(self.delay_ticks as i32));
            // Dropping only well below keeps a borderline link from changing it back and forth.
            self.delay_ticks = self.delay_ticks + u32::from(wanted > delay)
                - u32::from(wanted < delay - Fx::from_ratio(3, 2));
            self.delay_ticks = self.delay_ticks.min(MAX_INPUT_DELAY_TICKS)
                * u32::from(wanted > Fx::ZERO || self.delay_ticks > 1);
        }
    }

    fn wanted_delay(&self) -> Fx {
        const COMFORT_TICKS: u32 = 4;
        let trips = self.contacts.iter().filter_map(|(link, contact)| {
            let timing = &self.net.link(link).timing;
            match contact.node {
                Node::Peer(_) => Some(timing.round_trip() / 2 + timing.jitter()),
                Node::Server => Some(timing.round_trip() + timing.jitter()),
                _ => None,
            }
        });
        let Some(trip) = trips.max() else { return Fx::ZERO };
        let (lead, window) = (in_ticks(trip, self.options.tick_rate) + Fx::HALF, self.options.window_ticks);
        let ticks = |count: u32| Fx::from_int(count as i32);
        (lead - ticks(COMFORT_TICKS)).min(ticks(COMFORT_TICKS)).max(lead - ticks(window)).max(Fx::ZERO)
    }
}
