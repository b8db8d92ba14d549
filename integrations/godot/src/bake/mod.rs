//! The `RetickLevel` node, which turns the collision shapes under it into a file of fixed-point
//! numbers.

mod flat;
mod solid;
mod tiles;
mod walk;

use godot::classes::file_access::ModeFlags;
use godot::classes::notify::NodeNotification;
use godot::classes::{Engine, FileAccess};
use godot::prelude::*;
use retick_level::{Level, LevelError};

/// Bakes the static bodies, areas, tile maps and markers under it whenever its scene is saved.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct RetickLevel {
    /// Where the level is written.
    #[export(file = "*.level")]
    level_file: GString,
    /// How long one of the simulation's units is drawn, in 2D. It must be the session's.
    #[export(range = (0.001, 1024.0, or_greater))]
    #[init(val = 64.0)]
    pixels_per_unit: f32,
    base: Base<Node>,
}

#[godot_api]
impl INode for RetickLevel {
    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::EDITOR_PRE_SAVE && Engine::singleton().is_editor_hint() {
            self.bake()
                .as_slice()
                .iter()
                .for_each(|error| godot_error!("The level was not baked. {error}"));
            self.base_mut().call_deferred("update_configuration_warnings", &[]);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.level().err().iter().flatten().map(GString::from).collect()
    }
}

#[godot_api]
impl RetickLevel {
    /// Writes the file, and returns the errors, each with its node's path. With any, the file stays
    /// as it was.
    #[func]
    fn bake(&self) -> PackedStringArray {
        let written = self
            .level()
            .and_then(|level| self.write(&level.to_bytes()).map_err(|error| vec![error]));
        written.err().iter().flatten().map(GString::from).collect()
    }
}

impl RetickLevel {
    fn level(&self) -> Result<Level, Vec<String>> {
        if self.pixels_per_unit.is_nan() || self.pixels_per_unit <= 0.0 {
            return Err(vec![format!(
                "{}: pixels_per_unit must be over 0",
                self.base().get_name()
            )]);
        }
        let (level, mut errors) = walk::level_under(&self.to_gd().upcast(), self.pixels_per_unit);
        errors.extend(level.try_alone().err().iter().flatten().map(LevelError::to_string));
        if errors.is_empty() { Ok(level) } else { Err(errors) }
    }

    fn write(&self, bytes: &[u8]) -> Result<(), String> {
        let (name, file) = (self.base().get_name(), &self.level_file);
        if file.is_empty() {
            return Err(format!("{name}: set level_file"));
        }
        let old = if FileAccess::file_exists(file) {
            FileAccess::get_file_as_bytes(file)
        } else {
            PackedByteArray::new()
        };
        if old.as_slice() == bytes {
            return Ok(());
        }
        if !old.is_empty() && Level::read(old.as_slice()) == Err(LevelError::NotALevel) {
            return Err(format!("{name}: {file} is not a level, so it is not replaced"));
        }
        let is_written = FileAccess::open(file, ModeFlags::WRITE).is_some_and(|mut out| {
            out.store_buffer(&PackedByteArray::from(bytes));
            out.close();
            FileAccess::get_file_as_bytes(file).as_slice() == bytes
        });
        if is_written { Ok(()) } else { Err(format!("{name}: cannot write {file}")) }
    }
}

/// A property that Godot's class reference gives this object. The few classes that are compiled in
/// lack these, so they are reached by name.
fn property<T: FromGodot>(object: &Gd<Object>, name: &str) -> T {
    object.get(name).to()
}

/// The same for a method.
fn call<T: FromGodot>(object: &Gd<Object>, name: &str, arguments: &[Variant]) -> T {
    object.clone().call(name, arguments).to()
}
