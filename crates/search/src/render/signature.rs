//! A JSON Schema as a compact type, much as TypeScript would write it, with nothing left out.

use foldhash::HashSet;
use toolscout_json::{Object, Raw, quote};

use crate::rank::fields::follow;
use crate::text::tidy;

const MAX_DEPTH: usize = 24;
const MAX_NAMED_TYPES: usize = 128;

/// These say nothing about which arguments are valid. Definitions appear where they are used.
const DROPPED: &[&str] = &["$schema", "$comment", "$defs", "definitions", "title"];

/// These change the meaning of the keywords around them, so the schema is shown as it is.
const INEXPRESSIBLE: &[&str] = &[
    "$id",
    "$dynamicRef",
    "$recursiveRef",
    "patternProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// The arguments that `schema` describes, as a type where that loses nothing, else as JSON.
pub fn signature(schema: Raw<'_>) -> String {
    as_types(schema).unwrap_or_else(|| {
        format!("arguments, as JSON Schema: {}\n", tidy::escaped(&schema.compact()))
    })
}

fn as_types(schema: Raw<'_>) -> Option<String> {
    let mut root = schema.as_object()?;
    let mut writer = Writer { root: root.clone(), named: Vec::new() };
    root.remove("$id");
    let mut text = match writer.node(root, 0)?.text.as_str() {
        "any" | "object" => "arguments: {}\n".to_owned(),
        arguments => format!("arguments: {arguments}\n"),
    };
    let mut written = 0;
    while let Some(named) = writer.named.get(written).cloned() {
        let body = writer.schema(named.schema, 0)?;
        text.push_str(&format!("type {} = {}\n", named.name, body.text));
        written += 1;
    }
    Some(text)
}

struct Type {
    text: String,
    /// Whether it has a `|` or `&` outside all brackets.
    is_compound: bool,
}

impl Type {
    fn simple(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_compound: false }
    }

    fn bracketed(self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text }
    }

    fn joined(mut parts: Vec<Type>, operator: &str) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let parts: Vec<_> = parts.into_iter().map(Type::bracketed).collect();
        Self { text: parts.join(operator), is_compound: true }
    }
}

#[derive(Clone)]
struct Named<'a> {
    reference: String,
    name: String,
    schema: Raw<'a>,
}

struct Writer<'a> {
    root: Object<'a>,
    named: Vec<Named<'a>>,
}

/// Each method takes the keywords that it expresses out of the schema. What remains at the end is
/// written out in brackets, so no keyword can be forgotten. `None` means inexpressible.
impl<'a> Writer<'a> {
    fn schema(&mut self, schema: Raw<'a>, depth: usize) -> Option<Type> {
        match schema.as_bool() {
            Some(true) => Some(Type::simple("any")),
            Some(false) => Some(Type::simple("never")),
            None => self.node(schema.as_object()?, depth),
        }
    }

    fn node(&mut self, mut schema: Object<'a>, depth: usize) -> Option<Type> {
        if depth > MAX_DEPTH || INEXPRESSIBLE.iter().any(|keyword| schema.get(keyword).is_some()) {
            return None;
        }
        let mut parts = Vec::new();
        parts.extend(self.own_type(&mut schema, depth)?);
        if let Some(reference) = schema.remove("$ref") {
            parts.push(self.named_type(&reference.as_str()?)?);
        }
        for keyword in ["anyOf", "oneOf", "allOf"] {
            let branches = schema.take(keyword, |all| all.as_array().filter(|all| !all.is_empty()));
            let Some(branches) = branches else { continue };
            let branches: Vec<_> = branches
                .into_iter()
                .map(|one| self.schema(one, depth + 1))
                .collect::<Option<_>>()?;
            match keyword {
                "anyOf" => parts.push(Type::joined(branches, " | ")),
                "allOf" => parts.extend(branches),
                _ => {
                    let branches: Vec<_> = branches.into_iter().map(|one| one.text).collect();
                    parts.push(Type::simple(format!("oneOf({})", branches.join(", "))));
                }
            }
        }
        let whole = if parts.is_empty() { Type::simple("any") } else { Type::joined(parts, " & ") };
        Some(match remaining_keywords(&schema)?.as_str() {
            "" => whole,
            keywords => Type::simple(format!("{}({keywords})", whole.bracketed())),
        })
    }

