//! What a follower does when its host has gone and the match has not: a client stands for election,
//! and a spectator looks for another feed.

use core::time::Duration;

use retick::{Game, Player, Players};

use super::election::{Election, Vacancy};
use super::{Follower, FollowerKind, HostLink};
use crate::connection::Connection;
use crate::event::{EndReason, Event, Node};
use crate::links::{Client, Links, Remote};
use crate::play::{CommandKeys, InputRules, SessionClock};
use crate::post::Board;
use crate::protocol::datagram::Farewell;
use crate::protocol::frame::{Frame, News, SentFrame};
use crate::protocol::intent::{HeirIntent, House, Intent};
use crate::protocol::post::Reign;
use crate::replication::Feed;
use crate::timeline::Timeline;
use crate::transport::Address;

/// An election may take this long, besides a timeout for the slowest to miss its host.
const ELECTION: Duration = Duration::from_secs(2);

/// What a client that has won takes into office.
pub(crate) struct Mandate {
    pub seats: Players,
    pub reign: Reign,
    pub house: House,
    pub vacancy: Vacancy,
    pub sends_state: bool,
    pub rules: InputRules,
}

impl<G: Game, A: Address> Follower<G, A> {
    /// Whether it has no host that is in office.
    #[inline]
    pub fn is_between_hosts(&self) -> bool {
        self.election.is_some() || matches!(self.host, HostLink::Sought(..))
    }

    pub fn is_electing(&self) -> bool {
        self.election.is_some()
    }

    pub fn reign(&self) -> Option<Reign> {
        self.reign
    }

    /// The link to the host has closed, after its farewell if it gave one.
    pub fn host_closed(
        &mut self,
        (farewell, round_trip): (Option<Farewell>, Duration),
        links: &mut Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) {
        let (reason, now) = (end_reason(farewell), clock.now());
        let goes_on = self.house.migrates
            && self.upstream.is_synced()
            && matches!(reason, EndReason::HostLeft | EndReason::TimedOut | EndReason::NoMajority);
        let deadline = now + self.timeouts.silence + ELECTION;
        self.host = match (&self.part, &mut self.election) {
            (FollowerKind::Spectator { .. }, _) if goes_on => {
                HostLink::Sought(reason, deadline + self.timeouts.silence)
            }
            // The one that it followed has not taken office.
            (_, Some(election)) => {
                election.deadline = if farewell.is_none() { deadline } else { election.deadline };
                HostLink::Sought(EndReason::NoMajority, election.deadline)
            }
            (&FollowerKind::Client { seats, .. }, None)
                if goes_on
                    && self.reign.is_some()
                    && self.house.lobby == 0
                    && timeline.open_rosters().any(|it| !it.is_empty()) =>
            {
                let last = timeline.log().last();
                let claim = HeirIntent {
                    seats,
                    incarnation: self.incarnation,
                    may_vote: self.may_vote,
                    epoch: self.epoch,
                    last,
                };
                let ceded_at = if let Some(Farewell::Goodbye { verified }) = farewell {
                    Some(verified)
                } else {
                    None
                };
                let vacancy = Vacancy { seats: self.house.seats, ceded_at, round_trip };
                links.set_intent(Intent::Heir(claim));
                self.election = Some(Election::new(claim, vacancy, now, deadline));
                HostLink::Sought(EndReason::NoMajority, deadline)
            }
            _ => HostLink::Gone(reason),
        };
    }

    /// Dials whoever may be the next host, until the time is up.
    #[cold]
    pub(super) fn seek_host(
        &mut self,
        board: &Board<A>,
        links: &mut Links<A>,
        clock: &SessionClock,
    ) {
        let HostLink::Sought(ref reason, deadline) = self.host else { return };
        if clock.now() >= deadline {
            links.retain_dials(|_| false);
            self.host = HostLink::Gone(reason.clone());
        } else if let Some(election) = &self.election {
            election.dial_rivals(board, links);
        } else {
            let mut known: Vec<&A> = Vec::new();
            for (seat, _) in board.cards() {
                if let Some(address) =
                    board.address(seat).filter(|address| !known.contains(address))
                {
                    links.dial(address, Some(seat));
                    known.push(address);
                }
            }
        }
    }

    /// What to answer a rival that dials, if it is to follow this node.
    pub fn judge_heir(
        &mut self,
        theirs: HeirIntent,
        board: &Board<A>,
        clock: &SessionClock,
    ) -> Option<Intent> {
        let election =
            self.election.as_mut().filter(|_| matches!(self.host, HostLink::Sought(..)))?;
        election.accepts(theirs, board, clock.now()).then(|| Intent::Host {
            granted: theirs.seats.into(),
            sends_state: self.upstream.takes_state(),
            delay_ticks: 0,
            house: House { seats: election.claim().seats, lobby: 0, ..self.house },
        })
    }

