//! Where two worlds differ, by entity, component and field.

use core::fmt;

use super::World;
use super::schema::{StoreInfo, StoreKind};
use super::store::Store;
use crate::State;
use crate::state::FieldChange;
use crate::state::ids::Entity;

/// One field whose value is not the same in two worlds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Whose component it is; `None` for a resource or a list.
    pub entity: Option<Entity>,
    /// The name of the component, resource or list.
    pub component: String,
    /// The path to the field, such as `at.x`. Empty when the whole value is meant.
    pub field: String,
    /// The value in this world, then in the other.
    pub values: [String; 2],
}

impl Difference {
    /// A difference that was found elsewhere.
    #[doc(hidden)]
    pub fn new(
        entity: Option<Entity>,
        component: String,
        field: String,
        values: [String; 2],
    ) -> Self {
        Self { entity, component, field, values }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        write!(f, "{}{dot}{}", self.component, self.field)?;
        if let Some(entity) = self.entity {
            write!(f, " of entity {entity}")?;
        }
        write!(f, ": {} against {}", self.values[0], self.values[1])
    }
}

struct DiffReport {
    found: Vec<Difference>,
    most: usize,
}

impl DiffReport {
    fn compare(
        &mut self,
        info: &StoreInfo,
        entity: Option<Entity>,
        path: &str,
        rows: [Option<Vec<u8>>; 2],
    ) {
        let mut changes = Vec::new();
        if let [Some(left), Some(right)] = &rows {
            info.layout.compare(path, [left, right], &mut changes);
        } else {
            let values =
                rows.map(|row| row.map_or("(absent)".to_owned(), |row| info.layout.describe(&row)));
            changes.push(FieldChange { path: path.to_owned(), values });
        }
        changes.into_iter().for_each(|change| self.add(info, entity, change));
    }

    fn add(&mut self, info: &StoreInfo, entity: Option<Entity>, change: FieldChange) {
        let past = if info.kind == StoreKind::Past { " (past)" } else { "" };
        let component = format!("{}{past}", info.layout.name());
        self.found.push(Difference {
            entity,
            component,
            field: change.path,
            values: change.values,
        });
    }

    fn compare_stores(&mut self, info: &StoreInfo, stores: [&dyn Store; 2]) {
        let bytes = |store: &dyn Store, row: Option<usize>| {
            let mut bytes = vec![0; info.row_bytes];
            store.encode_row(row.filter(|&row| row < store.len())?, &mut bytes);
            Some(bytes)
        };
        let ([ours, theirs], before) =
            (stores.map(|store| store.index().entities()), self.found.len());
        if !info.has_entities() {
            for row in 0..stores[0].len().max(stores[1].len()) {
                let path =
                    if info.kind == StoreKind::List { format!("[{row}]") } else { String::new() };
                if self.found.len() < self.most {
                    self.compare(info, None, &path, stores.map(|store| bytes(store, Some(row))));
                }
            }
            return;
        }
        let only_theirs =
            theirs.iter().filter(|&&entity| stores[0].index().row_of(entity).is_none());
        for &entity in ours.iter().chain(only_theirs) {
            if self.found.len() < self.most {
                self.compare(
                    info,
                    Some(entity),
                    "",
                    stores.map(|store| bytes(store, store.index().row_of(entity))),
                );
            }
        }
        // The order of rows is state too. It is reported only where nothing else in the store
        // differs.
        if let Some(row) = ours.iter().zip(theirs).position(|(left, right)| left != right)
            && self.found.len() == before
        {
            let values = [ours[row], theirs[row]].map(|entity| entity.to_string());
            self.add(info, None, FieldChange { path: format!("[{row}] (order)"), values });
        }
    }
}

impl World {
    /// Whether another world of the match holds the same. It reads only the pages that may differ.
    pub(crate) fn same_as(&self, other: &World) -> bool {
        let is_same = |number: usize| {
            let (ours, theirs) = (self.store(number), other.store(number));
            ours.len() == theirs.len()
                && ours.index().same(theirs.index())
                && ours.next_difference(theirs, 0).is_none()
        };
        self.header.same(&other.header)
            && (0..self.stores.len())
                .all(|number| self.shares_store(other, number) || is_same(number))
    }

    /// Up to `most` fields at which `other` differs from this world. The game's own components come
    /// first. Worlds of different layouts give one difference that says so.
    pub fn diff(&self, other: &World, most: usize) -> Vec<Difference> {
        let mut report = DiffReport { found: Vec::new(), most };
        let layouts = [self, other].map(World::layout_hash);
        if layouts[0] != layouts[1] {
            let values = layouts.map(|hash| format!("{hash:016x}"));
            report.add(
                &self.schema.header,
                None,
                FieldChange { path: "layout".to_owned(), values },
            );
            return report.found;
        }
        let first = super::builtin::FIRST_GAME_STORE;
        for number in (first..self.stores.len()).chain(0..first) {
            report.compare_stores(
                &self.schema.stores[number],
                [self.store(number), other.store(number)],
            );
        }
        let headers = [self, other].map(|world| {
            let mut bytes = Vec::new();
            world.header.append_to(&mut bytes);
            Some(bytes)
        });
        report.compare(&self.schema.header, None, "", headers);
        report.found.truncate(most);
        report.found
    }
}
