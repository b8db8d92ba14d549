use retick::Sandbox;

use super::*;

#[test]
fn one_wrong_bit_from_any_seat_changes_the_tally_for_good() {
    let play = |slip: Option<Player>| {
        let mut game = Sandbox::new(Minimal, Rules { seed: 7 }, 64);
        for tick in 1..=20 {
            for player in Players::first(64) {
                let Pad(held) = bot::input(&game.world, player, Tick(tick), 7);
                game.set_input(player, Pad(held ^ u16::from(tick == 3 && slip == Some(player))));
            }
            game.step().unwrap();
        }
        game.world.resource::<Tally>()
    };
    let clean = play(None);
    assert_eq!(play(None), clean);
    assert!(Players::first(64).iter().all(|player| play(Some(player)) != clean));
}

#[test]
fn bots_change_their_input_about_every_eight_ticks_and_independently() {
    let world = Sandbox::new(Minimal, Rules::default(), 2).world;
    let changes = |seat, tick| {
        let held = |tick| bot::input(&world, Player(seat), Tick(tick), 0);
        held(tick) != held(tick + 1)
    };
    let alone = (0..64_000).filter(|&tick| changes(0, tick)).count();
    let together = (0..64_000).filter(|&tick| changes(0, tick) && changes(1, tick)).count();
    assert!((7_700..8_300).contains(&alone), "{alone}");
    assert!((880..1_120).contains(&together), "{together}");
}
