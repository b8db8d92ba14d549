//! One WebRTC connection to another member, from its offer to its end.

use core::fmt;
use core::time::Duration;

use crate::platform::{Connection, Driver};
use crate::queue::Queue;
use crate::signal::{SocketId, Step};
use crate::{LINK_TIMEOUT, LinkError, Settings};

/// About eight seconds of a match's packets.
pub(crate) const MAX_WAITING_DATAGRAMS: usize = 512;
/// Past this many unsent bytes a datagram is dropped, since it would come too late to be of use.
pub(crate) const MAX_UNSENT_BYTES: usize = 64 * 1024;
/// The most steps that one handshake takes from the other end.
pub(crate) const MAX_STEPS: usize = 128;
/// How often an open link's route is looked at.
const ROUTE_INTERVAL: Duration = Duration::from_secs(1);
/// STUN's code for credentials that were refused.
const UNAUTHORIZED: u16 = 401;

/// How datagrams get to another member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From one player's network to the other's.
    Direct,
    /// Through a TURN server.
    Relayed,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Direct { "direct" } else { "relayed" })
    }
}

/// What a platform's connection reports.
pub(crate) enum Report {
    /// For the other end.
    Step(Step),
    /// An ICE server gave this STUN error code.
    ServerError {
        url: String,
        code: u16,
    },
    /// The channel is open.
    Open,
    /// The pair of candidates in use. `remote` is an address, a space and a port.
    Path {
        is_relayed: bool,
        remote: String,
    },
    /// ICE gave up, or the other end closed.
    Closed,
    Failed(String),
}

/// Where a platform's connection puts what it gets.
#[derive(Clone)]
pub(crate) struct Inbox {
    pub reports: Queue<Report>,
    pub datagrams: Queue<Vec<u8>>,
}

pub(crate) enum Change {
    Step(Step),
    TurnRefused(String),
    Route(Route),
    /// It never had a route.
    Failed(LinkError),
    Closed,
}

pub(crate) struct Link {
    /// The member's connection to the signalling server, unless that has closed.
    pub socket: Option<SocketId>,
    pub is_host: bool,
    route: Option<Route>,
    connection: Connection,
    inbox: Inbox,
    deadline: Duration,
    /// When to look at the route next, once the channel is open.
    route_due: Option<Duration>,
    steps_taken: usize,
    /// The other end's relays. One whose packet outruns its candidate is not otherwise known for a
    /// relay.
    their_relays: Vec<String>,
    /// What is to blame if no route is found.
    suspect: LinkError,
}

impl Link {
    pub fn new(driver: &Driver, settings: &Settings, makes_offer: bool, now: Duration) -> Self {
        let inbox = Inbox {
            reports: Queue::new(2 * MAX_STEPS),
            datagrams: Queue::new(MAX_WAITING_DATAGRAMS),
        };
        Self {
            socket: None,
            is_host: false,
            route: None,
            connection: driver.connect(settings, makes_offer, inbox.clone()),
            inbox,
            deadline: now + LINK_TIMEOUT,
            route_due: None,
            steps_taken: 0,
            their_relays: Vec::new(),
            suspect: if settings.has_turn() {
                LinkError::TurnUnavailable
            } else {
                LinkError::NeedsTurn
            },
        }
    }

    pub fn route(&self) -> Option<Route> {
        self.route
    }

    pub fn send(&self, datagram: &[u8]) {
        if self.route_due.is_some() {
            self.connection.send(datagram);
        }
    }

    pub fn receive(&self) -> Option<Vec<u8>> {
        self.inbox.datagrams.pop()
    }

    pub fn take_step(&mut self, step: Step) {
        if self.steps_taken < MAX_STEPS {
            self.steps_taken += 1;
            self.their_relays.extend(relay_in(&step));
            self.connection.take_step(step);
        }
    }

    /// After `Failed` or `Closed`, the link is of no more use.
    pub fn poll(&mut self, now: Duration) -> Vec<Change> {
        let mut changes: Vec<_> =
            self.inbox.reports.take().into_iter().filter_map(|it| self.note(it)).collect();
        if self.route_due.is_some_and(|due| now >= due) {
            self.route_due = Some(now + ROUTE_INTERVAL);
            self.connection.report_path();
        }
        if self.route.is_none() && now >= self.deadline {
            changes.push(Change::Failed(self.suspect.clone()));
        }
        changes
    }

    fn note(&mut self, report: Report) -> Option<Change> {
        match report {
            Report::Step(step) => {
                if relay_in(&step).is_some() {
                    self.suspect = LinkError::NoRoute;
                }
                Some(Change::Step(step))
            }
            Report::ServerError { url, code: UNAUTHORIZED } => {
                if self.suspect == LinkError::TurnUnavailable {
                    self.suspect = LinkError::TurnCredentials { url: url.clone() };
                }
                Some(Change::TurnRefused(url))
            }
            Report::ServerError { url, code } => {
                log::debug!("the ICE server at {url} gave error {code}");
                None
            }
            Report::Open => {
                self.route_due = Some(Duration::ZERO);
                None
            }
            Report::Path { is_relayed, remote } => {
                let is_relayed = is_relayed || self.their_relays.contains(&remote);
                let route = if is_relayed { Route::Relayed } else { Route::Direct };
                (self.route.replace(route) != Some(route)).then_some(Change::Route(route))
            }
            Report::Closed | Report::Failed(_) if self.route.is_some() => Some(Change::Closed),
            Report::Closed => Some(Change::Failed(self.suspect.clone())),
            Report::Failed(reason) => Some(Change::Failed(LinkError::Stack(reason))),
        }
    }
}

/// The address and port of a relay's candidate, which RFC 8839 lays out as
/// `candidate:foundation component transport priority address port typ type`.
fn relay_in(step: &Step) -> Option<String> {
    let Step::Candidate(line) = step else { return None };
    match line.split(' ').collect::<Vec<_>>()[..] {
        [_, _, _, _, address, port, "typ", "relay", ..] => Some(format!("{address} {port}")),
        _ => None,
    }
}
