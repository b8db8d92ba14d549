//! Notices joints that have gone since the last step, however the game removed them or their
//! bodies.

use retick::{Entity, Stage};

use super::changes::{Versions, versions};
use super::dimension::{Dimension, Kinetic};
use super::joints;
use super::state::{Bond, Load};

impl<const D: usize> Bond<D> {
    /// Has a prediction area cull the two together, unless one is of the level.
    pub(super) fn new<S: Dimension>(stage: &mut Stage, bodies: [Entity; 2]) -> Self {
        let [first, second] = bodies.map(|body| stage.root_of(body));
        let joins = first != second && bodies.iter().all(|&body| stage.has::<S::Body>(body));
        Self {
            bodies,
            tether: (joins && stage.tether(second, Some(first))).then_some([second, first]),
        }
    }

    /// A tether that the game has set since is the game's.
    fn untether(self, stage: &mut Stage) {
        if let Some([entity, _]) =
            self.tether.filter(|&[entity, root]| stage.tether_of(entity) == Some(root))
        {
            stage.tether(entity, None);
        }
    }
}

pub(super) fn wake<S: Dimension>(stage: &mut Stage, entity: Entity) {
    if stage.get::<S::Body>(entity).is_some_and(Kinetic::sleeps)
        && let Some(body) = stage.get_mut::<S::Body>(entity)
    {
        body.set_still_ticks(0);
    }
}

#[derive(Default)]
pub(super) struct Bonds<const D: usize> {
    /// The versions and the level's generation with which the list was last found to agree with the
    /// joints.
    source: (Versions, u64),
    held: Vec<Bond<D>>,
    live: Vec<[Entity; 2]>,
}

impl<const D: usize> Bonds<D> {
    /// Wakes the bodies that a lost joint held, and works out anew which are culled together.
    #[inline]
    pub fn refresh<S: Dimension, const A: usize>(
        &mut self,
        stage: &mut Stage,
        level_generation: u64,
    ) {
        let (joints, bonds) = (stage.column::<S::Joint>(), stage.list::<Bond<D>>());
        if joints.rows().is_empty() && bonds.is_empty() {
            return;
        }
        let holders = [
            stage.column::<S::Body>().entities_version(),
            stage.column::<Load<D, A>>().entities_version(),
        ];
        let source = (
            versions([stage.list_version::<Bond<D>>(), joints.version(), holders[0], holders[1]]),
            level_generation,
        );
        if source.0.is_none() || source != self.source {
            if joints::whole::<S, D, A>(stage).eq(bonds.iter().map(|bond| bond.bodies)) {
                self.source = source;
            } else {
                self.replace::<S, A>(stage);
            }
        }
    }

    #[cold]
    fn replace<S: Dimension, const A: usize>(&mut self, stage: &mut Stage) {
        self.held.clear();
        self.held.extend_from_slice(stage.list());
        // From the last, as a column gives up its last row at no cost.
        self.held.iter().rev().for_each(|bond| bond.untether(stage));
        self.held.sort_unstable_by_key(|bond| bond.bodies);
        self.live.clear();
        self.live.extend(joints::whole::<S, D, A>(stage));
        self.live.sort_unstable();
        // Each live one is matched only once, since a pair can have several joints.
        let mut live = self.live.iter().peekable();
        for bond in &self.held {
            while live.next_if(|&&bodies| bodies < bond.bodies).is_some() {}
            if live.next_if_eq(&&bond.bodies).is_none() {
                bond.bodies.into_iter().for_each(|body| wake::<S>(stage, body));
            }
        }
        self.held.clear();
        self.live.clear();
        self.live.extend(joints::whole::<S, D, A>(stage));
        self.held.extend(self.live.iter().map(|&bodies| Bond::new::<S>(stage, bodies)));
        stage.set_list(&self.held);
    }
}
