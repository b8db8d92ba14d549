//! Asking a host for the terms of its match, knowing only its address and a credential.

use core::time::Duration;
use std::io;

use retick::{Game, Players};

use crate::connection::{Arrival, Connected, Connection, Credentials, Endpoint};
use crate::limits::MAX_DATAGRAMS_PER_UPDATE;
use crate::play::{Minority, SessionClock};
use crate::protocol::intent::Intent;
use crate::protocol::invitation::{Particulars, Place, Reply};
use crate::protocol::refusal::Refusal;
use crate::protocol::terms::Terms;
use crate::session::{Session, SessionBuilder};
use crate::transport::{Address, MAX_DATAGRAM_BYTES, Transport};

/// Asks a host for the terms of its match. [`poll`](Self::poll) it once a frame until it gives an
/// [`Invitation`]; it takes no seat, so dropping either declines.
pub struct Enquiry<G: Game, A: Address> {
    host: A,
    terms: Terms,
    credentials: Credentials,
    timeout: Duration,
    clock: SessionClock,
    /// Made by the first poll.
    endpoint: Option<Endpoint<A, Connection<A>>>,
    game: core::marker::PhantomData<G>,
}

/// The terms of a host's match.
#[non_exhaustive]
pub struct Invitation<G: Game, A> {
    /// The config of the match that is being played or is about to be.
    pub config: G::Config,
    /// That of the first match on these links, with which a session for it runs `setup` too.
    pub founding_config: G::Config,
    /// What its `setup` gave to `seed`.
    pub seed: u64,
    /// Ticks a second.
    pub tick_rate: u16,
    /// How many seats it has.
    pub seats: u16,
    /// Those that are taken.
    pub players: Players,
    /// Whether it has a seat to give. Otherwise it can only be watched.
    pub has_room: bool,
    /// Whether it is still in its lobby.
    pub is_in_lobby: bool,
    /// Whether the players learn each other's addresses: among peers, and with host migration.
    pub shares_addresses: bool,
    host: A,
    particulars: Particulars,
    addresses: Vec<Option<A>>,
    credentials: Credentials,
}

/// Why an enquiry gave no invitation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EnquiryError {
    /// The transport failed. The enquiry can go on.
    #[error("the transport failed: {0}")]
    Transport(io::Error),
    /// It has no secret and no token, and the host is beyond loopback.
    #[error("{}", crate::SessionError::Unsecured)]
    Unsecured,
    /// The host turned it down.
    #[error("{0}")]
    Refused(Refusal),
    /// The host's terms are out of range, or its config has other fields.
    #[error("the host's terms cannot be played by this build: use one build")]
    BadTerms,
    /// The host did not answer in time.
    #[error("the host did not answer: check its address")]
    TimedOut,
}

impl<A> Connected<A> for Connection<A> {
    fn connection(&self) -> &Self {
        self
    }

    fn connection_mut(&mut self) -> &mut Self {
        self
    }
}

impl<G: Game, A: Address> Enquiry<G, A> {
    /// An enquiry of `host`, which may be any node of the match.
    pub fn new(game: &G, host: A) -> Self {
        let (credentials, endpoint, game_type) = Default::default();
        let (terms, timeout) = (Terms::of_game(game), Duration::from_secs(10));
        Self {
            host,
            terms,
            credentials,
            timeout,
            clock: SessionClock::new(1),
            endpoint,
            game: game_type,
        }
    }

    /// As [`SessionBuilder::secret`]. The invitation passes it on.
    #[cfg(feature = "snow")]
    #[must_use]
    pub fn secret(mut self, secret: crate::token::Secret) -> Self {
        self.credentials.secret = Some(secret);
        self
    }

    /// As [`SessionBuilder::token`].
    #[cfg(feature = "snow")]
    #[must_use]
    pub fn token(mut self, token: crate::token::Token) -> Self {
        self.credentials.token = Some(token);
        self
    }

    /// As [`SessionBuilder::insecure`].
    #[must_use]
    pub fn insecure(mut self) -> Self {
        self.credentials.is_insecure = true;
        self
    }

