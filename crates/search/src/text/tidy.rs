//! Makes a server's text fit to show to a model or in a terminal.

/// Controls, and characters that hide or reorder text. Joiners stay, since scripts need them.
fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}'
            | '\u{fe00}'..='\u{fe0d}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
            | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}')
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `text` is printable ASCII, as nearly all is. With no early exit the loop is vectorised.
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

/// `text` without what cannot be seen. Line feeds and tabs stay.
pub fn visible(text: &str) -> String {
    let is_kept = |&c: &char| c == '\n' || c == '\t' || !(is_invisible(c) || is_line_break(c));
    text.chars().filter(is_kept).collect()
}

/// JSON text with whatever cannot be seen spelled as an escape, so that its values stay the same.
pub fn escaped(json: &str) -> String {
    if is_plain(json) {
        return json.to_owned();
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_invisible(c) || is_line_break(c) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// `text` on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    if is_plain(text) && !text.contains("  ") {
        return text.trim_ascii().to_owned();
    }
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        if word.bytes().all(|byte| byte.is_ascii_graphic()) {
            line.push_str(word);
        } else {
            line.extend(word.chars().filter(|&c| !is_invisible(c)));
        }
    }
    line
}

/// Each line that has text, indented, so that none can pass for a heading or a notice of ours.
pub fn indented(text: &str) -> String {
    let mut block = String::with_capacity(text.len() + 8);
    let mut add = |line: &str| match one_line(line).as_str() {
        "" => {}
        line => block.extend([" ", line, "\n"]),
    };
    for line in text.split('\n') {
        if is_plain(line) { add(line) } else { line.split(is_line_break).for_each(&mut add) }
    }
    block
}

/// At most the first `chars` characters of `text`.
pub fn cut(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    let mut rest = text.chars();
    chars.checked_sub(1).map(|last| rest.nth(last));
    &text[..text.len() - rest.as_str().len()]
}

fn is_heading(line: &str) -> bool {
    line.is_empty() || line.starts_with('#') || (line.ends_with(':') && line.len() < 24)
}

/// The first sentence of `text`, in at most `chars` characters. Headings are passed over.
pub fn gist(text: &str, chars: usize) -> String {
    let mut lines = text.lines().map(str::trim).skip_while(|line| is_heading(line));
    let first = lines.next().unwrap_or(text.trim_matches(['#', ' ', '\n']));
    let mut paragraph = first.trim_start_matches("1. ").trim_start_matches("- ").to_owned();
    // A line that goes on in lower case was wrapped in the middle of a sentence.
    for line in lines.take_while(|line| line.starts_with(char::is_lowercase)).take(3) {
        paragraph.extend([" ", line]);
    }
    let line = one_line(cut(&paragraph, chars.saturating_mul(2)));
    let sentence = if line.is_ascii() { &line } else { line.split('。').next().unwrap_or(&line) };
    let is_end = |&at: &usize| {
        line[at + 1..].starts_with(' ')
            && !line[..at].ends_with("e.g")
            && !line[..at].ends_with("i.e")
    };
    let end = sentence.match_indices('.').map(|(at, _)| at).find(is_end);
    let sentence = &sentence[..end.unwrap_or(sentence.len())];
    let sentence = sentence.trim_end_matches(['.', ':']);
    let short = cut(sentence, chars);
    if short.len() == sentence.len() {
        return sentence.to_owned();
    }
    format!("{}…", short.rsplit_once(' ').map_or(short, |(whole_words, _)| whole_words))
}
