//! What `setup` declared about who may see what. It counts only where a server replicates what is
//! visible.

use core::any::TypeId;
use std::sync::Arc;

use super::World;
use super::store::RowOf;
use crate::math::Fx;
use crate::state::ids::Entity;

/// Who may be sent something, where a server replicates only what is visible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Privacy {
    /// Whoever sees its entity. A resource goes to all, and a row of a list to those who see every
    /// entity in it.
    #[default]
    Public,
    /// Only its entity's owner. That of a resource, or of a row of a list, is the first `Player` in
    /// it.
    Owner,
    /// Nobody.
    Server,
}

/// Encodes what a tick would make of a row if nothing touched it.
pub(crate) type Coast = Arc<dyn Fn(&World, RowOf, &mut [u8]) + Send + Sync>;
/// How far from its position a row's entity reaches.
pub(crate) type Reach = Arc<dyn Fn(&World, RowOf) -> Fx + Send + Sync>;
/// Names pairs of entities, of which seeing the first shows the second.
pub type Ties = fn(&World, &mut dyn FnMut(Entity, Entity));

#[derive(Clone, Default)]
pub(crate) struct VisibilityRules {
    /// The last for a type counts.
    pub privacies: Vec<(TypeId, Privacy)>,
    /// The stores that are never sent, because a client's own prediction comes near enough.
    pub reckoned: Vec<usize>,
    /// Each with its store, and the other types that it reads.
    pub coasts: Vec<(usize, Coast, Vec<TypeId>)>,
    pub reaches: Vec<(usize, Reach)>,
    pub ties: Vec<Ties>,
}

impl VisibilityRules {
    pub fn privacy_of(&self, id: TypeId) -> Privacy {
        self.privacies.iter().rfind(|known| known.0 == id).map_or(Privacy::Public, |known| known.1)
    }
}
