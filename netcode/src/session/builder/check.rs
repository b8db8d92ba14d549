//! Finding the mistakes in the description of a session.

use core::ops::RangeInclusive;
use core::time::Duration;

use retick::{DataTooLarge, Game, Player, PlayerData, Players, State};

use super::{ListedSeat, SessionBuilder, SessionKind};
use crate::limits::*;
use crate::pacing::in_ticks;
use crate::play::{InputDelay, Replication};
use crate::session::error::BuildError;
use crate::token::Secret;
use crate::transport::Address;

/// A client predicts this far at most, unless told otherwise; and never further than the limit.
const CLIENT_WINDOW: Duration = Duration::from_secs(2);
const MAX_CLIENT_WINDOW_TICKS: u32 = 200;

const VIEW_SETTINGS: [&str; 4] = ["view_radius", "view_budget", "spectators_see", "dice_key"];

impl<A> SessionKind<A> {
    fn name(&self) -> &'static str {
        match self {
            Self::Offline => "an offline session",
            Self::Peer => "a peer",
            Self::Server => "a server",
            Self::Client(_) => "a client",
            Self::Spectator(_) => "a spectator",
        }
    }

    fn has_use_for(&self, setting: &str) -> bool {
        match setting {
            "remote" | "minority" | "rejoin" => matches!(self, Self::Peer),
            "any_seats" | "resume_key" => matches!(self, Self::Client(_)),
            "replication" | "wait_for" => matches!(self, Self::Server),
            _ if VIEW_SETTINGS.contains(&setting) => matches!(self, Self::Server),
            "spectator_delay_ticks" => matches!(self, Self::Spectator(_)),
            "window_ticks" => matches!(self, Self::Peer | Self::Client(_)),
            "token" => matches!(self, Self::Client(_) | Self::Spectator(_)),
            "lobby" | "host_migration" => matches!(self, Self::Peer | Self::Server),
            "vacant" | "pause_limit" | "start_from" => {
                matches!(self, Self::Offline | Self::Peer | Self::Server)
            }
            "local" | "input_delay" | "hold_input" | "player_data" | "run_ahead_ticks" => {
                !matches!(self, Self::Spectator(_))
            }
            "secret"
            | "admit_tokens"
            | "insecure"
            | "max_spectators"
            | "least_spectator_delay_ticks" => !matches!(self, Self::Offline),
            _ => true,
        }
    }
}

impl<G: Game, A: Address> SessionBuilder<G, A> {
    pub(super) fn check_settings(&mut self) -> Result<(), BuildError> {
        if let Some(&setting) = self.used.iter().find(|setting| !self.kind.has_use_for(setting)) {
            return Err(BuildError::NotForThisSession { setting, session: self.kind.name() });
        }
        self.check_visibility()?;
        for (what, bytes, most) in [
            ("Input", G::Input::SIZE, MAX_INPUT_BYTES),
            ("Config", G::Config::SIZE, MAX_CONFIG_BYTES),
        ] {
            if bytes > most {
                return Err(BuildError::TooLarge { what, bytes, most });
            }
        }
        if let Some(Err(DataTooLarge(bytes))) = self.player_data {
            return Err(BuildError::TooLarge {
                what: "player data",
                bytes,
                most: PlayerData::MAX_BYTES,
            });
        }
        within("run_ahead_ticks", self.run_ahead_ticks, 0..=MAX_RUN_AHEAD_TICKS.into())?;
        within("tick_rate", self.tick_rate, 1..=MAX_TICK_RATE.into())?;
        let windows = match self.kind {
            SessionKind::Client(_) => 1..=MAX_CLIENT_WINDOW_TICKS,
            SessionKind::Peer => 0..=MAX_WINDOW_TICKS,
            _ => 0..=0,
        };
        // Only a client gets a window from this: the others' range ends at 0.
        if self.kind != SessionKind::Peer && !self.used.contains(&"window_ticks") {
            self.window_ticks =
                (in_ticks(CLIENT_WINDOW, self.tick_rate).floor_int() as u32).min(*windows.end());
        }
        within(
            "window_ticks",
            self.window_ticks,
            (*windows.start()).into()..=(*windows.end()).into(),
        )?;
        check_input_delay(self.input_delay)?;
        self.history_ticks.map_or(Ok(()), |ticks| within("history_ticks", ticks, 4..=1024))?;
        if !self.used.contains(&"catch_up_ticks") {
            self.catch_up_ticks = self.catch_up_ticks.max(u32::from(self.tick_rate) / 2);
        }
        within("catch_up_ticks", self.catch_up_ticks, 2..=256)?;
        let millis = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        within("timeout (in ms)", millis(self.timeouts.silence), 1000..=30_000)?;
        within("pause_limit (in ms)", millis(self.pause_limit), 0..=millis(MAX_PAUSE))?;
        within("connect_timeout (in ms)", millis(self.timeouts.connect), 100..=86_400_000)?;
        within(
            "max_spectators",
            self.max_spectators.unwrap_or(0) as u64,
            0..=MAX_SPECTATORS as u64,
        )?;
        let least_delays = 0..=MAX_LEAST_SPECTATOR_DELAY_TICKS.into();
        within("least_spectator_delay_ticks", self.least_spectator_delay_ticks, least_delays)?;
        within(
            "spectator_delay_ticks",
            self.spectator_delay_ticks,
            0..=MAX_SPECTATOR_DELAY_TICKS.into(),
        )
    }

