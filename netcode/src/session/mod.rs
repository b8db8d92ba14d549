//! One `Session` type for every way to play. This file is what an application calls.

#[cfg(feature = "snow")]
mod access;
mod base;
pub(crate) mod builder;
mod controls;
mod dispatch;
mod dispute;
mod error;
mod feed;
mod follower;
mod inputs;
pub(crate) mod keys;
mod messages;
mod options;
mod peer;
mod playback;
mod recovery;
mod report;
mod role;
mod server;
mod stats;
mod update;
mod uplink;
mod upstream;

use core::time::Duration;
use std::net::SocketAddr;

use retick::math::Fx;
use retick::{
    Area, Entity, Game, Misuse, Player, Players, Policy, PredictionKey, Record, SeatInput, Tick, World,
};

pub use base::Status;
pub use builder::SessionBuilder;
pub use controls::ControlError;
pub use error::{BuildError, CommandError, RestartError, SessionError};
pub use options::{InputDelay, OnDesync, Replication};
pub use stats::{LinkStats, Stats};
pub use update::InputRequest;

use crate::event::{EndReason, Event, Node};
use crate::transport::{Address, MAX_DATAGRAM_BYTES};
use crate::view::{Display, View};
use crate::wire::link::Farewell;
use base::Base;
use role::{Parts, Role};

/// One node of a match: offline, a peer, a server, a client, a spectator or a replay. `A` is the address type of
/// its [`Transport`](crate::Transport).
///
/// It reads no clock and owns no socket or thread, so it can be another engine's resource.
pub struct Session<G: Game, A: Address = SocketAddr> {
    parts: Parts<G, A>,
    role: Box<dyn Role<G, A>>,
    display: Display,
    /// The time that the last update was given.
    last_update: Option<Duration>,
    /// The clock at which packets were last sent.
    last_sent: Fx,
    spectators_seen: u32,
    misuse: Option<Misuse>,
    /// One byte over, so that a datagram which is too long fails its check.
    datagram: Vec<u8>,
    packet: Vec<u8>,
    inputs: Vec<SeatInput<G::Input>>,
}

impl<G: Game, A: Address> Session<G, A> {
    fn new(base: Base<G, A>, role: Box<dyn Role<G, A>>, display: Display) -> Self {
        Self {
            parts: Parts { base, feeds: Default::default(), disputes: Default::default() },
            role,
            display,
            last_update: None,
            last_sent: Fx::MIN,
            spectators_seen: 0,
            misuse: None,
            datagram: vec![0; MAX_DATAGRAM_BYTES + 1],
            packet: Vec::with_capacity(MAX_DATAGRAM_BYTES),
            inputs: Vec::new(),
        }
    }

