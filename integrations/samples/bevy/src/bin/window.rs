//! Plays in a window: `window 3600 role=offline local=0,1`.
//!
//! WASD moves, Space shoots, E dashes, O turns the overlay on and off, and Escape leaves. The bot
//! plays any other local seat.

use bevy::prelude::*;
use pucks::{BALL, Dash, PUCK, Pad, Pucks, SHOT, Score};
use retick_bevy::overlay::{Overlay, OverlayPlugin};
use retick_bevy::{InputWanted, Match, Mirrored, Predicted, RetickPlugin};

/// The seat of whoever is at the keys. The input system cannot ask the match, which is busy then.
#[derive(Resource, Default)]
struct Person(Option<retick::Player>);

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins,
        RetickPlugin::<Pucks>::new(read_pad),
        OverlayPlugin::<Pucks>::default(),
    ))
    .init_resource::<Person>()
    .add_observer(dress)
    .add_systems(Startup, add_camera)
    .add_systems(Update, (press_keys, swell_on_touch, show_score));
    pucks_bevy::run(&mut app)
}

fn read_pad(
    In(wanted): In<InputWanted>,
    person: Res<Person>,
    keys: Res<ButtonInput<KeyCode>>,
) -> Pad {
    if person.0 != Some(wanted.player) {
        return pucks::bot(wanted.player, wanted.tick);
    }
    let axis = |less, more| 127 * (i8::from(keys.pressed(more)) - i8::from(keys.pressed(less)));
    Pad {
        x: axis(KeyCode::KeyA, KeyCode::KeyD),
        y: axis(KeyCode::KeyS, KeyCode::KeyW),
        shoot: keys.pressed(KeyCode::Space),
    }
}

fn press_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut running: ResMut<Match<Pucks>>,
    mut person: ResMut<Person>,
    mut overlay: ResMut<Overlay>,
) {
    person.0 = running.local_players().lowest();
    if let Some(player) = person.0.filter(|_| keys.just_pressed(KeyCode::KeyE))
        && let Err(error) = running.command(player, Dash)
    {
        warn!("{error}");
    }
    overlay.is_on ^= keys.just_pressed(KeyCode::KeyO);
    if keys.just_pressed(KeyCode::Escape) {
        running.leave();
    }
}

fn add_camera(mut commands: Commands) {
    let view = OrthographicProjection { scale: 1.0 / 60.0, ..OrthographicProjection::default_2d() };
    commands.spawn((Camera2d, Projection::Orthographic(view)));
}

fn dress(
    added: On<Add, Mirrored>,
    mirrored: Query<&Mirrored>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let Ok(&Mirrored { prefab, owner, .. }) = mirrored.get(added.entity) else { return };
    let Some((_, radius)) =
        [(PUCK, 0.6), (BALL, 0.4), (SHOT, 0.2)].into_iter().find(|disc| disc.0 == prefab)
    else {
        return;
    };
    let colour = owner.map_or(Color::WHITE, |player| {
        Color::hsl(10.0 + 190.0 * f32::from(player.0) % 360.0, 0.8, 0.6)
    });
    commands
        .entity(added.entity)
        .insert((Mesh2d(meshes.add(Circle::new(radius))), MeshMaterial2d(materials.add(colour))));
}

fn swell_on_touch(
    mut news: MessageReader<Predicted<Pucks>>,
    mut discs: Query<&mut Transform, With<Mirrored>>,
    time: Res<Time>,
) {
    for mut disc in &mut discs {
        disc.scale.smooth_nudge(&Vec3::ONE, 12.0, time.delta_secs());
    }
    for Predicted(touch) in news.read().filter(|Predicted(news)| news.event().is_some()) {
        if let Some(mut ball) = touch.source.and_then(|ball| discs.get_mut(ball).ok()) {
            ball.scale = Vec3::splat(1.6);
        }
    }
}

fn show_score(running: Res<Match<Pucks>>, mut window: Single<&mut Window>) {
    let title = format!("Pucks {:?}", running.predicted().resource::<Score>().0);
    if window.title != title {
        window.title = title;
    }
}
