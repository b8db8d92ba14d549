//! This session's commands, from the call that makes a key to its one verdict.

use retick::engine::VERDICTS_KEPT;
use retick::{Game, Order, Player, PredictionKey, Verdict, World};

use crate::event::{Event, EventQueue};
use crate::limits::{MAX_COMMAND_BYTES, MAX_COMMANDS_IN_FLIGHT};
use crate::protocol::runs::COMMAND_BYTES_PER_INPUT;
use crate::protocol::values::{order_bytes, trimmed_len};

/// Why a command was not queued. Those queued before it are unaffected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The session is still connecting, or has ended.
    #[error("the session is not playing: wait for Event::Started")]
    NotPlaying,
    /// The seat is not one of this session's.
    #[error("{0} is not a seat of this session")]
    NotLocal(Player),
    /// The command takes this many bytes, past [`MAX_COMMAND_BYTES`].
    #[error("the command takes {0} bytes: keep it to {MAX_COMMAND_BYTES}")]
    TooLarge(usize),
    /// [`MAX_COMMANDS_IN_FLIGHT`] commands of the seat still wait for their verdicts.
    #[error(
        "{MAX_COMMANDS_IN_FLIGHT} commands are waiting for their verdicts: try again after one"
    )]
    TooManyInFlight,
    /// The key to depend on is not among the seat's latest 64.
    #[error("a command can depend only on one of its seat's latest 64 keys")]
    UnknownKey,
}

/// Issues commands from the closure of [`update_with`](crate::Session::update_with). They are the
/// commands of the player whose input is being read, and ride that very input.
pub struct Commands<'a, G: Game> {
    pub(crate) keys: &'a mut CommandKeys<G>,
    pub(crate) player: Player,
}

impl<G: Game> Commands<'_, G> {
    /// As [`Session::command`](crate::Session::command).
    ///
    /// # Errors
    /// If the command is too large, or too many wait for their verdicts.
    pub fn issue(&mut self, action: G::Command) -> Result<PredictionKey, CommandError> {
        self.keys.issue(self.player, None, action)
    }

    /// As [`Session::command_after`](crate::Session::command_after).
    ///
    /// # Errors
    /// Also if `earlier` is not one of this player's latest keys.
    pub fn issue_after(
        &mut self,
        earlier: PredictionKey,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        if earlier.player != self.player {
            return Err(CommandError::UnknownKey);
        }
        self.keys.issue(self.player, Some(earlier.number), action)
    }
}

pub(crate) struct CommandKeys<G: Game> {
    /// The latest key of each seat that may issue commands.
    latest: Vec<PredictionKey>,
    unsent: Vec<Order<G::Command>>,
    /// Kept whole, for a host that succeeds the one they were sent to.
    unsettled: Vec<Order<G::Command>>,
}

impl<G: Game> CommandKeys<G> {
    pub fn new() -> Self {
        Self {
            latest: Vec::new(),
            unsent: Vec::with_capacity(8),
            unsettled: Vec::with_capacity(MAX_COMMANDS_IN_FLIGHT),
        }
    }

    /// Lets a seat issue commands, numbered on from `latest`.
    pub fn open(&mut self, latest: PredictionKey) {
        self.latest.retain(|key| key.player != latest.player);
        self.latest.push(latest);
    }

    pub fn issue(
        &mut self,
        player: Player,
        after: Option<u32>,
        action: G::Command,
    ) -> Result<PredictionKey, CommandError> {
        let latest = self
            .latest
            .iter_mut()
            .find(|key| key.player == player)
            .ok_or(CommandError::NotLocal(player))?;
        if trimmed_len(&action) > MAX_COMMAND_BYTES {
            return Err(CommandError::TooLarge(trimmed_len(&action)));
        }
        if self.unsettled.iter().filter(|order| order.key.player == player).count()
            >= MAX_COMMANDS_IN_FLIGHT
        {
            return Err(CommandError::TooManyInFlight);
        }
        if after.is_some_and(|after| {
            after == 0 || latest.number.checked_sub(after).is_none_or(|age| age >= VERDICTS_KEPT)
        }) {
            return Err(CommandError::UnknownKey);
        }
        latest.number = latest.number.saturating_add(1);
        let order = Order { key: *latest, after, action: Some(action) };
        self.unsent.push(order);
        self.unsettled.push(order);
        Ok(*latest)
    }

    /// How many commands wait for an input to ride.
    #[inline]
    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    /// Has every command that `world` has not judged ride an input again.
    pub fn send_again_after(&mut self, world: &World) {
        self.unsent.clone_from(&self.unsettled);
        self.unsent.retain(|order| order.key.number > world.last_command(order.key.player));
    }

    /// Hands over the orders that ride the next input of `player`.
    #[inline]
    pub fn take_for(&mut self, player: Player, mut take: impl FnMut(Order<G::Command>)) {
        if self.unsent.is_empty() {
            return;
        }
        let mut bytes = 0;
        self.unsent.retain(|order| {
            let rides = order.key.player == player && bytes < COMMAND_BYTES_PER_INPUT;
            if rides {
                bytes += order_bytes(order);
                take(*order);
            }
            !rides
        });
    }

    /// Tells of each key that the verified world has judged.
    #[inline]
    pub fn settle(&mut self, verified: &World, events: &mut EventQueue<G::Event>) {
        if self.unsettled.is_empty() {
            return;
        }
        self.unsettled.retain(|&Order { key, .. }| {
            verified
                .verdict(key)
                .map(|verdict| events.push(Event::Verdict { key, verdict }))
                .is_none()
        });
    }

    /// Takes away every seat's leave to issue commands, and gives those seats.
    pub fn close_all(&mut self) -> Vec<Player> {
        self.latest.drain(..).map(|key| key.player).collect()
    }

    /// Expires every key, as no tick that could judge one will be verified.
    pub fn expire_all(&mut self, events: &mut EventQueue<G::Event>) {
        self.unsent.clear();
        self.unsettled.drain(..).for_each(|Order { key, .. }| {
            events.push(Event::Verdict { key, verdict: Verdict::Expired })
        });
    }

    /// Whether a command still waits for its verdict.
    pub fn has_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }
}
