//! Adds a few items to a sorted list.

/// Adds `fresh` to `items`. Both are in order of `key`, which is dear, and which is asked of few
/// items if few are fresh. A fresh item goes after the others of its key.
pub(crate) fn merge<T: Copy, K: Ord>(items: &mut Vec<T>, fresh: &[T], key: impl Fn(&T) -> K) {
    let mut end = items.len();
    items.extend_from_slice(fresh);
    // From the back, so that each old item moves once.
    for (before, item) in fresh.iter().enumerate().rev() {
        let own = key(item);
        // A first guess at the share that lies after it makes the search short when many are fresh.
        let near = end - (2 * end / (before + 1) + 1).min(end);
        let first = if near > 0 && key(&items[near - 1]) <= own { near } else { 0 };
        let start = first + items[first..end].partition_point(|other| key(other) <= own);
        items.copy_within(start..end, start + before + 1);
        items[start + before] = *item;
        end = start;
    }
}

#[cfg(test)]
mod tests {
    use crate::dice::Dice;

    #[test]
    fn it_gives_what_a_stable_sort_would() {
        let mut dice = Dice::new(5);
        for _ in 0..500 {
            let [mut items, fresh] = [0, 1].map(|side| {
                let mut list: Vec<_> =
                    (0..dice.below(40)).map(|at| (dice.below(30), side, at)).collect();
                list.sort_unstable();
                list
            });
            let mut sorted = [&items[..], &fresh].concat();
            sorted.sort_by_key(|item| item.0);
            super::merge(&mut items, &fresh, |item| item.0);
            assert_eq!(items, sorted);
        }
    }
}
