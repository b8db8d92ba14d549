//! What a host tells one who enquires: all that it takes to build a session for its match.

use retick::engine::{Reader, put_bytes};
use retick::{ManyPlayers, Player, Players, State};

use super::intent::House;
use super::values::field;
use super::{Reject, require};
use crate::limits::{MAX_ADDRESS_BYTES, MAX_PEER_SEATS, MAX_TICK_RATE};

/// How one who accepts would play.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// It can only watch.
    None,
    Client,
    Peer {
        seat: Player,
        plays_on_as_minority: bool,
    },
}

#[derive(State, Clone, Copy)]
pub(crate) struct Particulars {
    pub tick_rate: u16,
    pub seats: u16,
    pub seed: u64,
    pub players: ManyPlayers,
    pub place: Place,
    pub house: House,
}

pub(crate) struct Reply<C> {
    pub particulars: Particulars,
    /// That of the first match on these links, and that of the present one.
    pub configs: [C; 2],
    /// Among peers, where the host reaches each seat, in the transport's encoding; or nothing.
    pub addresses: Vec<Vec<u8>>,
}

impl<C: State> Reply<C> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.particulars.append_to(&mut out);
        self.configs.iter().for_each(|config| config.append_to(&mut out));
        self.addresses.iter().for_each(|address| put_bytes(&mut out, address));
        out
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Reject> {
        let reader = &mut Reader(bytes);
        let (particulars, configs): (Particulars, _) =
            (field(reader)?, [field(reader)?, field(reader)?]);
        let Particulars { tick_rate, seats, place, .. } = particulars;
        let (most_seats, listed, seat) = match place {
            Place::Peer { seat, .. } => (MAX_PEER_SEATS.into(), seats, u16::from(seat.0)),
            Place::Client | Place::None => (Players::CAPACITY, 0, 0),
        };
        require(
            (1..=MAX_TICK_RATE).contains(&tick_rate) && seat < seats && seats <= most_seats,
            Reject::OutOfRange,
        )?;
        let address =
            |_| reader.bytes().filter(|it| it.len() <= MAX_ADDRESS_BYTES).map(<[u8]>::to_vec);
        let addresses = (0..listed).map(address).collect::<Option<_>>().ok_or(Reject::Truncated)?;
        require(reader.0.is_empty(), Reject::BadValue).map(|()| Self {
            particulars,
            configs,
            addresses,
        })
    }
}