    /// What has happened since the last call, in order.
    pub fn take_events(&mut self) -> impl Iterator<Item = Event<G::Event>> + use<'_, G, A> {
        core::iter::from_fn(|| self.next_event())
    }

    /// The oldest event that has not been taken. A loop over this can use the session inside it.
    pub fn next_event(&mut self) -> Option<Event<G::Event>> {
        self.parts.base.timeline.ledger.events.queue.pop_front()
    }

    /// What to draw.
    pub fn view(&self) -> View<'_, G> {
        View { timeline: &self.parts.base.timeline, display: &self.display }
    }

    /// How far the session has come.
    pub fn status(&self) -> &Status {
        &self.parts.base.status
    }

    /// The seats played here. A client that asked for any knows them once it is connected.
    pub fn local_players(&self) -> Players {
        self.parts.base.local
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.parts.base.timeline.runner.game()
    }

    /// Issues a one-shot action, and returns its key at once. It rides the player's next input, is
    /// predicted on that tick, and gets exactly one [`Event::Verdict`]. A server or an offline session
    /// can also issue as [`Player::SERVER`].
    pub fn command(&mut self, player: Player, action: G::Command) -> Result<PredictionKey, CommandError> {
        self.issue(player, None, action)
    }

    /// Like [`command`](Self::command), for an action that is rejected unless `earlier` is accepted.
    pub fn command_after(
        &mut self,
        earlier: PredictionKey,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        self.issue(earlier.player, Some(earlier.number), action)
    }

    fn issue(
        &mut self,
        player: Player,
        after: Option<u32>,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        let base = &mut self.parts.base;
        if base.status == Status::Playing {
            base.keys.issue(player, after, action).inspect(|_| self.display.note_command())
        } else {
            Err(CommandError::NotPlaying)
        }
    }

    /// Overrides how this node predicts one entity, from the next update; `None` returns it to its prefab's policy.
    pub fn set_policy(&mut self, entity: Entity, policy: impl Into<Option<Policy>>) {
        let timeline = &mut self.parts.base.timeline;
        if timeline.runner.policies_mut().set(entity, policy.into()) {
            timeline.policies_changed(Some(entity));
        }
    }

    /// Overrides the policy of every prefab. An entity's own override still wins.
    pub fn set_policy_for_all(&mut self, policy: impl Into<Option<Policy>>) {
        let timeline = &mut self.parts.base.timeline;
        if timeline.runner.policies_mut().set_for_all(policy.into()) {
            timeline.policies_changed(None);
        }
    }

    /// Gives a local player a prediction area, or takes it away. It is cheap to call every frame, to
    /// move the fall-back position.
    pub fn set_area(&mut self, player: Player, area: impl Into<Option<Area>>) {
        let (timeline, area) = (&mut self.parts.base.timeline, area.into());
        let shape = |area: Option<Area>| area.map(|area| (area.anchor, area.radius));
        if shape(timeline.runner.policies().area(player)) != shape(area) {
            timeline.predict_afresh();
        }
        timeline.runner.policies_mut().set_area(player, area);
    }

    /// The prediction area of a local player.
    pub fn area(&self, player: Player) -> Option<Area> {
        self.parts.base.timeline.runner.policies().area(player)
    }

    /// Changes the input delay in the middle of a match. No input is lost or repeated: a longer delay
    /// reads several at once, and a shorter one reads none for a while.
    pub fn set_input_delay(&mut self, delay: InputDelay) -> Result<(), BuildError> {
        builder::check_input_delay(delay)?;
        let base = &mut self.parts.base;
        base.options.input_delay = delay;
        if let InputDelay::Fixed(ticks) = delay {
            base.delay_ticks = ticks;
        }
        Ok(())
    }

    /// Starts a new match on the same links, once the last is [finished](Event::Finished). It takes
    /// effect on one tick everywhere; if several peers ask, the first does.
    pub fn restart(&mut self, config: G::Config) -> Result<(), RestartError> {
        if self.verified().finished_at().is_none() {
            return Err(RestartError::NotFinished);
        }
        (*self.status() == Status::Playing && self.role.restart(config))
            .then_some(())
            .ok_or(RestartError::NotAllowed)
    }

    /// Removes a remote player, with any others of the same node, on one agreed tick. A server or any
    /// peer can; it returns whether that player was there to be removed.
    pub fn kick(&mut self, player: Player) -> bool {
        let kicked = !self.has_ended() && self.role.kick(&mut self.parts.base, player);
        self.close_links();
        kicked
    }

    /// Closes the link of the [`Node::Spectator`] with this number, and says whether there was one.
    pub fn kick_spectator(&mut self, number: u32) -> bool {
        let base = &mut self.parts.base;
        let link = base.contacts.iter().find(|(_, contact)| contact.node == Node::Spectator(number));
        let kicked = link.map(|(link, _)| base.closing.push((link, Some(Farewell::Kicked)))).is_some();
        self.close_links();
        kicked
    }

    /// Begins to end the session. Keep updating until [`Event::Ended`], which comes once the others have its
    /// last commands and every tick that it verified, or after a second. They then need not wait for a timeout.
    pub fn leave(&mut self) {
        self.parts.base.leave(EndReason::Left);
    }

    fn has_ended(&self) -> bool {
        matches!(self.status(), Status::Ended(_))
    }

    /// The newest world that is final.
    pub fn verified(&self) -> &World {
        self.view().verified()
    }

    /// The newest world, which may yet be rolled back.
    pub fn predicted(&self) -> &World {
        self.view().predicted()
    }

    /// The world of tick 0.
    pub fn starting_world(&self) -> &World {
        &self.parts.base.timeline.start
    }

    /// The world of a verified tick of the last two seconds or so.
    pub fn world_at(&self, tick: Tick) -> Option<&World> {
        self.parts.base.timeline.verified_world(tick)
    }

    /// The hash of a recent verified tick.
    pub fn hash_at(&self, tick: Tick) -> Option<u64> {
        self.parts.base.timeline.hashes(tick).map(|hashes| hashes.world)
    }

    /// The record of a recent verified tick.
    pub fn record_at(&self, tick: Tick) -> Option<&Record<G>> {
        let timeline = &self.parts.base.timeline;
        (timeline.log().first()..=timeline.verified()).contains(&tick).then(|| timeline.log().record(tick))
    }

    /// Changes one field of this node's verified world at `tick`, to prove that a desync is caught.
    pub fn tamper_at(&mut self, tick: Tick) {
        self.parts.base.timeline.tamper_at = Some(tick);
    }

    /// Totals for an overlay or a report.
    pub fn stats(&self) -> Stats {
        let base = &self.parts.base;
        let counts = &base.timeline.counts;
        Stats {
            rollbacks: counts.rollbacks,
            resimulated_ticks: counts.resimulated_ticks,
            last_rollback_ticks: counts.last_rollback_ticks,
            promoted_ticks: counts.promoted_ticks,
            predicted_entity_steps: counts.predicted_entity_steps,
            lead_ticks: base.timeline.head().since(base.timeline.verified()),
            input_delay_ticks: base.delay_ticks,
            dropped_events: base.timeline.ledger.events.dropped,
            ..base.stats
        }
    }

    /// The state of each link.
    pub fn links(&self) -> impl Iterator<Item = LinkStats> + use<'_, G, A> {
        self.parts.base.contacts.iter().map(|(id, contact)| {
            let link = self.parts.base.net.link(id);
            LinkStats {
                node: contact.node,
                round_trip: link.timing.round_trip(),
                jitter: link.timing.jitter(),
                loss_percent: stats::percent(link.timing.loss_in_per_65536()),
                bytes_sent: link.bytes_sent,
                bytes_received: link.bytes_received,
                interrupted: contact.interrupted,
                recovering: contact.recovering,
            }
        })
    }
}

impl<G: Game, A: Address> core::fmt::Debug for Session<G, A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut session = f.debug_struct("Session");
        session.field("status", self.status()).field("local", &self.local_players());
        session
            .field("verified", &self.verified().tick())
            .field("predicted", &self.predicted().tick())
            .finish_non_exhaustive()
    }
}
