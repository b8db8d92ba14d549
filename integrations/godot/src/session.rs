//! The `RetickSession` node.
//!
//! Scripts run in the middle of its frame: the input source, an instance's `_ready`, every signal's
//! handler. Each may call back in, so they are all run under `base_mut`, with nothing of the node
//! borrowed.

use std::rc::Rc;
use std::time::{Duration, Instant};

use godot::builtin::AnyDictionary;
use godot::classes::node::ProcessMode;
use godot::classes::{FileAccess, Time};
use godot::prelude::*;
use retick::math::Fx;
use retick::{Area, Entity, Player, Policy, Prefab, Tick};
use retick_host::{AnyGame, AnyMatch, Control, Drawn, Error, ErrorKind, Mirror, Moment, Told};
use retick_netcode::token::Secret;

use crate::actions::Actions;
use crate::events::{name_of, signals};
use crate::scene::{GodotScene, Instance, Look, Looks};
use crate::settings::{in_range, settings_of};
use crate::values::{decode, encode};

/// Runs a match, and keeps an instance of a scene as its child for each entity.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct RetickSession {
    /// What a `RetickLevel` baked. The game gets its bytes.
    #[export(file = "*.level")]
    level_file: GString,
    /// The scene of each prefab, by its name.
    #[export]
    scenes: Dictionary<GString, Option<Gd<PackedScene>>>,
    /// Under each field of the input, its action; or for an axis, two with a comma between.
    #[export]
    actions: Dictionary<GString, GString>,
    /// How long one of the simulation's units is drawn, in 2D.
    #[export(range = (0.001, 1024.0, or_greater))]
    #[init(val = 64.0)]
    pixels_per_unit: f32,
    /// If set, it is called with a local seat and a tick, and returns fields that replace those of
    /// the actions.
    #[var]
    #[init(val = Callable::invalid())]
    input_source: Callable,
    /// Why the last call that failed did.
    #[var]
    last_error: GString,

    running: Option<Running>,
    mirror: Mirror<Instance>,
    drawn: Vec<Drawn>,
    mirror_time: Duration,
    /// Whether the match or the mirror is lent to the frame that is under way.
    is_busy: bool,
    base: Base<Node>,
}

struct Running {
    game: Box<dyn AnyGame>,
    play: Box<dyn AnyMatch>,
    actions: Actions,
    looks: Rc<Looks>,
    has_failed: bool,
}

#[godot_api]
impl INode for RetickSession {
    fn ready(&mut self) {
        // Before the scripts that read it. And a paused tree must not look like a crash to the
        // other nodes.
        self.base_mut().set_process_priority(-100);
        if self.base().get_process_mode() == ProcessMode::INHERIT {
            self.base_mut().set_process_mode(ProcessMode::ALWAYS);
        }
    }

    fn process(&mut self, _delta: f64) {
        self.advance(Time::singleton().get_ticks_usec() as i64);
    }
}

#[godot_api]
impl RetickSession {
    /// The first word of a game event: the moment to play its sound. One `confirmed` or `cancelled`
    /// follows.
    #[signal]
    fn predicted(event: Variant, about: VarDictionary);
    /// It did happen.
    #[signal]
    fn confirmed(event: Variant, about: VarDictionary);
    /// It did not happen.
    #[signal]
    fn cancelled(event: Variant, about: VarDictionary);
    /// Every event but the game's own, including those that also have a signal below.
    #[signal]
    fn session_event(about: VarDictionary);
    /// This node is playing or watching.
    #[signal]
    fn started();
    /// A player has come.
    #[signal]
    fn joined(seat: i64);
    /// A player has gone.
    #[signal]
    fn left(seat: i64);
    /// The game finished the match.
    #[signal]
    fn finished(tick: i64);
    /// Another node sent a message.
    #[signal]
    fn message_received(seat: i64, bytes: PackedByteArray);
    /// Two nodes computed different worlds.
    #[signal]
    fn desynced(report: GString);
    /// The session is over.
    #[signal]
    fn ended(reason: GString);
    /// An update failed.
    #[signal]
    fn failed(reason: GString);

    /// A new secret, for the setting `secret`.
    #[func]
    fn generate_secret() -> GString {
        GString::from(&Secret::generate().reveal())
    }

