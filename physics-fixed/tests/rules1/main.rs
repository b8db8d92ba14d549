//! Engine rules 1 play to the bits that release 0.1.0 wrote.

mod scenes;

use retick::Sandbox;

use scenes::{SAVED_AT, SCENES, Scene, TICKS};

/// For each scene, its hash on every 30th tick, and its snapshot.
const SAMPLES: [(&str, &[u8]); 2] = [
    (include_str!("samples/flat.hashes"), include_bytes!("samples/flat.snapshot")),
    (include_str!("samples/solid.hashes"), include_bytes!("samples/solid.snapshot")),
];

fn play_on(mut game: Sandbox<Scene>, from: u32, hashes: &str) {
    let mut lines = hashes.lines().skip(from as usize / 30);
    for tick in (from..=TICKS).step_by(30) {
        assert_eq!(
            Some(&*format!("{tick} {:016x}", game.world.hash())),
            lines.next(),
            "{}",
            game.game().name
        );
        game.run(30).unwrap();
    }
}

#[test]
fn a_match_under_rules_1_has_the_stored_hashes() {
    for (scene, (hashes, _)) in SCENES.into_iter().zip(SAMPLES) {
        play_on(Sandbox::under(1, scene, (), 1, 60), 0, hashes);
    }
}

#[test]
fn a_stored_snapshot_restored_over_a_new_world_goes_on_under_rules_1() {
    for (scene, (hashes, snapshot)) in SCENES.into_iter().zip(SAMPLES) {
        let mut game = Sandbox::new(scene, (), 1);
        game.run(5).unwrap();
        game.world.restore(snapshot).unwrap();
        play_on(game, SAVED_AT, hashes);
    }
}
