//! Runs a game's ticks on whatever world it is handed.

use core::mem::swap;
use std::sync::Arc;

use super::record::Record;
use super::{Policies, Role, Soft};
use crate::State;
use crate::game::events::{Occurrence, What};
use crate::game::reuse::{Reuse, ReuseReport};
use crate::game::seating::Attendance;
use crate::game::{Game, Misuse, Sim, Stage, TuningError};
use crate::math::random::SecretKey;
use crate::state::ids::{Player, Players, Tick};
use crate::world::World;
use crate::world::builtin::{
    self, CROWD, Config, ENGINE_RULES, ENTITIES, OCCUPANTS, SECRETS, STALE, VERDICTS,
};
use crate::world::schema::{Schema, StoreKind};
use crate::world::stamp::Stamp;

/// How a tick is run.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Every entity runs, and the result is final.
    Verified,
    /// The node's policies apply.
    Predicted {
        /// The players whose input is a guess.
        guessed: Players,
        /// On a re-simulated tick, the soft entities, which are held still.
        held: Option<&'a Soft>,
    },
}

/// What a tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TickOutcome {
    /// Whether a verified tick from the same world and record would give the same result.
    pub is_exact: bool,
    /// Whether it read a view lag. If not, other view lags would have given the same result.
    pub looked_back: bool,
    /// How many entities were not frozen when it began.
    pub entities_run: usize,
}

/// A game with its config and working memory.
pub struct Runner<G: Game> {
    game: G,
    sim: Sim<G>,
    /// What `setup` declared for the config that `sim` holds.
    schema: Arc<Schema>,
    /// The world that the last tick left.
    left: Stamp,
    /// The box for a world that comes without one.
    spare: Option<Box<World>>,
}

impl<G: Game> Runner<G> {
    /// Runs the game's `setup`, and returns the starting world too. `seats` is capped at the game's
    /// most, and `tick_rate` is at least 1.
    pub fn start(game: G, config: G::Config, seats: u16, tick_rate: u16) -> (Self, World) {
        Self::start_under(ENGINE_RULES, game, config, seats, tick_rate)
    }

    /// Like [`start`](Self::start), under that version of the engine's rules.
    ///
    /// # Panics
    /// If this engine has no such version.
    pub fn start_under(
        engine_rules: u16,
        game: G,
        config: G::Config,
        seats: u16,
        tick_rate: u16,
    ) -> (Self, World) {
        assert!(
            (1..=ENGINE_RULES).contains(&engine_rules),
            "there are no engine rules {engine_rules}"
        );
        let seats = seats.min(G::MAX_SEATS).min(Players::CAPACITY);
        Self::start_on(World::new(seats, tick_rate.max(1), engine_rules), game, config, None)
    }

    /// Starts the match of `open` again, with dice and ids that depend on `secret`.
    pub fn with_secret(self, open: &World, secret: SecretKey) -> (Self, World) {
        Self::start_on(blank_like(open), self.game, self.sim.config, Some(secret))
    }

    fn start_on(
        blank: World,
        game: G,
        config: G::Config,
        secret: Option<SecretKey>,
    ) -> (Self, World) {
        let mut sim = set_up(&game, config, blank, secret);
        let spare = sim.stage.world.emptied();
        let world = core::mem::replace(&mut *sim.stage.world, spare);
        let schema = Arc::clone(&world.schema);
        (Self { game, sim, schema, left: Stamp::WRITTEN, spare: None }, world)
    }

    /// The game.
    #[inline]
    pub fn game(&self) -> &G {
        &self.game
    }

    /// Gives the game back.
    pub fn into_game(self) -> G {
        self.game
    }

    /// What predicted ticks freeze.
    #[inline]
    pub fn policies(&self) -> &Policies {
        &self.sim.stage.policies
    }

    /// What predicted ticks freeze, to change it.
    #[inline]
    pub fn policies_mut(&mut self) -> &mut Policies {
        &mut self.sim.stage.policies
    }

    /// The role of each entity that the last tick left, in their order; empty if all simply ran.
    #[inline]
    pub fn roles(&self) -> &[Role] {
        &self.sim.stage.roles
    }

