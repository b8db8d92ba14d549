//! The crate's imports run one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// Each module's path, such as `pipeline/narrow`, with its text less comments and tests.
fn read(folder: &Path, prefix: &str, modules: &mut BTreeMap<String, String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        match path.file_stem().unwrap().to_str().unwrap() {
            "tests" | "lib" => {}
            name if path.is_dir() => read(&path, &format!("{prefix}{name}/"), modules),
            name => {
                let text = std::fs::read_to_string(&path).unwrap();
                let code = text
                    .lines()
                    .take_while(|line| *line != "mod tests {")
                    .filter(|line| !line.trim().starts_with("//"));
                modules.insert(format!("{prefix}{name}"), code.collect::<Vec<_>>().join("\n"));
            }
        }
    }
}

/// Among the children of each folder, which names which.
fn imports() -> Imports {
    let (mut modules, mut imports) = (BTreeMap::new(), Imports::new());
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut modules);
    for (path, code) in &modules {
        let own: Vec<&str> = path.split('/').collect();
        for word in code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':') {
            let (base, rest) = match word.split_once("::") {
                Some(("crate", rest)) => (&own[..0], rest),
                Some(("super", rest)) => (&own[..own.len() - 1 - usize::from(path.ends_with("/mod"))], rest),
                _ => continue,
            };
            let other: Vec<&str> = base.iter().copied().chain(rest.split("::")).collect();
            let shared = own.iter().zip(&other).take_while(|(a, b)| a == b).count();
            if shared < own.len().min(other.len()) {
                imports.entry(own[..=shared].join("/")).or_default().insert(other[..=shared].join("/"));
            }
        }
    }
    imports
}

/// The modules that lie on a circle or lead to one.
fn tangled(mut imports: Imports) -> Vec<String> {
    while let Some((leaf, _)) =
        imports.iter().find(|(_, others)| others.iter().all(|other| !imports.contains_key(other)))
    {
        imports.remove(&leaf.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn no_import_runs_in_a_circle_and_a_planted_one_is_found() {
    let mut imports = imports();
    assert_eq!(tangled(imports.clone()), [""; 0]);
    imports.get_mut("pipeline/roster").unwrap().insert("pipeline/narrow".into());
    assert!(tangled(imports).contains(&"pipeline/narrow".into()));
}

#[test]
fn only_the_doors_know_of_rules_1_which_knows_nothing_of_the_live_engine() {
    let imports = imports();
    let knowing: Vec<_> =
        imports.iter().filter(|(_, others)| others.contains("rules1")).map(|(name, _)| name).collect();
    assert_eq!(knowing, ["d2", "d3"]);
    assert!(
        ["pipeline", "solver", "colour", "character"].iter().all(|&live| !imports["rules1"].contains(live))
    );
    assert!(["flat", "solid", "rules"].iter().all(|&above| !imports["pipeline"].contains(above)));
}
