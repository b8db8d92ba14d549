//! What rules 1 keep in the world beside the public components.

use bytemuck::{Pod, Zeroable};
use retick::math::{Fx, Vec2};
use retick::{Entity, Stage, State};

use crate::flat::{Body, wake};

/// The bodies of a joint that was whole at the last step. It outlives the joint, so that they can
/// be let go.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bond(pub [Entity; 2]);

impl Bond {
    /// Has a prediction area cull the two together, unless one is of the level.
    pub fn tether(self, stage: &mut Stage) {
        let roots = self.0.map(|body| stage.root_of(body));
        if roots[0] != roots[1] && self.0.iter().all(|&body| stage.has::<Body>(body)) {
            stage.tether(roots[1], Some(roots[0]));
        }
    }

    pub fn untether(self, stage: &mut Stage) {
        for body in self.0 {
            let eldest = std::iter::successors(Some(body), |&child| stage.parent_of(child)).last();
            stage.tether(eldest.unwrap_or(body), None);
        }
    }
}

/// The impulses that start the next step's solver.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JointLoad {
    /// Holds the anchors together, or in `x` holds one on its axis.
    pub point: Vec2,
    pub angle: Fx,
    pub spring: Fx,
    pub motor: Fx,
    pub lower: Fx,
    pub upper: Fx,
}

/// Two colliders within the margin of each other, and the impulses that start the next step's
/// solver.
#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[state(pod)]
#[repr(C)]
pub(crate) struct Contact {
    pub colliders: [u64; 2],
    /// Along the normal at both points, then along the tangent at both.
    pub impulses: [i32; 4],
    pub ids: [u16; 2],
    pub flags: u32,
}

impl Contact {
    /// It has been reported as begun.
    pub const TOUCHING: u32 = 1;
    pub const SENSOR: u32 = 2;
    /// It is on its way through a one-way platform.
    pub const PASSING: u32 = 4;
    /// In `ids`, for a point that does not exist.
    pub const NO_POINT: u16 = u16::MAX;

    pub fn pair(&self) -> [Entity; 2] {
        self.colliders.map(Entity::from_bits)
    }

    pub fn is_solid(&self) -> bool {
        self.flags & (Self::SENSOR | Self::PASSING) == 0
    }
}

/// Finishes a joint that has been given its `Joint`.
pub(crate) fn join(stage: &mut Stage, joint: Entity, bodies: [Entity; 2]) {
    stage.insert(joint, JointLoad::default());
    bodies.into_iter().for_each(|body| wake(stage, body));
    Bond(bodies).tether(stage);
    stage.edit_list(|bonds| bonds.push(Bond(bodies)));
}
