//! The offline run that nodes are held against. Nodes whose records agree share one; where a match
//! splits, it branches.

use std::collections::VecDeque;

use retick::engine::{Mode, Runner, WorldHasher};

use retick::{Game, Record, Tick, What, World};
use retick_netcode::Session;

use super::views::Truth;
use super::{Check, Failure, Field, Hash, MAX_FIELDS};
use crate::{NodeId, Scenario, Subject};

/// What a node shows of its verified ticks.
pub(crate) trait Verified<G: Game> {
    fn last_tick(&self) -> Tick;
    fn record(&self, tick: Tick) -> Option<&Record<G>>;
    fn hash(&self, tick: Tick) -> Option<u64>;
    fn world(&self, tick: Tick) -> Option<&World>;
}

impl<G: Game> Verified<G> for Session<G> {
    fn last_tick(&self) -> Tick {
        self.verified().tick()
    }

    fn record(&self, tick: Tick) -> Option<&Record<G>> {
        self.record_at(tick)
    }

    fn hash(&self, tick: Tick) -> Option<u64> {
        self.hash_at(tick)
    }

    fn world(&self, tick: Tick) -> Option<&World> {
        self.world_at(tick)
    }
}

/// How far one process has been checked, and along which branch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Trail {
    pub branch: usize,
    pub checked: Tick,
    /// How many events the game emitted on the ticks whose records the process held.
    pub events: u64,
    /// How many of those it may not have been told, as it sees only part of the world.
    pub doubtful_events: u64,
    /// Whether its next tick does not follow from `checked`, and must be placed by its hash.
    is_adrift: bool,
    /// Once a world is wrong the later ones are too, so only the first is reported.
    has_strayed: bool,
}

impl Trail {
    /// The process has taken a snapshot, which may be from before ticks already checked.
    pub fn jump_to(&mut self, tick: Tick) {
        (self.checked, self.is_adrift) = (self.checked.min(tick.back(1)), true);
    }
}

struct Step<G: Game> {
    record: Record<G>,
    hash: u64,
    events: u64,
}

struct Branch<G: Game> {
    /// By tick; the first stands for the starting world.
    steps: Vec<Step<G>>,
    runner: Runner<G>,
    world: World,
    hasher: WorldHasher,
    /// The latest ticks, where nodes see only parts of them.
    truths: Option<VecDeque<Truth<G>>>,
}

impl<G: Game> Branch<G> {
    fn extend(&mut self, record: &Record<G>) {
        // A misuse is the sessions' to report: they meet it on the same tick.
        _ = self.runner.step(&mut self.world, record, Mode::Verified);
        let events =
            self.runner.occurrences().filter(|found| matches!(found.what, What::Event(_))).count();
        self.steps.push(Step {
            record: record.clone(),
            hash: self.hasher.hash(&self.world),
            events: events as u64,
        });
        self.truths.iter_mut().for_each(|truths| {
            truths.push_back(Truth::new(&self.world, self.runner.occurrences()))
        });
    }

    fn step(&self, tick: Tick) -> Option<&Step<G>> {
        self.steps.get(tick.0 as usize)
    }

    /// The first tick up to `last` on which the two hold different records.
    fn parts_from(&self, other: &Self, last: Tick) -> Option<Tick> {
        let pairs = self.steps.iter().zip(&other.steps).take(last.0 as usize + 1);
        (0..)
            .zip(pairs)
            .find(|(_, (ours, theirs))| ours.record != theirs.record)
            .map(|found| Tick(found.0))
    }
}

pub(crate) struct Reference<'a, G: Game> {
    subject: &'a Subject<G>,
    scenario: &'a Scenario,
    branches: Vec<Branch<G>>,
}

impl<'a, G: Game> Reference<'a, G> {
    pub fn new(subject: &'a Subject<G>, scenario: &'a Scenario) -> Self {
        let mut reference = Self { subject, scenario, branches: Vec::new() };
        reference.branches.push(reference.run_again(&[]));
        reference
    }

    pub fn hash_at(&self, branch: usize, tick: Tick) -> Option<u64> {
        self.branches[branch].step(tick).map(|step| step.hash)
    }

    pub fn last_hash(&self, branch: usize) -> Hash {
        Hash(self.branches[branch].world.hash())
    }

    /// Checks the ticks that `node` has verified since the last call.
    pub fn follow(
        &mut self,
        id: NodeId,
        node: &impl Verified<G>,
        trail: &mut Trail,
    ) -> Option<Failure> {
        let mut failure = None;
        for tick in (trail.checked.0 + 1..=node.last_tick().0).map(Tick) {
            let (record, hash) = (node.record(tick), node.hash(tick));
            trail.checked = tick;
            trail.is_adrift |= record.is_none();
            match record.filter(|_| !trail.is_adrift) {
                Some(record) => self.advance(trail, tick, record),
                None if hash.is_some() => self.place(trail, tick, hash),
                None => continue,
            }
            if !trail.has_strayed && hash != self.hash_at(trail.branch, tick) {
                trail.has_strayed = true;
                failure = Some(self.explain(id, node, trail.branch, tick));
            }
        }
        failure
    }

