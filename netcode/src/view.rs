//! What to draw: the world between ticks, smoothed, in glam's types.
#![expect(clippy::disallowed_types, reason = "drawing is where floats begin")]

use retick::engine::{Between, Role};

use retick::math::Fx;
use retick::state::Rotation;
use retick::{Entity, Game, Policy, Prefab, State, Tick, VIEW_LAG_STEPS, World, fx};

use crate::pacing::{Supply, moment, tick_at};
use crate::timeline::Timeline;

/// Where a session's entities are shown from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Showing {
    /// The head, or the verified past for those that are frozen.
    ByPolicy,
    /// The head, which is verified.
    Head,
    /// The verified past, as the head moves unevenly.
    Past,
}

/// The moments that the view shows, moved on by each update. Reading the view changes none of it.
pub(crate) struct ViewClock {
    showing: Showing,
    /// The share of a hidden jump that remains after one tick.
    keep_per_tick_ln: Fx,
    /// From the tick before the head to the head.
    progress: Fx,
    /// The moment at which Relay entities are shown, while there are any.
    past: Option<Fx>,
    supply: Supply,
    /// An error in `past` is steered out over about this many ticks.
    steering_ticks: Fx,
    roles: Vec<Role>,
    /// The moment at which Relay entities were last drawn, if any were.
    seen: Option<Fx>,
    /// What `seen` was when the first command that waits for the next input was given.
    aimed_at: Option<Fx>,
    view_lag: u8,
}

impl ViewClock {
    /// A jump is eased to a twentieth over `ease_ticks`.
    pub fn new(ease_ticks: Fx, tick_rate: u16) -> Self {
        // e^-3 is about a twentieth.
        let (progress, keep_per_tick_ln) = (Fx::ONE, fx!(-3) / ease_ticks.max(fx!(0.01)));
        Self {
            showing: Showing::Head,
            keep_per_tick_ln,
            progress,
            past: None,
            supply: Supply::new(tick_rate),
            steering_ticks: (Fx::from(tick_rate) * 4 / 15).max(Fx::TWO),
            roles: Vec::new(),
            seen: None,
            aimed_at: None,
            view_lag: 0,
        }
    }

    /// Fades the jumps that earlier updates hid. A jump hidden after this is shown from its very
    /// start.
    #[inline]
    pub fn fade<G: Game>(&self, timeline: &mut Timeline<G>, elapsed_ticks: Fx) {
        if timeline.easing.is_easing() {
            timeline.easing.decay((self.keep_per_tick_ln * elapsed_ticks).exp());
        }
    }

    #[inline]
    pub fn refresh<G: Game>(
        &mut self,
        timeline: &mut Timeline<G>,
        showing: Showing,
        [clock, elapsed_ticks, progress]: [Fx; 3],
    ) {
        (self.showing, self.progress) = (showing, progress);
        timeline.ease_rollback(progress);
        if self.showing == Showing::ByPolicy {
            timeline.assign_roles(&mut self.roles);
        } else {
            self.roles.clear();
        }
        if self.roles.is_empty()
            && self.showing != Showing::Past
            && timeline.easing.relayed().is_empty()
        {
            (self.past, self.seen) = (None, None);
        } else {
            self.follow_past(timeline, clock, elapsed_ticks);
        }
    }

    #[inline(never)]
    fn follow_past<G: Game>(&mut self, timeline: &mut Timeline<G>, clock: Fx, elapsed_ticks: Fx) {
        let past = self.advance_past([timeline.oldest(), timeline.settled()], clock, elapsed_ticks);
        let (head, before) = (timeline.head(), tick_at(past));
        let after = (before + 1).min(timeline.settled());
        let (easing, [from, to, past_from, past_to]) =
            timeline.easing_with_worlds([head.back(1), head, before, after]);
        let relayed = Between { from: past_from, to: past_to, progress: past - past.floor() };
        easing.follow(&self.roles, Between { from, to, progress: self.progress }, relayed);
        self.seen = (!easing.relayed().is_empty()).then_some(past);
    }

