//! What a viewer should hold, worked out from the server's world alone and with no patch: for
//! checks.

use super::globals::public_header;
use super::plan::{ReplicationPlan, SentStore};
use super::rows::RowBuffer;
use crate::game::sight::{Findings, Grade, SightIndex};
use crate::game::{Game, Vantage};
use crate::math::Fx;
use crate::state::ids::{Entity, Player, Players};
use crate::world::World;
use crate::world::builtin::ENTITIES;
use crate::world::schema::StoreKind;

/// A whole world, ready to be looked at.
pub struct Projector {
    world: World,
    plan: ReplicationPlan,
    sight_index: SightIndex,
    findings: Findings,
}

impl Projector {
    /// One for a copy of `world`.
    pub fn new(world: &World) -> Self {
        let (mut world, mut sight_index) = (world.clone(), SightIndex::default());
        world.unshare();
        sight_index.rebuild(&world);
        Self {
            plan: ReplicationPlan::of(&world),
            world,
            sight_index,
            findings: Findings::default(),
        }
    }

    /// That world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The entities that are in plain sight for one who saw `seen_before`, and whose secrets it may
    /// see.
    pub fn look<G: Game>(
        &mut self,
        game: &G,
        from: (Vantage, Option<Fx>),
        seen_before: &[Entity],
    ) -> (Vec<Entity>, Players) {
        let rows = seen_before.iter().filter_map(|&entity| self.world.row_of(entity));
        self.findings.look(game, (&self.world, &mut self.sight_index), from, rows);
        let seen =
            self.findings.found.iter().filter(|&&row| self.findings.grade(row) == Grade::Seen);
        (seen.map(|&row| self.world.entities()[row as usize]).collect(), self.findings.confidants)
    }

    /// The world of one who looks from `vantage`, and has just those of `entities` that exist.
    pub fn project(&self, entities: &[Entity], vantage: Vantage, confidants: Players) -> World {
        let (whole, mut view) = (&self.world, self.world.emptied());
        view.header = public_header(whole);
        let mut rows: Vec<_> = entities.iter().filter_map(|&entity| whole.row_of(entity)).collect();
        rows.sort_unstable();
        for row in rows {
            let entity = whole.entities()[row as usize];
            view.store_mut(ENTITIES.0).push_row(entity, (whole.store(ENTITIES.0), row as usize));
            let is_confidant =
                whole.owner_of(entity).is_some_and(|owner| confidants.contains(owner));
            for (_, part) in self.plan.components_for(is_confidant) {
                if let Some(row) = part.row_of(whole, entity) {
                    view.store_mut(part.number).push_row(entity, (whole.store(part.number), row));
                }
            }
        }
        for part in &self.plan.globals {
            let (owners, store) = (
                if part.is_the_engines() { vantage.seats() } else { confidants },
                whole.store(part.number),
            );
            let rows: Vec<_> =
                (0..store.len()).filter(|&row| self.is_sent(part, row, owners, &view)).collect();
            let seen = view.store_mut(part.number);
            rows.into_iter().enumerate().for_each(|(at, row)| seen.copy_row(at, (store, row)));
        }
        view.seal();
        view
    }

    fn is_sent(&self, part: &SentStore, row: usize, owners: Players, view: &World) -> bool {
        let (mut bytes, mut players, mut names_hidden) =
            (RowBuffer::default(), Vec::<Player>::new(), false);
        part.encode(&self.world, row, &mut bytes);
        part.info.layout.find_all(bytes.bytes(), &mut |player| players.push(player));
        part.info
            .layout
            .find_all(bytes.bytes(), &mut |entity| names_hidden |= !view.contains(entity));
        (!part.is_private || players.first().is_some_and(|&owner| owners.contains(owner)))
            && !(names_hidden && part.info.kind == StoreKind::List)
    }
}

impl World {
    /// A copy without the entities that are stale. Nothing else is left out, so a secret would
    /// show.
    #[doc(hidden)]
    pub fn without_stale(&self) -> World {
        let mut current = self.clone();
        let stale = self.store(crate::world::builtin::STALE.0).index().entities();
        let mut rows = Vec::new();
        for (number, _) in self.schema.components() {
            self.store(number).index().find_rows(stale, &mut rows);
            current.store_mut(number).remove_rows(&rows);
        }
        current.seal();
        current
    }
}
