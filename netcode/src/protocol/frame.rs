//! The packet from a host to a follower: the records since a baseline, and news of the follower's
//! inputs.

use retick::math::Fx;
use retick::{Game, Record, Tick};

use super::bits::{BitReader, BitWriter};
use super::glimpse::StreamPiece;
use super::packet::{Encode, PacketKind};
use super::records::read_record;
use super::{Reject, require};

/// The low bits by which a baseline is named. A host keeps no follower half that range behind.
pub(crate) const BASELINE_BITS: u32 = 16;
pub(crate) const MAX_RECORDS: u32 = 4096;
/// A slack counts in this many steps to a tick.
const SLACK_STEPS: i32 = 8;
const INPUT_BITS: u32 = 10;
const MAX_PAUSE_TICKS: usize = 4096;

/// What a host has to say to this follower in particular.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum News {
    Nothing,
    /// To a client that has sent no input since the server last stood still: it has run `tick`, and
    /// waits `pause_ticks` before the next.
    Clock {
        tick: Tick,
        pause_ticks: u32,
    },
    /// The client's newest input that has come, and how many ticks before its deadline it did.
    Slack {
        tick: Tick,
        slack: Fx,
        late_inputs: Option<u32>,
    },
    /// To a peer without a seat: the match has begun. It follows the host of the highest rank.
    Offer {
        rank: u32,
    },
}

/// The ticks after `baseline` up to `last`. `R` is how their records are held.
pub(crate) struct FrameSpan<'a, R> {
    pub baseline: Tick,
    pub last: Tick,
    /// With state, the low half of the last world's hash; otherwise, now and then, of the chain.
    pub hash: Option<u32>,
    pub records: R,
    /// With state, from the baseline's world to the last.
    pub delta: &'a [u8],
}

pub(crate) struct Frame<'a, R> {
    pub news: News,
    /// Whether the link is in heavy-loss recovery.
    pub is_recovering: bool,
    /// The last tick that is final, from a host that also sends later ones.
    pub final_tick: Option<Tick>,
    pub span: Option<FrameSpan<'a, R>>,
    /// In place of a span, from a host that sends only what is seen.
    pub piece: Option<StreamPiece<'a>>,
}

/// A frame as a host sends it: every record is encoded once for all followers.
pub(crate) type SentFrame<'a> = Frame<'a, &'a [u8]>;
/// A frame as a follower takes it: with only the records that it lacks and has room for.
pub(crate) type ReceivedFrame<'a, G> = Frame<'a, &'a [Record<G>]>;

/// What a follower knows that a frame is coded against.
pub(crate) struct FrameContext<F> {
    /// The last record that it has, if it has a world and follows this host.
    pub held: Option<Tick>,
    /// The last record that it has room for.
    pub room: Tick,
    /// The newest input that it has sent.
    pub newest_input: Option<Tick>,
    /// Gives the record of a tick up to `held`, unless that is forgotten.
    pub record_at: F,
}

impl Encode for SentFrame<'_> {
    const KIND: PacketKind = PacketKind::Frame;

    #[inline]
    fn encode(&self, mut bits: BitWriter) {
        self.news.encode(&mut bits);
        bits.flag(self.is_recovering);
        bits.optional(self.final_tick, |bits, tick| bits.bits(tick.0, BASELINE_BITS));
        bits.optional(self.span.as_ref(), |bits, span| {
            bits.bits(span.baseline.0, BASELINE_BITS);
            bits.number(span.last.since(span.baseline) - 1);
            bits.optional(span.hash, |bits, hash| bits.bits(hash, 32));
        });
        if let Some(span) = &self.span {
            let out = bits.finish();
            out.extend_from_slice(span.records);
            out.extend_from_slice(span.delta);
        } else {
            bits.optional(self.piece, |bits, piece| bits.bits(piece.offset, 32));
            bits.finish().extend_from_slice(self.piece.map_or(&[], |piece| piece.bytes));
        }
    }
}

/// Room for the records of a frame. It is used again, so that a steady tick allocates nothing.
pub(crate) struct FrameDecoder<G: Game> {
    running: Record<G>,
    records: Vec<Record<G>>,
}

