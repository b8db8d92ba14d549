//! What two nodes must agree on before they connect, and finding the first thing that differs.

use retick::{Game, List, State, World, mix};
use twox_hash::XxHash3_64;

use super::refusal::Refusal;

/// A longer name is cut here for messages, but compared whole.
const NAME_BYTES: usize = 32;

#[derive(State, Clone, Copy, Default)]
pub(crate) struct Terms {
    name: List<u8, NAME_BYTES>,
    name_hash: u64,
    rules: u32,
    data_hash: u64,
    layout_hash: u64,
    tick_rate: u16,
    seats: u16,
    config_hash: u64,
    starting_hash: u64,
    /// Room for later features. A node ignores the bits that it does not know.
    capabilities: u32,
}

impl Terms {
    /// The part that is known before the match is.
    pub fn of_game<G: Game>(game: &G) -> Self {
        let id = game.id();
        let name = &id.name.as_bytes()[..id.name.floor_char_boundary(NAME_BYTES)];
        Self {
            name: List::from_slice(name).unwrap_or_default(),
            name_hash: XxHash3_64::oneshot(id.name.as_bytes()),
            rules: id.rules,
            data_hash: id.data_hash,
            ..Self::default()
        }
    }

    pub fn of<G: Game>(game: &G, config: &G::Config, start: &World) -> Self {
        let (layouts, mut config_bytes) = ([G::Input::LAYOUT, G::Command::LAYOUT], Vec::new());
        config.append_to(&mut config_bytes);
        Self {
            layout_hash: layouts
                .iter()
                .fold(start.layout_hash(), |hash, layout| mix(hash, layout.fingerprint())),
            tick_rate: start.tick_rate(),
            seats: start.seats(),
            config_hash: XxHash3_64::oneshot(&config_bytes),
            starting_hash: start.hash(),
            ..Self::of_game(game)
        }
    }

    /// The first difference in that part.
    pub fn difference_of_game(&self, theirs: &Terms) -> Option<Refusal> {
        self.difference(theirs)
            .filter(|found| matches!(found, Refusal::Game { .. } | Refusal::Data))
    }

    fn game(&self) -> String {
        format!("{} rules {}", String::from_utf8_lossy(&self.name).escape_debug(), self.rules)
    }

    /// The first difference, causes before their effects.
    pub fn difference(&self, theirs: &Terms) -> Option<Refusal> {
        Some(if (self.name_hash, self.rules) != (theirs.name_hash, theirs.rules) {
            Refusal::Game { ours: self.game(), theirs: theirs.game() }
        } else if self.data_hash != theirs.data_hash {
            Refusal::Data
        } else if self.layout_hash != theirs.layout_hash {
            Refusal::Layout
        } else if self.tick_rate != theirs.tick_rate {
            Refusal::TickRate { ours: self.tick_rate, theirs: theirs.tick_rate }
        } else if self.seats != theirs.seats {
            Refusal::Seats { ours: self.seats, theirs: theirs.seats }
        } else if self.config_hash != theirs.config_hash {
            Refusal::Config
        } else if self.starting_hash != theirs.starting_hash {
            Refusal::StartingWorld
        } else {
            return None;
        })
    }
}
