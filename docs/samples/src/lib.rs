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

    const CHECKED_BY_THEIR_CRATES: [&str; 7] =
        ["bevy", "c", "engines", "fleet", "godot", "tutorial", "webrtc"];

    #[test]
    fn no_sample_is_left_out() {
        for line in include_str!(concat!(env!("OUT_DIR"), "/blocks")).lines() {
            let (page, number) = line.split_once(' ').unwrap();
            let is_whole = include_str!("lib.rs").contains(&format!("/{page}.md"));
            let is_excerpt = include_str!("excerpts.rs").contains(&format!("\"{page}-{number}\""));
            assert!(
                is_whole || is_excerpt || CHECKED_BY_THEIR_CRATES.contains(&page),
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
