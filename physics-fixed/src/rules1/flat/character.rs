//! A kinematic character: it slides along walls, climbs slopes and steps, rides platforms and
//! pushes bodies.

use retick::math::{Fx, Vec2};
use retick::{Entity, Stage};

use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::flat::query::{Path, Probe, Target};
use crate::flat::{
    Body, Collider, Controller, Dynamics, Hit, Moved, Space, apply_impulse_at, velocity_at,
};
use crate::format::SLOP;
use crate::material::BodyKind;

/// A character keeps this far from what it touches, so that its casts start in the clear: 1 cm.
const SKIN: i32 = 2 * SLOP;
/// How many surfaces one move may slide along.
const MAX_SLIDES: usize = 4;

pub fn move_character(
    stage: &mut Stage,
    entity: Entity,
    controller: &Controller,
    translation: Vec2,
) -> Result<Moved, PhysicsError> {
    let (body, collider) = stage
        .get::<Body>(entity)
        .zip(stage.get::<Collider>(entity))
        .ok_or(PhysicsError::NoBody(entity))?;
    let (pose, collider) = (body.transform(), *collider);
    PhysicsError::require(
        (Fx::ZERO..=Fx::from_ratio(3, 2)).contains(&controller.max_slope),
        "max_slope",
        "0 to 1.5 radians",
    )?;
    let least = controller.step_height.min(controller.snap_distance).min(controller.push_force);
    PhysicsError::require(
        least >= Fx::ZERO,
        "a character's step_height, snap_distance or push_force",
        "0 or more",
    )?;

    let frozen = stage.is_frozen(entity) || stage.pace_of(entity) == Fx::ZERO;
    let moved = Space::in_stage(stage, |stage, space| {
        let (up, skin) = (controller.up.normalize(), space.units.length_fx(SKIN));
        let probe = Probe::new(&collider.shape, pose, &space.units)?;
        let min_rise = controller.max_slope.cos();
        let mut walker = Walker {
            space,
            controller,
            entity,
            collider: &collider,
            probe,
            up,
            skin,
            min_rise,
            riding: None,
        };
        let moved = if frozen {
            Moved { ground: walker.ground(), ..Moved::default() }
        } else {
            walker.go(stage, translation)
        };
        Ok(Moved { translation: walker.probe.position - pose.position, ..moved })
    })?;
    if let Some(body) = stage.get_mut::<Body>(entity).filter(|_| moved.translation != Vec2::ZERO) {
        body.position += moved.translation;
        body.wake();
    }
    if let Some(wall) = moved.wall {
        push(stage, &wall, controller, translation);
    }
    Ok(moved)
}

/// Brings what blocks the character up to the character's speed, as far as its strength allows.
fn push(stage: &mut Stage, wall: &Hit, controller: &Controller, translation: Vec2) {
    let Some(dynamics) =
        stage.get::<Dynamics>(wall.body).filter(|held| held.kind == BodyKind::Dynamic)
    else {
        return;
    };
    let (rate, up) = (Fx::from_int(stage.tick_rate().into()), controller.up.normalize());
    let away = (up * wall.normal.dot(up) - wall.normal).normalize();
    let lag = (translation * rate - velocity_at(stage, wall.body, wall.point)).dot(away);
    // Less where the push turns the body, or it would overshoot.
    let centre = crate::flat::transform_of(stage, wall.body)
        .unwrap_or_default()
        .transform_point(dynamics.centre_of_mass);
    let lever = if dynamics.lock_rotation {
        Fx::ZERO
    } else {
        (wall.point - centre).cross(away) / dynamics.gyration
    };
    let impulse =
        (lag * dynamics.mass / (Fx::ONE + lever * lever)).min(controller.push_force / rate);
    if impulse > Fx::ZERO && !stage.is_frozen(wall.body) {
        apply_impulse_at(stage, wall.body, away * impulse, wall.point);
    }
}

