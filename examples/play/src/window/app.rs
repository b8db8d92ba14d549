//! One frame of the window: read the keys, update the match, hear its events and draw.

use std::time::Duration;

use clap::ValueEnum;
use macroquad::prelude::*;
use retick::{Player, Reason, Verdict};
use retick_netcode::transport::Address;
use retick_netcode::{Certainty, Event, Session, SessionError, Status, Wait, What};

use super::knobs::Knobs;
use super::log::Log;
use super::{help, marks, stats};
use crate::options::Layer;
use crate::paint::{self, AMBER, BAD, Effects, FAINT, INK, text};
use crate::scenes::{Frame, Keyboard, Scene, Staged};
use crate::venue::Venue;

const LAYER_KEYS: [(KeyCode, Layer); 6] = [
    (KeyCode::Key1, Layer::Stats),
    (KeyCode::Key2, Layer::Boxes),
    (KeyCode::Key3, Layer::Ghosts),
    (KeyCode::Key4, Layer::Policies),
    (KeyCode::Key5, Layer::Area),
    (KeyCode::H, Layer::Help),
];

type SceneOf<V> = <<V as Venue>::Game as Staged>::Scene;

pub struct App<V: Knobs<Game: Staged>> {
    pub venue: V,
    /// The first, if there was any.
    pub desync: Option<String>,
    scene: SceneOf<V>,
    keyboard: Keyboard,
    effects: Effects,
    log: Log,
    layers: Vec<Layer>,
    focus: Player,
}

fn frame_of<V: Venue>(venue: &V, focus: Player, elapsed: Duration) -> Frame<'_, V::Game> {
    let node = venue.node();
    Frame {
        game: node.session.game(),
        view: node.session.view(),
        focus,
        is_steered: node.player().is_some() && !node.is_bot,
        elapsed_seconds: elapsed.as_secs_f32(),
    }
}

impl<V: Knobs<Game: Staged>> App<V> {
    pub fn new(venue: V, layers: Vec<Layer>) -> Self {
        let (scene, keyboard, effects, log) = Default::default();
        Self { venue, desync: None, scene, keyboard, effects, log, layers, focus: Player(0) }
    }

    pub fn frame(&mut self, elapsed: Duration) -> Result<(), SessionError> {
        let mut turned = self.scene.mingle(self.venue.node_mut());
        if !self.scene.is_typing() {
            self.switch_layers();
            turned = turned.and(self.venue.turn());
        }
        self.choose_focus();
        turned.unwrap_or_else(|message| self.log.add(message, BAD));
        self.play(elapsed)?;
        for event in std::mem::take(&mut self.venue.node_mut().events) {
            self.hear(event, elapsed);
        }
        self.draw(elapsed);
        Ok(())
    }

    pub fn wants_to_quit(&self) -> bool {
        is_key_pressed(KeyCode::Escape) && !self.scene.is_typing()
    }

    fn switch_layers(&mut self) {
        for (_, layer) in LAYER_KEYS.into_iter().filter(|&(key, _)| is_key_pressed(key)) {
            if self.layers.contains(&layer) {
                self.layers.retain(|&shown| shown != layer);
            } else {
                self.layers.push(layer);
            }
        }
        if is_key_pressed(KeyCode::Tab) {
            self.layers =
                if self.layers.is_empty() { Layer::value_variants().into() } else { Vec::new() };
        }
    }

    fn choose_focus(&mut self) {
        let (node, old) = (self.venue.node(), self.focus);
        let present = node.session.verified().players();
        let stays = present.contains(old) && !is_key_pressed(KeyCode::N);
        let next = || present.iter().find(|&player| player > old).or(present.lowest());
        self.focus = node.player().or(stays.then_some(old)).or_else(next).unwrap_or(old);
    }

    fn play(&mut self, elapsed: Duration) -> Result<(), SessionError> {
        let frame = frame_of(&self.venue, self.focus, elapsed);
        let is_typing = self.scene.is_typing();
        if frame.is_steered && !is_typing {
            let commands = self.scene.steer(&frame);
            self.venue.node_mut().command(commands);
            self.keyboard.note_taps();
        }
        self.venue.update(elapsed, &mut |request| {
            let input = self.scene.input(&self.keyboard, request);
            self.keyboard.forget_taps();
            if is_typing { Default::default() } else { input }
        })
    }