    /// What `type`, `enum` and `const` say, if anything.
    fn own_type(&mut self, schema: &mut Object<'a>, depth: usize) -> Option<Option<Type>> {
        let mut types = schema.take("type", type_names).unwrap_or_default();
        if let Some(values) = take_literals(schema, &types) {
            let literals = values.into_iter().map(|value| Type::simple(json(value)));
            return Some(Some(Type::joined(literals.collect(), " | ")));
        }
        if types.is_empty() && schema.get("properties").is_some_and(Raw::is_object) {
            types.push("object");
        }
        let alternatives = types.into_iter().map(|name| match name {
            "object" => self.object(schema, depth),
            "array" => self.array(schema, depth),
            scalar => Some(Type::simple(scalar)),
        });
        let alternatives: Vec<_> = alternatives.collect::<Option<_>>()?;
        Some((!alternatives.is_empty()).then(|| Type::joined(alternatives, " | ")))
    }

    fn array(&mut self, schema: &mut Object<'a>, depth: usize) -> Option<Type> {
        // In a tuple, `items` is not about every item.
        let is_tuple = schema.get("prefixItems").is_some();
        let item =
            match schema.take("items", |items| (!is_tuple && is_schema(items)).then_some(items)) {
                Some(items) => self.schema(items, depth + 1)?.bracketed(),
                None => "any".to_owned(),
            };
        Some(Type::simple(item + "[]"))
    }

    fn object(&mut self, schema: &mut Object<'a>, depth: usize) -> Option<Type> {
        let properties = schema.take("properties", Raw::as_object).unwrap_or_default();
        let declared: HashSet<_> = properties.iter().map(|(name, _)| name).collect();
        let required = schema.strings("required");
        if required.iter().all(|name| declared.contains(name.as_ref())) {
            schema.take("required", Raw::as_array);
        }
        let required: HashSet<_> = required.iter().map(AsRef::as_ref).collect();
        let mut members = Vec::new();
        for (name, property) in properties.iter() {
            members.push(self.member(name, required.contains(name), property, depth)?);
        }

        let others =
            schema.take("additionalProperties", |others| is_schema(others).then_some(others));
        let mut strict = "";
        match others.map(|others| self.schema(others, depth + 1)) {
            Some(None) => return None,
            Some(Some(others)) if others.text == "never" => strict = "strict ",
            Some(Some(others)) if others.text != "any" => {
                members.push((format!("[key]: {}", others.text), String::new()));
            }
            _ if members.is_empty() => return Some(Type::simple("object")),
            _ => {}
        }
        Some(Type::simple(format!("{strict}{}", braces(&members))))
    }

    /// One property's declaration, and its description.
    fn member(
        &mut self,
        name: &str,
        required: bool,
        schema: Raw<'a>,
        depth: usize,
    ) -> Option<(String, String)> {
        let is_plain =
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.$".contains(c));
        let key = if is_plain { name.to_owned() } else { tidy::escaped(&quote(name)) };
        let optional = if required { "" } else { "?" };
        let Some(mut schema) = schema.as_object() else {
            return Some((
                format!("{key}{optional}: {}", self.schema(schema, depth)?.text),
                String::new(),
            ));
        };
        let description = schema
            .take("description", Raw::as_str)
            .or_else(|| schema.str("title").filter(|title| !repeats(title, name)));
        let default = schema.remove("default").map(|value| format!(" = {}", json(value)));
        let kind = self.node(schema, depth + 1)?.text;
        let declaration = [&key, optional, ": ", &kind, &default.unwrap_or_default()].concat();
        Some((declaration, tidy::one_line(&description.unwrap_or_default())))
    }