    /// What happened on the last tick, in order.
    #[inline]
    pub fn occurrences(&self) -> impl ExactSizeIterator<Item = Occurrence<G::Event>> {
        self.sim.stage.log.iter().map(|entry| entry.with_event(&self.sim.events))
    }

    /// Replaces the contents of `list` with the same.
    #[inline]
    pub fn copy_occurrences(&self, list: &mut Vec<Occurrence<G::Event>>) {
        list.clear();
        if !self.sim.stage.log.is_empty() {
            list.extend(self.occurrences());
        }
    }

    /// Chooses how ticks that run again treat what is as it was.
    pub fn set_reuse(&mut self, reuse: Reuse) {
        self.sim.stage.reuse.mode = reuse;
    }

    /// Says that ticks after `settled` may run again, so that their work is worth keeping. At first
    /// none may.
    #[inline]
    pub fn expect_reruns_after(&mut self, settled: Tick) {
        self.sim.stage.reuse.settled = settled;
    }

    /// What has been reused so far.
    #[inline]
    pub fn reuse_report(&self) -> &ReuseReport {
        &self.sim.stage.reuse.report
    }

    /// Drops all working memory, which must change no result.
    pub fn clear_scratch(&mut self) {
        self.sim.stage.scratch.clear();
    }

    /// Lets go of all that `setup` made room for, as the match goes on from the far smaller
    /// `blank`.
    pub fn forget_start(&mut self, blank: &World) {
        let (policies, reuse) = (core::mem::take(self.policies_mut()), self.sim.stage.reuse.mode);
        self.sim.stage = Stage::new(blank.emptied());
        (self.sim.stage.in_setup, self.sim.stage.policies, self.sim.stage.reuse.mode) =
            (false, policies, reuse);
    }

    /// Turns `world` into that of its next tick.
    ///
    /// # Errors
    /// The first mistake that the game made. The tick has still run, unless it is
    /// [`Misuse::LayoutChanged`].
    pub fn step(
        &mut self,
        world: &mut World,
        record: &Record<G>,
        mode: Mode,
    ) -> Result<TickOutcome, Misuse> {
        let mut boxed = self.spare.take().unwrap_or_else(|| Box::new(world.emptied()));
        swap(world, &mut boxed);
        let outcome = self.step_boxed(&mut boxed, record, mode);
        swap(world, self.spare.insert(boxed));
        outcome
    }

    /// Like [`step`](Self::step), and quicker, for the world that a history lends.
    ///
    /// # Errors
    /// As [`step`](Self::step).
    pub fn step_boxed(
        &mut self,
        world: &mut Box<World>,
        record: &Record<G>,
        mode: Mode,
    ) -> Result<TickOutcome, Misuse> {
        let restart = record.restart.filter(|_| record.abandons || world.finished_at().is_some());
        // Before any restart, whose new world has nobody in it yet.
        let attendance = match restart {
            Some(_) => Some(Attendance::in_full(world, &record.players, &record.player_data)),
            None => Attendance::of(world, &record.players, &record.player_data),
        };
        let ended = restart.map(|config| self.restart(world, config).map(Box::new)).transpose()?;
        // After a rollback, a restart or an edit, this is not the world that the last tick left.
        if !self.left.matches(world.sealed_as) {
            self.follow_config(world)?;
            self.game.restore(world);
        }
        // The stage owns the world for the time of the tick, so that `Sim` needs no lifetime.
        swap(world, &mut self.sim.stage.world);
        let outcome = self.on_stage(|game, sim| {
            if let Some(ended) = &ended {
                log_replacement(&mut sim.stage, ended);
            }
            run_tick(game, sim, (record, attendance.as_ref()), mode)
        });
        swap(world, &mut self.sim.stage.world);
        self.left = world.sealed_as;
        // A misuse is large, so it is looked at before it is moved.
        self.sim.stage.misuse.take_if(|_| true).map_or(Ok(outcome), Err)
    }

