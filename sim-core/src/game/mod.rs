//! What a game author writes, and what a tick is given to work with.

mod children;
mod despawn;
pub(crate) mod edition;
pub(crate) mod events;
mod id;
mod keys;
mod misuse;
pub(crate) mod past;
mod query;
pub(crate) mod reuse;
pub(crate) mod roles;
pub(crate) mod seating;
mod secrets;
mod setup;
pub(crate) mod sight;
mod sim;
mod spawn;
mod stage;
mod tuning;
mod values;

pub use id::GameId;
pub use misuse::Misuse;
pub use query::Cx;
pub use setup::PrefabBuilder;
pub use sight::{Sight, Vantage};
pub use sim::{SeatInput, Sim, VIEW_LAG_STEPS};
pub use spawn::Spawn;
pub use stage::Stage;
pub use tuning::TuningError;

use crate::State;
use crate::state::ids::{Player, Reason};
use crate::world::World;

/// A game: a function from a world and inputs to the next world.
///
/// Every method takes `&self`, so all that changes is in the world. A tick runs in this order:
/// [`stand_in`](Self::stand_in), [`leave`](Self::leave) and [`join`](Self::join), then
/// [`check`](Self::check) and [`apply`](Self::apply) for each command, then [`tick`](Self::tick).
#[expect(unused_variables, reason = "the defaults ignore what they are given")]
pub trait Game: Sized + Send + Sync + 'static {
    /// The match's settings and seed. Nodes compare it when they connect, and replays store it.
    type Config: State;
    /// What a player holds down, one for each player and tick. It is guessed when it is late.
    type Input: State + Default;
    /// A one-shot action, delivered exactly once and never guessed.
    type Command: State;
    /// What the view hears of: sounds, sparks.
    type Event: State;

    /// The most seats that a match can have, up to 256. Past 64, a seat does not fit an array of
    /// [`Player::MAX_SEATS`], a stored set of them must be a [`ManyPlayers`](crate::ManyPlayers),
    /// and the server's commands come from [`World::server`].
    const MAX_SEATS: u16 = Player::MAX_SEATS as u16;

    /// Names the game and its rules. Nodes whose ids differ refuse each other.
    fn id(&self) -> GameId;

    /// Declares the components and prefabs, and builds the level. Nobody is present yet.
    fn setup(&self, config: &Self::Config, sim: &mut Sim<Self>);

    /// Runs one tick.
    fn tick(&self, sim: &mut Sim<Self>);

    /// A player takes a seat: on tick 1 for those who start the match, later for the others.
    fn join(&self, sim: &mut Sim<Self>, player: Player) {}

    /// A player has left. What they own stays unless this despawns it.
    fn leave(&self, sim: &mut Sim<Self>, player: Player) {}

    /// Plays a seat that nobody has on this tick, as a bot; `None` leaves it empty. A bot is one of
    /// the [`players`](World::players), so no `leave` or `join` runs when it takes over from a
    /// person or hands back. Here `players` are still those of the last tick, which tells a seat
    /// that was dropped from one that was never taken.
    fn stand_in(&self, sim: &Sim<Self>, player: Player) -> Option<Self::Input> {
        None
    }

    /// The data that this value was made from, such as a file of frame data, for replays to carry.
    /// A game that has any gives [`retune`](Self::retune) too.
    fn tuning(&self) -> &[u8] {
        &[]
    }

    /// The same game with other [`tuning`](Self::tuning), for reloading it and for playing a replay
    /// that was recorded with it.
    ///
    /// # Errors
    /// What is wrong with the data, in words for whoever wrote it.
    fn retune(&self, tuning: &[u8]) -> Result<Self, String> {
        Err("it does not implement Game::retune".to_owned())
    }

    /// Makes any input a legal one. It must be idempotent: it runs before an input is predicted and
    /// again before it is recorded.
    fn sanitize(&self, input: Self::Input) -> Self::Input {
        input
    }

    /// Stands in for an input that has not arrived, `ticks_late` ticks after the `last` known one.
    fn guess(&self, last: Self::Input, ticks_late: u32) -> Self::Input {
        last
    }

    /// Decides, without writing, whether a command may be applied.
    fn check(
        &self,
        sim: &Sim<Self>,
        player: Player,
        command: &Self::Command,
    ) -> Result<(), Reason> {
        Ok(())
    }

    /// Applies a command that passed its check. What it spawns and emits carries the command's key.
    fn apply(&self, sim: &mut Sim<Self>, player: Player, command: &Self::Command) {}

    /// Says what one seat sees, where a server replicates only what is visible. It runs there after
    /// each tick, and has no part in the simulation.
    fn see(&self, sight: &mut Sight) {
        sight.surroundings();
    }

    /// For state that lives outside the world, such as another engine's physics: copies it into the
    /// world at the end of every tick.
    fn capture(&self, sim: &mut Sim<Self>) {}

    /// The other half of [`capture`](Self::capture): sets the outside state from `world`. It is
    /// called whenever a tick starts from another world than the one that the last tick left.
    fn restore(&self, world: &World) {}
}
