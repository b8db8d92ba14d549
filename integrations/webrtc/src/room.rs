//! A room: who is in it, who may enter, and a link from each member to every other.

use core::ops::Bound;
use core::time::Duration;
use std::collections::BTreeMap;
use std::io;

use retick_netcode::Transport;

use crate::link::{Change, Link};
use crate::platform::{self, Driver};
use crate::queue::Queue;
use crate::signal::{Body, Signal, SocketId, Step};
use crate::signaller::{News, Signaller};
use crate::{LinkError, Member, RoomCode, RoomError, Route, Settings};

/// How long a joiner waits for a host to show itself.
pub const HOST_TIMEOUT: Duration = Duration::from_secs(10);
/// How long two members may take to find a route to each other.
pub const LINK_TIMEOUT: Duration = Duration::from_secs(15);
/// The most in a room. Each has a link to every other.
pub const MAX_MEMBERS: u8 = 16;
/// Links to members that have vanished take a while to close.
const MAX_LINKS: usize = 2 * MAX_MEMBERS as usize;
const MAX_EVENTS: usize = 1024;
/// A gap between two polls counts as this at most, so that a frozen tab does not wake to a timeout.
const LONGEST_GAP: Duration = Duration::from_secs(2);

/// Something that happened in a room. None ends it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomEvent {
    /// A link is up, or has changed its route.
    Connected {
        /// Its other end.
        member: Member,
        /// How datagrams get there.
        route: Route,
    },
    /// A link that was up is closed.
    Disconnected {
        /// Its other end.
        member: Member,
    },
    /// A link did not come up.
    LinkFailed {
        /// Its other end.
        member: Member,
        /// Why.
        error: LinkError,
    },
    /// A TURN server refused the credentials. Only direct links can come up without it.
    TurnRefused {
        /// Its address.
        url: String,
    },
    /// The signalling server has let this player in, or back in.
    SignallingUp,
    /// The signalling server is gone, and is dialled every few seconds. Links stay up, but nobody
    /// can join.
    SignallingDown,
}

enum Stage {
    /// The signalling server has yet to answer.
    Dialling,
    /// There is no link to a host yet, and one must show itself by this time.
    Seeking(Duration),
    In,
    Failed(RoomError),
}

/// The players who share a [`RoomCode`], as a [`Transport`]. [`poll`](Self::poll) it once a frame,
/// and drop it to leave.
///
/// Its links are encrypted and only holders of the code get one, so a session on it needs no
/// secret.
pub struct Room {
    id: Member,
    settings: Settings,
    is_host: bool,
    capacity: Option<u8>,
    stage: Stage,
    signaller: Signaller,
    links: BTreeMap<Member, Link>,
    /// Links are read in turn, so that no member crowds out another.
    last_read: Option<Member>,
    events: Queue<RoomEvent>,
    last_given: Option<Duration>,
    now: Duration,
    driver: Driver,
}

impl Room {
    /// Hosts a room for `capacity` players, this one included.
    ///
    /// # Errors
    /// If a setting is wrong, or the system cannot run WebRTC.
    pub fn create(settings: Settings, code: &RoomCode, capacity: u8) -> Result<Self, RoomError> {
        if !(2..=MAX_MEMBERS).contains(&capacity) {
            return Err(RoomError::Settings(format!(
                "capacity is {capacity}: choose from 2 to {MAX_MEMBERS}"
            )));
        }
        Ok(Self { is_host: true, capacity: Some(capacity), ..Self::join(settings, code)? })
    }

    /// Enters the room of another player. [`host`](Self::host) says when that is done.
    ///
    /// # Errors
    /// As [`create`](Self::create).
    pub fn join(settings: Settings, code: &RoomCode) -> Result<Self, RoomError> {
        settings.check()?;
        Ok(Self {
            driver: Driver::new().map_err(RoomError::Unavailable)?,
            id: Member::generate(),
            is_host: false,
            capacity: None,
            stage: Stage::Dialling,
            signaller: Signaller::new(settings.room_url(&code.room_name()), code.clone()),
            settings,
            links: BTreeMap::new(),
            last_read: None,
            events: Queue::new(MAX_EVENTS),
            last_given: None,
            now: Duration::ZERO,
        })
    }

