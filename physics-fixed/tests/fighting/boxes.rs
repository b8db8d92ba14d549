//! Frame data, and what comes of two poses.

use retick::math::{fx, vec2};
use retick_physics::fighting::Facing::{Left, Right};
use retick_physics::fighting::*;

use crate::rect;

const BODY: &str = "frames = 10\npush = [-3, 0, 3, 14]\nhurt = [{ rect = [-4, 0, 4, 17] }]\n";

fn load(attacks: &str) -> Result<Animation<u8>, toml::de::Error> {
    toml::from_str(&format!("{BODY}attacks = [{attacks}]"))
}

fn punch() -> Animation<u8> {
    load("{ frames = [4, 6], boxes = [[3, 10, 9, 14], [3, 5, 9, 9]], effect = 40 }").unwrap()
}

fn throw() -> Animation<u8> {
    load("{ kind = 'throw', frames = [4, 6], boxes = [[0, 2, 9, 8]], effect = 90 }").unwrap()
}

fn pose(animation: &Animation<u8>, frame: u16, x: i32, facing: Facing) -> Pose<'_, u8> {
    let mut playback = Playback::START;
    (1..frame).for_each(|_| _ = playback.advance(animation));
    Pose { animation, playback, at: vec2(x, 0), facing, throwable: true }
}

#[test]
fn boxes_are_mirrored_by_facing_and_do_not_overlap_at_an_edge() {
    let fist = rect([3, 10, 9, 14]);
    assert_eq!(fist.placed(vec2(100, 1), Right), rect([103, 11, 109, 15]));
    assert_eq!(fist.placed(vec2(100, 1), Left), rect([91, 11, 97, 15]));
    assert_eq!(fist.overlap(rect([8, 0, 20, 11])), Some(rect([8, 10, 9, 11])));
    assert_eq!(fist.overlap(rect([9, 0, 20, 20])), None);
}

#[test]
fn a_strike_lands_on_its_active_frames_and_only_forward() {
    let punch = punch();
    let lands = |frame, facing| {
        clash(&[pose(&punch, frame, 0, facing), pose(&punch, 1, 12, Left)])[0].is_some()
    };
    assert_eq!((1..=10).filter(|&frame| lands(frame, Right)).collect::<Vec<_>>(), [4, 5, 6]);
    assert!(!lands(5, Left));
}

#[test]
fn each_attack_of_a_move_lands_once() {
    let double = load(
        "{ frames = [2, 6], boxes = [[3, 10, 9, 14], [3, 5, 9, 9]], effect = 1 },
         { frames = [5, 9], boxes = [[3, 10, 9, 14]], effect = 2 }",
    )
    .unwrap();
    let (mut poses, mut landed) =
        ([pose(&double, 1, 0, Right), pose(&double, 1, 12, Left)], vec![]);
    while !poses[0].playback.advance(&double) {
        if let [Some(Contact::Strike(touch)), None] = clash(&poses) {
            poses[0].playback.spend(touch.attack);
            landed.push((poses[0].playback.frame(), *touch.effect, touch.at));
        }
    }
    assert_eq!(landed, [(2, 1, vec2(fx!(8.5), 12)), (5, 2, vec2(fx!(8.5), 12))]);
    assert_eq!(poses[0].playback.frame(), 10);
}

#[test]
fn strikes_trade_a_strike_beats_a_throw_and_throws_break() {
    let (punch, throw) = (punch(), throw());
    let meet = |first, second| clash(&[pose(first, 4, 0, Right), pose(second, 4, 10, Left)]);
    assert!(matches!(meet(&punch, &punch), [Some(Contact::Strike(_)), Some(Contact::Strike(_))]));
    assert!(matches!(meet(&punch, &throw), [Some(Contact::Strike(_)), None]));
    assert!(matches!(meet(&throw, &punch), [None, Some(Contact::Strike(_))]));
    assert!(matches!(
        meet(&throw, &throw),
        [Some(Contact::ThrowBreak(_)), Some(Contact::ThrowBreak(_))]
    ));
}

#[test]
fn a_throw_needs_the_push_box_of_a_fighter_who_can_be_thrown() {
    let throw = throw();
    let reach = |x, throwable| {
        clash(&[pose(&throw, 4, 0, Right), Pose { throwable, ..pose(&throw, 1, x, Left) }])
    };
    assert!(matches!(reach(11, true), [Some(Contact::Throw(_)), None]));
    assert_eq!(reach(11, false), [None, None]);
    assert_eq!(reach(12, true), [None, None], "only the hurt box is in reach");
}

