//! `State` for the language's own types.

use super::{Conflict, DecodeError, Layout, State, merge_whole, pod_bytes};
use crate::math::Fx;

macro_rules! integers {
    ($layout:ident, $add:ident, $subtract:ident: $($int:ty),*) => {$(
        impl State for $int {
            const LAYOUT: Layout = Layout::$layout(size_of::<$int>() as u8);
            const SIZE: usize = size_of::<$int>();

            #[inline]
            fn encode(&self, out: &mut [u8]) {
                out[..Self::SIZE].copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                DecodeError::unless_sized::<Self>(bytes)?;
                Ok(Self::from_le_bytes(core::array::from_fn(|index| bytes[index])))
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                self == other
            }

            #[inline]
            fn encoded_in_place(rows: &[Self]) -> Option<&[u8]> {
                pod_bytes(rows)
            }

            fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
                let change = new.abs_diff(*old);
                *self = if new > old { self.$add(change) } else { self.$subtract(change) };
                Ok(())
            }
        }
    )*};
}

integers!(Unsigned, saturating_add, saturating_sub: u8, u16, u32, u64, u128);
integers!(Signed, saturating_add_unsigned, saturating_sub_unsigned: i8, i16, i32, i64, i128);

impl State for () {
    const LAYOUT: Layout = Layout::Struct("()", &[]);
    const SIZE: usize = 0;

    fn encode(&self, _: &mut [u8]) {}

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)
    }

    fn same(&self, (): &Self) -> bool {
        true
    }
}

impl State for bool {
    const LAYOUT: Layout = Layout::Enum("bool", &[("false", &[]), ("true", &[])]);
    const SIZE: usize = 1;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        out[0] = u8::from(*self);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)?;
        match bytes[0] {
            tag @ 2.. => Err(DecodeError::Variant { of: "bool", tag }),
            tag => Ok(tag == 1),
        }
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

impl<T: State> State for Option<T> {
    const LAYOUT: Layout = Layout::Enum("Option", &[("None", &[]), ("Some", &[("0", T::LAYOUT)])]);
    const SIZE: usize = 1 + T::SIZE;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        out[0] = self.variant();
        match self {
            Some(value) => value.encode(&mut out[1..]),
            None => out[1..Self::SIZE].fill(0),
        }
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)?;
        match bytes[0] {
            0 => DecodeError::unless_zero("Option", &bytes[1..]).map(|()| None),
            1 => T::decode(&bytes[1..]).map(Some),
            tag => Err(DecodeError::Variant { of: "Option", tag }),
        }
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(left), Some(right)) => left.same(right),
            _ => self.is_none() && other.is_none(),
        }
    }

    #[inline]
    fn variant(&self) -> u8 {
        u8::from(self.is_some())
    }

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        match (self, new, old) {
            (Some(held), Some(new), Some(old)) => held.merge(new, old),
            (held, ..) => merge_whole(held, new, old),
        }
    }
}

impl<A: State, B: State> State for (A, B) {
    const LAYOUT: Layout = Layout::Struct("pair", &[("0", A::LAYOUT), ("1", B::LAYOUT)]);
    const SIZE: usize = A::SIZE + B::SIZE;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        self.0.encode(out);
        self.1.encode(&mut out[A::SIZE..]);
    }

    #[inline]
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)?;
        Ok((A::decode(&bytes[..A::SIZE])?, B::decode(&bytes[A::SIZE..])?))
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self.0.same(&other.0) && self.1.same(&other.1)
    }

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        self.0.merge(&new.0, &old.0).and(self.1.merge(&new.1, &old.1))
    }
}

impl<T: State, const N: usize> State for [T; N] {
    const LAYOUT: Layout = Layout::Array(&T::LAYOUT, N);
    const SIZE: usize = N * T::SIZE;
    const BLEND_LANES: usize = N * T::BLEND_LANES;

    #[inline]
    fn encode(&self, out: &mut [u8]) {
        for (index, item) in self.iter().enumerate() {
            item.encode(&mut out[index * T::SIZE..]);
        }
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::unless_sized::<Self>(bytes)?;
        let mut items = [None; N];
        for (index, item) in items.iter_mut().enumerate() {
            *item = Some(T::decode(&bytes[index * T::SIZE..][..T::SIZE])?);
        }
        Ok(items.map(|item| item.expect("every item was decoded above")))
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self.iter().zip(other).all(|(left, right)| left.same(right))
    }

    #[inline]
    fn encoded_in_place(rows: &[Self]) -> Option<&[u8]> {
        T::encoded_in_place(rows.as_flattened())
    }

    fn difference(&self, from: &Self, out: &mut [Fx]) {
        for index in 0..N {
            self[index].difference(&from[index], &mut out[index * T::BLEND_LANES..]);
        }
    }

    fn nudge(&mut self, by: &[Fx]) {
        for (index, item) in self.iter_mut().enumerate() {
            item.nudge(&by[index * T::BLEND_LANES..]);
        }
    }

    fn merge(&mut self, new: &Self, old: &Self) -> Result<(), Conflict> {
        (0..N).try_for_each(|index| self[index].merge(&new[index], &old[index]))
    }

    fn adopt(&mut self, new: &Self, old: &Self, blended_too: bool) {
        for index in 0..N {
            self[index].adopt(&new[index], &old[index], blended_too);
        }
    }
}
