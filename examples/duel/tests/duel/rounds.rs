//! Rounds, the rematch, and players who come and go.

use super::*;

fn idle(_: &World) -> [Pad; 2] {
    [Pad::default(); 2]
}

fn knock_out_the_second_seat(fight: &mut Fight) {
    fight.edit(0, |fighter| fighter.at.x = fx!(50));
    fight.edit(1, |fighter| fighter.health = 1);
    fight.play(["5P", "5"], 4);
}

#[test]
fn two_rounds_win_the_match_and_a_rematch_starts_afresh() {
    let mut fight = Fight::new(Rules::default());
    knock_out_the_second_seat(&mut fight);
    assert_eq!(fight.cues.last(), Some(&(None, Cue::RoundOver(Some(SEATS[0])))));
    fight.play_until(Cue::Fight, idle);
    assert_eq!(
        (fight.damage(), fight.fighter(0).at.x, fight.bout().wins),
        ([0, 0], fx!(-130), [1, 0])
    );

    knock_out_the_second_seat(&mut fight);
    fight.play_until(Cue::MatchOver(SEATS[0]), idle);
    assert_eq!(fight.game.world.finished_at(), Some(fight.game.world.tick()));
    assert_eq!(fight.fighter(1).action, Action::Down);

    fight.game.record.restart = Some(Rules { rounds_to_win: 1, ..Rules::default() });
    fight.play_until(Cue::Fight, idle);
    assert_eq!((fight.damage(), fight.bout().wins), ([0, 0], [0, 0]));
    knock_out_the_second_seat(&mut fight);
    fight.play_until(Cue::MatchOver(SEATS[0]), idle);
}

#[test]
fn time_goes_to_the_healthier_and_a_double_knock_out_to_nobody() {
    let mut fight = Fight::new(Rules { round_ticks: 30, ..Rules::default() });
    fight.edit(0, |fighter| fighter.health = 999);
    fight.play(["5", "5"], 29);
    assert_eq!(fight.bout().wins, [0, 0]);
    fight.play(["5", "5"], 1);
    assert_eq!(fight.bout().wins, [0, 1]);

    let mut fight = Fight::at([-40, 40]);
    (0..2).for_each(|side| fight.edit(side, |fighter| fighter.health = 1));
    fight.play(["5P", "5P"], 4);
    assert_eq!((fight.heard(|cue| cue == Cue::RoundOver(None)), fight.bout().wins), (1, [0, 0]));
}

#[test]
fn the_round_waits_for_a_player_who_left_and_then_starts_again() {
    let mut fight = Fight::at([-400, 400]);
    fight.play(["5", "2 3 6 6P 5"], 20);
    fight.game.record.players.remove(SEATS[1]);
    (0..100).for_each(|_| {
        fight.step([Pad { dpad: Dpad { left: true, ..Dpad::default() }, buttons: 0 }; 2])
    });
    assert_eq!((fight.bout().phase, fight.game.world.entities().len()), (Phase::Waiting, 1));
    assert_eq!(fight.fighter(0).at.x, fx!(-420));

    fight.game.record.players.insert(SEATS[1]);
    fight.play_until(Cue::Round(1), idle);
    assert_eq!([0, 1].map(|side| fight.fighter(side).at.x), [fx!(-130), fx!(130)]);
}

#[test]
fn further_seats_only_watch() {
    let mut game = Sandbox::new(Duel::default(), Rules::default(), 4);
    game.run(100).unwrap();
    assert_eq!(bot::input(&game.world, Player(3), Tick(101), 0), Pad::default());
    game.record.players.remove(Player(3));
    game.run(1).unwrap();
    assert!(
        game.world.entities().len() == 2
            && matches!(game.world.resource::<Bout>().phase, Phase::Fight(_))
    );
}
