//! Compiles the Rust samples of the README and the manual.
//!
//! A page whose samples are whole programs is a doctest here. An excerpt gets its surroundings in
//! `excerpts`. `examples/tutorial` and the integrations check their own pages.

#[cfg(test)]
mod excerpts;

#[cfg(doctest)]
mod whole {
    #[doc = include_str!("../../../README.md")]
    struct Readme;

    #[doc = include_str!("../../fighting.md")]
    struct Fighting;

    #[doc = include_str!("../../life-of-a-match.md")]
    struct Life;

    #[doc = include_str!("../../prediction.md")]
    struct Prediction;

    #[doc = include_str!("../../visibility.md")]
    struct Visibility;
}

#[cfg(test)]
mod tests {
    use retick::abilities::{AbilityId, Rulebook};

    const CHECKED_BY_THEIR_CRATES: [&str; 3] = ["fleet", "tutorial", "webrtc"];
    const QUOTED_FROM: [(&str, &str); 2] = [
        ("bevy", include_str!("../../../integrations/samples/bevy/src/bin/window.rs")),
        ("c", include_str!("../../../integrations/samples/c/src/lib.rs")),
    ];

    fn is_quoted(page: &str, number: &str) -> bool {
        let block = std::fs::read_to_string(format!("{}/{page}-{number}.rs", env!("OUT_DIR")));
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let block = squeezed(&block.unwrap());
        let code = &block[1..block.len() - 1];
        QUOTED_FROM
            .iter()
            .any(|&(quoting, source)| quoting == page && squeezed(source).contains(code))
    }

    #[test]
    fn no_sample_is_left_out() {
        for line in include_str!(concat!(env!("OUT_DIR"), "/blocks")).lines() {
            let (page, number) = line.split_once(' ').unwrap();
            let is_whole = include_str!("lib.rs").contains(&format!("/{page}.md"));
            let is_excerpt = include_str!("excerpts.rs").contains(&format!("\"{page}-{number}\""));
            assert!(
                is_whole
                    || is_excerpt
                    || is_quoted(page, number)
                    || CHECKED_BY_THEIR_CRATES.contains(&page),
                "nothing compiles block {number} of {page}.md"
            );
        }
    }

    #[test]
    fn the_rulebook_of_the_abilities_page_loads() {
        let page = include_str!("../../abilities.md");
        let (text, _) = page.split_once("```toml").unwrap().1.split_once("```").unwrap();
        let rulebook = Rulebook::new(&toml::from_str(text).unwrap()).unwrap();
        assert_eq!(rulebook.ability("fireball").map(AbilityId::index), Ok(0));
    }
}
