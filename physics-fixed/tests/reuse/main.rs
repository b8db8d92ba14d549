//! Rollbacks of a game that does everything to its bodies, with reuse and without.

mod yard;

use retick::engine::{History, Mode, Runner};
use retick::{Players, Policy, Record, Reuse, Tick, World, mix};
use yard::{Plan, Yard};

const TICKS: u32 = 130;
const LEAD: u32 = 6;

/// A node whose one input is guessed wrong again and again.
struct Node {
    runner: Runner<Yard>,
    history: History,
    record: Record<Yard>,
    /// Runs each tick on a copy, and reuses nothing.
    plain: Runner<Yard>,
    copy: World,
}

impl Node {
    fn new(plan: Plan, reuse: Reuse) -> Self {
        let [(mut runner, copy), (mut plain, _)] =
            [(); 2].map(|()| Runner::start(Yard, plan, 1, 30));
        runner.set_reuse(reuse);
        plain.set_reuse(Reuse::Off);
        let record = Record { players: Players::first(1), ..Record::new(1) };
        Self { runner, history: History::new(&copy, 16), record, plain, copy }
    }

    /// Fails with the first fields that differ from a full step.
    fn step(&mut self, tick: u32, input: u64, settled: u32) -> Result<(), String> {
        let predicted = Mode::Predicted { guessed: Players::NONE, held: None };
        let mode = if tick <= settled { Mode::Verified } else { predicted };
        self.record.inputs[0].input = input;
        let world = self.history.prepare(Tick(tick));
        self.copy.copy_from(world);
        self.runner.expect_reruns_after(Tick(settled));
        self.runner.step(world, &self.record, mode).unwrap();
        self.plain.step(&mut self.copy, &self.record, mode).unwrap();
        if world.hash() == self.copy.hash() {
            return Ok(());
        }
        let fields: Vec<_> = world.diff(&self.copy, 6).iter().map(ToString::to_string).collect();
        Err(format!("tick {tick}: {}", fields.join("; ")))
    }

    /// Each frame settles a tick, and runs those after it again with other inputs on some.
    fn play(&mut self, seed: u64) -> Result<(), String> {
        let mut inputs = vec![0; TICKS as usize + 1];
        for head in 1..=TICKS {
            let (luck, settled) = (mix(seed, head.into()), head.saturating_sub(LEAD));
            let first = settled.max(1);
            for turn in 0..luck % 3 {
                let deed = mix(luck, turn);
                inputs[(first + (deed >> 8) as u32 % (head + 1 - first)) as usize] =
                    deed * (deed >> 40 & 3).min(1);
            }
            if seed % 3 == 1 && luck >> 20 & 3 == 0 {
                let entities = self.copy.entities();
                let entity = entities[(luck >> 32) as usize % entities.len()];
                let policy = (luck >> 24 & 3 != 0).then_some(Policy::Relay);
                self.runner.policies_mut().set(entity, policy);
                self.plain.policies_mut().set(entity, policy);
            }
            (first..=head).try_for_each(|tick| self.step(tick, inputs[tick as usize], settled))?;
        }
        Ok(())
    }
}

/// `RETICK_SEEDS=1000` makes a long run of these.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RETICK_SEEDS")
        .map_or(usual, |seeds| seeds.parse().expect("a number of seeds"))
}

fn agrees_with_the_full_step(is_solid: bool, usual_seeds: u64) {
    let mut reused_steps = 0;
    for seed in seeds(usual_seeds) {
        let mut node = Node::new(
            Plan { seed, is_solid },
            if seed % 4 == 3 { Reuse::Checked } else { Reuse::On },
        );
        assert_eq!(node.play(seed), Ok(()), "seed {seed}");
        assert_eq!(node.runner.reuse_report().mismatch, None, "seed {seed}");
        reused_steps += node.runner.reuse_report().steps;
    }
    let reruns = seeds(usual_seeds).end * u64::from(TICKS * LEAD);
    assert!(reused_steps > reruns / 2, "only {reused_steps} of {reruns} steps reused anything");
}

#[test]
fn in_two_dimensions_reuse_gives_the_bits_of_the_full_step() {
    agrees_with_the_full_step(false, 8);
}

#[test]
fn in_three_dimensions_reuse_gives_the_bits_of_the_full_step() {
    agrees_with_the_full_step(true, 4);
}

#[test]
fn dirt_that_fails_to_spread_is_caught_and_its_field_is_named() {
    for is_solid in [false, true] {
        let mut node = Node::new(Plan { seed: 0, is_solid }, Reuse::Planted);
        assert_eq!(node.play(0), Ok(()), "the full step wins");
        let mismatch = node.runner.reuse_report().mismatch.clone().expect("the check finds it");
        assert!(!mismatch.differences[0].field.is_empty(), "{mismatch:?}");
    }
}
