//! What the pipeline keeps in the world beside a dimension's public components. `D` keeps each
//! dimension's apart.

use bytemuck::TransparentWrapper;
use retick::math::{Fx, Vec3};
use retick::{Entity, State};

use crate::events::ContactEvent;
use crate::format::{LENGTH_BITS, Units};
use crate::joint::JointBreak;
use crate::solver::Impulses;

/// A contact between two things at rest. These have a list of their own, which a tick need not save
/// or visit. With it are its moving bodies, which must be found and woken even if a collider is
/// gone.
#[derive(State, Clone, Copy)]
pub(crate) struct Dormant<C>(pub C, pub [Option<Entity>; 2]);

/// A sensor and what was in it at the end of the last step.
#[derive(State, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Overlap<const D: usize>(pub [Entity; 2]);

#[derive(State, Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(crate) struct Heard<const D: usize>(pub ContactEvent);

#[derive(State, Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(crate) struct Broken<const D: usize>(pub JointBreak);

/// The linear and the angular acceleration that forces give a body during the next step.
#[derive(State, Clone, Copy)]
pub(crate) struct Thrust<const D: usize> {
    pub body: Entity,
    pub accelerations: [Vec3; 2],
}

/// The bodies of a joint that was whole at the last step. It outlives the joint, so that they can
/// be let go.
#[derive(State, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bond<const D: usize> {
    pub bodies: [Entity; 2],
    /// The entity that it tethered, and to which.
    pub tether: Option<[Entity; 2]>,
}

/// What a joint ended its last step with.
#[derive(State, Clone, Copy)]
pub(crate) struct Load<const D: usize, const A: usize> {
    pub impulses: Impulses<D, A>,
    /// The reduced mass and the rim in whose terms the impulses are.
    pub mass: Fx,
    pub rim_bits: u32,
    /// A digest of the joint and the poses of its bodies when they fell asleep.
    pub seal: u32,
}

impl<const D: usize, const A: usize> Load<D, A> {
    pub const NONE: Self =
        Self { impulses: Impulses::NONE, mass: Fx::ZERO, rim_bits: LENGTH_BITS, seal: 0 };

    /// The force and the torque on the second body, in the game's units.
    pub fn reaction(&self, units: &Units) -> [Vec3; 2] {
        let force = |impulse: Option<&i32>| {
            impulse.map_or(Fx::ZERO, |&impulse| {
                units.speed_fx(impulse) * units.substep_rate * self.mass
            })
        };
        // The rim is bounded since a snapshot may hold any.
        let rim = units.length_fx(1 << self.rim_bits.min(30));
        [
            [0, 1, 2].map(|at| force(self.impulses.force.get(at))).into(),
            [0_usize, 1, 2]
                .map(|at| force(self.impulses.torque.get(at.wrapping_sub(3 - A))) * rim)
                .into(),
        ]
    }
}
