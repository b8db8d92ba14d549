//! A crowd casting at random: what must hold on every tick, whatever happens.

use std::collections::BTreeSet;

use retick::abilities::*;
use retick::engine::Mode;
use retick::prelude::*;
use retick::{Dice, Sandbox, What};

use crate::fixture::{Bolt, Command, Mages, definitions};

struct Crowd {
    game: Sandbox<Mages>,
    rules: Abilities<Mages>,
    abilities: Vec<AbilityId>,
    effects: Vec<EffectId>,
    draws: u64,
}

impl Crowd {
    fn new(seats: u8) -> Self {
        let all = definitions();
        let Mages(rules) = Mages::new(&all);
        let abilities = all.abilities.iter().map(|it| rules.ability(&it.name).unwrap()).collect();
        let effects = all.effects.iter().map(|it| rules.effect(&it.name).unwrap()).collect();
        let mut game = Sandbox::new(Mages(rules.clone()), (), seats);
        game.step().unwrap();
        Self { game, rules, abilities, effects, draws: 0 }
    }

    /// Fills the next record, and now and then refills someone's mana and changes their clock.
    fn stir(&mut self) {
        let (mut dice, actors) =
            (Dice::new(7, 0, &mut self.draws), self.rules.actors(&self.game.world).to_vec());
        for player in self.game.world.players() {
            let target = *dice.pick(&actors).unwrap();
            match dice.below(12) {
                0 | 1 => self.game.command(
                    player,
                    Command::Cast(Activation::new(*dice.pick(&self.abilities).unwrap()).on(target)),
                ),
                2 => self
                    .game
                    .command(player, Command::Afflict(target, *dice.pick(&self.effects).unwrap())),
                _ => continue,
            };
        }
        let (lucky, mana) = (*dice.pick(&actors).unwrap(), self.rules.attribute("mana").unwrap());
        let pace = Fx::from_ratio(dice.below(12).into(), 4);
        let treat = |sim: &mut Sim<Mages>| {
            self.rules.set_base(sim, lucky, mana, fx!(100));
            sim.clock_of(lucky).unwrap().set_scale(pace);
            let spent = sim.column::<Bolt>().entities().to_vec();
            sim.despawn_all(spent);
        };
        self.game.edit(treat).unwrap();
    }

    fn running_cues(&self, world: &World) -> BTreeSet<(Entity, CueId)> {
        let of = |&actor| self.rules.running_cues(world, actor).map(move |cue| (actor, cue));
        self.rules.actors(world).iter().flat_map(of).collect()
    }
}

#[test]
fn cue_events_always_add_up_to_the_running_cues_and_nothing_is_overdue() {
    let (mut crowd, mut playing, mut started) = (Crowd::new(8), BTreeSet::new(), 0);
    for _ in 0..3000 {
        crowd.stir();
        for occurrence in crowd.game.step().unwrap() {
            let What::Event(cue) = occurrence.what else { continue };
            match cue.phase {
                CuePhase::Started => assert!(playing.insert((cue.actor, cue.id))),
                CuePhase::Ended => assert!(playing.remove(&(cue.actor, cue.id))),
                CuePhase::Once => {}
            }
            started += u32::from(cue.phase == CuePhase::Started);
        }
        let world = &crowd.game.world;
        assert_eq!(playing, crowd.running_cues(world));
        for &actor in crowd.rules.actors(world) {
            assert!(crowd.rules.effects(world, actor).all(|it| it.remaining_ticks != Some(0)));
            assert!(crowd.rules.casts(world, actor).all(|it| it.step_remaining_ticks > 0));
        }
    }
    assert!(started > 500, "{started}");
}

#[test]
fn a_late_joiner_sees_the_running_cues_and_plays_on_in_step() {
    let (mut crowd, mut cues_seen) = (Crowd::new(8), 0);
    for _ in 0..200 {
        crowd.stir();
        let mut joiner = Sandbox::new(Mages::new(&definitions()), (), 8);
        joiner.world.restore(&crowd.game.world.snapshot()).unwrap();
        assert_eq!(crowd.running_cues(&joiner.world), crowd.running_cues(&crowd.game.world));
        cues_seen += crowd.running_cues(&joiner.world).len();
        joiner.record = crowd.game.record.clone();
        assert_eq!(joiner.step(), crowd.game.step());
        assert_eq!(joiner.world.hash(), crowd.game.world.hash());
    }
    assert!(cues_seen > 200, "{cues_seen}");
}

#[test]
fn a_steady_tick_of_64_players_allocates_nothing() {
    let (mut crowd, mut allocations) = (Crowd::new(64), Vec::new());
    for _ in 0..600 {
        crowd.stir();
        let Sandbox { runner, world, record, .. } = &mut crowd.game;
        let counted =
            allocation_counter::measure(|| _ = runner.step(world, record, Mode::Verified).unwrap());
        allocations.push(counted.count_total);
        record.commands.clear();
    }
    assert!(allocations[0] > 0, "the first tick grows buffers, so the counter works");
    assert_eq!(allocations[300..], [0; 300]);
}

#[test]
fn an_actor_is_about_a_kilobyte_and_an_idle_one_never_changes() {
    let mut crowd = Crowd::new(2);
    let bytes = Crowd::new(3).game.world.snapshot().len() - crowd.game.world.snapshot().len();
    assert!(bytes < 1200, "{bytes}");
    let (actor, haste) =
        (crowd.rules.actors(&crowd.game.world)[0], crowd.rules.effect("haste").unwrap());
    crowd.game.command(Player(0), Command::Afflict(actor, haste));
    let changed_each_tick = [(); 6].map(|()| {
        let before = crowd.game.world.clone();
        crowd.game.step().unwrap();
        before.diff(&crowd.game.world, 100).iter().filter(|it| it.entity.is_some()).count()
    });
    assert_eq!(changed_each_tick[1..3], [2, 2], "only its time moves while it waits");
    assert_eq!(changed_each_tick[4..], [0, 0]);
}

#[test]
fn ids_that_the_rulebook_lacks_run_out_harmlessly() {
    let mut crowd = Crowd::new(8);
    for _ in 0..50 {
        crowd.stir();
        crowd.game.step().unwrap();
    }
    assert!(!crowd.running_cues(&crowd.game.world).is_empty());
    let bare = Abilities::builder(Rulebook::new(&Definitions::default()).unwrap()).build().unwrap();
    crowd.game.runner = Sandbox::new(Mages(bare), (), 8).runner;
    crowd
        .game
        .edit(|sim| {
            sim.entities()
                .to_vec()
                .into_iter()
                .for_each(|it| _ = sim.clock_of(it).map(|clock| clock.set_scale(Fx::ONE)))
        })
        .unwrap();
    crowd.game.run(200).unwrap();
    assert!(crowd.running_cues(&crowd.game.world).is_empty());
}
