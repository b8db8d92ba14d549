//! What one build of a game stored, or says on the wire, meets another build.

use std::marker::PhantomData;
use std::time::Duration;

use retick::prelude::*;
use retick::{RestoreError, Sandbox, Stage};
use retick_harness::network::{Link, SimulatedNetwork};
use retick_netcode::replay::{Recorder, Replay, ReplayError};
use retick_netcode::transport::NoNetwork;
use retick_netcode::{ControlError, EndReason, Refusal, Session, Status};

/// A game with that input, and the resources that a function declares. Those are not in its type,
/// as a session is slow to compile for each.
struct Build<I = ()>(GameId, fn(&mut Stage), PhantomData<I>);

const ID: GameId = GameId::new("rocket", 1);

fn build<A: Part, B: Part, I>() -> Build<I> {
    let declare = |stage: &mut Stage| {
        stage.resource_mut::<A>();
        stage.resource_mut::<B>();
    };
    Build(ID, declare, PhantomData)
}

impl Build {
    fn with_id(self, id: GameId) -> Self {
        Self(id, self.1, PhantomData)
    }
}

trait Part: State + Default {}
impl<T: State + Default> Part for T {}

impl<I: Part> Game for Build<I> {
    type Config = ();
    type Input = I;
    type Command = ();
    type Event = ();

    fn id(&self) -> GameId {
        self.0
    }

    fn setup(&self, (): &(), sim: &mut Sim<Self>) {
        (self.1)(sim);
    }

    fn tick(&self, _: &mut Sim<Self>) {}
}

