//! One tick of a view: as much of its record as the viewer may have, and the patch of its world. A
//! link's glimpses follow each other in one stream of bytes, each after its length, and frames
//! carry pieces of that.

use retick::{Game, Player, Players, Record, SeatInput};

use super::bits::{BitReader, BitWriter};
use super::values::{read_change, read_order, write_change, write_order};
use super::{Reject, require};

/// What the last glimpse said of the players, against which the next is written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Participants {
    pub present: Players,
    /// Those whose inputs the viewer is sent.
    pub heard: Players,
}

/// A piece of the stream.
#[derive(Clone, Copy)]
pub(crate) struct StreamPiece<'a> {
    /// The low bits of where it begins.
    pub offset: u32,
    pub bytes: &'a [u8],
}

/// The place in a stream that has those low bits and is nearest to `near`, unless it is before the
/// start.
pub(crate) fn place_near(low: u32, near: u64) -> Option<u64> {
    near.checked_add_signed((low.wrapping_sub(near as u32) as i32).into())
}

/// Writes all of a glimpse but its patch. `before` is the last one's participants and record,
/// unless this opens the view.
pub(crate) fn write_record<G: Game>(
    (participants, record): (Participants, &Record<G>),
    before: Option<(Participants, &Record<G>)>,
    own: Players,
    out: &mut Vec<u8>,
) {
    let (mut bits, old) = (BitWriter::new(out), before.map(|before| before.0).unwrap_or_default());
    bits.flag(before.is_none());
    // Each set is written as the seats that have entered or left it.
    for (now, was) in [(participants.present, old.present), (participants.heard, old.heard)] {
        for seat in now.without(was).union(was.without(now)) {
            bits.flag(true);
            bits.bits(seat.0.into(), 8);
        }
        bits.flag(false);
    }
    for seat in participants.heard {
        let last =
            before.filter(|_| old.heard.contains(seat)).map(|(_, last)| last.inputs[seat.index()]);
        write_change(&mut bits, &record.inputs[seat.index()], &last.unwrap_or_default());
    }
    // Other seats' commands are hidden, even where their inputs are not.
    for order in record.commands.iter().filter(|order| own.contains(order.key.player)) {
        bits.flag(true);
        bits.bits(order.key.player.0.into(), 8);
        write_order(&mut bits, order);
    }
    bits.flag(false);
    bits.finish();
}

pub(crate) fn is_opening(glimpse: &[u8]) -> bool {
    BitReader::new(glimpse).flag() == Ok(true)
}

/// Turns the last glimpse's participants and record into this one's, and returns its patch. An
/// opening follows empty ones.
pub(crate) fn read_record<'a, G: Game>(
    glimpse: &'a [u8],
    participants: &mut Participants,
    record: &mut Record<G>,
) -> Result<&'a [u8], Reject> {
    let (mut bits, seats) = (BitReader::new(glimpse), record.inputs.len());
    bits.flag()?;
    let next_seat = |bits: &mut BitReader| {
        bits.optional(|bits| {
            let seat = Player(bits.bits(8)? as u8);
            require(seat.index() < seats, Reject::OutOfRange).map(|()| seat)
        })
    };
    for set in [&mut participants.present, &mut participants.heard] {
        while let Some(seat) = next_seat(&mut bits)? {
            if set.contains(seat) { set.remove(seat) } else { set.insert(seat) }
        }
    }
    record.clear_one_shots();
    record.players = participants.present;
    for (input, seat) in record.inputs.iter_mut().zip((0..=u8::MAX).map(Player)) {
        *input = if participants.heard.contains(seat) {
            read_change(&mut bits, input)?
        } else {
            SeatInput::default()
        };
    }
    while let Some(seat) = next_seat(&mut bits)? {
        require(
            record.commands.len() < seats * crate::limits::MAX_COMMANDS_IN_FLIGHT,
            Reject::OverAllowance,
        )?;
        record.commands.push(read_order(&mut bits, seat)?);
    }
    Ok(bits.rest())
}
