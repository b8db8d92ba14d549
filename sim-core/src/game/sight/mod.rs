//! What a seat sees, where a server replicates only that.

mod grid;
mod sight_index;

pub use sight_index::SightIndex;

use super::Game;
use crate::math::{Fx, Vec3};
use crate::state::ids::{Entity, Player, Players};
use crate::world::World;

/// What was in view stays there until it is further than the radius by one part in this many.
const MARGIN_PARTS: i32 = 10;

/// From where a client or a spectator looks at the match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vantage {
    /// It sees all that any of these seats does. With none, it sees only what everybody always
    /// does.
    Seats(Players),
    /// It sees all but what is private to the server.
    Everything,
}

impl Vantage {
    pub(crate) fn seats(self) -> Players {
        if let Self::Seats(seats) = self { seats } else { Players::NONE }
    }
}

/// How well an entity is seen. A better grade replaces a worse one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grade {
    #[default]
    Unseen,
    /// It was in view and is still near, but something is in the way.
    Obscured,
    Seen,
}

/// What one viewer was found to see. It is used again for the next.
#[derive(Default)]
pub struct Findings {
    /// By row of the entities. Between two viewers, both are blank but for the rows in `found`.
    grades: Vec<Grade>,
    was_seen: Vec<bool>,
    /// The rows that have a grade, ascending once the look is over.
    pub(crate) found: Vec<u32>,
    /// The owners whose private things it may see.
    pub confidants: Players,
    /// The players whose inputs it is sent.
    pub heard: Players,
    /// The places that it looks from.
    pub(crate) eyes: Vec<Vec3>,
    queue: Vec<u32>,
    /// All 0 between two sorts.
    bits: Vec<u64>,
}

/// What one seat sees after a tick, for [`Game::see`] to add to.
///
/// It begins with what the seat owns and what is [always seen](crate::PrefabBuilder::always_seen).
/// An entity brings along its parents, those of its children that have no position, what it is
/// tethered with, and its joints. Nothing here overrides what is [private](crate::Privacy) to the
/// server.
///
/// ```
/// use retick::{Sight, prelude::*};
///
/// fn see(sight: &mut Sight) {
///     let mate = Player(sight.player().0 ^ 1);
///     sight.owned_by(mate);
///     sight.secrets_of(mate);
///     if let Some(eye) = sight.anchor() {
///         sight.near_where(eye, fx!(15), |_, at| at.y >= Fx::ZERO);
///     }
/// }
/// ```
pub struct Sight<'a> {
    world: &'a World,
    sight_index: &'a mut SightIndex,
    findings: &'a mut Findings,
    player: Player,
    radius: Option<Fx>,
}

impl<'a> Sight<'a> {
    /// The server's whole world.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// Whose sight this is.
    pub fn player(&self) -> Player {
        self.player
    }

    /// The view radius that the server was built with, if any.
    pub fn radius(&self) -> Option<Fx> {
        self.radius
    }

    /// Where the oldest entity is that the seat owns and that has a position. In 2D, z is 0.
    pub fn anchor(&self) -> Option<Vec3> {
        self.sight_index.owned_by(self.player).find_map(|row| self.sight_index.place(row))
    }

    /// Whether this viewer saw `entity` after the last tick, for a rule that must not flicker at
    /// its edge.
    pub fn was_seen(&self, entity: Entity) -> bool {
        self.world.row_of(entity).is_some_and(|row| self.findings.was_seen[row as usize])
    }

    /// The default rule. With a [`radius`](Self::radius): what is [`near`](Self::near) the
    /// [`anchor`](Self::anchor), and what has no position and hangs on nothing. With none:
    /// [`all`](Self::all).
    pub fn surroundings(&mut self) {
        let Some(radius) = self.radius else { return self.all() };
        self.sight_index.placeless().iter().for_each(|&row| self.findings.mark(row, Grade::Seen));
        if let Some(anchor) = self.anchor() {
            self.near(anchor, radius);
        }
    }

    /// Every entity.
    pub fn all(&mut self) {
        (0..self.findings.grades.len() as u32).for_each(|row| self.findings.mark(row, Grade::Seen));
    }

    /// One entity, if it exists.
    pub fn show(&mut self, entity: Entity) {
        self.world.row_of(entity).inspect(|&row| self.findings.mark(row, Grade::Seen));
    }

    /// Every entity that `player` owns.
    pub fn owned_by(&mut self, player: Player) {
        self.sight_index.owned_by(player).for_each(|row| self.findings.mark(row, Grade::Seen));
    }

    /// What reaches to within `radius` of `centre`. What was seen stays in view for a tenth
    /// further.
    pub fn near(&mut self, centre: Vec3, radius: Fx) {
        self.near_where(centre, radius, |_, _| true);
    }

