//! A match as one HTML page that needs no other file and runs no script.

mod plot;

use std::fmt::{self, Write};

use crate::Outcome;
use crate::check::Field;
use crate::run::{NodeOutcome, Sample};

type Figure = (&'static str, &'static str, fn(&Sample) -> f64);

const FIGURES: [Figure; 5] = [
    ("Rollback depth", "ticks, the deepest of each interval", |sample| {
        sample.deepest_rollback_ticks
    }),
    ("Lead", "ticks predicted past the verified one, the most of each interval", |sample| {
        sample.longest_lead_ticks
    }),
    ("Stalls", "ticks that had to wait in each interval", |sample| sample.stalled_ticks),
    ("Sent", "bytes a second", |sample| sample.bytes_sent_per_s),
    ("Received", "bytes a second", |sample| sample.bytes_received_per_s),
];

/// Shows a value as text, whatever markup it holds.
struct Text<T>(T);

impl<T: fmt::Display> fmt::Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(letter)),
            _ => f.write_char(letter),
        })
    }
}

impl Outcome {
    /// The page that `retick run --report` writes.
    pub fn report(&self) -> String {
        let mut page = String::new();
        write_page(&mut page, self).expect("a string takes any text");
        page
    }
}

fn write_page(page: &mut String, outcome: &Outcome) -> fmt::Result {
    let (game, verdict) = (Text(&outcome.game), if outcome.ok { "ok" } else { "failed" });
    writeln!(page, r#"<!doctype html><html lang="en"><meta charset="utf-8">"#)?;
    writeln!(page, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(page, "<title>{game}: {verdict}</title><style>{}</style>", include_str!("style.css"))?;
    writeln!(page, r#"<h1>{game}: <span class="{verdict}">{verdict}</span></h1>"#)?;
    writeln!(
        page,
        r#"<p class="about">{}. Offline hash {}.</p>"#,
        Text(outcome.title()),
        outcome.offline_hash
    )?;
    list(page, "Failed checks", "ul", outcome.failures.iter().map(|failure| failure.headline()))?;
    write_desyncs(page, outcome)?;
    writeln!(page, "<h2>Nodes</h2>")?;
    table(page, "figures", &NodeOutcome::HEADINGS, outcome.nodes.iter().map(NodeOutcome::cells))?;
    list(
        page,
        "Faults <small>numbered as in the plots</small>",
        "ol",
        outcome.scenario.faults.iter(),
    )?;
    write!(page, r#"<section><p class="legend">"#)?;
    for (index, node) in outcome.nodes.iter().enumerate() {
        write!(
            page,
            r#"<span><b style="background:{}"></b>{}</span>"#,
            plot::colour(index),
            node.node
        )?;
    }
    writeln!(page, "</p>")?;
    for (name, unit, figure) in FIGURES {
        writeln!(page, "<h2>{name} <small>{unit}</small></h2>")?;
        plot::plot(page, outcome, name, figure)?;
    }
    writeln!(
        page,
        "</section><h2>Scenario <small>save it, and give it to <code>run</code></small></h2>"
    )?;
    writeln!(page, "<pre>{}</pre></html>", Text(&outcome.scenario))
}

fn write_desyncs(page: &mut String, outcome: &Outcome) -> fmt::Result {
    let row = |node: String, against: &str, found: &Field| {
        let Field { tick, entity, component, field, values: [ours, theirs] } = found.clone();
        vec![
            tick.to_string(),
            node,
            against.to_owned(),
            entity.unwrap_or_default(),
            component,
            field,
            ours,
            theirs,
        ]
    };
    let reported = outcome
        .desyncs
        .iter()
        .map(|found| row(found.node.to_string(), "another node", &found.field));
    let mut rows: Vec<_> = reported.collect();
    for failure in &outcome.failures {
        let node = failure.node.map(|node| node.to_string()).unwrap_or_default();
        rows.extend(failure.fields.iter().map(|field| row(node.clone(), "the offline run", field)));
    }
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(page, "<h2>Desyncs</h2>")?;
    table(
        page,
        "",
        &["tick", "node", "against", "entity", "component", "field", "its value", "the other"],
        rows,
    )
}

fn list(
    page: &mut String,
    title: &str,
    tag: &str,
    items: impl Iterator<Item = impl fmt::Display>,
) -> fmt::Result {
    let items: String = items.map(|item| format!("<li>{}</li>", Text(item))).collect();
    if items.is_empty() { Ok(()) } else { writeln!(page, "<h2>{title}</h2><{tag}>{items}</{tag}>") }
}

fn table(
    page: &mut String,
    class: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> fmt::Result {
    write!(page, r#"<div class="scroll"><table class="{class}"><tr>"#)?;
    headings.iter().try_for_each(|heading| write!(page, "<th>{heading}"))?;
    for row in rows {
        write!(page, "\n<tr>")?;
        row.iter().try_for_each(|cell| write!(page, "<td>{}", Text(cell)))?;
    }
    writeln!(page, "</table></div>")
}
