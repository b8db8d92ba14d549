//! Finds a game's nondeterminism on one machine, by rolling back after every tick.

use std::collections::VecDeque;

use retick::{Game, Player, Sandbox, Tick, World};

use crate::{Error, ErrorKind};

const DEPTH_TICKS: usize = 4;

/// Returns the last hash. `describe` gets the first run of a tick that came out differently, and
/// then the second.
pub(crate) fn run<G: Game>(
    mut game: Sandbox<G>,
    ticks: u32,
    mut read_input: impl FnMut(Player, Tick) -> Result<G::Input, Error>,
    describe: impl Fn(&World, &World) -> String,
) -> Result<u64, Error> {
    let step =
        |game: &mut Sandbox<G>| game.run(1).map_err(|misuse| Error::new(ErrorKind::Fatal, misuse));
    let (mut oldest, mut since) = (game.world.clone(), VecDeque::new());
    for tick in 1..=ticks {
        for player in game.world.all_seats() {
            game.set_input(player, read_input(player, Tick(tick))?);
        }
        let inputs = game.record.inputs.clone();
        step(&mut game)?;
        since.push_back((inputs, game.world.clone()));
        game.world.copy_from(&oldest);
        for (inputs, first_run) in &since {
            game.record.inputs.clone_from(inputs);
            step(&mut game)?;
            if game.world.hash() != first_run.hash() {
                let (tick, fields) = (first_run.tick(), describe(first_run, &game.world));
                let message =
                    format_args!("tick {tick} came out differently when it was run again{fields}");
                return Err(Error::new(ErrorKind::Mismatch, message));
            }
        }
        if since.len() == DEPTH_TICKS {
            oldest = since.pop_front().expect("it is not empty").1;
        }
    }
    Ok(game.world.hash())
}
