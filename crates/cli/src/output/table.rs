//! Aligned columns.

use unicode_width::UnicodeWidthStr;

use super::{HEADING, plain};

/// Each cell shows its first line.
pub(crate) fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let first_line = |cell: String| plain(cell.lines().next().unwrap_or_default());
    let rows: Vec<[String; N]> =
        [headings.map(String::from)].into_iter().chain(rows).map(|row| row.map(first_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        padded.collect::<String>().trim_end().to_owned()
    };
    let body: String = rows[1..].iter().map(|row| line(row) + "\n").collect();
    format!("{HEADING}{}{HEADING:#}\n{body}", line(&rows[0]))
}

/// One thing's values, each on a line after its label.
pub(crate) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    fields.into_iter().map(|(label, value)| format!("{HEADING}{label:<9}{HEADING:#} {}\n", plain(value))).collect()
}
