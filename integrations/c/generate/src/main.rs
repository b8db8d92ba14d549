//! Writes the C header and the C# bindings from `retick-c`'s source. With a folder, it writes them
//! under that.

use std::path::{Path, PathBuf};

const SOURCES: [&str; 5] = [
    "../host/src/event_kind.rs",
    "src/types.rs",
    "src/games.rs",
    "src/sessions.rs",
    "src/reading.rs",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let out = std::env::args_os().nth(1).map_or_else(|| home.clone(), PathBuf::from);
    let sources = SOURCES.map(|source| home.join(source));

    let header = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(home.join("generate/cbindgen.toml"))?);
    sources
        .iter()
        .fold(header, cbindgen::Builder::with_src)
        .generate()?
        .write_to_file(out.join("include/retick.h"));

    let bindings = out.join("unity/Runtime/Native.g.cs");
    std::fs::create_dir_all(out.join("unity/Runtime"))?;
    sources
        .iter()
        .fold(csbindgen::Builder::new(), csbindgen::Builder::input_extern_file)
        .always_included_types(["RetickMoment", "RetickPolicy"])
        .csharp_generate_const_filter(|_| true)
        .csharp_namespace("Retick.Native")
        .csharp_class_name("Api")
        .csharp_class_accessibility("public")
        .csharp_dll_name("retick_game")
        .csharp_dll_name_if("UNITY_IOS && !UNITY_EDITOR", "__Internal")
        // Unity's compiler has neither.
        .csharp_use_function_pointer(false)
        .csharp_use_nint_types(false)
        .generate_csharp_file(bindings)
}