    pub fn take_follower(
        &mut self,
        connection: Connection<A>,
        theirs: HeirIntent,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
    ) {
        let Some(lowest) = theirs.seats.lowest() else { return };
        while let Some(old) = links.find(|link| link.node == Node::Client(lowest)) {
            links.close(old, None, timeline.events());
        }
        let client = Remote::Client(Client::new(theirs.seats, theirs.incarnation));
        links.open(
            connection,
            (Node::Client(lowest), client),
            Feed::for_player(self.upstream.takes_state()),
            timeline.events(),
        );
    }

    /// Another node has accepted this one, so its own followers must choose again.
    pub(super) fn release_followers(&mut self, links: &mut Links<A>, timeline: &mut Timeline<G>) {
        links.retain_dials(|_| false);
        while let Some(id) = links.find(|link| link.client().is_some()) {
            links.close(id, Some(Farewell::NoMajority), timeline.events());
        }
    }

    /// Keeps the links to its followers alive.
    pub(super) fn hold_followers(&self, links: &mut Links<A>, clock: &SessionClock) {
        let frame: SentFrame = Frame {
            news: News::Nothing,
            is_recovering: false,
            final_tick: None,
            span: None,
            piece: None,
        };
        for (_, link) in links.iter_mut().filter(|(_, link)| link.client().is_some()) {
            link.connection.send_packet(clock.now(), &frame);
        }
    }

    /// Gives this node's mandate once it has won.
    pub fn mandate(
        &mut self,
        board: &Board<A>,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
    ) -> Option<Mandate> {
        let (election, old) = (
            self.election.as_mut().filter(|_| matches!(self.host, HostLink::Sought(..)))?,
            self.reign?,
        );
        let (HeirIntent { epoch, last, .. }, &FollowerKind::Client { seats, rules, .. }) =
            (election.claim(), &self.part)
        else {
            return None;
        };
        election.is_won(board, links, timeline, clock).then(|| Mandate {
            seats,
            // A reign that it never heard of may have had the next epoch, but verified nothing, as
            // a voter would then hold its log. The seat keeps the two apart. An epoch is a count of
            // reigns times 64, plus the host's seat, which is below 64.
            reign: Reign {
                epoch: (old.epoch / 64 + 1) * 64 + seats.lowest().map_or(0, |it| it.0.into()),
                inherited_epoch: epoch,
                inherited: last,
                ..old
            },
            house: House { seats, lobby: 0, ..self.house },
            vacancy: election.vacancy,
            sends_state: self.upstream.takes_state(),
            rules,
        })
    }

    /// The host says that it is in office. A client that has chosen it drops what that host does
    /// not hold.
    pub fn take_reign(
        &mut self,
        reign: Reign,
        timeline: &mut Timeline<G>,
        keys: &mut CommandKeys<G>,
    ) {
        if self.election.take().is_some() {
            // Logs of one epoch agree as far as both go. One of another is good only as far as it
            // is verified.
            self.may_vote &= self.epoch == reign.inherited_epoch;
            timeline.rewind_to(if self.may_vote { reign.inherited } else { timeline.verified() });
            self.upstream.go_on_from(if self.upstream.takes_state() {
                timeline.settled()
            } else {
                timeline.log().last()
            });
            self.prediction = None;
            keys.send_again_after(timeline.world(timeline.settled()));
            timeline.tell(Event::HostChanged {
                host: self.house.seats.lowest().unwrap_or(Player::SERVER),
            });
        }
        self.reign = Some(reign);
    }

    /// A client's log is of its host's epoch once it has all that the host took over.
    #[inline]
    pub(super) fn adopt_epoch(&mut self, timeline: &Timeline<G>) {
        if let Some(reign) = &self.reign
            && self.upstream.is_synced()
            && timeline.log().last() >= reign.inherited
        {
            (self.epoch, self.may_vote) = (reign.epoch, true);
        }
    }
}

fn end_reason(farewell: Option<Farewell>) -> EndReason {
    match farewell {
        Some(Farewell::Goodbye { .. } | Farewell::Desync | Farewell::Heard) => EndReason::HostLeft,
        Some(Farewell::Kicked) => EndReason::Kicked,
        Some(Farewell::Dropped { .. }) => EndReason::Dropped,
        Some(Farewell::NoMajority) => EndReason::NoMajority,
        Some(Farewell::WorldTooLarge) => EndReason::Refused(crate::Refusal::WorldTooLarge),
        None => EndReason::TimedOut,
    }
}
