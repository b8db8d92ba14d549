//! Values that can be saved, hashed, sent and compared field by field.

pub(crate) mod bytes;
mod geometry;
pub(crate) mod ids;
mod layout;
mod list;
mod merge;
mod outline;
mod player_data;
mod primitives;
mod seats;
pub(crate) mod time;

pub(crate) use layout::{FieldChange, Word};
pub use layout::{Fields, Layout};
pub use list::{List, ListFull};
#[doc(hidden)]
pub use merge::{Conflict, merge_whole};
#[doc(hidden)]
pub use outline::{FieldOutline, OutlineError};
pub use player_data::{DataTooLarge, PlayerData};

use crate::math::{Fx, Quat, Rot2, Vec3};

/// A value with one canonical encoding: [`SIZE`](Self::SIZE) bytes, little-endian, with no
/// alignment padding. Hashes, snapshots, deltas, replays and desync reports all stand on it.
///
/// Derive it. Fields may be integers, `bool`, [`Fx`] and its vectors and rotations,
/// [`Entity`](crate::Entity), enums, `Option`, arrays, pairs, [`List`] and other `State` structs.
///
/// | Mark | On | Meaning |
/// |---|---|---|
/// | `#[state(blend)]` | `Fx`, a vector, a rotation, a struct with such fields | views interpolate it and soft correction eases it |
/// | `#[state(position)]` | `Vec2`, `Vec3`, a transform | where the entity is, for views and the prediction area |
/// | `#[state(rotation)]` | `Rot2`, `Quat`, a transform | how the entity is turned, for views |
/// | `#[state(pod)]` | a `bytemuck::Pod` struct | hash its memory in place, where that is its encoding |
/// | `#[state(whole)]` | a field or a struct that is an id or a bit mask | a [query](crate::Sim::each) never adds up two changes of it |
///
/// ```
/// use retick::prelude::*;
///
/// #[derive(State, Clone, Copy)]
/// struct Ship {
///     #[state(position, blend)]
///     at: Vec2,
///     ammo: u8,
///     target: Option<Entity>,
/// }
/// assert_eq!(Ship::SIZE, 16 + 1 + 9);
/// ```
///
/// Floats, `usize` and heap types are refused when compiling, with the name of the field:
///
/// ```compile_fail
/// #[derive(retick::State, Clone, Copy)]
/// struct Ship { speed: f32 }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not State",
    label = "this cannot be saved and hashed",
    note = "add `#[derive(State, Clone, Copy)]` to it, or use an integer, Fx or List"
)]
pub trait State: Copy + Send + Sync + 'static {
    /// The names and widths of the encoded fields.
    const LAYOUT: Layout;
    /// The length of the encoding in bytes.
    const SIZE: usize;

    /// Writes every one of the first [`SIZE`](Self::SIZE) bytes of `out`.
    ///
    /// # Panics
    /// If `out` is shorter than that.
    fn encode(&self, out: &mut [u8]);

    /// Reads exactly [`SIZE`](Self::SIZE) bytes, and refuses any that `encode` would not write.
    ///
    /// # Errors
    /// If there are more or fewer bytes, a variant or a number is out of range, or an unused byte
    /// is not zero.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;

    /// Whether both have the same encoding.
    fn same(&self, other: &Self) -> bool;

    /// Adds the encoding to the end of `out`.
    fn append_to(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + Self::SIZE, 0);
        self.encode(&mut out[start..]);
    }

    // The rest is written by the derive, for the engine.

    #[doc(hidden)]
    const BLEND_LANES: usize = 0;
    #[doc(hidden)]
    const HAS_POSITION: bool = false;
    #[doc(hidden)]
    const HAS_ROTATION: bool = false;

    /// An enum's variant, by index.
    #[doc(hidden)]
    fn variant(&self) -> u8 {
        0
    }

    /// The memory of `rows`, if that is their encoding on this machine.
    #[doc(hidden)]
    fn encoded_in_place(_rows: &[Self]) -> Option<&[u8]> {
        None
    }

    /// Writes the lanes by which `from` must be nudged to reach `self`.
    #[doc(hidden)]
    fn difference(&self, _from: &Self, _out: &mut [Fx]) {}

    #[doc(hidden)]
    fn nudge(&mut self, _by: &[Fx]) {}

    /// Takes from `new` each field in which it differs from `old`.
    #[doc(hidden)]
    fn adopt(&mut self, new: &Self, old: &Self, blended_too: bool) {
        if (blended_too || Self::BLEND_LANES == 0) && !new.same(old) {
            *self = *new;
        }
    }

    /// Makes the changes that led from `old` to `new`, on top of those that led from `old` to this.
    #[doc(hidden)]
    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        merge_whole(self, new, old)
    }

    #[doc(hidden)]
    fn marked_position(&self) -> Option<Vec3> {
        None
    }

    #[doc(hidden)]
    fn marked_rotation(&self) -> Option<Rotation> {
        None
    }
}

/// The value of a `#[state(rotation)]` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation {
    /// In two dimensions.
    Plane(Rot2),
    /// In three.
    Space(Quat),
}

#[doc(hidden)]
#[inline]
pub fn pod_bytes<T: bytemuck::Pod>(rows: &[T]) -> Option<&[u8]> {
    (cfg!(target_endian = "little") && size_of::<T>() > 0).then(|| bytemuck::cast_slice(rows))
}

/// Why bytes are not the encoding of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// There are too many or too few bytes.
    #[error("{of} takes {expected} bytes, not {found}")]
    Size {
        /// The type's name.
        of: &'static str,
        /// The length of its encoding.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// An enum, an `Option` or a `bool` has no such variant.
    #[error("{of} has no variant {tag}")]
    Variant {
        /// The type's name.
        of: &'static str,
        /// The index given.
        tag: u8,
    },
    /// A value is out of its type's range, or unused bytes are not zero.
    #[error("the bytes are not a valid {of}")]
    Invalid {
        /// The type's name.
        of: &'static str,
    },
}

impl DecodeError {
    #[doc(hidden)]
    #[inline]
    pub fn unless_sized<T: State>(bytes: &[u8]) -> Result<(), Self> {
        if bytes.len() == T::SIZE {
            return Ok(());
        }
        Err(Self::Size { of: T::LAYOUT.name(), expected: T::SIZE, found: bytes.len() })
    }

    #[doc(hidden)]
    #[inline]
    pub fn unless_zero(of: &'static str, unused: &[u8]) -> Result<(), Self> {
        if unused.iter().all(|&byte| byte == 0) { Ok(()) } else { Err(Self::Invalid { of }) }
    }
}
