//! Tables for a terminal.

/// The first column is flush left and the others flush right. Every line ends in a newline.
pub(crate) fn aligned(
    headings: &[impl ToString],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let rows: Vec<Vec<String>> =
        [headings.iter().map(ToString::to_string).collect()].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let rest = row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:<1$}", row[0], widths[0]) + &rest.collect::<String>() + "\n"
    };
    rows.iter().map(line).collect()
}