    /// Starts a session, unless one runs. Fields that the config leaves out, or all with `null`,
    /// are the game's usual ones.
    #[func]
    fn start(&mut self, settings: AnyDictionary, config: Variant) -> bool {
        let opened = self.open(&settings, &config);
        self.note(opened).map(|running| self.running = Some(running)).is_some()
    }

    /// Drops the session, completes its recording and frees its instances. To say goodbye first,
    /// `leave` and wait for `ended`.
    #[func]
    fn stop(&mut self) -> bool {
        let stopped = self.check_is_idle().and_then(|()| {
            let (session, looks) = (self.to_gd().upcast(), &Looks::new());
            self.mirror.clear(&mut GodotScene { session, looks, pixels_per_unit: 0.0 });
            self.running
                .take()
                .map_or(Ok(()), |mut running| running.play.control_mut().finish_recording())
        });
        self.note(stopped).is_some()
    }

    /// Runs one frame at this time. The node does so by itself, unless its processing is turned
    /// off.
    #[func]
    fn advance(&mut self, now_usec: i64) {
        if self.is_busy || self.running.as_ref().is_none_or(|running| running.has_failed) {
            return;
        }
        self.is_busy = true;
        let updated = self.update(Duration::from_micros(now_usec.max(0) as u64));
        self.follow();
        self.is_busy = false;
        self.tell();
        if self.note(updated).is_none() {
            let reason = self.last_error.clone();
            godot_error!("{reason}");
            self.base_mut().emit_signal("failed", &[reason.to_variant()]);
        }
    }

    /// `connecting`, `lobby`, `playing`, `watching`, `ended`, or with no session `stopped`.
    #[func]
    fn get_status(&self) -> GString {
        self.control().map_or_else(|| "stopped".into(), |control| name_of(control.status()))
    }

    /// The seats that are played here.
    #[func]
    fn get_local_seats(&self) -> PackedInt32Array {
        self.control()
            .iter()
            .flat_map(|control| control.local_players())
            .map(|player| i32::from(player.0))
            .collect()
    }

    /// Whether each seat in the lobby is ready.
    #[func]
    fn get_lobby(&self) -> VarDictionary {
        let mut lobby = VarDictionary::new();
        for control in self.control().iter() {
            let guests =
                control.verified().all_seats().iter().filter_map(|player| control.guest(player));
            guests.for_each(|guest| lobby.set(guest.player.0, guest.is_ready));
        }
        lobby
    }

    /// Figures for an overlay.
    #[func]
    fn get_stats(&self) -> VarDictionary {
        let Some(control) = self.control() else { return VarDictionary::new() };
        let stats = control.stats();
        vdict! {
            "verified_tick" => control.verified().tick().0,
            "predicted_tick" => control.predicted().tick().0,
            "rollbacks" => stats.rollbacks as i64,
            "input_delay_ticks" => stats.input_delay_ticks,
            "bytes_sent" => stats.bytes_sent as i64,
            "bytes_received" => stats.bytes_received as i64,
            "round_trip_usec" => control.round_trip().as_micros() as i64,
            "mirror_usec" => self.mirror_time.as_micros() as i64,
        }
    }

    /// The hash of a verified tick of the last two seconds or so, in hexadecimal; or else nothing.
    #[func]
    fn get_hash(&self, tick: i64) -> GString {
        let hash = self.control().and_then(|control| control.hash_at(Tick(tick.try_into().ok()?)));
        GString::from(&hash.map(|hash| format!("{hash:016x}")).unwrap_or_default())
    }

    /// The instance of an entity, if it has one.
    #[func]
    fn get_instance(&self, entity: i64) -> Option<Gd<Node>> {
        self.mirror.get(entity_of(entity))?.node()
    }

    /// An exported component as it is drawn, or a predicted resource; `null` if the entity has
    /// none.
    #[func]
    fn read(&mut self, name: GString, #[opt(default = 0)] entity: i64) -> Variant {
        self.read_at(&name, entity, Moment::Drawn)
    }

    /// The same from the newest world that is final.
    #[func]
    fn read_verified(&mut self, name: GString, #[opt(default = 0)] entity: i64) -> Variant {
        self.read_at(&name, entity, Moment::Verified)
    }

    /// Issues a local seat's one-shot action, and returns its number, or 0 if that failed.
    #[func]
    fn command(&mut self, seat: i64, command: Variant) -> u32 {
        let issued = self.with_match(|running| {
            let layout = running.game.layouts().command;
            let mut bytes = vec![0; layout.size()];
            encode("the command", layout, &command, &mut bytes)?;
            running.play.command(Player(in_range("seat", seat)?), &bytes)
        });
        issued.map_or(0, |key| key.number)
    }

