//! What a node does around the matches of each game: the brawler has a party, and the others only
//! rematches.

use std::time::Duration;

use retick::{Game, mix};
use retick_brawler::party::{self, Party};
use retick_brawler::{Brawler, Name, Profile, Rules};
use retick_netcode::transport::Address;
use retick_netcode::{Event, Session, SessionBuilder, Status};

use crate::playable::Playable;

/// Long enough to read who won.
const REMATCH_AFTER: Duration = Duration::from_secs(3);

/// What a node knows in one update.
pub struct Turn {
    pub now: Duration,
    pub is_bot: bool,
    pub seed: u64,
    pub bodies: u16,
}

pub trait Company<G: Game>: Default {
    fn hear<A: Address>(&mut self, session: &Session<G, A>, event: &Event<G::Event>, now: Duration);
    fn update<A: Address>(&mut self, session: &mut Session<G, A>, turn: Turn);

    /// The config for a match that begins in a lobby, if the game has one.
    fn lobby_rules(_rules: G::Config) -> Option<G::Config> {
        None
    }

    /// Has a server or a peer open that lobby.
    fn gather<A: Address>(builder: SessionBuilder<G, A>, _players: u8) -> SessionBuilder<G, A> {
        builder
    }

    /// Adds what a node's player brings.
    fn introduce<A: Address>(
        builder: SessionBuilder<G, A>,
        _name: Option<Name>,
    ) -> SessionBuilder<G, A> {
        builder
    }
}

/// When the next one is due.
#[derive(Default)]
pub struct Rematches(Option<Duration>);

impl<G: Playable> Company<G> for Rematches {
    fn hear<A: Address>(&mut self, _: &Session<G, A>, event: &Event<G::Event>, now: Duration) {
        match event {
            Event::Finished { .. } => self.0 = Some(now + REMATCH_AFTER),
            Event::Restarted { .. } => self.0 = None,
            _ => {}
        }
    }

    fn update<A: Address>(&mut self, session: &mut Session<G, A>, turn: Turn) {
        if self.0.take_if(|at| *at <= turn.now).is_some() {
            let seed = mix(turn.seed, session.verified().tick().0.into());
            // A client, a spectator or a replay is refused, and follows whoever may.
            _ = session.restart(G::rules(seed, turn.bodies));
        }
    }
}

impl Company<Brawler> for Party {
    fn hear<A: Address>(
        &mut self,
        session: &Session<Brawler, A>,
        event: &Event<retick_brawler::Event>,
        _: Duration,
    ) {
        Party::hear(self, session, event);
    }

    /// A bot is always ready, and votes once it has watched the kill-cam.
    fn update<A: Address>(&mut self, session: &mut Session<Brawler, A>, turn: Turn) {
        if turn.is_bot && *session.status() == Status::Lobby {
            session.set_ready(true);
        }
        if turn.is_bot && self.kill_cam().is_none() {
            self.vote(session);
        }
        Party::update(self, session, turn.now);
    }

    fn lobby_rules(rules: Rules) -> Option<Rules> {
        Some(Rules { has_stand_ins: true, ..rules })
    }

    fn gather<A: Address>(
        builder: SessionBuilder<Brawler, A>,
        players: u8,
    ) -> SessionBuilder<Brawler, A> {
        party::lobby(builder, players)
    }

    fn introduce<A: Address>(
        builder: SessionBuilder<Brawler, A>,
        name: Option<Name>,
    ) -> SessionBuilder<Brawler, A> {
        builder.player_data(&Profile { name: name.unwrap_or_default(), ..Profile::default() })
    }
}
