//! A debug overlay of colliders and hitboxes.

#[cfg(feature = "physics")]
mod physics;
mod wire;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use retick::Game;
use retick_netcode::View;

use crate::Match;

/// Adds what only the game knows, such as its fighters' boxes.
pub type Trace<G> = fn(&G, View<G>, &mut Overlay);

/// Fills the [`Overlay`] from the [`Match`] of `G` on every frame, and draws it with gizmos.
pub struct OverlayPlugin<G: Game> {
    trace: Trace<G>,
}

impl<G: Game> Default for OverlayPlugin<G> {
    /// Outlines the colliders.
    fn default() -> Self {
        Self { trace: |_, _, _| {} }
    }
}

impl<G: Game> OverlayPlugin<G> {
    /// Outlines the colliders, and whatever `trace` adds.
    pub fn with(trace: Trace<G>) -> Self {
        Self { trace }
    }
}

/// This frame's lines.
#[derive(Resource, Debug)]
pub struct Overlay {
    /// Clear it to hide the overlay, which then costs nothing.
    pub is_on: bool,
    lines: Vec<Line>,
}

/// One line of the overlay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    /// In the simulation's units.
    pub ends: [Vec3; 2],
    /// What it outlines.
    pub purpose: Purpose,
}

/// What a shape is for, which gives its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// A static collider: grey.
    Level,
    /// A moving collider, or a push box: green.
    Body,
    /// A sensor: yellow.
    Sensor,
    /// A box that can be struck: blue.
    Hurt,
    /// A box that strikes or throws: red.
    Attack,
}

impl Overlay {
    /// Adds a line.
    pub fn line(&mut self, from: Vec3, to: Vec3, purpose: Purpose) {
        self.lines.push(Line { ends: [from, to], purpose });
    }

    /// The lines so far, for a renderer of the app's own.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }
}

impl<G: Game> Plugin for OverlayPlugin<G> {
    fn build(&self, app: &mut App) {
        let trace = self.trace;
        let fill = move |running: Option<Res<Match<G>>>, mut overlay: ResMut<Overlay>| {
            let Some(running) = running.filter(|_| overlay.is_on) else { return };
            #[cfg(feature = "physics")]
            physics::trace_colliders(running.view(), &mut overlay);
            trace(running.game(), running.view(), &mut overlay);
        };
        app.add_systems(Update, fill);
        // Several games share one overlay.
        if !app.world().contains_resource::<Overlay>() {
            app.insert_resource(Overlay { is_on: true, lines: Vec::new() });
            app.add_systems(First, |mut overlay: ResMut<Overlay>| overlay.lines.clear());
            #[cfg(feature = "render")]
            app.add_systems(
                PostUpdate,
                draw.run_if(resource_exists::<bevy_gizmos::config::GizmoConfigStore>),
            );
        }
    }
}

#[cfg(feature = "render")]
fn draw(overlay: Res<Overlay>, mut gizmos: bevy_gizmos::gizmos::Gizmos) {
    for &Line { ends: [from, to], purpose } in &overlay.lines {
        let [red, green, blue] = match purpose {
            Purpose::Level => [0.6, 0.6, 0.6],
            Purpose::Body => [0.3, 1.0, 0.4],
            Purpose::Sensor => [1.0, 0.9, 0.2],
            Purpose::Hurt => [0.3, 0.6, 1.0],
            Purpose::Attack => [1.0, 0.25, 0.25],
        };
        gizmos.line(from, to, bevy_color::Color::srgb(red, green, blue));
    }
}
