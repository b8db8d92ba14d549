//! The narrow phase: turns pairs of boxes into contacts, and solid contacts into the solver's
//! constraints.

use std::num::Wrapping;

use retick::Entity;
use retick::math::{Fx, Vec2};

use super::constraint::{self, Constraint};
use super::joints::Joints;
use super::ledger::Ledger;
use super::level::{Level, Piece};
use super::motion::Quad;
use super::movers::{Activity, Mover, Movers};
use super::roster::{Build, Roster};
use super::state::Contact;
use crate::broad::Pair;
use crate::flat::geometry::{self, Hull, Local, Manifold, Point, first_touch};
use crate::format::{IMPULSE_CLAMP, MARGIN, ONE, SLOP, Units, round_shift, scale, share_of_first};
use crate::rules1::arithmetic::IMMOVABLE;

/// One collider of a pair.
#[derive(Clone, Copy)]
struct Side<'a> {
    piece: &'a Piece,
    hull: Hull<'a>,
    position: Vec2,
    slot: u32,
    mover: &'a Mover,
    /// None for the level.
    build: Option<&'a Build>,
}

/// All that the narrow phase reads.
pub struct Scene<'a> {
    pub units: &'a Units,
    pub roster: &'a Roster,
    pub level: &'a Level,
    pub movers: &'a Movers,
    /// The entity of each row of `Body`.
    pub bodies: &'a [Entity],
    /// The square of the world's pace.
    pub load_scale: Fx,
    /// Last tick's contacts.
    pub held: &'a [Contact],
}

impl<'a> Scene<'a> {
    /// Fills `ledger` and `constraints`, and lists the rows of the sleeping bodies that were
    /// disturbed.
    pub fn collide(
        &self,
        pairs: &[Pair],
        joints: &Joints,
        ledger: &mut Ledger,
        constraints: &mut Vec<Constraint>,
        disturbed: &mut Vec<u32>,
    ) {
        for &pair in pairs {
            let a = self.moving_side(pair.a);
            let b = match pair.level_leaf() {
                Some(leaf) => self.level_side(leaf),
                None => self.moving_side(pair.b),
            };
            if !can_meet(&a, &b) {
                continue;
            }
            let mut offset = Local::from_length(b.position - a.position, self.units);
            let mut found = collide(&a.hull, &b.hull, offset);
            if found.is_none() && (a.mover.is_fast | b.mover.is_fast) {
                (found, offset) = sweep(
                    [a.hull, b.hull],
                    self.relative_travel(&a, &b),
                    offset,
                    a.piece.sensor | b.piece.sensor,
                );
            }
            let Some(manifold) = &found else { continue };
            let b_body = || {
                pair.level_leaf()
                    .map_or_else(|| self.body(&b), |leaf| self.level.fixtures[leaf as usize].body)
            };
            if joints.keeps_apart([self.body(&a), b_body()]) {
                continue;
            }
            let held = ledger.claim(self.held, [a.piece.entity, b.piece.entity]);
            let contact = self.contact(pair, &a, &b, manifold, held);
            if contact.is_solid() {
                if a.mover.activity == Activity::Asleep && self.disturbs(b.slot) {
                    disturbed.push(a.mover.row);
                } else if b.mover.activity == Activity::Asleep && self.disturbs(a.slot) {
                    disturbed.push(b.mover.row);
                }
                if a.mover.yields | b.mover.yields {
                    constraints.push(Constraint {
                        contact: ledger.len(),
                        ..self.constrain(&a, &b, manifold, offset, contact.impulses)
                    });
                }
            }
            let reach = if contact.flags & Contact::SENSOR == 0 { SLOP.into() } else { 0 };
            ledger.push(
                contact,
                contact.flags & Contact::PASSING == 0 && manifold.separation() <= reach,
            );
        }
    }

    /// Whether the body in `slot` wakes what it touches.
    pub fn disturbs(&self, slot: u32) -> bool {
        let mover = &self.movers.list[slot as usize];
        mover.yields || mover.is_woken || self.movers.velocities[slot as usize] != [0; 4]
    }

    fn body(&self, side: &Side) -> Entity {
        self.bodies[side.mover.row as usize]
    }

