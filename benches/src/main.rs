//! The comparison: `retick-benches [--json] [NAME...]`.

use std::process::ExitCode;

use retick_benches::FAMILIES;
use retick_benches::report::Report;

const USAGE: &str = "usage: retick-benches [--json] [NAME...]

Runs Retick and its peers in turn. A NAME is a row, such as rollback/swarm, or either half of one.
With no NAME, every row runs. Lower is better. Box2D needs `--features box2d`.";

fn main() -> ExitCode {
    let (options, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    match options.iter().find(|option| *option != "--json").map(String::as_str) {
        Some("--help" | "-h") => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        Some(option) => return refuse(&format!("unknown option {option}\n{USAGE}")),
        None => {}
    }
    let known = Report::names(FAMILIES);
    if let Some(name) =
        names.iter().find(|name| !known.iter().any(|row| Report::selects(name, row)))
    {
        return refuse(&format!("no row is named {name}; the rows are {}", known.join(", ")));
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its timings mean nothing: add --release");
    }
    let report = Report::run(FAMILIES, names);
    println!("{}", if options.is_empty() { report.table() } else { report.json() });
    ExitCode::SUCCESS
}

fn refuse(why: &str) -> ExitCode {
    eprintln!("error: {why}");
    ExitCode::from(2)
}
