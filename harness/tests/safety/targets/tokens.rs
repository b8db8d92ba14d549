//! Tokens and secrets as text, and tokens that are altered and then shown to a server.

use std::time::Duration;

use retick::{Player, Players};
use retick_netcode::Session;
use retick_netcode::token::{Claims, Secret, Token};
use twox_hash::XxHash3_64;

use super::game::{Race, Rules};
use super::script::Script;
use super::stage::Stage;

const PREFIX: &str = "retick2-";

/// The text of `token` with its claims or key changed, and its check mended.
pub fn altered(token: &Token, change: impl FnOnce(&mut Vec<u8>)) -> String {
    let digits = &token.reveal()[PREFIX.len()..];
    let mut bytes =
        (0..88).map(|at| u8::from_str_radix(&digits[2 * at..][..2], 16).unwrap()).collect();
    change(&mut bytes);
    bytes.extend((XxHash3_64::oneshot(&bytes) as u32).to_le_bytes());
    bytes.iter().fold(PREFIX.to_owned(), |text, byte| text + &format!("{byte:02x}"))
}

fn is_admitted(secret: &Secret, token: Token) -> bool {
    let (mut stage, rules) = (Stage::default(), Rules::default());
    let dialler = match token.claims().seats {
        Players::NONE => Session::spectator(Race, rules, 0),
        seats if seats.without(Players::first(8)).is_empty() => Session::client(Race, rules, 0),
        _ => return false,
    };
    stage.start(
        0,
        Session::server(Race, rules)
            .seats(8)
            .secret(secret.clone())
            .admit_tokens(5, Duration::ZERO),
    );
    stage.start(1, dialler.seats(8).token(token));
    (0..6).for_each(|_| stage.step_undisturbed());
    stage.session(0).links().count() > 0
}

pub fn run(bytes: &[u8]) -> bool {
    let (mut script, secret) = (Script(bytes), Secret::from_bytes([9; 32]));
    let token = secret.issue(Claims {
        match_id: 5,
        seats: Players::only(Player(1)),
        expires_at_unix_s: 60,
        id: 1,
    });
    let spoiled = |script: &mut Script, text: String| {
        let mut bytes = text.into_bytes();
        script.spoil_some(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let text = match script.below(4) {
        0 => String::from_utf8_lossy(script.0).into_owned(),
        1 => spoiled(&mut script, secret.reveal()),
        2 => spoiled(&mut script, token.reveal()),
        _ => altered(&token, |bytes| script.spoil(bytes)),
    };
    if let Ok(parsed) = text.parse::<Secret>() {
        assert!(parsed.reveal().eq_ignore_ascii_case(text.trim()));
    }
    let Ok(parsed) = text.parse::<Token>() else { return false };
    assert!(parsed.reveal().eq_ignore_ascii_case(text.trim()));
    let is_genuine = parsed.reveal() == token.reveal();
    assert_eq!(is_admitted(&secret, parsed), is_genuine);
    true
}
