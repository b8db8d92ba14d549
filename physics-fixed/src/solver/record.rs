//! A contact as the world holds it between ticks. The solver reads and writes these very words.

use bytemuck::{Pod, Zeroable};
use retick::{Entity, State};

/// Two colliders within the margin of each other. [`ContactLayout`] gives the meaning of its words.
pub(crate) trait StoredContact: State + Pod + Default {
    fn head(&self) -> &Head;
    fn head_mut(&mut self) -> &mut Head;
    fn words(&self) -> &[i32];
    fn words_mut(&mut self) -> &mut [i32];
}

/// Declares the [`StoredContact`] of a dimension.
macro_rules! contact {
    ($name:ident, $dimension:literal) => {
        #[derive(retick::State, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[state(pod)]
        #[repr(C)]
        pub(crate) struct $name {
            head: $crate::solver::Head,
            words: [i32; $crate::solver::ContactLayout::<$dimension>::WORDS],
        }

        impl Default for $name {
            fn default() -> Self {
                bytemuck::Zeroable::zeroed()
            }
        }

        impl $crate::solver::StoredContact for $name {
            #[inline(always)]
            fn head(&self) -> &$crate::solver::Head {
                &self.head
            }

            #[inline(always)]
            fn head_mut(&mut self) -> &mut $crate::solver::Head {
                &mut self.head
            }

            #[inline(always)]
            fn words(&self) -> &[i32] {
                &self.words
            }

            #[inline(always)]
            fn words_mut(&mut self) -> &mut [i32] {
                &mut self.words
            }
        }
    };
}
pub(crate) use contact;

#[derive(State, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[state(pod)]
#[repr(C)]
pub(crate) struct Head {
    pub colliders: [u64; 2],
    /// A digest of both colliders and their poses as the step left them. While it holds, so does
    /// the geometry.
    pub seal: u32,
    /// Which triangle of a mesh the second collider is.
    pub facet: u32,
    pub points: u32,
    pub flags: u32,
}

impl Head {
    /// It has been reported as begun.
    pub const TOUCHING: u32 = 1;
    /// It is on its way through a one-way platform.
    pub const PASSING: u32 = 2;

    #[inline(always)]
    pub fn pair(&self) -> [Entity; 2] {
        self.colliders.map(Entity::from_bits)
    }

    #[inline(always)]
    pub fn is_solid(&self) -> bool {
        self.flags & Self::PASSING == 0
    }
}

/// Where each thing begins among a contact's words. Vectors are along the world's axes.
pub(crate) struct ContactLayout<const D: usize>;

impl<const D: usize> ContactLayout<D> {
    /// The most points of a manifold.
    pub const POINTS: usize = 2 * (D - 1);
    /// The separation of each point.
    pub const GAPS: usize = 0;
    /// The impulse of a substep: along the normal at each point, then of friction, then against
    /// turning.
    pub const PUSHES: usize = Self::POINTS;
    pub const FRICTION: usize = 2 * Self::POINTS;
    pub const TURNING: usize = Self::FRICTION + D;
    /// How far the two have moved on each other since the geometry was found, as a sum of speeds
    /// over substeps.
    pub const WEAR: usize = Self::TURNING + 2 * D - 3;
    /// In three dimensions, the radius of the patch.
    pub const SPREAD: usize = Self::WEAR + 1;
    /// From the first collider to the second. The solver changes nothing from here on.
    pub const NORMAL: usize = Self::SPREAD.next_multiple_of(4);
    /// From the first body's centre to the second's.
    pub const OFFSET: usize = Self::NORMAL + D;
    /// From the first body's centre to each point.
    pub const ARMS: usize = Self::OFFSET + D;
    pub const WORDS: usize = (Self::ARMS + Self::POINTS * D).next_multiple_of(4);

    pub(super) const HEAD_QUADS: usize = size_of::<Head>() / 16;
    pub(super) const QUADS: usize = Self::HEAD_QUADS + Self::WORDS / 4;
}

/// What the solver needs of a contact beyond its record. It holds for one step.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ContactSetup {
    pub slots: [u32; 2],
    /// The part of an impulse that moves the first body.
    pub share: i32,
    pub points: i32,
    /// Both in Q8.24.
    pub friction: i32,
    pub restitution: i32,
    /// The lever with which the load resists rolling.
    pub rolling: i32,
    pub has_belt: i32,
    /// How fast the second surface runs past the first. The solver puts its outcome here.
    pub belt: [i32; 4],
}

impl ContactSetup {
    pub(super) const QUADS: u32 = 3;

    /// After the solver: how fast the two were closing, and whether it pushed them.
    #[inline(always)]
    pub fn outcome(&self) -> (i32, bool) {
        (self.belt[0], self.belt[1] != 0)
    }
}