    /// Like [`near`](Self::near), for those entities and positions that `is_in_sight` accepts: a
    /// line of sight.
    ///
    /// One that it stops accepting stays for a quarter of a second, [as it was last
    /// seen](World::is_stale), so that it does not flicker behind a pillar.
    pub fn near_where(
        &mut self,
        centre: Vec3,
        radius: Fx,
        mut is_in_sight: impl FnMut(Entity, Vec3) -> bool,
    ) {
        let (findings, entities) = (&mut *self.findings, self.world.entities());
        findings.eyes.push(centre);
        let outer = radius + radius / MARGIN_PARTS;
        self.sight_index.visit_near(centre, outer, |row, at, reach| {
            let was_seen = findings.was_seen[row as usize];
            if was_seen || at.is_within(centre, radius + reach) {
                match is_in_sight(entities[row as usize], at) {
                    true => findings.mark(row, Grade::Seen),
                    false if was_seen => findings.mark(row, Grade::Obscured),
                    false => {}
                }
            }
        });
    }

    /// Lets the seat see what is private to `player`, as a team-mate might.
    pub fn secrets_of(&mut self, player: Player) {
        self.findings.confidants.insert(player);
    }

    /// Sends the seat the inputs of `player`, from which it predicts their entities. Otherwise it
    /// takes them for the default.
    pub fn inputs_of(&mut self, player: Player) {
        self.findings.heard.insert(player);
    }
}

impl Findings {
    /// Finds what is seen from `vantage`. `seen_before` are the rows that were after the last tick.
    pub(crate) fn look<G: Game>(
        &mut self,
        game: &G,
        (world, sight_index): (&World, &mut SightIndex),
        (vantage, radius): (Vantage, Option<Fx>),
        seen_before: impl Iterator<Item = u32> + Clone,
    ) {
        // Undoing only the last viewer's marks keeps a look's cost to what is seen.
        self.found.drain(..).for_each(|row| self.grades[row as usize] = Grade::Unseen);
        self.grades.resize(world.entities().len(), Grade::Unseen);
        self.was_seen.resize(self.grades.len(), false);
        seen_before.clone().for_each(|row| self.was_seen[row as usize] = true);
        self.eyes.clear();
        self.confidants =
            if vantage == Vantage::Everything { world.all_seats() } else { vantage.seats() };
        self.heard = self.confidants;
        sight_index.always_seen().iter().for_each(|&row| self.mark(row, Grade::Seen));
        let mut sight = Sight { world, sight_index, findings: self, player: Player(0), radius };
        if vantage == Vantage::Everything {
            sight.all();
        }
        for player in vantage.seats() {
            sight.player = player;
            sight.owned_by(player);
            game.see(&mut sight);
        }
        seen_before.for_each(|row| self.was_seen[row as usize] = false);
        if !sight_index.is_plain() {
            self.close(sight_index);
        }
        self.sort_found();
    }

    #[inline]
    pub(crate) fn grade(&self, row: u32) -> Grade {
        self.grades[row as usize]
    }

    #[inline]
    fn mark(&mut self, row: u32, grade: Grade) {
        let held = &mut self.grades[row as usize];
        if *held == Grade::Unseen {
            self.found.push(row);
        }
        *held = grade.max(*held);
    }

    /// Takes out what is private, and then adds what the rest brings along.
    fn close(&mut self, sight_index: &SightIndex) {
        let Self { found, grades, confidants, queue, .. } = self;
        found.retain(|&row| {
            let is_allowed = sight_index.allows(row, *confidants);
            if !is_allowed {
                grades[row as usize] = Grade::Unseen;
            }
            is_allowed
        });
        queue.extend(found.iter().filter(|&&row| sight_index.brings_any(row)));
        while let Some(row) = self.queue.pop() {
            let grade = self.grade(row);
            for brought in sight_index.brought_by(row) {
                // A row is queued only when its grade rises, so a loop of links ends.
                if self.grade(brought) < grade && sight_index.allows(brought, self.confidants) {
                    self.mark(brought, grade);
                    self.queue.push(brought);
                }
            }
        }
    }

    fn sort_found(&mut self) {
        let words = self.grades.len().div_ceil(64);
        // A bit for each entity is the quicker way, unless very few of them were found.
        if words > 8 * self.found.len() {
            return self.found.sort_unstable();
        }
        self.bits.resize(words, 0);
        self.found.drain(..).for_each(|row| self.bits[row as usize / 64] |= 1 << (row % 64));
        for (word, first) in self.bits.iter_mut().zip((0..).step_by(64)) {
            while *word != 0 {
                self.found.push(first + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
    }
}
