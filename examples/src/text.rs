//! Counting, sorting and rewriting text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::{bail, ensure};

use crate::schema::{choice, flag, positive_integer, string};
use crate::toolbox::Effect::Reads;
use crate::toolbox::{Toolbox, lines};

fn lowercase_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

pub fn toolbox() -> Toolbox<()> {
    let input = || string("text", "The text to work on");
    let mut tools = Toolbox::new("Text utilities. Each returns its result and stores nothing.", ());
    tools.add(
        Reads,
        "count_words",
        "Measure how long a text is, in words, lines and characters.",
        vec![input()],
        |(), args| {
            let text = args.text("text")?;
            let (words, lines) = (text.split_whitespace().count(), text.lines().count());
            Ok(format!("{words} words, {lines} lines, {} characters", text.chars().count()))
        },
    );
    tools.add(
        Reads,
        "word_frequency",
        "List the most common words in a text with their counts.",
        vec![input(), positive_integer("limit", "How many words to list").or(10)],
        |(), args| {
            let mut counts = BTreeMap::<String, usize>::new();
            for word in lowercase_words(&args.text("text")?) {
                *counts.entry(word).or_default() += 1;
            }
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|&(_, count)| Reverse(count));
            counts.truncate(args.get("limit")?);
            Ok(lines(counts.iter().map(|(word, count)| format!("{word}: {count}"))))
        },
    );
    tools.add(
        Reads,
        "change_case",
        "Rewrite a text in upper case, lower case or snake_case.",
        vec![input(), choice("case", "The style wanted", &["upper", "lower", "snake"])],
        |(), args| match args.text("case")?.as_str() {
            "upper" => Ok(args.text("text")?.to_uppercase()),
            "lower" => Ok(args.text("text")?.to_lowercase()),
            "snake" => Ok(lowercase_words(&args.text("text")?).join("_")),
            other => bail!("unknown case `{other}`"),
        },
    );
    tools.add(
        Reads,
        "slugify",
        "Turn a title into a URL slug: lower-case words joined by hyphens.",
        vec![input()],
        |(), args| Ok(lowercase_words(&args.text("text")?).join("-")),
    );
    tools.add(
        Reads,
        "replace_text",
        "Replace every occurrence of one string with another. Case matters.",
        vec![
            input(),
            string("find", "The exact string to look for").with("minLength", 1),
            string("replacement", "What to put in its place"),
        ],
        |(), args| {
            let find = args.text("find")?;
            ensure!(!find.is_empty(), "`find` is empty");
            Ok(args.text("text")?.replace(&find, &args.text("replacement")?))
        },
    );
    tools.add(
        Reads,
        "sort_lines",
        "Put the lines of a text in alphabetical order, ignoring case.",
        vec![input(), flag("descending", "Sort from Z to A")],
        |(), args| {
            let text = args.text("text")?;
            let mut sorted: Vec<_> = text.lines().collect();
            sorted.sort_by_cached_key(|line| line.to_lowercase());
            if args.get("descending")? {
                sorted.reverse();
            }
            Ok(sorted.join("\n"))
        },
    );
    tools.add(
        Reads,
        "remove_duplicate_lines",
        "Drop repeated lines from a text, keeping the first of each in place.",
        vec![input()],
        |(), args| {
            let (text, mut seen) = (args.text("text")?, HashSet::new());
            Ok(text.lines().filter(|&line| seen.insert(line)).collect::<Vec<_>>().join("\n"))
        },
    );
    tools.add(
        Reads,
        "format_json",
        "Check that a text is valid JSON and pretty-print it.",
        vec![input(), flag("compact", "Minify it to one line instead")],
        |(), args| {
            let value: serde_json::Value = args.text("text")?.parse()?;
            Ok(if args.get("compact")? { value.to_string() } else { format!("{value:#}") })
        },
    );
    tools
}
