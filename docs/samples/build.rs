//! Writes each Rust block of the manual to a file of its own, as a block expression.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut names = String::new();
    println!("cargo::rerun-if-changed=..");
    for entry in fs::read_dir("..")? {
        let path = entry?.path();
        let file = path.file_name().and_then(|name| name.to_str());
        let Some(page) = file.and_then(|name| name.strip_suffix(".md")) else { continue };
        for (fenced, number) in fs::read_to_string(&path)?.split("```rust").skip(1).zip(1..) {
            let (block, _) = fenced.split_once("```").ok_or("a block is not closed")?;
            let (_, code) = block.split_once('\n').ok_or("a block is empty")?;
            fs::write(out.join(format!("{page}-{number}.rs")), format!("{{\n{code}}}"))?;
            names += &format!("{page} {number}\n");
        }
    }
    Ok(fs::write(out.join("blocks"), names)?)
}
