//! One figure over time for every node, as SVG, with the faults marked.

use std::fmt::{self, Write};

use super::Text;
use crate::Outcome;
use crate::run::Sample;
use crate::scenario::FaultKind;

const LEFT: f64 = 56.0;
const WIDTH: f64 = 880.0;
const TOP: f64 = 20.0;
const HEIGHT: f64 = 130.0;

/// Okabe and Ito's colours, which stay apart for colour-blind readers, and a grey.
pub(super) fn colour(node: usize) -> &'static str {
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800", "#8a8a8a"]
        [node % 8]
}

/// 1, 2 or 5 times a power of ten, of which at most `count` cover `span`.
fn round_step(span: f64, count: f64) -> f64 {
    let mut steps =
        (0..15).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    steps.find(|step| step * count >= span).unwrap_or(span)
}

pub(super) fn plot(
    page: &mut String,
    outcome: &Outcome,
    name: &str,
    figure: fn(&Sample) -> f64,
) -> fmt::Result {
    let samples = outcome.nodes.iter().flat_map(|node| &node.samples);
    let seconds = samples.clone().map(|sample| sample.end_s).fold(1.0, f64::max);
    let highest = samples.map(figure).fold(1.0, f64::max);
    let (step, step_s) = (round_step(highest, 4.0), round_step(seconds, 12.0));
    let lines = (highest / step).ceil();
    let x = |time_s: f64| LEFT + WIDTH * (time_s / seconds).min(1.0);
    let y = |value: f64| TOP + HEIGHT * (1.0 - value / (lines * step));

    write!(page, r#"<svg viewBox="0 0 960 176" role="img" aria-label="{name} over time">"#)?;
    for value in (0..=lines as u32).map(|line| f64::from(line) * step) {
        let y = y(value);
        write!(page, r#"<path class="grid" d="M{LEFT} {y:.1}h{WIDTH}"/>"#)?;
        write!(
            page,
            r#"<text x="{}" y="{:.1}" text-anchor="end">{value}</text>"#,
            LEFT - 6.0,
            y + 4.0
        )?;
    }
    for time_s in (0..=(seconds / step_s) as u32).map(|mark| f64::from(mark) * step_s) {
        write!(
            page,
            r#"<text x="{:.1}" y="168" text-anchor="middle">{time_s} s</text>"#,
            x(time_s)
        )?;
    }
    mark_faults(page, outcome, seconds, x)?;
    for (index, node) in outcome.nodes.iter().enumerate() {
        write!(page, r#"<polyline stroke="{}" points=""#, colour(index))?;
        node.samples.iter().try_for_each(|sample| {
            write!(page, "{:.1},{:.1} ", x(sample.end_s), y(figure(sample)))
        })?;
        write!(page, r#""><title>{}</title></polyline>"#, node.node)?;
    }
    page.write_str("</svg>\n")
}

fn mark_faults(
    page: &mut String,
    outcome: &Outcome,
    seconds: f64,
    x: impl Fn(f64) -> f64,
) -> fmt::Result {
    let tick_s = 1.0 / f64::from(outcome.scenario.tick_rate);
    for (number, fault) in (1..).zip(&outcome.scenario.faults) {
        let mut start_s = f64::from(fault.tick) * tick_s;
        if fault.kind == FaultKind::Tamper {
            // Its tick is a verified one, which stalls put later than the clock would.
            let mut samples = outcome
                .nodes
                .iter()
                .filter(|node| node.node == fault.node)
                .flat_map(|node| &node.samples);
            start_s = samples
                .find(|sample| sample.verified_tick >= fault.tick)
                .map_or(start_s, |sample| sample.end_s);
        }
        if start_s <= seconds {
            let (left, right) = (x(start_s), x(start_s + f64::from(fault.kind.ticks()) * tick_s));
            write!(page, r#"<g><title>{}</title>"#, Text(fault))?;
            write!(
                page,
                r#"<rect class="fault" x="{left:.1}" y="{TOP}" width="{:.1}" height="{HEIGHT}"/>"#,
                right - left
            )?;
            write!(page, r#"<path class="start" d="M{left:.1} {TOP}v{HEIGHT}"/>"#)?;
            write!(
                page,
                r#"<text class="mark" x="{left:.1}" y="14" text-anchor="middle">{number}</text></g>"#
            )?;
        }
    }
    Ok(())
}