    /// Greets newcomers and brings links up. `now` is the time since any fixed moment.
    ///
    /// # Errors
    /// If the room cannot be opened or entered. Every later poll returns that too.
    pub fn poll(&mut self, now: Duration) -> Result<(), RoomError> {
        self.now +=
            now.saturating_sub(self.last_given.replace(now).unwrap_or(now)).min(LONGEST_GAP);
        if let Stage::Failed(error) = &self.stage {
            return Err(error.clone());
        }
        self.advance().inspect_err(|error| {
            self.stage = Stage::Failed(error.clone());
            self.signaller.hang_up();
            self.links.clear();
        })
    }

    /// The oldest event that has not been taken. The last 1,024 are kept.
    pub fn next_event(&mut self) -> Option<RoomEvent> {
        self.events.pop()
    }

    /// This player's address.
    pub fn id(&self) -> Member {
        self.id
    }

    /// The member who let this one in, while the link to it is up. Send the session's `Enquiry`
    /// there.
    pub fn host(&self) -> Option<Member> {
        self.links
            .iter()
            .find(|(_, link)| link.is_host && link.route().is_some())
            .map(|(member, _)| *member)
    }

    /// Has this player let newcomers in, or stop. When a host has left, call it on whoever takes
    /// over.
    pub fn set_host(&mut self, is_host: bool) {
        self.is_host = is_host;
    }

    /// The other members, each with its route once the link is up.
    pub fn members(&self) -> impl Iterator<Item = (Member, Option<Route>)> {
        self.links.iter().map(|(member, link)| (*member, link.route()))
    }

    /// Whether newcomers can find this player.
    pub fn has_signalling(&self) -> bool {
        self.signaller.is_up()
    }

    /// Has the browser call `wake` after each datagram and signal, and never from within a call to
    /// the room.
    ///
    /// A hidden tab gets no frames and about one timer a second, but its datagrams come on time.
    /// Run the game's update from here when frames have stopped, and a hidden host or peer holds
    /// nobody up.
    #[cfg(target_family = "wasm")]
    pub fn on_arrival(&mut self, wake: impl Fn() + 'static) {
        self.driver.on_arrival(wake);
    }

    fn advance(&mut self) -> Result<(), RoomError> {
        for news in self.signaller.poll(self.now, &self.driver) {
            self.hear(news)?;
        }
        let now = self.now;
        let changes: Vec<_> =
            self.links.iter_mut().map(|(member, link)| (*member, link.poll(now))).collect();
        for (member, changes) in changes {
            changes.into_iter().try_for_each(|change| self.follow(member, change))?;
        }
        match self.stage {
            Stage::Seeking(by) if now >= by && !self.links.values().any(|link| link.is_host) => {
                Err(RoomError::NoHost)
            }
            _ => Ok(()),
        }
    }

    fn hear(&mut self, news: News) -> Result<(), RoomError> {
        match news {
            News::Up => {
                if let Stage::Dialling = self.stage {
                    self.stage = if self.is_host {
                        Stage::In
                    } else {
                        Stage::Seeking(self.now + HOST_TIMEOUT)
                    };
                }
                self.events.push(RoomEvent::SignallingUp);
            }
            News::Lost(reason) | News::Unreachable(reason) if !matches!(self.stage, Stage::In) => {
                return Err(RoomError::Signalling {
                    url: self.settings.base_url().to_owned(),
                    reason,
                });
            }
            News::Lost(_) => {
                self.forget_sockets(|_| true);
                self.events.push(RoomEvent::SignallingDown);
            }
            News::Unreachable(reason) => {
                log::debug!("the signalling server is still down: {reason}")
            }
            News::Entered(socket) => self.tell(&socket, Body::Hello),
            News::Left(socket) => self.forget_sockets(|it| *it == socket),
            News::Signal(socket, signal) => self.answer(socket, signal)?,
        }
        Ok(())
    }

    /// A handshake cannot go on without the signalling server, but a link that is up can.
    fn forget_sockets(&mut self, is_gone: impl Fn(&SocketId) -> bool) {
        self.links.retain(|_, link| {
            link.socket.take_if(|it| is_gone(it)).is_none() || link.route().is_some()
        });
    }

