//! What an encoding is made of, so that bytes can be named, compared and generated without the
//! type.

use crate::math::Fx;
use crate::math::mix::{mix, name_hash};

/// Named fields, in the order of their encoding.
pub type Fields = &'static [(&'static str, Layout)];

/// The shape of a [`State`](super::State) type's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    /// A signed integer of this many bytes.
    Signed(u8),
    /// A fixed-point number.
    Fx,
    /// An entity's id.
    Entity,
    /// A named struct: its fields one after another.
    Struct(&'static str, Fields),
    /// A named enum: a byte for the variant, its fields, then zeros up to the largest variant.
    Enum(&'static str, &'static [(&'static str, Fields)]),
    /// This many items.
    Array(&'static Layout, usize),
    /// A two-byte length, the items, then zeros up to this capacity.
    List(&'static Layout, usize),
}

/// A run of at most 8 bytes that a delta treats as one number.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub offset: u32,
    pub bytes: u8,
}

/// A field whose value differs between two encodings.
pub(crate) struct FieldChange {
    pub path: String,
    pub values: [String; 2],
}

fn size_of_fields(fields: Fields) -> usize {
    fields.iter().map(|(_, layout)| layout.size()).sum()
}

/// Each field with the offset of its bytes.
fn placed(fields: Fields) -> impl Iterator<Item = (&'static str, Layout, usize)> {
    fields.iter().scan(0, |offset, &(name, layout)| {
        let start = *offset;
        *offset += layout.size();
        Some((name, layout, start))
    })
}

fn list_len(bytes: &[u8]) -> usize {
    usize::from(u16::from_le_bytes([bytes[0], bytes[1]]))
}

impl Layout {
    /// The type's name, without its module or parameters.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Unsigned(bytes) => ["u8", "u16", "u32", "u64", "u128"][bytes.ilog2() as usize],
            Self::Signed(bytes) => ["i8", "i16", "i32", "i64", "i128"][bytes.ilog2() as usize],
            Self::Fx => "Fx",
            Self::Entity => "Entity",
            Self::Struct(name, _) | Self::Enum(name, _) => name,
            Self::Array(..) => "array",
            Self::List(..) => "List",
        }
    }

    /// The length of the encoding in bytes.
    pub fn size(&self) -> usize {
        match *self {
            Self::Unsigned(bytes) | Self::Signed(bytes) => bytes.into(),
            Self::Fx | Self::Entity => 8,
            Self::Struct(_, fields) => size_of_fields(fields),
            Self::Enum(_, variants) => {
                1 + variants.iter().map(|v| size_of_fields(v.1)).max().unwrap_or(0)
            }
            Self::Array(item, len) => item.size() * len,
            Self::List(item, capacity) => 2 + item.size() * capacity,
        }
    }

    /// A hash of the widths and order of the fields. Names are left out, so renaming one keeps
    /// stored snapshots readable.
    pub fn fingerprint(&self) -> u64 {
        let of_fields =
            |seed, fields: Fields| fields.iter().fold(seed, |hash, f| mix(hash, f.1.fingerprint()));
        match *self {
            Self::Struct(_, fields) => of_fields(1, fields),
            Self::Enum(_, variants) => {
                variants.iter().fold(2, |hash, variant| of_fields(mix(hash, 0), variant.1))
            }
            Self::Array(item, len) => mix(mix(3, len as u64), item.fingerprint()),
            Self::List(item, capacity) => mix(mix(4, capacity as u64), item.fingerprint()),
            _ => name_hash(self.name()),
        }
    }

    /// Fills the first [`size`](Self::size) bytes of `out` with a valid encoding drawn from
    /// `random`. Numbers are as often small as anywhere in their range.
    #[doc(hidden)]
    pub fn arbitrary(&self, random: &mut dyn FnMut() -> u64, out: &mut [u8]) {
        out[..self.size()].fill(0);
        match *self {
            Self::Struct(_, fields) => {
                placed(fields).for_each(|(_, layout, at)| layout.arbitrary(random, &mut out[at..]));
            }
            Self::Enum(name, variants) => {
                out[0] = (random() % variants.len() as u64) as u8;
                Self::Struct(name, variants[usize::from(out[0])].1)
                    .arbitrary(random, &mut out[1..]);
            }
            Self::Array(item, len) => {
                (0..len).for_each(|i| item.arbitrary(random, &mut out[i * item.size()..]))
            }
            Self::List(item, capacity) => {
                let len = (random() % (capacity as u64 + 1)) as u16;
                out[..2].copy_from_slice(&len.to_le_bytes());
                Self::Array(item, len.into()).arbitrary(random, &mut out[2..]);
            }
            _ => {
                // `i64::MIN` is no valid `Fx`.
                let wide = (random() as i64).max(-i64::MAX);
                let small = if *self == Self::Fx { wide >> 30 } else { wide >> 61 };
                let small = if matches!(self, Self::Unsigned(_)) { small.abs() } else { small };
                let value = i128::from(if random().is_multiple_of(2) { wide } else { small });
                out[..self.size()].copy_from_slice(&value.to_le_bytes()[..self.size()]);
            }
        }
    }

    /// A valid encoding, written as Rust would write the value.
    pub(crate) fn describe(&self, bytes: &[u8]) -> String {
        let items = |item: &Layout, len: usize, bytes: &[u8]| {
            let items: Vec<_> =
                (0..len).map(|index| item.describe(&bytes[index * item.size()..])).collect();
            format!("[{}]", items.join(", "))
        };
        let number = |fill: u8| {
            i128::from_le_bytes(core::array::from_fn(|index| {
                if index < self.size() { bytes[index] } else { fill }
            }))
        };
        match *self {
            Self::Unsigned(_) => (number(0) as u128).to_string(),
            Self::Signed(width) => {
                number(if bytes[usize::from(width) - 1] < 0x80 { 0 } else { 0xff }).to_string()
            }
            Self::Fx => Fx::from_raw(number(0) as i64).to_string(),
            Self::Entity => format!("{:016x}", number(0)),
            Self::Struct(name, []) => name.to_owned(),
            Self::Struct(name, fields) => {
                let tuple = fields[0].0 == "0";
                let fields = placed(fields).map(|(field, layout, at)| {
                    let value = layout.describe(&bytes[at..]);
                    if tuple { value } else { format!("{field}: {value}") }
                });
                let fields = fields.collect::<Vec<_>>().join(", ");
                if tuple { format!("{name}({fields})") } else { format!("{name} {{ {fields} }}") }
            }
            Self::Enum(_, variants) => {
                let (name, fields) = variants[usize::from(bytes[0])];
                Self::Struct(name, fields).describe(&bytes[1..])
            }
            Self::Array(item, len) => items(item, len, bytes),
            Self::List(item, _) => items(item, list_len(bytes), &bytes[2..]),
        }
    }

    /// Lists the innermost fields at which two valid encodings differ.
    pub(crate) fn compare(&self, path: &str, pair: [&[u8]; 2], out: &mut Vec<FieldChange>) {
        let [left, right] = pair.map(|bytes| &bytes[..self.size()]);
        if left == right {
            return;
        }
        let from = |at: usize| [&left[at..], &right[at..]];
        match *self {
            // A newtype adds nothing to the path.
            Self::Struct(_, [("0", only)]) => only.compare(path, pair, out),
            Self::Struct(_, fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                placed(fields).for_each(|(name, layout, at)| {
                    layout.compare(&format!("{path}{dot}{name}"), from(at), out)
                });
            }
            Self::Enum(name, variants) if left[0] == right[0] => {
                Self::Struct(name, variants[usize::from(left[0])].1).compare(path, from(1), out);
            }
            Self::Array(item, len) => {
                (0..len).for_each(|index| {
                    item.compare(&format!("{path}[{index}]"), from(index * item.size()), out)
                });
            }
            Self::List(item, _) if list_len(left) == list_len(right) => {
                Self::Array(item, list_len(left)).compare(path, from(2), out);
            }
            _ => out.push(FieldChange {
                path: path.to_owned(),
                values: pair.map(|bytes| self.describe(bytes)),
            }),
        }
    }

    /// Whether this, or any part of it, is `part`.
    pub(crate) fn includes(&self, part: &Layout) -> bool {
        let in_fields = |fields: Fields| fields.iter().any(|field| field.1.includes(part));
        self == part
            || match *self {
                Self::Struct(_, fields) => in_fields(fields),
                Self::Enum(_, variants) => variants.iter().any(|variant| in_fields(variant.1)),
                Self::Array(item, _) | Self::List(item, _) => item.includes(part),
                _ => false,
            }
    }

    /// Shows `visit` each `T` within a valid encoding.
    pub(crate) fn find_all<T: super::State>(&self, bytes: &[u8], visit: &mut dyn FnMut(T)) {
        match *self {
            _ if *self == T::LAYOUT => T::decode(&bytes[..T::SIZE]).into_iter().for_each(visit),
            Self::Struct(_, fields) => {
                placed(fields).for_each(|(_, layout, at)| layout.find_all(&bytes[at..], visit));
            }
            Self::Enum(name, variants) => {
                Self::Struct(name, variants[usize::from(bytes[0])].1).find_all(&bytes[1..], visit);
            }
            Self::Array(item, len) if item.includes(&T::LAYOUT) => {
                (0..len).for_each(|index| item.find_all(&bytes[index * item.size()..], visit));
            }
            Self::List(item, _) => Self::Array(item, list_len(bytes)).find_all(&bytes[2..], visit),
            _ => {}
        }
    }

    /// Cuts the encoding that starts at `offset` into words, one for each number.
    pub(crate) fn words(&self, offset: usize, out: &mut Vec<Word>) {
        let word = |offset: usize, bytes: usize| Word { offset: offset as u32, bytes: bytes as u8 };
        match *self {
            Self::Struct(_, fields) => {
                placed(fields).for_each(|(_, layout, at)| layout.words(offset + at, out))
            }
            Self::Enum(name, variants) => {
                out.push(word(offset, 1));
                // The largest variant covers every byte that the others use.
                let largest = variants
                    .iter()
                    .map(|variant| variant.1)
                    .max_by_key(|fields| size_of_fields(fields));
                Self::Struct(name, largest.unwrap_or(&[])).words(offset + 1, out);
            }
            Self::Array(item, len) => {
                (0..len).for_each(|index| item.words(offset + index * item.size(), out))
            }
            Self::List(item, capacity) => {
                out.push(word(offset, 2));
                Self::Array(item, capacity).words(offset + 2, out);
            }
            _ => out.extend(
                (0..self.size()).step_by(8).map(|at| word(offset + at, self.size().min(8))),
            ),
        }
    }
}
