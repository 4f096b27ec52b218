use toolscout_json::{Object, ObjectWriter, Raw, array, quote};

use crate::text::tidy;
use crate::{Entry, Tool};

/// The MCP tool object that lists `entry` under its catalog name. A client refuses a whole list
/// over one ill-typed field, so those are mended or left out.
pub fn definition(entry: &Entry) -> String {
    let mut tool = entry.tool().definition().as_object().unwrap_or_default();
    let schema = object_schema(entry.tool().schema().as_object().unwrap_or_default());
    let output_schema = tool.remove("outputSchema").filter(|schema| {
        schema.as_object().and_then(|s| s.str("type")).as_deref() == Some("object")
    });
    let annotations = tool.remove("annotations").and_then(Raw::as_object).map(|mut hints| {
        if entry.policy().is_doubted {
            hints.remove("readOnlyHint");
        }
        with_well_typed(ObjectWriter::new(), &hints).finish()
    });
    let meta = tool.remove("_meta").filter(|meta| meta.is_object());
    let meta = match entry.policy().always_load {
        true => Some(Tool::pinned_meta(&meta.and_then(Raw::as_object).unwrap_or_default(), None)),
        false => meta.map(|meta| meta.text().to_owned()),
    };
    tool.remove("name");
    tool.remove("inputSchema");
    let definition = with_well_typed(ObjectWriter::new().string("name", entry.name()), &tool)
        .raw("inputSchema", schema)
        .optional("outputSchema", output_schema)
        .optional("annotations", annotations)
        .optional("_meta", meta)
        .finish();
    let is_plain = definition.is_ascii() && !definition.contains("\\u");
    if is_plain { definition } else { without_hidden_text(Raw::trusted(&definition), false) }
}

/// Names and allowed values stay as they are, since a call must repeat them exactly.
fn without_hidden_text(value: Raw<'_>, is_prose: bool) -> String {
    if let Some(members) = value.as_object() {
        let add = |writer: ObjectWriter, (key, value): (&str, Raw<'_>)| match key {
            "const" | "enum" if !value.is_object() => writer.raw(key, value),
            "name" | "pattern" | "required" | "$ref" => {
                writer.raw(key, without_hidden_text(value, false))
            }
            _ => writer.raw(key, without_hidden_text(value, true)),
        };
        members.iter().fold(ObjectWriter::new(), add).finish()
    } else if let Some(items) = value.as_array() {
        array(items.into_iter().map(|item| without_hidden_text(item, is_prose)))
    } else {
        value
            .as_str()
            .filter(|_| is_prose)
            .map_or_else(|| value.to_string(), |text| quote(&tidy::visible(&text)))
    }
}

fn with_well_typed(writer: ObjectWriter, object: &Object<'_>) -> ObjectWriter {
    let is_well_typed = |(key, value): &(&str, Raw<'_>)| match *key {
        "title" | "description" => value.is_string(),
        "readOnlyHint" | "destructiveHint" | "idempotentHint" | "openWorldHint" => {
            value.as_bool().is_some()
        }
        "icons" => value.as_array().is_some(),
        "execution" => value.is_object(),
        _ => true,
    };
    object.iter().filter(is_well_typed).fold(writer, |writer, (key, value)| writer.raw(key, value))
}

fn object_schema(mut schema: Object<'_>) -> String {
    let properties = schema.remove("properties").and_then(Raw::as_object).map(|properties| {
        let add = |writer: ObjectWriter, (name, property): (&str, Raw<'_>)| match property.as_bool()
        {
            _ if property.is_object() => writer.raw(name, property),
            Some(false) => writer.raw(name, r#"{"not":{}}"#),
            _ => writer.raw(name, Raw::EMPTY_OBJECT),
        };
        properties.iter().fold(ObjectWriter::new(), add).finish()
    });
    let required = schema
        .array("required")
        .map(|_| array(schema.strings("required").iter().map(|name| quote(name))));
    ObjectWriter::new()
        .string("type", "object")
        .optional("properties", properties)
        .optional("required", required)
        .members(&schema, &["type", "required"])
        .finish()
}
