//! The topology in which every node holds every input, and a record is complete once all have come.
//!
//! A complete record is not yet final: if this peer were cut off now, the others might go on
//! without the inputs that only it holds. So a tick is verified once every seated peer says that it
//! has the record.

mod admission;
mod balance;
mod exchange;
mod joining;
mod lobby;
mod membership;
mod presence;
mod seat_table;
mod seating;
mod stream;

use core::time::Duration;

use retick::{Game, Player, PlayerData, Players, Record, SeatInput, Tick, World};

use crate::event::EndReason;
use crate::links::Links;
use crate::pacing::Pacer;
use crate::play::{CommandKeys, InputRules, Minority, SessionClock, Status, Timeouts};
use crate::post::Board;
use crate::protocol::intent::{House, Intent, PeerIntent};
use crate::protocol::member::MemberPacket;
use crate::protocol::runs::{Extra, Restart};
use crate::timeline::{Predictor, RecordLog, Timeline};
use crate::transport::Address;
use balance::{Balance, mean_excess};
use joining::Joining;
use membership::Membership;
use presence::{Presence, Whereabouts};
use seat_table::SeatTable;

/// How often timeouts and dials are looked at.
const UPKEEP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(crate) struct PeerSettings {
    pub timeouts: Timeouts,
    pub minority: Minority,
    pub window_ticks: u32,
    /// Whether the game knows that the match has begun.
    pub rejoins: bool,
    pub house: House,
}

impl PeerSettings {
    /// A lobby has no outcome to keep whole, so it outlives any number of its guests.
    fn minority_now(&self) -> Minority {
        if self.house.lobby > 0 { Minority::PlayOn } else { self.minority }
    }
}

#[repr(u8)] // A plain tag is quicker to test than a niche.
enum PeerPhase {
    /// Waiting for the first roster to be decided.
    Founding,
    /// The match had begun. This process follows a sponsor, like a spectator, until it is seated.
    Joining(Joining),
    /// Seated, and catching up with the others. `may_play` once it knows its first tick and its
    /// last key.
    WarmingUp {
        may_play: bool,
    },
    Playing,
}

/// What is asked of the membership on every tick, kept from its last change.
#[derive(Clone, Copy, Default)]
struct MembershipSummary {
    digest: u64,
    is_indispensable: bool,
}

pub(crate) struct Peer<G: Game, A> {
    own: Players,
    incarnation: u32,
    settings: PeerSettings,
    phase: PeerPhase,
    /// The seats with which this process means to start the match.
    founders: Players,
    membership: Membership,
    summary: MembershipSummary,
    seat_table: SeatTable<G>,
    /// These two are by seat.
    whereabouts: Vec<Whereabouts<A>>,
    presence: Vec<Presence>,
    /// A bit for each seat that has itself sent new inputs since this peer last sent its own.
    news_from: u64,
    /// Seats whose peer turned this one down, and is not dialled again.
    refusing: Players,
    balance: Balance,
    /// Every seated peer has the records up to here, so no later roster can change one.
    stable: Tick,
    /// The complete and the stable tick, and the count of stalled ticks when either last moved.
    stuck: ([Tick; 2], u64),
    /// When this peer last heard no majority.
    outnumbered_at: Option<Duration>,
    /// Whether the next record lacked a remote input when this update began, so no local one
    /// completes it.
    waits_for_others: bool,
    next_upkeep: Duration,
    restart: Option<Restart<G::Config>>,
    /// The local players' data, each with whether it has yet to ride an input.
    introductions: Vec<(Player, PlayerData, bool)>,
    saved_hash: u64,
    outgoing: MemberPacket<G>,
}

impl<G: Game, A: Address> Peer<G, A> {
    /// `addresses` has one entry for each seat: none for a local or a vacant one.
    pub fn new(
        own: Players,
        addresses: Vec<Option<A>>,
        settings: PeerSettings,
        rules: InputRules,
    ) -> Self {
        let seats = addresses.len() as u8;
        let seats_at = |address: &Option<A>| -> Players {
            Players::first(seats)
                .iter()
                .filter(|seat| address.is_some() && addresses[seat.index()] == *address)
                .collect()
        };
        let whereabouts = |address: &Option<A>| Whereabouts {
            address: address.clone(),
            group: seats_at(address),
            incarnation: 0,
            offered_at: None,
        };
        let founders =
            addresses.iter().fold(own, |founders, address| founders.union(seats_at(address)));
        Self {
            own,
            incarnation: 0,
            settings,
            phase: PeerPhase::Founding,
            founders,
            membership: Membership::founding(own, founders, settings.minority_now()),
            summary: MembershipSummary::default(),
            seat_table: SeatTable::founding(seats, founders, rules),
            whereabouts: addresses.iter().map(whereabouts).collect(),
            presence: vec![Presence::default(); seats.into()],
            news_from: 0,
            refusing: Players::NONE,
            balance: Balance::default(),
            stable: Tick(0),
            stuck: Default::default(),
            outnumbered_at: None,
            waits_for_others: false,
            next_upkeep: Duration::ZERO,
            restart: None,
            introductions: Vec::new(),
            saved_hash: 0,
            outgoing: MemberPacket::roomy(seats),
        }
    }

