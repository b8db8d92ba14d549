//! Keeps the tutorial's samples the same as the code that is compiled.

const PAGE: &str = include_str!("../../../docs/tutorial.md");
const SOURCES: [&str; 5] = [
    include_str!("../src/lib.rs"),
    include_str!("../src/bot.rs"),
    include_str!("../src/bin/play.rs"),
    include_str!("../src/bin/harness.rs"),
    include_str!("rules.rs"),
];

#[test]
fn every_rust_block_of_the_tutorial_is_in_the_sources() {
    let page = PAGE.replace('\r', "");
    let sources = SOURCES.map(|source| source.replace('\r', ""));
    assert!(page.contains("```rust\n"));
    for fenced in page.split("```rust").skip(1) {
        let (block, _) = fenced.split_once("```").expect("a closing fence");
        let (_, code) = block.split_once('\n').expect("a line break after the fence");
        assert!(sources.iter().any(|source| source.contains(code)), "no source file has:\n{code}");
    }
}