#[test]
fn a_frame_with_no_hurt_box_is_invulnerable() {
    let dodge: Animation<u8> =
        toml::from_str(&BODY.replace("17] }", "17], frames = [4, 10] }")).unwrap();
    let struck = |frame| pose(&dodge, frame, 0, Right).struck_by(rect([-1, 1, 1, 2])).is_some();
    assert_eq!([3, 4].map(struck), [false, true]);
}

#[test]
fn bad_frame_data_is_refused_with_its_cause() {
    let attack = |frames: &str, boxes: &str| {
        format!("{{ frames = {frames}, boxes = [{boxes}], effect = 1 }},")
    };
    let cases = [
        (
            attack("[4, 11]", "[0, 0, 1, 1]"),
            "frames [4, 11] are not a span within the animation's 1 to 10",
        ),
        (attack("[0, 2]", "[0, 0, 1, 1]"), "frames [0, 2]"),
        (attack("[5, 4]", "[0, 0, 1, 1]"), "frames [5, 4]"),
        (attack("[4, 5]", "[1, 0, 1, 1]"), "back < front"),
        (attack("[4, 5]", ""), "at least one box"),
        (attack("[4, 5]", "[0, 0, 1, 1]").repeat(17), "at most 16 attacks, not 17"),
    ];
    for (attacks, cause) in cases {
        let error = load(&attacks).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let empty = toml::from_str::<Animation<u8>>(&BODY.replace("10", "0")).unwrap_err();
    assert!(empty.to_string().contains("at least 1 frame"));
}

/// Each clash as (attacker, target, S for a strike, T for a throw or B for a break).
fn outcomes<'a>(clashes: impl Iterator<Item = Clash<'a, u8>>) -> Vec<(usize, usize, char)> {
    let letter = |contact| match contact {
        Contact::Strike(_) => 'S',
        Contact::Throw(_) => 'T',
        Contact::ThrowBreak(_) => 'B',
    };
    clashes.map(|clash| (clash.by, clash.on, letter(clash.contact))).collect()
}

#[test]
fn in_a_crowd_a_struck_thrower_fails_and_a_contested_throw_breaks() {
    let (punch, throw) = (punch(), throw());
    let (thrower, bystander) = (pose(&throw, 5, 0, Right), pose(&punch, 1, 10, Left));
    let with = |third| outcomes(clash_all(&[thrower, bystander, third]));
    assert_eq!(with(pose(&punch, 1, 40, Left)), [(0, 1, 'T')]);
    assert_eq!(with(pose(&punch, 5, -10, Right)), [(2, 0, 'S')]);
    assert_eq!(with(pose(&throw, 5, 20, Left)), [(0, 1, 'B'), (2, 1, 'B')]);
}

#[test]
fn all_pairs_agree_with_the_duel_and_no_seat_is_favoured() {
    let (moves, mut draws, mut landed) = ([punch(), throw()], 0, 0);
    let mut dice = retick::Dice::new(1, 0, &mut draws);
    for _ in 0..3000 {
        let mut poses = [(); 4].map(|()| {
            let facing = *dice.pick(&[Left, Right]).unwrap();
            pose(
                dice.pick(&moves).unwrap(),
                3 + dice.below(3) as u16,
                dice.below(40) as i32,
                facing,
            )
        });
        let mut pair = [None; 2];
        clash_all(&poses[..2]).for_each(|clash| pair[clash.by] = Some(clash.contact));
        assert_eq!(pair, clash(&[poses[0], poses[1]]));
        let seated = outcomes(clash_all(&poses));
        poses.reverse();
        let swapped = outcomes(clash_all(&poses))
            .into_iter()
            .rev()
            .map(|(by, on, what)| (3 - by, 3 - on, what));
        assert_eq!(seated, swapped.collect::<Vec<_>>());
        landed += seated.len();
    }
    assert!(landed > 3000, "{landed}");
}

#[test]
fn one_swing_hits_each_victim_once_whenever_they_come_into_it() {
    let (punch, mut victims) = (punch(), Victims::default());
    let entity = |place: usize| retick::Entity::from_bits(place as u64);
    let hits = [(4, 30), (5, 11), (6, 11)].map(|(frame, late)| {
        let poses =
            [pose(&punch, frame, 0, Right), pose(&punch, 1, 10, Left), pose(&punch, 1, late, Left)];
        let landed =
            outcomes(clash_all_where(&poses, |_, on, attack| victims.may_land(entity(on), attack)));
        landed.iter().for_each(|&(_, on, _)| victims.add(entity(on), 0));
        landed
    });
    assert_eq!(hits, [vec![(0, 1, 'S')], vec![(0, 2, 'S')], vec![]]);
}
