//! Four small MCP servers; the first argument picks one.

mod calc;
mod files;
mod notes;
mod schema;
mod text;
mod toolbox;

use anyhow::{Result, bail};
use toolscout_examples::serve;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["notes"] => serve("notes", notes::toolbox())?,
        ["calc"] => serve("calc", calc::toolbox())?,
        ["text"] => serve("text", text::toolbox())?,
        ["files", root] => serve("files", files::toolbox(root)?)?,
        _ => bail!("usage: toolscout-examples notes | calc | text | files ROOT"),
    }
    Ok(())
}
