//! What release 0.1.0 stored plays on to the same bits.

use crate::quirks::{play_on, sandbox};

/// As 0.1.0 computed it, from the snapshot on.
const PLAYED_ON: u64 = 0x2fb04d918a952707;

#[test]
fn a_snapshot_of_rules_1_keeps_every_old_result() {
    let mut game = sandbox();
    game.world.restore(include_bytes!("quirks.snapshot")).unwrap();
    assert_eq!((game.world.engine_rules(), play_on(&mut game)), (1, PLAYED_ON));
}
