//! Knock-outs, pick-ups, and players who come and go.

use super::*;

#[test]
fn a_knock_out_is_verified_only_scores_and_ends_in_a_teleport() {
    let mut brawl = Brawl::face_off(5);
    brawl.set_health(BEN, 1);
    brawl.cast(ANN, Skill::Zap);
    brawl.run(1);
    let [knock_out] = brawl.events(|event| event == Event::KnockedOut(Some(ANN)))[..] else {
        panic!()
    };
    assert!(knock_out.verified_only);
    assert_eq!(brawl.game.world.get::<Fighter>(brawl.fighter(ANN)).unwrap().knock_outs, 1);

    let (shield, fallen) = (brawl.cast(BEN, Skill::Shield), brawl.game.world.clone());
    brawl.cast(ANN, Skill::Fireball);
    brawl.run(60);
    assert_eq!((brawl.verdict(shield), brawl.hits().len()), (rejected(Refusal::Blocked), 1));
    brawl.run(70);
    assert_eq!(brawl.vitals(BEN).health, fx!(100));
    assert!(brawl.game.world.teleported_since(&fallen, brawl.fighter(BEN)));
    assert_eq!(brawl.events(|event| matches!(event, Event::Respawned(_))).len(), 1);
    assert_eq!(brawl.game.world.finished_at(), None);
}

#[test]
fn a_match_with_a_score_to_reach_finishes_and_restarts_on_another_floor() {
    let mut brawl = Brawl::face_off_under(Rules { bodies: 0, knock_outs_to_win: 1, seed: 0 }, 5);
    brawl.set_health(BEN, 1);
    brawl.cast(ANN, Skill::Zap);
    brawl.run(1);
    assert!(brawl.game.world.finished_at().is_some());
    brawl.game.record.restart = Some(Rules { bodies: 7, ..Rules::default() });
    brawl.run(5);
    assert_eq!((brawl.all(BALL).len(), brawl.vitals(BEN).health), (7, fx!(100)));
}

#[test]
fn of_two_who_reach_a_pick_up_one_gets_it_and_another_comes_later() {
    let mut brawl = Brawl::new(Rules { bodies: 0, ..Rules::default() }, 2);
    let (entity, &Pickup { at, .. }) = brawl.game.world.iter::<Pickup>().next().unwrap();
    brawl.game.edit(|sim| sim.insert(entity, Pickup { at, gift: Gift::Health })).unwrap();
    for (player, side) in [(ANN, fx!(-0.6)), (BEN, fx!(0.6))] {
        brawl.set_health(player, 50);
        brawl.put(player, at + vec2(side, 0));
    }
    brawl.run(1);
    assert_eq!(brawl.vitals(ANN).health + brawl.vitals(BEN).health, fx!(130));
    assert_eq!(brawl.events(|event| matches!(event, Event::PickedUp(_)))[0].subject, Some(entity));
    brawl.run(298);
    assert_eq!(brawl.all(PICKUP).len(), 2);
    brawl.run(1);
    assert_eq!(brawl.all(PICKUP).len(), 3);
}

#[test]
fn a_shot_outlives_a_player_who_leaves_and_the_seat_can_be_taken_again() {
    let mut brawl = Brawl::face_off(5);
    brawl.set_health(BEN, 1);
    brawl.cast(ANN, Skill::Fireball);
    brawl.run(1);
    brawl.game.record.players.remove(ANN);
    brawl.run(30);
    assert_eq!(
        (brawl.all(FIGHTER).len(), brawl.events(|event| event == Event::KnockedOut(None)).len()),
        (1, 1)
    );
    brawl.game.record.players.insert(ANN);
    let from_the_server = brawl.cast(Player::SERVER, Skill::Zap);
    brawl.run(1);
    assert_eq!(
        (brawl.vitals(ANN).mana, brawl.verdict(from_the_server)),
        (fx!(100), rejected(Refusal::NotAnActor))
    );
}
