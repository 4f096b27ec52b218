//! Printing that keeps a server's text from steering the terminal.

use std::io::{self, Write};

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
