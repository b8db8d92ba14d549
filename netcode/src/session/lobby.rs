//! What this node's players put on their cards, and the lobby that those make up.

use retick::{Game, Player, PlayerData, State};

use super::Session;
use crate::event::Event;
use crate::play::Status;
use crate::protocol::post::{Card, Readiness};
use crate::transport::Address;

/// A player in the lobby.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guest {
    /// Their seat.
    pub player: Player,
    /// Whether they have readied up.
    pub is_ready: bool,
    /// Whether their game has also called `update` since all were ready.
    pub has_loaded: bool,
    /// What they have brought.
    pub data: Option<PlayerData>,
}

/// Why a player's data was not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlayerDataError {
    /// The seat is not one of this session's.
    #[error("{0} is not a seat of this session")]
    NotLocal(Player),
    /// The data takes too many bytes.
    #[error("{0}")]
    TooLarge(retick::DataTooLarge),
}

/// What the game has asked for. Among peers and on a server it goes straight onto the board; a
/// client sends it to its server, and sees it come back.
#[derive(Default)]
pub(super) struct OwnCards {
    pub readiness: Readiness,
    pub hold: Option<retick::Tick>,
    /// For every local seat that has none of its own in `data`.
    pub usual_data: Option<PlayerData>,
    pub data: Vec<(Player, PlayerData)>,
    /// Rises with each change; 0 while there is nothing to tell.
    pub version: u32,
    /// The version that is up, or sent.
    pub published: u32,
    has_told_all_ready: bool,
    /// The board's stamp when the game was last told of it.
    told_stamp: u64,
}

impl OwnCards {
    pub fn new(usual_data: Option<PlayerData>, has_card: bool) -> Self {
        Self { usual_data, version: u32::from(has_card || usual_data.is_some()), ..Self::default() }
    }

    pub fn set_readiness(&mut self, readiness: Readiness) {
        self.version += u32::from(core::mem::replace(&mut self.readiness, readiness) != readiness);
    }

    pub fn set_hold(&mut self, hold: Option<retick::Tick>) {
        self.version += u32::from(core::mem::replace(&mut self.hold, hold) != hold);
    }

    /// The pause goes on the card of one seat only: the `speaker`'s.
    pub fn card(&self, seat: Player, speaker: Player, incarnation: u32) -> Card {
        let own = self.data.iter().find(|(player, _)| *player == seat).map(|&(_, data)| data);
        let (data, hold) = (own.or(self.usual_data), self.hold.filter(|_| seat == speaker));
        Card { incarnation, version: self.version, readiness: self.readiness, hold, data }
    }
}

impl<G: Game, A: Address> Session<G, A> {
    /// The players in the lobby, by seat. [`Event::LobbyChanged`] says when to look again. Once the
    /// match has begun, read the world instead.
    pub fn lobby(&self) -> impl Iterator<Item = Guest> + use<'_, G, A> {
        self.board.players().map(|(player, card)| Guest {
            player,
            is_ready: card.readiness >= Readiness::Ready,
            has_loaded: card.readiness == Readiness::Loaded,
            data: card.data,
        })
    }

    /// Readies this node's players up, or takes that back. Once all are ready, every node gets
    /// [`Event::AllReady`], and the match starts when each has called [`update`](Self::update)
    /// after that.
    pub fn set_ready(&mut self, is_ready: bool) {
        let readiness = if is_ready {
            self.own_cards.readiness.max(Readiness::Ready)
        } else {
            Readiness::Present
        };
        self.own_cards.set_readiness(readiness);
    }

    /// Changes what a local player brings, in any phase. The lobby shows it at once, and the world
    /// holds it from one agreed tick.
    ///
    /// # Errors
    /// If the seat is not local, or the data is too large.
    pub fn set_player_data<T: State>(
        &mut self,
        player: Player,
        data: &T,
    ) -> Result<(), PlayerDataError> {
        if !self.local_players().contains(player) {
            return Err(PlayerDataError::NotLocal(player));
        }
        let data = PlayerData::new(data).map_err(PlayerDataError::TooLarge)?;
        if self.own_cards.card(player, player, 0).data != Some(data) {
            self.own_cards.data.retain(|&(seat, _)| seat != player);
            self.own_cards.data.push((player, data));
            self.own_cards.version += 1;
        }
        Ok(())
    }

    /// The seat that stands for this node: its lowest, or a dedicated server's own.
    pub(super) fn speaker(&self) -> Option<Player> {
        self.local_players().lowest().or(self.board.server().filter(|_| self.is_host()))
    }

    /// `has_loaded` if the game has called `update`, and not `poll`.
    #[cold]
    pub(super) fn follow_lobby(&mut self, has_loaded: bool) {
        let (least, own_cards) = (self.topology.house().lobby, &mut self.own_cards);
        if least == 0 || matches!(self.status, Status::Connecting | Status::Playing) {
            return;
        }
        if core::mem::replace(&mut own_cards.told_stamp, self.board.stamp()) != self.board.stamp() {
            self.timeline.tell(Event::LobbyChanged);
        }
        let are_all_ready = self.board.are_all(Readiness::Ready, least);
        match (are_all_ready, core::mem::replace(&mut own_cards.has_told_all_ready, are_all_ready))
        {
            (true, false) => self.timeline.tell(Event::AllReady),
            (true, true) if has_loaded && own_cards.readiness == Readiness::Ready => {
                own_cards.set_readiness(Readiness::Loaded)
            }
            (false, _) => own_cards.set_readiness(own_cards.readiness.min(Readiness::Ready)),
            _ => {}
        }
    }
}
