//! The check of a node that is sent only what it sees: it holds what the server's world has there,
//! and nothing else.

use retick::engine::visible::Projector;
use retick::math::Fx;
use retick::{Entity, Game, Occurrence, Tick, Vantage, What, World};
use retick_netcode::Session;

use super::{Check, Failure, Field, MAX_FIELDS};
use crate::{NodeId, Scenario};

/// One tick of the offline run.
pub(super) struct Truth<G: Game> {
    projector: Projector,
    events: Vec<Occurrence<G::Event>>,
}

impl<G: Game> Truth<G> {
    pub fn new(world: &World, occurrences: impl Iterator<Item = Occurrence<G::Event>>) -> Self {
        let events =
            occurrences.filter(|occurrence| matches!(occurrence.what, What::Event(_))).collect();
        Self { projector: Projector::new(world), events }
    }

    pub fn tick(&self) -> Tick {
        self.projector.world().tick()
    }

    /// `before` is the node's view of the last tick. It returns the fewest and the most events that
    /// the node is told.
    pub fn check(
        &mut self,
        scenario: &Scenario,
        (id, node): (NodeId, &Session<G>),
        before: Option<&World>,
        view: &World,
    ) -> Result<[u64; 2], Failure> {
        let (tick, seats) = (view.tick(), node.local_players());
        let fail =
            |message: String| Failure::new(Check::Hashes, id, format!("{message} on tick {tick}"));
        let vantage =
            if seats.is_empty() { scenario.spectators_see() } else { Vantage::Seats(seats) };
        let (from, current) =
            ((vantage, scenario.view_radius.map(Fx::from_f64)), view.without_stale());

        let (mut allowed, confidants) = self.projector.look(node.game(), from, view.entities());
        allowed.sort_unstable();
        if let Some(hidden) =
            current.entities().iter().find(|entity| allowed.binary_search(entity).is_err())
        {
            return Err(fail(format!("was sent entity {hidden}, which it may not see,")));
        }
        let expected = self.projector.project(current.entities(), vantage, confidants);
        if expected.hash() != current.hash() {
            let fields = Field::all(tick, current.diff(&expected, MAX_FIELDS));
            return Err(Failure {
                fields,
                ..fail("differs from its part of the server's world".to_owned())
            });
        }
        let stale = view.entities().iter().filter(|&&entity| view.is_stale(entity));
        let has_moved = |entity: &&Entity| {
            before.is_some_and(|before| before.position_of(**entity) != view.position_of(**entity))
        };
        if let Some(entity) = stale.clone().find(has_moved) {
            return Err(fail(format!("learnt of a move of entity {entity}, which is stale,")));
        }
        // The last tick has no budget, so by then nothing may be waiting.
        if tick.0 == scenario.ticks {
            let (due, _) = self.projector.look(node.game(), from, &[]);
            if let Some(entity) = due.iter().chain(stale).find(|&&entity| !current.contains(entity))
            {
                return Err(fail(format!("still lacked entity {entity}")));
            }
        }
        let names_only_seen = |event: &&Occurrence<G::Event>| {
            let parties = [event.source, event.subject];
            parties != [None; 2] && parties.iter().flatten().all(|&entity| current.contains(entity))
        };
        let sure = self.events.iter().filter(names_only_seen).filter(|event| event.is_plain());
        // The tick that opens a view comes without its events.
        let sure = if before.is_some() { sure.count() } else { 0 };
        Ok([sure as u64, self.events.len() as u64])
    }
}
