use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use retick::Player;

use super::*;

fn seats(list: &[u8]) -> Players {
    list.iter().copied().map(Player).collect()
}

fn knows_up_to(tick: u32) -> impl FnOnce(&Tenures, &Tenures) -> VoterReport {
    move |_, _| VoterReport { complete: Some(Tick(tick)), ..VoterReport::default() }
}

fn take(member: &mut Membership, ballot: &Ballot) -> Result<MergeOutcome, Defeat> {
    member.merge(ballot, knows_up_to(100))
}

fn remove(
    member: &mut Membership,
    list: &[u8],
    departure: Departure,
) -> Result<MergeOutcome, Defeat> {
    take(member, &member.removal(seats(list), departure))
}

/// Passes every ballot to every member until nothing changes.
fn gossip(members: &mut [Membership]) {
    for _ in 0..members.len() {
        for from in 0..members.len() {
            let ballot = members[from].ballot().clone();
            members.iter_mut().for_each(|member| _ = take(member, &ballot).unwrap());
        }
    }
}

/// One process on each seat, numbered from 1, all agreed on the first roster.
fn founded(count: u8, minority: Minority) -> Vec<Membership> {
    let founder = |seat: u8| {
        let mut member = Membership::founding(seats(&[seat]), Players::first(count), minority);
        let introduction = member.introduction(seats(&[seat]), u32::from(seat) + 1);
        take(&mut member, &introduction).unwrap();
        member
    };
    let mut members: Vec<_> = (0..count).map(founder).collect();
    gossip(&mut members);
    assert!(members.iter().all(Membership::is_decided));
    members
}

const GOODBYE: Departure = Departure::Ceded { verified: Tick(0) };

#[test]
fn a_roster_is_decided_only_once_every_seat_in_it_has_voted() {
    let mut members = founded(4, Minority::End);
    remove(&mut members[0], &[3], Departure::Lost).unwrap();
    gossip(&mut members[..2]);
    assert!(!members[0].is_decided() && !members[1].is_decided());
    gossip(&mut members[..3]);
    assert!(
        members[..3].iter().all(|it| it.is_decided() && it.tenures().seated() == seats(&[0, 1, 2]))
    );
    let ballot = members[0].ballot().clone();
    assert_eq!(take(&mut members[3], &ballot), Err(Defeat::Unseated));
}

#[test]
fn half_is_no_majority_unless_the_game_plays_on() {
    for (count, lost) in [(2, &[1][..]), (3, &[1, 2]), (4, &[2, 3])] {
        assert_eq!(
            remove(&mut founded(count, Minority::End)[0], lost, Departure::Lost),
            Err(Defeat::NoMajority)
        );
        let member = &mut founded(count, Minority::PlayOn)[0];
        assert!(remove(member, lost, Departure::Lost).is_ok() && !member.has_majority());
    }
}

#[test]
fn losses_count_against_the_last_roster_that_is_known_to_be_decided() {
    let mut hasty = founded(4, Minority::End);
    remove(&mut hasty[0], &[3], Departure::Lost).unwrap();
    let mut patient = hasty.clone();
    assert_eq!(remove(&mut hasty[0], &[2], Departure::Lost), Err(Defeat::NoMajority));
    gossip(&mut patient[..3]);
    assert!(remove(&mut patient[0], &[2], Departure::Lost).is_ok());
}

#[test]
fn a_match_outlives_all_who_say_goodbye() {
    let member = &mut founded(4, Minority::End)[0];
    (1..4).for_each(|seat| _ = remove(member, &[seat], GOODBYE).unwrap());
    assert!(member.is_decided() && member.is_indispensable());
}

#[test]
fn those_who_lack_a_tick_that_a_leaver_verified_do_not_go_on() {
    for (verified, expected) in [(100, None), (101, Some(Defeat::NoMajority))] {
        let member = &mut founded(2, Minority::End)[0];
        assert_eq!(
            remove(member, &[1], Departure::Ceded { verified: Tick(verified) }).err(),
            expected
        );
    }
}

#[test]
fn a_newcomer_counts_against_those_who_lose_it_before_they_hear_its_vote() {
    let mut members = founded(2, Minority::End);
    let admission = members[0].admission(seats(&[2, 3]), 9);
    take(&mut members[0], &admission).unwrap();
    gossip(&mut members);
    assert_eq!(remove(&mut members[0], &[2, 3], Departure::Lost), Err(Defeat::NoMajority));
}

#[derive(Clone, Hash)]
struct Process {
    member: Membership,
    incarnation: u32,
    is_running: bool,
    /// Whether it went without having ended for want of a majority, so that its seat can be ceded.
    may_be_ceded: bool,
}

impl Process {
    fn is_seated_in(&self, other: &Self) -> bool {
        other.member.tenures().are_held_by(self.member.own, self.incarnation)
    }
}

/// A match in which anything can happen, as often as the budget allows.
#[derive(Clone, Hash)]
struct Model {
    processes: Vec<Process>,
    decided: BTreeSet<Tenures>,
    proposals_left: u8,
}

