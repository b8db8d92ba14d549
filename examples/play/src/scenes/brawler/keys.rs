//! The keys of the lobby, chat, pauses and the vote.

use std::error::Error;

use macroquad::prelude::*;
use retick::Player;
use retick_brawler::party::MAX_LINE_CHARS;
use retick_brawler::{Brawler, Build, Profile};
use retick_netcode::transport::Address;
use retick_netcode::{Session, Status, Wait};

use crate::node::Node;

/// What the seat's player has brought. The world has it only once the match has begun.
pub fn profile<A: Address>(session: &Session<Brawler, A>, player: Player) -> Profile {
    let guest = session.lobby().find(|guest| guest.player == player);
    guest
        .and_then(|guest| guest.data?.get())
        .unwrap_or_else(|| Profile::of(session.verified(), player))
}

pub fn act<A: Address>(
    draft: &mut Option<String>,
    node: &mut Node<Brawler, A>,
) -> Result<(), Box<dyn Error>> {
    let letters: Vec<_> =
        std::iter::from_fn(get_char_pressed).filter(|it| !it.is_control()).collect();
    let Some(own) = node.player() else { return Ok(()) };
    let Node { session, company: party, .. } = node;
    if let Some(line) = draft {
        line.extend(letters.into_iter().take(MAX_LINE_CHARS - line.chars().count()));
        if is_key_pressed(KeyCode::Backspace) {
            line.pop();
        }
        if is_key_pressed(KeyCode::Enter) && !line.trim().is_empty() {
            // A line that is refused stays, to be sent again.
            party.say(session, line.trim())?;
        }
        draft.take_if(|_| is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::Escape));
    } else if is_key_pressed(KeyCode::Enter) {
        *draft = Some(String::new());
    } else if is_key_pressed(KeyCode::R) && *session.status() == Status::Lobby {
        let was_ready = session.lobby().any(|guest| guest.player == own && guest.is_ready);
        session.set_ready(!was_ready);
    } else if is_key_pressed(KeyCode::R) {
        party.vote(session);
    } else if is_key_pressed(KeyCode::Q) {
        let old = profile(session, own);
        let build = Build::ALL[(old.build as usize + 1) % Build::ALL.len()];
        session.set_player_data(own, &Profile { build, ..old })?;
    } else if is_key_pressed(KeyCode::Z) && session.waiting_for().contains(&(own, Wait::Pause)) {
        session.resume();
    } else if is_key_pressed(KeyCode::Z) {
        session.pause()?;
    }
    Ok(())
}
