//! The character controller, with a capsule and with a box, both 1.8 m tall.

use retick::prelude::*;
use retick_physics::d2::{self, BodyDef, Collider, Controller, Moved, Shape};

use crate::lab::*;

struct Hero {
    lab: Lab,
    entity: Entity,
    controller: Controller,
    rising: f64,
}

/// A hero of each shape, on a floor at the origin, in the level that `build` makes.
fn heroes(build: impl Fn(&mut Lab)) -> [Hero; 2] {
    [Shape::capsule(num(0.5), num(0.4)), block(0.4, 0.9)].map(|shape| {
        let mut lab = Lab::new().floored();
        build(&mut lab);
        let entity = lab.add(kinematic(0.0, 0.91, shape));
        Hero { lab, entity, controller: Controller::default(), rising: 0.0 }
    })
}

impl Hero {
    /// Walks at `speed` under gravity, and returns each tick's move.
    fn walk(&mut self, speed: f64, ticks: u32) -> Vec<Moved> {
        let tick = |_| {
            self.rising -= 10.0 / 60.0;
            let translation = at(speed / 60.0, self.rising / 60.0);
            let moved = self
                .lab
                .edit(|sim| d2::move_character(sim, self.entity, &self.controller, translation))
                .unwrap();
            if moved.ground.is_some() || moved.ceiling.is_some() {
                self.rising = 0.0;
            }
            self.lab.run(1);
            moved
        };
        (0..ticks).map(tick).collect()
    }

    fn feet(&self) -> Vec2 {
        self.lab.body(self.entity).position - at(0.0, 0.91)
    }
}

fn always_grounded(moves: &[Moved]) -> bool {
    moves.iter().all(|moved| moved.ground.is_some())
}

#[test]
fn it_walks_over_a_hill_at_full_speed_without_leaving_the_ground_and_stands_still_on_it() {
    for mut hero in
        heroes(|lab| _ = lab.chain(&[at(1.0, 0.0), at(4.0, 2.5), at(6.0, 2.5), at(9.0, 0.0)], 0.6))
    {
        assert!(always_grounded(&hero.walk(5.0, 30)));
        let on_the_slope = hero.feet();
        hero.walk(0.0, 60);
        assert!(on_the_slope.y > fx!(1) && hero.feet().is_within(on_the_slope, num(1e-3)));
        assert!(always_grounded(&hero.walk(5.0, 114)));
        assert!(hero.feet().is_within(at(12.0, 0.0), num(0.01)), "{:?}", hero.feet());
    }
}

#[test]
fn it_cannot_climb_a_steep_slope_and_slides_down_one() {
    for mut hero in heroes(|lab| _ = lab.chain(&[at(1.0, 0.0), at(4.0, 6.0)], 0.6)) {
        assert!(hero.walk(5.0, 60)[59].wall.is_some());
        assert_near(hero.feet().y, 0.0, 0.01);
        hero.lab.edit(|sim| sim.get_mut::<d2::Body>(hero.entity).unwrap().position = at(3.0, 7.0));
        hero.walk(0.0, 180);
        assert_near(hero.feet().y, 0.0, 0.01);
    }
}

#[test]
fn it_climbs_and_descends_low_steps_and_stops_at_a_high_one() {
    let stairs = |lab: &mut Lab| {
        for (x, top) in [(1.0, 0.25), (2.0, 0.5), (3.0, 0.75), (5.0, 1.1)] {
            lab.add(fixed(x + 5.0, 0.0, block(5.0, top)));
        }
    };
    for speed in [1.0, 6.0] {
        for mut hero in heroes(stairs) {
            assert!(always_grounded(&hero.walk(speed, 400)));
            assert!(hero.feet().is_within(at(4.59, 0.75), num(0.02)), "{:?}", hero.feet());
            assert!(always_grounded(&hero.walk(-speed, 400)));
            assert_near(hero.feet().y, 0.0, 0.01);
        }
    }
}

