//! One process: a session, the bot that plays it, and the ledger of what it was told.
//! Simulated and real matches share it.

mod life;

use std::net::SocketAddr;
use std::time::Duration;

use retick::math::Fx;
use retick::{Area, Game, Player, Policy, Tick, What};
use retick_netcode::limits::{DEFAULT_SPECTATORS, MAX_PAUSE};
use retick_netcode::{
    Certainty, Desync, Event, Notice, Session, SessionBuilder, Status, Transport,
};

use crate::access::Access;
use crate::chance::Chance;
use crate::check::{Chat, Check, Failure, Field, Ledger, Trail};
use crate::scenario::Policies;
use crate::{Error, NodeId, Scenario, Subject};
pub(crate) use life::Milestones;

const POLICIES: [Option<Policy>; 5] = [
    None,
    Some(Policy::Full),
    Some(Policy::Relay),
    Some(Policy::SoftCorrection),
    Some(Policy::PredictedIfOwned),
];

/// The most desyncs that a process keeps: a game that is not deterministic has one after another.
const MAX_DESYNCS: usize = 4;

/// After a jump, the bot does not make up for all the commands that it missed.
const MAX_TICKS_ACTED_ON: u32 = 8;

/// Past this many bodies in all their worlds, clients keep fewer ticks, since one process holds
/// them all.
const CROWDED_BODIES: u32 = 16_000;

/// What a process is, and whom it talks to.
pub(crate) enum Part {
    /// Has the address of every seat; `None` for one that starts empty.
    Peer {
        seat: u8,
        addresses: Vec<Option<SocketAddr>>,
        rejoins: bool,
    },
    Server {
        wait_for: u16,
    },
    Client {
        seat: Option<u8>,
        server: SocketAddr,
    },
    Spectator {
        host: SocketAddr,
    },
}

pub(crate) struct Driver<'a, G: Game> {
    pub id: NodeId,
    pub session: Session<G>,
    pub ledger: Ledger,
    pub trail: Trail,
    pub desyncs: Vec<Desync>,
    /// The first of each check.
    pub failures: Vec<Failure>,
    /// How many of the game's own events were confirmed; `None` once a jump has skipped some.
    pub events_heard: Option<u64>,
    pub milestones: Milestones,
    /// The player who has taken over from its host, until that is noted.
    pub new_host: Option<Player>,
    /// Tells it from the node's other processes.
    pub launch: u32,
    chat: Chat,
    is_sociable: bool,
    subject: &'a Subject<G>,
    scenario: &'a Scenario,
    chance: Chance,
    /// The last predicted tick on which the bot acted.
    acted_on: Tick,
    /// The verified tick when it started to play.
    started_at: Tick,
    events: Vec<Event<G::Event>>,
}

fn builder<G: Game>(
    subject: &Subject<G>,
    scenario: &Scenario,
    part: Part,
) -> SessionBuilder<G, SocketAddr> {
    let (game, config) = ((subject.game)(), (subject.config)(scenario));
    let (has_seat, may_host) = (
        matches!(part, Part::Peer { .. } | Part::Client { .. }),
        matches!(part, Part::Peer { .. } | Part::Server { .. }),
    );
    let builder = match part {
        Part::Peer { seat, addresses, rejoins } => {
            let others = (0..).zip(addresses).filter(|other| other.0 != seat);
            let peer =
                others.fold(Session::peer(game, config).local(seat), |peer, other| match other {
                    (seat, Some(address)) => peer.remote(seat, address),
                    (seat, None) => peer.vacant(seat),
                });
            let peer = if rejoins { peer.rejoin() } else { peer };
            peer.input_delay(scenario.input_delay)
                .window_ticks(scenario.window.into())
                .minority(scenario.minority)
        }
        Part::Server { wait_for } => {
            let server =
                Session::server(game, config).replication(scenario.replication).wait_for(wait_for);
            if scenario.hides() {
                let server = server
                    .view_budget(scenario.view_budget)
                    .spectators_see(scenario.spectators_see());
                scenario
                    .view_radius
                    .map(Fx::from_f64)
                    .into_iter()
                    .fold(server, SessionBuilder::view_radius)
            } else {
                server
            }
        }
        Part::Client { seat, server } => {
            let mut client =
                Session::client(game, config, server).input_delay(scenario.input_delay);
            if u32::from(scenario.players) * u32::from(scenario.bodies) > CROWDED_BODIES
                && scenario.view_radius.is_none()
            {
                client = client
                    .history_ticks(36)
                    .window_ticks((24 + scenario.round_trip_ticks()).min(200));
            }
            seat.into_iter().fold(client, SessionBuilder::local)
        }
        Part::Spectator { host } => Session::spectator(game, config, host)
            .spectator_delay_ticks(scenario.spectator_delay.into()),
    };
    let builder = if has_seat && scenario.is_sociable() {
        builder.player_data(&scenario.seed)
    } else {
        builder
    };
    let builder = if may_host { builder.pause_limit(MAX_PAUSE) } else { builder };
    if may_host && scenario.host_migration { builder.host_migration() } else { builder }
}

