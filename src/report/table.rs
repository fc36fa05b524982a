//! Tables for the terminal.

use chaos_core::text::one_line;
use itertools::Itertools;

/// A table without borders, for the terminal.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header.iter().copied());
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| one_line(cell)).collect_vec()));
    table.trim_fmt()
}