    /// The same for a node that is sent only what it sees. Its records are not whole, so it is held
    /// to the server's.
    pub fn follow_view(
        &mut self,
        id: NodeId,
        node: &Session<G>,
        trail: &mut Trail,
    ) -> Option<Failure> {
        let mut failure = None;
        for tick in (trail.checked.0 + 1..=node.last_tick().0).map(Tick) {
            trail.checked = tick;
            let Some(view) = node.world_at(tick).filter(|_| !trail.has_strayed) else { continue };
            let before = node.world_at(tick.back(1));
            // A server that was started again has a branch of its own.
            let mut branches = [trail.branch].into_iter().chain(0..self.branches.len());
            let mut first_failure = None;
            let found = branches.find_map(|branch| {
                let checked = self.check_view(branch, (id, node), before, view)?;
                checked
                    .map_err(|failure| _ = first_failure.get_or_insert(failure))
                    .ok()
                    .map(|events| (branch, events))
            });
            if let Some((branch, [sure, possible])) = found {
                trail.branch = branch;
                trail.events += possible;
                trail.doubtful_events += possible - sure;
            } else {
                let unknown = || {
                    Failure::new(
                        Check::Hashes,
                        id,
                        format!("has a view of tick {tick}, which no server ran"),
                    )
                };
                (failure, trail.has_strayed) = (Some(first_failure.unwrap_or_else(unknown)), true);
            }
        }
        failure
    }

    /// It is `None` if the branch has no such tick.
    fn check_view(
        &mut self,
        branch: usize,
        (id, node): (NodeId, &Session<G>),
        before: Option<&World>,
        view: &World,
    ) -> Option<Result<[u64; 2], Failure>> {
        self.branches[branch].step(view.tick())?;
        let oldest = |branch: &Branch<G>| branch.truths.as_ref()?.front().map(Truth::tick);
        if oldest(&self.branches[branch])? > view.tick() {
            self.branches[branch] = self.run_again(&self.branches[branch].steps[1..]);
        }
        let place = view.tick().since(oldest(&self.branches[branch])?) as usize;
        Some(self.branches[branch].truths.as_mut()?[place].check(
            self.scenario,
            (id, node),
            before,
            view,
        ))
    }

    /// Lets go of worlds that views are not likely to be held against any more.
    pub fn forget_worlds_before(&mut self, tick: Tick) {
        let margin =
            8 + self.scenario.round_trip_ticks() + u32::from(self.scenario.spectator_delay);
        for truths in self.branches.iter_mut().filter_map(|branch| branch.truths.as_mut()) {
            while truths.len() > 1
                && truths.pop_front_if(|truth| truth.tick() + margin < tick).is_some()
            {}
        }
    }

    fn advance(&mut self, trail: &mut Trail, tick: Tick, record: &Record<G>) {
        match self.branches[trail.branch].step(tick) {
            Some(step) if step.record == *record => {}
            Some(_) => trail.branch = self.branch_off(trail.branch, tick, record),
            None => self.branches[trail.branch].extend(record),
        }
        trail.events += self.branches[trail.branch].step(tick).map_or(0, |step| step.events);
    }

    /// The branch that follows `from` up to `tick`, and has `record` there.
    fn branch_off(&mut self, from: usize, tick: Tick, record: &Record<G>) -> usize {
        let trunk = &self.branches[from];
        let known = self.branches.iter().position(|other| {
            other.step(tick).is_some_and(|step| step.record == *record)
                && other.parts_from(trunk, tick) == Some(tick)
        });
        known.unwrap_or_else(|| {
            let mut branch = self.run_again(&self.branches[from].steps[1..tick.0 as usize]);
            branch.extend(record);
            self.branches.push(branch);
            self.branches.len() - 1
        })
    }

    /// A snapshot comes from a node that was checked before, so some branch has its hash.
    fn place(&self, trail: &mut Trail, tick: Tick, hash: Option<u64>) {
        let mut branches = [trail.branch].into_iter().chain(0..self.branches.len());
        let found = branches.clone().find(|&branch| self.hash_at(branch, tick) == hash);
        let found = found.or_else(|| branches.find(|&branch| self.hash_at(branch, tick).is_some()));
        (trail.branch, trail.is_adrift) = (found.unwrap_or(trail.branch), found.is_none());
    }

