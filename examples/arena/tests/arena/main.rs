//! The arena's rules, played in a sandbox.

mod crowds;
mod lives;
mod skills;

use retick::abilities::Refusal;
use retick::prelude::*;
use retick::{Occurrence, Sandbox, What};
use retick_arena::*;
use retick_physics::d2::Body;

const ANN: Player = Player(0);
const BEN: Player = Player(1);

/// A match, with everything that has happened in it.
struct Brawl {
    game: Sandbox<Arena>,
    log: Vec<Occurrence<Event>>,
}

impl Brawl {
    fn new(rules: Rules, seats: u8) -> Self {
        let mut brawl =
            Self { game: Sandbox::new(Arena::default(), rules, seats), log: Vec::new() };
        brawl.run(1);
        brawl
    }

    /// Ann at the origin and Ben `gap` metres to her right, with no balls and no pick-ups.
    fn face_off(gap: i32) -> Self {
        Self::face_off_under(Rules { bodies: 0, ..Rules::default() }, gap)
    }

    fn face_off_under(rules: Rules, gap: i32) -> Self {
        let mut brawl = Self::new(rules, 2);
        let clutter = [brawl.all(FOUNTAIN), brawl.all(PICKUP)].concat();
        brawl.game.edit(|sim| sim.despawn_all(clutter)).unwrap();
        brawl.put(ANN, Vec2::ZERO);
        brawl.put(BEN, vec2(gap, 0));
        brawl.run(1);
        brawl.log.clear();
        brawl
    }

    fn all(&self, prefab: Prefab) -> Vec<Entity> {
        let world = &self.game.world;
        world
            .entities()
            .iter()
            .copied()
            .filter(|&entity| world.prefab_of(entity) == Some(prefab))
            .collect()
    }

    fn fighter(&self, player: Player) -> Entity {
        bot::avatar(&self.game.world, player).unwrap()
    }

    fn put(&mut self, player: Player, at: Vec2) {
        let fighter = self.fighter(player);
        self.game.edit(|sim| Fighter::put(sim, fighter, at)).unwrap();
    }

    fn place(&self, player: Player) -> Vec2 {
        self.game.world.get::<Spot>(self.fighter(player)).unwrap().at
    }

    fn vitals(&self, player: Player) -> Vitals {
        self.game.game().vitals(&self.game.world, self.fighter(player))
    }

    fn set_health(&mut self, player: Player, health: i32) {
        let (rules, fighter) = (self.game.game().rulebook().clone(), self.fighter(player));
        let attribute = rules.attribute("health").unwrap();
        self.game.edit(|sim| rules.set_base(sim, fighter, attribute, health.into())).unwrap();
    }

    /// Aimed along the x axis.
    fn cast(&mut self, player: Player, skill: Skill) -> PredictionKey {
        self.game.command(player, Action { skill, aim: Heading(0) })
    }

    fn follow_up(&mut self, opener: PredictionKey, action: Action) -> PredictionKey {
        let key = self.game.command(opener.player, action);
        self.game.record.commands.last_mut().unwrap().after = Some(opener.number);
        key
    }

    fn verdict(&self, key: PredictionKey) -> Verdict {
        self.game.world.verdict(key).unwrap()
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.log.extend(self.game.step().unwrap()));
    }

    fn events(&self, wanted: impl Fn(Event) -> bool) -> Vec<Occurrence<Event>> {
        self.log
            .iter()
            .copied()
            .filter(|it| matches!(it.what, What::Event(event) if wanted(event)))
            .collect()
    }

    fn hits(&self) -> Vec<Occurrence<Event>> {
        self.events(|event| matches!(event, Event::Hit(_)))
    }
}

fn rejected(refusal: Refusal) -> Verdict {
    Verdict::Rejected(refusal.into())
}

#[track_caller]
fn assert_near(found: Vec2, expected: Vec2) {
    assert!(found.is_within(expected, fx!(0.01)), "{found:?} is not {expected:?}");
}
