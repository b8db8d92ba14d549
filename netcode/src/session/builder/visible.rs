//! The builder's settings for a server that replicates only what is
//! [visible](crate::Replication::Visible).

use retick::math::Fx;
use retick::{Game, Vantage};

use super::SessionBuilder;
use crate::transport::Address;

impl<G: Game, A: Address> SessionBuilder<G, A> {
    /// How far each seat sees under the [default rule](retick::Sight::surroundings). A game's own
    /// rule can read it.
    pub fn view_radius(self, radius: Fx) -> Self {
        self.set("view_radius", |this| this.view.radius = Some(radius))
    }

    /// The bytes that each client receives in a second, 30,000 by default. When what it sees does
    /// not fit, near and stale entities go first. Its own entities, resources, lists and events go
    /// whatever they take.
    pub fn view_budget(self, bytes_per_second: u32) -> Self {
        self.set("view_budget", |this| this.view.bytes_per_second = bytes_per_second)
    }

    /// What spectators see. The default is only what [everybody always
    /// does](retick::PrefabBuilder::always_seen).
    pub fn spectators_see(self, vantage: Vantage) -> Self {
        self.set("spectators_see", |this| this.view.spectators = vantage)
    }

    /// The key behind the match's dice and ids, for a test that must repeat. Whoever knows it can
    /// foresee every roll. The default is drawn from the operating system.
    pub fn dice_key(self, key: u128) -> Self {
        self.set("dice_key", |this| this.secret_key = Some([key as u64, (key >> 64) as u64]))
    }
}
