//! An upright capsule that walks: it slides along walls, climbs slopes and steps, and rides
//! platforms.
//!
//! It keeps a skin of air around it. So it never touches an edge that lies flat in the floor, and
//! as every move is a cast, no speed takes it through anything.

use retick::math::{Fx, Transform3, Vec3};
use retick::{Entity, List};

use crate::error::PhysicsError;
use crate::filter::Filter;
use crate::format::SLOP;
use crate::solid::query::Probe;
use crate::solid::{Body, Character, Controller, Ground, Hit, Space};

/// How many surfaces one move can slide along, and how many overlaps it can leave.
const MAX_SLIDES: usize = 5;
/// A surface that a move closes on more slowly than this part of its speed does not stop it.
const GRAZING: Fx = Fx::from_ratio(1, 1 << 20);
/// The least upward part of the normal with which the round foot still stands on an edge.
const EDGE_HOLD: Fx = Fx::from_ratio(1, 20);

/// Where a move got to.
#[derive(Clone, Copy)]
struct Progress {
    position: Vec3,
    velocity: Vec3,
    met_wall: bool,
    hits: [Option<Hit>; MAX_SLIDES],
}

struct Walk<'a> {
    space: &'a Space<'a>,
    controller: &'a Controller,
    probe: Probe,
    filter: Filter,
    /// One more body that stops nothing.
    past: Option<Entity>,
    skin: Fx,
    /// The least upward part of the normal of ground.
    min_rise: Fx,
}

pub fn move_character(
    space: &Space,
    controller: &Controller,
    character: &mut Character,
    seconds: Fx,
    filter: Filter,
    mut on_hit: impl FnMut(&Hit),
) -> Result<(), PhysicsError> {
    controller.check()?;
    let probe = Probe::new(&controller.shape(), Transform3::IDENTITY, &space.units)?;
    let (skin, min_rise) = (space.units.length_fx(SLOP), controller.max_slope.cos() - GRAZING);
    let walk = Walk { space, controller, probe, filter, past: None, skin, min_rise };
    let start = walk.leave_overlaps(walk.ride(character));
    let footing = character.ground.filter(|_| character.velocity.y <= Fx::ZERO);
    let progress = match footing {
        Some(ground) => walk.along_ground(start, level(character.velocity), seconds, ground.normal),
        None => walk.slide(start, character.velocity * seconds, character.velocity, false),
    };
    progress.hits.iter().flatten().for_each(&mut on_hit);

    let reach = if footing.is_some() { controller.snap_distance } else { Fx::ZERO };
    let descends = character.velocity.y <= Fx::ZERO || progress.velocity.y <= Fx::ZERO;
    let landing = descends.then(|| walk.land(progress.position, reach)).flatten();
    *character = match landing {
        Some((position, hit)) => {
            // A landing takes the fall and leaves the run, so that nothing creeps down a slope.
            let velocity = if progress.met_wall { progress.velocity } else { character.velocity };
            Character { position, velocity: level(velocity), ground: Some(walk.ground(&hit)) }
        }
        None => {
            Character { position: progress.position, velocity: progress.velocity, ground: None }
        }
    };
    character.position = space.units.inside(character.position);
    Ok(())
}

fn level(vector: Vec3) -> Vec3 {
    Vec3 { y: Fx::ZERO, ..vector }
}

/// A level move, raised or lowered into the plane with this normal.
fn onto(normal: Vec3, motion: Vec3) -> Vec3 {
    Vec3 { y: -level(motion).dot(normal) / normal.y, ..motion }
}

/// The part of `motion` that enters none of `planes`.
fn clipped(motion: Vec3, planes: &[Vec3]) -> Vec3 {
    let allowed = |slide: &Vec3| {
        planes.iter().all(|plane| {
            slide.dot(*plane) >= -slide.abs().max_element() * GRAZING / 2 - Fx::EPSILON * 4
        })
    };
    let faces = planes.iter().map(|&plane| motion - plane * motion.dot(plane).min(Fx::ZERO));
    let creases = planes.iter().enumerate().flat_map(|(at, first)| {
        planes[..at]
            .iter()
            .filter_map(|&second| first.cross(second).try_normalize())
            .map(|crease| crease * crease.dot(motion))
    });
    faces
        .chain(creases)
        .filter(allowed)
        .min_by_key(|slide| slide.distance_squared(motion))
        .unwrap_or_default()
}