    fn run_again(&self, steps: &[Step<G>]) -> Branch<G> {
        let (runner, world) = self.subject.start(self.scenario);
        let start = Step { record: Record::new(world.seats()), hash: world.hash(), events: 0 };
        let truths =
            self.scenario.hides().then(|| [Truth::new(&world, core::iter::empty())].into());
        let mut branch =
            Branch { steps: vec![start], runner, world, hasher: WorldHasher::default(), truths };
        steps.iter().for_each(|step| branch.extend(&step.record));
        branch
    }

    fn explain(&self, id: NodeId, node: &impl Verified<G>, branch: usize, tick: Tick) -> Failure {
        let branch = &self.branches[branch];
        let Some(steps) = branch.steps.get(1..=tick.0 as usize) else {
            return Failure::new(
                Check::Hashes,
                id,
                format!("took a world of tick {tick}, which nobody had verified"),
            );
        };
        let compare =
            |offline: &World| node.world(tick).map(|world| world.diff(offline, MAX_FIELDS));
        let differences = if branch.world.tick() == tick {
            compare(&branch.world)
        } else {
            compare(&self.run_again(steps).world)
        };
        let message = format!("differs on tick {tick} from an offline run of its own records");
        Failure {
            fields: Field::all(tick, differences.unwrap_or_default()),
            ..Failure::new(Check::Hashes, id, message)
        }
    }

    /// The first tick that both have verified with different records.
    pub fn parting(&self, trails: [&Trail; 2]) -> Option<Tick> {
        let [ours, theirs] = trails.map(|trail| &self.branches[trail.branch]);
        let last = trails[0].checked.min(trails[1].checked);
        (trails[0].branch != trails[1].branch).then(|| ours.parts_from(theirs, last))?
    }

    /// The record of a tick that the process of `trail` has verified.
    pub fn record(&self, trail: &Trail, tick: Tick) -> Option<&Record<G>> {
        self.branches[trail.branch].step(tick).map(|step| &step.record)
    }
}

#[cfg(test)]
mod tests {
    use retick::{Player, Sandbox};
    use retick_minimal::{Minimal, Pad, Rules};

    use super::*;

    /// A node that runs whatever records it is given, as a faulty session might.
    struct Pretender(Vec<(Record<Minimal>, World)>);

    impl Verified<Minimal> for Pretender {
        fn last_tick(&self) -> Tick {
            Tick(self.0.len() as u32)
        }

        fn record(&self, tick: Tick) -> Option<&Record<Minimal>> {
            Some(&self.0[tick.0 as usize - 1].0)
        }

        fn hash(&self, tick: Tick) -> Option<u64> {
            self.world(tick).map(World::hash)
        }

        fn world(&self, tick: Tick) -> Option<&World> {
            Some(&self.0[tick.0 as usize - 1].1)
        }
    }

    /// Ten ticks, with `change` made before the fifth.
    fn pretender(change: fn(&mut Sandbox<Minimal>)) -> Pretender {
        let mut sandbox = Sandbox::new(Minimal, Rules::default(), 2);
        let ticks = (1..=10).map(|tick| {
            if tick == 5 {
                change(&mut sandbox);
            }
            sandbox.step().unwrap();
            (sandbox.record.clone(), sandbox.world.clone())
        });
        Pretender(ticks.collect())
    }

    fn check_beside_a_sound_peer(node: Pretender) -> (Vec<Failure>, Option<Tick>) {
        let (subject, scenario) = (Subject::new(Minimal), Scenario::default());
        let mut reference = Reference::new(&subject, &scenario);
        let [mut first, mut second] = [Trail::default(); 2];
        let failures = [
            reference.follow(NodeId::Player(0), &pretender(|_| {}), &mut first),
            reference.follow(NodeId::Player(1), &node, &mut second),
        ];
        (failures.into_iter().flatten().collect(), reference.parting([&first, &second]))
    }

    #[test]
    fn nodes_that_agree_share_one_offline_run() {
        assert_eq!(check_beside_a_sound_peer(pretender(|_| {})), (Vec::new(), None));
    }

    #[test]
    fn a_world_that_does_not_follow_from_its_records_fails_on_its_first_tick() {
        let (failures, _) = check_beside_a_sound_peer(pretender(|sandbox| {
            retick::engine::tamper(&mut sandbox.world)
        }));
        let [Failure { check: Check::Hashes, fields, .. }] = &failures[..] else {
            panic!("{failures:?}")
        };
        assert_eq!((fields[0].tick, fields[0].component.as_str()), (5, "Tally"));
    }

    #[test]
    fn another_input_or_another_roster_parts_two_nodes_on_its_tick() {
        let other_input = pretender(|sandbox| sandbox.set_input(Player(0), Pad(1)));
        let alone = pretender(|sandbox| sandbox.record.players.remove(Player(0)));
        for node in [other_input, alone] {
            assert_eq!(check_beside_a_sound_peer(node), (Vec::new(), Some(Tick(5))));
        }
    }
}
