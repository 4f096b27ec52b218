//! Each probe but the relay prints its samples as JSON, by row.

mod library;
mod process;

use std::time::Instant;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let samples = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["rank", catalog, queries] => library::rank(catalog, queries)?,
        ["encode", catalog, queries, cache, job] => library::encode(catalog, queries, cache, job)?,
        ["command", expected, program, ref rest @ ..] => process::command(expected, program, rest)?,
        ["relay", program, ref rest @ ..] => return process::relay(program, rest),
        _ => bail!("this program is run by `cargo xtask bench`"),
    };
    println!("{samples}");
    Ok(())
}

/// The outcome of `work`, and its time in milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let (started, outcome) = (Instant::now(), work());
    (outcome, started.elapsed().as_secs_f64() * 1e3)
}
