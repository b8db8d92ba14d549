//! The private state that a snapshot from the network can set: contacts and the loads of joints.

use retick::Sandbox;
use retick::prelude::*;

use crate::d2::{self, Body, BodyDef, JointDef, JointKind, Settings, Shape};
use crate::dice::Dice;
use crate::flat::Part;
use crate::material::BodyKind;
use crate::rules1::flat::{Contact, JointLoad};

struct Tower;

impl Game for Tower {
    type Config = ();
    type Input = ();
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        GameId::new("tower", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        d2::setup(sim, Settings::default()).unwrap();
        let entities = [(); 8].map(|()| sim.spawn(Prefab::new("thing")).id());
        for (&entity, level) in entities[..6].iter().zip(0..) {
            let kind = if level == 0 { BodyKind::Static } else { BodyKind::Dynamic };
            d2::add_body(
                sim,
                entity,
                &BodyDef::new(kind, vec2(0, 2 * level), Shape::rectangle(fx!(1), fx!(1))),
            )
            .unwrap();
        }
        d2::add_joint(
            sim,
            entities[6],
            [entities[4], entities[5]],
            &JointDef::at(JointKind::Weld, vec2(0, 9)),
        )
        .unwrap();
        d2::attach(sim, entities[2], entities[7], &Shape::default().into()).unwrap();
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        d2::step(sim);
    }
}

#[test]
fn forged_contacts_loads_and_parts_are_harmless() {
    let mut dice = Dice::new(9);
    for round in 0..200 {
        let mut game = Sandbox::under(1, Tower, (), 1, 60);
        game.run(if round % 2 == 0 { 5 } else { 60 }).unwrap();
        let entities = [game.world.entities(), &[Entity::from_bits(77)]].concat();
        let forge = |sim: &mut Sim<Tower>| {
            let mut contacts = sim.list::<Contact>().repeat(2);
            for contact in &mut contacts {
                contact.impulses = [(); 4].map(|()| dice.word() as i32 | i32::MIN << dice.below(2));
                contact.flags = dice.word() >> dice.below(32);
                if dice.below(2) == 0 {
                    contact.colliders[dice.below(2) as usize] =
                        entities[dice.below(9) as usize].bits();
                }
            }
            sim.set_list(&contacts);
            let (point, angle) = (Vec2::new(Fx::MAX, Fx::MIN), Fx::MAX);
            *sim.column_mut().row_mut(0) =
                JointLoad { point, angle, lower: Fx::MIN, ..JointLoad::default() };
            sim.insert(
                entities[dice.below(8) as usize],
                Part { body: entities[dice.below(9) as usize] },
            );
        };
        game.edit(forge).unwrap();
        game.run(10).unwrap();
        assert!(game.world.iter::<Body>().all(|(_, body)| body.position.length() < fx!(200)));
    }
}
