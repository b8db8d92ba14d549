//! Plays with no window and no person: `bot 300 role=offline local=0,1`.

use std::time::Duration;

use bevy_app::{App, AppExit, ScheduleRunnerPlugin};
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use pucks::{Pad, Pucks};
use retick_bevy::{InputWanted, RetickPlugin};

fn main() -> AppExit {
    let frames = ScheduleRunnerPlugin::run_loop(Duration::from_millis(8));
    pucks_bevy::run(App::new().add_plugins((
        frames,
        TimePlugin,
        RetickPlugin::<Pucks>::new(read_pad),
    )))
}

fn read_pad(In(wanted): In<InputWanted>) -> Pad {
    pucks::bot(wanted.player, wanted.tick)
}
