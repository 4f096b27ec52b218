//! The texts that are encoded for a catalog.

use toolscout_json::{Object, Raw};

use crate::Entry;
use crate::rank::bm25::Bm25;
use crate::rank::vocabulary::TermId;
use crate::text::{is_latin, spaced, tidy};

/// A summary and three passages.
pub(super) const VIEWS: usize = 4;

/// The encoder reads no further than this anyway.
const MAX_TEXT_CHARS: usize = 600;
const SENTENCE_CHARS: usize = 240;
const MAX_ARGUMENTS: usize = 24;

/// Every query's words are compared with this many at most: those that the most tools use.
const MAX_WORDS: usize = 6000;

/// One text says too little of a tool that does several things, and dilutes one that does one.
pub(super) fn views(entry: &Entry, is_multilingual: bool) -> [String; VIEWS] {
    let (server, name) = (spaced(&entry.server().name), spaced(entry.tool().name()));
    let repeats_server = name.to_lowercase().starts_with(&server.to_lowercase());
    let full_name = if repeats_server { name.clone() } else { format!("{server} {name}") };
    let description = tidy::cut(entry.tool().description(), MAX_TEXT_CHARS);
    let hints: String =
        entry.hints().map(|hint| format!("{}. ", tidy::cut(hint, SENTENCE_CHARS))).collect();
    let sentence = tidy::gist(description, SENTENCE_CHARS);

    let (mut names, mut described, mut choices) = (Vec::new(), Vec::new(), Vec::new());
    let schema = entry.tool().schema().as_object().unwrap_or_default();
    for (argument, schema) in
        schema.object("properties").unwrap_or_default().iter().take(MAX_ARGUMENTS)
    {
        let (argument, schema) = (spaced(argument), schema.as_object().unwrap_or_default());
        described.push(match schema.str("description") {
            Some(text) => format!("{argument}: {}", tidy::gist(&text, SENTENCE_CHARS)),
            None => argument.clone(),
        });
        names.push(argument);
        choices.extend(choices_of(&schema).take(MAX_ARGUMENTS));
    }
    let views = [
        format!("{full_name}: {hints}{sentence} ({}) {}", names.join("; "), choices.join(" ")),
        format!("{full_name}: {description}"),
        format!("{name} {}", described.join("; ")),
        format!("{name}: {hints}{sentence}"),
    ];
    views.map(|text| readable(tidy::cut(&text, MAX_TEXT_CHARS), is_multilingual))
}

fn choices_of(schema: &Object<'_>) -> impl Iterator<Item = String> {
    let choices = schema.array("enum").or_else(|| schema.object("items")?.array("enum"));
    choices.into_iter().flatten().filter_map(Raw::as_str).map(|choice| spaced(&choice))
}

/// `text` without the scripts that the encoder would only turn into noise.
pub(super) fn readable(text: &str, is_multilingual: bool) -> String {
    if is_multilingual || text.is_ascii() {
        return tidy::one_line(text);
    }
    tidy::one_line(&text.replace(|c: char| c.is_alphabetic() && !is_latin(c), " "))
}

/// The catalog's words that are worth a vector, with their terms.
pub(super) fn words(bm25: &Bm25, is_multilingual: bool) -> Vec<(TermId, &str)> {
    let is_letter = |c: char| c.is_alphabetic() && (is_multilingual || is_latin(c));
    let is_word = |word: &str| word.chars().nth(1).is_some() && word.chars().all(is_letter);
    let mut words: Vec<_> =
        (0..).zip(bm25.vocabulary.usual_words()).filter(|(_, word)| is_word(word)).collect();
    words.sort_by_key(|&(term, _)| std::cmp::Reverse(bm25.postings(term).len()));
    words.truncate(MAX_WORDS);
    words
}