#[test]
fn it_crosses_the_seams_of_a_tiled_floor_at_an_even_speed() {
    for mut hero in
        heroes(|lab| (0..20).for_each(|x| _ = lab.add(fixed(f64::from(x), 0.0, block(0.5, 0.1)))))
    {
        hero.walk(0.0, 5);
        for moved in hero.walk(4.0, 200) {
            assert!(moved.translation.is_within(at(4.0 / 60.0, 0.0), num(1e-3)), "{moved:?}");
        }
    }
}

#[test]
fn it_jumps_through_a_one_way_platform_bumps_its_head_lands_and_drops_through() {
    let storeys = |lab: &mut Lab| {
        lab.add(fixed(0.0, 2.0, Collider { one_way: true, ..block(2.0, 0.1).into() }));
        lab.add(fixed(0.0, 5.0, block(2.0, 0.1)));
    };
    for mut hero in heroes(storeys) {
        hero.rising = 10.0;
        assert_eq!(hero.walk(0.0, 120).iter().filter(|moved| moved.ceiling.is_some()).count(), 1);
        assert_near(hero.feet().y, 2.1, 0.01);
        hero.controller.drop_through = true;
        hero.walk(0.0, 10);
        hero.controller.drop_through = false;
        hero.walk(0.0, 60);
        assert_near(hero.feet().y, 0.0, 0.01);
    }
}

#[test]
fn it_rides_a_platform_up_down_and_sideways() {
    for mut hero in heroes(|lab| _ = lab.add(kinematic(0.0, 0.0, block(1.0, 0.1)))) {
        let platform = hero.lab.world().column::<d2::Body>().entities()[0];
        for velocity in [at(2.0, 3.0), at(-5.0, -2.0)] {
            hero.lab.edit(|sim| sim.get_mut::<d2::Body>(platform).unwrap().velocity = velocity);
            assert!(always_grounded(&hero.walk(0.0, 60)));
            assert!(
                hero.feet().is_within(hero.lab.body(platform).position + at(0.0, 0.1), num(0.01))
            );
        }
    }
}

#[test]
fn it_pushes_a_light_crate_and_is_stopped_by_a_heavy_one() {
    for (mass, pushed) in [(fx!(2), true), (fx!(500), false)] {
        for mut hero in heroes(|lab| {
            _ = lab.add(BodyDef { mass: Some(mass), ..dynamic(2.0, 0.5, block(1.0, 0.5)) })
        }) {
            hero.walk(2.0, 180);
            let edge = hero.lab.bodies()[0].position.x - fx!(1);
            assert!(
                if pushed { edge > fx!(5) } else { edge < fx!(1.01) },
                "the crate is at {edge}"
            );
            assert_near(hero.feet().x, real(edge) - 0.41, 0.06);
        }
    }
}

#[test]
fn seen_from_above_it_slides_along_a_wall_into_a_corner() {
    for mut hero in heroes(|lab| _ = lab.add(fixed(3.0, 0.0, block(1.0, 9.0)))) {
        let controller = Controller { up: Vec2::ZERO, ..Controller::default() };
        for _ in 0..40 {
            hero.lab
                .edit(|sim| d2::move_character(sim, hero.entity, &controller, at(0.1, -0.1)))
                .unwrap();
        }
        assert!(hero.feet().is_within(at(1.59, 0.0), num(1e-3)));
    }
}

#[test]
fn a_static_body_or_a_part_is_refused_for_what_it_is() {
    use retick_physics::PhysicsError::{NoBody, PartOfBody, StaticBody};

    let mut lab = Lab::new();
    let (wall, hero) =
        (lab.add(fixed(5.0, 0.0, ball(1.0))), lab.add(kinematic(0.0, 0.0, ball(1.0))));
    let (part, spare) = (lab.attach(hero, ball(0.5)), lab.spawn());
    lab.edit(|sim| {
        for (entity, why) in
            [(wall, StaticBody(wall)), (part, PartOfBody(part)), (spare, NoBody(spare))]
        {
            assert_eq!(d2::move_character(sim, entity, &Controller::default(), Vec2::X), Err(why));
        }
        assert_eq!(d2::attach(sim, part, spare, &Collider::default()), Err(PartOfBody(part)));
        assert_eq!(
            d2::add_joint(sim, spare, [hero, part], &Default::default()),
            Err(PartOfBody(part))
        );
    });
}
