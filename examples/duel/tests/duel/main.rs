//! The duel's rules, played in a sandbox.

mod data;
mod mirror;
mod moves;
mod rounds;

use retick::prelude::*;
use retick::{Sandbox, What};
use retick_duel::*;
use retick_physics::fighting::{Direction, Dpad};

/// A match, with every cue so far and the seat that it came from.
struct Fight {
    game: Sandbox<Duel>,
    cues: Vec<(Option<Player>, Cue)>,
}

impl Fight {
    /// At the first tick on which the fighters may move.
    fn new(rules: Rules) -> Self {
        let mut fight = Self { game: Sandbox::new(Duel::default(), rules, 2), cues: Vec::new() };
        fight.play_until(Cue::Fight, |_| [Pad::default(); 2]);
        fight
    }

    fn at(places: [i32; 2]) -> Self {
        let mut fight = Self::new(Rules::default());
        (0..2).for_each(|side| fight.edit(side, |fighter| fighter.at.x = places[side].into()));
        fight
    }

    fn edit(&mut self, side: usize, edit: impl FnOnce(&mut Fighter)) {
        let entity = bot::avatar(&self.game.world, SEATS[side]).unwrap();
        self.game.edit(|sim| edit(sim.get_mut(entity).unwrap())).unwrap();
    }

    fn fighter(&self, side: usize) -> Fighter {
        *self.game.world.find_owned(SEATS[side]).unwrap().1
    }

    fn damage(&self) -> [u16; 2] {
        [0, 1].map(|side| 1000 - self.fighter(side).health)
    }

    fn bout(&self) -> Bout {
        self.game.world.resource()
    }

    fn heard(&self, wanted: impl Fn(Cue) -> bool) -> usize {
        self.cues.iter().filter(|(_, cue)| wanted(*cue)).count()
    }

    fn step(&mut self, pads: [Pad; 2]) {
        SEATS.into_iter().zip(pads).for_each(|(seat, pad)| self.game.set_input(seat, pad));
        for occurrence in self.game.step().unwrap() {
            if let What::Event(cue) = occurrence.what {
                assert_eq!(
                    occurrence.verified_only,
                    matches!(cue, Cue::RoundOver(_) | Cue::MatchOver(_))
                );
                self.cues.push((
                    occurrence.source.and_then(|source| self.game.world.owner_of(source)),
                    cue,
                ));
            }
        }
    }

    fn play_until(&mut self, wanted: Cue, pads: impl Fn(&World) -> [Pad; 2]) {
        let (before, deadline) = (self.heard(|cue| cue == wanted), self.game.world.tick() + 5_000);
        while self.heard(|cue| cue == wanted) == before {
            assert!(self.game.world.tick() < deadline, "{wanted:?} never came");
            self.step(pads(&self.game.world));
        }
    }

    /// Each script has a word for each tick, such as `2K` for down and kick. Its last word is then
    /// held.
    fn play(&mut self, scripts: [&str; 2], ticks: usize) {
        for tick in 0..ticks {
            self.step([0, 1].map(|side| {
                let word = scripts[side].split(' ').take(tick + 1).last().unwrap();
                let direction = word.chars().next().and_then(Direction::from_digit).unwrap();
                let buttons = [('P', Pad::PUNCH), ('K', Pad::KICK), ('T', Pad::THROW)];
                let buttons = buttons
                    .iter()
                    .filter(|(letter, _)| word.contains(*letter))
                    .map(|it| it.1)
                    .sum();
                Pad { dpad: Dpad::holding(direction, self.fighter(side).facing), buttons }
            }));
        }
    }
}

fn bots(world: &World, seed: u64) -> [Pad; 2] {
    SEATS.map(|seat| bot::input(world, seat, world.tick() + 1, seed))
}
