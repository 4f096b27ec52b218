//! Short ways to write the JSON Schema of a tool's arguments.

use serde_json::{Map, Value, json};

pub struct Param {
    name: &'static str,
    schema: Value,
    required: bool,
}

fn param(kind: &str, name: &'static str, description: &str) -> Param {
    Param { name, schema: json!({"type": kind, "description": description}), required: true }
}

pub fn string(name: &'static str, description: &str) -> Param {
    param("string", name, description)
}

pub fn number(name: &'static str, description: &str) -> Param {
    param("number", name, description)
}

pub fn positive_integer(name: &'static str, description: &str) -> Param {
    param("integer", name, description).with("minimum", 1)
}

pub fn flag(name: &'static str, description: &str) -> Param {
    param("boolean", name, description).or(false)
}

pub fn choice(name: &'static str, description: &str, options: &[&str]) -> Param {
    string(name, description).with("enum", options)
}

pub fn list(item_kind: &str, name: &'static str, description: &str) -> Param {
    param("array", name, description).with("items", json!({"type": item_kind}))
}

impl Param {
    pub fn with(mut self, keyword: &str, value: impl Into<Value>) -> Self {
        self.schema[keyword] = value.into();
        self
    }

    pub fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        self.with("default", default).optional()
    }
}

pub fn object(params: Vec<Param>) -> Value {
    let required: Vec<_> = params.iter().filter(|p| p.required).map(|p| p.name).collect();
    let properties: Map<_, _> = params.into_iter().map(|p| (p.name.into(), p.schema)).collect();
    json!({"type": "object", "properties": properties, "required": required})
}
