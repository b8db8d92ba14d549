//! The tables that turn names into ids.

use super::definitions::Definitions;
use super::errors::{DefinitionError, Problem};
use super::ids::{AbilityId, AttributeId, CueId, EffectId, MAX_ATTRIBUTES, MAX_TAGS, TagId, Tags};

const MAX_WIDE_IDS: usize = u16::MAX as usize;

/// The names of one kind of thing, in the order of their ids.
#[derive(Clone, Debug)]
pub(super) struct NameTable {
    pub kind: &'static str,
    pub names: Vec<String>,
}

impl NameTable {
    fn new<'a>(
        kind: &'static str,
        limit: usize,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, DefinitionError> {
        let mut table = Self { kind, names: Vec::new() };
        for name in names {
            if name.is_empty() {
                return Err(Problem::Invalid("it needs a name").within(kind, name));
            } else if table.names.contains(name) {
                return Err(Problem::Duplicate(kind, name.clone()).into());
            } else if table.names.len() == limit {
                return Err(Problem::TooMany(kind, limit).within(kind, name));
            }
            table.names.push(name.clone());
        }
        Ok(table)
    }

    pub fn find(&self, name: &str) -> Result<usize, Problem> {
        let index = self.names.iter().position(|known| known == name);
        index.ok_or_else(|| Problem::Unknown(self.kind, name.into()))
    }

    /// For actions and calculations, which are declared by being used.
    pub fn intern(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|_| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Names {
    pub attributes: NameTable,
    pub tags: NameTable,
    pub cues: NameTable,
    pub effects: NameTable,
    pub abilities: NameTable,
    pub actions: NameTable,
    pub calculations: NameTable,
}

/// `a`, `a.b` and `a.b.c` for `a.b.c`.
fn lineage(tag: &str) -> impl Iterator<Item = &str> {
    tag.match_indices('.').map(|(dot, _)| &tag[..dot]).chain([tag])
}

fn with_parents(declared: &[String]) -> Result<Vec<String>, DefinitionError> {
    let mut tags: Vec<String> = Vec::new();
    for tag in declared {
        if tag.split('.').any(str::is_empty) {
            return Err(Problem::Invalid("a part of its dotted name is empty").within("tag", tag));
        }
        for name in lineage(tag) {
            if tags.iter().all(|known| known != name) {
                tags.push(name.into());
            }
        }
    }
    Ok(tags)
}

impl Names {
    pub fn new(all: &Definitions) -> Result<Self, DefinitionError> {
        Ok(Self {
            attributes: NameTable::new(
                "attribute",
                MAX_ATTRIBUTES,
                all.attributes.iter().map(|it| &it.name),
            )?,
            tags: NameTable::new("tag", MAX_TAGS, &with_parents(&all.tags)?)?,
            cues: NameTable::new("cue", MAX_WIDE_IDS, &all.cues)?,
            effects: NameTable::new("effect", MAX_WIDE_IDS, all.effects.iter().map(|it| &it.name))?,
            abilities: NameTable::new(
                "ability",
                MAX_WIDE_IDS,
                all.abilities.iter().map(|it| &it.name),
            )?,
            actions: NameTable { kind: "action", names: Vec::new() },
            calculations: NameTable { kind: "calculation", names: Vec::new() },
        })
    }

    pub fn attribute(&self, name: &str) -> Result<AttributeId, Problem> {
        Ok(AttributeId(self.attributes.find(name)? as u8))
    }

    pub fn tag(&self, name: &str) -> Result<TagId, Problem> {
        Ok(TagId(self.tags.find(name)? as u8))
    }

    pub fn cue(&self, name: &str) -> Result<CueId, Problem> {
        Ok(CueId(self.cues.find(name)? as u16))
    }

    pub fn effect(&self, name: &str) -> Result<EffectId, Problem> {
        Ok(EffectId(self.effects.find(name)? as u16))
    }

    pub fn ability(&self, name: &str) -> Result<AbilityId, Problem> {
        Ok(AbilityId(self.abilities.find(name)? as u16))
    }

    pub fn optional_cue(&self, name: &Option<String>) -> Result<Option<CueId>, Problem> {
        name.as_deref().map(|name| self.cue(name)).transpose()
    }

    pub fn optional_attribute(
        &self,
        name: &Option<String>,
    ) -> Result<Option<AttributeId>, Problem> {
        name.as_deref().map(|name| self.attribute(name)).transpose()
    }

    /// Exactly these tags.
    pub fn asked(&self, tags: &[String]) -> Result<Tags, Problem> {
        self.set_of(tags.iter().map(String::as_str))
    }

    /// These tags and their parents.
    pub fn granted(&self, tags: &[String]) -> Result<Tags, Problem> {
        Ok(self.asked(tags)?.union(self.set_of(tags.iter().flat_map(|tag| lineage(tag)))?))
    }

    fn set_of<'a>(&self, mut tags: impl Iterator<Item = &'a str>) -> Result<Tags, Problem> {
        tags.try_fold(Tags::default(), |set, name| Ok(set.union(Tags::only(self.tag(name)?))))
    }
}