impl<G: Game> FrameDecoder<G> {
    /// `spare` records are made beforehand.
    pub fn new(spare: usize, mut record: impl FnMut() -> Record<G>) -> Self {
        Self { running: record(), records: (0..spare).map(|_| record()).collect() }
    }

    /// A span that brings nothing new, or that the follower cannot place, is left out.
    #[inline]
    pub fn decode<'a, 'r>(
        &'a mut self,
        mut bits: BitReader<'a>,
        context: &FrameContext<impl Fn(Tick) -> Option<&'r Record<G>>>,
    ) -> Result<ReceivedFrame<'a, G>, Reject> {
        let (news, is_recovering) = (News::decode(&mut bits, context.newest_input)?, bits.flag()?);
        let final_tick = match (bits.flag()?, context.held) {
            (true, Some(held)) => Some(bits.tick_near(held, BASELINE_BITS)?),
            (true, None) => bits.bits(BASELINE_BITS).map(|_| None)?,
            (false, _) => None,
        };
        let (span, piece) = match (bits.flag()?, context.held) {
            (true, Some(held)) => (self.decode_span(bits, held, context)?, None),
            (true, None) => (None, None),
            (false, _) => (
                None,
                bits.optional(|bits| bits.bits(32))?
                    .map(|offset| StreamPiece { offset, bytes: bits.rest() }),
            ),
        };
        Ok(Frame { news, is_recovering, final_tick, span, piece })
    }

    #[inline]
    fn decode_span<'a, 'r>(
        &'a mut self,
        mut bits: BitReader<'a>,
        held: Tick,
        context: &FrameContext<impl Fn(Tick) -> Option<&'r Record<G>>>,
    ) -> Result<Option<FrameSpan<'a, &'a [Record<G>]>>, Reject> {
        let baseline = bits.tick_near(held, BASELINE_BITS)?;
        let last = baseline + (1 + bits.count(MAX_RECORDS as usize - 1)? as u32);
        let hash = bits.optional(|bits| bits.bits(32))?;
        require(baseline <= held, Reject::NoBaseline)?;
        let Some(base) = (context.record_at)(baseline).filter(|_| last > held) else {
            return Ok(None);
        };
        self.running.clone_from(base);
        let (mut bytes, mut count) = (bits.rest(), 0);
        // Each record is coded against the one before, so those that are not kept are read too.
        for tick in (baseline.0 + 1..=last.0).map(Tick) {
            read_record(&mut bytes, &mut self.running)?;
            if held < tick && tick <= context.room {
                match self.records.get_mut(count) {
                    Some(spare) => spare.clone_from(&self.running),
                    None => self.records.push(self.running.clone()),
                }
                count += 1;
            }
        }
        Ok(Some(FrameSpan { baseline, last, hash, records: &self.records[..count], delta: bytes }))
    }
}

impl News {
    #[inline]
    fn encode(self, bits: &mut BitWriter) {
        match self {
            Self::Slack { tick, slack, late_inputs } => {
                bits.flag(true);
                bits.bits(tick.0, INPUT_BITS);
                bits.signed((slack * SLACK_STEPS).round_int());
                bits.optional(late_inputs, BitWriter::number);
            }
            Self::Clock { tick, pause_ticks } => {
                bits.bits(0b10, 2);
                bits.number(tick.0);
                bits.number(pause_ticks);
            }
            Self::Offer { rank } => {
                bits.bits(0b100, 3);
                bits.number(rank);
            }
            Self::Nothing => bits.bits(0, 3),
        }
    }

    #[inline]
    fn decode(bits: &mut BitReader, newest_input: Option<Tick>) -> Result<Self, Reject> {
        Ok(if bits.flag()? {
            let tick = bits.tick_near(newest_input.ok_or(Reject::NoReference)?, INPUT_BITS)?;
            let slack = Fx::from_int(bits.signed()?) / SLACK_STEPS;
            Self::Slack { tick, slack, late_inputs: bits.optional(BitReader::number)? }
        } else if bits.flag()? {
            Self::Clock { tick: bits.tick()?, pause_ticks: bits.count(MAX_PAUSE_TICKS)? as u32 }
        } else if bits.flag()? {
            Self::Offer { rank: bits.number()? }
        } else {
            Self::Nothing
        })
    }
}
