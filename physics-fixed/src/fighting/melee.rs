//! Clashes among any number of fighters.

use retick::{Entity, List, State};

use super::{AttackKind, Contact, Playback, Pose, Touch};

/// What one fighter does to another. Both are named by their place among the poses.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clash<'a, E> {
    /// The attacker.
    pub by: usize,
    /// The target.
    pub on: usize,
    /// What reaches the target.
    pub contact: Contact<'a, E>,
}

impl<E> Clone for Clash<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Clash<'_, E> {}

/// What each fighter lands on each other one, by attacker and then by target. It allocates nothing.
///
/// All are judged before any reacts, so the order of the poses changes no result. Strikes trade. A
/// throw fails if its fighter is struck or strikes the target, and breaks if another throw catches
/// its fighter or its target. For two fighters that is [`clash`](super::clash).
pub fn clash_all<'a, E>(poses: &[Pose<'a, E>]) -> impl Iterator<Item = Clash<'a, E>> {
    clash_all_where(poses, |_, _, _| true)
}

/// Like [`clash_all`], for the attacks that `may_land(by, on, attack)` allows: not on a team-mate,
/// say, nor on one of the move's [`Victims`].
pub fn clash_all_where<'a, E>(
    poses: &[Pose<'a, E>],
    may_land: impl Fn(usize, usize, usize) -> bool,
) -> impl Iterator<Item = Clash<'a, E>> {
    let melee = Melee { poses, may_land };
    let pairs = (0..poses.len()).flat_map(|by| (0..poses.len()).map(move |on| (by, on)));
    pairs.filter_map(move |(by, on)| Some(Clash { by, on, contact: melee.contact(by, on)? }))
}

struct Melee<'p, 'a, E, F> {
    poses: &'p [Pose<'a, E>],
    may_land: F,
}

impl<'a, E, F: Fn(usize, usize, usize) -> bool> Melee<'_, 'a, E, F> {
    fn contact(&self, by: usize, on: usize) -> Option<Contact<'a, E>> {
        if let Some(touch) = self.touch(AttackKind::Strike, by, on) {
            return Some(Contact::Strike(touch));
        }
        let touch = self.throw(by, on)?;
        let mut others = (0..self.poses.len()).filter(|&other| other != by);
        let is_contested =
            others.any(|other| self.throw(other, by).or(self.throw(other, on)).is_some());
        Some(if is_contested { Contact::ThrowBreak(touch) } else { Contact::Throw(touch) })
    }

    fn throw(&self, by: usize, on: usize) -> Option<Touch<'a, E>> {
        let strikes = |by, on| self.touch(AttackKind::Strike, by, on).is_some();
        let touch = self.touch(AttackKind::Throw, by, on)?;
        (!strikes(by, on) && !(0..self.poses.len()).any(|other| strikes(other, by)))
            .then_some(touch)
    }

    fn touch(&self, kind: AttackKind, by: usize, on: usize) -> Option<Touch<'a, E>> {
        self.poses[by].first_touch(kind, &self.poses[on], |attack| {
            by != on && (self.may_land)(by, on, attack)
        })
    }
}

/// Whom each attack of a move has landed on, so that one swing hits several fighters once each.
///
/// Keep it beside the [`Playback`], in place of [`Playback::spend`], and reset both when a move
/// starts.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Victims(List<(Entity, u16), { Victims::MAX }>);

impl Victims {
    /// How many fighters one move can land on.
    pub const MAX: usize = 8;

    /// Whether that attack can still land on `target`.
    pub fn may_land(&self, target: Entity, attack: usize) -> bool {
        let held = self.0.iter().find(|(victim, _)| *victim == target);
        held.map_or(!self.0.is_full(), |(_, landed)| landed & Playback::bit(attack) == 0)
    }

    /// Notes that it has.
    pub fn add(&mut self, target: Entity, attack: usize) {
        match self.0.iter_mut().find(|(victim, _)| *victim == target) {
            Some((_, landed)) => *landed |= Playback::bit(attack),
            // A full list lets nothing land on a newcomer, so one who does not fit needs no note.
            None => _ = self.0.push((target, Playback::bit(attack))),
        }
    }
}
