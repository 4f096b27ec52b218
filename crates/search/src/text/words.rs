use std::borrow::Cow;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_script::{Script, UnicodeScript};

/// Longer runs are hashes and encoded data, not words.
const MAX_WORD_BYTES: usize = 64;

/// How a word came out of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Word,
    /// `GitHub` as one, after its parts.
    Joined,
    /// One part of a mixed-case word.
    Part,
}

/// Calls `emit` with each folded word of `text`. Identifiers split on case and punctuation. Scripts
/// without spaces give each pair of neighbouring characters, and each ideograph.
pub(crate) fn words(text: &str, mut emit: impl FnMut(&str, Piece)) {
    let mut word = String::new();
    let mut spaced_run = |run: &str, emit: &mut dyn FnMut(&str, Piece)| {
        if run.len() <= MAX_WORD_BYTES {
            split_on_case(run, |part, piece| {
                word.clear();
                push_folded(&mut word, part);
                emit(&word, piece);
            });
        }
    };
    if text.is_ascii() {
        return ascii_runs(text, |run, has_capital| match has_capital {
            false if run.len() <= MAX_WORD_BYTES => emit(run, Piece::Word),
            _ => spaced_run(run, &mut emit),
        });
    }
    let text = normalize(text);
    let mut rest = text.as_ref();
    while let Some(start) = rest.find(is_word_char) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let end = rest.find(|c| !is_word_char(c) || is_unspaced(c) != unspaced);
        let run;
        (run, rest) = rest.split_at(end.unwrap_or(rest.len()));
        if unspaced {
            character_pairs(run, &mut emit);
        } else {
            spaced_run(run, &mut emit);
        }
    }
}

/// Each run of letters and digits, and whether it has a capital. One without is folded already.
fn ascii_runs(text: &str, mut emit: impl FnMut(&str, bool)) {
    let (mut start, mut has_capital) = (0, false);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        has_capital |= byte.is_ascii_uppercase();
        if !byte.is_ascii_alphanumeric() {
            if start < at {
                emit(&text[start..at], has_capital);
            }
            (start, has_capital) = (at + 1, false);
        }
    }
}

/// An identifier as words: `getUser_id` gives `get User id`.
pub(crate) fn spaced(identifier: &str) -> String {
    let mut text = String::with_capacity(identifier.len() + 4);
    for run in identifier.split(|c| !is_word_char(c)).filter(|run| !run.is_empty()) {
        split_on_case(run, |part, piece| {
            if piece != Piece::Joined {
                text.extend([part, " "]);
            }
        });
    }
    text.pop();
    text
}

/// Where the words of `text` are. In Japanese a change of script ends one, and hiragana is grammar.
pub(crate) fn word_spans(text: &str) -> Vec<Range<usize>> {
    let kind = |c: char| match c {
        'ぁ'..='ゟ' => None,
        'ー' => Some(Script::Katakana),
        _ if is_unspaced(c) => Some(c.script()),
        _ => is_word_char(c).then_some(Script::Common),
    };
    let (mut spans, mut previous) = (Vec::<Range<usize>>::new(), None);
    for (at, c) in text.char_indices() {
        let (kind, end) = (kind(c), at + c.len_utf8());
        match spans.last_mut() {
            _ if kind.is_none() => {}
            Some(span) if kind == previous => span.end = end,
            _ => spans.push(at..end),
        }
        previous = kind;
    }
    spans
}

pub(crate) fn is_latin(c: char) -> bool {
    c.is_ascii_alphabetic() || (!c.is_ascii() && c.script() == Script::Latin)
}

/// `text` in the form that words are compared in: compatibility forms, lower case, no accents.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    push_folded(&mut folded, &normalize(text));
    folded
}

fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() }
}

fn push_folded(folded: &mut String, text: &str) {
    if text.is_ascii() {
        let start = folded.len();
        folded.push_str(text);
        return folded[start..].make_ascii_lowercase();
    }
    for c in text.chars().flat_map(char::to_lowercase) {
        match (c, c.script()) {
            ('ё', _) => folded.push('е'),
            ('ß', _) => folded.push_str("ss"),
            // People leave these marks out. Elsewhere (й, が) a mark makes another letter.
            (_, Script::Latin | Script::Greek | Script::Inherited) => {
                folded.extend([c].into_iter().nfd().filter(|&c| !is_combining_mark(c)));
            }
            _ => folded.push(c),
        }
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c) && !is_emoji_modifier(c))
}

fn is_emoji_modifier(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}')
}

/// Korean has spaces, but glues its particles to words, so pairs serve it better too.
fn is_unspaced(c: char) -> bool {
    use Script::{Han, Hangul, Hiragana, Katakana, Khmer, Lao, Myanmar, Thai};
    c >= '\u{e00}'
        && (c == 'ー'
            || matches!(
                c.script(),
                Han | Hiragana | Katakana | Hangul | Thai | Lao | Khmer | Myanmar
            ))
}

fn character_pairs(run: &str, emit: &mut impl FnMut(&str, Piece)) {
    let mut previous = None;
    for (at, c) in run.char_indices() {
        let end = at + c.len_utf8();
        if c.script() == Script::Han || run.len() == c.len_utf8() {
            emit(&run[at..end], Piece::Word);
        }
        if let Some(start) = previous.replace(at) {
            emit(&run[start..end], Piece::Word);
        }
    }
}

/// `getHTTPResponse` gives `get`, `HTTP`, `Response`, then itself. `URLs` stays whole.
fn split_on_case(run: &str, mut emit: impl FnMut(&str, Piece)) {
    let mut start = 0;
    let mut previous: Option<char> = None;
    for (at, c) in run.char_indices() {
        if let Some(previous) = previous.filter(|_| c.is_uppercase()) {
            let after = &run[at + c.len_utf8()..];
            let lower_case_after = after.chars().take_while(|c| c.is_lowercase()).count();
            let is_plural = lower_case_after == 1 && after.starts_with('s');
            if previous.is_lowercase() || (lower_case_after > 0 && !is_plural) {
                emit(&run[start..at], Piece::Part);
                start = at;
            }
        }
        previous = Some(c);
    }
    if start == 0 {
        emit(run, Piece::Word);
    } else {
        emit(&run[start..], Piece::Part);
        emit(run, Piece::Joined);
    }
}

/// The stem of a folded word, in the commonest language of its script.
pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    let algorithm =
        match word.chars().next().map(|c| if is_latin(c) { Script::Latin } else { c.script() }) {
            Some(Script::Latin) => Algorithm::English,
            Some(Script::Cyrillic) => Algorithm::Russian,
            Some(Script::Arabic) => Algorithm::Arabic,
            Some(Script::Greek) => Algorithm::Greek,
            _ => return word.into(),
        };
    Stemmer::create(algorithm).stem(word)
}
