use crate::{Object, scan};

/// Builds the text of a JSON object from members that are already JSON.
#[derive(Debug)]
#[must_use]
pub struct ObjectWriter(String);

impl ObjectWriter {
    pub fn new() -> Self {
        let mut text = String::with_capacity(128);
        text.push('{');
        Self(text)
    }

    /// Goes on writing an object that has been finished, without copying it.
    pub fn reopen(mut object: String) -> Self {
        let open = object.trim_end().strip_suffix('}').unwrap_or_default().trim_end().len();
        object.truncate(open);
        if open <= 1 { Self::new() } else { Self(object) }
    }

    /// Adds a member whose value is the JSON text `json`.
    pub fn raw(mut self, key: &str, json: impl AsRef<str>) -> Self {
        let json = json.as_ref();
        // The slack spares a large value a second copy when small members follow it.
        self.0.reserve(key.len() + json.len() + 64);
        if self.0.len() > 1 {
            self.0.push(',');
        }
        push_quoted(&mut self.0, key);
        self.0.push(':');
        self.0.push_str(json);
        self
    }

    pub fn optional(self, key: &str, json: Option<impl AsRef<str>>) -> Self {
        match json {
            Some(json) => self.raw(key, json),
            None => self,
        }
    }

    pub fn string(self, key: &str, text: &str) -> Self {
        let mut writer = self.raw(key, "");
        push_quoted(&mut writer.0, text);
        writer
    }

    /// Copies the members of `object` whose keys are not in `except`.
    pub fn members(self, object: &Object<'_>, except: &[&str]) -> Self {
        object
            .iter()
            .filter(|(key, _)| !except.contains(key))
            .fold(self, |writer, (key, value)| writer.raw(key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    pub fn finish(mut self) -> String {
        self.0.push('}');
        self.0
    }
}

impl Default for ObjectWriter {
    fn default() -> Self {
        Self::new()
    }
}

/// The JSON string that holds `text`.
pub fn quote(text: &str) -> String {
    let mut json = String::new();
    push_quoted(&mut json, text);
    json
}

fn push_quoted(json: &mut String, mut text: &str) {
    json.reserve(text.len() + text.len() / 8 + 2);
    json.push('"');
    loop {
        let (plain, rest) = text.split_at(scan::plain_length(text));
        json.push_str(plain);
        match rest.bytes().next() {
            None => return json.push('"'),
            Some(b'\n') => json.push_str("\\n"),
            Some(b'"') => json.push_str("\\\""),
            Some(_) => {
                // Serialising a `str` into memory cannot fail.
                let quoted = serde_json::to_string(&rest[..1]).unwrap_or_default();
                json.push_str(quoted.trim_matches('"'));
            }
        }
        text = &rest[1..];
    }
}

/// The JSON array of `items`, each of which is JSON text.
pub fn array(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut json = String::from("[");
    for item in items {
        if json.len() > 1 {
            json.push(',');
        }
        json.push_str(item.as_ref());
    }
    json.push(']');
    json
}
