//! A collider as a step reads it, whether it moves or not.

use retick::math::{Fx, Vec3};
use retick::{Entity, World};

use super::changes::digest;
use super::dimension::{ColliderForm, Dimension, ShapeSize, per_axis};
use crate::format::{LENGTH_BITS, MARGIN, RESPONSE_BITS, SLOP, TOP_SPEED, Units, root};
use crate::material::{Group, Layers};
use crate::vector::{V3, mul};

/// What moves further than this in a tick is swept: half its thickness, and 1 to 25 cm.
#[inline(always)]
pub(super) fn far_travel(thickness: i32) -> i64 {
    (thickness / 2).clamp(MARGIN / 2, 1 << (LENGTH_BITS - 2)).into()
}

/// The wear of a contact that is not to be kept.
pub(super) const WORN: i32 = 1 << 28;

/// 1 cm, and less for small things.
fn most_wear(thickness: i64, units: &Units) -> i32 {
    let length = (thickness / 8).clamp((SLOP / 10).into(), (MARGIN / 2).into());
    // From a Q20 length to a sum of Q18 speeds over substeps, which is what wear is held as.
    ((length * i64::from(units.substep_rate)) >> 2).min((WORN - 1).into()) as i32
}

/// The further components of a collider: its own, or else its body's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Extras {
    group: Option<Group>,
    surface: Option<(Fx, Vec3)>,
}

impl Extras {
    #[inline]
    pub fn of<S: Dimension>(world: &World, collider: Entity, body: Entity) -> Self {
        let groups = world.column::<Group>();
        let of = |entity| Self {
            group: groups.get(entity).copied(),
            surface: S::surface(world, entity),
        };
        let own = of(collider);
        let inherited = if collider == body { own } else { of(body) };
        Self { group: own.group.or(inherited.group), surface: own.surface.or(inherited.surface) }
    }
}

/// What every pair reads comes first, in 64 bytes.
#[repr(C)]
pub(crate) struct Piece<S: Dimension> {
    pub entity: Entity,
    /// Its body's, as in a `BodySpec`.
    pub mass: u64,
    pub layers: Layers,
    pub group: Option<Group>,
    pub sensor: bool,
    pub one_way: bool,
    pub has_belt: bool,
    pub is_ball: bool,
    pub digest: u32,
    /// All three in Q8.24.
    pub friction: i32,
    pub restitution: i32,
    pub rolling: i32,
    /// How much wear its contacts take before their geometry is found anew.
    pub most_wear: i32,
    /// How far it reaches from its origin, and then as in a [`ShapeSize`].
    pub reach: i32,
    pub thickness: i32,
    pub radius: i32,
    pub middle: [i32; 3],
    pub body: Entity,
    pub conveyor: [i32; 3],
    /// Where the shape's origin is in its body.
    pub origin: [i32; 3],
    /// The centre, from the body's origin, and the half extents of a box around the shape less its
    /// rounding.
    pub core: [[i32; 3]; 2],
    pub shape: S::Shape,
}

impl<S: Dimension> Piece<S> {
    pub(super) fn new(
        [entity, body]: [Entity; 2],
        form: ColliderForm<S>,
        extras: &Extras,
        pool: &[S::Corner],
        units: &Units,
    ) -> Self {
        let view = S::view(&form.shape, pool);
        let ShapeSize { middle, thickness, radius, is_ball } = S::size(view);
        let [low, high] = [-1, 1].map(|sign| {
            per_axis::<S, _>(|axis| {
                S::reach(view, [V3::X, V3::Y, V3::Z][axis].signed(sign)) - radius
            })
        });
        let centre = form.origin + V3(per_axis::<S, _>(|axis| (high[axis] - low[axis]) / 2));
        // The 2 covers the rounding of both halvings.
        let half = V3(per_axis::<S, _>(|axis| (high[axis] + low[axis]) / 2 + 2));
        let ratio = |value: Fx, most: i64| {
            (value.raw() >> (32 - RESPONSE_BITS)).clamp(0, most << RESPONSE_BITS) as i32
        };
        let (rolling, conveyor) = extras.surface.unwrap_or_default();
        // The digest takes in the units too, since a contact's words are in their terms.
        let plain = extras.group.is_none() && extras.surface.is_none();
        let all =
            if plain { form.digest } else { digest(form.digest, &(extras.group, extras.surface)) };
        Self {
            entity,
            body,
            mass: 0,
            most_wear: most_wear(thickness, units),
            layers: form.layers,
            group: extras.group,
            sensor: form.sensor,
            one_way: form.one_way,
            has_belt: conveyor != Vec3::ZERO,
            is_ball,
            digest: retick::mix(all, (units.substep_rate as u64) << 8 | u64::from(units.scale_bits))
                as u32,
            friction: ratio(form.material.friction, 4),
            restitution: ratio(form.material.restitution, 4),
            rolling: ratio(rolling, 1),
            conveyor: conveyor
                .to_array()
                .map(|part| units.speed(part).clamp(-TOP_SPEED, TOP_SPEED)),
            thickness: thickness as i32,
            radius: radius as i32,
            reach: S::reach_from(view, V3::ZERO).min(i32::MAX.into()) as i32,
            middle: middle.words(),
            origin: form.origin.words(),
            core: [centre.words(), half.words()],
            shape: form.shape,
        }
    }

    /// The same, with its corners in another pool.
    pub(super) fn moved(&self, pool: &[S::Corner], out: &mut Vec<S::Corner>) -> Self {
        Self { shape: S::turn_shape(&self.shape, pool, S::UNTURNED, out), ..*self }
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        match self.group {
            Some(group) if other.group == self.group => matches!(group, Group::Together(_)),
            _ => self.layers.meets(other.layers),
        }
    }

    #[inline(always)]
    pub fn friction_with(&self, other: &Self) -> i32 {
        if self.friction == other.friction {
            self.friction
        } else {
            root(i64::from(self.friction) * i64::from(other.friction)) as i32
        }
    }

    /// The lever with which the load resists rolling.
    #[inline(always)]
    pub fn rolling_with(&self, other: &Self) -> i32 {
        let resistance = self.rolling.max(other.rolling);
        if resistance == 0 {
            0
        } else {
            mul(self.radius.max(other.radius).into(), i64::from(resistance) << 6) as i32
        }
    }
}
