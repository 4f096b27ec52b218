//! The texts that a tool is found by.

use toolscout_json::{Object, Raw};

use crate::Entry;
use crate::text::tidy;

/// Deeper arguments say little about what a tool is for.
const MAX_SCHEMA_DEPTH: usize = 8;

/// Instructions open with what a server is for, and go on to how to use it.
const INSTRUCTIONS_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Name,
    Server,
    Hint,
    Description,
    ArgumentName,
    ArgumentDescription,
    /// A value that an argument's `enum` allows.
    Choice,
    Instructions,
}

impl Field {
    pub const COUNT: usize = 8;
}

pub(crate) fn each_text(entry: &Entry, mut visit: impl FnMut(Field, &str)) {
    let tool = entry.tool();
    visit(Field::Name, tool.name());
    visit(Field::Server, &entry.server().name);
    entry.hints().for_each(|hint| visit(Field::Hint, hint));
    visit(Field::Description, tool.description());
    if tool.title() != tool.description() {
        visit(Field::Description, tool.title());
    }
    visit(Field::Instructions, tidy::cut(&entry.server().instructions, INSTRUCTIONS_CHARS));
    let root = tool.schema().as_object().unwrap_or_default();
    Arguments { root: &root, followed: Vec::new(), visit }.walk(&root, 0);
}

struct Arguments<'a, F> {
    root: &'a Object<'a>,
    /// Each definition counts once, however often it is referred to.
    followed: Vec<Raw<'a>>,
    visit: F,
}

impl<'a, F: FnMut(Field, &str)> Arguments<'a, F> {
    fn walk(&mut self, schema: &Object<'a>, depth: usize) {
        for (keyword, value) in schema.iter() {
            match keyword {
                "description" if depth > 0 => {
                    (self.visit)(Field::ArgumentDescription, &value.as_str().unwrap_or_default());
                }
                "properties" => {
                    for (name, property) in value.as_object().unwrap_or_default().iter() {
                        (self.visit)(Field::ArgumentName, name);
                        self.descend(property, depth);
                    }
                }
                "enum" => {
                    for choice in value.as_array().into_iter().flatten().filter_map(Raw::as_str) {
                        (self.visit)(Field::Choice, &choice);
                    }
                }
                "items" | "additionalProperties" => self.descend(value, depth),
                "anyOf" | "oneOf" | "allOf" => {
                    value.as_array().into_iter().flatten().for_each(|one| self.descend(one, depth));
                }
                "$ref" if self.followed.len() < 64 && !self.followed.contains(&value) => {
                    self.followed.push(value);
                    if let Some(target) = value.as_str().and_then(|to| follow(self.root, &to)) {
                        self.descend(target, depth);
                    }
                }
                _ => {}
            }
        }
    }

    fn descend(&mut self, schema: Raw<'a>, depth: usize) {
        if let Some(schema) = schema.as_object().filter(|_| depth < MAX_SCHEMA_DEPTH) {
            self.walk(&schema, depth + 1);
        }
    }
}

/// What a `$ref` such as `#/$defs/Page` points to inside `root`.
pub(crate) fn follow<'a>(root: &Object<'a>, reference: &str) -> Option<Raw<'a>> {
    let mut steps =
        reference.strip_prefix("#/")?.split('/').map(|s| s.replace("~1", "/").replace("~0", "~"));
    let first = root.get(&steps.next()?)?;
    steps.try_fold(first, |value, step| match value.as_array() {
        Some(items) => items.get(step.parse::<usize>().ok()?).copied(),
        None => value.as_object()?.get(&step),
    })
}
