//! The rows of the comparison: which are wanted, and how they are printed.

use std::collections::BTreeMap;

use serde::Serialize;

/// One measurement of Retick and of its peers. Lower is better.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Such as `rollback/swarm`.
    pub name: String,
    /// Such as `us` or `bytes`.
    pub unit: &'static str,
    /// Retick's figure.
    pub retick: f64,
    /// The figures of `rapier`, `box2d` or `ggrs`.
    pub peers: BTreeMap<&'static str, f64>,
}

/// Retick's figure, and each peer's.
pub type Figures = (f64, Vec<(&'static str, f64)>);

/// Collects rows.
#[derive(Default, Serialize)]
pub struct Report {
    /// The rows that were measured.
    pub rows: Vec<Row>,
    /// None while only the names are being gathered. An empty list wants every row.
    #[serde(skip)]
    wanted: Option<Vec<String>>,
    #[serde(skip)]
    offered: Vec<String>,
}

impl Report {
    /// The name of every row, without measuring any.
    pub fn names(families: &[fn(&mut Report)]) -> Vec<String> {
        Self::default().visit(families).offered
    }

    /// Measures the rows that `names` select, or all if there are none.
    pub fn run(families: &[fn(&mut Report)], names: Vec<String>) -> Self {
        Self { wanted: Some(names), ..Self::default() }.visit(families)
    }

    fn visit(mut self, families: &[fn(&mut Report)]) -> Self {
        families.iter().for_each(|measure| measure(&mut self));
        self
    }

    /// Whether `name` is `row` or either half of it.
    pub fn selects(name: &str, row: &str) -> bool {
        name == row || row.split('/').any(|half| half == name.trim_end_matches('/'))
    }

    /// Offers a row. `measure` is called only if it is wanted, so do all the work in there.
    pub fn row(&mut self, name: &str, unit: &'static str, measure: impl FnOnce() -> Figures) {
        self.offered.push(name.to_owned());
        let Some(wanted) = &self.wanted else { return };
        if wanted.is_empty() || wanted.iter().any(|wanted| Self::selects(wanted, name)) {
            let rounded = |figure: f64| (figure * 1000.0).round() / 1000.0;
            let (retick, peers) = measure();
            let peers = peers.into_iter().map(|(peer, figure)| (peer, rounded(figure))).collect();
            self.rows.push(Row { name: name.to_owned(), unit, retick: rounded(retick), peers });
        }
    }

    /// The rows as `{ "rows": [...] }`.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("rows are plain data")
    }

    /// The rows for a reader, with each peer's figure as a multiple of Retick's.
    pub fn table(&self) -> String {
        let line = |row: &Row| {
            let peer = |(peer, figure): (&&str, &f64)| {
                format!("  {peer:>6} {figure:>10.1} ({:>5.1}x)", figure / row.retick)
            };
            format!(
                "\n{:<24} {:<12} {:>10.2}{}",
                row.name,
                row.unit,
                row.retick,
                row.peers.iter().map(peer).collect::<String>()
            )
        };
        format!(
            "{:<24} {:<12} {:>10}  peers{}",
            "row",
            "unit",
            "retick",
            self.rows.iter().map(line).collect::<String>()
        )
    }
}