    fn named_type(&mut self, reference: &str) -> Option<Type> {
        if let Some(known) = self.named.iter().find(|named| named.reference == reference) {
            return Some(Type::simple(&known.name));
        }
        let schema =
            follow(&self.root, reference).filter(|_| self.named.len() < MAX_NAMED_TYPES)?;
        let last_step = reference.rsplit('/').next()?;
        let mut name: String = last_step.chars().filter(char::is_ascii_alphanumeric).collect();
        // A capital first letter sets it apart from the built-in types.
        match name.get_mut(..1) {
            Some(first) if first.starts_with(char::is_alphabetic) => first.make_ascii_uppercase(),
            _ => name.insert(0, 'T'),
        }
        if self.named.iter().any(|named| named.name == name) {
            name = format!("{name}_{}", self.named.len());
        }
        self.named.push(Named { reference: reference.to_owned(), name: name.clone(), schema });
        Some(Type::simple(name))
    }
}

fn is_schema(value: Raw<'_>) -> bool {
    value.is_object() || value.as_bool().is_some()
}

fn json(value: Raw<'_>) -> String {
    tidy::escaped(&value.compact())
}

/// Whether `title` is only `name` spelled differently, as generated titles are.
fn repeats(title: &str, name: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    letters(title) == letters(name)
}

fn type_names(value: Raw<'_>) -> Option<Vec<&'static str>> {
    const KNOWN: [&str; 7] = ["string", "number", "integer", "boolean", "null", "object", "array"];
    let mut names = Vec::new();
    for name in value.as_array().unwrap_or_else(|| vec![value]) {
        let name = name.as_str()?;
        let known = KNOWN.into_iter().find(|known| *known == name)?;
        if !names.contains(&known) {
            names.push(known);
        }
    }
    (!names.is_empty()).then_some(names)
}

/// The values of `const` or `enum`, if they are scalars that make `types` redundant.
fn take_literals<'a>(schema: &mut Object<'a>, types: &[&str]) -> Option<Vec<Raw<'a>>> {
    let fits = |value: &Raw<'_>| {
        let allows = |name| types.is_empty() || types.contains(&name);
        match value.text().as_bytes().first() {
            Some(b'"') => allows("string"),
            Some(b't' | b'f') => allows("boolean"),
            Some(b'n') => allows("null"),
            Some(b'{' | b'[') | None => false,
            Some(_) => {
                allows("number") || (allows("integer") && !value.text().contains(['.', 'e', 'E']))
            }
        }
    };
    schema.take("const", |value| fits(&value).then(|| vec![value])).or_else(|| {
        schema.take("enum", |all| {
            all.as_array().filter(|all| !all.is_empty() && all.iter().all(fits))
        })
    })
}

fn remaining_keywords(schema: &Object<'_>) -> Option<String> {
    let mut keywords = Vec::new();
    for (keyword, value) in schema.iter().filter(|(keyword, _)| !DROPPED.contains(keyword)) {
        let mut text = json(value);
        // A reference in there would point at definitions that are not shown.
        let has_reference = text.contains(r#""$ref":"#) || text.contains(r#"Ref":"#);
        if has_reference || !keyword.chars().all(|c| c.is_ascii_alphanumeric() || "_-$".contains(c))
        {
            return None;
        }
        // Between slashes, a pattern's backslashes need no doubling.
        if let Some(pattern) = value.as_str().filter(|_| keyword == "pattern")
            && !pattern.contains(['/', '\t'])
            && tidy::escaped(&pattern) == pattern
        {
            text = format!("/{pattern}/");
        }
        keywords.push(format!("{keyword}={text}"));
    }
    Some(keywords.join(", "))
}

/// Members on one line if none is described, else a line each.
fn braces(members: &[(String, String)]) -> String {
    if members.iter().all(|(declaration, about)| about.is_empty() && !declaration.contains('\n')) {
        let declarations: Vec<_> =
            members.iter().map(|(declaration, _)| declaration.as_str()).collect();
        return format!("{{{}}}", declarations.join(", "));
    }
    let mut text = String::from("{\n");
    for (declaration, about) in members {
        for (position, line) in declaration.split('\n').enumerate() {
            text.extend([" ", line]);
            if position == 0 && !about.is_empty() {
                // A line that opens a nested object has no comment of its own.
                text.extend([" // ", about]);
            }
            text.push('\n');
        }
    }
    text + "}"
}