    fn check_visibility(&self) -> Result<(), BuildError> {
        if self.replication != Replication::Visible {
            let stray = self.used.iter().find(|setting| VIEW_SETTINGS.contains(setting));
            let session = "a server without Replication::Visible";
            return stray.map_or(Ok(()), |&setting| {
                Err(BuildError::NotForThisSession { setting, session })
            });
        }
        if self.used.contains(&"host_migration") {
            return Err(BuildError::HiddenStateCannotMigrate);
        }
        if self.view.radius.is_some_and(|radius| radius < retick::math::Fx::ZERO) {
            return Err(BuildError::NegativeViewRadius);
        }
        within("view_budget", self.view.bytes_per_second, 1000..=10_000_000)
    }

    /// Also lists the seats of a client's token.
    pub(super) fn check_access(&mut self) -> Result<(), BuildError> {
        let (secret, admits_tokens) =
            (&mut self.credentials.secret, self.credentials.admits.is_some());
        if admits_tokens && secret.is_none() {
            return Err(BuildError::NoSecret);
        }
        if matches!(self.kind, SessionKind::Spectator(_)) && !admits_tokens {
            // It has no use for the rest, so it does not keep it.
            *secret = secret.as_ref().map(Secret::for_spectators);
        } else if secret.as_ref().is_some_and(Secret::is_for_spectators) {
            return Err(BuildError::SpectatorSecret);
        }
        let Some(granted) = self.credentials.token.as_ref().map(|token| token.claims().seats)
        else {
            return Ok(());
        };
        if self.listed.is_empty() {
            self.listed.extend(granted.iter().map(|seat| (seat, ListedSeat::Local)));
        }
        let fits = self.listed.iter().map(|(seat, _)| *seat).collect::<Players>() == granted
            && self.any_seats == 0
            && granted.is_empty() == matches!(self.kind, SessionKind::Spectator(_));
        fits.then_some(()).ok_or(BuildError::TokenSeats(granted))
    }

    /// The number of seats, and the local ones.
    pub(super) fn check_seats(&mut self) -> Result<(u16, Players), BuildError> {
        let lists_all = matches!(self.kind, SessionKind::Offline | SessionKind::Peer);
        let most = G::MAX_SEATS.min(match self.kind {
            SessionKind::Peer => MAX_PEER_SEATS.into(),
            _ if self.used.contains(&"host_migration") => MAX_MIGRATING_SEATS.into(),
            _ => Players::CAPACITY,
        });
        let highest = self.listed.iter().map(|(seat, _)| u16::from(seat.0) + 1).max().unwrap_or(1);
        let has_lobby = self.used.contains(&"lobby");
        let usual = if lists_all {
            highest.max(self.lobby.into())
        } else {
            most.min(Player::MAX_SEATS.into())
        };
        let seats = self.seats.unwrap_or(usual.into());
        let seats = within("seats", seats, 1..=most.into()).map(|()| seats as u16)?;
        let (mut all, mut local) = (Players::NONE, Players::NONE);
        for &(player, ref listed) in &self.listed {
            if u16::from(player.0) >= seats {
                return Err(BuildError::NoSuchSeat { player, seats });
            } else if all.contains(player) {
                return Err(BuildError::SeatTwice(player));
            }
            all.insert(player);
            local = local.union(if matches!(listed, ListedSeat::Local) {
                Players::only(player)
            } else {
                Players::NONE
            });
        }
        if matches!(self.kind, SessionKind::Client(_))
            && local.is_empty()
            && !self.used.contains(&"any_seats")
        {
            self.any_seats = 1;
        }
        if local.is_empty()
            && self.any_seats == 0
            && !matches!(self.kind, SessionKind::Server | SessionKind::Spectator(_))
        {
            return Err(BuildError::NoLocalSeat);
        }
        if let Some(missing) =
            Players::below(seats).without(all).lowest().filter(|_| lists_all && !has_lobby)
        {
            return Err(BuildError::SeatMissing(missing));
        }
        within("any_seats", self.any_seats, 0..=u64::from(seats) - local.len() as u64)?;
        within("lobby", self.lobby, has_lobby.into()..=seats.into())?;
        within("wait_for", self.wait_for, 0..=seats.into())?;
        Ok((seats, local))
    }
}

pub(crate) fn within(
    setting: &'static str,
    value: impl Into<u64>,
    range: RangeInclusive<u64>,
) -> Result<(), BuildError> {
    let (value, least, most) = (value.into(), *range.start(), *range.end());
    if range.contains(&value) {
        Ok(())
    } else {
        Err(BuildError::OutOfRange { setting, value, least, most })
    }
}

pub(crate) fn check_input_delay(delay: InputDelay) -> Result<(), BuildError> {
    match delay {
        InputDelay::Fixed(ticks) => within("input_delay", ticks, 0..=MAX_INPUT_DELAY_TICKS.into()),
        InputDelay::Auto => Ok(()),
    }
}