impl Walk<'_> {
    /// What stops a move, and how far it may go and keep its skin.
    fn obstacle(&self, position: Vec3, motion: Vec3) -> Option<(Hit, Fx)> {
        let direction = motion.try_normalize()?;
        let probe = Probe { position, ..self.probe.clone() };
        let hit = self.space.sweep(&probe, motion, self.filter, |body, normal| {
            normal.dot(direction) < -GRAZING && self.past != Some(body)
        })?;
        Some((hit, hit.distance + self.skin / hit.normal.dot(direction)))
    }

    /// As far along `motion` as is free.
    fn advance(&self, position: Vec3, motion: Vec3) -> Vec3 {
        let hit = self.obstacle(position, motion);
        position + hit.map_or(motion, |(_, free)| motion.normalize() * free.max(Fx::ZERO))
    }

    /// Follows what the platform has done since the last move, however the game or a clock moved
    /// it.
    fn ride(&self, character: &Character) -> Vec3 {
        let carried = character.ground.and_then(|Ground { body, foothold: [own, was], .. }| {
            let motion = self.space.world.get::<Body>(body)?.transform().transform_point(own) - was;
            // The platform itself is already at the end of that way.
            Some(
                Walk { past: Some(body), probe: self.probe.clone(), ..*self }
                    .slide(character.position, motion, Vec3::ZERO, false)
                    .position,
            )
        });
        carried.unwrap_or(character.position)
    }

    /// Steps out of whatever has come within half of its skin, but never through anything else.
    fn leave_overlaps(&self, mut position: Vec3) -> Vec3 {
        for _ in 0..MAX_SLIDES {
            let Some(hit) = self.space.closest(
                &Probe { position, ..self.probe.clone() },
                self.skin / 2,
                self.filter,
            ) else {
                break;
            };
            let next = self
                .slide(position, hit.normal * (self.skin - hit.distance), Vec3::ZERO, false)
                .position;
            if next == std::mem::replace(&mut position, next) {
                break;
            }
        }
        position
    }

    fn slide(&self, position: Vec3, mut motion: Vec3, velocity: Vec3, on_foot: bool) -> Progress {
        let mut progress =
            Progress { position, velocity, met_wall: false, hits: [None; MAX_SLIDES] };
        let mut planes = List::<Vec3, MAX_SLIDES>::new();
        for slot in 0..MAX_SLIDES {
            let Some((hit, free)) = self.obstacle(progress.position, motion) else {
                progress.position += motion;
                break;
            };
            let moved = motion.normalize() * free.max(Fx::ZERO);
            (progress.position, motion, progress.hits[slot]) =
                (progress.position + moved, motion - moved, Some(hit));
            let is_ground = hit.normal.y >= self.min_rise;
            progress.met_wall |= !is_ground;
            // Nothing runs up what is too steep, so to a level move that is upright.
            let climbs = !is_ground
                && hit.normal.y > Fx::ZERO
                && clipped(motion, &[hit.normal]).y > motion.y.max(Fx::ZERO);
            let upright =
                !is_ground && (climbs || on_foot) && level(hit.normal).dot(motion) < Fx::ZERO;
            let _ = planes.push(if upright { level(hit.normal).normalize() } else { hit.normal });
            if is_ground && on_foot {
                motion = onto(hit.normal, motion);
            } else if !on_foot || upright {
                progress.velocity =
                    clipped(progress.velocity, &planes[if on_foot { slot } else { 0 }..]);
            }
            motion = clipped(motion, &planes);
        }
        progress
    }

    /// Runs along the ground, and over a step if that gets further.
    fn along_ground(&self, start: Vec3, velocity: Vec3, seconds: Fx, normal: Vec3) -> Progress {
        let motion = velocity * seconds;
        let plain = self.slide(start, onto(normal, motion), velocity, true);
        if !plain.met_wall || self.controller.step_height == Fx::ZERO {
            return plain;
        }
        // The foot is round, so it must get past its skin to find the step beneath it.
        let stride = motion.normalize() * motion.length().max(self.skin * 3);
        let raised = self.advance(start, Vec3::Y * self.controller.step_height);
        let over = self.slide(raised, stride, velocity, true);
        let gain = |position: Vec3| (position - start).dot(motion.normalize());
        let sole =
            plain.position.y.max(start.y) - self.controller.half_segment - self.controller.radius;
        match self.land(over.position, over.position.y - start.y + self.controller.snap_distance) {
            Some((position, hit))
                if gain(position) > gain(plain.position) + self.skin
                    && hit.point.y - sole <= self.controller.step_height =>
            {
                Progress { position, ..over }
            }
            _ => plain,
        }
    }

    /// Where it stands if there is ground within `reach` below, and that ground.
    fn land(&self, position: Vec3, reach: Fx) -> Option<(Vec3, Hit)> {
        let (hit, free) =
            self.obstacle(position, Vec3::Y * -(reach + self.skin * 2 / self.min_rise))?;
        let normal = if hit.normal.y >= self.min_rise { hit.normal } else { self.tread(&hit)? };
        Some((position - Vec3::Y * free.max(Fx::ZERO), Hit { normal, ..hit }))
    }

    /// The ground just behind an edge that the foot rests on, if it is ground.
    fn tread(&self, edge: &Hit) -> Option<Vec3> {
        let above =
            edge.point - level(edge.normal).normalize() * self.skin + Vec3::Y * self.skin * 8;
        let hit = (edge.normal.y >= EDGE_HOLD)
            .then(|| self.space.cast_ray(above, Vec3::Y * self.skin * -16, self.filter))??;
        (hit.normal.y >= self.min_rise && hit.distance > Fx::ZERO).then_some(hit.normal)
    }

    fn ground(&self, hit: &Hit) -> Ground {
        let foothold = self.space.world.get::<Body>(hit.body).map_or([Vec3::ZERO; 2], |body| {
            let own = body.transform().inverse_transform_point(hit.point);
            [own, body.transform().transform_point(own)]
        });
        Ground { body: hit.body, normal: hit.normal, foothold }
    }
}
