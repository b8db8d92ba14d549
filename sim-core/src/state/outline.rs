//! The names and shapes of some types' fields, as a file stores them, to tell which has moved
//! since.
//!
//! A name that is simply another one is a field that was renamed, which changes no meaning. A name
//! that is found in another place is a field that has moved, and would be read with its neighbour's
//! value.

use std::borrow::Cow;

use super::{Fields, Layout};
use crate::state::bytes::{Reader, put_bytes, put_varint};

/// A tree of named members.
pub struct FieldOutline {
    /// What it is apart from its members: `u8`, `[_; 4]`, or nothing for a struct.
    shape: Cow<'static, str>,
    members: Vec<(&'static str, FieldOutline)>,
}

/// Why a stored outline does not describe today's types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutlineError {
    /// The bytes are no outline.
    Damaged,
    /// A sentence that names the first field to differ.
    Field(String),
}

impl FieldOutline {
    /// The outline of each of some named types.
    pub fn of_types(types: &[(&'static str, Layout)]) -> Self {
        Self::group("", types.iter().map(|&(name, layout)| (name, Self::of(layout))))
    }

    pub(crate) fn group(
        shape: impl Into<Cow<'static, str>>,
        members: impl IntoIterator<Item = (&'static str, FieldOutline)>,
    ) -> Self {
        Self { shape: shape.into(), members: members.into_iter().collect() }
    }

    pub(crate) fn of(layout: Layout) -> Self {
        match layout {
            Layout::Struct(_, fields) => Self::of_fields(fields),
            Layout::Enum(_, variants) => Self::group(
                "enum",
                variants.iter().map(|&(name, fields)| (name, Self::of_fields(fields))),
            ),
            Layout::Array(item, len) => Self::group(format!("[_; {len}]"), [("", Self::of(*item))]),
            Layout::List(item, most) => {
                Self::group(format!("List<_, {most}>"), [("", Self::of(*item))])
            }
            number => Self::group(number.name(), []),
        }
    }

    fn of_fields(fields: Fields) -> Self {
        // The fields of a tuple have only their types to be told apart by.
        let is_tuple = fields.first().is_some_and(|field| field.0 == "0");
        let name = |name, layout: Layout| match layout {
            Layout::Struct(of_type, _) | Layout::Enum(of_type, _) if is_tuple => of_type,
            _ => name,
        };
        Self::group(
            "",
            fields.iter().map(|&(field, layout)| (name(field, layout), Self::of(layout))),
        )
    }

    /// The same with `word` before its shape.
    pub(crate) fn called(self, word: &str) -> Self {
        Self { shape: format!("{word} {}", self.shape).trim_end().to_owned().into(), ..self }
    }

    /// What [`check`](Self::check) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, out: &mut Vec<u8>) {
        put_bytes(out, self.shape.as_bytes());
        put_varint(out, self.members.len() as u64);
        self.members.iter().for_each(|(name, _)| put_bytes(out, name.as_bytes()));
        self.members.iter().for_each(|(_, member)| member.write(out));
    }

    /// Checks that values which were written under the `stored` outline mean the same under this
    /// one.
    ///
    /// # Errors
    /// If the bytes are no outline, or a field has moved, come, gone or changed its type.
    pub fn check(&self, stored: &[u8]) -> Result<(), OutlineError> {
        self.check_at("", &mut Reader(stored))
    }

    /// It descends only as far as this outline does, whatever the bytes claim.
    fn check_at(&self, path: &str, stored: &mut Reader) -> Result<(), OutlineError> {
        let (shape, names) = read_level(stored).ok_or(OutlineError::Damaged)?;
        if shape != self.shape {
            let [now, then] =
                [&self.shape, shape].map(|shape| if shape.is_empty() { "a struct" } else { shape });
            return Err(OutlineError::Field(format!(
                "{path} is now {now}, and was {}",
                then.escape_debug()
            )));
        }
        let ours: Vec<_> = self.members.iter().map(|member| member.0).collect();
        if let Some((name, change)) = first_change(&ours, &names) {
            return Err(OutlineError::Field(format!("{} {change}", joined(path, name))));
        }
        self.members
            .iter()
            .try_for_each(|(name, member)| member.check_at(&joined(path, name), stored))
    }
}

fn read_level<'a>(reader: &mut Reader<'a>) -> Option<(&'a str, Vec<&'a str>)> {
    let (shape, members) = (reader.text()?, reader.count(usize::from(u16::MAX))?);
    Some((shape, (0..members).map(|_| reader.text()).collect::<Option<_>>()?))
}

fn joined(path: &str, name: &str) -> String {
    let dot = if path.is_empty() || name.is_empty() { "" } else { "." };
    format!("{path}{dot}{}", name.escape_debug())
}

/// The first member that is new, gone or in another place, and which of those.
fn first_change<'a>(ours: &[&'a str], stored: &[&'a str]) -> Option<(&'a str, &'static str)> {
    if ours.len() != stored.len() {
        let (more, fewer, change) = if ours.len() > stored.len() {
            (ours, stored, "is new")
        } else {
            (stored, ours, "is gone")
        };
        let extra = more.iter().find(|name| !fewer.contains(name));
        return Some((extra.unwrap_or(&more[fewer.len()]), change));
    }
    let changed = ours.iter().zip(stored).filter(|(now, then)| now != then);
    let moved = changed.clone().find(|(now, _)| changed.clone().any(|(_, then)| then == *now));
    moved.map(|(name, _)| (*name, "has moved"))
}
