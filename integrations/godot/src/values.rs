//! A game's values as Variants, by their layouts. `docs/godot.md` has the table.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use retick::math::Fx;
use retick::state::{Fields, Layout};
use retick_host::Error;

/// The key under which a Dictionary names an enum's variant.
const VARIANT_KEY: &str = "variant";

/// Each field with the offset of its bytes.
pub(crate) fn placed(fields: Fields) -> impl Iterator<Item = (&'static str, Layout, usize)> {
    fields.iter().scan(0, |offset, &(name, layout)| {
        Some((name, layout, std::mem::replace(offset, *offset + layout.size())))
    })
}

fn integer(bytes: &[u8], is_signed: bool) -> i64 {
    let mut wide = [if is_signed && bytes[bytes.len() - 1] >= 0x80 { 0xff } else { 0 }; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    i64::from_le_bytes(wide)
}

/// The value of a valid encoding.
pub(crate) fn decode(layout: Layout, bytes: &[u8]) -> Variant {
    let bytes = &bytes[..layout.size()];
    let axis = |index: usize| Fx::from_raw(integer(&bytes[8 * index..][..8], true));
    let items = |item: &Layout, len: usize, bytes: &[u8]| {
        (0..len)
            .map(|index| decode(*item, &bytes[index * item.size()..]))
            .collect::<VarArray>()
            .to_variant()
    };
    match layout {
        Layout::Unsigned(..=8) | Layout::Entity => integer(bytes, false).to_variant(),
        Layout::Signed(..=8) => integer(bytes, true).to_variant(),
        Layout::Fx => axis(0).to_f64().to_variant(),
        Layout::Struct("Vec2", [(_, Layout::Fx), (_, Layout::Fx)]) => {
            Vector2::new(axis(0).to_f32(), axis(1).to_f32()).to_variant()
        }
        Layout::Struct("Vec3", [(_, Layout::Fx), (_, Layout::Fx), (_, Layout::Fx)]) => {
            Vector3::from_array([0, 1, 2].map(|index| axis(index).to_f32())).to_variant()
        }
        Layout::Struct(_, [("0", only)]) => decode(*only, bytes),
        Layout::Struct(_, fields) => decode_fields(fields, bytes).to_variant(),
        Layout::Enum("bool", _) => (bytes[0] == 1).to_variant(),
        Layout::Enum("Option", [_, (_, [(_, some)])]) if bytes[0] == 1 => {
            decode(*some, &bytes[1..])
        }
        Layout::Enum("Option", _) => Variant::nil(),
        Layout::Enum(_, variants) => {
            let (name, fields) = variants[usize::from(bytes[0])];
            let mut value = decode_fields(fields, &bytes[1..]);
            value.set(VARIANT_KEY, name);
            value.to_variant()
        }
        Layout::Array(item, len) => items(item, len, bytes),
        Layout::List(item, _) => items(item, integer(&bytes[..2], false) as usize, &bytes[2..]),
        _ => PackedByteArray::from(bytes).to_variant(),
    }
}

fn decode_fields(fields: Fields, bytes: &[u8]) -> VarDictionary {
    let mut value = VarDictionary::new();
    placed(fields).for_each(|(name, layout, at)| value.set(name, &decode(layout, &bytes[at..])));
    value
}

/// Writes `value` over an encoding. Fields that it leaves out stay as they are. `path` names it in
/// errors.
pub(crate) fn encode(
    path: &str,
    layout: Layout,
    value: &Variant,
    out: &mut [u8],
) -> Result<(), Error> {
    let out = &mut out[..layout.size()];
    let wrong = |wanted: &str| {
        Error::invalid(format_args!(
            "{path} must be {wanted}, not the {:?} {value}",
            value.get_type()
        ))
    };
    let array = || value.try_to::<AnyArray>().map_err(|_| wrong("an Array"));
    match layout {
        Layout::Unsigned(..=8) | Layout::Signed(..=8) | Layout::Entity => {
            let number = value.try_to::<i64>().map_err(|_| wrong("an int"))?;
            let bytes = &number.to_le_bytes()[..out.len()];
            if integer(bytes, matches!(layout, Layout::Signed(_))) != number {
                return Err(wrong(&format!("within the range of {}", layout.name())));
            }
            out.copy_from_slice(bytes);
        }
        Layout::Fx => {
            let number =
                value.try_to::<f64>().or_else(|_| value.try_to::<i64>().map(|int| int as f64));
            let number = number.ok().filter(|number| number.abs() < Fx::MAX.to_f64());
            out.copy_from_slice(
                &Fx::from_f64(number.ok_or_else(|| wrong("a number within 2 billion"))?)
                    .raw()
                    .to_le_bytes(),
            );
        }
        Layout::Struct(_, [("0", only)]) => encode(path, *only, value, out)?,
        Layout::Struct(_, []) if value.is_nil() => {}
        Layout::Struct(_, fields) => encode_fields(
            path,
            fields,
            &fields_of(value).ok_or_else(|| wrong("a Dictionary"))?,
            false,
            out,
        )?,
        Layout::Enum("bool", _) => {
            out[0] = value.try_to::<bool>().map_err(|_| wrong("a bool"))?.into()
        }
        Layout::Enum("Option", _) if value.is_nil() => out.fill(0),
        Layout::Enum("Option", [_, (_, [(_, some)])]) => {
            out[0] = 1;
            encode(path, *some, value, &mut out[1..])?;
        }
        Layout::Enum(_, variants) => {
            let given = fields_of(value)
                .unwrap_or_else(|| vdict! { VARIANT_KEY => value }.upcast_any_dictionary());
            let name = given.get(VARIANT_KEY).unwrap_or_default().to_string();
            let names = || {
                format!("one of {:?}", variants.iter().map(|variant| variant.0).collect::<Vec<_>>())
            };
            let index = variants
                .iter()
                .position(|variant| variant.0 == name)
                .ok_or_else(|| wrong(&names()))?;
            if usize::from(out[0]) != index {
                out.fill(0);
                out[0] = index as u8;
            }
            encode_fields(path, variants[index].1, &given, true, &mut out[1..])?;
        }
        Layout::Array(item, len) => {
            let items = array()
                .ok()
                .filter(|items| items.len() == len)
                .ok_or_else(|| wrong(&format!("an Array of {len}")))?;
            encode_items(path, item, &items, out)?;
        }
        Layout::List(item, capacity) => {
            let items = array().ok().filter(|items| items.len() <= capacity);
            let items = items.ok_or_else(|| wrong(&format!("an Array of up to {capacity}")))?;
            out.fill(0);
            out[..2].copy_from_slice(&(items.len() as u16).to_le_bytes());
            encode_items(path, item, &items, &mut out[2..])?;
        }
        _ => {
            let bytes =
                value.try_to::<PackedByteArray>().ok().filter(|bytes| bytes.len() == out.len());
            out.copy_from_slice(
                bytes.ok_or_else(|| wrong("a PackedByteArray of its size"))?.as_slice(),
            );
        }
    }
    Ok(())
}

fn fields_of(value: &Variant) -> Option<AnyDictionary> {
    let axes = match value.get_type() {
        VariantType::VECTOR2 => {
            value.try_to().map(|Vector2 { x, y }| vdict! { "x" => x, "y" => y })
        }
        VariantType::VECTOR3 => {
            value.try_to().map(|Vector3 { x, y, z }| vdict! { "x" => x, "y" => y, "z" => z })
        }
        _ => return value.try_to().ok(),
    };
    axes.ok().map(VarDictionary::upcast_any_dictionary)
}

fn encode_fields(
    path: &str,
    fields: Fields,
    given: &AnyDictionary,
    is_enum: bool,
    out: &mut [u8],
) -> Result<(), Error> {
    for (key, value) in given.iter_shared() {
        let key = key.to_string();
        match placed(fields).find(|field| field.0 == key) {
            Some((_, layout, at)) => {
                encode(&format!("{path}.{key}"), layout, &value, &mut out[at..])?
            }
            None if is_enum && key == VARIANT_KEY => {}
            None => {
                let names: Vec<_> = fields.iter().map(|field| field.0).collect();
                return Err(Error::invalid(format_args!(
                    "{path} has no field {key:?}, only {names:?}"
                )));
            }
        }
    }
    Ok(())
}

fn encode_items(path: &str, item: &Layout, items: &AnyArray, out: &mut [u8]) -> Result<(), Error> {
    let mut items = items.iter_shared().enumerate();
    items.try_for_each(|(index, value)| {
        encode(&format!("{path}[{index}]"), *item, &value, &mut out[index * item.size()..])
    })
}