impl Model {
    fn new(count: u8, minority: Minority, proposals_left: u8) -> Self {
        let process = |(member, incarnation)| Process {
            member,
            incarnation,
            is_running: true,
            may_be_ceded: true,
        };
        let processes = founded(count, minority).into_iter().zip(1..).map(process).collect();
        Self { processes, decided: BTreeSet::new(), proposals_left }
    }

    fn after(&self, index: usize, ballot: &Ballot) -> Self {
        let mut next = self.clone();
        let process = &mut next.processes[index];
        match take(&mut process.member, ballot) {
            Ok(progress) => {
                next.decided.extend(progress.has_decided.then(|| *process.member.tenures()))
            }
            Err(defeat) => {
                (process.is_running, process.may_be_ceded) = (false, defeat == Defeat::Unseated)
            }
        }
        next
    }

    fn deliveries(&self, index: usize) -> impl Iterator<Item = Self> {
        let to = &self.processes[index];
        let is_outside = to.member.candidates.is_empty();
        // The last ballot of one that has stopped may still be on its way.
        let is_heard = move |from: &&Process| {
            if is_outside { to.is_seated_in(from) } else { from.is_seated_in(to) }
        };
        self.processes
            .iter()
            .filter(is_heard)
            .map(move |from| self.after(index, from.member.ballot()))
    }

    fn proposals(&self, index: usize, found: &mut Vec<Self>) {
        let (own, spent) = (
            &self.processes[index],
            Self { proposals_left: self.proposals_left - 1, ..self.clone() },
        );
        for (place, other) in self.processes.iter().enumerate().filter(|&(place, _)| place != index)
        {
            let seats = other.member.own;
            if other.is_seated_in(own) {
                found.push(spent.after(index, &own.member.removal(seats, Departure::Lost)));
                if other.may_be_ceded && own.is_seated_in(other) || own.member.is_indispensable() {
                    found.push(spent.after(index, &own.member.removal(seats, GOODBYE)));
                    found.last_mut().unwrap().processes[place].is_running = false;
                }
            } else if own.member.is_decided()
                && own.member.tenures().seated().intersection(seats).is_empty()
            {
                let incarnation = self.processes.len() as u32 + 1;
                found.push(spent.after(index, &own.member.admission(seats, incarnation)));
                let member = Membership::outside(seats, own.member.minority);
                let newcomer =
                    Process { member, incarnation, is_running: true, may_be_ceded: true };
                found.last_mut().unwrap().processes.push(newcomer);
            }
        }
    }

    fn successors(&self) -> Vec<Self> {
        let mut found = Vec::new();
        for (index, process) in self.processes.iter().enumerate().filter(|(_, it)| it.is_running) {
            found.extend(self.deliveries(index));
            if self.proposals_left > 0 && !process.member.candidates.is_empty() {
                self.proposals(index, &mut found);
            }
        }
        found
    }

    /// Whether two decided rosters went different ways.
    fn has_forked(&self) -> bool {
        let are_in_order =
            |one: &Tenures, other: &Tenures| [*one, *other].contains(&one.merged(other));
        !self.decided.iter().all(|one| self.decided.iter().all(|other| are_in_order(one, other)))
    }

    /// How many states there are, or `None` if one has forked.
    fn explore(self) -> Option<usize> {
        let (mut seen, mut open) = (BTreeSet::new(), vec![self]);
        while let Some(state) = open.pop() {
            if state.has_forked() {
                return None;
            }
            open.extend(state.successors().into_iter().filter(|next| {
                let mut hasher = DefaultHasher::new();
                next.hash(&mut hasher);
                seen.insert(hasher.finish())
            }));
        }
        Some(seen.len())
    }

    /// Whether a seeded walk comes to a fork.
    fn forks_on_walk(mut self, seed: u64) -> bool {
        for step in 0..80 {
            let mut successors = self.successors();
            // Proposals are the many, and taken evenly they would end every match at once.
            if !retick::mix(seed, 100 + step).is_multiple_of(5) {
                successors.retain(|next| next.proposals_left == self.proposals_left);
            }
            if !successors.is_empty() {
                self = successors.swap_remove(retick::mix(seed, step) as usize % successors.len());
            }
        }
        self.has_forked()
    }
}

#[test]
fn no_order_of_a_few_losses_goodbyes_and_joins_lets_two_rosters_go_on() {
    for (count, proposals) in [(2, 5), (3, 3), (4, 2)] {
        let states = Model::new(count, Minority::End, proposals).explore();
        println!("{count} peers, {proposals} proposals: {states:?} states");
        assert!(states > Some(50), "{count} peers");
    }
}

#[test]
fn no_long_walk_of_many_peers_does_either() {
    assert_eq!(
        (0..150).find(|&seed| Model::new(4 + seed as u8 % 2, Minority::End, 8).forks_on_walk(seed)),
        None
    );
}

#[test]
fn the_search_finds_the_fork_of_peers_that_play_on_as_a_minority() {
    assert_eq!(Model::new(3, Minority::PlayOn, 3).explore(), None);
    assert!((0..150).any(|seed| Model::new(4, Minority::PlayOn, 8).forks_on_walk(seed)));
}
