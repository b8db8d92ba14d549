//! A game's inputs, commands and config as bits.

use retick::engine::Reader;
use retick::{Order, Player, PredictionKey, SeatInput, State};

use super::Reject;
use super::bits::{BitReader, BitWriter};
use crate::limits::MAX_COMMAND_BYTES;

/// Reads a value in its plain encoding, as handshakes and messages hold them.
pub(crate) fn field<T: State>(reader: &mut Reader) -> Result<T, Reject> {
    T::decode(reader.take(T::SIZE).ok_or(Reject::Truncated)?).or(Err(Reject::BadValue))
}

/// Lends zeroed room for one encoded `T`, on the stack unless `T` is huge.
#[inline(always)]
fn with_room<T: State, R>(work: impl FnOnce(&mut [u8]) -> R) -> R {
    if T::SIZE <= 32 {
        work(&mut [0; 32][..T::SIZE])
    } else if T::SIZE <= 1024 {
        work(&mut [0; 1024][..T::SIZE])
    } else {
        work(&mut vec![0; T::SIZE])
    }
}

#[inline(always)]
fn with_encoded<T: State, R>(value: &T, work: impl FnOnce(&mut [u8]) -> R) -> R {
    with_room::<T, R>(|bytes| {
        value.encode(bytes);
        work(bytes)
    })
}

/// One bit if `new` is `old`. Otherwise also a bit for each byte, and the bytes that changed.
#[inline]
pub(crate) fn write_change<T: State>(bits: &mut BitWriter, new: &T, old: &T) {
    if bits.flag(!new.same(old)) {
        with_encoded(new, |new| {
            with_encoded(old, |old| {
                for (&new, &old) in new.iter().zip(&*old) {
                    if new == old { bits.bits(0, 1) } else { bits.bits(u32::from(new) << 1 | 1, 9) }
                }
            });
        });
    }
}

#[inline]
pub(crate) fn read_change<T: State>(bits: &mut BitReader, old: &T) -> Result<T, Reject> {
    if bits.flag()? { read_changed(bits, old) } else { Ok(*old) }
}

/// The rest of a change whose first bit was set.
#[inline(always)]
pub(crate) fn read_changed<T: State>(bits: &mut BitReader, old: &T) -> Result<T, Reject> {
    with_encoded(old, |bytes| {
        for byte in bytes.iter_mut() {
            if bits.flag()? {
                *byte = bits.bits(8)? as u8;
            }
        }
        T::decode(bytes).or(Err(Reject::BadValue))
    })
}

/// Like [`read_changed`], for a reader that lacks the old value.
pub(crate) fn skip_changed<T: State>(bits: &mut BitReader) -> Result<(), Reject> {
    (0..T::SIZE).try_for_each(|_| bits.optional(|bits| bits.bits(8)).map(drop))
}

/// An upper bound on the bytes that a changed input takes.
pub(crate) const fn changed_input_bytes<I: State>() -> usize {
    // Each byte has a flag, and so has the whole.
    (SeatInput::<I>::SIZE * 9).div_ceil(8) + 1
}

/// An upper bound on the bytes that an order takes.
pub(crate) fn order_bytes<C: State>(order: &Order<C>) -> usize {
    24 + order.action.as_ref().map_or(0, trimmed_len)
}

fn without_last_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// The bytes that [`write_value`] sends: the encoding, less the zeros at its end.
pub(crate) fn trimmed_len<T: State>(value: &T) -> usize {
    with_encoded(value, |bytes| without_last_zeros(bytes).len())
}

pub(crate) fn write_value<T: State>(bits: &mut BitWriter, value: &T) {
    with_encoded(value, |bytes| {
        let bytes = without_last_zeros(bytes);
        bits.number(bytes.len() as u32);
        bytes.iter().for_each(|&byte| bits.bits(byte.into(), 8));
    });
}

/// Reads a value of at most `most_bytes`.
pub(crate) fn read_value<T: State>(bits: &mut BitReader, most_bytes: usize) -> Result<T, Reject> {
    let len = bits.count(most_bytes.min(T::SIZE))?;
    with_room::<T, _>(|bytes| {
        for byte in &mut bytes[..len] {
            *byte = bits.bits(8)? as u8;
        }
        T::decode(bytes).or(Err(Reject::BadValue))
    })
}

/// An order without its seat, which the reader knows from elsewhere.
pub(crate) fn write_order<C: State>(bits: &mut BitWriter, order: &Order<C>) {
    bits.number(order.key.number);
    // A command depends only on an earlier one, which leaves 0 to mean none.
    bits.number(order.after.map_or(0, |after| order.key.number.saturating_sub(after)));
    bits.optional(order.action.as_ref(), write_value);
}

pub(crate) fn read_order<C: State>(
    bits: &mut BitReader,
    player: Player,
) -> Result<Order<C>, Reject> {
    let number = bits.number()?;
    let back = bits.count(number as usize)? as u32;
    let action = bits.optional(|bits| read_value(bits, MAX_COMMAND_BYTES))?;
    Ok(Order {
        key: PredictionKey { player, number },
        after: (back > 0).then_some(number - back),
        action,
    })
}
