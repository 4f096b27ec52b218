//! Each edit turns a text into the next, or gives `None` for a value of the wrong kind.

use serde_json::Value;
use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::in_reading_order;

pub fn set(text: &str, parents: &[&str], key: &str, value: &Value) -> Option<String> {
    let item = match inline(value)? {
        toml_edit::Value::InlineTable(table) => Item::Table(table.into_table()),
        other => Item::Value(other),
    };
    put(text, parents, key, item)
}

pub fn copy(
    text: &str,
    parents: &[&str],
    key: &str,
    source: &str,
    from: &[&str],
) -> Option<String> {
    let source: DocumentMut = source.parse().ok()?;
    let mut item = from.iter().try_fold(source.as_item(), |item, key| item.get(key))?.clone();
    Tables(|table: &mut Table| {
        table.set_position(None);
        table.set_dotted(false);
        // What stands above a heading stays in its file.
        table.decor_mut().set_prefix("\n");
    })
    .visit_item_mut(&mut item);
    put(text, parents, key, item)
}

pub fn remove(text: &str, parents: &[&str], key: &str) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let parent = table_at(&mut document, parents)?;
    let above = parent.key(key).map(|key| comments(key.leaf_decor())).unwrap_or_default();
    let Some(mut removed) = parent.remove(key) else { return Some(text.into()) };
    let mut orphans = vec![(None, above)];
    Tables(|table: &mut Table| orphans.push((table.position(), comments(table.decor()))))
        .visit_item_mut(&mut removed);
    let mut headings = Vec::new();
    Tables(|table: &mut Table| headings.extend(table.position())).visit_document_mut(&mut document);
    // The comments above what is gone pass to the next heading, or to the end of the file.
    for (position, comments) in orphans.into_iter().rev().filter(|it| !it.1.is_empty()) {
        let heir =
            position.and_then(|gone| headings.iter().filter(|&&at| at > gone).min().copied());
        if heir.is_none() {
            let rest = document.trailing().as_str().unwrap_or_default();
            document.set_trailing(format!("{comments}{rest}"));
        }
        Tables(|table: &mut Table| {
            if heir.is_some() && table.position() == heir {
                let own = table.decor().prefix().and_then(|it| it.as_str()).unwrap_or_default();
                let prefix = format!("{comments}{own}");
                table.decor_mut().set_prefix(prefix);
            }
        })
        .visit_document_mut(&mut document);
    }
    Some(document.to_string())
}

pub fn push(text: &str, parents: &[&str], key: &str, item: &str) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    table_at(&mut document, parents)?.get_mut(key)?.as_array_mut()?.push(item);
    Some(document.to_string())
}

pub fn pull(text: &str, parents: &[&str], key: &str, at: usize) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    table_at(&mut document, parents)?.get_mut(key)?.as_array_mut()?.remove(at);
    Some(document.to_string())
}

fn put(text: &str, parents: &[&str], key: &str, item: Item) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    if let Some(Item::Value(old)) = table_at(&mut document, parents)?.get_mut(key) {
        let decor = old.decor().clone();
        *old = item.into_value().ok()?;
        *old.decor_mut() = decor;
        return Some(document.to_string());
    }
    let mut document: DocumentMut = remove(text, parents, key)?.parse().ok()?;
    table_at(&mut document, parents)?.insert(key, item);
    Some(document.to_string())
}

fn table_at<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> Option<&'a mut dyn TableLike> {
    let found = keys.iter().try_fold(document.as_item_mut(), |item, key| {
        let mut table = Table::new();
        table.set_implicit(true);
        let missing = match item.is_inline_table() {
            true => toml_edit::value(table.into_inline_table()),
            false => Item::Table(table),
        };
        Some(item.as_table_like_mut()?.entry(key).or_insert(missing))
    });
    found?.as_table_like_mut()
}

fn comments(decor: &toml_edit::Decor) -> String {
    let above = decor.prefix().and_then(|prefix| prefix.as_str());
    above.filter(|above| above.contains('#')).unwrap_or_default().into()
}

/// TOML has no `null`.
fn inline(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64()?.into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(inline).collect(),
        Value::Object(object) => {
            let members = in_reading_order(object).into_iter();
            members.filter_map(|(key, value)| Some((key, inline(value)?))).collect()
        }
    })
}

struct Tables<F>(F);

impl<F: FnMut(&mut Table)> VisitMut for Tables<F> {
    fn visit_table_mut(&mut self, table: &mut Table) {
        self.0(table);
        visit_table_mut(self, table);
    }
}
