//! A small game with entities, commands and events, in which a test can plant a bug.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use retick::mix;
use retick::prelude::*;
use retick_harness::{Outcome, Scenario, Subject};

/// Planted bugs lie still before this tick.
pub const BUG_TICK: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    None,
    HiddenState,
    HashMapOrder,
    Clock,
    Scratch,
    /// Computes as a machine whose pointers have 32 bits would.
    NarrowPointers,
    /// Emits an event on every third run of a tick.
    FlickeringEvent,
    Sanitize,
    Panic,
    /// Has hidden state that shows only while a seat is empty.
    NeedsEveryone,
}

pub struct Ships {
    bug: Bug,
    hidden: AtomicU64,
}

#[derive(State, Clone, Copy, Default)]
pub struct Ship {
    #[state(position, blend)]
    at: Vec2,
    ammo: u8,
    luck: u64,
}

#[derive(State, Clone, Copy)]
struct Shot {
    ticks_left: u8,
}

impl Ships {
    pub fn with(bug: Bug) -> Self {
        Self { bug, hidden: AtomicU64::new(0) }
    }

    fn luck(&self, sim: &mut Sim<Self>) -> u64 {
        let sound = mix(0, sim.tick().0.into());
        match self.bug {
            _ if sim.tick().0 < BUG_TICK => sound,
            Bug::HiddenState => self.hidden.fetch_add(1, Ordering::Relaxed),
            Bug::HashMapOrder => (0..16).collect::<HashSet<u64>>().into_iter().fold(0, mix),
            Bug::Clock => {
                // Some clocks are coarse, so wait for this one to move.
                let read = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
                let first = read();
                std::iter::repeat_with(read).find(|&now| now != first).unwrap()
            }
            Bug::Scratch => sim.with_scratch(|_, never_cleared: &mut Vec<u64>| {
                never_cleared.push(sound);
                never_cleared.len() as u64
            }),
            Bug::NarrowPointers => u64::from(sound as u32),
            Bug::FlickeringEvent
                if self.hidden.fetch_add(1, Ordering::Relaxed).is_multiple_of(3) =>
            {
                sim.emit(9);
                sound
            }
            Bug::Panic => panic!("planted"),
            Bug::NeedsEveryone if sim.players().len() < usize::from(sim.seats()) => {
                self.hidden.fetch_add(1, Ordering::Relaxed)
            }
            _ => sound,
        }
    }
}

impl Game for Ships {
    type Config = u64;
    type Input = [i8; 2];
    type Command = u8;
    type Event = u8;

    fn id(&self) -> GameId {
        GameId::new("<b>ships</b>", 1)
    }

    fn setup(&self, seed: &u64, sim: &mut Sim<Self>) {
        sim.seed(*seed);
        sim.register::<Ship>();
        sim.register::<Shot>();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        sim.spawn(Prefab::new("ship")).owner(player).with(Ship { ammo: 2, ..Ship::default() });
    }

    fn leave(&self, sim: &mut Sim<Self>, player: Player) {
        let owned: Vec<_> = sim.owned_by(player).collect();
        sim.despawn_all(owned);
    }

    fn sanitize(&self, input: [i8; 2]) -> [i8; 2] {
        input.map(|axis| if self.bug == Bug::Sanitize { axis / 2 } else { axis.clamp(-100, 100) })
    }

    fn check(&self, sim: &Sim<Self>, player: Player, _: &u8) -> Result<(), Reason> {
        sim.find_owned::<Ship>(player).filter(|found| found.1.ammo > 0).map(drop).ok_or(Reason(1))
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, range: &u8) {
        let ship = sim.find_owned::<Ship>(player).unwrap().0;
        sim.get_mut::<Ship>(ship).unwrap().ammo -= 1;
        sim.spawn(Prefab::new("shot")).owner(player).with(Shot { ticks_left: range % 20 });
        sim.emit(1).source(ship);
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let (luck, reloads) = (self.luck(sim), sim.tick().0.is_multiple_of(45));
        sim.each(|cx, ship: &mut Ship| {
            let [x, y] = cx.input();
            ship.at += vec2(x, y) * fx!(0.001);
            (ship.luck, ship.ammo) = (luck, ship.ammo.max(reloads.into()));
            if x == 1 {
                cx.emit(2);
            }
        });
        sim.each(|cx, shot: &mut Shot| match shot.ticks_left.checked_sub(1) {
            Some(left) => shot.ticks_left = left,
            None => cx.despawn_self(),
        });
    }
}

pub fn ships(bug: Bug) -> Subject<Ships> {
    Subject::with_config(move || Ships::with(bug), |scenario| scenario.seed)
}

pub fn scenario(text: &str) -> Scenario {
    Scenario::parse(text).unwrap()
}

/// Plays a sound game, and requires that every check holds.
#[track_caller]
pub fn passes(text: &str) -> Outcome {
    let outcome = ships(Bug::None).run(&scenario(text)).unwrap();
    outcome.assert_ok();
    outcome
}

pub fn scratch_file(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, contents).unwrap();
    path
}
