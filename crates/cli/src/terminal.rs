//! Questions that only a person should answer. An agent's shell has no terminal.

use std::io::{self, IsTerminal, Write};

use toolscout_search::tidy;

pub fn require() -> Result<(), String> {
    let is_present = io::stdin().is_terminal() && io::stderr().is_terminal();
    is_present.then_some(()).ok_or_else(|| "there is no terminal to ask in".into())
}

/// `y` for yes, `a` for always, and `None` for any other answer.
pub fn ask(question: &str) -> Result<Option<char>, String> {
    require()?;
    let mut answer = String::new();
    let asked = write!(io::stderr(), "{} ", tidy::visible(question))
        .and_then(|()| io::stdin().read_line(&mut answer));
    asked.map_err(|error| error.to_string())?;
    Ok(["yes", "always"]
        .into_iter()
        .find(|word| {
            let answer = answer.trim().to_lowercase();
            !answer.is_empty() && word.starts_with(&answer)
        })
        .and_then(|word| word.chars().next()))
}
