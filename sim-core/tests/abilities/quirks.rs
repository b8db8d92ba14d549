//! A game that leans on each result of a tick that engine rules 2 changed. Release 0.1.0 ran it to
//! write `quirks.snapshot`, so it must stay as it is.

use retick::Sandbox;
use retick::abilities::*;
use retick::prelude::*;

#[derive(State, Clone, Copy, Default)]
struct Spot {
    #[state(blend)]
    x: Fx,
    seen: Fx,
}

pub struct Quirks(Abilities<Quirks>);

impl Game for Quirks {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = Cue;

    fn id(&self) -> GameId {
        GameId::new("quirks", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        self.0.setup(sim);
        sim.track::<Spot>(4);
        for (name, policy) in [("full", Policy::Full), ("relay", Policy::Relay)] {
            sim.prefab(Prefab::new(name)).policy(policy).with(Spot::default());
            let actor = sim.spawn(Prefab::new(name)).id();
            self.0.make_actor(sim, actor, &[self.0.ability("cast").unwrap()]).unwrap();
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        let [actor, deed] = [2, 10].map(|bound| sim.dice().below(bound) as usize);
        let actor = sim.entities()[actor];
        match deed {
            0..=3 => {
                _ = self.0.apply(
                    sim,
                    actor,
                    self.0.effect(["aid", "aid", "hit", "heal"][deed]).unwrap(),
                )
            }
            4 => _ = self.0.activate(sim, actor, Activation::new(self.0.ability("cast").unwrap())),
            5 => sim.clock_of(actor).unwrap().stop_for(2),
            6 => sim.clock().stop_for(1),
            7 => _ = sim.spawn(Prefab::new("relay")),
            _ => {}
        }
        self.0.tick(sim);
        sim.each(|cx, spot: &mut Spot| {
            let entity = cx.entity();
            spot.x += cx.pace();
            cx.get_mut::<Spot>(entity).unwrap().x += fx!(10);
            spot.seen =
                cx.seen_by::<Spot>(Player(0)).fold(Fx::ZERO, |sum, (_, seen)| sum / 2 + seen.x);
        });
    }
}

pub fn sandbox() -> Sandbox<Quirks> {
    let add = |attribute| ModifierDef::new(attribute, Operation::Add, 30);
    let aid = EffectDef::timed("aid", 3).stacking(Stacking::by_target(2).keep_duration(true));
    let all = Definitions::default()
        .attribute(AttributeDef::new("cap", 100))
        .attribute(AttributeDef::new("health", 100).min(0).capped_by("cap"))
        .attribute(AttributeDef::new("shield", 0).min(0))
        .effect(aid.modifier(add("cap")).modifier(add("health")).modifier(add("shield")))
        .effect(
            EffectDef::instant("hit").change(ChangeDef::new("health", -40).absorbed_by("shield")),
        )
        .effect(EffectDef::instant("heal").change(ChangeDef::new("health", 70)))
        .ability(AbilityDef::new("cast").cost("health", 60).step(StepDef::new(0)));
    let mut game = Sandbox::new(
        Quirks(Abilities::builder(Rulebook::new(&all).unwrap()).build().unwrap()),
        (),
        1,
    );
    game.record.inputs[0].view_lag = 9;
    game
}

/// A hash of the next 400 worlds.
pub fn play_on(game: &mut Sandbox<Quirks>) -> u64 {
    (0..400)
        .fold(0, |chain, _| game.run(1).map(|()| retick::mix(chain, game.world.hash())).unwrap())
}
