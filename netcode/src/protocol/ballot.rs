//! The ballot by which peers agree on who plays from when to when. `peer::membership` has its
//! rules.

use retick::{Player, Players, Tick, mix};

use super::Reject;
use super::bits::{BitReader, BitWriter};
use crate::limits::MAX_PEER_SEATS;

pub(crate) const SEATS: usize = MAX_PEER_SEATS as usize;
/// No match gets this far, and heights of generations below it cannot overflow.
const MAX_GENERATION: usize = 1 << 24;

/// Who has a seat, or last had it. Of two tenures, the greater is the later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tenure {
    /// Odd while the seat is taken.
    pub generation: u32,
    /// Of a seat that was left: whether its process is known to be gone, and not merely out of
    /// reach.
    pub is_ceded: bool,
    /// The process; 0 for a founder that nobody has met yet.
    pub incarnation: u32,
}

impl Tenure {
    #[inline]
    pub fn is_seated(self) -> bool {
        self.generation % 2 == 1
    }
}

/// The tenure of every seat: a roster, with what led to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tenures(pub [Tenure; SEATS]);

impl Tenures {
    #[inline]
    pub fn of(&self, seat: Player) -> Tenure {
        self.0[seat.index()]
    }

    pub fn seats_where(&self, holds: impl Fn(Player, Tenure) -> bool) -> Players {
        Players::first(MAX_PEER_SEATS).iter().filter(|&seat| holds(seat, self.of(seat))).collect()
    }

    pub fn seated(&self) -> Players {
        self.seats_where(|_, tenure| tenure.is_seated())
    }

    /// Whether `seats` are all held by that process.
    pub fn are_held_by(&self, seats: Players, incarnation: u32) -> bool {
        seats
            .iter()
            .map(|seat| self.of(seat))
            .all(|held| held.is_seated() && held.incarnation == incarnation)
    }

    /// The later tenure of each seat.
    pub fn merged(&self, other: &Self) -> Self {
        Self(core::array::from_fn(|seat| self.0[seat].max(other.0[seat])))
    }

    /// Rises with every seat that is taken, left or ceded.
    pub fn height(&self) -> u32 {
        self.0.iter().map(|tenure| 2 * tenure.generation + u32::from(tenure.is_ceded)).sum()
    }
}

/// The first and last tick of a tenure. `until` counts only once the seat is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TenureSpan {
    pub from: Tick,
    pub until: Tick,
}

/// What a peer knows when it votes, or the highest of what several did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct VoterReport {
    /// For a newcomer, a tick that the voter will not complete until this is decided; for a leaver,
    /// the last input that the voter holds.
    pub spans: [TenureSpan; SEATS],
    /// The last tick whose record the voter has. A newcomer that holds no inputs yet has none.
    pub complete: Option<Tick>,
    /// The last tick that anybody is known to have verified.
    pub verified: Tick,
}

impl VoterReport {
    pub fn absorb(&mut self, other: &Self) {
        for (ours, theirs) in self.spans.iter_mut().zip(other.spans) {
            *ours = TenureSpan {
                from: ours.from.max(theirs.from),
                until: ours.until.max(theirs.until),
            };
        }
        self.complete = self.complete.max(other.complete);
        self.verified = self.verified.max(other.verified);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ballot {
    pub tenures: Tenures,
    /// The seats that have voted on exactly these tenures.
    pub voters: Players,
    pub report: VoterReport,
    /// The height of the latest tenures that are known to be decided; 0 until the match is founded.
    pub agreed_height: u32,
}

impl Ballot {
    /// Tells copies apart. The report follows from the voters.
    pub fn digest(&self) -> u64 {
        let fold = |hash, tenure: &Tenure| {
            let step = 2 * tenure.generation + u32::from(tenure.is_ceded);
            mix(hash, u64::from(step) << 32 | u64::from(tenure.incarnation))
        };
        self.tenures.0.iter().fold(mix(self.agreed_height.into(), self.voters.bits()), fold)
    }

    pub fn encode(&self, bits: &mut BitWriter, seats: u8) {
        bits.bits(self.voters.bits() as u32, seats.into());
        bits.number(self.agreed_height);
        bits.number(self.report.verified.0);
        bits.optional(self.report.complete, |bits, tick| bits.number(tick.0));
        for (tenure, span) in self.tenures.0.iter().zip(self.report.spans).take(seats.into()) {
            [tenure.generation, span.from.0, span.until.0]
                .into_iter()
                .for_each(|number| bits.number(number));
            if tenure.is_seated() {
                bits.bits(tenure.incarnation, 32);
            } else {
                bits.flag(tenure.is_ceded);
            }
        }
    }

    pub fn decode(bits: &mut BitReader, seats: u8) -> Result<Self, Reject> {
        let (voters, agreed_height) =
            (Players::from_bits(bits.bits(seats.into())?.into()), bits.number()?);
        let (verified, complete) = (bits.tick()?, bits.optional(BitReader::tick)?);
        let (mut tenures, mut spans) = (Tenures::default(), [TenureSpan::default(); SEATS]);
        for (tenure, span) in tenures.0.iter_mut().zip(&mut spans).take(seats.into()) {
            tenure.generation = bits.count(MAX_GENERATION)? as u32;
            *span = TenureSpan { from: bits.tick()?, until: bits.tick()? };
            if tenure.is_seated() {
                tenure.incarnation = bits.bits(32)?;
            } else {
                tenure.is_ceded = bits.flag()?;
            }
        }
        Ok(Self {
            tenures,
            voters,
            report: VoterReport { spans, complete, verified },
            agreed_height,
        })
    }
}
