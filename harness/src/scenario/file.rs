//! A scenario as a TOML file.

use std::fmt;
use std::path::Path;

use retick_netcode::InputDelay;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{DELAY_TICKS, Key, LINK_KEYS, MAX_TICKS, PERCENT, TOP_KEYS};
use super::setting::{Bounds, Setting, UNBOUNDED, parse};
use super::{Fault, FaultKind, NodeId, Scenario};
use crate::Error;
use crate::error::one_of;
use crate::network::Direction;

const BLANK_KINDS: [FaultKind; 12] = [
    FaultKind::Blackout { ticks: 0, direction: Direction::Both, toward: None },
    FaultKind::Loss { ticks: 0, percent: 0.0, direction: Direction::Both },
    FaultKind::Freeze { ticks: 0 },
    FaultKind::Slow { ticks: 0, updates_per_s: 0.0 },
    FaultKind::Clock { percent: 0.0 },
    FaultKind::Crash,
    FaultKind::Leave,
    FaultKind::Join,
    FaultKind::InputDelay { value: InputDelay::Auto },
    FaultKind::Pause { ticks: 0 },
    FaultKind::Restart,
    FaultKind::Tamper,
];
const OPTIONAL_FAULT_KEYS: [&str; 2] = ["direction", "toward"];

/// Each key of a fault but `kind`.
fn fault_keys(fault: &mut Fault) -> Vec<(&'static str, Bounds, &mut dyn Setting)> {
    const LENGTH: Bounds = [1.0, MAX_TICKS];
    let mut keys: Vec<(_, _, &mut dyn Setting)> =
        vec![("tick", [0.0, MAX_TICKS], &mut fault.tick), ("node", UNBOUNDED, &mut fault.node)];
    keys.append(&mut match &mut fault.kind {
        FaultKind::Blackout { ticks, direction, toward } => {
            vec![("ticks", LENGTH, ticks), ("direction", UNBOUNDED, direction), ("toward", UNBOUNDED, toward)]
        }
        FaultKind::Loss { ticks, percent, direction } => {
            vec![("ticks", LENGTH, ticks), ("percent", PERCENT, percent), ("direction", UNBOUNDED, direction)]
        }
        FaultKind::Freeze { ticks } | FaultKind::Pause { ticks } => vec![("ticks", LENGTH, ticks)],
        FaultKind::Slow { ticks, updates_per_s } => {
            vec![("ticks", LENGTH, ticks), ("updates_per_s", [0.01, 1000.0], updates_per_s)]
        }
        FaultKind::Clock { percent } => vec![("percent", [-90.0, 100.0], percent)],
        FaultKind::InputDelay { value } => vec![("value", DELAY_TICKS, value)],
        FaultKind::Crash | FaultKind::Leave | FaultKind::Join | FaultKind::Restart | FaultKind::Tamper => {
            Vec::new()
        }
    });
    keys
}

/// A key of a table, with its value and its line.
struct Entry<'a> {
    name: String,
    value: &'a Spanned<DeValue<'a>>,
    line: usize,
}

impl Entry<'_> {
    fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(message).on_line(Some(self.line))
    }

    fn unknown<'a>(&self, place: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        self.error(format!("unknown key `{}` {place}; allowed: {}", self.name, one_of(known)))
    }

    /// The value as a flag would spell it.
    fn text(&self) -> Result<String, Error> {
        Ok(match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(whole) => i128::from_str_radix(whole.as_str(), whole.radix())
                .map_or_else(|_| whole.to_string(), |number| number.to_string()),
            DeValue::Float(number) => number.as_str().to_owned(),
            DeValue::Boolean(value) => value.to_string(),
            other => {
                return Err(self.error(format!(
                    "`{}` takes one value, not this {}",
                    self.name,
                    other.type_str()
                )));
            }
        })
    }
}

struct Source<'a>(&'a str);

