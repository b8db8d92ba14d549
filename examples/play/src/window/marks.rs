//! What the overlay draws into the world: hit boxes, verified ghosts, policies and the prediction
//! area.

use macroquad::prelude::*;
use retick::{Entity, Policy, World};
use retick_netcode::transport::Address;
use retick_netcode::{Area, Session};

use crate::options::Layer;
use crate::paint::{
    self, AMBER, AZURE, BAD, FAINT, GOOD, ICE, INK, LILAC, Lens, NIGHT, Purpose, solid, text,
};
use crate::scenes::{Frame, Scene, Staged};

/// A ghost nearer to its entity than this would only blur it.
const GHOST_GAP_PIXELS: f32 = 3.0;
/// The letter, the name and the colour of each way in which an entity can be predicted.
const BADGES: [(&str, &str, Color); 5] = [
    ("F", "Full", GOOD),
    ("R", "Relay", AMBER),
    ("S", "SoftCorrection", LILAC),
    ("O", "PredictedIfOwned", ICE),
    ("c", "culled", FAINT),
];

pub fn draw<G: Staged, A: Address>(
    frame: &Frame<G>,
    lens: Lens,
    session: &Session<G, A>,
    layers: &[Layer],
) {
    let mut badges = Vec::new();
    // In the first person one's own shapes would be all around the eye.
    let hidden = frame.avatar().filter(|_| matches!(lens, Lens::Deep { .. }));
    for (entity, _) in frame.view.entities().filter(|&(entity, _)| Some(entity) != hidden) {
        let outlines = G::Scene::outlines(frame.game, frame.view.predicted(), entity);
        let Some(at) = frame.place(entity).filter(|_| !outlines.is_empty()) else { continue };
        if layers.contains(&Layer::Ghosts) {
            draw_ghost(frame, lens, entity, at);
        }
        if layers.contains(&Layer::Boxes) {
            let shift = at - position(frame.view.predicted(), entity).unwrap_or(at);
            outlines
                .iter()
                .for_each(|&(purpose, outline)| outline.draw(lens, shift, colour_for(purpose)));
        }
        if let Some((at, _)) = lens.project(at).filter(|_| layers.contains(&Layer::Policies)) {
            badges.push((badge_of(frame, session, entity), at));
        }
    }
    draw_badges(&badges);
    if let Some(area) = session.area(frame.focus).filter(|_| layers.contains(&Layer::Area)) {
        draw_area(frame, lens, area);
    }
}

fn position(world: &World, entity: Entity) -> Option<Vec3> {
    world.position_of(entity).map(solid)
}

fn colour_for(purpose: Purpose) -> Color {
    match purpose {
        Purpose::Body => AZURE,
        Purpose::Hurt => GOOD,
        Purpose::Attack => BAD,
    }
}

/// The entity as it is in the newest verified world, tied to where it is drawn.
fn draw_ghost<G: Staged>(frame: &Frame<G>, lens: Lens, entity: Entity, drawn_at: Vec3) {
    let verified = frame.view.verified();
    // A session that predicts nothing differs from its verified world only by being drawn between
    // ticks.
    let leads = frame.view.predicted().tick() > verified.tick();
    let is_apart = |at: &Vec3| leads && lens.pixels(*at, at.distance(drawn_at)) > GHOST_GAP_PIXELS;
    let Some(at) = position(verified, entity).filter(is_apart) else { return };
    let outlines = G::Scene::outlines(frame.game, verified, entity);
    let is_scenery = outlines.iter().all(|&(purpose, _)| purpose == Purpose::Body);
    let colour = INK.with_alpha(if is_scenery { 0.22 } else { 0.7 });
    for (_, outline) in
        outlines.into_iter().filter(|&(purpose, _)| is_scenery || purpose != Purpose::Body)
    {
        outline.draw(lens, Vec3::ZERO, colour);
    }
    lens.line(at, drawn_at, 1.0, colour);
}

fn badge_of<G: Staged, A: Address>(
    frame: &Frame<G>,
    session: &Session<G, A>,
    entity: Entity,
) -> usize {
    let is_local = frame.owner(entity).is_some_and(|owner| session.local_players().contains(owner));
    match frame.view.policy(entity).unwrap_or_default() {
        Policy::Relay => 1,
        Policy::PredictedIfOwned if !is_local => 3,
        _ if frame.view.is_relayed(entity) => 4,
        Policy::SoftCorrection => 2,
        Policy::PredictedIfOwned => 3,
        _ => 0,
    }
}

/// All the discs come before all the letters, as each change between shapes and text costs a draw
/// call.
fn draw_badges(badges: &[(usize, Vec2)]) {
    badges.iter().for_each(|&(_, at)| paint::disc(at, 7.0, NIGHT.with_alpha(0.8)));
    for &(badge, at) in badges {
        let (letter, _, colour) = BADGES[badge];
        text::centred(letter, at + Vec2::Y * 4.0, 1.0, colour);
    }
}

/// Names each badge, and counts the entities that have it.
pub fn draw_legend<G: Staged, A: Address>(frame: &Frame<G>, session: &Session<G, A>) {
    let mut counts = [0; BADGES.len()];
    for (entity, _) in frame.view.entities() {
        if !G::Scene::outlines(frame.game, frame.view.predicted(), entity).is_empty() {
            counts[badge_of(frame, session, entity)] += 1;
        }
    }
    let labels: Vec<_> =
        BADGES.iter().zip(counts).map(|((_, name, _), count)| format!("{name} {count}")).collect();
    let width_of = |label: &String| text::width(label, 1.0) + 30.0;
    let width: f32 = labels.iter().map(width_of).sum();
    let mut at = vec2((screen_width() - width) / 2.0, screen_height() - 114.0);
    paint::panel(Rect::new(at.x - 6.0, at.y - 12.0, width + 6.0, 24.0));
    for (badge, label) in labels.iter().enumerate() {
        text::centred(BADGES[badge].0, at + vec2(8.0, 4.0), 1.0, BADGES[badge].2);
        text::left(label, at + vec2(19.0, 4.0), 1.0, BADGES[badge].2);
        at.x += width_of(label);
    }
}

fn draw_area<G: Staged>(frame: &Frame<G>, lens: Lens, area: Area) {
    let centre = area.anchor.and_then(|anchor| frame.place(anchor)).unwrap_or(solid(area.fallback));
    let (radius, colour) = (area.radius.to_f32(), GOOD.with_alpha(0.55));
    match lens {
        Lens::Flat { .. } => lens.ring(centre, radius, 2.0, colour),
        // From its centre a sphere shows only where it meets the ground.
        Lens::Deep { .. } => lens.ring(centre - Vec3::Y * 0.9, radius, 2.0, colour),
    }
}
