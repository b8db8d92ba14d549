//! Why two nodes did not connect: as the game is told, and as it goes over the wire.

use retick::{Player, State};

use super::terms::Terms;

/// Why two nodes did not connect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// They speak other versions of the protocol.
    #[error(
        "the other node speaks protocol {theirs}, this build speaks {ours}: use one Retick release"
    )]
    Protocol {
        /// The version of this build.
        ours: u16,
        /// That of the other node.
        theirs: u16,
    },
    /// They run other games, or other rules of one game.
    #[error("the other node runs {theirs}, this build runs {ours}")]
    Game {
        /// The name and rules version of this build.
        ours: String,
        /// Those of the other node.
        theirs: String,
    },
    /// The game's data files differ.
    #[error("the other node loaded other game data: use the same data files")]
    Data,
    /// The components, inputs or commands have other fields.
    #[error("the other node's components, inputs or commands have other fields: use one build")]
    Layout,
    /// The tick rates differ.
    #[error("the other node runs {theirs} ticks a second, this one {ours}")]
    TickRate {
        /// That of this node.
        ours: u16,
        /// That of the other.
        theirs: u16,
    },
    /// The numbers of seats differ.
    #[error("the other node's match has {theirs} seats, this one's has {ours}")]
    Seats {
        /// That of this node.
        ours: u16,
        /// That of the other.
        theirs: u16,
    },
    /// The configs differ.
    #[error("the other node has another config: give both the same one")]
    Config,
    /// All of the above agree, yet `setup` built other worlds.
    #[error("setup built another world on the other node: it is not deterministic")]
    StartingWorld,
    /// The peers list other seats as taken at the start, or as belonging together.
    #[error("the other peer lists other seats as local, remote or vacant")]
    Roster,
    /// Someone else has this seat.
    #[error("the seat of {0} is taken")]
    SeatTaken(Player),
    /// There is no room for another player or spectator.
    #[error("the match is full")]
    Full,
    /// The other node does not take this kind of session: a client dialled a peer, say.
    #[error("the other node does not take this kind of session")]
    Topology,
    /// The nodes have other secrets, or only one has any, or the token was made with another.
    #[error("the nodes do not share a secret: give both the same one, or a token made with it")]
    Secret,
    /// The token is past its time.
    #[error("the token has expired: ask for a new one")]
    TokenExpired,
    /// The other node admits the tokens of another match, or none.
    #[error("the token is for another match")]
    TokenForOtherMatch,
    /// The token does not grant the seats that were asked for.
    #[error("the token does not grant the seats that were asked for")]
    TokenForOtherSeats,
    /// Another process is connected with this token.
    #[error("another process is connected with this token")]
    TokenInUse,
    /// The token's holder was kicked.
    #[error("the token's holder was kicked: ask for a new one")]
    TokenRevoked,
    /// A spectator's secret was shown for a seat.
    #[error("a spectator's secret takes no seat")]
    SpectatorSecret,
    /// A node beyond loopback dialled this one, which has no secret and is not built
    /// [`insecure`](crate::SessionBuilder::insecure).
    #[error(
        "a node beyond loopback dialled a session with no secret: add .secret(secret), or .insecure()"
    )]
    Unsecured,
    /// The world takes more than
    /// [`MAX_WORLD_BYTES_ON_WIRE`](crate::limits::MAX_WORLD_BYTES_ON_WIRE).
    #[error("the world is too large to be sent")]
    WorldTooLarge,
    /// Peers that start a match together were given other saved worlds to start from.
    #[error("the other peer starts from another saved world: give both the same one")]
    SavedWorld,
}

/// A refusal that the terms alone do not explain.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Objection {
    /// The dialler finds the difference from the terms that come with it.
    Terms,
    Roster,
    SeatTaken(Player),
    Full,
    Topology,
    TokenExpired,
    TokenForOtherMatch,
    TokenForOtherSeats,
    TokenInUse,
    TokenRevoked,
    SpectatorSecret,
    SavedWorld,
}

impl Objection {
    pub fn explain(self, ours: &Terms, theirs: Option<Terms>) -> Refusal {
        match self {
            Self::Terms => {
                theirs.and_then(|theirs| ours.difference(&theirs)).unwrap_or(Refusal::Config)
            }
            Self::Roster => Refusal::Roster,
            Self::SeatTaken(player) => Refusal::SeatTaken(player),
            Self::Full => Refusal::Full,
            Self::Topology => Refusal::Topology,
            Self::TokenExpired => Refusal::TokenExpired,
            Self::TokenForOtherMatch => Refusal::TokenForOtherMatch,
            Self::TokenForOtherSeats => Refusal::TokenForOtherSeats,
            Self::TokenInUse => Refusal::TokenInUse,
            Self::TokenRevoked => Refusal::TokenRevoked,
            Self::SpectatorSecret => Refusal::SpectatorSecret,
            Self::SavedWorld => Refusal::SavedWorld,
        }
    }

    /// Whether it may end by itself, once a crashed process is found to be silent.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Roster | Self::SeatTaken(_) | Self::Full | Self::TokenInUse)
    }
}
