//! What is drawn over the brawler's stage: the lobby, the results, chat and the kill-cam.

use macroquad::prelude::*;
use retick::Player;
use retick_brawler::{Bout, Brawler, wins};
use retick_netcode::transport::Address;
use retick_netcode::{Session, Status};

use super::keys::profile;
use super::{introduction, label, lens, stage};
use crate::node::Node;
use crate::paint::text::{self, LINE_HEIGHT};
use crate::paint::{self, AMBER, FAINT, INK, colour_of};
use crate::scenes::Frame;

const TABLE_WIDTH: f32 = 520.0;
const ROW_HEIGHT: f32 = 24.0;
/// From the table's left edge.
const COLUMNS: [f32; 4] = [24.0, 200.0, 280.0, 410.0];
/// The kill-cam's share of the window's width and height, which keeps it clear of the island.
const INSET: f32 = 0.22;

pub fn draw<A: Address>(node: &Node<Brawler, A>, draft: Option<&str>) {
    if let Some(cam) = node.company.kill_cam() {
        draw_kill_cam(cam);
    }
    if *node.session.status() == Status::Lobby {
        draw_lobby(&node.session);
    } else if node.session.verified().finished_at().is_some() {
        draw_results(node);
    }
    draw_chat(node, draft);
}

fn draw_lobby<A: Address>(session: &Session<Brawler, A>) {
    let rows = session.lobby().map(|guest| {
        let (player, profile) = (guest.player, profile(session, guest.player));
        let state = if guest.is_ready { "ready" } else { "not ready" };
        (
            player,
            [
                introduction(player, profile),
                profile.build.to_string(),
                String::new(),
                state.to_owned(),
            ],
        )
    });
    draw_table("LOBBY", rows.collect(), "R: ready   Q: next build   Enter: chat");
}

/// They come from the verified world, since they must never be taken back.
fn draw_results<A: Address>(node: &Node<Brawler, A>) {
    let world = node.session.verified();
    let bout = world.resource::<Bout>();
    let ranked: Vec<_> = bout.standings().into_iter().map(|(player, _)| player).collect();
    let newcomers = world.humans().iter().filter(|player| !ranked.contains(player));
    let rows = ranked.iter().copied().chain(newcomers).map(|player| {
        let state = match () {
            () if !world.humans().contains(player) => "has left",
            () if node.company.has_voted(world, player) => "rematch!",
            () => "",
        };
        let (build, won) =
            (profile(&node.session, player).build, format!("won {}", wins(world, player)));
        (player, [label(world, player), build.to_string(), won, state.to_owned()])
    });
    let heading =
        bout.winner.map_or("DRAW".to_owned(), |winner| format!("{} WINS", label(world, winner)));
    let hint = node.player().map_or("", |_| "R: vote for a rematch   Q: next build   Enter: chat");
    draw_table(&heading, rows.collect(), hint);
}

fn draw_table(heading: &str, rows: Vec<(Player, [String; 4])>, hint: &str) {
    let size = vec2(TABLE_WIDTH, 96.0 + ROW_HEIGHT * rows.len() as f32);
    let corner = (paint::screen() - size) * vec2(0.5, 0.35);
    paint::panel(Rect::new(corner.x, corner.y, size.x, size.y));
    text::centred(heading, corner + vec2(size.x / 2.0, 36.0), 2.0, INK);
    for (row, (player, cells)) in rows.iter().enumerate() {
        for ((cell, x), colour) in
            cells.iter().zip(COLUMNS).zip([colour_of(Some(*player)), INK, INK, AMBER])
        {
            text::left(cell, corner + vec2(x, 68.0 + ROW_HEIGHT * row as f32), 1.0, colour);
        }
    }
    text::centred(hint, corner + vec2(size.x / 2.0, size.y - 14.0), 1.0, FAINT);
}

fn draw_chat<A: Address>(node: &Node<Brawler, A>, draft: Option<&str>) {
    let mut at = paint::screen() - vec2(14.0, 108.0);
    let lines = node.company.chat().rev().map(|(from, line)| {
        (
            format!("{}: {line}", introduction(from, profile(&node.session, from))),
            colour_of(Some(from)),
        )
    });
    for (line, colour) in
        draft.map(|draft| (format!("say: {draft}_"), INK)).into_iter().chain(lines)
    {
        text::right(&line, at, 1.0, colour);
        at.y -= LINE_HEIGHT;
    }
}

fn draw_kill_cam(cam: &Session<Brawler, ()>) {
    let (screen, size) = (paint::screen(), paint::screen() * INSET);
    let rect = Rect::new(12.0, screen.y - size.y - 130.0, size.x, size.y);
    paint::fill(Rect::new(rect.x - 2.0, rect.y - 2.0, rect.w + 4.0, rect.h + 4.0), AMBER);
    // A viewport is measured from the bottom of the window.
    let viewport =
        Some((rect.x as i32, (screen.y - rect.bottom()) as i32, rect.w as i32, rect.h as i32));
    set_camera(&Camera2D {
        target: screen / 2.0,
        zoom: 2.0 / screen,
        viewport,
        ..Camera2D::default()
    });
    let (game, view) = (cam.game(), cam.view());
    stage::draw(
        lens(),
        &Frame { game, view, focus: Player(0), is_steered: false, elapsed_seconds: 0.0 },
    );
    set_default_camera();
    text::left("KILL-CAM", rect.point() + vec2(8.0, 18.0), 1.0, AMBER);
}
