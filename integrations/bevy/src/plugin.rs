//! The plugin, and the system that updates the session.

use std::marker::PhantomData;
use std::sync::Mutex;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{BoxedSystem, SystemId};
use bevy_time::{Real, Time};
use retick::{Game, Player, Tick};
use retick_host::{Error, ErrorKind};

use crate::{
    Cancelled, Confirmed, Match, MatchError, Mirrors, Predicted, SessionEvent, messages, mirror,
};

/// Runs the [`Match`] of `G`, whenever there is one. It needs Bevy's `TimePlugin`.
pub struct RetickPlugin<G: Game> {
    /// Building the plugin moves it into the world.
    read_input: Mutex<Option<BoxedSystem<In<InputWanted>, G::Input>>>,
    game: PhantomData<G>,
}

/// What the input system is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputWanted {
    /// Whose input is wanted.
    pub player: Player,
    /// The tick on which it will take effect.
    pub tick: Tick,
}

/// The plugin's steps. They run in this order, after `PreUpdate` has read the devices and before
/// `FixedUpdate` and `Update`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RetickSystems {
    /// Updates the session, and runs the input system for each new tick.
    Update,
    /// Spawns, moves and despawns the mirrored entities.
    Mirror,
    /// Writes the messages.
    Tell,
}

#[derive(Resource)]
struct InputSystem<G: Game>(SystemId<In<InputWanted>, G::Input>);

impl<G: Game> RetickPlugin<G> {
    /// `read_input` is run once for each local player and tick, so on some frames not at all. The
    /// session is busy meanwhile, so it cannot ask for the [`Match`].
    pub fn new<M>(read_input: impl IntoSystem<In<InputWanted>, G::Input, M>) -> Self {
        Self {
            read_input: Mutex::new(Some(Box::new(IntoSystem::into_system(read_input)))),
            game: PhantomData,
        }
    }
}

impl<G: Game> Plugin for RetickPlugin<G> {
    fn build(&self, app: &mut App) {
        let read_input = self.read_input.lock().ok().and_then(|mut held| held.take());
        let read_input =
            app.world_mut().register_boxed_system(read_input.expect("a plugin is built once"));
        let steps = (RetickSystems::Update, RetickSystems::Mirror, RetickSystems::Tell);
        app.insert_resource(InputSystem::<G>(read_input))
            .init_resource::<Mirrors<G>>()
            .add_message::<Predicted<G>>()
            .add_message::<Confirmed<G>>()
            .add_message::<Cancelled<G>>()
            .add_message::<SessionEvent<G>>()
            .add_message::<MatchError>()
            .configure_sets(
                RunFixedMainLoop,
                steps.chain().in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
            )
            .add_systems(
                RunFixedMainLoop,
                (
                    update::<G>.in_set(RetickSystems::Update),
                    mirror::follow::<G>.in_set(RetickSystems::Mirror),
                    messages::tell::<G>.in_set(RetickSystems::Tell),
                ),
            );
    }
}

fn update<G: Game>(world: &mut World) {
    // Virtual time can be paused and is clamped, which the other nodes would take for a stall.
    let now = world.resource::<Time<Real>>().elapsed();
    let system = world.resource::<InputSystem<G>>().0;
    world.try_resource_scope(|world, mut running: Mut<Match<G>>| {
        if running.has_failed {
            return;
        }
        let mut inputs_read = Ok(());
        let mut read_input = |request: retick_netcode::InputRequest| {
            let wanted = InputWanted { player: request.player, tick: request.tick };
            world.run_system_with(system, wanted).unwrap_or_else(|error| {
                inputs_read =
                    Err(Error::invalid(format_args!("the input system did not run: {error}")));
                G::Input::default()
            })
        };
        let updated = if running.is_loading {
            running.poll(now)
        } else {
            running.update(now, &mut read_input)
        };
        if let Err(error) = updated.and(inputs_read) {
            running.has_failed = error.kind() == ErrorKind::Fatal;
            log::error!("{error}");
            world.write_message(MatchError(error));
        }
    });
}
