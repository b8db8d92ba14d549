//! The panel of network statistics, with the rollback graph.

use macroquad::prelude::*;
use retick_netcode::LinkStats;

use crate::meter::{Meter, SAMPLES};
use crate::paint::text::{self, LINE_HEIGHT};
use crate::paint::{self, AMBER, AZURE, BAD, FAINT, FLAME, INK};
use crate::venue::Venue;

const BAR_WIDTH: f32 = 2.0;
const WIDTH: f32 = SAMPLES as f32 * BAR_WIDTH;
const GRAPH_HEIGHT: f32 = 64.0;
const MARGIN: f32 = 10.0;
/// The worst links are listed.
const MAX_LINKS: usize = 4;

/// A name, a value and the value's colour.
type Row = (String, String, Color);

pub fn draw(venue: &impl Venue) {
    let (rows, has_network) = (rows(venue), venue.node().session.stats().packets_sent > 0);
    let graph_height = if has_network { GRAPH_HEIGHT + LINE_HEIGHT + 8.0 } else { 0.0 };
    let height = (rows.len() + 1) as f32 * LINE_HEIGHT + graph_height + 2.0 * MARGIN;
    let rect = Rect::new(12.0, 92.0, WIDTH + 2.0 * MARGIN, height);
    paint::panel(rect);
    let mut at = rect.point() + vec2(MARGIN, 20.0);
    text::left(&text::fit(venue.title(), WIDTH), at, 1.0, AMBER);
    at.y += 4.0;
    for (name, value, colour) in rows {
        at.y += LINE_HEIGHT;
        text::left(&name, at, 1.0, FAINT);
        text::right(&value, at + Vec2::X * WIDTH, 1.0, colour);
    }
    if has_network {
        draw_graph(&venue.node().meter, Rect::new(at.x, at.y + 10.0, WIDTH, GRAPH_HEIGHT));
    }
}

fn rows(venue: &impl Venue) -> Vec<Row> {
    let (session, Meter { rates, tally, .. }) = (&venue.node().session, &venue.node().meter);
    let (stats, verified) = (session.stats(), session.verified());
    let row = |name: &str, value| (name.to_owned(), value, INK);
    let mut rows = vec![row("verified tick", verified.tick().0.to_string())];
    if stats.packets_sent == 0 {
        rows.push(row("hash", format!("{:016x}", verified.hash())));
        return rows;
    }
    let mut links: Vec<_> = session.links().collect();
    if links.len() > MAX_LINKS {
        links.sort_by_key(|link| std::cmp::Reverse((link.interrupted, link.round_trip)));
    }
    rows.extend(links.iter().take(MAX_LINKS).map(link_row));
    rows.extend([
        row(
            "up, down",
            format!("{:.1}, {:.1} kB/s", rates.bytes_sent / 1e3, rates.bytes_received / 1e3),
        ),
        row("lead in ticks", stats.lead_ticks.to_string()),
        row(
            "rollbacks",
            format!("{:.0}/s, last {} deep", rates.rollbacks, stats.last_rollback_ticks),
        ),
        row(
            "ticks re-run, promoted",
            format!("{}, {}", stats.resimulated_ticks, stats.promoted_ticks),
        ),
        row("stalls, late inputs", format!("{}, {}", stats.stalled_ticks, stats.late_inputs)),
        row("events confirmed", tally.confirmed.to_string()),
        row("cancelled, unpredicted", format!("{}, {}", tally.cancelled, tally.unpredicted)),
        row("commands accepted, not", format!("{}, {}", tally.accepted, tally.refused)),
    ]);
    rows
}

fn link_row(link: &LinkStats) -> Row {
    let (round_trip, jitter) = (link.round_trip.as_millis(), link.jitter.as_millis());
    let figures = format!("{round_trip}+-{jitter} ms, {:.0}% lost", link.loss_percent);
    let (value, colour) = match link {
        LinkStats { interrupted: true, .. } => ("silent".to_owned(), BAD),
        LinkStats { recovering: true, .. } => ("recovering".to_owned(), AMBER),
        _ => (figures, INK),
    };
    (link.node.to_string(), value, colour)
}

/// The last four seconds, with the newest on the right.
fn draw_graph(meter: &Meter, rect: Rect) {
    let peak =
        meter.samples.iter().map(|sample| sample.lead_ticks.max(sample.rollback_ticks)).max();
    // With room above the peak for the label.
    let top_ticks = (peak.unwrap_or(0) * 4 / 3 + 1).next_multiple_of(8);
    paint::fill(rect, FAINT.with_alpha(0.1));
    for (age, sample) in meter.samples.iter().rev().enumerate() {
        let x = rect.right() - BAR_WIDTH * (age + 1) as f32;
        let column = |ticks: u32| {
            let height = rect.h * ticks as f32 / top_ticks as f32;
            Rect::new(x, rect.bottom() - height, BAR_WIDTH, height)
        };
        paint::fill(column(if sample.stalled { top_ticks } else { 0 }), BAD.with_alpha(0.6));
        paint::fill(column(sample.lead_ticks), AZURE.with_alpha(0.25));
        paint::fill(column(sample.rollback_ticks), FLAME.with_alpha(0.85));
        paint::fill(Rect { h: 2.0, ..column(sample.lead_ticks) }, AZURE);
    }
    text::left(&format!("{top_ticks} ticks"), rect.point() + vec2(3.0, 11.0), 1.0, INK);
    let mut at = vec2(rect.x, rect.bottom() + 15.0);
    for (name, colour) in [("lead", AZURE), ("rollback", FLAME), ("stall", BAD)] {
        text::left(name, at, 1.0, colour);
        at.x += text::width(name, 1.0) + 14.0;
    }
    text::right("4 s", vec2(rect.right(), at.y), 1.0, FAINT);
}
