//! Where each entity of one world is, whose it is and what it brings along. It is made once for all
//! viewers.

use super::grid::{GridSpot, SightGrid};
use crate::math::{Fx, Vec3};
use crate::state::ids::{Entity, Player, Players};
use crate::world::builtin::{ENTITIES, OWNERS, PARENTS, TETHERS};
use crate::world::stamp::Stamp;
use crate::world::store::Store;
use crate::world::{Privacy, World};

#[derive(Clone, Copy, Default)]
struct EntityTraits {
    owner: Option<Player>,
    privacy: Privacy,
    is_placed: bool,
    /// Whether it has a parent, a tether or a tie.
    hangs_on_another: bool,
    brings_any: bool,
}

/// Entities are named by their row.
#[derive(Default)]
pub struct SightIndex {
    traits: Vec<EntityTraits>,
    spots: Vec<GridSpot>,
    /// Each of these three is sorted.
    owned: Vec<(Player, u32)>,
    /// Seeing the first shows the second.
    links: Vec<(u32, u32)>,
    parents: Vec<(u32, u32)>,
    always_seen: Vec<u32>,
    placeless: Vec<u32>,
    /// For each store that gives a reach: that of each of its rows, while it has this stamp.
    reaches: Vec<(Stamp, Vec<Fx>)>,
    /// One for each size of cell that has been asked for. The first `grids_built` are of this
    /// world.
    grids: Vec<SightGrid>,
    grids_built: usize,
    is_flat: bool,
    has_private: bool,
}

/// Each row of a component, with that of its entity.
fn rows<'a>(world: &'a World, store: &'a dyn Store) -> impl Iterator<Item = (usize, usize)> + 'a {
    let (all, mut cursor) = (world.store(ENTITIES.0).index(), 0);
    let entities = store.index().entities().iter().enumerate();
    entities.filter_map(move |(row, &entity)| Some((row, all.row_near(entity, &mut cursor)?)))
}

/// The second of each pair that begins with `key`.
fn paired_with<K: Ord + Copy>(pairs: &[(K, u32)], key: K) -> impl Iterator<Item = u32> {
    let first = pairs.partition_point(|pair| pair.0 < key);
    pairs[first..].iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
}

impl World {
    /// The place of `entity` among all of them.
    #[inline]
    pub(crate) fn row_of(&self, entity: Entity) -> Option<u32> {
        self.store(ENTITIES.0).index().row_of(entity).map(|row| row as u32)
    }
}

impl SightIndex {
    /// Makes it that of `world`.
    pub fn rebuild(&mut self, world: &World) {
        self.note_prefabs(world);
        self.owned.clear();
        for (row, entity) in rows(world, world.store(OWNERS.0)) {
            let owner = world.builtin(OWNERS).values.at(row).0;
            self.traits[entity].owner = Some(owner);
            self.owned.push((owner, entity as u32));
        }
        self.owned.sort_unstable();
        self.note_places(world);
        self.note_links(world);
        let is_placeless =
            |(traits, _): &(&EntityTraits, u32)| !traits.is_placed && !traits.hangs_on_another;
        self.placeless.clear();
        self.placeless
            .extend(self.traits.iter().zip(0..).filter(is_placeless).map(|found| found.1));
    }

    fn note_prefabs(&mut self, world: &World) {
        self.traits.clear();
        self.always_seen.clear();
        self.has_private = false;
        // Neighbours mostly share their prefab, which is then looked up once.
        for run in world.builtin(ENTITIES).rows().chunk_by(PartialEq::eq) {
            let (info, first) = (world.schema.prefab(run[0]), self.traits.len());
            let privacy = info.map(|info| info.privacy).unwrap_or_default();
            self.has_private |= privacy != Privacy::Public;
            self.traits
                .resize(first + run.len(), EntityTraits { privacy, ..EntityTraits::default() });
            if info.is_some_and(|info| info.always_seen) {
                self.always_seen.extend(first as u32..self.traits.len() as u32);
            }
        }
    }

    fn note_places(&mut self, world: &World) {
        self.spots.clear();
        self.spots.extend(
            (0..self.traits.len() as u32).map(|row| GridSpot { row, ..GridSpot::default() }),
        );
        (self.grids_built, self.is_flat) = (0, true);
        for (number, _) in world.schema.components().filter(|(_, info)| info.has_position) {
            let store = world.store(number);
            for (row, entity) in rows(world, store) {
                if let Some(at) = store.position(row).filter(|_| !self.traits[entity].is_placed) {
                    (self.spots[entity].at, self.traits[entity].is_placed) = (at, true);
                    self.is_flat &= at.z == Fx::ZERO;
                }
            }
        }
        self.reaches.resize(world.schema.visibility.reaches.len(), (Stamp::WRITTEN, Vec::new()));
        for ((number, reach), (stamp, known)) in
            world.schema.visibility.reaches.iter().zip(&mut self.reaches)
        {
            let store = world.store(*number);
            if !core::mem::replace(stamp, world.stamp_of(*number)).matches(*stamp) {
                known.clear();
                known.extend((0..store.len()).map(|row| reach(world, (store, row))));
            }
            for (row, entity) in rows(world, store) {
                self.spots[entity].reach = self.spots[entity].reach.max(known[row]);
            }
        }
    }