impl<'a, G: Game> Driver<'a, G> {
    pub fn start(
        subject: &'a Subject<G>,
        scenario: &'a Scenario,
        id: NodeId,
        part: Part,
        access: Access,
    ) -> Result<Self, Error> {
        let is_client = matches!(part, Part::Client { .. });
        let dice_key = access.dice_key.filter(|_| matches!(part, Part::Server { .. }));
        let builder = access.grant(builder(subject, scenario, part));
        let builder = dice_key.into_iter().fold(builder, SessionBuilder::dice_key);
        let is_usual = usize::from(scenario.spectators) <= DEFAULT_SPECTATORS
            || is_client && !scenario.host_migration;
        let mut session =
            if is_usual { builder } else { builder.max_spectators(scenario.spectators.into()) }
                .seats(scenario.players)
                .tick_rate(scenario.tick_rate)
                .timeout(Duration::from_millis(scenario.timeout_ms.into()))
                .on_desync(scenario.on_desync)
                .reuse(scenario.reuse)
                .stop_at(Tick(scenario.ticks))
                .start()
                .map_err(Error::new)?;
        session.set_policy_for_all(match scenario.policy {
            Policies::Game | Policies::Mixed => None,
            Policies::Full => Some(Policy::Full),
            Policies::Relay => Some(Policy::Relay),
            Policies::Soft => Some(Policy::SoftCorrection),
            Policies::Owned => Some(Policy::PredictedIfOwned),
        });
        Ok(Self {
            id,
            session,
            ledger: Ledger::default(),
            trail: Trail::default(),
            desyncs: Vec::new(),
            failures: Vec::new(),
            events_heard: Some(0),
            milestones: Milestones::default(),
            new_host: None,
            launch: 0,
            chat: Chat::default(),
            is_sociable: scenario.is_sociable(),
            subject,
            scenario,
            chance: Chance::of(&[scenario.seed, retick::engine::name_hash(&id.to_string())]),
            acted_on: Tick(0),
            started_at: Tick(0),
            events: Vec::new(),
        })
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.session.status(), Status::Ended(_))
    }

    pub fn is_done(&self) -> bool {
        self.session.verified().tick().0 >= self.scenario.ticks
    }

    /// One frame of an application.
    pub fn update(&mut self, now: Duration, transport: &mut impl Transport<Address = SocketAddr>) {
        let (bot, seed) = (&self.subject.input, self.scenario.seed);
        let result = self.session.update(now, transport, |request| {
            bot(request.world, request.player, request.tick, seed)
        });
        self.require(Check::Errors, result.map_err(|error| format!("failed: {error}")));
        self.check_reuse();
        let mut events = std::mem::take(&mut self.events);
        events.extend(self.session.take_events());
        events.drain(..).for_each(|event| self.hear(event));
        self.events = events;
        let tick = self.session.predicted().tick();
        let new_ticks =
            tick.since(std::mem::replace(&mut self.acted_on, tick)).min(MAX_TICKS_ACTED_ON);
        if new_ticks > 0 && !self.has_ended() {
            for player in self.session.local_players() {
                self.move_area(player);
                (0..new_ticks).rev().for_each(|ago| self.give_commands(player, tick.back(ago) + 1));
            }
            self.shuffle_policies();
        }
        if self.is_sociable {
            self.chat();
        }
    }

    pub fn require(&mut self, check: Check, result: Result<(), String>) {
        if let Err(message) = result
            && self.failures.iter().all(|known| known.check != check)
        {
            self.failures.push(Failure::new(check, self.id, message));
        }
    }

    fn check_reuse(&mut self) {
        if let Some(found) = &self.session.reuse_report().mismatch
            && self.failures.iter().all(|known| known.check != Check::Reuse)
        {
            let message = format!(
                "got another world from reuse than from the full step on tick {}",
                found.tick
            );
            let fields = Field::all(found.tick, found.differences.clone());
            self.failures.push(Failure { fields, ..Failure::new(Check::Reuse, self.id, message) });
        }
    }

    fn hear(&mut self, event: Event<G::Event>) {
        match event {
            Event::Notice(notice) => self.hear_notice(notice),
            Event::Verdict { key, verdict } => {
                let judged = self.ledger.judge(key, verdict, self.session.verified().verdict(key));
                self.require(Check::Keys, judged);
            }
            Event::Jumped { tick } | Event::Repaired { tick } => {
                self.events_heard = self.events_heard.filter(|_| self.trail.checked == Tick(0));
                self.trail.jump_to(tick);
            }
            Event::Desync(desync) if self.desyncs.len() < MAX_DESYNCS => self.desyncs.push(*desync),
            Event::Started => self.started_at = self.session.verified().tick(),
            Event::Finished { .. } => self.play_again_if_finished(),
            Event::Joined { .. } if self.is_sociable => self.check_player_data(),
            Event::Message(message) => self.hear_message(&message),
            Event::Paused { .. } => self.milestones.pauses += 1,
            Event::Restarted { .. } => self.milestones.restarts += 1,
            Event::HostChanged { host } => {
                (self.new_host, self.milestones.host_changes) =
                    (Some(host), self.milestones.host_changes + 1);
                self.play_again_if_finished();
            }
            _ => {}
        }
    }

    fn hear_notice(&mut self, notice: Notice<G::Event>) {
        let is_true = matches!(notice.certainty, Certainty::Confirmed | Certainty::Unpredicted);
        if let (true, What::Event(_), Some(heard)) = (is_true, notice.what, &mut self.events_heard)
        {
            *heard += 1;
        }
        let heard = self.ledger.hear(notice.id, notice.certainty);
        self.require(Check::Events, heard);
        self.require(Check::Keys, notice.key.map_or(Ok(()), |key| self.ledger.see(key)));
    }

    fn move_area(&mut self, player: Player) {
        let Some(radius) = self.scenario.area_radius.map(Fx::from_f64) else { return };
        let area = match (self.subject.anchor)(self.session.predicted(), player) {
            Some(anchor) => Area::around(anchor, radius),
            None => Area::at(Default::default(), radius),
        };
        self.session.set_area(player, Some(area));
    }

    /// A session may refuse a command, as when too many are in flight. Then there is no key to
    /// follow.
    fn give_commands(&mut self, player: Player, tick: Tick) {
        let opener =
            (self.subject.command)(self.session.predicted(), player, tick, self.scenario.seed);
        let Some(action) = opener.filter(|_| tick.0 < self.scenario.last_command_tick()) else {
            return;
        };
        // Now and then a command leans on the one before, so that dependent keys are tried in every
        // game.
        let first = match self.ledger.last_open_key().filter(|_| self.chance.percent(25.0)) {
            Some(earlier) => self.session.command_after(earlier, action).ok(),
            None => self.session.command(player, action).ok(),
        };
        let follow_up = first.zip((self.subject.follow_up)(&action));
        let second =
            follow_up.and_then(|(key, action)| self.session.command_after(key, action).ok());
        let noted = first.into_iter().chain(second).try_for_each(|key| self.ledger.issue(key));
        self.require(Check::Keys, noted);
    }

    fn shuffle_policies(&mut self) {
        let entities = self.session.predicted().entities();
        if self.scenario.policy == Policies::Mixed && !entities.is_empty() {
            let entity = self.chance.pick(entities);
            self.session.set_policy(entity, self.chance.pick(&POLICIES));
            if self.chance.percent(1.0) {
                self.session.set_policy_for_all(self.chance.pick(&POLICIES));
            }
        }
    }

    /// Checks that most of a client's inputs counted, but for the `excused` ones. One that played
    /// for only a moment had no time to find its lead.
    pub fn check_late_inputs(&mut self, excused: u64) {
        let (late, played) =
            (self.session.stats().late_inputs, self.trail.checked.since(self.started_at));
        if 2 * late.saturating_sub(excused) > u64::from(played.max(self.scenario.tick_rate.into()))
        {
            self.require(
                Check::Inputs,
                Err(format!("had {late} of {played} inputs come too late to count")),
            );
        }
    }

    /// Checks that all is settled. A session that stops expires the keys that never reached a tick,
    /// which is right only if the match `was_cut_short` for them.
    pub fn close(&mut self, was_cut_short: bool) {
        let world = self.session.verified();
        let keys = self
            .ledger
            .close_keys(|key| was_cut_short || key.number <= world.last_command(key.player));
        self.require(Check::Keys, keys);
        self.require(Check::Events, self.ledger.close_events());
    }
}
