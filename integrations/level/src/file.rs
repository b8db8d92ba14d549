//! A level as bytes: `RTKL`, the format as a `u16`, a count of pieces, the pieces, a count of
//! markers and the markers. Counts are `u32`s, a name is a count of UTF-8 bytes, and values are in
//! their `State` encoding.

use retick::State;

use crate::{Form, Level, LevelError, Marker, Piece};

const MAGIC: &[u8] = b"RTKL";
const FORMAT: u16 = 1;

impl Level {
    /// The bytes that [`read`](Self::read) takes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        FORMAT.append_to(&mut out);
        put_count(self.pieces.len(), &mut out);
        for Piece { name, form } in &self.pieces {
            put_name(name, &mut out);
            match form {
                Form::Flat(flat) => (0u8, *flat).append_to(&mut out),
                Form::Solid(solid) => (1u8, *solid).append_to(&mut out),
                Form::Hull(solid, hull) => (3u8, (*solid, **hull)).append_to(&mut out),
                Form::Mesh(frame, faces) => {
                    (2u8, *frame).append_to(&mut out);
                    put_count(faces.len(), &mut out);
                    faces.iter().for_each(|face| face.append_to(&mut out));
                }
            }
        }
        put_count(self.markers.len(), &mut out);
        for Marker { name, position } in &self.markers {
            put_name(name, &mut out);
            position.append_to(&mut out);
        }
        out
    }

    /// Parses a baked level. No count is believed beyond the bytes that are there.
    ///
    /// # Errors
    /// If the bytes are not a whole level.
    pub fn read(bytes: &[u8]) -> Result<Self, LevelError> {
        let mut rest = Rest(bytes.strip_prefix(MAGIC).ok_or(LevelError::NotALevel)?);
        if let Some(format) = rest.value().filter(|&format| format != FORMAT) {
            return Err(LevelError::OtherFormat(format));
        }
        let level = rest.level().filter(|_| rest.0.is_empty());
        level.ok_or(LevelError::Damaged(bytes.len() - rest.0.len()))
    }
}

fn put_count(count: usize, out: &mut Vec<u8>) {
    (count as u32).append_to(out);
}

fn put_name(name: &str, out: &mut Vec<u8>) {
    put_count(name.len(), out);
    out.extend(name.as_bytes());
}

struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn level(&mut self) -> Option<Level> {
        let pieces = self.many(Self::piece)?;
        let markers =
            self.many(|rest| Some(Marker { name: rest.name()?, position: rest.value()? }))?;
        Some(Level { pieces, markers })
    }

    fn piece(&mut self) -> Option<Piece> {
        let name = self.name()?;
        let form = match self.value::<u8>()? {
            0 => Form::Flat(self.value()?),
            1 => Form::Solid(self.value()?),
            2 => Form::Mesh(self.value()?, self.many(Self::value)?),
            3 => Form::Hull(self.value()?, Box::new(self.value()?)),
            _ => return None,
        };
        Some(Piece { name, form })
    }

    fn name(&mut self) -> Option<String> {
        String::from_utf8(self.many(Self::value)?).ok()
    }

    fn many<T>(&mut self, mut one: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.value::<u32>()?).map(|_| one(self)).collect()
    }

    fn value<T: State>(&mut self) -> Option<T> {
        T::decode(self.0.split_off(..T::SIZE)?).ok()
    }
}
