//! How each game is steered and drawn.

mod arena;
mod brawler;
mod dash;
mod duel;
mod hud;
mod keyboard;

use macroquad::prelude::{Quat, Vec3};
use retick::{Entity, Game, Player, Reason, World};
use retick_netcode::transport::Address;
use retick_netcode::{InputRequest, Notice, View};

use crate::node::Node;
use crate::paint::{Effect, Lens, Outline, Purpose};
use crate::playable::Playable;

pub use keyboard::Keyboard;

/// Keys, and what they do.
pub type KeyHelp = &'static [(&'static str, &'static str)];

/// What there is to see in one frame of the window.
pub struct Frame<'a, G: Game> {
    pub game: &'a G,
    pub view: View<'a, G>,
    /// The local player, or the one whom a spectator follows.
    pub focus: Player,
    /// Whether a person at this keyboard plays them.
    pub is_steered: bool,
    pub elapsed_seconds: f32,
}

impl<G: Playable> Frame<'_, G> {
    pub fn avatar(&self) -> Option<Entity> {
        G::avatar(self.view.predicted(), self.focus)
    }

    /// A Relay entity can still be drawn after the predicted world has lost it.
    pub fn owner(&self, entity: Entity) -> Option<Player> {
        self.view.predicted().owner_of(entity).or_else(|| self.view.verified().owner_of(entity))
    }

    /// Where the entity is drawn.
    pub fn place(&self, entity: Entity) -> Option<Vec3> {
        self.view.pose(entity).map(|pose| pose.position.to_array().into())
    }

    pub fn rotation(&self, entity: Entity) -> Quat {
        self.view
            .pose(entity)
            .map_or(Quat::IDENTITY, |pose| Quat::from_array(pose.rotation.to_array()))
    }

    /// The moment that is drawn.
    pub fn seconds(&self) -> f64 {
        self.view.time_ticks() / f64::from(self.view.predicted().tick_rate())
    }

    /// The share of its way that something eased at `rate` a second goes in this frame.
    pub fn ease(&self, rate: f32) -> f32 {
        1.0 - (-rate * self.elapsed_seconds).exp()
    }
}

/// A game that has a scene.
pub trait Staged: Playable {
    type Scene: Scene<Self>;
}

pub trait Scene<G: Playable>: Default {
    const KEYS: KeyHelp;

    /// What the player holds on one tick.
    fn input(&mut self, keyboard: &Keyboard, request: InputRequest) -> G::Input;
    /// Reads what is not held, once a frame. Each of the commands depends on the one before.
    fn steer(&mut self, frame: &Frame<G>) -> Vec<G::Command>;
    /// What to show for an event that is heard of for the first time.
    fn effects(
        &mut self,
        frame: &Frame<G>,
        notice: &Notice<G::Event>,
        event: G::Event,
    ) -> Vec<Effect>;
    /// Draws the world, and gives the lens through which it did.
    fn draw(&mut self, frame: &Frame<G>) -> Lens;
    fn draw_hud(&mut self, frame: &Frame<G>);
    /// The shapes of an entity in `world`. The level has none.
    fn outlines(game: &G, world: &World, entity: Entity) -> Vec<(Purpose, Outline)>;

    /// Acts on the keys that are not the game's own: those of a lobby, chat, pauses and votes.
    fn mingle<A: Address>(&mut self, _node: &mut Node<G, A>) -> Result<(), String> {
        Ok(())
    }

    /// Whether the keys spell a line of chat, and so do nothing else.
    fn is_typing(&self) -> bool {
        false
    }

    /// Draws what goes on around the match.
    fn draw_company<A: Address>(&self, _node: &Node<G, A>) {}

    /// A line for the log, if the event is worth one.
    fn headline(_frame: &Frame<G>, _notice: &Notice<G::Event>, _event: G::Event) -> Option<String> {
        None
    }

    /// Why the game rejected a command, in words.
    fn explain(_reason: Reason) -> Option<String> {
        None
    }
}