    fn moving_side(&self, proxy: u32) -> Side<'a> {
        let proxy = &self.movers.proxies()[proxy as usize];
        let (mover, (outline, pool)) =
            (&self.movers.list[proxy.slot as usize], self.movers.outline(proxy, self.roster));
        let (piece, build) = (
            &self.roster.pieces[proxy.piece as usize],
            Some(&self.roster.builds[mover.row as usize]),
        );
        Side {
            piece,
            hull: outline.hull(pool),
            position: mover.position,
            slot: proxy.slot,
            mover,
            build,
        }
    }

    fn level_side(&self, leaf: u32) -> Side<'a> {
        let (fixture, mover) = (&self.level.fixtures[leaf as usize], &self.movers.list[0]);
        Side {
            piece: &fixture.piece,
            hull: self.level.hull(fixture),
            position: fixture.position,
            slot: 0,
            mover,
            build: None,
        }
    }

    fn relative_travel(&self, a: &Side, b: &Side) -> Local {
        self.movers.free_travel(b.slot, self.units) - self.movers.free_travel(a.slot, self.units)
    }

    /// The record of this contact, with the flags and impulses that carry over from `held`.
    fn contact(
        &self,
        pair: Pair,
        a: &Side,
        b: &Side,
        manifold: &Manifold,
        held: Option<&Contact>,
    ) -> Contact {
        let ids = [
            manifold.points[0].id,
            if manifold.count == 2 { manifold.points[1].id } else { Contact::NO_POINT },
        ];
        let flags = held.map_or(0, |held| held.flags & Contact::TOUCHING);
        let mut contact = Contact {
            colliders: [a.piece.entity.bits(), b.piece.entity.bits()],
            impulses: [0; 4],
            ids,
            flags,
        };
        if a.piece.sensor | b.piece.sensor {
            contact.flags |= Contact::SENSOR;
        } else if (a.piece.one_way | b.piece.one_way)
            && self.passes_through(pair, *a, *b, manifold, held)
        {
            contact.flags |= Contact::PASSING;
        } else if let Some(held) = held {
            // The solver clamps them, so a forged one does no harm.
            let carried = |id: u16| match held.ids {
                [first, _] if first == id => (held.impulses[0], held.impulses[2]),
                [_, second] if second == id => (held.impulses[1], held.impulses[3]),
                _ => (0, 0),
            };
            let (first, second) = (carried(ids[0]), carried(ids[1]));
            contact.impulses = [first.0, second.0, first.1, second.1];
        }
        contact
    }

    /// A one-way platform holds what lands on top, and lets through whatever is inside it already.
    fn passes_through(
        &self,
        pair: Pair,
        a: Side,
        b: Side,
        manifold: &Manifold,
        held: Option<&Contact>,
    ) -> bool {
        let b_rotation = pair
            .level_leaf()
            .map_or(b.mover.rotation(), |leaf| self.level.fixtures[leaf as usize].rotation);
        let from_above =
            |rotation: Local, normal: Local| normal.along(rotation.perp()) > i64::from(ONE / 2);
        let wrong_side = (a.piece.one_way && !from_above(a.mover.rotation(), manifold.normal))
            || (b.piece.one_way && !from_above(b_rotation, -manifold.normal));
        let landing = -self.relative_travel(&a, &b).along(manifold.normal);
        let deepest = match held {
            Some(held) if held.is_solid() => i64::MAX,
            Some(_) => SLOP.into(),
            None => i64::from(MARGIN) + (2 * landing).max(0),
        };
        wrong_side || -manifold.separation() > deepest
    }

    fn constrain(
        &self,
        a: &Side,
        b: &Side,
        manifold: &Manifold,
        offset: Local,
        impulses: Quad,
    ) -> Constraint {
        let (normal, surface) = (manifold.normal, a.piece.surface.against(b.piece.surface));
        let share = share_of_first(a.mass(), b.mass());
        let closing = if a.mover.is_fast | b.mover.is_fast {
            -self.relative_travel(a, b).along(normal)
        } else {
            0
        };
        let responses = [scale(a.spin_response(), share), scale(b.spin_response(), ONE - share)];
        let point = |(at, point): (usize, &Point)| {
            let held =
                [impulses[at], impulses[2 + at]].map(|impulse| paced(impulse, self.load_scale));
            constraint::Point::new(
                levers(a, b, point, normal, offset, closing),
                responses,
                self.units.gap(point.separation as i32),
                held,
            )
        };
        Constraint {
            slots: [a.slot, b.slot],
            pushed_slots: [a.pushed_slot(), b.pushed_slot()],
            normal: [normal.x, normal.y].map(|part| Wrapping(part as i32)),
            share: Wrapping(share),
            friction: Wrapping(surface.friction),
            restitution: Wrapping(surface.restitution),
            points: manifold.points[..manifold.count].iter().enumerate().map(point).collect(),
            ..Constraint::default()
        }
    }
}

