//! All that a matchmaker does: prints a token that is good for ten minutes.
//!
//! `RETICK_SECRET=… cargo run -p retick-netcode --example token -- MATCH [SEAT]...`
#![expect(clippy::disallowed_types, reason = "a matchmaker reads the clock")]

use std::error::Error;
use std::time::SystemTime;

use retick::Player;
use retick_netcode::token::{Claims, Secret};

fn main() -> Result<(), Box<dyn Error>> {
    let secret = std::env::var("RETICK_SECRET").map_err(|_| "set RETICK_SECRET")?;
    let secret: Secret = secret.parse().map_err(|error| format!("RETICK_SECRET: {error}"))?;
    let (mut arguments, now) = (std::env::args().skip(1), SystemTime::UNIX_EPOCH.elapsed()?);
    let match_id =
        arguments.next().ok_or("give a match number, then seats or none to watch")?.parse()?;
    let seat =
        |text: String| text.parse().ok().filter(|&seat| seat < Player::MAX_SEATS).map(Player);
    let seats =
        arguments.map(seat).collect::<Option<_>>().ok_or("a seat is a number from 0 to 63")?;
    let claims = Claims {
        match_id,
        seats,
        expires_at_unix_s: now.as_secs() + 600,
        id: now.as_nanos() as u64,
    };
    println!("{}", secret.issue(claims).reveal());
    Ok(())
}
