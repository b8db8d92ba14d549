//! Definitions: data files, the data hash, and errors that name what is wrong.

use retick::abilities::*;
use retick::prelude::*;

use crate::fixture::{Mages, definitions};

const MAGES: &str = include_str!("mages.toml");

fn load(text: &str) -> Result<Rulebook, String> {
    let definitions = toml::from_str(text).map_err(|error| error.to_string())?;
    Rulebook::new(&definitions).map_err(|error| error.to_string())
}

#[test]
fn code_and_any_file_format_give_one_hash() {
    let from_file = load(
        "tags = ['a.b']
         attributes = [{ name = 'mana', base = '2.50', min = 0 }]
         effects = [{ name = 'glow', lifetime = { ticks = 5 }, grants = ['a'] }] # a comment",
    );
    let in_code =
        Definitions::default().tag("a.b").attribute(AttributeDef::new("mana", fx!(2.5)).min(0));
    let in_code = Rulebook::new(&in_code.effect(EffectDef::timed("glow", 5).grants("a")));
    assert_eq!(from_file.unwrap().data_hash(), in_code.unwrap().data_hash());

    let json = serde_json::to_string(&definitions()).unwrap();
    assert_eq!(
        Mages::new(&serde_json::from_str(&json).unwrap()).id(),
        Mages::new(&definitions()).id()
    );
}

#[test]
fn every_number_in_the_file_is_in_the_games_id() {
    let mut ids = vec![Mages::new(&definitions()).id()];
    for (at, _) in MAGES.match_indices(|digit| ('1'..='8').contains(&digit)) {
        let mut text = MAGES.as_bytes().to_vec();
        text[at] += 1;
        let changed = toml::from_slice(&text).unwrap();
        if Rulebook::new(&changed).is_ok() {
            let id = Mages::new(&changed).id();
            assert!(!ids.contains(&id), "byte {at}");
            ids.push(id);
        }
    }
    assert!(ids.len() > 35);
}

#[test]
fn a_bad_definition_is_an_error_that_names_it() {
    let cases = [
        (
            r#"grants = ["state.stunned"]"#,
            r#"grants = ["state.stuned"]"#,
            r#"effect "stun": unknown tag "state.stuned""#,
        ),
        ("period_ticks = 4", "period_ticks = 0", r#"effect "poison": its period is zero"#),
        ("period_ticks = 4", "period = 4", "unknown field `period`"),
        ("limit = 2", "limit = 0", r#"effect "poison": its stack limit is zero"#),
        ("{ ticks = 20 }", "{ ticks = 0 }", r#"effect "stun": its lifetime is zero"#),
        (
            "{ ticks = 20 }",
            "{ ticks = 20 }\nperiod_ticks = 21",
            r#"effect "stun": it would end before"#,
        ),
        ("{ ticks = 3 }", "'instant'", r#"effect "haste": modifiers need a lifetime"#),
        (r#""0.6""#, "0.6", "write it in quotes"),
        (r#""0.6""#, "-1", r#"effect "slow": a factor must be"#),
        (
            r#""multiply", value = "0.6""#,
            "'divide', value = 0",
            r#"effect "slow": it divides by zero"#,
        ),
        (r#"name = "dry""#, "name = 'soak'", r#"effect "soak" is given twice"#),
        (r#"name = "dry""#, "", "it needs a name"),
        (r#"["cleanse"]"#, "['clense']", r#"ability "purge": unknown effect "clense""#),
        (r#"[{ self_effects = ["cleanse"] }]"#, "[]", r#"ability "purge": it has no steps"#),
        (
            r#""mana", amount = 40"#,
            "'rage', amount = 40",
            r#"ability "fireball": unknown attribute "rage""#,
        ),
        ("amount = 40", "amount = -40", r#"ability "fireball": a cost is negative"#),
        (
            "amount = 40 }",
            "amount = 40 }, { attribute = 'mana', amount = 1 }",
            r#"cost "mana" is given twice"#,
        ),
        (
            r#"= ["state.rooted"]"#,
            "= ['state.stunned']",
            r#"ability "fireball": a tag that it grants interrupts"#,
        ),
        (
            r#"blocked_by = ["state"]"#,
            "blocked_by = ['state']\nrequires = ['state.wet']",
            "a tag that it requires",
        ),
        (r#"= "stars""#, "= 'moons'", r#"effect "stun": unknown cue "moons""#),
        (
            r#"by = "max_health""#,
            "by = 'health'",
            r#"attribute "health": capped_by must name an earlier"#,
        ),
        ("max = 40", "max = -1", r#"attribute "speed": its min is above its max"#),
        ("max = 40", "max = 9", r#"attribute "speed": its base is outside"#),
        (r#""debuff.slow", "#, "'debuff..slow', ", r#"tag "debuff..slow": a part"#),
    ];
    for (right, wrong, message) in cases {
        let error = load(&MAGES.replacen(right, wrong, 1)).map(drop).expect_err(wrong);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn limits_are_errors_at_load() {
    let tags =
        |count: usize| (0..count).fold(Definitions::default(), |all, n| all.tag(&n.to_string()));
    assert_eq!(Rulebook::new(&tags(MAX_TAGS)).unwrap().tag("127").unwrap().index(), 127);
    assert_eq!(
        Rulebook::new(&tags(MAX_TAGS + 1)).unwrap_err().to_string(),
        r#"tag "128": more than 128 tags"#
    );
    let crowded =
        (0..7).fold(definitions(), |all, n| all.attribute(AttributeDef::new(&n.to_string(), 0)));
    assert_eq!(
        Rulebook::new(&crowded).unwrap_err().problem,
        Problem::TooMany("attribute", MAX_ATTRIBUTES)
    );
}

#[test]
fn code_that_the_definitions_name_must_be_given_once() {
    let builder = || Abilities::<Mages>::builder(load(MAGES).unwrap());
    let error =
        |builder: AbilitiesBuilder<Mages>| builder.build().map(drop).unwrap_err().to_string();
    let shooting = || builder().action("shoot", |_, _, _| {});
    assert_eq!(error(builder()), r#"ability "bolt": unknown action "shoot""#);
    assert_eq!(error(shooting()), r#"effect "hit": unknown calculation "armoured""#);
    assert_eq!(
        error(shooting().action("shoot", |_, _, _| {})),
        r#"ability "bolt": action "shoot" is given twice"#
    );
}
