//! The state of a table in words and numbers, for the page's panels and the bot's output.

use retick::Player;
use retick_brawler::{Bout, Brawler, Profile, wins};
use retick_netcode::{Session, Status, Wait};
use retick_webrtc::Member;
use serde::Serialize;

use crate::Table;
use crate::table::seated;

/// Names and chat in it come from other players, and must be shown as text.
#[derive(Default, PartialEq, Serialize)]
pub struct Report {
    phase: &'static str,
    /// What has ended it.
    pub error: Option<String>,
    warning: Option<String>,
    has_signalling: bool,
    /// For each other member: `connecting`, `direct` or `relayed`.
    links: Vec<String>,
    round_trip_ms: u128,
    is_host: bool,
    players: Vec<Row>,
    winner: Option<String>,
    chat: Vec<String>,
    /// The last verified tick.
    pub tick: u32,
    stalled_ticks: u64,
    /// That of the script's last tick.
    pub hash: Option<String>,
}

#[derive(PartialEq, Serialize)]
struct Row {
    seat: u8,
    is_own: bool,
    name: String,
    build: String,
    wins: u32,
    state: String,
}

impl Table {
    /// How things stand.
    pub fn report(&self) -> Report {
        let link = |(_, route)| {
            Option::map_or(route, "connecting".to_owned(), |it: retick_webrtc::Route| {
                it.to_string()
            })
        };
        let room = Report {
            phase: if self.error.is_some() { "ended" } else { "connecting" },
            error: self.error.clone(),
            warning: self.warning.clone(),
            has_signalling: self.room.has_signalling(),
            links: self.room.members().map(link).collect(),
            ..Report::default()
        };
        let Some(session) = &self.session else { return room };
        let world = session.verified();
        Report {
            phase: match session.status() {
                _ if self.error.is_some() => room.phase,
                Status::Lobby => "lobby",
                Status::Playing if world.finished_at().is_some() => "results",
                Status::Playing => "playing",
                _ => room.phase,
            },
            round_trip_ms: session
                .links()
                .map(|link| link.round_trip.as_millis())
                .max()
                .unwrap_or(0),
            is_host: session.is_host(),
            players: seated(session).into_iter().map(|player| self.row(session, player)).collect(),
            winner: world.resource::<Bout>().winner.map(|player| label(session, player)),
            chat: self
                .party
                .chat()
                .map(|(from, line)| format!("{}: {line}", label(session, from)))
                .collect(),
            tick: world.tick().0,
            stalled_ticks: session.stats().stalled_ticks,
            hash: (Some(world.tick().0) == self.script_ticks)
                .then(|| format!("{:016x}", world.hash())),
            ..room
        }
    }

    fn row(&self, session: &Session<Brawler, Member>, player: Player) -> Row {
        let world = session.verified();
        let wait =
            session.waiting_for().iter().find(|(who, _)| *who == player).map(|&(_, wait)| wait);
        let state = match wait {
            _ if *session.status() == Status::Lobby => {
                let is_ready =
                    session.lobby().any(|guest| guest.player == player && guest.is_ready);
                if is_ready { "ready" } else { "not ready" }.to_owned()
            }
            Some(Wait::Pause) => "has paused".to_owned(),
            Some(_) => "is not answering".to_owned(),
            None if self.party.has_voted(world, player) => "wants a rematch".to_owned(),
            None => world
                .resource::<Bout>()
                .score(player)
                .map_or(String::new(), |it| format!("lives: {}", it.lives)),
        };
        Row {
            seat: player.0,
            is_own: session.local_players().contains(player),
            name: label(session, player),
            build: profile(session, player).build.to_string(),
            wins: wins(world, player).into(),
            state,
        }
    }
}

/// The world has it only once the match has begun.
fn profile(session: &Session<Brawler, Member>, player: Player) -> Profile {
    let guest = session.lobby().find(|guest| guest.player == player);
    guest
        .and_then(|guest| guest.data?.get())
        .unwrap_or_else(|| Profile::of(session.verified(), player))
}

/// The seat comes first, as two can bring one name.
fn label(session: &Session<Brawler, Member>, player: Player) -> String {
    format!("P{} {}", u32::from(player.0) + 1, profile(session, player).name).trim_end().to_owned()
}
