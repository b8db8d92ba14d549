//! A game of two mages on the abilities layer, whose abilities and effects tests call by name.

use retick::abilities::*;
use retick::prelude::*;
use retick_harness::network::Link;
use retick_netcode::{Notice, What};

use crate::pair::{FOE, Frame, ME, Pair, Topology};

#[derive(State, Clone, Copy)]
pub struct Mage;

#[derive(State, Clone, Copy)]
pub struct Bolt;

#[derive(State, Clone, Copy)]
pub enum Command {
    Cast(Activation),
    Afflict(Entity, EffectId),
}

#[derive(Clone)]
pub struct Mages(pub Abilities<Mages>);

impl Default for Mages {
    fn default() -> Self {
        let definitions = toml::from_str(include_str!("mages.toml")).unwrap();
        let abilities = Abilities::builder(Rulebook::new(&definitions).unwrap())
            .action("shoot", |_, cx, _| {
                let owner = cx.owner();
                cx.spawn(Prefab::new("bolt")).with(Bolt).owner(owner);
            })
            .calculation("armoured", |_, _, hit| hit.amount)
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
        sim.register::<Mage>();
        sim.register::<Bolt>();
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        let mage = sim.spawn(Prefab::new("mage")).with(Mage).owner(player).id();
        let known = ["bolt", "fireball", "finisher", "dash", "strike", "purge"];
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

impl Pair<Mages> {
    pub fn mages(topology: Topology, rtt_ms: f64) -> Self {
        Self::new(Mages::default(), (), topology, Link::new(rtt_ms, 0.0, 0.0))
    }

    pub fn casting(&mut self, ability: &str) -> Command {
        let ability = self.me().game().0.ability(ability).unwrap();
        Command::Cast(Activation::new(ability).on(mage_of(self.me().verified(), FOE)))
    }

    pub fn afflicting(&mut self, effect: &str, target: Player) -> Command {
        Command::Afflict(
            mage_of(self.me().verified(), target),
            self.me().game().0.effect(effect).unwrap(),
        )
    }

    /// I cast at the foe.
    pub fn cast(&mut self, tick: i32, ability: &str) -> PredictionKey {
        let command = self.casting(ability);
        self.order(tick, ME, command)
    }

    pub fn afflict(
        &mut self,
        tick: i32,
        by: Player,
        effect: &str,
        target: Player,
    ) -> PredictionKey {
        let command = self.afflicting(effect, target);
        self.order(tick, by, command)
    }
}

impl Frame<'_, Mages> {
    fn rules(&self) -> &Rulebook {
        &self.session.game().0
    }

    /// The predicted value of an attribute.
    pub fn shown(&self, player: Player, attribute: &str) -> i32 {
        self.gauge(player, attribute).1
    }

    /// The verified value, the predicted value and my pending changes.
    pub fn gauge(&self, player: Player, attribute: &str) -> (i32, i32, Vec<(PredictionKey, i32)>) {
        let (mage, attribute) =
            (mage_of(self.verified, player), self.rules().attribute(attribute).unwrap());
        let gauge = self.rules().gauge(self.verified, self.predicted, mage, attribute);
        let pending = gauge.pending(ME).map(|(key, by)| (key, whole(by)));
        (whole(gauge.verified), whole(gauge.predicted), pending.collect())
    }

    /// All that the rulebook can say of me, the projectiles and the foe's health.
    pub fn portrait(&self) -> String {
        let (rules, world, me) = (self.rules(), self.predicted, mage_of(self.predicted, ME));
        let values = ["mana", "max_health"].map(|name| self.shown(ME, name));
        let tags =
            ["ability", "combo"].map(|tag| rules.has_tag(world, me, rules.tag(tag).unwrap()));
        let cooldown = rules.cooldown_ticks(world, me, rules.ability("bolt").unwrap()).unwrap();
        let effects: Vec<_> =
            rules.effects(world, me).map(|it| rules.effect_name(it.effect).unwrap()).collect();
        let cues: Vec<_> =
            rules.running_cues(world, me).map(|it| rules.cue_name(it).unwrap()).collect();
        let (bolts, foe) = (self.view.iter::<Bolt>().count(), self.shown(FOE, "health"));
        format!(
            "{values:?} {tags:?} cooldown {cooldown} {effects:?} {cues:?} bolts {bolts} foe {foe}"
        )
    }

    /// This update's notices, in words.
    pub fn told(&self) -> Vec<String> {
        let tell = |Notice { certainty, what, .. }: &Notice<Cue>| match what {
            What::Event(cue) => {
                format!("{certainty:?} {} {:?}", self.rules().cue_name(cue.id).unwrap(), cue.phase)
            }
            _ => format!("{certainty:?} bolt"),
        };
        self.notices().map(tell).collect()
    }
}

#[track_caller]
fn whole(value: Fx) -> i32 {
    assert_eq!(value.fract(), Fx::ZERO, "{value} is not whole");
    value.floor_int()
}
