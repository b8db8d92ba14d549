//! One session, played by a person or a bot, with its prediction settings and its company.

use std::time::Duration;

use retick::math::Fx;
use retick::{Player, Tick};
use retick_netcode::transport::Address;
use retick_netcode::{
    Area, Event, InputRequest, OnDesync, Session, SessionBuilder, SessionError, Transport,
};

use crate::company::{Company, Turn};
use crate::meter::Meter;
use crate::options::{Policies, Settings};
use crate::playable::Playable;

/// After a jump, the bot does not make up for all the commands that it missed.
const MAX_TICKS_ACTED_ON: u32 = 8;
const EASE_TIME: Duration = Duration::from_millis(120);
const SNAP_METRES: i32 = 4;

/// Reads a person's input.
pub type Hands<'a, G> = &'a mut dyn FnMut(InputRequest) -> <G as retick::Game>::Input;

pub struct Node<G: Playable, A: Address> {
    pub session: Session<G, A>,
    /// Those not yet taken.
    pub events: Vec<Event<G::Event>>,
    pub meter: Meter,
    pub company: G::Company,
    pub is_bot: bool,
    pub policies: Policies,
    /// 0 is none.
    pub area_metres: f64,
    pub last_tick: Option<Tick>,
    seed: u64,
    bodies: u16,
    /// The last predicted tick on which the bot could act.
    acted_on: Tick,
}

/// The seats of a match: those that were asked for, or else `usual`.
pub fn seats<G: Playable>(asked: Option<u8>, usual: u8) -> Result<u8, String> {
    match (G::SEATS, asked) {
        (Some(only), Some(asked)) if asked != only => {
            Err(format!("this game has {only} seats, not {asked}"))
        }
        (only, asked) => Ok(only.or(asked).unwrap_or(usual)),
    }
}

impl<G: Playable, A: Address> Node<G, A> {
    /// Leaves the session's policies as they are, and gives it no area.
    pub fn new(session: Session<G, A>) -> Self {
        Self {
            session,
            events: Vec::new(),
            meter: Meter::default(),
            company: Default::default(),
            is_bot: false,
            policies: Policies::Game,
            area_metres: 0.0,
            last_tick: None,
            seed: 0,
            bodies: 0,
            acted_on: Tick(0),
        }
    }

    /// Adds the settings that every kind of session takes, and starts it.
    pub fn start(builder: SessionBuilder<G, A>, settings: &Settings) -> Result<Self, String> {
        let last_tick = settings.ticks.map(Tick);
        let builder = builder
            .tick_rate(settings.tick_rate)
            .on_desync(OnDesync::Resync)
            .smoothing(EASE_TIME, Fx::from(G::UNITS_PER_METRE) * SNAP_METRES);
        let session = last_tick.into_iter().fold(builder, SessionBuilder::stop_at).start();
        Ok(Self {
            is_bot: settings.bot,
            policies: settings.policy,
            area_metres: settings.area_radius.unwrap_or(G::AREA_METRES),
            last_tick,
            seed: settings.seed,
            bodies: settings.bodies,
            ..Self::new(session.map_err(|error| error.to_string())?)
        })
    }

    pub fn player(&self) -> Option<Player> {
        self.session.local_players().lowest()
    }

    pub fn update(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
        hands: Hands<G>,
    ) -> Result<(), SessionError> {
        self.set_prediction();
        let (is_bot, seed, own) = (self.is_bot, self.seed, self.player());
        self.session.update(now, transport, |request| {
            // A client may learn its seat within this update.
            if is_bot || own.is_some_and(|own| own != request.player) {
                G::bot_input(request.world, request.player, request.tick, seed)
            } else {
                hands(request)
            }
        })?;
        while let Some(event) = self.session.next_event() {
            self.meter.count(&event);
            self.company.hear(&self.session, &event, now);
            self.events.push(event);
        }
        self.meter.sample(now, self.session.stats());
        self.let_bot_command();
        self.company.update(&mut self.session, Turn { now, is_bot, seed, bodies: self.bodies });
        Ok(())
    }

    /// Gives commands of which each depends on the one before. The chain ends at one that the
    /// session refuses, as it does while it connects or has too many in flight.
    pub fn command(&mut self, chain: Vec<G::Command>) {
        self.player().into_iter().for_each(|player| self.command_as(player, &chain));
    }

    fn command_as(&mut self, player: Player, chain: &[G::Command]) {
        chain.iter().try_fold(None, |earlier, &action| match earlier {
            None => self.session.command(player, action).ok().map(Some),
            Some(key) => self.session.command_after(key, action).ok().map(Some),
        });
    }

    fn set_prediction(&mut self) {
        self.session.set_policy_for_all(self.policies.for_all());
        let Some(player) = self.player() else { return };
        let radius = Fx::from_f64(self.area_metres) * Fx::from(G::UNITS_PER_METRE);
        let anchor = G::avatar(self.session.predicted(), player).filter(|_| radius > Fx::ZERO);
        self.session.set_area(player, anchor.map(|anchor| Area::around(anchor, radius)));
    }

    fn let_bot_command(&mut self) {
        let tick = self.session.predicted().tick();
        let new_ticks =
            tick.since(std::mem::replace(&mut self.acted_on, tick)).min(MAX_TICKS_ACTED_ON);
        for player in self.session.local_players().iter().skip(usize::from(!self.is_bot)) {
            for ago in (0..new_ticks).rev() {
                let chain = G::bot_commands(
                    self.session.predicted(),
                    player,
                    tick.back(ago) + 1,
                    self.seed,
                );
                self.command_as(player, &chain);
            }
        }
    }
}
