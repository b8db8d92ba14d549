//! What a server tells a client about its inputs, at the front of each frame.

use retick::Tick;
use retick::math::Fx;

use crate::wire::bits::{BitReader, BitWriter};

/// A slack counts in this many steps to a tick.
const SLACK_STEPS: i32 = 8;
const ACK_BITS: u32 = 10;
const CLOCK_BITS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputReport {
    /// The follower has no seat, or the match has not begun.
    Nothing,
    /// No input has come yet. The server has confirmed `tick`, and waits `pause_ticks` before the next.
    Clock { tick: Tick, pause_ticks: u32 },
    /// The newest input that has come, and how many ticks before its deadline it did.
    Slack { tick: Tick, slack: Fx, late_inputs: Option<u32> },
}

impl InputReport {
    #[inline]
    pub fn write(self, bits: &mut BitWriter) {
        match self {
            Self::Slack { tick, slack, late_inputs } => {
                bits.flag(true);
                bits.bits(tick.0, ACK_BITS);
                bits.signed((slack * SLACK_STEPS).round_int());
                bits.flag(late_inputs.is_some());
                late_inputs.iter().for_each(|&count| bits.number(count));
            }
            Self::Clock { tick, pause_ticks } => {
                bits.bits(0b10, 2);
                bits.bits(tick.0, CLOCK_BITS);
                bits.number(pause_ticks);
            }
            Self::Nothing => bits.bits(0, 2),
        }
    }

    /// `near` is the reader's newest tick.
    #[inline]
    pub fn read(bits: &mut BitReader, near: Tick) -> Option<Self> {
        Some(if bits.flag()? {
            let (tick, slack) = (bits.tick_near(near, ACK_BITS)?, Fx::from_int(bits.signed()?) / SLACK_STEPS);
            Self::Slack { tick, slack, late_inputs: bits.optional(BitReader::number)? }
        } else if bits.flag()? {
            // A follower that has no world yet cannot place the tick, and has no use for it.
            let tick = bits.tick_near(near, CLOCK_BITS).unwrap_or(near);
            Self::Clock { tick, pause_ticks: bits.count(1024)? as u32 }
        } else {
            Self::Nothing
        })
    }
}