    /// What this peer says of itself in a handshake.
    pub fn intent(&self) -> Intent {
        Intent::Peer(PeerIntent {
            seats: self.own,
            founders: if matches!(self.phase, PeerPhase::Founding) {
                self.founders
            } else {
                Players::NONE
            },
            incarnation: self.incarnation,
            timeout_ms: self.settings.timeouts.silence.as_millis() as u16,
            lobby: self.settings.house.lobby,
            pause_limit_ms: self.settings.house.pause_limit_ms,
            saved_hash: self.saved_hash,
        })
    }

    /// Has a match that this peer founds go on from `saved`.
    pub fn start_from(&mut self, saved: &World) {
        self.seat_table.start_after(saved.tick());
        (self.stable, self.saved_hash) = (saved.tick(), saved.hash());
    }

    /// The first update has begun, and has drawn the number of this process.
    pub fn start(
        &mut self,
        incarnation: u32,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
    ) -> Result<(), EndReason> {
        self.incarnation = incarnation;
        links.set_intent(self.intent());
        if self.settings.rejoins {
            self.become_joiner(links, timeline, clock);
            return Ok(());
        }
        self.merge(&self.membership.introduction(self.own, incarnation), links, timeline, clock)
    }

    #[inline]
    pub fn seats(&self) -> Players {
        self.own
    }

    #[inline]
    pub fn status(&self) -> Status {
        match self.phase {
            PeerPhase::Playing if self.settings.house.lobby > 0 => Status::Lobby,
            PeerPhase::Playing | PeerPhase::WarmingUp { may_play: true } => Status::Playing,
            _ => Status::Connecting,
        }
    }

    /// Acts on what has arrived, and completes what it can.
    #[inline]
    pub fn settle(
        &mut self,
        board: &Board<A>,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
        pacer: &mut Pacer,
    ) -> Result<(), EndReason> {
        match self.phase {
            PeerPhase::Founding if self.membership.is_decided() => {
                self.phase = PeerPhase::Playing;
                links.set_intent(self.intent());
                pacer.hold();
            }
            PeerPhase::Joining(_) => self.choose_sponsor(links, clock)?,
            _ => {}
        }
        if links.members().any(|(.., member)| !member.holds_seats) {
            self.serve_outsiders(links, timeline, clock)?;
        }
        if clock.now() >= self.next_upkeep {
            self.keep_up(links, timeline, clock, pacer.stalled_ticks())?;
        }
        if self.settings.house.lobby > 0 {
            self.follow_lobby(board, links, timeline, pacer);
        }
        if self.seat_table.is_veteran() {
            self.complete_records(timeline);
        }
        Ok(())
    }

    #[inline(never)]
    fn keep_up(
        &mut self,
        links: &mut Links<A>,
        timeline: &mut Timeline<G>,
        clock: &SessionClock,
        stalled_ticks: u64,
    ) -> Result<(), EndReason> {
        self.next_upkeep = clock.now() + UPKEEP;
        self.dial_missing(links);
        self.drop_the_silent(links, timeline, clock)?;
        self.drop_the_stuck(links, timeline, clock, stalled_ticks)
    }

    /// Whether ticks are run as their records come, and not as they fall due.
    #[inline]
    pub fn is_catching_up(&self) -> bool {
        matches!(self.phase, PeerPhase::Joining(_) | PeerPhase::WarmingUp { .. })
    }

    /// Logs the records that have become complete, and tells the timeline how far they are final.
    #[inline]
    fn complete_records(&mut self, timeline: &mut Timeline<G>) {
        let (through, waiting_for) = self.seat_table.complete_through();
        self.waits_for_others = waiting_for.without(self.own).bits() != 0;
        while timeline.log().last() < through.min(timeline.last_with_room()) {
            let tick = timeline.log().last() + 1;
            timeline.confirm_known(|game, record| _ = self.seat_table.fill(game, tick, record));
        }
        // While a roster is open, so is the question of who has to hold a record.
        if self.membership.is_decided() {
            self.stable = self.stable.max(self.held_by_all(timeline));
        }
        self.release_final_ticks(timeline);
    }

    /// The last tick whose record every seated peer has.
    #[inline]
    fn held_by_all(&self, timeline: &Timeline<G>) -> Tick {
        let others = self.seat_table.seated().without(self.own).iter_narrow();
        others
            .map(|seat| self.presence[seat.index()].complete)
            .fold(timeline.log().last(), Tick::min)
    }

