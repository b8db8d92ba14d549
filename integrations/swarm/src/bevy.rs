//! Times Bevy's mirror: reading the view, and writing every transform.

use std::time::{Duration, Instant};

use bevy_app::{App, RunFixedMainLoop};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use retick_bevy::{InputWanted, Match, RetickPlugin, RetickSystems};
use retick_netcode::Session;
use retick_netcode::transport::NoNetwork;
use retick_swarm::{ENTITIES, Swarm};

const WARM_FRAMES: usize = 100;
const FRAMES: usize = 1000;

#[derive(Resource)]
struct Laps(Instant, Vec<Duration>);

fn main() -> Result<(), retick_netcode::BuildError> {
    let begin = |mut laps: ResMut<Laps>| laps.0 = Instant::now();
    let end = |mut laps: ResMut<Laps>, moved: Query<(), Changed<Transform>>| {
        let lap = laps.0.elapsed();
        assert!(laps.1.len() < WARM_FRAMES || moved.iter().count() == ENTITIES);
        laps.1.push(lap);
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, RetickPlugin::<Swarm>::new(|_: In<InputWanted>| ())))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 144))
        .insert_resource(Match::new(Session::offline(Swarm, ()).local(0).start()?, NoNetwork))
        .insert_resource(Laps(Instant::now(), Vec::new()))
        .add_systems(
            RunFixedMainLoop,
            begin.after(RetickSystems::Update).before(RetickSystems::Mirror),
        )
        .add_systems(
            RunFixedMainLoop,
            end.after(RetickSystems::Mirror).before(RetickSystems::Tell),
        );
    (0..WARM_FRAMES + FRAMES).for_each(|_| app.update());

    let mut laps = app.world().resource::<Laps>().1[WARM_FRAMES..].to_vec();
    laps.sort();
    let [median, high] = [FRAMES / 2, FRAMES * 99 / 100].map(|place| laps[place].as_micros());
    println!("Bevy, {ENTITIES} entities: median {median} us, 99th percentile {high} us");
    Ok(())
}
