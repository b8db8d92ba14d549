//! What two nodes must agree on before they connect, and the refusal that names what differs.

use core::time::Duration;

use retick::{Game, List, ManyPlayers, Player, Players, State, Tick, World, mix};
use twox_hash::XxHash3_64;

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

/// Why two nodes did not connect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// They speak other versions of the protocol.
    #[error("the other node speaks protocol {theirs}, this build speaks {ours}: use one Retick release")]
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
    #[error("a node beyond loopback dialled a session with no secret: add .secret(secret), or .insecure()")]
    Unsecured,
    /// The world takes more than [`MAX_WORLD_BYTES_ON_WIRE`](crate::limits::MAX_WORLD_BYTES_ON_WIRE).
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
            Self::Terms => theirs.and_then(|theirs| ours.difference(&theirs)).unwrap_or(Refusal::Config),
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

/// What a node is and wants, as it tells the other end of a link.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Peer(PeerIntent),
    /// Asks for `seats`, and for `any` more. Those that were last held under `resume_key` come first.
    Client {
        seats: ManyPlayers,
        any: u8,
        resume_key: Option<u64>,
        /// Tells this process from others on the same seats.
        incarnation: u32,
        /// Whether its players bring data, which must be there when they join.
        has_data: bool,
    },
    /// A delayed spectator cannot use state, which must be applied as it comes.
    Spectator {
        takes_state: bool,
    },
    /// Answers a client or a spectator, whose ticks it holds back by `delay_ticks`.
    Host {
        granted: ManyPlayers,
        sends_state: bool,
        delay_ticks: u32,
        house: House,
    },
    Heir(HeirIntent),
    /// Asks for the terms of the match, and for nothing else.
    Enquirer,
}

/// How a host runs its match, as it tells those who follow it.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct House {
    /// The host's own. They count only among peers and under host migration, which have 64 seats at most.
    pub seats: Players,
    /// The fewest players with which the match starts, while it is in its lobby; otherwise 0.
    pub lobby: u8,
    pub pause_limit_ms: u32,
    pub timeout_ms: u16,
    /// Whether the followers learn the players' addresses, to turn to them when their host has gone.
    pub migrates: bool,
    /// The least delay for spectators, which a successor keeps to.
    pub spectator_delay_ticks: u32,
    /// Whether its followers are sent only what they see.
    pub hides: bool,
}

impl House {
    pub fn pause_limit(&self) -> Duration {
        Duration::from_millis(self.pause_limit_ms.into())
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.max(1000).into())
    }
}

/// What a client whose host has gone says to the others.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HeirIntent {
    pub seats: Players,
    pub incarnation: u32,
    /// Whether it holds all that the host of its epoch took over. One that does not can only follow.
    pub may_vote: bool,
    /// The epoch and the last tick of its log.
    pub epoch: u32,
    pub last: Tick,
}

/// What a peer says of itself.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PeerIntent {
    pub seats: Players,
    /// The seats with which it means to start the match; none once it knows that the match has begun.
    pub founders: Players,
    /// Tells this process from others on the same seats. It is never 0.
    pub incarnation: u32,
    /// The silence after which it drops another peer.
    pub timeout_ms: u16,
    /// These two as in a [`House`].
    pub lobby: u8,
    pub pause_limit_ms: u32,
    /// The hash of the saved world that it means to start from, or 0.
    pub saved_hash: u64,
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
        self.difference(theirs).filter(|found| matches!(found, Refusal::Game { .. } | Refusal::Data))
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
