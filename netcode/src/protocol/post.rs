//! What nodes tell each other outside the simulation: a seat's card, a game's message, and who
//! hosts.

use retick::{Player, PlayerData, Players, State, Tick};

use super::ballot::{SEATS, Tenures};
use super::bits::{BitReader, BitWriter};
use super::values::{read_value, write_value};
use super::{Reject, require};
use crate::limits::{MAX_ADDRESS_BYTES, MAX_MESSAGE_BYTES};

/// How far a player in a lobby has come.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Readiness {
    #[default]
    Present,
    Ready,
    Loaded,
}

/// What is known of one seat besides its inputs. A newer card replaces an older one whole.
#[derive(State, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Card {
    /// The process; 0 for a seat that nobody has.
    pub incarnation: u32,
    pub version: u32,
    pub readiness: Readiness,
    /// It pauses the match on this tick. A client only asks, and its server says where.
    pub hold: Option<Tick>,
    pub data: Option<PlayerData>,
}

/// A game's message.
#[derive(State, Clone, Copy)]
pub(crate) struct Envelope {
    pub from: Player,
    /// `None` is everybody, and [`Player::SERVER`] whoever hosts.
    pub to: Option<Player>,
    /// The sender's process, and its count of messages, by which a copy is told.
    pub incarnation: u32,
    pub number: u32,
    /// The seats to which a peer is asked to pass it on.
    pub forward: Players,
    pub readers: Readers,
}

/// Among peers, the process on each seat that a message is for. A message can be on its way for
/// longer than a seat takes to change hands, and a peer is also sent some only to pass them on.
#[derive(State, Clone, Copy, Default)]
pub(crate) struct Readers([u16; SEATS]);

impl Readers {
    const NOBODY: u16 = 0;
    /// For a founder that the sender has not met.
    const ANYBODY: u16 = 1;

    pub fn among(tenures: &Tenures, audience: Players) -> Self {
        Self(core::array::from_fn(|seat| match tenures.0[seat].incarnation {
            _ if !audience.contains(Player(seat as u8)) => Self::NOBODY,
            0 => Self::ANYBODY,
            incarnation => Self::mark(incarnation),
        }))
    }

    pub fn include(&self, seat: Player, incarnation: u32) -> bool {
        self.0
            .get(seat.index())
            .is_some_and(|&mark| mark == Self::ANYBODY || mark == Self::mark(incarnation))
    }

    fn mark(incarnation: u32) -> u16 {
        (incarnation as u16).max(Self::ANYBODY + 1)
    }
}

/// What a host whose clients may succeed it tells them first.
#[derive(State, Clone, Copy, Default)]
pub(crate) struct Reign {
    /// 0 for the first host, and higher for each that follows.
    pub epoch: u32,
    /// The epoch and the last tick of the log that it took over.
    pub inherited_epoch: u32,
    pub inherited: Tick,
    /// What the nodes know each other by once it has gone, if links are encrypted.
    pub key: Option<[u8; 32]>,
}

#[derive(State, Clone, Copy)]
enum Opening {
    Card { seat: Player, is_senders: bool, card: Card },
    Message(Envelope),
    Reign(Reign),
}

pub(crate) enum Post<'a> {
    /// `address` is where the sender reaches that seat, in the transport's encoding, or nothing.
    Card {
        seat: Player,
        is_senders: bool,
        card: Card,
        address: &'a [u8],
    },
    Message(Envelope, &'a [u8]),
    Reign(Reign),
}

impl<'a> Post<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let (opening, rest) = match *self {
            Self::Card { seat, is_senders, card, address } => {
                (Opening::Card { seat, is_senders, card }, address)
            }
            Self::Message(envelope, bytes) => (Opening::Message(envelope), bytes),
            Self::Reign(reign) => (Opening::Reign(reign), &[][..]),
        };
        let mut bits = BitWriter::new(out);
        write_value(&mut bits, &opening);
        bits.finish().extend_from_slice(rest);
    }

    /// `seats` is how many the match has.
    pub fn decode(bytes: &'a [u8], seats: u16) -> Result<Self, Reject> {
        let mut bits = BitReader::new(bytes);
        let (opening, rest) = (read_value(&mut bits, Opening::SIZE)?, bits.rest());
        let exists = |seat: Player| {
            require(
                u16::from(seat.0) < seats || Some(seat) == Player::server_among(seats),
                Reject::OutOfRange,
            )
        };
        Ok(match opening {
            Opening::Card { seat, is_senders, card } => {
                exists(seat)?;
                require(rest.len() <= MAX_ADDRESS_BYTES, Reject::OverAllowance)?;
                Self::Card { seat, is_senders, card, address: rest }
            }
            Opening::Message(envelope) => {
                envelope.to.into_iter().chain([envelope.from]).try_for_each(exists)?;
                require(rest.len() <= MAX_MESSAGE_BYTES, Reject::OverAllowance)?;
                Self::Message(envelope, rest)
            }
            Opening::Reign(reign) => {
                require(reign.epoch < u32::MAX / 2, Reject::OutOfRange)?;
                Self::Reign(reign)
            }
        })
    }
}
