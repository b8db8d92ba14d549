//! Apps on a network in memory, with their clocks moved by hand.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::{Entity as BevyEntity, In, Message, Messages, Res, Resource};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use retick::What;
use retick::prelude::*;
use retick_bevy::*;
use retick_netcode::transport::{MemoryNetwork, NoNetwork};
use retick_netcode::{Event, Replication, Session};

const LAMP: Prefab = Prefab::new("lamp");
const WATCHER: Prefab = Prefab::new("watcher");

/// A lamp swings out along x and back. It goes out on tick 30 unless seat 1 shields it then, and on
/// tick 200 anyway.
struct Lamp;

#[derive(State, Clone, Copy, Default)]
struct Place {
    #[state(position, blend)]
    at: Vec2,
    #[state(rotation, blend)]
    turn: Rot2,
}

#[derive(State, Clone, Copy, Debug, PartialEq)]
struct WentOut;

impl Game for Lamp {
    type Config = ();
    type Input = bool;
    type Command = ();
    type Event = WentOut;

    fn id(&self) -> GameId {
        GameId::new("lamp", 1)
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        sim.spawn(LAMP).with(Place { at: Vec2::ZERO, turn: Rot2::from_angle(fx!(0.5)) });
    }

    fn join(&self, sim: &mut Sim<Self>, player: Player) {
        sim.spawn(WATCHER).owner(player).with(Place::default());
    }

    fn tick(&self, sim: &mut Sim<Self>) {
        sim.each(|cx, place: &mut Place| {
            let tick = cx.tick().0 as i32;
            if cx.owner().is_none() {
                place.at.x = Fx::from_int(tick.min(160 - tick).max(0)) / 4;
                if tick == 200 || tick == 30 && !cx.input_of(Player(1)) {
                    cx.emit(WentOut);
                    cx.despawn_self();
                }
            }
        });
    }
}

fn shield(In(wanted): In<InputWanted>) -> bool {
    wanted.tick == Tick(30)
}

fn app_with(plugin: RetickPlugin<Lamp>, running: Match<Lamp>) -> App {
    let mut app = App::new();
    let frames = TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667));
    app.add_plugins((TimePlugin, plugin)).insert_resource(frames).insert_resource(running);
    app
}

fn app(running: Match<Lamp>) -> App {
    app_with(RetickPlugin::new(shield), running)
}

fn offline() -> Match<Lamp> {
    Match::new(Session::offline(Lamp, ()).local(0).local(1).start().unwrap(), NoNetwork)
}

fn head(app: &App) -> u32 {
    app.world().resource::<Match<Lamp>>().predicted().tick().0
}

fn lamp(app: &mut App) -> Option<BevyEntity> {
    let mut mirrored = app.world_mut().query::<(BevyEntity, &Mirrored)>();
    let lamps: Vec<_> = mirrored.iter(app.world()).filter(|found| found.1.prefab == LAMP).collect();
    assert!(lamps.len() < 2);
    lamps.first().map(|found| found.0)
}

