//! Each edit turns a text into the next, or gives `None` for a value of the wrong kind.

use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseResult, ast};
use serde_json::Value;

use super::in_reading_order;
use crate::tree::json_options;

pub fn set(text: &str, parents: &[&str], key: &str, value: &Value) -> Option<String> {
    change(text, parents, key, |object| {
        match object.get(key) {
            Some(member) => member.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Some(())
    })
}

pub fn push(text: &str, parents: &[&str], key: &str, item: &str) -> Option<String> {
    change(text, parents, key, |object| {
        object.array_value(key)?.append(item.into()).as_string_lit().map(drop)
    })
}

pub fn copy(
    text: &str,
    parents: &[&str],
    key: &str,
    source: &str,
    from: &[&str],
) -> Option<String> {
    let from = value_at(&parse(source)?, from)?.range();
    let mut text = set(text, parents, key, &Value::Null)?;
    let to = value_at(&parse(&text)?, &[parents, &[key]].concat())?.range();
    let [old, new] = [(source, from), (&text, to)].map(|(text, at)| {
        let line = &text[line_start(text, at.start)..];
        format!("\n{}", &line[..line.len() - line.trim_start().len()])
    });
    text.replace_range(to.start..to.end, &source[from.start..from.end].replace(&old, &new));
    Some(text)
}

pub fn remove(text: &str, parents: &[&str], key: &str) -> Option<String> {
    let parsed = parse(text)?;
    match value_at(&parsed, parents).and_then(|object| object.as_object()?.get(key)) {
        // A repeated key would let the other one through.
        Some(member) => remove(&cut(text, &parsed, member.range())?, parents, key),
        None => Some(text.into()),
    }
}

pub fn pull(text: &str, parents: &[&str], key: &str, at: usize) -> Option<String> {
    let parsed = parse(text)?;
    let list = value_at(&parsed, &[parents, &[key]].concat())?.as_array()?;
    cut(text, &parsed, list.elements.get(at)?.range())
}

fn change(
    text: &str,
    parents: &[&str],
    key: &str,
    edit: impl FnOnce(CstObject) -> Option<()>,
) -> Option<String> {
    let root = CstRootNode::parse(text, &json_options()).ok()?;
    // Of a repeated key the library would edit the first, and a client read the last.
    let with_one = |object: CstObject, key: &str| {
        let names = object.properties().into_iter().filter_map(|member| member.decoded_name());
        (names.filter(|name| name == key).count() < 2).then_some(object)
    };
    let object = parents.iter().try_fold(root.object_value_or_create()?, |object, key| {
        let object = with_one(object, key)?;
        let is_null = object.get(key).and_then(|it| it.value()?.as_null_keyword()).is_some();
        if is_null {
            Some(object.object_value_or_set(key))
        } else {
            object.object_value_or_create(key)
        }
    });
    edit(with_one(object?, key)?)?;
    Some(root.to_string())
}

/// Takes out a member or an item, and its comma. The library's own removal takes comments too.
fn cut(text: &str, parsed: &ParseResult<'_>, part: Range) -> Option<String> {
    let tokens = parsed.tokens.as_ref()?;
    let is_comment =
        |token: &Token<'_>| matches!(token, Token::CommentLine(_) | Token::CommentBlock(_));
    let code = || tokens.iter().filter(|it| !is_comment(&it.token));
    let after = code().find(|it| it.range.start >= part.end);
    let before = code().rfind(|it| it.range.end <= part.start);
    let comma = after.into_iter().chain(before).find(|it| it.token == Token::Comma);
    let mut parts: Vec<_> = comma.map(|it| it.range).into_iter().chain([part]).collect();
    parts.sort_by_key(|part| part.start);
    let mut text = text.to_owned();
    for part in parts.iter().rev() {
        let (start, rest) = (line_start(&text, part.start), &text[part.end..]);
        let end = text.len() - rest.trim_start_matches([' ', '\t']).len();
        let range = match (text[start..part.start].trim(), text[end..].starts_with('\n')) {
            ("", true) => start..end + 1,
            ("", false) => part.start..end,
            (before, _) if part.end - part.start > 1 && !before.ends_with(['{', '[']) => {
                text[..part.start].trim_end().len()..part.end
            }
            _ => part.start..part.end,
        };
        text.replace_range(range, "");
    }
    Some(text)
}

fn parse(text: &str) -> Option<ParseResult<'_>> {
    let collect = CollectOptions { tokens: true, ..CollectOptions::default() };
    jsonc_parser::parse_to_ast(text, &collect, &json_options()).ok()
}

fn value_at<'a>(parsed: &'a ParseResult<'a>, keys: &[&str]) -> Option<&'a ast::Value<'a>> {
    keys.iter().try_fold(parsed.value.as_ref()?, |value, key| {
        let members = &value.as_object()?.properties;
        Some(&members.iter().rfind(|member| member.name.as_str() == *key)?.value)
    })
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(object) => {
            let members = in_reading_order(object).into_iter();
            CstInputValue::Object(members.map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
