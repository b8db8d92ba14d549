//! Bots that join with a token alone, as a player's client does.

use std::error::Error;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use retick::{Game, Player, Tick};
use retick_netcode::token::Token;
use retick_netcode::transport::Udp;
use retick_netcode::{Enquiry, Event, Session, Status};
use serde_json::Value;

const FRAME: Duration = Duration::from_micros(16_667);

enum Phase<G: Game> {
    Asking(Box<Enquiry<G, SocketAddr>>),
    Playing(Box<Session<G>>),
}

/// One player of a game whose input is a byte. It leaves at the finish.
pub struct Bot<G: Game> {
    game: G,
    phase: Phase<G>,
    socket: Udp,
    /// The id of its match.
    pub id: String,
    /// The hash of the world in which its match finished.
    pub final_hash: Option<u64>,
}

/// It changes five times a second, so that guesses fail.
fn push(player: Player, tick: Tick) -> u8 {
    retick::mix(player.0.into(), (tick.0 / 12).into()) as u8
}

impl<G: Game<Input = u8> + Clone> Bot<G> {
    /// One for each token of a server's answer to an order. The server must be on this machine.
    ///
    /// # Errors
    /// If that is no such answer, or there is no free port.
    pub fn all(game: &G, tickets: &Value) -> Result<Vec<Self>, Box<dyn Error>> {
        let (id, host, port, tokens): (String, String, u16, Vec<String>) = serde_json::from_value(
            ["id", "host", "port", "tokens"].map(|name| tickets[name].clone()).into(),
        )?;
        let server = (host, port).to_socket_addrs()?.next().ok_or("the host has no address")?;
        let bot = |token: &String| {
            let enquiry = Enquiry::new(game, server).token(token.parse::<Token>()?);
            let (phase, socket) = (Phase::Asking(Box::new(enquiry)), Udp::bind((server.ip(), 0))?);
            Ok(Self { game: game.clone(), phase, socket, id: id.clone(), final_hash: None })
        };
        tokens.iter().map(bot).collect()
    }

    /// The last tick that it has verified.
    pub fn tick(&self) -> u32 {
        if let Phase::Playing(session) = &self.phase { session.verified().tick().0 } else { 0 }
    }

    /// Says whether it goes on.
    fn update(&mut self, now: Duration) -> Result<bool, Box<dyn Error>> {
        match &mut self.phase {
            Phase::Asking(enquiry) => {
                if let Some(terms) = enquiry.poll(now, &mut self.socket)? {
                    self.phase = Phase::Playing(Box::new(terms.accept(self.game.clone()).start()?));
                }
                Ok(true)
            }
            Phase::Playing(session) => {
                session.update(now, &mut self.socket, |ask| push(ask.player, ask.tick))?;
                while let Some(event) = session.next_event() {
                    if let Event::Finished { tick } = event {
                        self.final_hash = session.hash_at(tick);
                        session.leave();
                    }
                }
                Ok(!matches!(session.status(), Status::Ended(_)))
            }
        }
    }
}

/// Plays until every bot has ended, or `goes_on`, which is asked on each frame, says no.
///
/// # Errors
/// If a bot is refused, or its update fails.
pub fn play<G: Game<Input = u8> + Clone>(
    bots: &mut [Bot<G>],
    mut goes_on: impl FnMut(&[Bot<G>]) -> bool,
) -> Result<(), Box<dyn Error>> {
    let (clock, mut are_on) = (Instant::now(), vec![true; bots.len()]);
    let mut due = Duration::ZERO;
    while are_on.contains(&true) && goes_on(bots) {
        for (bot, is_on) in bots.iter_mut().zip(&mut are_on).filter(|(_, is_on)| **is_on) {
            *is_on = bot.update(clock.elapsed())?;
        }
        due = (due + FRAME).max(clock.elapsed());
        std::thread::sleep(due.saturating_sub(clock.elapsed()));
    }
    Ok(())
}