#[derive(Clone, Copy)]
struct Walker<'a> {
    space: &'a Space<'a>,
    controller: &'a Controller,
    entity: Entity,
    collider: &'a Collider,
    probe: Probe,
    up: Vec2,
    skin: Fx,
    /// How far up the normal of ground points at least.
    min_rise: Fx,
    /// The platform that is carrying it, and so is not in its way.
    riding: Option<Entity>,
}

impl Walker<'_> {
    fn go(&mut self, stage: &Stage, translation: Vec2) -> Moved {
        self.climb_out();
        let rise = translation.dot(self.up);
        let stood = self.ground().filter(|_| rise <= Fx::ZERO);
        let mut moved =
            Moved { wall: self.walk(translation - self.up * rise, stood), ..Moved::default() };
        if rise > Fx::ZERO {
            moved.ceiling = self.slide(self.up * rise, |_, _| false);
            return moved;
        }
        self.slide(self.up * rise, Self::supports);
        moved.ground = self.ground();
        if stood.is_some() && moved.ground.is_none() {
            let mut lower = *self;
            lower.slide(-self.up * self.controller.snap_distance, Self::supports);
            if let Some(ground) = lower.ground() {
                (self.probe, moved.ground) = (lower.probe, Some(ground));
            }
        }
        if let Some(ground) = moved.ground.filter(|ground| !stage.is_frozen(ground.body)) {
            let seconds = stage.tick_seconds() * stage.pace_of(ground.body);
            self.riding = Some(ground.body);
            self.slide(velocity_at(stage, ground.body, ground.point) * seconds, |_, _| false);
        }
        moved
    }

    fn filter(&self) -> Filter {
        Filter { mask: self.collider.layers.mask, ignore: Some(self.entity), ..Filter::default() }
    }

    /// Whether `target` is solid to the character where they meet, given how far apart they are.
    fn is_solid(&self, target: &Target, normal: Vec2, separation: Fx) -> bool {
        let on_top =
            || normal.dot(target.pose.rotation * Vec2::Y) > Fx::HALF && separation >= Fx::ZERO;
        target.collider.layers.meets(self.collider.layers)
            && self.riding != Some(target.body)
            && target.front().is_none_or(|front| normal.dot(front) > Fx::ZERO)
            && (!target.collider.one_way || (!self.controller.drop_through && on_top()))
    }

    /// Leaves whatever has moved into the character since the last tick.
    fn climb_out(&mut self) {
        for _ in 0..MAX_SLIDES {
            let deepest = self.space.best(&self.probe, &Path::default(), self.filter(), |target| {
                let hit = self.space.separation(target, &self.probe)?;
                (hit.distance < self.skin / Fx::TWO
                    && self.is_solid(target, hit.normal, hit.distance))
                .then_some(hit)
            });
            let Some(hit) = deepest else { return };
            self.probe.position += hit.normal * (self.skin - hit.distance);
        }
    }

    /// What the character would first run into. A surface that it only moves along is not in the
    /// way.
    fn obstacle(&self, translation: Vec2) -> Option<Hit> {
        let path = Path::new(translation);
        self.space.best(&self.probe, &path, self.filter(), |target| {
            let hit = self.space.cast(target, &self.probe, &path, SKIN)?;
            let closing = hit.normal.dot(path.direction) < Fx::from_ratio(-1, 10_000);
            let solid = closing
                && self.is_solid(target, hit.normal, hit.distance.min(Fx::ZERO) + self.skin);
            solid.then_some(Hit { distance: hit.distance.max(Fx::ZERO), ..hit })
        })
    }

    /// Moves up to the first obstacle, and returns it with what is left of the move.
    fn advance(&mut self, translation: Vec2) -> Option<(Hit, Vec2)> {
        let hit = if translation == Vec2::ZERO { None } else { self.obstacle(translation) };
        let done = hit.map_or(translation, |hit| translation.normalize() * hit.distance);
        self.probe.position += done;
        hit.map(|hit| (hit, translation - done))
    }

    /// Moves along whatever is in the way until something `stops` it, and returns the first such
    /// surface.
    fn slide(&mut self, translation: Vec2, stops: impl Fn(&Self, &Hit) -> bool) -> Option<Hit> {
        let (mut rest, mut first) = (translation, None);
        for _ in 0..MAX_SLIDES {
            let Some((hit, left)) = self.advance(rest) else { break };
            first = first.or(Some(hit));
            rest = left - hit.normal * left.dot(hit.normal);
            // Turning back would make it shiver in a corner.
            if stops(self, &hit) || rest.dot(translation) <= Fx::ZERO {
                break;
            }
        }
        first
    }

    /// Moves sideways, at the same speed over any ground. Returns the wall that stopped it.
    fn walk(&mut self, sideways: Vec2, stood: Option<Hit>) -> Option<Hit> {
        if self.up == Vec2::ZERO {
            return self.slide(sideways, |_, _| false);
        }
        let (up, mut rest) = (self.up, sideways);
        let mut slope = stood
            .map(|ground| ground.normal)
            .filter(|&normal| self.is_gentle(normal))
            .unwrap_or(up);
        for _ in 0..MAX_SLIDES {
            let (hit, left) = self.advance(rest - up * (rest.dot(slope) / slope.dot(up)))?;
            rest = left - up * left.dot(up);
            if self.is_gentle(hit.normal) {
                slope = hit.normal;
            } else if stood.is_some() && self.step_up(rest) {
                return None;
            } else {
                return Some(hit);
            }
        }
        None
    }

    /// Goes up, across and down, and keeps that only if it ends on a ledge within reach.
    fn step_up(&mut self, sideways: Vec2) -> bool {
        let (mut trial, height) = (*self, self.controller.step_height);
        trial.advance(self.up * height);
        let lifted = trial.probe.position;
        let blocked = trial.advance(sideways).is_some()
            && trial.probe.position.is_within(lifted, self.skin / Fx::TWO);
        let landing = trial.advance(-self.up * height).map(|(hit, _)| hit);
        let stepped = !blocked
            && landing
                .is_some_and(|hit| trial.supports(&hit) && self.height_of(hit.point) <= height);
        if stepped {
            self.probe = trial.probe;
        }
        stepped
    }

    fn ground(&self) -> Option<Hit> {
        self.obstacle(-self.up * self.skin).filter(|hit| self.supports(hit))
    }

    fn is_gentle(&self, normal: Vec2) -> bool {
        normal.dot(self.up) >= self.min_rise
    }

    /// Gentle ground holds the character, and so does the edge of a gentle ledge under its rounded
    /// foot.
    fn supports(&self, hit: &Hit) -> bool {
        let rise = hit.normal.dot(self.up);
        if self.is_gentle(hit.normal) || rise <= Fx::from_ratio(1, 100) {
            return self.is_gentle(hit.normal);
        }
        let above = hit.point
            + (self.up * rise - hit.normal).normalize() * self.skin / Fx::TWO
            + self.up * self.skin;
        let top = self.space.cast_ray(above, -self.up * self.skin * Fx::TWO, self.filter());
        self.height_of(hit.point) <= self.controller.step_height
            && top.is_some_and(|top| top.distance > Fx::ZERO && self.is_gentle(top.normal))
    }

    /// How far `point` is above where the character's foot would rest.
    fn height_of(&self, point: Vec2) -> Fx {
        let (hull, units) = (self.probe.hull(), &self.space.units);
        let lowest = hull
            .corners
            .iter()
            .map(|corner| corner.point.to_length(units).dot(self.up))
            .min()
            .unwrap_or_default();
        (point - self.probe.position).dot(self.up) - lowest
            + units.length_fx(hull.radius as i32)
            + self.skin
    }
}
