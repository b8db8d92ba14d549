//! The score, and who has won.

use core::cmp::Reverse;

use retick::prelude::*;

use crate::FIGHTERS;

/// How one seat is doing. It outlasts the fighter, so leaving and coming back gains no life.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// How many more times they may leave the stage.
    pub lives: u8,
    /// How many others they have knocked off it.
    pub ring_outs: u16,
    /// When they lost their last life or left the match, unless they are still in it.
    pub out_at: Option<Tick>,
}

/// A resource. Show a result from the verified world, where it cannot be taken back.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bout {
    pub(crate) scores: [Option<Score>; FIGHTERS],
    /// The last one in, once the match has finished. A draw has none.
    pub winner: Option<Player>,
}

impl Bout {
    /// That of a seat that has fought in this match.
    pub fn score(self, player: Player) -> Option<Score> {
        *self.scores.get(player.index())?
    }

    /// Those of all who have, by seat.
    pub fn scores(self) -> impl Iterator<Item = (Player, Score)> {
        Players::first(FIGHTERS as u8)
            .into_iter()
            .filter_map(move |player| Some((player, self.score(player)?)))
    }

    /// The same, best first: by who lasted longest, then by lives, then by ring-outs.
    pub fn standings(self) -> Vec<(Player, Score)> {
        let mut standings: Vec<_> = self.scores().collect();
        standings.sort_by_key(|(_, it)| {
            Reverse((it.out_at.is_none(), it.out_at, it.lives, it.ring_outs))
        });
        standings
    }

    pub(crate) fn score_mut(&mut self, player: Player) -> Option<&mut Score> {
        self.scores.get_mut(player.index())?.as_mut()
    }

    /// Whether somebody is out, and at most one is still in.
    pub(crate) fn is_decided(self) -> bool {
        self.still_in().count() <= 1 && self.scores().any(|(_, score)| score.out_at.is_some())
    }

    pub(crate) fn still_in(self) -> impl Iterator<Item = Player> {
        self.scores().filter(|(_, score)| score.out_at.is_none()).map(|(player, _)| player)
    }
}