/// A module for each build, with its version of the types.
macro_rules! versions {
    ($($version:ident { $($fields:tt)* } { $($variants:tt)* })+) => {$(
        mod $version {
            use retick::prelude::*;

            #[derive(State, Clone, Copy, Default)]
            pub struct Ship { $($fields)* }

            #[derive(State, Clone, Copy, Default)]
            pub enum Mode { #[default] $($variants)* }
        }
    )+};
}

versions! {
    first { fuel: u8, ammo: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
    renamed { petrol: u8, ammo: u8, modes: [Mode; 2] } { Idle, Aloft, Burning }
    swapped { ammo: u8, fuel: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
    shifted { ammo: u8, crew: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
    reordered { fuel: u8, ammo: u8, modes: [Mode; 2] } { Idle, Burning, Flying }
    widened { fuel: u16, ammo: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
    grown { fuel: u8, crew: u8, ammo: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
    shrunk { fuel: u8, modes: [Mode; 2] } { Idle, Flying, Burning }
}

#[derive(State, Clone, Copy, Default)]
struct Gold(u32);

#[derive(State, Clone, Copy, Default)]
struct Debt(u32);

#[derive(State, Clone, Copy, Default)]
struct Loan(u32);

fn world_of<G: Game<Config = ()>>(game: G) -> World {
    Sandbox::new(game, (), 1).world
}

fn replay_of<G: Game<Config = ()>>(game: G) -> Vec<u8> {
    let mut session = Session::offline(game, ()).local(0).start().unwrap();
    for frame in 0..5 {
        session
            .update(Duration::from_millis(frame * 17), &mut NoNetwork, |_| Default::default())
            .unwrap();
    }
    Recorder::new(&session, Vec::new()).finish(&session).unwrap()
}

fn play<G: Game>(game: G, file: Vec<u8>) -> Result<(), ReplayError> {
    Replay::read(&game, file)?.verify(game).map(drop)
}

/// What a snapshot and a replay of the resources `Old` both say to a build that has `New`.
fn change<OldA: Part, OldB: Part, NewA: Part, NewB: Part>() -> Option<String> {
    let (old, new) = (build::<OldA, OldB, ()>, build::<NewA, NewB, ()>);
    match (world_of(new()).restore(&world_of(old()).snapshot()), play(new(), replay_of(old()))) {
        (Ok(()), Ok(())) => None,
        (Err(RestoreError::OtherField(one)), Err(ReplayError::OtherField(other)))
            if one == other =>
        {
            Some(one)
        }
        other => panic!("{other:?}"),
    }
}

fn change_of_ship<New: Part>() -> Option<String> {
    change::<first::Ship, (), New, ()>()
}

#[test]
fn a_field_that_has_moved_come_gone_or_grown_is_named() {
    let cases = [
        (change_of_ship::<swapped::Ship>(), "Ship.ammo has moved"),
        (change_of_ship::<shifted::Ship>(), "Ship.ammo has moved"),
        (change_of_ship::<reordered::Ship>(), "Ship.modes.Burning has moved"),
        (change_of_ship::<widened::Ship>(), "Ship.fuel is now u16, and was u8"),
        (change_of_ship::<grown::Ship>(), "Ship.crew is new"),
        (change_of_ship::<shrunk::Ship>(), "Ship.ammo is gone"),
        (change::<Gold, Debt, Debt, Gold>(), "Debt has moved"),
    ];
    for (found, expected) in cases {
        assert_eq!(found.as_deref(), Some(expected));
    }
    assert!(change::<(Gold, Debt), (), (Debt, Gold), ()>().unwrap().ends_with(".Debt has moved"));
}

#[test]
fn a_field_or_a_type_that_was_only_renamed_still_opens() {
    assert_eq!(change_of_ship::<renamed::Ship>(), None);
    assert_eq!(change::<Gold, (), Debt, ()>(), None);
}

#[test]
fn a_moved_field_of_the_input_refuses_a_replay_but_not_a_snapshot() {
    let (old, new) = (build::<Gold, (), first::Ship>, build::<Gold, (), swapped::Ship>);
    assert_eq!(
        play(new(), replay_of(old())),
        Err(ReplayError::OtherField("Input.ammo has moved".into()))
    );
    world_of(new()).restore(&world_of(old()).snapshot()).unwrap();
}

#[test]
fn a_snapshot_restores_under_other_data_and_rules_but_not_in_another_game() {
    let with_id = |id| build::<Gold, (), ()>().with_id(id);
    let snapshot = world_of(with_id(ID)).snapshot();
    world_of(with_id(GameId::new("rocket", 2).with_values(&7))).restore(&snapshot).unwrap();
    let error = world_of(with_id(GameId::new("chess", 1))).restore(&snapshot).unwrap_err();
    assert_eq!(error.to_string(), "the snapshot is of rocket, this game is chess");
    assert_eq!(
        play(with_id(ID.with_values(&7)), replay_of(with_id(ID))),
        Err(ReplayError::OtherData)
    );
}

#[test]
fn a_session_goes_on_only_from_a_world_of_its_own_game() {
    let mut session = Session::offline(build::<Gold, Debt, ()>(), ()).local(0).start().unwrap();
    let mut refusal = |world| session.restore(&world).unwrap_err();
    let chess = refusal(world_of(build::<Gold, Debt, ()>().with_id(GameId::new("chess", 1))));
    assert_eq!(chess.to_string(), "the world is of chess, this session runs rocket");
    let moved = refusal(world_of(build::<Debt, Gold, ()>()));
    assert_eq!(moved, ControlError::OtherField("Gold has moved".into()));
    // In memory a renamed type is another type, of which the session would find no rows.
    assert_eq!(refusal(world_of(build::<Gold, Loan, ()>())), ControlError::OtherMatch);
}

fn refusal_between<A: Game<Config = ()>, B: Game<Config = ()>>(one: A, other: B) -> Status {
    let mut network = SimulatedNetwork::new(1, 60, Link::new(20.0, 0.0, 0.0));
    let mut one = Session::peer(one, ()).local(0).remote(1, 1).start().unwrap();
    let mut other = Session::peer(other, ()).local(1).remote(0, 0).start().unwrap();
    for frame in 0..120 {
        network.advance_to(Duration::from_millis(frame * 17));
        one.update(network.now(), &mut network.socket(0), |_| Default::default()).unwrap();
        other.update(network.now(), &mut network.socket(1), |_| Default::default()).unwrap();
    }
    one.status().clone()
}

#[test]
fn peers_whose_fields_are_in_another_order_refuse_each_other() {
    let refused = Status::Ended(EndReason::Refused(Refusal::Layout));
    assert_eq!(
        refusal_between(build::<first::Ship, (), ()>(), build::<swapped::Ship, (), ()>()),
        refused
    );
    assert_eq!(
        refusal_between(build::<Gold, (), first::Ship>(), build::<Gold, (), swapped::Ship>()),
        refused
    );
}