    /// How long to wait for the answer. The default is 10 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Receives and sends, and gives the invitation once it has come. Use the same transport for
    /// the session.
    ///
    /// # Errors
    /// Any but [`EnquiryError::Transport`] is final.
    pub fn poll(
        &mut self,
        now: Duration,
        transport: &mut impl Transport<Address = A>,
    ) -> Result<Option<Invitation<G, A>>, EnquiryError> {
        let endpoint = self.endpoint.get_or_insert_with(|| {
            let mut endpoint =
                Endpoint::new(self.terms, Intent::Enquirer, self.credentials.clone());
            endpoint.seed(transport.entropy());
            endpoint.dial(&self.host, None);
            endpoint
        });
        if endpoint.keeps_to_loopback() && transport.is_exposed(&self.host) {
            return Err(EnquiryError::Unsecured);
        }
        let elapsed = self.clock.pass_to(now);
        endpoint.begin_update(self.clock.now(), elapsed);
        let (reply, mut sent) = (receive(endpoint, &self.host, transport), Ok(()));
        endpoint.flush(|to, datagram| sent = transport.send(to, datagram));
        match reply? {
            Some(bytes) => Ok(Some(
                self.invitation(Reply::decode(&bytes).or(Err(EnquiryError::BadTerms))?, transport),
            )),
            None if self.clock.now() >= self.timeout => Err(endpoint
                .unproved_refusal()
                .map_or(EnquiryError::TimedOut, EnquiryError::Refused)),
            None => sent.map(|()| None).map_err(EnquiryError::Transport),
        }
    }

    fn invitation(
        &self,
        reply: Reply<G::Config>,
        transport: &impl Transport<Address = A>,
    ) -> Invitation<G, A> {
        let Reply { particulars, configs: [founding_config, config], addresses } = reply;
        let Particulars { tick_rate, seats, seed, players, place, house } = particulars;
        let address =
            |(seat, bytes): (u8, Vec<u8>)| match house.seats.contains(retick::Player(seat)) {
                // A host does not know the address by which others reach it.
                true => Some(self.host.clone()),
                false => transport.read_address(&bytes, &self.host),
            };
        Invitation {
            config,
            seed,
            tick_rate,
            seats,
            players: players.get(),
            has_room: place != Place::None,
            is_in_lobby: house.lobby > 0,
            shares_addresses: house.migrates || matches!(place, Place::Peer { .. }),
            host: self.host.clone(),
            particulars,
            founding_config,
            addresses: (0..=u8::MAX).zip(addresses).map(address).collect(),
            credentials: self.credentials.clone(),
        }
    }
}

/// The host's reply, once all of it has come.
fn receive<A: Address>(
    endpoint: &mut Endpoint<A, Connection<A>>,
    host: &A,
    transport: &mut impl Transport<Address = A>,
) -> Result<Option<Vec<u8>>, EnquiryError> {
    let (mut datagram, mut packet) = ([0; MAX_DATAGRAM_BYTES + 1], Vec::new());
    for _ in 0..MAX_DATAGRAMS_PER_UPDATE {
        let Some((len, from)) =
            transport.receive(&mut datagram).map_err(EnquiryError::Transport)?
        else {
            break;
        };
        let Some(datagram) = datagram.get(..len).filter(|_| from == *host) else { continue };
        match endpoint.receive(&from, datagram, &mut packet) {
            Ok(Arrival::Answered(answer)) => _ = endpoint.insert(answer.0),
            Ok(Arrival::Refused(_, refusal)) => return Err(EnquiryError::Refused(refusal)),
            Ok(Arrival::Message(_, bytes)) => return Ok(Some(bytes)),
            _ => {}
        }
    }
    Ok(None)
}

impl<G: Game, A: Address> Invitation<G, A> {
    /// Describes a session that plays in the match, as a client or as a peer, whichever the host
    /// takes. With no room, the host refuses it.
    pub fn accept(self, game: G) -> SessionBuilder<G, A> {
        let Place::Peer { seat, plays_on_as_minority } = self.particulars.place else {
            return self.complete(Session::client(game, self.founding_config, self.host.clone()));
        };
        let mut peer = Session::peer(game, self.founding_config).local(seat.0).rejoin();
        for (other, address) in (0..).zip(&self.addresses).filter(|&(other, _)| other != seat.0) {
            peer = if let Some(address) = address {
                peer.remote(other, address.clone())
            } else {
                peer.vacant(other)
            };
        }
        let (house, minority) = (
            self.particulars.house,
            if plays_on_as_minority { Minority::PlayOn } else { Minority::End },
        );
        let peer = if house.migrates { peer.host_migration() } else { peer };
        self.complete(peer.minority(minority).introduce_itself())
    }

    /// Describes a session that watches it.
    pub fn watch(self, game: G) -> SessionBuilder<G, A> {
        self.complete(Session::spectator(game, self.founding_config, self.host.clone()))
    }

    fn complete(&self, builder: SessionBuilder<G, A>) -> SessionBuilder<G, A> {
        builder.seats(self.seats).tick_rate(self.tick_rate).credentials(self.credentials.clone())
    }
}
