//! Mirror a fight and swap the players' seats: the result is mirrored, to the bit.

use retick::Dice;

use super::*;

fn flip(vector: Vec2) -> Vec2 {
    vec2(-vector.x, vector.y)
}

fn mirrored(fighter: Fighter) -> Fighter {
    let Fighter { at, velocity, slide, facing, inputs, .. } = fighter;
    let (facing, inputs) = (facing.flipped(), inputs.mirrored());
    Fighter { at: flip(at), velocity: flip(velocity), slide: -slide, facing, inputs, ..fighter }
}

fn fireball(fight: &Fight, side: usize) -> Option<Fireball> {
    fight.game.world.find_owned(SEATS[side]).map(|(_, fireball)| *fireball)
}

fn sparks(fight: &mut Fight, side: usize) -> Vec<Vec2> {
    let own = fight.cues.extract_if(.., |(seat, _)| *seat == Some(SEATS[side]));
    own.filter_map(
        |(_, cue)| if let Cue::Hit(at) | Cue::Blocked(at) = cue { Some(at) } else { None },
    )
    .collect()
}

/// Plays a fight beside its mirror image, and returns how many blows landed on a fighter at the
/// wall.
fn play_both(places: [i32; 2], mut pads: impl FnMut(&World) -> [Pad; 2]) -> usize {
    let (mut fight, mut image) = (Fight::at(places), Fight::at([-places[1], -places[0]]));
    let mut cornered_blows = 0;
    for tick in 0..1_500 {
        let [first, second] = pads(&fight.game.world);
        fight.step([first, second]);
        image.step([second, first].map(|pad| Pad { dpad: pad.dpad.mirrored(), ..pad }));
        for (side, other) in [(0, 1), (1, 0)] {
            assert_eq!(
                mirrored(fight.fighter(side)),
                image.fighter(other),
                "tick {tick} from {places:?}"
            );
            let flipped = |it: Fireball| Fireball { at: flip(it.at), facing: it.facing.flipped() };
            assert_eq!(fireball(&fight, side).map(flipped), fireball(&image, other));
            let landed: Vec<_> = sparks(&mut fight, side).into_iter().map(flip).collect();
            assert_eq!(landed, sparks(&mut image, other));
            cornered_blows +=
                if fight.fighter(other).at.x.abs() == fx!(420) { landed.len() } else { 0 };
        }
        let Bout { wins: [first, second], .. } = fight.bout();
        assert_eq!(Bout { wins: [second, first], ..fight.bout() }, image.bout());
    }
    cornered_blows
}

const STARTS: [[i32; 2]; 5] = [[-130, 130], [360, 420], [-420, -360], [420, 420], [0, 0]];

#[test]
fn bots_fight_the_mirrored_fight_in_the_corners_too() {
    let fights =
        (0..8).flat_map(|seed| STARTS.map(|places| play_both(places, |world| bots(world, seed))));
    assert!(fights.sum::<usize>() > 50);
}

#[test]
fn so_do_players_who_mash_every_button() {
    let mut draws = 0;
    let mut dice = Dice::new(5, 0, &mut draws);
    let mut pads = [Pad::default(); 2];
    let mut mash = |_: &World| {
        for pad in &mut pads {
            if dice.below(4) == 0 {
                let [left, right, down, up] = [2, 2, 3, 5].map(|odds| dice.below(odds) == 0);
                let buttons = (dice.next_u32() & dice.next_u32()) as u8;
                *pad = Pad { dpad: Dpad { left, right, down, up }, buttons };
            }
        }
        pads
    };
    let fights = (0..8).flat_map(|_| STARTS.map(|places| play_both(places, &mut mash)));
    assert!(fights.sum::<usize>() > 20);
}

#[test]
fn two_players_who_mirror_each_other_stay_mirrored_and_draw() {
    let mut fight = Fight::new(Rules::default());
    for _ in 0..6_000 {
        let [pad, _] = bots(&fight.game.world, 1);
        fight.step([pad, Pad { dpad: pad.dpad.mirrored(), ..pad }]);
        assert_eq!(mirrored(fight.fighter(0)), fight.fighter(1));
    }
    assert!(fight.bout().rounds_played > 0 && fight.bout().wins == [0, 0]);
}
