//! Notices joints that have broken since the last step, however the game removed them or their
//! bodies.

use retick::Stage;

use super::state::Bond;
use crate::flat::Joint;
use crate::flat::{transform_of, wake};

#[derive(Default)]
pub struct Bonds {
    held: Vec<Bond>,
    live: Vec<Bond>,
    sorted: Vec<Bond>,
}

impl Bonds {
    /// Wakes the bodies that a broken joint held, and works out anew which are culled together.
    pub fn refresh(&mut self, stage: &mut Stage) {
        let is_whole =
            |joint: &&Joint| joint.bodies.iter().all(|&body| transform_of(stage, body).is_some());
        self.live.clear();
        self.live.extend(
            stage.column::<Joint>().rows().iter().filter(is_whole).map(|joint| Bond(joint.bodies)),
        );
        if self.live != stage.list::<Bond>() {
            self.replace(stage);
        }
    }

    fn replace(&mut self, stage: &mut Stage) {
        self.held.clear();
        self.held.extend_from_slice(stage.list());
        self.sorted.clone_from(&self.live);
        self.sorted.sort_unstable();
        for bond in &self.held {
            bond.untether(stage);
            // Each live one is matched only once, since a pair can have several joints.
            match self.sorted.binary_search(bond) {
                Ok(place) => _ = self.sorted.remove(place),
                Err(_) => bond.0.into_iter().for_each(|body| wake(stage, body)),
            }
        }
        self.live.iter().for_each(|bond| bond.tether(stage));
        stage.set_list(&self.live);
    }
}
