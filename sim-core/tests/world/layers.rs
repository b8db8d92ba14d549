//! The crate's folders are its layers.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

/// Lowest first. Those of one layer do not know each other.
const LAYERS: [&[&str]; 5] =
    [&["math"], &["state"], &["world"], &["game"], &["abilities", "engine", "columns"]];

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn each_layer_imports_only_those_below_it() {
    let (root, mut imports) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), 0);
    let layer_of = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    // The frozen rules are a table that the layers look their old behaviour up in.
    let is_layered =
        |entry: &DirEntry| entry.file_name() != "lib.rs" && entry.file_name() != "rules1";
    for folder in root.read_dir().unwrap().map(Result::unwrap).filter(is_layered) {
        let own = folder.file_name().into_string().unwrap();
        assert!(layer_of(&own).is_some(), "{own} is in no layer");
        for file in files_under(folder.path()) {
            let text = std::fs::read_to_string(&file).unwrap();
            for path in
                text.lines().filter_map(|line| line.split_once("use crate::")).map(|line| line.1)
            {
                let other = path.split([':', ';']).next().unwrap();
                if other != own && layer_of(other).is_some() {
                    assert!(layer_of(other) < layer_of(&own), "{} imports {other}", file.display());
                    imports += 1;
                }
            }
        }
    }
    assert!(imports > 100, "{imports}");
}
