//! The `retick` command: the harness over the reference games and the engine's golden scenes.

mod scenes;

use std::process::ExitCode;

use retick_arena::Arena;
use retick_brawler::Brawler;
use retick_dash::Dash;
use retick_duel::Duel;
use retick_harness::{Harness, Subject};
use retick_minimal::Minimal;
use retick_physics::Backend;

fn main() -> ExitCode {
    Harness::new(arena())
        .game(brawler())
        .game(dash())
        .game(duel())
        .game(minimal())
        .scene("maths", 20_000, scenes::maths)
        .scene_by_rules("random", 20_000, scenes::random)
        .scene_by_rules("pile-2d", 600, scenes::pile_2d)
        .scene_by_rules("joints-2d", 600, scenes::joints_2d)
        .scene_by_rules("walkers-2d", 900, scenes::walkers_2d)
        .scene_by_rules("pile-3d", 400, scenes::pile_3d)
        .scene("machines@2", 300, scenes::machines)
        .scene_by_rules("abilities", 2000, scenes::abilities)
        .pinned(concat!(
            include_str!("../golden/hashes.txt"),
            include_str!("../golden/rules-2.txt")
        ))
        .kernel(Backend::Fastest.name())
        .main()
}

/// Makes copies of a game, so that its data is parsed once.
fn copies<G: Clone + Default>() -> impl Fn() -> G {
    let first = G::default();
    move || first.clone()
}

fn arena() -> Subject<Arena> {
    use retick_arena::{Rules, bot};
    Subject::with_config(copies(), |scenario| Rules {
        seed: scenario.seed,
        bodies: scenario.bodies,
        ..Rules::default()
    })
    .input(bot::input)
    .command(bot::command)
    .follow_up(bot::follow_up)
    .anchor(bot::avatar)
}

fn brawler() -> Subject<Brawler> {
    use retick_brawler::{FIGHTERS, Rules, bot};
    Subject::with_config(copies(), |scenario| Rules { seed: scenario.seed, ..Rules::default() })
        .input(bot::input)
        .command(bot::command)
        .anchor(bot::avatar)
        .players(1..=FIGHTERS as u8)
}

fn dash() -> Subject<Dash> {
    use retick_dash::{Rules, bot};
    Subject::with_config(|| Dash, |scenario| Rules { seed: scenario.seed, bodies: scenario.bodies })
        .input(bot::input)
        .command(bot::command)
        .anchor(bot::avatar)
}

fn duel() -> Subject<Duel> {
    use retick_duel::{Rules, bot};
    Subject::with_config(copies(), |scenario| Rules { seed: scenario.seed, ..Rules::default() })
        .input(bot::input)
        .anchor(bot::avatar)
        .players(2..=2)
}

fn minimal() -> Subject<Minimal> {
    use retick_minimal::{Rules, bot};
    Subject::with_config(|| Minimal, |scenario| Rules { seed: scenario.seed }).input(bot::input)
}
