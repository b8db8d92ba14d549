//! What goes on around the matches, with no window: the house rules, chat, the rematch vote and the
//! kill-cam.

use core::time::Duration;
use std::collections::{BTreeMap, VecDeque};

use retick::prelude::*;
use retick::{State, mix};
use retick_netcode::transport::{Address, NoNetwork};
use retick_netcode::{Event, MessageError, Session, SessionBuilder};

use crate::{Brawler, Profile, Rules, printable};

/// How long each player may pause one match for.
pub const PAUSE_LIMIT: Duration = Duration::from_secs(60);
/// The most characters in a line of chat.
pub const MAX_LINE_CHARS: usize = 60;
const LINES_KEPT: usize = 8;
/// Within the history that a session keeps by default.
const KILL_CAM_TIME: Duration = Duration::from_millis(1500);
const KILL_CAM_SPEED: Fx = fx!(0.5);

/// Has a server or a peer open a lobby for at least `players`, in which a match can be paused and
/// outlives its host.
pub fn lobby<A: Address>(
    builder: SessionBuilder<Brawler, A>,
    players: u8,
) -> SessionBuilder<Brawler, A> {
    builder.lobby(players).pause_limit(PAUSE_LIMIT).host_migration()
}

/// A message is one of these bytes, and then a line's text or the tick of the finish that a vote is
/// about.
const CHAT: u8 = b'c';
const VOTE: u8 = b'v';

/// One node's share of it. Give it every event of the session, and [`update`](Self::update) it once
/// a frame.
#[derive(Default)]
pub struct Party {
    chat: VecDeque<(Player, String)>,
    /// A vote names its match, as it can come before this node has seen the finish, or after the
    /// rematch.
    votes: BTreeMap<Player, Tick>,
    /// Whether some node may not have this one's vote.
    owes_vote: bool,
    /// The finish after which this node has asked for the rematch.
    restarted: Option<Tick>,
    kill_cam: Option<Session<Brawler, ()>>,
}

impl Party {
    /// The latest lines, oldest first.
    pub fn chat(&self) -> impl DoubleEndedIterator<Item = (Player, &str)> {
        self.chat.iter().map(|(player, line)| (*player, line.as_str()))
    }

    /// The last moments before the newest ring-out, in slow motion, while they play.
    pub fn kill_cam(&self) -> Option<&Session<Brawler, ()>> {
        self.kill_cam.as_ref()
    }

    /// Sends a line to everybody.
    ///
    /// # Errors
    /// If the session is not in the match, or has sent too much.
    pub fn say<A: Address>(
        &mut self,
        session: &mut Session<Brawler, A>,
        line: &str,
    ) -> Result<(), MessageError> {
        let line = printable(line.as_bytes(), MAX_LINE_CHARS);
        session.broadcast(&[&[CHAT], line.as_bytes()].concat())?;
        self.add_line(session.local_players().lowest().unwrap_or(Player::SERVER), line);
        Ok(())
    }

    /// Votes for a rematch, if the match has finished.
    pub fn vote<A: Address>(&mut self, session: &Session<Brawler, A>) {
        let Some(finish) = session.verified().finished_at() else { return };
        for player in session.local_players() {
            self.owes_vote |= self.votes.insert(player, finish) != Some(finish);
        }
    }

    /// Whether the player wants a rematch of the match that has finished in `world`.
    pub fn has_voted(&self, world: &World, player: Player) -> bool {
        world.finished_at().is_some_and(|finish| self.votes.get(&player) == Some(&finish))
    }

    /// Takes note of an event of the session.
    pub fn hear<A: Address>(&mut self, session: &Session<Brawler, A>, event: &Event<crate::Event>) {
        match event {
            Event::Message(message) => match message.bytes.split_first() {
                Some((&CHAT, line)) => self.add_line(message.from, printable(line, MAX_LINE_CHARS)),
                Some((&VOTE, tick)) => {
                    self.votes.extend(Tick::decode(tick).map(|it| (message.from, it)))
                }
                _ => {}
            },
            Event::Left { player, .. } => _ = self.votes.remove(player),
            // A newcomer has heard no vote, and the old host took the request for a rematch with
            // it.
            Event::Joined { .. } | Event::HostChanged { .. } => {
                (self.owes_vote, self.restarted) = (true, None)
            }
            Event::Restarted { .. } => self.kill_cam = None,
            Event::Notice(notice) if matches!(notice.news(), Some(crate::Event::RingOut(..))) => {
                self.kill_cam = start_kill_cam(session);
            }
            _ => {}
        }
    }

    /// Sends this node's vote, starts the rematch once all want it, and plays the kill-cam.
    pub fn update<A: Address>(&mut self, session: &mut Session<Brawler, A>, now: Duration) {
        self.kill_cam.take_if(|cam| {
            let has_failed = cam.update(now, &mut NoNetwork, |_| Default::default()).is_err();
            cam.take_events().for_each(drop);
            has_failed
                || cam
                    .played_replay()
                    .is_none_or(|replay| cam.verified().tick() >= replay.last_tick())
        });
        let Some(finish) = session.verified().finished_at() else { return };
        let own = session.local_players().lowest();
        if self.owes_vote && own.is_some_and(|own| self.has_voted(session.verified(), own)) {
            let mut vote = vec![VOTE];
            finish.append_to(&mut vote);
            // After a burst of chat it is refused for a moment, and is tried again.
            self.owes_vote = session.broadcast(&vote).is_err();
        }
        if self.restarted != Some(finish) && self.is_unanimous(session.verified()) {
            let rules = *session.verified().config_as::<Rules>().expect("a world holds its config");
            // A client or a spectator is refused, and follows whoever may.
            let asked = session.restart(Rules { seed: mix(rules.seed, finish.0.into()), ..rules });
            self.restarted = asked.ok().map(|()| finish);
        }
    }

    /// A program that brought no profile, such as the harness's bot, knows of no vote and is not
    /// waited for.
    fn is_unanimous(&self, world: &World) -> bool {
        let mut voters = world
            .humans()
            .iter()
            .filter(|&it| world.player_data::<Profile>(it).is_some())
            .peekable();
        voters.peek().is_some() && voters.all(|player| self.has_voted(world, player))
    }

    fn add_line(&mut self, from: Player, line: String) {
        self.chat.push_back((from, line));
        self.chat.drain(..self.chat.len().saturating_sub(LINES_KEPT));
    }
}

fn start_kill_cam<A: Address>(session: &Session<Brawler, A>) -> Option<Session<Brawler, ()>> {
    let ticks = KILL_CAM_TIME.as_millis() as u32 * u32::from(session.verified().tick_rate()) / 1000;
    let mut cam = Session::replay(session.game().clone(), session.instant_replay(ticks)).ok()?;
    cam.set_speed(KILL_CAM_SPEED);
    Some(cam)
}