    /// Replaces `world` with a new match's, and returns the old one. Ticks and command numbers
    /// count on, and the players keep their data.
    #[cold]
    fn restart(&mut self, world: &mut World, config: G::Config) -> Result<World, Misuse> {
        let mut blank = blank_like(world);
        (blank.header.tick, blank.header.started_at) = (world.tick(), world.tick());
        // No key may be used twice, across restarts too.
        blank.store_mut(VERDICTS.0).copy_from(world.store(VERDICTS.0));
        let mut fresh = *set_up(&self.game, config, blank, world.secret()).stage.world;
        self.take_rules(config, &fresh)?;
        for &kept in self.schema.kept.iter().chain([&OCCUPANTS.0]) {
            fresh.store_mut(kept).copy_from(world.store(kept));
        }
        Ok(core::mem::replace(world, fresh))
    }

    /// A rollback or a snapshot can cross a restart, and prefabs may depend on the config.
    #[inline]
    fn follow_config(&mut self, world: &mut World) -> Result<(), Misuse> {
        let held = world.builtin(builtin::config::<G::Config>()).values.get(0);
        if let Some(&Config(config)) = held.filter(|held| !held.0.same(&self.sim.config)) {
            self.take_rules(
                config,
                &set_up(&self.game, config, blank_like(world), None).stage.world,
            )?;
        }
        if !Arc::ptr_eq(&world.schema, &self.schema) && self.schema.has_stores_of(&world.schema) {
            world.schema = Arc::clone(&self.schema);
        }
        Ok(())
    }

    fn take_rules(&mut self, config: G::Config, set_up: &World) -> Result<(), Misuse> {
        let [old, new] = [&self.schema, &set_up.schema];
        if !old.has_stores_of(new) || old.visibility.privacies != new.visibility.privacies {
            return Err(Misuse::LayoutChanged);
        }
        (self.sim.config, self.schema) = (config, Arc::clone(&set_up.schema));
        Ok(())
    }

    /// Goes on with the game that `tuning` gives. Returns what its `setup` builds for the match of
    /// `like`.
    ///
    /// # Errors
    /// If the game refuses the data, or would be another game with it. Nothing changes then.
    pub fn retune(&mut self, tuning: &[u8], like: &World) -> Result<World, TuningError> {
        let game = self.game.retune(tuning).map_err(TuningError::Refused)?;
        let config = like.config_as().copied().unwrap_or(self.sim.config);
        let start = *set_up(&game, config, blank_like(like), like.secret()).stage.world;
        let [old, new] = [&self.game, &game].map(|game| (game.id().name, game.id().rules));
        if old != new || self.take_rules(config, &start).is_err() {
            return Err(TuningError::OtherGame);
        }
        (self.game, self.left) = (game, Stamp::WRITTEN);
        self.clear_scratch();
        Ok(start)
    }

    /// Changes `world` outside any tick, as a test or an editor might.
    ///
    /// # Errors
    /// The first mistake that `edit` made.
    pub fn edit<R>(
        &mut self,
        world: &mut World,
        edit: impl FnOnce(&mut Sim<G>) -> R,
    ) -> Result<R, Misuse> {
        swap(world, &mut self.sim.stage.world);
        let result = self.on_stage(|_, sim| edit(sim));
        swap(world, &mut self.sim.stage.world);
        self.sim.stage.misuse.take().map_or(Ok(result), Err)
    }

    #[inline]
    fn on_stage<R>(&mut self, work: impl FnOnce(&G, &mut Sim<G>) -> R) -> R {
        let sim = &mut self.sim;
        sim.stage.reuse.runs += 1;
        sim.stage.log.clear();
        sim.stage.roles.clear();
        sim.stage.children.forget();
        sim.events.clear();
        (sim.stage.filtered, sim.stage.made_any_soft, sim.verified) = (false, false, true);
        let result = work(&self.game, sim);
        sim.stage.close_holes();
        sim.stage.world.seal();
        result
    }
}

fn blank_like(world: &World) -> World {
    World::new(world.seats(), world.tick_rate(), world.engine_rules())
}

