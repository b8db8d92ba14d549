//! Engine rules 1, frozen. It takes no fix and no feature: it exists so that stored replays and
//! snapshots play to the same bits. What it shares with the live code is pinned by the samples in
//! `tests/rules1`.

mod arithmetic;
pub(crate) mod flat;
pub(crate) mod solid;
