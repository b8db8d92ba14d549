//! A script's settings and numbers, as a session takes them.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::Engine;
use godot::prelude::*;
use retick_host::{Error, Settings};

pub(crate) fn settings_of(given: &AnyDictionary) -> Result<Settings, Error> {
    let mut settings = Settings::default();
    for (key, value) in given.iter_shared() {
        let key = key.to_string();
        let is_a_path = matches!(key.as_str(), "record" | "replay");
        settings.set(&key, &if is_a_path { system_path(&value) } else { text_of(&value) })?;
    }
    Ok(settings)
}

/// Resolves `user://` and `res://`.
fn system_path(path: &Variant) -> String {
    let project = Engine::singleton().get_singleton("ProjectSettings");
    let arguments = [path.stringify().to_variant()];
    project.expect("Godot has ProjectSettings").call("globalize_path", &arguments).to_string()
}

/// A list is parted by commas, and a whole float, as JSON gives, loses its point.
fn text_of(value: &Variant) -> String {
    let items: Vec<String> = if let Ok(items) = value.try_to::<AnyArray>() {
        items.iter_shared().map(|item| text_of(&item)).collect()
    } else if value.get_type() == VariantType::PACKED_INT32_ARRAY {
        let seats = value.to::<PackedInt32Array>();
        seats.as_slice().iter().map(i32::to_string).collect()
    } else {
        vec![value.try_to::<f64>().map_or_else(|_| value.to_string(), |number| number.to_string())]
    };
    items.join(",")
}

/// A script has only one kind of integer.
pub(crate) fn in_range<T: TryFrom<i64>>(what: &str, number: i64) -> Result<T, Error> {
    number.try_into().map_err(|_| Error::invalid(format_args!("there is no {what} {number}")))
}
