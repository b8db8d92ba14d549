//! The rules of sumo, stepped by hand.

use retick::prelude::*;
use retick::{Misuse, Sandbox};
use sumo::{Charge, Rules, Stick, Sumo, TIRED, Wrestler};

#[test]
fn a_second_charge_is_rejected() -> Result<(), Misuse> {
    let mut game = Sandbox::new(Sumo, Rules { seed: 1, ticks: 600 }, 2);
    let keys = [game.command(Player(0), Charge), game.command(Player(0), Charge)];
    game.step()?;
    assert_eq!(game.world.verdict(keys[0]), Some(Verdict::Accepted));
    assert_eq!(game.world.verdict(keys[1]), Some(Verdict::Rejected(TIRED)));
    Ok(())
}

#[test]
fn walking_out_of_the_ring_is_a_fall() -> Result<(), Misuse> {
    let mut game = Sandbox::new(Sumo, Rules { seed: 1, ticks: 120 }, 1);
    game.set_input(Player(0), Stick { x: 1, y: 0 });
    game.run(120)?;
    assert!(game.world.iter::<Wrestler>().any(|(_, wrestler)| wrestler.falls > 0));
    assert_eq!(game.world.finished_at(), Some(Tick(120)));
    Ok(())
}