impl Source<'_> {
    fn line_at(&self, offset: usize) -> usize {
        self.0.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    /// In the order of the file. `RTT-ms` is `rtt_ms`.
    fn entries<'a>(&self, table: &'a DeTable<'a>) -> Result<Vec<Entry<'a>>, Error> {
        let entries = table.iter().map(|(key, value)| {
            let name = key.get_ref().to_lowercase().replace('-', "_");
            Entry { name, value, line: self.line_at(key.span().start) }
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.line);
        match (0..entries.len()).find(|&at| entries[..at].iter().any(|other| other.name == entries[at].name))
        {
            Some(at) => Err(entries[at].error(format!("`{}` is given twice", entries[at].name))),
            None => Ok(entries),
        }
    }

    fn read(&self) -> Result<Scenario, Error> {
        let root = DeTable::parse(self.0).map_err(|error| self.syntax_error(&error))?;
        let mut scenario = Scenario::default();
        for entry in self.entries(root.get_ref())? {
            match (entry.name.as_str(), entry.value.get_ref()) {
                ("link", DeValue::Table(link)) => {
                    self.entries(link)?.iter().try_for_each(|entry| set(&mut scenario, LINK_KEYS, entry))?;
                }
                ("fault", DeValue::Array(faults)) => {
                    faults.iter().try_for_each(|fault| self.add_fault(&mut scenario, fault))?;
                }
                ("link", _) => return Err(entry.error("`link` is a table: write [link]")),
                ("fault", _) => return Err(entry.error("`fault` is a list of tables: write [[fault]]")),
                _ => set(&mut scenario, TOP_KEYS, &entry)?,
            }
        }
        Ok(scenario)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let line = error.span().map(|span| self.line_at(span.start));
        let text = line.and_then(|line| self.0.lines().nth(line - 1)).unwrap_or_default();
        let text: String = text.trim().chars().take(60).filter(|letter| !letter.is_control()).collect();
        Error::new(format!("`{text}` is not TOML: {}", error.message())).on_line(line)
    }

    fn add_fault(&self, scenario: &mut Scenario, table: &Spanned<DeValue>) -> Result<(), Error> {
        let line = self.line_at(table.span().start);
        let needs = |key: &str, allowed| {
            Error::new(format!("this fault needs `{key}`: {allowed}")).on_line(Some(line))
        };
        let kinds = || one_of(BLANK_KINDS.map(|kind| format!("\"{}\"", kind.name())));
        let entries = self.entries(table.get_ref().as_table().ok_or_else(|| needs("kind", kinds()))?)?;
        let find = |name: &str| entries.iter().find(|entry| entry.name == name);
        let kind_entry = find("kind").ok_or_else(|| needs("kind", kinds()))?;
        let given = kind_entry.text()?;
        let name = parse::<String>(&given.replace('-', "_"), UNBOUNDED).unwrap_or_default();
        let kind = BLANK_KINDS.into_iter().find(|kind| kind.name() == name);
        let kind =
            kind.ok_or_else(|| kind_entry.error(format!("`kind` must be {}, not `{given}`", kinds())))?;

        let mut fault = Fault { tick: 0, node: NodeId::Server, kind };
        let keys = fault_keys(&mut fault);
        let known: Vec<_> = keys.iter().map(|key| key.0).chain(["kind"]).collect();
        if let Some(entry) = entries.iter().find(|entry| !known.contains(&entry.name.as_str())) {
            return Err(entry.unknown(&format!("in a {name} fault"), known));
        }
        for (key, bounds, place) in keys {
            match find(key) {
                Some(entry) => place
                    .set(&entry.text()?, bounds)
                    .map_err(|must| entry.error(format!("`{key}` {must}")))?,
                None if OPTIONAL_FAULT_KEYS.contains(&key) => {}
                None => return Err(needs(key, place.allowed(bounds))),
            }
        }
        for entry in ["node", "toward"].into_iter().filter_map(find) {
            scenario.lines.0.push((format!("{} {}", entry.name, scenario.faults.len()), entry.line));
        }
        scenario.faults.push(fault);
        Ok(())
    }
}

fn set(scenario: &mut Scenario, keys: &[Key], entry: &Entry) -> Result<(), Error> {
    let is_link = |keys: &[Key]| keys[0].name == LINK_KEYS[0].name;
    let find = |keys: &'_ [Key]| keys.iter().position(|key| key.name == entry.name);
    let Some(index) = find(keys) else {
        let names = keys.iter().map(|key| key.name);
        return Err(match (is_link(keys), find(TOP_KEYS).or(find(LINK_KEYS))) {
            (true, Some(_)) => entry.error(format!("`{}` belongs at the top, before [link]", entry.name)),
            (false, Some(_)) => entry.error(format!("`{}` belongs under [link]", entry.name)),
            (true, None) => entry.unknown("under [link]", names),
            (false, None) => entry.unknown("at the top", names.chain(["[link]", "[[fault]]"])),
        });
    };
    scenario.lines.0.push((entry.name.clone(), entry.line));
    keys[index].set(scenario, &entry.text()?).map_err(|error| error.on_line(Some(entry.line)))
}

/// Editors on Windows write UTF-16, or a legacy code page whose accents can only stand in comments.
pub(crate) fn decode_text(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

impl Scenario {
    /// Reads the text of a scenario file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Text pasted from a page or a chat brings these along.
        Source(&text.replace('\u{a0}', " ").replace(['\u{201c}', '\u{201d}'], "\"")).read()
    }

    /// Reads a scenario file, in UTF-8 or UTF-16.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let bytes = std::fs::read(file).map_err(Error::about(file))?;
        Self::parse(&decode_text(&bytes)).map_err(|error| error.in_file(file))
    }
}

/// The file that gives this scenario. Keys at their defaults are left out.
impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ours, defaults) = (&mut self.clone(), &mut Scenario::default());
        for (mut heading, keys) in [("", TOP_KEYS), ("\n[link]\n", LINK_KEYS)] {
            for key in keys {
                if let Some(text) = key.text(ours).filter(|text| key.text(defaults).as_ref() != Some(text)) {
                    writeln!(f, "{}{} = {text}", std::mem::take(&mut heading), key.name)?;
                }
            }
        }
        for fault in &mut ours.faults {
            writeln!(f, "\n[[fault]]\nkind = \"{}\"", fault.kind.name())?;
            for (key, _, place) in fault_keys(fault) {
                place.text().map_or(Ok(()), |text| writeln!(f, "{key} = {text}"))?;
            }
        }
        Ok(())
    }
}
