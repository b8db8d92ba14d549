//! The crate's imports run one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// Each module, such as `crate::pipeline::narrow`, with the whole paths that its code names.
fn read(file: &Path, module: String, modules: &mut Imports) {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code = lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n");
    let children: Vec<_> =
        code.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';')).collect();
    for child in children.iter().filter(|&&child| child != "tests") {
        let places = [format!("{child}.rs"), format!("{child}/mod.rs")]
            .map(|name| file.with_file_name(name));
        read(
            places.iter().find(|place| place.exists()).unwrap(),
            format!("{module}::{child}"),
            modules,
        );
    }
    let whole = |path: String| match path.split_once("::")? {
        ("crate", _) => Some(path),
        ("self", rest) => Some(format!("{module}::{rest}")),
        ("super", rest) => Some(format!("{}::{rest}", module.rsplit_once("::")?.0)),
        (first, _) => children.contains(&first).then(|| format!("{module}::{path}")),
    };
    modules.insert(module.clone(), paths(&code).into_iter().filter_map(whole).collect());
}

/// Every word of the code, after the prefix of the `a::{…}` that it is in.
fn paths(code: &str) -> Vec<String> {
    let (mut prefixes, mut found) = (vec![String::new()], Vec::new());
    let ends_word = |c: char| !c.is_alphanumeric() && c != '_' && c != ':';
    for piece in code.split_inclusive(ends_word) {
        let path = prefixes.last().unwrap().clone() + piece.trim_end_matches(ends_word);
        match piece.chars().last() {
            Some('{') => {
                prefixes.push(if path.ends_with("::") { path.clone() } else { String::new() })
            }
            Some('}') if prefixes.len() > 1 => _ = prefixes.pop(),
            _ => {}
        }
        found.extend((!path.ends_with("::")).then_some(path));
    }
    found
}

/// The module that defines what a path names, through any that only pass it on.
fn home(modules: &Imports, path: &str) -> String {
    let (mut module, mut item) = (path, "");
    while !modules.contains_key(module) {
        (module, item) = module.rsplit_once("::").unwrap();
    }
    let passed_on = modules[module].iter().find(|other| {
        *other != path && other.starts_with(module) && other.ends_with(&format!("::{item}"))
    });
    passed_on.map_or(module.into(), |other| home(modules, other))
}

/// Which files name which, and the same for the folders at the top.
fn imports() -> [Imports; 2] {
    let (mut modules, mut imports) = (Imports::new(), [Imports::new(), Imports::new()]);
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"), "crate".into(), &mut modules);
    let top = |module: &str| module.split("::").nth(1).unwrap_or("crate").to_string();
    for (module, paths) in &modules {
        for other in paths.iter().map(|path| home(&modules, path)) {
            for (imports, [from, to]) in imports
                .iter_mut()
                .zip([[module.clone(), other.clone()], [top(module), top(&other)]])
            {
                if from != to {
                    imports.entry(from).or_default().insert(to);
                }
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
    let [mut files, folders] = imports();
    assert_eq!([tangled(files.clone()), tangled(folders)], [[""; 0]; 2]);
    files.get_mut("crate::solver::constants").unwrap().insert("crate::pipeline::narrow".into());
    assert!(tangled(files).contains(&"crate::pipeline::narrow".into()));
}

#[test]
fn only_the_doors_know_of_rules_1_which_knows_nothing_of_the_live_engine() {
    let [_, imports] = imports();
    let knowing: Vec<_> = imports
        .iter()
        .filter(|(_, others)| others.contains("rules1"))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(knowing, ["d2", "d3"]);
    assert!(
        ["pipeline", "solver", "colour", "character"]
            .iter()
            .all(|&live| !imports["rules1"].contains(live))
    );
    assert!(["flat", "solid", "rules"].iter().all(|&above| !imports["pipeline"].contains(above)));
}