fn take<M: Message>(app: &mut App) -> Vec<M> {
    app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

/// What the first app was told of the lamp.
#[derive(Default)]
struct Heard(Vec<(&'static str, What<WentOut>, Option<BevyEntity>)>);

impl Heard {
    /// Updates them all until the first has predicted `tick`.
    fn run(&mut self, apps: &mut [App], tick: u32) {
        for _ in 0..1000 {
            if head(&apps[0]) >= tick {
                return;
            }
            apps.iter_mut().for_each(App::update);
            let app = &mut apps[0];
            let predicted = take::<Predicted<Lamp>>(app).into_iter().map(|it| ("predicted", it.0));
            let confirmed = take::<Confirmed<Lamp>>(app).into_iter().map(|it| ("confirmed", it.0));
            let cancelled = take::<Cancelled<Lamp>>(app).into_iter().map(|it| ("cancelled", it.0));
            self.0.extend(
                predicted
                    .chain(confirmed)
                    .chain(cancelled)
                    .map(|(word, news)| (word, news.what, news.source)),
            );
        }
        panic!("tick {tick} never came");
    }

    fn of(&self, what: What<WentOut>) -> Vec<(&str, Option<BevyEntity>)> {
        self.0.iter().filter(|heard| heard.1 == what).map(|heard| (heard.0, heard.2)).collect()
    }
}

#[test]
fn an_entity_that_a_rollback_brings_back_keeps_its_bevy_entity() {
    let (network, mut heard) = (MemoryNetwork::default(), Heard::default());
    let mut apps = [0, 1].map(|seat: u8| {
        let session = Session::peer(Lamp, ())
            .local(seat)
            .remote(1 - seat, u16::from(1 - seat))
            .start()
            .unwrap();
        app(Match::new(session, network.socket(seat.into())))
    });
    heard.run(&mut apps, 27);
    let first = lamp(&mut apps[0]).unwrap();
    heard.run(&mut apps[..1], 32);
    assert!(apps[0].world().entity(first).contains::<Absent>());
    assert_eq!(heard.of(What::Event(WentOut)), [("predicted", Some(first))]);

    heard.run(&mut apps, 60);
    assert_eq!(lamp(&mut apps[0]), Some(first));
    assert!(!apps[0].world().entity(first).contains::<Absent>());

    heard.run(&mut apps, 220);
    assert_eq!(lamp(&mut apps[0]), None);
    let words = ["predicted", "cancelled", "predicted", "confirmed"];
    assert_eq!(heard.of(What::Event(WentOut)), words.map(|word| (word, Some(first))));
}

#[test]
fn an_entity_that_leaves_a_clients_view_is_despawned_until_it_is_back() {
    let (network, mut heard) = (MemoryNetwork::default(), Heard::default());
    let server = Session::server(Lamp, ())
        .seats(2)
        .wait_for(1)
        .replication(Replication::Visible)
        .view_radius(fx!(10));
    let client = Session::client(Lamp, (), 0).seats(2).local(1);
    let mut apps = [(client, 1), (server, 0)]
        .map(|(node, at)| app(Match::new(node.start().unwrap(), network.socket(at))));
    heard.run(&mut apps, 20);
    let first = lamp(&mut apps[0]).unwrap();
    heard.run(&mut apps, 90);
    assert_eq!(lamp(&mut apps[0]), None);
    assert_eq!(
        heard.of(What::LeftView(LAMP)),
        [("predicted", Some(first)), ("confirmed", Some(first))]
    );
    heard.run(&mut apps, 150);
    let second = lamp(&mut apps[0]).unwrap();
    assert_eq!(heard.of(What::CameIntoView(LAMP)).last(), Some(&("confirmed", Some(second))));
}

#[test]
fn transforms_move_between_ticks_and_keep_their_scale() {
    let mut apps = [app(offline())];
    Heard::default().run(&mut apps, 8);
    let [mut app] = apps;
    let lamp = lamp(&mut app).unwrap();
    app.world_mut().get_mut::<Transform>(lamp).unwrap().scale.x = 3.0;
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(4167)));
    let mut last = *app.world().get::<Transform>(lamp).unwrap();
    for _ in 0..12 {
        app.update();
        let now = *app.world().get::<Transform>(lamp).unwrap();
        assert!(
            (now.translation.x - last.translation.x - 1.0 / 16.0).abs() < 1e-3,
            "{last:?} to {now:?}"
        );
        assert!(
            now.scale.x == 3.0
                && now.rotation.abs_diff_eq(bevy_math::Quat::from_rotation_z(0.5), 1e-5)
        );
        last = now;
    }
}

#[test]
fn a_match_takes_its_entities_with_it() {
    let mut apps = [app(offline())];
    Heard::default().run(&mut apps, 2);
    let [mut app] = apps;
    assert!(
        take::<SessionEvent<Lamp>>(&mut app).iter().any(|it| matches!(it.0, Event::Joined { .. }))
    );
    let first = lamp(&mut app).unwrap();
    app.insert_resource(offline()).update();
    let second = lamp(&mut app).unwrap();
    assert_ne!(first, second);

    app.world_mut().despawn(second);
    (0..3).for_each(|_| app.update());
    app.world_mut().remove_resource::<Match<Lamp>>();
    app.update();
    assert_eq!(app.world_mut().query::<&Mirrored>().iter(app.world()).count(), 0);
}

#[test]
fn an_input_system_that_cannot_run_is_reported() {
    #[derive(Resource)]
    struct Missing;
    let mut app =
        app_with(RetickPlugin::new(|_: In<InputWanted>, _: Res<Missing>| true), offline());
    (0..2).for_each(|_| app.update());
    assert!(
        take::<MatchError>(&mut app)[0].0.to_string().starts_with("the input system did not run")
    );
}

#[test]
fn values_cross_to_another_version_of_glam() {
    let (point, turn) = (vec3(1, -2, fx!(0.5)), Quat::from_axis_angle(Vec3::Y, fx!(0.7)));
    let by_arrays =
        (bevy_math::Vec3::from(point.to_floats()), bevy_math::Quat::from_array(turn.to_floats()));
    let by_mint = (mint::Vector3::from(point).into(), mint::Quaternion::from(turn).into());
    assert_eq!(by_arrays, by_mint);
    let (their_point, their_turn) = by_arrays;
    assert!(their_turn.abs_diff_eq(bevy_math::Quat::from_rotation_y(0.7), 1e-6));
    assert!((their_turn * their_point).abs_diff_eq((turn * point).to_floats().into(), 1e-5));
    assert_eq!(
        (Vec3::from_floats(their_point), Vec3::from_floats(mint::Vector3::from(point))),
        (point, point)
    );
    let flat = Rot2::from_floats(bevy_math::Quat::from_rotation_z(0.7));
    assert!((flat.angle() - fx!(0.7)).abs() < fx!(0.000001));

    let running = offline();
    let pose = running.view().pose(running.verified().entities()[0]).unwrap();
    assert!(
        bevy_math::Quat::from(pose.to_mint().1)
            .abs_diff_eq(bevy_math::Quat::from_rotation_z(0.5), 1e-6)
    );
}