/// Impulses are kept as at a pace of 1, so that a stack does not jump when the world's clock
/// changes.
pub fn paced(impulse: i32, factor: Fx) -> i32 {
    if factor == Fx::ONE {
        impulse
    } else {
        (Fx::from_int(impulse) * factor).round_int().clamp(-IMPULSE_CLAMP, IMPULSE_CLAMP)
    }
}

/// Rules 1 drop a second point that is outside the margin.
fn collide(a: &Hull, b: &Hull, offset: Local) -> Option<Manifold> {
    let found = geometry::collide(a, b, offset, MARGIN.into())?;
    let nearest =
        found.points[usize::from(found.points[1].separation < found.points[0].separation)];
    let both = found.points.iter().all(|point| point.separation <= i64::from(MARGIN));
    Some(if both { found } else { Manifold { points: [nearest; 2], count: 1, ..found } })
}

/// The contact that a fast pair will make within this tick, as a gap that the solver lets them
/// close, and the offset at which they meet.
fn sweep(
    [a, b]: [Hull; 2],
    travel: Local,
    offset: Local,
    sensor: bool,
) -> (Option<Manifold>, Local) {
    let (length, direction) = travel.split();
    let Some(distance) = first_touch(&a, &b, offset, direction, length) else {
        return (None, offset);
    };
    let advance = direction.times(distance);
    let mut found = collide(&a, &b, offset + advance);
    if let Some(manifold) = &mut found {
        // A sensor that will be crossed is reported now.
        let closed = if sensor { MARGIN.into() } else { advance.along(manifold.normal) };
        manifold.points.iter_mut().for_each(|point| point.separation -= closed);
    }
    (found, offset + advance)
}

fn levers(a: &Side, b: &Side, point: &Point, normal: Local, offset: Local, closing: i64) -> Quad {
    let [a_normal, a_tangent] = a.levers(point.at, normal, 0);
    let [b_normal, b_tangent] =
        b.levers(point.at - offset, normal, point.separation.min(MARGIN.into()));
    let head_on = |side: &Side, lever: i32| {
        if closing > 0 && side.outruns_its_spin(closing) { 0 } else { lever }
    };
    [head_on(a, a_normal), head_on(b, b_normal), a_tangent, b_tangent]
}

fn can_meet(a: &Side, b: &Side) -> bool {
    let dynamic = |side: &Side| side.build.is_some_and(|build| build.mass != 0);
    (a.mover.activity == Activity::Awake || b.mover.activity == Activity::Awake)
        && (dynamic(a) || dynamic(b) || a.piece.sensor || b.piece.sensor)
        && a.slot != b.slot
        && a.piece.layers.meets(b.piece.layers)
}

impl Side<'_> {
    fn pushed_slot(&self) -> u32 {
        if self.mover.yields { self.slot } else { IMMOVABLE }
    }

    fn mass(&self) -> u64 {
        self.build.filter(|_| self.mover.yields).map_or(0, |build| build.mass)
    }

    fn spin_response(&self) -> i32 {
        self.build.map_or(0, |build| build.spin_response)
    }

    /// Whether a hit that closes this far in a tick would spin the body past its limit. It then
    /// takes the hit through its centre, or it would pivot on the point and carry on through.
    fn outruns_its_spin(&self, closing: i64) -> bool {
        self.mover.is_fast && self.build.is_some_and(|build| closing > 2 << build.rim_bits)
    }

    /// The lever arms, in rims, of a push along the normal and along the tangent at `beyond` past
    /// `point`.
    fn levers(&self, point: Local, normal: Local, beyond: i64) -> [i32; 2] {
        let Some(build) = self.build else { return [0; 2] };
        let arm = point - self.mover.centre();
        let limit = i64::from(ONE) * 3 / 2;
        let in_rims = |moment: i64| round_shift(moment, build.rim_bits).clamp(-limit, limit) as i32;
        // Exactly zero for a ball, so that only friction spins it.
        [
            if build.is_ball { 0 } else { in_rims(arm.cross(normal)) },
            in_rims(arm.dot(normal) + (beyond << 30)),
        ]
    }
}