    /// A peer without which no roster can go on, such as either of two, need not wait for the
    /// others' word, once they are known to have the last ticks of all who left.
    #[inline]
    fn release_final_ticks(&self, timeline: &mut Timeline<G>) {
        let is_free =
            self.summary.is_indispensable && self.stable >= self.seat_table.ended_through();
        timeline.set_final_through(if is_free { timeline.log().last() } else { self.stable });
    }

    /// Steers the pacer once the timeline is reconciled, and says whether ticks may run.
    #[inline]
    pub fn pace(
        &mut self,
        links: &Links<A>,
        timeline: &Timeline<G>,
        clock: &SessionClock,
        pacer: &mut Pacer,
        last_tick: Tick,
    ) -> bool {
        match self.phase {
            _ if self.settings.house.lobby > 0 => false,
            PeerPhase::Founding | PeerPhase::Joining(_) => false,
            PeerPhase::WarmingUp { .. } => self.warm_up(links, timeline, clock, pacer, last_tick),
            PeerPhase::Playing => {
                if self.balance.is_due_after(clock.elapsed_ticks()) {
                    pacer.set_pace(self.balance.pace_change(mean_excess(links, clock.now())));
                }
                true
            }
        }
    }

    #[inline]
    fn newest_input(&self) -> Option<Tick> {
        self.seat_table.have(self.own.iter_narrow().next()?)
    }

    #[inline]
    pub fn next_input_tick(&self) -> Option<Tick> {
        Some(self.newest_input()? + 1)
    }

    #[inline]
    pub fn put_inputs(&mut self, inputs: &[SeatInput<G::Input>], keys: &mut CommandKeys<G>) {
        for (seat, &input) in self.own.iter_narrow().zip(inputs) {
            self.seat_table.stream_mut(seat).push(input);
            if keys.unsent() > 0 || self.restart.is_some() || !self.introductions.is_empty() {
                self.attach_extras(seat, keys);
            }
        }
    }

    /// Lets what is waiting ride the newest input of a local seat.
    #[inline(never)]
    fn attach_extras(&mut self, seat: Player, keys: &mut CommandKeys<G>) {
        let stream = self.seat_table.stream_mut(seat);
        keys.take_for(seat, |order| stream.attach(Extra::Order(order)));
        if let Some(restart) = self.restart.take() {
            stream.attach(Extra::Restart(Box::new(restart)));
        }
        for (_, data, is_due) in self.introductions.iter_mut().filter(|it| it.0 == seat && it.2) {
            stream.attach(Extra::Data(Box::new(*data)));
            *is_due = false;
        }
    }

    #[inline]
    pub fn before_tick(&mut self, timeline: &mut Timeline<G>) {
        if !self.waits_for_others {
            self.complete_records(timeline);
        }
    }

    /// How much longer than others this peer must try to hand over. One of two verifies ticks on its
    /// own word, and if they were lost with it, the other could go on to play them differently.
    pub fn handover_overtime(&self, timeline: &Timeline<G>) -> Duration {
        let is_sole_holder =
            self.summary.is_indispensable && self.held_by_all(timeline) < timeline.verified();
        if is_sole_holder { self.settings.timeouts.silence } else { Duration::ZERO }
    }

    /// Whether the others hold all of this peer's inputs, and every record that it has verified.
    pub fn has_delivered_all(&self, links: &Links<A>, verified: Tick) -> bool {
        let newest = self.newest_input().filter(|&tick| tick > Tick(0));
        links.iter().filter_map(|(_, link)| link.holder()).all(|member| {
            member.acknowledged >= newest
                && member
                    .seats()
                    .iter()
                    .all(|seat| self.presence[seat.index()].complete >= verified)
        })
    }

    /// The newest tick that followers may have, or `None` while this peer cannot feed any.
    #[inline]
    pub fn feedable(&self, timeline: &Timeline<G>) -> Option<Tick> {
        (!self.is_catching_up()).then(|| self.stable.min(timeline.verified()))
    }

    pub fn restart(&mut self, restart: Restart<G::Config>) {
        self.restart = Some(restart);
    }

    /// The seats of the process that holds `player`'s.
    fn group_of(&self, player: Player) -> Players {
        let held = self.membership.tenures().of(player);
        let same_process = self
            .membership
            .tenures()
            .seats_where(|_, tenure| tenure.is_seated() && tenure.incarnation == held.incarnation);
        if held.incarnation == 0 { self.whereabouts[player.index()].group } else { same_process }
    }
}

impl<G: Game, A> Predictor<G> for Peer<G, A> {
    #[inline]
    fn predict(&self, game: &G, _: &RecordLog<G>, tick: Tick, record: &mut Record<G>) -> Players {
        let guessed = self.seat_table.fill(game, tick, record);
        // Running `setup` is too dear to do on a guess.
        (record.restart, record.abandons) = (None, false);
        guessed
    }
}
