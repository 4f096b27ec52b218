//! The `envFile` of VS Code and Cursor. Unlike the dotenv libraries they expand nothing in it, so a
//! `$` in a password stays.

pub(crate) fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n");
    let (mut variables, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let (line, mut next) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some((name, _)) = line.split_once('=').filter(|_| !line.trim().starts_with('#')) {
            let start = rest[name.len() + 1..].trim_start_matches([' ', '\t']);
            let value = match quoted(start) {
                Some((value, after)) => {
                    next = after.split_once('\n').map_or("", |(_, next)| next);
                    value
                }
                None => start.split(['\n', '#']).next().unwrap_or_default().trim().to_owned(),
            };
            let name = name.trim();
            variables.push((name.strip_prefix("export ").unwrap_or(name).trim().to_owned(), value));
        }
        rest = next;
    }
    variables
}

/// The value in the quotes that `text` starts with, which may span lines, and the text after it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|first| ['"', '\'', '`'].contains(first))?;
    let (value, after) = text[1..].split_once(quote)?;
    Some((if quote == '"' { value.replace(r"\n", "\n") } else { value.into() }, after))
}
