//! Printing that keeps a server's text from steering the terminal.

use std::io::{self, Write};

use comfy_table::{ContentArrangement, Table, presets};
use toolscout_search::tidy;

pub fn print_text(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", tidy::visible(text))
}

/// Prints JSON text, whose lines must already be as they are to be shown.
pub fn print_json(json: &str) -> io::Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    json.split('\n').try_for_each(|line| writeln!(stdout, "{}", tidy::escaped(line)))?;
    stdout.flush()
}

pub fn complain(text: &str) {
    writeln!(io::stderr(), "{}", tidy::visible(text)).ok();
}

/// Columns without rules, wrapped to the terminal.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header).add_rows(rows);
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt()
}