    fn note_links(&mut self, world: &World) {
        self.links.clear();
        self.parents.clear();
        let pair = |one, other| world.row_of(one).zip(world.row_of(other));
        for (child, parent) in
            world.builtin(PARENTS).iter().filter_map(|(child, up)| pair(child, up.0))
        {
            self.parents.push((child, parent));
            self.link(child, parent, !self.traits[child as usize].is_placed);
        }
        for (entity, root) in
            world.builtin(TETHERS).iter().filter_map(|(entity, up)| pair(entity, up.0))
        {
            self.link(entity, root, true);
        }
        for ties in &world.schema.visibility.ties {
            ties(world, &mut |from, to| {
                _ = pair(from, to).map(|(from, to)| self.link(from, to, false))
            });
        }
        self.links.sort_unstable();
        self.parents.sort_unstable();
    }

    fn link(&mut self, from: u32, to: u32, is_mutual: bool) {
        self.links.push((from, to));
        self.links.extend(is_mutual.then_some((to, from)));
        self.traits[to as usize].brings_any |= is_mutual;
        let traits = &mut self.traits[from as usize];
        (traits.hangs_on_another, traits.brings_any) = (true, true);
    }

    #[inline]
    pub(crate) fn owner(&self, row: u32) -> Option<Player> {
        self.traits[row as usize].owner
    }

    #[inline]
    pub(crate) fn place(&self, row: u32) -> Option<Vec3> {
        self.traits[row as usize].is_placed.then(|| self.spots[row as usize].at)
    }

    /// Oldest first.
    pub(super) fn owned_by(&self, player: Player) -> impl Iterator<Item = u32> {
        paired_with(&self.owned, player)
    }

    pub(super) fn always_seen(&self) -> &[u32] {
        &self.always_seen
    }

    /// The entities that have no position, and hang on nothing.
    pub(super) fn placeless(&self) -> &[u32] {
        &self.placeless
    }

    #[inline]
    pub(crate) fn brings_any(&self, row: u32) -> bool {
        self.traits[row as usize].brings_any
    }

    pub(crate) fn brought_by(&self, row: u32) -> impl Iterator<Item = u32> {
        paired_with(&self.links, row)
    }

    /// Whether no entity is private, and none brings another along.
    pub(super) fn is_plain(&self) -> bool {
        !self.has_private && self.links.is_empty()
    }

    /// Whether neither the entity nor any above it is kept from one who sees the secrets of
    /// `confidants`.
    #[inline]
    pub(super) fn allows(&self, mut row: u32, confidants: Players) -> bool {
        loop {
            let traits = self.traits[row as usize];
            let is_allowed = match traits.privacy {
                Privacy::Public => true,
                Privacy::Owner => traits.owner.is_some_and(|owner| confidants.contains(owner)),
                Privacy::Server => false,
            };
            match (is_allowed && traits.hangs_on_another)
                .then(|| paired_with(&self.parents, row).next())
            {
                Some(Some(parent)) => row = parent,
                _ => return is_allowed,
            }
        }
    }

    /// Shows `visit` the row, position and reach of each entity that reaches to within `radius` of
    /// `centre`.
    #[inline]
    pub(super) fn visit_near(
        &mut self,
        centre: Vec3,
        radius: Fx,
        mut visit: impl FnMut(u32, Vec3, Fx),
    ) {
        if radius >= Fx::ZERO {
            self.grid_for(radius)
                .visit_near(centre, radius, |spot| visit(spot.row, spot.at, spot.reach));
        }
    }

    fn grid_for(&mut self, radius: Fx) -> &SightGrid {
        // Cells of a quarter to a half of the radius waste little in the plane. In space they would
        // be too many.
        let cell_bits = radius.max(Fx::ONE / 16).raw().ilog2() - u32::from(self.is_flat);
        // Radii within a factor of two share a grid.
        let built =
            self.grids[..self.grids_built].iter().position(|grid| grid.cell_bits() == cell_bits);
        let index = built.unwrap_or_else(|| {
            self.grids_built += 1;
            self.grids.resize_with(self.grids.len().max(self.grids_built), SightGrid::default);
            let placed = self.spots.iter().filter(|spot| self.traits[spot.row as usize].is_placed);
            self.grids[self.grids_built - 1].rebuild(cell_bits, self.is_flat, placed);
            self.grids_built - 1
        });
        &self.grids[index]
    }
}
