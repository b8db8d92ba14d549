//! Push boxes and corners.

use retick::Dice;
use retick::math::{Fx, Vec2, fx, vec2};
use retick_physics::fighting::Facing::{Left, Right};
use retick_physics::fighting::{Facing, Pusher, Rect, Walls};

use crate::rect;

const WALLS: Walls = Walls { left: fx!(-20), right: fx!(20) };

fn pusher(sides: [i32; 4], facing: Facing) -> Pusher {
    Pusher { rect: rect(sides), facing }
}

#[test]
fn an_overlap_is_shared_in_the_open_and_borne_by_the_free_fighter_in_a_corner() {
    assert_eq!(
        WALLS.separate([pusher([0, 0, 6, 9], Right), pusher([2, 0, 8, 9], Left)]),
        [fx!(-2), fx!(2)]
    );
    assert_eq!(
        WALLS.separate([pusher([10, 0, 16, 9], Right), pusher([14, 0, 20, 9], Left)]),
        [fx!(-2), fx!(0)]
    );
    assert_eq!(
        WALLS.separate([pusher([0, 0, 6, 9], Right), pusher([2, 9, 8, 15], Left)]),
        [Fx::ZERO; 2]
    );
}

#[test]
fn a_narrower_jumper_cannot_steal_the_corner() {
    let cornered = pusher([14, 0, 20, 9], Left);
    for facing in [Left, Right] {
        assert_eq!(WALLS.separate([pusher([18, 5, 22, 12], facing), cornered]), [fx!(-8), fx!(0)]);
    }
    assert_eq!(WALLS.separate([pusher([16, 0, 20, 9], Right), cornered]), [fx!(-6), fx!(0)]);
}

#[test]
fn the_wall_passes_what_is_left_of_a_push_back_to_the_attacker() {
    let victim = rect([12, 0, 18, 9]);
    assert_eq!(WALLS.push_back(victim, fx!(5)), [fx!(2), fx!(-3)]);
    assert_eq!(WALLS.push_back(victim, fx!(-5)), [fx!(-5), fx!(0)]);
}

/// On a coarse grid, give or take an epsilon, so that ties and odd overlaps are common.
fn random_pusher(dice: &mut Dice) -> Pusher {
    let x = Fx::from(dice.int(-11, 11) * 2) + Fx::from_raw(dice.int(-1, 1).into());
    let size = vec2(dice.int(1, 3) * 2, dice.int(2, 3));
    let facing = *dice.pick(&[Left, Right]).unwrap();
    Pusher {
        rect: Rect::new(Vec2::ZERO, size).unwrap().placed(vec2(x, dice.int(0, 2)), facing),
        facing,
    }
}

#[test]
fn any_two_end_up_apart_and_inside_whichever_their_seats_and_sides() {
    let mirror =
        |it: Pusher| Pusher { rect: it.rect.placed(Vec2::ZERO, Left), facing: it.facing.flipped() };
    let mut draws = 0;
    let mut dice = Dice::new(1, 0, &mut draws);
    for _ in 0..100_000 {
        let [first, second] = [(); 2].map(|()| random_pusher(&mut dice));
        let [one, other] = WALLS.separate([first, second]);
        assert_eq!(WALLS.separate([second, first]), [other, one], "{first:?} {second:?}");
        assert_eq!(
            WALLS.separate([first, second].map(mirror)),
            [-one, -other],
            "{first:?} {second:?}"
        );

        let [a, b] =
            [(first, one), (second, other)].map(|(it, by)| it.rect.placed(vec2(by, 0), Right));
        assert!(a.min().x.min(b.min().x) >= WALLS.left && a.max().x.max(b.max().x) <= WALLS.right);
        let alike = first.facing == second.facing && a.centre() == b.centre();
        assert!(alike || a.overlap(b).is_none(), "{first:?} {second:?}");
    }
}
