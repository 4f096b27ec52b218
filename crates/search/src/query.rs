/// Longer queries are cut: a pasted document must not cost more than a question.
const MAX_QUERY_BYTES: usize = 2000;

/// More names than this in one `select:` would flood the context that search is there to protect.
pub(crate) const MAX_SELECTED: usize = 100;

/// One of the four ways to ask for tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    /// `slack message` or `+slack send`: tools that have each `required` word in their server or
    /// name, ranked by `text`.
    Ranked { required: Vec<String>, text: String },
    /// `select:a,b`
    Select(Vec<String>),
    /// `regex:PATTERN`
    Regex(String),
}

impl Query {
    /// Every text is a query.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        if let Some(names) = strip_keyword(text, "select:") {
            let is_padding = |c: char| c.is_whitespace() || "\"'`[]".contains(c);
            let mut selected = Vec::new();
            for name in names.split([',', '\n']).map(|name| name.trim_matches(is_padding)) {
                let name = strip_keyword(name, "select:").unwrap_or(name).trim();
                let name = name[..name.floor_char_boundary(MAX_QUERY_BYTES)].to_owned();
                if !name.is_empty() && !selected.contains(&name) {
                    selected.push(name);
                }
                if selected.len() > MAX_SELECTED {
                    break;
                }
            }
            return Self::Select(selected);
        }
        if let Some(pattern) = strip_keyword(text, "regex:") {
            return Self::Regex(pattern.trim_start().to_owned());
        }
        let mut required = Vec::new();
        let mut rest = Vec::new();
        for word in text[..text.floor_char_boundary(MAX_QUERY_BYTES)].split_whitespace() {
            // `+1` and `+4712345678` are values, not filters.
            match word.strip_prefix('+').filter(|word| word.contains(char::is_alphabetic)) {
                Some(word) => required.push(word.trim_end_matches([',', ':', ';']).to_owned()),
                None => rest.push(word),
            }
        }
        Self::Ranked { required, text: rest.join(" ") }
    }
}

fn strip_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}
