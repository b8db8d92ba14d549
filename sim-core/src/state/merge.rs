//! Joining two sets of changes that were made to copies of one value.

use super::{List, State};

/// Both sides replaced one value that cannot hold two changes, and with different values.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conflict {
    /// The outermost field that holds the value, or nothing if it is the whole.
    pub field: &'static str,
}

/// The merge of a value that only ever changes as a whole.
#[doc(hidden)]
pub fn merge_whole<T: State>(held: &mut T, new: &T, old: &T) -> Result<(), Conflict> {
    if held.same(old) {
        *held = *new;
    }
    if held.same(new) || new.same(old) { Ok(()) } else { Err(Conflict::default()) }
}

/// Like [`merge_whole`], but two turns follow one another.
pub(super) fn merge_turns<T: State>(held: &mut T, new: &T, old: &T, turned: fn(T, T, T) -> T) {
    if held.same(old) {
        *held = *new;
    } else if !new.same(old) {
        *held = turned(*held, *new, *old);
    }
}

/// What either side pushed is kept after what the other did. Edits of a list that keeps its length
/// merge by item.
pub(super) fn merge_lists<T: State, const N: usize>(
    held: &mut List<T, N>,
    new: &List<T, N>,
    old: &List<T, N>,
) -> Result<(), Conflict> {
    let only_pushed =
        |list: &[T]| list.len() >= old.len() && list.iter().zip(old).all(|(a, b)| a.same(b));
    if only_pushed(new) {
        new[old.len()..]
            .iter()
            .try_for_each(|&item| held.push(item))
            .map_err(|_| Conflict::default())
    } else if only_pushed(held) {
        // The same with the sides swapped, so the call ends in the branch above.
        let pushed = core::mem::replace(held, *new);
        merge_lists(held, &pushed, old)
    } else if held.len() == old.len() && new.len() == old.len() {
        held.iter_mut().zip(new).zip(old).try_for_each(|((held, new), old)| held.merge(new, old))
    } else {
        merge_whole(held, new, old)
    }
}
