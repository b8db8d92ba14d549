//! The desync harness's commands, for sumo.

use retick_harness::{Harness, Subject};
use sumo::{Rules, Sumo, bot};

fn subject() -> Subject<Sumo> {
    Subject::with_config(|| Sumo, |scenario| Rules { seed: scenario.seed, ticks: 400 })
        .input(bot::input)
        .command(bot::command)
        .players(2..=4)
}

fn main() -> std::process::ExitCode {
    Harness::new(subject()).main()
}

#[test]
fn sumo_never_desyncs() -> Result<(), retick_harness::Error> {
    let scenario = retick_harness::Scenario::parse("players = 3\n[link]\nloss_percent = 10")?;
    subject().synctest(&scenario)?.assert_ok();
    subject().run(&scenario)?.assert_ok();
    Ok(())
}
