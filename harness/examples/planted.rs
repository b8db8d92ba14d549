//! The harness from one line, on a game with a planted bug: its result depends on the width of a
//! pointer. No check on one machine can see that. `platforms` does, and `verify` on the other
//! machine names the field.

use retick::prelude::*;

#[derive(Clone)]
struct Lottery;

#[derive(State, Clone, Copy, Default)]
struct Pot {
    coins: u64,
}

impl Game for Lottery {
    type Config = ();
    type Input = u8;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("lottery", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.resource_mut::<Pot>().coins = 1;
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let pot = sim.resource_mut::<Pot>();
        // The bug: on tick 32 this wraps, but only where `usize` has 32 bits.
        pot.coins = (pot.coins as usize).wrapping_mul(2).max(1) as u64;
    }
}

fn main() -> std::process::ExitCode {
    retick_harness::main(Lottery)
}