    /// Starts a new match on the same links, once the last is finished.
    #[func]
    fn restart(&mut self, config: Variant) -> bool {
        self.with_match(|running| running.play.restart(&config_of(&*running.game, &config)?))
            .is_some()
    }

    /// Sends bytes to one seat, or by default to every other node.
    #[func]
    fn send(&mut self, bytes: PackedByteArray, #[opt(default = -1)] seat: i64) -> bool {
        self.with_control(|control| {
            let to = (seat != -1).then(|| in_range("seat", seat).map(Player)).transpose()?;
            control.send_message(to, bytes.as_slice())
        })
    }

    /// Readies this node's players up in a lobby, or takes that back.
    #[func]
    fn set_ready(&mut self, is_ready: bool) -> bool {
        self.with_control(|control| {
            control.set_ready(is_ready);
            Ok(())
        })
    }

    /// Pauses the match, or ends this node's pause.
    #[func]
    fn set_paused(&mut self, is_paused: bool) -> bool {
        self.with_control(|control| {
            if is_paused {
                return control.pause();
            }
            control.resume();
            Ok(())
        })
    }

    /// Removes a remote player.
    #[func]
    fn kick(&mut self, seat: i64) -> bool {
        let nobody =
            || Error::refused(format_args!("this node can remove nobody from seat {seat}"));
        self.with_control(|control| {
            control.kick(Player(in_range("seat", seat)?)).then_some(()).ok_or_else(nobody)
        })
    }

    /// Begins to end the session. `ended` follows within two seconds.
    #[func]
    fn leave(&mut self) -> bool {
        self.with_control(|control| {
            control.leave();
            Ok(())
        })
    }

    /// Takes a replay to a tick.
    #[func]
    fn seek(&mut self, tick: i64) -> bool {
        self.with_control(|control| control.seek(Tick(in_range("tick", tick)?)))
    }

    /// Sets how fast time passes offline or in a replay, from 0 to 16.
    #[func]
    fn set_speed(&mut self, speed: f64) -> bool {
        self.with_control(|control| control.set_speed(speed))
    }

    /// Overrides how this node predicts an entity: `full`, `relay`, `soft_correction`,
    /// `predicted_if_owned`, or `of_prefab`.
    #[func]
    fn set_policy(&mut self, entity: i64, policy: GString) -> bool {
        self.with_control(|control| {
            let policies =
                [Policy::Full, Policy::Relay, Policy::SoftCorrection, Policy::PredictedIfOwned];
            let chosen = policies.into_iter().find(|known| name_of(known) == policy);
            if chosen.is_none() && policy != "of_prefab" {
                return Err(Error::invalid(format_args!("there is no policy {policy}")));
            }
            control.set_policy(entity_of(entity), chosen);
            Ok(())
        })
    }

    /// Predicts only what is within a radius of an anchor, in the simulation's units. A radius of 0
    /// takes the area away.
    #[func]
    fn set_area(&mut self, seat: i64, anchor: i64, radius: f64) -> bool {
        self.with_control(|control| {
            control.set_area(
                Player(in_range("seat", seat)?),
                (radius > 0.0).then(|| Area::around(entity_of(anchor), Fx::from_f64(radius))),
            );
            Ok(())
        })
    }
}

impl RetickSession {
    fn open(&self, given: &AnyDictionary, config: &Variant) -> Result<Running, Error> {
        self.check_is_idle()?;
        if self.running.is_some() {
            return Err(Error::refused("a session is running: call stop() first"));
        }
        if self.pixels_per_unit.is_nan() || self.pixels_per_unit <= 0.0 {
            return Err(Error::invalid("pixels_per_unit must be over 0"));
        }
        let settings = settings_of(given)?;
        let game = crate::open_game(self.level()?.as_slice())?;
        let actions = Actions::new(game.layouts().input, &self.actions)?;
        let looks = self
            .scenes
            .iter_shared()
            .map(|(name, scene)| (Prefab::new(&name.to_string()), Look { name, scene }));
        let play = game.start(settings, &config_of(&*game, config)?)?;
        Ok(Running { game, play, actions, looks: Rc::new(looks.collect()), has_failed: false })
    }

