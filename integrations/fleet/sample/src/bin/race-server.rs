//! Race as a dedicated server.

use race::{Race, standings};

fn main() -> std::process::ExitCode {
    retick_fleet::Fleet::new(Race).result(standings).main()
}
