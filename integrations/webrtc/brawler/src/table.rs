//! One player's way from a room code to a running match.

use core::error::Error;
use core::time::Duration;

use retick::{Player, Tick};
use retick_brawler::party::{self, Party};
use retick_brawler::{Brawler, Build, FIGHTERS, Pad, Profile, Rules, Skill, bot};
use retick_netcode::{Enquiry, Event, Node, Session, SessionBuilder, Status, Wait};
use retick_webrtc::{Member, Room, RoomCode, RoomEvent, Settings};
use serde::Deserialize;

use crate::script;

type Outcome = Result<(), Box<dyn Error>>;

/// How a player enters.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Opens the room, and is the match's server.
    Host,
    /// Opens the room, for a match between peers.
    Peer,
    /// Enters another's room, on that one's terms.
    Join,
}

/// What a player chooses before entering.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// The game's servers.
    pub servers: Settings,
    /// How to enter.
    pub role: Role,
    /// A room's code, or a link that ends in `#` and one. A new room needs none.
    pub room: Option<String>,
    /// Shown to the others.
    pub name: String,
    /// The fewest players that a new room starts with.
    pub players: u8,
    /// Plays the [script] for this many ticks, whatever the controls.
    pub script_ticks: Option<u32>,
}

/// Who fights.
#[derive(Clone, Copy)]
pub enum Controls {
    /// One who holds this.
    Person(Pad),
    /// The brawler's bot, which also readies up and votes for every rematch.
    Bot,
}

/// A room, and the session in it once there is one.
pub struct Table {
    pub(crate) room: Room,
    pub(crate) session: Option<Session<Brawler, Member>>,
    pub(crate) party: Party,
    /// What has ended it.
    pub(crate) error: Option<String>,
    /// The latest trouble that has not.
    pub(crate) warning: Option<String>,
    pub(crate) script_ticks: Option<u32>,
    code: RoomCode,
    profile: Profile,
    enquiry: Option<Enquiry<Brawler, Member>>,
}

impl Table {
    /// Opens a room, or starts to enter one.
    ///
    /// # Errors
    /// If an option is wrong.
    pub fn new(options: Options) -> Result<Self, Box<dyn Error>> {
        let Options { servers, role, room, name, players, script_ticks } = options;
        let profile = Profile { name: name.parse()?, ..Profile::default() };
        let code = match room.as_deref().and_then(|link| link.rsplit('#').next()) {
            None if role != Role::Join => RoomCode::generate(),
            text => text.unwrap_or_default().parse()?,
        };
        let room = match role {
            Role::Join => Room::join(servers, &code)?,
            Role::Host | Role::Peer => Room::create(servers, &code, FIGHTERS as u8)?,
        };
        let (session, party, error, warning, enquiry) = Default::default();
        let mut table =
            Self { room, session, party, error, warning, script_ticks, code, profile, enquiry };
        let seed = u64::from_le_bytes(
            retick_netcode::Transport::entropy(&mut table.room)[..8].try_into()?,
        );
        let rules = script_ticks
            .map_or(Rules { seed, has_stand_ins: true, ..Rules::default() }, |_| script::RULES);
        let builder = match role {
            Role::Host => Session::server(Brawler::default(), rules),
            Role::Peer => Session::peer(Brawler::default(), rules),
            Role::Join => return Ok(table),
        };
        table.start(party::lobby(builder.seats(FIGHTERS).local(0), players))?;
        Ok(table)
    }

    /// What lets others in.
    pub fn code(&self) -> &RoomCode {
        &self.code
    }

    /// A joiner has one once the host has given its terms.
    pub fn session(&self) -> Option<&Session<Brawler, Member>> {
        self.session.as_ref()
    }

    /// Call it once a frame. The [report](Self::report) tells of any error.
    pub fn update(&mut self, now: Duration, controls: Controls) {
        if self.error.is_none() {
            let result = self.meet(now).and_then(|()| self.play(now, controls));
            self.error = result.err().map(|error| error.to_string());
        }
    }

    fn start(&mut self, builder: SessionBuilder<Brawler, Member>) -> Outcome {
        let last = Tick(self.script_ticks.unwrap_or(u32::MAX));
        self.session = Some(builder.player_data(&self.profile).stop_at(last).start()?);
        Ok(())
    }