fn set_up<G: Game>(
    game: &G,
    config: G::Config,
    mut blank: World,
    secret: Option<SecretKey>,
) -> Sim<G> {
    let schema = Arc::make_mut(&mut blank.schema);
    (schema.game, schema.messages) = (game.id().name, [G::Input::LAYOUT, G::Command::LAYOUT]);
    blank.add_builtin(builtin::config::<G::Config>(), StoreKind::Resource);
    blank.builtin_mut(builtin::config()).values.push(Config(config));
    let mut sim = Sim::new(Stage::new(blank), config);
    sim.stage.declare_additions(|stage| {
        stage.world.add_builtin(OCCUPANTS, StoreKind::List);
        stage.world.add_builtin(SECRETS, StoreKind::List);
        stage.world.add_builtin(CROWD, StoreKind::List);
        stage.world.add_builtin(STALE, StoreKind::Component);
    });
    secret.inspect(|&key| sim.stage.world.keep_secret(key));
    game.setup(&config, &mut sim);
    sim.stage.finish_setup();
    if sim.seats() > u16::from(Player::MAX_SEATS) {
        let stored = sim.schema.stores.iter().map(|info| info.layout);
        let mut all = [G::Config::LAYOUT, G::Input::LAYOUT, G::Command::LAYOUT, G::Event::LAYOUT]
            .into_iter()
            .chain(stored);
        // A stored `Players` has only the first 64 seats, and would lose the others without a word.
        let narrow = all.find(|layout| layout.includes(&Players::LAYOUT));
        sim.stage.misuse =
            sim.stage.misuse.or(narrow.map(|layout| Misuse::TooManySeatsFor(layout.name())));
    }
    sim
}

fn log_replacement(stage: &mut Stage, ended: &World) {
    let gone =
        ended.builtin(ENTITIES).iter().map(|(entity, &prefab)| (entity, What::Disappeared(prefab)));
    let new = stage
        .world
        .builtin(ENTITIES)
        .iter()
        .map(|(entity, &prefab)| (entity, What::Appeared(prefab)));
    stage.log.extend(gone.chain(new).map(|(entity, what)| Occurrence::about(entity, None, what)));
}

fn run_tick<G: Game>(
    game: &G,
    sim: &mut Sim<G>,
    (record, attendance): (&Record<G>, Option<&Attendance>),
    mode: Mode,
) -> TickOutcome {
    (*sim.asked.get_mut(), *sim.looked_back.get_mut(), *sim.stage.met_frozen.get_mut()) =
        (false, false, false);
    if let Mode::Predicted { guessed, held } = mode {
        (sim.verified, sim.guessed) = (false, guessed);
        assign_roles(&mut sim.stage, held);
    }
    let (frozen, soft) = match &sim.stage.roles[..] {
        [] => (0, false),
        roles => (Role::Frozen.count_in(roles), Role::Soft.count_in(roles) > 0),
    };
    let entities_run = if sim.is_unused(ENTITIES) { 0 } else { sim.entities().len() - frozen };
    let running = sim.finished_at().is_none();
    if running {
        // Before the tick advances: the past is filed under the tick that made it.
        sim.stage.world.remember_tracked();
    }
    sim.stage.world.header.tick += 1;
    if running {
        sim.stage.advance_clocks();
        sim.seat(game, attendance, &record.inputs);
    } else if let Some(&attendance) = attendance {
        sim.stage.seat_after_finish(attendance);
    }
    // In a finished match too, where they expire, so that every key gets its verdict.
    for order in &record.commands {
        sim.settle(game, order.key, order.after, order.action.as_ref());
    }
    if running {
        game.tick(sim);
        game.capture(sim);
    }
    let is_exact = !(soft
        || sim.stage.made_any_soft
        || *sim.stage.met_frozen.get_mut()
        || *sim.asked.get_mut());
    TickOutcome { is_exact, looked_back: *sim.looked_back.get_mut(), entities_run }
}

#[inline]
fn assign_roles(stage: &mut Stage, held: Option<&Soft>) {
    stage.filtered = !stage.policies.are_trivial(&stage.world);
    if stage.filtered {
        stage.policies.assign(&stage.world, &mut stage.roles);
        if let Some(soft) = held {
            soft.freeze(&stage.world, &mut stage.roles);
        }
    }
}
