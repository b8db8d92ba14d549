//! `State` for the maths types, and how each of them blends.

use super::merge::merge_turns;
use super::{Conflict, DecodeError, Layout, Rotation, State, pod_bytes};
use crate::math::{Fx, Quat, Rot2, Transform2, Transform3, Vec2, Vec3};

impl State for Fx {
    const LAYOUT: Layout = Layout::Fx;
    const SIZE: usize = 8;
    const BLEND_LANES: usize = 1;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        self.raw().encode(out);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        match i64::decode(bytes)? {
            // Outside the symmetric range, so no arithmetic yields it.
            i64::MIN => Err(DecodeError::Invalid { of: "Fx" }),
            raw => Ok(Self::from_raw(raw)),
        }
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    #[inline]
    fn encoded_in_place(rows: &[Self]) -> Option<&[u8]> {
        pod_bytes(rows)
    }

    #[inline]
    fn difference(&self, from: &Self, out: &mut [Fx]) {
        out[0] = *self - *from;
    }

    #[inline]
    fn nudge(&mut self, by: &[Fx]) {
        *self += by[0];
    }

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        *self =
            Self::saturate(i128::from(self.raw()) + i128::from(new.raw()) - i128::from(old.raw()));
        Ok(())
    }
}

macro_rules! plain_struct {
    ($name:ident { $($field:ident: $ty:ty),* } $($rest:item)*) => {
        impl State for $name {
            const LAYOUT: Layout =
                Layout::Struct(stringify!($name), &[$((stringify!($field), <$ty>::LAYOUT)),*]);
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn encode(&self, out: &mut [u8]) {
                $(self.$field.encode(&mut out[core::mem::offset_of!(Self, $field)..]);)*
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                DecodeError::unless_sized::<Self>(bytes)?;
                Ok(Self {
                    $($field: <$ty>::decode(&bytes[core::mem::offset_of!(Self, $field)..][..<$ty>::SIZE])?),*
                })
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                self == other
            }

            #[inline]
            fn encoded_in_place(rows: &[Self]) -> Option<&[u8]> {
                pod_bytes(rows)
            }

            $($rest)*
        }
    };
}

/// Blends and merges field by field.
macro_rules! blend_fields {
    ($($field:ident at $lane:literal),* of $lanes:literal) => {
        const BLEND_LANES: usize = $lanes;

        #[inline]
        fn difference(&self, from: &Self, out: &mut [Fx]) {
            $(self.$field.difference(&from.$field, &mut out[$lane..]);)*
        }

        #[inline]
        fn nudge(&mut self, by: &[Fx]) {
            $(self.$field.nudge(&by[$lane..]);)*
        }

        fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
            $(self.$field.merge(&new.$field, &old.$field)?;)*
            Ok(())
        }
    };
}

macro_rules! placed {
    (position: $position:expr) => {
        const HAS_POSITION: bool = true;

        #[inline]
        fn marked_position(&self) -> Option<Vec3> {
            let position: fn(&Self) -> Vec3 = $position;
            Some(position(self))
        }
    };
    (rotation: $rotation:expr) => {
        const HAS_ROTATION: bool = true;

        #[inline]
        fn marked_rotation(&self) -> Option<Rotation> {
            let rotation: fn(&Self) -> Rotation = $rotation;
            Some(rotation(self))
        }
    };
}

plain_struct! {
    Vec2 { x: Fx, y: Fx }
    blend_fields!(x at 0, y at 1 of 2);
    placed!(position: |at| at.extend(Fx::ZERO));
}

plain_struct! {
    Vec3 { x: Fx, y: Fx, z: Fx }
    blend_fields!(x at 0, y at 1, z at 2 of 3);
    placed!(position: |at| *at);
}

plain_struct! {
    Rot2 { cos: Fx, sin: Fx }
    placed!(rotation: |turn| Rotation::Plane(*turn));

    const BLEND_LANES: usize = 1;

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        merge_turns(self, new, old, |held, new, old| (new * old.inverse() * held).normalize());
        Ok(())
    }

    fn difference(&self, from: &Self, out: &mut [Fx]) {
        out[0] = if self == from { Fx::ZERO } else { (*self * from.inverse()).angle() };
    }

    fn nudge(&mut self, by: &[Fx]) {
        if by[0] != Fx::ZERO {
            *self = (Self::from_angle(by[0]) * *self).normalize();
        }
    }
}

plain_struct! {
    Quat { x: Fx, y: Fx, z: Fx, w: Fx }
    placed!(rotation: |turn| Rotation::Space(*turn));

    const BLEND_LANES: usize = 3;

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        merge_turns(self, new, old, |held, new, old| (new * old.inverse() * held).normalize());
        Ok(())
    }

    fn difference(&self, from: &Self, out: &mut [Fx]) {
        let turn = if self == from { Vec3::ZERO } else { (*self * from.inverse()).to_scaled_axis() };
        turn.difference(&Vec3::ZERO, out);
    }

    fn nudge(&mut self, by: &[Fx]) {
        let turn = Vec3::new(by[0], by[1], by[2]);
        if turn != Vec3::ZERO {
            *self = (Self::from_scaled_axis(turn) * *self).normalize();
        }
    }
}

plain_struct! {
    Transform2 { position: Vec2, rotation: Rot2 }
    blend_fields!(position at 0, rotation at 2 of 3);
    placed!(position: |pose| pose.position.extend(Fx::ZERO));
    placed!(rotation: |pose| Rotation::Plane(pose.rotation));
}

plain_struct! {
    Transform3 { position: Vec3, rotation: Quat }
    blend_fields!(position at 0, rotation at 3 of 6);
    placed!(position: |pose| pose.position);
    placed!(rotation: |pose| Rotation::Space(pose.rotation));
}