    /// Moves the past on at nearly the speed of time, toward what the settled ticks can sustain.
    fn advance_past(&mut self, [oldest, settled]: [Tick; 2], clock: Fx, elapsed_ticks: Fx) -> Fx {
        // After a snapshot or an outage the old supply says nothing, and making up so much would
        // take seconds.
        let most_behind = self.supply.most_behind_ticks() * fx!(1.25);
        let kept = self
            .past
            .filter(|&past| past > moment(oldest) && moment(settled) - past <= most_behind);
        if kept.is_none() {
            self.supply.reset();
        }
        let target = self.supply.trusted(clock, settled) - fx!(0.25);
        let drifting = kept.map_or(target, |past| past + elapsed_ticks);
        let past = drifting
            + ((target - drifting) / self.steering_ticks).clamp(fx!(-0.1), fx!(0.1))
                * elapsed_ticks;
        *self.past.insert(past.min(moment(settled)).max(Fx::ZERO))
    }

    /// A command was given. It was aimed at this frame, though its tick may be some frames away.
    pub fn note_command(&mut self) {
        self.aimed_at = self.aimed_at.or(self.seen);
    }

    /// How far before the start of `tick` Relay entities were last drawn, in steps of at most
    /// `most`.
    #[inline]
    pub fn view_lag(&mut self, tick: Tick, most: u8) -> u8 {
        let aimed_at = self.aimed_at.take();
        let Some(past) = aimed_at.or(self.seen).filter(|_| most > 0) else { return 0 };
        let steps = ((moment(tick.back(1)) - past) * i32::from(VIEW_LAG_STEPS)).max(Fx::ZERO);
        // Every change costs bits, so between commands it holds while it is nearly right.
        if aimed_at.is_some() || (steps - Fx::from(self.view_lag)).abs() > Fx::ONE {
            self.view_lag = steps.round_int().min(u8::MAX.into()) as u8;
        }
        self.view_lag.min(most)
    }
}

/// Where an entity is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Its `#[state(position)]` field. In 2D, z is 0.
    pub position: glam::Vec3,
    /// Its `#[state(rotation)]` field, or none at all. In 2D it turns about z.
    pub rotation: glam::Quat,
}

impl Pose {
    /// The position in the plane.
    pub fn xy(&self) -> glam::Vec2 {
        self.position.truncate()
    }

    /// The position as `[x, y, z]` and the rotation as `[x, y, z, w]`, for an engine with another
    /// glam or none.
    pub fn to_floats(&self) -> ([f32; 3], [f32; 4]) {
        (self.position.to_array(), self.rotation.to_array())
    }

    /// The position and the rotation, for any maths library that takes `mint`.
    #[cfg(feature = "mint")]
    pub fn to_mint(&self) -> (mint::Vector3<f32>, mint::Quaternion<f32>) {
        (self.position.to_array().into(), self.rotation.to_array().into())
    }

    /// The turn about z, in radians.
    pub fn angle(&self) -> f32 {
        (self.rotation * glam::Vec3::X).truncate().to_angle()
    }
}

/// The world as it should be drawn after the last update.
///
/// Fields marked `#[state(blend)]` are interpolated between ticks, and a rollback's jump is eased
/// out. Relay and culled entities are drawn between verified ticks, a little in the past.
pub struct View<'a, G: Game> {
    pub(crate) timeline: &'a Timeline<G>,
    pub(crate) view_clock: &'a ViewClock,
}

impl<G: Game> Clone for View<'_, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G: Game> Copy for View<'_, G> {}

