//! Putting a session together from its description.

use core::time::Duration;

use retick::engine::Runner;
use retick::math::Fx;
use retick::{Game, Players};

use super::{Kind, Listed, SessionBuilder};
use crate::pacing::{Pacer, in_ticks};
use crate::session::Session;
use crate::session::base::{Base, PerLink, Status};
use crate::session::error::BuildError;
use crate::session::follower::Follower;
use crate::session::inputs::most_view_lag;
use crate::session::keys::Keys;
use crate::session::options::{InputDelay, Replication};
use crate::session::peer::Peer;
use crate::session::role::Role;
use crate::session::server::Server;
use crate::timeline::{Dimensions, Timeline};
use crate::transport::Address;
use crate::view::{Display, Showing};
use crate::wire::endpoint::Endpoint;
use crate::wire::terms::{Intent, Terms};

impl<G: Game, A: Address> SessionBuilder<G, A> {
    fn role(&self, seats: u8, local: Players) -> (Box<dyn Role<G, A>>, Intent, Showing) {
        let sends_state = self.replication == Replication::State;
        match &self.kind {
            Kind::Offline | Kind::Server => {
                let intent = Intent::Host { granted: Players::NONE, sends_state };
                (Box::new(Server::new(seats, local, sends_state, self.wait_for)), intent, Showing::Head)
            }
            Kind::Peer => {
                let mut addresses = vec![None; seats.into()];
                for (seat, listed) in &self.listed {
                    addresses[seat.index()] =
                        if let Listed::Remote(address) = listed { Some(address.clone()) } else { None };
                }
                let peer = Peer::new(local, &addresses);
                let intent = Intent::Peer { seats: local, founders: peer.founders() };
                (Box::new(peer), intent, Showing::ByPolicy)
            }
            Kind::Client(server) => {
                let intent = Intent::Client { seats: local, any: self.any_seats };
                (Box::new(Follower::new(server.clone(), seats, None)), intent, Showing::ByPolicy)
            }
            Kind::Spectator(host) => {
                let intent = Intent::Spectator { takes_state: self.spectator_delay_ticks == 0 };
                (
                    Box::new(Follower::new(host.clone(), seats, Some(self.spectator_delay_ticks))),
                    intent,
                    Showing::Head,
                )
            }
        }
    }

    fn dimensions(&self) -> Dimensions {
        // A desync's first tick must outlast the exchange that finds it, and a delta's baseline two round trips.
        let seconds = if self.replication == Replication::State || matches!(self.kind, Kind::Spectator(_)) {
            4
        } else {
            2
        };
        let usual_ticks =
            (seconds * u32::from(self.options.tick_rate)).max(120).max(2 * self.options.catch_up_ticks + 8);
        Dimensions {
            window_ticks: self.options.window_ticks,
            history_ticks: self.history_ticks.unwrap_or(usual_ticks),
            backlog_ticks: 256 + self.spectator_delay_ticks,
            soft: self.soft,
            ease_within: (!self.smoothing.0.is_zero()).then_some(self.smoothing.1),
        }
    }

    /// Checks the description, runs the game's `setup`, and returns the session. Nothing is sent until
    /// its first update.
    pub fn start(mut self) -> Result<Session<G, A>, BuildError> {
        self.check_settings()?;
        self.check_access()?;
        let (seats, local) = self.check_seats()?;
        let (options, dimensions, config) = (self.options, self.dimensions(), self.config);
        let display = Display::new(in_ticks(self.smoothing.0, options.tick_rate));
        let (role, intent, showing) = self.role(seats, local);
        let (mut runner, start) =
            Runner::start_under(self.engine_rules, self.game, config, seats, options.tick_rate);
        runner.policies_mut().set_local(local);
        let base = Base {
            net: Endpoint::new(Terms::of(runner.game(), &config, &start), intent, self.access),
            most_view_lag: most_view_lag(&start),
            timeline: Timeline::new(runner, start, &dimensions),
            contacts: PerLink::default(),
            closing: Vec::new(),
            keys: Keys::new(),
            pacer: Pacer::new(options.catch_up_ticks),
            options,
            status: Status::Connecting,
            ending: None,
            leaving: None,
            local,
            showing,
            delay_ticks: if let InputDelay::Fixed(ticks) = options.input_delay { ticks } else { 0 },
            stats: Default::default(),
            now: Duration::ZERO,
            clock: Fx::ZERO,
            elapsed_ticks: Fx::ZERO,
            delay_tuned_at: Duration::ZERO,
            decodes_left: 0,
        };
        Ok(Session::new(base, role, display))
    }
}
