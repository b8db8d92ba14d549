//! What a replay says about its match, and whether this build can play it.

use retick::engine::{ENGINE_RULES, Reader, SecretKey, put_bytes};
use retick::state::{FieldOutline, OutlineError};
use retick::{Game, Players, State, World, mix};

use super::chunk::{self, FileChunk};
use super::{FORMAT, ReplayError};

/// What a replay is of. It can be read without the game, to choose one.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The game's name.
    pub game: String,
    /// The version of its rules.
    pub rules: u32,
    /// How many seats the match has.
    pub seats: u16,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The version of the [engine's rules](World::engine_rules) under which the match began.
    pub engine_rules: u16,
    /// Behind the dice and the ids of a match with hidden state, if it was recorded on the server.
    pub(crate) secret: Option<SecretKey>,
    /// Whether it was recorded by a client that had already let go of what `setup` built.
    pub(crate) starts_blank: bool,
    pub(super) format: u16,
    data_hash: u64,
    layout_hash: u64,
    starting_hash: u64,
    config: Vec<u8>,
    /// Of the input, command and config, and of the stores. Format 1 has none.
    outlines: Option<[Vec<u8>; 2]>,
}

/// It leaves the secret out.
impl core::fmt::Debug for Header {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut header = f.debug_struct("Header");
        header.field("game", &self.game).field("rules", &self.rules).field("seats", &self.seats);
        header
            .field("tick_rate", &self.tick_rate)
            .field("engine_rules", &self.engine_rules)
            .finish_non_exhaustive()
    }
}

fn outline_of_messages<G: Game>() -> FieldOutline {
    FieldOutline::of_types(&[
        ("Input", G::Input::LAYOUT),
        ("Command", G::Command::LAYOUT),
        ("Config", G::Config::LAYOUT),
    ])
}

impl Header {
    /// Reads the start of a replay file.
    ///
    /// # Errors
    /// If the bytes are not a replay or are in a later format, or the header is damaged or cut
    /// short.
    pub fn read(file: &[u8]) -> Result<Self, ReplayError> {
        Self::from_chunk(chunk::first(file)?)
    }

    pub(super) fn of<G: Game>(game: &G, start: &World) -> Self {
        let (id, mut config) = (game.id(), Vec::new());
        start
            .config_as::<G::Config>()
            .expect("a world holds its game's config")
            .append_to(&mut config);
        let layouts = [G::Input::LAYOUT, G::Command::LAYOUT];
        Self {
            game: id.name.to_owned(),
            rules: id.rules,
            seats: start.seats(),
            tick_rate: start.tick_rate(),
            engine_rules: start.engine_rules(),
            secret: start.secret(),
            starts_blank: false,
            format: FORMAT,
            data_hash: id.data_hash,
            layout_hash: layouts
                .iter()
                .fold(start.format_1_layout(), |hash, layout| mix(hash, layout.fingerprint())),
            starting_hash: start.hash(),
            config,
            outlines: Some(
                [outline_of_messages::<G>(), start.outline()].map(|outline| outline.to_bytes()),
            ),
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        put_bytes(out, self.game.as_bytes());
        (self.rules, (self.seats, self.tick_rate)).append_to(out);
        [self.data_hash, self.layout_hash, self.starting_hash].append_to(out);
        put_bytes(out, &self.config);
        (self.engine_rules, (self.secret, self.starts_blank)).append_to(out);
        self.outlines.iter().flatten().for_each(|outline| put_bytes(out, outline));
    }

    pub(super) fn from_chunk(chunk: FileChunk) -> Result<Self, ReplayError> {
        let read = |reader: &mut Reader| {
            let game = reader.text()?.to_owned();
            let (rules, format) = (reader.value()?, chunk.format);
            let seats = if format == 1 { reader.byte()?.into() } else { reader.value()? };
            let tick_rate = reader.value()?;
            let [data_hash, layout_hash, starting_hash] = reader.value()?;
            let config = reader.bytes()?.to_vec();
            let ((engine_rules, (secret, starts_blank)), outlines) = match format {
                1 => ((1, (None, false)), None),
                _ => (reader.value()?, Some([reader.bytes()?.to_vec(), reader.bytes()?.to_vec()])),
            };
            let header = Self {
                game,
                rules,
                seats,
                tick_rate,
                engine_rules,
                secret,
                starts_blank,
                format,
                data_hash,
                layout_hash,
                starting_hash,
                config,
                outlines,
            };
            (seats <= Players::CAPACITY
                && tick_rate > 0
                && (1..=ENGINE_RULES).contains(&engine_rules))
            .then_some(header)
        };
        chunk.intact(read(&mut Reader(chunk.payload)))
    }

    /// The match's config, if this is a replay of `game`.
    pub(super) fn config_for<G: Game>(&self, game: &G) -> Result<G::Config, ReplayError> {
        let id = game.id();
        if (id.name, id.rules) != (&self.game, self.rules) {
            let theirs = format!("{} rules {}", self.game.escape_debug(), self.rules);
            return Err(ReplayError::OtherGame { ours: id.to_string(), theirs });
        }
        self.check_outline(0, &outline_of_messages::<G>())?;
        G::Config::decode(&self.config).map_err(|_| ReplayError::OtherLayout)
    }

    pub(super) fn check_data<G: Game>(&self, game: &G) -> Result<(), ReplayError> {
        // In format 1 that hash may be of a file's spelling, so only playing the replay can tell.
        if self.has_data_of(game) || self.format == 1 {
            Ok(())
        } else {
            Err(ReplayError::OtherData)
        }
    }

    pub(super) fn has_data_of<G: Game>(&self, game: &G) -> bool {
        game.id().data_hash == self.data_hash
    }

    fn check_outline(&self, which: usize, ours: &FieldOutline) -> Result<(), ReplayError> {
        self.outlines.as_ref().map_or(Ok(()), |stored| ours.check(&stored[which])).map_err(
            |error| match error {
                OutlineError::Damaged => ReplayError::Damaged { offset: 0 },
                OutlineError::Field(change) => ReplayError::OtherField(change),
            },
        )
    }

    /// Checks the world that `setup` built from that config.
    pub(super) fn check_start<G: Game>(&self, game: &G, start: &World) -> Result<(), ReplayError> {
        self.check_outline(1, &start.outline())?;
        match Self::of(game, start) {
            ours if ours.layout_hash != self.layout_hash => Err(ReplayError::OtherLayout),
            ours if ours.starting_hash != self.starting_hash => {
                Err(ReplayError::OtherStartingWorld)
            }
            _ => Ok(()),
        }
    }
}