    fn level(&self) -> Result<PackedByteArray, Error> {
        let file = &self.level_file;
        if file.is_empty() {
            return Ok(PackedByteArray::new());
        }
        let bytes = FileAccess::file_exists(file).then(|| FileAccess::get_file_as_bytes(file));
        let missing = || {
            Error::invalid(format_args!(
                "{file} is missing or empty: bake it, and export *.level with the project"
            ))
        };
        bytes.filter(|bytes| !bytes.is_empty()).ok_or_else(missing)
    }

    fn update(&mut self, now: Duration) -> Result<(), Error> {
        let Some(mut running) = self.running.take() else { return Ok(()) };
        let (source, layout) = (self.input_source.clone(), running.game.layouts().input);
        let (local, mut inputs_read) = (running.play.control().local_players(), Ok(()));
        let scripts_may_run = self.base_mut();
        let updated = running.play.update(now, &mut |player, tick, input| {
            running.actions.read(Actions::place_of(player, local), input);
            if source.is_valid() {
                let fields = source.callv(&varray![player.0, tick.0]);
                _ = encode("the input", layout, &fields, input)
                    .map_err(|error| inputs_read = Err(error));
            }
        });
        drop(scripts_may_run);
        running.has_failed = updated.as_ref().is_err_and(|error| error.kind() == ErrorKind::Fatal);
        self.running = Some(running);
        updated.and(inputs_read)
    }

    fn follow(&mut self) {
        let Some(running) = &self.running else { return };
        let (began, control, looks) =
            (Instant::now(), running.play.control(), Rc::clone(&running.looks));
        let (verified, predicted) = (control.verified().tick(), control.predicted().tick());
        control.draw(&mut self.drawn);
        let (mut mirror, drawn) =
            (std::mem::take(&mut self.mirror), std::mem::take(&mut self.drawn));
        let mut scene = GodotScene {
            session: self.to_gd().upcast(),
            looks: &looks,
            pixels_per_unit: self.pixels_per_unit,
        };
        let scripts_may_run = self.base_mut();
        mirror.follow(&mut scene, &drawn, verified, predicted);
        drop(scripts_may_run);
        (self.mirror, self.drawn, self.mirror_time) = (mirror, drawn, began.elapsed());
    }

    /// A handler may stop the session, or start another.
    fn tell(&mut self) {
        let mut told = Told::default();
        while let Some(running) = &mut self.running
            && running.play.next_event(&mut told)
        {
            for (name, arguments) in signals(&told, running.game.layouts().event, &running.looks) {
                self.base_mut().emit_signal(name, &arguments);
            }
        }
    }

    fn read_at(&mut self, name: &GString, entity: i64, moment: Moment) -> Variant {
        let read = self.with_match(|running| {
            let (index, value) = running.game.find(&name.to_string())?;
            let mut bytes = vec![0; value.layout.size()];
            Ok(running
                .play
                .read(index, entity_of(entity), moment, &mut bytes)
                .then(|| decode(value.layout, &bytes)))
        });
        read.flatten().unwrap_or_default()
    }

    fn control(&self) -> Option<&dyn Control> {
        self.running.as_ref().map(|running| running.play.control())
    }

    fn with_control(&mut self, call: impl FnOnce(&mut dyn Control) -> Result<(), Error>) -> bool {
        self.with_match(|running| call(running.play.control_mut())).is_some()
    }

    fn with_match<T>(&mut self, call: impl FnOnce(&mut Running) -> Result<T, Error>) -> Option<T> {
        let result = match &mut self.running {
            Some(running) => call(running),
            None => self.check_is_idle().and(Err(Error::refused("no session is running"))),
        };
        self.note(result)
    }

    fn check_is_idle(&self) -> Result<(), Error> {
        if self.is_busy {
            Err(Error::refused("the session is in the middle of its frame: use call_deferred"))
        } else {
            Ok(())
        }
    }

    fn note<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.last_error = GString::from(&error.to_string())).ok()
    }
}

fn entity_of(id: i64) -> Entity {
    Entity::from_bits(id as u64)
}

fn config_of(game: &dyn AnyGame, given: &Variant) -> Result<Vec<u8>, Error> {
    let mut config = game.default_config();
    if !given.is_nil() {
        encode("the config", game.layouts().config, given, &mut config)?;
    }
    Ok(config)
}