    fn hear(&mut self, event: Event<<V::Game as retick::Game>::Event>, elapsed: Duration) {
        let frame = frame_of(&self.venue, self.focus, elapsed);
        match event {
            Event::Notice(notice) => match notice.what {
                What::Event(event) if notice.is_news() => {
                    for effect in self.scene.effects(&frame, &notice, event) {
                        self.effects.start(notice.id, effect, frame.seconds());
                    }
                    if let Some(line) = SceneOf::<V>::headline(&frame, &notice, event) {
                        self.log.add(line, INK);
                    }
                }
                _ if notice.certainty == Certainty::Cancelled => {
                    self.effects.cancel(notice.id, frame.seconds())
                }
                _ => {}
            },
            Event::Verdict { key, verdict: Verdict::Rejected(reason) }
                if frame.is_steered && key.player == frame.focus =>
            {
                let why = match reason {
                    Reason::DEPENDENCY => "so was the command before".to_owned(),
                    _ => SceneOf::<V>::explain(reason)
                        .unwrap_or_else(|| format!("reason {}", reason.0)),
                };
                self.log.add(format!("rejected: {why}"), AMBER);
            }
            Event::Desync(desync) => {
                self.log.add(desync.to_string(), BAD);
                self.desync.get_or_insert_with(|| desync.to_string());
            }
            other => self.log.hear(&other),
        }
    }

    fn draw(&mut self, elapsed: Duration) {
        let (frame, node) = (frame_of(&self.venue, self.focus, elapsed), self.venue.node());
        let lens = self.scene.draw(&frame);
        marks::draw(&frame, lens, &node.session, &self.layers);
        self.effects.draw(lens, frame.seconds());
        self.scene.draw_hud(&frame);
        self.scene.draw_company(node);
        if self.layers.contains(&Layer::Policies) {
            marks::draw_legend(&frame, &node.session);
        }
        if self.layers.contains(&Layer::Stats) {
            stats::draw(&self.venue);
        }
        if self.layers.contains(&Layer::Help) {
            help::draw(node.player().map(|_| SceneOf::<V>::KEYS), V::KEYS);
        } else {
            text::right("H: keys", paint::screen() - vec2(12.0, 8.0), 1.0, FAINT);
        }
        self.log.draw(frame.elapsed_seconds);
        self.venue.draw();
        match node.session.status() {
            Status::Connecting => notify("Waiting for the others", self.venue.title()),
            Status::Ended(why) => notify("The session has ended", &format!("{why}; Esc quits")),
            Status::Lobby => {}
            _ => tell_of_wait(&node.session),
        }
    }
}

fn tell_of_wait<G: retick::Game, A: Address>(session: &Session<G, A>) {
    let reason = |&(player, why): &(Player, Wait)| {
        let name =
            if player == Player::SERVER { "the host".to_owned() } else { paint::name_of(player) };
        match why {
            Wait::Pause => match session.pause_time_left_of(player).as_secs() {
                seconds @ ..3600 => format!("{name} has {seconds} s left"),
                _ => format!("by {name}"),
            },
            Wait::NewHost => "a new host is being chosen".to_owned(),
            Wait::Silent => format!("{name} is silent"),
            _ => format!("{name} is not playing"),
        }
    };
    let reasons: Vec<_> = session.waiting_for().iter().map(reason).collect();
    if !reasons.is_empty() {
        notify(if session.is_paused() { "Paused" } else { "Waiting" }, &reasons.join("; "));
    }
}

fn notify(heading: &str, detail: &str) {
    let (middle, width) =
        (paint::screen() / 2.0, text::width(heading, 2.0).max(text::width(detail, 1.0)) + 48.0);
    paint::panel(Rect::new(middle.x - width / 2.0, middle.y - 40.0, width, 80.0));
    text::centred(heading, middle - Vec2::Y * 4.0, 2.0, INK);
    text::centred(detail, middle + Vec2::Y * 22.0, 1.0, FAINT);
}
