//! `retick-web-bindings FILE.wasm FOLDER` does the job of `wasm-bindgen --target web`.
//!
//! That program must have the very version of the crate in the lock file. Built here, it always
//! does.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [wasm, folder] = arguments.as_slice() else {
        bail!("usage: retick-web-bindings FILE.wasm FOLDER")
    };
    Bindgen::new()
        .input_path(wasm)
        .out_name("brawler")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(folder)
}
