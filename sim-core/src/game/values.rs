//! A hash of any value that serde can write, the same on every platform. Replays store it, so it is
//! frozen.

use core::fmt::Error;

use serde::Serialize;
use serde::ser::{self, Serializer};
use twox_hash::XxHash3_64;

use crate::math::mix::mix;

// Each kind of value starts its hash from its own tag.
const NOTHING: u64 = 0;
const SOME: u64 = 1;
const INTEGER: u64 = 2;
const FLOAT: u64 = 3;
const TEXT: u64 = 4;
const GROUP: u64 = 5;

pub(super) fn hash(value: &(impl Serialize + ?Sized)) -> Result<u64, Error> {
    value.serialize(ValueHasher)
}

struct ValueHasher;

/// The hash of a sequence or a map so far.
struct GroupHash {
    /// Of the items, each folded into those before it.
    items: u64,
    /// Of the entries. It is a sum, which has no order.
    entries: u64,
    key: u64,
}

impl GroupHash {
    fn of(variant: &str) -> Result<Self, Error> {
        Ok(Self { items: mix(GROUP, hash(variant)?), entries: 0, key: 0 })
    }

    fn item(&mut self, item: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        hash(item).map(|item| self.items = mix(self.items, item))
    }

    fn entry(&mut self, key: u64, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        hash(value).map(|value| self.entries = self.entries.wrapping_add(mix(key, value)))
    }

    fn total(self) -> Result<u64, Error> {
        Ok(mix(self.items, self.entries))
    }
}

/// An integer counts by its value, whatever its width.
macro_rules! integers {
    ($($method:ident $type:ty),+) => {$(
        fn $method(self, value: $type) -> Result<u64, Error> {
            self.serialize_i128(value.into())
        }
    )+};
}

#[expect(
    clippy::disallowed_types,
    reason = "a float's bits are hashed, and nothing is computed from it"
)]
impl Serializer for ValueHasher {
    type Ok = u64;
    type Error = Error;
    type SerializeSeq = GroupHash;
    type SerializeTuple = GroupHash;
    type SerializeTupleStruct = GroupHash;
    type SerializeTupleVariant = GroupHash;
    type SerializeMap = GroupHash;
    type SerializeStruct = GroupHash;
    type SerializeStructVariant = GroupHash;

    integers!(serialize_bool bool, serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    integers!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);

    fn serialize_i128(self, value: i128) -> Result<u64, Error> {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Result<u64, Error> {
        Ok(mix(mix(INTEGER, value as u64), (value >> 64) as u64))
    }

    fn serialize_f32(self, value: f32) -> Result<u64, Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<u64, Error> {
        Ok(mix(FLOAT, value.to_bits()))
    }

    fn serialize_char(self, value: char) -> Result<u64, Error> {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Result<u64, Error> {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<u64, Error> {
        Ok(mix(TEXT, XxHash3_64::oneshot(value)))
    }

    fn serialize_none(self) -> Result<u64, Error> {
        Ok(NOTHING)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<u64, Error> {
        Ok(mix(SOME, hash(value)?))
    }

    fn serialize_unit(self) -> Result<u64, Error> {
        Ok(NOTHING)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<u64, Error> {
        Ok(NOTHING)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<u64, Error> {
        hash(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<u64, Error> {
        hash(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<u64, Error> {
        hash(&(variant, value))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<GroupHash, Error> {
        GroupHash::of("")
    }

    fn serialize_tuple(self, _: usize) -> Result<GroupHash, Error> {
        GroupHash::of("")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<GroupHash, Error> {
        GroupHash::of("")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<GroupHash, Error> {
        GroupHash::of(variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<GroupHash, Error> {
        GroupHash::of("")
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<GroupHash, Error> {
        GroupHash::of("")
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<GroupHash, Error> {
        GroupHash::of(variant)
    }
}

macro_rules! groups {
    ($($kind:ident { $($methods:tt)+ })+) => {$(
        impl ser::$kind for GroupHash {
            type Ok = u64;
            type Error = Error;

            $($methods)+

            fn end(self) -> Result<u64, Error> {
                self.total()
            }
        }
    )+};
    (items: $($kind:ident $method:ident),+) => {
        groups!($($kind {
            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                self.item(item)
            }
        })+);
    };
    (fields: $($kind:ident),+) => {
        groups!($($kind {
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
                self.entry(hash(name)?, value)
            }
        })+);
    };
}

groups!(items: SerializeSeq serialize_element, SerializeTuple serialize_element);
groups!(items: SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);
groups!(fields: SerializeStruct, SerializeStructVariant);
groups!(SerializeMap {
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        hash(key).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.entry(self.key, value)
    }
});
