//! Puts the deltas of a stream together, without decoding them: a backend may cut a string between
//! the halves of a character.

use toolscout_json::{Object, ObjectWriter, Raw, array};

/// Deltas nest no deeper than a call's `function`.
const MAX_DEPTH: usize = 2;

/// Some backends repeat these in every delta.
const SET_ONCE: [&str; 3] = ["id", "type", "role"];

#[derive(Default)]
pub(super) struct Merged(Vec<(String, Node)>);

enum Node {
    /// As it stands between its quotes.
    Text(String),
    Items(Vec<String>),
    Members(Merged),
    Whole(String),
}

impl Merged {
    pub fn of(object: &Object<'_>) -> Self {
        let mut merged = Self::default();
        merged.add_all(object, &[]);
        merged
    }

    pub fn add_all(&mut self, object: &Object<'_>, except: &[&str]) {
        object
            .iter()
            .filter(|(key, _)| !except.contains(key))
            .for_each(|(key, value)| self.add(key, value));
    }

    /// Strings and arrays grow, objects merge, and anything else but `null` replaces what was there.
    pub fn add(&mut self, key: &str, value: Raw<'_>) {
        self.add_at(key, value, 0);
    }

    fn add_at(&mut self, key: &str, value: Raw<'_>, depth: usize) {
        let at = self.0.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            self.0.push((key.to_owned(), Node::Whole("null".into())));
            self.0.len() - 1
        });
        let node = &mut self.0[at].1;
        if let Some(more) = value.text().strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            match node {
                Node::Text(text)
                    if (SET_ONCE.contains(&key) && !text.is_empty())
                        || (key == "name" && text == more) => {}
                Node::Text(text) => text.push_str(more),
                _ => *node = Node::Text(more.to_owned()),
            }
        } else if let Some(more) = value.as_array() {
            let more = more.into_iter().map(|item| item.to_string());
            match node {
                Node::Items(items) => items.extend(more),
                _ => *node = Node::Items(more.collect()),
            }
        } else if let Some(more) = value.as_object().filter(|_| depth < MAX_DEPTH) {
            if !matches!(node, Node::Members(_)) {
                *node = Node::Members(Self::default());
            }
            if let Node::Members(members) = node {
                more.iter().for_each(|(key, value)| members.add_at(key, value, depth + 1));
            }
        } else if !value.is_null() {
            *node = Node::Whole(value.to_string());
        }
    }

    /// The string at `key`, as it stands between its quotes.
    pub fn text(&self, key: &str) -> &str {
        match self.0.iter().find(|(name, _)| name == key) {
            Some((_, Node::Text(text))) => text,
            _ => "",
        }
    }

    pub fn json(&self) -> String {
        let add = |writer: ObjectWriter, (key, node): &(String, Node)| match node {
            Node::Text(text) => writer.raw(key, format!("\"{text}\"")),
            Node::Items(items) => writer.raw(key, array(items)),
            Node::Members(members) => writer.raw(key, members.json()),
            Node::Whole(json) => writer.raw(key, json),
        };
        self.0.iter().fold(ObjectWriter::new(), add).finish()
    }
}
