//! Fills a game's input from Godot's input actions.

use godot::classes::{Engine, Input};
use godot::prelude::*;
use retick::Player;
use retick::math::Fx;
use retick::state::Layout;
use retick_host::Error;

use crate::values::placed;

/// In an action's name, it stands for the seat's place among the local ones, from 1.
const PLAYER_MARK: &str = "{player}";

/// The actions of each bound field.
pub(crate) struct Actions(Vec<Binding>);

struct Binding {
    layout: Layout,
    offset: usize,
    /// One that gives from 0 to 1, or a negative and a positive one.
    names: Vec<String>,
}

impl Actions {
    /// `bound` has an action, or two parted by a comma, under the path of each field.
    pub fn new(input: Layout, bound: &Dictionary<GString, GString>) -> Result<Self, Error> {
        let bindings = bound
            .iter_shared()
            .map(|(path, names)| Binding::new(input, &path.to_string(), &names.to_string()));
        bindings.collect::<Result<_, _>>().map(Self)
    }

    /// `place` is that of the seat among the local ones.
    pub fn read(&self, place: usize, input: &mut [u8]) {
        for Binding { layout, offset, names } in &self.0 {
            let strength = |name: &String| {
                let name = name.replace(PLAYER_MARK, &(place + 1).to_string());
                f64::from(Input::singleton().get_action_strength(&name))
            };
            let value = match &names[..] {
                [negative, positive] => strength(positive) - strength(negative),
                names => names.iter().map(strength).sum(),
            };
            let number = match *layout {
                Layout::Fx => Fx::from_f64(value).raw(),
                Layout::Signed(bytes) => {
                    (value * (i64::MAX >> (64 - 8 * bytes)) as f64).round() as i64
                }
                Layout::Unsigned(bytes) => {
                    (value * (u64::MAX >> (64 - 8 * bytes)) as f64).round() as u64 as i64
                }
                _ => (value > 0.0).into(),
            };
            input[*offset..][..layout.size()]
                .copy_from_slice(&number.to_le_bytes()[..layout.size()]);
        }
    }

    /// The place of `player` for [`read`](Self::read).
    pub fn place_of(player: Player, local: retick::Players) -> usize {
        local.iter().position(|seat| seat == player).unwrap_or(0)
    }
}

impl Binding {
    fn new(input: Layout, path: &str, names: &str) -> Result<Self, Error> {
        let wrong = |what: &str| Error::invalid(format_args!("actions: {path} {what}"));
        let field = path.split('.').try_fold((input, 0), |(layout, offset), name| {
            let Layout::Struct(_, fields) = layout else { return None };
            placed(fields)
                .find(|field| field.0 == name)
                .map(|(_, layout, at)| (layout, offset + at))
        });
        let (layout, offset) =
            field.ok_or_else(|| wrong(&format!("is no field of {}", input.name())))?;
        let names: Vec<_> = names.split(',').map(|name| name.trim().to_owned()).collect();
        match (layout, names.len()) {
            (Layout::Fx | Layout::Signed(..=8), 1 | 2)
            | (Layout::Unsigned(..=8) | Layout::Enum("bool", _), 1) => {}
            _ => {
                return Err(wrong(
                    "must be a bool or a number with one action, or a signed number with two",
                ));
            }
        }
        let mut map = Engine::singleton().get_singleton("InputMap").expect("Godot has an InputMap");
        for name in names.iter().map(|name| name.replace(PLAYER_MARK, "1")) {
            if !map.call("has_action", &[name.to_variant()]).booleanize() {
                return Err(wrong(&format!(
                    "names {name:?}, which is not in the project's input map"
                )));
            }
        }
        Ok(Self { layout, offset, names })
    }
}
