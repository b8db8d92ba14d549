//! The keys that belong to a venue: the simulated link, the prediction settings and a replay's
//! controls.

use std::time::Duration;

use macroquad::prelude::*;
use retick::Tick;
use retick_netcode::InputDelay;
use retick_netcode::limits::MAX_INPUT_DELAY_TICKS;
use retick_netcode::transport::Address;

use crate::node::Node;
use crate::options::{MAX_JITTER_MS, MAX_LOSS_PERCENT, MAX_RTT_MS};
use crate::paint::{self, AMBER, INK, text};
use crate::playable::Playable;
use crate::scenes::KeyHelp;
use crate::venue::{Offline, Online, Playback, Simulated, Venue};

const BLACKOUT: Duration = Duration::from_secs(1);
const MAX_AREA_METRES: f64 = 1000.0;
const SEEK_SECONDS: u32 = 5;
/// In pixels.
const STATUS_HEIGHT: f32 = 21.0;
const STATUS_PADDING: f32 = 10.0;

pub trait Knobs: Venue {
    const KEYS: KeyHelp;

    /// Acts on the keys of this frame.
    fn turn(&mut self) -> Result<(), String>;
    /// Shows how the knobs stand.
    fn draw(&self);
}

/// -1, 0 or 1.
fn nudge(less: KeyCode, more: KeyCode) -> i8 {
    i8::from(is_key_pressed(more)) - i8::from(is_key_pressed(less))
}

fn turn_prediction<G: Playable, A: Address>(node: &mut Node<G, A>) -> Result<(), String> {
    if node.player().is_none() {
        return Ok(());
    }
    if is_key_pressed(KeyCode::P) {
        node.policies = node.policies.next();
    }
    node.is_bot ^= is_key_pressed(KeyCode::T);
    let step_metres =
        (G::AREA_METRES / 8.0).round().max(1.0) * f64::from(nudge(KeyCode::Key9, KeyCode::Key0));
    node.area_metres = (node.area_metres + step_metres).clamp(0.0, MAX_AREA_METRES);
    match nudge(KeyCode::Comma, KeyCode::Period) {
        0 => Ok(()),
        step => {
            let ticks = node.session.stats().input_delay_ticks.saturating_add_signed(step.into());
            let delay = InputDelay::Fixed(ticks.min(MAX_INPUT_DELAY_TICKS));
            node.session.set_input_delay(delay).map_err(|error| error.to_string())
        }
    }
}

fn prediction_settings<G: Playable, A: Address>(node: &Node<G, A>) -> String {
    let area =
        if node.area_metres > 0.0 { format!("{} m", node.area_metres) } else { "none".to_owned() };
    let (policies, delay_ticks) = (node.policies, node.session.stats().input_delay_ticks);
    let player = if node.is_bot { "   a bot plays (T)" } else { "" };
    format!("delay {delay_ticks}   policy {policies:?}   area {area}").to_lowercase() + player
}

/// The strip at the bottom of the window, under the slots of the moves.
fn status_strip(width: f32) -> Rect {
    Rect::new((screen_width() - width) / 2.0, screen_height() - STATUS_HEIGHT, width, STATUS_HEIGHT)
}

/// Draws `line` in a panel that is made to fit it.
fn status_line(line: &str) {
    let line = text::fit(line, screen_width() - 2.0 * STATUS_PADDING);
    paint::panel(status_strip(text::width(&line, 1.0) + 2.0 * STATUS_PADDING));
    status_text(&line);
}

fn status_text(line: &str) {
    text::centred(line, vec2(screen_width() / 2.0, screen_height() - 7.0), 1.0, INK);
}

impl<G: Playable> Knobs for Simulated<G> {
    const KEYS: KeyHelp =
        &[("- =", "round trip"), ("[ ]", "loss"), ("; '", "jitter"), ("B", "a second's blackout")];

