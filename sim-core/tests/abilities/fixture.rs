//! A game of mages, and a match of it that is driven by name.

use retick::abilities::*;
use retick::prelude::*;
use retick::{Occurrence, Sandbox, What};

pub const MAGE: Prefab = Prefab::new("mage");
pub const BOLT: Prefab = Prefab::new("bolt");

#[derive(State, Clone, Copy)]
pub struct Mage;

#[derive(State, Clone, Copy)]
pub struct Bolt(pub Vec3);

#[derive(State, Clone, Copy)]
pub enum Command {
    Cast(Activation),
    Afflict(Entity, EffectId),
}

#[derive(Clone)]
pub struct Mages(pub Abilities<Mages>);

pub fn definitions() -> Definitions {
    toml::from_str(include_str!("mages.toml")).unwrap()
}

impl Mages {
    pub fn new(definitions: &Definitions) -> Self {
        let rules = Rulebook::new(definitions).unwrap();
        let armour = rules.attribute("armour").unwrap();
        let abilities = Abilities::builder(rules)
            .action("shoot", |_, cx, cast| {
                let owner = cx.owner();
                cx.spawn(BOLT).with(Bolt(cast.aim)).owner(owner);
            })
            .calculation("armoured", move |rules, cx, hit| {
                hit.amount + rules.value(cx, hit.target, armour)
            })
            .calculation("dice", |_, cx, hit| hit.amount - Fx::from(cx.dice().below(50) as i32));
        Self(abilities.build().unwrap())
    }
}

pub fn mage_of(world: &World, player: Player) -> Entity {
    world.find_owned::<Mage>(player).unwrap().0
}

impl Game for Mages {
    type Config = ();
    type Input = ();
    type Command = Command;
    type Event = Cue;

    fn id(&self) -> GameId {
        GameId::new("mages", 1).with_data(&self.0.data_hash())
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        self.0.setup(sim);
        sim.prefab(MAGE).with(Mage);
        sim.register::<Bolt>();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let mage = sim.spawn(MAGE).owner(player).id();
        let known = ["bolt", "fireball", "finisher", "dash", "bash", "strike", "purge"];
        self.0.make_actor(sim, mage, &known.map(|name| self.0.ability(name).unwrap())).unwrap();
    }

    fn check(&self, sim: &Sim<Self>, player: Player, command: &Command) -> Result<(), Reason> {
        match command {
            Command::Cast(activation) => {
                Ok(self.0.check(sim, mage_of(sim, player), activation.ability)?)
            }
            Command::Afflict(..) => Ok(()),
        }
    }

    fn apply(&self, sim: &mut Sim<Self>, player: Player, command: &Command) {
        let mage = mage_of(sim, player);
        match *command {
            Command::Cast(activation) => self.0.activate(sim, mage, activation).unwrap(),
            Command::Afflict(target, effect) => _ = self.0.apply(sim, target, effect.by(mage)),
        }
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.0.tick(sim);
    }
}

/// Two mages: `me` in seat 0 and `foe` in seat 1.
pub struct Duel {
    pub game: Sandbox<Mages>,
    pub rules: Abilities<Mages>,
    pub me: Entity,
    pub foe: Entity,
}

impl Duel {
    pub fn new() -> Self {
        Self::with(&definitions())
    }

    pub fn with(definitions: &Definitions) -> Self {
        let mages = Mages::new(definitions);
        let mut game = Sandbox::new(mages.clone(), (), 2);
        game.step().unwrap();
        let [me, foe] = [0, 1].map(|seat| mage_of(&game.world, Player(seat)));
        Self { game, rules: mages.0, me, foe }
    }

    pub fn casting(&self, ability: &str, target: Entity) -> Command {
        Command::Cast(
            Activation::new(self.rules.ability(ability).unwrap()).on(target).aimed(Vec2::Y),
        )
    }

    pub fn afflicting(&self, effect: &str, target: Entity) -> Command {
        Command::Afflict(target, self.rules.effect(effect).unwrap())
    }

    /// I cast at the foe on the next tick.
    pub fn cast(&mut self, ability: &str) -> PredictionKey {
        self.game.command(Player(0), self.casting(ability, self.foe))
    }

    /// Casts, runs the tick and gives the verdict.
    pub fn try_cast(&mut self, ability: &str) -> Result<(), Refusal> {
        let key = self.cast(ability);
        self.run(1);
        match self.game.world.verdict(key).unwrap() {
            Verdict::Rejected(reason) => Err(Refusal::from_reason(reason).unwrap()),
            _ => Ok(()),
        }
    }

    /// The foe applies an effect to me on the next tick.
    pub fn suffer(&mut self, effect: &str) -> PredictionKey {
        self.game.command(Player(1), self.afflicting(effect, self.me))
    }

    /// Works on me between ticks.
    pub fn edit<R>(
        &mut self,
        work: impl FnOnce(&Abilities<Mages>, &mut Sim<Mages>, Entity) -> R,
    ) -> R {
        self.game.edit(|sim| work(&self.rules, sim, self.me)).unwrap()
    }

    pub fn apply(&mut self, effect: &str) -> Result<Option<EffectHandle>, Refusal> {
        self.edit(|rules, sim, me| rules.apply(sim, me, rules.effect(effect).unwrap()))
    }

    pub fn set_base(&mut self, attribute: &str, value: i32) {
        self.edit(|rules, sim, me| {
            rules.set_base(sim, me, rules.attribute(attribute).unwrap(), value.into())
        });
    }

    pub fn run(&mut self, ticks: u32) {
        self.game.run(ticks).unwrap();
    }

    /// What `read` gives after each of the next ticks.
    pub fn watch<T>(&mut self, ticks: u32, read: impl Fn(&Self) -> T) -> Vec<T> {
        let tick = |_| {
            self.run(1);
            read(self)
        };
        (0..ticks).map(tick).collect()
    }

    /// All that the next ticks tell the view, as "ticks from now, counted from 0: what".
    pub fn listen(&mut self, ticks: u32) -> Vec<String> {
        let heard = self.watch(ticks, |duel| {
            duel.game.runner.occurrences().map(|it| duel.tell(&it)).collect::<Vec<_>>()
        });
        (0..)
            .zip(heard)
            .flat_map(|(tick, all)| all.into_iter().map(move |it| format!("{tick}: {it}")))
            .collect()
    }

    pub fn tell(&self, occurrence: &Occurrence<Cue>) -> String {
        match occurrence.what {
            What::Event(cue) => format!("{} {:?}", self.rules.cue_name(cue.id).unwrap(), cue.phase),
            _ => "bolt".into(),
        }
    }

    pub fn value_in(&self, world: &World, actor: Entity, attribute: &str) -> Fx {
        self.rules.value(world, actor, self.rules.attribute(attribute).unwrap())
    }

    /// One of my attributes, which must be a whole number.
    pub fn my(&self, attribute: &str) -> i32 {
        whole(self.value_in(&self.game.world, self.me, attribute))
    }

    pub fn i_am(&self, tag: &str) -> bool {
        self.rules.has_tag(&self.game.world, self.me, self.rules.tag(tag).unwrap())
    }

    pub fn my_stacks(&self) -> Vec<u8> {
        self.rules.effects(&self.game.world, self.me).map(|effect| effect.stacks).collect()
    }
}

#[track_caller]
pub fn whole(value: Fx) -> i32 {
    assert_eq!(value.fract(), Fx::ZERO, "{value} is not whole");
    value.floor_int()
}
