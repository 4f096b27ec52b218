//! Reads a signature back into a JSON Schema, knowing only the notation in docs/search.md.

use serde_json::{Map, Value, json};

pub fn read(signature: &str) -> Value {
    if let Some(schema) = signature.strip_prefix("arguments, as JSON Schema: ") {
        return serde_json::from_str(schema).unwrap();
    }
    let mut reader = Reader(signature);
    reader.expect("arguments:");
    let root = reader.compound();
    let mut definitions = Map::new();
    while reader.eat("type ") {
        let name = reader.word();
        reader.expect("=");
        definitions.insert(name, reader.compound());
    }
    assert_eq!(reader.0, "", "unread text in {signature}");
    json!({"allOf": [root], "$defs": definitions})
}

struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn skip_blanks(&mut self) {
        self.0 = self.0.trim_start();
        while self.0.starts_with("//") {
            self.0 = self.0.split_once('\n').unwrap().1.trim_start();
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.skip_blanks();
        self.eat_here(text)
    }

    fn eat_here(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, text: &str) {
        assert!(self.eat(text), "expected {text} at {:.60}", self.0);
    }

    fn word(&mut self) -> String {
        self.skip_blanks();
        let end = self.0.find(|c: char| !c.is_alphanumeric() && !"_-.$+".contains(c));
        let word;
        (word, self.0) = self.0.split_at(end.unwrap_or(self.0.len()));
        assert!(!word.is_empty(), "expected a word at {:.60}", self.0);
        word.to_owned()
    }

    fn json(&mut self) -> Value {
        self.skip_blanks();
        if !self.0.starts_with(['"', '[', '{']) {
            return serde_json::from_str(&self.word()).unwrap();
        }
        let mut values = serde_json::Deserializer::from_str(self.0).into_iter();
        let value = values.next().unwrap().unwrap();
        self.0 = &self.0[values.byte_offset()..];
        value
    }

    fn compound(&mut self) -> Value {
        let mut parts = vec![self.suffixed()];
        for (operator, keyword) in [("|", "anyOf"), ("&", "allOf")] {
            while self.eat(operator) {
                parts.push(self.suffixed());
            }
            if parts.len() > 1 {
                return json!({keyword: parts});
            }
        }
        parts.remove(0)
    }

    fn suffixed(&mut self) -> Value {
        let mut schema = self.term();
        loop {
            if self.eat_here("[]") {
                schema = json!({"type": "array", "items": schema});
            } else if self.eat_here("(") {
                schema = json!({"allOf": [schema, self.keywords()]});
            } else {
                return schema;
            }
        }
    }

    fn keywords(&mut self) -> Map<String, Value> {
        let mut keywords = Map::new();
        while !self.eat(")") {
            let keyword = self.word();
            self.expect("=");
            let value = if self.eat_here("/") {
                let pattern;
                (pattern, self.0) = self.0.split_once('/').unwrap();
                pattern.into()
            } else {
                self.json()
            };
            keywords.insert(keyword, value);
            self.eat(",");
        }
        keywords
    }

    fn term(&mut self) -> Value {
        if self.eat("(") {
            let inner = self.compound();
            self.expect(")");
            return inner;
        }
        if self.eat("oneOf(") {
            let mut branches = Vec::new();
            while !self.eat(")") {
                branches.push(self.compound());
                self.eat(",");
            }
            return json!({"oneOf": branches});
        }
        let is_strict = self.eat("strict ");
        if self.eat("{") {
            return self.object(is_strict);
        }
        if self.0.starts_with('"') {
            return json!({"const": self.json()});
        }
        match self.word().as_str() {
            "any" => json!({}),
            "never" => json!({"not": {}}),
            name @ ("string" | "number" | "integer" | "boolean" | "null" | "object") => {
                json!({"type": name})
            }
            name if name.starts_with(char::is_uppercase) => {
                json!({"$ref": format!("#/$defs/{name}")})
            }
            literal => json!({"const": serde_json::from_str::<Value>(literal).unwrap()}),
        }
    }

    fn object(&mut self, is_strict: bool) -> Value {
        let (mut properties, mut required, mut others) =
            (Map::new(), Vec::new(), json!(!is_strict));
        while !self.eat("}") {
            if self.eat("[key]:") {
                others = self.compound();
            } else {
                let name = if self.0.starts_with('"') {
                    self.json().as_str().unwrap().to_owned()
                } else {
                    self.word()
                };
                if !self.eat("?") {
                    required.push(name.clone());
                }
                self.expect(":");
                properties.insert(name, self.compound());
                if self.eat("=") {
                    self.json();
                }
            }
            self.eat(",");
        }
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": others})
    }
}