    /// Of two members, a guest makes the offer to a host, so that the host can refuse. Otherwise
    /// the later one does.
    fn answer(&mut self, socket: SocketId, signal: Signal) -> Result<(), RoomError> {
        let Signal { from, is_host, capacity, body } = signal;
        self.capacity = self.capacity.or(capacity);
        let (is_known, is_seeking) =
            (self.links.contains_key(&from), matches!(self.stage, Stage::Seeking(_)));
        match body {
            Body::Hello if is_known || self.is_host && !is_host => {
                self.tell(&socket, Body::HelloBack)
            }
            Body::Hello | Body::HelloBack if !is_known => self.add_link(from, true),
            Body::Full if is_seeking => return Err(RoomError::Full),
            Body::Step(Step::Offer(_)) if !is_known && self.is_full() => {
                self.tell(&socket, Body::Full)
            }
            Body::Step(Step::Offer(_)) if !is_known => self.add_link(from, false),
            _ => {}
        }
        if let Some(link) = self.links.get_mut(&from) {
            (link.socket, link.is_host) = (Some(socket), is_host);
            if let Body::Step(step) = body {
                link.take_step(step);
            }
        }
        Ok(())
    }

    /// One who has left the signalling server does not count, so a page that is reloaded finds its
    /// place free.
    fn is_full(&self) -> bool {
        let others = self.links.values().filter(|link| link.socket.is_some()).count();
        self.is_host && others + 1 >= usize::from(self.capacity.unwrap_or(MAX_MEMBERS))
            || self.links.len() >= MAX_LINKS
    }

    fn add_link(&mut self, member: Member, makes_offer: bool) {
        if member != self.id && self.links.len() < MAX_LINKS {
            self.links
                .insert(member, Link::new(&self.driver, &self.settings, makes_offer, self.now));
        }
    }

    fn follow(&mut self, member: Member, change: Change) -> Result<(), RoomError> {
        let Some(link) = self.links.get(&member) else { return Ok(()) };
        let is_the_way_in = link.is_host && matches!(self.stage, Stage::Seeking(_));
        match change {
            Change::Step(step) => {
                if let Some(socket) = &link.socket {
                    self.tell(socket, Body::Step(step));
                }
            }
            Change::TurnRefused(url) => self.events.push(RoomEvent::TurnRefused { url }),
            Change::Route(route) => {
                if is_the_way_in {
                    self.stage = Stage::In;
                }
                self.events.push(RoomEvent::Connected { member, route });
            }
            Change::Failed(error) if is_the_way_in => return Err(RoomError::Link(error)),
            Change::Failed(error) => {
                self.links.remove(&member);
                self.events.push(RoomEvent::LinkFailed { member, error });
            }
            Change::Closed => {
                self.links.remove(&member);
                self.events.push(RoomEvent::Disconnected { member });
            }
        }
        Ok(())
    }

    fn tell(&self, socket: &str, body: Body) {
        let signal = Signal { from: self.id, is_host: self.is_host, capacity: self.capacity, body };
        self.signaller.send(socket, &signal);
    }
}

impl Transport for Room {
    type Address = Member;

    fn send(&mut self, to: &Member, datagram: &[u8]) -> io::Result<()> {
        if let Some(link) = self.links.get(to) {
            link.send(datagram);
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<(usize, Member)>> {
        let later = self
            .links
            .range((self.last_read.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let next =
            later.chain(&self.links).find_map(|(member, link)| Some((*member, link.receive()?)));
        Ok(next.map(|(member, datagram)| {
            let len = datagram.len().min(buffer.len());
            buffer[..len].copy_from_slice(&datagram[..len]);
            self.last_read = Some(member);
            (len, member)
        }))
    }

    fn write_address(&self, address: &Member, out: &mut Vec<u8>) {
        out.extend(address.0);
    }

    fn read_address(&self, bytes: &[u8], _via: &Member) -> Option<Member> {
        bytes.try_into().ok().map(Member)
    }

    fn entropy(&mut self) -> [u8; 32] {
        platform::random()
    }
}