    /// Keeps the room going, and has a joiner ask its host for the terms.
    fn meet(&mut self, now: Duration) -> Outcome {
        self.room.poll(now)?;
        while let Some(event) = self.room.next_event() {
            self.warning = Some(match event {
                RoomEvent::LinkFailed { error, .. } => {
                    format!("cannot connect to another player: {error}")
                }
                RoomEvent::TurnRefused { url } => {
                    format!("the TURN server at {url} refused the credentials")
                }
                _ => continue,
            });
        }
        if self.session.is_none() && self.enquiry.is_none() {
            self.enquiry = self.room.host().map(|host| Enquiry::new(&Brawler::default(), host));
        }
        if let Some(enquiry) = &mut self.enquiry
            && let Some(terms) = enquiry.poll(now, &mut self.room)?
        {
            self.enquiry = None;
            self.start(terms.accept(Brawler::default()))?;
        }
        Ok(())
    }

    fn play(&mut self, now: Duration, controls: Controls) -> Outcome {
        let Some(session) = &mut self.session else { return Ok(()) };
        let follows_script = self.script_ticks.is_some();
        if follows_script || matches!(controls, Controls::Bot) {
            session.set_ready(true);
            self.party.vote(session);
        }
        session.update(now, &mut self.room, |it| match controls {
            _ if follows_script => script::input(it.player, it.tick),
            Controls::Person(pad) => pad,
            Controls::Bot => bot::input(it.world, it.player, it.tick, 0),
        })?;
        while let Some(event) = session.next_event() {
            self.party.hear(session, &event);
            match event {
                Event::Desync(desync) => self.warning = Some(desync.to_string()),
                Event::Ended(reason) => return Err(format!("the match has ended: {reason}").into()),
                _ => {}
            }
        }
        self.party.update(session, now);
        if matches!(session.status(), Status::Lobby | Status::Playing) {
            self.room.set_host(keeps_the_door(session));
        }
        Ok(())
    }
}

/// The server lets newcomers in, and among peers the one in the lowest seat.
fn keeps_the_door(session: &Session<Brawler, Member>) -> bool {
    let is_first = seated(session).first().is_some_and(|&it| session.local_players().contains(it));
    session.is_host() || is_first && session.links().all(|link| link.node != Node::Server)
}

/// The people in the lobby or the match, by seat.
pub(crate) fn seated(session: &Session<Brawler, Member>) -> Vec<Player> {
    match session.status() {
        Status::Lobby => session.lobby().map(|guest| guest.player).collect(),
        _ => session.verified().humans().iter().collect(),
    }
}

/// What a person can do besides hold the pad. Before there is a seat, these do nothing.
impl Table {
    /// The browser's [`Room::on_arrival`].
    #[cfg(target_family = "wasm")]
    pub fn on_arrival(&mut self, wake: impl Fn() + 'static) {
        self.room.on_arrival(wake);
    }

    fn seat(&mut self) -> Option<(Player, &mut Session<Brawler, Member>, &mut Party)> {
        let session = self.session.as_mut()?;
        Some((session.local_players().lowest()?, session, &mut self.party))
    }

    /// Readies up or takes that back, and after a match votes for another.
    pub fn ready(&mut self) {
        let Some((own, session, party)) = self.seat() else { return };
        if *session.status() == Status::Lobby {
            let was_ready = session.lobby().any(|guest| guest.player == own && guest.is_ready);
            session.set_ready(!was_ready);
        }
        party.vote(session);
    }

    /// Picks the next build, which counts from the next match.
    pub fn next_build(&mut self) {
        self.profile.build = Build::ALL[(self.profile.build as usize + 1) % Build::ALL.len()];
        let profile = self.profile;
        if let Some((own, session, _)) = self.seat() {
            session
                .set_player_data(own, &profile)
                .expect("the seat is local, and a profile is small");
        }
    }

    /// Uses a skill. One that is not ready is dropped.
    pub fn use_skill(&mut self, skill: Skill) {
        if let Some((own, session, _)) = self.seat() {
            _ = session.command(own, skill);
        }
    }

    /// Pauses, or ends this player's pause.
    ///
    /// # Errors
    /// If the match cannot be paused now.
    pub fn pause(&mut self) -> Outcome {
        let Some((own, session, _)) = self.seat() else { return Ok(()) };
        match session.waiting_for().contains(&(own, Wait::Pause)) {
            true => session.resume(),
            false => session.pause()?,
        }
        Ok(())
    }

    /// Sends a line of chat.
    ///
    /// # Errors
    /// If there is no seat yet, or too much has been said.
    pub fn say(&mut self, line: &str) -> Outcome {
        let (_, session, party) = self.seat().ok_or("you are not in the room yet")?;
        Ok(party.say(session, line)?)
    }

    /// Says goodbye, which lets another take over at once. Keep updating until the report has an
    /// error.
    pub fn leave(&mut self) {
        match &mut self.session {
            Some(session) => session.leave(),
            None => self.error = Some("you left".to_owned()),
        }
    }
}
