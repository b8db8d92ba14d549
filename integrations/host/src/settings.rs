//! A session described in text. `docs/engines.md` lists the keys.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use retick::{Game, Tick};
use retick_netcode::replay::Replay;
use retick_netcode::token::{Secret, Token};
use retick_netcode::transport::{Address, NoNetwork, Udp};
use retick_netcode::{
    BuildError, InputDelay, Minority, OnDesync, Replication, Session, SessionBuilder, Transport,
};

use crate::{Driver, Error, Link, Play};

const KEYS: &str = "role bind host local remote vacant seats secret token admit_tokens insecure tick_rate \
    input_delay window_ticks timeout_ms connect_timeout_ms on_desync minority rejoin replication wait_for lobby \
    pause_limit_ms host_migration max_spectators spectator_delay_ticks stop_at record replay loss_percent delay_ms";
const NUMBER: &str = "a whole number in range";
const ADDRESS: &str = "an address such as 127.0.0.1:7000 or [::1]:7000";

/// Pairs of a key and a value that describe a session. It is not `Debug`, as it may hold a secret.
#[derive(Clone, Default)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    /// Reads words of the form `key=value`.
    ///
    /// # Errors
    /// If a word has no `=`, or its key is unknown or comes twice.
    pub fn parse(words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut settings = Self::default();
        for (index, word) in words.into_iter().enumerate() {
            // The word may be a secret, so it is named by its place.
            let lacks_key = || {
                Error::invalid(format_args!("setting {} is not of the form key=value", index + 1))
            };
            let (key, value) = word.as_ref().split_once('=').ok_or_else(lacks_key)?;
            settings.set(key, value)?;
        }
        Ok(settings)
    }

    /// Adds one setting. Its value is checked by [`start`](Self::start).
    ///
    /// # Errors
    /// If the key is unknown, or is set already.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let unknown =
            || Error::invalid(format_args!("there is no setting {key:?}: choose from {KEYS}"));
        let key = KEYS.split(' ').find(|known| *known == key.trim()).ok_or_else(unknown)?;
        if self.0.contains_key(key) {
            return Err(Error::invalid(format_args!(
                "{key} is set twice: part a list with commas"
            )));
        }
        self.0.insert(key, value.trim().to_owned());
        Ok(())
    }

    /// Starts the session, with its socket and its recording. A replay brings its own config.
    ///
    /// # Errors
    /// If a value is wrong, a setting means nothing in that role, or a socket or file cannot be
    /// opened.
    pub fn start<G: Game>(mut self, game: G, config: G::Config) -> Result<Box<dyn Play<G>>, Error> {
        let role = self.0.remove("role").unwrap_or_else(|| "offline".to_owned());
        let (builder, host) = match role.as_str() {
            "offline" => {
                let session = self.build(Session::offline(game, config))?;
                return self.drive(&role, session, NoNetwork);
            }
            "replay" => {
                let path: String = self.require("replay", "a file's path")?;
                let bytes = std::fs::read(&path)
                    .map_err(|cause| Error::io(format_args!("read {path}"), cause))?;
                let session =
                    Replay::read(&game, bytes).and_then(|replay| Session::replay(game, replay));
                let session =
                    session.map_err(|error| Error::invalid(format_args!("{path}: {error}")))?;
                return self.drive(&role, session, NoNetwork);
            }
            "peer" => {
                let remotes =
                    self.list("remote", "like 1@127.0.0.1:7001,2@127.0.0.1:7002", |item| {
                        let (seat, address) = item.split_once('@')?;
                        Some((seat.parse().ok()?, address.parse().ok()?))
                    })?;
                let listed =
                    |builder: SessionBuilder<_, _>, (seat, address)| builder.remote(seat, address);
                (remotes.into_iter().fold(Session::peer(game, config), listed), None)
            }
            "server" => (Session::server(game, config), None),
            "client" | "spectator" => {
                let host = self.require("host", ADDRESS)?;
                let follow = if role == "client" { Session::client } else { Session::spectator };
                (follow(game, config, host), Some(host))
            }
            _ => return Err(wrong("role", "offline, peer, server, client, spectator or replay")),
        };
        let session = self.build(builder)?;
        let link = self.link(host)?;
        self.drive(&role, session, link)
    }

    /// The builder refuses the settings that mean nothing to its kind of session.
    fn build<G: Game, A: Address>(
        &mut self,
        mut builder: SessionBuilder<G, A>,
    ) -> Result<Session<G, A>, Error> {
        macro_rules! apply {
            ($($key:ident as $ty:ty, $wanted:expr, $set:expr;)*) => {$(
                let value = self.take::<$ty>(stringify!($key), $wanted)?;
                builder = value.into_iter().fold(builder, $set);
            )*};
        }
        let seat = |item: &str| item.parse::<u8>().ok();
        builder = self
            .list("local", "seats such as 0,1", seat)?
            .into_iter()
            .fold(builder, SessionBuilder::local);
        builder = self
            .list("vacant", "seats such as 2,3", seat)?
            .into_iter()
            .fold(builder, SessionBuilder::vacant);
        apply! {
            seats as u16, NUMBER, |it, count| it.seats(count);
            secret as Secret, "64 hexadecimal digits", SessionBuilder::secret;
            token as Token, "a token's text", SessionBuilder::token;
            admit_tokens as u64, "a match's id", |it, id| it.admit_tokens(id, unix_time());
            insecure as bool, "true or false", |it, is_on| if is_on { it.insecure() } else { it };
            rejoin as bool, "true or false", |it, is_on| if is_on { it.rejoin() } else { it };
            host_migration as bool, "true or false", |it, is_on| if is_on { it.host_migration() } else { it };
            tick_rate as u16, NUMBER, SessionBuilder::tick_rate;
            window_ticks as u32, NUMBER, SessionBuilder::window_ticks;
            timeout_ms as u64, NUMBER, |it, ms| it.timeout(Duration::from_millis(ms));
            connect_timeout_ms as u64, NUMBER, |it, ms| it.connect_timeout(Duration::from_millis(ms));
            pause_limit_ms as u64, NUMBER, |it, ms| it.pause_limit(Duration::from_millis(ms));
            wait_for as u16, NUMBER, |it, count| it.wait_for(count);
            lobby as u8, NUMBER, SessionBuilder::lobby;
            max_spectators as usize, NUMBER, SessionBuilder::max_spectators;
            spectator_delay_ticks as u32, NUMBER, SessionBuilder::spectator_delay_ticks;
            stop_at as u32, NUMBER, |it, tick| it.stop_at(Tick(tick));
        }
        builder = match self.0.remove("input_delay").as_deref() {
            None => builder,
            Some("auto") => builder.input_delay(InputDelay::Auto),
            Some(ticks) => {
                let ticks = ticks
                    .parse()
                    .map_err(|_| wrong("input_delay", "a number of ticks, or auto"))?;
                builder.input_delay(InputDelay::Fixed(ticks))
            }
        };
        let choices =
            [("resync", OnDesync::Resync), ("stop", OnDesync::Stop), ("report", OnDesync::Report)];
        builder = self
            .choose("on_desync", &choices)?
            .into_iter()
            .fold(builder, SessionBuilder::on_desync);
        let choices = [("end", Minority::End), ("play_on", Minority::PlayOn)];
        builder =
            self.choose("minority", &choices)?.into_iter().fold(builder, SessionBuilder::minority);
        let choices = [
            ("inputs", Replication::Inputs),
            ("state", Replication::State),
            ("visible", Replication::Visible),
        ];
        builder = self
            .choose("replication", &choices)?
            .into_iter()
            .fold(builder, SessionBuilder::replication);
        builder.start().map_err(in_terms_of_keys)
    }

    /// One that dials a `host` needs no address of its own.
    fn link(&mut self, host: Option<SocketAddr>) -> Result<Link, Error> {
        let address = match host {
            Some(host) => self.take("bind", ADDRESS)?.unwrap_or_else(|| any_port_toward(host.ip())),
            None => self.require("bind", ADDRESS)?,
        };
        let loss_percent = self.take("loss_percent", "from 0 to 100")?.unwrap_or(0u8);
        if loss_percent > 100 {
            return Err(wrong("loss_percent", "from 0 to 100"));
        }
        let delay_ms = self.take("delay_ms", "from 0 to 65535")?.unwrap_or(0u16);
        let socket = Udp::bind(address)
            .map_err(|cause| Error::io(format_args!("listen on {address}"), cause))?;
        Ok(Link::new(socket, loss_percent, Duration::from_millis(delay_ms.into())))
    }

    /// The recording is opened last, so that a mistake leaves no file behind.
    fn drive<G: Game, T: Transport + Send + Sync + 'static>(
        mut self,
        role: &str,
        session: Session<G, T::Address>,
        transport: T,
    ) -> Result<Box<dyn Play<G>>, Error> {
        let (record, driver) = (self.0.remove("record"), Driver::new(session, transport));
        if let Some(key) = self.0.keys().next() {
            return Err(Error::invalid(format_args!(
                "the role {role} has no use for {key}: remove it"
            )));
        }
        Ok(Box::new(if let Some(path) = record {
            driver.record(Path::new(&path))?
        } else {
            driver
        }))
    }

    fn take<T: FromStr>(&mut self, key: &str, wanted: &str) -> Result<Option<T>, Error> {
        self.0.remove(key).map(|value| value.parse().map_err(|_| wrong(key, wanted))).transpose()
    }

    fn require<T: FromStr>(&mut self, key: &str, wanted: &str) -> Result<T, Error> {
        self.take(key, wanted)?
            .ok_or_else(|| Error::invalid(format_args!("this role needs {key}: {wanted}")))
    }

    fn list<T>(
        &mut self,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let value = self.0.remove(key).unwrap_or_default();
        let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
        items.map(|item| read(item).ok_or_else(|| wrong(key, wanted))).collect()
    }

    fn choose<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(value) = self.0.remove(key) else { return Ok(None) };
        let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ");
        let chosen =
            choices.iter().find(|choice| choice.0 == value).ok_or_else(|| wrong(key, &names()))?;
        Ok(Some(chosen.1))
    }
}

/// The builder's own words name its methods.
fn in_terms_of_keys(error: BuildError) -> Error {
    Error::invalid(match error {
        BuildError::NoLocalSeat => "this role needs local: seats such as 0,1".to_owned(),
        BuildError::SeatMissing(seat) => format!("list seat {} in local, remote or vacant", seat.0),
        BuildError::NoSuchSeat { player, seats } => {
            format!("there is no seat {} among {seats}: they count from 0, up to seats", player.0)
        }
        BuildError::NotForThisSession { setting, session } => {
            format!("{session} has no use for {setting}: remove it")
        }
        BuildError::NoSecret => "admit_tokens needs the secret that made them".to_owned(),
        error => error.to_string(),
    })
}

/// It never repeats the value, which may be a secret.
fn wrong(key: &str, wanted: &str) -> Error {
    Error::invalid(format_args!("{key} must be {wanted}"))
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn any_port_toward(host: IpAddr) -> SocketAddr {
    match host {
        _ if host.is_loopback() => (host, 0).into(),
        IpAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        IpAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}
