//! The example shows what it says that it does.

#[test]
fn a_scout_comes_out_of_the_fog_and_its_hand_does_not() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_retick-scouts")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let said = |start| text.lines().filter(move |line| line.starts_with(start));
    let holdings: Vec<_> = said("player").filter_map(|line| line.split("holds ").nth(1)).collect();
    let [alone, both] =
        [1, 2].map(|scouts| format!("{scouts} of the scouts, and 0 cards of the deck"));
    assert_eq!(holdings, [&alone, &alone, &both, &both]);
    let owners: Vec<_> =
        said("  the hand").filter_map(|line| line.split(['r', ':']).nth(1)).collect();
    assert_eq!(owners, [" 0", " 1", " 0", " 1"]);
}
