//! Printing that keeps a server's text from steering the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use toolscout_search::tidy;

use crate::style::{BAD, STRONG, Text, paint};

pub fn print_text(text: impl Into<Text>) -> io::Result<()> {
    writeln!(anstream::stdout(), "{}", text.into().with_codes())
}

/// Prints JSON text, whose lines must already be as they are to be shown.
pub fn print_json(json: &str) -> io::Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    json.split('\n').try_for_each(|line| writeln!(stdout, "{}", tidy::escaped(line)))?;
    stdout.flush()
}

pub fn complain(text: impl Into<Text>) {
    writeln!(anstream::stderr(), "{}", text.into().with_codes()).ok();
}

pub fn report_error(error: impl Display) {
    complain(paint(BAD, "error:") + format!(" {error:#}"));
}

/// Columns without rules, wrapped to the terminal. Columns of numbers are set to the right.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [impl Into<Text>; N]>,
) -> Text {
    let rows: Vec<[Text; N]> = rows.map(|row| row.map(Into::into)).collect();
    let cells = |row: &[Text; N]| row.each_ref().map(|cell| cell.with_codes().to_owned());
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    let title = |title: &str| if title.is_empty() { Text::default() } else { paint(STRONG, title) };
    table.set_header(cells(&header.map(title))).add_rows(rows.iter().map(cells));
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if rows.iter().all(|row| is_number(&row[at].to_string())) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    Text::laid_out(table.trim_fmt())
}

fn is_number(cell: &str) -> bool {
    !cell.is_empty() && cell.chars().all(|c| c.is_ascii_digit() || ",.%-".contains(c))
}

/// `12345` as `12,345`.
pub fn grouped(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

/// `1 tool`, `2,000 tools`.
pub fn counted(number: usize, noun: &str) -> String {
    let ending = match noun {
        _ if number == 1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(number))
}
