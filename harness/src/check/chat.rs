//! The bots' messages, and the check that they arrive once and in order.

use std::collections::BTreeMap;

use retick::{Player, State, Tick};

/// What one bot says.
#[derive(State, Clone, Copy)]
pub(crate) enum Line {
    /// `speaker` tells a process from the others that have had its seat.
    Chat { speaker: u32, number: u32 },
    /// Asks the host for a rematch, as of this tick of virtual time.
    Restart(Tick),
}

impl Line {
    pub fn bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes);
        bytes
    }
}

#[derive(Default)]
pub(crate) struct Chat {
    pub said: u32,
    /// The number of each speaker's last line.
    heard: BTreeMap<(Player, u32), u32>,
}

impl Chat {
    /// The first line can be any, as the two may have met late. `may_miss_some` for a spectator,
    /// which gets nothing while it has no feed.
    pub fn hear(
        &mut self,
        speaker: (Player, u32),
        number: u32,
        may_miss_some: bool,
    ) -> Result<(), String> {
        match self.heard.insert(speaker, number) {
            Some(last) if number <= last || number > last + 1 && !may_miss_some => {
                Err(format!("got message {number} of {} after message {last}", speaker.0))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_a_swap_and_a_gap_each_fail() {
        let passes = |numbers: [u32; 3]| {
            let mut chat = Chat::default();
            numbers.into_iter().all(|number| chat.hear((Player(0), 0), number, false).is_ok())
        };
        assert_eq!(
            [[4, 5, 6], [4, 5, 5], [4, 6, 5], [4, 5, 7]].map(passes),
            [true, false, false, false]
        );
    }
}
