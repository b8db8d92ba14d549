//! A record as its difference from the one before, padded to whole bytes. Replays store records in
//! this form too, so it cannot change with the wire's version.

use retick::{Game, Player, PlayerData, Players, Record, SeatInput, State};

use super::Reject;
use super::bits::{BitReader, BitWriter};
use super::values::{read_change, read_order, read_value, write_change, write_order, write_value};
use crate::limits::{MAX_COMMANDS_IN_FLIGHT, MAX_CONFIG_BYTES};

/// What format 1 lacked stands among the commands, under numbers past the seats: a player's data,
/// and a restart's leave to abandon a match.
fn marks(seats: usize) -> [u32; 2] {
    if seats <= usize::from(Player::MAX_SEATS) { [65, 66] } else { [256, 257] }
}

pub(crate) fn write_record<G: Game>(out: &mut Vec<u8>, record: &Record<G>, previous: &Record<G>) {
    let mut bits = BitWriter::new(out);
    let seats_changed = record.players != previous.players;
    let entries = record.commands.len() + record.player_data.len() + usize::from(record.abandons);
    if bits.flag(seats_changed || entries > 0 || record.restart.is_some()) {
        if bits.flag(seats_changed) {
            (0..record.inputs.len())
                .for_each(|seat| _ = bits.flag(record.players.contains(Player(seat as u8))));
        }
        bits.number(entries as u32);
        let [data_mark, abandon_mark] = marks(record.inputs.len());
        for order in &record.commands {
            bits.number(order.key.player.0.into());
            write_order(&mut bits, order);
        }
        for entry in &record.player_data {
            bits.number(data_mark);
            write_value(&mut bits, entry);
        }
        if record.abandons {
            bits.number(abandon_mark);
        }
        bits.optional(record.restart.as_ref(), write_value);
    }
    for seat in record.players.iter().map(Player::index) {
        write_change(&mut bits, &record.inputs[seat], &previous.inputs[seat]);
    }
    bits.finish();
}

/// Turns `record` from the previous one into the next in `bytes`, and moves `bytes` past it.
pub(crate) fn read_record<G: Game>(
    bytes: &mut &[u8],
    record: &mut Record<G>,
) -> Result<(), Reject> {
    let mut bits = BitReader::new(bytes);
    record.clear_one_shots();
    if bits.flag()? {
        if bits.flag()? {
            record.players = Players::NONE;
            for (seat, input) in record.inputs.iter_mut().enumerate() {
                if bits.flag()? {
                    record.players.insert(Player(seat as u8))
                } else {
                    *input = SeatInput::default()
                }
            }
        }
        let [data_mark, abandon_mark] = marks(record.inputs.len());
        for _ in 0..bits.count((record.inputs.len() + 1) * (MAX_COMMANDS_IN_FLIGHT + 1))? {
            match bits.count(abandon_mark as usize)? as u32 {
                mark if mark == data_mark => {
                    record.player_data.push(read_value(&mut bits, <(Player, PlayerData)>::SIZE)?)
                }
                mark if mark == abandon_mark => record.abandons = true,
                seat => record.commands.push(read_order(&mut bits, Player(seat as u8))?),
            }
        }
        record.restart = bits.optional(|bits| read_value(bits, MAX_CONFIG_BYTES))?;
    }
    for seat in record.players.iter().map(Player::index) {
        record.inputs[seat] = read_change(&mut bits, &record.inputs[seat])?;
    }
    *bytes = bits.rest();
    Ok(())
}
