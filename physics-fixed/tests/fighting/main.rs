//! The fighting kit. `examples/duel` tests it again as a whole game.

mod boxes;
mod inputs;
mod pushing;
mod sheets;

use retick::math::Fx;
use retick_physics::fighting::Rect;

fn rect(sides: [i32; 4]) -> Rect {
    sides.map(Fx::from).try_into().unwrap()
}
