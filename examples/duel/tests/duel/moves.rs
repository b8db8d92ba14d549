//! Each move, against the numbers in the frame data.

use retick_physics::fighting::Facing;

use super::*;

fn damage_after(places: [i32; 2], scripts: [&str; 2], ticks: usize) -> [u16; 2] {
    let mut fight = Fight::at(places);
    fight.play(scripts, ticks);
    fight.damage()
}

#[test]
fn walking_forward_is_faster_than_walking_back() {
    let mut fight = Fight::at([-100, 100]);
    fight.play(["6", "4"], 10);
    assert_eq!([0, 1].map(|side| fight.fighter(side).at.x), [fx!(-60), fx!(130)]);
}

#[test]
fn a_jump_crosses_over_and_both_turn_round() {
    let mut fight = Fight::at([-40, 40]);
    fight.play(["9 5", "5"], 50);
    let [jumper, other] = [0, 1].map(|side| fight.fighter(side));
    assert!(jumper.at.x > other.at.x && jumper.at.y == Fx::ZERO);
    assert_eq!((jumper.facing, other.facing), (Facing::Left, Facing::Right));
}

#[test]
fn a_jab_lands_once_on_frame_4_stops_both_for_8_ticks_and_stuns_for_15() {
    let mut fight = Fight::at([-40, 40]);
    fight.play(["5P", "5"], 3);
    assert_eq!(fight.damage(), [0, 0]);
    fight.play(["5P", "5"], 1);
    assert_eq!(fight.damage(), [0, 40]);
    fight.play(["5P", "5"], 8);
    assert_eq!((fight.fighter(0).playback.frame(), fight.fighter(1).at.x), (4, fx!(40)));
    fight.play(["5P", "5"], 15);
    assert_eq!(fight.fighter(1).action, Action::Reel);
    fight.play(["5P", "5"], 1);
    assert_eq!((fight.fighter(1).action, fight.damage()), (Action::Stand, [0, 40]));
    assert!(fight.fighter(1).at.x > fx!(60));
}

#[test]
fn a_block_must_be_at_the_right_height() {
    let cornered = [370, 420];
    let jump_in = format!("8{} 5K", " 5".repeat(24));
    let cases = [
        ("5K", "4", 0),
        ("5K", "1", 0),
        ("2K", "1", 0),
        ("2K", "4", 90),
        (&jump_in, "4", 0),
        (&jump_in, "1", 80),
    ];
    for (attack, guard, damage) in cases {
        let mut fight = Fight::at(cornered);
        fight.play([attack, guard], 60);
        assert_eq!(fight.damage(), [0, damage], "{attack} against {guard}");
        assert_eq!(fight.heard(|cue| matches!(cue, Cue::Blocked(_))), usize::from(damage == 0));
    }
}

#[test]
fn blows_on_one_tick_trade_and_an_earlier_one_wins() {
    assert_eq!(damage_after([-40, 40], ["5P", "5P"], 30), [40, 40]);
    assert_eq!(damage_after([-40, 40], ["5P", "5 5P"], 30), [0, 40]);
}

#[test]
fn a_throw_beats_a_block_loses_to_a_jump_and_is_broken_by_a_throw() {
    assert_eq!(damage_after([-30, 30], ["5T", "1"], 30), [0, 130]);
    assert_eq!(damage_after([-30, 30], ["5T", "8"], 30), [0, 0]);
    let mut fight = Fight::at([-30, 30]);
    fight.play(["5T", "5T"], 30);
    assert_eq!((fight.damage(), fight.heard(|cue| cue == Cue::ThrowBroken)), ([0, 0], 2));
}

#[test]
fn a_fireball_hits_chips_or_meets_another() {
    let cast = "2 3 6 6P 5";
    assert_eq!(damage_after([-200, 200], [cast, "5"], 90), [0, 70]);
    assert_eq!(damage_after([-200, 200], [cast, "1"], 90), [0, 12]);
    let mut fight = Fight::at([-200, 200]);
    fight.play([cast, cast], 20);
    assert_eq!(fight.game.world.iter::<Fireball>().len(), 2);
    fight.play(["5", "5"], 15);
    assert_eq!((fight.game.world.iter::<Fireball>().len(), fight.damage()), (0, [0, 0]));
}

#[test]
fn a_second_fireball_waits_for_the_first() {
    let mut fight = Fight::at([-420, 420]);
    fight.play(["2 3 6 6P 5", "5"], 46);
    fight.play(["2 3 6 6P 5", "5"], 5);
    assert_eq!(fight.fighter(0).action, Action::Jab);
}

#[test]
fn a_motion_entered_in_hit_stop_cancels_a_jab_that_landed_but_not_one_that_missed() {
    let script = "5P 5 5 5 2 3 6 6P 5";
    assert_eq!(damage_after([-40, 40], [script, "5"], 60), [0, 110]);
    let mut fight = Fight::at([-200, 200]);
    fight.play([script, "5"], 60);
    assert_eq!(fight.heard(|cue| cue == Cue::Began(Action::Fireball)), 0);
}

#[test]
fn an_uppercut_goes_through_a_jab_and_hits_twice() {
    assert_eq!(damage_after([-35, 35], ["6 2 3P 5", "5P"], 60), [0, 130]);
}

#[test]
fn hitting_a_cornered_fighter_pushes_the_attacker_out() {
    let mut fight = Fight::at([360, 420]);
    fight.play(["5K", "5"], 60);
    assert_eq!(fight.fighter(1).at.x, fx!(420));
    assert!(fight.fighter(0).at.x < fx!(305));
}

#[test]
fn bots_use_every_action_and_block_hit_and_throw() {
    let mut fight = Fight::new(Rules { rounds_to_win: 0, ..Rules::default() });
    let mut seen = std::collections::BTreeSet::new();
    for _ in 0..20_000 {
        fight.step(bots(&fight.game.world, 3));
        seen.extend([0, 1].map(|side| fight.fighter(side).action));
    }
    assert!(seen.into_iter().eq(Action::ALL));
    assert!(fight.heard(|cue| matches!(cue, Cue::Hit(_))) > 100);
    assert!(fight.heard(|cue| matches!(cue, Cue::Blocked(_))) > 20);
    assert!(fight.heard(|cue| cue == Cue::Thrown) > 10);
    assert!(
        fight.bout().wins.iter().all(|&wins| wins > 1) && fight.game.world.finished_at().is_none()
    );
}
