//! A scenario as a TOML file.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};

use super::keys::{Keys, LINK_KEYS, ScenarioKey, TOP_KEYS};
use super::{Lines, Scenario, fault_keys};
use crate::{Error, text};

/// Where a file has a key and its value, in bytes. serde keeps neither.
struct KeySpan {
    name: String,
    /// Which `[[fault]]` it is in.
    fault: Option<usize>,
    key: Range<usize>,
    value: Range<usize>,
}

fn find_spans(table: &DeTable, fault: Option<usize>, found: &mut Vec<KeySpan>) {
    for (key, value) in table {
        found.push(KeySpan {
            name: key.get_ref().to_string(),
            fault,
            key: key.span(),
            value: value.span(),
        });
        match value.get_ref() {
            DeValue::Table(inner) => find_spans(inner, fault, found),
            DeValue::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    item.get_ref()
                        .as_table()
                        .into_iter()
                        .for_each(|inner| find_spans(inner, Some(index), found));
                }
            }
            _ => {}
        }
    }
}

/// serde's complaint with its key, or for the usual slips what to write instead.
fn explain(error: &toml::de::Error, spans: &[KeySpan]) -> String {
    let (at, message) = (error.span().unwrap_or_default(), error.message());
    let Some(KeySpan { name, key, .. }) =
        spans.iter().find(|span| span.key == at || span.value == at)
    else {
        return message.to_owned();
    };
    let is_among = |keys: &[ScenarioKey]| keys.iter().any(|key| key.name == name);
    match name.as_str() {
        _ if *key == at && is_among(LINK_KEYS) => format!("`{name}` belongs under [link]"),
        _ if *key == at && is_among(TOP_KEYS) => {
            format!("`{name}` belongs at the top, before [link]")
        }
        _ if *key == at => message.to_owned(),
        "link" => "`link` is a table: write [link]".to_owned(),
        "fault" => "`fault` is a list of tables: write [[fault]]".to_owned(),
        _ => format!("`{name}` {message}"),
    }
}

impl Scenario {
    /// Reads the text of a scenario file.
    ///
    /// # Errors
    /// With its line, for the first key that is unknown, misplaced or out of range, or for text
    /// that is not TOML. Whether the keys suit each other and the game is checked when the scenario
    /// is played.
    pub fn parse(text: &str) -> Result<Self, Error> {
        // No key or value has a capital, so this is all that it takes to ignore letter case.
        let text = text.to_lowercase().replace("\r\n", "\n").replace('\r', "\n");
        let line_starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        let line_of =
            |span: Range<usize>| 1 + line_starts.partition_point(|&start| start <= span.start);
        let root = DeTable::parse(&text).map_err(|error| {
            let line = error.span().map(line_of);
            let quoted = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
            let quoted: String =
                quoted.trim().chars().take(60).filter(|it| !it.is_control()).collect();
            Error::new(format!("`{quoted}` is not TOML: {}", error.message())).on_line(line)
        })?;
        let mut spans = Vec::new();
        find_spans(root.get_ref(), None, &mut spans);
        let keys = Keys::deserialize(Deserializer::from(root)).map_err(|error| {
            Error::new(explain(&error, &spans)).on_line(error.span().map(line_of))
        })?;

        let mut scenario = Self::default();
        keys.apply(&mut scenario);
        scenario.lines =
            Lines(spans.into_iter().map(|it| ((it.name, it.fault), line_of(it.key))).collect());
        for (index, table) in keys.fault.iter().enumerate() {
            let fault = fault_keys::read(table.get_ref()).map_err(|(key, message)| {
                // A key that is missing has no line, so its fault's stands in.
                Error::new(message)
                    .on_line(scenario.lines.of(key, Some(index)).or(Some(line_of(table.span()))))
            })?;
            scenario.faults.push(fault);
        }
        Ok(scenario)
    }

    /// Reads a scenario file. It is UTF-8, unless its byte-order mark says UTF-16.
    ///
    /// # Errors
    /// If the file cannot be read, and as [`parse`](Self::parse).
    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        Self::parse(&text::read(file)?).map_err(|error| error.in_file(file))
    }
}

/// The file that gives this scenario. Keys at their defaults are left out.
impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let defaults = Scenario::default();
        for (mut heading, keys) in [("", TOP_KEYS), ("\n[link]\n", LINK_KEYS)] {
            for ScenarioKey { name, text, .. } in keys {
                if let Some(ours) = text(self).filter(|ours| text(&defaults).as_ref() != Some(ours))
                {
                    writeln!(f, "{}{name} = {ours}", std::mem::take(&mut heading))?;
                }
            }
        }
        self.faults.iter().try_for_each(|&fault| fault_keys::write(fault, f))
    }
}