impl<'a, G: Game> View<'a, G> {
    fn past(self) -> Option<Between<'a>> {
        let (past, timeline) = (self.view_clock.past?, self.timeline);
        let (before, after) = (tick_at(past), (tick_at(past) + 1).min(timeline.settled()));
        Some(Between {
            from: timeline.world(before),
            to: timeline.world(after),
            progress: past - past.floor(),
        })
    }

    fn live(self) -> Between<'a> {
        let (head, progress) = (self.timeline.head(), self.view_clock.progress);
        let [from, to] = self.timeline.ahead().map_or_else(
            || [head.back(1), head].map(|tick| self.timeline.world(tick)),
            <[_; 2]>::each_ref,
        );
        let live = Between { from, to, progress };
        self.past().filter(|_| self.view_clock.showing == Showing::Past).unwrap_or(live)
    }

    /// The worlds from which `entity` is drawn.
    fn moment_of(self, entity: Entity) -> Between<'a> {
        let live = self.live();
        match self.past().filter(|_| self.is_relayed(entity)) {
            Some(past) if past.to.contains(entity) => past,
            // It is newer than the past, so it waits where it was spawned.
            Some(past) => {
                let mut later = (past.to.tick().0..=live.to.tick().0)
                    .map(|tick| self.timeline.world(Tick(tick)));
                let first = later.find(|world| world.contains(entity)).unwrap_or(past.to);
                Between { from: first, to: first, progress: Fx::ONE }
            }
            None if self.timeline.ahead().is_some() => live,
            None => Between {
                from: self.timeline.soft.previous_world(entity).unwrap_or(live.from),
                ..live
            },
        }
    }

    /// The entities to draw, each with its prefab.
    pub fn entities(self) -> impl Iterator<Item = (Entity, Prefab)> {
        let live = self.live().to;
        let lingering =
            self.timeline.easing.relayed().iter().filter(move |&&entity| !live.contains(entity));
        let all = live.iter::<Prefab>().map(|(entity, _)| entity).chain(lingering.copied());
        all.filter_map(move |entity| Some((entity, self.moment_of(entity).to.prefab_of(entity)?)))
    }

    /// The entity's `T`, as drawn.
    pub fn get<T: State>(self, entity: Entity) -> Option<T> {
        self.timeline.easing.get(entity, self.moment_of(entity))
    }

    /// Each entity that has a `T`, with that as drawn.
    pub fn iter<T: State>(self) -> impl Iterator<Item = (Entity, T)> {
        self.entities().filter_map(move |(entity, _)| Some((entity, self.get(entity)?)))
    }

    /// Where the entity is drawn, if it has a position.
    pub fn pose(self, entity: Entity) -> Option<Pose> {
        let (position, rotation) = self.timeline.easing.pose(entity, self.moment_of(entity));
        let rotation = match rotation {
            Some(Rotation::Plane(turn)) => turn.to_glam(),
            Some(Rotation::Space(turn)) => turn.to_glam(),
            None => glam::Quat::IDENTITY,
        };
        Some(Pose { position: position?.to_glam(), rotation })
    }

    /// The world from which the entity is drawn, for what [`get`](Self::get) cannot read: its
    /// owner, its effects.
    pub fn world_of(self, entity: Entity) -> &'a World {
        self.moment_of(entity).to
    }

    /// Whether the entity is drawn from the verified past, by its policy or because it is culled.
    pub fn is_relayed(self, entity: Entity) -> bool {
        self.timeline.easing.is_relayed(entity)
    }

    /// The entity's policy on this node.
    pub fn policy(self, entity: Entity) -> Option<Policy> {
        self.timeline.runner.policies().policy_of(self.moment_of(entity).to, entity)
    }

    /// The moment at which predicted entities are drawn, in ticks.
    pub fn time_ticks(self) -> f64 {
        let live = self.live();
        moment(live.from.tick()).lerp(moment(live.to.tick()), live.progress).to_f64()
    }

    /// The moment at which Relay entities are drawn, in ticks.
    pub fn relay_time_ticks(self) -> f64 {
        self.view_clock.past.map_or_else(|| self.time_ticks(), Fx::to_f64)
    }

    /// The newest predicted world, for what needs no smoothing: a score, a health bar.
    pub fn predicted(self) -> &'a World {
        self.timeline.world(self.timeline.head())
    }

    /// The newest verified world.
    pub fn verified(self) -> &'a World {
        self.timeline.world(self.timeline.verified())
    }
}