    fn turn(&mut self) -> Result<(), String> {
        let link = &mut self.network.link;
        for (value, less, more, step, most) in [
            (&mut link.rtt_ms, KeyCode::Minus, KeyCode::Equal, 25.0, MAX_RTT_MS),
            (
                &mut link.loss_percent,
                KeyCode::LeftBracket,
                KeyCode::RightBracket,
                5.0,
                MAX_LOSS_PERCENT,
            ),
            (&mut link.jitter_ms, KeyCode::Semicolon, KeyCode::Apostrophe, 10.0, MAX_JITTER_MS),
        ] {
            *value = (*value + step * f64::from(nudge(less, more))).clamp(0.0, most);
        }
        if is_key_pressed(KeyCode::B) {
            self.black_out(BLACKOUT);
        }
        turn_prediction(self.node_mut())
    }

    fn draw(&self) {
        let (link, prediction) = (self.network.link, prediction_settings(self.node()));
        let (rtt_ms, jitter_ms, loss_percent) = (link.rtt_ms, link.jitter_ms, link.loss_percent);
        status_line(&format!(
            "round trip {rtt_ms} ms   jitter {jitter_ms} ms   loss {loss_percent}%   {prediction}"
        ));
    }
}

impl<G: Playable> Knobs for Offline<G> {
    const KEYS: KeyHelp = &[];

    fn turn(&mut self) -> Result<(), String> {
        self.node_mut().is_bot ^= is_key_pressed(KeyCode::T);
        self.retune()
    }

    fn draw(&self) {
        status_line(self.title());
    }
}

impl<G: Playable> Knobs for Online<G> {
    const KEYS: KeyHelp = &[];

    fn turn(&mut self) -> Result<(), String> {
        turn_prediction(self.node_mut())
    }

    fn draw(&self) {
        if self.node().player().is_some() {
            status_line(&prediction_settings(self.node()));
        }
    }
}

impl<G: Playable> Knobs for Playback<G> {
    const KEYS: KeyHelp = &[
        ("Space", "pause"),
        (", .", "a tick back, on"),
        ("Left Right", "5 s back, on"),
        ("Down Up", "slower, faster"),
        ("Home End", "first, last tick"),
        ("click", "seek on the bar"),
    ];

    fn turn(&mut self) -> Result<(), String> {
        use KeyCode::*;
        let (tick, (first, last)) = (self.tick(), self.ticks().clone().into_inner());
        let leap_ticks = SEEK_SECONDS * u32::from(self.node().session.verified().tick_rate());
        let seeks =
            [(Comma, tick.back(1)), (Left, tick.back(leap_ticks)), (Right, tick + leap_ticks)];
        let pressed = seeks
            .into_iter()
            .chain([(Home, first), (End, last)])
            .find(|&(key, _)| is_key_pressed(key));
        let (x, y) = mouse_position();
        let dragged =
            (is_mouse_button_down(MouseButton::Left) && y > screen_height() - 24.0).then(|| {
                first + ((x / screen_width()).clamp(0.0, 1.0) * last.since(first) as f32) as u32
            });
        if is_key_pressed(Space) || is_key_pressed(Comma) {
            self.set_paused(is_key_pressed(Comma) || !self.is_paused());
        }
        if is_key_pressed(Up) || is_key_pressed(Down) {
            self.set_speed(self.speed() * 2_f32.powi(nudge(Down, Up).into()));
        }
        if is_key_pressed(Period) {
            self.step();
        }
        let goal = pressed.map(|(_, goal)| goal).or(dragged).filter(|&goal| goal != tick);
        goal.map_or(Ok(()), |goal| self.seek(goal).map_err(|error| error.to_string()))
    }

    fn draw(&self) {
        let (tick, (first, last)) = (self.tick(), self.ticks().clone().into_inner());
        let share = tick.since(first) as f32 / last.since(first).max(1) as f32;
        paint::bar(status_strip(screen_width()), share, AMBER.with_alpha(0.35));
        let clock = |tick: Tick| {
            let seconds = tick.0 / u32::from(self.node().session.verified().tick_rate());
            format!("{}:{:02}", seconds / 60, seconds % 60)
        };
        let state = if self.is_paused() { "   paused" } else { "" };
        // The bar is its box.
        status_text(&format!(
            "{} of {}   tick {}   speed {}{state}",
            clock(tick),
            clock(last),
            tick.0,
            self.speed()
        ));
    }
}
