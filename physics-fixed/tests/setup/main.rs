//! A game that forgets to set the physics up is told so.

mod layers;

use retick::prelude::*;
use retick::{Misuse, Sandbox};
use retick_physics::{PhysicsError, d2, d3};

struct Forgetful(fn(&mut Stage));

impl Game for Forgetful {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("forgetful", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        let entity = sim.spawn(Prefab::new("ball")).id();
        assert_eq!(d2::add_body(sim, entity, &Default::default()), Err(PhysicsError::NotSetUp));
        assert_eq!(d3::add_body(sim, entity, &Default::default()), Err(PhysicsError::NotSetUp));
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        self.0(sim);
    }
}

#[test]
fn adding_a_body_or_stepping_names_the_missing_call() {
    assert_eq!(Sandbox::new(Forgetful(d2::step), (), 1).run(1), Err(Misuse::NotSetUp("d2::setup")));
    assert_eq!(Sandbox::new(Forgetful(d3::step), (), 1).run(1), Err(Misuse::NotSetUp("d3::setup")));
}
